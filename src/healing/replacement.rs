//! Lists the locators that could be written for a chosen element, the one that a reviewer would
//! write first.

use serde::{Deserialize, Serialize};

use super::choice::{Pick, Problem};
use super::locator::{Demand, Locator, Rewrite, Step};
use super::page::stability;
use super::repair::{Likeness, Repair};

const MAX_OFFERS: usize = 6;
/// A whole new locator below this stability is no better than a repair to an unrelated name.
const STABLE: u8 = 40;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub locator: Locator,
    /// These turn the old locator into this one. With none, it replaces the old one whole.
    pub rewrites: Vec<Rewrite>,
}

/// How the code holds the locator.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Room {
    Calls,
    /// It is a selector in a string.
    String,
    /// It is computed, so only a part of it can be exchanged.
    Part,
}

pub fn offers(problem: &Problem<'_>, pick: &Pick, room: Room) -> Vec<Offer> {
    let repaired = |repair: &Repair| Offer {
        locator: repair.locator.clone(),
        rewrites: repair.rewrites.clone(),
    };
    // The author has said where to look, and a locator by name would look everywhere.
    let compounds = problem.locator.compounds(&problem.page.snapshot.test_id_attribute);
    let has_scope = compounds.len() > 1 && !problem.locator.names_position();
    let keeps_style = |repair: &&Repair| {
        room == Room::Part
            || repair.keeps_sort
            || has_scope
            || repair.own_likeness == Likeness::Respelt
            || (repair.own_likeness == Likeness::Similar
                && stability(&repair.locator) >= stability(problem.locator))
            || problem
                .locator
                .demands()
                .iter()
                .any(|demand| matches!(demand, Demand::State(_) | Demand::Filter))
    };
    let (first, others): (Vec<_>, Vec<_>) = pick.repairs.iter().partition(keeps_style);
    let (stable, weak): (Vec<_>, Vec<_>) = whole_locators(problem, pick, room)
        .into_iter()
        .map(|locator| Offer { locator, rewrites: Vec::new() })
        .partition(|offer| stability(&offer.locator) >= STABLE);

    let mut offers = Vec::from_iter(first.into_iter().take(2).map(repaired));
    // Where the test counts to its element, a locator by name would test something else.
    let mut others = Vec::from_iter(others.into_iter().take(1).map(repaired));
    if problem.locator.names_position() && problem.purpose.asserts() {
        offers.append(&mut others);
    }
    offers.extend(stable.into_iter().take(3).chain(others).chain(weak));
    offers.truncate(MAX_OFFERS);
    offers
}

fn whole_locators(problem: &Problem<'_>, pick: &Pick, room: Room) -> Vec<Locator> {
    let Problem { page, locator, purpose, .. } = *problem;
    let [node] = pick.nodes[..] else { return Vec::new() };
    if purpose.wants_list() {
        return Vec::new();
    }

    let roots = &page.snapshot.marks;
    let in_string = room == Room::String;
    let mut asserted = purpose.asserted.clone();
    if purpose.tests_text() && !purpose.is_scope {
        asserted.push(page.element(node).text);
    }

    let mut offers = Vec::new();
    let demands = locator.demands();
    for demand in &demands {
        if let Demand::Words(words) = demand {
            offers.extend(page.offers_with_words(node, roots, in_string, words, &asserted));
        }
    }
    offers.retain(|offer| !offer.has_pattern());
    let mut others = page.offers_avoiding(node, roots, in_string, &asserted);
    if demands.iter().any(|demand| matches!(demand, Demand::Name(_) | Demand::Words(_))) {
        // A test that asked for words goes on asking for words.
        others.sort_by_key(|offer| offer.0.iter().all(|step| Step::text(step).is_none()));
    }
    offers.extend(others);
    offers
}
