//! JavaScript: the project's own `test` script, run by its own package manager. A unit is a file.
//!
//! Every Node.js process of the script loads `assets/runners/preload.cjs`. Where that finds itself
//! in a runner, the runner's module beside it adds a reporter, and keeps of the files that the runner
//! would run only those that were chosen.

mod package;
mod script;

use std::path::Path;

use lazy_regex::{regex_captures, regex_is_match};

use self::package::Package;
use self::script::Script;
use super::adapter::{Adapter, Facts, Unit};
use super::detect::{Work, in_folders_above};
use super::plan::{Dialect, Plan, Planning, Step};
use super::{Framework, Options, Runner, Slice, Subject, command, files};
use crate::automated::results::{Status, TestResult};
use crate::base::error::{IoContext, Result};
use crate::base::platform;
use crate::base::project::Project;
use crate::services::jobs::{Command, is_installed};

macro_rules! assets {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../../assets/runners/", $name)))),*]
    };
}

const PRELOAD: &str = "preload.cjs";
const ASSETS: [(&str, &str); 12] = assets![
    "events.cjs",
    "jest-filter.cjs",
    "jest.cjs",
    "mocha-listen.cjs",
    "mocha.cjs",
    "node-file.cjs",
    "node.cjs",
    "plan.cjs",
    "playwright.cjs",
    "preload.cjs",
    "thresholds.cjs",
    "vitest.cjs"
];

pub struct JavaScript {
    framework: Framework,
    name: &'static str,
    /// The package that brings it.
    package: Option<&'static str>,
    /// What follows its name where no script starts it.
    args: &'static [&'static str],
    how_to_install: &'static str,
    no_coverage: Option<&'static str>,
    /// Whether it measures no coverage itself, and c8 can.
    needs_c8: bool,
    undivided: Option<&'static str>,
}

/// Whatever the `test` script runs.
pub const SCRIPT: JavaScript = JavaScript {
    framework: Framework::Npm,
    name: "npm",
    package: None,
    args: &[],
    how_to_install: "Install Node.js, then run `npm install`.",
    no_coverage: Some("set `coverage_file` under [tests] to the file that the script writes"),
    needs_c8: false,
    undivided: None,
};
pub const JEST: JavaScript = JavaScript {
    framework: Framework::Jest,
    name: "jest",
    package: Some("jest"),
    how_to_install: "Run `npm install`, or `npm install --save-dev jest`.",
    no_coverage: None,
    ..SCRIPT
};
pub const VITEST: JavaScript = JavaScript {
    framework: Framework::Vitest,
    name: "vitest",
    package: Some("vitest"),
    how_to_install: "Run `npm install`, or `npm install --save-dev vitest`.",
    no_coverage: Some("run `npm install --save-dev @vitest/coverage-v8`"),
    ..SCRIPT
};
pub const MOCHA: JavaScript = JavaScript {
    framework: Framework::Mocha,
    name: "mocha",
    package: Some("mocha"),
    how_to_install: "Run `npm install`, or `npm install --save-dev mocha`.",
    no_coverage: Some("run `npm install --save-dev c8`"),
    needs_c8: true,
    ..SCRIPT
};
pub const PLAYWRIGHT: JavaScript = JavaScript {
    framework: Framework::Playwright,
    name: "playwright",
    package: Some("@playwright/test"),
    args: &["test"],
    how_to_install: "Run `npm install`, or `npm install --save-dev @playwright/test`.",
    no_coverage: Some("Playwright measures none by itself"),
    // Two of them would each start the web server, and empty the other's folder of results.
    undivided: Some("Playwright has workers of its own"),
    ..SCRIPT
};
pub const NODE: JavaScript = JavaScript {
    framework: Framework::Node,
    name: "node",
    args: &["--test"],
    no_coverage: None,
    ..SCRIPT
};
const RUNNERS: [&JavaScript; 5] = [&JEST, &VITEST, &MOCHA, &PLAYWRIGHT, &NODE];

