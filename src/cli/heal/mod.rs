//! Dispatches the subcommands of `testdeck heal`.

mod ask;
mod check;
mod exec;
mod fit;
mod json_lines;
mod list;
mod rank;
mod transfer;

use clap::Subcommand;

use super::{Context, Exit};
use crate::base::error::Result;

#[derive(Subcommand)]
pub enum Command {
    /// Run Playwright Test or cucumber-js with healing; exits 5 if a test passed only through it
    Exec(exec::Args),
    /// Check the locators in source files against saved old and new HTML; exits 1 on broken ones
    Check(check::Args),
    /// List the suggestions that wait for review
    List(list::Args),
    /// Have your configured model propose selectors where the ranking found none
    Ask(ask::Args),
    /// Rank candidates for recorded elements: JSON lines from stdin to stdout
    Rank,
    /// Write fingerprints, baselines, suggestions and rejections to a file
    Export(transfer::ExportArgs),
    /// Take in a file from `heal export`
    Import(transfer::ImportArgs),
    /// Fit the ranking's weights to labelled pages, and cross-validate them
    #[command(hide = true)]
    Fit(fit::Args),
    /// Answer the runtime's question about a broken locator
    #[command(hide = true)]
    Answer,
}

pub fn run(cx: &Context, command: Command) -> Result<Exit> {
    match command {
        Command::Exec(args) => return exec::run(cx, args),
        Command::Check(args) => return check::run(cx, args),
        Command::List(args) => list::run(cx, args),
        Command::Ask(args) => ask::run(cx, args),
        Command::Rank => rank::run(),
        Command::Export(args) => transfer::export(cx, args),
        Command::Import(args) => transfer::import(cx, args),
        Command::Fit(args) => fit::run(cx, args),
        Command::Answer => exec::answer(cx),
    }?;
    Ok(Exit::Done)
}
