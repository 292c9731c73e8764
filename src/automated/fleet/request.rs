//! What a caller asks to have tested, and what that comes to in this project.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::workers::{Need, WorkerType, Workforce};
use super::{Fleet, Policy, Priority, Shard, shard};
use crate::automated::results::{About, Origin};
use crate::automated::runners::{self, Defaults, Framework, Options, Runner, files};
use crate::base::error::{Result, refuse};
use crate::base::platform;
use crate::base::project::Project;
use crate::base::workspace::Workspace;

const WORKERS: RangeInclusive<usize> = 1..=16;
const ALL_RAN: &str = "All tests ran, since a failure in one of the command's runners may keep the next from starting.";
const MAX_RETRIES: u8 = 5;
const MAX_TIMEOUT: Duration = Duration::from_secs(7 * 24 * 3600);

/// What is `None` comes from the project's settings.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub dir: Option<PathBuf>,
    pub runner: Option<Framework>,
    /// A file, folder or glob, or else a pattern for the names of tests.
    pub pattern: Option<String>,
    pub paths: Vec<String>,
    pub units: Vec<String>,
    pub args: Vec<String>,
    pub coverage: Option<bool>,
    /// As a step, it does not pass unless coverage was measured.
    pub must_measure: bool,
    pub parallel: Option<bool>,
    pub verbose: bool,
    pub timeout: Option<Duration>,
    pub batch_timeout: Option<Duration>,
    pub retries: Option<u8>,
    pub retry_delay: Duration,
    pub fail_on_flaky: bool,
    /// No further batch begins once a test has failed.
    pub stop_on_failure: bool,
    pub workers: Option<usize>,
    /// A ceiling on `workers`, however that was arrived at.
    pub max_concurrent: Option<usize>,
    pub batch_size: Option<usize>,
    pub policy: Option<Policy>,
    pub shard: Option<Shard>,
    pub durations: Option<PathBuf>,
    pub origin: Origin,
    pub fleet: Option<String>,
    pub priority: Priority,
    pub worker_type: WorkerType,
}

/// Each file, folder or glob that was named, with the paths that it stands for.
type Named = Vec<(String, Vec<String>)>;

/// A request that was found sound.
pub struct Prepared {
    pub request: Request,
    pub title: String,
    /// From the project's root, where it is empty.
    pub folder: String,
    /// Whether a folder above it has a command for the project's tests.
    pub is_of_subfolder: bool,
    /// `None` where the folder has no tests that testdeck knows how to run.
    pub runner: Option<Runner>,
    pub options: Options,
    pub paths: Vec<String>,
    pub named: Named,
    pub units: Vec<String>,
    pub env: Vec<(String, String)>,
    pub timeout: Duration,
    pub retries: u8,
    pub workers: usize,
    pub durations: BTreeMap<String, f64>,
    pub fleet: Fleet,
    pub need: Need,
    pub advice: Vec<String>,
}

impl Prepared {
    /// Refuses what no worker may take, or what the runner cannot be told.
    fn check(&self, ws: &Workspace) -> Result<()> {
        ws.store().read(|db| Workforce::of(db, &self.fleet)?.candidates(&self.need))?;
        let must_list = self.request.shard.is_some();
        match &self.runner {
            Some(runner) => runner.check_selection(&self.options, &self.paths, must_list),
            None => Ok(()),
        }
    }

    /// Says which part of the suite was asked for, so that the gate does not take it for the whole.
    pub fn mark_part(&self, about: &mut About) {
        let request = &self.request;
        let is_chosen = request.pattern.is_some()
            || [&request.paths, &self.units, &request.args].iter().any(|words| !words.is_empty());
        about.is_of_subfolder = self.is_of_subfolder;
        about.is_partial = is_chosen || self.is_of_subfolder || request.shard.is_some();
        let shard = request.shard.filter(|_| !is_chosen);
        about.shards = Vec::from_iter(shard.map(|shard| shard.of(about, &self.folder)));
    }
}

/// Where no folder above has a runner, as with `backend` beside `frontend`, each is a whole suite.
fn is_subfolder(project: &Project, dir: &Path, defaults: &Defaults) -> Result<bool> {
    if project.settings().tests.dir.is_some() {
        return Ok(dir != Request::default().folder(project)?);
    }
    let has_runner = |folder: &Path| {
        // A manifest that cannot be read still shows that there is more to test.
        runners::detect(project, folder, defaults.runner)
            .map_or(true, |runners| runners.iter().any(Runner::has_manifest))
    };
    Ok(dir
        .ancestors()
        .skip(1)
        .take_while(|above| above.starts_with(project.root()))
        .any(has_runner))
}

