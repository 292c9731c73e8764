//! Step definitions as TypeScript.

use std::collections::BTreeSet;

use super::action::{Action, Body, Value, Verb};
use super::context_map::{ContextMap, is_web_address};
use super::definitions::Definition;
use super::page_files::{class_of, instance_of};
use super::steps::Attachment;
use crate::base::text;
use crate::codegen::helix::names::{self, string};
use crate::codegen::helix::{File, Remainder, Role, import_path, local_name};
use crate::manual::cases::gherkin::syntax::Phase;

const CUCUMBER: &str = "@cucumber/cucumber";
const CHECKS: &str = "src/utils/checks.ts";
const TABLES: &str = "src/utils/tables.ts";
/// JavaScript's own words, and the names that the file uses.
const TAKEN_NAMES: &str = "arguments await break case catch class const continue debugger default \
    delete do else enum eval export extends false finally for function if implements import in \
    instanceof interface let new null package private protected public return static super switch \
    this throw true try typeof undefined var void while with yield environment expect table \
    docString containing dataRows part shownText";

/// Whether the verb becomes one call of `expect`, which `expectSteadily` can repeat.
fn is_assertion(verb: Verb) -> bool {
    verb.is_check()
        && !matches!(verb, Verb::IsOpen | Verb::HasAddress | Verb::ShowsTexts | Verb::HasRows)
}

/// Playwright also reads the text of an element that nobody can see.
fn must_be_shown(Action { verb, value, is_negated, .. }: &Action) -> bool {
    matches!(verb, Verb::HasText | Verb::ContainsText)
        && !is_negated
        && *value != Some(Value::Text(String::new()))
}

/// What a check for emptiness must know first: a list that is not there has no rows either.
fn presence(Action { verb, value, is_negated, .. }: &Action) -> Option<&'static str> {
    match (verb, value) {
        (Verb::HasNoRows, _) => Some("toBeAttached"),
        (Verb::HasText, Some(Value::Text(text))) if *is_negated && text.is_empty() => {
            Some("toBeVisible")
        }
        _ => None,
    }
}

fn keyword(phase: Phase) -> &'static str {
    match phase {
        Phase::Given => "Given",
        Phase::When => "When",
        Phase::Then => "Then",
    }
}

fn has_whole_address(action: &Action) -> bool {
    matches!(&action.value, Some(Value::Text(text)) if is_web_address(text))
}

/// The options of `expectOpen` and `expectAddress`, if any is set.
fn address_options(action: &Action) -> Option<&'static str> {
    match (action.is_negated, action.must_last) {
        (true, true) => Some("{ not: true, steadily: true }"),
        (true, false) => Some("{ not: true }"),
        (false, true) => Some("{ steadily: true }"),
        (false, false) => None,
    }
}

/// The call that does what the action says. `page`, `target` and `value` are TypeScript.
fn main_call(action: &Action, page: &str, target: &str, value: &str) -> String {
    let not = if action.is_negated { ".not" } else { "" };
    match action.verb {
        Verb::Open => format!("{page}.open()"),
        Verb::Visit if has_whole_address(action) => format!("this.page.goto({value})"),
        Verb::Visit => format!("this.page.goto(environment.url({value}))"),
        Verb::Reload => "this.page.reload()".into(),
        Verb::GoBack => "this.page.goBack()".into(),
        Verb::Press if action.element.is_none() => format!("this.page.keyboard.press({value})"),
        Verb::Press => format!("{target}.press({value})"),
        Verb::Click => format!("{target}.click()"),
        Verb::DoubleClick => format!("{target}.dblclick()"),
        Verb::Hover => format!("{target}.hover()"),
        Verb::Fill => format!("{target}.fill({value})"),
        Verb::Clear => format!("{target}.clear()"),
        Verb::Select => format!("{target}.selectOption({value})"),
        Verb::Pick => {
            format!("this.page.getByRole('option', {{ name: {value}, exact: true }}).click()")
        }
        Verb::Check => format!("{target}.check()"),
        Verb::Uncheck => format!("{target}.uncheck()"),
        Verb::SetChecked => format!("{target}.setChecked(isYes({value}))"),
        Verb::Upload => format!("{target}.setInputFiles({value})"),

        Verb::IsOpen => format!("{page}.expectOpen({})", address_options(action).unwrap_or("")),
        Verb::HasAddress => match address_options(action) {
            Some(options) => format!("expectAddress(this.page, {value}, {options})"),
            None => format!("expectAddress(this.page, {value})"),
        },
        Verb::UrlContains => format!("expect(this.page){not}.toHaveURL(part({value}))"),
        Verb::TitleContains => format!("expect(this.page){not}.toHaveTitle(part({value}))"),
        Verb::HasTitle => format!("expect(this.page){not}.toHaveTitle({value})"),
        Verb::ShowsText => format!("expect(shownText(this.page, {value})){not}.toBeVisible()"),
        Verb::ShowsTexts => format!("expectTexts(this.page, {value})"),
        Verb::IsVisible if action.is_negated => format!("expect({target}).toBeHidden()"),
        Verb::IsVisible => format!("expect({target}).toBeVisible()"),
        Verb::IsEnabled if action.is_negated => format!("expect({target}).toBeDisabled()"),
        Verb::IsEnabled => format!("expect({target}).toBeEnabled()"),
        Verb::IsChecked => format!("expect({target}){not}.toBeChecked()"),
        Verb::IsFocused => format!("expect({target}){not}.toBeFocused()"),
        Verb::HasText => format!("expect({target}){not}.toHaveText({value})"),
        Verb::ContainsText => {
            format!("expect({target}){not}.toContainText(...containing({value}))")
        }
        Verb::HasValue => format!("expect({target}){not}.toHaveValue({value})"),
        Verb::ContainsValue => format!("expect({target}){not}.toHaveValue(part({value}))"),
        Verb::HasChoice => {
            format!("expect({target}.locator('option:checked')){not}.toHaveText({value})")
        }
        Verb::HasNoRows => format!("expect(dataRows({target})){not}.toHaveCount(0)"),
        Verb::HasRows => format!("expectRows({target}, {value})"),
    }
}

