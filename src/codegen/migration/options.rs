//! What a user chooses about a migration.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::names::named;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Conflict {
    Overwrite,
    Skip,
    #[default]
    Interactive,
}

named!(Conflict: Overwrite, Skip, Interactive);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Integration {
    Ado,
    Jira,
    #[default]
    Both,
}

named!(Integration: Ado, Jira, Both);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Feature {
    Vrt,
}

named!(Feature: Vrt);

#[derive(Default)]
pub struct Options {
    pub source: PathBuf,
    pub helix: PathBuf,
    pub is_dry_run: bool,
    pub conflict: Conflict,
    pub preserves_tree: bool,
    pub integration: Integration,
    pub features: Vec<Feature>,
}
