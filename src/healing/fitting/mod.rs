//! Fits the ranking's weights to labelled pairs of pages, and measures them on sites left out. This
//! is a maintainer's tool, which makes assets/healing/weights.json.

mod figures;
mod newton;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::figures::Figures;
use self::figures::Trial;
use self::newton::Choice;
use super::rank::context::{self, Shortlist};
use super::rank::judge;
use super::rank::signals::{Signal, Signals};
use crate::healing::element::Element;

const IMPOSTOR_WEIGHT: f64 = 0.5;

/// An old and a new version of one site's page.
#[derive(Deserialize)]
pub struct Site {
    candidates: Vec<Element>,
    targets: Vec<Target>,
}

/// The lists are positions in `candidates`.
#[derive(Deserialize)]
struct Target {
    old: Element,
    #[serde(rename = "match")]
    exact: Vec<usize>,
    near: Vec<usize>,
    removed: Vec<usize>,
    broken: bool,
    duplicate_remains: bool,
}

#[derive(Serialize)]
pub struct Fitted {
    /// Each site is ranked with weights that were fitted on the others.
    pub cross_validated: Figures,
    /// Here no other fingerprint of the page serves as a rival.
    pub cross_validated_alone: Figures,
    /// Here there are no positions or sizes, as in saved HTML.
    pub cross_validated_without_layout: Figures,
    pub on_training_data: Figures,
    pub weights: BTreeMap<Signal, f32>,
}

/// How much the ranking is told.
#[derive(Clone, Copy, PartialEq)]
enum Setting {
    Whole,
    Alone,
    WithoutLayout,
}

/// One target's shortlists, with the element on the page and with it taken away.
struct Case<'a> {
    site: usize,
    setting: Setting,
    target: &'a Target,
    candidates: &'a [Element],
    present: Shortlist,
    removed: Shortlist,
    choices: Vec<Choice>,
}

pub fn fit(sites: &[Site]) -> Fitted {
    let cases: Vec<_> = sites
        .iter()
        .enumerate()
        .flat_map(|(index, site)| site.cases(index, &sites[(index + 1) % sites.len()]))
        .collect();
    let fit_without = |left_out: Option<usize>| {
        let cases = cases.iter().filter(|case| Some(case.site) != left_out);
        newton::fit(&Vec::from_iter(cases.flat_map(|case| &case.choices)))
    };

    let folds: Vec<_> = (0..sites.len()).map(|site| fit_without(Some(site))).collect();
    let weights = fit_without(None);
    let measure = |setting: Setting, is_held_out: bool| {
        let trial =
            |case: &Case<'_>| case.trial(if is_held_out { &folds[case.site] } else { &weights });
        Figures::of(&Vec::from_iter(cases.iter().filter(|case| case.setting == setting).map(trial)))
    };

    Fitted {
        cross_validated: measure(Setting::Whole, true),
        cross_validated_alone: measure(Setting::Alone, true),
        cross_validated_without_layout: measure(Setting::WithoutLayout, true),
        on_training_data: measure(Setting::Whole, false),
        weights: Signal::ALL.iter().map(|&signal| (signal, weights[signal])).collect(),
    }
}

impl Site {
    /// Makes another control in the target's place and style. The data's removals leave a hole,
    /// which would teach that whatever stands in the old place is the old element.
    fn impostor(&self, target: &Target, other: &Self, position: usize) -> Option<Element> {
        let place = self.candidates.get(*target.exact.first()?)?;
        let is_alike =
            |element: &&Element| element.tag == place.tag && (1..40).contains(&element.text.len());
        let Element { id, name, alt, href, text, .. } =
            other.candidates.iter().filter(is_alike).nth(position)?.clone();
        Some(Element { id, name, alt, href, text, ..place.clone() })
            .filter(|_| !target.old.text.is_empty())
    }

    fn cases(&self, site: usize, other: &Self) -> Vec<Case<'_>> {
        let mut cases = Vec::new();
        for (position, target) in self.targets.iter().enumerate() {
            let mut olds: Vec<_> = self.targets.iter().map(|target| target.old.clone()).collect();
            olds.swap(0, position);
            let kept: Vec<_> =
                (0..self.candidates.len()).filter(|at| !target.removed.contains(at)).collect();
            let rest: Vec<_> = kept.iter().map(|&at| self.candidates[at].clone()).collect();
            let impostor = self.impostor(target, other, position);
            let with_impostor = impostor.map(|impostor| [&rest[..], &[impostor]].concat());
            let unplaced = |old: &Element| Element { width: 0.0, height: 0.0, ..old.clone() };
            let unplaced: Vec<_> = olds.iter().map(unplaced).collect();
            for (setting, olds) in [
                (Setting::Whole, &olds[..]),
                (Setting::Alone, &olds[..1]),
                (Setting::WithoutLayout, &unplaced),
            ] {
                let list = |candidates| context::shortlists(olds, 1, candidates).pop();
                let Some(present) = list(&self.candidates) else { continue };
                let Some(mut removed) = list(&rest) else { continue };
                for contender in &mut removed.contenders {
                    contender.index = kept[contender.index];
                }
                let weight = if setting == Setting::Whole { 1.0 } else { 0.3 };
                let mut choices = vec![choice(&present, &target.exact, weight)];
                // Where a duplicate remains, proposing it is no mistake to learn from.
                if !target.duplicate_remains {
                    choices.push(choice(&removed, &[], weight));
                    if let Some(replaced) = with_impostor.as_deref().and_then(list) {
                        choices.push(choice(&replaced, &[], IMPOSTOR_WEIGHT * weight));
                    }
                }
                let candidates = &self.candidates;
                cases.push(Case { site, setting, target, candidates, present, removed, choices });
            }
        }
        cases
    }
}

fn choice(list: &Shortlist, right: &[usize], weight: f64) -> Choice {
    let contenders = list
        .contenders
        .iter()
        .map(|contender| (contender.signals, right.contains(&contender.index)));
    Choice { alternatives: contenders.chain([(list.gone, right.is_empty())]).collect(), weight }
}

impl Case<'_> {
    fn trial(&self, weights: &Signals) -> Trial {
        let [present, removed] =
            [&self.present, &self.removed].map(|list| judge(list, self.candidates, weights));
        let is_among = |first: usize, right: &[usize]| {
            present.ranking.iter().take(first).any(|ranked| right.contains(&ranked.index))
        };
        Trial {
            is_exact: is_among(1, &self.target.exact),
            is_near: is_among(1, &self.target.near),
            is_in_top_three: is_among(3, &self.target.near),
            is_broken: self.target.broken,
            has_duplicate: self.target.duplicate_remains,
            present,
            removed,
        }
    }
}
