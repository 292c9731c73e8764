//! Where the cursor goes. Only the tester's own keys move it, unless they follow an agent.

use std::collections::BTreeSet;

use super::messages::Message;
use super::session::Arrival;
use super::state::RunScreen;
use crate::manual::runs::EntryId;
use crate::tui::action::Action;
use crate::tui::context::{Context, stepped};

const MINE: &str = "is:mine";
/// An agent takes the tester's next case only when no other is left, so with this many to go
/// the console need not wait for the store's word.
const PLENTY: usize = 50;

impl RunScreen {
    pub(super) fn jump(&mut self, id: EntryId, arrival: Arrival) {
        if let Some(session) = self.at_work().filter(|session| session.run.contains(id)) {
            session.go_to(id, arrival);
        }
    }

    pub(super) fn change_case(&mut self, by: isize) {
        let Some(session) = self.at_work() else { return };
        let row = stepped(session.row(), by, session.listed.len());
        if let Some(id) = session.listed.get(row).copied().filter(|&id| id != session.entry) {
            session.go_to(id, Arrival::ByHand);
        }
    }

    /// Finds the next listed case that is the tester's to take, and that nobody else is on.
    fn next_free(&self, cx: &Context, after: Option<EntryId>) -> Option<EntryId> {
        let session = self.session.as_ref()?;
        let run = &session.run;
        run.queue(after).find(|&id| {
            Some(id) != after
                && run.is_ready(id)
                && session.listed.binary_search(&id).is_ok()
                && (run.state(id).is_open_to(&cx.me.name) || !session.query.is_empty())
                && !cx.board.claims.contains_key(&id)
                && !cx.board.is_a_teammates(run.id, id)
        })
    }

    pub(super) fn go_to_first_open(&mut self, cx: &Context) {
        if let Some(id) = self.next_free(cx, None) {
            self.jump(id, Arrival::InTurn);
        }
        self.is_untouched = true;
    }

    /// A tester who has pressed no key in the run yet begins on a case that nobody else has.
    pub fn make_way(&mut self, cx: &Context) {
        if self.is_untouched && cx.team.is_some() {
            self.go_to_first_open(cx);
        }
    }

    /// Beside agents and teammates, the next case is the one that the store keeps for this tester.
    pub(super) fn move_on(&mut self, cx: &mut Context) {
        let Some(session) = &self.session else { return };
        if !cx.board.has_company() || !session.query.is_empty() {
            return self.move_on_to(cx, self.next_free(cx, Some(session.entry)));
        }
        let has_plenty =
            session.run.ids().filter(|&id| session.run.is_ready(id)).nth(PLENTY).is_some();
        if let Some(reserved) = self.reserved(cx).filter(|_| has_plenty) {
            return self.move_on_to(cx, Some(reserved));
        }

        let seat = cx.seat.clone();
        let focus = self.focus(cx);
        cx.hold_for(move |_| {
            let next = seat.map(|seat| seat.move_on(&focus)).transpose()?;
            Ok(Message::NextCase(next.flatten()))
        });
    }

    fn reserved(&self, cx: &Context) -> Option<EntryId> {
        let session = self.session.as_ref()?;
        let is_current = self.reserved_from == Some(session.entry);
        cx.board
            .reserved
            .filter(|&id| is_current && id != session.entry && session.run.is_ready(id))
    }

    pub(super) fn move_on_to(&mut self, cx: &mut Context, next: Option<EntryId>) {
        if let Some(id) = next {
            return self.jump(id, Arrival::InTurn);
        }
        let Some(session) = &self.session else { return };
        let finalize = cx.key(Action::Finalize);
        let review = cx.key(Action::NextReview);
        let back = cx.key(Action::Back);
        let reviews = session.waiting_reviews().len();
        let pending = session.run.totals.pending;
        cx.inform(match (pending, reviews) {
            (0, 0) => {
                format!("Every case has a verdict · {finalize} finalizes and writes the reports")
            }
            (1.., _) if !session.query.is_empty() => {
                format!("Nothing is left in this filter · {back} shows all cases")
            }
            (_, 1..) => {
                format!("Nothing is left to test; {reviews} to review · {review} goes there")
            }
            _ => format!(
                "Nothing is left for you; {pending} open with others · {} goes to the next",
                cx.key(Action::NextOpen)
            ),
        });
    }

    pub(super) fn go_to_next_open(&mut self, cx: &mut Context) {
        let Some(session) = &self.session else { return };
        let anyones = || session.run.queue(Some(session.entry)).next();
        self.move_on_to(cx, self.next_free(cx, Some(session.entry)).or_else(anyones));
    }

    pub(super) fn go_to_next_review(&mut self, cx: &mut Context) {
        let Some(session) = &self.session else { return };
        let waiting = session.reviews_by_urgency();
        let here = waiting.iter().position(|choice| choice.target.entry == session.entry);
        match waiting.get(here.map_or(0, |here| (here + 1) % waiting.len())) {
            Some(choice) => self.jump(choice.target.entry, Arrival::ToReview),
            None => cx.inform("No verdict waits for review."),
        }
    }

    pub(super) fn toggle_mine(&mut self, cx: &mut Context) {
        let assign = cx.key(Action::Assign);
        let Some(session) = self.at_work() else { return };
        session.set_query(if session.query == MINE { "" } else { MINE });
        if session.matching().is_empty() {
            session.set_query("");
            cx.inform(format!("No case is assigned to {} · {assign} assigns", cx.me));
        }
    }

    pub(super) fn select(&mut self) {
        let Some(session) = self.at_work() else { return };
        if !session.selection.remove(&session.entry) {
            session.selection.insert(session.entry);
        }
        self.change_case(1);
    }

    pub(super) fn select_all(&mut self) {
        let Some(session) = &mut self.session else { return };
        let all = session.matching().into_iter().collect();
        session.selection = if session.selection == all { BTreeSet::new() } else { all };
    }

    /// Past the first or the last step, the text scrolls.
    pub(super) fn change_step(&mut self, cx: &Context, by: isize) {
        let Some(session) = self.at_work() else { return };
        let step = session.step.saturating_add_signed(by);
        if (1..=session.step_count()).contains(&step) {
            session.set_step(step);
        } else {
            self.scroll(cx, by);
        }
    }

    pub(super) fn scroll(&mut self, cx: &Context, by: isize) {
        if let Some(session) = &mut self.session {
            let top = session.scroll.unwrap_or(cx.geometry.text_top);
            session.scroll = Some(cx.geometry.scrolled(top, by));
        }
    }
}
