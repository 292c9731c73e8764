//! Prose: notes, bugs, messages and new cases. Its draft goes only once the text is safe.

use tui_textarea::CursorMove;

use super::editor::{NoteFor, Spot};
use super::{App, Purpose};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, NewCase};
use crate::manual::console_state::Subject;
use crate::manual::pairing::{self, Question, Screen};
use crate::manual::runs::{self, AttemptRef, Change, Outcome, Recording, Run, RunId};
use crate::reports;
use crate::tui::action::Action;

/// `TC-104, step 2`
pub fn name_of_spot(run: &Run, spot: Spot) -> String {
    match spot.step {
        Some(step) => format!("{}, step {step}", run.name_of(spot.target.entry)),
        None => run.name_of(spot.target.entry),
    }
}

impl App {
    /// Where the cursor is, and its name.
    pub(super) fn spot(&mut self) -> Option<(Spot, String)> {
        let session = self.at_work()?;
        let spot =
            Spot { run: session.run.id, target: session.target(), step: session.current_step() };
        Some((spot, name_of_spot(&session.run, spot)))
    }

    pub(super) fn write_note(&mut self) {
        if let Some((spot, _)) = self.spot() {
            self.write_note_at(spot, true);
        }
    }

    /// The first note after the tester's own verdict explains it.
    fn write_note_at(&mut self, mut spot: Spot, is_here: bool) {
        let Some(run) = self.session.as_ref().map(|session| &session.run) else { return };
        let Some(attempt) = run.attempt(spot.target) else { return };
        let is_unexplained = |verdict: &&runs::Verdict| {
            verdict.actor == self.me
                && verdict.outcome != Outcome::Passed
                && !attempt.notes.iter().any(|note| note.actor == self.me && note.at >= verdict.at)
        };
        let verdict = attempt.verdict().filter(is_unexplained);
        spot.step = verdict.map_or(spot.step, |verdict| verdict.step);
        let name = name_of_spot(run, spot);
        let (title, example) = match verdict.map(|verdict| verdict.outcome) {
            Some(Outcome::Failed) => (format!("What happened? {name}"), "what you saw instead"),
            Some(outcome) => (format!("Why was {name} {}?", outcome.name()), ""),
            None => (format!("Note on {name}"), ""),
        };
        let explains = verdict.map(|verdict| verdict.event);
        let moves_on = is_here && explains.is_some() && run.status.is_active();
        self.open_editor(Purpose::Note(NoteFor { spot, explains, moves_on }), title, example);
    }

    pub(super) fn explain_last_verdict(&mut self) {
        let me = self.me.clone();
        let Some(run) = self.at_work().map(|session| &session.run) else { return };
        let last = run.undoable(&me).find_map(|event| match &event.body {
            Change::Verdict(verdict) => verdict.targets.last().copied(),
            _ => None,
        });
        match last.map(|target| Spot { run: run.id, target, step: None }) {
            Some(spot) => self.write_note_at(spot, false),
            None => self.inform("You have given no verdict in this run yet."),
        }
    }

    pub(super) fn save_note(&mut self, note: NoteFor, text: String) -> bool {
        let NoteFor { spot: Spot { run, target, step }, explains, moves_on } = note;
        if !text.is_empty() && !self.submit(run, Change::Note { target, step, text, explains }) {
            return false;
        }
        self.set_draft(Subject::Note(run, target), String::new());
        if moves_on {
            self.move_on();
        }
        true
    }

    pub(super) fn write_failures(&mut self, targets: Vec<AttemptRef>) {
        let Some(run) = self.session.as_ref().map(|session| session.run.id) else { return };
        let title = format!("What happened? {}", text::counted(targets.len(), "case"));
        self.open_editor(Purpose::Failures(run, targets), title, "what you saw instead");
    }

    pub(super) fn save_failures(
        &mut self,
        run: RunId,
        targets: Vec<AttemptRef>,
        text: String,
    ) -> bool {
        let verdict = Recording { note: Some(text), ..Recording::new(Outcome::Failed, targets) };
        let is_recorded = self.record_many(verdict);
        if is_recorded {
            self.set_draft(Subject::Failures(run), String::new());
        }
        is_recorded
    }

