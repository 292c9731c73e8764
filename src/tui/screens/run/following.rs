//! Following an agent: the cursor goes wherever the agent is.

use super::messages::{Message, Opened};
use super::session::{Arrival, Following};
use super::state::RunScreen;
use crate::tui::action::Action;
use crate::tui::context::Context;

impl RunScreen {
    pub(super) fn toggle_following(&mut self, cx: &mut Context) {
        let Some(session) = &mut self.session else { return };
        if let Some(Following { home: (entry, step), .. }) = session.following.take() {
            session.go_to(entry, Arrival::InTurn);
            session.set_step(step);
        } else if cx.board.agents.is_empty() {
            let connect = cx.key(Action::Connect);
            cx.inform(format!("No agent is connected · {connect} shows how to connect one"));
        } else {
            session.following =
                Some(Following { agent: None, home: (session.entry, session.step) });
            self.track_agent(cx);
        }
    }

    pub fn track_agent(&mut self, cx: &mut Context) {
        let Some(session) = &mut self.session else { return };
        let Some(following) = &mut session.following else { return };
        let mut placed = cx.board.agents.iter().filter(|agent| agent.at.is_some());
        let same = placed.clone().find(|agent| Some(agent.id) == following.agent);
        let Some(agent) = same.or(placed.next()) else { return };
        let Some((run, entry)) = agent.at else { return };
        following.agent = Some(agent.id);

        if run != session.run.id {
            cx.hold_for(move |ws| Opened::load(ws, run).map(Message::Followed));
        } else if session.run.contains(entry) {
            let before = (session.entry, session.step);
            let scroll = session.scroll;
            session.go_to(entry, Arrival::ByHand);
            if before == (session.entry, session.step) {
                session.scroll = scroll;
            } else {
                cx.needs_draw = true;
            }
        }
    }
}
