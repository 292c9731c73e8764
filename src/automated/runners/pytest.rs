//! pytest, in the project's own environment. A plugin of ours reports, selects and orders the tests.

use std::collections::BTreeSet;
use std::path::Path;

use lazy_regex::{regex, regex_captures, regex_is_match};

use super::adapter::{Adapter, Facts, Unit};
use super::detect::{has_any, in_folders_above};
use super::files::{self, text_of};
use super::plan::{Dialect, Plan, Planning};
use super::{Framework, Runner, Subject, judge};
use crate::base::error::Result;
use crate::base::platform::paths::LIST_SEPARATOR;
use crate::base::platform::programs::{OWN_PYTEST, PYTHON};
use crate::base::project::Project;
use crate::services::jobs::{Command, is_installed};

const PLUGIN: &str = include_str!("../../../assets/runners/testdeck_pytest.py");
/// coverage.py leaves out code whose file name is in angle brackets.
const LOADER: &str = "import pathlib\n\
    exec(compile(pathlib.Path(__file__).with_name('plugin').read_bytes(), '<testdeck>', 'exec'))\n";
/// Programs that keep a project's environment, each with its lock file.
const MANAGERS: [(&str, &str); 4] =
    [("uv", "uv.lock"), ("poetry", "poetry.lock"), ("pdm", "pdm.lock"), ("pipenv", "Pipfile.lock")];

pub struct Pytest;

impl Adapter for Pytest {
    fn facts(&self) -> Facts {
        Facts {
            name: "pytest",
            how_to_install: "Run `pip install pytest`, or activate the project's environment.",
            where_tests_go: "pytest looks for test_*.py and *_test.py.",
            extensions: &["py"],
            unit: Unit::Id,
        }
    }

    fn is_used(&self, dir: &Path) -> Result<bool> {
        let mentions = |file: &&str| text_of(&dir.join(file)).contains("pytest");
        Ok(has_any(dir, &["pytest.ini", "pytest.toml", "conftest.py"])
            || ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt"].iter().any(mentions)
            || (has_any(dir, &["pyproject.toml", "setup.py"])
                && !files::test_files(dir, Some(Framework::Pytest)).is_empty()))
    }

    /// An environment that the user has activated comes before the project's own.
    fn runner(&self, project: &Project, dir: &Path) -> Result<Runner> {
        let is_active = std::env::var_os("VIRTUAL_ENV").is_some_and(|path| !path.is_empty());
        let own = in_folders_above(dir, &OWN_PYTEST);
        let manager = MANAGERS.iter().find(|(manager, lock)| {
            in_folders_above(dir, &[lock]).is_some_and(|lock| lock.starts_with(project.root()))
                && is_installed(manager)
        });
        let mut runner = match (own, manager) {
            (Some(own), _) if !is_active => {
                Runner::new(Framework::Pytest, dir, &[own.to_string_lossy()])
            }
            (_, Some((manager, _))) if !is_active => {
                Runner::new(Framework::Pytest, dir, &[manager, "run", "pytest"])
            }
            _ => on_the_path(dir),
        };
        runner.has_manifest =
            has_any(dir, &["pyproject.toml", "pytest.ini", "setup.cfg", "setup.py"]);
        Ok(runner)
    }

    fn plan(&self, planning: &Planning<'_>) -> Result<Plan> {
        let options = planning.options;
        planning.write("plugin", PLUGIN)?;
        planning.write("testdeck_pytest.py", LOADER)?;
        planning.write_selection(&[])?;

        let mut command = launcher(planning);
        command.args(["-p", "testdeck_pytest", "--color=yes"]);
        command.args(options.pattern.iter().map(|pattern| format!("-k={pattern}")));
        if planning.is_listing {
            command.args(["--collect-only", "-qq"]);
        } else if options.verbose {
            command.args(["-v"]);
        }
        if planning.wants_coverage() {
            let report = format!("--cov-report=lcov:{}", planning.scratch_file("lcov.info"));
            command.args(["--cov", &report]);
        }
        command.args(operands(planning)).args(&options.args);
        Ok(Plan::of(command, Dialect::Events))
    }

    /// Only the folders that `norecursedirs` names in full, on its own line, are known.
    fn leaves_out(&self, dir: &Path, file: &str) -> bool {
        let names = ["pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];
        let mut texts = names.iter().map(|name| text_of(&dir.join(name)));
        let settings = texts.find(|text| regex_is_match!(r"(?m)^\[(tool[.:])?pytest", text));
        let settings = settings.unwrap_or_default();
        let Some((_, listed)) = regex_captures!(r"(?m)^norecursedirs *=([^#\n]*)", &settings)
        else {
            return false;
        };
        // A folder that `testpaths` names is searched in any case.
        let is_named_once = |folder: &&str| settings.matches(folder).count() == 1;
        let folders = regex!(r#"[^\s"',\[\]]+"#).find_iter(listed).map(|word| word.as_str());
        folders.filter(is_named_once).any(|folder| Path::new(file).starts_with(folder))
    }

    fn exit_code_without_tests(&self) -> Option<i32> {
        Some(5)
    }

    fn quote(&self, error: &str) -> String {
        judge::last_lines(error)
    }

    fn remedy_for_coverage(&self, problem: &str) -> Option<&'static str> {
        problem.contains("unrecognized arguments: --cov").then_some("run `pip install pytest-cov`")
    }
}

fn on_the_path(dir: &Path) -> Runner {
    let words: &[&str] =
        if is_installed("pytest") { &["pytest"] } else { &[PYTHON, "-m", "pytest"] };
    Runner::new(Framework::Pytest, dir, words)
}

/// What starts pytest, with the variables for its environment and our plugin.
fn launcher(planning: &Planning<'_>) -> Command {
    let mut command = planning.runner.launcher.clone();
    let is_managed = MANAGERS.iter().any(|(manager, _)| command.program == *manager);
    // A manager would install the copy into the original's environment.
    if is_managed && planning.options.subject != Subject::Project {
        command = on_the_path(planning.runner.dir()).launcher;
    }
    // What activating a virtual environment would set.
    let programs = Path::new(&command.program).parent().map(Path::to_owned);
    if let Some(programs) = programs.filter(|folder| folder.is_absolute()) {
        let home = programs.parent().unwrap_or(&programs).to_string_lossy().into_owned();
        command.env.extend([("VIRTUAL_ENV".into(), home), planning.path_with([programs])]);
    }

    let scratch = planning.scratch.to_string_lossy().into_owned();
    let folders = planning.variable("PYTHONPATH").into_iter().chain([scratch.clone()]);
    command.env.push(("PYTHONPATH".into(), Vec::from_iter(folders).join(LIST_SEPARATOR)));
    command.env.push(("TESTDECK_SCRATCH".into(), scratch));
    // Workers must not share the file in which coverage.py gathers its data.
    if planning.wants_coverage() || planning.is_part() || planning.slice.claims.is_some() {
        command.env.push(("COVERAGE_FILE".into(), planning.scratch_file(".coverage")));
    }
    command
}

/// The files of the units, among whose tests the plugin then picks, or else the named paths.
fn operands(planning: &Planning<'_>) -> Vec<String> {
    let slice = planning.slice;
    let of_units = slice.units.iter().filter_map(|unit| unit.split("::").next());
    let files: BTreeSet<_> =
        of_units.filter(|file| planning.runner.dir().join(file).exists()).collect();
    if files.is_empty() {
        slice.paths.iter().map(|path| files::as_operand(path)).collect()
    } else {
        files.into_iter().map(files::as_operand).collect()
    }
}
