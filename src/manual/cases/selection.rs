//! Saved selections: named sets of cases, with how and by whom they are to be run.

use std::collections::BTreeMap;

use serde::Serialize;
use toml_edit::{Array, DocumentMut, Item, Table, TableLike};

use super::filter::{Filter, is_same, parse_priorities};
use super::model::CaseKey;
use super::spectra_config;
use crate::base::error::{Code, Result, refuse};
use crate::base::project::settings::{self, Assignees, SelectionSettings, Settings};
use crate::base::project::{Project, SETTINGS_FILE, files};
use crate::base::text;
use crate::base::workspace::Workspace;

const MAX_NAME_CHARS: usize = 100;
/// A longer list is written with an item on each line, which reads and merges better in git.
const ITEMS_ON_ONE_LINE: usize = 3;

/// It holds the cases that it names, and those that meet all of its conditions. One that has
/// neither holds every case.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Selection {
    pub name: String,
    pub description: Option<String>,
    pub filter: Filter,
    pub suites: Vec<String>,
    pub search: Option<String>,
    pub cases: Vec<String>,
    pub configurations: Vec<String>,
    pub assignees: Assignees,
}

impl Selection {
    pub(super) fn has_conditions(&self) -> bool {
        !self.filter.is_empty() || !self.suites.is_empty() || self.search.is_some()
    }
}

/// Of two selections with one name, that in `testdeck.toml` holds.
fn saved(ws: &Workspace) -> Result<BTreeMap<String, SelectionSettings>> {
    let mut all = ws.project().settings().selections.clone();
    for (name, saved) in spectra_config::selections(ws.project())? {
        all.entry(name).or_insert(SelectionSettings {
            description: saved.description,
            tags: saved.tags.unwrap_or_default(),
            priorities: saved.priorities.unwrap_or_default(),
            components: saved.components.unwrap_or_default(),
            has_automation: saved.has_automation,
            ..SelectionSettings::default()
        });
    }
    Ok(all)
}

fn checked((name, saved): (String, SelectionSettings)) -> Result<Selection> {
    let priorities = parse_priorities(&saved.priorities)
        .map_err(|cause| Code::InvalidConfig.error(format!("selection `{name}`: {cause}")))?;
    let SelectionSettings { tags, components, has_automation, .. } = saved;
    Ok(Selection {
        name,
        description: saved.description,
        filter: Filter { priorities, tags, components, has_automation },
        suites: saved.suites,
        search: saved.search.and_then(text::non_blank),
        cases: saved.cases,
        configurations: saved.configurations,
        assignees: saved.assignees,
    })
}

pub fn selections(ws: &Workspace) -> Result<Vec<Selection>> {
    saved(ws)?.into_iter().map(checked).collect()
}

pub fn selection(ws: &Workspace, name: &str) -> Result<Selection> {
    let all = saved(ws)?;
    let found = all.get_key_value(name).or_else(|| all.iter().find(|(own, _)| is_same(name, own)));
    if let Some((name, saved)) = found {
        return checked((name.clone(), saved.clone()));
    }
    let hint = match text::nearest(name, all.keys().map(String::as_str)) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("add [selections.{name}] to testdeck.toml"),
    };
    refuse!(SelectionNotFound, "there is no selection `{name}`; {hint}")
}

fn list<T: AsRef<str>>(items: &[T]) -> Option<Item> {
    let mut array = Array::from_iter(items.iter().map(AsRef::as_ref));
    if items.len() > ITEMS_ON_ONE_LINE {
        array.iter_mut().for_each(|item| item.decor_mut().set_prefix("\n    "));
        array.set_trailing_comma(true);
        array.set_trailing("\n");
    }
    (!items.is_empty()).then(|| array.into())
}

fn assignees_item(assignees: &Assignees) -> Option<Item> {
    match assignees {
        Assignees::Sharing(people) => list(people),
        Assignees::Each(work) => {
            let lists =
                work.iter().filter_map(|(person, addresses)| Some((person, list(addresses)?)));
            Some(Table::from_iter(lists).into())
        }
    }
}

fn table_in<'a>(outer: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike> {
    let mut empty = Table::new();
    empty.set_implicit(true);
    let table = outer.entry(key).or_insert(empty.into()).as_table_like_mut();
    table
        .ok_or_else(|| Code::InvalidConfig.error(format!("`{key}` in {SETTINGS_FILE} is no table")))
}

