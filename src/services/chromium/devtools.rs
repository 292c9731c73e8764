//! Opening one page in a new browser, and running a script in it.

use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Connection, Event, Pipe};
use crate::base::error::{Result, refuse};

/// Some pages never stop loading things.
const MAX_LOADING: Duration = Duration::from_secs(10);

/// What Playwright's `storageState()` saves of a signed-in browser.
#[derive(Default, Deserialize)]
pub struct StorageState {
    cookies: Vec<Value>,
    origins: Vec<Value>,
}

/// Returns the tab's session.
fn open_tab(pipe: &Pipe, state: &StorageState) -> Result<String> {
    pipe.call(None, "Storage.setCookies", json!({"cookies": state.cookies}))?;
    let tab = pipe.call(None, "Target.createTarget", json!({"url": "about:blank"}))?;
    let request = json!({"targetId": tab["targetId"], "flatten": true});
    let attached = pipe.call(None, "Target.attachToTarget", request)?;
    let session = attached["sessionId"].as_str();
    pipe.call(session, "Page.enable", json!({}))?;
    pipe.call(session, "Page.setLifecycleEventsEnabled", json!({"enabled": true}))?;
    pipe.call(session, "Emulation.setDeviceMetricsOverride", super::viewport(super::TEST_WINDOW))?;

    let source = format!(
        "{}.find((saved) => saved.origin === location.origin)?.localStorage\
         .forEach((item) => localStorage.setItem(item.name, item.value))",
        json!(state.origins)
    );
    pipe.call(session, "Page.addScriptToEvaluateOnNewDocument", json!({"source": source}))?;
    Ok(session.unwrap_or_default().into())
}

/// `idle` gives each document whose network has become idle.
fn navigate(pipe: &Pipe, session: &str, url: &str, idle: &Receiver<Value>) -> Result<()> {
    idle.try_iter().for_each(drop);
    let started = pipe.call(Some(session), "Page.navigate", json!({"url": url}))?;
    if let Some(why) = started["errorText"].as_str() {
        refuse!(EnvironmentUnavailable, "cannot open {url} ({why}); is the application running?");
    }
    let until = Instant::now() + MAX_LOADING;
    let next = || idle.recv_timeout(until.saturating_duration_since(Instant::now())).ok();
    while next().is_some_and(|document| document["frameId"] != started["frameId"]) {}
    Ok(())
}

/// Opens `url` in a new browser, and returns the value that a JavaScript expression has there once
/// the page has loaded. The value is null if the expression throws.
pub fn evaluate(
    scratch: &Path,
    url: &str,
    state: &StorageState,
    expression: &str,
) -> Result<Value> {
    let (sender, idle) = mpsc::channel();
    let mut loading = Value::Null;
    let on_event = move |pipe: &Pipe, Event { session, method, params }| match method.as_str() {
        "Page.javascriptDialogOpening" => {
            pipe.send(Some(&session), "Page.handleJavaScriptDialog", json!({"accept": false}));
        }
        "Page.frameNavigated" if params["frame"]["parentId"].is_null() => {
            loading = params["frame"]["loaderId"].clone();
        }
        "Page.lifecycleEvent"
            if params["name"] == "networkIdle" && params["loaderId"] == loading =>
        {
            let _ = sender.send(params);
        }
        _ => {}
    };
    let mut command = super::headless(scratch)?;
    command.args(["--no-startup-window"]);
    let browser = Connection::start(&command, on_event)?;
    let session = open_tab(&browser.pipe, state)?;
    navigate(&browser.pipe, &session, url, &idle)?;
    let request = json!({"expression": expression, "returnByValue": true});
    let mut reply = browser.pipe.call(Some(&session), "Runtime.evaluate", request)?;
    Ok(reply["result"]["value"].take())
}
