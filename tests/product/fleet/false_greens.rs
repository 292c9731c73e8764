//! Runs that end well in the runner's own eyes, and must not be called green.

use serde_json::{Value, json};

use super::runners::project;
use super::{add_settings, scripted, test};
use crate::support::mcp::McpClient;
use crate::support::project::Project;

#[track_caller]
pub fn ends(project: &Project, arguments: &str, outcome: &str, words: &str) {
    let result = test(project, arguments).1;
    let told = format!("{} {}", result["problems"], result["advice"]);
    assert!(result["outcome"] == outcome && told.contains(words), "{result:#}");
}

#[test]
fn files_that_the_settings_name_must_be_written_anew() {
    let project = &scripted(&[("a", "true")]);
    add_settings(project, "results = ['r.xml']\ncoverage_file = 'c.info'\n");
    ends(project, "", "crashed", "did not write r.xml");
    project.write("t/a", "echo '<testsuite><testcase name=\"a\"/></testsuite>' > r.xml");
    ends(project, "--coverage", "passed", "did not write c.info");
    project.write("t/a", "echo 'ok 1 - a'");
    ends(project, "", "crashed", "did not write r.xml");
}

#[test]
fn what_is_empty_or_unchecked_is_named() {
    let project = &scripted(&[("a", "echo 'ok 1 - a'"), ("b", "echo 1..0")]);
    ends(project, "t/a t/b -j 2", "no_tests", "No test ran in t/b");
    project.write("totals.info", "SF:a\nLF:10\nLH:5\nend_of_record\n");
    assert!(project.ok("coverage import totals.info").contains("only totals"));
    project.write("1.tap", "1..1\nok 1\n");
    project.write("2.xml", "<testsuites tests='4'/>");
    let merged = project.run("results import 1.tap 2.xml --json");
    assert!(merged.code == 4 && merged.stdout.contains("2.xml: a suite claims 4"), "{merged:?}");

    let mut agent = McpClient::start(project, "agent");
    let totals = json!({"format": "junit", "results": {"passed": 3, "failed": 0}});
    assert!(agent.ok("test_report_comprehensive", totals)["warning"].is_string());
    project.write("recipes.toml", "mine = [{id = 'tests', run = 'tests'}]");
    project.write("t/b", "");
    for (requirements, success) in [(json!([]), true), (json!(["be delightful"]), false)] {
        let task = json!({"task": {"type": "mine"}, "context": {"requirements": requirements}});
        assert_eq!(agent.ok("task_orchestrate", task)["success"], success);
    }
}

#[test]
fn cargo_that_exits_halfway() {
    let project = &project("cargo", "cargo");
    project.write("tests/pay.rs", "#[test] fn leaves() { std::process::exit(0) }");
    ends(project, "", "crashed", "before its tests were done");
}

fn python(tests: &str) -> Project {
    let project = Project::empty();
    project.write("testdeck.toml", "");
    project.write("pytest.ini", "[pytest]\n");
    project.write("test_a.py", format!("import os, pytest\n{tests}"));
    project
}

#[test]
#[ignore = "needs make and pytest"]
fn pytest_that_exits_halfway_or_stops_at_a_flaky_test() {
    for exit in ["os._exit(0)", "pytest.exit('enough', 0)"] {
        let project =
            &python(&format!("def test_a(): pass\ndef test_b(): {exit}\ndef test_c(): pass"));
        ends(project, "", "crashed", "test_b");
        ends(project, "-j 2", "crashed", "test_b");
        if exit.starts_with("os") {
            project.write("Makefile", "test:\n\tpytest\n");
            ends(project, "", "crashed", "before its tests were done");
        }
    }
    for workers in [1, 2] {
        let project = &python(
            "@pytest.mark.parametrize('n', 'abcdef')\ndef test_a(n):\n    if not os.path.exists(n):\n        os.mkdir(n)\n        assert 0\n",
        );
        ends(project, &format!("-j {workers} --retries 1 -- -x"), "failed", "before its last test");
    }
}

