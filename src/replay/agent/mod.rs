//! An agent's own browser: it looks at the page, and performs one step in each call.

mod work;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;

use self::work::Work;
use super::acting::{Stage, is_browsers_fault};
use super::browser::{Browser, Letters, retry};
use super::outline::{self, Line};
use super::proof::{Proof, last_pass};
use super::recording::{Action, Check, Elements, Part};
use super::script::{Script, hide_typed};
use crate::base::error::{Result, refuse};
use crate::base::store::Durability;
use crate::base::workspace::Workspace;
use crate::manual::pairing::Agent;
use crate::manual::runs::{self, AttemptRef, Change, CheckResult, Outcome, PageError, Run};
use crate::services::chromium;

const MAX_OUTLINE_BYTES: usize = 12_000;
const MAX_ACTIONS: usize = 50;
const CALM: Duration = Duration::from_millis(150);
/// A browser that its agent has not used for this long is closed when another one is wanted.
const IDLE_TIME: Duration = Duration::from_secs(15 * 60);

/// The browsers of this process's agents.
#[derive(Default)]
struct Seats(Mutex<HashMap<String, (Instant, SharedSeat)>>);

type SharedSeat = Arc<Mutex<Option<Seat>>>;

struct Seat {
    browser: Browser,
    attempt: Option<Begun>,
}

/// The case that the browser is on.
struct Begun {
    /// A rejection changes it, so that the agent begins again.
    handle: String,
    script: Script,
    typed_secrets: Vec<String>,
    /// What has been done so far in the step that was performed last.
    last: Option<(usize, Part, Elements)>,
    /// The errors of that step.
    errors: Vec<PageError>,
    /// The page's text when that step began.
    text_before: String,
}

pub struct Look {
    pub address: String,
    pub outline: String,
    pub picture: Option<Vec<u8>>,
}

