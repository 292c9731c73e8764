//! A test case. Runs keep it as JSON for good, so a new field needs a default.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::suites;
use crate::base::hash::ContentHash;
use crate::base::text::natural_order;

/// Ids repeat across suites, so only the pair names a case.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CaseKey {
    pub suite: String,
    pub id: String,
}

impl CaseKey {
    pub fn new(suite: impl Into<String>, id: impl Into<String>) -> Self {
        Self { suite: suite.into(), id: id.into() }
    }

    /// Whether `id` or `suite/id`, in any letter case, can mean this case. The suite may be any
    /// that the case lies below.
    pub fn answers_to(&self, reference: &str) -> bool {
        let (suite, id) = split_reference(reference);
        self.id.eq_ignore_ascii_case(id)
            && suite.is_none_or(|suite| suites::is_within_typed(&self.suite, suite))
    }

    /// Whether the reference names the case's own suite. Such a case is meant before those below.
    pub fn is_in_named_suite(&self, reference: &str) -> bool {
        let (suite, _) = split_reference(reference);
        suite.is_some_and(|suite| self.suite.to_lowercase() == suite.to_lowercase())
    }
}

fn split_reference(reference: &str) -> (Option<&str>, &str) {
    match reference.trim().rsplit_once('/') {
        Some((suite, id)) => (Some(suite), id),
        None => (None, reference.trim()),
    }
}

impl Ord for CaseKey {
    fn cmp(&self, other: &Self) -> Ordering {
        natural_order(&self.suite, &other.suite).then_with(|| natural_order(&self.id, &other.id))
    }
}

impl PartialOrd for CaseKey {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for CaseKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.suite, self.id)
    }
}

/// Sorts the most urgent first.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    High,
    #[default]
    Medium,
    Low,
}

impl Priority {
    pub const ALL: [Self; 3] = [Self::High, Self::Medium, Self::Low];

    pub fn name(self) -> &'static str {
        match self {
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|priority| priority.name().eq_ignore_ascii_case(name.trim()))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    /// With its continuation lines and sub-bullets.
    pub action: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    /// The name of the shared steps that it came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared: Option<String>,
}

/// Text under a heading that the format gives no meaning to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub heading: String,
    pub text: String,
}

impl Section {
    /// This heads the text that stands under `## Steps` and belongs to no step.
    pub const ABOUT_STEPS: &str = "About the steps";
}

/// Values for a case's `<name>` placeholders. A run has the case once for each row.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DataTable {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Case {
    pub key: CaseKey,
    /// From the project's root, with `/`.
    pub path: String,
    pub title: String,
    pub priority: Priority,
    pub component: Option<String>,
    pub description: Option<String>,
    pub preconditions: Option<String>,
    pub steps: Vec<Step>,
    pub expected_result: Option<String>,
    pub test_data: Option<String>,
    pub data: Option<DataTable>,
    pub other_sections: Vec<Section>,
    /// As written: `id` or `suite/id`.
    pub depends_on: Option<String>,
    pub estimated_seconds: Option<u32>,
    pub scenario_from_doc: Option<String>,
    pub tags: Vec<String>,
    pub environment: Vec<String>,
    pub source_refs: Vec<String>,
    pub related_work_items: Vec<String>,
    pub automated_by: Vec<String>,
    pub requirements: Vec<String>,
    pub criteria: Vec<String>,
    pub bugs: Vec<String>,
    /// Paths or globs of what it tests. An empty list is not stored, so older snapshots keep their hashes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub covers: Vec<String>,
    pub custom: serde_json::Map<String, serde_json::Value>,
}

/// An id for a case that has none, the same whenever `identity` is.
pub fn stable_id(identity: &[impl AsRef<str>], is_taken: impl Fn(&str) -> bool) -> String {
    let identity = Vec::from_iter(identity.iter().map(AsRef::as_ref)).join("\n");
    let mut hash = ContentHash::of(identity);
    loop {
        let [a, b, c, d, ..] = hash.0;
        let id = format!("TC-{:08}", u32::from_be_bytes([a, b, c, d]) % 100_000_000);
        if !is_taken(&id) {
            return id;
        }
        hash = ContentHash::of(hash.0);
    }
}

impl Case {
    /// The lists that have a column in an export, by their keys in the front matter.
    pub fn lists(&self) -> [(&'static str, &[String]); 8] {
        [
            ("tags", &self.tags),
            ("environment", &self.environment),
            ("source_refs", &self.source_refs),
            ("related_work_items", &self.related_work_items),
            ("automated_by", &self.automated_by),
            ("requirements", &self.requirements),
            ("criteria", &self.criteria),
            ("bugs", &self.bugs),
        ]
    }

    /// All that a tester reads under the title, as Markdown.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let before =
            [&self.description, &self.preconditions, &self.test_data].into_iter().flatten();
        let steps =
            self.steps.iter().flat_map(|step| [&step.action].into_iter().chain(&step.expected));
        let sections = self.other_sections.iter().map(|section| &section.text);
        before.chain(steps).chain(&self.expected_result).chain(sections).map(String::as_str)
    }

    pub fn row_count(&self) -> usize {
        self.data.as_ref().map_or(0, |table| table.rows.len())
    }

    /// Fills in the placeholders of a text, if the case has just one data row.
    pub fn with_cells(&self, text: &str) -> String {
        match &self.data {
            Some(DataTable { columns, rows }) if rows.len() == 1 => fill(text, columns, &rows[0]),
            _ => text.into(),
        }
    }

    /// The case as data row `number` (from 1) fills it in. Its table keeps only that row.
    pub fn for_row(&self, number: usize) -> Self {
        let mut case = self.clone();
        let Some(table) = &self.data else { return case };
        let Some(row) = number.checked_sub(1).and_then(|index| table.rows.get(index)) else {
            return case;
        };
        let steps = case.steps.iter_mut();
        let texts = steps
            .flat_map(|step| [Some(&mut step.action), step.expected.as_mut()])
            .chain([Some(&mut case.title), case.description.as_mut(), case.preconditions.as_mut()])
            .chain([case.expected_result.as_mut(), case.test_data.as_mut()])
            .chain(case.other_sections.iter_mut().map(|section| Some(&mut section.text)));
        for text in texts.flatten() {
            *text = fill(text, &table.columns, row);
        }
        case.data = Some(DataTable { columns: table.columns.clone(), rows: vec![row.clone()] });
        case
    }
}

/// One pass, so that a value which looks like a placeholder stays as it is.
pub(super) fn fill(text: &str, columns: &[String], row: &[String]) -> String {
    let mut pieces = text.split('<');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let known = piece.split_once('>').and_then(|(name, rest)| {
            let alike = || columns.iter().position(|c| c.to_lowercase() == name.to_lowercase());
            Some((row.get(columns.iter().position(|column| column == name).or_else(alike)?)?, rest))
        });
        match known {
            Some((value, rest)) => filled.extend([value, rest]),
            None => filled.extend(["<", piece]),
        }
    }
    filled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_fills_only_its_own_placeholders_once() {
        let columns = vec!["card".into(), "Result".into()];
        let case = Case {
            title: "Pay <card> in <b> < 3: <result>".into(),
            data: Some(DataTable { columns, rows: vec![vec!["<result>".into(), "ok".into()]] }),
            ..Case::default()
        };
        assert_eq!(case.for_row(1).title, "Pay <result> in <b> < 3: ok");
    }
}
