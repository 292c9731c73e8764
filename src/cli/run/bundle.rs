//! `testdeck run export` and `testdeck run merge` carry runs between machines.

use std::path::PathBuf;

use serde::Serialize;

use super::status::{Overview, headline};
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::cli::Context;
use crate::manual::bundle::{self, Merged};
use crate::manual::runs::{Verdict, lookup};

#[derive(clap::Args)]
pub struct ExportArgs {
    /// A run's id or its first digits [default: the only active run, else the newest]
    run: Option<String>,
    /// [default: a file in .testdeck/bundles/]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct MergeArgs {
    /// Bundles written by `run export`
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn export(cx: &Context, ws: &Workspace, args: ExportArgs) -> Result<()> {
    let run = lookup::load_or_newest(ws, args.run.as_deref())?;
    let path = match args.output {
        Some(path) => cx.destination(&path)?,
        None => bundle::default_path(ws.project(), &run),
    };
    bundle::export(ws, &run, &path)?;
    cx.out.path(&path)
}

#[derive(Serialize)]
struct Shown {
    runs: Vec<MergedRun>,
}

#[derive(Serialize)]
struct MergedRun {
    #[serde(flatten)]
    run: Overview,
    new_events: usize,
    conflicts: Vec<Conflict>,
    #[serde(skip)]
    headline: String,
}

#[derive(Serialize)]
struct Conflict {
    address: String,
    /// Each reads like `failed by Ann`.
    verdicts: Vec<String>,
}

pub fn merge(cx: &Context, ws: &Workspace, args: MergeArgs) -> Result<()> {
    let files: Vec<_> = args.files.iter().map(|file| cx.dir.join(file)).collect();
    let merged = bundle::merge_all(ws, &files)?;

    let shown = Shown { runs: merged.into_iter().map(MergedRun::from).collect() };
    cx.out.show(&shown, || shown.runs.iter().map(MergedRun::text).collect())?;
    if shown.runs.iter().any(|run| !run.conflicts.is_empty()) {
        cx.out.remark("Settle each conflict in the console: y keeps a verdict, x rejects it.");
    }
    Ok(())
}

impl From<Merged> for MergedRun {
    fn from(Merged { run, new_events }: Merged) -> Self {
        let conflicts = run.ids().filter_map(|id| {
            let attempt = &run.state(id).latest;
            let verdicts = [attempt.verdict()?, attempt.rival()?];
            let words =
                |verdict: &Verdict| format!("{} by {}", verdict.outcome.name(), verdict.actor);
            let verdicts = verdicts.map(words).into();
            Some(Conflict { address: run.entry(id).address(), verdicts })
        });
        let conflicts = conflicts.collect();
        Self { run: Overview::of(&run), new_events, conflicts, headline: headline(&run) }
    }
}

impl MergedRun {
    fn text(&self) -> String {
        let news = text::counted(self.new_events, "new event");
        let mut lines = format!("{}\n  {news}\n", self.headline);
        for Conflict { address, verdicts } in &self.conflicts {
            lines += &format!("  conflict: {address} {}\n", verdicts.join(", but "));
        }
        lines
    }
}
