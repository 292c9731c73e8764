//! Java's tests: through Maven, or with `javac` and JUnit's console launcher.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use super::trial::Watch;
use super::{Engine, Sandbox};
use crate::automated::results::{self, Outcome};
use crate::automated::runners::{Findings, Listener};
use crate::base::error::Result;
use crate::base::platform::paths::LIST_SEPARATOR;
use crate::services::jobs::{Command, Ending, Flow};
use crate::services::syntax::{self, Language, Parsed, children};

const LAUNCHER: &str = "org.junit.platform.console.ConsoleLauncher";
/// Where Debian and Fedora install libraries, and the names of JUnit's.
const SYSTEM_JARS: &str = "/usr/share/java";
const JUNIT_JARS: [&str; 6] =
    ["junit-platform", "junit-jupiter", "opentest4j", "picocli.", "apiguardian", "univocity"];
const NO_JUNIT: &str =
    "Install a JDK, and put junit-platform-console-standalone's jar in CLASSPATH.";

impl Sandbox<'_> {
    pub(super) fn run_java(
        &self,
        engine: &Engine,
        tests: &[String],
        timeout: Duration,
        watch: &mut Watch<'_>,
    ) -> Result<Findings> {
        let began = Instant::now();
        let dir = engine.dir();
        let scratch = self.job.scratch()?;
        let classes = tests.iter().map(|test| self.classes_in(&dir.join(test)));
        let classes = classes.collect::<Result<Vec<_>>>()?.concat();
        let (commands, reports) = match engine {
            Engine::Maven(_) => (vec![maven(dir, &classes)], dir.join("target/surefire-reports")),
            _ => (self.junit(dir, &classes, scratch.path()), scratch.path().join("reports")),
        };
        // Reports of an earlier run must not count, and there may be none.
        let _ = fs::remove_dir_all(&reports);

        let mut found = Findings::default();
        found.advice.push("No coverage was measured: testdeck runs Java without it.".into());
        for mut command in commands {
            command.env = self.environment();
            command.timeout = Some(timeout.saturating_sub(began.elapsed()));
            watch.tail.clear();
            let mut observer = |text: &str| {
                watch.output(text);
                Flow::Continue
            };
            let ending = self.job.run_unlogged(&command, &mut observer)?.ending;
            add_reports(&reports, &mut found);

            let has_failure = found.tests.iter().any(|test| test.has_failed());
            match ending {
                Ending::Exited(0) => continue,
                Ending::Exited(_) if has_failure => {}
                _ => add_fault(&command, &ending, &watch.tail, &mut found),
            }
            break;
        }
        Ok(found)
    }

    /// The full names of the classes in a file, or in a folder's files.
    fn classes_in(&self, path: &Path) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for file in java_files(path) {
            let parsed = Parsed::read(&self.copy, Path::new(&file))?;
            let top = Vec::from_iter(children(parsed.tree.root_node()));
            let package = top.iter().find(|node| node.kind() == "package_declaration");
            let package = package.and_then(|node| children(*node).last());
            let prefix = package.map(|name| format!("{}.", parsed.of(name))).unwrap_or_default();
            let classes = top.iter().filter_map(|node| parsed.field(*node, "name"));
            names.extend(classes.map(|class| format!("{prefix}{class}")));
        }
        Ok(names)
    }

    fn junit(&self, dir: &Path, classes: &[String], scratch: &Path) -> Vec<Command> {
        let [built, reports] =
            ["classes", "reports"].map(|name| scratch.join(name).display().to_string());
        let libraries = libraries(&self.original);
        let mut javac = Command::new("javac", dir);
        let mut java = Command::new("java", dir);
        javac
            .args(["-encoding", "UTF-8", "-nowarn", "-d", &built, "-cp", &libraries])
            .args(java_files(dir));
        java.args([
            "-ea",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            &format!("{built}:{libraries}"),
            LAUNCHER,
        ]);
        // JUnit 6 requires the subcommand that launchers before 1.10 refuse.
        let is_junit_6 = libraries.contains("console-6") || libraries.contains("standalone-6");
        java.args(is_junit_6.then_some("execute"));
        java.args(["--disable-banner", "--include-classname=.*", "--reports-dir", &reports]);
        java.args(classes.iter().map(|class| format!("--select-class={class}")));
        java.args(classes.is_empty().then(|| format!("--scan-classpath={built}")));
        vec![javac, java]
    }
}

/// A report that is damaged or incomplete is a fault, since it may hide a failure.
fn add_reports(folder: &Path, found: &mut Findings) {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    for file in files.filter(|file| file.extension() == Some("xml".as_ref())) {
        let problems = match results::read_report(&file) {
            Ok(report) => {
                found.tests.extend(report.tests);
                report.problems
            }
            Err(error) => vec![error.message],
        };
        for problem in problems {
            found.fault(Outcome::Crashed, problem, "");
        }
    }
}

/// Says why a command ended badly although no test failed.
fn add_fault(command: &Command, ending: &Ending, output: &str, found: &mut Findings) {
    let lacks_junit = output.contains("package org.junit.jupiter.api does not")
        || output.contains(&format!("class {LAUNCHER}"));
    let outcome = match ending {
        Ending::TimedOut(_) => Outcome::TimedOut,
        Ending::NotStarted(_) => Outcome::RunnerMissing,
        _ if lacks_junit => Outcome::RunnerMissing,
        _ if command.program == "javac" || output.contains("Compilation failure") => {
            Outcome::BuildFailed
        }
        _ => Outcome::Crashed,
    };

    let remedy = if command.program == "mvn" { "Install Maven and JUnit." } else { NO_JUNIT };
    let opening = Vec::from_iter(output.lines().take(20)).join("\n");
    found.advice.insert(0, remedy.into());
    found.fault(outcome, format!("{}: {ending}\n{opening}", command.program), "");
}

fn java_files(path: &Path) -> Vec<String> {
    let files = syntax::files_in(path)
        .into_iter()
        .filter(|file| Language::of(file) == Some(Language::Java));
    files.map(|file| file.display().to_string()).collect()
}

fn maven(dir: &Path, classes: &[String]) -> Command {
    let mut command = Command::new("mvn", dir);
    command.args(["--batch-mode", "--quiet", "test"]);
    command.args((!classes.is_empty()).then(|| format!("-Dtest={}", classes.join(","))));
    command
}

/// Those of CLASSPATH and the project's `lib`, and the system's JUnit if they bring none.
fn libraries(project: &Path) -> String {
    let jars = |folder: &Path| {
        let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.map(|path| path.display().to_string()).filter(|path| path.ends_with(".jar"))
    };
    let mut all =
        Vec::from_iter(std::env::var("CLASSPATH").into_iter().chain(jars(&project.join("lib"))));
    if !all.iter().any(|path| path.contains("junit-platform-console")) {
        let is_junit = |path: &String| JUNIT_JARS.iter().any(|name| path.contains(name));
        all.extend(jars(Path::new(SYSTEM_JARS)).filter(is_junit));
    }
    all.join(LIST_SEPARATOR)
}
