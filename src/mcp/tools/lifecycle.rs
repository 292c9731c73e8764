//! Starting, pausing and ending runs.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shapes::{
    Action, CaseRef, CaseText, Counts, Envelope, Next, PageArgs, RunArgs, RunInfo, progress,
};
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::manual::cases::{self, Filter};
use crate::manual::runs::{
    self, Change, Run, RunId, RunStatus, Source, StartOptions, Totals, history, lookup,
};
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::{Destroys, Reads, Writes};
use crate::mcp::tool::{Call, Tool};
use crate::reports;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "start_execution_run",
            Writes,
            "Start a run from exactly one of suite, suites, test_ids or selection. The last two \
             need a name. Filters apply to suites.",
            start,
        ),
        Tool::new(
            "get_execution_status",
            Reads,
            "A run's totals and your next case. Everywhere, run_id defaults to the only active run.",
            status,
        ),
        Tool::new("pause_execution_run", Writes, "Pause a run.", pause),
        Tool::new("resume_execution_run", Writes, "Resume a paused run.", resume),
        Tool::new("cancel_execution_run", Destroys, "End a run without reports.", cancel),
        Tool::new(
            "finalize_execution_run",
            Destroys,
            "Complete a run and write its reports. Pending cases need force.",
            finalize,
        ),
        Tool::new(
            "list_active_runs",
            Reads,
            "Running and paused runs. In every list, pass next_offset as offset for more.",
            list_active,
        ),
        Tool::new("cancel_all_active_runs", Destroys, "Cancel every active run.", cancel_all),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StartArgs {
    suite: Option<String>,
    #[serde(default)]
    suites: Vec<String>,
    /// Each is id or suite/id
    #[serde(default)]
    test_ids: Vec<String>,
    selection: Option<String>,
    name: Option<String>,
    environment: Option<String>,
    build: Option<String>,
    /// Each case runs once in each, such as a browser
    #[serde(default)]
    configurations: Vec<String>,
    #[serde(default)]
    filters: Filters,
    #[serde(default)]
    priorities: Vec<String>,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default)]
    components: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Filters {
    priority: Option<String>,
    tags: Option<Vec<String>>,
    component: Option<String>,
    test_ids: Option<Vec<String>>,
}

#[derive(Serialize)]
struct Started {
    run_id: RunId,
    suite: String,
    test_count: usize,
    first_test: Option<CaseRef>,
    warnings: Vec<String>,
}

/// An argument goes before the same one in `filters`, which is SPECTRA's older form.
fn newer_or_older(newer: &[String], older: impl IntoIterator<Item = String>) -> Vec<String> {
    if newer.is_empty() { older.into_iter().collect() } else { newer.to_vec() }
}

impl StartArgs {
    fn filter(&self) -> Result<Filter> {
        let priorities = newer_or_older(&self.priorities, self.filters.priority.clone());
        Ok(Filter {
            priorities: cases::parse_priorities(&priorities)?,
            tags: newer_or_older(&self.tags, self.filters.tags.clone().unwrap_or_default()),
            components: newer_or_older(&self.components, self.filters.component.clone()),
            has_automation: None,
        })
    }
}

fn start(call: &Call, args: StartArgs) -> Result<Envelope<Started>> {
    let filter = args.filter()?;
    let StartArgs { filters, name, environment, build, configurations, .. } = args;
    let test_ids = filters.test_ids.unwrap_or_default();
    let is_filtered = !(filter.is_empty() && test_ids.is_empty());

    let suites: Vec<_> =
        args.suite.iter().chain(&args.suites).filter_map(text::non_blank).collect();
    let selection = args.selection.and_then(text::non_blank);
    let source = match (suites.is_empty(), args.test_ids.is_empty(), selection) {
        (false, true, None) => Source::Suites { suites, filter, test_ids },
        (true, false, None) => Source::Ids(args.test_ids),
        (true, true, Some(selection)) => Source::Selection(selection),
        _ => refuse!(InvalidParams, "pass exactly one of suite, suites, test_ids and selection"),
    };
    let is_by_suite = matches!(source, Source::Suites { .. });
    if !is_by_suite && name.as_ref().and_then(text::non_blank).is_none() {
        refuse!(InvalidParams, "a run from test_ids or a selection needs a `name`");
    }

    let options = StartOptions { name, environment, build, configurations };
    let runs::Started { run, mut warnings } =
        runs::start(&call.ws, call.agent.actor(), source, options)?;
    if is_filtered && !is_by_suite {
        warnings.push("the filters were ignored: they apply only to suites".into());
    }

    let suite = run.plan.label.clone();
    call.agent.announce(&format!("started {suite}"))?;
    let next = Next::of(call, &run)?;
    let test_count = run.totals.total;
    let first_test = next.case(&run);
    let started = Started { run_id: run.id, suite, test_count, first_test, warnings };
    Ok(Envelope::in_run(started, &run, &next))
}

#[derive(Serialize)]
struct Standing {
    #[serde(flatten)]
    run: RunInfo,
    current_test: Option<Current>,
}

#[derive(Serialize)]
struct Current {
    #[serde(flatten)]
    case: CaseRef,
    details: CaseText,
}

fn status(call: &Call, args: RunArgs) -> Result<Envelope<Standing>> {
    let run = call.agent.run(args.run_id.as_deref())?;
    let next = Next::of(call, &run)?;
    let current = |id| {
        let details = CaseText::new(&call.ws, &run, run.latest(id), 0);
        details.map(|details| Current { case: CaseRef::latest(&run, id), details })
    };
    let current_test = next.entry.map(current).transpose()?;
    let standing = Standing { run: run.summary().into(), current_test };
    Ok(Envelope::in_run(standing, &run, &next).instructed())
}

