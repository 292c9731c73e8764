//! Verdicts and their undoing. A change shows at once, and commits in the background.

use super::App;
use super::session::Arrival;
use crate::base::error::Error;
use crate::base::store::Durability;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::console_state::Subject;
use crate::manual::pairing::Screen;
use crate::manual::runs::{
    self, AttemptRef, Change, EventId, Outcome, Recording, Request, RunId, RunStatus,
};
use crate::tui::action::Action;
use crate::tui::worker::Lane;

impl App {
    /// Returns whether the change holds as far as the console knows.
    pub(super) fn submit(&mut self, run: RunId, change: Change) -> bool {
        let request = Request::new(&self.me, change);
        match self.session_of(run).map_or(Ok(true), |session| session.propose(&request)) {
            Ok(true) => {}
            Ok(false) => return true,
            Err(error) => {
                self.refuse_change(run, &request.change, &error);
                return false;
            }
        }
        if let Some(session) = self
            .session_of(run)
            .filter(|_| matches!(request.change, Change::Resume | Change::Reopen))
        {
            session.refusals.clear();
            self.refusal = None;
        }
        let (id, change) = (request.id, request.change.clone());
        let commit = move |ws: &Workspace| {
            let is_finalizing = matches!(request.change, Change::Finalize { .. });
            let promise = is_finalizing.then(|| crate::reports::promise(ws, run)).transpose()?;
            Ok((runs::transact(ws, run, Durability::Record, |tx| tx.submit(request))?.0, promise))
        };
        self.workers.spawn(Lane::Ordered, commit, move |app, result| {
            if let Some(session) = app.session_of(run) {
                app.needs_draw |=
                    session.reconcile(Some(id), result.as_ref().ok().map(|(run, _)| run.clone()));
            }
            app.sync.is_wanted = true;
            app.note_commit(run, &change, result.as_ref().err());
            match result {
                Ok((run, promise)) if run.status == RunStatus::Completed => {
                    app.write_reports(run, promise)
                }
                Ok(_) => {}
                Err(error) => {
                    app.refuse_change(run, &change, &error);
                    app.restore_text(run, &change);
                }
            }
        });
        true
    }

    /// The refusal stays with the cases that it concerns.
    fn refuse_change(&mut self, run: RunId, change: &Change, error: &Error) {
        let mut error = error.clone();
        if let Some(session) = self.session_of(run) {
            let targets = change.targets();
            if let [only] = targets[..] {
                session.refusals.insert(only.entry, error.message.clone());
                let name = session.run.name_of(only.entry);
                if !error.message.contains(&name) {
                    error.message = format!("{name} was not changed: {}", error.message);
                }
            }
        }
        self.refuse(&error);
    }

    /// Text that is refused or undone goes back to its draft.
    fn restore_text(&mut self, run: RunId, change: &Change) {
        let (subject, text) = match change {
            Change::Note { target, text, .. } => (Subject::Note(run, *target), text),
            Change::Verdict(Recording { note: Some(text), .. }) => (Subject::Failures(run), text),
            _ => return,
        };
        let later = self.drafts.get(&subject).map(|later| format!("\n{later}"));
        self.set_draft(subject, text.clone() + &later.unwrap_or_default());
    }

    fn record(&mut self, outcome: Outcome, step: Option<usize>) -> bool {
        let Some(session) = &self.session else { return false };
        let mut verdict = Recording::new(outcome, vec![session.target()]);
        verdict.step = step;
        verdict.duration_ms = Some(session.spent_on(session.target()).as_millis() as u64);
        self.submit(session.run.id, Change::Verdict(verdict))
    }

