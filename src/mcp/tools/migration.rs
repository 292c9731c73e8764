//! Moving a Playwright project into the Helix-QA layout.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::codegen::migration::{self, Conflict, Feature, Integration, Options, Report};
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::Destroys;
use crate::mcp::tool::{Call, Tool};

/// Each of the reply's three lists may be this large.
const PAGE_BYTES: usize = 11_000;

pub fn tools() -> Vec<Tool> {
    vec![Tool::new(
        "migrate_project",
        Destroys,
        "Copy a Playwright project into the Helix-QA layout: hoist locators, fix imports, and report what was left alone.",
        migrate,
    )]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    /// The project's folder, which is only read
    source: PathBuf,
    /// The new folder
    #[serde(alias = "helix_root")]
    helix: PathBuf,
    #[serde(default)]
    dry_run: bool,
    /// interactive, the default, refuses and names the files that differ
    #[serde(default)]
    conflict: Conflict,
    #[serde(default)]
    preserve_tree: bool,
    #[serde(default)]
    integration: Integration,
    #[serde(default)]
    features: Vec<Feature>,
    /// Into files, clashes and left_alone; page with dry_run
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize)]
struct Reply {
    #[serde(flatten)]
    report: Report,
    next_offset: Option<usize>,
}

/// Where the next page would start if this were the only list.
fn page_end<T: Serialize>(list: &[T], offset: usize) -> Option<usize> {
    Page::within(PAGE_BYTES, list.iter().skip(offset), offset, None).next_offset
}

fn cut_to_page<T>(list: &mut Vec<T>, offset: usize, end: Option<usize>) {
    if let Some(end) = end {
        list.truncate(end);
    }
    list.drain(..offset.min(list.len()));
}

fn migrate(Call { ws, .. }: &Call, args: Args) -> Result<Reply> {
    let options = Options {
        source: ws.project().confine(&args.source)?,
        helix: ws.project().confine(&args.helix)?,
        is_dry_run: args.dry_run,
        conflict: args.conflict,
        preserves_tree: args.preserve_tree,
        integration: args.integration,
        features: args.features,
    };
    let mut report = migration::migrate(&options, None)?;

    // One offset serves all three lists, so the page ends where the first of them is full.
    let offset = args.offset;
    let ends = [
        page_end(&report.files, offset),
        page_end(&report.clashes, offset),
        page_end(&report.left_alone, offset),
    ];
    let next_offset = ends.into_iter().flatten().min();
    cut_to_page(&mut report.files, offset, next_offset);
    cut_to_page(&mut report.clashes, offset, next_offset);
    cut_to_page(&mut report.left_alone, offset, next_offset);
    Ok(Reply { report, next_offset })
}
