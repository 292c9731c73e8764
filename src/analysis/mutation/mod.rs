//! Breaks code on purpose, in a sandbox, and sees whether its tests notice.

mod hollow;
pub mod mutants;
mod report;
mod request;
mod runner;

use std::path::Path;
use std::time::Duration;

pub use self::mutants::{Mutant, Operator};
pub use self::report::Report;
pub use self::request::{Request, Subject};
pub use self::runner::{MutantOutcome, MutantRunner};
use crate::analysis::sandbox::{Engine, Ran, Sandbox, Trial};
use crate::automated::results::Outcome;
use crate::automated::runners::files;
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::project::Project;
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, Job, JobId, Progress};
use crate::services::syntax::{self, Language, Parsed};

pub const SPARE_TIME: Duration = Duration::from_secs(5);
pub const USUAL_MUTANTS: usize = 200;
const MAX_MUTANTS: usize = 5000;
const MAX_SPARE_TIME: Duration = Duration::from_secs(3600);

/// Takes `count` of them, spread evenly.
pub fn sample<T>(all: Vec<T>, count: usize) -> Vec<T> {
    let total = all.len();
    let is_taken = |at: usize| total <= count || at * count % total < count;
    all.into_iter().enumerate().filter(|(at, _)| is_taken(*at)).map(|(_, one)| one).collect()
}

/// Starts a job whose answer is a [`Report`].
pub fn start(ws: &Workspace, actor: &Actor, mut request: Request) -> Result<JobId> {
    if request.operators.is_empty() || !(1..=MAX_MUTANTS).contains(&request.max_mutants) {
        refuse!(InvalidParams, "name at least one operator, and from 1 to {MAX_MUTANTS} mutants");
    }
    if request.spare_time.is_zero() || request.spare_time > MAX_SPARE_TIME {
        refuse!(InvalidParams, "a mutant's timeout must be above 0, and at most an hour");
    }

    let project = ws.project();
    let title = match &mut request.subject {
        Subject::Snippet { .. } => "mutate a snippet".into(),
        Subject::Files { sources, tests } => {
            let title = format!("mutate {}", sources.join(" "));
            *tests = files::resolve(project, project.root(), tests)?;
            *sources = source_files(project, sources)?;
            if sources.is_empty() {
                refuse!(FileNotFound, "no source file is among those; tests are not mutated");
            }
            title
        }
    };
    jobs::analyse(ws, actor, &title, move |ws, job| run(ws.project(), job, &request))
}

/// Returns the files among those names that can be mutated or given tests, from the project's root.
pub fn source_files(project: &Project, named: &[String]) -> Result<Vec<String>> {
    let named = files::resolve(project, project.root(), named)?;
    let found = named.iter().flat_map(|name| syntax::files_in(&project.root().join(name)));
    let found = found.filter(|path| Language::of(path) != Some(Language::Rust));
    let names =
        found.map(|path| project.relative(&path.components().collect::<std::path::PathBuf>()));
    Ok(names.filter(|name| !syntax::is_test_file(name) && !name.ends_with(".d.ts")).collect())
}