/// The variables that the project gives its tests there.
pub fn environment(project: &Project, name: Option<&str>) -> Result<Vec<(String, String)>> {
    let Some(name) = name else { return Ok(Vec::new()) };
    let known = &project.settings().environments;
    if !known.is_empty() && !known.contains_key(name) {
        let names = Vec::from_iter(known.keys().cloned()).join(", ");
        refuse!(
            EnvironmentUnavailable,
            "testdeck.toml has no [environments.{name}]; it has {names}"
        );
    }
    let own = known.get(name).cloned().unwrap_or_default();
    Ok(own.into_iter().chain([("TESTDECK_ENV".into(), name.into())]).collect())
}

pub fn check_timeout(timeout: Option<Duration>) -> Result<()> {
    if timeout.is_some_and(|timeout| timeout.is_zero() || timeout > MAX_TIMEOUT) {
        refuse!(InvalidParams, "a timeout must be above 0, and at most a week");
    }
    Ok(())
}

impl Request {
    pub fn folder(&self, project: &Project) -> Result<PathBuf> {
        let named = self.dir.clone().or(project.settings().tests.dir.clone()).unwrap_or_default();
        let dir = project.confine(&named)?;
        if !dir.is_dir() {
            refuse!(FileNotFound, "there is no folder {} in the project", named.display());
        }
        Ok(dir)
    }

    fn check_limits(&self) -> Result<()> {
        if [self.workers, self.max_concurrent]
            .into_iter()
            .flatten()
            .any(|count| !WORKERS.contains(&count))
        {
            refuse!(
                InvalidParallelism,
                "the number of workers must be from {} to {}",
                WORKERS.start(),
                WORKERS.end()
            );
        }
        if self.batch_size == Some(0) {
            refuse!(InvalidParams, "a batch holds at least 1");
        }
        [self.timeout, self.batch_timeout].into_iter().try_for_each(check_timeout)
    }

    pub fn prepare(self, ws: &Workspace) -> Result<Prepared> {
        self.check_limits()?;
        let project = ws.project();
        let dir = self.folder(project)?;
        let defaults = Defaults::of(project)?;
        let retries = self.retries(project)?;

        let detected = runners::detect(project, &dir, self.runner.or(defaults.runner))?;
        let (runner, mut advice) = self.choose(detected);
        let framework = runner.as_ref().map(|runner| runner.framework);
        let capability = framework.map_or("tests", Framework::name).to_owned();

        let (named, pattern) = self.named(project, &dir, framework)?;
        let paths = files::distinct(named.iter().flat_map(|(_, paths)| paths.clone()).collect());
        let mut units = self.units.clone();
        if !units.is_empty() && runner.as_ref().is_some_and(Runner::may_stop_at_a_failure) {
            units.clear();
            advice.push(ALL_RAN.into());
        }

        let parallel = self.parallel.unwrap_or(defaults.parallel);
        let workers = self.wanted_workers(parallel, framework);
        let options = Options {
            pattern,
            args: self.args.clone(),
            coverage: self.coverage.unwrap_or(defaults.coverage),
            parallel: parallel && workers == 1,
            verbose: self.verbose,
            ..Options::default()
        };
        let prepared = Prepared {
            title: self.title(project, &dir, &capability),
            folder: project.relative(&dir),
            is_of_subfolder: is_subfolder(project, &dir, &defaults)?,
            options,
            env: environment(project, self.origin.environment.as_deref())?,
            timeout: self.timeout.unwrap_or(defaults.timeout),
            workers: workers.min(self.max_concurrent.unwrap_or(workers)),
            durations: self.durations_for_shards(project)?,
            fleet: Fleet::find(ws, self.fleet.as_deref())?,
            need: Need { kind: self.worker_type, capability, runs_tests: true },
            request: self,
            runner,
            paths,
            named,
            units,
            retries,
            advice,
        };
        prepared.check(ws)?;
        Ok(prepared)
    }

