//! What the keys of the Healing screen do.

use super::messages::{Decided, Decision, Message, Prompt};
use super::state::Healing;
use crate::base::error::Result;
use crate::base::text;
use crate::healing::{self, State, Subject, Suggestion, SuggestionId, Verification, review};
use crate::tui::action::Action;
use crate::tui::context::{Context, Field, Offer, Pick, Request};
use crate::tui::worker::Lane;

fn ids(suggestions: &[Suggestion]) -> Vec<SuggestionId> {
    suggestions.iter().map(|one| one.id).collect()
}

fn named(suggestions: &[Suggestion]) -> String {
    match suggestions {
        [one] => one.title(),
        all => text::counted(all.len(), "suggestion"),
    }
}

pub fn ask_selector(cx: &mut Context, id: SuggestionId, typed: &str) {
    let field = Field::new(Prompt::Selector(id), "New selector", "check it")
        .example("CSS, XPath, or a call such as getByRole('button', { name: 'Save' })");
    cx.ask(field.typed(typed));
}

pub fn check_selector(cx: &mut Context, id: SuggestionId, typed: String) {
    let me = cx.me.clone();
    cx.hold_for(move |ws| {
        let changed = review::propose(ws, &me, id, &typed, None);
        Ok(Message::SelectorChecked { id, typed, changed, all: healing::list(ws)? })
    });
}

pub fn tell_of_selector(cx: &mut Context, changed: &Suggestion) {
    let found = changed.fix().map(|fix| fix.element.summary()).unwrap_or_default();
    cx.inform(format!("It finds {found} · {} approves", cx.key(Action::Approve)));
}

impl Healing {
    /// Later keys wait, since they act on the row that the cursor has moved to.
    pub(super) fn decide(&self, cx: &mut Context, decision: Decision) {
        let chosen = self.chosen();
        if chosen.is_empty() {
            return;
        }
        let next = self.next_pending(&ids(&chosen));
        let me = cx.me.clone();
        cx.hold_for(move |ws| {
            match decision {
                Decision::Approve => review::approve(ws, &me, &chosen)?,
                Decision::Reject => review::reject(ws, &me, &ids(&chosen))?,
            }
            Ok(Message::Decided(Decided { decision, chosen, next, all: healing::list(ws)? }))
        });
    }

    pub(super) fn take_decided(&mut self, cx: &mut Context, decided: Decided) {
        let Decided { decision, chosen, next, all } = decided;
        self.set(all, next);

        let what = named(&chosen);
        let undo = cx.key(Action::Undo);
        match decision {
            Decision::Reject => {
                let has_healed = chosen.iter().any(|one| one.fix().is_some());
                let effect = if has_healed { " · what passed by it no longer counts" } else { "" };
                cx.inform(format!("Rejected {what} · {undo} undoes it{effect}"))
            }
            Decision::Approve => {
                let is_rerun = chosen.iter().any(review::has_rerun);
                let rerun = if is_rerun { " · rerunning its tests" } else { "" };
                cx.inform(format!("Approved {what}{rerun} · {undo} undoes it"));
                self.verify(cx, chosen);
            }
        }
    }

    pub(super) fn undo(&self, cx: &mut Context) {
        let me = cx.me.clone();
        let here = self.current().cloned();
        cx.hold_for(move |ws| {
            let (what, ids) = review::undo(ws, &me, here.as_ref())?;
            Ok(Message::Undone { what: what.to_string(), ids, all: healing::list(ws)? })
        });
    }

    pub(super) fn take_undone(
        &mut self,
        cx: &mut Context,
        what: &str,
        ids: &[SuggestionId],
        all: Vec<Suggestion>,
    ) {
        self.verifying.retain(|id| !ids.contains(id));
        self.set(all, ids.first().copied());
        let subject = match (ids, self.current()) {
            ([id], Some(one)) if one.id == *id => one.title(),
            _ => text::counted(ids.len(), "suggestion"),
        };
        cx.inform(format!("Undid your {what} of {subject}."));
    }

