//! The Healing screen: the suggestions, and the cursor and selection among them.

use std::collections::BTreeSet;

use image::RgbImage;

use super::{App, stepped};
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::healing::{self, State, Subject, Suggestion, SuggestionId, review};
use crate::manual::evidence::{self, Preview};
use crate::manual::pairing::Screen;
use crate::tui::worker::Lane;

#[derive(Default)]
pub struct Healing {
    /// Kept current on every screen, for the tab.
    pub pending: usize,
    pub all: Vec<Suggestion>,
    pub is_loaded: bool,
    pub is_stale: bool,
    is_loading: bool,
    /// Positions in `all`.
    pub listed: Vec<usize>,
    pub row: usize,
    pub query: String,
    pub selection: BTreeSet<SuggestionId>,
    pub verifying: BTreeSet<SuggestionId>,
    pub is_rerunning: bool,
    /// Approved during a rerun, and so in line for the next.
    pub waiting: Vec<SuggestionId>,
    pub extras: Option<Extras>,
    /// The details' first line.
    pub top: usize,
    previewed: Option<Suggestion>,
}

/// What is read for the suggestion under the cursor only.
pub struct Extras {
    pub id: SuggestionId,
    pub pictures: Vec<(&'static str, RgbImage)>,
    pub reruns: Vec<String>,
}

impl Extras {
    fn load(ws: &Workspace, suggestion: &Suggestion) -> Self {
        let images = match &suggestion.subject {
            Subject::Locator(broken) => vec![("On the page", broken.screenshot.as_ref())],
            Subject::Timing(_) => Vec::new(),
            Subject::Visual(look) => vec![
                ("Baseline", look.baseline.as_ref()),
                ("Now", Some(&look.current)),
                ("Difference", look.difference.as_ref()),
            ],
        };
        let picture = |(name, image): (_, Option<_>)| match evidence::preview(ws.project(), image?)
        {
            Ok(Preview::Image(pixels)) => Some((name, pixels)),
            _ => None,
        };
        let reruns = review::rerun_commands(ws.project(), suggestion);
        Self {
            id: suggestion.id,
            pictures: images.into_iter().filter_map(picture).collect(),
            reruns: reruns.unwrap_or_else(|error| vec![error.message]),
        }
    }
}

fn searchable(suggestion: &Suggestion) -> String {
    let own = [
        suggestion.title(),
        suggestion.proposal(),
        suggestion.grade(),
        suggestion.state.name().into(),
    ];
    let tests = suggestion.tests.iter().map(|test| test.title.clone());
    Vec::from_iter(own.into_iter().chain(suggestion.place()).chain(tests)).join(" ").to_lowercase()
}

impl Healing {
    pub fn unread() -> Self {
        Self { is_stale: true, ..Self::default() }
    }

    pub fn current(&self) -> Option<&Suggestion> {
        self.all.get(*self.listed.get(self.row)?)
    }

    fn rows(&self) -> impl Iterator<Item = &Suggestion> {
        self.listed.iter().map(|&index| &self.all[index])
    }

    /// What a key acts on: the selection as far as it is listed, or else the cursor's row.
    pub fn chosen(&self) -> Vec<Suggestion> {
        match self.selection.is_empty() {
            true => Vec::from_iter(self.current().cloned()),
            false => self.rows().filter(|one| self.selection.contains(&one.id)).cloned().collect(),
        }
    }

    /// Where the cursor goes once those are decided: on down the list, and then round.
    pub fn next_pending(&self, decided: &[SuggestionId]) -> Option<SuggestionId> {
        let onward = self.rows().skip(self.row).chain(self.rows());
        let mut open =
            onward.filter(|one| one.state == State::Pending && !decided.contains(&one.id));
        open.next().map(|one| one.id)
    }

