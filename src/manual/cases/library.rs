//! The catalogue in memory, to be searched and to find the members of selections in.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::catalogue::{self, CaseSummary};
use super::filter::Filter;
use super::references::Dependencies;
use super::search::{Hits, IndexBuilder, SearchIndex};
use super::selection::Selection;
use super::suites::is_within_typed;
use crate::base::error::Result;
use crate::base::workspace::Workspace;

#[derive(Default)]
pub struct Library {
    /// They are in the order of their keys.
    pub cases: Vec<CaseSummary>,
    /// It needs every case's text, so it is built only for the first search.
    index: OnceLock<SearchIndex>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Members {
    /// These are positions in the library, in ascending order.
    pub positions: Vec<usize>,
    /// Each names a case or suite that the selection asks for, and says why it is not there.
    pub missing: Vec<String>,
}

impl Library {
    pub fn load(ws: &Workspace) -> Result<Self> {
        Ok(Self { cases: catalogue::summaries(ws)?, index: OnceLock::new() })
    }

    /// Gives the index only if that takes no time.
    pub fn ready_index(&self) -> Option<&SearchIndex> {
        self.index.get()
    }

    pub fn index(&self, ws: &Workspace) -> Result<&SearchIndex> {
        if let Some(index) = self.ready_index() {
            return Ok(index);
        }
        let positions: HashMap<_, _> = self.cases.iter().map(|case| &case.key).zip(0..).collect();
        let mut builder = IndexBuilder::default();
        catalogue::for_each(ws, |case| {
            if let Some(position) = positions.get(&case.key) {
                builder.add(*position, &case);
            }
        })?;
        Ok(self.index.get_or_init(|| builder.finish(self.cases.len())))
    }

    /// An empty query finds every case.
    pub fn search(&self, ws: &Workspace, query: &str) -> Result<Hits> {
        if query.trim().is_empty() {
            return Ok(Hits { positions: (0..self.cases.len()).collect(), ..Hits::default() });
        }
        Ok(self.index(ws)?.search(query))
    }

    pub fn members(&self, ws: &Workspace, selection: &Selection) -> Result<Members> {
        let mut members = self.named_by(selection);
        if selection.cases.is_empty() || selection.has_conditions() {
            let hits = self.search(ws, selection.search.as_deref().unwrap_or_default())?;
            let meets_conditions = |position: &usize| {
                let case = &self.cases[*position];
                let is_in = |suite: &String| is_within_typed(&case.key.suite, suite);
                selection.filter.matches(case)
                    && (selection.suites.is_empty() || selection.suites.iter().any(is_in))
            };
            // What a release must test is never guessed.
            if hits.guessed.is_empty() {
                members.positions.extend(hits.positions.into_iter().filter(meets_conditions));
            }
            let unknown =
                hits.guessed.iter().map(|word| format!("`{word}` (no case has this word)"));
            members.missing.extend(unknown);
            members.missing.extend(
                hits.unknown_values.iter().map(|value| format!("{value} (no case has it)")),
            );
        }
        members.missing.extend(self.unknown_values(&selection.filter));
        for suite in &selection.suites {
            if !self.cases.iter().any(|case| is_within_typed(&case.key.suite, suite)) {
                members.missing.push(format!("{suite} (there is no such suite)"));
            }
        }
        members.positions.sort_unstable();
        members.positions.dedup();
        Ok(members)
    }

    /// A misspelt tag would otherwise leave its cases out without a word.
    fn unknown_values(&self, filter: &Filter) -> Vec<String> {
        let tags = filter.tags.iter().map(|tag| {
            (format!("tag {tag}"), Filter { tags: vec![tag.clone()], ..Filter::default() })
        });
        let components = filter.components.iter().map(|name| {
            (
                format!("component {name}"),
                Filter { components: vec![name.clone()], ..Filter::default() },
            )
        });
        let unknown = tags
            .chain(components)
            .filter(|(_, only)| !self.cases.iter().any(|case| only.matches(case)));
        unknown.map(|(name, _)| format!("{name} (no case has it)")).collect()
    }

    fn named_by(&self, selection: &Selection) -> Members {
        let mut members = Members::default();
        if selection.cases.is_empty() {
            return members;
        }
        let known = Dependencies::new(self.cases.iter().map(|case| &case.key));
        for address in &selection.cases {
            match known.candidates("", address)[..] {
                [key] => members
                    .positions
                    .extend(self.cases.binary_search_by_key(&key, |case| &case.key)),
                [] => members.missing.push(format!("{address} (there is no such case)")),
                _ => members.missing.push(format!("{address} (several suites have this id)")),
            }
        }
        members
    }

    pub fn at<'a>(&'a self, positions: &'a [usize]) -> impl Iterator<Item = &'a CaseSummary> {
        positions.iter().map(|position| &self.cases[*position])
    }
}
