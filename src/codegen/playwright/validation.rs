//! Whether a feature is fit to automate.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use crate::base::encoding;
use crate::base::project::files::MIB;
use crate::base::text;
use crate::manual::cases::gherkin::syntax::{self, Block, Kind, Phase};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Remark {
    pub line: Option<usize>,
    pub message: String,
    /// The kind of step that a scenario lacks, if that is what the remark says.
    #[serde(skip)]
    pub(super) missing_phase: Option<Phase>,
}

impl Remark {
    pub fn on_feature(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into(), missing_phase: None }
    }

    fn on_line(line: usize, message: String) -> Self {
        Self { line: Some(line), message, missing_phase: None }
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Verdict {
    pub valid: bool,
    pub scenario_count: usize,
    pub errors: Vec<Remark>,
    pub warnings: Vec<Remark>,
}

/// `given`, `when`, `then`, `and` or `but`, if the line starts with one in any letter case.
pub fn keyword(text: &str) -> Option<&'static str> {
    let first = text.split([' ', ':']).next()?;
    ["given", "when", "then", "and", "but"]
        .into_iter()
        .find(|word| word.eq_ignore_ascii_case(first))
}

impl Verdict {
    /// Parses the feature and, if that succeeds, lets `check` add its remarks.
    pub fn of(source: &str, check: impl FnOnce(&mut Self, &[Block])) -> Self {
        let mut verdict = Self::default();
        if let Some(blocks) = verdict.parse(source) {
            check(&mut verdict, &blocks);
        }
        verdict.valid = verdict.errors.is_empty();
        verdict
    }

    pub fn errors_in_words(&self) -> String {
        let told = self.errors.iter().take(10).map(|Remark { line, message, .. }| match line {
            Some(line) => format!("line {line}: {message}"),
            None => message.clone(),
        });
        Vec::from_iter(told).join("\n")
    }

    fn error(&mut self, line: usize, message: String) {
        self.errors.push(Remark::on_line(line, message));
    }

    fn warn(&mut self, line: usize, message: String) {
        self.warnings.push(Remark::on_line(line, message));
    }

    fn parse(&mut self, source: &str) -> Option<Vec<Block>> {
        if source.len() as u64 > MIB {
            self.errors.push(Remark::on_feature("the feature is larger than 1 MiB; split it"));
            return None;
        }
        let blocks = match syntax::parse(&encoding::pasted(source)) {
            Ok(blocks) => blocks,
            Err(error) => {
                self.error(error.line, error.message);
                return None;
            }
        };

        self.scenario_count = blocks.iter().filter(|block| block.kind == Kind::Scenario).count();
        if self.scenario_count == 0 {
            self.errors.push(Remark::on_feature("there is no scenario; add one"));
        }
        Some(blocks)
    }

    fn require(&mut self, scenario: &Block, phase: Phase, word: &str) {
        if !scenario.steps.iter().any(|step| step.phase == Some(phase)) {
            let name = text::shortened(&scenario.name, 60);
            let remark =
                Remark::on_line(scenario.line, format!("`{name}` has no {word} step; add one"));
            self.errors.push(Remark { missing_phase: Some(phase), ..remark });
        }
    }

    /// Each scenario needs a name of its own, a When and a Then, and an outline needs its examples.
    pub fn check_scenarios(&mut self, blocks: &[Block]) {
        let mut names = HashMap::new();
        for group in blocks.chunk_by(|_, next| next.kind == Kind::Examples) {
            let block = &group[0];
            if block.name.is_empty() && block.kind != Kind::Background {
                self.warn(block.line, "this has no name; give it one".into());
            }
            if matches!(block.kind, Kind::Scenario | Kind::Background) {
                self.check_description(block);
            }
            if block.kind != Kind::Scenario {
                continue;
            }

            if let Some(first) = names.insert(block.name.to_lowercase(), block.line) {
                self.error(block.line, format!("the scenario on line {first} has this name too"));
            }
            self.require(block, Phase::When, "When");
            self.require(block, Phase::Then, "Then");
            self.check_examples(block, &group[1..]);
        }
    }

