//! `testdeck migrate` copies a Playwright project into the Helix-QA layout.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use super::Context;
use super::output::{table, to_stderr};
use crate::base::error::{IoContext, Result, refuse};
use crate::base::platform::interrupts;
use crate::base::text;
use crate::codegen::migration::{
    self, Action, Conflict, Feature, Integration, Options, REPORT, Report,
};

#[derive(clap::Args)]
pub struct Args {
    /// The Playwright project, which is only read
    #[arg(long, value_name = "DIR")]
    source: PathBuf,
    /// Where the migrated project goes
    #[arg(long, value_name = "DIR")]
    helix: PathBuf,
    /// Show what would be done, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// What to do where another version of a file is there
    #[arg(long, value_enum, default_value_t)]
    conflict: Conflict,
    /// Keep the source's subfolders
    #[arg(long)]
    preserve_tree: bool,
    /// The trackers that an agent is set up for
    #[arg(long, value_enum, default_value_t)]
    integration: Integration,
    /// Add visual regression tests [default: if the source has some]
    #[arg(long, value_enum, value_delimiter = ',')]
    features: Vec<Feature>,
}

pub fn run(cx: &Context, args: Args) -> Result<()> {
    let options = Options {
        source: cx.dir.join(args.source),
        helix: cx.dir.join(args.helix),
        is_dry_run: args.dry_run,
        conflict: args.conflict,
        preserves_tree: args.preserve_tree,
        integration: args.integration,
        features: args.features,
    };

    interrupts::allow_deferring();
    let mut for_all = None;
    let mut ask = |path: &str| overwrites(path, &mut for_all);
    let report = migration::migrate(&options, io::stdin().is_terminal().then_some(&mut ask))?;

    cx.out.show(&report, || listing(&report))?;
    cx.out.remark(match report.dry_run {
        true => "This was a dry run; nothing was written.".into(),
        false => format!("Read {REPORT} in {}, then run `npm install` there.", report.helix),
    });
    Ok(())
}

fn overwrites(path: &str, for_all: &mut Option<bool>) -> Result<bool> {
    loop {
        if let Some(answer) = *for_all {
            return Ok(answer);
        }
        let path = text::one_line(path);
        to_stderr(&format!("{path} differs. Overwrite it? y yes, n no, a all, s skip all, q quit"));
        let mut line = String::new();
        io::stdin().read_line(&mut line).while_trying("read", "standard input".as_ref())?;
        match line.trim().to_lowercase().as_str() {
            "y" | "yes" => return Ok(true),
            "n" | "no" => return Ok(false),
            "a" => *for_all = Some(true),
            "s" => *for_all = Some(false),
            answer if answer == "q" || line.is_empty() => {
                refuse!(ConfirmationRequired, "stopped; nothing was written")
            }
            _ => {}
        }
    }
}

fn listing(report: &Report) -> String {
    let files = report.files.iter().filter(|file| match file.action {
        Action::Created => !file.is_plain_copy(),
        action => action != Action::Unchanged,
    });
    let rows = files.map(|file| {
        let source = file.source.clone().filter(|source| *source != file.path);
        [file.action.name().into(), file.path.clone(), source.unwrap_or_default()]
    });
    let clashes = report.clashes.iter().map(|clash| [clash.path.clone(), clash.sources.join(", ")]);
    let notes = report.left_alone.iter().map(|note| [note.place(), note.why.clone()]);

    let parts = [
        table(["ACTION", "FILE", "FROM"], rows),
        table(["NAME CLASH", "BETWEEN"], clashes),
        table(["LEFT ALONE", "WHY"], notes),
        report.headline(),
    ];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n")
}
