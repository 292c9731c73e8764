//! Opening a page in Chromium and running a script in it, over the DevTools protocol.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::error::{Code, Error, IoContext, Result};

/// Chromium reads commands from descriptor 3 and answers on 4, and ends when they close.
const WITH_PIPES: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null"#;
const TIMEOUT: Duration = Duration::from_secs(45);
/// Some pages never stop loading things.
const MAX_LOADING: Duration = Duration::from_secs(10);

/// What Playwright's `storageState()` saves of a signed-in browser.
#[derive(Default, Deserialize)]
pub struct StorageState {
    cookies: Vec<Value>,
    origins: Vec<Value>,
}

struct Browser {
    process: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    last_id: u64,
    deadline: Instant,
    /// The id of the top frame.
    frame: Value,
    /// Whether the top frame's network has been idle since its last navigation.
    is_idle: bool,
}

fn unavailable(message: String) -> Error {
    Code::EnvironmentUnavailable.error(message)
}

/// Passes on the browser's messages, each of which ends in a zero byte, until either side has gone.
fn forward_messages(output: ChildStdout, sender: &Sender<Value>) {
    for part in BufReader::new(output).split(0).map_while(Result::ok) {
        let Ok(message) = serde_json::from_slice(&part) else { continue };
        if sender.send(message).is_err() {
            return;
        }
    }
}

impl Browser {
    fn start(scratch: &Path) -> Result<Self> {
        let chromium = super::headless(scratch)?;
        let mut command = Command::new("sh");
        command.args(["-c", WITH_PIPES, &chromium.program, "--remote-debugging-pipe"]);
        command.args(&chromium.args).arg("--no-startup-window").current_dir(scratch);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().while_trying("run", chromium.program.as_ref())?;

        let (sender, messages) = mpsc::channel();
        let output = process.stdout.take().ok_or_else(|| Error::internal("no pipe"))?;
        std::thread::spawn(move || forward_messages(output, &sender));

        let deadline = Instant::now() + TIMEOUT;
        Ok(Self {
            process,
            messages,
            session: None,
            last_id: 0,
            deadline,
            frame: Value::Null,
            is_idle: false,
        })
    }

    fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let mut message = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        // A browser that has gone is noticed when it does not answer.
        if let Some(input) = &mut self.process.stdin {
            let _ = write!(input, "{message}\0");
        }
        self.last_id
    }

    fn receive(&mut self, until: Instant) -> Option<Value> {
        let message =
            self.messages.recv_timeout(until.checked_duration_since(Instant::now())?).ok()?;
        let event = &message["params"];
        if message["method"] == "Page.javascriptDialogOpening" {
            self.send("Page.handleJavaScriptDialog", json!({"accept": false}));
        } else if message["method"] == "Page.lifecycleEvent" && event["frameId"] == self.frame {
            self.is_idle =
                event["name"] == "networkIdle" || (self.is_idle && event["name"] != "init");
        }
        Some(message)
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.send(method, params);
        while let Some(mut message) = self.receive(self.deadline) {
            if message["id"] != id {
                continue;
            }
            if let Some(why) = message["error"]["message"].as_str() {
                return Err(unavailable(format!("the browser refused {method}: {why}")));
            }
            return Ok(message["result"].take());
        }
        Err(unavailable(format!(
            "the browser ended, or did not show the page within {} s; save it, and pass `html_file`",
            TIMEOUT.as_secs()
        )))
    }

    fn open_tab(&mut self, state: &StorageState) -> Result<()> {
        self.call("Storage.setCookies", json!({"cookies": state.cookies}))?;
        let tab =
            self.call("Target.createTarget", json!({"url": "about:blank"}))?["targetId"].take();
        let mut attached =
            self.call("Target.attachToTarget", json!({"targetId": tab, "flatten": true}))?;
        self.session = Some(attached["sessionId"].take());
        self.call("Page.enable", json!({}))?;
        self.call("Page.setLifecycleEventsEnabled", json!({"enabled": true}))?;

        // Playwright runs tests in a window of this size.
        let size = json!({"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size)?;

        let source = format!(
            "{}.find((saved) => saved.origin === location.origin)?.localStorage\
             .forEach((item) => localStorage.setItem(item.name, item.value))",
            json!(state.origins)
        );
        self.call("Page.addScriptToEvaluateOnNewDocument", json!({"source": source}))?;
        Ok(())
    }

    fn navigate(&mut self, url: &str) -> Result<()> {
        let mut started = self.call("Page.navigate", json!({"url": url}))?;
        if let Some(why) = started["errorText"].as_str() {
            return Err(unavailable(format!(
                "cannot open {url} ({why}); is the application running?"
            )));
        }
        self.frame = started["frameId"].take();
        let until = self.deadline.min(Instant::now() + MAX_LOADING);
        while !self.is_idle && self.receive(until).is_some() {}
        Ok(())
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.session = None;
        self.send("Browser.close", json!({}));
        // Its profile can be removed only after it has stopped writing there.
        let until = Instant::now() + Duration::from_secs(3);
        while self.receive(until).is_some() {}
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Opens `url` in a new browser, and returns the value that a JavaScript expression has there once
/// the page has loaded. The value is null if the expression throws.
pub fn evaluate(
    scratch: &Path,
    url: &str,
    state: &StorageState,
    expression: &str,
) -> Result<Value> {
    let mut browser = Browser::start(scratch)?;
    browser.open_tab(state)?;
    browser.navigate(url)?;
    let request = json!({"expression": expression, "returnByValue": true});
    let mut reply = browser.call("Runtime.evaluate", request)?;
    Ok(reply["result"]["value"].take())
}
