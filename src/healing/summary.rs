//! Sums up a suggestion, as commands and tools list it.

use jiff::Timestamp;
use serde::Serialize;

use super::broken::Basis;
use super::rank::Verdict;
use super::suggestion::{Layer, State, Suggestion, SuggestionId, Verification};
use crate::base::actor::Actor;

/// This is public interface.
#[derive(Serialize)]
pub struct Summary {
    pub id: SuggestionId,
    pub layer: Layer,
    pub state: State,
    /// This is the locator, or the request.
    pub subject: String,
    /// This says what is proposed or why nothing is, in words.
    pub proposal: String,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub verdict: Option<Verdict>,
    /// This says what is wrong, unless only the markup has changed.
    pub finding: Option<String>,
    /// Suggestions with the same cause are one decision.
    pub cause: Option<String>,
    /// It can be approved unread.
    pub is_safe: bool,
    pub basis: Option<Basis>,
    pub new_selector: Option<String>,
    pub confidence: Option<f64>,
    pub stability: Option<u8>,
    pub proposed_by: Option<Actor>,
    pub tests_affected: usize,
    pub seen_at: Timestamp,
    pub decided_by: Option<Actor>,
    pub verification: Option<Verification>,
    #[serde(skip)]
    pub grade: String,
}

impl Summary {
    pub fn of(suggestion: &Suggestion) -> Self {
        let broken = suggestion.broken();
        let fix = suggestion.fix();
        let (file, line) = broken.map(|broken| broken.origin.place()).unzip();
        Self {
            id: suggestion.id,
            layer: suggestion.layer(),
            state: suggestion.state,
            subject: suggestion.title(),
            proposal: suggestion.proposal(),
            file: file.map(String::from),
            line,
            verdict: broken.map(|broken| broken.verdict),
            finding: broken.and_then(|broken| broken.finding()),
            cause: suggestion.cause(),
            is_safe: suggestion.is_safe(),
            basis: broken.map(|broken| broken.basis()),
            new_selector: fix.map(|fix| fix.locator.to_string()),
            confidence: fix.and_then(|fix| fix.rounded_confidence()),
            stability: fix.map(|fix| fix.stability),
            proposed_by: fix.and_then(|fix| fix.by.clone()),
            tests_affected: suggestion.tests.len(),
            seen_at: suggestion.seen_at,
            decided_by: suggestion.decided.clone().map(|(actor, _)| actor),
            verification: suggestion.verification.clone(),
            grade: suggestion.grade(),
        }
    }
}
