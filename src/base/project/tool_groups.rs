//! The groups in which MCP tools are turned on and off.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

use crate::base::error::{Code, Error, Result, refuse};
use crate::base::names::{Named, named};
use crate::base::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    Run,
    Pair,
    Browser,
    Heal,
    Runner,
    Fleet,
    Quality,
    Memory,
    Author,
}

named!(Group: Run, Pair, Browser, Heal, Runner, Fleet, Quality, Memory, Author);

/// At least one group. It is written as `run,pair`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Vec<Group>")]
pub struct Groups(BTreeSet<Group>);

impl Groups {
    pub fn all() -> Self {
        Self(Group::VALUES.iter().copied().collect())
    }

    pub fn has(&self, group: Group) -> bool {
        self.0.contains(&group)
    }

    pub fn with(mut self, group: Group) -> Self {
        self.0.insert(group);
        self
    }
}

/// The other groups are for occasional work, and would only fill an agent's context.
impl Default for Groups {
    fn default() -> Self {
        Self([Group::Run, Group::Pair, Group::Browser, Group::Heal, Group::Runner].into())
    }
}

impl TryFrom<Vec<Group>> for Groups {
    type Error = Error;

    fn try_from(groups: Vec<Group>) -> Result<Self> {
        if groups.is_empty() {
            refuse!(InvalidParams, "name at least one group of tools");
        }
        Ok(Self(groups.into_iter().collect()))
    }
}

impl FromStr for Groups {
    type Err = Error;

    fn from_str(names: &str) -> Result<Self> {
        if names.eq_ignore_ascii_case("all") {
            return Ok(Self::all());
        }
        let parse = |name| {
            text::parse_name(name).ok_or_else(|| {
                let known = Self::all();
                Code::InvalidParams
                    .error(format!("`{name}` is no group; use `all`, or some of {known}"))
            })
        };
        names.split(',').map(parse).collect::<Result<Vec<Group>>>()?.try_into()
    }
}

impl fmt::Display for Groups {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(text::name_of)).join(","))
    }
}
