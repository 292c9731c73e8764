//! `testdeck heal list` prints the suggestions.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::text::one_line;
use crate::cli::Context;
use crate::healing::{self, State, Summary, Verification};

pub const WHERE_TO_REVIEW: &str = "To review them, open `testdeck` and press 4.";

#[derive(clap::Args)]
pub struct Args {
    /// Also those that are approved, rejected or obsolete
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
struct Shown {
    suggestions: Vec<Summary>,
}

pub fn run(cx: &Context, args: Args) -> Result<()> {
    let ws = cx.existing_workspace()?;
    let all =
        if args.all { healing::list(&ws)? } else { healing::list_in(&ws, State::Pending, None)? };
    let shown = Shown { suggestions: all.iter().map(Summary::of).collect() };
    cx.out.show(&shown, || text(&shown.suggestions))?;
    if all.is_empty() {
        cx.out.remark("No suggestions. `testdeck heal exec -- npx playwright test` looks for broken locators.");
    }
    Ok(())
}

/// Each gets several lines, since selectors are too long for a table.
pub fn text(suggestions: &[Summary]) -> String {
    let lines = |summary: &Summary| {
        let place =
            summary.file.as_ref().zip(summary.line).map(|(file, line)| format!("  {file}:{line}"));
        let state = match (summary.state, &summary.verification) {
            (State::Pending, _) => String::new(),
            (_, Some(Verification::Verified { .. })) => "  (approved, verified)".into(),
            (_, Some(Verification::NotVerified { .. })) => "  (approved, not verified)".into(),
            (state, None) => format!("  ({})", state.name()),
        };
        let subject = one_line(&summary.subject);
        let proposal = one_line(&summary.proposal);
        let finding = summary.finding.as_ref().filter(|_| summary.new_selector.is_some());
        let finding =
            finding.map(|finding| format!("\n{:7}  {}", "", one_line(finding))).unwrap_or_default();
        format!(
            "{:>7}  {subject}{}{state}{finding}\n{:7}  → {proposal}",
            summary.grade,
            place.unwrap_or_default(),
            ""
        )
    };
    Vec::from_iter(suggestions.iter().map(lines)).join("\n")
}
