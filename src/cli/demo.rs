//! `testdeck demo` writes a sample project, and opens it.

use std::path::PathBuf;

use super::Context;
use crate::base::error::{IoContext, Result};
use crate::base::platform::programs;
use crate::base::project::Project;
use crate::setup::demo;
use crate::tui;

#[derive(clap::Args)]
pub struct Args {
    /// A new or empty folder, or an earlier demo [default: a new temporary folder]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Only write it; do not open the console
    #[arg(long)]
    no_open: bool,
}

pub fn run(cx: &Context, args: Args) -> Result<()> {
    let dir = match args.folder {
        Some(folder) => cx.dir.join(folder),
        None => {
            let dir = tempfile::Builder::new().prefix("testdeck-demo-").tempdir();
            dir.while_trying("write to", &std::env::temp_dir())?.keep()
        }
    };
    let path = demo::prepare(&dir)?.project().root().to_owned();
    if !args.no_open {
        tui::run(Project::discover(&path)?)?;
    }
    cx.out.path(&path)?;
    let quoted = programs::quote(&path.to_string_lossy()).into_owned();
    cx.out.remark(format!("A sample shop with made-up runs. `testdeck -C {quoted}` opens it."));
    Ok(())
}
