//! What a run is to cover, fixed when it starts. Part of the stored format.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::base::hash::ContentHash;
use crate::base::store::journal::RunId;
use crate::manual::cases::{Case, CaseKey, Filter, Priority};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    /// `checkout`, `account+checkout` or `selection:smoke`.
    pub label: String,
    pub name: Option<String>,
    /// The user on whose machine it was started, whichever actor did it.
    pub owner: String,
    pub environment: Option<String>,
    pub build: Option<String>,
    pub configurations: Vec<String>,
    pub filter: Filter,
    pub test_ids: Vec<String>,
    pub rerun_of: Option<RunId>,
    pub charter: Option<Charter>,
    /// The entries are in the order of the queue.
    pub entries: Vec<Entry>,
}

/// Makes a run an exploratory session. Its one entry holds the notes and evidence.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Charter {
    pub mission: String,
    pub minutes: Option<u32>,
}

/// A case in one data row and one configuration: the unit that has a result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub key: CaseKey,
    pub title: String,
    pub priority: Priority,
    pub snapshot: ContentHash,
    pub step_count: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub configuration: Option<String>,
    /// The earlier entries that must pass first: every row of the case that it depends on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs: Option<Range<usize>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimated_seconds: Option<u32>,
}

/// The text that a case was edited to during its run. It holds from the retest that takes it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub title: String,
    pub snapshot: ContentHash,
    pub step_count: usize,
}

impl Entry {
    /// The case as a whole, depending on nothing.
    pub fn of(case: &Case, snapshot: ContentHash) -> Self {
        Self {
            key: case.key.clone(),
            title: case.title.clone(),
            priority: case.priority,
            snapshot,
            step_count: case.steps.len(),
            row: None,
            configuration: None,
            needs: None,
            estimated_seconds: case.estimated_seconds,
        }
    }

    /// `#2@firefox`, or nothing for a plain case.
    pub fn variant(&self) -> String {
        let row = self.row.map(|row| format!("#{row}"));
        let configuration = self.configuration.as_ref().map(|name| format!("@{name}"));
        row.into_iter().chain(configuration).collect()
    }

    /// `checkout/TC-104#2@firefox`: unique in a run, and the same in the next.
    pub fn address(&self) -> String {
        format!("{}{}", self.key, self.variant())
    }

    /// Whether an address, of which suite, row and configuration are optional, can mean this.
    pub fn answers_to(&self, address: &str) -> bool {
        self.key.answers_to(self.without_variant(address))
    }

    pub(super) fn is_in_named_suite(&self, address: &str) -> bool {
        self.key.is_in_named_suite(self.without_variant(address))
    }

    fn without_variant<'a>(&self, address: &'a str) -> &'a str {
        let address = without_suffix(address.trim(), '@', self.configuration.as_deref());
        let row = self.row.map(|row| row.to_string());
        without_suffix(address, '#', row.as_deref())
    }

    pub(super) fn revised(&self, revision: &Revision) -> Self {
        let Revision { title, snapshot, step_count } = revision.clone();
        Self { title, snapshot, step_count, ..self.clone() }
    }
}

/// Removes `mark` and `suffix`, in any letter case, from the end of an address that has them.
fn without_suffix<'a>(address: &'a str, mark: char, suffix: Option<&str>) -> &'a str {
    match (address.rsplit_once(mark), suffix) {
        (Some((head, tail)), Some(suffix)) if tail.to_lowercase() == suffix.to_lowercase() => head,
        _ => address,
    }
}

/// A case on its way into a plan.
pub struct Planned {
    pub entry: Entry,
    pub row_titles: Vec<String>,
    pub depends_on: Option<CaseKey>,
}

/// Keeps the order of `cases`, but with each after its dependencies, and repeats that for
/// each configuration. `wanted` can leave out single rows. Cycles are cut, with a warning.
pub fn arrange(
    cases: Vec<Planned>,
    configurations: &[String],
    wanted: impl Fn(&Entry) -> bool,
    warnings: &mut Vec<String>,
) -> Vec<Entry> {
    let order = dependencies_first(&cases, warnings);
    let mut configurations: Vec<_> = configurations.iter().map(Some).collect();
    if configurations.is_empty() {
        configurations.push(None);
    }
    let mut entries = Vec::with_capacity(order.len() * configurations.len());
    for configuration in configurations {
        let mut placed: HashMap<&CaseKey, Range<usize>> = HashMap::new();
        for Planned { entry: whole, row_titles, depends_on } in &order {
            let needs = depends_on.as_ref().and_then(|key| placed.get(key).cloned());
            let entry = |row: Option<usize>| Entry {
                title: row.map_or(&whole.title, |row| &row_titles[row - 1]).clone(),
                row,
                configuration: configuration.cloned(),
                needs: needs.clone().filter(|needs| !needs.is_empty()),
                ..whole.clone()
            };
            let plain = row_titles.is_empty().then_some(None);
            let rows = plain.into_iter().chain((1..=row_titles.len()).map(Some));
            let first = entries.len();
            entries.extend(rows.map(entry).filter(&wanted));
            placed.insert(&whole.key, first..entries.len());
        }
    }
    entries
}

fn dependencies_first<'a>(cases: &'a [Planned], warnings: &mut Vec<String>) -> Vec<&'a Planned> {
    let mut unplaced: HashMap<_, _> = cases.iter().map(|item| (&item.entry.key, item)).collect();
    let mut order = Vec::with_capacity(cases.len());
    for item in cases {
        let mut chain: Vec<&Planned> = Vec::new();
        let mut next = Some(&item.entry.key);
        while let Some(link) = next.and_then(|key| unplaced.remove(key)) {
            chain.push(link);
            next = link.depends_on.as_ref();
        }
        if let Some((key, last)) = next.zip(chain.last())
            && chain.iter().any(|link| link.entry.key == *key)
        {
            let last = &last.entry.key;
            warnings.push(format!("{last} and {key} are in a dependency cycle; {last} runs first"));
        }
        order.extend(chain.into_iter().rev());
    }
    order
}
