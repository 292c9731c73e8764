//! Indexes a stored page, so that its elements can be ranked and locators evaluated on it.

mod aria;
mod css;
mod describe;
mod offers;
mod outline;
mod query;
mod section;
mod setting;
mod snapshot;
pub mod survey;
#[cfg(test)]
mod tests;
mod xpath;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

pub use self::describe::Candidates;
pub use self::offers::{is_hand_written, is_telling_class, stability};
pub use self::outline::Item;
pub use self::setting::{Markup, Row, Setting};
pub use self::snapshot::{Node, Snapshot};
use crate::base::error::{Result, refuse};

const MAX_NODES: usize = 100_000;
const MAX_DEPTH: usize = 512;
const INLINE_TAGS: [&str; 13] =
    ["a", "abbr", "b", "code", "em", "font", "i", "mark", "small", "span", "strong", "sub", "sup"];

/// A position in the page's nodes.
pub type NodeId = usize;

pub struct Page {
    pub snapshot: Snapshot,
    links: Vec<Links>,
    ids: HashMap<String, NodeId>,
    /// These are the `<label for>` elements, by the id that they name.
    labels: HashMap<String, Vec<NodeId>>,
    tree: OnceCell<css::Tree>,
    /// This is the same page with what a test has typed. Only locators are evaluated on it.
    unmasked: Option<Box<Page>>,
}

#[derive(Clone, Copy)]
struct Links {
    parent: Option<NodeId>,
    /// This is the position after its last descendant.
    end: NodeId,
    /// This counts among its parent's children of the same tag, from 1.
    position: usize,
    is_hidden: bool,
}

/// The ways in which an element's text can be read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    /// Hidden parts are left out, images give their descriptions, and blocks are spaced apart.
    AsShown,
    /// The text is taken as it stands in the markup.
    AsWritten,
}

impl Page {
    pub fn new(snapshot: Snapshot) -> Result<Self> {
        let count = snapshot.nodes.len();
        if count > MAX_NODES || snapshot.nodes.iter().any(|node| node.depth > MAX_DEPTH) {
            refuse!(LimitExceeded, "a page may have {MAX_NODES} nodes, nested {MAX_DEPTH} deep");
        }

        if snapshot.marks.iter().any(|&mark| mark >= count) {
            refuse!(InvalidParams, "the stored page is damaged; run its tests again");
        }
        let mut links = Vec::<Links>::new();
        let mut open = Vec::<NodeId>::new();
        let mut ids = HashMap::new();
        let mut labels = HashMap::<_, Vec<_>>::new();
        let mut seen = HashMap::new();

        for (id, node) in snapshot.nodes.iter().enumerate() {
            for closed in open.drain(node.depth.min(open.len())..) {
                links[closed].end = id;
            }
            let parent = open.last().copied();
            let position =
                *seen.entry((parent, &node.tag)).and_modify(|count| *count += 1).or_insert(1);
            let is_hidden = node.is_hidden || parent.is_some_and(|parent| links[parent].is_hidden);
            links.push(Links { parent, end: count, position, is_hidden });
            open.push(id);
            if let Some(name) = node.attribute("id") {
                ids.entry(name.to_owned()).or_insert(id);
            }
            if let Some(name) = node.attribute("for").filter(|_| node.tag == "label") {
                labels.entry(name.to_owned()).or_default().push(id);
            }
        }
        Ok(Self { snapshot, links, ids, labels, tree: OnceCell::new(), unmasked: None })
    }

    /// `nodes` are this page's, as they were before typed values were masked in them.
    pub fn with_unmasked(self, nodes: Vec<Node>) -> Result<Self> {
        if nodes.len() != self.snapshot.nodes.len() {
            refuse!(InvalidParams, "the masked page and the unmasked one differ in length");
        }
        let unmasked = Self::new(Snapshot { nodes, ..self.snapshot.clone() })?;
        Ok(Self { unmasked: Some(Box::new(unmasked)), ..self })
    }

    /// Says whether the one is the other, holds it, or is held by it.
    pub fn are_related(&self, one: NodeId, other: NodeId) -> bool {
        one == other || self.inside(one).contains(&other) || self.inside(other).contains(&one)
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.snapshot.nodes[id]
    }

    fn is_element(&self, id: NodeId) -> bool {
        !self.node(id).tag.is_empty()
    }

    /// The nearest comes first.
    fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.links[id].parent, |&id| self.links[id].parent)
    }

    fn inside(&self, id: NodeId) -> Range<NodeId> {
        id + 1..self.links[id].end
    }

    /// Texts count as children. `None` stands for the document.
    fn children(&self, parent: Option<NodeId>) -> impl Iterator<Item = NodeId> {
        let range = parent.map_or(0..self.links.len(), |parent| self.inside(parent));
        let within = move |id: NodeId| range.contains(&id).then_some(id);
        let first = within(parent.map_or(0, |parent| parent + 1));
        std::iter::successors(first, move |&id| within(self.links[id].end))
    }

    /// Returns the elements inside any of the roots, in order; without roots, all of them.
    fn elements_in(&self, roots: &[NodeId]) -> Vec<NodeId> {
        let mut is_inside = vec![roots.is_empty(); self.links.len()];
        for &root in roots {
            is_inside[self.inside(root)].fill(true);
        }
        (0..is_inside.len()).filter(|&id| is_inside[id] && self.is_element(id)).collect()
    }

    /// Returns the element's text, of about `limit` bytes at most.
    fn text(&self, id: NodeId, reading: Reading, limit: usize) -> String {
        let mut text = String::new();
        let mut at = id + 1;
        let end = self.links[id].end;
        let mut block_ends = Vec::new();
        while at < end && text.len() < limit {
            let node = self.node(at);
            while block_ends.pop_if(|end| *end <= at).is_some() {
                push_folded(&mut text, " ");
            }
            if reading == Reading::AsShown && self.is_element(at) {
                if node.is_hidden || node.get("aria-hidden") == "true" {
                    at = self.links[at].end;
                    continue;
                }
                if node.is_block || !INLINE_TAGS.contains(&node.tag.as_str()) {
                    block_ends.push(self.links[at].end);
                    push_folded(&mut text, " ");
                    push_folded(&mut text, node.attribute("aria-label").unwrap_or(node.get("alt")));
                }
            }
            push_folded(&mut text, &node.text[..node.text.floor_char_boundary(limit)]);
            at += 1;
        }
        text.trim_end().to_owned()
    }
}

/// Appends with every run of white space as one space, and none at the start.
fn push_folded(text: &mut String, more: &str) {
    for letter in more.chars() {
        if !letter.is_whitespace() {
            text.push(letter);
        } else if !text.is_empty() && !text.ends_with(' ') {
            text.push(' ');
        }
    }
}

fn folded(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
