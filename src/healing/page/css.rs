//! Evaluates CSS with the pseudo-classes that Playwright adds, one compound at a time.

use std::collections::HashSet;

use html5ever::{Attribute, QualName, ns};
use scraper::{ElementRef, Html, Selector};

use super::query::{needs_browser, text_matcher};
use super::{NodeId, Page};
use crate::base::error::Result;
use crate::healing::locator::{Compound, Demand, Joint, css_compounds};

/// The elements again, in the form that the CSS engine reads.
pub struct Tree {
    html: Html,
    /// This holds the page's node for each of the tree's, in their common order.
    nodes: Vec<NodeId>,
}

impl Tree {
    fn of(page: &Page) -> Self {
        let name = |space, name: &str| QualName::new(None, space, name.into());
        let mut html = Html::new_document();
        let mut made = vec![html.tree.root().id(); page.links.len()];
        let nodes = page.elements_in(&[]);
        for &id in &nodes {
            let node = page.node(id);
            let attribute = |(key, value): &(String, String)| Attribute {
                name: name(ns!(), key),
                value: value.as_str().into(),
            };
            let attributes = node.attributes.iter().map(attribute).collect();
            let element = scraper::node::Element::new(name(ns!(html), &node.tag), attributes);
            if let Some(mut parent) = html.tree.get_mut(made[page.links[id].parent.unwrap_or(id)]) {
                made[id] = parent.append(scraper::Node::Element(element)).id();
            }
        }
        Self { html, nodes }
    }

    fn select(&self, selector: &Selector) -> HashSet<NodeId> {
        let elements = self.html.tree.nodes().filter_map(ElementRef::wrap).zip(&self.nodes);
        elements.filter(|(element, _)| selector.matches(element)).map(|(_, &id)| id).collect()
    }
}

impl Page {
    /// Returns the elements of the whole page that match.
    pub(super) fn select(&self, css: &str) -> Result<HashSet<NodeId>> {
        if let Some(found) = self.select_plainly(css) {
            return Ok(found);
        }

        let mut found: Option<HashSet<NodeId>> = None;
        for compound in css_compounds(css).ok_or_else(|| needs_browser(css))? {
            let mut matching = self.select_compound(&compound).ok_or_else(|| needs_browser(css))?;
            if let Some(before) = &found {
                matching.retain(|&id| self.is_joined(id, compound.joint, before));
            }
            found = Some(matching);
        }
        Ok(found.unwrap_or_default())
    }

    fn select_plainly(&self, css: &str) -> Option<HashSet<NodeId>> {
        let selector = Selector::parse(css).ok()?;
        Some(self.tree.get_or_init(|| Tree::of(self)).select(&selector))
    }

    fn select_compound(&self, compound: &Compound) -> Option<HashSet<NodeId>> {
        let is_added = |demand: &Demand| {
            matches!(
                demand,
                Demand::Words(_) | Demand::Name(_) | Demand::Visible | Demand::State(_)
            )
        };
        let plain = compound.parts.iter().filter(|part| !is_added(&part.demand));
        let css = String::from_iter(plain.map(|part| part.spelling.as_str()));
        let mut found = self.select_plainly(if css.is_empty() { "*" } else { &css })?;

        for demand in compound.demands() {
            match demand {
                Demand::Visible => found.retain(|&id| !self.links[id].is_hidden),
                Demand::State(name) => found.retain(|&id| self.node(id).attribute(name).is_some()),
                Demand::Words(text) | Demand::Name(text) => {
                    let fits = text_matcher(text).ok()?;
                    let has = |id: NodeId| self.is_element(id) && fits(&self.searched_text(id));
                    let may_be_inside = matches!(demand, Demand::Words(_));
                    found.retain(|&id| {
                        has(id) && (may_be_inside || !self.children(Some(id)).any(has))
                    });
                }
                _ => {}
            }
        }
        Some(found)
    }

    fn is_joined(&self, id: NodeId, joint: Joint, before: &HashSet<NodeId>) -> bool {
        let parent = self.links[id].parent;
        let mut earlier =
            self.children(parent).take_while(|&at| at < id).filter(|&at| self.is_element(at));
        match joint {
            Joint::Inside | Joint::Axis => self.ancestors(id).any(|above| before.contains(&above)),
            Joint::Child => parent.is_some_and(|parent| before.contains(&parent)),
            Joint::NextSibling => earlier.last().is_some_and(|at| before.contains(&at)),
            Joint::LaterSibling => earlier.any(|at| before.contains(&at)),
        }
    }
}
