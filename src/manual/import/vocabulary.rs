//! What a column's header, a label or an element's name means. The words are in config/import.toml.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::manual::cases::Priority;

/// Added to the rank of a header that is known only in part.
const BY_A_PART: usize = 1000;
const LONGEST_NAME_BYTES: usize = 120;

/// Public interface: in snake case, these are the fields of `--map`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Id,
    /// A row's number, which is the id only where there is no other.
    Number,
    Type,
    Title,
    #[serde(alias = "section")]
    Suite,
    SuitePath,
    SuiteId,
    SuiteParent,
    Priority,
    Component,
    Description,
    #[serde(alias = "precondition")]
    Preconditions,
    Postconditions,
    StepNumber,
    #[serde(alias = "step", alias = "action")]
    Steps,
    StepExpected,
    #[serde(alias = "expected_result")]
    Expected,
    StepData,
    #[serde(alias = "data")]
    TestData,
    Tags,
    Estimate,
    Requirements,
    DependsOn,
    Environment,
    SourceRefs,
    RelatedWorkItems,
    AutomatedBy,
    Criteria,
    Bugs,
    /// In testdeck's own export: what has no column of its own, as JSON.
    More,
    Result,
    Status,
    Custom,
    Ignore,
}

impl Field {
    pub fn named(name: &str) -> Result<Self, String> {
        let name = name.trim().to_lowercase().replace(['-', ' '], "_");
        serde_json::from_value(name.into())
            .map_err(|cause| crate::base::text::with_nearest_name(&cause.to_string()))
    }

    pub fn name(self) -> String {
        serde_json::to_value(self)
            .ok()
            .and_then(|name| Some(name.as_str()?.into()))
            .unwrap_or_default()
    }
}

/// A lower rank wins where a field takes one column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Meaning {
    pub field: Field,
    pub rank: usize,
}

/// The groups of `titles`, best first. A title's rank is its group's place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TitleKind {
    Title,
    Name,
    Case,
    Summary,
    CaseDescription,
    Scenario,
    Objective,
    Description,
}

impl Meaning {
    pub fn is_title(&self, kind: TitleKind) -> bool {
        self.field == Field::Title && self.rank % BY_A_PART == kind as usize
    }

    fn is_at_least(&self, kind: TitleKind) -> bool {
        self.field == Field::Title && self.rank % BY_A_PART <= kind as usize
    }

    pub fn is_a_name(&self) -> bool {
        self.is_at_least(TitleKind::Name)
    }

    pub fn is_prose(&self) -> bool {
        !self.is_at_least(TitleKind::Case)
    }

    pub fn is_more_than_a_description(&self) -> bool {
        self.is_at_least(TitleKind::Objective)
    }
}

#[derive(Default, Deserialize)]
struct Source {
    titles: HashMap<TitleKind, Vec<String>>,
    other_items: Vec<String>,
    verdicts: Vec<String>,
    bug_lists: Vec<String>,
    case_labels: Vec<String>,
    plan_sections: Vec<String>,
    priorities: HashMap<Priority, Vec<String>>,
    columns: HashMap<Field, Vec<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Word {
    OtherItem,
    Verdict,
    BugList,
    CaseLabel,
    PlanSection,
}

struct Vocabulary {
    columns: HashMap<String, Meaning>,
    priorities: HashMap<String, Priority>,
    words: Vec<(String, Word)>,
}

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let source: Source =
        toml::from_str(include_str!("../../../config/import.toml")).unwrap_or_default();
    let mut columns = HashMap::new();
    for (field, names) in source.columns {
        columns.extend(
            names.iter().zip(0..).map(|(name, rank)| (fold(name), Meaning { field, rank })),
        );
    }
    for (kind, names) in source.titles {
        let rank = kind as usize;
        columns
            .extend(names.iter().map(|name| (fold(name), Meaning { field: Field::Title, rank })));
    }
    let priorities =
        source.priorities.iter().flat_map(|(p, names)| names.iter().map(|name| (fold(name), *p)));
    let words = [
        (&source.other_items, Word::OtherItem),
        (&source.verdicts, Word::Verdict),
        (&source.bug_lists, Word::BugList),
        (&source.case_labels, Word::CaseLabel),
        (&source.plan_sections, Word::PlanSection),
    ];
    let words = words.iter().flat_map(|(names, word)| names.iter().map(|name| (fold(name), *word)));
    Vocabulary { columns, priorities: priorities.collect(), words: words.collect() }
});

/// Without letter case, accents, spaces and punctuation.
pub fn fold(name: &str) -> String {
    name.nfkd().filter(|c| c.is_alphanumeric() || *c == '#').flat_map(char::to_lowercase).collect()
}

/// The name as a whole, and nothing like it.
pub fn exact(name: &str) -> Option<Meaning> {
    (name.len() <= LONGEST_NAME_BYTES).then(|| VOCABULARY.columns.get(&fold(name)).copied())?
}

/// Also by a part, as in `Priority (H/M/L)` or a header in two languages.
pub fn meaning(name: &str) -> Option<Meaning> {
    let mut parts = name.split(['/', '(', ')', '（', '[', '\n', '|']);
    let by_part = || {
        let Meaning { field, rank } =
            parts.find_map(exact).filter(|_| name.len() <= LONGEST_NAME_BYTES)?;
        Some(Meaning { field, rank: rank + BY_A_PART })
    };
    exact(name).or_else(by_part)
}

/// `Steps: …`, with or without bold and a bullet: the label, its meaning and the rest.
pub fn labelled(line: &str) -> Option<(&str, Meaning, &str)> {
    let line = crate::manual::cases::steps::bulleted(line).unwrap_or(line).trim();
    let is_bold = line.starts_with("**") && line.ends_with("**");
    let (label, rest) = line.split_once([':', '：']).or(is_bold.then_some((line, "")))?;
    let is_open = label.starts_with(['*', '_']) && !label.ends_with(['*', '_']);
    let rest = if is_open { rest.trim_start_matches(['*', '_']) } else { rest };
    Some((label.trim_matches(['*', '_', ' ']), exact(label)?, rest.trim()))
}

/// By the whole value, else by its words, of which `1 - Low` has `Low`.
pub fn priority(value: &str) -> Option<Priority> {
    let known = |word: &str| VOCABULARY.priorities.get(&fold(word)).copied();
    let mut words: Vec<_> = value.split(|c: char| !c.is_alphanumeric()).collect();
    words.sort_by_key(|word| word.contains(|c: char| c.is_ascii_digit()));
    known(value).or_else(|| words.into_iter().find_map(known))
}

pub fn is(word: Word, text: &str) -> bool {
    let text = fold(text);
    VOCABULARY.words.iter().any(|known| known.1 == word && known.0 == text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_has_two_meanings() {
        let source: Source = toml::from_str(include_str!("../../../config/import.toml")).unwrap();
        let titles = source.titles.into_values().flatten().collect();
        for (field, names) in source.columns.iter().chain([(&Field::Title, &titles)]) {
            for name in names {
                assert_eq!(exact(name).unwrap().field, *field, "{name}");
            }
        }
    }

    #[test]
    fn headers_and_priorities_are_read_as_people_write_them() {
        for header in
            ["EXPECTED_RESULT*", "Resultat attendu", "期望结果 / Expected", "Expected (per step)"]
        {
            assert_eq!(meaning(header).unwrap().field, Field::Expected, "{header}");
        }
        let read = ["P1", "1 - Low", "Média", "whenever"].map(priority);
        assert_eq!(read, [Some(Priority::High), Some(Priority::Low), Some(Priority::Medium), None]);
    }
}
