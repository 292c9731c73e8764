//! Taking back the tester's last change.

use super::commit::restore_text;
use super::session::Arrival;
use super::state::RunScreen;
use crate::manual::runs::{Change, EventId, Recording, RunId};
use crate::tui::context::{Context, Request, ScreenId};

impl RunScreen {
    /// Finds the tester's last change or, on a case that they went to by hand, their last there.
    fn undoable(&self, cx: &Context) -> Option<EventId> {
        let session = self.session.as_ref()?;
        let own = || session.run.undoable(&cx.me);
        let here = || {
            own().find(|event| {
                event.body.targets().iter().any(|target| target.entry == session.entry)
            })
        };
        let chosen = (session.arrival == Arrival::ByHand).then(here).flatten();
        chosen.or_else(|| own().next()).map(|event| event.id)
    }

    pub(super) fn undo(&mut self, cx: &mut Context) {
        let Some(run) = self.at_work().map(|session| session.run.clone()) else {
            return cx.inform("There is nothing to undo.");
        };
        let last = run.events().next_back().filter(|event| event.actor == cx.me);
        let (change, did) = match (last.map(|event| &event.body), self.undoable(cx)) {
            (Some(Change::Finalize { .. } | Change::Cancel { .. }), _) => {
                (Change::Reopen, "reopened")
            }
            (Some(Change::Pause), _) => (Change::Resume, "resumed"),
            (Some(Change::Start(_)), _) => (Change::Cancel { reason: None }, "cancelled"),
            (_, Some(event)) => return self.undo_event(cx, run.id, event),
            (_, None) => return cx.inform("There is nothing of yours to undo."),
        };
        if self.submit(cx, run.id, change) {
            cx.inform(format!("The run is {did}."));
        }
    }

    fn undo_event(&mut self, cx: &mut Context, id: RunId, event: EventId) {
        if !self.submit(cx, id, Change::Undo { event }) {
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

        if cx.screen != ScreenId::Run {
            cx.send(Request::Show(ScreenId::Run));
        }
        restore_text(cx, id, &undone.body);
        let is_gone = |attachment| {
            let attached = run.event(attachment).map(|event| &event.body);
            matches!(attached, Some(Change::Attach { evidence, .. }) if evidence.erasure().is_some())
        };
        match undone.body {
            Change::Detach { attachment, .. } if is_gone(attachment) => {
                cx.warn("That evidence was purged, so it does not come back.");
            }
            _ => cx.inform(format!("You {}", run.describe(undo))),
        }
    }
}
