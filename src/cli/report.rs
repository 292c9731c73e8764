//! `testdeck report` prints or writes a run's report.

use std::path::{Path, PathBuf};

use super::{Context, output};
use crate::base::error::Result;
use crate::base::project::files;
use crate::manual::runs::lookup;
use crate::reports::{self, Format, ReportFiles};

#[derive(clap::Args)]
pub struct Args {
    /// A run's id or its first digits [default: the only active run, else the newest]
    run: Option<String>,
    /// [default: by the extension of --output, else json with --json, else markdown]
    #[arg(long)]
    format: Option<FormatArg>,
    /// Write to this file instead of stdout
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write every format to .testdeck/reports/, as finalizing does
    #[arg(long, conflicts_with_all = ["format", "output"])]
    all: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FormatArg {
    Html,
    #[value(alias = "md")]
    Markdown,
    Json,
    Junit,
}

impl From<FormatArg> for Format {
    fn from(format: FormatArg) -> Self {
        match format {
            FormatArg::Html => Self::Html,
            FormatArg::Markdown => Self::Markdown,
            FormatArg::Json => Self::Json,
            FormatArg::Junit => Self::Junit,
        }
    }
}

pub fn run(cx: &Context, args: Args) -> Result<()> {
    let ws = &cx.existing_workspace()?;
    let run = lookup::load_or_newest(ws, args.run.as_deref())?;
    if args.all {
        let files = reports::write_all(ws, &run)?;
        return cx.out.show(&files, || listing(&files));
    }

    let usual = if cx.out.json { Format::Json } else { Format::Markdown };
    let named = args.output.as_deref().and_then(by_extension);
    let report = reports::render(ws, &run, args.format.map(Into::into).or(named).unwrap_or(usual))?;
    let Some(path) = args.output else { return output::write(report.as_bytes()) };
    let path = cx.destination(&path)?;
    files::write_atomically(&path, report)?;
    cx.out.path(&path)
}

fn by_extension(path: &Path) -> Option<Format> {
    let extension = path.extension()?;
    Format::ALL.into_iter().find(|format| extension.eq_ignore_ascii_case(format.extension()))
}

pub fn listing(files: &ReportFiles) -> String {
    let paths = [&files.html, &files.markdown, &files.json, &files.junit];
    paths.map(|path| path.display().to_string()).join("\n")
}
