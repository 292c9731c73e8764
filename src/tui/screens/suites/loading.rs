//! Keeping the catalogue and the preview in step with the case files.

use std::collections::HashMap;

use super::catalogue::{Catalogue, LastResults};
use super::messages::Message;
use super::state::{Refresh, Suites};
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, CaseKey};
use crate::manual::runs::{Outcome, access};
use crate::tui::context::{Context, Request, ScreenId};
use crate::tui::widgets::case::{PAST_RESULTS, Sheet};
use crate::tui::worker::Lane;

/// A search that is under way needs its index at once, to keep its list and cursor.
pub fn load_for(ws: &Workspace, is_searching: bool) -> Result<Catalogue> {
    let catalogue = Catalogue::load(ws)?;
    if is_searching {
        catalogue.library.index(ws)?;
    }
    Ok(catalogue)
}

fn check_files(cx: &mut Context, shown_version: Option<i64>, is_searching: bool) {
    let refresh = move |ws: &Workspace| {
        cases::refresh(ws)?;
        let has_changed = Some(cases::version(ws)?) != shown_version;
        has_changed.then(|| load_for(ws, is_searching)).transpose()
    };
    cx.spawn_quietly(Lane::Browsing, refresh, Message::Checked);
}

/// Reads the catalogue anew, and then puts the cursor on the case.
pub fn reveal(cx: &mut Context, key: CaseKey) {
    cx.hold_for(move |ws| Ok(Message::Reveal(key, Catalogue::load(ws)?)));
}

impl Suites {
    /// What is already indexed shows at once, while the files are checked.
    pub(super) fn load_catalogue(&mut self, cx: &mut Context) {
        self.refresh = Refresh::UnderWay;
        let load = |ws: &Workspace| Ok((cases::version(ws)?, Catalogue::load(ws)?));
        cx.spawn_quietly(Lane::Browsing, load, Message::Indexed);
    }

    pub(super) fn take_indexed(&mut self, cx: &mut Context, indexed: Result<(i64, Catalogue)>) {
        match indexed {
            Ok((version, catalogue)) if !catalogue.cases().is_empty() => {
                self.take_catalogue(cx, catalogue);
                check_files(cx, Some(version), false);
            }
            _ => check_files(cx, None, false),
        }
    }

    pub(super) fn refresh_catalogue(&mut self, cx: &mut Context) {
        if self.refresh == Refresh::Done {
            self.refresh = Refresh::UnderWay;
            check_files(cx, None, !self.query.is_empty());
        } else {
            self.refresh = Refresh::Outdated;
        }
    }

    pub(super) fn take_checked(&mut self, cx: &mut Context, checked: Result<Option<Catalogue>>) {
        match checked {
            Ok(None) => {}
            Ok(Some(catalogue)) => self.take_catalogue(cx, catalogue),
            Err(error) => cx.refuse(&error),
        }
        self.is_loaded = true;
        if std::mem::take(&mut self.refresh) == Refresh::Outdated {
            self.refresh_catalogue(cx);
        }
    }

    pub(super) fn take_catalogue(&mut self, cx: &mut Context, catalogue: Catalogue) {
        self.previewed = None;
        self.is_loaded = true;
        if let Some(trouble) =
            catalogue.trouble.as_ref().filter(|_| catalogue.trouble != self.catalogue.trouble)
        {
            cx.warn(trouble);
        }
        let old = &self.catalogue;
        let looks_as_before = self.query.is_empty()
            && old.cases() == catalogue.cases()
            && old.groups == catalogue.groups
            && old.broken == catalogue.broken;
        self.replace(catalogue);
        cx.send(Request::TellOfChangedCases);
        cx.needs_draw |= cx.screen == ScreenId::Suites && !looks_as_before;
    }

    pub(super) fn go_to_case(&mut self, cx: &mut Context, key: &CaseKey, catalogue: Catalogue) {
        self.take_catalogue(cx, catalogue);
        self.query.clear();
        self.go_to_suite(&key.suite);
        self.is_on_cases = self.find(key);
    }

    /// The index is built once the cases are in sight, so that it is there for the first search.
    pub(super) fn load_index(&mut self, cx: &mut Context) {
        let is_wanted =
            self.awaits_index() || (cx.screen == ScreenId::Suites && self.refresh == Refresh::Done);
        if is_wanted
            && self.catalogue.library.ready_index().is_none()
            && !std::mem::replace(&mut self.is_index_asked_for, true)
        {
            let library = self.catalogue.library.clone();
            cx.spawn_quietly(
                Lane::Browsing,
                move |ws| library.index(ws).map(drop),
                Message::SearchReady,
            );
        }
    }

    pub(super) fn take_index(&mut self, cx: &mut Context, built: Result<()>) {
        if let Err(error) = built {
            self.is_index_asked_for = !self.awaits_index();
            self.query.clear();
            return cx.refuse(&error);
        }
        if !self.query.is_empty() {
            self.relist();
            cx.needs_draw = true;
        }
    }

    pub(super) fn load_results(&mut self, cx: &mut Context) {
        if cx.screen == ScreenId::Suites && self.results_reload.begin() {
            cx.spawn_quietly(Lane::Browsing, access::last_outcomes, Message::Results);
        }
    }

    pub(super) fn take_results(
        &mut self,
        cx: &mut Context,
        outcomes: Result<HashMap<CaseKey, Outcome>>,
    ) {
        self.results_reload.end();
        match outcomes {
            Ok(outcomes) if outcomes == self.results.of_cases => {}
            Ok(outcomes) => {
                self.results = LastResults::new(outcomes, &self.catalogue);
                cx.needs_draw = true;
            }
            Err(error) => cx.refuse(&error),
        }
    }

    pub(super) fn load_preview(&mut self, cx: &mut Context) {
        let Some(case) = self.current().filter(|_| cx.screen == ScreenId::Suites) else { return };
        if self.previewed.as_ref() == Some(&case.key) {
            return;
        }
        let key = case.key.clone();
        self.previewed = Some(key.clone());
        cx.spawn(Lane::Reading, move |ws| {
            let past = access::past_results(ws, &key, PAST_RESULTS)?;
            let case = cases::load(ws, &key)?;
            Ok(Message::Preview(case.map(|case| Sheet { past, ..Sheet::of(case) })))
        });
    }
}