    pub(super) fn rerun(&mut self, cx: &mut Context) {
        match self.current().cloned() {
            Some(one) if one.state == State::Approved && review::has_rerun(&one) => {
                self.verify(cx, vec![one])
            }
            _ => cx.inform("Only the tests of an approved selector are rerun."),
        }
    }

    fn verify(&mut self, cx: &mut Context, mut approved: Vec<Suggestion>) {
        approved.retain(review::has_rerun);
        self.verifying.extend(ids(&approved));
        self.waiting.extend(ids(&approved));
        // Two reruns at once would fight over the application's port and the runner's output.
        if self.is_rerunning || self.waiting.is_empty() {
            return;
        }

        self.is_rerunning = true;
        cx.commands_running += 1;
        let me = cx.me.clone();
        let asked = std::mem::take(&mut self.waiting);
        let rerun = asked.clone();
        cx.spawn_quietly(
            Lane::Browsing,
            move |ws| review::verify(ws, &me, &rerun),
            |judged| Message::Verified { asked, judged },
        );
    }

    pub(super) fn take_verified(
        &mut self,
        cx: &mut Context,
        asked: &[SuggestionId],
        judged: Result<Vec<Suggestion>>,
    ) {
        self.verifying.retain(|id| !asked.contains(id) || self.waiting.contains(id));
        self.is_rerunning = false;
        self.reload.want();
        cx.commands_running -= 1;
        cx.needs_draw = true;

        match judged {
            Ok(judged) => self.tell_verification(cx, &judged),
            Err(error) => cx.refuse(&error),
        }
        self.verify(cx, Vec::new());
    }

    fn tell_verification(&self, cx: &mut Context, judged: &[Suggestion]) {
        let failure = judged.iter().find_map(|one| match &one.verification {
            Some(Verification::NotVerified { why }) => Some(format!("Not verified: {why}")),
            _ => None,
        });
        match failure {
            // A rerun that is about to start will judge it anew.
            _ if judged.is_empty() || !self.waiting.is_empty() => {}
            Some(failure) => cx.warn(failure),
            None => cx.inform(format!(
                "Verified {}: the tests pass, which is all that a rerun can show.",
                named(judged)
            )),
        }
    }

    pub(super) fn change_selector(&self, cx: &mut Context) {
        match self.current() {
            Some(one) if one.state == State::Pending && one.broken().is_some() => {
                ask_selector(cx, one.id, "")
            }
            _ => cx.inform("Only a pending locator has a selector to change."),
        }
    }

    pub(super) fn runners_up(&self, id: SuggestionId) -> Vec<Offer> {
        let broken = self.all.iter().find(|one| one.id == id).and_then(Suggestion::broken);
        let offer = |fix: &healing::Fix| Offer {
            label: fix.locator.to_string(),
            detail: fix.percent(),
            pick: Pick::Text(fix.locator.to_string()),
        };
        broken
            .iter()
            .flat_map(|broken| broken.fix.iter().chain(&broken.runners_up))
            .map(offer)
            .collect()
    }

    pub(super) fn open_source(&self, cx: &mut Context) {
        let Some(suggestion) = self.current() else { return };
        let file = match &suggestion.subject {
            Subject::Locator(broken) => Some(broken.origin.place().0.to_owned()),
            Subject::Timing(_) => suggestion.tests.first().map(|test| test.file.clone()),
            Subject::Visual(_) => return self.open_image(cx),
        };
        if let Some(file) = file {
            cx.hold_for(move |ws| ws.project().confine(file.as_ref()).map(Request::edit));
        }
    }

    pub(super) fn open_image(&self, cx: &mut Context) {
        match self.current().and_then(|one| one.subject.images().pop()) {
            Some(image) => cx.open_evidence(image),
            None => cx.inform("This suggestion has no screenshot."),
        }
    }
}
