//! The tools for working through a run's cases.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shapes::{Action, CaseRef, Envelope, FullCase, Next, capitals, names};
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::manual::evidence;
use crate::manual::pairing::{BulkScope, Decided, Decision, Manner, Served};
use crate::manual::runs::{AttemptRef, Change, EntryId, Outcome, Run};
use crate::mcp::tool::Effect::{Serves, Writes};
use crate::mcp::tool::{Call, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "get_test_case_details",
            Serves,
            "Show a case in full and begin it. Without test_handle, your next case.",
            details,
        ),
        Tool::new(
            "advance_test_case",
            Writes,
            "Record a verdict. Without test_handle it applies only to the case you were last \
             shown. FAILED and BLOCKED need notes.",
            advance,
        ),
        Tool::new(
            "skip_test_case",
            Writes,
            "Skip a case, or mark it blocked. Without test_handle, your current or next case.",
            skip,
        ),
        Tool::new(
            "bulk_record_results",
            Writes,
            "Record one verdict on test_ids or on all remaining cases. All but PASSED need a reason.",
            bulk,
        ),
        Tool::new(
            "add_test_note",
            Writes,
            "Add a note to a case, finished or not. Without test_handle, your last case.",
            note,
        ),
        Tool::new("retest_test_case", Writes, "Queue a new attempt of a finished case.", retest),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DetailsArgs {
    test_handle: Option<String>,
    run_id: Option<String>,
    /// Steps to leave out of a very long case
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize)]
struct Details {
    #[serde(flatten)]
    case: FullCase,
    #[serde(skip_serializing_if = "Option::is_none")]
    claimed_by: Option<Actor>,
}

