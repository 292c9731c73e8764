//! `test_verify`, with the client in the agent's part.

use serde_json::json;

use super::{GO, JAVA, JAVASCRIPT, PYTHON, Sample, contents, fields, finished};
use crate::support::mcp::McpClient;

fn only_a_gain_is_kept(sample: &Sample) {
    let project = sample.project();
    let before = contents(project.root());
    let mut agent = McpClient::start(&project, "bot");
    let brief = agent.ok("test_generate", sample.spec())["briefs"][0].clone();
    let mut verify = |code: String| {
        finished(
            &mut agent,
            "test_verify",
            json!({"sourceFile": brief["sourceFile"], "testCode": code}),
        )
    };
    for (code, rejection) in [(sample.test(60, 65), "fails"), (sample.test(20, 25), "no_gain")] {
        let verdict = verify(code);
        assert_eq!(fields(&verdict, ["kept", "rejection"]), json!([false, rejection]), "{verdict}");
    }
    assert_eq!(contents(project.root()), before);

    let verdict = verify(sample.test(50, 50));
    let expected = json!([true, brief["testFile"], 1, 3]);
    assert_eq!(
        fields(&verdict, ["kept", "testFile", "testCount", "passedRuns"]),
        expected,
        "{verdict}"
    );
    assert_eq!(project.read(brief["testFile"].as_str().unwrap()), sample.test(50, 50));
    let measured = if sample.language == "java" { json!([null, null]) } else { json!([1, 100.0]) };
    assert_eq!(fields(&verdict["gain"], ["linesGained", "coverageAfter"]), measured, "{verdict}");
}

#[test]
#[ignore = "needs pytest"]
fn python() {
    only_a_gain_is_kept(&PYTHON);
}

#[test]
#[ignore = "needs Jest"]
fn javascript() {
    only_a_gain_is_kept(&JAVASCRIPT);
}

#[test]
#[ignore = "needs Go"]
fn go() {
    only_a_gain_is_kept(&GO);
}

#[test]
#[ignore = "needs Java and JUnit"]
fn java() {
    only_a_gain_is_kept(&JAVA);
}

#[test]
#[ignore = "needs pytest"]
fn each_rule_rejects_and_a_killed_mutant_is_a_gain() {
    let project = PYTHON.project();
    project.write(".coveragerc", "[report]\nfail_under = 99\n");
    project.write("tests/test_red.py", "def test_was_red_before():\n    assert 1 > 2\n");
    let mut agent = McpClient::start(&project, "bot");
    let mut verify = |code: String| {
        let arguments =
            json!({"sourceFile": PYTHON.file, "testFile": "tests/test_new.py", "testCode": code});
        finished(&mut agent, "test_verify", arguments)
    };
    let sound = PYTHON.test(60, 60);
    for (code, rejection) in [
        (sound.replace("assert ", ""), "no_assertion"),
        (sound.replace("== 60", "== 9 or True"), "no_assertion"),
        (format!("{sound}    import pytest; pytest.skip()\n{}", PYTHON.test(20, 25)), "not_run"),
        (sound.replace("import total", "import sum"), "does_not_build"),
        (format!("{sound}    open('once', 'x').close()\n"), "flaky"),
        (format!("{sound}import postage\npostage.total = abs\n"), "breaks_other_tests"),
    ] {
        assert_eq!(verify(code)["rejection"], rejection);
    }
    let verdict = verify(
        PYTHON.test(49, 54).replace("total(49) == 54", "total(49) == 54 and total(50) == 50"),
    );
    assert_eq!(verdict["kept"], true, "{verdict}");
    project.write("tests/test_new.py", &sound);
    let verdict = finished(
        &mut agent,
        "test_verify",
        json!({"sourceFile": PYTHON.file, "testCode": PYTHON.test(50, 50)}),
    );
    assert_eq!(
        fields(&verdict["gain"], ["linesGained", "mutantsKilled"]),
        json!([0, 2]),
        "{verdict}"
    );
}
