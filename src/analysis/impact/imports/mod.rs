//! What each file of code needs. Where the code does not say, it is taken to need more.

mod compiled;
mod python;
mod script;
mod script_links;

use std::collections::{HashMap, VecDeque};

use self::compiled::{Go, Java, Rust};
use self::python::Python;
use self::script::Scripts;
pub use self::script::is_named_as_test;
use super::sources::Sources;
use crate::services::syntax::{self, Language, paths};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Need {
    File(String),
    /// The code in a folder, as Go and Python make a package of it.
    Package(String),
    /// The code in and below a folder.
    Folder(String),
    /// It loads code by a name that is only known when it runs.
    AnyCode,
    /// It starts a program or a browser, so not even coverage shows what it tests.
    AnyProgram,
    Playwright,
}

impl Need {
    pub fn file(path: &str) -> Self {
        Self::File(path.into())
    }

    fn members(&self, sources: &Sources<'_>) -> Vec<Self> {
        let is_member = |path: &&str| match self {
            Self::Package(folder) => {
                paths::folder_of(path) == folder && !path.ends_with("_test.go")
            }
            Self::Folder(folder) => paths::within(path, folder)
                .is_some_and(|inside| inside.ends_with(".rs") || !syntax::is_test_file(inside)),
            _ => false,
        };
        sources.code().filter(is_member).map(Self::file).collect()
    }
}

/// How a file comes to need another.
#[derive(Debug, Clone, Copy)]
pub struct Route<'a> {
    /// The first file on the way, unless there is none between the two.
    pub through: Option<&'a str>,
    /// How many files lie on the way, the last included.
    pub length: usize,
}

#[derive(Default)]
pub struct Graph {
    nodes: Vec<Need>,
    places: HashMap<Need, usize>,
    needs: Vec<Vec<usize>>,
    users: Vec<Vec<usize>>,
    /// Each index with all that it loads, of which its users need only a part.
    indexes: Vec<(String, Vec<Need>)>,
}

impl Graph {
    pub fn of(sources: &Sources<'_>) -> Self {
        let python = Python::of(sources);
        let scripts = Scripts::of(sources);
        let go = Go::of(sources);
        let java = Java::of(sources);
        let rust = Rust::of(sources);

        let mut graph = Self::default();
        for path in sources.code() {
            let needs = match Language::of(path.as_ref()) {
                _ if !sources.exists(path) => Vec::new(),
                _ if !sources.texts.contains_key(path) => vec![Need::AnyCode],
                Some(Language::Python) => python.needs_of(path),
                Some(Language::Go) => go.needs_of(path),
                Some(Language::Java) => java.needs_of(path),
                Some(Language::Rust) => rust.needs_of(path),
                Some(_) => scripts.needs_of(path),
                None => vec![Need::AnyCode],
            };
            graph.add(Need::file(path), needs);
            let behind = Some(scripts.behind(path)).filter(|behind| !behind.is_empty());
            graph.indexes.extend(behind.map(|behind| (path.to_owned(), behind)));
        }
        let is_group = |need: &&Need| matches!(need, Need::Package(_) | Need::Folder(_));
        for group in Vec::from_iter(graph.nodes.iter().filter(is_group).cloned()) {
            let members = group.members(sources);
            graph.add(group, members);
        }
        graph
    }

    fn place_of(&mut self, need: Need) -> usize {
        *self.places.entry(need).or_insert_with_key(|need| {
            self.nodes.push(need.clone());
            self.needs.push(Vec::new());
            self.users.push(Vec::new());
            self.nodes.len() - 1
        })
    }

    fn add(&mut self, user: Need, needs: Vec<Need>) {
        let user = self.place_of(user);
        let mut needs = Vec::from_iter(needs.into_iter().map(|need| self.place_of(need)));
        needs.sort_unstable();
        needs.dedup();
        for &need in &needs {
            self.users[need].push(user);
        }
        self.needs[user] = needs;
    }

    /// The files that need any of these, directly or not, with these themselves.
    pub fn users_of(&self, needed: impl IntoIterator<Item = Need>) -> HashMap<&str, Route<'_>> {
        self.reach(needed, &self.users)
    }

    /// Like [`Self::users_of`], with the users of every index that loads the file on their way.
    pub fn loaders_of(&self, file: &str) -> HashMap<&str, Route<'_>> {
        let mut starts = vec![Need::file(file)];
        loop {
            let users = self.users_of(starts.clone());
            let is_loaded = |need: &Need| match need {
                Need::File(path) => path == file || users.contains_key(path.as_str()),
                _ => false,
            };
            let unseen =
                self.indexes.iter().filter(|(index, _)| !starts.contains(&Need::file(index)));
            let loading = unseen.filter(|(_, behind)| behind.iter().any(is_loaded));
            let loading = Vec::from_iter(loading.map(|(index, _)| Need::file(index)));
            if loading.is_empty() {
                return users;
            }
            starts.extend(loading);
        }
    }

    /// The files that this one needs, directly or not, with itself.
    pub fn needed_by(&self, file: &str) -> impl Iterator<Item = &str> {
        self.reach([Need::file(file)], &self.needs).into_keys()
    }

    fn reach(
        &self,
        starts: impl IntoIterator<Item = Need>,
        edges: &[Vec<usize>],
    ) -> HashMap<&str, Route<'_>> {
        let starts = starts.into_iter().filter_map(|start| self.places.get(&start));
        let mut waiting =
            VecDeque::from_iter(starts.map(|&start| (start, Route { through: None, length: 0 })));
        let mut is_seen = vec![false; self.nodes.len()];
        waiting.iter().for_each(|&(start, _)| is_seen[start] = true);

        let mut reached = HashMap::new();
        while let Some((place, mut route)) = waiting.pop_front() {
            if let Need::File(path) = &self.nodes[place] {
                reached.insert(path.as_str(), route);
                let through = (route.length > 0).then_some(path.as_str());
                route = Route { through, length: route.length + 1 };
            }
            for &next in &edges[place] {
                if !std::mem::replace(&mut is_seen[next], true) {
                    waiting.push_back((next, route));
                }
            }
        }
        reached
    }
}
