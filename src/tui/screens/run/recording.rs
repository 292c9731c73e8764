//! Verdicts, retests, and reviews of the verdicts that agents gave.

use super::messages::Message;
use super::session::Arrival;
use super::state::RunScreen;
use crate::base::text;
use crate::manual::runs::{self, AttemptRef, Change, Outcome, Recording, Revision, RunId};
use crate::tui::action::Action;
use crate::tui::context::Context;

#[derive(Clone, Copy)]
pub enum Review {
    Confirm,
    Reject,
}

impl RunScreen {
    fn record(&mut self, cx: &mut Context, outcome: Outcome, step: Option<usize>) -> bool {
        let Some(session) = &self.session else { return false };
        let mut verdict = Recording::new(outcome, vec![session.target()]);
        verdict.step = step;
        verdict.duration_ms = Some(session.spent_on(session.target()).as_millis() as u64);
        self.submit(cx, session.run.id, Change::Verdict(verdict))
    }

    pub(super) fn pass_step(&mut self, cx: &mut Context) {
        let Some(session) = &self.session else { return };
        let run = session.run.id;
        let target = session.target();
        let step = session.step;
        let attempt = &session.state().latest;
        if step < session.step_count() {
            let change = Change::Step { target, step, outcome: Outcome::Passed, note: None };
            if self.submit(cx, run, change)
                && let Some(session) = &mut self.session
            {
                session.set_step(step + 1);
                session.arrival = Arrival::InTurn;
            }
        } else if let Some(failed) = attempt.failed_step().filter(|&failed| failed != step)
            && attempt.verdict().is_none()
        {
            let fail = cx.key(Action::Fail);
            let pass = cx.key(Action::Pass);
            cx.warn(format!(
                "Step {failed} failed · {fail} fails the case · {pass} passes it anyway"
            ));
        } else if self.record(cx, Outcome::Passed, session.current_step()) {
            self.move_on(cx);
        }
    }

    pub(super) fn give_verdict(&mut self, cx: &mut Context, outcome: Outcome) {
        let Some(session) = &self.session else { return };
        if !session.selection.is_empty() {
            if let Some(targets) = self.undecided_selection(cx) {
                self.record_many(cx, Recording::new(outcome, targets));
            }
            return;
        }
        let name = session.run.name_of(session.entry);
        if self.record(cx, outcome, None) {
            if outcome != Outcome::Passed {
                let why = cx.key(Action::Explain);
                let undo = cx.key(Action::Undo);
                cx.inform(format!("{name} {} · {why} says why · {undo} undoes", outcome.name()));
            }
            self.move_on(cx);
        }
    }

    pub(super) fn give_verdict_with_reason(&mut self, cx: &mut Context, outcome: Outcome) {
        let Some(session) = &self.session else { return };
        let step = session.current_step().filter(|_| outcome == Outcome::Failed);
        if !session.selection.is_empty() {
            if let Some(targets) = self.undecided_selection(cx) {
                self.write_failures(cx, outcome, targets);
            }
        } else if self.record(cx, outcome, step) {
            self.write_note(cx);
        }
    }

    /// Gives the selected attempts on which no person has decided.
    fn undecided_selection(&mut self, cx: &mut Context) -> Option<Vec<AttemptRef>> {
        let session = self.session.as_ref()?;
        let run = &session.run;
        let is_undecided =
            |id: &_| run.state(*id).latest.verdict().is_none_or(|verdict| !verdict.is_a_persons());
        let targets: Vec<_> =
            session.chosen().into_iter().filter(is_undecided).map(|id| run.latest(id)).collect();
        if targets.is_empty() {
            let retest = cx.key(Action::Retest);
            cx.warn(format!("Every selected case has a verdict · {retest} retests them"));
        }
        (!targets.is_empty()).then_some(targets)
    }

    pub(super) fn record_many(&mut self, cx: &mut Context, verdict: Recording) -> bool {
        let Some(session) = &self.session else { return false };
        let kept = session.selection.len().saturating_sub(verdict.targets.len());
        let mut done =
            format!("{} {}", text::counted(verdict.targets.len(), "case"), verdict.outcome.name());
        if kept > 0 {
            done += &format!("; {kept} already had a verdict");
        }
        let is_recorded = self.submit(cx, session.run.id, Change::Verdict(verdict));
        if is_recorded {
            self.finish_selection(cx, &done);
        }
        is_recorded
    }

