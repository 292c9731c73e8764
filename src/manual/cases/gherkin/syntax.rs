//! Gherkin's grammar: from lines to a flat list of the feature's blocks.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::services::formats::markdown;

#[derive(Deserialize)]
struct Dialect {
    feature: Vec<String>,
    rule: Vec<String>,
    background: Vec<String>,
    scenario: Vec<String>,
    examples: Vec<String>,
    step: Vec<String>,
    /// Those of `scenario` and `step` that have a narrower meaning.
    outline: Vec<String>,
    given: Vec<String>,
    when: Vec<String>,
    then: Vec<String>,
}

static DIALECTS: LazyLock<HashMap<String, Dialect>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../../assets/gherkin/keywords.json"))
        .unwrap_or_default()
});

#[derive(Debug, Clone, PartialEq)]
pub struct SyntaxError {
    pub line: usize,
    pub message: String,
}

fn fail<T>(line: usize, message: impl Into<String>) -> Result<T, SyntaxError> {
    Err(SyntaxError { line, message: message.into() })
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Feature,
    Rule,
    Background,
    Scenario,
    Examples,
}

pub type Table = Vec<Vec<String>>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Phase {
    Given,
    When,
    Then,
}

#[derive(Default)]
pub struct Step {
    pub line: usize,
    /// Of `And` and `But`, that of the step before.
    pub phase: Option<Phase>,
    pub keyword: String,
    pub text: String,
    pub table: Table,
    pub doc_string: Option<String>,
}

pub struct Block {
    pub kind: Kind,
    pub line: usize,
    pub name: String,
    pub is_outline: bool,
    pub tags: Vec<String>,
    pub description: Vec<String>,
    pub steps: Vec<Step>,
    /// Of Examples.
    pub table: Table,
}

impl Block {
    fn is_in_description(&self) -> bool {
        self.steps.is_empty() && self.table.is_empty()
    }
}

impl Dialect {
    /// The block that the line opens, if that may follow `previous`.
    fn opening<'a>(&self, text: &'a str, previous: Option<Kind>) -> Option<(Kind, &'a str)> {
        let (keyword, name) = text.split_once(':')?;
        let kinds = [
            (Kind::Feature, &self.feature, previous.is_none()),
            (Kind::Rule, &self.rule, previous.is_some()),
            (
                Kind::Background,
                &self.background,
                matches!(previous, Some(Kind::Feature | Kind::Rule)),
            ),
            (
                Kind::Examples,
                &self.examples,
                matches!(previous, Some(Kind::Scenario | Kind::Examples)),
            ),
            (Kind::Scenario, &self.scenario, previous.is_some()),
        ];
        let mut allowed = kinds.into_iter().filter(|(_, _, may_follow)| *may_follow);
        let (kind, ..) =
            allowed.find(|(_, known, _)| known.iter().any(|known| known == keyword))?;
        Some((kind, name.trim()))
    }

    /// One keyword can be the start of another.
    fn step(&self, text: &str) -> Option<Step> {
        let keyword = self
            .step
            .iter()
            .filter(|keyword| text.starts_with(*keyword))
            .max_by_key(|keyword| keyword.len())?;
        let phases =
            [(Phase::When, &self.when), (Phase::Then, &self.then), (Phase::Given, &self.given)];
        Some(Step {
            phase: phases
                .into_iter()
                .find(|(_, known)| known.contains(keyword))
                .map(|found| found.0),
            keyword: keyword.clone(),
            text: text[keyword.len()..].trim().into(),
            ..Step::default()
        })
    }
}

fn language(comment: &str) -> Option<&str> {
    let name = comment.trim_start().strip_prefix("language")?.trim_start().strip_prefix(':')?;
    Some(name.trim()).filter(|name| !name.contains(' '))
}

fn tags(text: &str, line: usize) -> Result<Vec<String>, SyntaxError> {
    let uncommented = text.split(" #").next().unwrap_or(text);
    let tags: Vec<_> =
        uncommented.split('@').map(str::trim).filter(|tag| !tag.is_empty()).collect();
    if let Some(tag) = tags.iter().find(|tag| tag.contains(char::is_whitespace)) {
        return fail(line, format!("the tag `@{tag}` has a space in it"));
    }
    Ok(tags.into_iter().map(Into::into).collect())
}

/// What follows the last `|` is no cell.
fn cells(row: &str) -> Vec<String> {
    let mut cells = Vec::new();
    let mut cell = String::new();
    let mut chars = row.chars().skip(1);
    while let Some(c) = chars.next() {
        match c {
            '|' => {
                let is_padding = |c: char| c.is_whitespace() && c != '\n';
                cells.push(std::mem::take(&mut cell).trim_matches(is_padding).to_owned());
            }
            '\\' => match chars.next() {
                Some('n') => cell.push('\n'),
                Some(escaped @ ('|' | '\\')) => cell.push(escaped),
                other => cell.extend(['\\'].into_iter().chain(other)),
            },
            c => cell.push(c),
        }
    }
    cells
}

