//! Finding cases by the words of their whole text, and by the values of their fields.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use lazy_regex::regex;
use serde_json::Value;

use super::model::{Case, Priority};
use super::suites;
use super::word_match::WordList;

/// A hit in the title, address or tags outranks any in the text below them.
const HEADLINE_BONUS: u8 = 8;
/// A longer value is prose. It is found by its words.
const LONGEST_VALUE: usize = 200;
const BUILT_IN_FIELDS: [&str; 5] = ["tag", "priority", "component", "suite", "requirement"];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Hits {
    /// These are positions in the catalogue, the best match first.
    pub positions: Vec<usize>,
    /// No case has these words as they were typed, so the hits have words like them.
    pub guessed: Vec<String>,
    /// No case has these values, which are written as `field:value`.
    pub unknown_values: Vec<String>,
}

/// A case that has a word.
#[derive(Clone, Copy)]
struct Use {
    case: u32,
    is_in_headline: bool,
}

/// A typed word is compared with each distinct word once, however many cases have it.
#[derive(Default)]
pub struct SearchIndex {
    case_count: usize,
    words: WordList,
    /// The uses of all words, in the words' order.
    uses: Vec<Use>,
    /// For each word, this is its part of `uses`.
    uses_of_word: Vec<Range<usize>>,
    /// For each field and each of its values, the cases that have it.
    fields: HashMap<String, BTreeMap<String, Vec<u32>>>,
}

#[derive(Default)]
pub(super) struct IndexBuilder {
    words: HashMap<Box<str>, Vec<Use>>,
    fields: HashMap<String, BTreeMap<String, Vec<u32>>>,
}

/// Field names and values are typed without spaces: `status:in_review`.
fn as_typed(text: &str) -> String {
    text.trim().to_lowercase().replace(char::is_whitespace, "_")
}

fn values_of(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(values_of).collect(),
        Value::Object(fields) => fields.values().flat_map(values_of).collect(),
        Value::Bool(_) | Value::Number(_) => vec![value.to_string()],
    }
}

impl IndexBuilder {
    pub fn add(&mut self, position: u32, case: &Case) {
        let in_headline = Use { case: position, is_in_headline: true };
        let in_text = Use { case: position, is_in_headline: false };
        let address = case.key.to_string();
        for text in [&case.title, &address].into_iter().chain(&case.tags) {
            self.add_words(text, in_headline);
        }
        let cells = case.data.iter().flat_map(|table| table.rows.iter().flatten());
        let references = case.requirements.iter().chain(&case.bugs).chain(&case.component);
        for text in case.texts().chain(cells.chain(references).map(String::as_str)) {
            self.add_words(text, in_text);
        }

        self.add_value(position, "priority", case.priority.name());
        suites::lineage(&case.key.suite).for_each(|name| self.add_value(position, "suite", name));
        case.tags.iter().for_each(|tag| self.add_value(position, "tag", tag));
        case.component.iter().for_each(|name| self.add_value(position, "component", name));
        case.requirements.iter().for_each(|id| self.add_value(position, "requirement", id));
        for (name, value) in &case.custom {
            for value in values_of(value) {
                self.add_words(&value, in_text);
                // An import keeps the source's own word for a priority under that name.
                if !BUILT_IN_FIELDS.contains(&as_typed(name).as_str()) {
                    self.add_value(position, name, &value);
                }
            }
        }
    }

    /// Only a case's first use of a word is kept, so its headline must be added first.
    fn add_words(&mut self, text: &str, used: Use) {
        for word in text.to_lowercase().split_whitespace() {
            match self.words.get_mut(word) {
                Some(uses) if uses.last().is_some_and(|last| last.case == used.case) => {}
                Some(uses) => uses.push(used),
                None => drop(self.words.insert(word.into(), vec![used])),
            }
        }
    }

    fn add_value(&mut self, position: u32, field: &str, value: &str) {
        if value.len() <= LONGEST_VALUE {
            let values = self.fields.entry(as_typed(field)).or_default();
            values.entry(as_typed(value)).or_default().push(position);
        }
    }