fn details(call: &Call, args: DetailsArgs) -> Result<Envelope<Details>> {
    let agent = &call.agent;
    let Served { run, target, claimed_by } = match &args.test_handle {
        Some(handle) => agent.serve_handle(handle)?,
        None => agent.serve_next(agent.run(args.run_id.as_deref())?.id, Manner::Alongside)?,
    };
    let details = Details { case: FullCase::new(&call.ws, &run, target, args.offset)?, claimed_by };
    Ok(Envelope::in_run(details, &run, &Next::of(call, &run)?).then(Action::AdvanceTestCase))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AdvanceArgs {
    #[schemars(extend("enum" = ["PASSED", "FAILED", "BLOCKED"]))]
    status: String,
    test_handle: Option<String>,
    notes: Option<String>,
    #[serde(default)]
    screenshot_paths: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Recorded {
    test_id: String,
    address: String,
    status: String,
    /// It counts for nothing until a person accepts it.
    proposed: bool,
}

impl Recorded {
    fn new(run: &Run, id: EntryId, outcome: Outcome, proposed: bool) -> Self {
        let entry = run.entry(id);
        Self {
            test_id: entry.key.id.clone(),
            address: entry.address(),
            status: capitals(outcome),
            proposed,
        }
    }
}

/// A reply to a verdict: what was recorded, then what follows from it.
#[derive(Serialize)]
struct VerdictReply<T> {
    #[serde(flatten)]
    what: T,
    recorded_by: Actor,
    blocked_tests: Vec<String>,
    next: Option<CaseRef>,
}

type Reply<T> = Result<Envelope<VerdictReply<T>>>;

fn verdict_reply<T>(call: &Call, run: &Run, what: T, blocked: &[EntryId]) -> Reply<T> {
    let next = Next::of(call, run)?;
    let recorded_by = call.agent.actor().clone();
    let blocked_tests = names(run, blocked);
    let reply = VerdictReply { what, recorded_by, blocked_tests, next: next.case(run) };
    Ok(Envelope::in_run(reply, run, &next).instructed())
}

#[derive(Serialize)]
struct Advanced {
    recorded: Recorded,
}

fn advance(call: &Call, args: AdvanceArgs) -> Reply<Advanced> {
    let outcome = Outcome::parse(&args.status).ok();
    let Some(outcome) = outcome.filter(|outcome| *outcome != Outcome::Skipped) else {
        refuse!(InvalidStatus, "status is PASSED, FAILED or BLOCKED; to skip, call skip_test_case");
    };
    let screenshots = args.screenshot_paths.iter();
    let evidence = screenshots.map(|path| evidence::from_agent_path(&call.ws, path));
    let decision =
        Decision { outcome, note: args.notes, evidence: evidence.collect::<Result<_>>()? };
    let Decided { run, target, is_proposal, newly_blocked } =
        call.agent.decide(args.test_handle.as_deref(), decision)?;
    let recorded = Recorded::new(&run, target.entry, outcome, is_proposal);
    verdict_reply(call, &run, Advanced { recorded }, &newly_blocked)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SkipArgs {
    reason: String,
    test_handle: Option<String>,
    #[serde(default)]
    blocked: bool,
}

#[derive(Serialize)]
struct Skipped {
    skipped: SkippedCase,
}

#[derive(Serialize)]
struct SkippedCase {
    #[serde(flatten)]
    recorded: Recorded,
    reason: String,
}

fn skip(call: &Call, SkipArgs { reason, test_handle, blocked }: SkipArgs) -> Reply<Skipped> {
    let outcome = if blocked { Outcome::Blocked } else { Outcome::Skipped };
    let decision = Decision { outcome, note: Some(reason.clone()), evidence: Vec::new() };
    let Decided { run, target, is_proposal, newly_blocked } =
        call.agent.skip(test_handle.as_deref(), decision)?;
    let recorded = Recorded::new(&run, target.entry, outcome, is_proposal);
    verdict_reply(call, &run, Skipped { skipped: SkippedCase { recorded, reason } }, &newly_blocked)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BulkArgs {
    #[schemars(extend("enum" = ["PASSED", "FAILED", "SKIPPED", "BLOCKED"]))]
    status: String,
    #[serde(default)]
    remaining: bool,
    #[serde(default)]
    test_ids: Vec<String>,
    reason: Option<String>,
    run_id: Option<String>,
}

#[derive(Serialize)]
struct Processed {
    processed_count: usize,
    status: String,
    processed_tests: Vec<Recorded>,
    left_out: Vec<LeftOut>,
}

#[derive(Serialize)]
struct LeftOut {
    test_id: String,
    reason: String,
}

fn bulk(call: &Call, args: BulkArgs) -> Reply<Processed> {
    let outcome = Outcome::parse(&args.status)?;
    let scope = match (args.remaining, args.test_ids.is_empty()) {
        (true, _) => BulkScope::Remaining,
        (false, false) => BulkScope::Addresses(args.test_ids),
        (false, true) => refuse!(InvalidParams, "pass test_ids, or remaining: true"),
    };
    let bulk = call.agent.decide_many(args.run_id.as_deref(), &scope, outcome, args.reason)?;
    let recorded = |&(id, proposed): &_| Recorded::new(&bulk.run, id, outcome, proposed);
    let left_out = bulk.left_out.into_iter().map(|(test_id, reason)| LeftOut { test_id, reason });
    let processed = Processed {
        processed_count: bulk.processed.len(),
        status: capitals(outcome),
        processed_tests: bulk.processed.iter().map(recorded).collect(),
        left_out: left_out.collect(),
    };
    verdict_reply(call, &bulk.run, processed, &bulk.newly_blocked)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NoteArgs {
    note: String,
    test_handle: Option<String>,
}

#[derive(Serialize)]
struct Noted {
    test_id: String,
    note_added: bool,
    total_notes: usize,
}

fn note(call: &Call, args: NoteArgs) -> Result<Envelope<Noted>> {
    let (run, target) = call.agent.subject(args.test_handle.as_deref())?;
    let note = Change::Note { target, step: None, text: args.note, explains: None };
    let run = call.agent.record(run, note)?;
    // SPECTRA counts lines.
    let notes = run.attempt(target).into_iter().flat_map(|attempt| &attempt.notes);
    let total_notes = notes.map(|note| note.text.lines().count()).sum();
    let test_id = run.entry(target.entry).key.id.clone();
    let noted = Noted { test_id, note_added: true, total_notes };
    Ok(Envelope::in_run(noted, &run, &Next::of(call, &run)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RetestArgs {
    /// An id, or an address where ids repeat
    test_id: String,
    run_id: Option<String>,
}

#[derive(Serialize)]
struct Queued {
    #[serde(flatten)]
    case: CaseRef,
    attempt: usize,
    message: String,
}

fn retest(call: &Call, args: RetestArgs) -> Result<Envelope<Queued>> {
    let run = call.agent.run(args.run_id.as_deref())?;
    let entry = run.resolve_address(&args.test_id)?;
    let target = AttemptRef { entry, attempt: run.state(entry).attempt_count() + 1 };
    let run = call.agent.record(run.id, Change::retest(target))?;
    let message = format!("{} is queued for attempt {}.", run.name_of(entry), target.attempt);
    let queued = Queued { case: CaseRef::new(&run, target), attempt: target.attempt, message };
    Ok(Envelope::in_run(queued, &run, &Next::of(call, &run)?))
}