fn change(call: &Call, run_id: Option<&str>, change: Change) -> Result<(Run, Next)> {
    let run = call.agent.record(call.agent.run(run_id)?.id, change)?;
    let next = Next::of(call, &run)?;
    Ok((run, next))
}

#[derive(Serialize)]
struct Paused {
    run_id: RunId,
    paused_at: Option<Timestamp>,
}

fn pause(call: &Call, args: RunArgs) -> Result<Envelope<Paused>> {
    let (run, next) = change(call, args.run_id.as_deref(), Change::Pause)?;
    let paused_at = run.events().next_back().map(|event| event.at);
    Ok(Envelope::in_run(Paused { run_id: run.id, paused_at }, &run, &next))
}

#[derive(Serialize)]
struct Resumed {
    run_id: RunId,
    next_test: Option<CaseRef>,
}

fn resume(call: &Call, args: RunArgs) -> Result<Envelope<Resumed>> {
    let (run, next) = change(call, args.run_id.as_deref(), Change::Resume)?;
    Ok(Envelope::in_run(Resumed { run_id: run.id, next_test: next.case(&run) }, &run, &next))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CancelArgs {
    run_id: Option<String>,
    reason: Option<String>,
}

#[derive(Serialize)]
struct Cancelled {
    run_id: RunId,
    cancelled_at: Option<Timestamp>,
    reason: Option<String>,
}

fn cancel(call: &Call, CancelArgs { run_id, reason }: CancelArgs) -> Result<Envelope<Cancelled>> {
    let (run, next) = change(call, run_id.as_deref(), Change::Cancel { reason: reason.clone() })?;
    let cancelled = Cancelled { run_id: run.id, cancelled_at: run.ended_at, reason };
    Ok(Envelope::in_run(cancelled, &run, &next))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FinalizeArgs {
    run_id: Option<String>,
    #[serde(default)]
    force: bool,
}

#[derive(Serialize)]
struct Finalized {
    run_id: RunId,
    completed_at: Option<Timestamp>,
    reports: Reports,
    summary: Counts,
}

#[derive(Serialize)]
struct Reports {
    directory: PathBuf,
    json: String,
    markdown: String,
    html: String,
    junit: String,
    note: &'static str,
}

fn finalize(call: &Call, args: FinalizeArgs) -> Result<Envelope<Finalized>> {
    let id = call.agent.run(args.run_id.as_deref())?.id;
    let record = || call.agent.record(id, Change::Finalize { force: args.force });
    let (run, files) = reports::finalize(&call.ws, id, record)?;
    let next = Next::of(call, &run)?;

    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let reports = Reports {
        json: name(&files.json),
        markdown: name(&files.markdown),
        html: name(&files.html),
        junit: name(&files.junit),
        directory: files.directory,
        note: "The files are in `directory`.",
    };
    let summary = run.totals.into();
    let finalized = Finalized { run_id: run.id, completed_at: run.ended_at, reports, summary };
    Ok(Envelope::in_run(finalized, &run, &next).then(Action::OpenBrowserPage).instructed())
}

const NONE_ACTIVE: &str = "No run is active.";

#[derive(Serialize)]
struct ActiveRuns {
    runs: Vec<ActiveRun>,
    count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'static str>,
}

#[derive(Serialize)]
struct ActiveRun {
    #[serde(flatten)]
    run: RunInfo,
    progress: String,
}

fn list_active(call: &Call, args: PageArgs) -> Result<Envelope<ActiveRuns>> {
    let active = lookup::active(&call.ws)?;
    let count = active.len();
    let runs = active.into_iter().map(|run| {
        let done = progress(&run.totals);
        let Totals { passed, failed, .. } = run.totals;
        let progress = format!("{done} completed, {passed} passed, {failed} failed");
        ActiveRun { run: run.into(), progress }
    });

    let page = Page::of(runs, args.offset, None);
    let list = ActiveRuns { runs: page.items, count, message: (count == 0).then_some(NONE_ACTIVE) };
    let action = if count == 0 { Action::StartExecutionRun } else { Action::GetExecutionStatus };
    Ok(Envelope::new(list).then(action).paged(page.next_offset))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CancelAllArgs {
    reason: Option<String>,
}

#[derive(Default, Serialize)]
struct CancelledAll {
    cancelled: Vec<WasCancelled>,
    cancelled_count: usize,
    failed: Vec<NotCancelled>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'static str>,
}

#[derive(Serialize)]
struct WasCancelled {
    run_id: RunId,
    suite: String,
    previous_status: RunStatus,
}

#[derive(Serialize)]
struct NotCancelled {
    run_id: RunId,
    suite: String,
    reason: String,
}

fn cancel_all(call: &Call, args: CancelAllArgs) -> Result<Envelope<CancelledAll>> {
    let active = lookup::active(&call.ws)?;
    let message = active.is_empty().then_some(NONE_ACTIVE);
    let mut all = CancelledAll { message, ..CancelledAll::default() };
    for history::RunSummary { id: run_id, label: suite, status: previous_status, .. } in active {
        match call.agent.record(run_id, Change::Cancel { reason: args.reason.clone() }) {
            Ok(_) => all.cancelled.push(WasCancelled { run_id, suite, previous_status }),
            Err(error) => all.failed.push(NotCancelled { run_id, suite, reason: error.message }),
        }
    }
    all.cancelled_count = all.cancelled.len();
    Ok(Envelope::new(all))
}
