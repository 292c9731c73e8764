//! Finds the places in a source file where a locator is written.

use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};
use tree_sitter::Node;

use super::nodes::{Call, Syntax, member, parts};
use crate::healing::locator::{Locator, Style};
use crate::healing::purpose::Usage;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// It is a chain of calls, such as `getByText('Save').first()`.
    Calls,
    /// It is the string in `page.click('#save')` or `frameLocator('#pay')`.
    Argument,
    /// It is the string in `{ selector: '#save', intent, stability }`.
    Entry,
    /// It is a string with a name. It is a locator only if a call refers to it.
    Constant,
}

#[derive(Debug, Clone)]
pub struct Site {
    pub range: Range<usize>,
    /// These are the lines of the whole expression, from 1. A stack trace may name any of them.
    pub lines: RangeInclusive<usize>,
    pub form: Form,
    pub style: Style,
    /// This is `None` if it is computed.
    pub locator: Option<Locator>,
    /// This is what a constant or an entry is called; or the names by which a call refers to one.
    pub names: Vec<String>,
    /// These are the constants that a computed selector is put together from.
    pub ingredients: Vec<Vec<String>>,
    /// This is the variable or field that holds the locator.
    pub held_as: Option<String>,
    pub intent: Option<String>,
    /// This is where the site that this one searches in ends.
    pub scope_end: Option<usize>,
    /// This is where an entry's stability is written.
    pub stability: Option<Range<usize>>,
    /// This is the selector of an entry with `visualIntent: true`.
    pub visual_selector: Option<String>,
    pub checks_absence: bool,
    pub is_frame: bool,
    /// This is what the test does with it, if the same statement says so.
    pub usage: Option<Usage>,
}

/// Returns the sites in the order of the text.
pub fn all<'a>(syntax: Syntax<'a>, root: Node<'a>) -> Vec<Site> {
    let mut sites = Vec::new();
    let mut waiting = vec![root];
    while let Some(node) = waiting.pop() {
        sites.extend(match syntax.call(node) {
            Some(call) if call.is_search() => Some(search(syntax, &call)),
            Some(call) if call.is_shortcut() => shortcut(syntax, &call),
            _ => named(syntax, node),
        });
        waiting.extend(parts(node));
    }
    sites.sort_by_key(|site| site.range.start);
    // What stands inside a locator's arguments is a part of that locator.
    sites.dedup_by(|later, earlier| later.range.start < earlier.range.end);
    sites
}

/// A variable or field that is asserted on, or whose method is called.
pub struct Mention {
    pub name: String,
    pub is_field: bool,
    pub checks_absence: bool,
}

pub fn mentions<'a>(syntax: Syntax<'a>, root: Node<'a>) -> Vec<Mention> {
    let mut mentions = Vec::new();
    let mut waiting = vec![root];
    while let Some(node) = waiting.pop() {
        let subject = syntax.expected(node).or(syntax.call(node).map(|call| call.receiver));
        if let Some(subject) = subject
            && let Some(name) = syntax.path(subject).pop()
        {
            let is_field = member(subject).is_some();
            let checks_absence = syntax.checks_absence(subject);
            mentions.push(Mention { name, is_field, checks_absence });
        }
        waiting.extend(parts(node));
    }
    mentions
}

impl Site {
    pub fn says(&self, locator: &Locator) -> bool {
        self.locator.as_ref().is_some_and(|own| own.is_same_as(locator))
    }

    fn of_string<'a>(syntax: Syntax<'a>, string: Node<'a>, whole: Node<'a>, form: Form) -> Self {
        let quote = syntax.quote(string).unwrap_or(Style::default().quote);
        let locator = syntax.string(string).map(|selector| Locator::parse(&selector));
        Self {
            range: string.byte_range(),
            lines: whole.start_position().row + 1..=whole.end_position().row + 1,
            form,
            style: Style { language: syntax.language, quote },
            names: if locator.is_none() { syntax.path(string) } else { Vec::new() },
            locator,
            ingredients: syntax.ingredients(string),
            held_as: None,
            intent: None,
            scope_end: None,
            stability: None,
            visual_selector: None,
            checks_absence: false,
            is_frame: false,
            usage: None,
        }
    }
}

fn search<'a>(syntax: Syntax<'a>, call: &Call<'a>) -> Site {
    let mut steps = syntax.steps(call);
    let mut last = call.node;
    let mut site = Site::of_string(syntax, call.arguments[0], call.node, Form::Argument);
    site.scope_end = Some(call.receiver.end_byte());
    if call.method == "framelocator" {
        return Site { is_frame: true, ..site };
    }

    while let Some(next) = syntax.next_call(last).filter(Call::is_refinement) {
        steps = steps.zip(syntax.steps(&next)).map(|(steps, more)| [steps, more].concat());
        last = next.node;
    }

    let described = syntax.next_call(last).filter(|next| next.method == "describe");
    let whole = described.as_ref().map_or(last, |call| call.node);
    if call.method != "locator" {
        site.names.clear();
    }

    Site {
        range: call.method_node.start_byte()..last.end_byte(),
        lines: *site.lines.start()..=last.end_position().row + 1,
        form: Form::Calls,
        locator: steps.map(Locator),
        intent: described.and_then(|call| syntax.string(*call.arguments.first()?)),
        held_as: whole.parent().and_then(|pair| syntax.pair(pair)).map(|(name, _)| name),
        checks_absence: syntax.checks_absence(whole),
        usage: syntax.usage(whole),
        ..site
    }
}

fn shortcut<'a>(syntax: Syntax<'a>, call: &Call<'a>) -> Option<Site> {
    let is_device = |name: &String| matches!(name.as_str(), "keyboard" | "mouse" | "touchscreen");
    if syntax.path(call.receiver).last().is_some_and(is_device) {
        return None;
    }
    let arguments = call.node.child_by_field_name("arguments")?;
    Some(Site {
        checks_absence: syntax.awaits_absence(arguments),
        ..Site::of_string(syntax, call.arguments[0], call.node, Form::Argument)
    })
}

fn named<'a>(syntax: Syntax<'a>, node: Node<'a>) -> Option<Site> {
    let (name, value) = syntax.pair(node)?;
    syntax.string(value)?;
    let site = Site::of_string(syntax, value, node, Form::Constant);
    let holder = node.parent()?;
    if name != "selector" || !matches!(holder.kind(), "object" | "dictionary") {
        return Some(Site { names: vec![name], ..site });
    }

    let fields: Vec<_> = parts(holder).into_iter().filter_map(|pair| syntax.pair(pair)).collect();
    let field = |wanted| fields.iter().find(|(name, _)| name == wanted).map(|(_, value)| *value);
    let is_number = |value: &Node<'_>| matches!(value.kind(), "number" | "integer");
    let entry_name = holder.parent().and_then(|pair| syntax.pair(pair)).map(|(name, _)| name);
    Some(Site {
        form: Form::Entry,
        names: entry_name.into_iter().chain([name]).collect(),
        intent: field("intent").and_then(|intent| syntax.string(intent)),
        stability: field("stability").filter(is_number).map(|number| number.byte_range()),
        visual_selector: field("visualintent")
            .filter(|flag| flag.kind() == "true")
            .and(syntax.string(value)),
        ..site
    })
}
