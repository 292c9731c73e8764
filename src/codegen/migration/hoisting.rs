//! Moving locators out of code, into entries that healing can rewrite.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use tree_sitter::Node;

use super::notes::Notes;
use super::script::{Edits, Script};
use super::survey::Survey;
use crate::codegen::helix::{Entry, names};
use crate::healing::{Form, Locator, Site, Step, Text, sites_in, stability};
use crate::services::syntax::{self, children};

pub struct Hoister {
    test_id: Option<String>,
    /// The project's own methods, which only look like Playwright's.
    own_methods: BTreeSet<String>,
}

/// A locator that can be hoisted.
struct Found<'a> {
    range: Range<usize>,
    is_call: bool,
    selector: String,
    locator: Locator,
    name: Option<&'a str>,
    /// What it searches in, unless that is the page.
    scope: &'a str,
}

fn is_page(receiver: &str) -> bool {
    let name = receiver.trim_end_matches(['!', '(', ')']).rsplit('.').next().unwrap_or_default();
    matches!(name.trim_start_matches(['_', '#']), "page" | "frame" | "popup")
}

impl Hoister {
    pub fn new(survey: &Survey, test_id: Option<String>) -> Self {
        let methods = survey.scripts.values().flat_map(|script| {
            script.nodes("method_definition").filter_map(|method| script.code.field(method, "name"))
        });
        Self { test_id, own_methods: methods.map(String::from).collect() }
    }

    /// Makes the script refer to entries of the constant `export`, and returns them.
    pub fn hoist(
        &self,
        script: &Script,
        export: &str,
        edits: &mut Edits,
        notes: &mut Notes,
    ) -> Vec<Entry> {
        let sites = sites_in(&script.code);
        let is_use = |site: &&Site| matches!(site.form, Form::Calls | Form::Argument);
        let used_names =
            BTreeSet::from_iter(sites.iter().filter(is_use).filter_map(|site| site.names.last()));

        let mut entries = Vec::<Entry>::new();
        let mut keys = BTreeMap::new();
        for site in &sites {
            let Some(node) =
                script.root().descendant_for_byte_range(site.range.start, site.range.start + 1)
            else {
                continue;
            };
            let is_used = site.names.last().is_some_and(|name| used_names.contains(name));
            let found = match site.form {
                Form::Calls => self.search(script, site, node),
                Form::Argument => argument(script, site, node).map(Ok),
                Form::Constant if is_used => constant(script, site, node).map(Ok),
                Form::Constant | Form::Entry => None,
            };
            let found = match found {
                Some(Ok(found)) => found,
                Some(Err(why)) => {
                    notes.add_at(script, node, format!("locator not hoisted: {why}"));
                    continue;
                }
                None => continue,
            };

            let own_name = found.name.filter(|_| site.form == Form::Constant);
            let key =
                keys.entry((found.scope, found.selector.clone(), own_name)).or_insert_with(|| {
                    let entry = entry(&found, site, &entries);
                    entries.push(entry.clone());
                    entry.key
                });
            let selector = format!("{export}.{key}.selector");
            edits.replace(
                found.range,
                if found.is_call { format!("locator({selector})") } else { selector },
            );
        }
        entries
    }

    /// Returns `None` where there is nothing to hoist, and the reason where it would not be safe.
    fn search<'a>(
        &self,
        script: &'a Script,
        site: &Site,
        method: Node<'a>,
    ) -> Option<Result<Found<'a>, &'static str>> {
        let call = script.call(method.parent()?.parent()?)?;
        let receiver = script.code.field(method.parent()?, "object")?;
        let is_own = self.own_methods.contains(script.of(method)) && !is_page(receiver);
        if is_own || receiver == "screen" {
            return None;
        }
        let Some(locator) = site.locator.clone() else {
            let only_names_one = !site.names.is_empty() && call.arguments.len() == 1;
            return (!only_names_one)
                .then_some(Err("it is computed, or has options that no selector holds"));
        };

        let written =
            script.string(*call.arguments.first()?).filter(|_| script.of(method) == "locator");
        let skipped = written.as_ref().map_or(0, |selector| Locator::parse(selector).0.len());
        let rest = locator.0.get(skipped..)?.iter().map(|step| self.selector_of(step));
        let selector = match written.into_iter().map(Ok).chain(rest).collect::<Result<Vec<_>, _>>()
        {
            Ok(parts) => parts.join(" >> "),
            Err(why) => return Some(Err(why)),
        };

        let whole = script.root().descendant_for_byte_range(site.range.start, site.range.end)?;
        let scope = if is_page(receiver) { "" } else { receiver };
        let name = holder_name(script, whole);
        Some(Ok(Found { range: site.range.clone(), is_call: true, selector, locator, name, scope }))
    }

    /// Playwright's public syntax where it means exactly the same, else the one that its calls make.
    fn selector_of(&self, step: &Step) -> Result<String, &'static str> {
        let locator = Locator(vec![step.clone()]);
        let plain = locator.selector("");
        let needs_escapes =
            locator.has_pattern() && (plain.contains(['\'', '"', '`']) || plain.contains(">>"));
        match step {
            _ if needs_escapes || locator.hint(None).selector.contains(char::is_control) => {
                Err("its text has characters that a selector would read differently")
            }
            Step::TestId(_) => {
                let attribute =
                    self.test_id.as_ref().ok_or("the test id attribute is not one fixed name")?;
                Ok(locator.public_selector(attribute))
            }
            Step::Role { name: None | Some(Text::Exact(_)), .. } => Ok(locator.public_selector("")),
            _ => Ok(plain),
        }
    }
}