/// Gives the text of the settings after the change, with their comments and layout kept.
fn edited_settings(
    project: &Project,
    change: impl FnOnce(&mut Table) -> Result<()>,
) -> Result<String> {
    let path = project.root().join(SETTINGS_FILE);
    let source =
        if path.exists() { files::read_text(&path, settings::MAX_BYTES)? } else { String::new() };
    settings::parse_toml::<Settings>(&source, SETTINGS_FILE)?;
    let parsed = source.parse::<DocumentMut>();
    let mut document = parsed.map_err(|cause| Code::InvalidConfig.error(cause.to_string()))?;
    change(document.as_table_mut())?;

    let line_end = if source.contains("\r\n") { "\r\n" } else { "\n" };
    let edited = document.to_string().replace("\r\n", "\n").replace('\n', line_end);
    if edited.len() as u64 > settings::MAX_BYTES {
        refuse!(LimitExceeded, "{SETTINGS_FILE} would be too large; save a folder or a search");
    }
    settings::parse_toml::<Settings>(&edited, SETTINGS_FILE)?;
    Ok(edited)
}

fn edit_settings(project: &Project, change: impl FnOnce(&mut Table) -> Result<()>) -> Result<()> {
    let edited = edited_settings(project, change)?;
    files::write_atomically(&project.confine(SETTINGS_FILE.as_ref())?, edited)
}

/// Writes the selection into `testdeck.toml`, in place of one of the same name.
pub fn save_selection(ws: &Workspace, new: &Selection) -> Result<()> {
    let typed = text::one_line(&new.name);
    if !(1..=MAX_NAME_CHARS).contains(&typed.chars().count()) {
        refuse!(InvalidParams, "a selection needs a name of at most {MAX_NAME_CHARS} characters");
    }
    let name = saved(ws)?.into_keys().find(|known| is_same(&typed, known)).unwrap_or(typed);
    let priorities = Vec::from_iter(new.filter.priorities.iter().map(|priority| priority.name()));
    let fields = [
        ("suites", list(&new.suites)),
        ("search", new.search.as_ref().map(toml_edit::value)),
        ("priorities", list(&priorities)),
        ("tags", list(&new.filter.tags)),
        ("components", list(&new.filter.components)),
        ("has_automation", new.filter.has_automation.map(toml_edit::value)),
        ("cases", list(&new.cases)),
        ("configurations", list(&new.configurations)),
        ("assignees", assignees_item(&new.assignees)),
    ];
    edit_settings(ws.project(), |settings| {
        let table = table_in(table_in(settings, "selections")?, &name)?;
        if let Some(description) = &new.description {
            table.entry("description").or_insert(toml_edit::value(description));
        }
        for (key, item) in fields {
            match item {
                Some(item) => table.insert(key, item),
                None => table.remove(key),
            };
        }
        // A table without keys would not be written at all.
        if table.is_empty() {
            table.insert("description", toml_edit::value("Every case"));
        }
        Ok(())
    })
}

/// Makes the selection what the gate asks for.
pub fn make_gate_scope(ws: &Workspace, name: &str) -> Result<()> {
    let name = selection(ws, name)?.name;
    edit_settings(ws.project(), |settings| {
        table_in(settings, "gate")?.insert("scope", toml_edit::value(name));
        Ok(())
    })
}

/// Gives the settings with the selections' addresses following cases that move, if any has to.
pub(super) fn readdressed(
    project: &Project,
    new_key: impl Fn(&str) -> Option<CaseKey>,
) -> Result<Option<String>> {
    let mut has_changed = false;
    let mut follow = |item: &mut Item| {
        for address in item.as_array_mut().into_iter().flat_map(Array::iter_mut) {
            let Some(key) = address.as_str().and_then(&new_key) else { continue };
            let decor = address.decor().clone();
            *address = key.to_string().into();
            *address.decor_mut() = decor;
            has_changed = true;
        }
    };
    let edited = edited_settings(project, |settings| {
        let saved = table_in(settings, "selections")?.iter_mut();
        for selection in saved.filter_map(|(_, selection)| selection.as_table_like_mut()) {
            selection.get_mut("cases").into_iter().for_each(&mut follow);
            let people = selection.get_mut("assignees").and_then(Item::as_table_like_mut);
            people.into_iter().flat_map(TableLike::iter_mut).for_each(|(_, work)| follow(work));
        }
        Ok(())
    })?;
    Ok(has_changed.then_some(edited))
}
