//! The rules are tested on a run in memory, with a clock that the test moves.

mod lifecycle;
mod precedence;
mod properties;
mod starting;
mod undo;
mod verdicts;

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use uuid::Uuid;

use super::plan::{Planned, arrange};
use super::*;
use crate::base::actor::{Actor, SeatId};
use crate::base::error::{Code, Result};
use crate::base::hash::ContentHash;
use crate::base::project::settings::AgentVerdicts;
use crate::manual::cases::{Case, CaseKey, Step};

fn ana() -> Actor {
    Actor::human("ana")
}

fn ben() -> Actor {
    Actor::human("ben")
}

/// Agents all have one name: only their number tells them apart.
fn agent(number: u128) -> Actor {
    Actor::agent("bot", Some(SeatId(Uuid::from_u128(number))))
}

/// One machine's copy of a run.
#[derive(Clone)]
struct Bench {
    run: Run,
    policy: Policy,
    now: Timestamp,
    /// Ids are counted, not drawn, so that a seed always gives the same run.
    last_id: u128,
}

impl Bench {
    /// Cases of three steps, each with the position of the one that it depends on.
    fn new(dependencies: &[Option<usize>]) -> Self {
        let key = |position: usize| CaseKey::new("shop", format!("TC-{position:03}"));
        let planned = dependencies.iter().enumerate().map(|(position, needed)| Planned {
            entry: crate::manual::runs::Entry::of(
                &Case { key: key(position), steps: vec![Step::default(); 3], ..Case::default() },
                ContentHash::of(""),
            ),
            row_titles: Vec::new(),
            depends_on: needed.map(key),
        });
        let entries = arrange(planned.collect(), &[], |_| true, &mut Vec::new());
        let plan = Plan { label: "shop".into(), owner: "ana".into(), entries, ..Plan::default() };
        let start = RunEvent {
            id: EventId(Uuid::nil()),
            run: Some(RunId(Uuid::max())),
            clock: 0,
            at: Timestamp::UNIX_EPOCH,
            actor: ana(),
            supersedes: vec![],
            body: Change::Start(Arc::new(plan)),
        };
        Self {
            now: start.at,
            run: Run::from_events(vec![Arc::new(start)]).unwrap(),
            policy: Policy { user: "ana".into(), ..Policy::default() },
            last_id: 0,
        }
    }

    fn independent(count: usize) -> Self {
        Self::new(&vec![None; count])
    }

    /// Each of three cases depends on the one before it.
    fn chain() -> Self {
        Self::new(&[None, Some(0), Some(1)])
    }

    fn proposing(mut self) -> Self {
        self.policy.agent_verdicts = AgentVerdicts::Propose;
        self
    }

    /// The same run on another machine, which has a number of its own.
    fn copy(&self, machine: u128) -> Self {
        Self { last_id: machine << 64, ..self.clone() }
    }

    fn merge(&mut self, other: &Self) {
        let news = other.run.events().filter(|event| self.run.event(event.id).is_none());
        self.run = Run::from_events(self.run.events().chain(news).cloned().collect()).unwrap();
    }

    fn wait(&mut self, seconds: i64) {
        self.now += SignedDuration::from_secs(seconds);
    }

    /// The new event's id, or `None` for a repeat.
    fn submit(&mut self, actor: &Actor, change: Change) -> Result<Option<EventId>> {
        self.last_id += 1;
        let id = EventId(Uuid::from_u128(self.last_id));
        let request = Request { id, at: self.now, actor: actor.clone(), change };
        let Some(event) = self.run.decide(request, &self.policy)? else { return Ok(None) };
        self.run.apply(Arc::new(event)).unwrap();
        Ok(Some(id))
    }

    #[track_caller]
    fn does(&mut self, actor: &Actor, change: Change) -> EventId {
        self.submit(actor, change).unwrap().expect("it changed nothing")
    }

    #[track_caller]
    fn refusal(&self, actor: &Actor, change: Change) -> Code {
        self.clone().submit(actor, change).unwrap_err().code
    }

    #[track_caller]
    fn is_a_repeat(&self, actor: &Actor, change: Change) -> bool {
        self.clone().submit(actor, change).unwrap().is_none()
    }

    fn at(&self, case: usize) -> AttemptRef {
        self.run.latest(EntryId(case))
    }

    fn state(&self, case: usize) -> &EntryState {
        self.run.state(EntryId(case))
    }

    fn statuses(&self) -> Vec<Status> {
        self.run.ids().map(|id| self.run.state(id).status()).collect()
    }

    fn handle(&self, case: usize) -> String {
        self.run.handle(self.at(case))
    }

    fn verdict(&self, case: usize, outcome: Outcome) -> Change {
        Change::Verdict(Recording::new(outcome, vec![self.at(case)]))
    }

    fn step(&self, case: usize, step: usize, outcome: Outcome) -> Change {
        Change::Step { target: self.at(case), step, outcome, note: None }
    }

    fn note(&self, case: usize, text: &str) -> Change {
        Change::Note { target: self.at(case), step: None, text: text.into(), explains: None }
    }

    fn retest(&self, case: usize) -> Change {
        let target = AttemptRef { attempt: self.at(case).attempt + 1, ..self.at(case) };
        Change::retest(target)
    }

    fn under_review(&self, case: usize) -> Vec<Choice> {
        let verdict = self.state(case).latest.under_review();
        Vec::from_iter(
            verdict.map(|verdict| Choice { target: self.at(case), verdict: verdict.event }),
        )
    }

    fn accept(&self, case: usize) -> Change {
        Change::Accept { choices: self.under_review(case) }
    }

    fn reject(&self, case: usize) -> Change {
        Change::Reject { choices: self.under_review(case) }
    }

    #[track_caller]
    fn records(&mut self, actor: &Actor, case: usize, outcome: Outcome) -> EventId {
        self.does(actor, self.verdict(case, outcome))
    }
}
