//! Defines what the board lists: a broken locator, a slower response or a changed look.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::drift::Drift;
use super::element::Element;
use super::locator::Locator;
use super::look::Look;
use super::objection::Objection;
use super::rank::Verdict;
use super::source::{Anchor, Origin, Wording};
use crate::base::actor::Actor;
use crate::base::blobs::Evidence;
use crate::base::hash::ContentHash;
use crate::base::store::journal::{self, EventId};

const MAX_TESTS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SuggestionId(pub Uuid);

impl fmt::Display for SuggestionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Pending,
    Approved,
    Rejected,
    Obsolete,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Rejected => "rejected",
            Self::Obsolete => "obsolete",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    Locator,
    Timing,
    Visual,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Runner {
    Playwright,
    Cucumber,
    /// This is browser work outside any test, which cannot be rerun by name.
    Script,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Test {
    pub runner: Runner,
    pub file: String,
    /// This includes the titles of its groups.
    pub title: String,
    pub name: String,
    /// These say where the runner was started, and with which `--option=value` it found the test.
    pub dir: String,
    pub options: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "result")]
pub enum Verification {
    Verified { tests: usize },
    NotVerified { why: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    pub id: SuggestionId,
    pub state: State,
    pub subject: Subject,
    pub tests: Vec<Test>,
    pub seen_at: Timestamp,
    pub decided: Option<(Actor, Timestamp)>,
    pub verification: Option<Verification>,
    /// This is the decision or change that it last took, which alone can be undone.
    pub revision: Option<EventId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Locator(Box<Break>),
    Timing(Drift),
    Visual(Box<Look>),
}

/// What the ranking had to go by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Fingerprint,
    Selector,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Break {
    pub locator: Locator,
    pub intent: Option<String>,
    pub origin: Origin,
    /// This is the page's path, or the name of its file.
    pub address: String,
    pub page: ContentHash,
    pub test_id_attribute: String,
    pub old: Option<Element>,
    pub verdict: Verdict,
    /// This says why the first runner-up is not proposed, though the ranking would.
    pub objection: Option<Objection>,
    pub fix: Option<Fix>,
    pub runners_up: Vec<Fix>,
    pub screenshot: Option<Evidence>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    pub locator: Locator,
    pub stability: u8,
    pub element: Element,
    /// This is `None` where somebody chose an element that the ranking did not score.
    pub confidence: Option<f32>,
    pub reasons: Vec<String>,
    pub doubts: Vec<String>,
    /// This is `None` for a fix that the ranking made.
    pub by: Option<Actor>,
}

/// One property of an element, before and after.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Comparison {
    pub property: &'static str,
    pub old: String,
    pub new: String,
}

impl Suggestion {
    /// Says whether one of its tests cannot pass until the other is decided.
    pub fn waits_for(&self, other: &Self) -> bool {
        let shares_a_test = other.tests.iter().any(|test| self.tests.contains(test));
        other.state == State::Pending && other.broken().is_some() && shares_a_test
    }

    pub fn new(subject: Subject) -> Self {
        Self {
            id: SuggestionId(Uuid::new_v4()),
            state: State::Pending,
            subject,
            tests: Vec::new(),
            seen_at: journal::now(),
            decided: None,
            verification: None,
            revision: None,
        }
    }

    pub fn add_tests(&mut self, tests: impl IntoIterator<Item = Test>) {
        self.tests.extend(tests);
        self.tests.sort();
        self.tests.dedup();
        self.tests.truncate(MAX_TESTS);
    }

    pub fn broken(&self) -> Option<&Break> {
        match &self.subject {
            Subject::Locator(broken) => Some(broken),
            _ => None,
        }
    }

    pub fn fix(&self) -> Option<&Fix> {
        self.broken()?.fix.as_ref()
    }

    /// Says whether approval would go through as it is.
    pub fn is_ready(&self) -> bool {
        let is_writable = |broken: &Break| broken.fix.is_some() && broken.origin.anchor().is_some();
        self.state == State::Pending && self.broken().is_none_or(is_writable)
    }

    /// Says whether it is a broken locator that waits for review, and nothing is proposed for it.
    pub fn lacks_proposal(&self) -> bool {
        self.state == State::Pending && self.broken().is_some() && self.fix().is_none()
    }

