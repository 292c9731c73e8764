//! Failures outside a test, which a retry or a part of the suite must not hide.

use crate::support::project::Project;

fn with(files: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    files.iter().for_each(|(path, text)| project.write(path, text));
    project
}

fn with_node(files: &[(&str, &str)]) -> Project {
    let project = with(files);
    let modules = std::env::var("TESTDECK_TEST_NODE_MODULES").expect("see .ci/run");
    std::os::unix::fs::symlink(modules, project.root().join("node_modules")).unwrap();
    project
}

#[track_caller]
fn assert_fails_with(project: &Project, command: &str, words: &str) {
    let finished = project.run(command);
    let output = format!("{}{}", finished.stdout, finished.stderr);
    assert!(finished.code != 0 && output.contains(words), "{finished:?}");
}

#[test]
#[ignore = "needs pytest"]
fn the_teardown_of_another_tests_fixture() {
    let tests = "import pytest\n@pytest.fixture(scope='session')\ndef db():\n    yield\n    \
                 raise RuntimeError\ndef test_a(db): pass\ndef test_b(): pass\n";
    assert_fails_with(&with(&[("test_shop.py", tests)]), "test --retries 1", "A fixture failed");
}

#[test]
#[ignore = "needs Go"]
fn a_test_main_behind_a_flaky_test() {
    let tests = r#"package shop
import ("os"; "testing")
var leak bool
func TestMain(m *testing.M) { code := m.Run(); if leak { code = 1 }; os.Exit(code) }
func TestLeak(t *testing.T) { leak = true }
func TestFlaky(t *testing.T) { if os.Mkdir("once", 0o700) == nil { t.Fail() } }
"#;
    let project =
        with(&[("go.mod", "module example.com/shop\ngo 1.22\n"), ("shop_test.go", tests)]);
    assert_fails_with(&project, "test --retries 1", "failed outside its tests");
}

#[test]
#[ignore = "needs Mocha"]
fn a_root_hook_beside_a_named_file() {
    let project = with_node(&[
        ("package.json", r#"{"scripts": {"test": "mocha"}}"#),
        ("test/_setup.js", "afterEach(() => { if (global.leak) throw new Error('leaked'); });"),
        ("test/b.js", "it('b', () => { global.leak = 1; });"),
        ("more/c.js", "it('c', () => {});"),
    ]);
    assert_fails_with(&project, "test test/b.js", "leaked");
    assert_eq!(project.json("test more/c.js")["passed"], 1);
}

#[test]
#[ignore = "needs Jest"]
fn a_before_all_that_fails_once() {
    let tests = "const fs = require('fs');
        beforeAll(() => { if (!fs.existsSync('once')) { fs.mkdirSync('once'); throw new Error('down'); } });
        it('a', () => {});";
    let project =
        with_node(&[("package.json", r#"{"scripts": {"test": "jest"}}"#), ("a.test.js", tests)]);
    assert_fails_with(&project, "test --retries 1", "beforeAll hook failed");
}
