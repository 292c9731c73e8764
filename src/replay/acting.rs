//! Carries out a step's actions, for an agent and for a replay alike.

use std::time::Duration;

use serde_json::json;

use super::browser::{Browser, Button, Handle, Point, is_passing, not_yet, retry};
use super::recording::{Action, Verb};
use super::script::Script;
use crate::base::error::{Code, Error, Result};
use crate::base::workspace::Workspace;
use crate::healing::{Locator, Step, Text, Usage};
use crate::manual::evidence;

/// A page is given this long to show an answer that has come.
const REACTION: Duration = Duration::from_millis(100);
/// A field waits for a pause in the typing before it suggests, and arrow keys choose from that.
const SUGGESTING_TIME: Duration = Duration::from_secs(1);

pub struct Stage<'a> {
    pub ws: &'a Workspace,
    pub browser: &'a Browser,
    pub script: &'a Script,
    pub step: usize,
}

/// Finds the element that a target names, as the page is at that moment.
pub trait Finder {
    fn find(&mut self, target: &str, usage: Usage) -> Result<Handle>;
}

impl Stage<'_> {
    /// How long an element or a check is waited for.
    pub fn patience(&self) -> Duration {
        Duration::from_millis(self.ws.project().settings().replay.wait_ms.into())
    }

    pub fn value(&self, stored: Option<&String>) -> Result<String> {
        self.script.resolve(stored.map_or("", String::as_str), self.step)
    }

    /// A page may show success before the application has answered. Returns whether it has.
    pub fn wait_for_saving(&self) -> bool {
        let has_answer = || {
            (!self.browser.tracker().is_saving()).then_some(()).ok_or_else(|| not_yet("no answer"))
        };
        has_answer().is_ok()
            || (retry(self.patience(), has_answer).is_ok() && self.browser.settle(REACTION).is_ok())
    }

    /// Performs the first action. Those after it say how to answer the dialogs that it opens.
    pub fn perform(&self, actions: &[Action], finder: &mut dyn Finder) -> Result<()> {
        let [action, later @ ..] = actions else { return Ok(()) };
        let browser = self.browser;
        if action.verb.answers_dialog() {
            let unanswered = later.iter().take_while(|next| next.verb.answers_dialog()).count();
            let has_come = || browser.tracker().answers.len() <= unanswered;
            return retry(self.patience(), || {
                has_come().then_some(()).ok_or_else(|| not_yet("no dialog has opened"))
            });
        }
        let answer = |next: &Action| {
            let typed = next.value.as_ref().map(|stored| self.value(Some(stored))).transpose()?;
            Ok((next.verb == Verb::AcceptDialog, typed))
        };
        let answers = later.iter().take_while(|next| next.verb.answers_dialog()).map(answer);
        browser.tracker().answers = answers.collect::<Result<_>>()?;

        let value = self.value(action.value.as_ref())?;
        match (&action.target, action.verb) {
            (_, Verb::Goto) => browser.goto(&self.script.application.url(&value)?),
            (_, Verb::Back) => browser.evaluate(&browser.top()?, "history.back()"),
            (_, Verb::Reload) => browser.on_tab("Page.reload", json!({})).map(drop),
            // It may have closed itself this time.
            (_, Verb::ClosePopup) => retry(self.patience() / 5, || browser.close_popup())
                .or_else(|error| if is_passing(&error) { Ok(()) } else { Err(error) }),
            (_, Verb::ClickOutside) => browser.click(&browser.corner()?, Button::Left, 1),
            (None, _) => browser.press(&value),
            (Some(target), verb) => self.act_on(target, verb, &value, finder),
        }?;
        let is_arrow = |next: &Action| {
            next.verb == Verb::Press
                && next.value.as_ref().is_some_and(|key| key.starts_with("Arrow"))
        };
        if action.verb == Verb::Fill && later.first().is_some_and(is_arrow) {
            std::thread::sleep(SUGGESTING_TIME);
        }
        browser.settle(Duration::ZERO)
    }

    fn act_on(&self, target: &str, verb: Verb, value: &str, finder: &mut dyn Finder) -> Result<()> {
        let browser = self.browser;
        let patience = self.patience();
        let mut aim = |must_be_enabled| {
            retry(patience, || browser.aim(&finder.find(target, Usage::Other)?, must_be_enabled))
        };
        match verb {
            Verb::DoubleClick => browser.click(&aim(true)?, Button::Left, 2),
            Verb::RightClick => browser.click(&aim(true)?, Button::Right, 1),
            Verb::Hover => browser.move_to(&aim(false)?),
            Verb::Fill => {
                retry(patience, || browser.fill(&finder.find(target, Usage::Fill)?, value))
            }
            Verb::Check | Verb::Uncheck => self.toggle(target, verb == Verb::Check, finder),
            Verb::Select => self.select(target, value, finder),
            Verb::Press => {
                retry(patience, || browser.focus(&finder.find(target, Usage::Other)?))?;
                browser.press(value)
            }
            Verb::Upload => {
                let file =
                    |path: &str| evidence::without_credentials(self.ws.project(), path.as_ref());
                let files =
                    value.lines().map(|path| Ok(file(path)?.0)).collect::<Result<Vec<_>>>()?;
                retry(patience, || browser.upload(&finder.find(target, Usage::Other)?, &files))
            }
            _ => browser.click(&aim(true)?, Button::Left, 1),
        }
    }

    fn toggle(&self, target: &str, wanted: bool, finder: &mut dyn Finder) -> Result<()> {
        let browser = self.browser;
        let point = retry(self.patience(), || {
            let toggle = finder.find(target, Usage::Toggle)?;
            match browser.read(&toggle)?.is_checked {
                Some(is_checked) if is_checked == wanted => Ok(None),
                Some(_) => browser.aim(&toggle, true).map(Some),
                None => Err(Code::InvalidParams.error("it is not a checkbox; click it instead")),
            }
        })?;
        point.map_or(Ok(()), |point| browser.click(&point, Button::Left, 1))
    }

    /// A list that is not a `<select>` is opened, and its option is clicked.
    fn select(&self, target: &str, option: &str, finder: &mut dyn Finder) -> Result<()> {
        let browser = self.browser;
        let opener = retry(self.patience(), || {
            let list = finder.find(target, Usage::Other)?;
            if browser.select(&list, option)? {
                Ok(None)
            } else {
                browser.aim(&list, true).map(Some)
            }
        })?;
        let Some(opener) = opener else { return Ok(()) };
        browser.click(&opener, Button::Left, 1)?;
        browser.click(&retry(self.patience(), || self.option(option))?, Button::Left, 1)
    }

    fn option(&self, name: &str) -> Result<Point> {
        for view in self.browser.views()? {
            for role in ["option", "menuitemradio", "menuitem"] {
                let name = Some(Text::Exact(name.into()));
                let locator = Locator(vec![Step::Role { role: role.into(), name, level: None }]);
                if let [only] = view.page.find(&locator, &[])?[..] {
                    return self.browser.aim(&view.handle(only)?, true);
                }
            }
        }
        Err(not_yet(format!("it offers no “{name}”")))
    }
}

/// Whether the browser has crashed or hangs.
pub fn is_browsers_fault(error: &Error) -> bool {
    error.code == Code::EnvironmentUnavailable
}
