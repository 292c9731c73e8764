//! The Suites screen: browsing the catalogue, and choosing what to run.

use std::collections::BTreeSet;

use super::session::Sheet;
use super::{App, stepped};
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, CaseKey, CaseSummary, Filter, Finding};
use crate::manual::pairing::Screen;
use crate::manual::runs::{Source, history};
use crate::tui::action::Action;
use crate::tui::worker::Lane;

#[derive(Debug, Clone, PartialEq)]
pub enum GroupKind {
    All,
    Suite,
    Selection(Filter),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    pub name: String,
    pub kind: GroupKind,
    pub count: usize,
    pub broken: usize,
}

impl Group {
    fn has(&self, case: &CaseSummary) -> bool {
        match &self.kind {
            GroupKind::All => true,
            GroupKind::Suite => case.key.suite == self.name,
            GroupKind::Selection(filter) => filter.matches(case),
        }
    }
}

#[derive(Default, PartialEq)]
pub struct Catalogue {
    pub cases: Vec<CaseSummary>,
    pub groups: Vec<Group>,
    pub broken: Vec<Finding>,
    /// Why there are no saved selections.
    trouble: Option<String>,
}

impl Catalogue {
    fn load(ws: &Workspace) -> Result<Self> {
        let (cases, broken) = (cases::summaries(ws)?, cases::broken_files(ws)?);
        let mut groups = vec![Group {
            name: "All cases".into(),
            kind: GroupKind::All,
            count: cases.len(),
            broken: 0,
        }];
        groups.extend(cases::suites(ws)?.into_iter().map(|suite| Group {
            name: suite.name,
            kind: GroupKind::Suite,
            count: suite.case_count,
            broken: suite.broken_count,
        }));
        let selections = cases::selections(ws);
        let trouble = selections.as_ref().err().map(|error| error.message.clone());
        groups.extend(selections.unwrap_or_default().into_iter().map(|saved| Group {
            count: cases.iter().filter(|case| saved.filter.matches(case)).count(),
            name: saved.name,
            kind: GroupKind::Selection(saved.filter),
            broken: 0,
        }));
        Ok(Self { cases, groups, broken, trouble })
    }
}

#[derive(Default)]
pub struct Suites {
    pub catalogue: Catalogue,
    pub is_loaded: bool,
    pub group: usize,
    /// Positions in the catalogue.
    pub listed: Vec<usize>,
    pub row: usize,
    pub is_on_cases: bool,
    pub query: String,
    pub selection: BTreeSet<CaseKey>,
    pub preview: Option<Sheet>,
    /// The preview's first line.
    pub top: usize,
    previewed: Option<CaseKey>,
    is_refreshing: bool,
    is_outdated: bool,
}

impl Suites {
    pub fn current(&self) -> Option<&CaseSummary> {
        self.catalogue.cases.get(*self.listed.get(self.row)?)
    }

    pub fn current_group(&self) -> Option<&Group> {
        self.catalogue.groups.get(self.group)
    }

    pub fn current_suite(&self) -> Option<&str> {
        self.current_group()
            .filter(|group| group.kind == GroupKind::Suite)
            .map(|group| &*group.name)
    }

    pub fn suite_names(&self) -> impl Iterator<Item = &str> {
        let suites = self.catalogue.groups.iter().filter(|group| group.kind == GroupKind::Suite);
        suites.map(|group| group.name.as_str())
    }

    fn relist(&mut self) {
        let cases = &self.catalogue.cases;
        let mut listed = cases::search(cases, &self.query);
        listed.retain(|&index| self.current_group().is_some_and(|group| group.has(&cases[index])));
        (self.listed, self.row, self.top) = (listed, 0, 0);
    }

    fn find(&mut self, key: &CaseKey) -> bool {
        let row = self.listed.iter().position(|&index| self.catalogue.cases[index].key == *key);
        self.row = row.unwrap_or(self.row);
        row.is_some()
    }

