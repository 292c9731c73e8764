//! Keeping the catalogue and the preview in step with the case files.

use super::catalogue::{Catalogue, Group, GroupKind};
use super::messages::Message;
use super::state::{Refresh, Suites};
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, CaseKey};
use crate::manual::runs::access;
use crate::tui::context::{Context, ScreenId};
use crate::tui::widgets::case::{PAST_RESULTS, Sheet};
use crate::tui::worker::Lane;

fn check_files(cx: &mut Context, shown_version: Option<i64>) {
    let refresh = move |ws: &Workspace| {
        cases::refresh(ws)?;
        let has_changed = Some(cases::version(ws)?) != shown_version;
        has_changed.then(|| Catalogue::load(ws)).transpose()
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
            Ok((version, catalogue)) if !catalogue.cases.is_empty() => {
                self.take_catalogue(cx, catalogue);
                check_files(cx, Some(version));
            }
            _ => check_files(cx, None),
        }
    }

    pub(super) fn refresh_catalogue(&mut self, cx: &mut Context) {
        if self.refresh == Refresh::Done {
            self.refresh = Refresh::UnderWay;
            check_files(cx, None);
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

    fn take_catalogue(&mut self, cx: &mut Context, catalogue: Catalogue) {
        self.previewed = None;
        self.is_loaded = true;
        if catalogue == self.catalogue {
            return;
        }
        if let Some(trouble) = &catalogue.trouble {
            cx.warn(trouble);
        }
        self.replace(catalogue);
        cx.needs_draw |= cx.screen == ScreenId::Suites;
    }

    pub(super) fn go_to_case(&mut self, cx: &mut Context, key: &CaseKey, catalogue: Catalogue) {
        self.take_catalogue(cx, catalogue);
        let is_its_suite =
            |group: &Group| group.kind == GroupKind::Suite && group.name == key.suite;
        self.group = self.catalogue.groups.iter().position(is_its_suite).unwrap_or(0);
        self.set_query("");
        self.is_on_cases = self.find(key);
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
            Ok(Message::Preview(case.map(|case| Sheet { case, past, passage: None })))
        });
    }
}
