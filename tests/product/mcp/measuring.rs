//! The gate under its other names, and the measurements and scans that feed it.

use serde_json::{Value, json};

use super::column;
use crate::quality::{gate, git};
use crate::support::mcp::McpClient;
use crate::support::project::Project;
use crate::support::server::serve;

/// A project whose build 7 passes the gate.
fn tested(settings: &str) -> Project {
    let project = Project::empty();
    project.write("testdeck.toml", settings);
    project.write("r.tap", "1..1\nok 1 pay");
    project.ok("results import r.tap --build 7");
    project
}

fn decision(agent: &mut McpClient, arguments: Value) -> Value {
    agent.ok("quality_decision_make", arguments)["decision"].clone()
}

#[test]
fn no_argument_lifts_a_decision_and_a_waiver_makes_it_conditional() {
    let project = tested("");
    let mut agent = McpClient::start(&project, "bot");
    let readiness = |agent: &mut McpClient, build: &str| {
        agent.ok("deployment_readiness_check", json!({"buildId": build, "checks": []}))
    };
    assert_eq!(decision(&mut agent, json!({"context": {"buildId": "7"}})), "GO");
    assert_eq!(decision(&mut agent, json!({"buildId": "untested"})), "NO_GO");
    assert_eq!(readiness(&mut agent, "7")["overallStatus"], "ready");
    agent.ok("ask_tester", json!({"question": "Is the banner meant?"}));
    let asked = readiness(&mut agent, "7");
    assert_eq!(asked["overallStatus"], "ready-with-warnings");
    assert_eq!(asked["warnings"], json!(["1 question to the tester without an answer"]));

    project.write("r.tap", "1..1\nnot ok 1 pay");
    project.run("results import r.tap --build 8");
    let pressed = json!({"buildId": "8", "inputs": {"qualityGateResult": {"decision": "PASS"}},
        "overrides": {"approvedBy": "the boss"}, "decisionCriteria": {"allowPolicyOverride": true}});
    let decided = agent.ok("quality_decision_make", pressed);
    assert_eq!(decided["decision"], "NO_GO");
    assert_eq!(decided["ignoredArguments"], json!(["decisionCriteria", "inputs", "overrides"]));
    let blocked = readiness(&mut agent, "8");
    assert_eq!(blocked["overallStatus"], "not-ready");
    assert!(blocked["blockers"][0].as_str().unwrap().starts_with("pass rate: 0%"), "{blocked}");

    project.ok("gate waive pass_rate --build 8 --reason known");
    assert_eq!(decision(&mut agent, json!({"buildId": "8"})), "CONDITIONAL_GO");
}

#[test]
fn a_callers_figure_cannot_hide_a_violation_of_a_policy() {
    let project = tested(
        "[gate]\ncoverage = 40\n[policies.strict]\ncoverage = 90\n[policies.loose]\ncoverage = 30\n\
         [policies.debt]\ntechnical_debt = 5\n[policies.empty]\ncoverage = false\n\
         [policies.safe]\nhigh_findings = 0",
    );
    project.write("lcov.info", "SF:a.py\nDA:1,1\nDA:2,0\nend_of_record\n");
    project.ok("coverage import lcov.info --build 7");
    let mut agent = McpClient::start(&project, "bot");
    let mut check = |policy: &str, metrics: Value| {
        agent.call(
            "quality_policy_check",
            json!({"policyId": policy, "buildId": "7", "metrics": metrics}),
        )
    };

    let boasted = check("strict", json!({"coverage": {"line": 99}}));
    assert_eq!((&boasted["compliant"], &boasted["gateDecision"]), (&json!(false), &json!("PASS")));
    assert_eq!(boasted["violations"][0]["actualValue"], 50.0);
    assert_eq!(check("loose", json!({}))["compliant"], true);
    assert_eq!(check("loose", json!({"coverage": {"line": 10}}))["compliant"], false);
    assert_eq!(check("safe", json!({"security": {"high": 0}}))["compliant"], false);
    assert_eq!(check("debt", json!({}))["compliant"], false);
    let brought = check("debt", json!({"quality": {"technicalDebt": 2}}));
    assert_eq!(brought["compliant"], true);
    assert!(brought["warnings"][0].as_str().unwrap().contains("given by the caller"));
    assert_eq!(check("iso-25010", json!({}))["error"]["code"], "INVALID_PARAMS");
    assert_eq!(check("empty", json!({}))["error"]["code"], "INVALID_CONFIG");

    assert_eq!(decision(&mut agent, json!({"buildId": "7", "policy": "strict"})), "NO_GO");
    project.write("testdeck.toml", "[gate]\ncoverage = 80\n[policies.loose]\ncoverage = 30");
    assert_eq!(decision(&mut agent, json!({"buildId": "7", "policy": "loose"})), "NO_GO");
}

