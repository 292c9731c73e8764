//! The steps of each type of task: config/recipes.toml, and the project's own.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::WorkerType;
use crate::base::error::{Result, refuse};
use crate::base::project::Project;
use crate::base::project::settings::{parse_toml, read_toml};

const BUILT_IN: &str = include_str!("../../../config/recipes.toml");
const FILE: &str = "recipes.toml";

type Recipes = BTreeMap<String, Vec<RecipeStep>>;

/// The types of step, in recipes and in workflows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Run {
    #[serde(
        alias = "test",
        alias = "testing",
        alias = "test-execution",
        alias = "test-execute",
        alias = "test-executor",
        alias = "run-tests"
    )]
    Tests,
    #[serde(alias = "coverage-analysis", alias = "coverage-analyze", alias = "coverage-analyzer")]
    Coverage,
    LikelyFailures,
    #[serde(alias = "release-gate", alias = "quality-check")]
    Gate,
    /// The project's command that the id names.
    Command,
    /// The recipe that the id names. Only workflows have it, so no recipe can hold itself.
    #[serde(skip)]
    Task,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecipeStep {
    pub id: String,
    pub run: Run,
    #[serde(default)]
    pub worker: WorkerType,
    #[serde(default)]
    pub after: Vec<String>,
}

pub fn find(project: &Project, name: &str) -> Result<Vec<RecipeStep>> {
    let mut recipes: Recipes = parse_toml(BUILT_IN, "the built-in recipes")?;
    recipes.extend(read_toml::<Recipes>(&project.root().join(FILE))?);
    match recipes.remove(name) {
        Some(steps) => Ok(steps),
        None => refuse!(
            InvalidTaskType,
            "there is no task type `{name}`; use {}",
            Vec::from_iter(recipes.into_keys()).join(", ")
        ),
    }
}
