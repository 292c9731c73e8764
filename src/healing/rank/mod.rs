//! Decides which candidate is the recorded element, if any. Every entry point comes here.
//!
//! A linear score for each candidate and one for "gone" become probabilities together.
//! docs/reference/ranking.md gives the method and its measurements.

pub(super) mod context;
mod hint;
mod profile;
mod ranking;
pub(super) mod signals;
#[cfg(test)]
mod tests;
mod words;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use self::context::Shortlist;
pub use self::hint::{Hint, rank_by_hint};
pub use self::ranking::{Ranking, THRESHOLD, Verdict};
use self::signals::{Signal, Signals};
use super::element::Element;
use crate::base::error::{Result, refuse};

/// A signal is worth naming from this much of a score.
const LEAST_EFFECT: f32 = 0.6;
const MAX_REASONS: usize = 4;
const MAX_TARGETS: usize = 1000;
const MAX_CANDIDATES: usize = 50_000;

static WEIGHTS: LazyLock<Signals> = LazyLock::new(|| {
    let fitted: BTreeMap<Signal, f32> =
        serde_json::from_str(include_str!("../../../assets/healing/weights.json"))
            .unwrap_or_default();
    let mut weights = Signals::priors();
    for (signal, weight) in fitted {
        weights[signal] = weight;
    }
    weights
});

/// Returns a ranking for each target. They are each other's rivals.
pub fn rank_all(targets: &[Element], candidates: &[Element]) -> Vec<Ranking> {
    let lists = context::shortlists(targets, targets.len(), candidates);
    lists.iter().map(|list| judge(list, candidates, &WEIGHTS)).collect()
}

/// Ranks the targets as [`rank_all`] does, but refuses more elements than can be ranked quickly.
pub fn rank_within_limits(targets: &[Element], candidates: &[Element]) -> Result<Vec<Ranking>> {
    if targets.len() > MAX_TARGETS || candidates.len() > MAX_CANDIDATES {
        refuse!(
            LimitExceeded,
            "a line may have {MAX_TARGETS} targets and {MAX_CANDIDATES} candidates"
        );
    }
    Ok(rank_all(targets, candidates))
}

/// `rivals` are other elements that were recorded on the target's page.
pub fn rank(target: &Element, rivals: &[Element], candidates: &[Element]) -> Ranking {
    let targets = [std::slice::from_ref(target), rivals].concat();
    let list = context::shortlists(&targets, 1, candidates).pop();
    list.map_or_else(Ranking::gone, |list| judge(&list, candidates, &WEIGHTS))
}

pub(super) fn judge(list: &Shortlist, candidates: &[Element], weights: &Signals) -> Ranking {
    let scores = list
        .contenders
        .iter()
        .map(|contender| (contender.index, contender.signals.score(weights)))
        .collect();
    let mut ranking = Ranking::from_scores(scores, list.gone.score(weights), candidates);
    let first = ranking.ranking.first().map(|first| first.index);
    if let Some(best) = list.contenders.iter().find(|contender| Some(contender.index) == first) {
        ranking.reasons = strongest_reasons(&best.signals, weights, 1.0);
        ranking.doubts = strongest_reasons(&best.signals, weights, -1.0);
        if ranking.verdict == Verdict::Gone && best.signals.is_one_of_equals() {
            ranking.verdict = Verdict::Ambiguous;
        }
    }
    ranking
}

/// Returns the signals that moved the score most in one direction.
fn strongest_reasons(signals: &Signals, weights: &Signals, direction: f32) -> Vec<&'static str> {
    let effect = |signal: Signal| signals[signal] * weights[signal] * direction;
    let implied_by = |signal| match signal {
        Signal::SimilarText | Signal::SimilarSpelling | Signal::ContainsText => Signal::SameText,
        Signal::SimilarId => Signal::SameId,
        Signal::SimilarAddress => Signal::SameAddress,
        Signal::SimilarTestId => Signal::SameTestId,
        Signal::SimilarPath | Signal::NoBoxPath => Signal::SamePath,
        Signal::FitsRival => Signal::Taken,
        _ => Signal::Gone,
    };

    let mut all = Signal::ALL.to_vec();
    all.retain(|&signal| signals[signal] >= 0.4 && signal.prior() * direction > 0.0);
    all.retain(|&signal| effect(signal) >= LEAST_EFFECT && signals[implied_by(signal)] < 1.0);
    all.sort_by(|&a, &b| effect(b).total_cmp(&effect(a)));
    let mut reasons = Vec::new();
    for reason in all.into_iter().map(Signal::reason) {
        if !reason.is_empty() && !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }
    reasons.truncate(MAX_REASONS);
    reasons
}
