//! Texts to read at length: help, docs, the audit trail, comparisons.

use std::cell::RefCell;

use ratatui::text::Line;

use super::{App, Overlay};
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::docs::{self, Passage};
use crate::manual::pairing::Screen;
use crate::manual::runs::history::{self, RunSummary};
use crate::manual::runs::{self, RunId, Status};
use crate::reports;
use crate::services::formats::markdown;
use crate::tui::action::{Action, Context, Scope};
use crate::tui::theme::Role;
use crate::tui::view::{activity, format, marks};

const ACTIVITY_ROWS: usize = 2000;

/// Text that wraps beside its lead.
pub struct Paragraph {
    pub lead: (String, Role),
    pub text: (String, Role),
}

impl Paragraph {
    pub fn new(lead: impl Into<String>, lead_role: Role, text: impl Into<String>) -> Self {
        Self { lead: (lead.into(), lead_role), text: (text.into(), Role::Text) }
    }

    fn styled(text: impl Into<String>, role: Role) -> Self {
        Self { lead: (String::new(), role), text: (text.into(), role) }
    }

    fn plain(text: impl Into<String>) -> Self {
        Self::styled(text, Role::Text)
    }

    /// After an empty line.
    pub fn heading(text: impl Into<String>) -> [Self; 2] {
        [Self::plain(""), Self::styled(text, Role::Strong)]
    }
}

/// What a pager's own action acts on.
pub enum Topic {
    /// As it was typed.
    Import(String),
    /// By its id.
    Stored(String),
}

pub struct Pager {
    pub title: String,
    pub paragraphs: Vec<Paragraph>,
    pub top: usize,
    /// What opens outside, from the project's root.
    pub file: Option<String>,
    /// Offered in the footer.
    pub action: Option<Action>,
    pub topic: Option<Topic>,
    /// For one width, since a long text is slow to wrap.
    pub wrapped: RefCell<(u16, Vec<Line<'static>>)>,
}

impl Pager {
    pub fn new(title: impl Into<String>, paragraphs: impl IntoIterator<Item = Paragraph>) -> Self {
        let paragraphs = paragraphs.into_iter().skip_while(|p| p.text.0.is_empty()).collect();
        Self {
            title: title.into(),
            paragraphs,
            top: 0,
            file: None,
            action: None,
            topic: None,
            wrapped: RefCell::default(),
        }
    }
}

fn compared(case: &reports::Compared) -> Paragraph {
    let (mark, role) = marks::of(case.after.unwrap_or(Status::Pending));
    let remarks = [
        (case.is_unconfirmed, " · an agent's, unconfirmed"),
        (case.in_conflict, " · in conflict"),
        (case.is_edited, " · edited since"),
    ];
    let remarks: String = remarks.into_iter().filter_map(|(is, text)| is.then_some(text)).collect();
    Paragraph::new(format!("{mark} "), role, format!("{} {}{remarks}", case.address, case.title))
}

impl App {
    fn read(&mut self, pager: Pager) {
        // Its end is known once it is drawn; keys typed before that must still scroll it.
        self.geometry.text_end = usize::MAX - 1;
        self.overlay = Some(Overlay::Pager(pager));
    }

    pub(super) fn read_help(&mut self) {
        let offered =
            Action::ALL.iter().filter(|action| action.scope().covers(Context::Screen(self.screen)));
        let (general, here): (Vec<Action>, Vec<_>) =
            offered.partition(|a| a.scope() == Scope::Everywhere);
        let row = |keys: &str, meaning: &str| {
            Paragraph::new(format!("{keys:<12} "), Role::Accent, meaning)
        };
        let keys = |action: Action| match self.keys.keys(action) {
            [first, second, ..] => row(&format!("{first} {second}"), action.meaning()),
            _ => row(&self.keys.hint(action), action.meaning()),
        };
        let editing = [
            ("Enter", "Save"),
            ("Alt-Enter", "Break the line; so does Ctrl-J"),
            ("Esc", "Leave, and keep the draft with its case"),
        ];
        let mut rows = Vec::from(Paragraph::heading(format::screen_name(self.screen)));
        rows.extend(here.into_iter().map(keys));
        rows.extend(
            Paragraph::heading("Everywhere").into_iter().chain(general.into_iter().map(keys)),
        );
        rows.extend(Paragraph::heading("While writing"));
        rows.extend(editing.map(|(keys, meaning)| row(keys, meaning)));
        rows.extend(Paragraph::heading("Marks"));
        rows.extend(
            marks::MARKS
                .map(|(mark, meaning)| Paragraph::new(format!("{:<12} ", mark.0), mark.1, meaning)),
        );
        self.read(Pager::new("Help", rows));
    }

    pub(super) fn read_connecting(&mut self) {
        let command = |line: &str| Paragraph {
            lead: ("  ".into(), Role::Text),
            text: (line.into(), Role::Accent),
        };
        let mut rows = vec![
            Paragraph::plain("In the project's folder, name your agent's client, then restart it:"),
            command("testdeck init --agent claude"),
            Paragraph::styled("  or cursor, vscode, windsurf, roo, codex", Role::Muted),
        ];
        rows.extend(Paragraph::heading("Any other MCP client"));
        rows.extend([
            Paragraph::plain("On stdio, whether or not the console is open:"),
            command("testdeck mcp"),
        ]);
        if let Some(url) = &self.http_url {
            rows.push(Paragraph::plain("Over HTTP, with the bearer token in .testdeck/mcp-token:"));
            rows.push(command(url));
        }
        self.read(Pager::new("Connect an agent", rows));
    }

