//! Requirements, incidents and sessions, which end in findings and in drafts that can be run.

use serde_json::{Value, json};

use super::column;
use crate::support::mcp::McpClient;
use crate::support::project::Project;

/// Starts a run of the drafts, and gives the first as a tester gets it.
fn first_draft(project: &Project, agent: &mut McpClient) -> String {
    project.ok("validate");
    agent.ok("start_execution_run", json!({"suite": "drafts"}));
    agent.ok("claim_test_case", json!({})).to_string()
}

#[test]
fn requirements_are_checked_traced_and_drafted_once() {
    let project = Project::empty();
    project.write(
        "test-cases/pay/a.md",
        "---\nid: TC-1\nrequirements: [REQ-1]\n---\n# Pay\n## Steps\n1. Pay\n",
    );
    let mut agent = McpClient::start(&project, "bot");
    let requirements = [
        "REQ-1: A paid order must show its receipt",
        "REQ-12: Search should be fast and intuitive",
        "When a card has expired, the shop must refuse it",
    ];
    let arguments = json!({"requirements": requirements, "generateTestSuggestions": true});
    let results = agent.ok("requirements_validate", arguments)["validationResults"].clone();
    assert_eq!(column(&results, "isTestable"), json!([true, false, true]));
    assert_eq!(column(&results, "hasCases"), json!([true, false, false]));
    assert_eq!(results[0]["traced"][0]["state"], "untested");
    assert_eq!(column(&results[1]["issues"], "type"), json!(["vague", "unmeasured"]));
    assert_eq!(column(&results[2]["draftCases"], "address"), json!(["drafts/TC-001"]));

    let arguments =
        json!({"requirement": requirements[2], "includeEdgeCases": true, "framework": "jest"});
    let generated = agent.ok("requirements_generate_bdd", arguments);
    assert_eq!(column(&generated["draftCases"], "created"), json!([false, true]));
    assert_eq!(generated["scenarios"][0]["then"], json!(["the shop must refuse it"]));
    assert_eq!(generated["ignoredArguments"], json!(["framework"]));
    let feature = generated["cucumberFeature"].as_str().unwrap();
    assert!(feature.ends_with("    When a card has expired\n    Then the shop must refuse it\n"));
    assert!(first_draft(&project, &mut agent).contains("the shop must refuse it"));

    let wish = agent.ok("requirements_generate_bdd", json!({"requirement": "Users can log in"}));
    assert_eq!((&wish["scenarios"], &wish["cucumberFeature"]), (&json!([]), &Value::Null));
    let outside = json!({"requirement": "Users can log in", "suite": "../../outside"});
    agent.refused("requirements_generate_bdd", outside);
}

#[test]
fn an_incident_is_placed_in_the_source_and_drafted_without_its_secret() {
    let project = Project::empty().with("SHOP_TOKEN", "hunter2-hunter2");
    project.write("src/cart.py", "def total(cart):\n    if cart:\n        return cart.sum\n");
    project.write("lcov.info", "SF:src/cart.py\nDA:2,1\nDA:3,0\nend_of_record\n");
    project.ok("coverage import lcov.info");
    project.write(
        "r.xml",
        r#"<testsuite><testcase name="sums"><failure message="cart 17 has no sum"/></testcase>
           <testcase name="other"><failure message="timed out"/></testcase></testsuite>"#,
    );
    project.run("results import r.xml");

    let trace = "Traceback:\n  File \"/usr/lib/python3/http.py\", line 9, in serve\n  \
                 File \"/srv/shop/src/cart.py\", line 3, in total";
    let context = json!({"url": "/cart?user=ada", "steps": ["Pay with hunter2-hunter2"]});
    let incident = json!({"id": "INC-4", "type": "error", "message": "cart 92 has no sum",
                          "stackTrace": trace, "context": context});
    let mut agent = McpClient::start(&project, "bot");
    let replayed = agent.ok("production_incident_replay", json!({"incident": incident}));
    let frame = json!({"file": "src/cart.py", "line": 3, "function": "total",
                       "code": "return cart.sum", "covered": false, "lastCommit": null});
    assert_eq!(replayed["codeContext"], json!([frame]));
    assert_eq!(column(&replayed["similarIncidents"], "test"), json!(["sums"]));
    assert_eq!(replayed["reproducible"], Value::Null);
    assert_eq!(replayed["ignoredArguments"], json!(["incident.type"]));

    let draft = project.read(replayed["regressionTests"][0]["path"].as_str().unwrap());
    assert!(draft.contains("1. Open /cart\n") && !draft.contains("hunter2"), "{draft}");
    let again = agent.ok("production_incident_replay", json!({"incident": incident}));
    assert_eq!(again["regressionTests"][0]["created"], false);
    assert!(first_draft(&project, &mut agent).contains("INC-4: cart 92 has no sum"));
}

#[test]
fn a_session_gives_its_slow_answers_errors_and_untested_paths() {
    let project = Project::empty();
    project.write(
        "test-cases/shop/a.md",
        "---\nid: TC-1\n---\n# Cart\n## Steps\n1. Open `/cart/`.\n2. Open /payments\n",
    );
    let actions = json!([
        {"type": "navigation", "path": "/cart?user=ada", "duration": 400, "timestamp": 1},
        {"type": "click", "element": "#pay"},
        {"type": "api", "endpoint": "/api/pay", "duration": 900},
        {"type": "api", "endpoint": "/api/cart", "duration": 100},
        {"type": "error", "message": "card undefined"},
        {"type": "navigation", "path": "/pay"},
    ]);
    let arguments = json!({"rumData": {"sessionId": "s1", "userActions": actions}});
    let mut agent = McpClient::start(&project, "bot");
    agent.ok("production_rum_analyze", arguments.clone());
    let analysed = agent.ok("production_rum_analyze", arguments);

    assert_eq!(analysed["performanceMetrics"]["calls"]["mean"], 500.0);
    assert_eq!(column(&analysed["bottlenecks"], "subject"), json!(["/api/pay"]));
    assert_eq!(analysed["errorPatterns"], json!([{"message": "card undefined", "count": 1}]));
    assert_eq!(analysed["behaviorInsights"]["pathsWithoutCase"], json!(["/pay"]));
    assert_eq!(column(&analysed["generatedTests"], "created"), json!([false]));
    let draft = first_draft(&project, &mut agent);
    assert!(draft.contains("/api/pay answers within 500 ms") && !draft.contains("ada"), "{draft}");
}