    pub fn finish(mut self, case_count: usize) -> SearchIndex {
        for field in BUILT_IN_FIELDS {
            self.fields.entry(field.into()).or_default();
        }
        let mut index = SearchIndex { case_count, fields: self.fields, ..SearchIndex::default() };
        index.uses.reserve_exact(self.words.values().map(Vec::len).sum());
        for (word, uses) in self.words {
            let first = index.uses.len();
            index.words.push(&word);
            index.uses.extend(uses);
            index.uses_of_word.push(first..index.uses.len());
        }
        index
    }
}

impl SearchIndex {
    /// Finds the cases that match every word. `field:value` filters by the start of a value, so
    /// that it works while half typed, and several values of one field are alternatives.
    pub fn search(&self, query: &str) -> Hits {
        let query = query.to_lowercase();
        let mut wanted = BTreeMap::<&str, Vec<String>>::new();
        let mut words = Vec::new();
        for term in regex!(r#"(?:[^\s"]|"[^"]*"?)+"#).find_iter(&query).map(|term| term.as_str()) {
            match term.split_once(':').filter(|(field, _)| self.fields.contains_key(*field)) {
                Some((field, values)) => {
                    let values = values.split(',').map(|value| as_typed(value.trim_matches('"')));
                    wanted.entry(field).or_default().extend(values);
                }
                None => words.extend(term.split_whitespace().map(|word| word.trim_matches('"'))),
            }
        }

        let mut totals = vec![Some(0); self.case_count];
        let mut add = |scores: Vec<Option<u8>>| {
            for (total, score) in totals.iter_mut().zip(scores) {
                *total = total.zip(score).map(|(total, score)| total + u32::from(score));
            }
        };
        wanted.iter().for_each(|(field, values)| add(self.with_any_value(field, values)));
        let mut guessed = Vec::new();
        for word in words.into_iter().filter(|word| !word.is_empty()) {
            let scores = self.words.scores(word);
            guessed.extend(scores.is_guess.then(|| word.to_owned()));
            add(self.best_for_each_case(&scores.of_words));
        }

        let mut positions = Vec::from_iter((0..self.case_count).filter(|at| totals[*at].is_some()));
        positions.sort_by_key(|position| Reverse(totals[*position]));
        let terms = wanted
            .iter()
            .flat_map(|(field, values)| values.iter().map(move |value| (*field, value)));
        let unknown = terms.filter(|(field, value)| !self.knows(field, value));
        Hits {
            positions,
            guessed,
            unknown_values: unknown.map(|(field, value)| format!("{field}:{value}")).collect(),
        }
    }

    /// A priority is known even while no case has it.
    fn knows(&self, field: &str, typed: &str) -> bool {
        let values = self
            .fields
            .get(field)
            .into_iter()
            .flat_map(|values| values.range(typed.to_owned()..).next());
        (field == "priority" && Priority::from_name(typed).is_some())
            || values.into_iter().any(|(value, _)| value.starts_with(typed))
    }

    /// A complete value means only itself: `suite:pay` leaves out `payments` if `pay` exists.
    fn with_any_value(&self, field: &str, wanted: &[String]) -> Vec<Option<u8>> {
        let mut scores = vec![None; self.case_count];
        let Some(values) = self.fields.get(field) else { return scores };
        for typed in wanted {
            let begun =
                values.range(typed.clone()..).take_while(|(value, _)| value.starts_with(typed));
            let is_whole = values.contains_key(typed);
            for (_, cases) in begun.take(if is_whole { 1 } else { usize::MAX }) {
                cases.iter().for_each(|position| scores[*position as usize] = Some(0));
            }
        }
        scores
    }

    fn best_for_each_case(&self, of_words: &[(usize, u8)]) -> Vec<Option<u8>> {
        let mut best = vec![None; self.case_count];
        for (word, score) in of_words {
            for used in &self.uses[self.uses_of_word[*word].clone()] {
                let bonus = if used.is_in_headline { HEADLINE_BONUS } else { 0 };
                let best = &mut best[used.case as usize];
                *best = (*best).max(Some(score + bonus));
            }
        }
        best
    }
}
