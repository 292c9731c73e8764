//! Narrowing cases by priority, tag, component and automation.

use serde::{Deserialize, Serialize};

use super::catalogue::CaseSummary;
use super::model::Priority;
use crate::base::error::{Result, refuse};

/// A case must match every field that is set, and any one value in it. Letter case is ignored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Filter {
    pub priorities: Vec<Priority>,
    pub tags: Vec<String>,
    pub components: Vec<String>,
    pub has_automation: Option<bool>,
}

pub(super) fn is_same(a: &str, b: &str) -> bool {
    a.trim().chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

fn allows<'a>(wanted: &[String], values: impl IntoIterator<Item = &'a String>) -> bool {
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
