//! A configured model, played by a local server in each dialect.

use serde_json::{Value, json};

use super::{JAVASCRIPT, PYTHON, fields, finished};
use crate::support::mcp::McpClient;
use crate::support::project::Project;
use crate::support::server::serve;

/// Returns the body of each request so far.
fn configure(project: &Project, api: &str, texts: &[String]) -> impl Fn() -> Vec<String> + use<> {
    let answers = Vec::from_iter(texts.iter().map(|text| {
        match api {
            "openai" => {
                json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]})
                    .to_string()
            }
            _ => json!({"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"})
                .to_string(),
        }
    }));
    let (url, heard) = serve(&Vec::from_iter(answers.iter().map(|body| ("200 OK", body.as_str()))));
    project.write(
        "../config/testdeck/config.toml",
        format!("[model]\napi = '{api}'\nname = 'm'\nurl = '{url}'"),
    );
    move || heard.try_iter().map(|(_, body)| body).collect()
}

fn fenced(code: String) -> String {
    format!("Here:\n```\n{code}```")
}

#[test]
#[ignore = "needs pytest"]
fn a_rejection_goes_back_to_the_model_and_its_next_try_is_kept() {
    let project = PYTHON.project();
    let heard =
        configure(&project, "openai", &[PYTHON.test(60, 65), PYTHON.test(60, 60)].map(fenced));
    let reply = finished(&mut McpClient::start(&project, "bot"), "test_generate", PYTHON.spec());
    assert_eq!(
        fields(&reply, ["generatedTests", "estimatedCoverage"]),
        json!([1, 100.0]),
        "{reply}"
    );
    assert_eq!(project.read(reply["testFiles"][0]["path"].as_str().unwrap()), PYTHON.test(60, 60));
    assert!(
        matches!(&heard()[..], [first, second] if first.contains("net + 5") && second.contains("60 == 65"))
    );
}

#[test]
#[ignore = "needs Node"]
fn a_snippet_is_asked_about_until_its_goal_is_met() {
    let project = Project::empty();
    let whole = format!("{}it('b', () => expect(total(1)).toBe(6));\n", JAVASCRIPT.test(60, 60));
    let heard =
        configure(&project, "anthropic", &[JAVASCRIPT.test(60, 60), whole.clone()].map(fenced));
    let mut agent = McpClient::start(&project, "bot");
    let mut arguments = json!({"sourceCode": JAVASCRIPT.source, "language": "javascript",
        "testType": "unit", "coverageGoal": 100, "aiEnhancement": false});
    assert_eq!(agent.ok("test_generate_enhanced", arguments.clone())["status"], "needs_agent");
    assert!(heard().is_empty());
    arguments["aiEnhancement"] = json!(true);
    let reply = finished(&mut agent, "test_generate_enhanced", arguments.clone());
    assert_eq!(reply["tests"], whole, "{reply}");
    assert_eq!(fields(&reply["metadata"], ["testCount", "coverage"]), json!([2, 100.0]));
    assert!(heard()[1].contains("miss lines 3"));
}

#[test]
fn a_model_that_never_asserts_yields_nothing() {
    let project = PYTHON.project();
    let heard = configure(&project, "anthropic", &vec!["def test_a():\n    pass".into(); 3]);
    assert_eq!(
        McpClient::start(&project, "bot").refused("test_generate", PYTHON.spec()),
        "GENERATION_FAILED"
    );
    assert_eq!(heard().len(), 3);
}

#[test]
fn the_model_proposes_a_selector_that_is_checked_and_never_approved() {
    let project = Project::empty();
    project.ok("demo . --no-open");
    let code = project.read("e2e/checkout.spec.ts");
    assert!(project.run("heal ask").stderr.contains("no model is configured"));
    let selectors =
        [Value::Null, json!("button"), json!("getByRole('button', { name: 'Save for later' })")];
    let heard = configure(
        &project,
        "openai",
        &selectors.map(|selector| json!({"selector": selector, "reason": "so"}).to_string()),
    );
    assert_eq!(project.json("heal ask")["declined"][0]["why"], "so");
    assert!(project.ok("heal ask").contains("its selector was refused"));
    let proposed = project.json("heal ask")["proposed"][0].clone();
    assert_eq!(
        fields(&proposed, ["state", "proposed_by"]),
        json!(["pending", {"kind": "agent", "name": "m"}])
    );
    assert_eq!(project.json("heal ask"), json!({"proposed": [], "declined": []}));
    assert!(heard()[0].contains("Save for later"));
    assert_eq!(project.read("e2e/checkout.spec.ts"), code);
}
