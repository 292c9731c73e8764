//! Describes what a test wants of the element that a locator finds.

use serde::Deserialize;

use super::element::Kind;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Usage {
    Fill,
    Toggle,
    Frame,
    /// The test asserts that the element is there, or something else than its text.
    Assert,
    /// The test reads or compares its text or value, so another value would fail by itself.
    Compare,
    /// The test counts the elements, or compares all their texts.
    List,
    #[default]
    Other,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Purpose {
    pub usage: Usage,
    /// The test only searches inside this element. The usage is that of what it searches for.
    pub is_scope: bool,
    /// These are the texts that it expects. They are never stored.
    pub asserted: Vec<String>,
}

impl Purpose {
    pub fn asserts(&self) -> bool {
        matches!(self.usage, Usage::Assert | Usage::Compare | Usage::List)
    }

    /// Says whether the element's text is under test, and so may not be used to recognise it.
    pub fn tests_text(&self) -> bool {
        matches!(self.usage, Usage::Compare | Usage::List)
    }

    pub fn wants_list(&self) -> bool {
        self.usage == Usage::List && !self.is_scope
    }

    /// Returns the kind of element that the test's action needs.
    pub fn kind(&self) -> Option<Kind> {
        match self.usage {
            Usage::Frame => Some(Kind::Frame),
            _ if self.is_scope => None,
            Usage::Fill => Some(Kind::Field),
            Usage::Toggle => Some(Kind::Toggle),
            Usage::Assert | Usage::Compare | Usage::List | Usage::Other => None,
        }
    }
}
