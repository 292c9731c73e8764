//! What a user chooses about a migration.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Conflict {
    Overwrite,
    Skip,
    #[default]
    Interactive,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Integration {
    Ado,
    Jira,
    #[default]
    Both,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Feature {
    Vrt,
}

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