    /// Cucumber takes a step with a miswritten keyword for a description, and passes over it.
    fn check_description(&mut self, block: &Block) {
        for line in &block.description {
            if matches!(keyword(line), Some("given" | "when" | "then")) {
                let line = text::shortened(line, 60);
                self.warn(
                    block.line,
                    format!("`{line}` is no step; write its keyword like `Given `"),
                );
            }
        }
    }

    fn check_examples(&mut self, scenario: &Block, examples: &[Block]) {
        let mut used = HashSet::new();
        let mut missing = HashSet::new();
        for (line, name) in placeholders(scenario) {
            let lacks_column =
                |block: &Block| block.table.first().is_none_or(|head| !head.contains(&name));
            let is_unfilled =
                examples.iter().any(lacks_column) || (examples.is_empty() && scenario.is_outline);
            if is_unfilled && missing.insert(name.clone()) {
                self.error(line, format!("the examples have no column `{name}`; add it"));
            }
            used.insert(name);
        }
        if scenario.is_outline && examples.is_empty() && missing.is_empty() {
            self.error(scenario.line, "the outline has no examples; add them".into());
        }

        for block in examples {
            if block.table.len() < 2 {
                self.error(block.line, "the examples have no row, so nothing runs".into());
            }
            for column in block.table.iter().take(1).flatten() {
                if !used.contains(column) {
                    self.warn(block.line, format!("no step uses the column `{column}`"));
                }
            }
        }
    }

    fn check_repetitions(&mut self, blocks: &[Block]) {
        let mut first_uses = HashMap::new();
        let mut bodies = HashMap::new();
        for block in blocks {
            let mut seen = HashMap::new();
            for step in &block.steps {
                let (first_phase, first_line) =
                    *first_uses.entry(&step.text).or_insert((step.phase, step.line));
                let acts_and_checks = first_phase != step.phase
                    && [first_phase, step.phase].contains(&Some(Phase::Then));
                if let Some(line) =
                    seen.insert((&step.text, &step.table, &step.doc_string), step.line)
                {
                    self.warn(step.line, format!("this repeats the step on line {line}"));
                } else if acts_and_checks {
                    let message = format!(
                        "line {first_line} has this text too; one definition cannot both act and \
                         check, so reword one"
                    );
                    self.error(step.line, message);
                }
            }
            if block.kind != Kind::Scenario {
                continue;
            }

            self.require(block, Phase::When, "When");
            let body = Vec::from_iter(
                block.steps.iter().map(|step| (&step.text, &step.table, &step.doc_string)),
            );
            if let Some(line) = bodies.insert(body, block.line).filter(|_| !block.is_outline) {
                self.warn(block.line, format!("the scenario on line {line} has the same steps"));
            }
        }
    }
}

/// The line and the name of each `<name>` in a scenario.
fn placeholders(scenario: &Block) -> Vec<(usize, String)> {
    let mut texts = Vec::new();
    for step in &scenario.steps {
        texts.push((step.line, &step.text));
        texts.extend(
            step.table.iter().flatten().chain(&step.doc_string).map(|text| (step.line, text)),
        );
    }
    texts.push((scenario.line, &scenario.name));

    let placeholder = lazy_regex::regex!(r"<(\w[^<>=/]*)>");
    let mut names = Vec::new();
    for (line, text) in texts {
        names.extend(placeholder.captures_iter(text).map(|found| (line, found[1].to_owned())));
    }
    names
}

pub fn check_structure(source: &str) -> Verdict {
    Verdict::of(source, |verdict, blocks| verdict.check_scenarios(blocks))
}

/// Finds repeated steps. Cucumber matches a step by its text alone, whatever its keyword.
pub fn check_steps(source: &str) -> Verdict {
    Verdict::of(source, |verdict, blocks| verdict.check_repetitions(blocks))
}
