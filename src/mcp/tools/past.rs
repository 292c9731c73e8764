//! The tools that read earlier runs and results.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shapes::{Envelope, Next, RunArgs, RunInfo};
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::manual::cases;
use crate::manual::cases::listing::shortest_names;
use crate::manual::runs::history::{PastResult, RunQuery};
use crate::manual::runs::{Outcome, RunId, RunStatus, Status, Totals, lookup};
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::Reads;
use crate::mcp::tool::{Call, Tool};

/// This is more than fit on a page.
const MAX_CASES_READ: usize = 400;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new("get_run_history", Reads, "Runs, newest first.", runs),
        Tool::new("get_execution_summary", Reads, "A run's totals and pass rate.", summary),
        Tool::new(
            "get_test_execution_history",
            Reads,
            "Each case's last result, and its pass rate over its last `limit` results.",
            results,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RunsArgs {
    suite: Option<String>,
    user: Option<String>,
    /// Running, Paused, Completed or Cancelled
    status: Option<String>,
    limit: Option<u32>,
    #[serde(default)]
    offset: u32,
}

#[derive(Serialize)]
struct Runs {
    runs: Vec<RunInfo>,
    count: usize,
}

fn runs(call: &Call, args: RunsArgs) -> Result<Envelope<Runs>> {
    let status = match args.status.map(|name| name.trim().to_lowercase()).as_deref() {
        None => None,
        // SPECTRA has these too, and no run is ever in them.
        Some("created" | "abandoned") => return Ok(Envelope::new(Runs { runs: vec![], count: 0 })),
        Some(name) => match RunStatus::ALL.into_iter().find(|status| status.name() == name) {
            Some(status) => Some(status),
            None => refuse!(InvalidStatus, "status is Running, Paused, Completed or Cancelled"),
        },
    };

    let limit = args.limit.unwrap_or(50);
    let offset = args.offset as usize;
    // One run beyond the page tells whether another page follows.
    let reach = Some(args.offset.saturating_add(limit).saturating_add(1));
    let query = RunQuery { label: args.suite, owner: args.user, status, limit: reach, offset: 0 };
    let found = lookup::list(&call.ws, &query)?;
    let page = Page::of(found.into_iter().map(RunInfo::from), offset, Some(limit as usize));
    Ok(Envelope::new(Runs { count: page.items.len(), runs: page.items }).paged(page.next_offset))
}

fn summary(call: &Call, args: RunArgs) -> Result<Envelope<RunInfo>> {
    let run = call.agent.run(args.run_id.as_deref())?;
    Ok(Envelope::in_run(run.summary().into(), &run, &Next::of(call, &run)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ResultsArgs {
    #[serde(default)]
    test_ids: Vec<String>,
    limit: Option<u32>,
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize)]
struct Record {
    last_executed: Option<Timestamp>,
    last_status: Option<Status>,
    total_runs: usize,
    pass_rate: Option<f64>,
    last_run_id: Option<RunId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recorded_by: Option<Actor>,
}

impl From<Vec<PastResult>> for Record {
    fn from(results: Vec<PastResult>) -> Self {
        let passed = results.iter().filter(|result| result.outcome == Outcome::Passed).count();
        let last = results.first();
        Self {
            last_executed: last.map(|last| last.at),
            last_status: last.map(|last| last.outcome.into()),
            total_runs: results.len(),
            pass_rate: Totals { total: results.len(), passed, ..Totals::default() }.pass_rate(),
            last_run_id: last.map(|last| last.run),
            recorded_by: last.map(|last| last.actor.clone()),
        }
    }
}

fn results(call: &Call, args: ResultsArgs) -> Result<Envelope<BTreeMap<String, Record>>> {
    cases::refresh(&call.ws)?;
    let catalogue = cases::summaries(&call.ws)?;
    let asked = if args.test_ids.is_empty() { shortest_names(&catalogue) } else { args.test_ids };
    let limit = args.limit.unwrap_or(10);

    let mut records = Vec::new();
    for name in asked.into_iter().skip(args.offset).take(MAX_CASES_READ) {
        let past = lookup::results_of(&call.ws, &catalogue, &name, limit)?;
        records.push((name, Record::from(past)));
    }

    let page = Page::of(records, 0, None);
    let next_offset = page.next_offset.map(|taken| args.offset + taken);
    Ok(Envelope::new(page.items.into_iter().collect()).paged(next_offset))
}
