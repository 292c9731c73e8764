//! Takes a locator apart into what it asks of each element on the way to its own.

use std::ops::Range;

use lazy_regex::regex;

use super::parse::{split, string, text};
use super::{DEFAULT_TEST_ID, Locator, Step, Text};

/// What a locator asks of one element, as `li.done` does in `ul > li.done a`.
#[derive(Debug, Clone, PartialEq)]
pub struct Compound {
    pub dialect: Dialect,
    /// This says how the element stands to that of the compound before.
    pub joint: Joint,
    /// This is the joint as CSS spells it, such as ` > `, and where it starts in its step.
    pub joint_spelling: Option<(String, usize)>,
    pub parts: Vec<Part>,
    /// This is the position of its step in the locator.
    pub step: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Css,
    XPath,
    TestId,
    /// It is another `getBy…` call, of which no part can be exchanged.
    Call,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Joint {
    Inside,
    Child,
    NextSibling,
    LaterSibling,
    /// It follows an XPath axis, or `..`.
    Axis,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Part {
    pub demand: Demand,
    /// This is the part as the selector spells it, and where it starts in its step.
    pub spelling: String,
    pub start: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Demand {
    Tag(String),
    Role(String),
    Id(String),
    Class(String),
    Attribute(AttributeTest),
    /// The element has an attribute such as `checked`, which `:checked` asks for.
    State(String),
    /// The element is called so, by its text, label or placeholder.
    Name(Text),
    /// The element holds this text somewhere.
    Words(Text),
    Position,
    Visible,
    /// It is a filter that can be kept, but not expressed in another way.
    Filter,
}

#[derive(Debug, Clone, PartialEq)]
pub struct AttributeTest {
    pub name: String,
    /// This is `=`, `*=` or the like, and empty where the attribute need only be there.
    pub operator: String,
    pub value: String,
}

impl AttributeTest {
    pub fn accepts(&self, value: &str) -> bool {
        match self.operator.as_str() {
            "" => true,
            "*=" => value.contains(&self.value),
            "^=" | "|=" => value.starts_with(&self.value),
            "$=" => value.ends_with(&self.value),
            "~=" => value.split_whitespace().any(|word| word == self.value),
            _ => value == self.value,
        }
    }
}

impl Part {
    fn unspelt(demand: Demand) -> Self {
        Self { demand, spelling: String::new(), start: 0 }
    }

    fn at(demand: Demand, selector: &str, range: Range<usize>) -> Self {
        Self { demand, start: range.start, spelling: selector[range].into() }
    }
}

impl Compound {
    fn new(dialect: Dialect, joint: Joint, parts: Vec<Part>) -> Self {
        Self { dialect, joint, joint_spelling: None, parts, step: 0 }
    }

    fn of_call(demands: impl IntoIterator<Item = Demand>) -> Self {
        let parts = demands.into_iter().map(Part::unspelt).collect();
        Self::new(Dialect::Call, Joint::Inside, parts)
    }

    pub fn demands(&self) -> impl Iterator<Item = &Demand> {
        self.parts.iter().map(|part| &part.demand)
    }
}

impl Locator {
    /// The outermost comes first. `test_id` names the attribute that holds test ids.
    pub fn compounds(&self, test_id: &str) -> Vec<Compound> {
        let mut compounds: Vec<Compound> = Vec::new();
        for (position, step) in self.0.iter().enumerate() {
            if !step.is_refinement() {
                let own = searched_for(step, test_id).into_iter();
                compounds.extend(own.map(|compound| Compound { step: position, ..compound }));
                continue;
            }
            let demand = match step {
                Step::HasText(text) => Demand::Words(text.clone()),
                Step::Nth(_) => Demand::Position,
                Step::Other(filter) if filter == "visible=true" => Demand::Visible,
                Step::Other(_) => Demand::Filter,
                _ => continue,
            };
            if let Some(last) = compounds.last_mut() {
                last.parts.push(Part::unspelt(demand));
            }
        }
        compounds
    }

    /// Says whether it counts to its element, as `nth()` and `:first-child` do.
    pub fn names_position(&self) -> bool {
        self.demands().contains(&Demand::Position)
    }

    /// Returns all that it asks, of whichever element.
    pub fn demands(&self) -> Vec<Demand> {
        let parts = self.compounds(DEFAULT_TEST_ID).into_iter().flat_map(|compound| compound.parts);
        parts.map(|part| part.demand).collect()
    }
}

fn searched_for(step: &Step, test_id: &str) -> Vec<Compound> {
    let unreadable = || vec![Compound::of_call([Demand::Filter])];
    match step {
        Step::Css(css) => css_compounds(css).unwrap_or_else(unreadable),
        Step::XPath(path) => xpath_compounds(path),
        Step::TestId(id) => {
            let test =
                AttributeTest { name: test_id.into(), operator: "=".into(), value: id.clone() };
            let part = Part { demand: Demand::Attribute(test), spelling: id.clone(), start: 0 };
            vec![Compound::new(Dialect::TestId, Joint::Inside, vec![part])]
        }
        Step::Role { role, name, .. } => {
            let name = name.clone().map(Demand::Name);
            vec![Compound::of_call([Demand::Role(role.clone())].into_iter().chain(name))]
        }
        Step::Text(name) | Step::Label(name) | Step::Attribute(_, name) => {
            vec![Compound::of_call([Demand::Name(name.clone())])]
        }
        _ => unreadable(),
    }
}

/// Returns `None` for a list of selectors, and for what is not CSS.
pub fn css_compounds(css: &str) -> Option<Vec<Compound>> {
    let mut compounds: Vec<Compound> = Vec::new();
    let mut joint = Some(Joint::Inside);
    let mut at = 0;
    let mut last_end = 0;
    while let Some(letter) = css[at..].chars().next() {
        let length = match letter {
            '>' | '+' | '~' => {
                joint = Some(match letter {
                    '>' => Joint::Child,
                    '+' => Joint::NextSibling,
                    _ => Joint::LaterSibling,
                });
                1
            }
            _ if letter.is_whitespace() => {
                joint = joint.or(Some(Joint::Inside));
                letter.len_utf8()
            }
            _ => {
                if let Some(joint) = joint.take() {
                    let joint_spelling = Some((css[last_end..at].into(), last_end));
                    let compound = Compound::new(Dialect::Css, joint, Vec::new());
                    compounds.push(Compound { joint_spelling, ..compound });
                }
                let (demand, length) = css_demand(&css[at..])?;
                let part = demand.map(|demand| Part::at(demand, css, at..at + length));
                compounds.last_mut()?.parts.extend(part);
                last_end = at + length;
                length
            }
        };
        at += length;
    }
    Some(compounds).filter(|compounds| !compounds.is_empty())
}

/// Reads the simple selector at the start, and returns its length too. `*` demands nothing.
fn css_demand(css: &str) -> Option<(Option<Demand>, usize)> {
    if css.starts_with('*') {
        return Some((None, 1));
    }
    if css.starts_with('[') {
        let length = bracketed_length(css)?;
        return Some((Some(css_attribute(&css[1..length - 1]).unwrap_or(Demand::Filter)), length));
    }

    let found = regex!(r"^([#.:]?)((?:[\w-]|\\.)+)").captures(css)?;
    let name = found[2].replace('\\', "");
    let mut length = found[0].len();
    let demand = match &found[1] {
        "#" => Demand::Id(name),
        "." => Demand::Class(name),
        "" => Demand::Tag(name.to_lowercase()),
        _ => {
            let mut argument = "";
            if css[length..].starts_with('(') {
                let end = length + bracketed_length(&css[length..])?;
                argument = css[length + 1..end - 1].trim();
                length = end;
            }
            pseudo_class(&name, argument)
        }
    };
    Some((Some(demand), length))
}

/// Returns the length up to and including the bracket that closes the one at the start.
fn bracketed_length(source: &str) -> Option<usize> {
    let mut depth = 0_usize;
    let mut at = 0;
    while let Some(letter) = source[at..].chars().next() {
        if let Some((_, rest)) = string(&source[at..]) {
            at = source.len() - rest.len();
            continue;
        }
        at += letter.len_utf8();
        match letter {
            '[' | '(' => depth += 1,
            ']' | ')' if depth <= 1 => return Some(at),
            ']' | ')' => depth -= 1,
            _ => {}
        }
    }
    None
}

fn css_attribute(inside: &str) -> Option<Demand> {
    let found = regex!(r"(?s)^\s*([\w-]+)\s*(?:([*^$~|]?=)\s*(.*?))?\s*$").captures(inside)?;
    let written = found.get(3).map_or("", |value| value.as_str());
    let value = string(written).map_or_else(|| written.into(), |(value, _)| value);
    let operator = found.get(2).map_or("", |operator| operator.as_str());
    Some(attribute_demand(&found[1], operator, value))
}

fn attribute_demand(name: &str, operator: &str, value: String) -> Demand {
    Demand::Attribute(AttributeTest { name: name.to_lowercase(), operator: operator.into(), value })
}

fn pseudo_class(name: &str, argument: &str) -> Demand {
    let quoted = string(argument).map(|(words, _)| words);
    match (name, quoted) {
        ("has-text", Some(words)) => Demand::Words(Text::Loose(words)),
        ("text", Some(words)) => Demand::Name(Text::Loose(words)),
        ("text-is", Some(words)) => Demand::Name(Text::Exact(words)),
        ("visible", _) => Demand::Visible,
        ("checked" | "disabled" | "required", _) => Demand::State(name.into()),
        _ if regex!("^(nth|first|last|only)-").is_match(name) => Demand::Position,
        _ => Demand::Filter,
    }
}

fn xpath_compounds(path: &str) -> Vec<Compound> {
    // In `(//a)[2]`, the position is read as that of the last step.
    let ungrouped = path
        .strip_prefix('(')
        .and_then(|_| bracketed_length(path))
        .map(|end| format!(" {} {}", &path[1..end - 1], &path[end..]));
    let path = ungrouped.as_deref().unwrap_or(path);

    let mut compounds = Vec::new();
    let mut joint = Joint::Inside;
    let mut start = 0;
    for step in split(path, "/") {
        let name = step.split('[').next().unwrap_or_default().trim();
        if matches!(name, "" | ".") {
            joint = Joint::Inside;
        } else {
            let is_axis = name == ".." || name.contains("::");
            let tag = name.rsplit("::").next().filter(|tag| !matches!(*tag, "*" | ".."));
            let mut parts = Vec::from_iter(tag.map(|tag| Part::unspelt(Demand::Tag(tag.into()))));
            parts.extend(predicates(path, start..start + step.len()));
            let own_joint = if is_axis { Joint::Axis } else { joint };
            compounds.push(Compound::new(Dialect::XPath, own_joint, parts));
            joint = Joint::Child;
        }
        start += step.len() + 1;
    }
    compounds
}

fn predicates(path: &str, step: Range<usize>) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut at = step.start;
    while let Some(open) = path[at..step.end].find('[').map(|offset| at + offset)
        && let Some(length) = bracketed_length(&path[open..step.end])
    {
        let mut start = open + 1;
        for condition in split(&path[start..open + length - 1], " and ") {
            let range = start..start + condition.len();
            start = range.end + " and ".len();
            parts.push(Part::at(xpath_demand(condition.trim()), path, range));
        }
        at = open + length;
    }
    parts
}

fn xpath_demand(condition: &str) -> Demand {
    if regex!(r"^(\d+|last\(\))$").is_match(condition) {
        return Demand::Position;
    }
    if let Some(found) = regex!(r"^@([\w-]+)$").captures(condition) {
        return attribute_demand(&found[1], "", String::new());
    }

    let contains = regex!(r#"^contains\(\s*([^,]+?)\s*,\s*("[^"]*"|'[^']*')\s*\)$"#);
    let equals = regex!(r#"^([^=!<>]+?)\s*=\s*("[^"]*"|'[^']*')$"#);
    let found = contains.captures(condition).map(|found| (found, "*="));
    let Some((found, operator)) = found.or(equals.captures(condition).map(|found| (found, "=")))
    else {
        return Demand::Filter;
    };
    let Some(value) = text(&found[2]).map(|value| value.as_str().to_owned()) else {
        return Demand::Filter;
    };
    match found[1].strip_prefix('@') {
        Some("id") if operator == "=" => Demand::Id(value),
        Some("class") if !value.is_empty() && !value.contains(' ') => Demand::Class(value),
        Some(name) => attribute_demand(name, operator, value),
        None => Demand::Words(Text::Loose(value)),
    }
}
