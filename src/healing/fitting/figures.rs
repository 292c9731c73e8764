//! Measures how well a set of weights ranks.

use serde::Serialize;

use crate::healing::rank::Ranking;

pub struct Trial {
    pub is_exact: bool,
    pub is_near: bool,
    pub is_in_top_three: bool,
    pub is_broken: bool,
    pub has_duplicate: bool,
    pub present: Ranking,
    pub removed: Ranking,
}

/// The figures are percentages, and `None` where there was no target to measure.
#[derive(Serialize)]
pub struct Figures {
    pub targets: usize,
    pub exact: Option<f64>,
    pub near: Option<f64>,
    pub near_among_broken: Option<f64>,
    pub top_three: Option<f64>,
    pub proposed_rightly: Option<f64>,
    pub proposed_wrongly: Option<f64>,
    pub proposed_when_removed: Option<f64>,
    pub proposed_when_removed_without_duplicate: Option<f64>,
    /// This counts the trials with the element present and those with it removed.
    pub calibration: Vec<Band>,
}

#[derive(Serialize)]
pub struct Band {
    pub confidence_from: f32,
    pub trials: usize,
    pub mean_confidence: Option<f64>,
    pub right: Option<f64>,
}

fn percent(values: impl Iterator<Item = impl Into<f64>>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value.into(), count + 1));
    (count > 0).then(|| (1000.0 * sum / f64::from(count)).round() / 10.0)
}

impl Figures {
    pub fn of(trials: &[Trial]) -> Self {
        let share = |holds: fn(&Trial) -> bool| percent(trials.iter().map(holds));
        let heals_removed = |trial: &Trial| trial.removed.proposal().is_some();
        let both = |trial: &Trial| {
            [(trial.present.confidence, trial.is_near), (trial.removed.confidence, false)]
        };

        let band = |range: &[f32]| {
            let within = || {
                trials.iter().flat_map(both).filter(|(sure, _)| (range[0]..range[1]).contains(sure))
            };
            Band {
                confidence_from: range[0],
                trials: within().count(),
                mean_confidence: percent(within().map(|(confidence, _)| confidence)),
                right: percent(within().map(|(_, is_right)| is_right)),
            }
        };

        Self {
            targets: trials.len(),
            exact: share(|trial| trial.is_exact),
            near: share(|trial| trial.is_near),
            near_among_broken: percent(
                trials.iter().filter(|trial| trial.is_broken).map(|trial| trial.is_near),
            ),
            top_three: share(|trial| trial.is_in_top_three),
            proposed_rightly: share(|trial| trial.present.proposal().is_some() && trial.is_near),
            proposed_wrongly: share(|trial| trial.present.proposal().is_some() && !trial.is_near),
            proposed_when_removed: share(heals_removed),
            proposed_when_removed_without_duplicate: percent(
                trials.iter().filter(|trial| !trial.has_duplicate).map(heals_removed),
            ),
            calibration: [0.0, 0.2, 0.6, 0.9, 1.1].windows(2).map(band).collect(),
        }
    }
}