    pub(super) fn pass_step(&mut self) {
        let Some(session) = &self.session else { return };
        let (run, target, step) = (session.run.id, session.target(), session.step);
        let attempt = &session.state().latest;
        if step < session.step_count() {
            let change = Change::Step { target, step, outcome: Outcome::Passed, note: None };
            if self.submit(run, change)
                && let Some(session) = &mut self.session
            {
                session.set_step(step + 1);
                session.arrival = Arrival::InTurn;
            }
        } else if let Some(failed) = attempt.failed_step().filter(|&failed| failed != step)
            && attempt.verdict().is_none()
        {
            let [fail, pass] = [Action::Fail, Action::Pass].map(|action| self.keys.hint(action));
            self.warn(format!(
                "Step {failed} failed · {fail} fails the case · {pass} passes it anyway"
            ));
        } else if self.record(Outcome::Passed, session.current_step()) {
            self.move_on();
        }
    }

    pub(super) fn give_verdict(&mut self, outcome: Outcome) {
        let Some(session) = &self.session else { return };
        if !session.selection.is_empty() {
            if let Some(targets) = self.undecided_selection() {
                self.record_many(Recording::new(outcome, targets));
            }
            return;
        }
        let name = session.run.name_of(session.entry);
        if self.record(outcome, None) {
            if outcome != Outcome::Passed {
                let [why, undo] =
                    [Action::Explain, Action::Undo].map(|action| self.keys.hint(action));
                self.inform(format!("{name} {} · {why} says why · {undo} undoes", outcome.name()));
            }
            self.move_on();
        }
    }

    pub(super) fn fail(&mut self) {
        let Some(session) = &self.session else { return };
        if !session.selection.is_empty() {
            if let Some(targets) = self.undecided_selection() {
                self.write_failures(targets);
            }
        } else if self.record(Outcome::Failed, session.current_step()) {
            self.write_note();
        }
    }

    /// The selected attempts on which no person has decided.
    fn undecided_selection(&mut self) -> Option<Vec<AttemptRef>> {
        let session = self.session.as_ref()?;
        let run = &session.run;
        let is_undecided =
            |id: &_| run.state(*id).latest.verdict().is_none_or(|v| !v.is_a_persons());
        let targets: Vec<_> =
            session.chosen().into_iter().filter(is_undecided).map(|id| run.latest(id)).collect();
        if targets.is_empty() {
            let retest = self.keys.hint(Action::Retest);
            self.warn(format!("Every selected case has a verdict · {retest} retests them"));
        }
        (!targets.is_empty()).then_some(targets)
    }

    pub(super) fn record_many(&mut self, verdict: Recording) -> bool {
        let Some(session) = &self.session else { return false };
        let kept = session.selection.len().saturating_sub(verdict.targets.len());
        let mut done =
            format!("{} {}", text::counted(verdict.targets.len(), "case"), verdict.outcome.name());
        if kept > 0 {
            done += &format!("; {kept} already had a verdict");
        }
        let is_recorded = self.submit(session.run.id, Change::Verdict(verdict));
        if is_recorded {
            self.finish_selection(&done);
        }
        is_recorded
    }

    pub(super) fn finish_selection(&mut self, done: &str) {
        self.inform(format!("{done} · {} undoes", self.keys.hint(Action::Undo)));
        let Some(session) = &mut self.session else { return };
        session.arrival = Arrival::InTurn;
        if !std::mem::take(&mut session.selection).is_empty() && !session.state().status().is_open()
        {
            self.move_on();
        }
    }

    pub(super) fn retest(&mut self) {
        let Some(session) = &self.session else { return };
        let (run, mut chosen) = (session.run.clone(), session.chosen());
        if chosen.len() > 1 {
            chosen.retain(|&id| run.state(id).latest.verdict().is_some());
        }
        for &entry in &chosen {
            let target = AttemptRef { entry, attempt: run.latest(entry).attempt + 1 };
            if !self.submit(run.id, Change::Retest { target, despite_block: false }) {
                return;
            }
        }
        match (chosen.first(), &mut self.session) {
            (Some(&first), Some(session)) => {
                session.selection.clear();
                session.go_to(first, Arrival::InTurn);
            }
            _ => self.inform("No selected case has a verdict yet."),
        }
    }

