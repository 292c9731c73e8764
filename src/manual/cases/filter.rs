//! Filters, and the named ones that a project saves.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::catalogue::CaseSummary;
use super::model::Priority;
use super::spectra_config;
use crate::base::error::{Code, Result, refuse};
use crate::base::project::settings::SelectionSettings;
use crate::base::text;
use crate::base::workspace::Workspace;

/// A case must match every field that is set, and any one value in it. Letter case is ignored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Filter {
    pub priorities: Vec<Priority>,
    pub tags: Vec<String>,
    pub components: Vec<String>,
    pub has_automation: Option<bool>,
}

fn is_same(a: &str, b: &str) -> bool {
    a.trim().chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

pub(super) fn allows<'a>(wanted: &[String], values: impl IntoIterator<Item = &'a String>) -> bool {
    wanted.is_empty()
        || values.into_iter().any(|value| wanted.iter().any(|one| is_same(one, value)))
}

impl Filter {
    pub fn matches(&self, case: &CaseSummary) -> bool {
        (self.priorities.is_empty() || self.priorities.contains(&case.priority))
            && allows(&self.tags, &case.tags)
            && allows(&self.components, &case.component)
            && self.has_automation.is_none_or(|wanted| wanted == case.has_automation)
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

pub fn parse_priorities(names: &[String]) -> Result<Vec<Priority>> {
    let parse = |name: &String| match Priority::from_name(name) {
        Some(priority) => Ok(priority),
        None => refuse!(InvalidParams, "`{name}` is not a priority; use high, medium or low"),
    };
    names.iter().map(parse).collect()
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Selection {
    pub name: String,
    pub description: Option<String>,
    pub filter: Filter,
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
        });
    }
    Ok(all)
}

fn checked((name, saved): (String, SelectionSettings)) -> Result<Selection> {
    let SelectionSettings { description, tags, priorities, components, has_automation } = saved;
    let priorities = parse_priorities(&priorities)
        .map_err(|cause| Code::InvalidConfig.error(format!("selection `{name}`: {cause}")))?;
    let filter = Filter { priorities, tags, components, has_automation };
    Ok(Selection { name, description, filter })
}

pub fn selections(ws: &Workspace) -> Result<Vec<Selection>> {
    saved(ws)?.into_iter().map(checked).collect()
}

pub fn selection(ws: &Workspace, name: &str) -> Result<Selection> {
    let all = saved(ws)?;
    let found = all.get_key_value(name).or_else(|| all.iter().find(|(n, _)| is_same(name, n)));
    if let Some((name, saved)) = found {
        return checked((name.clone(), saved.clone()));
    }
    let hint = match text::nearest(name, all.keys().map(String::as_str)) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("add [selections.{name}] to testdeck.toml"),
    };
    refuse!(SelectionNotFound, "there is no selection `{name}`; {hint}")
}
