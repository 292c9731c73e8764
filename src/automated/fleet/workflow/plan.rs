//! What a workflow's steps come to in this project. A step can name a command, and never give one.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{Context, Definition, Standing, Step};
use crate::automated::fleet::graph::{self, Action, Graph};
use crate::automated::fleet::recipes::{self, RecipeStep, Run};
use crate::automated::fleet::requirement::Requirement;
use crate::automated::fleet::{Fleet, StepState, Task, WorkerType, fleets, task};
use crate::base::error::{Code, Result, refuse};
use crate::base::project::Project;
use crate::base::project::secrets;
use crate::base::text;
use crate::base::workspace::Workspace;

const MAX_WARNINGS: usize = 20;
const MAX_WARNING_CHARS: usize = 200;
/// Keeps a caller from setting `PATH`, or any other variable that decides what runs.
const VARIABLE_PREFIX: &str = "TESTDECK_VAR_";
/// A type that begins with one of these words, as `security-scan` does, means that command.
const COMMANDS: [(&str, WorkerType); 5] = [
    ("security", WorkerType::SecurityScanner),
    ("performance", WorkerType::PerformanceTester),
    ("chaos", WorkerType::ChaosEngineer),
    ("visual", WorkerType::VisualTester),
    ("lint", WorkerType::QualityGate),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    #[serde(default, alias = "testFiles")]
    test_suites: Vec<String>,
    pattern: Option<String>,
    retry_count: Option<u8>,
    command: Option<String>,
    #[serde(alias = "coverageThreshold", alias = "minCoverage", alias = "thresholds")]
    threshold: Option<Value>,
    #[serde(flatten)]
    others: BTreeMap<String, Value>,
}

impl Step {
    fn meaning(&self, project: &Project) -> Result<(RecipeStep, Config)> {
        let config: Config =
            serde_json::from_value(self.config.clone().into()).map_err(|cause| {
                Code::InvalidParams.error(format!("in the config of step `{}`: {cause}", self.id))
            })?;
        let commands = &project.settings().fleet.commands;
        if config
            .command
            .as_ref()
            .is_some_and(|command| command.contains(' ') && !commands.contains_key(command))
        {
            refuse!(
                NotAllowed,
                "`command` of step `{}` is a name under [fleet.commands] in testdeck.toml, not a command line",
                self.id
            );
        }
        let word = self.kind.trim().to_lowercase().replace(['_', ' '], "-");
        let word = word.strip_prefix("qe-").unwrap_or(&word).to_owned();
        let usual =
            |name: &str| COMMANDS.iter().find(|(known, _)| name.split('-').next() == Some(known));
        let (run, id) = match (serde_json::from_value(word.clone().into()), &config.command) {
            (_, Some(name)) => (Run::Command, name.clone()),
            (Ok(run), _) => (run, self.id.clone()),
            _ if commands.contains_key(&self.kind) => (Run::Command, self.kind.clone()),
            _ => match recipes::find(project, &self.kind) {
                Ok(_) => (Run::Task, self.kind.clone()),
                Err(error) if error.code != Code::InvalidTaskType => return Err(error),
                Err(_) => (
                    Run::Command,
                    usual(&word).map_or(self.kind.clone(), |(name, _)| (*name).into()),
                ),
            },
        };
        let worker = match run {
            Run::Coverage => WorkerType::CoverageAnalyzer,
            Run::Command => usual(&id).map(|(_, worker)| *worker).unwrap_or_default(),
            _ => WorkerType::default(),
        };
        Ok((RecipeStep { id, run, worker, after: Vec::new() }, config))
    }

    /// A number limits a coverage step's lines, and a test step's pass rate.
    fn threshold(&self, project: &Project) -> Result<Option<Requirement>> {
        let (step, config) = self.meaning(project)?;
        let is_of_coverage = self.config.keys().any(|key| key.to_lowercase().contains("coverage"));
        let figure = match step.run {
            Run::Coverage => "coverage",
            Run::Tests if is_of_coverage => "coverage",
            Run::Tests => "pass rate",
            _ => return Ok(config.threshold.map(|_| Requirement::NotCheckable)),
        };
        Ok(config
            .threshold
            .map(|limit| Requirement::parse(&format!("{figure} {}", as_text(&limit)))))
    }

