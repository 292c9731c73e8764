//! Commands that may run anything: the one in testdeck.toml, and `make test`.

use std::path::Path;

use super::adapter::{Adapter, Facts, Unit};
use super::files::{self, text_of};
use super::plan::{Dialect, Plan, Planning};
use super::{Framework, Runner};
use crate::base::error::{Result, refuse};
use crate::base::project::Project;

pub const SEE_THE_COMMAND: &str = "See what the command runs.";

pub struct OwnCommand;

impl Adapter for OwnCommand {
    fn facts(&self) -> Facts {
        Facts {
            name: "command",
            how_to_install: "Install the program, or correct `command` under [tests] in testdeck.toml.",
            where_tests_go: SEE_THE_COMMAND,
            extensions: &[],
            unit: Unit::None,
        }
    }

    /// Only the settings ask for it.
    fn is_used(&self, _: &Path) -> Result<bool> {
        Ok(false)
    }

    fn runner(&self, project: &Project, dir: &Path) -> Result<Runner> {
        let command = &project.settings().tests.command;
        if command.is_empty() {
            refuse!(
                InvalidConfig,
                "set `command` under [tests] in testdeck.toml, or pick a runner"
            );
        }
        Ok(Runner::new(Framework::Command, dir, command))
    }

    fn plan(&self, planning: &Planning<'_>) -> Result<Plan> {
        Ok(plan(planning))
    }

    fn check_choice(&self, runner: &Runner, pattern: Option<&str>, paths: &[String]) -> Result<()> {
        check_placeholders(runner, pattern, paths)
    }
}

pub struct Make;

impl Adapter for Make {
    fn facts(&self) -> Facts {
        Facts {
            name: "make",
            how_to_install: "Install make, and the programs that the `test` target calls.",
            ..OwnCommand.facts()
        }
    }

    fn is_used(&self, dir: &Path) -> Result<bool> {
        let makefiles = ["GNUmakefile", "makefile", "Makefile"].map(|name| dir.join(name));
        let source = makefiles.iter().find(|path| path.is_file()).map(|path| text_of(path));
        Ok(source.unwrap_or_default().lines().any(is_test_target))
    }

    fn runner(&self, _: &Project, dir: &Path) -> Result<Runner> {
        Ok(Runner::new(Framework::Make, dir, &["make", "test"]))
    }

    fn plan(&self, planning: &Planning<'_>) -> Result<Plan> {
        Ok(plan(planning))
    }

    fn check_choice(&self, runner: &Runner, pattern: Option<&str>, paths: &[String]) -> Result<()> {
        check_placeholders(runner, pattern, paths)
    }
}

fn is_test_target(line: &str) -> bool {
    let Some((targets, rest)) = line.split_once(':') else { return false };
    let is_variable = targets.contains('=') || rest.trim_start_matches(':').starts_with('=');
    !line.starts_with(['\t', '#'])
        && !is_variable
        && targets.split_whitespace().any(|target| target == "test")
}

fn plan(planning: &Planning<'_>) -> Plan {
    let mut command = planning.runner.launcher.clone();
    let pattern = planning.options.pattern.as_deref();
    let filled = command.args.iter().flat_map(|arg| match (arg.as_str(), pattern) {
        ("{paths}", _) => planning.slice.paths.iter().map(|path| files::as_operand(path)).collect(),
        (_, None) if arg.contains("{pattern}") => Vec::new(),
        _ => vec![arg.replace("{pattern}", pattern.unwrap_or_default())],
    });
    command.args = filled.chain(planning.options.args.iter().cloned()).collect();
    command.env.push(planning.report_from_pytest());

    let name = planning.runner.framework.name();
    let remedy = format!("set `coverage_file` under [tests] to the file that {name} writes");
    Plan { no_coverage: Some(remedy), ..Plan::of(command, Dialect::Unknown) }
}

/// A command of the project's own takes a choice of tests only through its placeholders.
pub fn check_placeholders(runner: &Runner, pattern: Option<&str>, paths: &[String]) -> Result<()> {
    let command = &runner.launcher;
    let takes = |placeholder| command.args.iter().any(|arg| arg.contains(placeholder));
    if (pattern.is_some() && !takes("{pattern}")) || (!paths.is_empty() && !takes("{paths}")) {
        refuse!(
            InvalidParams,
            "testdeck cannot pick among the tests that `{command}` runs; name the runner behind \
             it, or set `command` with {{pattern}} and {{paths}} under [tests] in testdeck.toml"
        );
    }
    if pattern.is_some_and(|pattern| pattern.starts_with('-'))
        && command.args.iter().any(|arg| arg.starts_with("{pattern}"))
    {
        refuse!(
            InvalidParams,
            "`{command}` would take this pattern for an option; begin it without `-`"
        );
    }
    Ok(())
}
