//! `mutation_test_execute`

use serde_json::{Value, json};

use super::{GO, JAVA, JAVASCRIPT, PYTHON, Sample, contents, fields, finished};
use crate::support::mcp::McpClient;
use crate::support::project::Project;

const TOOL: &str = "mutation_test_execute";

fn counts(report: &Value) -> Value {
    fields(report, ["totalMutants", "killedMutants", "timedOut", "mutationScore"])
}

fn only_the_boundary_survives(sample: &Sample) {
    let project = sample.project();
    let before = contents(project.root());
    let mut agent = McpClient::start(&project, "bot");
    let as_text = json!({"sourceCode": sample.source, "testCode": sample.test(10, 15), "language": sample.language});
    for arguments in [json!({"sourceFiles": ["."]}), as_text] {
        let report = finished(&mut agent, TOOL, arguments);
        assert_eq!(counts(&report), json!([3, 2, 0, 66.6]), "{report}");
        assert_eq!(report["survivors"][0]["mutatedCode"], "net <= 50");
    }
    assert_eq!(contents(project.root()), before);
}

#[test]
#[ignore = "needs pytest"]
fn python() {
    only_the_boundary_survives(&PYTHON);
}

#[test]
#[ignore = "needs Jest"]
fn javascript() {
    only_the_boundary_survives(&JAVASCRIPT);
}

#[test]
#[ignore = "needs Go"]
fn go() {
    only_the_boundary_survives(&GO);
}

#[test]
#[ignore = "needs Java and JUnit"]
fn java() {
    only_the_boundary_survives(&JAVA);
}

#[test]
#[ignore = "needs Node"]
fn a_snippet_runs_as_people_write_it() {
    let project = Project::empty();
    let mut agent = McpClient::start(&project, "bot");
    let typed = "interface Item { price: number }\nenum Rate { None, Full }\n\
        export default class Cart<T extends Item> {\n  private seen?: T;\n  \
        constructor(private readonly fee: number) {}\n  \
        async sum(item: T, rate?: Rate): Promise<number> { return (item as Item)!.price * Rate.Full + this.fee }\n}";
    let imports = "import Cart from '../src/cart';\nimport { it, expect } from '@jest/globals';\n\
        it.each([[2, 5]])('sums %d', (price: number, sum: number) => expect(new Cart(3).sum({ price })).resolves.toEqual(sum));";
    let looping = "function count(n) { let i = 0; while (i !== n) i++; return i }";
    for (language, source, test, expected) in [
        (
            "javascript",
            "const add = (a, b) => a + b",
            "assert.equal(add(2, 3), 5)",
            json!([1, 1, 0, 100.0]),
        ),
        (
            "javascript",
            "const add = (a, b) => a + b",
            "test('a', () => { add(2, 3) })",
            json!([1, 0, 0, 0.0]),
        ),
        ("typescript", typed, imports, json!([2, 1, 0, 50.0])),
        (
            "javascript",
            looping,
            "test('a', () => expect(count(2)).toBe(2))",
            json!([2, 2, 1, 100.0]),
        ),
        ("javascript", "const one = () => 1", "expect(one()).toBe(1)", json!([0, 0, 0, null])),
    ] {
        let arguments =
            json!({"sourceCode": source, "testCode": test, "language": language, "timeout": 2000});
        assert_eq!(counts(&agent.ok(TOOL, arguments)), expected, "{source}");
    }
    let red = json!({"sourceCode": looping, "testCode": "it('a', () => expect([count(2)]).toEqual([3]))"});
    assert_eq!(agent.refused(TOOL, red), "BASELINE_FAILED");
}

#[test]
#[ignore = "needs pytest"]
fn a_package_on_the_path_is_taken_from_the_copy_and_an_untested_file_is_named() {
    let project = Project::empty();
    project.write("src/postage.py", format!("\u{feff}{}", PYTHON.source.replace('\n', "\r\n")));
    project.write("src/unused.py", "def f(a):\n    return a + 1\n");
    project.write(PYTHON.test_file, PYTHON.test(10, 15));
    let mut command = project.command("mcp");
    command.env("PYTHONPATH", project.root().join("src"));
    let arguments = json!({"sourceFiles": ["src/*.py"], "calculateCoverage": true, "generateSuggestions": true});
    let report = finished(&mut McpClient::connect(command, "bot", "2025-11-25"), TOOL, arguments);
    assert_eq!(
        fields(&report, ["mutationScore", "mutationCoverage"]),
        json!([50.0, 75.0]),
        "{report}"
    );
    assert_eq!(report["suggestions"][1], "src/unused.py:2:14: add a test that reaches `a + 1`");
    assert!(report["notes"][0].as_str().unwrap().starts_with("No test loads src/unused.py"));
}

#[test]
fn a_command_of_the_projects_own_judges_and_can_be_cancelled() {
    let project = Project::empty();
    project.write("a.py", "x = a + b\ny = a * b\n");
    project.write("testdeck.toml", "tests.command = ['grep', '-q', 'a + b', 'a.py']");
    let mut agent = McpClient::start(&project, "bot");
    assert_eq!(counts(&agent.ok(TOOL, json!({"sourceFiles": ["a.py"]}))), json!([2, 1, 0, 50.0]));
    project.write("testdeck.toml", "tests.command = ['sleep', '600']");
    let mut agent = McpClient::start(&project, "bot");
    let running = agent.ok(TOOL, json!({"sourceFiles": ["a.py"], "waitSeconds": 0}));
    assert_eq!(
        agent.ok("task_cancel", json!({"taskId": running["taskId"]}))["status"],
        "cancelled"
    );
}

#[test]
#[ignore = "needs pytest"]
fn what_a_test_leaves_behind_kills_no_mutant() {
    let project = PYTHON.project();
    project.write(PYTHON.test_file, "import os, postage\ndef test_a():\n    os.mkdir('out')\n");
    let mut agent = McpClient::start(&project, "bot");
    let arguments = json!({"sourceFiles": ["."]});
    assert_eq!(counts(&finished(&mut agent, TOOL, arguments.clone())), json!([3, 0, 0, 0.0]));
    project.write(
        PYTHON.test_file,
        "import os, postage\ndef test_a():\n    os.remove('pytest.ini')\n",
    );
    assert_eq!(agent.refused(TOOL, arguments), "BASELINE_FAILED");
}
