//! The project's cases, as an import needs to know them.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::matching::{self, Traits};
use super::source::{Source, Stamp};
use crate::base::error::Result;
use crate::base::project::files;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, Case, CaseKey, CaseSummary};
use crate::manual::runs::{self, history};

/// The key under `custom` for the source's id, where the case has another here.
pub const SOURCE_ID: &str = "source_id";

#[derive(Clone)]
pub struct Known {
    pub summary: CaseSummary,
    pub stamp: Option<Stamp>,
}

/// Ids ignore letter case, and so do some file systems.
pub fn address(suite: &str, id: &str) -> String {
    format!("{suite}/{id}").to_lowercase()
}

/// Without a workspace there are none.
#[derive(Default)]
pub struct Existing<'a> {
    ws: Option<&'a Workspace>,
    by_address: HashMap<String, Known>,
    by_source: BTreeMap<Source, Vec<Known>>,
}

impl<'a> Existing<'a> {
    pub fn read(ws: &'a Workspace) -> Result<Self> {
        ws.recover_files()?;
        cases::refresh(ws)?;
        let mut existing = Self { ws: Some(ws), ..Self::default() };
        for summary in cases::summaries(ws)? {
            let path = ws.project().root().join(&summary.path);
            let file =
                (!cases::is_feature(&summary.path)).then(|| files::read_text(&path, files::MIB));
            let stamp = file.and_then(Result::ok).and_then(|file| Stamp::read(&file));
            let known = Known { summary, stamp };
            if let Some(stamp) = &known.stamp {
                existing.by_source.entry(stamp.source.clone()).or_default().push(known.clone());
            }
            let key = &known.summary.key;
            existing.by_address.insert(address(&key.suite, &key.id), known);
        }
        Ok(existing)
    }

    pub fn keys(&self) -> impl Iterator<Item = &CaseKey> {
        self.by_address.values().map(|known| &known.summary.key)
    }

    pub fn at(&self, suite: &str, id: &str) -> Option<&Known> {
        self.by_address.get(&address(suite, id))
    }

    pub fn load(&self, known: &Known) -> Result<Option<Case>> {
        Ok(self.ws.map(|ws| cases::load(ws, &known.summary.key)).transpose()?.flatten())
    }

    pub fn traits(&self, known: &Known) -> Result<Traits> {
        let case = self.load(known)?.unwrap_or_default();
        let given = case.custom.get(SOURCE_ID).and_then(|id| id.as_str());
        Ok(Traits::of(&case, &case.key.suite, given.unwrap_or(&case.key.id)))
    }

    /// The cases that earlier imports of this source have made.
    pub fn imported_from(&self, source: &Source, incoming: &[Traits]) -> Result<Vec<Known>> {
        let mut found = Vec::new();
        for (earlier, cases) in &self.by_source {
            if earlier.is_same_file(source) || self.has_moved(earlier, cases, source, incoming)? {
                found.extend_from_slice(cases);
            }
        }
        Ok(found)
    }

    /// Whether the earlier file is gone, and the incoming one has most of its cases. Under the
    /// same name their steps may have been edited; under another name, they must agree.
    fn has_moved(
        &self,
        earlier: &Source,
        cases: &[Known],
        source: &Source,
        incoming: &[Traits],
    ) -> Result<bool> {
        if self.ws.is_none_or(|ws| earlier.is_still_beside(source, ws.project())) {
            return Ok(false);
        }
        let titles = HashSet::<&String>::from_iter(incoming.iter().map(|case| &case.title));
        let has_title = |known: &&Known| titles.contains(&matching::folded(&known.summary.title));
        let namesakes = Vec::from_iter(cases.iter().filter(has_title));
        if earlier.stem() == source.stem() {
            let bodies =
                HashMap::<_, _>::from_iter(incoming.iter().map(|case| (&case.title, &case.body)));
            let mut alike = 0;
            for known in namesakes {
                let Traits { title, body, .. } = self.traits(known)?;
                let is_alike = |new: &&String| **new == body || matching::resembles(&body, new);
                alike += usize::from(bodies.get(&title).is_some_and(is_alike));
            }
            return Ok(alike * 2 > cases.len().min(incoming.len()));
        }

        let contents = incoming.iter().map(|case| (case.title.clone(), case.body.clone()));
        let contents = HashSet::<_>::from_iter(contents);
        let mut equal = 0;
        for known in namesakes {
            let Traits { title, body, .. } = self.traits(known)?;
            equal += usize::from(!body.is_empty() && contents.contains(&(title, body)));
        }
        Ok(equal * 2 > cases.len().max(incoming.len()))
    }

    /// Whether a deleted case with another title has left results under this key.
    pub fn has_anothers_history(&self, key: &CaseKey, title: &str) -> Result<bool> {
        let Some(ws) = self.ws else { return Ok(false) };
        let Some(last) = ws.store().read(|db| history::results_of(db, key, 1))?.pop() else {
            return Ok(false);
        };
        let run = runs::load(ws, last.run)?;
        let then = run.plan.entries.iter().find(|entry| entry.key == *key && entry.row.is_none());
        Ok(then.is_some_and(|entry| matching::folded(&entry.title) != matching::folded(title)))
    }
}
