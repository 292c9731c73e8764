//! Gherkin features as cases: one for each scenario, and for each row of an outline's examples.

pub mod syntax;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

pub use self::syntax::SyntaxError;
use self::syntax::{Block, Kind};
use super::model::{Case, Priority, Step, fill, stable_id};
use crate::base::text;

/// Backgrounds and outlines multiply, so a small file can stand for very much.
const MAX_EXPANDED_BYTES: usize = 128 << 20;

pub struct Scenario {
    pub line: usize,
    /// Without suite and path.
    pub case: Case,
}

/// A feature or a rule.
#[derive(Default, Clone, Copy)]
struct Scope<'a> {
    heading: Option<&'a Block>,
    background: Option<&'a Block>,
}

/// One row of examples, or none.
#[derive(Default)]
struct Values<'a> {
    examples: Option<&'a Block>,
    columns: &'a [String],
    row: &'a [String],
}

impl Values<'_> {
    fn fill(&self, text: &str) -> String {
        fill(text, self.columns, self.row)
    }

    fn step(&self, step: &syntax::Step) -> Step {
        let mut action = format!("{}{}", step.keyword, self.fill(&step.text));
        for row in &step.table {
            let cells =
                row.iter().map(|cell| self.fill(cell).replace('|', "\\|").replace('\n', "\\n"));
            action += &format!("\n| {} |", Vec::from_iter(cells).join(" | "));
        }
        action.extend(step.doc_string.iter().map(|text| format!("\n{}", self.fill(text))));
        Step { action, ..Step::default() }
    }
}

pub fn read(source: &str) -> Result<Vec<Scenario>, SyntaxError> {
    let blocks = syntax::parse(source)?;
    let mut scopes = [Scope::default(); 2];
    let mut scenarios = Vec::new();
    let mut ids = HashSet::new();
    let mut size = 0;
    for group in blocks.chunk_by(|_, next| next.kind == Kind::Examples) {
        let block = &group[0];
        let examples = &group[1..];
        match block.kind {
            Kind::Feature => scopes[0].heading = Some(block),
            Kind::Rule => scopes[1] = Scope { heading: Some(block), background: None },
            Kind::Background => {
                scopes[usize::from(scopes[1].heading.is_some())].background = Some(block)
            }
            Kind::Scenario | Kind::Examples => {
                let rows = examples.iter().flat_map(|block| {
                    let rows = block.table.iter().skip(1);
                    rows.map(move |row| Values {
                        examples: Some(block),
                        columns: &block.table[0],
                        row,
                    })
                });
                for values in rows.chain(examples.is_empty().then(Values::default)) {
                    let case = case(&scopes, block, &values, &mut ids);
                    size += case.steps.iter().map(|step| step.action.len() + 100).sum::<usize>();
                    if size > MAX_EXPANDED_BYTES {
                        let message = "the feature expands to more than 128 MiB, the limit".into();
                        return Err(SyntaxError { line: block.line, message });
                    }
                    scenarios.push(Scenario { line: block.line, case });
                }
            }
        }
    }
    Ok(scenarios)
}

fn case(
    scopes: &[Scope<'_>; 2],
    scenario: &Block,
    values: &Values<'_>,
    ids: &mut HashSet<String>,
) -> Case {
    let headings = || scopes.iter().filter_map(|scope| scope.heading);
    let mut case = Case { title: values.fill(&scenario.name), ..Case::default() };
    let names = headings().chain([scenario]).map(|block| block.name.as_str());
    let identity: Vec<_> = names.chain(values.row.iter().map(String::as_str)).collect();
    if scenario.name.is_empty() {
        case.title = format!("Scenario on line {}", scenario.line);
    }
    if !values.row.is_empty() && values.fill(&scenario.name) == scenario.name {
        case.title += &format!(" ({})", values.row.join(", "));
    }
    for tag in headings().chain([scenario]).chain(values.examples).flat_map(|block| &block.tags) {
        let name = tag.strip_prefix("priority:").unwrap_or(tag);
        case.priority = Priority::from_name(name).unwrap_or(case.priority);
        if !case.tags.contains(tag) {
            case.tags.push(tag.clone());
        }
    }
    let is_id =
        |tag: &&String| tag.strip_prefix("TC-").is_some_and(|number| number.parse::<u32>().is_ok());
    let tagged = scenario.tags.iter().find(is_id).map(|id| match values.row {
        [] => id.clone(),
        row => stable_id(row, |_| false).replacen("TC", id, 1),
    });
    let tagged = tagged.filter(|id| !ids.contains(id));
    case.key.id = tagged.unwrap_or_else(|| stable_id(&identity, |id| ids.contains(id)));
    ids.insert(case.key.id.clone());

    case.component = scopes[0].heading.and_then(|feature| text::non_blank(&feature.name));
    let rule = scopes[1].heading.and_then(|rule| text::non_blank(&rule.name));
    case.custom.extend(rule.map(|rule| ("rule".into(), rule.into())));
    let prose =
        headings().chain([scenario]).chain(values.examples).flat_map(|block| &block.description);
    case.description = text::non_blank(Vec::from_iter(prose.map(String::as_str)).join("\n"));
    if !scenario.steps.is_empty() {
        let background =
            scopes.iter().filter_map(|scope| scope.background).flat_map(|block| &block.steps);
        case.steps.extend(background.map(|step| Values::default().step(step)));
        case.steps.extend(scenario.steps.iter().map(|step| values.step(step)));
    }
    case
}