    pub(super) fn finish_selection(&mut self, cx: &mut Context, done: &str) {
        cx.inform(format!("{done} · {} undoes", cx.key(Action::Undo)));
        let Some(session) = &mut self.session else { return };
        session.arrival = Arrival::InTurn;
        if !std::mem::take(&mut session.selection).is_empty() && !session.state().status().is_open()
        {
            self.move_on(cx);
        }
    }

    pub(super) fn retest(&mut self, cx: &mut Context) {
        let Some(session) = &self.session else { return };
        let run = session.run.clone();
        let mut chosen = session.chosen();
        if chosen.len() > 1 {
            chosen.retain(|&id| run.state(id).latest.verdict().is_some());
        }
        for &entry in &chosen {
            let target = AttemptRef { entry, attempt: run.latest(entry).attempt + 1 };
            if !self.submit(cx, run.id, Change::retest(target)) {
                return;
            }
        }
        match (chosen.first(), &mut self.session) {
            (Some(&first), Some(session)) => {
                session.selection.clear();
                session.go_to(first, Arrival::InTurn);
            }
            _ => cx.inform("No selected case has a verdict yet."),
        }
    }

    pub(super) fn ask_for_edited_text(&mut self, cx: &mut Context) {
        let Some(session) = &self.session else { return };
        let run = session.run.id;
        let target = AttemptRef { attempt: session.target().attempt + 1, ..session.target() };
        let entry = session.run.entry(session.entry).clone();
        cx.hold_for(move |ws| Ok(Message::Revised(run, target, runs::revision(ws, &entry)?)));
    }

    pub(super) fn retest_edited(
        &mut self,
        cx: &mut Context,
        run: RunId,
        target: AttemptRef,
        revision: Option<Revision>,
    ) {
        if revision.is_none() {
            let edit = cx.key(Action::EditCase);
            return cx.inform(format!("The case has not been edited · {edit} edits it"));
        }
        if self.submit(cx, run, Change::Retest { target, despite_block: false, revision })
            && let Some(session) = self.session_of(run)
        {
            session.go_to(target.entry, Arrival::InTurn);
        }
    }

    /// Acts on the selection, else the case on screen, else the verdict that has waited longest.
    pub(super) fn review(&mut self, cx: &mut Context, review: Review) {
        let Some(session) = &self.session else { return };
        let mut choices: Vec<_> =
            session.chosen().into_iter().filter_map(|id| session.review_of(id)).collect();
        let is_here = session.selection.is_empty() && !choices.is_empty();
        if choices.is_empty() && session.selection.is_empty() {
            choices.extend(session.waiting_reviews().first());
        }
        let unproven = match review {
            Review::Confirm if session.selection.len() > 1 => {
                session.run.leave_out_unproven(&mut choices)
            }
            _ => 0,
        };
        let left_out = format!(
            "{} without evidence must be confirmed one by one",
            text::counted(unproven, "verdict")
        );
        let rejected = match (review, &choices[..]) {
            (Review::Reject, [one])
                if session
                    .run
                    .attempt(one.target)
                    .is_some_and(|attempt| attempt.rival().is_none()) =>
            {
                Some(one.target)
            }
            _ => None,
        };
        let what = match choices[..] {
            [] if unproven > 0 => return cx.warn(left_out),
            [] => return cx.inform("No verdict waits for review."),
            [one] => format!("the verdict on {}", session.run.name_of(one.target.entry)),
            _ => text::counted(choices.len(), "verdict"),
        };
        let is_reviewing = session.arrival == Arrival::ToReview;
        let (change, did) = match review {
            Review::Confirm => (Change::Accept { choices }, "Confirmed"),
            Review::Reject => (Change::Reject { choices }, "Rejected"),
        };

        if !self.submit(cx, session.run.id, change) {
            return;
        }
        self.finish_selection(cx, &format!("{did} {what}"));
        if unproven > 0 {
            cx.warn(left_out);
        }
        if let Some(target) = rejected {
            self.ask_why_rejected(cx, target);
        }
        let Some(session) = self.session.as_mut().filter(|_| is_here) else { return };
        match session.reviews_by_urgency().first().filter(|_| is_reviewing) {
            Some(next) => session.go_to(next.target.entry, Arrival::ToReview),
            None if session.state().status().is_open() => {
                session.go_to(session.entry, Arrival::InTurn)
            }
            None if session.run.status.is_active() => self.move_on(cx),
            None => {}
        }
    }
}
