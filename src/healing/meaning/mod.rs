//! Asks whether an element still means what the test asked for. The ranking only weighs likeness,
//! and "Log in" is very like "Log out".
//!
//! What the locator says is one set of requirements, and what was recorded is the other. Neither
//! depends on the language of the page.

mod asked;
mod recorded;
mod surroundings;
#[cfg(test)]
mod tests;

pub use self::recorded::has_same_name;
use super::element::Element;
use super::fingerprints::Fingerprint;
use super::locator::Locator;
use super::objection::Difference;
use super::page::{NodeId, Page, Setting};
use super::purpose::Purpose;
use super::repair::{Likeness, Repair};

/// What a test asks for.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub page: &'a Page,
    pub locator: &'a Locator,
    pub purpose: &'a Purpose,
    pub fingerprint: Option<&'a Fingerprint>,
    pub old: &'a Setting,
}

/// An element that might be meant.
struct Candidate<'a> {
    node: NodeId,
    element: Element,
    setting: Setting,
    /// This is the repair that finds it, if one does.
    repair: Option<&'a Repair>,
}

impl Candidate<'_> {
    fn has_likeness(&self, least: Likeness) -> bool {
        self.repair.is_some_and(|repair| repair.likeness >= least)
    }
}

impl Request<'_> {
    /// Returns `None` if only the markup has changed.
    pub fn difference(&self, node: NodeId, repair: Option<&Repair>) -> Option<Difference> {
        let element = self.page.element(node);
        let new = Candidate { node, element, setting: self.page.setting(node), repair };
        let identity = self.fingerprint.and_then(|old| recorded::other_identity(self, old, &new));
        identity
            .or_else(|| asked::unmet(self, &new))
            .or_else(|| recorded::other_meaning(self, self.fingerprint?, &new))
            .or_else(|| surroundings::other_surroundings(self, &self.fingerprint?.element, &new))
    }
}
