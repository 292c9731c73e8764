use serde_json::{Value, json};

use super::*;
use crate::base::project::settings::parse_toml;
use crate::services::http::testing::serve;

const KEY: &str = "sk-not-a-real-key";

fn model(api: &str, url: &str) -> Model {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join(".env"), format!("AI_API_KEY={KEY}")).unwrap();
    let user = parse_toml(&format!("[model]\napi = '{api}'\nname = 'm'\nurl = '{url}'"), "t");
    let model = Model::required(&Project::at(dir.path(), user.unwrap()).unwrap()).unwrap();
    Model { key: Some(KEY.into()), ..model }
}

fn prompt() -> Prompt {
    let image = Some(b"\x89PNG\r\n\x1a\n".to_vec());
    Prompt { instructions: "Be brief.".into(), text: format!("key = {KEY}"), image }
}

#[test]
fn openai_is_spoken() {
    let answer = r#"{"choices": [{"message": {"content": "hi"}, "finish_reason": "stop"}]}"#;
    let (url, heard) = serve(&[("429 Slow\r\nretry-after: 0", "{}"), ("200 OK", answer)]);
    assert_eq!(model("openai", &format!("{url}/v1/")).ask(&prompt()).unwrap(), "hi");
    let (head, body) = heard.recv().unwrap();
    assert!(
        head.starts_with("POST /v1/chat/completions ") && head.contains(&format!("Bearer {KEY}"))
    );
    let image =
        json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}});
    let messages = json!([
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [image, {"type": "text", "text": "key = [secret]"}]},
    ]);
    assert_eq!(body.parse::<Value>().unwrap(), json!({"model": "m", "messages": messages}));
}

#[test]
fn anthropic_is_spoken() {
    let answer = r#"{"content": [{"type": "thinking", "thinking": "so"},
        {"type": "text", "text": "hi"}], "stop_reason": "end_turn"}"#;
    let (url, heard) = serve(&[("200 OK", answer)]);
    assert_eq!(model("anthropic", &url).ask(&prompt()).unwrap(), "hi");
    let (head, body) = heard.recv().unwrap();
    for part in
        ["POST /v1/messages ", &format!("x-api-key: {KEY}"), "anthropic-version: 2023-06-01"]
    {
        assert!(head.contains(part), "{head}");
    }
    let body: Value = body.parse().unwrap();
    assert_eq!((&body["system"], &body["max_tokens"]), (&json!("Be brief."), &json!(8192)));
    let source = json!({"type": "base64", "media_type": "image/png", "data": "iVBORw0KGgo="});
    assert_eq!(body["messages"][0]["content"][0]["source"], source);
}

#[test]
fn a_failure_says_what_to_do_and_never_repeats_the_key() {
    let echo = format!(r#"{{"error": {{"message": "{KEY} is wrong"}}}}"#);
    for (answer, advice) in [
        (("401 No", echo.as_str()), "[secret] is wrong; check AI_API_KEY"),
        (("429 Slow\r\nretry-after: 120", ""), "try again in 2m"),
        (("200 OK", "<html>"), "check `api` and `url`"),
        (("200 OK", r#"{"content": [{"text": "a"}], "stop_reason": "max_tokens"}"#), "cut short"),
        (("200 OK", r#"{"choices": [{"message": {"content": null}}]}"#), "gave no answer"),
    ] {
        let error = model("openai", &serve(&[answer]).0).ask(&prompt()).unwrap_err();
        assert!(error.message.contains(advice), "{error}");
    }
}

#[test]
fn only_an_answer_that_came_to_its_own_end_is_whole() {
    let model = model("openai", "http://localhost");
    let answer = |ending: &str| {
        let choice = json!({"message": {"content": "half"}, "finish_reason": ending});
        model.answer(&json!({"choices": [choice]}).to_string())
    };
    for ending in ["stop", "STOP", "eos"] {
        assert_eq!(answer(ending).unwrap(), "half");
    }
    for ending in ["model_length", "model_context_window_exceeded", "error", "pause_turn", "abort"]
    {
        assert!(answer(ending).unwrap_err().message.contains("cut short"), "{ending}");
    }
}

#[test]
fn content_in_a_list_is_read_without_its_thinking() {
    let content = json!([
        {"type": "thinking", "thinking": [{"type": "text", "text": "so"}]},
        {"type": "reasoning", "text": "well"},
        {"type": "text", "text": "hi"},
    ]);
    let reply = json!({"choices": [{"message": {"content": content}, "finish_reason": "stop"}]});
    assert_eq!(model("openai", "http://localhost").answer(&reply.to_string()).unwrap(), "hi");
}

#[test]
fn the_limit_goes_under_the_name_that_the_server_takes() {
    let refusal = r#"{"error": {"message": "Use 'max_completion_tokens' instead."}}"#;
    let answer = r#"{"choices": [{"message": {"content": "hi"}}]}"#;
    let (url, heard) = serve(&[("400 No", refusal), ("200 OK", answer)]);
    let mut model = model("openai", &url);
    model.settings.max_tokens = 99.try_into().ok();
    assert_eq!(model.ask(&prompt()).unwrap(), "hi");
    let limits = heard.try_iter().map(|(_, body)| {
        let body: Value = body.parse().unwrap();
        json!([body["max_tokens"], body["max_completion_tokens"]])
    });
    assert_eq!(Value::from_iter(limits), json!([[99, null], [null, 99]]));
}

#[test]
fn a_project_cannot_name_an_endpoint() {
    let (dir, ws) = crate::base::workspace::testing::workspace(&[(".env", "AI_API_KEY=abcdefgh")]);
    assert!(Model::configured(ws.project()).is_none());
    std::fs::write(dir.path().join("testdeck.toml"), "[model]\napi = 'openai'").unwrap();
    assert!(ws.project().check_settings().unwrap_err().message.contains("your own config.toml"));
}

#[test]
fn code_is_taken_out_of_its_fence() {
    assert_eq!(
        code_in("So:\n```sh\nx\n```\n````py\na = '''\n```\n'''\n````\nDone"),
        "a = '''\n```\n'''\n"
    );
    assert_eq!(code_in(" bare "), "bare");
    let answer = "<think>\n```\nlong test\n```\n</think>\n```\nthe source\n```\n1. So:\n  ```\n  test\n  ```";
    assert_eq!(fitting_code_in(answer, |code| code.contains("test")), "test\n");
}
