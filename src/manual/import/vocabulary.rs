//! What a column's header, a label or an element's name means. The words are in config/import.toml.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::field::Field;
use crate::manual::cases::{Priority, steps};

const WORDS: &str = include_str!("../../../config/import.toml");
/// This is added to the rank of a header that is known only in part.
const BY_A_PART: usize = 1000;
const LONGEST_NAME_BYTES: usize = 120;

/// The groups of `titles`, best first.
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

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Meaning {
    pub field: Field,
    /// A lower rank wins where a field takes one column.
    pub rank: usize,
    pub title_kind: Option<TitleKind>,
}

impl Meaning {
    /// The meaning that no other of its field outranks.
    pub fn of(field: Field) -> Self {
        let title_kind = (field == Field::Title).then_some(TitleKind::Title);
        Self { field, rank: 0, title_kind }
    }

    pub fn title(kind: TitleKind) -> Self {
        Self { field: Field::Title, rank: kind as usize, title_kind: Some(kind) }
    }

    pub fn is_title(&self, kind: TitleKind) -> bool {
        self.field == Field::Title && self.title_kind == Some(kind)
    }

    fn is_at_least(&self, kind: TitleKind) -> bool {
        self.field == Field::Title && self.title_kind.is_some_and(|own| own <= kind)
    }

    pub fn is_a_name(&self) -> bool {
        self.is_at_least(TitleKind::Name)
    }

    /// Whether it is a word such as `Summary`, which only stands in for a title.
    pub fn is_a_loose_title(&self) -> bool {
        self.field == Field::Title && !self.is_at_least(TitleKind::Case)
    }

    pub fn is_more_than_a_description(&self) -> bool {
        self.is_at_least(TitleKind::Objective)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Word {
    OtherItem,
    Verdict,
    BugList,
    CaseLabel,
    PlanSection,
}

#[derive(Default, Deserialize)]
struct WordLists {
    titles: HashMap<TitleKind, Vec<String>>,
    other_items: Vec<String>,
    verdicts: Vec<String>,
    bug_lists: Vec<String>,
    case_labels: Vec<String>,
    plan_sections: Vec<String>,
    priorities: HashMap<Priority, Vec<String>>,
    columns: HashMap<Field, Vec<String>>,
    stems: HashMap<Field, Vec<String>>,
}

/// All of its words are folded.
#[derive(Default)]
struct Vocabulary {
    columns: HashMap<String, Meaning>,
    priorities: HashMap<String, Priority>,
    words: HashMap<Word, Vec<String>>,
    stems: HashMap<Field, Vec<String>>,
}

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let lists: WordLists = toml::from_str(WORDS).unwrap_or_default();
    let folded = |names: &[String]| Vec::from_iter(names.iter().map(|name| fold(name)));
    let mut vocabulary = Vocabulary::default();

    for (field, names) in lists.columns {
        for (rank, name) in folded(&names).into_iter().enumerate() {
            vocabulary.columns.insert(name, Meaning { rank, ..Meaning::of(field) });
        }
    }
    for (kind, names) in lists.titles {
        vocabulary.columns.extend(names.iter().map(|name| (fold(name), Meaning::title(kind))));
    }
    for (priority, names) in lists.priorities {
        vocabulary.priorities.extend(names.iter().map(|name| (fold(name), priority)));
    }

    vocabulary.stems.extend(lists.stems.iter().map(|(field, stems)| (*field, folded(stems))));
    vocabulary.words.extend([
        (Word::OtherItem, folded(&lists.other_items)),
        (Word::Verdict, folded(&lists.verdicts)),
        (Word::BugList, folded(&lists.bug_lists)),
        (Word::CaseLabel, folded(&lists.case_labels)),
        (Word::PlanSection, folded(&lists.plan_sections)),
    ]);
    vocabulary
});

