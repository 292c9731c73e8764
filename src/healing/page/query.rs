//! Works out what a locator finds on a stored page, by Playwright's rules.

use regex::RegexBuilder;

use super::{NodeId, Page, Reading, folded};
use crate::base::error::{Code, Error, Result, refuse};
use crate::healing::locator::{Locator, Step, Text};
use crate::healing::wording;

const MAX_TEXT_BYTES: usize = 4000;
const MAX_SELECTOR_BYTES: usize = 2000;

pub(super) fn needs_browser(selector: &str) -> Error {
    Code::InvalidSelector.error(format!(
        "`{selector}` is not valid, or only a browser can evaluate it; use CSS, a simple XPath \
         or a getBy… call"
    ))
}

pub(super) type TextMatcher<'a> = Box<dyn Fn(&str) -> bool + 'a>;

pub(super) fn text_matcher(text: &Text) -> Result<TextMatcher<'_>> {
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
        if let Some(unmasked) = &self.unmasked {
            return unmasked.find(locator, roots);
        }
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
                let matching = self.select(css)?;
                search(&|id| matching.contains(&id))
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
            Step::Other(text) => self.filter(text, found)?,
        })
    }

    /// Applies what `filter()` can ask for besides a text.
    fn filter(&self, filter: &str, found: Vec<NodeId>) -> Result<Vec<NodeId>> {
        let (engine, body) = filter.split_once('=').ok_or_else(|| needs_browser(filter))?;
        let inner = || serde_json::from_str::<String>(body).map_err(|_| needs_browser(filter));
        let (inner, is_wanted) = match engine {
            "visible" => {
                let is_kept = |&id: &NodeId| self.links[id].is_hidden != (body == "true");
                return Ok(found.into_iter().filter(is_kept).collect());
            }
            "internal:has" => (inner()?, true),
            "internal:has-not" => (inner()?, false),
            "internal:has-not-text" => (format!("internal:has-text={body}"), false),
            _ => return Err(needs_browser(filter)),
        };

        let inner = Locator::parse(&inner);
        let mut kept = Vec::new();
        for id in found {
            if self.find(&inner, &[id])?.is_empty() != is_wanted {
                kept.push(id);
            }
        }
        Ok(kept)
    }

    /// Says whether the element holds the text, as `hasText` asks.
    pub fn has_words(&self, id: NodeId, text: &Text) -> bool {
        let page = self.unmasked.as_deref().unwrap_or(self);
        let texts = [page.searched_text(id), page.accessible_name(id)];
        text_matcher(text).is_ok_and(|fits| texts.iter().any(|text| fits(text)))
    }

    /// Returns each of the ways in which the element is called, with what a test has typed.
    pub fn names(&self, id: NodeId) -> Vec<String> {
        let page = self.unmasked.as_deref().unwrap_or(self);
        let attributes = ["aria-label", "placeholder", "alt", "title"];
        let mut names = vec![page.content(id), page.label(id), page.searched_text(id)];
        names.extend(attributes.map(|name| folded(page.node(id).get(name))));
        names.retain(|name| !name.is_empty());
        names
    }

    /// Says whether one of its names is the text, whatever their case, spacing and punctuation.
    pub fn is_called(&self, id: NodeId, text: &Text) -> bool {
        let fits = |name: &String| match text {
            Text::Exact(wanted) => wording::says_the_same(wanted, name),
            Text::Loose(wanted) => wording::mentions(name, wanted),
            Text::Pattern(_) => text_matcher(text).is_ok_and(|fits| fits(name)),
        };
        self.names(id).iter().any(fits)
    }

    pub(super) fn searched_text(&self, id: NodeId) -> String {
        match self.node(id).tag.as_str() {
            "input" => self.content(id),
            _ => self.text(id, Reading::AsWritten, MAX_TEXT_BYTES),
        }
    }
}
