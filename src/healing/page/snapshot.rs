//! Holds a page as it is stored: its nodes in document order, from a browser or from saved HTML.

use scraper::Html;
use serde::{Deserialize, Serialize};

use crate::healing::locator::DEFAULT_TEST_ID;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub nodes: Vec<Node>,
    /// These are the recorded element; or, where a locator broke, the elements that it searched in.
    pub marks: Vec<usize>,
    pub test_id_attribute: String,
}

/// An element, or a text if it has no tag. Open shadow roots are flattened into their hosts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    pub depth: usize,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tag: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<(String, String)>,
    /// These are its left, top, width and height on the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bounds: Option<[f32; 4]>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_hidden: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_struck_out: bool,
    /// A style has given it a box of its own, as in a flex row, so its words stand apart in a name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_block: bool,
}

impl Node {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// Returns an attribute's value, which is empty if it is missing.
    pub fn get(&self, name: &str) -> &str {
        self.attribute(name).unwrap_or_default()
    }

    pub fn input_type(&self) -> String {
        let default = if self.tag == "input" { "text" } else { "" };
        self.attribute("type").unwrap_or(default).to_lowercase()
    }

    fn of(element: &scraper::node::Element, depth: usize) -> Self {
        let attributes = element.attrs().map(|(name, value)| (name.into(), value.into())).collect();
        let mut node = Self { depth, tag: element.name().into(), attributes, ..Self::default() };
        let style = node.get("style").replace(' ', "").to_lowercase();
        let input_type = node.input_type();
        node.is_hidden = node.attribute("hidden").is_some()
            || input_type == "hidden"
            || (node.tag == "dialog" && node.attribute("open").is_none())
            || ["display:none", "visibility:hidden"].iter().any(|rule| style.contains(rule));
        node.is_struck_out = style.contains("line-through");
        let is_typed = node.tag == "input"
            && !["submit", "button", "reset", "checkbox", "radio"].contains(&input_type.as_str());
        node.attributes.retain(|(name, _)| !(is_typed && name == "value"));
        node
    }
}

impl Snapshot {
    pub fn of_html(html: &str) -> Self {
        let document = Html::parse_document(html);
        let mut nodes = Vec::new();
        let mut waiting = vec![(*document.root_element(), 0)];
        while let Some((source, depth)) = waiting.pop() {
            match source.value() {
                scraper::Node::Text(text) => {
                    nodes.push(Node { depth, text: text.to_string(), ..Node::default() });
                }
                scraper::Node::Element(element) => {
                    let is_unseen = ["head", "script", "style", "noscript", "template"]
                        .contains(&element.name());
                    let node = Node::of(element, depth);
                    nodes.push(Node { is_hidden: node.is_hidden || is_unseen, ..node });
                    if !is_unseen && element.name() != "textarea" {
                        waiting.extend(source.children().rev().map(|child| (child, depth + 1)));
                    }
                }
                _ => {}
            }
        }
        Self { nodes, marks: Vec::new(), test_id_attribute: DEFAULT_TEST_ID.into() }
    }
}