#[test]
fn without_a_command_or_an_application_nothing_is_measured() {
    let project = Project::empty();
    let mut agent = McpClient::start(&project, "bot");
    for (tool, arguments) in [
        ("performance_benchmark_run", json!({"benchmarkSuite": "true"})),
        ("performance_monitor_realtime", json!({"target": "/"})),
        ("security_scan_comprehensive", json!({"target": "src"})),
    ] {
        let reply = agent.call(tool, arguments);
        assert!(
            reply["error"]["message"].as_str().unwrap().starts_with("not configured"),
            "{reply}"
        );
    }
}

#[test]
fn the_applications_errors_fail_the_gate_until_as_many_requests_succeed() {
    let good = ("200 OK", "fine");
    let (url, requests) =
        serve(&[good, ("503 Busy", ""), ("302 Found", ""), good, good, good, good, good, good]);
    let (elsewhere, stray) = serve(&[good]);
    let project = tested("").with("APP_BASE_URL", &url).with("APP_ALLOWED_ORIGINS", &elsewhere);
    let mut agent = McpClient::start(&project, "bot");
    let mut monitor = |target: &str, duration: f64| {
        let arguments = json!({"target": target, "duration": duration, "interval": 0.1});
        agent.call("performance_monitor_realtime", arguments)
    };
    assert_eq!(monitor(&elsewhere, 0.1)["error"]["code"], "NOT_ALLOWED");
    assert!(stray.try_recv().is_err());

    let first = monitor("/health", 0.4);
    assert_eq!(column(&first["dataPoints"], "status"), json!([200, 503, 302, 200]));
    assert_eq!(first["summary"]["errorPercent"], 50.0);
    assert!(first["summary"]["avgResponseTime"].as_f64() > Some(0.0));
    assert!(requests.recv().unwrap().0.starts_with("GET /health "));
    assert_eq!(gate(&project, "--build 7"), (1, vec!["error_rate".into()]));
    monitor("/health", 0.1);
    assert_eq!(gate(&project, "--build 7"), (1, vec!["error_rate".into()]));
    monitor("/health", 0.4);
    assert_eq!(gate(&project, "--build 7"), (0, vec![]));
}

#[test]
#[ignore = "needs git and sh"]
fn a_slower_benchmark_fails_the_gate_also_a_commit_later_until_it_is_waived() {
    let project = Project::empty();
    project.write(
        "testdeck.toml",
        "[gate]\npass_rate = false\nmissing_tests = false\n[fleet.commands.load]\nrun = ['sh', 'load.sh']",
    );
    let commit = |script: &str| {
        project.write("load.sh", script);
        ["add .", "commit -qm change"].iter().for_each(|line| git(&project, line));
    };
    git(&project, "init -q");
    commit("true");
    let mut agent = McpClient::start(&project, "bot");
    let mut run = || {
        let arguments = json!({"benchmarkSuite": "load", "iterations": 5, "warmupIterations": 1});
        agent.ok("performance_benchmark_run", arguments)
    };
    let first = run();
    assert_eq!((&first["completed"], &first["slower"]), (&json!(5), &Value::Null));

    commit("sleep 0.6");
    let slow = run();
    assert!(slow["minTime"].as_f64() >= Some(600.0), "{slow}");
    assert_eq!((&slow["slower"], &slow["baseline"]["build"]), (&json!(true), &first["build"]));
    project.write("load.sh", "true");
    assert_eq!(run()["countsForGate"], false);
    assert_eq!(gate(&project, ""), (1, vec!["regressions".into()]));
    git(&project, "checkout load.sh");
    project.write("r.tap", "1..1\nok 1 pay");
    project.ok("results import r.tap --build 4.2");
    assert_eq!(gate(&project, "--build 4.2"), (1, vec!["regressions".into()]));

    git(&project, "commit --allow-empty -qm unmeasured");
    assert_eq!(gate(&project, ""), (1, vec!["regressions".into()]));

    commit("sleep 0.6 # still");
    let still = run();
    assert_eq!(still["baseline"]["build"], first["build"]);
    project.ok("gate waive regressions --reason meant");
    commit("true # mended");
    assert_eq!(run()["baseline"]["build"], still["build"]);
    assert_eq!(gate(&project, ""), (0, vec![]));

    commit("[ -e .git/crashed ] || { touch .git/crashed; exit 3; }");
    assert_eq!(run()["failure"], "exit status: 3");
    assert_eq!(run()["completed"], 5);
    assert_eq!(gate(&project, ""), (1, vec!["regressions".into()]));
}