    /// The failure on screen or, since a verdict moves on, the tester's latest.
    pub(super) fn failure_at_hand(&mut self) -> Option<Spot> {
        let me = self.me.clone();
        let session = self.at_work()?;
        let run = &session.run;
        let is_failure = |target: &AttemptRef| {
            let verdicts = run.attempt(*target).into_iter().flat_map(|attempt| attempt.standing());
            verdicts.into_iter().any(|v| matches!(v.outcome, Outcome::Failed | Outcome::Blocked))
        };
        let here = session.target();
        let attempts = (1..=here.attempt).rev().map(|attempt| AttemptRef { attempt, ..here });
        let own = run.undoable(&me).flat_map(|event| event.body.targets());
        let target =
            attempts.chain(own).find(is_failure).or(session.is_exploratory().then_some(here))?;
        Some(Spot { run: run.id, target, step: None })
    }

    pub(super) fn write_bug(&mut self) {
        let Some(spot) = self.failure_at_hand() else {
            let [fail, link] = [Action::Fail, Action::LinkBug].map(|action| self.keys.hint(action));
            return self
                .inform(format!("A bug starts from a failure · {fail} fails · {link} links one"));
        };
        let draft = move |ws: &Workspace| {
            let run = runs::load(ws, spot.run)?;
            Ok((name_of_spot(&run, spot), reports::bug_draft(ws, &run, spot.target)?))
        };
        self.hold_for(draft, move |app, (name, draft)| {
            app.open_editor(Purpose::Bug(spot), format!("Bug from {name}"), "");
            if let Some(editor) = &mut app.editor {
                if editor.area.is_empty() {
                    editor.area.insert_str(text::printable(&draft));
                }
                editor.area.move_cursor(CursorMove::Jump(0, u16::MAX));
            }
        });
    }

    pub(super) fn save_bug(&mut self, spot: Spot, text: String) {
        let Spot { run, target, .. } = spot;
        if text.is_empty() {
            return;
        }
        let save = move |ws: &Workspace| {
            reports::save_bug(ws, &runs::load(ws, run)?, target.entry, &(text + "\n"))
        };
        self.hold_for(save, move |app, path| {
            app.set_draft(Subject::Bug(run, target), String::new());
            let (path, link) = (app.ws.project().relative(&path), app.keys.hint(Action::LinkBug));
            app.inform(format!("Saved {path} · {link} links it once it is filed"));
        });
    }

    pub(super) fn write_to_agent(&mut self, question: Option<Question>) {
        self.at_work();
        let Some(question) = question else {
            return self.open_editor(Purpose::Message, "To the agent", "");
        };
        let example = if question.options.is_empty() { "" } else { "choose, or write your own" };
        let (title, preface) = (format!("{} asks", question.actor), question.text.clone());
        self.open_editor(Purpose::Answer(question), title, example);
        if let Some(editor) = &mut self.editor {
            editor.preface = preface;
        }
    }

    pub(super) fn send(&mut self, question: Option<Question>, text: String) {
        if text.is_empty() {
            return;
        }
        let (me, question) = (self.me.clone(), question.map(|question| question.id));
        let send = move |ws: &Workspace| match question {
            Some(question) => pairing::answer(ws, &me, question, &text),
            None => pairing::post_message(ws, &me, &text),
        };
        self.hold_for(send, move |app, _| {
            app.set_draft(question.map_or(Subject::Message, Subject::Answer), String::new());
            app.board.questions.retain(|open| Some(open.id) != question);
            app.sync.is_wanted = true;
            if app.board.agents.is_empty() {
                app.inform("Kept for the agent: none is connected now.");
            } else if app.screen != Screen::Run {
                app.inform("Sent.");
            }
        });
    }

    pub(super) fn write_case(&mut self) {
        match self.suites.current_suite().filter(|_| self.screen == Screen::Suites) {
            Some(suite) => self.write_case_in(suite.to_owned()),
            None => self.open_editor(
                Purpose::SuiteForCase,
                "Suite for the new case",
                "a suite, new or not",
            ),
        }
    }

    pub(super) fn write_case_in(&mut self, suite: String) {
        let title = format!("New case in {suite}");
        self.open_editor(Purpose::Case { suite }, title, "");
        if let Some(editor) = &mut self.editor {
            editor.preface =
                "The title, then a step a line, then `Expected:` and the result.".into();
        }
    }

    pub(super) fn save_case(&mut self, suite: &str, text: &str) {
        let new = NewCase::from_text(suite, text);
        self.hold_for(
            |ws| cases::create(ws, new),
            |app, case| {
                app.set_draft(Subject::NewCase, String::new());
                app.inform(format!("Wrote {}", case.path));
                app.reveal_case(case.key);
            },
        );
    }
}
