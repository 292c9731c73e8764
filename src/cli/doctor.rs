//! `testdeck doctor` checks a project, and backs up or restores its history.

use std::path::PathBuf;

use serde::Serialize;

use super::{Context, Exit};
use crate::base::error::Result;
use crate::base::text;
use crate::setup::doctor::{self, Finding, Restoration, Status};
use crate::setup::installation::Installation;
use crate::setup::second_copy::Restored;

#[derive(clap::Args)]
pub struct Args {
    /// Only copy the database [default: to a new file in .testdeck/]
    #[arg(long, value_name = "FILE", conflicts_with = "prune_logs")]
    backup: Option<Option<PathBuf>>,
    /// Only remove the logs of jobs that ended this many days ago
    #[arg(long, value_name = "DAYS", num_args = 0..=1, default_missing_value = "14")]
    prune_logs: Option<u32>,
    /// Only bring back runs, evidence and results from their second copy
    #[arg(long, conflicts_with_all = ["backup", "prune_logs"])]
    restore: bool,
}

#[derive(Serialize)]
struct Examined {
    ok: bool,
    checks: Vec<Finding>,
    about: Installation,
}

#[derive(Serialize)]
struct Pruned {
    removed: usize,
}

pub fn run(cx: &Context, args: Args) -> Result<Exit> {
    if args.restore {
        let restoration = doctor::restore(cx.existing_project()?)?;
        cx.out.show(&restoration, || describe(&restoration))?;
        return Ok(Exit::Done);
    }
    if let Some(to) = args.backup {
        cx.out.path(&doctor::back_up(&cx.existing_workspace()?, to.map(|to| cx.dir.join(to)))?)?;
        return Ok(Exit::Done);
    }
    if let Some(days) = args.prune_logs {
        let removed = doctor::prune_logs(&cx.existing_workspace()?, days)?;
        cx.out
            .show(&Pruned { removed }, || format!("removed {}", text::counted(removed, "log")))?;
        return Ok(Exit::Done);
    }

    let project = cx.existing_project()?;
    let checks = doctor::examine(project.clone());
    let ok = doctor::is_healthy(&checks);
    let examined = Examined { ok, checks, about: Installation::of(&project) };
    cx.out.show(&examined, || {
        let findings: String = examined.checks.iter().map(finding_line).collect();
        format!("{findings}\nFor a bug report:\n{}", installation_lines(&examined.about))
    })?;
    Ok(if ok { Exit::Done } else { Exit::Failed })
}

fn finding_line(Finding { check, status, message }: &Finding) -> String {
    let mark = match status {
        Status::Ok => "ok",
        Status::Note => "-",
        Status::Problem => "PROBLEM",
    };
    format!("{mark:<8}{check:<10}{message}\n")
}

fn installation_lines(about: &Installation) -> String {
    let format = about.store.format.map_or("unknown".into(), |format| format.to_string());
    let mut lines = vec![
        ("version", about.version.to_owned()),
        ("system", about.system.clone()),
        ("terminal", about.terminal.clone()),
        ("store", format!("format {format}, {} KiB", about.store.bytes.div_ceil(1024))),
    ];
    lines.extend(about.settings_files.iter().map(|file| ("settings", file.display().to_string())));
    for tool in &about.tools {
        let version = tool.version.as_deref().unwrap_or("version unknown");
        lines.push(("tool", format!("{}: {version}", tool.name)));
    }
    let log = about.log.map(|path| path.display().to_string());
    lines.push(("log", log.unwrap_or_else(|| "off; add --log-file PATH to a command".into())));

    lines.iter().map(|(label, value)| format!("  {label:<10}{value}\n")).collect()
}

fn describe(Restoration { restored, set_aside }: &Restoration) -> String {
    let aside =
        set_aside.as_ref().map(|path| format!("The damaged database is now {}.\n", path.display()));
    let brought_back = match restored {
        nothing if *nothing == Restored::default() => {
            "Nothing was restored: no second copy has anything that this project lacks.".into()
        }
        Restored { runs, other_events, results, evidence_files } => format!(
            "Restored {}, {}, {} and {}.",
            text::counted(*runs, "run"),
            text::counted(*evidence_files, "evidence file"),
            text::counted(*results, "automated result"),
            text::counted(*other_events, "other record"),
        ),
    };
    aside.unwrap_or_default() + &brought_back
}
