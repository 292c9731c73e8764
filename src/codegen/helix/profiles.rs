//! Adding a profile to Cucumber's configuration.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::members::Source;
use super::names::string;
use super::{CONFIG, Role};
use crate::base::error::{Result, refuse};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub name: String,
    /// Of its features, from the root
    pub paths: Vec<String>,
}

impl Profile {
    /// The configuration with this profile as its last. One that has the name already stays.
    pub fn appended_to(&self, config: &str) -> Result<String> {
        // This name would set the object's prototype.
        if self.name.trim().is_empty() || self.name == "__proto__" {
            refuse!(InvalidParams, "give the profile a name, such as its feature's");
        }
        let source = Source::parse(config)?;
        let paths = Vec::from_iter(self.paths.iter().map(|path| string(path))).join(", ");
        let loading = match source.object("common") {
            Some(_) => "...common".into(),
            None => format!(
                "requireModule: ['tsx/cjs'], require: ['src/test/support/**/*.ts', '{}/**/*.ts']",
                Role::Steps.folder()
            ),
        };
        let property = format!("{}: {{ {loading}, paths: [{paths}] }},", string(&self.name));
        let Some(profiles) = source.exported_object() else {
            refuse!(
                InvalidConfig,
                "{CONFIG} has a syntax error or exports no object of profiles; correct it, or add \
                 this by hand: {property}"
            );
        };
        Ok(source.with_members(profiles, [(self.name.as_str(), property)]))
    }
}
