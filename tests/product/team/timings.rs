//! What an agent measures or announces on one machine counts on the others.

use serde_json::json;

use super::{pass_all, two_in_a_run, violations};
use crate::support::mcp::McpClient;
use crate::support::server::serve;

#[test]
#[ignore = "needs PostgreSQL"]
fn a_measurement_fails_a_teammates_gate_and_a_notice_reaches_their_agent() {
    let (_postgres, ana, ben) = two_in_a_run();
    pass_all(&ana);
    assert!(violations(&ben, "1").is_empty());

    let (url, _requests) = serve(&[("500 Broken", "")]);
    let mut agent = McpClient::start(&ana.with("APP_BASE_URL", &url), "bot");
    agent.ok("performance_monitor_realtime", json!({"duration": 1, "buildId": "1"}));
    agent.ok("blackboard_post", json!({"topic": "shop", "message": "down", "priority": "high"}));
    ana.ok("team sync");

    assert_eq!(violations(&ben, "1"), ["error_rate"]);
    let heard = McpClient::start(&ben, "bot").ok("wait_for_activity", json!({"after": 0}));
    let events = heard["events"].as_array().unwrap();
    assert!(events.iter().any(|event| event["kind"] == "notice" && event["text"] == "shop: down"));
}
