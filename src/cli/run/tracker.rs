//! `testdeck run bug` and `testdeck run publish` send results to a tracker.

use std::path::PathBuf;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::project::files::{self, MIB};
use crate::base::workspace::Workspace;
use crate::cli::{Context, actor};
use crate::manual::runs::lookup;
use crate::reports;
use crate::trackers::{self, Destination, Sent, Service};

#[derive(clap::Args)]
pub struct BugArgs {
    /// The case whose latest attempt shows the bug
    case: String,
    /// A run's id or its first digits [default: the only active run, else the newest]
    #[arg(long)]
    run: Option<String>,
    /// File it there, with its evidence; without this, the draft is printed
    #[arg(long, value_name = "TRACKER", ignore_case = true)]
    to: Option<Service>,
    /// File this Markdown instead; its first line is the title
    #[arg(long, value_name = "FILE", requires = "to")]
    draft: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct PublishArgs {
    /// A run's id or its first digits [default: the only active run, else the newest]
    run: Option<String>,
    /// `azure`, a test plan there like `azure:12`, or a Jira issue like `SHOP-12`
    #[arg(long, value_name = "PLACE")]
    to: String,
}

#[derive(Serialize)]
struct Drafted<'a> {
    draft: &'a str,
}

fn show(cx: &Context, sent: &Sent) -> Result<()> {
    cx.out.remarks(&sent.warnings);
    if sent.outcome == trackers::Outcome::Existing {
        cx.out.remark("It was there already.");
    }
    cx.out.show(sent, || sent.link.url.clone())
}

pub fn bug(cx: &Context, ws: &Workspace, args: BugArgs) -> Result<()> {
    let run = lookup::load_or_newest(ws, args.run.as_deref())?;
    let target = run.latest(run.resolve_address(&args.case)?);
    let draft = match &args.draft {
        Some(path) => files::read_text(&cx.dir.join(path), MIB)?,
        None => reports::bug_draft(ws, &run, target)?,
    };
    let Some(service) = args.to else {
        return cx.out.show(&Drafted { draft: &draft }, || draft.clone());
    };

    let file =
        if args.draft.is_some() { trackers::file_bug } else { trackers::file_bug_or_keep_draft };
    show(cx, &file(ws, &actor(ws), service, (&run, target), &draft)?)
}

pub fn publish(cx: &Context, ws: &Workspace, args: PublishArgs) -> Result<()> {
    let run = lookup::load_or_newest(ws, args.run.as_deref())?;
    show(cx, &trackers::publish(ws, &run, &Destination::parse(&args.to)?)?)
}
