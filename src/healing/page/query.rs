//! Works out what a locator finds on a stored page, by Playwright's rules.

use std::collections::HashSet;

use html5ever::{Attribute, QualName, ns};
use regex::RegexBuilder;
use scraper::{ElementRef, Html, Selector};

use super::{NodeId, Page, Reading, folded};
use crate::base::error::{Code, Error, Result, refuse};
use crate::healing::locator::{Locator, Step, Text};

const MAX_TEXT_BYTES: usize = 4000;
const MAX_SELECTOR_BYTES: usize = 2000;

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

pub(super) fn needs_browser(selector: &str) -> Error {
    Code::InvalidSelector.error(format!(
        "`{selector}` is not valid, or only a browser can evaluate it; use CSS, a simple XPath \
         or a getBy… call"
    ))
}

type TextMatcher<'a> = Box<dyn Fn(&str) -> bool + 'a>;

fn text_matcher(text: &Text) -> Result<TextMatcher<'_>> {
    Ok(match text {
        Text::Exact(wanted) => {
            let wanted = folded(wanted);
            Box::new(move |text| text == wanted)
        }
        Text::Loose(wanted) => {
            let wanted = folded(wanted).to_lowercase();
            Box::new(move |text| text.to_lowercase().contains(&wanted))
        }
        Text::Pattern(pattern) => {
            let parts = pattern.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
            let built = parts.and_then(|(source, flags)| {
                RegexBuilder::new(source).case_insensitive(flags.contains('i')).build().ok()
            });
            let regex = built.ok_or_else(|| needs_browser(pattern))?;
            Box::new(move |text| regex.is_match(text))
        }
    })
}

/// A negative index counts from the end.
fn nth(nodes: &[NodeId], index: i32) -> Option<NodeId> {
    let from_end = || nodes.len().checked_add_signed(index as isize);
    let position = usize::try_from(index).ok().or_else(from_end)?;
    nodes.get(position).copied()
}

impl Page {
    /// Returns the elements in document order. Without roots, it searches the whole page.
    pub fn find(&self, locator: &Locator, roots: &[NodeId]) -> Result<Vec<NodeId>> {
        let mut found = roots.to_vec();
        for step in &locator.0 {
            found = self.apply(step, found)?;
            if found.is_empty() {
                break;
            }
        }
        Ok(found)
    }

    /// Returns the one element that a new selector finds where the broken one searched.
    pub fn only(&self, locator: &Locator) -> Result<NodeId> {
        if locator.has_pattern() {
            refuse!(InvalidSelector, "a regular expression cannot be written back; use plain text");
        }
        match self.find(locator, &self.snapshot.marks)?[..] {
            [only] => Ok(only),
            [] => refuse!(InvalidSelector, "{locator} finds nothing on the stored page"),
            ref all => refuse!(
                InvalidSelector,
                "{locator} finds {} elements on the stored page; it must find one",
                all.len()
            ),
        }
    }

    fn apply(&self, step: &Step, mut found: Vec<NodeId>) -> Result<Vec<NodeId>> {
        let search = |is_wanted: &dyn Fn(NodeId) -> bool| {
            self.elements_in(&found).into_iter().filter(|&id| is_wanted(id)).collect()
        };
        Ok(match step {
            Step::Css(text) | Step::XPath(text) if text.len() > MAX_SELECTOR_BYTES => {
                refuse!(LimitExceeded, "a selector may have {MAX_SELECTOR_BYTES} characters")
            }
            Step::Css(css) => {
                let must_show = css.ends_with(":visible");
                let plain = css.strip_suffix(":visible").unwrap_or(css);
                let selector = Selector::parse(plain).map_err(|_| needs_browser(css))?;
                let matching = self.tree.get_or_init(|| Tree::of(self)).select(&selector);
                search(&|id| matching.contains(&id) && !(must_show && self.links[id].is_hidden))
            }
            Step::XPath(path) => self.follow(path, &found).ok_or_else(|| needs_browser(path))?,
            Step::TestId(wanted) => {
                let attribute = &self.snapshot.test_id_attribute;
                search(&|id| self.node(id).attribute(attribute) == Some(wanted))
            }
            Step::Role { role, name, level } => {
                let name = name.as_ref().map(text_matcher).transpose()?;
                search(&|id| {
                    self.role(id) == role
                        && !self.is_hidden_from_aria(id)
                        && level.is_none_or(|level| self.heading_level(id) == Some(level))
                        && name.as_ref().is_none_or(|fits| fits(&self.accessible_name(id)))
                })
            }
            Step::Text(text) => {
                let fits = text_matcher(text)?;
                let has = |id: NodeId| self.is_element(id) && fits(&self.searched_text(id));
                search(&|id| has(id) && !self.children(Some(id)).any(has))
            }
            Step::Label(text) => {
                let fits = text_matcher(text)?;
                search(&|id| {
                    let labels = [self.label(id), folded(self.node(id).get("aria-label"))];
                    labels.iter().any(|label| !label.is_empty() && fits(label))
                })
            }
            Step::Attribute(which, text) => {
                let fits = text_matcher(text)?;
                search(&|id| {
                    self.node(id).attribute(which.name()).is_some_and(|value| fits(&folded(value)))
                })
            }
            Step::HasText(text) => {
                let fits = text_matcher(text)?;
                found.retain(|&id| fits(&self.searched_text(id)));
                found
            }
            Step::Nth(index) => Vec::from_iter(nth(&found, *index)),
            Step::Describe(_) => found,
            Step::Other(text) => return Err(needs_browser(text)),
        })
    }

    pub(super) fn searched_text(&self, id: NodeId) -> String {
        match self.node(id).tag.as_str() {
            "input" => self.content(id),
            _ => self.text(id, Reading::AsWritten, MAX_TEXT_BYTES),
        }
    }
}
