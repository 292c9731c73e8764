//! The command line has a file for each command. A command only translates: the rules are in
//! the features.

mod author;
mod context;
mod coverage;
mod demo;
mod doctor;
mod exit;
mod export;
mod gate;
mod heal;
mod impact;
mod import;
mod init;
mod jobs;
mod list;
mod login;
mod mcp;
mod memory;
mod migrate;
mod output;
mod progress;
mod purge;
mod release;
mod replay;
mod report;
mod results;
mod run;
mod team;
mod test;
mod validate;
mod values;

use std::borrow::Cow;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use self::context::{Context, actor};
use self::exit::Exit;
use self::output::Output;
use crate::base::error::Result;
use crate::base::log;
use crate::base::project::secrets::Secrets;
use crate::tui;

/// A terminal console in which a tester and an AI agent run tests together.
///
/// Without a command, opens the console. New here? Try `testdeck demo`.
#[derive(Parser)]
#[command(name = "testdeck", version)]
struct Cli {
    /// Work as if started in this folder
    #[arg(short = 'C', value_name = "DIR", global = true, display_order = 100)]
    dir: Option<PathBuf>,
    /// Print data and errors as JSON
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    /// Add a diagnostic log to this file, with secrets masked [env: TESTDECK_LOG]
    #[arg(long, value_name = "PATH", global = true, display_order = 100)]
    log_file: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Write a sample shop with a run under way, and open it
    Demo(demo::Args),
    /// Make this folder a project, and connect an agent to it
    Init(init::Args),
    /// Check the project and this machine; back up or restore its history, or prune logs
    Doctor(doctor::Args),
    /// Serve MCP on stdio, for an agent's client to start
    Mcp(mcp::Args),
    /// List cases, suites or saved selections
    List(list::Args),
    /// Check the case files; exits 1 on errors
    Validate(validate::Args),
    /// Turn other tools' exports, sheets, Markdown and Gherkin into cases
    Import(import::Args),
    /// Write cases or a run's results as CSV or xlsx
    Export(export::Args),
    /// Browse and delete what agents have stored
    #[command(subcommand)]
    Memory(memory::Command),
    /// Start, record and inspect manual runs
    #[command(subcommand)]
    Run(run::Command),
    /// Replay recorded cases in a browser; exits 1 if one fails, and 5 if one needs a person
    Replay(replay::Args),
    /// Write and run a Playwright test for each recorded case
    Automate(replay::AutomateArgs),
    /// Exchange records with the team's server, and see who is there
    #[command(subcommand)]
    Team(team::Command),
    /// Erase undone notes, removed evidence and known secrets from the disk, for good
    Purge,
    /// Print or write a run's report
    Report(report::Args),
    /// Run the project's automated tests
    Test(test::Args),
    /// List the tests and cases that a change touches, and run them
    Impact(impact::Args),
    /// Import, order and report the results of automated tests
    #[command(subcommand)]
    Results(results::Command),
    /// Import coverage, and see what it leaves out
    #[command(subcommand)]
    Coverage(coverage::Command),
    /// Import security findings
    #[command(subcommand)]
    Security(gate::SecurityCommand),
    /// Tell flaky tests from broken ones
    Flaky(gate::FlakyArgs),
    /// Decide whether a build may be released; exits 1 if not
    Gate(gate::Args),
    /// Add up several builds: each case's newest result, and what each person has left
    Release(release::Args),
    /// Show each requirement with its cases, their results and their bugs
    Trace(release::TraceArgs),
    /// List the jobs of every process, cancel one, or print its output
    Jobs(jobs::Args),
    /// Heal the locators of Playwright tests
    #[command(subcommand)]
    Heal(heal::Command),
    /// Write the cases for a work item, and its Gherkin and Playwright code
    Author(author::Args),
    /// Do that whenever an item changes state in Azure DevOps or Jira
    Webhook(author::WebhookArgs),
    /// Copy a Playwright project into the Helix-QA layout
    Migrate(migrate::Args),
    /// Sign in to Jira, or check a tracker's credentials
    Login(login::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// The message repeats the wrong argument, which may be an address with its password.
fn refuse_usage(error: &clap::Error) -> ! {
    let message = error.to_string();
    match Secrets::of_environment().hide(&message) {
        Cow::Owned(masked) if error.use_stderr() => {
            clap::Error::raw(error.kind(), masked.trim_start_matches("error: ")).exit()
        }
        _ => error.exit(),
    }
}

pub fn main() -> ExitCode {
    let matches = Cli::command().try_get_matches().unwrap_or_else(|error| refuse_usage(&error));
    let Cli { dir, json, log_file, command } =
        Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let cx = Context::new(dir.unwrap_or_else(|| ".".into()), Output::new(json));

    let tells_of_team = matches!(command, Some(Command::Team(_)));
    let outcome = log::start(&cx.dir, log_file).and_then(|()| {
        let version = env!("CARGO_PKG_VERSION");
        tracing::info!(version, command = command_name(&matches), "started");
        dispatch(&cx, command)
    });
    let exit = outcome.unwrap_or_else(|error| {
        log::refusal(&error);
        cx.out.error(&error);
        Exit::from(&error)
    });
    if !tells_of_team {
        cx.finish();
    }
    tracing::info!(exit = exit as u8, "ended");
    ExitCode::from(exit as u8)
}

/// Names the command without its arguments, which may hold a secret: `run record`.
fn command_name(matches: &ArgMatches) -> String {
    let commands = std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand());
    let names: Vec<_> = commands.map(|(name, _)| name).collect();
    if names.is_empty() { "console".into() } else { names.join(" ") }
}

fn dispatch(cx: &Context, command: Option<Command>) -> Result<Exit> {
    match command {
        None => tui::run(cx.project()?),
        Some(Command::Demo(args)) => demo::run(cx, args),
        Some(Command::Init(args)) => init::run(cx, args),
        Some(Command::Doctor(args)) => return doctor::run(cx, args),
        Some(Command::Mcp(args)) => mcp::run(cx, args),
        Some(Command::Import(args)) => import::run(cx, args),
        Some(Command::Export(args)) => export::run(cx, args),
        Some(Command::Memory(command)) => memory::run(cx, command),
        Some(Command::List(args)) => list::run(cx, args),
        Some(Command::Validate(args)) => return validate::run(cx, args),
        Some(Command::Run(command)) => return run::run(cx, command),
        Some(Command::Replay(args)) => return replay::run(cx, args),
        Some(Command::Automate(args)) => return replay::automate(cx, args),
        Some(Command::Team(command)) => return team::run(cx, command),
        Some(Command::Purge) => return purge::run(cx),
        Some(Command::Report(args)) => report::run(cx, args),
        Some(Command::Test(args)) => return test::run(cx, args),
        Some(Command::Impact(args)) => return impact::run(cx, args),
        Some(Command::Results(command)) => return results::run(cx, command),
        Some(Command::Coverage(command)) => coverage::run(cx, command),
        Some(Command::Security(command)) => gate::run_security(cx, command),
        Some(Command::Flaky(args)) => gate::run_flaky(cx, args),
        Some(Command::Gate(args)) => return gate::run(cx, args),
        Some(Command::Release(args)) => release::run(cx, args),
        Some(Command::Trace(args)) => release::trace(cx, args),
        Some(Command::Jobs(args)) => jobs::run(cx, args),
        Some(Command::Heal(command)) => return heal::run(cx, command),
        Some(Command::Author(args)) => author::run(cx, args),
        Some(Command::Webhook(args)) => author::serve(cx, args),
        Some(Command::Migrate(args)) => migrate::run(cx, args),
        Some(Command::Login(args)) => login::run(cx, args),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "testdeck", &mut script);
            output::write(&script)
        }
    }?;
    Ok(Exit::Done)
}
