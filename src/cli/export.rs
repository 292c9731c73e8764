//! `testdeck export` writes cases or a run's results as a sheet.

use std::io::IsTerminal;
use std::path::PathBuf;

use super::list::FilterArgs;
use super::{Context, output};
use crate::base::error::{Result, refuse};
use crate::base::project::files;
use crate::base::project::secrets::Secrets;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases;
use crate::manual::cases::listing::SuiteScope;
use crate::manual::export::{self, Format, Layout, Table};
use crate::manual::runs::lookup;

#[derive(clap::Args)]
pub struct Args {
    /// Only these suites
    #[arg(value_name = "SUITE")]
    suites: Vec<String>,
    #[command(flatten)]
    filter: FilterArgs,
    /// Export this run's results instead [default: the only active run, else the newest]
    #[arg(long, value_name = "RUN", num_args = 0..=1, conflicts_with_all = ["suites", "FilterArgs", "layout"])]
    run: Option<Option<String>>,
    #[arg(long, value_enum, default_value_t)]
    layout: Layout,
    /// [default: by the extension of --output, else csv]
    #[arg(long)]
    format: Option<Format>,
    /// Write to this file instead of stdout
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn cases_table(
    cx: &Context,
    ws: &Workspace,
    suites: &[String],
    filter: FilterArgs,
    layout: Layout,
) -> Result<Table> {
    cases::refresh(ws)?;
    let scope = SuiteScope::of(ws, suites)?;
    let filter = filter.parse()?;

    let all = cases::summaries(ws)?.into_iter();
    let wanted = all.filter(|case| scope.has(&case.key.suite) && filter.matches(case));
    let keys: Vec<_> = wanted.map(|case| case.key).collect();
    for broken in cases::broken_files(ws)?.iter().filter(|file| scope.has(&file.suite)) {
        cx.out.remark(format!("left out: {broken}"));
    }

    if keys.is_empty() {
        refuse!(NoTestsMatch, "no case matches; widen the filters");
    }
    export::cases(&cases::load_many(ws, &keys)?, layout)
}

pub fn run(cx: &Context, args: Args) -> Result<()> {
    let ws = &cx.existing_workspace()?;
    let is_workbook =
        |path: &PathBuf| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("xlsx"));
    let by_name =
        if args.output.as_ref().is_some_and(is_workbook) { Format::Xlsx } else { Format::Csv };
    let format = args.format.unwrap_or(by_name);

    let table = match args.run {
        Some(run) => {
            let run = lookup::load_or_newest(ws, run.as_deref())?;
            export::results(&run.masked(&Secrets::of(ws.project()))?)
        }
        None => cases_table(cx, ws, &args.suites, args.filter, args.layout)?,
    };
    cx.out.remarks(&table.warnings);

    let bytes = table.encode(format)?;
    match (args.output, std::io::stdout().is_terminal(), format) {
        (Some(path), ..) => {
            let path = cx.destination(&path)?;
            files::write_atomically(&path, bytes)?;
            cx.out.path(&path)
        }
        (None, _, _) if cx.out.json => {
            refuse!(InvalidParams, "with --json, name the file with --output")
        }
        (None, false, _) => output::write(&bytes),
        (None, true, Format::Csv) => {
            output::write(text::printable(&String::from_utf8_lossy(&bytes)).as_bytes())
        }
        (None, true, Format::Xlsx) => refuse!(InvalidParams, "a workbook needs --output FILE.xlsx"),
    }
}