/// The name without letter case, accents, spaces and punctuation.
pub fn fold(name: &str) -> String {
    let counts = |letter: &char| letter.is_alphanumeric() || *letter == '#';
    name.nfkd().filter(counts).flat_map(char::to_lowercase).collect()
}

/// The folded name without its digits, which `Step 1` and `Step 2` have in common.
pub fn stem(name: &str) -> String {
    fold(name).replace(|letter: char| letter.is_ascii_digit(), "")
}

/// The meaning of the name as a whole, and of nothing like it.
pub fn exact(name: &str) -> Option<Meaning> {
    if name.len() > LONGEST_NAME_BYTES {
        return None;
    }
    VOCABULARY.columns.get(&fold(name)).copied()
}

/// The meaning of the name or of a part, as in `Priority (H/M/L)` or a header in two languages.
pub fn meaning(name: &str) -> Option<Meaning> {
    if name.len() > LONGEST_NAME_BYTES {
        return None;
    }
    let by_part = || {
        let part = name.split(['/', '(', ')', '（', '[', '\n', '|']).find_map(exact)?;
        Some(Meaning { rank: part.rank + BY_A_PART, ..part })
    };
    exact(name).or_else(by_part)
}

/// The field that a word inside the name hints at. The cells have to bear it out.
pub fn hint(name: &str) -> Option<Field> {
    if name.len() > LONGEST_NAME_BYTES {
        return None;
    }
    let name = fold(name);
    let has = |field: &Field| {
        let mut stems = VOCABULARY.stems.get(field).into_iter().flatten();
        stems.any(|stem| name.contains(stem))
    };
    // `Expected step result` is no step, and neither is `Step comment`.
    let in_order = [
        Field::Expected,
        Field::Custom,
        Field::Postconditions,
        Field::Preconditions,
        Field::TestData,
        Field::Steps,
    ];
    match in_order.into_iter().find(has)? {
        Field::Expected if has(&Field::Steps) => Some(Field::StepExpected),
        field => Some(field),
    }
}

/// A known label and the text after it, as in `Steps: …`, with or without bold and a bullet.
pub struct Labelled<'a> {
    pub meaning: Meaning,
    pub rest: &'a str,
}

pub fn labelled(line: &str) -> Option<Labelled<'_>> {
    let line = steps::bulleted(line).unwrap_or(line).trim();
    let is_bold = line.starts_with("**") && line.ends_with("**");
    let (label, rest) = line.split_once([':', '：']).or(is_bold.then_some((line, "")))?;
    let is_still_bold = label.starts_with(['*', '_']) && !label.ends_with(['*', '_']);
    let rest = if is_still_bold { rest.trim_start_matches(['*', '_']) } else { rest };
    let meaning = exact(label)?;
    Some(Labelled { meaning, rest: rest.trim() })
}

/// The text after `Expected:`, in any language that is known.
pub fn expectation(line: &str) -> Option<&str> {
    let found = labelled(line).filter(|found| found.meaning.field.is_expectation());
    steps::expectation(line).or(found.map(|found| found.rest))
}

/// The priority that the whole value names, or else one of its words: `1 - Low` is low.
pub fn priority(value: &str) -> Option<Priority> {
    let known = |word: &str| VOCABULARY.priorities.get(&fold(word)).copied();
    let mut words = Vec::from_iter(value.split(|letter: char| !letter.is_alphanumeric()));
    words.sort_by_key(|word| word.contains(|letter: char| letter.is_ascii_digit()));
    known(value).or_else(|| words.into_iter().find_map(known))
}

pub fn is(word: Word, text: &str) -> bool {
    text.len() <= LONGEST_NAME_BYTES
        && VOCABULARY.words.get(&word).is_some_and(|words| words.contains(&fold(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_has_two_meanings() {
        let lists: WordLists = toml::from_str(WORDS).unwrap();
        let titles = lists.titles.into_values().flatten().collect();
        for (field, names) in lists.columns.iter().chain([(&Field::Title, &titles)]) {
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
