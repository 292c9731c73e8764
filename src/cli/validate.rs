//! `testdeck validate` checks the case files.

use serde::Serialize;

use super::{Context, Exit};
use crate::base::error::Result;
use crate::base::text::{self, counted};
use crate::manual::cases::{self, Finding, Validation};

#[derive(clap::Args)]
pub struct Args {
    /// Only this suite
    suite: Option<String>,
    /// Exit 1 on warnings too
    #[arg(long)]
    strict: bool,
}

#[derive(Serialize)]
struct Checked<'a> {
    is_valid: bool,
    #[serde(flatten)]
    validation: &'a Validation,
}

pub fn run(cx: &Context, args: Args) -> Result<Exit> {
    let ws = cx.existing_workspace()?;
    cases::refresh(&ws)?;
    let validation = &crate::replay::validate(&ws, args.suite.as_deref())?;

    let findings = &validation.findings;
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    let line = |finding: &Finding| {
        let severity = if finding.is_error() { "error" } else { "warning" };
        format!("{severity}: {}\n", text::one_line(&finding.to_string()))
    };
    cx.out.show(&Checked { is_valid: validation.is_valid(), validation }, || {
        format!(
            "{}{}, {}, {}",
            findings.iter().map(line).collect::<String>(),
            counted(validation.total_files, "file"),
            counted(errors, "error"),
            counted(findings.len() - errors, "warning")
        )
    })?;
    Ok(if validation.passes(args.strict) { Exit::Done } else { Exit::Failed })
}
