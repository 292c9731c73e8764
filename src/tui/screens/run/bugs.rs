//! Drafting a bug from a failure, and linking one that exists.

use std::path::Path;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::messages::{Message, Prompt, Spot};
use super::state::RunScreen;
use crate::base::actor::Actor;
use crate::base::project::secrets::Secrets;
use crate::manual::console_state::Subject;
use crate::manual::runs::{self, AttemptRef, Outcome};
use crate::reports;
use crate::tui::action::Action;
use crate::tui::context::{Context, Effect, Field, FieldKind, Request};

fn field(spot: Spot, name: &str, template: String) -> Field {
    let control = |letter| KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL);
    let field = Field::new(Prompt::Bug(spot), format!("Bug from {name}"), "save")
        .kind(FieldKind::Page)
        .draft(Subject::Bug(spot.run, spot.target))
        .shortcut(control('y'), "copy", Prompt::CopyBug)
        .shortcut(control('t'), "to tracker", Prompt::BugToTracker(spot));
    Field { template: Some(template), ..field }
}

pub fn copy(cx: &mut Context, text: &str) {
    let masked = Secrets::of(cx.ws.project()).hide(text).into_owned();
    cx.send(Request::Effect(Effect::Copy(masked)));
    cx.inform("Sent to the terminal's clipboard.");
}

pub fn save(cx: &mut Context, spot: Spot, text: String) {
    cx.hold_for(move |ws| {
        let run = runs::load(ws, spot.run)?;
        let path = reports::save_bug(ws, &run, spot.target.entry, &(text + "\n"))?;
        Ok(Message::BugSaved(spot, path))
    });
}

pub fn tell_of_saving(cx: &mut Context, spot: Spot, path: &Path) {
    cx.drafts.clear(Subject::Bug(spot.run, spot.target));
    let path = cx.ws.project().relative(path);
    cx.inform(format!("Saved {path} · {} links it once it is filed", cx.key(Action::LinkBug)));
}

impl RunScreen {
    /// Finds the failure on screen or, since a verdict moves on, the tester's latest.
    fn failure_at_hand(&mut self, me: &Actor) -> Option<Spot> {
        let session = self.at_work()?;
        let run = &session.run;
        let is_failure = |target: &AttemptRef| {
            let verdicts = run.attempt(*target).into_iter().flat_map(|attempt| attempt.standing());
            verdicts
                .into_iter()
                .any(|verdict| matches!(verdict.outcome, Outcome::Failed | Outcome::Blocked))
        };
        let here = session.target();
        let attempts = (1..=here.attempt).rev().map(|attempt| AttemptRef { attempt, ..here });
        let own = run.undoable(me).flat_map(|event| event.body.targets());
        let target =
            attempts.chain(own).find(is_failure).or(session.is_exploratory().then_some(here))?;
        Some(Spot { run: run.id, target, step: None })
    }

    pub(super) fn write_bug(&mut self, cx: &mut Context) {
        let Some(spot) = self.failure_at_hand(&cx.me) else {
            let fail = cx.key(Action::Fail);
            let link = cx.key(Action::LinkBug);
            return cx
                .inform(format!("A bug starts from a failure · {fail} fails · {link} links one"));
        };
        cx.hold_for(move |ws| {
            let run = runs::load(ws, spot.run)?;
            let template = reports::bug_draft(ws, &run, spot.target)?;
            Ok(Request::Ask(field(spot, &spot.name(&run), template)))
        });
    }

    /// On a case without a result, the tester means the failure that they have just left.
    pub(super) fn ask_bug_reference(&mut self, cx: &mut Context) {
        let Some(here) = self.spot() else { return };
        let failure = self.failure_at_hand(&cx.me);
        let Some(session) = &self.session else { return };
        let is_decided = session.state().latest.verdict().is_some();
        let spot = failure.filter(|_| !is_decided).unwrap_or(Spot { step: None, ..here });

        let title = format!("Link a bug to {}", spot.name(&session.run));
        cx.ask(Field::new(Prompt::BugReference(spot), title, "save").example("its id or address"));
    }
}
