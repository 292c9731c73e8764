//! Importing from Suites: a path, a preview, then one key.

use clap::Parser;

use super::import_preview::ImportPreview;
use super::messages::{Message, Prompt};
use crate::base::error::{Code, Result};
use crate::base::platform::programs;
use crate::base::workspace::Workspace;
use crate::manual::import::{self, Import, Options};
use crate::manual::{cases, evidence};
use crate::tui::context::{Context, Field};
use crate::tui::import_flags::ImportFlags;

/// What is to be imported, and how.
#[derive(Clone)]
pub struct Asked {
    path: String,
    pub options: Options,
}

impl Asked {
    fn prepare(&self, ws: &Workspace) -> Result<Import> {
        let path = evidence::typed_path(ws.project(), &self.path);
        import::prepare(ws.project(), Some(ws), &[path], &self.options, &|_| {})
    }
}

/// The text is a path as it was typed or dropped, and then the options of `testdeck import`.
fn parse(typed: &str) -> Result<Asked> {
    let (path, options) = typed.split_at(typed.find(" --").unwrap_or(typed.len()));
    let refusal =
        |cause: String| Code::InvalidParams.error(cause.lines().next().unwrap_or_default());
    let words = programs::split(options).map_err(|cause| refusal(cause.to_string()))?;
    let flags = ImportFlags::try_parse_from(words).map_err(|cause| refusal(cause.to_string()))?;
    Ok(Asked { path: path.into(), options: flags.into() })
}

pub fn ask(cx: &mut Context, typed: &str) {
    let field = Field::new(Prompt::Import, "Import a file or a folder", "preview")
        .example("type or drop its path")
        .preface("After the path: --suite, --overwrite, --encoding, --header, --skip, --map");
    cx.ask(field.typed(typed));
}

/// A file that needs more words brings the prompt back with what was typed.
pub fn show_preview(cx: &mut Context, typed: String) {
    cx.hold_for(move |ws| {
        let prepared =
            parse(&typed).and_then(|asked| Ok(ImportPreview::new(asked.prepare(ws)?, asked)));
        Ok(match prepared {
            Ok(preview) => Message::ImportPrepared(Box::new(preview)),
            Err(error) => Message::ImportRefused { typed, error },
        })
    });
}

/// If the file cannot be read that way, the preview stays as it is.
pub fn read_again(cx: &mut Context, asked: Asked) {
    cx.hold_for(move |ws| {
        Ok(Message::ImportPrepared(Box::new(ImportPreview::new(asked.prepare(ws)?, asked))))
    });
}

/// The import is prepared anew, so that a case edited since the preview is not overwritten.
pub fn confirm(cx: &mut Context, asked: Asked) {
    cx.hold_for(move |ws| {
        let import = asked.prepare(ws)?;
        import.apply(ws, &|_| {})?;
        cases::refresh(ws)?;
        let first = import.cases.first().map(|placed| placed.case.key.clone());
        Ok(Message::Imported { tally: import.tally(), first })
    });
}