fn add_row(table: &mut Table, text: &str, line: usize) -> Result<(), SyntaxError> {
    let row = cells(text);
    if let Some(width) = table.first().map(Vec::len).filter(|&width| width != row.len()) {
        return fail(
            line,
            format!("the row has {} cells, and the table's first has {width}", row.len()),
        );
    }
    table.push(row);
    Ok(())
}

fn doc_string<'a>(
    opening: &markdown::Line<'_>,
    fence: &str,
    lines: &mut impl Iterator<Item = markdown::Line<'a>>,
) -> Result<String, SyntaxError> {
    let margin = opening.text.chars().take_while(|c| c.is_whitespace()).count();
    let escaped: String = fence.chars().flat_map(|c| ['\\', c]).collect();
    let mut content = Vec::new();
    for line in lines {
        if line.text.trim_start().starts_with(fence) {
            return Ok(content.join("\n"));
        }
        let indent = line.text.chars().take_while(|c| c.is_whitespace()).count().min(margin);
        content.push(String::from_iter(line.text.chars().skip(indent)).replace(&escaped, fence));
    }
    fail(opening.number, format!("the {fence} that opens here is never closed"))
}

/// Takes a line that opens no block. `step` is what it would be in a block that has steps.
fn add_to_block<'a>(
    block: &mut Block,
    step: Option<Step>,
    line: &markdown::Line<'_>,
    later_lines: &mut impl Iterator<Item = markdown::Line<'a>>,
) -> Result<(), SyntaxError> {
    let text = line.text.trim_start();
    let number = line.number;
    let fence = ["\"\"\"", "```"].into_iter().find(|fence| text.starts_with(fence));
    let has_steps = matches!(block.kind, Kind::Background | Kind::Scenario);
    let is_in_description = block.is_in_description();

    match (step.filter(|_| has_steps), block.steps.last_mut(), fence) {
        (Some(step), last, _) => {
            let phase = step.phase.or(last.and_then(|last| last.phase));
            block.steps.push(Step { line: number, phase, ..step });
        }
        (_, Some(step), _) if text.starts_with('|') => add_row(&mut step.table, text, number)?,
        (_, Some(step), Some(fence)) if step.doc_string.is_none() => {
            step.doc_string = Some(doc_string(line, fence, later_lines)?);
        }
        _ if block.kind == Kind::Examples && text.starts_with('|') => {
            add_row(&mut block.table, text, number)?;
        }
        _ if is_in_description => block.description.push(text.into()),
        _ => {
            let message = format!("`{text}` is no step, table row or keyword that can stand here");
            return fail(number, message);
        }
    }
    Ok(())
}

pub fn parse(source: &str) -> Result<Vec<Block>, SyntaxError> {
    let dialect = |name: &str, line| match DIALECTS.get(name) {
        Some(dialect) => Ok(dialect),
        None => fail(line, format!("`{name}` is not one of Gherkin's languages")),
    };
    let mut words = dialect("en", 1)?;
    let mut blocks: Vec<Block> = Vec::new();
    let mut waiting_tags: Option<(usize, Vec<String>)> = None;

    // Text copied from a web page has no-break spaces after its keywords.
    let source = source.replace('\u{a0}', " ");
    let mut lines = markdown::lines(&source).into_iter();
    while let Some(line) = lines.next() {
        let text = line.text.trim_start();
        let number = line.number;
        if let Some(comment) = text.strip_prefix('#') {
            if let Some(name) = language(comment).filter(|_| blocks.is_empty()) {
                words = dialect(name, number)?;
            }
        } else if text.starts_with('@') {
            waiting_tags.get_or_insert((number, Vec::new())).1.extend(tags(text, number)?);
        } else if let Some((kind, name)) =
            words.opening(text, blocks.last().map(|block| block.kind))
        {
            let tags = waiting_tags.take_if(|_| kind != Kind::Background).unwrap_or_default().1;
            blocks.push(Block {
                kind,
                line: number,
                name: name.into(),
                is_outline: words.outline.iter().any(|word| text.split(':').next() == Some(word)),
                tags,
                description: Vec::new(),
                steps: Vec::new(),
                table: Table::new(),
            });
        } else if text.is_empty() {
        } else if waiting_tags.is_some() {
            break;
        } else if let Some(block) = blocks.last_mut() {
            add_to_block(block, words.step(text), &line, &mut lines)?;
        } else {
            return fail(
                number,
                format!("`{text}` comes before the feature, or lacks a `# language:` line"),
            );
        }
    }

    match waiting_tags {
        Some((line, _)) => fail(line, "no feature, rule, scenario or examples follow these tags"),
        None => Ok(blocks),
    }
}
