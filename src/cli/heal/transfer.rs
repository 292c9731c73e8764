//! `testdeck heal export` and `testdeck heal import` carry healing data between checkouts.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::text::counted;
use crate::cli::Context;
use crate::healing::transfer::{self, Carried};

#[derive(clap::Args)]
pub struct ExportArgs {
    /// The file to write
    #[arg(default_value = "testdeck-healing.json")]
    file: PathBuf,
}

#[derive(clap::Args)]
pub struct ImportArgs {
    /// A file written by `heal export`
    #[arg(default_value = "testdeck-healing.json")]
    file: PathBuf,
}

fn listed(carried: &Carried) -> String {
    format!(
        "{}, {}, {} and {}",
        counted(carried.fingerprints, "fingerprint"),
        counted(carried.baselines, "baseline"),
        counted(carried.suggestions, "suggestion"),
        counted(carried.rejections, "rejection")
    )
}

pub fn export(cx: &Context, args: ExportArgs) -> Result<()> {
    let carried = transfer::export(&cx.existing_workspace()?, &cx.destination(&args.file)?)?;
    cx.out.show(&carried, || format!("{}: {}", args.file.display(), listed(&carried)))
}

pub fn import(cx: &Context, args: ImportArgs) -> Result<()> {
    let carried = transfer::import(&cx.open(cx.project()?)?, &cx.dir.join(args.file))?;
    cx.out.show(&carried, || format!("New: {}", listed(&carried)))
}
