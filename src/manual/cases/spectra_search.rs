//! Finding cases by SPECTRA's rules, for agents.

use std::cmp::Reverse;

use super::catalogue::CaseSummary;
use super::filter::Filter;
use super::suites::is_within_typed;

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
        .filter(|case| {
            suites.is_empty() || suites.iter().any(|suite| is_within_typed(&case.key.suite, suite))
        })
        .filter(|case| filter.matches(case))
        .map(|case| (hits(case), case))
        .filter(|(hits, _)| *hits > 0 || words.is_empty())
        .collect();
    scored.sort_by_key(|(hits, case)| (Reverse(*hits), case.priority, &case.key));
    let is_known = |suite: &str| cases.iter().any(|case| is_within_typed(&case.key.suite, suite));
    let unknown = suites.iter().filter(|suite| !is_known(suite));
    Found {
        cases: scored.into_iter().map(|(_, case)| case).collect(),
        warnings: unknown.map(|suite| format!("there is no suite `{suite}`")).collect(),
    }
}
