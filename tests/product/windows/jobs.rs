//! Commands on Windows: how they are found, what they are given, and that none is left behind.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{on_windows, tools};
use crate::support::project::{Project, in_wine};

const PATIENCE: Duration = Duration::from_secs(60);
/// Starts a process that is not its child for long, and waits. That one notes that it has begun.
const STRAYING: &str = "const { spawn } = require('node:child_process');
    const stray = `require('fs').writeFileSync('begun', ''); setInterval(() => {}, 1000)`;
    if (process.argv[2] === 'middle') {
      spawn(process.execPath, ['-e', stray, process.cwd()], { detached: true, stdio: 'ignore' }).unref();
    } else {
      spawn(process.execPath, [__filename, 'middle'], { detached: true, stdio: 'ignore' });
      setInterval(() => {}, 1000);
    }";

fn with_command(command: &str) -> Project {
    let project = on_windows(&Project::empty());
    project.write("testdeck.toml", format!("[tests]\ncommand = {command}\n"));
    project
}

/// Wine's processes are this system's too.
fn nodes_in(project: &Project) -> usize {
    let is_node = |process: &std::fs::DirEntry| {
        let line = std::fs::read(process.path().join("cmdline")).unwrap_or_default();
        let folder = std::fs::read_link(process.path().join("cwd")).unwrap_or_default();
        folder == project.root() && String::from_utf8_lossy(&line).contains("node.exe")
    };
    std::fs::read_dir("/proc").unwrap().flatten().filter(is_node).count()
}

#[track_caller]
fn wait_until(is_so: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < PATIENCE);
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn summary(project: &Project, line: &str) -> (i32, Value) {
    let finished = project.run(&format!("{line} --json"));
    let summary = serde_json::from_str(&finished.stdout).unwrap_or_else(|_| panic!("{finished:?}"));
    (finished.code, summary)
}

#[test]
#[ignore = "needs Wine"]
fn a_timeout_a_cancel_and_a_kill_leave_no_orphan() {
    for ending in ["timeout", "cancel", "kill"] {
        let project = with_command(r#"["node", "stray.js"]"#);
        project.write("stray.js", STRAYING);
        let limit = if ending == "timeout" { 15 } else { 600 };
        let mut testdeck = project.command(&format!("test --timeout {limit}"));
        let quiet = std::process::Stdio::null;
        let mut testdeck = testdeck.stdout(quiet()).stderr(quiet()).spawn().unwrap();
        wait_until(|| project.root().join("begun").exists() && nodes_in(&project) == 2);

        match ending {
            "kill" => testdeck.kill().unwrap(),
            "cancel" => {
                let jobs = project.json("jobs");
                project.ok(&format!("jobs cancel {}", jobs[0]["id"].as_str().unwrap()));
            }
            _ => {}
        }
        assert!(!testdeck.wait().unwrap().success());
        wait_until(|| nodes_in(&project) == 0);
    }
}

#[test]
#[ignore = "needs Wine"]
fn an_argument_to_a_cmd_file_stays_an_argument() {
    let arguments = ["a b", "x & echo owned > owned.txt", "(a|b)", r"C:\My Tests\"];
    let words = Vec::from_iter(["./show"].into_iter().chain(arguments));
    let project = with_command(&serde_json::to_string(&words).unwrap());
    project.write("show.cmd", "@node show.js %*\r\n");
    project.write(
        "show.js",
        "require('fs').writeFileSync('got', JSON.stringify(process.argv.slice(2)))",
    );
    project.run("test");
    assert_eq!(project.read("got"), serde_json::to_string(&arguments).unwrap());
    assert!(!project.root().join("owned.txt").exists());
}

fn assert_same_results(unix: &Project, windows: &Project, line: &str) {
    let outcomes = |project| {
        let (code, summary) = summary(project, line);
        let told = |test: &Value| {
            let fields = ["suite", "name", "file", "unit", "status", "location"];
            fields.map(|field| test[field].to_string())
        };
        (code, BTreeSet::from_iter(summary["tests"].as_array().unwrap().iter().map(told)))
    };
    let expected = outcomes(unix);
    assert!(!expected.1.is_empty());
    assert_eq!(outcomes(windows), expected);
}

#[test]
#[ignore = "needs Wine and Node.js"]
fn npm_runs_the_same_tests() {
    let [unix, windows] = ["tests/projects/node"; 2].map(Project::copy_of);
    assert_same_results(&unix, &on_windows(&windows), "test");
}

#[test]
#[ignore = "needs Wine and pytest"]
fn pytest_is_found_in_the_projects_environment() {
    let [unix, windows] = ["tests/projects/pytest"; 2].map(Project::copy_of);
    // Nothing but the environment has Python.
    let windows = windows.on_windows(&[]);
    let mut python = std::process::Command::new("wine");
    python.arg(tools().join("python.exe")).current_dir(windows.root());
    python.args(["-m", "venv", "--without-pip", ".venv"]);
    assert!(python.output().unwrap().status.success());
    let packages = tools().join("lib/python3.11/site-packages");
    windows.write(".venv/Lib/site-packages/tools.pth", in_wine(&packages));
    // This is how pip writes the launcher of a package that it installs.
    let launcher = "from pip._vendor.distlib.scripts import ScriptMaker\n\
                    ScriptMaker(None, '.venv/Scripts').make('pytest = pytest:console_main')";
    let mut python = std::process::Command::new("wine");
    python.args([".venv/Scripts/python.exe", "-c", launcher]).current_dir(windows.root());
    assert!(python.output().unwrap().status.success());

    assert_same_results(&unix, &windows, "test --workers 2");
}

#[test]
#[ignore = "needs Wine"]
fn a_failing_report_counts_whatever_the_case_of_its_name() {
    let project = with_command("[\"node\", \"report.js\"]\nresults = [\"out/*.xml\"]");
    project.write(
        "report.js",
        "const write = (file, inside) => require('fs').writeFileSync(`out/${file}`,
           `<testsuite><testcase name='${file}'>${inside}</testcase></testsuite>`);
         write('a.xml', ''); write('B.XML', '<failure/>');",
    );
    project.write("out/.keep", "");
    let (code, summary) = summary(&project, "test");
    assert_eq!((code, &summary["total"]), (1, &2.into()));
    let unexpanded = project.run("results import out/*.xml");
    assert!(unexpanded.code == 2 && unexpanded.stderr.contains("their folder"), "{unexpanded:?}");
}
