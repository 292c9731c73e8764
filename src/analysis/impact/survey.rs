//! What is known of the project's code and tests, whatever has changed.

use std::collections::{BTreeSet, HashSet};

use super::imports::{Graph, Need};
use super::sources::Sources;
use super::suite::Suite;
use crate::automated::results::history::{self, Known};
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::services::syntax;

/// Why a test's imports do not show all that it tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Opacity {
    LoadsByName,
    StartsPrograms,
    ImportsNothing,
}

pub struct Survey<'a> {
    pub sources: Sources<'a>,
    pub graph: Graph,
    pub suite: Suite,
    pub known: Vec<Known>,
    loading_by_name: HashSet<String>,
    starting_programs: HashSet<String>,
    importing_code: HashSet<String>,
}

impl<'a> Survey<'a> {
    pub fn of(ws: &'a Workspace, changed: &BTreeSet<String>) -> Result<Self> {
        let sources = Sources::read(ws.project(), changed)?;
        let graph = Graph::of(&sources);
        let known = history::known(ws)?;
        let suite = Suite::of(&sources, &graph, &known)?;

        let users_of =
            |needs: Vec<Need>| graph.users_of(needs).into_keys().map(String::from).collect();
        // An `__init__.py` is loaded also for tests that use nothing of its package.
        let is_tested = |path: &&str| !syntax::is_test_file(path) && !is_blank(&sources, path);
        Ok(Self {
            loading_by_name: users_of(vec![Need::AnyCode]),
            starting_programs: users_of(vec![Need::AnyProgram]),
            importing_code: users_of(sources.code().filter(is_tested).map(Need::file).collect()),
            sources,
            graph,
            suite,
            known,
        })
    }

    pub fn opacity_of(&self, test: &str) -> Option<Opacity> {
        if self.starting_programs.contains(test) {
            Some(Opacity::StartsPrograms)
        } else if self.loading_by_name.contains(test) {
            Some(Opacity::LoadsByName)
        } else {
            (!self.importing_code.contains(test)).then_some(Opacity::ImportsNothing)
        }
    }
}

fn is_blank(sources: &Sources<'_>, path: &str) -> bool {
    sources.texts.get(path).is_some_and(|text| text.trim().is_empty())
}
