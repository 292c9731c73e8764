//! Follows the browser's events: its tabs and documents, requests, errors and dialogs.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use lazy_regex::regex_is_match;
use serde_json::{Value, json};

use crate::base::text;
use crate::replay::application::{origin_of, path_of, without_query};
use crate::services::chromium::{Event, Pipe};

const WORLD: &str = "testdeck";
const BINDING: &str = "testdeckReports";
const CAPTURE: &str = include_str!("../../../assets/healing/runtime/capture.cjs");
const PAGE: &str = include_str!("../../../assets/replay/page.js");
const RECORDER: &str = include_str!("../../../assets/replay/recorder.js");
/// A popup that closes this soon after an action has closed itself.
const CLOSING_BY_ITSELF: Duration = Duration::from_millis(700);
const MAX_ERRORS: usize = 30;
const MAX_ERROR_CHARS: usize = 300;
/// A window that is left open while the tester does other work must not fill the memory.
const MAX_REPORTS: usize = 500;

#[derive(Debug, Clone, PartialEq)]
pub struct Tab {
    pub session: String,
    /// It is also the id of its top frame.
    pub id: String,
    pub has_crashed: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    pub session: String,
    pub context: i64,
    pub frame: String,
    /// The id of its tab.
    pub tab: String,
}

/// Something that the tester did.
pub struct Report {
    pub at: Instant,
    pub is_in_frame: bool,
    pub is_in_popup: bool,
    /// It is what the recorder's script sends.
    pub json: String,
}

#[derive(Default)]
pub struct Tracker {
    /// The browser is a tester's window.
    pub is_recording: bool,
    /// testdeck is acting, and so answers dialogs and keeps to the origins.
    pub is_driven: bool,
    pub origins: Vec<String>,
    /// The oldest comes first.
    pub tabs: Vec<Tab>,
    pub documents: Vec<Document>,
    /// Those under way, each with its start and what to call it.
    pub requests: HashMap<String, (Instant, String)>,
    pub loading: HashSet<String>,
    pub errors: Vec<String>,
    /// What the dialogs said, and how each was answered.
    pub dialogs: Vec<String>,
    /// What the dialogs of this step said, whoever answered them.
    pub dialog_texts: Vec<String>,
    /// Whether to accept each coming dialog, and with which text.
    pub answers: VecDeque<(bool, Option<String>)>,
    pub is_dialog_open: bool,
    pub reports: Vec<Report>,
    tab_of_session: HashMap<String, String>,
    /// The frames in which the page itself has asked for the navigation that is under way.
    led_by_page: HashSet<String>,
    navigations: HashMap<String, Value>,
    /// The frames that have shown a page.
    in_use: HashSet<String>,
    /// The popups that were opened for another site, and are being closed.
    refused: HashSet<String>,
}

pub fn auto_attach() -> Value {
    let filter = json!([{"type": "page"}, {"type": "iframe"}]);
    json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter})
}

