//! Counts what healing knows, and what became of its suggestions.

use serde::Serialize;

use super::store::{self, Baseline};
use super::suggestion::{Layer, State, Suggestion, Verification};
use super::{fingerprints, rank};
use crate::base::error::Result;
use crate::base::workspace::Workspace;

#[derive(Serialize)]
pub struct Stats {
    #[serde(flatten)]
    all: Counts,
    locator: Counts,
    timing: Counts,
    visual: Counts,
    /// These are pending with no replacement, because the element is gone or ambiguous.
    without_proposal: usize,
    verified: usize,
    not_verified: usize,
    /// This is the share of the decided ones, and `None` before any decision.
    approval_rate: Option<f64>,
    fingerprints: u32,
    timing_baselines: usize,
    visual_baselines: usize,
    confidence_threshold: f32,
}

#[derive(Serialize)]
struct Counts {
    pending: usize,
    approved: usize,
    rejected: usize,
    obsolete: usize,
}

pub fn stats(ws: &Workspace) -> Result<Stats> {
    let suggestions = store::list(ws)?;
    let (fingerprints, baselines) = ws.store().read(|db| {
        let fingerprints = fingerprints::count(db)?;
        let baselines = store::baselines(db)?;
        Ok((fingerprints, baselines))
    })?;

    let count = |holds: &dyn Fn(&Suggestion) -> bool| {
        suggestions.iter().filter(|suggestion| holds(suggestion)).count()
    };
    let counts = |layer: Option<Layer>| {
        let [pending, approved, rejected, obsolete] =
            [State::Pending, State::Approved, State::Rejected, State::Obsolete].map(|state| {
                count(&|suggestion| {
                    suggestion.state == state
                        && layer.is_none_or(|layer| suggestion.layer() == layer)
                })
            });
        Counts { pending, approved, rejected, obsolete }
    };

    let all = counts(None);
    let decided = all.approved + all.rejected;
    let images = baselines.iter().filter(|(_, kept)| matches!(kept, Baseline::Image(_))).count();
    Ok(Stats {
        locator: counts(Some(Layer::Locator)),
        timing: counts(Some(Layer::Timing)),
        visual: counts(Some(Layer::Visual)),
        without_proposal: count(&|suggestion| suggestion.lacks_proposal()),
        verified: count(&|suggestion| {
            matches!(suggestion.verification, Some(Verification::Verified { .. }))
        }),
        not_verified: count(&|suggestion| {
            matches!(suggestion.verification, Some(Verification::NotVerified { .. }))
        }),
        approval_rate: (decided > 0).then(|| all.approved as f64 / decided as f64),
        all,
        fingerprints,
        timing_baselines: baselines.len() - images,
        visual_baselines: images,
        confidence_threshold: rank::THRESHOLD,
    })
}
