//! Where the cursor goes. Only the tester's own keys move it, unless they follow an agent.

use super::session::{Arrival, Following, Session};
use super::{App, Overlay, Pane, stepped};
use crate::manual::pairing::Screen;
use crate::manual::runs::EntryId;
use crate::tui::action::Action;

const MINE: &str = "is:mine";
/// An agent takes the tester's next case only when no other is left, so with this many to go
/// the console need not wait for the store's word.
const PLENTY: usize = 50;

impl App {
    /// The session, for something that ends following.
    pub(super) fn at_work(&mut self) -> Option<&mut Session> {
        let session = self.session.as_mut()?;
        session.following = None;
        Some(session)
    }

    pub(super) fn jump(&mut self, id: EntryId, arrival: Arrival) {
        if let Some(session) = self.at_work().filter(|session| session.run.contains(id)) {
            session.go_to(id, arrival);
        }
    }

    pub(super) fn move_by(&mut self, by: isize) {
        match self.screen {
            Screen::Suites => self.suites.move_by(by),
            Screen::Healing => self.healing.move_by(by),
            Screen::Fleet => match self.fleet.focus() {
                Pane::Output => self.scroll(by),
                pane => self.fleet.move_by(pane, by),
            },
            Screen::History if self.quality.is_shown => self.scroll(by),
            Screen::History => self.history.move_by(by),
            Screen::Run => {
                let Some(session) = self.at_work() else { return };
                let step = session.step.saturating_add_signed(by);
                if (1..=session.step_count()).contains(&step) {
                    session.set_step(step);
                } else {
                    self.scroll(by);
                }
            }
        }
    }

    /// Moves in the screen's list, which in a run is its cases.
    pub(super) fn leap(&mut self, by: isize) {
        if self.screen == Screen::Run { self.change_case(by) } else { self.move_by(by) }
    }

    pub(super) fn page(&mut self, direction: isize) {
        let by = direction * self.geometry.page;
        let has_more_text = matches!(self.screen, Screen::Run | Screen::Healing | Screen::Fleet)
            && self.geometry.text_end > 0;
        if has_more_text { self.scroll(by) } else { self.leap(by) }
    }

    /// Scrolls the main text on screen.
    pub(super) fn scroll(&mut self, by: isize) {
        let (shown, end) = (self.geometry.text_top, self.geometry.text_end);
        let moved = |top: usize| stepped(top.min(end), by, end + 1);
        match (&mut self.overlay, self.screen, &mut self.session) {
            (Some(Overlay::Pager(pager)), ..) => pager.top = moved(pager.top),
            (Some(Overlay::Gallery(gallery)), ..) => gallery.top = moved(gallery.top),
            (None, Screen::Run, Some(session)) => {
                session.scroll = Some(moved(session.scroll.unwrap_or(shown)));
            }
            (None, Screen::Suites, _) => self.suites.top = moved(self.suites.top),
            (None, Screen::Healing, _) => self.healing.top = moved(self.healing.top),
            (None, Screen::Fleet, _) => {
                // At its end, the output follows the job again.
                self.fleet.top = Some(moved(self.fleet.top.unwrap_or(shown)))
                    .filter(|top| *top < end || self.fleet.focus() == Pane::Failures);
            }
            (None, Screen::History, _) if self.quality.is_shown => {
                self.quality.top = moved(self.quality.top);
            }
            (None, Screen::History, _) => self.history.top = moved(self.history.top),
            (None, Screen::Run, None) => {}
        }
    }

    pub(super) fn change_case(&mut self, by: isize) {
        let Some(session) = self.at_work() else { return };
        let row = stepped(session.row(), by, session.listed.len());
        if let Some(id) = session.listed.get(row).copied().filter(|&id| id != session.entry) {
            session.go_to(id, Arrival::ByHand);
        }
    }

    /// The next listed case that is the tester's to take, and that nobody else is on.
    fn next_free(&self, after: Option<EntryId>) -> Option<EntryId> {
        let session = self.session.as_ref()?;
        let run = &session.run;
        run.queue(after).find(|&id| {
            Some(id) != after
                && run.is_ready(id)
                && session.listed.binary_search(&id).is_ok()
                && (run.state(id).is_open_to(&self.me.name) || !session.query.is_empty())
                && !self.board.claims.contains_key(&id)
        })
    }

    pub(super) fn go_to_first_open(&mut self) {
        if let Some(id) = self.next_free(None) {
            self.jump(id, Arrival::InTurn);
        }
    }

