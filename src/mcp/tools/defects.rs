//! The tools that rank files by how near a defect seems.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::analysis::defects::{self, Backtest, Ranked, Ranking};
use crate::base::error::Result;
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::Reads;
use crate::mcp::tool::{Call, Tool};

const USUAL_LIMIT: usize = 20;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "predict_defects",
            Reads,
            "Rank the source files by recent fixes, commits, complexity and uncovered lines, with \
             a backtest on this repository. It gives no probabilities.",
            predict,
        ),
        Tool::new("predict_defects_ai", Reads, "The same. It uses no model.", predict),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct PredictArgs {
    scope: Option<Scope>,
    code_changes: Option<CodeChanges>,
    /// Default 20
    limit: Option<usize>,
    offset: usize,
    /// Ignored: there is no model
    _model_config: Option<Map<String, Value>>,
    /// Ignored: the history comes from git
    #[schemars(with = "Option<Map<String, Value>>")]
    _historical_data: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Scope {
    /// Default 90, back from the newest commit
    historical_data_days: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct CodeChanges {
    /// Files or folders to list; default all
    #[serde(default)]
    files: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Predicted {
    success: bool,
    model_metrics: ModelMetrics,
    predictions: Vec<Prediction>,
    next_offset: Option<usize>,
    /// What was asked about and is no source that testdeck ranks. It is not known to be safe.
    not_ranked: Vec<String>,
    recommendations: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ModelMetrics {
    files_ranked: usize,
    commits: usize,
    fix_commits: usize,
    backtest: Option<Backtest>,
    no_backtest_because: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Prediction {
    rank: usize,
    file: String,
    target: String,
    risk_score: f64,
    /// Callers expect these two fields, and nothing measures them.
    probability: (),
    confidence: (),
    reasoning: String,
    features: Features,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Features {
    fixes: usize,
    commits: usize,
    decisions: usize,
    uncovered_lines: Option<usize>,
    lines: usize,
}

impl Prediction {
    fn of((file, rank): (&Ranked, usize)) -> Self {
        let Ranked { fixes, commits, decisions, uncovered_lines, lines, .. } = *file;
        Self {
            rank,
            file: file.path.clone(),
            target: file.path.clone(),
            risk_score: file.score,
            probability: (),
            confidence: (),
            reasoning: file.reason(),
            features: Features { fixes, commits, decisions, uncovered_lines, lines },
        }
    }
}

fn cautions(ranking: &Ranking) -> Vec<String> {
    let is_no_better = |test: &Backtest| test.found_by_ranking <= test.found_by_size;
    let cautions = [
        (ranking.is_shallow, "This clone lacks older commits. Run `git fetch --unshallow`."),
        (ranking.fixes == 0, "No commit's subject says that it fixes something."),
        (
            ranking.backtest.as_ref().is_ok_and(is_no_better),
            "In the backtest, this ranking did no better than taking the largest files.",
        ),
    ];
    cautions.into_iter().filter(|(applies, _)| *applies).map(|(_, words)| words.into()).collect()
}

fn predict(Call { ws, .. }: &Call, args: PredictArgs) -> Result<Predicted> {
    let days = args.scope.and_then(|scope| scope.historical_data_days);
    let ranking = defects::ranking(ws, days.unwrap_or(defects::USUAL_DAYS))?;

    let mut asked = Vec::new();
    for path in args.code_changes.iter().flat_map(|changes| &changes.files) {
        asked.push(ws.project().relative(&ws.project().confine(Path::new(path))?));
    }
    let is_in = |file: &Ranked, path: &String| Path::new(&file.path).starts_with(path);
    let wanted = ranking.files.iter().zip(1..);
    let wanted =
        wanted.filter(|(file, _)| asked.is_empty() || asked.iter().any(|path| is_in(file, path)));
    let limit = args.limit.unwrap_or(USUAL_LIMIT).max(1);
    let page = Page::of(wanted.map(Prediction::of), args.offset, Some(limit));
    asked.retain(|path| !ranking.files.iter().any(|file| is_in(file, path)));

    Ok(Predicted {
        success: true,
        predictions: page.items,
        next_offset: page.next_offset,
        not_ranked: asked,
        recommendations: cautions(&ranking),
        model_metrics: ModelMetrics {
            files_ranked: ranking.files.len(),
            commits: ranking.commits,
            fix_commits: ranking.fixes,
            no_backtest_because: ranking.backtest.as_ref().err().cloned(),
            backtest: ranking.backtest.ok(),
        },
    })
}