fn run(project: &Project, job: &Job, request: &Request) -> Result<Report> {
    let read;
    let sandbox;
    let (sources, tests) = match &request.subject {
        Subject::Snippet { snippet, test } => {
            sandbox = Sandbox::new(project, job, Some(snippet))?;
            sandbox.put_test(&snippet.test_file(test), test)?;
            (vec![(snippet.source_file(), &snippet.source)], vec![snippet.test_file(test)])
        }
        Subject::Files { sources, tests } => {
            sandbox = Sandbox::new(project, job, None)?;
            let parsed = sources.iter().map(|file| Parsed::read(project, Path::new(file)));
            read = parsed.collect::<Result<Vec<_>>>()?;
            (sources.iter().cloned().zip(&read).collect(), tests.clone())
        }
    };

    let mut all = Vec::new();
    for (index, (_, source)) in sources.iter().enumerate() {
        let in_file = mutants::of(source, &request.operators);
        all.extend(in_file.into_iter().map(|mutant| (index, mutant)));
    }
    let mut report = Report::new(all.len(), request);
    let chosen = sample(all, request.max_mutants);

    let mut progress = Progress { total: Some(chosen.len()), ..Progress::default() };
    let mut baselines: Vec<(Engine, Ran)> = Vec::new();
    for (index, (file, source)) in sources.iter().enumerate() {
        let in_file = chosen.iter().filter(|(owner, _)| *owner == index);
        let own: Vec<_> = in_file.map(|(_, mutant)| mutant).collect();
        if own.is_empty() && !chosen.is_empty() {
            continue;
        }

        let engine = &sandbox.engine(file)?;
        if baselines.iter().all(|(known, _)| known != engine) {
            let baseline = baseline_run(&sandbox, engine, &tests, request.coverage)?;
            baselines.push((engine.clone(), baseline));
        }
        let Some((_, baseline)) = baselines.iter().find(|(known, _)| known == engine) else {
            continue;
        };
        let spare_time = request.spare_time;
        let runner = MutantRunner {
            sandbox: &sandbox,
            engine,
            file,
            source,
            tests: &tests,
            baseline,
            spare_time,
        };
        judge_file(job, &runner, &own, &mut progress, &mut report)?;
    }

    job.report(&Progress { current: None, ..progress })?;
    Ok(report.finished())
}

/// Runs the tests against each mutant of one file, and adds the outcomes to the report.
fn judge_file(
    job: &Job,
    runner: &MutantRunner<'_>,
    mutants: &[&Mutant],
    progress: &mut Progress,
    report: &mut Report,
) -> Result<()> {
    let file = runner.file;
    let mut is_any_noticed = false;
    for mutant in mutants {
        progress.current = Some(format!("{file}:{}", mutant.line));
        job.report(progress)?;
        let outcome = runner.judge(mutant)?;
        job.log(&format!(
            "{file}:{}: {} → {}: {outcome:?}\n",
            mutant.line, mutant.original, mutant.mutated
        ));
        report.add(runner, mutant, outcome);
        is_any_noticed |= outcome.is_noticed();
        progress.done += 1;
    }

    if !mutants.is_empty() && !is_any_noticed && !runner.loads_the_file()? {
        report.note(format!("No test loads {file}, or they load a built or installed copy of it."));
    }
    Ok(())
}

/// Runs the tests on the unchanged code, where they must pass twice.
fn baseline_run(
    sandbox: &Sandbox<'_>,
    engine: &Engine,
    tests: &[String],
    coverage: bool,
) -> Result<Ran> {
    if !tests.is_empty() && !engine.can_select() {
        refuse!(InvalidParams, "{} cannot pick among the tests; name no test files", engine.name());
    }
    let run = |coverage| sandbox.run(engine, Trial { tests, coverage, ..Trial::default() });
    let ran = run(coverage)?;
    match ran.outcome() {
        // Tests that fail a second time anyway would seem to kill every mutant.
        Outcome::Passed => match run(false)? {
            again if again.outcome() == Outcome::Passed => Ok(ran),
            again => {
                refuse!(BaselineFailed, "the tests pass once, but not twice: {}", again.complaint())
            }
        },
        Outcome::RunnerMissing => refuse!(EnvironmentUnavailable, "{}", ran.complaint()),
        _ => refuse!(
            BaselineFailed,
            "the tests must first pass on the unchanged code: {}",
            ran.complaint()
        ),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_sample_has_the_size_asked_for_and_spans_the_whole() {
        assert_eq!(super::sample((0..10).collect(), 3), [0, 4, 7]);
        assert!((1..40).all(|count| super::sample(vec![(); 30], count).len() == count.min(30)));
    }
}