/// The parameters that put testdeck's scripts beside every document of a tab.
pub fn scripts(is_recording: bool) -> Value {
    let recorder = if is_recording { RECORDER } else { "" };
    let source = format!("(() => {{ const module = {{}};\n{CAPTURE}\n{PAGE}\n{recorder}\n}})()");
    json!({"source": source, "worldName": WORLD, "runImmediately": true})
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl Tracker {
    pub fn follow(&mut self, pipe: &Pipe, Event { session, method, params }: Event) {
        match method.split_once('.').unwrap_or_default() {
            ("Target", "attachedToTarget") => self.attach(pipe, &session, &params),
            ("Target", "detachedFromTarget") => self.detach(&string(&params["sessionId"])),
            ("Inspector", "targetCrashed") => {
                self.tabs.iter_mut().for_each(|tab| tab.has_crashed |= tab.session == session);
                // A call to a crashed tab would wait for a reload.
                if self.is_driven {
                    pipe.send(None, "Browser.close", json!({}));
                }
            }
            ("Fetch", "requestPaused") => self.guard(pipe, &params),
            ("Runtime", event) => self.follow_scripts(session, event, &params),
            ("Network", event) => self.follow_requests(event, &params),
            ("Page", "javascriptDialogOpening") => self.answer_dialog(pipe, &session, &params),
            ("Page", "javascriptDialogClosed") => {
                self.is_dialog_open = false;
                let verb =
                    if params["result"] == true { "accept_dialog" } else { "dismiss_dialog" };
                self.note(
                    json!({"verb": verb, "value": text::non_blank(string(&params["userInput"]))}),
                );
            }
            ("Page", event) => {
                self.guard_arrival(pipe, &session, &params["frame"]);
                self.follow_navigation(event, params);
            }
            _ => {}
        }
    }

    fn attach(&mut self, pipe: &Pipe, parent: &str, params: &Value) {
        let session = string(&params["sessionId"]);
        let id = string(&params["targetInfo"]["targetId"]);
        let tab = match self.tab_of_session.get(parent) {
            Some(tab) => tab.clone(),
            None if self.refused.contains(&id) => id,
            None => {
                self.tabs.push(Tab {
                    session: session.clone(),
                    id: id.clone(),
                    has_crashed: false,
                });
                id
            }
        };
        self.tab_of_session.insert(session.clone(), tab);

        let send = |method: &str, params: Value| pipe.send(Some(&session), method, params);
        for domain in ["Page", "Runtime", "Network", "Inspector"] {
            send(&format!("{domain}.enable"), json!({}));
        }
        send("Runtime.addBinding", json!({"name": BINDING, "executionContextName": WORLD}));
        send("Page.addScriptToEvaluateOnNewDocument", scripts(self.is_recording));
        if !self.is_recording {
            send("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
            send("Page.setInterceptFileChooserDialog", json!({"enabled": true}));
        }
        send("Target.setAutoAttach", auto_attach());
        send("Runtime.runIfWaitingForDebugger", json!({}));
    }

    fn detach(&mut self, session: &str) {
        let is_popup = self.tabs.iter().skip(1).any(|tab| tab.session == session);
        if is_popup && self.reports.last().is_none_or(|last| last.at.elapsed() > CLOSING_BY_ITSELF)
        {
            self.note(json!({"verb": "close_popup"}));
        }
        self.tabs.retain(|tab| tab.session != session);
        self.documents.retain(|document| document.session != session);
        self.tab_of_session.remove(session);
    }

    /// Every request for a document comes here first, also a popup's and a redirect's.
    fn guard(&mut self, pipe: &Pipe, params: &Value) {
        let url = string(&params["request"]["url"]);
        let id = &params["requestId"];
        if !self.is_driven || origin_of(&url).is_some_and(|origin| self.origins.contains(&origin)) {
            return pipe.send(None, "Fetch.continueRequest", json!({"requestId": id}));
        }
        let origin = origin_of(&url).unwrap_or_else(|| "that address".into());
        self.error(&format!(
            "testdeck did not open {origin}, since APP_ALLOWED_ORIGINS does not list it"
        ));
        pipe.send(None, "Fetch.failRequest", json!({"requestId": id, "errorReason": "Aborted"}));

        // An empty popup would hide the application. A frame's id names no tab, and closes nothing.
        let frame = string(&params["frameId"]);
        if !self.in_use.contains(&frame) && self.tabs.first().is_some_and(|tab| tab.id != frame) {
            pipe.send(None, "Target.closeTarget", json!({"targetId": frame}));
            self.tabs.retain(|tab| tab.id != frame);
            self.refused.insert(frame);
        }
    }

    fn follow_scripts(&mut self, session: String, event: &str, params: &Value) {
        match event {
            "executionContextCreated" if params["context"]["name"] == WORLD => {
                let frame = string(&params["context"]["auxData"]["frameId"]);
                let tab = self.tab_of_session.get(&session).cloned().unwrap_or_default();
                let context = params["context"]["id"].as_i64().unwrap_or_default();
                self.documents.retain(|document| document.frame != frame);
                self.documents.push(Document { session, context, frame, tab });
            }
            "executionContextDestroyed" => self.documents.retain(|document| {
                document.session != session || params["executionContextId"] != document.context
            }),
            "executionContextsCleared" => {
                self.documents.retain(|document| document.session != session)
            }
            "bindingCalled" if !self.is_driven => {
                let is_source = |document: &&Document| {
                    document.session == session && params["executionContextId"] == document.context
                };
                let document = self.documents.iter().find(is_source);
                let is_in_frame = document.is_some_and(|document| document.frame != document.tab);
                let is_in_popup =
                    self.tabs.first().map(|tab| &tab.id) != self.tab_of_session.get(&session);
                self.report(Report {
                    at: Instant::now(),
                    is_in_frame,
                    is_in_popup,
                    json: string(&params["payload"]),
                });
            }
            "exceptionThrown" => {
                let details = &params["exceptionDetails"];
                let told = details["exception"]["description"]
                    .as_str()
                    .or(details["exception"]["value"].as_str());
                self.error(&format!(
                    "Uncaught {}",
                    told.and_then(|told| told.lines().next()).unwrap_or("error")
                ));
            }
            "consoleAPICalled" if params["type"] == "error" => {
                let told = |argument: &Value| match &argument["value"] {
                    Value::String(text) => text.clone(),
                    Value::Null => string(&argument["description"]).lines().take(1).collect(),
                    other => other.to_string(),
                };
                let arguments = params["args"].as_array().into_iter().flatten();
                self.error(&format!("Console: {}", Vec::from_iter(arguments.map(told)).join(" ")));
            }
            _ => {}
        }
    }

    /// No header, body or query is kept.
    fn follow_requests(&mut self, event: &str, params: &Value) {
        let id = string(&params["requestId"]);
        let called = self.requests.get(&id).map(|(_, called)| called.clone());
        let called = called.filter(|called| !called.ends_with("/favicon.ico"));
        match event {
            "requestWillBeSent" => {
                let url = string(&params["request"]["url"]);
                let Some(origin) = origin_of(&url) else { return };
                let host = if self.origins.first() == Some(&origin) { "" } else { &origin };
                let called = format!(
                    "{} {host}{}",
                    string(&params["request"]["method"]),
                    without_query(path_of(&url))
                );
                self.requests.insert(id, (Instant::now(), called));
            }
            "responseReceived" => {
                let status = params["response"]["status"].as_u64().filter(|&status| status >= 400);
                if let Some((called, status)) = called.zip(status) {
                    self.error(&format!("{called} answered {status}"));
                }
                // A body that the page never reads never finishes.
                self.requests.remove(&id);
            }
            "loadingFailed" => {
                if let Some(called) = called.filter(|_| params["canceled"] != true) {
                    let why = params.get("blockedReason").unwrap_or(&params["errorText"]);
                    self.error(&format!("{called} failed: {}", string(why)));
                }
                self.requests.remove(&id);
            }
            _ => {}
        }
    }

    /// Notes an address that the tester has typed, and the browser's own buttons.
    fn follow_navigation(&mut self, event: &str, params: Value) {
        let frame = string(params.get("frameId").unwrap_or(&params["frame"]["id"]));
        let is_top = self.tabs.first().is_some_and(|tab| tab.id == frame);
        match event {
            "frameStartedLoading" => drop(self.loading.insert(frame)),
            "frameStoppedLoading" | "frameDetached" => drop(self.loading.remove(&frame)),
            "frameRequestedNavigation" => drop(self.led_by_page.insert(frame)),
            "frameStartedNavigating" => drop(self.navigations.insert(frame, params)),
            "frameNavigated" | "navigatedWithinDocument" => {
                let is_pages_own = self.led_by_page.remove(&frame);
                let has_arrived = |started: &Value| match params.get("frame") {
                    Some(reached) => reached["loaderId"] == started["loaderId"],
                    None => params["url"] == started["url"],
                };
                let started = self.navigations.remove(&frame).filter(has_arrived);
                let Some(started) = started.filter(|_| is_top && !is_pages_own) else { return };
                let verb = match string(&started["navigationType"]).as_str() {
                    kind if kind.starts_with("reload") => "reload",
                    kind if kind.starts_with("history") => "back",
                    _ => "goto",
                };
                self.note(json!({"verb": verb, "value": started["url"]}));
            }
            _ => {}
        }
    }

    /// A page that was fetched ahead, or came from a cache, arrives without a request.
    fn guard_arrival(&mut self, pipe: &Pipe, session: &str, frame: &Value) {
        let Some(origin) = origin_of(&string(&frame["url"])) else { return };
        self.in_use.insert(string(&frame["id"]));
        if self.is_driven && !self.origins.contains(&origin) {
            self.error(&format!(
                "testdeck left {origin}, since APP_ALLOWED_ORIGINS does not list it"
            ));
            pipe.send(
                Some(session),
                "Page.navigate",
                json!({"url": "about:blank", "frameId": frame["id"]}),
            );
        }
    }

    fn answer_dialog(&mut self, pipe: &Pipe, session: &str, params: &Value) {
        self.dialog_texts.extend(params["message"].as_str().map(text::one_line));
        if !self.is_driven {
            self.is_dialog_open = true;
            return;
        }
        // A question that nobody has foreseen is answered with no.
        let has_one_answer = params["type"] == "alert" || params["type"] == "beforeunload";
        let (accept, typed) = self.answers.pop_front().unwrap_or((has_one_answer, None));
        let answer = if accept { "accepted" } else { "dismissed" };
        let message = text::shortened(&string(&params["message"]), MAX_ERROR_CHARS);
        self.dialogs.push(format!("{} “{message}”, {answer}", string(&params["type"])));
        let typed = typed.unwrap_or_else(|| string(&params["defaultPrompt"]));
        pipe.send(
            Some(session),
            "Page.handleJavaScriptDialog",
            json!({"accept": accept, "promptText": typed}),
        );
    }

    /// Whether a request that changes something in the application has had no answer yet.
    pub fn is_saving(&self) -> bool {
        let is_own_write = |called: &str| {
            called
                .split_once(' ')
                .is_some_and(|(method, path)| method != "GET" && path.starts_with('/'))
        };
        self.requests.values().any(|(_, called)| is_own_write(called))
    }

    /// The errors that say that the application is broken.
    pub fn faults(&self) -> Vec<String> {
        let is_fault = |error: &&String| {
            regex_is_match!(
                r"^Uncaught |^\w+ /\S* answered 5|^(POST|PUT|PATCH|DELETE) /\S* (answered|failed)",
                error
            )
        };
        self.errors.iter().filter(is_fault).cloned().collect()
    }

    fn note(&mut self, report: Value) {
        if !self.is_driven {
            self.report(Report {
                at: Instant::now(),
                is_in_frame: false,
                is_in_popup: false,
                json: report.to_string(),
            });
        }
    }

    fn report(&mut self, mut report: Report) {
        if self.reports.len() >= MAX_REPORTS {
            self.reports.clear();
            report.json = json!({"verb": "manual", "value": "it has too many actions"}).to_string();
        }
        self.reports.push(report);
    }

    fn error(&mut self, error: &str) {
        let error = text::shortened(error, MAX_ERROR_CHARS);
        if self.errors.len() < MAX_ERRORS && !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }
}
