//! The browser in which steps are performed, recorded and replayed.

mod input;
mod tracking;
mod view;

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::input::{Button, Point};
pub use self::tracking::{Document, Report};
use self::tracking::{Tab, Tracker};
pub use self::view::{Handle, Letters, Reading, View};
use crate::base::error::{Code, Error, IoContext, Result, refuse};
use crate::base::platform;
use crate::base::project::{Project, files};
use crate::services::chromium::{self, Connection, Pipe};
use crate::services::jobs::Command;

pub const POLL: Duration = Duration::from_millis(15);
/// A tab that has never drawn anything, or a window that is minimized, may give no picture.
const PICTURE_TIME: Duration = Duration::from_secs(6);
/// A page that is loaded ahead would get past the guard of the origins.
const NO_PRELOADING: &str = r#"{"net": {"network_prediction_options": 2}}"#;
const OPENING_TIME: Duration = Duration::from_secs(20);
/// A page that keeps changing for longer has a clock or the like.
const MAX_RESTLESS: Duration = Duration::from_secs(1);
/// A request that lasts longer is one that never ends.
const MAX_SETTLING: Duration = Duration::from_secs(3);

pub struct Browser {
    connection: Connection,
    tracker: Arc<Mutex<Tracker>>,
    next_ref: AtomicU64,
    context: Option<Value>,
    /// The profile of a browser without a window. It goes after the browser has.
    _scratch: Option<tempfile::TempDir>,
}

/// Whether the page was only not ready, so that another try may work.
pub fn is_passing(error: &Error) -> bool {
    error.code == Code::InvalidTransition
}

pub fn not_yet(why: impl Into<String>) -> Error {
    Code::InvalidTransition.error(why.into())
}

/// Tries until it works, or fails for good, or the time is up.
pub fn retry<T>(time: Duration, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let began = Instant::now();
    loop {
        match attempt() {
            Err(error) if is_passing(&error) && began.elapsed() < time => {
                std::thread::sleep(POLL.max(began.elapsed() / 10));
            }
            result => return result,
        }
    }
}

impl Browser {
    /// It has no tab before [`Self::begin_afresh`].
    pub fn without_window(project: &Project) -> Result<Self> {
        let folder = project.state_dir();
        let scratch = tempfile::Builder::new().prefix("browser-").tempdir_in(&folder);
        let scratch = scratch.while_trying("write in", &folder)?;
        files::write_atomically(
            &scratch.path().join("profile/Default/Preferences"),
            NO_PRELOADING,
        )?;
        let mut command = chromium::headless(scratch.path())?;
        command.args(["--no-startup-window"]);
        let mut tracker = Tracker::default();
        tracker.is_driven = true;
        Self::start(&command, tracker, Some(scratch))
    }

    /// Its profile belongs to the project, so that a sign-in lasts.
    pub fn with_window(project: &Project, origins: &[String]) -> Result<Self> {
        let folder = project.state_dir().join("browser");
        platform::private::create_folder(&folder).while_trying("create", &folder)?;
        let mut command = chromium::with_window(&folder)?;
        command.args(["--window-size=1280,860", "--hide-crash-restore-bubble", "about:blank"]);
        let mut tracker = Tracker::default();
        tracker.is_recording = true;
        tracker.origins = origins.to_vec();
        let browser = Self::start(&command, tracker, None).map_err(|error| {
            error.code.error(
                "the browser did not open a window; it needs a desktop, and no other console of \
                 this project may have it open",
            )
        })?;
        retry(OPENING_TIME, || browser.tab())?;
        Ok(browser)
    }

