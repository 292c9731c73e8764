//! Describes what code offers to its callers, whichever language it is in.

use std::collections::{BTreeMap, BTreeSet};

/// Elements are kept by name. A member's name is `Owner.member`.
pub type Surface = BTreeMap<String, Element>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    Function,
    Class,
    Interface,
    Enum,
    /// It is a case of an enum.
    Case,
    Alias,
    Namespace,
    Value,
    /// It is passed on from another module, which is not at hand.
    #[default]
    Unknown,
}

#[derive(Debug, Clone, Default)]
pub struct Element {
    pub kind: Kind,
    pub owner: Option<String>,
    pub shown: String,
    pub overloads: Vec<Signature>,
    pub generics: Vec<Parameter>,
    pub of_type: Option<Type>,
    /// Only a constant or a case has a value.
    pub value: Option<String>,
    /// Only a field that is passed by position, or a constant that is counted, has a place.
    pub place: Option<usize>,
    pub bases: BTreeSet<String>,
    /// These are words such as `static`, `readonly` or `optional`.
    pub marks: BTreeSet<&'static str>,
    /// Whoever implements or builds its owner must supply it.
    pub is_demanded: bool,
    /// It is not exported, but named by something that is.
    pub is_incidental: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Signature {
    pub shown: String,
    pub generics: Vec<Parameter>,
    pub parameters: Vec<Parameter>,
    pub returns: Option<Type>,
    /// These are `async`, `generator` and Java's `throws`.
    pub effects: BTreeSet<String>,
    /// These are used where each overload has its own marks, as in Java.
    pub marks: BTreeSet<&'static str>,
    /// Others implement it, and must do so exactly.
    pub is_abstract: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Parameter {
    pub name: String,
    pub passing: Passing,
    pub of_type: Option<Type>,
    pub default: Option<String>,
    pub is_optional: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Passing {
    #[default]
    Position,
    PositionOrName,
    Name,
    Rest,
    NamedRest,
}

#[derive(Debug, Clone)]
pub struct Type {
    pub shown: String,
    /// A union has several members.
    pub members: BTreeSet<String>,
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.members == other.members
    }
}

impl Type {
    pub fn named(name: &str) -> Self {
        Self { shown: name.into(), members: [name.into()].into() }
    }

    pub fn includes(&self, other: &Self) -> bool {
        let is_top =
            |name: &String| ["any", "unknown", "Any", "object", "Object"].contains(&&**name);
        let has = |member: &String| {
            self.members.contains(member)
                || (member.starts_with('"') && self.members.contains("string"))
                || (member.parse::<f64>().is_ok() && self.members.contains("number"))
        };
        self.members.iter().any(is_top) || other.members.iter().all(has)
    }
}
