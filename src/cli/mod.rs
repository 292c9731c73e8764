//! The command line: a file for each command.

mod author;
mod coverage;
mod demo;
mod doctor;
mod export;
mod gate;
mod heal;
mod import;
mod init;
mod jobs;
mod list;
mod login;
mod mcp;
mod memory;
mod migrate;
mod output;
mod purge;
mod report;
mod results;
mod run;
mod test;
mod validate;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::output::Output;
use crate::base::actor::Actor;
use crate::base::error::{Code, Error, IoContext, Result, refuse};
use crate::base::project::{self, Project};
use crate::base::workspace::Workspace;
use crate::manual::cases;
use crate::setup::recovery;
use crate::setup::second_copy::{Copies, Pace};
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
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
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
    /// Erase undone notes, removed evidence and known secrets from the disk, for good
    Purge,
    /// Print or write a run's report
    Report(report::Args),
    /// Run the project's automated tests
    Test(test::Args),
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

/// Public interface: scripts depend on these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    NoTests = 3,
    Fault = 4,
    Healed = 5,
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        match error.code {
            Code::NoTestsMatch | Code::NoTestsMatched => Self::NoTests,
            code if code.is_callers_fault() => Self::BadInput,
            _ => Self::Fault,
        }
    }
}

/// What every command is given.
struct Context {
    /// Paths in arguments start from here.
    dir: PathBuf,
    out: Output,
}

impl Context {
    fn project(&self) -> Result<Project> {
        Project::discover(&self.dir).inspect(|project| self.out.hide_secrets_of(project))
    }

    /// Where to write a file that an argument names. Writing replaces what is there, which
    /// must not be a device, a folder, the database or a link that leads to the real file.
    fn destination(&self, path: &Path) -> Result<PathBuf> {
        let path = self.dir.join(path);
        if !path.exists() {
            return std::path::absolute(&path).while_trying("write", &path);
        }
        project::files::open(&path, u64::MAX)?;
        path.canonicalize().while_trying("write", &path)
    }

    /// Any folder will do but the home folder, where a `.testdeck/` would capture every folder
    /// below, and where a client that knows no project starts its servers.
    fn workspace(&self) -> Result<Workspace> {
        let project = self.project()?;
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let is_home = home.as_deref() == Some(project.root());
        if is_home { self.existing_workspace() } else { self.open(project) }
    }

    /// Leaves no `.testdeck/` behind in a folder that is not a project.
    fn existing_workspace(&self) -> Result<Workspace> {
        self.open(set_up(self.project()?)?)
    }

    fn open(&self, project: Project) -> Result<Workspace> {
        let opened = recovery::open(project, Pace::Command)?;
        if let Some(warning) = opened.check()() {
            self.out.remark(format!("warning: {warning}"));
        }
        Ok(opened.ws)
    }
}

fn set_up(project: Project) -> Result<Project> {
    if !is_set_up(&project)? {
        refuse!(
            TestsDirNotFound,
            "there is no project in or above {}; run `testdeck init`, or try `testdeck demo`",
            project.root().display()
        );
    }
    Ok(project)
}

fn is_set_up(project: &Project) -> Result<bool> {
    // `.testdeck/` may have been all that marked it.
    let has_copy = || Copies::of_user(project).is_some_and(|copies| copies.has_history_of(project));
    Ok(project::is_project(project.root()) || cases::cases_dir(project)?.is_dir() || has_copy())
}

fn actor(ws: &Workspace) -> Actor {
    Actor::cli(ws.project().user_name())
}

pub fn main() -> ExitCode {
    let Cli { dir, json, command } = Cli::parse();
    let cx = Context { dir: dir.unwrap_or_else(|| ".".into()), out: Output::new(json) };
    let exit = dispatch(&cx, command).unwrap_or_else(|error| {
        cx.out.error(&error);
        Exit::from(&error)
    });
    ExitCode::from(exit as u8)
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
        Some(Command::Purge) => return purge::run(cx),
        Some(Command::Report(args)) => report::run(cx, args),
        Some(Command::Test(args)) => return test::run(cx, args),
        Some(Command::Results(command)) => return results::run(cx, command),
        Some(Command::Coverage(command)) => coverage::run(cx, command),
        Some(Command::Security(command)) => gate::run_security(cx, command),
        Some(Command::Flaky(args)) => gate::run_flaky(cx, args),
        Some(Command::Gate(args)) => return gate::run(cx, args),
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