struct Writer<'a> {
    maps: &'a [ContextMap],
    parameters: Vec<String>,
}

impl<'a> Writer<'a> {
    fn new(maps: &'a [ContextMap], definition: &Definition<'_>) -> Self {
        let mut parameters = Vec::<String>::new();
        for position in 0..definition.parameters {
            let actions = definition.body.actions();
            let user =
                actions.iter().find(|action| action.value == Some(Value::Parameter(position)));
            let name = match user.map(|action| action.element.as_deref()) {
                None => "_value",
                Some(None) => "text",
                Some(Some(key)) => ["Field", "Dropdown"]
                    .iter()
                    .find_map(|noun| key.strip_suffix(noun))
                    .unwrap_or(key),
            };
            let is_taken =
                TAKEN_NAMES.split_whitespace().any(|taken| taken == name) || name.ends_with("Page");
            let name = if is_taken { "value" } else { name };
            parameters
                .push(names::unused(name, |name| parameters.iter().any(|taken| taken == name)));
        }
        Self { maps, parameters }
    }

    fn value(&self, value: &Value) -> String {
        match value {
            Value::Text(text) => string(text),
            Value::Parameter(position) => self.parameters[*position].clone(),
            Value::Email => "environment.email".into(),
            Value::Password => "environment.password".into(),
            Value::DocString => "docString".into(),
            Value::Cell => "value".into(),
            Value::Rows => "table.raw()".into(),
        }
    }

    /// The calls to await, in order.
    fn calls(&self, action: &Action) -> Vec<String> {
        let page = action.page.map_or("this.page".into(), |page| instance_of(&self.maps[page]));
        let target = action.element.as_ref().map_or(page.clone(), |key| format!("{page}.{key}"));
        let value = action.value.as_ref().map(|value| self.value(value)).unwrap_or_default();

        let mut calls = Vec::new();
        if action.verb == Verb::Pick {
            calls.push(format!("{target}.click()"));
        }
        if let Some(matcher) = presence(action) {
            calls.push(format!("expect({target}).{matcher}()"));
        }
        if must_be_shown(action) {
            calls.push(format!("expectShown({target}, {value})"));
        }

        let call = main_call(action, &page, &target, &value);
        if action.must_last && is_assertion(action.verb) {
            calls.push(format!("expectSteadily((expect) => {call})"));
        } else {
            calls.push(call);
        }
        calls
    }

    fn statements(&self, body: &Body) -> Vec<String> {
        let pages = BTreeSet::from_iter(body.actions().iter().filter_map(|action| action.page));
        let declare = |map| format!("const {} = this.on({});", instance_of(map), class_of(map));
        let mut lines = Vec::from_iter(pages.into_iter().map(|page| declare(&self.maps[page])));
        match body {
            Body::Pending(why) => {
                lines.extend([
                    format!("// Not mapped: {}.", text::one_line(why)),
                    "return 'pending';".into(),
                ]);
            }
            Body::Actions(actions) => {
                lines.extend(
                    actions
                        .iter()
                        .flat_map(|action| self.calls(action))
                        .map(|call| format!("await {call};")),
                );
            }
            Body::Fields(fields) => {
                lines.push("await forEachField(table, {".into());
                for (name, action) in fields {
                    let is_plain =
                        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic());
                    let name = if is_plain { name.clone() } else { string(name) };
                    match &self.calls(action)[..] {
                        [call] => lines.push(format!("  {name}: (value) => {call},")),
                        calls => {
                            lines.push(format!("  {name}: async (value) => {{"));
                            lines.extend(calls.iter().map(|call| format!("    await {call};")));
                            lines.push("  },".into());
                        }
                    }
                }
                lines.push("});".into());
            }
        }
        lines
    }

    fn definition(&self, Definition { step, expression, body, .. }: &Definition<'_>) -> String {
        let is_pending = matches!(body, Body::Pending(_));
        let unused = if is_pending { "_" } else { "" };
        let mut parameters = vec!["this: AppWorld".to_owned()];
        parameters.extend(self.parameters.iter().map(|name| format!("{name}: string")));
        parameters.extend(match step.attachment {
            Attachment::None => None,
            Attachment::Table => Some(format!("{unused}table: DataTable")),
            Attachment::DocString => Some(format!("{unused}docString: string")),
        });

        let keyword = keyword(step.phase);
        let expression = string(expression);
        let head = format!("async function ({}) {{", parameters.join(", "));
        let indented = |by: &str| {
            String::from_iter(self.statements(body).iter().map(|line| format!("{by}{line}\n")))
        };
        match format!("{keyword}({expression}, {head}") {
            line if line.chars().count() <= 100 => format!("{line}\n{}}});\n", indented("  ")),
            _ => format!("{keyword}(\n  {expression},\n  {head}\n{}  }},\n);\n", indented("    ")),
        }
    }
}