fn of_string<'a>(script: &'a Script, site: &Site, string: Node<'a>) -> Option<Found<'a>> {
    let selector = script.string(string)?;
    let locator = site.locator.clone()?;
    Some(Found {
        range: site.range.clone(),
        is_call: false,
        selector,
        locator,
        name: None,
        scope: "",
    })
}

/// A selector that is an argument, as in `page.click('#pay')` and `frameLocator('#card')`.
fn argument<'a>(script: &'a Script, site: &Site, quote: Node<'a>) -> Option<Found<'a>> {
    let string = quote.parent()?;
    let callee = string.parent()?.parent()?.child_by_field_name("function")?;
    let receiver = script.code.field(callee, "object")?;
    let scope = if is_page(receiver) { "" } else { site.is_frame.then_some(receiver)? };
    Some(Found { scope, ..of_string(script, site, string)? })
}

/// A selector that is a constant, but not under `as const` or in an enum, which need a literal.
fn constant<'a>(script: &'a Script, site: &Site, quote: Node<'a>) -> Option<Found<'a>> {
    let string = quote.parent()?;
    let name = Some(holder_name(script, string)?);
    let is_typed = string
        .parent()?
        .child_by_field_name("type")
        .is_some_and(|annotation| script.of(annotation).contains(['\'', '"']));
    (!is_typed).then_some(Found { name, ..of_string(script, site, string)? })
}

/// The variable, field or getter whose whole value an expression is.
fn holder_name<'a>(script: &'a Script, mut value: Node<'a>) -> Option<&'a str> {
    let described =
        value.parent().filter(|parent| script.code.field(*parent, "property") == Some("describe"));
    value = described.and_then(|member| member.parent()).unwrap_or(value);
    let mut holder = value.parent()?;
    let is_alone = || holder.parent().is_some_and(|block| children(block).len() == 1);
    if holder.kind() == "return_statement" && is_alone() {
        holder = holder.parent()?;
    }
    if matches!(holder.kind(), "statement_block" | "arrow_function") {
        holder = holder.parent()?;
    }
    let field = match holder.kind() {
        "variable_declarator"
        | "public_field_definition"
        | "method_definition"
        | "function_declaration" => "name",
        "assignment_expression" => "left",
        "pair" => "key",
        _ => return None,
    };
    let last =
        syntax::walk(holder.child_by_field_name(field)?).filter(|node| node.is_named()).last()?;
    Some(script.of(last))
}

fn entry(found: &Found<'_>, site: &Site, others: &[Entry]) -> Entry {
    let role = match found.locator.0.iter().rfind(|step| !step.is_refinement()) {
        Some(Step::Role { role, .. }) => role.as_str(),
        _ => "",
    };
    let sought = format!("{} {role}", found.locator.hint(None).selector);
    let tag = found
        .selector
        .split([' ', '>'])
        .rev()
        .find(|part| part.chars().all(char::is_alphabetic) && !part.is_empty());
    let wordings = [found.name, Some(sought.as_str()), tag].into_iter().flatten();
    let words = wordings.map(names::words).find(|words| !words.is_empty());
    let words = words.map_or("element".into(), |words| words.join(" "));
    Entry {
        key: names::unused(&names::camel(&words), |key| {
            others.iter().any(|other| other.key == key)
        }),
        selector: found.selector.clone(),
        intent: site.intent.clone().unwrap_or(words),
        stability: stability(&found.locator),
        visual_intent: false,
    }
}
