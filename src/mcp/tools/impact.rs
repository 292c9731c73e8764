//! The tool that finds the tests and cases that a change touches.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::impact::{self, Changes, Choice, Impact, Untested};
use crate::analysis::quality::coverage;
use crate::base::error::{Result, refuse};
use crate::mcp::tool::Effect::Reads;
use crate::mcp::tool::{Call, Tool};

const EXPLAINED: usize = 25;
const LISTED: usize = 120;
const SUGGESTED: usize = 3;
const LINES_OF_A_FILE: usize = 50;

pub fn tools() -> Vec<Tool> {
    vec![Tool::new(
        "regression_risk_analyze",
        Reads,
        "List the automated tests and manual cases that a change touches, with reasons and times.",
        analyze,
    )]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Args {
    /// Default: what git shows as changed
    changes: Option<Vec<ChangedFile>>,
    /// The same as changes
    change_set: Option<ChangeSet>,
    /// A git ref
    since: Option<String>,
    /// Such as 10m
    budget: Option<String>,
    /// Not used
    baseline_metrics: Option<serde_json::Map<String, serde_json::Value>>,
    /// Not used
    threshold: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a list of changed files, or {files: […]}")]
enum ChangeSet {
    List(Vec<ChangedFile>),
    Object { files: Vec<ChangedFile> },
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a path, or {file: path}")]
enum ChangedFile {
    Path(String),
    Object {
        #[serde(alias = "path")]
        file: String,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    summary: String,
    /// Always null, since no score is measured.
    overall_risk: Option<f64>,
    file_risks: Vec<FileRisk>,
    impact_analysis: Analysis,
    testing_strategy: Strategy,
    /// The lists are cut short.
    truncated: bool,
    notes: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FileRisk {
    file: String,
    factors: Vec<&'static str>,
    suggested_tests: Vec<String>,
    /// The changed lines that no test ran.
    uncovered_lines: Option<Vec<u32>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Analysis {
    tests: Vec<Explained>,
    cases: Vec<Explained>,
    over_budget: Vec<Explained>,
    untested: Vec<Untested>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Explained {
    id: String,
    reason: String,
    usual_ms: Option<u64>,
}

#[derive(Serialize)]
struct Strategy {
    /// The cases, for a manual run.
    test_ids: Vec<String>,
    test_files: Vec<String>,
}

fn analyze(call: &Call, args: Args) -> Result<Reply> {
    let of_set =
        args.change_set.map(|(ChangeSet::List(files) | ChangeSet::Object { files })| files);
    let files = args.changes.into_iter().chain(of_set).flatten();
    let files =
        Vec::from_iter(files.map(|(ChangedFile::Path(file) | ChangedFile::Object { file })| file));
    let changes = match (args.since, files.is_empty()) {
        (None, true) => Changes::Latest,
        (None, false) => Changes::Files(files),
        (Some(reference), true) => Changes::Since(reference),
        (Some(_), false) => refuse!(InvalidParams, "give `changes` or `since`, and not both"),
    };
    let budget = args.budget.as_deref().map(impact::parse_budget).transpose()?;

    let impact = impact::analyse(&call.ws, &changes, budget)?;
    let mut reply = Reply::of(&impact, impact.coverage(&call.ws)?.as_ref());
    if args.baseline_metrics.is_some() || args.threshold.is_some() {
        reply.notes.push("baselineMetrics and threshold were not used.".into());
    }
    Ok(reply)
}

fn explained<'a>(choices: impl Iterator<Item = &'a Choice>) -> Vec<Explained> {
    let explain = |choice: &Choice| Explained {
        id: choice.id.clone(),
        reason: choice.reason().into(),
        usual_ms: choice.usual_ms,
    };
    choices.take(EXPLAINED).map(explain).collect()
}

fn ids<'a>(choices: impl Iterator<Item = &'a Choice>, limit: usize) -> Vec<String> {
    choices.take(limit).map(|choice| choice.id.clone()).collect()
}

impl FileRisk {
    fn of(file: &str, impact: &Impact, uncovered: Option<&[u32]>) -> Self {
        let is_for_it = |choice: &&Choice| choice.reasons.iter().any(|reason| reason.file == file);
        let gaps = impact.untested.iter().filter(|untested| untested.file == file);
        let choices = impact.tests.iter().chain(&impact.cases);
        Self {
            file: file.into(),
            factors: gaps.map(|untested| untested.why.words()).collect(),
            suggested_tests: ids(choices.filter(is_for_it), SUGGESTED),
            uncovered_lines: uncovered
                .map(|lines| lines.iter().take(LINES_OF_A_FILE).copied().collect()),
        }
    }
}

impl Reply {
    fn of(impact: &Impact, coverage: Option<&coverage::Analysis>) -> Self {
        let uncovered = |file: &String| coverage?.uncovered_lines_of(file);
        let file_risk = |file: &String| FileRisk::of(file, impact, uncovered(file));
        let mut files = impact.changed_files.iter();
        let truncated = impact.changed_files.len() > EXPLAINED
            || impact.tests.len() + impact.cases.len() > EXPLAINED
            || files.clone().filter_map(uncovered).any(|lines| lines.len() > LINES_OF_A_FILE);

        let mut notes = Vec::from_iter(impact.notes.iter().take(EXPLAINED).cloned());
        if files.any(|file| uncovered(file).is_none()) {
            notes.push(
                "uncoveredLines is null for a file with no coverage since its last edit; run the \
                 tests with coverage."
                    .into(),
            );
        }
        notes.push(
            "overallRisk is null: no score is measured. quality_risk_assess scores a release."
                .into(),
        );
        notes.extend(
            truncated.then(|| "Lists may be cut short; `testdeck impact --json` and `testdeck coverage show` have all.".into()),
        );
        Self {
            summary: format!("{}. {}.", impact.headline(), impact.summary()),
            overall_risk: None,
            file_risks: impact.changed_files.iter().take(EXPLAINED).map(file_risk).collect(),
            impact_analysis: Analysis {
                tests: explained(impact.kept_tests()),
                cases: explained(impact.kept_cases()),
                over_budget: explained(impact.left_out()),
                untested: impact.untested.iter().take(EXPLAINED).cloned().collect(),
            },
            testing_strategy: Strategy {
                test_ids: ids(impact.kept_cases(), LISTED),
                test_files: ids(impact.kept_tests(), LISTED),
            },
            truncated,
            notes,
        }
    }
}
