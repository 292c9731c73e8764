//! `testdeck coverage` imports coverage, and shows what it leaves out.

use serde::Serialize;

use super::results::ImportArgs;
use super::{Context, output};
use crate::analysis::quality::coverage::{Analysis, Query, Tally, analyse, ranges};
use crate::automated::results::{Build, Origin, coverage};
use crate::base::error::Result;
use crate::base::text;

const GAPS_SHOWN: usize = 30;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Read coverage files or folders, such as lcov, Cobertura or JaCoCo; several become one report
    Import(ImportArgs),
    /// List the uncovered lines by function, the most worth testing first
    Show {
        /// Files, folders or globs, from the project's root
        paths: Vec<String>,
        /// Only the lines that have changed since this git ref
        #[arg(long, value_name = "REF")]
        since: Option<String>,
        /// [default: the last with coverage]
        #[arg(long)]
        build: Option<String>,
    },
}

#[derive(Serialize)]
struct Imported {
    #[serde(flatten)]
    totals: coverage::Totals,
    advice: Vec<String>,
    #[serde(flatten)]
    origin: Origin,
}

pub fn run(cx: &Context, command: Command) -> Result<()> {
    let ws = &cx.workspace()?;
    match command {
        Command::Import(args) => {
            let (files, origin) = args.resolve(cx, ws);
            let (totals, advice) = coverage::import(ws, &files, &origin)?;
            let files = text::counted(totals.files, "file");
            let lines = [vec![format!("{totals} in {files}")], advice.clone()].concat();
            cx.out.show(&Imported { totals, advice, origin }, || lines.join("\n"))
        }
        Command::Show { paths, since, build } => {
            let build = build.map(|name| Build::named(Some(&name), None).known_to(ws.project()));
            let analysis = analyse(ws, &Query { build, paths: &paths, since: since.as_deref() })?;
            cx.out.show(&analysis, || for_people(&analysis, since.is_some()))?;
            cx.out.remarks(analysis.caveats());
            Ok(())
        }
    }
}

fn for_people(analysis: &Analysis, only_changes: bool) -> String {
    let rows = analysis.gaps.iter().take(GAPS_SHOWN).map(|gap| {
        let ran = if gap.never_ran { " (never ran)" } else { "" };
        [
            gap.file.clone(),
            gap.function.as_ref().map(|name| format!("{name}{ran}")).unwrap_or_default(),
            gap.complexity.map(|complexity| complexity.to_string()).unwrap_or_default(),
            text::shortened(&ranges(&gap.lines), 60),
        ]
    });

    let mut parts = Vec::new();
    if !analysis.gaps.is_empty() {
        let table = output::table(["FILE", "FUNCTION", "COMPLEXITY", "UNCOVERED"], rows);
        parts.push(table.trim_end().to_owned());
    }
    if analysis.gaps.len() > GAPS_SHOWN {
        parts.push(format!("and {} more; --json has all", analysis.gaps.len() - GAPS_SHOWN));
    }

    let Tally { covered, total, percentage, .. } = analysis.lines;
    let changed = if only_changes { " changed" } else { "" };
    let share = percentage.map(|percentage| format!(" ({percentage}%)")).unwrap_or_default();
    parts.push(format!("{covered} of {total}{changed} lines covered{share} in {}", analysis.build));
    parts.join("\n")
}