    /// The cursor stays on its suite and case.
    fn replace(&mut self, catalogue: Catalogue) {
        let (key, row, top) = (self.current().map(|case| case.key.clone()), self.row, self.top);
        let is_same = |group: &Group| {
            self.current_group()
                .is_some_and(|old| (&old.name, &old.kind) == (&group.name, &group.kind))
        };
        self.group = catalogue.groups.iter().position(is_same).unwrap_or(0);
        self.catalogue = catalogue;
        self.relist();
        (self.row, self.top) = (stepped(row, 0, self.listed.len()), top);
        if let Some(key) = key {
            self.find(&key);
        }
    }

    pub fn set_query(&mut self, query: &str) {
        query.clone_into(&mut self.query);
        self.relist();
    }

    pub fn move_by(&mut self, by: isize) {
        let row = if self.is_on_cases { self.row } else { self.group };
        self.move_to(row.saturating_add_signed(by));
    }

    pub fn move_to(&mut self, row: usize) {
        if self.is_on_cases {
            (self.row, self.top) = (stepped(row, 0, self.listed.len()), 0);
        } else {
            self.group = stepped(row, 0, self.catalogue.groups.len());
            self.relist();
        }
    }

    fn listed_keys(&self) -> impl Iterator<Item = &CaseKey> {
        self.listed.iter().map(|&index| &self.catalogue.cases[index].key)
    }

    pub fn select(&mut self) {
        match self.current().map(|case| case.key.clone()) {
            Some(key) if self.is_on_cases => {
                if !self.selection.remove(&key) {
                    self.selection.insert(key);
                }
            }
            _ => self.select_listed(),
        }
        self.move_by(1);
    }

    /// Or deselects them, if all are selected.
    pub fn select_listed(&mut self) {
        let listed: BTreeSet<_> = self.listed_keys().cloned().collect();
        let is_selected = listed.is_subset(&self.selection);
        self.selection =
            if is_selected { &self.selection - &listed } else { &self.selection | &listed };
    }

    pub fn back(&mut self) {
        if !self.query.is_empty() {
            self.set_query("");
        } else if !self.selection.is_empty() {
            self.selection.clear();
        } else {
            self.is_on_cases = false;
        }
    }

    /// What a run would cover now, in words.
    pub fn offer(&self) -> Option<String> {
        if !self.selection.is_empty() {
            return Some(text::counted(self.selection.len(), "selected case"));
        }
        let group = self.current_group().filter(|_| !self.listed.is_empty())?;
        let noun = if self.query.trim().is_empty() { "case" } else { "matching case" };
        let cases = text::counted(self.listed.len(), noun);
        Some(match group.kind {
            GroupKind::All if self.query.trim().is_empty() && self.listed.len() > 1 => {
                format!("all {cases}")
            }
            GroupKind::All => cases,
            _ => format!("{}, {cases}", group.name),
        })
    }

    fn source(&self) -> Option<Source> {
        if !self.selection.is_empty() {
            return Some(Source::Cases(self.selection.iter().cloned().collect()));
        }
        let group = self.current_group().filter(|_| !self.listed.is_empty())?;
        let whole =
            |suites| Source::Suites { suites, filter: Filter::default(), test_ids: Vec::new() };
        Some(match group.kind {
            _ if !self.query.trim().is_empty() => {
                Source::Cases(self.listed_keys().cloned().collect())
            }
            GroupKind::All => whole(self.suite_names().map(Into::into).collect()),
            GroupKind::Suite => whole(vec![group.name.clone()]),
            GroupKind::Selection(_) => Source::Selection(group.name.clone()),
        })
    }
}

