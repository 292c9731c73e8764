//! Models a Playwright locator, which is read from a selector or from code, and written as either.

mod code;
mod parse;
mod parts;
pub mod rewrite;
#[cfg(test)]
mod tests;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::code::{Language, Style};
pub use self::parts::{AttributeTest, Compound, Demand, Dialect, Joint, Part, css_compounds};
pub use self::rewrite::Rewrite;
use super::element::{Element, Kind};
use super::rank::Hint;

pub const DEFAULT_TEST_ID: &str = "data-testid";

/// A locator is stored as its selector.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Locator(pub Vec<Step>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Css(String),
    XPath(String),
    TestId(String),
    Role {
        role: String,
        name: Option<Text>,
        level: Option<u8>,
    },
    Text(Text),
    Label(Text),
    Attribute(Attribute, Text),
    HasText(Text),
    Nth(i32),
    Describe(String),
    /// Only a browser can evaluate this, so it is kept as it was written.
    Other(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attribute {
    Placeholder,
    Alt,
    Title,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Text {
    /// It matches a part of the text, in any case.
    Loose(String),
    Exact(String),
    /// It is a regular expression, written as `/source/flags`.
    Pattern(String),
}

impl Attribute {
    pub const ALL: [Self; 3] = [Self::Placeholder, Self::Alt, Self::Title];

    pub fn name(self) -> &'static str {
        match self {
            Self::Placeholder => "placeholder",
            Self::Alt => "alt",
            Self::Title => "title",
        }
    }
}

impl Text {
    pub fn new(text: String, is_exact: bool) -> Self {
        if is_exact { Self::Exact(text) } else { Self::Loose(text) }
    }

    pub fn as_str(&self) -> &str {
        let (Self::Loose(text) | Self::Exact(text) | Self::Pattern(text)) = self;
        text
    }
}

/// Puts the text in double quotes, as both CSS and Playwright read a string without control
/// characters.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace(['\n', '\r'], " "))
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Loose(text) => write!(f, "{}i", quoted(text)),
            Self::Exact(text) => write!(f, "{}s", quoted(text)),
            Self::Pattern(pattern) => f.write_str(pattern),
        }
    }
}

impl Step {
    /// Says whether it narrows what was found, rather than searching inside it.
    pub fn is_refinement(&self) -> bool {
        match self {
            Self::Other(text) => text.starts_with("internal:has") || text.starts_with("visible="),
            _ => matches!(self, Self::HasText(_) | Self::Nth(_) | Self::Describe(_)),
        }
    }

    /// Returns the words that it searches or filters by.
    pub fn text(&self) -> Option<&Text> {
        match self {
            Self::Role { name, .. } => name.as_ref(),
            Self::Text(text)
            | Self::Label(text)
            | Self::Attribute(_, text)
            | Self::HasText(text) => Some(text),
            _ => None,
        }
    }

    fn selector(&self, test_id: &str) -> String {
        match self {
            Self::Css(text) | Self::Other(text) => text.clone(),
            Self::XPath(path) => format!("xpath={path}"),
            Self::TestId(id) => format!("internal:testid=[{test_id}={}s]", quoted(id)),
            Self::Role { role, name, level } => {
                let level = level.map(|level| format!("[level={level}]")).unwrap_or_default();
                let name = name.as_ref().map(|name| format!("[name={name}]")).unwrap_or_default();
                format!("internal:role={role}{level}{name}")
            }
            Self::Text(text) => format!("internal:text={text}"),
            Self::Label(text) => format!("internal:label={text}"),
            Self::Attribute(which, text) => format!("internal:attr=[{}={text}]", which.name()),
            Self::HasText(text) => format!("internal:has-text={text}"),
            Self::Nth(index) => format!("nth={index}"),
            Self::Describe(text) => format!("internal:describe={}", quoted(text)),
        }
    }
}

impl Locator {
    /// Returns what Playwright evaluates. `test_id` names the attribute that holds test ids.
    pub fn selector(&self, test_id: &str) -> String {
        Vec::from_iter(self.0.iter().map(|step| step.selector(test_id))).join(" >> ")
    }

    pub fn then(&self, next: &Self) -> Self {
        Self([&self.0[..], &next.0[..]].concat())
    }

    /// Separates what it finds from what `describe()` says of it.
    pub fn split_intent(mut self) -> (Self, Option<String>) {
        let mut intent = None;
        self.0.retain(|step| match step {
            Step::Describe(text) => {
                intent = Some(text.clone());
                false
            }
            _ => true,
        });
        (self, intent)
    }

    /// Playwright escapes a pattern anew, so backslashes do not count.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let plain = |locator: &Self| locator.selector(DEFAULT_TEST_ID).replace('\\', "");
        plain(self) == plain(other)
    }

    /// Says whether it finds a message by its words, rather than a control by its name.
    pub fn seeks_wording(&self) -> bool {
        let names_control =
            |role: &str| Element { role: role.into(), ..Element::default() }.kind().is_control();
        self.0.iter().any(|step| match step {
            Step::Text(_) | Step::HasText(_) => true,
            Step::Role { role, name, .. } => name.is_some() && !names_control(role),
            Step::XPath(text) | Step::Css(text) => {
                ["text()", ":text", "-text("].iter().any(|marker| text.contains(marker))
            }
            _ => false,
        })
    }

    /// Returns what the last thing that it searches for says about the element.
    pub fn hint(&self, intent: Option<&str>) -> Hint {
        let last = self.0.iter().rposition(|step| !step.is_refinement()).unwrap_or(0);
        let mut sort = Element::default();
        let mut words = Vec::new();
        for step in self.0.iter().skip(last) {
            match step {
                Step::Css(text) | Step::XPath(text) | Step::Other(text) => {
                    words.extend(parse::names_in(text, &mut sort));
                }
                Step::TestId(id) => words.push(id.clone()),
                Step::Role { role, name, .. } => {
                    role.clone_into(&mut sort.role);
                    words.extend(name.iter().map(|name| name.as_str().to_owned()));
                }
                Step::Text(text)
                | Step::Label(text)
                | Step::Attribute(_, text)
                | Step::HasText(text) => {
                    words.push(text.as_str().to_owned());
                }
                Step::Nth(_) | Step::Describe(_) => {}
            }
        }

        Hint {
            selector: words.join(" "),
            intent: intent.unwrap_or_default().to_owned(),
            kind: Some(sort.kind()).filter(|&kind| kind != Kind::Other),
        }
    }
}

impl From<String> for Locator {
    fn from(selector: String) -> Self {
        Self::parse(&selector)
    }
}

impl From<Locator> for String {
    fn from(locator: Locator) -> Self {
        locator.selector(DEFAULT_TEST_ID)
    }
}

/// Shows it as a JavaScript test would write it.
impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.calls(Style::default()))
    }
}
