//! Describes a page's nodes as the elements that the ranking compares.

use super::{NodeId, Page, folded};
use crate::healing::element::{Element, Kind};

const NEIGHBOUR_WORDS: usize = 12;
/// The neighbours' text is looked for within this many nodes of an element.
const NEIGHBOURHOOD: usize = 60;
const PEERS: usize = 8;
const MAX_FIELD_BYTES: usize = 200;

/// `elements[n]` describes `nodes[n]`.
pub struct Candidates {
    pub nodes: Vec<NodeId>,
    pub elements: Vec<Element>,
}

impl Candidates {
    pub fn retain(&mut self, is_kept: impl Fn(&Element) -> bool) {
        let nodes = std::mem::take(&mut self.nodes);
        let elements = std::mem::take(&mut self.elements);
        for (node, element) in nodes.into_iter().zip(elements) {
            if is_kept(&element) {
                self.nodes.push(node);
                self.elements.push(element);
            }
        }
    }
}

fn clipped(text: &str) -> String {
    folded(&text[..text.floor_char_boundary(MAX_FIELD_BYTES)])
}

impl Page {
    /// Returns the elements inside the roots that a test could use.
    pub fn candidates(&self, roots: &[NodeId]) -> Candidates {
        let mut nodes = self.elements_in(roots);
        nodes.retain(|&id| self.is_usable(id));
        let elements = nodes.iter().map(|&id| self.element(id)).collect();
        Candidates { nodes, elements }
    }

    /// A file input is commonly hidden behind a button, and works all the same.
    fn is_usable(&self, id: NodeId) -> bool {
        let node = self.node(id);
        let is_structure =
            ["html", "body", "br", "option", "path", "g"].contains(&node.tag.as_str());
        !is_structure && (!self.links[id].is_hidden || node.input_type() == "file")
    }

    /// Returns the element, and the nearest others of its sort: those that could be mistaken for it
    /// later.
    pub fn with_peers(&self, id: NodeId) -> (Element, Vec<Element>) {
        let is_alike = |&other: &NodeId| {
            let role = self.role(id);
            let tag = &self.node(id).tag;
            let is_alike =
                self.node(other).tag == *tag || (!role.is_empty() && self.role(other) == role);
            is_alike && !self.are_related(id, other) && self.is_usable(other)
        };

        let mut nearest: Vec<_> = (0..self.links.len()).filter(is_alike).collect();
        nearest.sort_by_key(|other| other.abs_diff(id));
        let mut element = self.element(id);
        let mut peers: Vec<_> =
            nearest.iter().take(4 * PEERS).map(|&id| self.element(id)).collect();
        let caption = element.caption().to_owned();

        for peer in &mut peers {
            let shares_test_id = !peer.test_id.is_empty() && peer.test_id == element.test_id;
            peer.is_repeated = shares_test_id || (!caption.is_empty() && peer.caption() == caption);
        }

        element.is_repeated = peers.iter().any(|peer| peer.is_repeated);
        peers.sort_by_key(|peer| !peer.is_repeated);
        peers.truncate(PEERS);
        for namesake in self.namesakes(id).map(|other| self.element(other)) {
            if peers.iter().all(|peer| peer.xpath != namesake.xpath) {
                peers.push(namesake);
            }
        }
        (element, peers)
    }

    /// Returns the other elements, of any sort, whose own text is the same as this one's.
    fn namesakes(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let text = self.content(id);
        let says_it = move |&at: &NodeId| !text.is_empty() && self.node(at).text.trim() == text;
        let holders = (0..self.links.len()).filter(says_it).filter_map(|at| self.links[at].parent);
        holders
            .filter(move |&other| !self.are_related(id, other) && self.is_usable(other))
            .take(PEERS)
    }

    pub fn kind(&self, id: NodeId) -> Kind {
        let node = self.node(id);
        let tag = node.tag.clone();
        let role = self.role(id).into();
        Element { tag, role, input_type: node.input_type(), ..Element::default() }.kind()
    }

    pub fn element(&self, id: NodeId) -> Element {
        let node = self.node(id);
        let get = |name: &str| clipped(node.get(name));
        let [x, y, width, height] = node.bounds.unwrap_or_default();
        let role = self.role(id).to_owned();
        let class = get("class");
        let (xpath, id_xpath) = self.paths(id);

        Element {
            tag: node.tag.clone(),
            id: get("id"),
            name: get("name"),
            alt: get("alt"),
            href: get(if node.tag == "iframe" { "src" } else { "href" }),
            text: clipped(&self.content(id)),
            neighbour_text: self.neighbour_text(id),
            is_button: role == "button" || class.contains("btn") || class.contains("button"),
            input_type: node.input_type(),
            aria_label: clipped(node.attribute("aria-label").unwrap_or(node.get("title"))),
            label: clipped(&self.label(id)),
            placeholder: get("placeholder"),
            test_id: get(&self.snapshot.test_id_attribute),
            is_repeated: false,
            class,
            xpath,
            id_xpath,
            x,
            y,
            width,
            height,
            role,
        }
    }

    /// Returns its XPath from the root, and that from the nearest id.
    fn paths(&self, id: NodeId) -> (String, String) {
        let lineage: Vec<_> = std::iter::once(id).chain(self.ancestors(id)).collect();
        let down = |nodes: &[NodeId]| -> String {
            let step =
                |&id: &NodeId| format!("/{}[{}]", self.node(id).tag, self.links[id].position);
            nodes.iter().rev().map(step).collect()
        };
        let anchor = lineage.iter().position(|&id| !self.node(id).get("id").is_empty());
        let from_anchor = anchor.map(|at| {
            format!("//*[@id='{}']{}", self.node(lineage[at]).get("id"), down(&lineage[..at]))
        });
        (down(&lineage), from_anchor.unwrap_or_default())
    }

    /// Returns the words around it in the smallest part of the page that has any beside other
    /// buttons': for a button in a table, its row.
    fn neighbour_text(&self, id: NodeId) -> String {
        let is_read = |&at: &NodeId| {
            let is_on_control = |above| matches!(self.role(above), "button" | "option");
            !self.node(at).text.is_empty()
                && !self.links[at].is_hidden
                && !self.ancestors(at).take(2).any(is_on_control)
        };

        let words = |at: NodeId| self.node(at).text.split_whitespace();
        let end = self.links[id].end;
        let around = |above: NodeId| {
            let before = (above..id).rev().take(NEIGHBOURHOOD).filter(is_read);
            let mut near: Vec<_> =
                before.flat_map(|at| words(at).rev()).take(NEIGHBOUR_WORDS).collect();
            near.reverse();
            let after = (end..self.links[above].end).take(NEIGHBOURHOOD).filter(is_read);
            near.extend(after.flat_map(words).take(NEIGHBOUR_WORDS));
            clipped(&near.join(" "))
        };
        self.ancestors(id).take(5).map(around).find(|text| !text.is_empty()).unwrap_or_default()
    }
}
