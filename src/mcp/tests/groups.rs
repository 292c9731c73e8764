//! Which tools an agent has on HTTP, and how an image reaches it.

use serde_json::Value;

use super::*;
use crate::base::error::Result;
use crate::mcp::tool::{Call, Effect, Tool};
use crate::mcp::tools::shapes::NoArgs;

fn refusal(client: &Client, tool: &str) -> String {
    client.post(tool, json!({})).message()["error"]["message"].as_str().unwrap().into()
}

#[test]
fn an_address_may_ask_for_other_groups_than_the_default() {
    let site = Site::new();
    let usual = refusal(&site.session(), "memory_query");
    assert!(
        usual.contains("`memory`") && usual.contains("?tools=run,pair,browser,heal,runner,memory")
    );

    for query in ["?tools=all", "?tools=run,memory", "?tools=Run%2Cmemory"] {
        let client = site.client().at(query);
        for client in [client.clone(), client.initialized()] {
            assert_eq!(client.call("memory_query", json!({}))["success"], true);
        }
    }
    assert!(refusal(&site.client().at("?tools=run"), "run_tests").contains("`runner`"));
    assert!(refusal(&site.client(), "memory_query").contains("`memory`"));
    for wrong in ["?tools=", "?tools=run,nonsense"] {
        assert_eq!(site.client().at(wrong).post("list_active_runs", json!({})).status, 400);
    }
}

#[test]
fn a_reply_with_an_image_has_no_structured_content() {
    fn look(_: &Call, _: NoArgs) -> Result<Value> {
        Ok(json!({"id": 7, "image_jpeg": "AAAA"}))
    }
    let tool = Tool::new("look", Effect::Reads, "", look).in_groups(&[Group::Heal]);
    let site = Site::with(|service| service.tools.push(tool.into()));
    let result = site.session().post("look", json!({})).message()["result"].clone();
    assert_eq!(result.get("structuredContent"), None);
    assert_eq!(
        result["content"],
        json!([
            {"type": "text", "text": r#"{"id":7}"#},
            {"type": "image", "data": "AAAA", "mimeType": "image/jpeg"},
        ])
    );
}