    fn start(
        command: &Command,
        tracker: Tracker,
        scratch: Option<tempfile::TempDir>,
    ) -> Result<Self> {
        let tracker = Arc::new(Mutex::new(tracker));
        let shared = tracker.clone();
        let connection = Connection::start(command, move |pipe, event| {
            shared.lock().unwrap_or_else(PoisonError::into_inner).follow(pipe, event);
        })?;
        let documents = json!({"patterns": [{"resourceType": "Document"}]});
        connection.pipe.call(None, "Fetch.enable", documents)?;
        connection.pipe.call(None, "Target.setAutoAttach", tracking::auto_attach())?;
        Ok(Self {
            connection,
            tracker,
            next_ref: AtomicU64::new(1),
            context: None,
            _scratch: scratch,
        })
    }

    fn pipe(&self) -> &Pipe {
        &self.connection.pipe
    }

    pub fn tracker(&self) -> MutexGuard<'_, Tracker> {
        self.tracker.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn has_ended(&self) -> bool {
        self.pipe().has_ended()
    }

    /// Closes all tabs, and opens one that has no cookies and no storage.
    pub fn begin_afresh(&mut self, origins: &[String], window: [u32; 2]) -> Result<()> {
        if let Some(context) = self.context.take() {
            self.pipe().call(
                None,
                "Target.disposeBrowserContext",
                json!({"browserContextId": context}),
            )?;
        }
        let mut tracker = self.tracker();
        *tracker = Tracker::default();
        tracker.is_driven = true;
        tracker.origins = origins.to_vec();
        drop(tracker);

        let context =
            self.pipe().call(None, "Target.createBrowserContext", json!({}))?["browserContextId"]
                .take();
        self.context = Some(context.clone());
        let downloads = json!({"behavior": "deny", "browserContextId": context});
        self.pipe().send(None, "Browser.setDownloadBehavior", downloads);
        self.pipe().call(
            None,
            "Target.createTarget",
            json!({"url": "about:blank", "browserContextId": context}),
        )?;
        retry(OPENING_TIME, || self.tab())?;
        self.on_tab("Emulation.setDeviceMetricsOverride", chromium::viewport(window)).map(drop)
    }

    /// The newest tab, which is the one that a person would see.
    pub fn tab(&self) -> Result<Tab> {
        match self.tracker().tabs.last() {
            Some(tab) if tab.has_crashed => refuse!(EnvironmentUnavailable, "the page has crashed"),
            _ if self.has_ended() => refuse!(EnvironmentUnavailable, "the browser has ended"),
            Some(tab) => Ok(tab.clone()),
            None => Err(not_yet("no tab is open")),
        }
    }

    pub fn on_tab(&self, method: &str, params: Value) -> Result<Value> {
        self.pipe().call(Some(&self.tab()?.session), method, params)
    }

    pub fn goto(&self, url: &str) -> Result<()> {
        let started = self.on_tab("Page.navigate", json!({"url": url}))?;
        match started["errorText"].as_str() {
            // The page of an error status may be the very thing under test.
            None | Some("net::ERR_HTTP_RESPONSE_CODE_FAILURE") => self.wait_until_loaded(),
            Some("net::ERR_ABORTED") => {
                let why = self.tracker().errors.last().cloned().unwrap_or_default();
                refuse!(NotAllowed, "{url} shows no page. {why}")
            }
            Some(why) => {
                refuse!(InvalidParams, "cannot open {url} ({why}); is the application running?")
            }
        }
    }

    fn wait_until_loaded(&self) -> Result<()> {
        let is_parsed = || match self.evaluate(&self.top()?, "document.readyState !== 'loading'")? {
            true => Ok(()),
            false => Err(not_yet("the page does not finish loading")),
        };
        retry(OPENING_TIME, is_parsed)
    }

    pub fn close_popup(&self) -> Result<()> {
        let tab = self.tab()?;
        if self.tracker().tabs.len() < 2 {
            return Err(not_yet("no popup is open"));
        }
        self.pipe().call(None, "Target.closeTarget", json!({"targetId": tab.id}))?;
        self.tracker().tabs.retain(|open| open.id != tab.id);
        Ok(())
    }

