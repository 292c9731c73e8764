//! Just enough HTTP to call a tool, with every header in the test's hands.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use serde_json::{Value, json};

const SESSION: &str = "mcp-session-id";
const PROTOCOL: &str = "mcp-protocol-version";
/// This is longer than any call may take. It only keeps a broken test from hanging.
const READ_TIMEOUT: Duration = Duration::from_secs(90);

#[derive(Clone)]
pub struct Client {
    port: u16,
    query: &'static str,
    headers: BTreeMap<&'static str, String>,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    head: String,
    body: String,
}

impl Response {
    /// The JSON-RPC message, whether it came as JSON or as an event.
    pub fn message(&self) -> Value {
        let parse = |line: &str| serde_json::from_str(line.trim_start_matches("data:")).ok();
        self.body.lines().find_map(parse).expect(&self.body)
    }
}

impl Client {
    pub fn new(port: u16, token: &str) -> Self {
        Self { port, query: "", headers: BTreeMap::new() }
            .with("host", &format!("127.0.0.1:{port}"))
            .with("authorization", &format!("Bearer {token}"))
            .with("accept", "application/json, text/event-stream")
            .with("content-type", "application/json")
    }

    pub fn with(&self, header: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(header, value.into());
        client
    }

    pub fn at(self, query: &'static str) -> Self {
        Self { query, ..self }
    }

    pub fn without(mut self, header: &str) -> Self {
        self.headers.remove(header);
        self
    }

    pub fn initialized(self) -> Self {
        let info = json!({"name": "bot", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info});
        let request = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello});
        let Response { head, .. } = self.send("POST", &request.to_string());
        let id = head.lines().find_map(|line| line.strip_prefix(SESSION)?.strip_prefix(": "));
        let client = self.with(SESSION, id.expect(&head)).with(PROTOCOL, "2025-11-25");
        client.send("POST", r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        client
    }

    /// In HTTP/1.0 a body is not chunked: it ends with the connection.
    pub fn send(&self, method: &str, body: &str) -> Response {
        let headers: String =
            self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let length = body.len();
        let query = self.query;
        let request = format!(
            "{method} /mcp{query} HTTP/1.0\r\n{headers}content-length: {length}\r\n\r\n{body}"
        );
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).unwrap();
        stream.set_read_timeout(Some(READ_TIMEOUT)).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        let status = head.split(' ').nth(1).unwrap().parse().unwrap();
        Response { status, head: head.into(), body: body.into() }
    }

    pub fn post(&self, tool: &str, arguments: Value) -> Response {
        let mut params = json!({"name": tool, "arguments": arguments});
        let mut client = self.clone();
        if !self.headers.contains_key(SESSION) {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": {"name": "bot", "version": "1"},
            });
            client = client.with(PROTOCOL, "2026-07-28").with("mcp-method", "tools/call");
            client = client.with("mcp-name", tool);
        }
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        client.send("POST", &request.to_string())
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        let response = self.post(tool, arguments);
        let message = response.message();
        let reply = &message["result"]["structuredContent"];
        assert!(reply.is_object(), "{response:?}");
        assert_eq!(message["result"]["isError"] == true, !reply["error"].is_null());
        reply.clone()
    }
}
