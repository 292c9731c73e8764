//! Quitting without losing anything that the tester typed or decided.

use super::App;
use crate::base::error::Error;
use crate::base::text;
use crate::services::jobs;
use crate::tui::action::Action;
use crate::tui::context::Effect;

#[derive(Default)]
pub struct Quitting {
    /// Whether the tester has been asked about quitting without what is unsaved.
    was_asked: bool,
    /// Whether the console is to quit all the same.
    is_forced: bool,
}

impl App {
    pub(super) fn quit(&mut self) {
        let is_repeated = self.cx.last_key.is_repeated;
        if !is_repeated && self.cx.commands_running > 0 {
            return self.cx.ask_twice(
                Action::Quit,
                "A command is still running",
                "quits without it",
            );
        }
        if !is_repeated && jobs::owns_any(&self.cx.ws) {
            return self.cx.ask_twice(
                Action::Quit,
                "Jobs are still running",
                "cancels them and quits",
            );
        }
        self.quitting.is_forced = is_repeated && self.quitting.was_asked;
        self.request(Effect::Quit);
    }

    /// Quits where the tester cannot be asked anything.
    pub fn shut_down(&mut self) {
        self.quitting.is_forced = true;
        self.request(Effect::Quit);
    }

    fn saving_error(&self) -> Option<Error> {
        let of_change = self.screens.run.failed_changes.last().map(|failed| &failed.error);
        of_change.or(self.cx.drafts.error.as_ref()).cloned()
    }

    /// Once the last writes have been answered, the console stays open if any of them failed.
    pub(super) fn ask_before_losing(&mut self) {
        if self.quitting.is_forced || self.due_effect() != Some(Effect::Quit) {
            return;
        }
        let Some(error) = self.saving_error() else { return };
        let failed_changes = &mut self.screens.run.failed_changes;
        let what = match failed_changes.len() {
            0 => "A draft".into(),
            changes => text::counted(changes, "change"),
        };
        failed_changes.retain(|failed| !failed.error.code.is_callers_fault());

        self.quitting.was_asked = true;
        self.cx.effect = None;
        self.cx.notices.late_refusal = None;
        // Keys that were typed before the question do not answer it.
        self.held.clear();
        self.cx.warn(error.message);
        self.cx.ask_twice(Action::Quit, &format!("{what} could not be saved"), "quits anyway");
    }

    /// Gives what to print once the console has closed, with any text that is not stored.
    pub fn unseen_refusal(&mut self) -> Option<Error> {
        let error = self.cx.notices.late_refusal.take().or(self.saving_error())?;
        let lost: String =
            self.cx.drafts.unsaved_texts().map(|text| format!("\n\nNot saved:\n{text}")).collect();
        Some(error.code.error(error.message + &lost))
    }
}
