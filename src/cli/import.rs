//! `testdeck import` turns other tools' files into cases.

use std::path::PathBuf;

use super::Context;
use super::progress::Bar;
use crate::base::error::Result;
use crate::base::platform::interrupts;
use crate::manual::import::{self, Line, Progress, Tone};
use crate::services::formats::markdown;
use crate::setup::recognition;
use crate::tui::import_flags::ImportFlags;

#[derive(clap::Args)]
pub struct Args {
    /// Folders, exports, sheets, Markdown, Gherkin, JSON or YAML lists, or SPECTRA's JSON run reports
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Show what would happen, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    flags: ImportFlags,
}

pub fn run(cx: &Context, args: Args) -> Result<()> {
    let project = cx.project()?;
    let ws = recognition::is_set_up(&project)?.then(|| cx.existing_workspace()).transpose()?;
    let files: Vec<_> = args.files.iter().map(|file| cx.dir.join(file)).collect();
    let bar = Bar::default();
    let progress = |Progress { doing, done, total }| bar.show(doing, done, total);
    let import = import::prepare(&project, ws.as_ref(), &files, &args.flags.into(), &progress)?;
    let is_clear = import.questions.is_empty();
    if !args.dry_run {
        import.require_clear()?;
        interrupts::allow_deferring();
        import.apply(&ws.map_or_else(|| cx.open(project), Ok)?, &progress)?;
    }
    drop(bar);

    cx.out.show(&import, || {
        let line =
            |Line(tone, text)| if tone == Tone::Heading { text } else { format!("  {text}") };
        let end = match args.dry_run {
            true => format!("Would import: {}. Nothing was written.", import.tally()),
            false => format!("Imported: {}.", import.tally()),
        };
        markdown::join(import.summary(true).into_iter().map(line).chain(is_clear.then_some(end)))
    })?;
    import.require_clear()
}
