//! Who may call the HTTP server, and how it survives bad requests.

use std::fs;

use super::*;
use crate::base::error::{Code, Result};
use crate::mcp::tool::{Call, Effect, Tool, Wait};
use crate::mcp::tools::shapes::NoArgs;
use crate::mcp::{http_url, serve_http};

#[test]
fn a_request_needs_the_token_and_this_servers_host_and_origin() {
    let site = Site::new();
    let client = site.client();
    let port = site.port;
    for (refused, status) in [
        (site.client().without("authorization"), 401),
        (client.with("authorization", "Bearer "), 401),
        (client.with("authorization", &format!("Bearer {}", "0".repeat(64))), 401),
        (client.with("host", &format!("rebound.example:{port}")), 403),
        (client.with("origin", "https://page.example"), 403),
        (client.with("origin", "http://localhost:1"), 403),
        (client.with("origin", "null"), 403),
    ] {
        assert_eq!(refused.post("cancel_execution_run", json!({})).status, status);
    }
    let local = format!("localhost:{port}");
    let client = client.with("host", &local).with("origin", &format!("http://{local}"));
    assert_eq!(client.call("get_execution_status", json!({}))["run_status"], "Running");
}

#[test]
fn a_malformed_request_leaves_the_server_serving() {
    let site = Site::new();
    for body in ["", "{", "[]", "{}"] {
        assert_eq!(site.client().send("POST", body).status / 100, 4, "{body}");
    }
    assert_eq!(site.session().call("list_active_runs", json!({}))["data"]["count"], 1);
}

#[test]
#[cfg_attr(windows, ignore = "needs real Windows, since Wine always adds the folder's rights")]
fn the_token_is_private_and_lasts_unless_others_could_read_it() {
    let (_dir, ws) = workspace(&[]);
    let path = token_path(ws.project());
    let token = || {
        http_url(ws.project()).unwrap();
        assert!(crate::base::platform::private::is_private_file(&path));
        fs::read_to_string(&path).unwrap()
    };
    let first = token();
    assert_eq!(token(), first);
    // A clone would bring it like this.
    fs::remove_file(&path).unwrap();
    fs::write(&path, &first).unwrap();
    assert_ne!(token(), first);
    fs::write(&path, "").unwrap();
    assert_eq!(http_url(ws.project()).unwrap_err().code, Code::InvalidConfig);
}

#[test]
fn a_taken_port_is_an_error_that_says_what_to_do() {
    let taken = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = taken.local_addr().unwrap().port();
    let (_dir, ws) = workspace(&[("testdeck.toml", &format!("[mcp]\nport = {port}"))]);
    assert_eq!(http_url(ws.project()).unwrap(), format!("http://127.0.0.1:{port}/mcp"));
    let message = serve_http(ws).err().unwrap().message;
    assert!(message.contains("is taken") && message.contains("testdeck mcp"), "{message}");
}

#[test]
fn a_panic_is_the_error_of_its_own_call() {
    fn in_a_write(call: &Call, _: NoArgs) -> Result<()> {
        call.ws.store().write(crate::base::store::Durability::Cache, |_| panic!("on purpose"))
    }
    fn in_a_wait(_: &Call, _: NoArgs) -> Result<Wait> {
        Ok(Wait::new::<()>(1.0, || panic!("on purpose")))
    }
    let tools = [
        Tool::new("in_a_write", Effect::Writes, "", in_a_write).in_groups(&[Group::Run]),
        Tool::waiting("in_a_wait", Effect::Reads, "", in_a_wait).in_groups(&[Group::Pair]),
    ];
    let site = Site::with(|service| service.tools.extend(tools.map(Into::into)));
    for client in [site.client(), site.session()] {
        for tool in ["in_a_write", "in_a_wait"] {
            assert_eq!(client.call(tool, json!({}))["error"]["code"], "INTERNAL_ERROR");
        }
        assert!(client.call("claim_test_case", json!({}))["test_handle"].is_string());
    }
}
