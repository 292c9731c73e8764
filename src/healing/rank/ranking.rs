//! Orders the candidates by their probability, and gives a verdict on the first.

use serde::{Deserialize, Serialize};

use crate::healing::element::Element;

/// From this confidence, a match is proposed.
pub const THRESHOLD: f32 = 0.4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Match,
    Ambiguous,
    Gone,
    /// The likely element is there, but says or does something else. The ranking alone never says
    /// this, nor the next two.
    Changed,
    /// The element was never recorded, so nothing says what became of it.
    Unknown,
    /// The locator still finds one element, but another than the recorded one.
    Drifted,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Ranked {
    pub index: usize,
    /// This is the probability that it is this very element.
    pub score: f32,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Ranking {
    /// The best comes first.
    pub ranking: Vec<Ranked>,
    pub verdict: Verdict,
    /// This is the probability that the first is the element, or its wrapper or child.
    pub confidence: f32,
    /// The reasons speak for the first candidate, and the doubts against it.
    pub reasons: Vec<&'static str>,
    pub doubts: Vec<&'static str>,
}

impl Ranking {
    pub(super) fn gone() -> Self {
        Self::from_scores(Vec::new(), 0.0, &[])
    }

    pub(super) fn from_scores(
        mut scores: Vec<(usize, f32)>,
        gone: f32,
        candidates: &[Element],
    ) -> Self {
        scores.sort_by(|(a_index, a), (b_index, b)| b.total_cmp(a).then(a_index.cmp(b_index)));
        let top = scores.first().map_or(gone, |(_, score)| score.max(gone));
        let odds = |score: f32| (score - top).exp();
        let total = odds(gone) + scores.iter().map(|(_, score)| odds(*score)).sum::<f32>();
        let ranked = |&(index, score): &(usize, f32)| Ranked { index, score: odds(score) / total };
        let ranking: Vec<_> = scores.iter().map(ranked).collect();

        let confidence = ranking.first().map_or(0.0, |first| {
            let is_same_control = |other: &&Ranked| {
                other.index == first.index
                    || candidates[other.index].is_parent_or_child_of(&candidates[first.index])
            };
            ranking.iter().filter(is_same_control).map(|ranked| ranked.score).sum::<f32>().min(1.0)
        });

        let gone = odds(gone) / total;
        // Between two equals, the first would reach the threshold by a hair.
        let others = 1.0 - confidence - gone;
        let verdict = if confidence >= THRESHOLD && confidence >= 2.0 * others {
            Verdict::Match
        } else if gone >= others {
            Verdict::Gone
        } else {
            Verdict::Ambiguous
        };
        Self { ranking, verdict, confidence, reasons: Vec::new(), doubts: Vec::new() }
    }

    /// Returns the candidate to propose.
    pub fn proposal(&self) -> Option<usize> {
        self.ranking.first().filter(|_| self.verdict == Verdict::Match).map(|first| first.index)
    }
}
