//! What one user's recorded session shows, and a draft case that takes the same way.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::drafts::step;
use super::proposal::Proposal;
use crate::analysis::quality::measurements::Times;
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases;

const MAX_ACTIONS: usize = 500;
const MAX_FIELD_CHARS: usize = 200;
const SLOW_CALL_MS: f64 = 500.0;
const SLOW_PAGE_MS: f64 = 3000.0;

/// One thing that the user or the page did.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct UserAction {
    /// navigation, click, input, api or error
    #[serde(rename = "type")]
    kind: String,
    path: Option<String>,
    element: Option<String>,
    endpoint: Option<String>,
    message: Option<String>,
    /// Milliseconds
    duration: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Page,
    Click,
    Input,
    Call,
    Error,
    Other,
}

#[derive(Debug, Serialize)]
pub struct Event {
    #[serde(rename = "type")]
    pub kind: Kind,
    /// The path, element, endpoint or message.
    pub subject: String,
    pub duration: Option<f64>,
}

/// An address's query and fragment may hold a user's own data. A fragment that is a route stays.
pub fn without_parameters(address: &str) -> &str {
    let address = address.split('?').next().unwrap_or_default();
    match address.split_once('#') {
        Some((before, fragment)) if !fragment.starts_with('/') => before,
        _ => address,
    }
}

/// `/cart` for `https://shop.example/cart/?page=2`.
fn path_of(address: &str) -> String {
    let path = lazy_regex::regex!(r"^\w+://[^/]*").replace(without_parameters(address), "");
    format!("/{}", path.trim_matches('/'))
}

impl From<UserAction> for Event {
    fn from(action: UserAction) -> Self {
        let UserAction { kind: word, path, element, endpoint, message, duration } = action;
        let address = |given: Option<String>| given.map(|url| without_parameters(&url).to_owned());
        let (kind, subject) = match word.to_lowercase().replace(['-', '_'], "").as_str() {
            "navigation" | "navigate" | "pageview" | "pageload" => (Kind::Page, address(path)),
            "click" | "tap" | "submit" => (Kind::Click, element),
            "input" | "change" | "type" => (Kind::Input, element),
            "api" | "apicall" | "request" | "xhr" | "fetch" => {
                (Kind::Call, address(endpoint.or(path)))
            }
            "error" | "exception" | "crash" => (Kind::Error, message),
            _ => (Kind::Other, Some(word)),
        };
        let subject = subject.and_then(text::non_blank).unwrap_or("(not named)".into());
        Self {
            kind,
            subject: text::shortened(&text::one_line(&subject), MAX_FIELD_CHARS),
            duration: duration.filter(|ms| *ms >= 0.0),
        }
    }
}

impl Event {
    /// The time in milliseconds above which it is slow.
    pub fn limit(&self) -> Option<f64> {
        match self.kind {
            Kind::Page => Some(SLOW_PAGE_MS),
            Kind::Call => Some(SLOW_CALL_MS),
            _ => None,
        }
    }

    pub fn is_slow(&self) -> bool {
        self.duration.zip(self.limit()).is_some_and(|(time, limit)| time > limit)
    }

    /// What a tester does to repeat it, if the user did it.
    fn action(&self) -> Option<String> {
        let subject = &self.subject;
        match self.kind {
            Kind::Page => Some(format!("Open {subject}")),
            Kind::Click => Some(format!("Click `{subject}`")),
            Kind::Input => Some(format!("Fill in `{subject}`")),
            Kind::Call | Kind::Error | Kind::Other => None,
        }
    }

    /// What a tester expects instead, if it went wrong.
    fn expectation(&self) -> Option<String> {
        let subject = &self.subject;
        if self.kind == Kind::Error {
            return Some(format!("This error does not occur: {subject}."));
        }
        let limit = self.limit().filter(|_| self.is_slow())?;
        Some(format!("{subject} answers within {limit} ms."))
    }
}

pub struct Journey {
    pub events: Vec<Event>,
}

impl Journey {
    /// The actions are taken in the order in which they are given.
    pub fn of(actions: Vec<UserAction>) -> Result<Self> {
        if !(1..=MAX_ACTIONS).contains(&actions.len()) {
            refuse!(InvalidParams, "a session has from 1 to {MAX_ACTIONS} actions");
        }
        Ok(Self { events: actions.into_iter().map(Event::from).collect() })
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(move |event| event.kind == kind)
    }

    pub fn times(&self, kind: Kind) -> Option<Times> {
        Times::of(self.of_kind(kind).filter_map(|event| event.duration).collect())
    }

    /// How often each subject of this kind occurs.
    pub fn counts(&self, kind: Kind) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        self.of_kind(kind).for_each(|event| *counts.entry(event.subject.clone()).or_default() += 1);
        counts
    }

    /// The visited paths that no case names. A draft does not count, as nobody has checked it.
    pub fn paths_without_case(&self, ws: &Workspace) -> Result<BTreeSet<String>> {
        let mut paths = BTreeSet::from_iter(self.counts(Kind::Page).into_keys());
        cases::refresh(ws)?;
        cases::for_each(ws, |case| {
            if case.tags.iter().any(|tag| tag == super::proposal::DRAFT_TAG) {
                return;
            }
            let addresses = lazy_regex::regex!(r"(?:\w+://[^/\s]*|\B)/[\w/#%.~-]*");
            for found in case.texts().flat_map(|words| addresses.find_iter(words)) {
                let named = path_of(found.as_str().trim_end_matches('.'));
                paths.retain(|visited| path_of(visited) != named);
            }
        })?;
        Ok(paths)
    }

    /// Each error and slow answer becomes what the step before it must not do. There is no draft
    /// if the user did nothing.
    pub fn draft(&self, session: &str) -> Option<Proposal> {
        let mut steps = Vec::new();
        for event in &self.events {
            steps.extend(event.action().map(step));
            if let Some((last, expected)) = steps.last_mut().zip(event.expectation()) {
                let all = last.expected.take().into_iter().chain([expected]);
                last.expected = Some(Vec::from_iter(all).join(" "));
            }
        }
        (!steps.is_empty()).then(|| Proposal {
            // A whole id may still sign its user in.
            title: format!("The journey of session {}", text::shortened(session.trim(), 8)),
            steps,
            expected_result: Some("The user gets through without an error.".into()),
            tags: vec!["journey".into()],
            ..Proposal::default()
        })
    }
}
