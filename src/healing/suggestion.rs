//! Defines what the board lists: a broken locator, a slower response or a changed look.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::broken::{Break, Fix};
use super::locator::Rewrite;
use super::look::Look;
use super::rank::Verdict;
use super::slowdown::Slowdown;
use super::source::Origin;
use crate::base::actor::Actor;
use crate::base::blobs::Evidence;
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
    Timing(Slowdown),
    Visual(Box<Look>),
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
        let can_be_written = |broken: &Break| match self.recording() {
            Some(_) => broken.fix.is_some(),
            None => broken.edit().is_some(),
        };
        self.state == State::Pending && self.broken().is_none_or(can_be_written)
    }

    /// Returns the file of the recording whose element it is about.
    pub fn recording(&self) -> Option<&str> {
        match &self.broken()?.origin {
            Origin::Recorded { file, .. } => Some(file),
            _ => None,
        }
    }

    /// Returns when a person said that tests must not go on with the element that healing found:
    /// by rejecting it, or by approving another selector.
    pub fn refused_at(&self) -> Option<Timestamp> {
        let is_chosen = self.fix()?.by.is_some();
        let lets_tests_go_on =
            self.broken()?.verdict == Verdict::Match || self.recording().is_some();
        let is_refused = match self.state {
            State::Rejected => lets_tests_go_on || is_chosen,
            State::Approved => is_chosen,
            State::Pending | State::Obsolete => false,
        };
        self.decided.as_ref().filter(|_| is_refused).map(|(_, at)| *at)
    }

    /// Says whether it can be approved unread: only the markup has changed, the element is sure,
    /// and the new locator is stable.
    pub fn is_safe(&self) -> bool {
        self.is_ready()
            && self.broken().is_some_and(|broken| broken.is_only_markup() && broken.is_stable())
    }

    /// Returns the change to the page that a repair follows, such as `#todo-list → .todo-list`.
    pub fn cause(&self) -> Option<String> {
        let broken = self.broken().filter(|broken| broken.verdict == Verdict::Match)?;
        let causes = Vec::from_iter(broken.rewrites().iter().map(Rewrite::cause));
        (!causes.is_empty()).then(|| causes.join(", "))
    }

    /// Pending suggestions with the same key have one cause, and are decided together.
    pub fn decision_key(&self) -> Option<(String, bool)> {
        self.cause().filter(|_| self.is_ready()).map(|cause| (cause, self.is_safe()))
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
            Subject::Timing(slowdown) => slowdown.request.clone(),
            Subject::Visual(look) => look.locator.to_string(),
        }
    }

    /// Returns what is proposed, or why nothing is.
    pub fn proposal(&self) -> String {
        match &self.subject {
            Subject::Locator(broken) => match &broken.fix {
                Some(fix) => fix.locator.to_string(),
                None => broken.finding().unwrap_or_default(),
            },
            Subject::Timing(slowdown) => slowdown.to_string(),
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
            (Some(Fix { confidence: None, .. }), Verdict::Match) => "repair".into(),
            (Some(fix), Verdict::Match) => fix.percent(),
            (_, Verdict::Gone) => "gone".into(),
            (_, Verdict::Changed) => "changed".into(),
            (_, Verdict::Unknown) => "unknown".into(),
            (_, Verdict::Drifted) => "drift".into(),
            (_, Verdict::Match | Verdict::Ambiguous) => "unsure".into(),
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
            Self::Timing(slowdown) => slowdown.request.clone(),
            Self::Visual(look) => look.key(),
        }
    }

    pub fn images(&self) -> Vec<&Evidence> {
        match self {
            Self::Locator(broken) => {
                let pictures = [&broken.old_picture, &broken.screenshot, &broken.both_pictures];
                pictures.into_iter().flatten().collect()
            }
            Self::Timing(_) => Vec::new(),
            Self::Visual(look) => {
                look.baseline.iter().chain([&look.current]).chain(&look.difference).collect()
            }
        }
    }
}
