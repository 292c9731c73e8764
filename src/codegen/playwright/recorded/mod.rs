//! From a case's recording to a Playwright test that has been seen to pass.

mod spec;

use std::path::{Path, PathBuf};
use std::time::Duration;

use lazy_regex::regex_captures;
use serde::{Deserialize, Serialize};

use crate::base::actor::Actor;
use crate::base::error::{IoContext, Result, refuse};
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, Case};
use crate::manual::runs::file_names::name_part;
use crate::replay::recording::Recording;
use crate::replay::{Application, Script};
use crate::services::jobs::{self, Command, Flow};

const RUNNER: &str = "node_modules/.bin/playwright";
const TIMEOUT: Duration = Duration::from_secs(900);
const MAX_FAILURE_CHARS: usize = 600;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Automated,
    Failed,
    /// The test passes, but does not check all that the case expects.
    NeedsPerson,
}

#[derive(Serialize)]
pub struct Automated {
    pub address: String,
    pub file: String,
    pub outcome: Standing,
    pub message: String,
}

struct Draft {
    case: Case,
    path: PathBuf,
    code: String,
    tests: usize,
    doubt: Option<String>,
}

/// Nothing is written unless every case can be.
pub fn automate(
    ws: &Workspace,
    actor: &Actor,
    references: &[String],
    environment: Option<&str>,
) -> Result<Vec<Automated>> {
    let project = ws.project();
    let application = Application::of(project, environment, None)?;
    cases::refresh(ws)?;
    let catalogue = cases::summaries(ws)?;
    let mut drafts = Vec::new();
    for reference in references {
        let key = &cases::resolve(&catalogue, reference)?.key;
        let Some(case) = cases::load(ws, key)? else {
            refuse!(InvalidParams, "{key} cannot be read")
        };
        drafts.push(Draft::of(project, &application, case)?);
    }
    for draft in &drafts {
        files::write_atomically(&draft.path, &draft.code)?;
    }
    if !project.root().join(RUNNER).exists() {
        refuse!(
            EnvironmentUnavailable,
            "{} is written, but was not run: install Playwright with `npm install -D \
             @playwright/test`, and run this again",
            drafts.first().map(|draft| project.relative(&draft.path)).unwrap_or_default()
        );
    }
    drafts.into_iter().map(|draft| draft.verify(ws, actor, &application)).collect()
}

/// The folder that Playwright's configuration names, so that it finds the new test.
fn tests_folder(project: &Project) -> PathBuf {
    let configs = ["ts", "js", "mts", "mjs", "cjs"]
        .map(|ending| project.root().join(format!("playwright.config.{ending}")));
    let config =
        configs.iter().find_map(|path| files::read_text(path, MIB).ok()).unwrap_or_default();
    regex_captures!(r#"(?m)^[^/\n]*\btestDir\s*:\s*['"`]([^'"`]+)['"`]"#, &config)
        .map_or("tests", |(_, folder)| folder)
        .into()
}

impl Draft {
    fn of(project: &Project, application: &Application, case: Case) -> Result<Self> {
        let recording = Recording::of(project, &case)?;
        let rows: Vec<_> = if case.row_count() == 0 {
            vec![None]
        } else {
            (1..=case.row_count()).map(Some).collect()
        };
        let scripts = Vec::from_iter(
            rows.into_iter().map(|row| Script::new(application.clone(), case.clone(), row)),
        );
        let code = spec::write(&case, &scripts, &recording)?;

        let name = format!("{}-{}.spec.ts", name_part(&case.key.suite), name_part(&case.key.id));
        let path = project.confine(&tests_folder(project).join("recorded").join(name))?;
        if path.exists() && !spec::is_unedited(&files::read_text(&path, 8 * MIB)?) {
            refuse!(
                SourceChanged,
                "{} has been edited; delete it to have it written anew",
                project.relative(&path)
            );
        }
        let doubt_of = |script: &Script| {
            (1..=script.step_count())
                .find_map(|step| Some(format!("step {step}: {}", script.doubt(&recording, step)?)))
        };
        Ok(Self {
            doubt: scripts.iter().find_map(doubt_of),
            tests: scripts.len(),
            case,
            path,
            code,
        })
    }

    fn verify(self, ws: &Workspace, actor: &Actor, application: &Application) -> Result<Automated> {
        let project = ws.project();
        let file = project.relative(&self.path);
        let (outcome, message) = match (self.failure(ws, actor, application)?, &self.doubt) {
            (Some(failure), _) => {
                (Standing::Failed, format!("it does not pass, so the case stays manual. {failure}"))
            }
            (None, Some(doubt)) => {
                (Standing::NeedsPerson, format!("it passes, but the case stays manual; {doubt}"))
            }
            (None, None) => {
                cases::edit::add_automation(ws, &self.case, &file)?;
                (Standing::Automated, "it passes, and is in the case's automated_by".into())
            }
        };
        Ok(Automated { address: self.case.key.to_string(), file, outcome, message })
    }

    /// Runs the test. Playwright's exit code alone would also be 0 if it had skipped it.
    fn failure(
        &self,
        ws: &Workspace,
        actor: &Actor,
        application: &Application,
    ) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Report {
            stats: Stats,
        }
        #[derive(Deserialize)]
        struct Stats {
            expected: usize,
            skipped: usize,
            flaky: usize,
        }
        let project = ws.project();
        let folder = project.state_dir();
        let scratch = tempfile::tempdir_in(&folder).while_trying("write in", &folder)?;
        let report = scratch.path().join("report.json");

        let mut command =
            Command::new(project.root().join(RUNNER).to_string_lossy(), project.root());
        let only_this = format!(
            "/recorded/{}$",
            regex::escape(&self.path.file_name().unwrap_or_default().to_string_lossy())
        );
        command.args(["test", &format!("(?:{only_this})"), "--reporter=line,json", "--retries=0"]);
        command.env =
            application.variables().map(|(name, value)| (name.into(), value.into())).collect();
        command.env.push(("PLAYWRIGHT_JSON_OUTPUT_FILE".into(), report.to_string_lossy().into()));
        command.timeout = Some(TIMEOUT);
        let mut output = String::new();
        let title = format!("Automate {}", self.case.key);
        let finished = jobs::run(ws, actor, &title, &command, |lines: &str| {
            output.push_str(lines);
            Flow::Continue
        })?;

        let stats = read_json::<Report>(&report).map(|report| report.stats);
        let has_passed = stats
            .is_some_and(|stats| stats.expected >= self.tests && stats.skipped + stats.flaky == 0);
        let output = text::without_escapes(&output);
        let cause = output.find("Error").map_or(output.as_str(), |start| &output[start..]);
        Ok((!(finished.ending.is_success() && has_passed))
            .then(|| text::shortened(cause, MAX_FAILURE_CHARS)))
    }
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_str(&files::read_text(path, 64 * MIB).ok()?).ok()
}