    /// Beside agents, the next case is the one that the store keeps for this tester.
    pub(super) fn move_on(&mut self) {
        let Some(session) = &self.session else { return };
        if self.board.agents.is_empty() || !session.query.is_empty() {
            return self.move_on_to(self.next_free(Some(session.entry)));
        }
        let has_plenty =
            session.run.ids().filter(|&id| session.run.is_ready(id)).nth(PLENTY).is_some();
        if let Some(reserved) = self.reserved().filter(|_| has_plenty) {
            return self.move_on_to(Some(reserved));
        }
        let (seat, focus) = (self.sync.seat.clone(), self.focus());
        let take = move |_: &_| Ok(seat.map(|seat| seat.move_on(&focus)).transpose()?.flatten());
        self.hold_for(take, Self::move_on_to);
    }

    fn reserved(&self) -> Option<EntryId> {
        let session = self.session.as_ref()?;
        let is_current = self.sync.reserved_from == Some(session.entry);
        self.board
            .reserved
            .filter(|&id| is_current && id != session.entry && session.run.is_ready(id))
    }

    fn move_on_to(&mut self, next: Option<EntryId>) {
        if let Some(id) = next {
            return self.jump(id, Arrival::InTurn);
        }
        let Some(session) = &self.session else { return };
        let [finalize, review, back] = [Action::Finalize, Action::NextReview, Action::Back]
            .map(|action| self.keys.hint(action));
        let reviews = session.waiting_reviews().len();
        let pending = session.run.totals.pending;
        self.inform(match (pending, reviews) {
            (0, 0) => {
                format!("Every case has a verdict · {finalize} finalizes and writes the reports")
            }
            (1.., _) if !session.query.is_empty() => {
                format!("Nothing is left in this filter · {back} shows all cases")
            }
            (_, 1..) => {
                format!("Nothing is left to test; {reviews} to review · {review} goes there")
            }
            _ => format!("Nothing is left for you; {pending} open with others"),
        });
    }

    pub(super) fn go_to_next_open(&mut self) {
        let Some(session) = &self.session else { return };
        let anyones = || session.run.queue(Some(session.entry)).next();
        self.move_on_to(self.next_free(Some(session.entry)).or_else(anyones));
    }

    pub(super) fn go_to_next_review(&mut self) {
        let Some(session) = &self.session else { return };
        let waiting = session.reviews_by_urgency();
        let here = waiting.iter().position(|choice| choice.target.entry == session.entry);
        match waiting.get(here.map_or(0, |here| (here + 1) % waiting.len())) {
            Some(choice) => self.jump(choice.target.entry, Arrival::ToReview),
            None => self.inform("No verdict waits for review."),
        }
    }

    pub(super) fn toggle_following(&mut self) {
        let Some(session) = &mut self.session else { return };
        if let Some(Following { home: (entry, step), .. }) = session.following.take() {
            session.go_to(entry, Arrival::InTurn);
            session.set_step(step);
        } else if self.board.agents.is_empty() {
            let connect = self.keys.hint(Action::Connect);
            self.inform(format!("No agent is connected · {connect} shows how to connect one"));
        } else {
            session.following =
                Some(Following { agent: None, home: (session.entry, session.step) });
            self.track_agent();
        }
    }

    pub(super) fn toggle_mine(&mut self) {
        let assign = self.keys.hint(Action::Assign);
        let Some(session) = self.at_work() else { return };
        session.set_query(if session.query == MINE { "" } else { MINE });
        if session.matching().is_empty() {
            session.set_query("");
            self.inform(format!("No case is assigned to {} · {assign} assigns", self.me));
        }
    }

    pub(super) fn select(&mut self) {
        match self.screen {
            Screen::Suites => self.suites.select(),
            Screen::Healing => self.healing.select(),
            Screen::Fleet => {}
            Screen::History => self.history.select(),
            Screen::Run => {
                let Some(session) = self.at_work() else { return };
                if !session.selection.remove(&session.entry) {
                    session.selection.insert(session.entry);
                }
                self.change_case(1);
            }
        }
    }

    pub(super) fn select_all(&mut self) {
        match (self.screen, &mut self.session) {
            (Screen::Suites, _) => self.suites.select_listed(),
            (Screen::Healing, _) => self.healing.select_all(),
            (Screen::Run, Some(session)) => {
                let all = session.matching().into_iter().collect();
                session.selection = if session.selection == all { Default::default() } else { all };
            }
            _ => {}
        }
    }
}
