//! Who decides a case, also where two machines recorded without knowing of each other.
//!
//! On one machine the rules refuse or soften an event as it is written. A merge brings events that
//! no rule has seen together, so the fold settles the same things again.

use super::attempt::{Attempt, EntryState, Verdict};
use super::change::{AttemptRef, Change, Outcome, RunEvent};

impl EntryState {
    /// Call this once the event has been applied to its attempt.
    pub(super) fn settle_precedence(&mut self, event: &RunEvent, this: AttemptRef) {
        match event.body {
            Change::Retest { .. } => self.carry_unseen_failures(this.attempt, None),
            Change::Verdict(_) => self.carry_unseen_failures(this.attempt + 1, Some(event)),
            _ => {}
        }
        self.demote_agents_verdicts();
    }

    fn attempts_mut(&mut self) -> impl Iterator<Item = &mut Attempt> {
        self.earlier.iter_mut().chain([&mut self.latest])
    }

    /// A retest answers only the verdicts that its author had seen. Any other failure stands in
    /// the later attempts too, where it conflicts with a pass. `late` is a verdict that sorts
    /// after the retest, and so cannot have been seen.
    fn carry_unseen_failures(&mut self, from_attempt: usize, late: Option<&RunEvent>) {
        for number in from_attempt..=self.attempt_count() {
            let before = number.checked_sub(1).and_then(|number| self.attempt(number));
            let Some((before, retested)) = before.zip(self.attempt(number)) else { continue };
            let unseen = unseen_failures(before, retested, late);
            if let Some(retested) = self.attempts_mut().nth(number - 1) {
                retested.verdicts.extend(unseen);
            }
        }
    }

    /// An agent's verdict is only a proposal where a person has decided the case, has worked on
    /// an earlier attempt, or has found a step wanting in an attempt that the agent passes.
    fn demote_agents_verdicts(&mut self) {
        let mut is_a_persons = false;
        for attempt in self.attempts_mut() {
            is_a_persons |= attempt.standing().any(Verdict::is_a_persons);
            let mut persons_steps = attempt.steps.values().filter(|step| step.actor.is_person());
            let has_persons_step = persons_steps.clone().next().is_some();
            let has_failed_step = persons_steps.any(|step| step.outcome.is_failure());

            for verdict in &mut attempt.verdicts {
                let hides_step = has_failed_step && verdict.outcome == Outcome::Passed;
                let is_standing = verdict.overruled_by.is_none();
                if is_standing && verdict.is_unconfirmed() && (is_a_persons || hides_step) {
                    verdict.is_proposal = true;
                }
            }
            is_a_persons |= has_persons_step;
        }
    }
}

fn unseen_failures(before: &Attempt, retested: &Attempt, late: Option<&RunEvent>) -> Vec<Verdict> {
    let seen = retested.retest.as_deref().map_or(&[][..], |retest| &retest.supersedes);
    // A retest in format 1 does not list what its author saw.
    let was_seen = |verdict: &Verdict| match late {
        _ if !seen.is_empty() => seen.contains(&verdict.event),
        Some(late) => verdict.event != late.id,
        None => true,
    };
    let is_carried =
        |verdict: &Verdict| retested.verdicts.iter().any(|other| other.event == verdict.event);

    before
        .standing()
        .filter(|verdict| verdict.outcome.is_failure() && !verdict.is_proposal)
        .filter(|verdict| !was_seen(verdict) && !is_carried(verdict))
        .cloned()
        .collect()
}
