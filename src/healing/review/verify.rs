//! Reruns the tests behind approved fixes, without healing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use crate::base::actor::Actor;
use crate::base::error::{Code, Result, refuse};
use crate::base::platform::{programs, with_slashes};
use crate::base::project::Project;
use crate::base::store::Durability;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::healing::live::{Mode, Outcome, Runtime, SWITCH};
use crate::healing::store;
use crate::healing::suggestion::{Runner, State, Suggestion, SuggestionId, Test, Verification};
use crate::services::jobs::{self, Command, Ending, Flow, Job};

/// A fix in a shared page object need not rerun the whole suite.
const TESTS_EACH: usize = 5;
const TIMEOUT: Duration = Duration::from_secs(600);

fn tests_of(suggestion: &Suggestion) -> impl Iterator<Item = &Test> {
    let is_rerun = |test: &&Test| test.runner != Runner::Script && suggestion.broken().is_some();
    suggestion.tests.iter().filter(is_rerun).take(TESTS_EACH)
}

pub fn has_rerun(suggestion: &Suggestion) -> bool {
    tests_of(suggestion).next().is_some()
}

/// Escapes the text for a regular expression of JavaScript.
fn literal_pattern(text: &str) -> String {
    let mut pattern = String::new();
    for c in text.chars() {
        if "\\^$.*+?()[]{}|/".contains(c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern
}

/// Returns one command for the tests that share a runner, a folder and a configuration.
fn commands(project: &Project, suggestions: &[Suggestion]) -> Result<Vec<Command>> {
    let mut groups = BTreeMap::<_, BTreeSet<&Test>>::new();
    for test in suggestions.iter().flat_map(tests_of) {
        groups.entry((test.runner, &test.dir, &test.options)).or_default().insert(test);
    }

    let mut commands = Vec::new();
    for ((runner, dir, options), tests) in groups {
        let mut command = runner_command(project, runner, dir, options)?;
        for file in BTreeSet::from_iter(tests.iter().map(|test| &test.file)) {
            let path = project.confine(Path::new(file))?;
            let argument = file_argument(runner, path.strip_prefix(&command.dir).unwrap_or(&path));
            command.args([argument]);
        }
        command.args([name_filter(runner, &tests)]);
        commands.push(command);
    }
    Ok(commands)
}

/// A command from the settings takes the place of the runner's own, and of the tests' options.
fn runner_command(
    project: &Project,
    runner: Runner,
    dir: &str,
    options: &[String],
) -> Result<Command> {
    let settings = project.settings();
    let configured = settings.healing.rerun.as_deref();
    let default = match runner {
        Runner::Cucumber => "npx --no -- cucumber-js",
        Runner::Playwright | Runner::Script => "npx --no -- playwright test",
    };
    let words = programs::split(configured.unwrap_or(default))
        .map_err(|cause| Code::InvalidConfig.error(format!("healing.rerun: {cause}")))?;
    let Some((program, arguments)) = words.split_first() else {
        refuse!(InvalidConfig, "healing.rerun in testdeck.toml is empty");
    };

    let mut command = Command::new(program, &project.confine(Path::new(dir))?);
    command.args(arguments);
    if configured.is_none() {
        command.args(options);
    }
    Ok(command)
}

/// Cucumber takes a path and Playwright a pattern. Neither may mistake it for an option.
fn file_argument(runner: Runner, file: &Path) -> String {
    if runner == Runner::Cucumber {
        return with_slashes(&Path::new(".").join(file));
    }
    let pattern = literal_pattern(&with_slashes(file)).replace("\\/", "/");
    if pattern.starts_with('-') { format!("\\{pattern}") } else { pattern }
}

fn name_filter(runner: Runner, tests: &BTreeSet<&Test>) -> String {
    let names = BTreeSet::from_iter(tests.iter().map(|test| literal_pattern(&test.name)));
    let names = Vec::from_iter(names).join("|");
    if runner == Runner::Cucumber {
        format!("--name=^({names})$")
    } else {
        format!("--grep={names}")
    }
}

/// Returns what approving it would run, for a person to read first.
pub fn rerun_commands(project: &Project, suggestion: &Suggestion) -> Result<Vec<String>> {
    Ok(commands(project, std::slice::from_ref(suggestion))?
        .iter()
        .map(Command::to_string)
        .collect())
}

/// Makes one rerun for all of them, and for earlier approvals that failed in the same tests.
/// Returns those that it judged.
pub fn verify(ws: &Workspace, actor: &Actor, ids: &[SuggestionId]) -> Result<Vec<Suggestion>> {
    let mut approved = ws.store().read(|db| store::in_state(db, State::Approved))?;
    let asked = approved.iter().filter(|suggestion| ids.contains(&suggestion.id));
    let tests: BTreeSet<_> = asked.flat_map(tests_of).cloned().collect();
    approved.retain(|suggestion| {
        let is_open = !matches!(suggestion.verification, Some(Verification::Verified { .. }));
        let is_wanted = ids.contains(&suggestion.id) || is_open;
        is_wanted && tests_of(suggestion).any(|test| tests.contains(test))
    });

    if approved.is_empty() {
        return Ok(approved);
    }
    let rerun = Rerun::of(ws, actor, commands(ws.project(), &approved)?)?;
    ws.store().write(Durability::Record, |db| {
        let waiting = store::in_state(db, State::Pending)?;
        let mut judged = Vec::new();
        for before in &approved {
            let mut suggestion = store::get(db, before.id)?;
            // An undo during the rerun has changed the code under it.
            if suggestion.revision == before.revision {
                suggestion.verification = Some(rerun.judge(&suggestion, &waiting));
                store::put(db, &suggestion)?;
                judged.push(suggestion);
            }
        }
        Ok(judged)
    })
}

struct Rerun {
    /// These are kept by file and title. A test that failed in any project or attempt has failed.
    outcomes: BTreeMap<(String, String), Outcome>,
    ending: Ending,
    log: String,
}

impl Rerun {
    fn of(ws: &Workspace, actor: &Actor, commands: Vec<Command>) -> Result<Self> {
        let runtime = Runtime::install(ws, Mode::Observe)?;
        let job = Job::create(ws, actor, jobs::Kind::Command, "Verify healed locators")?;
        let log = ws.project().relative(&jobs::log_path(ws.project(), job.id));
        job.start()?;
        let mut ending = Ending::Exited(0);
        for mut command in commands {
            command.timeout = Some(TIMEOUT);
            command.env.extend([runtime.environment(), (SWITCH.into(), "false".into())]);
            let finished = job.run(&command, &mut |_: &str| Flow::Continue)?;
            if ending.is_success() {
                ending = finished.ending;
            }
        }

        let state = if ending.is_success() { jobs::State::Completed } else { jobs::State::Failed };
        job.finish(state, &ending.to_string())?;
        let mut outcomes = BTreeMap::new();
        runtime.read(ws.project(), |report| {
            let known =
                outcomes.entry((report.test.file, report.test.title)).or_insert(report.outcome);
            if report.outcome == Outcome::Failed {
                *known = Outcome::Failed;
            }
        })?;
        Ok(Self { outcomes, ending, log })
    }

    fn judge(&self, suggestion: &Suggestion, pending: &[Suggestion]) -> Verification {
        for test in tests_of(suggestion) {
            let is_in_test =
                |other: &&Suggestion| other.broken().is_some() && other.tests.contains(test);
            let why = match self.outcomes.get(&(test.file.clone(), test.title.clone())) {
                Some(Outcome::Passed) => continue,
                Some(Outcome::Failed) => match pending.iter().filter(is_in_test).count() {
                    0 => "still fails".into(),
                    more => format!(
                        "still fails, and has {}",
                        text::counted(more, "pending suggestion")
                    ),
                },
                Some(Outcome::Skipped) => "was skipped".into(),
                None => format!("did not run ({})", self.ending),
            };
            return Verification::NotVerified {
                why: format!("“{}” {why}; see {}", test.title, self.log),
            };
        }
        Verification::Verified { tests: tests_of(suggestion).count() }
    }
}
