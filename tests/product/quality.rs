//! The gate, flakiness, coverage and suite reduction, through the command line and MCP.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::mcp::McpClient;
use crate::support::project::Project;

const PRICES: &str = "\
def discount(total, is_member):
    if total < 0:
        raise ValueError(total)
    if is_member and total > 100:
        return total * 0.9
    return total


def refund(total, days):
    if days > 30:
        return 0
    return total
";

pub fn git(project: &Project, line: &str) {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=t", "-c", "user.email=t@example.com"]).args(line.split(' '));
    let done = git.current_dir(project.root()).envs(project.environment()).output().unwrap();
    assert!(done.status.success(), "{done:?}");
}

pub fn gate(project: &Project, arguments: &str) -> (i32, Vec<String>) {
    let done = project.run(&format!("gate --json {arguments}"));
    let shown: Value = serde_json::from_str(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"));
    let rules = shown["violations"].as_array().unwrap().iter();
    (done.code, rules.map(|check| check["rule"].as_str().unwrap().to_owned()).collect())
}

#[test]
fn one_decision_covers_manual_runs_agents_tests_and_findings() {
    let project = Project::empty();
    project.write("test-cases/pay/a.md", "---\nid: TC-1\n---\n# Pay\n## Steps\n1. Pay\n");
    let started = project.json("run start pay --build 7");
    assert_eq!(
        gate(&project, "--build 7"),
        (1, vec!["manual_pass_rate".into(), "untested_cases".into()])
    );

    let mut agent = McpClient::start(&project, "bot");
    let handle = agent.ok("claim_test_case", json!({}))["test_handle"].clone();
    agent.ok("advance_test_case", json!({"test_handle": handle, "status": "PASSED"}));
    let reply = agent.ok("quality_gate_execute", json!({"buildId": "7"}));
    assert_eq!(
        (&reply["decision"], &reply["passed"]),
        (&json!("ESCALATE"), &json!(false)),
        "{started}"
    );
    assert_eq!(gate(&project, "--build 7"), (1, vec!["agent_verdicts".into()]));
    project.ok("gate waive agent_verdicts --build 7 --reason '<b>watched it</b>'");
    assert_eq!(gate(&project, "--build 7"), (0, vec![]));

    project.write("r.tap", "1..1\nok 1 pay");
    let sarif =
        json!({"runs": [{"tool": {"driver": {"name": "scan"}}, "results": [{"level": "error"}]}]});
    project.write("scan.sarif", sarif.to_string());
    project.ok("results import r.tap --build 6");
    project.ok("security import scan.sarif --build 7");
    assert_eq!(
        gate(&project, "--build 7"),
        (1, vec!["pass_rate".into(), "security_issues".into()])
    );
    project.write(
        "scan.sarif",
        json!({"runs": [{"tool": {"driver": {"name": "scan"}}, "results": []}]}).to_string(),
    );
    project.ok("security import scan.sarif --build 7");
    project.ok("results import r.tap --build 7");
    assert_eq!(gate(&project, ""), (0, vec![]));

    for page in [project.ok("report --format html"), project.ok("results report --format html")] {
        assert!(page.contains("build 7 passes the gate, waiving agent verdicts"));
        assert!(page.contains("&lt;b&gt;watched it") && page.contains("Automated pass rate"));
    }
    project.write("testdeck.toml", "[gate]\ncoverge = 80");
    let broken = project.run("gate");
    assert!(broken.code == 2 && broken.stderr.contains("did you mean `coverage`"), "{broken:?}");
}

#[test]
fn a_callers_figures_are_judged_and_marked_as_theirs() {
    let project = Project::empty();
    let mut agent = McpClient::start(&project, "bot");
    let mut arguments = json!({
        "projectId": "shop", "buildId": "41", "environment": "production",
        "metrics": {
            "coverage": {"line": 88, "branch": 76, "function": 91},
            "testResults": {"total": 200, "passed": 198, "failed": 2},
            "security": {"critical": 0, "high": 0, "medium": 3},
        },
    });
    let reply = agent.ok("quality_gate_execute", arguments.clone());
    assert_eq!((&reply["passed"], &reply["checks"][0]["source"]), (&json!(true), &json!("caller")));
    assert_eq!(reply["evaluations"]["coverage"]["value"], 0.88);
    assert_eq!(reply["evaluations"]["performance"]["value"], Value::Null);

    arguments["policy"] = json!({"thresholds": {"coverage": 0.9, "codeQuality": 0.75}});
    let violations = agent.ok("quality_gate_execute", arguments.clone())["violations"].clone();
    assert_eq!(
        [&violations[0]["rule"], &violations[1]["actualValue"]],
        [&json!("coverage"), &Value::Null]
    );
    arguments["policy"] = json!({"rules": [{"id": "always-fine"}]});
    assert_eq!(agent.refused("quality_gate_execute", arguments.clone()), "THRESHOLD_INVALID");
    assert_eq!(gate(&project, "--build 41").0, 1);

    let metrics = &arguments["metrics"];
    let mut validate = |strict| {
        let thresholds = json!({"coverage": {"branch": 80}});
        agent.ok(
            "quality_validate_metrics",
            json!({"metrics": metrics, "thresholds": thresholds, "strict": strict}),
        )
    };
    assert_eq!(
        [validate(false), validate(true)].map(|reply| reply["passed"].clone()),
        [true, false]
    );
    assert_eq!(agent.ok("quality_validate_metrics", json!({}))["passed"], false);
    assert_eq!(agent.ok("quality_risk_assess", json!({}))["riskScore"], Value::Null);
    assert_eq!(agent.ok("quality_risk_assess", json!({"metrics": metrics}))["riskScore"], 8.0);
    let impossible = json!({"metrics": {"testResults": {"total": 1, "passed": 2}}});
    assert_eq!(agent.refused("quality_gate_execute", impossible), "INVALID_PARAMS");
}

#[test]
fn an_analysis_measures_the_source_and_follows_its_trend() {
    let project = Project::empty();
    project.write("prices.py", PRICES);
    project.write("speed.json", "\u{feff}{\"performance-score\": 91}");
    let mut agent = McpClient::start(&project, "bot");
    let mut arguments = json!({"params": {
        "scope": "all", "metrics": ["complexity", "coverage", "performance-score", "luck"],
        "thresholds": {"complexity": 2.5, "coverage": 80}, "historicalComparison": true,
    }});
    let first = agent.ok("quality_analyze", arguments.clone());
    assert_eq!(
        first["metrics"],
        json!({"complexity": 3.0, "coverage": null, "luck": null, "performance-score": null})
    );
    assert_eq!(first["analysis"]["failedThresholds"], json!(["complexity", "coverage"]));
    assert_eq!(first["historicalComparison"]["trend"], Value::Null);

    project.write("prices.py", PRICES.replace("is_member and ", ""));
    arguments["dataSource"] = json!({"performanceData": "./speed.json"});
    let second = agent.ok("quality_analyze", arguments.clone());
    assert_eq!(second["analysis"]["passedThresholds"], json!(["complexity", "performance-score"]));
    assert_eq!(second["historicalComparison"]["trend"], "improving");
    for (path, value, code) in [
        ("/dataSource/performanceData", json!("../outside.json"), "DATA_SOURCE_ERROR"),
        ("/params/thresholds/coverage", json!(140), "THRESHOLD_INVALID"),
        ("/params/metrics", json!([]), "NO_METRICS"),
        ("/params/scope", json!("most"), "INVALID_SCOPE"),
    ] {
        let mut wrong = arguments.clone();
        *wrong.pointer_mut(path).unwrap() = value;
        assert_eq!(agent.refused("quality_analyze", wrong), code);
    }
}

#[test]
fn flaky_tests_are_told_from_broken_ones_in_either_history() {
    let project = Project::empty();
    for (commit, total, refund) in [("a", "", ""), ("b", "not ", "not "), ("b", "not ", "")] {
        project.write("r.tap", format!("1..3\nok 1 cart\n{total}ok 2 total\n{refund}ok 3 refund"));
        project.run(&format!("results import r.tap --commit {}", commit.repeat(7)));
    }
    let shown = project.ok("flaky");
    assert!(
        shown.contains("since bbbbbbb") && shown.ends_with("1 flaky, 1 broken of 3 tests\n"),
        "{shown}"
    );
    let mut agent = McpClient::start(&project, "bot");
    let names =
        |reply: Value| ["flakyTests", "brokenTests"].map(|list| reply[list][0]["testId"].clone());
    let recorded = names(agent.ok("flaky_test_detect", json!({})));
    assert!(
        recorded[0].as_str().unwrap().ends_with("refund")
            && recorded[1].as_str().unwrap().ends_with("total")
    );

    let result = |id, day: usize, has_passed| {
        let status = if has_passed { "pass" } else { "fail" };
        json!({"testId": id, "status": status, "duration": 5, "timestamp": format!("2025-03-1{day}T10:00:00Z")})
    };
    let results =
        (0..8).rev().flat_map(|day| [result("a", day, day < 5), result("b", day, day % 3 > 0)]);
    let given = agent
        .ok("flaky_test_detect", json!({"testData": {"testResults": Vec::from_iter(results)}}));
    assert_eq!(names(given), ["b", "a"]);
}

#[test]
fn a_suite_is_reduced_or_the_target_refused() {
    let project = Project::shop();
    let mut agent = McpClient::start(&project, "bot");
    let tests = json!([
        {"id": "a", "duration": 100, "coverage": ["x.ts"], "owner": "ann"},
        {"id": "b", "duration": 150, "coverage": ["x.ts", "y.ts"]},
        {"id": "c", "duration": 50, "coverage": ["z.ts"]},
        {"id": "d", "duration": 100, "coverage": ["y.ts"]},
    ]);
    let mut arguments =
        json!({"testSuite": {"tests": tests}, "algorithm": "sublinear", "targetReduction": 0.5});
    let reply = agent.ok("test_optimize_sublinear", arguments.clone());
    assert_eq!(
        reply["optimizedSuite"]["tests"],
        json!([
            {"id": "b", "duration": 150.0, "coverage": ["x.ts", "y.ts"]},
            {"id": "c", "duration": 50.0, "coverage": ["z.ts"]},
        ])
    );
    assert_eq!(reply["metrics"]["estimatedTimeReduction"], 50.0);
    arguments["testSuite"]["tests"][0]["critical"] = json!(true);
    assert_eq!(agent.refused("optimize_tests", arguments), "COVERAGE_CANNOT_BE_MAINTAINED");

    let cases = agent.ok("optimize_tests", json!({"preserveCritical": false}))["metrics"].clone();
    assert!(
        cases["optimizedSize"].as_u64() < cases["originalSize"].as_u64()
            && cases["coverageMaintained"] == 1.0
    );
}

#[test]
#[ignore = "needs pytest, coverage.py and git"]
fn coverage_is_that_of_coverage_py_and_follows_the_changed_lines() {
    let project = Project::empty();
    project.write("shop/prices.py", PRICES);
    project.write("shop/__init__.py", "");
    project.write("pytest.ini", "[pytest]\npythonpath = .\n");
    project.write(".coveragerc", "[run]\nsource = shop\nbranch = True\n");
    project.write(
        "test_prices.py",
        "from shop.prices import *\n\ndef test_plain():\n    assert discount(5, False) == 5\n",
    );
    project.write(".gitignore", "__pycache__\n.coverage\n*.json\n");
    ["init -q", "add .", "commit -qm first"].iter().for_each(|line| git(&project, line));
    project.write("shop/prices.py", PRICES.replace("0.9", "0.8").replace("< 0", "<= 0"));
    git(&project, "commit -qam second");
    project.ok("test --coverage");

    for line in ["run -m pytest -q", "json -q"] {
        let mut theirs = Command::new("python3");
        let theirs =
            theirs.args(["-m", "coverage"]).args(line.split(' ')).current_dir(project.root());
        assert!(theirs.output().unwrap().status.success());
    }
    let theirs: Value = serde_json::from_str(&project.read("coverage.json")).unwrap();
    let mut agent = McpClient::start(&project, "bot");
    let ours = agent.ok("test_coverage_detailed", json!({"analysisType": "comprehensive"}));
    assert_eq!(
        ours["uncoveredLines"][0]["lines"],
        theirs["files"]["shop/prices.py"]["missing_lines"]
    );
    for (our, their) in [
        ("/lineCoverage/total", "num_statements"),
        ("/lineCoverage/covered", "covered_lines"),
        ("/branchCoverage/total", "num_branches"),
        ("/branchCoverage/covered", "covered_branches"),
    ] {
        assert_eq!(ours.pointer(our).unwrap(), &theirs["totals"][their], "{their}");
    }
    let ranked = agent.ok("coverage_analyze_sublinear", json!({"sourceFiles": ["shop/*.py"]}));
    let gap = |at: usize| {
        ["function", "lines", "neverRan"]
            .map(|field| ranked["uncoveredRegions"][at][field].to_string())
    };
    assert_eq!(
        [gap(0), gap(1)],
        [["\"discount\"", "[3,5]", "false"], ["\"refund\"", "[10,11,12]", "true"]]
    );
    let changed =
        agent.ok("coverage_analyze_stream", json!({"since": "HEAD~1"}))["summary"].clone();
    assert_eq!([&changed["linesCovered"], &changed["linesTotal"]], [1, 2]);
    assert_eq!(
        agent.refused("coverage_analyze_stream", json!({"since": "--output=x"})),
        "INVALID_PARAMS"
    );
    assert!(
        project.ok("coverage show --since HEAD~1").contains("1 of 2 changed lines covered (50%)")
    );

    assert_eq!(gate(&project, ""), (1, vec!["coverage".into()]));
    git(&project, "commit --allow-empty -qm untested");
    assert_eq!(gate(&project, ""), (1, vec!["pass_rate".into(), "coverage".into()]));
}

#[test]
#[ignore = "needs git"]
fn only_the_code_that_stands_and_all_of_its_tests_pass_the_gate() {
    let project = Project::empty();
    project.write("testdeck.toml", "[tests]\ncommand = ['sh', 'all.sh', '{paths}']");
    project.write("all.sh", "[ $# = 0 ] && set -- a b\nfor test; do . ./$test; done");
    project.write("a", "echo ok 1 a");
    project.write("b", "if [ -e helper.py ]; then echo ok 2 b; else echo not ok 2 b; fi");
    ["init -q", "add .", "commit -qm first"].iter().for_each(|line| git(&project, line));
    project.run("test --build 9");
    project.write("helper.py", "");
    project.ok("test --build 9");
    assert_eq!(gate(&project, "--build 9"), (1, vec!["uncommitted_code".into()]));
    assert!(project.ok("flaky").starts_with("none of 2"));
    std::fs::remove_file(project.root().join("helper.py")).unwrap();
    for build in ["", "--commit HEAD"] {
        assert_eq!(gate(&project, build), (1, vec!["pass_rate".into()]), "{build}");
    }
    git(&project, "commit --allow-empty -qm second");
    project.ok("test a");
    assert_eq!(gate(&project, ""), (1, vec!["unfinished_runs".into(), "missing_tests".into()]));

    let sarif = json!({"runs": [{"tool": {}, "results": [{"level": "error"}]}]});
    project.write("scan.sarif", sarif.to_string());
    project.ok("security import scan.sarif");
    let partly = json!({"metrics": {"security": {"critical": 0}}});
    let reply = McpClient::start(&project, "bot").ok("quality_gate_execute", partly);
    assert_eq!(reply["evaluations"]["security"]["value"], 1.0);
}
