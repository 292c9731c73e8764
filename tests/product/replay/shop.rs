//! A project whose application is a page that a test can change.

use serde_json::{Value, json};

use crate::playwright::site;
use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::project::Project;

pub const PASSWORD: &str = "tea-for-2-at-four";
pub const APP: &str = include_str!("../../replay/app.html");

pub struct Shop {
    pub project: Project,
    pub url: String,
}

impl Shop {
    /// Each case is its id, and its text after the title.
    pub fn with(cases: &[(&str, &str)]) -> Self {
        let project = Project::empty();
        project.write("site/terms.html", include_str!("../../replay/terms.html"));
        project.write("testdeck.toml", "[replay]\nwait_ms = 3000\n");
        project.write("receipt.txt", "receipt 7");
        let url = site::serve(vec![project.root().join("site")]);
        project.write(".env", format!("APP_BASE_URL={url}/app.html\nAPP_PASSWORD={PASSWORD}\n"));
        for (id, text) in cases {
            project.write(
                &format!("test-cases/shop/{id}.md"),
                format!("---\nid: {id}\n---\n# Case {id}\n## Steps\n{text}\n"),
            );
        }
        let shop = Self { project, url };
        shop.deploy(&[]);
        shop
    }

    /// Serves the page with each of these texts replaced.
    pub fn deploy(&self, changes: &[(&str, &str)]) {
        let changed = changes.iter().fold(APP.to_owned(), |page, (old, new)| {
            assert!(page.contains(old), "{old}");
            page.replace(old, new)
        });
        self.project.write("site/app.html", changed);
    }

    pub fn agent(&self) -> McpClient {
        self.project.ok("run start shop");
        McpClient::start(&self.project, "bot")
    }

    /// An agent performs and passes the cases in order, each given as its steps.
    pub fn record(&self, cases: &[Value]) {
        let mut agent = self.agent();
        for steps in cases {
            let handle = agent.ok("claim_test_case", json!({}))["test_handle"].take();
            for (step, number) in steps.as_array().unwrap().iter().zip(1..) {
                let reply = perform(&mut agent, number, step.clone());
                assert_eq!(reply["ok"], true, "{step}: {reply}");
            }
            agent.ok("advance_test_case", json!({"test_handle": handle, "status": "PASSED"}));
        }
        agent.close();
    }

    pub fn confirm_all(&self) {
        let mut console = Console::open(&self.project);
        console.wait_for("confirms");
        console.press("Vy");
        console.wait_for("confirmed by");
        console.quit();
    }

    /// Returns the exit code, and each case's outcome with its step.
    pub fn replay(&self, arguments: &str) -> (i32, Vec<String>) {
        let finished = self.project.run(&format!("replay --json {arguments}"));
        println!("{}{}", finished.stdout, finished.stderr);
        let reply: Value = serde_json::from_str(&finished.stdout).unwrap();
        let told = |case: &Value| {
            let step = case["step"].as_u64().map(|step| format!(" {step}")).unwrap_or_default();
            format!("{}{step}", case["outcome"].as_str().unwrap())
        };
        (finished.code, reply["cases"].as_array().unwrap().iter().map(told).collect())
    }

    #[track_caller]
    pub fn assert_replay(&self, code: i32, outcomes: &[&str]) {
        assert_eq!(
            self.replay(""),
            (code, Vec::from_iter(outcomes.iter().map(|told| told.to_string())))
        );
    }

    pub fn recording(&self, id: &str) -> String {
        self.project.read(&format!("test-cases/shop/{id}.recording.toml"))
    }
}

pub fn perform(agent: &mut McpClient, step: usize, mut arguments: Value) -> Value {
    arguments["step"] = step.into();
    agent.ok("perform_step", arguments)
}

pub fn click(target: &str) -> Value {
    json!({"do": "click", "target": target})
}

pub fn fill(target: &str, value: &str) -> Value {
    json!({"do": "fill", "target": target, "value": value})
}

pub fn shows(target: &str, value: &str) -> Value {
    json!({"that": "text", "target": target, "value": value})
}