/// Unless its settings or arguments say otherwise, Mocha runs only the files right inside `test`.
fn runs_mocha_on_its_usual_files(dir: &Path) -> bool {
    let is_settings =
        |entry: std::fs::DirEntry| entry.file_name().to_string_lossy().starts_with(".mocharc");
    let Ok(package) = Package::read(dir) else { return false };
    let script = package.script("test").unwrap_or_default();
    let delegate = regex_captures!(r"^(?:npm|yarn|pnpm)(?: run)? (\S+)$", script);
    let script = delegate.and_then(|(_, name)| package.script(name)).unwrap_or(script);
    let names_no_files = regex_is_match!(
        r"^(cross-env |\w+=\S+ |nyc |c8 )*mocha( --(require|reporter|timeout) \S+)*$",
        script
    );

    names_no_files
        && !dir.read_dir().into_iter().flatten().flatten().any(is_settings)
        && !dir.join("test/mocha.opts").exists()
        && !regex_is_match!(r#""mocha"\s*:\s*\{"#, &files::text_of(&dir.join("package.json")))
}

impl Adapter for JavaScript {
    fn facts(&self) -> Facts {
        let is_runner = self.framework != Framework::Npm;
        Facts {
            name: self.name,
            how_to_install: self.how_to_install,
            where_tests_go: if is_runner {
                "Test files are named *.test.js or *.spec.js, and the `test` script must reach them."
            } else {
                command::SEE_THE_COMMAND
            },
            extensions: &files::SCRIPTS,
            unit: if is_runner { Unit::File } else { Unit::None },
        }
    }

    fn is_used(&self, dir: &Path) -> Result<bool> {
        let package = Package::read(dir)?;
        Ok(package.script("test").is_some()
            || depended_on(&package).is_some()
            || package.members()?.iter().any(|member| member.script("test").is_some()))
    }

    /// The package's script, else those of its workspace, else the runner by itself.
    fn runner(&self, _: &Project, dir: &Path) -> Result<Runner> {
        let package = Package::read(dir)?;
        let members = package.members()?;
        let has_own_script = package.script("test").is_some();
        let tested = if has_own_script {
            vec![&package]
        } else {
            members.iter().filter(|member| member.script("test").is_some()).collect()
        };
        let script = Script::of(&tested, &members);
        if self.framework.can_list() && !script.starts_only(self.framework) {
            return Ok(self.by_itself(&package));
        }
        if let Some(runner) = depended_on(&package).filter(|_| tested.is_empty()) {
            return Ok(runner.by_itself(&package));
        }

        let is_started = |runner: &&JavaScript| Some(runner.framework) == script.framework();
        let started = RUNNERS.into_iter().find(is_started).unwrap_or(&SCRIPT);
        let mut runner = Runner::new(started.framework, dir, &[package.manager(), "run", "test"]);
        runner.work = script.work();
        if !has_own_script {
            runner.members = tested.iter().map(|member| member.dir.clone()).collect();
        }
        if runner.work == Work::OneRunner {
            runner.undivided = started.undivided;
            let is_there = |member: &&Package| started.is_installed_in(&member.dir);
            runner.missing = (!tested.iter().all(is_there)).then_some(started.name);
        } else {
            runner.undivided = Some("the `test` script does more than start one runner");
        }
        Ok(runner)
    }

    fn plan(&self, planning: &Planning<'_>) -> Result<Plan> {
        let runner = planning.runner;
        let mut command = runner.launcher.clone();
        let mut args = &planning.options.args[..];
        if !self.framework.can_list() && !args.is_empty() {
            // With no runner to hand them to, they go to the script.
            command.args((command.program == "npm").then_some("--")).args(args);
            args = &[];
        }
        planning.write_selection(args)?;
        command.env = environment(planning)?;
        if self.needs_c8 && planning.wants_coverage() {
            command = under_c8(command, planning);
        }

        let dialect =
            if runner.work == Work::OneRunner { Dialect::Script } else { Dialect::Unknown };
        let root = [runner.dir().to_owned()];
        let folders = if runner.members.is_empty() { &root[..] } else { &runner.members };
        let steps = folders.iter().map(|dir| Step {
            command: Command { dir: dir.clone(), ..command.clone() },
            dialect,
            path: None,
        });
        let no_coverage = self.no_coverage.map(String::from);
        Ok(Plan { steps: steps.collect(), no_coverage, ..Plan::default() })
    }

    fn check_choice(&self, runner: &Runner, pattern: Option<&str>, paths: &[String]) -> Result<()> {
        if self.framework.can_list() {
            return Ok(());
        }
        command::check_placeholders(runner, pattern, paths)
    }

    fn leaves_out(&self, dir: &Path, file: &str) -> bool {
        self.framework == Framework::Mocha
            && Path::new(file).parent() != Some("test".as_ref())
            && runs_mocha_on_its_usual_files(dir)
    }

    fn was_asked_for(&self, test: &TestResult, options: &Options, slice: &Slice) -> bool {
        // Playwright runs a setup project before every batch, and it counts only in its own.
        let is_anothers = !slice.units.is_empty()
            && test.unit.as_ref().is_some_and(|unit| !slice.units.contains(unit));
        match test.last.status {
            Status::Failed => true,
            Status::Passed => !is_anothers,
            Status::Skipped => !is_anothers && options.pattern.is_none(),
        }
    }
}

impl JavaScript {
    fn is_installed_in(&self, dir: &Path) -> bool {
        program(dir, self.name).is_some() || has_plug_and_play(dir) || is_installed(self.name)
    }

    fn by_itself(&self, package: &Package) -> Runner {
        let dir = &package.dir;
        let own = program(dir, self.name);
        let mut runner = if own.is_none() && has_plug_and_play(dir) {
            Runner::new(self.framework, dir, &["yarn", self.name])
        } else {
            Runner::new(self.framework, dir, &[own.as_deref().unwrap_or(self.name)])
        };
        runner.launcher.args(self.args.iter().copied());
        runner.undivided = self.undivided;
        runner
    }
}

fn depended_on(package: &Package) -> Option<&'static JavaScript> {
    RUNNERS.into_iter().find(|runner| runner.package.is_some_and(|name| package.depends_on(name)))
}