    fn relist(&mut self, keep: Option<SuggestionId>) {
        let query = self.query.to_lowercase();
        let is_listed = |one: &Suggestion| {
            let is_shown =
                one.state != State::Obsolete || Some(one.id) == keep || query.contains("obsolete");
            is_shown && query.split_whitespace().all(|word| searchable(one).contains(word))
        };
        self.listed = (0..self.all.len()).filter(|&index| is_listed(&self.all[index])).collect();
        let row = self.rows().position(|one| Some(one.id) == keep);
        self.row = row.unwrap_or(0);
    }

    /// The cursor goes to `go_to`, or else stays on its suggestion.
    pub fn set(&mut self, all: Vec<Suggestion>, go_to: Option<SuggestionId>) {
        let here = self.current().map(|one| one.id).filter(|_| self.is_loaded);
        let is_pending = |one: &&Suggestion| one.state == State::Pending;
        self.pending = all.iter().filter(is_pending).count();
        self.selection.retain(|&id| all.iter().filter(is_pending).any(|one| one.id == id));
        (self.all, self.is_loaded) = (all, true);
        self.relist(go_to.or(here));
        if go_to.or(here) != here {
            self.top = 0;
        }
    }

    pub fn set_query(&mut self, query: &str) {
        query.clone_into(&mut self.query);
        self.relist(self.current().map(|one| one.id).filter(|_| query.is_empty()));
        self.top = 0;
    }

    pub fn move_by(&mut self, by: isize) {
        self.move_to(self.row.saturating_add_signed(by));
    }

    pub fn move_to(&mut self, row: usize) {
        (self.row, self.top) = (stepped(row, 0, self.listed.len()), 0);
    }

    pub fn select(&mut self) {
        let Some(id) = self.current().filter(|one| one.state == State::Pending).map(|one| one.id)
        else {
            return;
        };
        if !self.selection.remove(&id) {
            self.selection.insert(id);
        }
        self.move_by(1);
    }

    /// Those that can be approved as they are.
    pub fn select_all(&mut self) {
        let all = self.rows().filter(|one| one.is_ready()).map(|one| one.id).collect();
        self.selection = if self.selection == all { BTreeSet::new() } else { all };
    }

    pub fn back(&mut self) {
        if std::mem::take(&mut self.selection).is_empty() {
            self.set_query("");
        }
    }
}

enum News {
    Pending(usize),
    All(Vec<Suggestion>),
}

impl App {
    pub(super) fn load_healing(&mut self) {
        self.load_healing_extras();
        // Busy agents must not keep the console from closing.
        if !self.healing.is_stale || self.healing.is_loading || self.effect.is_some() {
            return;
        }
        (self.healing.is_stale, self.healing.is_loading) = (false, true);
        let is_shown = self.screen == Screen::Healing;
        let read = move |ws: &Workspace| match is_shown {
            true => healing::list(ws).map(News::All),
            false => healing::count_pending(ws).map(News::Pending),
        };
        self.workers.spawn(Lane::Ordered, read, Self::take_healing_news);
    }

    fn take_healing_news(&mut self, news: Result<News>) {
        let board = &mut self.healing;
        board.is_loading = false;
        match news {
            Ok(News::Pending(count)) => {
                self.needs_draw |= std::mem::replace(&mut board.pending, count) != count
            }
            Ok(News::All(all)) if board.is_loaded && all == board.all => {}
            Ok(News::All(all)) => {
                board.set(all, None);
                self.needs_draw = true;
            }
            Err(error) => {
                board.is_loaded = true;
                self.refuse(&error);
            }
        }
    }

    fn load_healing_extras(&mut self) {
        let current = self.healing.current().filter(|_| self.screen == Screen::Healing);
        let wanted = current.filter(|&one| self.healing.previewed.as_ref() != Some(one));
        // A held key passes many rows; only the one that it stops on needs loading.
        let Some(suggestion) = wanted.filter(|_| !self.workers.is_busy(Lane::Reading)).cloned()
        else {
            return;
        };
        self.healing.previewed = Some(suggestion.clone());
        self.spawn(
            Lane::Reading,
            move |ws| Ok(Extras::load(ws, &suggestion)),
            |app, extras| app.healing.extras = Some(extras),
        );
    }
}
