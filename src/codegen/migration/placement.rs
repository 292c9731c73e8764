//! Where each file goes.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::notes::Notes;
use super::roles::{Role, Roles};
use super::spec_folders::SpecFolders;
use super::survey::Survey;
use crate::services::syntax::Language;
use crate::services::syntax::paths;

/// Files that would have had one name.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Clash {
    pub path: String,
    pub sources: Vec<String>,
    /// The path that each of the sources got.
    pub written_as: Vec<String>,
}

pub struct Moves {
    /// Every file's old and new path.
    pub paths: BTreeMap<String, String>,
    pub roles: Roles,
    pub clashes: Vec<Clash>,
    /// The way from the new root to the old.
    way_back: String,
}

pub struct Layout<'a> {
    pub specs: &'a SpecFolders,
    pub preserves_tree: bool,
    pub way_back: String,
}

impl Moves {
    pub fn plan(survey: &Survey, mut roles: Roles, layout: Layout<'_>, notes: &mut Notes) -> Self {
        roles.retain(|path, role| {
            let is_run =
                || layout.specs.folders.iter().any(|folder| paths::within(path, folder).is_some());
            let why = match survey.inner_package(path) {
                Some(package) => format!("{package} is a package of its own; migrate it by itself"),
                None if *role == Role::Spec && layout.specs.obstacle.is_none() && !is_run() => {
                    "no `testDir` includes it".into()
                }
                None => return true,
            };
            notes.add(path, format!("not moved: {why}"));
            false
        });

        let mut candidates = BTreeMap::new();
        for (path, &role) in &roles {
            match layout.specs.obstacle.as_ref().filter(|_| role == Role::Spec) {
                Some(why) => notes.add(path, format!("not moved: {why}")),
                None => {
                    candidates.insert(path.as_str(), layout.candidates(path, role, &roles));
                }
            }
        }

        let (mut paths, clashes) = assign_paths(survey, candidates);
        for file in &survey.files {
            let new = paths.get(file).cloned().or_else(|| with_its_test(file, &paths));
            paths.insert(file.clone(), new.unwrap_or_else(|| file.clone()));
        }
        Self { paths, roles, clashes, way_back: layout.way_back }
    }

    /// Where to find a file or folder afterwards, also one outside the project.
    pub fn new_path(&self, old: &str) -> String {
        match self.paths.get(old) {
            Some(new) => new.clone(),
            None if paths::within(old, "..").is_some() => paths::join(&self.way_back, old),
            None => old.into(),
        }
    }

    pub fn has_moved(&self, wanted: Role) -> bool {
        self.roles.iter().any(|(path, &role)| role == wanted && self.new_path(path) != *path)
    }
}

impl Layout<'_> {
    /// The paths that a file may have, the best first.
    fn candidates(&self, path: &str, role: Role, roles: &Roles) -> Vec<String> {
        let folder = paths::folder_of(path);
        let old_name = paths::name_of(path);
        if role == Role::Spec && self.specs.need_their_tree {
            return vec![paths::join(&self.specs.new_folder(folder), old_name)];
        }

        let peers = roles.iter().filter(|(_, other)| **other == role);
        let base = paths::common_folder(peers.map(|(peer, _)| paths::folder_of(peer)));
        let inner = paths::join(role.folder(), paths::within(folder, base).unwrap_or(folder));
        let name = role.file_name(old_name);

        // Hooks run in the order of their paths, numbered folders set one, and `@` names a tag.
        let has_meaning =
            |folder: &str| folder.starts_with(|first: char| first == '@' || first.is_ascii_digit());
        let mut peers = roles.iter().filter(|(_, other)| **other == role);
        let needs_tree = role == Role::Support
            || peers.any(|(peer, _)| paths::folder_of(peer).split('/').any(has_meaning));

        let flat = (!self.preserves_tree && !needs_tree).then(|| paths::join(role.folder(), &name));
        let others = [paths::join(&inner, &name), paths::join(&inner, old_name)];
        let mut candidates = Vec::from_iter(flat.into_iter().chain(others));
        candidates.push(paths::join(role.folder(), path));
        candidates
    }
}

/// A baseline whose path has a spec's or a feature's path in it gets the new one there.
fn with_its_test(file: &str, moved: &BTreeMap<String, String>) -> Option<String> {
    let ends = [file.find(".feature").map(|at| at + ".feature".len()), file.find("-snapshots/")];
    ends.into_iter().flatten().filter(|end| *end < file.len()).find_map(|end| {
        let mut starts =
            std::iter::once(0).chain(file[..end].match_indices('/').map(|(at, _)| at + 1));
        starts.find_map(|start| {
            Some([&file[..start], moved.get(&file[start..end])?, &file[end..]].concat())
        })
    })
}

/// What tells paths apart. Some file systems ignore letter case, and an import may leave out the
/// extension.
fn identity(path: &str) -> String {
    match Language::of(path.as_ref()) {
        Some(_) => paths::without_extension(path).to_lowercase(),
        None => path.to_lowercase(),
    }
}

/// Gives each file the first of its candidate paths that no other file has.
fn assign_paths(
    survey: &Survey,
    candidates: BTreeMap<&str, Vec<String>>,
) -> (BTreeMap<String, String>, Vec<Clash>) {
    let claim =
        |path: &str| Clash { path: path.into(), sources: Vec::new(), written_as: Vec::new() };
    let mut claims = BTreeMap::<String, Clash>::new();
    let mut taken = BTreeSet::new();
    for file in survey.files.iter().filter(|file| !candidates.contains_key(file.as_str())) {
        taken.insert(identity(file));
        claims.insert(identity(file), Clash { sources: vec![file.clone()], ..claim(file) });
    }
    for (file, all) in &candidates {
        let Some(best) = all.first() else { continue };
        claims.entry(identity(best)).or_insert_with(|| claim(best)).sources.push(file.to_string());
    }
    claims.retain(|_, claim| claim.sources.len() > 1);

    let has_clash =
        |all: &[String]| all.first().is_some_and(|best| claims.contains_key(&identity(best)));
    let mut order = Vec::from_iter(&candidates);
    order.sort_by_key(|(_, all)| has_clash(all));
    let mut assigned = BTreeMap::<String, String>::new();
    for (file, all) in order {
        // A flat name that several files want goes to none, unless the tree gives it to one anyway.
        let skipped = usize::from(all.len() > 1 && has_clash(all));
        let numbered = all.last().into_iter().flat_map(|last| {
            let folder = paths::folder_of(last);
            let name = paths::name_of(last);
            (2..).map(move |number| format!("{folder}/{number}/{name}"))
        });
        let mut choices = all.iter().skip(skipped).cloned().chain(numbered);
        if let Some(new) = choices.find(|choice| taken.insert(identity(choice))) {
            assigned.insert(file.to_string(), new);
        }
    }

    let mut clashes = Vec::from_iter(claims.into_values());
    for clash in &mut clashes {
        let new_paths = clash.sources.iter().map(|source| assigned.get(source).unwrap_or(source));
        clash.written_as = new_paths.cloned().collect();
    }
    (assigned, clashes)
}