/// Yarn then keeps no `node_modules`.
fn has_plug_and_play(dir: &Path) -> bool {
    in_folders_above(dir, &[".pnp.cjs", ".pnp.js"]).is_some()
}

fn program(dir: &Path, name: &str) -> Option<String> {
    let path = in_folders_above(dir, &[&format!("node_modules/.bin/{name}")])?;
    Some(path.to_string_lossy().into_owned())
}

fn under_c8(mut command: Command, planning: &Planning<'_>) -> Command {
    let Some(c8) = program(planning.runner.dir(), "c8") else { return command };
    let scratch = planning.scratch.display();
    let before = [
        format!("--reports-dir={scratch}"),
        format!("--temp-directory={scratch}/v8"),
        "--reporter=lcovonly".into(),
        std::mem::replace(&mut command.program, c8),
    ];
    command.args.splice(..0, before);
    command
}

/// Writes our scripts, and returns the variables by which Node.js loads them.
fn environment(planning: &Planning<'_>) -> Result<Vec<(String, String)>> {
    for (name, source) in ASSETS {
        planning.write(name, source)?;
    }
    let option = format!("--require {}", serde_json::Value::from(planning.scratch_file(PRELOAD)));
    let theirs = planning.variable("NODE_OPTIONS").unwrap_or_default();
    let ours = planning.scratch.join("bin");
    // A script that sets `NODE_OPTIONS` drops our option, so a `node` first on the PATH puts it back.
    let path = planning.variable("PATH").unwrap_or_default();
    platform::programs::write_node_wrapper(&ours, &path, &option)
        .while_trying("write in", &ours)?;

    // A package manager would add these too, but a runner may be started without one.
    let installed = planning.runner.dir().ancestors().map(|dir| dir.join("node_modules/.bin"));
    let mut variables = vec![
        planning.path_with([ours].into_iter().chain(installed.filter(|folder| folder.is_dir()))),
        ("NODE_OPTIONS".into(), format!("{theirs} {option}")),
        ("npm_config_update_notifier".into(), "false".into()),
        // A result that is replayed from a cache names no test.
        ("TURBO_FORCE".into(), "true".into()),
        ("NX_SKIP_NX_CACHE".into(), "true".into()),
        planning.report_from_pytest(),
    ];
    if planning.options.subject != Subject::Project {
        // The packages of a copy are links to the user's own, which pnpm must not install anew.
        variables.push(("pnpm_config_verify_deps_before_run".into(), "false".into()));
    }
    Ok(variables)
}
