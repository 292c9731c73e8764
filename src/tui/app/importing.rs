//! Importing from Suites: a path, a preview, then one key.

use clap::Parser;

use super::reading::{Pager, Paragraph, Topic};
use super::{App, Overlay, Purpose};
use crate::base::error::{Code, Result};
use crate::base::workspace::Workspace;
use crate::manual::evidence;
use crate::manual::import::{self, Import, Line, Options, Tone};
use crate::tui::action::Action;
use crate::tui::import_flags::ImportFlags;
use crate::tui::theme::Role;

const PREVIEWED_CASES: usize = 200;

/// The path as it was typed or dropped, then the options of `testdeck import`.
fn prepare(ws: &Workspace, typed: &str) -> Result<Import> {
    let (path, options) = typed.split_at(typed.find(" --").unwrap_or(typed.len()));
    let refusal =
        |cause: String| Code::InvalidParams.error(cause.lines().next().unwrap_or_default());
    let words = shell_words::split(options).map_err(|cause| refusal(cause.to_string()))?;
    let flags = ImportFlags::try_parse_from(words).map_err(|cause| refusal(cause.to_string()))?;
    let options = Options::from(flags);
    import::prepare(ws.project(), Some(ws), &[evidence::typed_path(ws.project(), path)], &options)
}

fn preview(import: &Import) -> Vec<Paragraph> {
    let mut rows = Vec::new();
    for Line(tone, text) in import.summary() {
        match tone {
            Tone::Heading => rows.extend(Paragraph::heading(text)),
            Tone::Detail => rows.push(Paragraph::new("  ", Role::Text, text)),
            Tone::Warning => rows.push(Paragraph::new("! ", Role::Failed, text)),
        }
    }
    rows.extend(Paragraph::heading("Cases").into_iter().filter(|_| !import.cases.is_empty()));
    for import::Placed { case, .. } in import.cases.iter().take(PREVIEWED_CASES) {
        let steps = crate::base::text::counted(case.steps.len(), "step");
        rows.push(Paragraph::new(
            format!("  {} ", case.key.id),
            Role::Muted,
            format!("{} · {steps}", case.title),
        ));
    }
    let more = import.cases.len().checked_sub(PREVIEWED_CASES).filter(|more| *more > 0);
    rows.extend(more.map(|more| Paragraph::new("  ", Role::Text, format!("and {more} more"))));
    rows
}

impl App {
    pub(super) fn ask_import(&mut self, typed: &str) {
        self.open_editor(Purpose::Import, "Import a file", "type or drop its path");
        self.insert(typed);
        if let Some(editor) = &mut self.editor {
            editor.preface =
                "After the path: --map title=COLUMN, --encoding, --suite, --overwrite".into();
        }
    }

    /// A file that needs more words brings the prompt back with what was typed.
    pub(super) fn preview_import(&mut self, typed: String) {
        self.hold_for(
            |ws| Ok((prepare(ws, &typed), typed)),
            |app, (import, typed)| match import {
                Ok(import) => {
                    let pager = Pager::new(format!("Import: {}", import.tally()), preview(&import));
                    app.overlay = Some(Overlay::Pager(Pager {
                        topic: Some(Topic::Import(typed)),
                        action: Some(Action::Start),
                        ..pager
                    }));
                }
                Err(error) => {
                    app.ask_import(&typed);
                    app.refuse(&error);
                }
            },
        );
    }

    /// It is prepared anew, so that a case edited since the preview is not overwritten.
    pub(super) fn confirm_import(&mut self) {
        let Some(Overlay::Pager(Pager { topic: Some(Topic::Import(typed)), .. })) = &self.overlay
        else {
            return;
        };
        let typed = typed.clone();
        self.overlay = None;
        let apply = move |ws: &Workspace| {
            let import = prepare(ws, &typed)?;
            import.apply(ws)?;
            crate::manual::cases::refresh(ws)?;
            Ok((import.tally(), import.cases.into_iter().next().map(|placed| placed.case.key)))
        };
        self.hold_for(apply, |app, (tally, first)| {
            app.inform(format!("Imported: {tally}"));
            if let Some(key) = first {
                app.reveal_case(key);
            }
        });
    }
}
