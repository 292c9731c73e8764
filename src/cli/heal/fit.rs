//! `testdeck heal fit` fits the ranking's weights to labelled pages.

use std::io::BufReader;
use std::path::PathBuf;

use serde::Serialize;

use super::json_lines::each_line;
use crate::base::error::{Error, Result};
use crate::base::project::files::{self, MIB};
use crate::cli::{Context, output};
use crate::healing::fitting;

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds pairs.jsonl.gz
    data: PathBuf,
    /// Write the weights here
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(cx: &Context, args: Args) -> Result<()> {
    let path = cx.dir.join(args.data).join("pairs.jsonl.gz");
    let lines = BufReader::new(flate2::read::GzDecoder::new(files::open(&path, 1024 * MIB)?));
    let mut sites = Vec::new();
    each_line(lines, &path, |site| {
        sites.push(site);
        Ok(())
    })?;
    let fitted = fitting::fit(&sites);
    if let Some(output) = args.output {
        files::write_atomically(&cx.destination(&output)?, pretty(&fitted.weights)?)?;
    }
    output::write(pretty(&fitted)?.as_bytes())
}

fn pretty(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value).map_err(Error::internal)? + "\n")
}