impl App {
    /// What is already indexed shows at once, while the files are checked.
    pub(super) fn load_catalogue(&mut self) {
        self.suites.is_refreshing = true;
        let load = |ws: &Workspace| Ok((cases::version(ws)?, Catalogue::load(ws)?));
        self.workers.spawn(Lane::Browsing, load, |app, loaded| {
            let loaded = loaded.ok().filter(|(_, known)| !known.cases.is_empty());
            let version = loaded.map(|(version, catalogue)| {
                app.take_catalogue(catalogue);
                version
            });
            app.check_files(version);
        });
    }

    pub(super) fn refresh_catalogue(&mut self) {
        if std::mem::replace(&mut self.suites.is_refreshing, true) {
            self.suites.is_outdated = true;
        } else {
            self.check_files(None);
        }
    }

    fn check_files(&mut self, shown_version: Option<i64>) {
        let refresh = move |ws: &Workspace| {
            cases::refresh(ws)?;
            (Some(cases::version(ws)?) != shown_version).then(|| Catalogue::load(ws)).transpose()
        };
        self.workers.spawn(Lane::Browsing, refresh, |app, catalogue| {
            match catalogue {
                Ok(None) => {}
                Ok(Some(catalogue)) => app.take_catalogue(catalogue),
                Err(error) => app.refuse(&error),
            }
            (app.suites.is_refreshing, app.suites.is_loaded) = (false, true);
            if std::mem::take(&mut app.suites.is_outdated) {
                app.refresh_catalogue();
            }
        });
    }

    fn take_catalogue(&mut self, catalogue: Catalogue) {
        (self.suites.previewed, self.suites.is_loaded) = (None, true);
        if catalogue == self.suites.catalogue {
            return;
        }
        if let Some(trouble) = &catalogue.trouble {
            self.warn(trouble);
        }
        self.suites.replace(catalogue);
        self.needs_draw |= self.screen == Screen::Suites;
    }

    pub(super) fn reveal_case(&mut self, key: CaseKey) {
        self.hold_for(Catalogue::load, move |app, catalogue| {
            app.take_catalogue(catalogue);
            let groups = &app.suites.catalogue.groups;
            let suite =
                groups.iter().position(|g| g.kind == GroupKind::Suite && g.name == key.suite);
            app.suites.group = suite.unwrap_or(0);
            app.suites.set_query("");
            app.suites.is_on_cases = app.suites.find(&key);
        });
    }

    pub(super) fn load_case_preview(&mut self) {
        let Some(case) = self.suites.current().filter(|_| self.screen == Screen::Suites) else {
            return;
        };
        if self.suites.previewed.as_ref() == Some(&case.key) {
            return;
        }
        let key = case.key.clone();
        self.suites.previewed = Some(key.clone());
        let read = move |ws: &Workspace| {
            let past = ws.store().read(|db| history::results_of(db, &key, 8))?;
            Ok(cases::load(ws, &key)?.map(|case| Sheet { case, past, passage: None }))
        };
        self.spawn(Lane::Reading, read, |app, sheet| app.suites.preview = sheet);
    }

    pub(super) fn forget_case_preview(&mut self) {
        self.suites.previewed = None;
    }

    /// A whole suite that is already being run is continued.
    pub(super) fn start_listed(&mut self) {
        let Some(source) = self.suites.source() else {
            return self.inform(format!(
                "There is nothing to run · {} writes a case",
                self.keys.hint(Action::NewCase)
            ));
        };
        let label = match &source {
            Source::Suites { suites, .. } => suites.join("+"),
            Source::Selection(name) => format!("selection:{name}"),
            _ => return self.start(source),
        };
        let find = move |ws: &Workspace| {
            let active = ws.store().read(history::active)?;
            Ok(active
                .into_iter()
                .find(|run| run.label == label && run.owner == ws.project().user_name()))
        };
        self.hold_for(find, |app, active| match active {
            Some(run) => {
                let finalize = app.keys.hint(Action::Finalize);
                app.inform(format!(
                    "Continuing the run under way · {finalize} ends it, to start anew"
                ));
                app.open_run(run.id);
            }
            None => app.start(source),
        });
    }
}
