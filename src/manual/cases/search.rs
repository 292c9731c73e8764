//! Finding cases by words: fuzzily for the console, and by SPECTRA's rules for agents.

use std::cmp::Reverse;

use super::catalogue::CaseSummary;
use super::filter::{Filter, allows};
use super::word_match;

const FIELDS: [&str; 4] = ["tag", "priority", "component", "suite"];

/// The positions of the cases that match every word, best first. `tag:x`, `priority:x`,
/// `component:x` and `suite:x` filter by the start of a value, so they work while half typed.
pub fn search(cases: &[CaseSummary], query: &str) -> Vec<usize> {
    let query = query.to_lowercase();
    let mut wanted: [Vec<&str>; 4] = Default::default();
    let mut words = Vec::new();
    for word in query.split_whitespace() {
        let term = word.split_once(':');
        match term.and_then(|(name, value)| {
            Some((FIELDS.iter().position(|field| *field == name)?, value))
        }) {
            Some((field, values)) => wanted[field].extend(values.split(',')),
            None => words.push(word),
        }
    }
    let mut found: Vec<usize> = (0..cases.len()).collect();
    for (field, values) in wanted.iter().enumerate().filter(|(_, values)| !values.is_empty()) {
        narrow(&mut found, cases, FIELDS[field], values);
    }
    if words.is_empty() {
        return found;
    }

    let texts: Vec<String> = found.iter().map(|&index| searchable(&cases[index])).collect();
    let mut totals = vec![Some(0); texts.len()];
    for word in &words {
        for (total, score) in totals.iter_mut().zip(word_match::scores(word, &texts)) {
            *total = total.zip(score).map(|(total, score)| total + u32::from(score));
        }
    }
    let scored = found.into_iter().zip(totals).filter_map(|(index, total)| Some((index, total?)));
    let mut scored: Vec<_> = scored.collect();
    scored.sort_by_key(|(_, total)| Reverse(*total));
    scored.into_iter().map(|(index, _)| index).collect()
}

fn values<'a>(case: &'a CaseSummary, field: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let (one, many): (_, &[String]) = match field {
        "tag" => (None, &case.tags),
        "priority" => (Some(case.priority.name()), &[]),
        "component" => (case.component.as_deref(), &[]),
        _ => (Some(case.key.suite.as_str()), &[]),
    };
    one.into_iter().chain(many.iter().map(String::as_str))
}

/// A complete value means only itself: `suite:pay` leaves out `payments` if `pay` exists.
fn narrow(found: &mut Vec<usize>, cases: &[CaseSummary], field: &str, wanted: &[&str]) {
    let has = |case, typed: &str, is_whole: bool| {
        values(case, field).any(|value| {
            let mut letters = value.chars().flat_map(char::to_lowercase);
            typed.chars().all(|c| letters.next() == Some(c)) && !(is_whole && letters.count() > 0)
        })
    };
    let is_whole = |typed| cases.iter().any(|case| has(case, typed, true));
    let wanted: Vec<_> = wanted.iter().map(|typed| (*typed, is_whole(typed))).collect();
    found.retain(|&index| wanted.iter().any(|(typed, whole)| has(&cases[index], typed, *whole)));
}

fn searchable(case: &CaseSummary) -> String {
    let mut text = String::with_capacity(160);
    text.extend([&case.title, " ", &case.key.suite, "/", &case.key.id]);
    text.extend(case.tags.iter().flat_map(|tag| [" ", tag]));
    text.to_lowercase()
}

#[derive(Debug)]
pub struct Found<'a> {
    /// Every match: most words matched first, then by priority, suite and id.
    pub cases: Vec<&'a CaseSummary>,
    pub warnings: Vec<String>,
}

/// Any word of the query may be part of the id, title, description or a tag. No suites means all.
pub fn find<'a>(
    cases: &'a [CaseSummary],
    query: Option<&str>,
    suites: &[String],
    filter: &Filter,
) -> Found<'a> {
    let query = query.unwrap_or_default().to_lowercase();
    let words: Vec<&str> = query.split_whitespace().collect();
    let hits = |case: &CaseSummary| {
        let description = case.description.as_deref().unwrap_or_default();
        let text = [&case.key.id, &case.title, description, &case.tags.join(" ")].join(" ");
        let text = text.to_lowercase();
        words.iter().filter(|word| text.contains(**word)).count()
    };
    let mut scored: Vec<_> = (cases.iter())
        .filter(|case| allows(suites, [&case.key.suite]) && filter.matches(case))
        .map(|case| (hits(case), case))
        .filter(|(hits, _)| *hits > 0 || words.is_empty())
        .collect();
    scored.sort_by_key(|(hits, case)| (Reverse(*hits), case.priority, &case.key));
    let known = || cases.iter().map(|case| &case.key.suite);
    let unknown = suites.iter().filter(|suite| !allows(std::slice::from_ref(suite), known()));
    Found {
        cases: scored.into_iter().map(|(_, case)| case).collect(),
        warnings: unknown.map(|suite| format!("there is no suite `{suite}`")).collect(),
    }
}
