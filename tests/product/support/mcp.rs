//! A blocking MCP client that starts `testdeck mcp` and talks to it on stdio.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use super::project::Project;

/// Longer than any call may take. It only keeps a broken test from hanging.
const PATIENCE: Duration = Duration::from_secs(90);
const MAX_REPLY_BYTES: usize = 40_000;
pub const GROUPS: [&str; 9] =
    ["run", "pair", "browser", "heal", "runner", "fleet", "quality", "memory", "author"];

/// Dropping it kills the server, which gets no chance to say goodbye.
pub struct McpClient {
    server: Child,
    input: Option<ChildStdin>,
    output: Receiver<String>,
    last_id: u64,
    pub instructions: String,
}

impl McpClient {
    pub fn start(project: &Project, name: &str) -> Self {
        Self::connect(project.command("mcp"), name, "2025-11-25")
    }

    pub fn connect(mut command: Command, name: &str, protocol: &str) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, output) = mpsc::channel();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|l| sender.send(l)));
        let mut client = Self {
            input: server.stdin.take(),
            server,
            output,
            last_id: 0,
            instructions: String::new(),
        };
        let info = json!({"name": name, "version": "1"});
        let hello = json!({"protocolVersion": protocol, "capabilities": {}, "clientInfo": info});
        let greeting = client.request("initialize", hello);
        assert_eq!(greeting["result"]["protocolVersion"], protocol);
        client.instructions =
            greeting["result"]["instructions"].as_str().unwrap_or_default().into();
        client.write_line(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        client
    }

    #[allow(dead_code, reason = "only the benchmarks ask")]
    pub fn pid(&self) -> u32 {
        self.server.id()
    }

    pub fn write_line(&mut self, line: &str) {
        self.input.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// The server's next message.
    pub fn receive(&mut self) -> Value {
        serde_json::from_str(&self.output.recv_timeout(PATIENCE).expect("no reply")).unwrap()
    }

    pub fn send(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        self.write_line(&request.to_string());
    }

    /// The whole JSON-RPC response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        let response = self.receive();
        assert_eq!(response["id"], self.last_id, "{response}");
        response
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    /// Makes a call that waits, such as `ask_tester`. [`Self::finish`] gives its reply.
    pub fn begin(&mut self, tool: &str, arguments: Value) {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}));
    }

    /// The next reply to a call, checked for what holds of every reply.
    pub fn finish(&mut self) -> Value {
        let response = self.receive();
        let result = &response["result"];
        let text = result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{response}"));
        assert!(text.len() < MAX_REPLY_BYTES, "a reply of {} bytes", text.len());
        let reply: Value = serde_json::from_str(text).unwrap();
        assert_eq!(result["structuredContent"], reply);
        assert_eq!(result["isError"] == true, reply["error"].is_object(), "{response}");
        reply
    }

    /// The whole reply: an envelope in the `run` group, else a flat object.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.begin(tool, arguments);
        self.finish()
    }

    /// The reply to a call that must succeed. Of an envelope, only its `data`.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.call(tool, arguments);
        assert!(reply["error"].is_null(), "{tool}: {reply}");
        reply.get("data").unwrap_or(&reply).clone()
    }

    /// The error code of a call that must be refused.
    #[track_caller]
    pub fn refused(&mut self, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, arguments);
        assert!(reply["error"]["message"].is_string(), "{tool}: {reply}");
        reply["error"]["code"].as_str().unwrap().into()
    }

    /// Closes stdin, and waits for the server to end by itself.
    pub fn close(mut self) -> ExitStatus {
        self.input = None;
        let end =
            std::iter::repeat_with(|| self.output.recv_timeout(PATIENCE)).find_map(Result::err);
        assert_eq!(end, Some(mpsc::RecvTimeoutError::Disconnected), "the server stayed");
        self.server.wait().unwrap()
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
