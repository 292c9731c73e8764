//! Notes on a case. A draft goes only once its text is safe.

use crossterm::event::KeyCode;

use super::messages::{NoteFor, Prompt, Spot};
use super::state::RunScreen;
use crate::base::text;
use crate::manual::console_state::Subject;
use crate::manual::runs::{self, AttemptRef, Change, Outcome, Recording, RunId};
use crate::tui::action::Action;
use crate::tui::context::{Context, Field, FieldKind, Offer, Request};

impl RunScreen {
    pub(super) fn write_note(&mut self, cx: &mut Context) {
        if let Some(spot) = self.spot() {
            self.write_note_at(cx, spot, true);
        }
    }

    /// The first note after the tester's own verdict explains it.
    fn write_note_at(&mut self, cx: &mut Context, mut spot: Spot, is_here: bool) {
        let Some(run) = self.session.as_ref().map(|session| &session.run) else { return };
        let Some(attempt) = run.attempt(spot.target) else { return };
        let is_unexplained = |verdict: &&runs::Verdict| {
            verdict.actor == cx.me
                && verdict.outcome != Outcome::Passed
                && !attempt.notes.iter().any(|note| note.actor == cx.me && note.at >= verdict.at)
        };
        let verdict = attempt.verdict().filter(is_unexplained);
        spot.step = verdict.map_or(spot.step, |verdict| verdict.step);
        let name = spot.name(run);
        let (title, example) = match verdict.map(|verdict| verdict.outcome) {
            Some(Outcome::Failed) => (format!("What happened? {name}"), "what you saw instead"),
            Some(outcome) => (format!("Why was {name} {}?", outcome.name()), ""),
            None => (format!("Note on {name}"), ""),
        };
        let explains = verdict.map(|verdict| verdict.event);
        let moves_on = is_here && explains.is_some() && run.status.is_active();

        let note = NoteFor { spot, explains, moves_on };
        let verb = if moves_on { "save, next case" } else { "save" };
        let field = Field::new(Prompt::Note(note), title, verb)
            .kind(FieldKind::Note)
            .draft(Subject::Note(spot.run, spot.target))
            .example(example)
            .shortcut(KeyCode::Tab.into(), "evidence", Prompt::NoteThenEvidence(note));
        cx.ask(Field { on_paste: Some(Prompt::PasteIntoNote(spot).into()), ..field });
    }

    /// The agent gets the answer with the case. Undo takes both back together.
    pub(super) fn ask_why_rejected(&mut self, cx: &mut Context, target: AttemptRef) {
        let Some(run) = self.session.as_ref().map(|session| &session.run) else { return };
        let explains = run.undoable(&cx.me).next().map(|rejection| rejection.id);
        let note =
            NoteFor { spot: Spot { run: run.id, target, step: None }, explains, moves_on: false };
        let title = format!("Why do you reject {}?", run.name_of(target.entry));
        let field = Field::new(Prompt::Note(note), title, "tell the agent");
        cx.ask(
            field
                .draft(Subject::Note(run.id, target))
                .example("what it missed; enter alone gives no reason"),
        );
    }

    pub(super) fn explain_last_verdict(&mut self, cx: &mut Context) {
        let Some(run) = self.at_work().map(|session| &session.run) else { return };
        let last = run.undoable(&cx.me).find_map(|event| match &event.body {
            Change::Verdict(verdict) => verdict.targets.last().copied(),
            _ => None,
        });
        match last.map(|target| Spot { run: run.id, target, step: None }) {
            Some(spot) => self.write_note_at(cx, spot, false),
            None => cx.inform("You have given no verdict in this run yet."),
        }
    }

    pub(super) fn save_note(&mut self, cx: &mut Context, note: NoteFor, text: String) -> bool {
        let NoteFor { spot: Spot { run, target, step }, explains, moves_on } = note;
        if !text.is_empty() && !self.submit(cx, run, Change::Note { target, step, text, explains })
        {
            return false;
        }
        cx.drafts.clear(Subject::Note(run, target));
        if moves_on {
            self.move_on(cx);
        }
        true
    }

    pub(super) fn write_failures(
        &mut self,
        cx: &mut Context,
        outcome: Outcome,
        targets: Vec<AttemptRef>,
    ) {
        let Some(run) = self.run_id() else { return };
        let cases = text::counted(targets.len(), "case");
        let (title, verb, example) = match outcome {
            Outcome::Blocked => (format!("What blocks them? {cases}"), "block them", ""),
            _ => (format!("What happened? {cases}"), "fail them", "what you saw instead"),
        };
        let field =
            Field::new(Prompt::Failures(run, Recording::new(outcome, targets)), title, verb);
        cx.ask(field.draft(Subject::Failures(run)).example(example));
    }

    pub(super) fn save_failures(
        &mut self,
        cx: &mut Context,
        run: RunId,
        verdict: Recording,
        text: String,
    ) -> bool {
        let verdict = Recording { note: Some(text), ..verdict };
        let is_recorded = self.record_many(cx, verdict);
        if is_recorded {
            cx.drafts.clear(Subject::Failures(run));
        }
        is_recorded
    }

    pub(super) fn ask_note_for_case(&mut self, cx: &mut Context) {
        let Some(session) = self.at_work() else { return };
        if session.state().attempts().all(|attempt| attempt.notes.is_empty()) {
            return cx
                .inform(format!("There is no note here yet · {} takes one", cx.key(Action::Note)));
        }
        cx.ask(Field::new(Prompt::NoteForCase, "Which note becomes a case?", "choose"));
    }

    pub(super) fn notes_like(&self, typed: &str) -> Vec<Offer> {
        let typed = typed.to_lowercase();
        let attempts = self.session.iter().flat_map(|session| session.state().attempts());
        let notes = attempts.flat_map(|attempt| &attempt.notes).map(|note| note.text.as_str());
        notes.rev().filter(|note| note.to_lowercase().contains(&typed)).map(Offer::text).collect()
    }
}

/// The note joins whatever the tester has already written for a new case.
pub fn begin_case(cx: &mut Context, note: &str) {
    let begun = cx.drafts.get(Subject::NewCase).map(|draft| format!("{draft}\n"));
    cx.drafts.set(Subject::NewCase, begun.unwrap_or_default() + note);
    cx.send(Request::WriteCase);
}