    /// Acts on the selection, else the case on screen, else the verdict that has waited longest.
    pub(super) fn review(&mut self, accepts: bool) {
        let Some(session) = &self.session else { return };
        let mut choices: Vec<_> =
            session.chosen().into_iter().filter_map(|id| session.review_of(id)).collect();
        let is_here = session.selection.is_empty() && !choices.is_empty();
        if choices.is_empty() && session.selection.is_empty() {
            choices.extend(session.waiting_reviews().first());
        }
        let what = match choices[..] {
            [] => return self.inform("No verdict waits for review."),
            [one] => format!("the verdict on {}", session.run.name_of(one.target.entry)),
            _ => text::counted(choices.len(), "verdict"),
        };
        let is_reviewing = session.arrival == Arrival::ToReview;
        let (change, did) = match accepts {
            true => (Change::Accept { choices }, "Confirmed"),
            false => (Change::Reject { choices }, "Rejected"),
        };
        if !self.submit(session.run.id, change) {
            return;
        }
        self.finish_selection(&format!("{did} {what}"));
        let Some(session) = self.session.as_mut().filter(|_| is_here) else { return };
        match session.reviews_by_urgency().first().filter(|_| is_reviewing) {
            Some(next) => session.go_to(next.target.entry, Arrival::ToReview),
            None if session.state().status().is_open() => {
                session.go_to(session.entry, Arrival::InTurn)
            }
            None if session.run.status.is_active() => self.move_on(),
            None => {}
        }
    }

    /// The tester's last change or, on a case that they went to by hand, their last there.
    fn undoable(&self) -> Option<EventId> {
        let session = self.session.as_ref()?;
        let own = || session.run.undoable(&self.me);
        let here = || own().find(|e| e.body.targets().iter().any(|t| t.entry == session.entry));
        let chosen = (session.arrival == Arrival::ByHand).then(here).flatten();
        chosen.or_else(|| own().next()).map(|event| event.id)
    }

    pub(super) fn undo(&mut self) {
        let Some(run) = self.at_work().map(|session| session.run.clone()) else {
            return self.inform("There is nothing to undo.");
        };
        let last = run.events().next_back().filter(|event| event.actor == self.me);
        let (change, did) = match (last.map(|event| &event.body), self.undoable()) {
            (Some(Change::Finalize { .. } | Change::Cancel { .. }), _) => {
                (Change::Reopen, "reopened")
            }
            (Some(Change::Pause), _) => (Change::Resume, "resumed"),
            (Some(Change::Start(_)), _) => (Change::Cancel { reason: None }, "cancelled"),
            (_, Some(event)) => return self.undo_event(run.id, event),
            (_, None) => return self.inform("There is nothing of yours to undo."),
        };
        if self.submit(run.id, change) {
            self.inform(format!("The run is {did}."));
        }
    }

    fn undo_event(&mut self, id: RunId, event: EventId) {
        if !self.submit(id, Change::Undo { event }) {
            return;
        }
        let Some(session) = &mut self.session else { return };
        let run = session.run.clone();
        let Some((undo, undone)) = run.events().next_back().zip(run.event(event)) else { return };
        if let Some(target) = undone.body.targets().first() {
            session.go_to(target.entry, Arrival::InTurn);
        }
        if let Change::Step { step, .. }
        | Change::Verdict(Recording { step: Some(step), .. })
        | Change::Note { step: Some(step), .. } = undone.body
        {
            session.set_step(step);
        }
        self.screen = Screen::Run;
        self.restore_text(id, &undone.body);
        let is_gone = |attachment| {
            let attached = run.event(attachment).map(|event| &event.body);
            matches!(attached, Some(Change::Attach { evidence, .. }) if evidence.erasure().is_some())
        };
        match undone.body {
            Change::Detach { attachment, .. } if is_gone(attachment) => {
                self.warn("That evidence was purged, so it does not come back.");
            }
            _ => self.inform(format!("You {}", run.describe(undo))),
        }
    }
}