pub struct Request {
    pub step: usize,
    pub actions: Vec<Action>,
    pub checks: Vec<Check>,
    pub observed: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Performed {
    pub ok: bool,
    /// The action that could not be performed, and why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    pub address: String,
    pub checks: Vec<CheckResult>,
    pub added: String,
    pub removed: String,
    pub errors: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dialogs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    pub next_step: Option<usize>,
}

/// Closes the browsers of this process's agents, before it ends.
pub fn close_all(ws: &Workspace) {
    ws.memory::<Seats>().0.lock().unwrap_or_else(PoisonError::into_inner).clear();
}

/// Each attempt begins in a fresh context, as its replay will.
fn in_browser<T>(
    ws: &Workspace,
    agent: &Agent,
    run: &Run,
    target: AttemptRef,
    work: impl FnOnce(&Browser, &mut Begun) -> Result<T>,
) -> Result<T> {
    let seats = ws.memory::<Seats>();
    let mut all = seats.0.lock().unwrap_or_else(PoisonError::into_inner);
    // A client without a session is known only by the case that it names.
    let owner = agent.actor().agent_id.map_or_else(|| run.handle(target), |id| id.to_string());
    all.retain(|name, (used, _)| *name == owner || used.elapsed() < IDLE_TIME);
    let entry = all.entry(owner).or_insert_with(|| (Instant::now(), Arc::default()));
    entry.0 = Instant::now();
    let seat = entry.1.clone();
    drop(all);

    let mut kept = seat.lock().unwrap_or_else(PoisonError::into_inner);
    let script = Script::of(ws, run, run.entry(target.entry))?;
    let mut seat = match kept.take().filter(|seat| !seat.browser.has_ended()) {
        Some(seat) => seat,
        None => Seat { browser: Browser::without_window(ws.project())?, attempt: None },
    };
    let mut begun = match seat.attempt.take().filter(|begun| begun.handle == run.handle(target)) {
        // A variable may have been added since.
        Some(mut begun) => {
            begun.script.application = script.application;
            begun
        }
        None => {
            seat.browser.begin_afresh(&script.application.origins, chromium::TEST_WINDOW)?;
            seat.browser.goto(&script.application.home)?;
            seat.browser.settle(CALM)?;
            Begun {
                handle: run.handle(target),
                script,
                typed_secrets: Vec::new(),
                last: None,
                errors: Vec::new(),
                text_before: String::new(),
            }
        }
    };
    let result = work(&seat.browser, &mut begun);
    if !result.as_ref().is_err_and(is_browsers_fault) {
        *kept = Some(Seat { attempt: Some(begun), ..seat });
    }
    result
}

pub fn look(
    ws: &Workspace,
    agent: &Agent,
    handle: Option<&str>,
    with_picture: bool,
) -> Result<Look> {
    let (run, target) = agent.subject(handle)?;
    in_browser(ws, agent, &runs::load(ws, run)?, target, |browser, begun| {
        browser.settle(CALM)?;
        let views = retry(Duration::from_secs(5), || browser.views())?;
        let lines = outline::of(&views);
        let outline = outline::fitted(lines.iter().map(Line::with_reference), MAX_OUTLINE_BYTES);
        Ok(Look {
            address: begun.script.application.relative(&browser.url()?),
            outline: hide_typed(&outline, &begun.typed_secrets),
            picture: with_picture.then(|| browser.picture()).flatten(),
        })
    })
}

/// Performs the actions, evaluates the checks, and records the step's result with its evidence.
pub fn perform(
    ws: &Workspace,
    agent: &Agent,
    handle: Option<&str>,
    request: Request,
) -> Result<Performed> {
    if request.actions.len().max(request.checks.len()) > MAX_ACTIONS {
        refuse!(LimitExceeded, "a step has at most {MAX_ACTIONS} actions, and as many checks");
    }
    request.actions.iter().try_for_each(Action::validate)?;
    request.checks.iter().try_for_each(Check::validate)?;
    let step = request.step;
    let (run, target) = agent.check_step(handle, step)?;
    let last_pass = last_pass(ws, &run, target.entry)?;

    in_browser(ws, agent, &run, target, |browser, begun| {
        let script = begun.script.clone();
        let stage = Stage { ws, browser, script: &script, step };
        if begun.last.as_ref().is_none_or(|(last, ..)| *last != step) {
            begun.text_before = browser.text(Letters::AsWritten).unwrap_or_default();
        }
        let mut work = Work::new(&stage, begun, &request)?;
        let mut performed = work.carry_out(&request)?;

        let mut proof = Proof::take(ws, browser, &script, step, last_pass.as_ref(), true)?;
        let Work { part, elements, typed_secrets, .. } = work;
        begun.typed_secrets.extend(typed_secrets);
        proof.observation.actions =
            part.actions.iter().map(|action| script.told(action, &elements)).collect();
        proof.observation.checks.clone_from(&performed.checks);
        proof.observation.observed = request.observed;
        if performed.problem.is_none() {
            let saved = script.save(ws, step, part.clone(), &elements, &begun.typed_secrets)?;
            proof.observation.recording = Some(saved.hash());
            performed.warning = warning(&script, step, &saved);
        }
        proof.hide(&begun.typed_secrets);
        performed.describe(&proof, &begun.typed_secrets);
        if begun.last.replace((step, part, elements)).is_some_and(|(last, ..)| last == step) {
            proof.observation.errors.splice(..0, std::mem::take(&mut begun.errors));
        }
        begun.errors.clone_from(&proof.observation.errors);

        let outcome = if performed.ok { Outcome::Passed } else { Outcome::Failed };
        let note = performed.problem.clone();
        let (run, _) = agent.transact(run.id, Durability::Record, |tx| {
            proof.record(tx, agent.actor(), target, step)?;
            tx.apply(agent.actor(), Change::Step { target, step, outcome, note })
        })?;
        performed.next_step = run.first_step_without_result(target.entry);
        Ok(performed)
    })
}

fn warning(script: &Script, step: usize, part: &Part) -> Option<String> {
    if let Some(why) = &part.manual {
        Some(format!(
            "This step cannot be replayed: {why}. Pass a secret as ${{NAME}}, from a variable."
        ))
    } else if part.checks.is_empty() && script.expectation(step).is_some() {
        Some(
            "This step expects something, and has no check. A replay will stop here for a person."
                .into(),
        )
    } else if !part.actions.is_empty() && part.checks.iter().any(|check| check.held_before) {
        Some("A check marked held_before was already true before the step, so it does not show that the step worked.".into())
    } else {
        None
    }
}

impl Performed {
    fn describe(&mut self, proof: &Proof, typed_secrets: &[String]) {
        let observation = &proof.observation;
        self.address = observation.address.clone().unwrap_or_default();
        self.checks.clone_from(&observation.checks);
        let new_errors = observation.errors.iter().filter(|error| error.is_new);
        self.errors = new_errors.map(|error| error.text.clone()).take(5).collect();
        for text in [&mut self.added, &mut self.removed].into_iter().chain(&mut self.problem) {
            *text = hide_typed(text, typed_secrets);
        }
    }
}