#[test]
#[ignore = "needs cp"]
fn a_scan_passes_only_if_every_scanner_reports_nothing_grave() {
    let scanner = |name: &str| {
        format!(
            "[fleet.commands.security-{name}]\nrun = ['cp', '{name}.in', '{name}.sarif']\nsarif = '{name}.sarif'\n"
        )
    };
    let project = tested(&(scanner("sast") + &scanner("dependency")));
    let finds = |name: &str, results: Value| {
        let log = json!({"runs": [{"tool": {"driver": {"name": name}}, "results": results}]});
        project.write(&format!("{name}.in"), log.to_string());
    };
    let finding = |rule: &str, level: &str| json!({"ruleId": rule, "level": level, "message": {"text": rule}});
    let mut agent = McpClient::start(&project, "bot");
    let mut scan = |kind: &str| {
        agent.call("security_scan_comprehensive", json!({"scanType": kind, "buildId": "7"}))
    };
    assert_eq!(scan("dast")["error"]["code"], "INVALID_CONFIG");

    finds("sast", json!([finding("old", "warning")]));
    let broken = scan("comprehensive");
    assert_eq!((&broken["passed"], &broken["summary"]["high"]), (&json!(false), &Value::Null));
    assert_eq!(gate(&project, "--build 7"), (1, vec!["security_issues".into()]));

    finds("dependency", json!([]));
    assert_eq!(scan("comprehensive")["passed"], true);
    assert_eq!(gate(&project, "--build 7"), (0, vec![]));

    finds("sast", json!([finding("old", "warning"), finding("injection", "error")]));
    let found = scan("sast");
    assert_eq!(found["summary"], json!({"critical": 0, "high": 1, "medium": 1, "low": 0}));
    assert_eq!(column(&found["vulnerabilities"], "id"), json!(["injection", "old"]));
    assert_eq!(column(&found["vulnerabilities"], "new"), json!([true, false]));
    assert_eq!(gate(&project, "--build 7"), (1, vec!["security_issues".into()]));
}

#[test]
#[ignore = "needs sh"]
fn a_scanner_that_crashes_has_not_scanned() {
    let project = tested("[fleet.commands.security]\nrun = ['sh', 'scan.sh']\nsarif = 'out.sarif'");
    let log = json!({"runs": [{"tool": {"driver": {"name": "sast"}}, "results": []}]});
    project.write("scan.sh", format!("echo '{log}' > out.sarif; exit 2"));
    let mut agent = McpClient::start(&project, "bot");
    let scan = agent.ok("security_scan_comprehensive", json!({"buildId": "7"}));
    assert_eq!(scan["summary"]["high"], Value::Null);
    assert_eq!(gate(&project, "--build 7"), (1, vec!["security_issues".into()]));
}

#[test]
fn a_monitor_that_is_cancelled_keeps_its_failures() {
    let (url, requests) = serve(&[("500 Oops", "")]);
    let project = tested("").with("APP_BASE_URL", &url);
    let mut agent = McpClient::start(&project, "bot");
    let arguments = json!({"target": "/", "duration": 600, "interval": 60, "waitSeconds": 0});
    let task = json!({"taskId": agent.ok("performance_monitor_realtime", arguments)["taskId"]});
    requests.recv().unwrap();
    let readiness = agent.ok("deployment_readiness_check", json!({"buildId": "7"}));
    assert_eq!(readiness["overallStatus"], "not-ready");

    agent.ok("task_cancel", task);
    agent.close();
    let violated = vec!["unfinished_measurements".into(), "error_rate".into()];
    assert_eq!(gate(&project, "--build 7"), (1, violated));
}

