//! The tools for working beside the tester. They answer with a flat object.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::shapes::{CaseRef, FullCase, NoArgs, RunArgs, RunInfo, capitals, progress};
use crate::automated::coordination::subscriptions;
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::store::journal::Seq;
use crate::manual::cases::{self, Case};
use crate::manual::docs::{self, Passage};
use crate::manual::evidence;
use crate::manual::pairing::{self, Activity, Manner, Screen, Served, StepProof};
use crate::manual::runs::{self, EventId, Outcome, RunId, Status};
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::{Reads, Serves, Writes};
use crate::mcp::tool::{Call, Tool, Wait};

const DEFAULT_WAIT_SECONDS: f64 = 30.0;
const MAX_HITS: usize = 50;
/// One long section must not crowd out the other hits.
const MAX_PASSAGE_BYTES: usize = 4000;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "get_console_context",
            Reads,
            "The screen, run, case and step that the tester is on.",
            context,
        ),
        Tool::new("post_message", Writes, "Write to the tester's console.", post),
        Tool::waiting(
            "ask_tester",
            Writes,
            "Ask the tester, and wait up to 50 s. A later answer comes through wait_for_activity.",
            ask,
        ),
        Tool::new(
            "record_step_result",
            Writes,
            "Record one step, counted from 1. The case still needs its verdict.",
            step,
        ),
        Tool::new(
            "claim_test_case",
            Serves,
            "Take the next case that nobody else is doing, in full. You keep it until its verdict.",
            claim,
        ),
        Tool::new(
            "search_docs",
            Reads,
            "Search the project's docs by query, or read the passage behind a case's source_ref.",
            search,
        ),
    ]
}

pub fn waiting_tool() -> Tool {
    Tool::waiting(
        "wait_for_activity",
        Reads,
        "Wait up to 50 s for verdicts, messages and answers. Pass the last cursor as after, and \
         nothing is missed.",
        wait,
    )
}

#[derive(Default, Serialize)]
struct ConsoleContext {
    console_open: bool,
    tester: Option<String>,
    screen: Option<Screen>,
    run_id: Option<RunId>,
    test_id: Option<String>,
    /// Steps are counted from 1.
    step: Option<usize>,
    status: Option<Status>,
    run: Option<RunInfo>,
    case: Option<FullCase>,
    /// The case that is previewed on the Suites screen.
    browsing: Option<Case>,
}