    /// The newest tab's own document.
    pub fn top(&self) -> Result<Document> {
        let tab = self.tab()?;
        let top =
            self.tracker().documents.iter().find(|document| document.frame == tab.id).cloned();
        top.ok_or_else(|| not_yet("the page is still loading"))
    }

    pub fn url(&self) -> Result<String> {
        self.evaluate(&self.top()?, "location.href")
    }

    fn run_script(&self, document: &Document, expression: &str, by_value: bool) -> Result<Value> {
        let request = json!({
            "expression": expression,
            "contextId": document.context,
            "returnByValue": by_value,
            "awaitPromise": true,
        });
        let mut reply = self.pipe().call(Some(&document.session), "Runtime.evaluate", request)?;
        match reply["exceptionDetails"]["exception"]["description"].as_str() {
            Some(thrown) => Err(not_yet(
                thrown.lines().next().unwrap_or_default().trim_start_matches("Error: "),
            )),
            None => Ok(reply["result"].take()),
        }
    }

    pub fn evaluate<T: DeserializeOwned>(
        &self,
        document: &Document,
        expression: &str,
    ) -> Result<T> {
        let value = self.run_script(document, expression, true)?["value"].take();
        serde_json::from_value(value).map_err(|_| not_yet("the page cannot be read"))
    }

    /// Waits until no request is under way, and the page has not changed for `calm`.
    pub fn settle(&self, calm: Duration) -> Result<()> {
        let began = Instant::now();
        let settled = retry(MAX_SETTLING + calm, || {
            let calm_ms: f64 =
                self.evaluate(&self.top()?, &format!("testdeck.calm({})", !calm.is_zero()))?;
            let tracker = self.tracker();
            let is_busy =
                tracker.requests.values().any(|(since, _)| since.elapsed() < MAX_SETTLING);
            let is_loading =
                tracker.tabs.last().is_some_and(|tab| tracker.loading.contains(&tab.id));
            let is_restless = calm_ms < calm.as_millis() as f64 && began.elapsed() < MAX_RESTLESS;
            if is_busy || is_loading || is_restless {
                return Err(not_yet("the page is still changing"));
            }
            Ok(())
        });
        settled.or_else(|error| if is_passing(&error) { Ok(()) } else { Err(error) })
    }

    /// Returns a JPEG, or nothing while the page cannot be seen.
    pub fn picture(&self) -> Option<Vec<u8>> {
        let request = json!({"format": "jpeg", "quality": 60, "optimizeForSpeed": true});
        let reply = self
            .pipe()
            .call_within(
                PICTURE_TIME,
                Some(&self.tab().ok()?.session),
                "Page.captureScreenshot",
                request,
            )
            .ok()?;
        STANDARD.decode(reply["data"].as_str()?).ok()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if self.tracker().is_recording {
            self.connection.close_gently();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs Chromium"]
    fn an_action_is_reported_once_although_the_scripts_ran_twice() {
        let scratch = tempfile::tempdir().unwrap();
        let mut command = chromium::headless(scratch.path()).unwrap();
        command.args(["about:blank"]);
        let mut tracker = Tracker::default();
        tracker.is_recording = true;
        let browser = Browser::start(&command, tracker, Some(scratch)).unwrap();
        retry(OPENING_TIME, || browser.top()).unwrap();
        browser.on_tab("Page.addScriptToEvaluateOnNewDocument", tracking::scripts(true)).unwrap();

        let reports_of = |key: &str| {
            browser.tracker().reports.iter().filter(|report| report.json.contains(key)).count()
        };
        // A new tab may drop its first keys. Reports keep their order, so none is late after this.
        let press_until_reported = |key: &str| {
            let press = || {
                browser.press(key)?;
                (reports_of(key) > 0).then_some(()).ok_or_else(|| not_yet("no report"))
            };
            retry(OPENING_TIME, press).unwrap();
        };
        press_until_reported("Home");
        browser.press("Enter").unwrap();
        press_until_reported("Escape");
        assert_eq!(reports_of("Enter"), 1);
    }
}