/// The package or file, and the name in it, of each thing that the code of an action uses.
fn needs_of(action: &Action) -> Vec<(&'static str, &'static str)> {
    let mut needs = match action.verb {
        Verb::SetChecked => vec![(TABLES, "isYes")],
        Verb::HasAddress => vec![(CHECKS, "expectAddress")],
        Verb::HasRows => vec![(CHECKS, "expectRows")],
        Verb::HasNoRows => vec![(CHECKS, "dataRows")],
        Verb::ShowsTexts => vec![(CHECKS, "expectTexts")],
        Verb::ShowsText => vec![(CHECKS, "shownText")],
        Verb::ContainsText => vec![(CHECKS, "containing")],
        Verb::UrlContains | Verb::TitleContains | Verb::ContainsValue => vec![(CHECKS, "part")],
        _ => Vec::new(),
    };

    let visits_path = action.verb == Verb::Visit && !has_whole_address(action);
    if visits_path || matches!(action.value, Some(Value::Email | Value::Password)) {
        needs.push(("src/config/environment.ts", "environment"));
    }
    let asserts = is_assertion(action.verb);
    if (asserts && !action.must_last) || presence(action).is_some() {
        needs.push(("@playwright/test", "expect"));
    }
    if asserts && action.must_last {
        needs.push((CHECKS, "expectSteadily"));
    }
    if must_be_shown(action) {
        needs.push((CHECKS, "expectShown"));
    }
    needs
}

/// Each name that the definitions need, with its package or its file.
fn needs(definitions: &[Definition<'_>], maps: &[ContextMap]) -> BTreeSet<(String, String)> {
    let mut needs = vec![("src/test/support/world.ts", "type AppWorld")];
    let mut pages = BTreeSet::new();
    for Definition { step, body, .. } in definitions {
        needs.push((CUCUMBER, keyword(step.phase)));
        if step.attachment == Attachment::Table {
            needs.push((CUCUMBER, "type DataTable"));
        }
        if matches!(body, Body::Fields(_)) {
            needs.push((TABLES, "forEachField"));
        }
        for action in body.actions() {
            pages.extend(action.page);
            needs.extend(needs_of(action));
        }
    }

    let classes = pages
        .into_iter()
        .map(|page: usize| (Role::Page.path(&maps[page].page), class_of(&maps[page])));
    needs
        .into_iter()
        .map(|(from, name)| (from.to_owned(), name.to_owned()))
        .chain(classes)
        .collect()
}

pub fn steps_file(
    path: &str,
    definitions: &[Definition<'_>],
    maps: &[ContextMap],
    kept: Remainder,
) -> File {
    let relative =
        |from: String| if from.starts_with('@') { from } else { import_path(path, &from) };
    let needs = needs(definitions, maps).into_iter().map(|(from, name)| (relative(from), name));
    let mut imports = Vec::from_iter(needs);
    for (from, name) in kept.imports {
        if imports.iter().all(|(_, known)| local_name(known) != local_name(&name)) {
            let last = imports.iter().rposition(|(known, _)| *known == from);
            imports.insert(last.map_or(imports.len(), |at| at + 1), (from, name));
        }
    }

    let mut content = String::new();
    for group in imports.chunk_by(|(a, _), (b, _)| a == b) {
        let (from, _) = &group[0];
        let from = string(from);
        let names = Vec::from_iter(group.iter().map(|(_, name)| name.as_str())).join(", ");
        content += &match names.strip_prefix("type ").filter(|_| group.len() == 1) {
            Some(name) => format!("import type {{ {name} }} from {from};\n"),
            None => format!("import {{ {names} }} from {from};\n"),
        };
    }

    if !kept.code.is_empty() {
        content += &format!("\n{}\n", kept.code);
    }
    for definition in definitions {
        content += &format!("\n{}", Writer::new(maps, definition).definition(definition));
    }
    File { path: path.into(), content }
}