fn context(Call { ws, .. }: &Call, _: NoArgs) -> Result<ConsoleContext> {
    let Some((tester, focus)) = pairing::tester(ws)? else { return Ok(ConsoleContext::default()) };
    let run = focus.run.map(|id| runs::load(ws, id)).transpose()?;
    let place = run.as_ref().zip(focus.entry).filter(|(run, id)| run.contains(*id));
    let browsing = focus.browsing.filter(|_| focus.screen == Screen::Suites);
    Ok(ConsoleContext {
        console_open: true,
        tester: Some(tester.name),
        screen: Some(focus.screen),
        run_id: focus.run,
        test_id: place.map(|(run, id)| run.entry(id).key.id.clone()),
        step: focus.step,
        status: place.map(|(run, id)| run.state(id).status()),
        run: run.as_ref().map(|run| run.summary().into()),
        case: place.map(|(run, id)| FullCase::new(ws, run, run.latest(id), 0)).transpose()?,
        browsing: browsing.map(|key| cases::load(ws, &key)).transpose()?.flatten(),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WaitArgs {
    /// Default: what others did since your last call
    after: Option<Seq>,
    timeout_seconds: Option<f64>,
    #[schemars(with = "Option<String>")]
    subscription: Option<Uuid>,
}

#[derive(Serialize)]
struct ActivityPage {
    events: Vec<Activity>,
    cursor: Seq,
    has_more: bool,
}

fn wait(call: &Call, args: WaitArgs) -> Result<Wait> {
    let Call { ws, agent } = call.clone();
    let after = args.after.map_or_else(|| agent.cursor(), Ok)?;
    Ok(Wait::new(args.timeout_seconds.unwrap_or(DEFAULT_WAIT_SECONDS), move || {
        let feed = match args.subscription {
            Some(id) => subscriptions::news(&ws, id, args.after)?,
            None => agent.activity(after, args.after.is_some())?,
        };
        let Page { items: events, next_offset } = Page::of(feed.events, 0, None);
        let cut_at = next_offset.and(events.last()).map(|last| last.cursor);
        let cursor = cut_at.unwrap_or(feed.cursor);
        let has_more = cut_at.is_some() || feed.has_more;
        match args.subscription {
            Some(id) => subscriptions::has_read(&ws, id, cursor, &events),
            None => agent.has_read(cursor),
        }
        let is_ready = !events.is_empty();
        Ok((ActivityPage { events, cursor, has_more }, is_ready))
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PostArgs {
    #[serde(alias = "message")]
    text: String,
}

#[derive(Serialize)]
struct Posted {
    message_id: EventId,
    console_open: bool,
}

fn post(Call { ws, agent }: &Call, args: PostArgs) -> Result<Posted> {
    let message_id = pairing::post_message(ws, agent.actor(), &args.text)?;
    agent.announce("wrote to the tester")?;
    Ok(Posted { message_id, console_open: pairing::tester(ws)?.is_some() })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AskArgs {
    question: String,
    #[serde(default)]
    options: Vec<String>,
    timeout_seconds: Option<f64>,
}

#[derive(Serialize)]
struct Asked {
    question_id: EventId,
    answered: bool,
    answer: Option<String>,
    answered_by: Option<Actor>,
    console_open: bool,
    /// It is taken before the question, so that a wait from here finds its answer.
    cursor: Seq,
}

fn ask(Call { ws, agent }: &Call, args: AskArgs) -> Result<Wait> {
    let cursor = agent.cursor()?;
    let question_id = pairing::ask(ws, agent.actor(), &args.question, args.options)?;
    agent.announce("asked a question")?;
    let console_open = pairing::tester(ws)?.is_some();
    // With nobody at a console, waiting would only waste the agent's time.
    let usual = if console_open { DEFAULT_WAIT_SECONDS } else { 0.0 };
    let ws = ws.clone();
    Ok(Wait::new(args.timeout_seconds.unwrap_or(usual), move || {
        let found = pairing::answer_to(&ws, question_id)?;
        let answered = found.is_some();
        let (answer, answered_by) = found.map(|answer| (answer.text, answer.actor)).unzip();
        Ok((Asked { question_id, answered, answer, answered_by, console_open, cursor }, answered))
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StepArgs {
    step: usize,
    #[schemars(extend("enum" = ["PASSED", "FAILED", "SKIPPED", "BLOCKED"]))]
    status: String,
    test_handle: Option<String>,
    notes: Option<String>,
    /// What you saw, as evidence
    observed: Option<String>,
    /// An image file in the project, or Base64
    screenshot: Option<String>,
}

#[derive(Serialize)]
struct StepRecorded {
    #[serde(flatten)]
    case: CaseRef,
    step: usize,
    status: String,
    /// The first step without a result.
    next_step: Option<usize>,
}

fn step(
    call: &Call,
    StepArgs { step, status, test_handle, notes, observed, screenshot }: StepArgs,
) -> Result<StepRecorded> {
    let outcome = Outcome::parse(&status)?;
    // Base64 has no dot, and a file's name has one.
    let picture =
        screenshot.map(|given| match given.contains('.') && !given.starts_with("data:") {
            true => evidence::from_agent_path(&call.ws, &given),
            false => evidence::from_image_data(&call.ws, &given, None),
        });
    let proof = StepProof { observed, picture: picture.transpose()? };
    let (run, target) =
        call.agent.record_step(test_handle.as_deref(), step, outcome, notes, proof)?;
    let next_step = run.first_step_without_result(target.entry);
    Ok(StepRecorded {
        case: CaseRef::new(&run, target),
        step,
        status: capitals(outcome),
        next_step,
    })
}

#[derive(Serialize)]
struct Claimed {
    run_id: RunId,
    #[serde(flatten)]
    case: FullCase,
    progress: String,
}

fn claim(Call { ws, agent }: &Call, args: RunArgs) -> Result<Claimed> {
    let run_id = agent.run(args.run_id.as_deref())?.id;
    let Served { run, target, .. } = agent.serve_next(run_id, Manner::Apart)?;
    let case = FullCase::new(ws, &run, target, 0)?;
    Ok(Claimed { run_id, case, progress: progress(&run.totals) })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SearchArgs {
    query: Option<String>,
    source_ref: Option<String>,
    limit: Option<usize>,
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize)]
struct Passages {
    results: Vec<Excerpt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

#[derive(Serialize)]
struct Excerpt {
    #[serde(flatten)]
    passage: Passage,
    snippet: Option<String>,
    truncated: bool,
}

fn search(Call { ws, .. }: &Call, args: SearchArgs) -> Result<Passages> {
    let limit = args.limit.unwrap_or(5).min(MAX_HITS);
    let excerpt = |docs::Hit { mut passage, snippet }| {
        let truncated = passage.text.len() > MAX_PASSAGE_BYTES;
        passage.text.truncate(passage.text.floor_char_boundary(MAX_PASSAGE_BYTES));
        Excerpt { passage, snippet: Some(snippet), truncated }
    };
    let found: Vec<_> = match (args.query, args.source_ref) {
        (Some(query), None) => {
            let hits = docs::search(ws, &query, args.offset.saturating_add(limit + 1))?;
            hits.into_iter().map(excerpt).collect()
        }
        (None, Some(reference)) => {
            vec![Excerpt {
                passage: docs::passage(ws, &reference)?,
                snippet: None,
                truncated: false,
            }]
        }
        _ => refuse!(InvalidParams, "pass either query or source_ref"),
    };
    let Page { items: results, next_offset } = Page::of(found, args.offset, Some(limit));
    Ok(Passages { results, next_offset })
}
