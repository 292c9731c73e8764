//! `testdeck heal check` checks locators against saved pages.

use std::path::PathBuf;

use serde::Serialize;

use super::list;
use crate::base::error::{IoContext, Result};
use crate::base::platform::paths::canonical;
use crate::cli::{Context, Exit};
use crate::healing::Summary;
use crate::healing::check::{self, Checked};

#[derive(clap::Args)]
pub struct Args {
    /// The page as it was: an HTML file, or a folder of them
    #[arg(long, value_name = "HTML")]
    old: PathBuf,
    /// The page as it is. In folders, files of the same name are compared
    #[arg(long, value_name = "HTML")]
    new: PathBuf,
    /// TypeScript, JavaScript or Python files, or folders of them
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    checked: &'a Checked,
    suggestions: Vec<Summary>,
}

pub fn run(cx: &Context, args: Args) -> Result<Exit> {
    let absolute = |path: &PathBuf| canonical(&cx.dir.join(path)).while_trying("read", path);
    let sources = args.sources.iter().map(absolute).collect::<Result<Vec<_>>>()?;
    let old = absolute(&args.old)?;
    let new = absolute(&args.new)?;
    let checked = check::check(&cx.open(cx.project()?)?, &old, &new, &sources)?;
    let shown = Shown {
        checked: &checked,
        suggestions: checked.suggestions.iter().map(Summary::of).collect(),
    };

    cx.out.show(&shown, || {
        let Checked { working, broken, drifted, skipped, .. } = &checked;
        let drifted = if *drifted > 0 { format!(" {drifted} drifted,") } else { String::new() };
        let mut lines =
            vec![format!("{working} working, {broken} broken,{drifted} {} skipped", skipped.len())];
        if !shown.suggestions.is_empty() {
            lines.push(list::text(&shown.suggestions));
        }
        lines.extend(skipped.iter().map(|skip| format!("skipped  {}: {}", skip.place, skip.why)));
        lines.join("\n")
    })?;

    if !shown.suggestions.is_empty() {
        cx.out.remark(list::WHERE_TO_REVIEW);
    }
    Ok(match (checked.broken, checked.working + checked.drifted) {
        (0, 0) => Exit::NoTests,
        (0, _) => Exit::Done,
        _ => Exit::Failed,
    })
}
