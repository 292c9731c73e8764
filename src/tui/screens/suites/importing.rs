//! Importing from Suites: a path, a preview, then one key.

use clap::Parser;

use super::messages::{Message, Prompt};
use crate::base::error::{Code, Result};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::import::{self, Import, Line, Options, Tone};
use crate::manual::{cases, evidence};
use crate::tui::action::Action;
use crate::tui::context::{Context, Field, Pager, Paragraph, Request};
use crate::tui::import_flags::ImportFlags;
use crate::tui::routing::Routed;
use crate::tui::theme::Role;

const PREVIEWED_CASES: usize = 200;

/// The text is a path as it was typed or dropped, and then the options of `testdeck import`.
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
        let steps = text::counted(case.steps.len(), "step");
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

pub fn ask(cx: &mut Context, typed: &str) {
    let field = Field::new(Prompt::Import, "Import a file", "preview")
        .example("type or drop its path")
        .preface("After the path: --map title=COLUMN, --encoding, --suite, --overwrite");
    cx.ask(field.typed(typed));
}

/// A file that needs more words brings the prompt back with what was typed.
pub fn show_preview(cx: &mut Context, typed: String) {
    cx.hold_for(move |ws| -> Result<Routed> {
        Ok(match prepare(ws, &typed) {
            Ok(import) => {
                let pager = Pager::new(format!("Import: {}", import.tally()), preview(&import));
                Request::Read(pager.confirming(Action::Start, Message::ConfirmImport(typed))).into()
            }
            Err(error) => Message::ImportRefused { typed, error }.into(),
        })
    });
}

/// The import is prepared anew, so that a case edited since the preview is not overwritten.
pub fn confirm(cx: &mut Context, typed: String) {
    cx.hold_for(move |ws| {
        let import = prepare(ws, &typed)?;
        import.apply(ws)?;
        cases::refresh(ws)?;
        let first = import.cases.first().map(|placed| placed.case.key.clone());
        Ok(Message::Imported { tally: import.tally(), first })
    });
}
