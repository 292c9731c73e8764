//! Files ranked for defects, gaps in coverage, and images compared.

use image::{Rgb, RgbImage};
use serde_json::{Value, json};

use super::column;
use crate::quality::git;
use crate::support::mcp::McpClient;
use crate::support::project::Project;

const BRANCHING: &str = "def f(a):\n    if a:\n        return 1\n    return 2\n";

#[test]
#[ignore = "needs git"]
fn files_are_ranked_by_their_history_and_the_backtest_sees_only_the_past() {
    let project = Project::empty();
    for number in 0..10 {
        project.write(
            &format!("f{number}.py"),
            format!("{BRANCHING}{}", "x = 1\n".repeat(10 * number)),
        );
    }
    ["init -q", "add .", "commit -qm first"].iter().for_each(|line| git(&project, line));
    let mut agent = McpClient::start(&project, "bot");
    assert_eq!(agent.ok("predict_defects", json!({}))["modelMetrics"]["backtest"], Value::Null);

    // The last six commits are the newest third. Only there is f7.py ever fixed.
    for (round, file) in ["f0.py"; 14].into_iter().chain(["f7.py"; 3]).enumerate() {
        project.write(file, format!("{}y = {round}\n", project.read(file)));
        git(&project, "commit -qam Fix");
    }
    project.write(
        "lcov.info",
        "SF:f7.py\nDA:2,1\nDA:3,0\nend_of_record\nSF:f5.py\nDA:2,0\nDA:3,0\nend_of_record\n",
    );
    project.ok("coverage import lcov.info");
    let predicted =
        agent.ok("predict_defects", json!({"scope": {"modelType": "neural"}, "limit": 3}));
    assert_eq!(column(&predicted["predictions"], "file"), json!(["f0.py", "f7.py", "f5.py"]));
    assert_eq!(predicted["predictions"][0]["features"]["fixes"], 14);
    assert_eq!(predicted["predictions"][0]["probability"], Value::Null);
    assert_eq!(predicted["ignoredArguments"], json!(["scope.modelType"]));
    let backtest = &predicted["modelMetrics"]["backtest"];
    assert_eq!([&backtest["laterFixes"], &backtest["topFiles"]], [6, 2]);
    assert_eq!([&backtest["foundByRanking"], &backtest["foundBySize"]], [50.0, 0.0]);

    let asked =
        agent.ok("predict_defects_ai", json!({"codeChanges": {"files": ["./f7.py", "a.cs"]}}));
    assert_eq!(column(&asked["predictions"], "rank"), json!([2]));
    assert_eq!(asked["notRanked"], json!(["a.cs"]));

    let mut gaps = |arguments| column(&agent.ok("coverage_gaps_detect", arguments)["gaps"], "file");
    assert_eq!(gaps(json!({})), json!(["f5.py", "f7.py"]));
    assert_eq!(gaps(json!({"prioritization": "change-frequency"})), json!(["f7.py", "f5.py"]));
    let stated = json!({"files": [{"path": "f7.py", "importance": "critical"}]});
    let by_importance = gaps(json!({"prioritization": "criticality", "coverageData": stated}));
    assert_eq!(by_importance, json!(["f7.py", "f5.py"]));
}

#[test]
fn coverage_progress_arrives_before_the_analysis_has_ended() {
    let project = Project::empty();
    let mut report = String::new();
    for number in 0..200 {
        project.write(&format!("f{number}.py"), BRANCHING.repeat(200));
        report += &format!("SF:f{number}.py\nDA:2,1\nDA:3,0\nend_of_record\n");
    }
    project.write("lcov.info", report);
    project.ok("coverage import lcov.info");

    let mut agent = McpClient::start(&project, "bot");
    let call =
        json!({"name": "coverage_analyze_stream", "arguments": {}, "_meta": {"progressToken": 1}});
    agent.send("tools/call", call);
    let mut steps = Vec::new();
    let reply = loop {
        let message = agent.receive();
        match message["params"]["progress"].as_f64() {
            Some(done) => steps.push(done),
            None => break message,
        }
    };
    assert!(steps.iter().any(|done| (1.0..200.0).contains(done)), "{steps:?}");
    assert_eq!(reply["result"]["structuredContent"]["summary"]["linesTotal"], 400);
}

#[test]
fn images_pass_only_where_their_pixels_were_compared() {
    let project = Project::empty();
    let draw = |name: &str, height: u32, dark_rows: u32| {
        let pixel = |_, y| Rgb([if y < dark_rows { 0 } else { 255 }; 3]);
        RgbImage::from_fn(10, height, pixel).save(project.root().join(name)).unwrap();
    };
    draw("old.png", 100, 0);
    draw("near.png", 100, 2);
    draw("far.png", 100, 30);
    draw("taller.png", 101, 0);
    let current = ["near.png", "far.png", "taller.png", "missing.png", "./old.png"];

    let mut agent = McpClient::start(&project, "bot");
    let arguments =
        json!({"baselineImages": vec!["old.png"; 5], "currentImages": current, "threshold": 0.05});
    let report = agent.ok("visual_test_regression", arguments);
    let results = column(&report["comparisons"], "result");
    assert_eq!(
        column(&results, "status"),
        json!(["passed", "failed", "failed", "failed", "failed"])
    );
    assert_eq!(column(&results, "pixelDiffCount"), json!([20, 300, null, null, null]));
    assert_eq!(results[1]["diffPercentage"], 30.0);
    assert_eq!(report["summary"]["overallStatus"], "failed");
    let marked =
        std::fs::read(project.root().join(results[1]["diffImage"].as_str().unwrap())).unwrap();
    assert_eq!(image::load_from_memory(&marked).unwrap().height(), 100);

    let strict = json!({"baselineImages": ["old.png"], "currentImages": ["near.png"]});
    assert_eq!(agent.ok("visual_test_regression", strict)["summary"]["overallStatus"], "failed");

    let none = json!({"baselineImages": [], "currentImages": []});
    assert_eq!(agent.refused("visual_test_regression", none), "INVALID_PARAMS");
    let lax = json!({"baselineImages": ["old.png"], "currentImages": ["far.png"], "threshold": 5});
    assert_eq!(agent.refused("visual_test_regression", lax), "THRESHOLD_INVALID");
}