    pub fn layer(&self) -> Layer {
        match self.subject {
            Subject::Locator(_) => Layer::Locator,
            Subject::Timing(_) => Layer::Timing,
            Subject::Visual(_) => Layer::Visual,
        }
    }

    /// Returns the locator or request that it is about.
    pub fn title(&self) -> String {
        match &self.subject {
            Subject::Locator(broken) => broken.locator.to_string(),
            Subject::Timing(drift) => drift.request.clone(),
            Subject::Visual(look) => look.locator.to_string(),
        }
    }

    /// Returns what is proposed, or why nothing is.
    pub fn proposal(&self) -> String {
        match &self.subject {
            Subject::Locator(broken) => match &broken.fix {
                Some(fix) => fix.locator.to_string(),
                None => broken.refusal().into(),
            },
            Subject::Timing(drift) => drift.to_string(),
            Subject::Visual(look) => look.to_string(),
        }
    }

    /// Returns a word for its place in a list: `97%`, `gone`, `timing`.
    pub fn grade(&self) -> String {
        let Some(broken) = self.broken() else {
            return if self.layer() == Layer::Timing { "timing" } else { "visual" }.into();
        };
        match (&broken.fix, broken.verdict) {
            (Some(Fix { by: Some(actor), .. }), _) => {
                if actor.is_agent() { "agent" } else { "chosen" }.into()
            }
            (Some(fix), _) => fix.percent(),
            (None, Verdict::Gone) => "gone".into(),
            (None, _) => "unsure".into(),
        }
    }

    /// Returns its file and line, such as `tests/cart.spec.ts:12`.
    pub fn place(&self) -> Option<String> {
        let (file, line) = self.broken()?.origin.place();
        Some(format!("{file}:{line}"))
    }
}

impl Subject {
    /// Suggestions about one thing share a key.
    pub fn key(&self) -> String {
        match self {
            Self::Locator(broken) => broken.locator.clone().into(),
            Self::Timing(drift) => drift.request.clone(),
            Self::Visual(look) => look.key(),
        }
    }

    pub fn images(&self) -> Vec<&Evidence> {
        match self {
            Self::Locator(broken) => Vec::from_iter(&broken.screenshot),
            Self::Timing(_) => Vec::new(),
            Self::Visual(look) => {
                look.baseline.iter().chain([&look.current]).chain(&look.difference).collect()
            }
        }
    }
}

impl Fix {
    pub fn rounded_confidence(&self) -> Option<f64> {
        self.confidence.map(|sure| (f64::from(sure) * 1000.0).floor().min(999.0) / 1000.0)
    }

    /// The percentage is rounded down, and is never a certainty.
    pub fn percent(&self) -> String {
        self.confidence.map_or("–".into(), |sure| format!("{}%", ((sure * 100.0) as u8).min(99)))
    }
}

impl Break {
    /// Returns why nothing is proposed.
    pub fn refusal(&self) -> &'static str {
        if let Some(objection) = self.objection {
            return objection.explanation();
        }
        match self.verdict {
            Verdict::Gone => "Gone: nothing on the page is this element.",
            _ => "Ambiguous: no one element is clearly this one.",
        }
    }

    pub fn basis(&self) -> Basis {
        if self.old.is_some() { Basis::Fingerprint } else { Basis::Selector }
    }

    /// Returns the expression as it is, and as approval would write it.
    pub fn edit(&self) -> Option<(&Anchor, Wording)> {
        let (anchor, fix) = self.origin.anchor().zip(self.fix.as_ref())?;
        Some((anchor, anchor.wording_of(&fix.locator, &self.test_id_attribute)))
    }

    /// Returns the source line before and after.
    pub fn diff(&self) -> Option<[String; 2]> {
        let (anchor, new) = self.edit()?;
        Some([anchor.line_with(&anchor.wording), anchor.line_with(&new)])
    }

    /// Returns the properties that the recorded element or its replacement has.
    pub fn comparison(&self) -> Vec<Comparison> {
        let blank = Element::default();
        let new = self.fix.as_ref().map_or(&blank, |fix| &fix.element);
        let old = self.old.as_ref().unwrap_or(&blank);

        let mut rows = Vec::new();
        for ((property, old), (_, new)) in old.properties().into_iter().zip(new.properties()) {
            if !old.is_empty() || !new.is_empty() {
                rows.push(Comparison { property, old, new });
            }
        }
        rows
    }
}