    pub(super) fn read_activity(&mut self) {
        let run = self.session.as_ref().map(|session| &session.run);
        let rows = activity::rows(self, run, ACTIVITY_ROWS, None);
        if rows.is_empty() {
            return self.inform("Nothing has happened yet.");
        }
        self.read(Pager {
            top: usize::MAX,
            action: Some(Action::Answer),
            ..Pager::new("Activity", rows)
        });
    }

    pub(super) fn read_problems(&mut self) {
        let broken = &self.suites.catalogue.broken;
        let Some(first) = broken.first() else {
            return self.inform("Every case file can be read.");
        };
        let rows = broken.iter().flat_map(|finding| {
            let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
            Paragraph::heading(format!("{}{line}", finding.path)).into_iter().chain([
                Paragraph::new("✗ ", Role::Failed, &finding.message),
                Paragraph::new("→ ", Role::Accent, &finding.remedy),
            ])
        });
        let pager = Pager::new(text::counted(broken.len(), "broken file"), rows);
        self.read(Pager { file: Some(first.path.clone()), ..pager });
    }

    /// Without a reference to follow, it searches.
    pub(super) fn read_docs(&mut self) {
        let in_run = self.session.as_ref().filter(|_| self.screen == Screen::Run);
        let entry = in_run.map(|session| session.run.entry(session.entry).clone());
        let listed = self.suites.current().filter(|_| self.screen == Screen::Suites);
        let key = listed.map(|case| case.key.clone());
        let look_up = move |ws: &Workspace| {
            let case = match (entry, key) {
                (Some(entry), _) => Some(ws.store().read(|db| runs::snapshots::case(db, &entry))?),
                (None, Some(key)) => crate::manual::cases::load(ws, &key)?,
                (None, None) => None,
            };
            let references = case.iter().flat_map(|case| &case.source_refs);
            Ok(references.map(|reference| docs::passage(ws, reference)).collect::<Vec<_>>())
        };
        self.hold_for(look_up, |app, passages| match passages.is_empty() {
            true => app.ask_docs(),
            false => app.read_passages(passages),
        });
    }

    pub(super) fn read_best_passage(&mut self, query: String) {
        let search = move |ws: &Workspace| match docs::search(ws, &query, 1)?.pop() {
            Some(hit) => Ok(hit.passage),
            None => refuse!(FileNotFound, "the docs have nothing on `{query}`"),
        };
        self.hold_for(search, |app, passage| app.read_passages(vec![Ok(passage)]));
    }

    pub(super) fn read_passages(&mut self, passages: Vec<Result<Passage>>) {
        let file = passages.iter().flatten().next().map(|passage| passage.path.clone());
        let mut rows = Vec::new();
        for passage in passages {
            rows.push(Paragraph::plain(""));
            match passage {
                Err(error) => rows.push(Paragraph::new("✗ ", Role::Failed, error.message)),
                Ok(Passage { path, heading, line, text }) => {
                    rows.push(Paragraph::styled(format!("{path}:{line}"), Role::Muted));
                    rows.extend(heading.map(|heading| Paragraph::styled(heading, Role::Accent)));
                    let role =
                        |line: &str| if line.starts_with('#') { Role::Strong } else { Role::Text };
                    rows.extend(
                        markdown::unwrapped(&text)
                            .iter()
                            .map(|line| Paragraph::styled(line, role(line))),
                    );
                }
            }
        }
        self.read(Pager { file, action: Some(Action::SearchDocs), ..Pager::new("Docs", rows) });
    }

    pub(super) fn read_audit(&mut self, id: RunId) {
        self.hold_for(
            move |ws| runs::load(ws, id),
            |app, run| {
                let rows = reports::audit(&run).into_iter().map(|row| {
                    let when = format::time(&app.zone, row.at, "%b %d %H:%M:%S ");
                    let (end, role) =
                        if row.is_undone { (" (undone)", Role::Muted) } else { ("", Role::Text) };
                    Paragraph {
                        lead: (when, Role::Muted),
                        text: (format!("{} {}{end}", row.actor, row.text), role),
                    }
                });
                let pager = Pager::new(
                    format!("Audit trail of {}", format::run_title(&run.summary())),
                    rows,
                );
                app.read(Pager { action: Some(Action::ExportAudit), ..pager });
            },
        );
    }

    pub(super) fn read_comparison(&mut self, run: RunSummary) {
        let selected =
            self.history.selected.filter(|&id| self.screen == Screen::History && id != run.id);
        let select = self.keys.hint(Action::Select);
        let compare = move |ws: &Workspace| {
            let run = runs::load(ws, run.id)?;
            let Some(other) = selected.or(ws.store().read(|db| history::previous(db, &run))?)
            else {
                refuse!(
                    RunNotFound,
                    "no earlier run covers the same; in History, {select} selects one to compare with"
                );
            };
            let mut both = [runs::load(ws, other)?, run];
            both.sort_by_key(|run| run.started_at);
            Ok((reports::compare(&both[0], &both[1]), both.map(|run| run.summary())))
        };
        self.hold_for(compare, |app, (comparison, both)| {
            let side = |(name, run): (&str, &RunSummary)| {
                let when = format::time(&app.zone, run.started_at, "%b %d %H:%M");
                Paragraph::new(name, Role::Muted, format!("{} · {when}", format::run_title(run)))
            };
            let mut rows: Vec<_> =
                ["Before  ", "After   "].into_iter().zip(&both).map(side).collect();
            for (name, cases) in comparison.groups() {
                rows.extend(Paragraph::heading(format!("{name}: {}", cases.len())));
                rows.extend(cases.iter().map(compared));
            }
            let reports::Comparison { unchanged, not_comparable, .. } = comparison;
            rows.extend(Paragraph::heading(format!("Passed in both: {unchanged}")));
            rows.push(Paragraph::styled(format!("Not comparable: {not_comparable}"), Role::Muted));
            app.read(Pager::new("Comparison", rows));
        });
    }
}