    fn retries(&self, project: &Project) -> Result<u8> {
        let retries = self.retries.unwrap_or(project.settings().tests.retries);
        if retries > MAX_RETRIES {
            refuse!(InvalidParams, "a test is retried at most {MAX_RETRIES} times");
        }
        Ok(retries)
    }

    fn wanted_workers(&self, parallel: bool, framework: Option<Framework>) -> usize {
        // The other runners spread one selection over the cores by themselves.
        let needs_workers =
            parallel && (framework.is_some_and(Framework::runs_ids) || self.paths.len() > 1);
        let usual = if needs_workers { super::fleets::cores().min(*WORKERS.end()) } else { 1 };
        self.workers.unwrap_or(usual)
    }

    fn durations_for_shards(&self, project: &Project) -> Result<BTreeMap<String, f64>> {
        let usual = project.confine(&project.settings().tests.durations)?;
        let file = self.durations.clone().or(usual.exists().then_some(usual));
        match file {
            Some(file) if self.shard.is_some() => shard::read_durations(&file),
            _ => Ok(BTreeMap::new()),
        }
    }

    /// The paths for each name, and the pattern if that is one for the names of tests.
    fn named(
        &self,
        project: &Project,
        dir: &Path,
        framework: Option<Framework>,
    ) -> Result<(Named, Option<String>)> {
        let mut named = Vec::new();
        for name in &self.paths {
            named.push((name.clone(), files::resolve(project, dir, std::slice::from_ref(name))?));
        }
        let Some(pattern) = &self.pattern else { return Ok((named, None)) };
        let Some(paths) = as_paths(dir, framework, pattern) else {
            return Ok((named, Some(pattern.clone())));
        };
        named.push((pattern.clone(), files::resolve(project, dir, &paths)?));
        Ok((named, None))
    }

    /// `make test` cannot be asked for some of its tests, but the runner behind it can. Workers and
    /// shards stand for the whole command, which that runner may be only a part of.
    fn choose(&self, mut runners: Vec<Runner>) -> (Option<Runner>, Vec<String>) {
        let selects = self.pattern.is_some() || !self.paths.is_empty() || !self.units.is_empty();
        let can_pick = |runner: &Runner| {
            let options = Options { pattern: Some("name".into()), ..Options::default() };
            runner.check_selection(&options, &[], false).is_ok()
        };
        match runners.iter().position(|runner| !selects || can_pick(runner)) {
            None | Some(0) => (runners.into_iter().next(), Vec::new()),
            Some(index) => {
                let usual = runners[0].framework.name();
                let chosen = runners[index].framework.name();
                (
                    Some(runners.swap_remove(index)),
                    vec![format!("Ran {chosen} directly, since {usual} cannot pick tests.")],
                )
            }
        }
    }

    fn title(&self, project: &Project, dir: &Path, runner: &str) -> String {
        let some = |names: &[String]| match names {
            [] => None,
            [one] => Some(one.clone()),
            [first, rest @ ..] => Some(format!("{first} +{}", rest.len())),
        };
        let parts = [
            Some(runner.to_owned()),
            self.pattern.clone(),
            some(&self.units).or(some(&self.paths)),
            crate::base::text::non_blank(self.args.join(" ")),
            crate::base::text::non_blank(project.relative(dir)).map(|dir| format!("in {dir}")),
            self.shard.map(|shard| format!("shard {shard}")),
            self.origin.environment.as_ref().map(|name| format!("on {name}")),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" ")
    }
}

/// A pattern names files if it is a path or a glob. For JavaScript, part of a path will do.
fn as_paths(dir: &Path, framework: Option<Framework>, pattern: &str) -> Option<Vec<String>> {
    let file = dir.join(pattern.split("::").next().unwrap_or(pattern));
    // `tests::pay` is a Rust test's name, although there may be a folder `tests`.
    if file.is_file() || (file.is_dir() && !pattern.contains("::")) {
        return Some(vec![pattern.into()]);
    }
    let found = if platform::is_glob(pattern) {
        files::matching(dir, pattern).unwrap_or_default()
    } else {
        Vec::new()
    };
    if !found.is_empty() || !framework.is_some_and(Framework::runs_files) {
        return Some(found).filter(|found| !found.is_empty());
    }
    let mut found = files::test_files(dir, framework);
    found.retain(|file| file.to_lowercase().contains(&pattern.to_lowercase()));
    Some(found).filter(|found| !found.is_empty())
}
