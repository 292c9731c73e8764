//! Lists the elements of a page that a new test could use, each with a selector that finds it
//! alone.

use super::offers::is_hand_written;
use super::{NodeId, Page, Snapshot, stability};
use crate::base::error::Result;
use crate::healing::element::{Element, Kind};
use crate::healing::locator::Locator;

const MESSAGE_ROLES: [&str; 4] = ["alert", "alertdialog", "dialog", "status"];
const OTHER_ROLES: [&str; 7] =
    ["grid", "menuitem", "progressbar", "slider", "tab", "table", "treeitem"];
/// Below this, the selector of an element that is not shown yet is a guess.
const LEAST_STABILITY_IF_HIDDEN: u8 = 40;

pub struct Sighting {
    pub element: Element,
    /// This is its accessible name.
    pub name: String,
    /// This is its test id or its id, if a person wrote that.
    pub code_name: String,
    /// These are the words of its row, which tell it from others of its name.
    pub row: String,
    pub selector: String,
    pub stability: u8,
    pub is_hidden: bool,
}

pub struct Survey {
    page: Page,
}

/// Returns how likely a selector is to outlive the page's next change, from 0 to 100.
pub fn stability_of(selector: &str) -> u8 {
    stability(&Locator::parse(selector))
}

impl Survey {
    pub fn new(snapshot: Snapshot) -> Result<Self> {
        Page::new(Snapshot { marks: Vec::new(), ..snapshot }).map(|page| Self { page })
    }

    /// Returns the first `limit` in the element that `within` finds, and how many more there are.
    pub fn sightings(&self, within: Option<&str>, limit: usize) -> Result<(Vec<Sighting>, usize)> {
        let root = within.map(|selector| self.page.only(&Locator::parse(selector))).transpose()?;
        let mut nodes = Vec::from_iter(root);
        nodes.extend(self.page.elements_in(root.as_slice()));
        let mut wanted = nodes.into_iter().filter(|&id| self.is_of_use(id));
        let sightings = wanted.by_ref().take(limit).filter_map(|id| self.best(id)).collect();
        Ok((sightings, wanted.count()))
    }

    /// Refuses a selector that finds no element, or several.
    pub fn sighting(&self, selector: &str) -> Result<Sighting> {
        Ok(self.describe(self.page.only(&Locator::parse(selector))?, selector.into()))
    }

    fn code_name(&self, id: NodeId) -> &str {
        let node = self.page.node(id);
        let written_id = node.attribute("id").filter(|id| is_hand_written(id));
        node.attribute(&self.page.snapshot.test_id_attribute).or(written_id).unwrap_or_default()
    }

    fn is_of_use(&self, id: NodeId) -> bool {
        let node = self.page.node(id);
        let role = self.page.role(id);
        let unseen =
            ["html", "head", "body", "script", "style", "template", "option", "label", "path", "g"];
        if unseen.contains(&node.tag.as_str()) || node.input_type() == "hidden" {
            return false;
        }
        let sort = Element { tag: node.tag.clone(), role: role.into(), ..Element::default() };
        let is_anchor = node.tag == "a" && role.is_empty();
        (sort.kind() != Kind::Other && !is_anchor)
            || node.tag == "summary"
            || [&MESSAGE_ROLES[..], &OTHER_ROLES].iter().any(|roles| roles.contains(&role))
            || !self.code_name(id).is_empty()
    }

    fn best(&self, id: NodeId) -> Option<Sighting> {
        let page = &self.page;
        let is_message = MESSAGE_ROLES.contains(&page.role(id));
        let mut offers = page.offers(id, &[], true);
        // What a message says is the thing under test.
        offers.retain(|offer| !(is_message && offer.seeks_wording()));
        let mut selectors =
            offers.iter().map(|offer| offer.public_selector(&page.snapshot.test_id_attribute));
        let selector = selectors.find(|selector| page.only(&Locator::parse(selector)) == Ok(id))?;
        let sighting = self.describe(id, selector);
        let is_guess = sighting.is_hidden && sighting.stability < LEAST_STABILITY_IF_HIDDEN;
        (is_message || !is_guess).then_some(sighting)
    }

    fn describe(&self, id: NodeId, selector: String) -> Sighting {
        Sighting {
            element: self.page.element(id),
            name: self.page.accessible_name(id),
            code_name: self.code_name(id).into(),
            row: self.page.words_of_row(id),
            stability: stability_of(&selector),
            is_hidden: self.page.links[id].is_hidden,
            selector,
        }
    }
}
