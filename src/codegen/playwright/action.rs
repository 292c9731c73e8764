//! What a step does, apart from how it is worded and how it is written as code.

use std::collections::BTreeMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Open,
    Visit,
    Reload,
    GoBack,
    Press,
    Click,
    DoubleClick,
    Hover,
    Fill,
    Clear,
    Select,
    /// Chooses from a dropdown that is not a `<select>`.
    Pick,
    Check,
    Uncheck,
    SetChecked,
    Upload,

    // The checks start here; `is_check` relies on this order.
    IsOpen,
    HasAddress,
    UrlContains,
    HasTitle,
    TitleContains,
    ShowsText,
    ShowsTexts,
    IsVisible,
    IsEnabled,
    IsChecked,
    IsFocused,
    HasText,
    ContainsText,
    HasValue,
    ContainsValue,
    HasChoice,
    HasRows,
    HasNoRows,
}

impl Verb {
    pub fn is_check(self) -> bool {
        self as u8 >= Self::IsOpen as u8
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Text(String),
    /// A parameter of the step definition, by its position.
    Parameter(usize),
    Email,
    Password,
    DocString,
    /// The value that the step's table gives for a field.
    Cell,
    Rows,
}

/// A page, by its place among the maps.
pub type PageId = usize;

#[derive(Debug, Clone, PartialEq)]
pub struct Action {
    pub verb: Verb,
    pub page: Option<PageId>,
    /// The key of an element of the page.
    pub element: Option<String>,
    pub value: Option<Value>,
    pub is_negated: bool,
    /// The check must hold for a while, because it is also true before the application has reacted.
    pub must_last: bool,
}

impl Action {
    pub fn new(verb: Verb) -> Self {
        Self { verb, page: None, element: None, value: None, is_negated: false, must_last: false }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Body {
    Actions(Vec<Action>),
    /// What to do with each field that the step's table may name.
    Fields(BTreeMap<String, Action>),
    /// The step cannot be turned into code, for this reason.
    Pending(String),
}

impl Body {
    pub fn actions(&self) -> Vec<&Action> {
        match self {
            Self::Actions(actions) => actions.iter().collect(),
            Self::Fields(fields) => fields.values().collect(),
            Self::Pending(_) => Vec::new(),
        }
    }

    pub fn actions_mut(&mut self) -> Vec<&mut Action> {
        match self {
            Self::Actions(actions) => actions.iter_mut().collect(),
            Self::Fields(fields) => fields.values_mut().collect(),
            Self::Pending(_) => Vec::new(),
        }
    }
}
