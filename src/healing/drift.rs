//! Notices a locator that still finds one element, but another than the recorded one.

use super::choice::{Choice, Problem};
use super::fingerprints::Fingerprint;
use super::locator::Demand;
use super::meaning::has_same_name;
use super::objection::Objection;
use super::page::NodeId;
use super::rank::Verdict;

/// `found` is what the locator finds now. The choice proposes the recorded element, if that is
/// still on the page.
pub fn detect(problem: &Problem<'_>, fingerprint: &Fingerprint, found: NodeId) -> Option<Choice> {
    let page = problem.page;
    let new = page.element(found);
    let mut recorded = std::iter::once(fingerprint).chain(&fingerprint.variants);
    // A locator that counts to its row means whichever row is there.
    let is_in_other_row = |old: &Fingerprint| {
        let objection = problem.difference(Some(old), found).map(|difference| difference.objection);
        objection == Some(Objection::OtherRecord) && !problem.locator.names_position()
    };
    let has_other_name = recorded.clone().all(|old| !has_same_name(&old.element, &new));
    if fingerprint.is_list || !(has_other_name || recorded.all(is_in_other_row)) {
        return None;
    }

    let choice = problem.choose(Some(fingerprint));
    let is_elsewhere = |nodes: &[NodeId]| nodes.iter().all(|&node| !page.are_related(node, found));
    let pick =
        choice.pick.filter(|pick| choice.verdict == Verdict::Match && is_elsewhere(&pick.nodes));
    let old = &fingerprint.element;
    // The text of anything but a control is data, which may change from run to run.
    let is_other_control = has_other_name && old.kind().is_control() && !names_its_element(problem);
    if pick.is_none() && !is_other_control {
        return None;
    }

    let mut detail = format!("It found {}, and now finds {}.", old.summary(), new.summary());
    if !has_other_name {
        detail = problem.difference(Some(fingerprint), found)?.detail?;
    }
    let difference = Some(Objection::OtherMeaning.because(detail));
    Some(Choice { verdict: Verdict::Drifted, difference, pick, ..choice })
}

/// Says whether the locator has the element's words or its id, by which it is still the same one.
fn names_its_element(problem: &Problem<'_>) -> bool {
    let test_id = &problem.page.snapshot.test_id_attribute;
    let compounds = problem.locator.compounds(test_id);
    compounds.last().into_iter().flat_map(|own| own.demands()).any(|demand| match demand {
        Demand::Id(_) | Demand::Name(_) | Demand::Words(_) => true,
        Demand::Attribute(test) => test.name == *test_id || test.name == "name",
        _ => false,
    })
}