#[test]
#[ignore = "needs pytest and pytest-cov"]
fn pytest_coverage_is_what_coverage_py_reports() {
    let project = &python("from shop import cart\ndef test_a(): assert cart.total(1)\n");
    project.write("shop/cart.py", "def total(n):\n    if n:\n        return 1\n    return 0\n");
    project.write("test_empty.py", "");
    ends(project, "test_a.py test_empty.py", "no_tests", "No test ran in test_empty.py");
    for (settings, option) in [("", "--cov"), ("addopts = --cov=shop\n", "-q")] {
        project.write("pytest.ini", format!("[pytest]\npythonpath = .\n{settings}"));
        let mut bare = std::process::Command::new("pytest");
        bare.args([option, "--cov-report=json"]).current_dir(project.root());
        assert!(bare.output().unwrap().status.success());
        let theirs: Value = serde_json::from_str(&project.read("coverage.json")).unwrap();
        let (code, ours) = test(project, "--coverage -- --cov-report=json");
        assert_eq!(
            (code, &ours["coverage"]["lines"], &ours["coverage"]["covered"]),
            (0, &theirs["totals"]["num_statements"], &theirs["totals"]["covered_lines"])
        );
        // What `fail_under` is judged by.
        let with_plugin: Value = serde_json::from_str(&project.read("coverage.json")).unwrap();
        assert_eq!(with_plugin["totals"], theirs["totals"]);
    }
}

#[test]
#[ignore = "needs Jest, Vitest and Mocha"]
fn javascript_that_exits_halfway_or_fails_in_a_hook() {
    let jest = &project("jest", "jest");
    jest.write("pay.test.js", "test('a', () => {}); afterAll(() => { throw Error('no cleanup') })");
    ends(jest, "", "crashed", "no cleanup");
    jest.write("pay.test.js", "test('a', () => process.exit(0))");
    ends(jest, "pay.test.js", "crashed", "before its tests were done");

    let vitest = &project("vitest", "vitest");
    let hook = "import {test, afterAll} from 'vitest'; test('a', () => {}); afterAll(() => { throw Error('no cleanup') })";
    vitest.write("pay.test.mjs", hook);
    ends(vitest, "", "crashed", "no cleanup");

    let node = &project("node", "node");
    node.write("test/pay.test.js", "require('node:test')('a', () => process.exit(0))");
    ends(node, "", "crashed", "before its tests were done");

    let mocha = &project("mocha", "mocha");
    mocha.write(
        "test/pay.test.js",
        "describe('a', () => { before(() => process.exit(0)); it('b', () => {}) })",
    );
    ends(mocha, "", "crashed", "before its tests were done");
}

/// Fails the first time that it runs.
const ONCE: &str =
    "() => { if (!fs.existsSync('seen')) { fs.mkdirSync('seen'); throw Error('once') } }";

#[test]
#[ignore = "needs Vitest, Mocha and Node.js"]
fn a_failure_outside_the_tests_outlasts_a_retry() {
    let hook = |name| {
        format!(
            "describe('db', () => {{ {name}(() => {{ throw Error('no database') }}); it('saves', () => {{}}) }})"
        )
    };
    let vitest = "import fs from 'node:fs'; import {describe, it, beforeAll} from 'vitest';";
    let node = "const fs = require('fs'), {describe, it, after} = require('node:test');";
    let mocha = "const fs = require('fs');";
    let stray = "it('a', async () => { Promise.reject(Error('no database')); await new Promise(go => setTimeout(go, 50)) })";
    for (runner, pattern, opening, failure) in [
        ("vitest", "*.test.mjs", vitest, hook("beforeAll")),
        ("vitest", "*.test.mjs", vitest, stray.into()),
        ("node", "test/*.test.js", node, hook("after")),
        ("mocha", "test/*.test.js", mocha, hook("before")),
    ] {
        let project = &project(runner, runner);
        project.write(&pattern.replace('*', "cart"), format!("{opening} it('once', {ONCE})"));
        project.write(&pattern.replace('*', "pay"), format!("{opening} {failure}"));
        for arguments in ["--retries 1", "--failed"] {
            let (code, result) = test(project, arguments);
            let told = result.to_string();
            assert!(code != 0 && told.contains("no database"), "{runner} {arguments}: {result:#}");
            assert!(told.contains("saves") || failure == stray, "{runner}: {result:#}");
        }
    }
}

#[test]
#[ignore = "needs Jest and Mocha"]
fn a_script_with_tests_that_cannot_be_listed_is_not_sharded() {
    let project = &project("jest", "jest");
    project.write("pay.test.js", "test('pays', () => {})");
    project.write("package.json", r#"{"scripts": {"test": "jest && echo ok 1 - shell"}}"#);
    assert_eq!(test(project, "-j 2").1["passed"], 4);
    let refused = project.run("test --shard 1/2");
    assert!(refused.code == 2 && refused.stderr.contains("cannot list"), "{refused:?}");

    project.write("package.json", r#"{"scripts": {"test": "jest --testPathIgnorePatterns pay"}}"#);
    ends(project, "cart.test.js pay.test.js", "no_tests", "No test ran in pay.test.js");
}
