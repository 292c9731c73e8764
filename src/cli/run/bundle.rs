//! `testdeck run export` and `testdeck run merge`

use std::path::PathBuf;

use serde::Serialize;

use super::status::{Overview, headline};
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::cli::Context;
use crate::manual::bundle::{self, Bundle, Merged};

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
    let run = super::load_or_newest(ws, args.run.as_deref())?;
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
    /// Each as `failed by Ann`.
    verdicts: Vec<String>,
}

pub fn merge(cx: &Context, ws: &Workspace, args: MergeArgs) -> Result<()> {
    // One bad file among several must change nothing.
    let bundles = args.files.iter().map(|file| Bundle::open(ws, &cx.dir.join(file)));
    let mut merged: Vec<Merged> = Vec::new();
    for bundle in bundles.collect::<Result<Vec<_>>>()? {
        let Merged { run, new_events } = bundle.merge(ws)?;
        match merged.iter_mut().find(|earlier| earlier.run.id == run.id) {
            Some(same) => *same = Merged { run, new_events: same.new_events + new_events },
            None => merged.push(Merged { run, new_events }),
        }
    }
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
            let verdicts = verdicts.map(|v| format!("{} by {}", v.outcome.name(), v.actor)).into();
            Some(Conflict { address: run.entry(id).address(), verdicts })
        });
        let conflicts = conflicts.collect();
        Self { run: Overview::of(&run), new_events, conflicts, headline: headline(&run) }
    }
}

impl MergedRun {
    fn text(&self) -> String {
        let line =
            |c: &Conflict| format!("  conflict: {} {}\n", c.address, c.verdicts.join(", but "));
        let (news, conflicts) =
            (text::counted(self.new_events, "new event"), self.conflicts.iter());
        format!("{}\n  {news}\n{}", self.headline, conflicts.map(line).collect::<String>())
    }
}
