//! Gathers what a writer of tests needs to know of one source file.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;
use tree_sitter::Node;

use super::smells;
use super::style::{self, Neighbours};
use crate::analysis::sandbox::{Engine, Snippet};
use crate::automated::results::coverage::FileCoverage;
use crate::automated::results::percent;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::text;
use crate::services::syntax::{Function, Parsed, line_of};

const LISTED_FUNCTIONS: usize = 40;
const LISTED_BRANCHES: usize = 12;
const LISTED_SMELLS: usize = 20;
const EXAMPLE_BYTES: usize = 1500;
const SIGNATURE_CHARS: usize = 160;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Brief {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_file: Option<String>,
    /// This is a free name in the project's manner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_file: Option<String>,
    pub framework: String,
    /// This is the percentage of lines that are covered.
    pub coverage: Option<f64>,
    pub uncovered_lines: Option<String>,
    functions: Vec<Outline>,
    #[serde(skip_serializing_if = "Option::is_none")]
    example: Option<Example>,
    pub anti_patterns: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outline {
    name: String,
    signature: String,
    line: u32,
    complexity: usize,
    branches: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    uncovered_lines: Option<String>,
}

#[derive(Serialize)]
struct Example {
    path: String,
    beginning: String,
}

pub fn share_covered(file: &FileCoverage) -> Option<f64> {
    percent(file.lines.values().filter(|ran| **ran).count(), file.lines.len())
}

pub fn uncovered(file: &FileCoverage) -> impl Iterator<Item = u32> {
    file.lines.iter().filter(|(_, ran)| !**ran).map(|(line, _)| *line)
}

pub fn ranges(lines: impl Iterator<Item = u32>) -> String {
    crate::analysis::quality::coverage::ranges(&Vec::from_iter(lines))
}

impl Brief {
    fn new(source: &Parsed, framework: String, coverage: Option<&FileCoverage>) -> Self {
        let mut functions = Vec::from_iter(
            source.functions().iter().map(|function| Outline::of(source, function, coverage)),
        );
        functions
            .sort_by_key(|outline| outline.uncovered_lines.as_ref().is_some_and(String::is_empty));
        functions.truncate(LISTED_FUNCTIONS);
        Self {
            source_file: None,
            test_file: None,
            framework,
            coverage: coverage.and_then(share_covered),
            uncovered_lines: coverage.map(|file| ranges(uncovered(file))),
            functions,
            example: None,
            anti_patterns: smells::of(source).into_iter().take(LISTED_SMELLS).collect(),
        }
    }

    pub fn of_snippet(snippet: &Snippet) -> Self {
        Self::new(&snippet.source, snippet.convention().into(), None)
    }

    pub fn of_file(
        project: &Project,
        file: &str,
        neighbours: &Neighbours,
        coverage: Option<&FileCoverage>,
    ) -> Result<Self> {
        let source = Parsed::read(project, Path::new(file))?;
        let framework = Engine::for_file(project, file)
            .map_or_else(|error| error.message, |engine| engine.name().into());
        let mut brief = Self::new(&source, framework, coverage);
        let example = neighbours.example(project, file);
        for smell in &mut brief.anti_patterns {
            *smell = format!("{file}, {smell}");
        }

        if let Some((path, test)) = example.as_ref().filter(|(path, _)| style::is_about(path, file))
        {
            let smells = smells::of(test).into_iter().take(LISTED_SMELLS);
            brief.anti_patterns.extend(smells.map(|smell| format!("{path}, {smell}")));
        }

        let example = example.map(|(path, test)| Example {
            path,
            beginning: test.text[..test.text.floor_char_boundary(EXAMPLE_BYTES)].into(),
        });

        let test_file = style::new_test_file(
            project,
            file,
            example.as_ref().map(|example| example.path.as_str()),
        );
        Ok(Self { source_file: Some(file.into()), test_file: Some(test_file), example, ..brief })
    }

    /// Says where to begin, for each function that decides something or has not run.
    pub fn suggestions(&self) -> Vec<String> {
        let suggest = |outline: &Outline| match outline.complexity {
            1 => format!("Call `{}` with a usual input and an empty or extreme one.", outline.name),
            paths => {
                format!(
                    "Take each of the {paths} paths through `{}`, and each boundary.",
                    outline.name
                )
            }
        };
        self.functions.iter().map(suggest).collect()
    }
}

impl Outline {
    fn of(source: &Parsed, function: &Function<'_>, coverage: Option<&FileCoverage>) -> Self {
        let node = function.node;
        let lines = &function.lines;
        let end =
            node.child_by_field_name("body").map_or(node.end_byte(), |body| body.start_byte());
        let line_start = |node: Node<'_>| node.start_byte() - node.start_position().column;
        let decided = BTreeSet::from_iter(
            function.decisions.iter().map(|&decision| (line_of(decision), line_start(decision))),
        );

        let branch = |(line, start): (u32, usize)| {
            format!(
                "{line}: {}",
                text::shortened(source.text[start..].lines().next().unwrap_or_default(), 100)
            )
        };

        Self {
            name: function.name.into(),
            signature: text::shortened(&source.text[node.start_byte()..end], SIGNATURE_CHARS),
            line: *lines.start(),
            complexity: function.complexity(),
            branches: decided.into_iter().take(LISTED_BRANCHES).map(branch).collect(),
            uncovered_lines: coverage
                .map(|file| ranges(uncovered(file).filter(|line| lines.contains(line)))),
        }
    }
}

/// Returns what kinds of code are in it, which a writer must be ready for.
pub fn patterns(source: &Parsed) -> BTreeSet<&'static str> {
    let pattern = |kind: &str| match kind {
        "if" | "switch" | "match" | "ternary_expression" => Some("branching"),
        "for" | "while" => Some("loops"),
        "async" | "await" | "go" => Some("concurrency"),
        "try" | "throw" | "raise" => Some("error-handling"),
        "class" | "struct" => Some("classes"),
        "arrow_function" | "lambda" | "lambda_expression" | "func_literal" => Some("closures"),
        _ => None,
    };
    crate::services::syntax::walk(source.tree.root_node())
        .filter_map(|node| pattern(node.kind()))
        .collect()
}