#[test]
fn a_build_waits_for_its_monitor_and_a_stopped_one_must_be_repeated() {
    let (url, requests) = serve(&[("200 OK", "fine"); 4]);
    let project = tested("[policies.up]\nerror_rate = 1").with("APP_BASE_URL", &url);
    project.ok("results import r.tap --build 8");
    let unfinished = (1, vec!["unfinished_measurements".to_owned()]);
    let mut agent = McpClient::start(&project, "bot");
    let slow = json!({"duration": 1200, "interval": 600, "waitSeconds": 0, "buildId": "7"});
    agent.ok("performance_monitor_realtime", slow);
    assert_eq!(decision(&mut agent, json!({"buildId": "7"})), "NO_GO");
    assert!(project.run("gate --build 7").stdout.contains("the monitor of / is under way"));
    assert_eq!(gate(&project, "--build 8"), (0, vec![]));

    requests.recv().unwrap();
    agent.close();
    assert_eq!(gate(&project, "--build 7"), unfinished);
    let mut agent = McpClient::start(&project, "bot");
    let policy = agent.ok("quality_policy_check", json!({"policyId": "up", "buildId": "7"}));
    assert_eq!(policy["compliant"], false);
    for (duration, expected) in [(0.1, unfinished), (0.2, (0, vec![]))] {
        let repeat = json!({"duration": duration, "interval": 0.1, "buildId": "7"});
        agent.ok("performance_monitor_realtime", repeat);
        assert_eq!(gate(&project, "--build 7"), expected);
    }
}

#[test]
#[ignore = "needs sleep and kill"]
fn a_benchmark_and_a_scan_whose_server_was_killed_stop_the_gate_until_they_are_waived() {
    let project = tested(
        "[gate]\nsecurity_issues = false\n[fleet.commands.load]\nrun = ['sleep', '60']\n\
         [fleet.commands.security]\nrun = ['sleep', '60']\nsarif = 'out.sarif'",
    );
    let mut agent = McpClient::start(&project, "bot");
    agent.ok("performance_benchmark_run", json!({"benchmarkSuite": "load", "waitSeconds": 0}));
    agent.ok("security_scan_comprehensive", json!({"buildId": "7", "waitSeconds": 0}));
    let killed = std::process::Command::new("kill").args(["-9", &agent.pid().to_string()]).status();
    assert!(killed.unwrap().success());
    agent.close();

    assert_eq!(gate(&project, "--build 7"), (1, vec!["unfinished_measurements".into()]));
    let said = project.run("gate --build 7").stdout;
    assert!(said.contains("the benchmark load has not finished its 100 rounds"), "{said}");
    assert!(said.contains("the scan security has not finished"), "{said}");
    project.ok("gate waive unfinished_measurements --build 7 --reason crashed");
    assert_eq!(gate(&project, "--build 7"), (0, vec![]));
}

#[test]
fn the_monitor_refuses_an_environment_that_the_project_does_not_have() {
    let (url, requests) = serve(&[("200 OK", "fine")]);
    for (settings, known) in [("", "it has none"), ("[environments.staging]", "it has staging")] {
        let project = tested(settings).with("APP_BASE_URL", &url);
        let arguments = json!({"environment": "stagign", "duration": 0.1});
        let reply =
            McpClient::start(&project, "bot").call("performance_monitor_realtime", arguments);
        assert_eq!(reply["error"]["code"], "INVALID_PARAMS");
        assert!(reply["error"]["message"].as_str().unwrap().contains(known), "{reply}");
    }
    assert!(requests.try_recv().is_err());
}

#[test]
fn a_secret_is_masked_as_a_key_of_an_agents_data() {
    let project = Project::empty().with("API_TOKEN", "Zq81secretXy77");
    let mut agent = McpClient::start(&project, "bot");
    agent.ok("event_emit", json!({"event": "deploy", "data": {"Zq81secretXy77": "x"}}));
    agent.close();
    assert!(project.stored_files_with("Zq81secretXy77").is_empty());
    assert!(!project.stored_files_with("[secret:API_TOKEN]").is_empty());
}
