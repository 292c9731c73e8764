//! Keeping what the tester typed or decided when the console cannot take it, and purging what
//! they have withdrawn.

use std::collections::HashMap;

use super::{App, Effect, Purpose};
use crate::base::error::Error;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::console_state::{self, DraftEdit, Subject};
use crate::manual::pairing::Screen;
use crate::manual::runs::{AttemptRef, Change, RunId};
use crate::setup::purge;
use crate::tui::action::Action;
use crate::tui::worker::Lane;

/// What the store does not have yet, or would not take.
#[derive(Default)]
pub struct Unsaved {
    /// For each draft that has changed, the text that the store last had from this console.
    drafts: HashMap<Subject, String>,
    /// Set when saving the drafts failed, until there is a reason to try again.
    draft_error: Option<Error>,
    saves_under_way: usize,
    changes: Vec<FailedChange>,
    /// Whether the tester has been asked about quitting without them.
    was_asked: bool,
    /// Whether the console is to quit all the same.
    is_given_up: bool,
}

struct FailedChange {
    run: RunId,
    targets: Vec<AttemptRef>,
    error: Error,
}

impl Unsaved {
    fn error(&self) -> Option<&Error> {
        self.changes.last().map(|change| &change.error).or(self.draft_error.as_ref())
    }

    pub fn is_saving_drafts(&self) -> bool {
        self.saves_under_way > 0
    }

    pub fn retry_drafts(&mut self) {
        self.draft_error = None;
    }

    pub fn give_up(&mut self) {
        self.is_given_up = true;
    }
}

impl App {
    /// Opens a field after a key that should have opened one, so that what follows is not
    /// taken for keys.
    pub(super) fn catch_typing(&mut self) {
        if !std::mem::take(&mut self.expects_typing) || self.editor.is_some() {
            return;
        }
        let subject = match self.session.as_ref().filter(|_| self.screen == Screen::Run) {
            Some(session) => Subject::Note(session.run.id, session.target()),
            None => Subject::Unplaced,
        };
        self.open_editor(Purpose::Draft(subject), "What you type now is kept as a draft", "");
        self.needs_draw = true;
    }

    pub(super) fn open_unplaced_draft(&mut self) {
        self.open_editor(Purpose::Draft(Subject::Unplaced), "Typed after a refused key", "");
    }

    pub(super) fn tell_of_draft(&mut self, subject: Subject) {
        match subject {
            _ if !self.drafts.contains_key(&subject) => {}
            Subject::Unplaced => {
                let key = self.keys.hint(Action::Draft);
                self.inform(format!("The draft is kept · {key} shows it"));
            }
            _ => self.inform("The draft is kept."),
        }
    }

    pub(super) fn set_draft(&mut self, subject: Subject, text: String) {
        let before = if text.trim().is_empty() {
            self.drafts.remove(&subject)
        } else {
            self.drafts.insert(subject, text)
        };
        self.unsaved.drafts.entry(subject).or_insert(before.unwrap_or_default());
        self.unsaved.retry_drafts();
    }

    /// Drafts that fail to be saved are tried again after the next edit, and on leaving.
    pub(super) fn save_drafts(&mut self) {
        if self.unsaved.drafts.is_empty() || self.unsaved.draft_error.is_some() {
            return;
        }
        let stored = std::mem::take(&mut self.unsaved.drafts);
        let edit = |(&subject, before): (&Subject, &String)| {
            let after = self.drafts.get(&subject).cloned().unwrap_or_default();
            DraftEdit { subject, before: before.clone(), after }
        };
        let edits = Vec::from_iter(stored.iter().map(edit));
        let save =
            move |ws: &Workspace| console_state::save_drafts(ws, ws.project().user_name(), &edits);

        self.unsaved.saves_under_way += 1;
        self.workers.spawn(Lane::Ordered, save, |app, saved| {
            app.unsaved.saves_under_way -= 1;
            if let Err(error) = saved {
                app.unsaved.drafts.extend(stored);
                app.refuse(&error);
                app.unsaved.draft_error = Some(error);
            }
        });
    }

    /// A later change to the same attempts takes the place of one that failed.
    pub(super) fn note_commit(&mut self, run: RunId, change: &Change, error: Option<&Error>) {
        let targets = change.targets();
        let is_quitting = self.effect == Some(Effect::Quit);
        let unsaved = &mut self.unsaved;
        unsaved.changes.retain(|failed| failed.run != run || failed.targets != targets);
        // What a rule refused is settled once the tester has seen why.
        if let Some(error) = error.filter(|error| is_quitting || !error.code.is_callers_fault()) {
            unsaved.changes.push(FailedChange { run, targets, error: error.clone() });
        }
    }

    pub(super) fn quit(&mut self, is_repeated: bool) {
        self.unsaved.is_given_up = is_repeated && self.unsaved.was_asked;
        self.request(Effect::Quit);
    }

    /// Once the last writes have been answered, stays open if any of them failed.
    pub(super) fn ask_before_losing(&mut self) {
        if self.unsaved.is_given_up || self.due_effect() != Some(Effect::Quit) {
            return;
        }
        let Some(error) = self.unsaved.error().cloned() else { return };
        let what = match self.unsaved.changes.len() {
            0 => "A draft".into(),
            changes => text::counted(changes, "change"),
        };
        self.unsaved.changes.retain(|failed| !failed.error.code.is_callers_fault());
        self.unsaved.was_asked = true;
        self.effect = None;
        self.late_refusal = None;
        // Keys that were typed before the question do not answer it.
        self.held.clear();
        self.warn(error.message);
        self.ask_twice(Action::Quit, &format!("{what} could not be saved"), "quits anyway");
    }

    /// What the shell should show once the console has closed, with any text that is not stored.
    pub fn unseen_refusal(&mut self) -> Option<Error> {
        let error = self.late_refusal.take().or(self.unsaved.error().cloned())?;
        let lost = self.unsaved.drafts.keys().filter_map(|subject| self.drafts.get(subject));
        let lost = String::from_iter(lost.map(|text| format!("\n\nNot saved:\n{text}")));
        Some(error.code.error(error.message + &lost))
    }

    pub(super) fn purge(&mut self, is_repeated: bool) {
        if !is_repeated {
            let why = "Undone notes and removed evidence will be gone for good";
            return self.ask_twice(Action::Purge, why, "purges them");
        }
        // An undone note is also a draft, which must be in the store to be purged.
        self.save_drafts();
        let me = self.me.clone();
        let work = move |ws: &Workspace| {
            Ok((purge::purge(ws, &me)?, console_state::drafts(ws, ws.project().user_name())?))
        };
        self.inform("Purging…");
        self.hold_for(work, |app, (purged, drafts)| {
            if app.unsaved.drafts.is_empty() {
                app.drafts = drafts;
            }
            app.sync.is_wanted = true;
            match purged.left.first() {
                Some(file) => app.warn(format!("{purged}, but not {file}")),
                None => app.inform(format!("{purged}.")),
            }
        });
    }
}
