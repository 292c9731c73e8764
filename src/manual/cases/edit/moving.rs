//! Moving cases to another suite, with all that belongs to them or names them.

use std::collections::{HashMap, HashSet};

use super::Editor;
use crate::base::error::{Result, refuse};
use crate::base::project::SETTINGS_FILE;
use crate::manual::cases::references::Dependencies;
use crate::manual::cases::{Case, CaseKey, catalogue, images, layout, selection, suites};

/// Each moving case's new key, by its old one.
type Moves = HashMap<CaseKey, CaseKey>;

/// Returns the new keys.
pub fn move_to(editor: &mut Editor<'_>, cases: &[Case], typed: &str) -> Result<Vec<CaseKey>> {
    let ws = editor.ws;
    let suite = suites::spelled(ws, typed)?;
    let folder = ws.project().relative(&layout::cases_dir(ws.project())?.join(&suite));
    let moving = Vec::from_iter(cases.iter().filter(|case| case.key.suite != suite));
    let keys = Vec::from_iter(catalogue::summaries(ws)?.into_iter().map(|case| case.key));

    let there = keys.iter().filter(|key| key.suite == suite);
    let mut taken: HashSet<_> = there.map(|key| key.id.to_lowercase()).collect();
    if let Some(case) = moving.iter().find(|case| !taken.insert(case.key.id.to_lowercase())) {
        refuse!(
            InvalidParams,
            "{suite} would have {} twice; give one of them another id",
            case.key.id
        );
    }
    let new_key = |case: &&Case| CaseKey::new(&suite, &case.key.id);
    let moves: Moves = moving.iter().map(|case| (case.key.clone(), new_key(case))).collect();

    keep_references(editor, &keys, &moves)?;
    moving.iter().try_for_each(|case| move_files(editor, case, &folder))?;
    Ok(moving.iter().map(new_key).collect())
}

/// Spells out each dependency, and each case of a selection, that would mean another case or none.
fn keep_references(editor: &mut Editor<'_>, keys: &[CaseKey], moves: &Moves) -> Result<()> {
    let moved = |key: &CaseKey| moves.get(key).unwrap_or(key).clone();
    let before = Dependencies::new(keys);
    let after = Dependencies::new(&Vec::from_iter(keys.iter().map(moved)));
    let corrected = |old_suite: &str, new_suite: &str, reference: &str| {
        let [meant] = before.candidates(old_suite, reference)[..] else { return None };
        Some(moved(meant)).filter(|meant| after.candidates(new_suite, reference) != [meant])
    };

    let mut dependents = Vec::new();
    catalogue::for_each(editor.ws, |case| {
        dependents.extend(case.depends_on.is_some().then_some(case))
    })?;
    for case in &dependents {
        let reference = case.depends_on.as_deref().unwrap_or_default();
        if let Some(meant) = corrected(&case.key.suite, &moved(&case.key).suite, reference) {
            editor.set(case, "depends_on", meant.to_string().into())?;
        }
    }

    let project = editor.ws.project();
    if let Some(settings) = selection::readdressed(project, |address| corrected("", "", address))? {
        *editor.changes.content(project, SETTINGS_FILE)? = Some(settings.into());
    }
    Ok(())
}

fn move_files(editor: &mut Editor<'_>, case: &Case, folder: &str) -> Result<()> {
    let project = editor.ws.project();
    let (old_folder, name) = case.path.rsplit_once('/').unwrap_or(("", &case.path));
    let source = images::redirected(&editor.source(case)?, &mut |path: &str| {
        Some(path_between(folder, &format!("{old_folder}/{path}")))
    });
    *editor.changes.content(project, &case.path)? = Some(source.into());

    let recording = layout::recording_name(&project.root().join(old_folder), &case.key.id);
    for name in [name, &recording] {
        let Some(content) =
            editor.changes.content(project, &format!("{old_folder}/{name}"))?.take()
        else {
            continue;
        };
        if editor.changes.content(project, &format!("{folder}/{name}"))?.replace(content).is_some()
        {
            refuse!(
                InvalidParams,
                "there is a file {folder}/{name} already; rename one of the two"
            );
        }
    }
    Ok(())
}

/// Both are given from the project's root.
fn path_between(folder: &str, file: &str) -> String {
    let mut target = Vec::new();
    for part in file.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || target.pop_if(|last| *last != "..").is_none() {
            target.push(part);
        }
    }
    let start = Vec::from_iter(folder.split('/'));
    let shared = start.iter().zip(&target).take_while(|(one, other)| one == other).count();
    "../".repeat(start.len() - shared) + &target[shared..].join("/")
}
