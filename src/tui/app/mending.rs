//! What the keys of the Healing screen do.

use super::editor::{Offer, Pick};
use super::{App, Effect, Purpose};
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::healing::{self, State, Subject, Suggestion, SuggestionId, Verification, review};
use crate::manual::evidence;
use crate::tui::action::Action;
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

impl App {
    /// Later keys wait, since they act on the row that the cursor has moved to.
    fn decide_healing(
        &mut self,
        decide: impl FnOnce(&Workspace, &[Suggestion]) -> Result<()> + Send + 'static,
        then: impl FnOnce(&mut Self, Vec<Suggestion>) + Send + 'static,
    ) {
        let chosen = self.healing.chosen();
        if chosen.is_empty() {
            return;
        }
        let next = self.healing.next_pending(&ids(&chosen));
        let work = move |ws: &Workspace| {
            decide(ws, &chosen)?;
            Ok((healing::list(ws)?, chosen))
        };
        self.hold_for(work, move |app, (all, chosen)| {
            app.healing.set(all, next);
            then(app, chosen);
        });
    }

    pub(super) fn approve_healing(&mut self) {
        let me = self.me.clone();
        self.decide_healing(
            move |ws, chosen| review::approve(ws, &me, chosen),
            |app, approved| {
                let undo = app.keys.hint(Action::Undo);
                let is_rerun = approved.iter().any(review::has_rerun);
                let next = if is_rerun { " · rerunning its tests" } else { "" };
                app.inform(format!("Approved {}{next} · {undo} undoes it", named(&approved)));
                app.verify_healing(approved);
            },
        );
    }

    pub(super) fn reject_healing(&mut self) {
        let me = self.me.clone();
        self.decide_healing(
            move |ws, chosen| review::reject(ws, &me, &ids(chosen)),
            |app, rejected| {
                let undo = app.keys.hint(Action::Undo);
                app.inform(format!("Rejected {} · {undo} undoes it", named(&rejected)));
            },
        );
    }

    pub(super) fn undo_healing(&mut self) {
        let (me, here) = (self.me.clone(), self.healing.current().cloned());
        let undo =
            move |ws: &Workspace| Ok((review::undo(ws, &me, here.as_ref())?, healing::list(ws)?));
        self.hold_for(undo, |app, ((what, ids), all)| {
            ids.iter().for_each(|id| _ = app.healing.verifying.remove(id));
            app.healing.set(all, ids.first().copied());
            let subject = match (&ids[..], app.healing.current()) {
                ([id], Some(one)) if one.id == *id => one.title(),
                _ => text::counted(ids.len(), "suggestion"),
            };
            app.inform(format!("Undid your {what} of {subject}."));
        });
    }

    pub(super) fn rerun_healing(&mut self) {
        match self.healing.current().cloned() {
            Some(one) if one.state == State::Approved && review::has_rerun(&one) => {
                self.verify_healing(vec![one]);
            }
            _ => self.inform("Only the tests of an approved selector are rerun."),
        }
    }

    fn verify_healing(&mut self, mut approved: Vec<Suggestion>) {
        approved.retain(review::has_rerun);
        let is_running = self.healing.is_rerunning;
        self.healing.verifying.extend(ids(&approved));
        self.healing.waiting.extend(ids(&approved));
        // Two reruns at once would fight over the application's port and the runner's output.
        if is_running || self.healing.waiting.is_empty() {
            return;
        }
        let (me, asked) = (self.me.clone(), std::mem::take(&mut self.healing.waiting));
        let rerun = asked.clone();
        (self.healing.is_rerunning, self.commands_running) = (true, self.commands_running + 1);
        let verify = move |ws: &Workspace| review::verify(ws, &me, &rerun);
        self.workers.spawn(Lane::Browsing, verify, move |app, result| {
            let board = &mut app.healing;
            board.verifying.retain(|id| !asked.contains(id) || board.waiting.contains(id));
            (board.is_rerunning, board.is_stale) = (false, true);
            app.commands_running -= 1;
            app.conclude(result, Self::tell_verification);
            app.verify_healing(Vec::new());
        });
    }

    fn tell_verification(&mut self, judged: Vec<Suggestion>) {
        let failure = judged.iter().find_map(|one| match &one.verification {
            Some(Verification::NotVerified { why }) => Some(format!("Not verified: {why}")),
            _ => None,
        });
        match failure {
            // A rerun that is about to start will judge it anew.
            _ if judged.is_empty() || !self.healing.waiting.is_empty() => {}
            Some(failure) => self.warn(failure),
            None => {
                self.inform(format!("Verified {}: the tests pass without healing.", named(&judged)))
            }
        }
    }

    pub(super) fn ask_selector(&mut self) {
        match self.healing.current() {
            Some(one) if one.state == State::Pending && one.broken().is_some() => {
                self.open_selector_editor(one.id, "");
            }
            _ => self.inform("Only a pending locator has a selector to change."),
        }
    }

    fn open_selector_editor(&mut self, id: SuggestionId, typed: &str) {
        let example = "CSS, XPath, or a call such as getByRole('button', { name: 'Save' })";
        self.open_editor(Purpose::Selector(id), "New selector", example);
        self.insert(typed);
    }

    pub(super) fn runners_up(&self, id: SuggestionId) -> Vec<Offer> {
        let broken = self.healing.all.iter().find(|one| one.id == id).and_then(Suggestion::broken);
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

    /// A refused selector comes back into the field, to be corrected.
    pub(super) fn change_selector(&mut self, id: SuggestionId, typed: String) {
        let (me, selector) = (self.me.clone(), typed.clone());
        let change = move |ws: &Workspace| {
            Ok((review::propose(ws, &me, id, &selector, None), healing::list(ws)?))
        };
        self.hold_for(change, move |app, (changed, all)| {
            app.healing.set(all, Some(id));
            match changed.as_ref().map(Suggestion::fix) {
                Ok(fix) => {
                    let found = fix.map(|fix| fix.element.summary()).unwrap_or_default();
                    app.notice = None;
                    app.inform(format!(
                        "It finds {found} · {} approves",
                        app.keys.hint(Action::Approve)
                    ));
                }
                Err(error) => {
                    app.open_selector_editor(id, &typed);
                    app.refuse(error);
                }
            }
        });
    }

    pub(super) fn open_healing_source(&mut self) {
        let Some(suggestion) = self.healing.current() else { return };
        let file = match &suggestion.subject {
            Subject::Locator(broken) => Some(broken.origin.place().0.to_owned()),
            Subject::Timing(_) => suggestion.tests.first().map(|test| test.file.clone()),
            Subject::Visual(_) => return self.open_healing_image(),
        };
        let Some(file) = file else { return };
        self.hold_for(
            move |ws| ws.project().confine(file.as_ref()),
            |app, path| app.request(Effect::Edit(path)),
        );
    }

    pub(super) fn open_healing_image(&mut self) {
        let image = self.healing.current().and_then(|one| one.subject.images().pop());
        match image.map(|image| evidence::path(self.ws.project(), image)) {
            Some(path) => self.open_outside(path),
            None => self.inform("This suggestion has no screenshot."),
        }
    }
}
