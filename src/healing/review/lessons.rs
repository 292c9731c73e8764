//! Stores each decision as an experience. Its reward says whether the proposal was taken as it
//! stood.

use rusqlite::Connection;
use serde::Serialize;

use super::Act;
use crate::base::error::Result;
use crate::base::store::journal::Event;
use crate::base::text;
use crate::healing::suggestion::{Layer, Suggestion, SuggestionId};
use crate::services::knowledge::practice;

const MAX_TEXT_CHARS: usize = 500;

#[derive(Serialize)]
struct Outcome {
    event: String,
    suggestion: SuggestionId,
    decision: &'static str,
    by: String,
    layer: Layer,
    subject: String,
    proposal: String,
    confidence: Option<f64>,
}

/// `judged` are the suggestions with what they proposed before the act.
pub(super) fn learn(db: &Connection, event: &Event<Act>, judged: &[Suggestion]) -> Result<()> {
    let (decision, reward) = match event.body {
        Act::Approved(_) => ("approved", 1.0),
        Act::Rejected(_) => ("rejected", 0.0),
        Act::Changed(_) => ("changed", 0.0),
        Act::Undone(_) => {
            for id in &event.supersedes {
                practice::retract(db, &id.to_string())?;
            }
            return Ok(());
        }
    };

    let outcome = |suggestion: &Suggestion| Outcome {
        event: event.id.to_string(),
        suggestion: suggestion.id,
        decision,
        by: event.actor.to_string(),
        layer: suggestion.layer(),
        subject: text::shortened(&suggestion.title(), MAX_TEXT_CHARS),
        proposal: text::shortened(&suggestion.proposal(), MAX_TEXT_CHARS),
        confidence: suggestion.fix().and_then(|fix| fix.rounded_confidence()),
    };

    practice::experience(
        db,
        "healing",
        judged.iter().map(|suggestion| (outcome(suggestion), reward)),
    )
}