    fn action(&self, ws: &Workspace, fleet: &Fleet, context: &Context) -> Result<Action> {
        let (step, config) = self.meaning(ws.project())?;
        let timeout = Some(self.timeout.unwrap_or(task::TIMEOUT));
        let task = Task {
            timeout,
            environment: context.environment.clone(),
            paths: config
                .test_suites
                .iter()
                .map(|path| context.filled(path))
                .collect::<Result<_>>()?,
            pattern: config.pattern.map(|pattern| context.filled(&pattern)).transpose()?,
            retries: config.retry_count,
            variables: context.for_environment()?,
            ..Task::default()
        };
        let mut action = task.action(ws, fleet, &step)?;
        match &mut action {
            Action::Command(step) => step.command.timeout = timeout,
            Action::Tests(prepared) => prepared.request.must_measure = step.run == Run::Coverage,
            _ => {}
        }
        Ok(action)
    }
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

impl Context {
    /// With each `${name}` replaced.
    fn filled(&self, template: &str) -> Result<String> {
        let Some((before, (name, after))) = template
            .split_once("${")
            .and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        else {
            return Ok(template.into());
        };
        let Some(value) = self.variables.get(name) else {
            refuse!(InvalidParams, "it needs the variable `{name}`; give it in the context");
        };
        Ok(format!("{before}{}{}", as_text(value), self.filled(after)?))
    }

    /// `baseUrl` becomes `TESTDECK_VAR_BASE_URL`.
    pub(super) fn for_environment(&self) -> Result<Vec<(String, String)>> {
        super::check_size("the context", self)?;
        let mut all = Vec::new();
        for (name, value) in &self.variables {
            let mut variable = VARIABLE_PREFIX.to_owned();
            let value = as_text(value);
            for (before, c) in " ".chars().chain(name.chars()).zip(name.chars()) {
                variable.extend((before.is_lowercase() && c.is_uppercase()).then_some('_'));
                variable.push(if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' });
            }
            if secrets::is_secret(&variable, &value) {
                refuse!(
                    NotAllowed,
                    "`{name}` looks like a secret, and variables are stored; put it in testdeck's environment"
                );
            }
            all.push((variable, value));
        }
        Ok(all)
    }
}

pub fn warnings(project: &Project, definition: &Definition) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for step in &definition.steps {
        let (RecipeStep { id, run, .. }, config) = step.meaning(project)?;
        if run == Run::Command && !project.settings().fleet.commands.contains_key(&id) {
            warnings.push(format!(
                "`{}` has nothing to run without [fleet.commands.{id}] in testdeck.toml.",
                step.id
            ));
        }
        let is_unused = |key: &&String| {
            config.others.contains_key(*key)
                || (run == Run::Command && !["command", "threshold"].contains(&key.as_str()))
        };
        if step.threshold(project)? == Some(Requirement::NotCheckable) {
            warnings.push(format!(
                "The threshold of `{}` is not checkable, so it cannot pass.",
                step.id
            ));
        }
        let unused = Vec::from_iter(step.config.keys().filter(is_unused).cloned());
        if !unused.is_empty() {
            warnings.push(format!("`{}` neither uses nor checks {}.", step.id, unused.join(", ")));
        }
    }
    Ok(warnings
        .iter()
        .take(MAX_WARNINGS)
        .map(|name| text::shortened(name, MAX_WARNING_CHARS))
        .collect())
}

/// The steps that `standing` has are over, and hold no other up.
pub fn graph(
    ws: &Workspace,
    fleet: &Fleet,
    definition: &Definition,
    standing: &Standing,
) -> Result<Graph> {
    standing.context.for_environment()?;
    let is_over = |id: &String| standing.steps.iter().any(|record| record.id == *id);
    let step = |step: &Step| {
        let action = if is_over(&step.id) {
            Action::Nothing(StepState::Skipped, String::new())
        } else {
            let action = step.action(ws, fleet, &standing.context);
            action.map_err(|error| {
                error.code.error(format!("step `{}`: {}", step.id, error.message))
            })?
        };
        let after = step.after.iter().filter(|id| !is_over(id)).cloned().collect();
        let threshold = step.threshold(ws.project())?;
        Ok(graph::Step { id: step.id.clone(), after, action, threshold })
    };
    let steps = definition.steps.iter().map(step).collect::<Result<_>>()?;
    Ok(Graph { steps, width: fleets::cores(), timeout: None })
}
