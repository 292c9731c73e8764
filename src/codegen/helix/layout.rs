//! Which kind of file belongs in which folder.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const CONFIG: &str = "src/config/cucumber.config.ts";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct File {
    /// From the root, with `/`
    pub path: String,
    pub content: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Locators,
    Page,
    Steps,
    Feature,
}

impl Role {
    pub const ALL: [Self; 4] = [Self::Locators, Self::Page, Self::Steps, Self::Feature];

    pub fn folder(self) -> &'static str {
        match self {
            Self::Locators => "src/locators",
            Self::Page => "src/pages",
            Self::Steps => "src/test/steps",
            Self::Feature => "src/test/features",
        }
    }

    pub fn ending(self) -> &'static str {
        match self {
            Self::Locators => ".locators.ts",
            Self::Page => ".page.ts",
            Self::Steps => ".steps.ts",
            Self::Feature => ".feature",
        }
    }

    /// The stem may have folders in it.
    pub fn path(self, stem: &str) -> String {
        format!("{}/{stem}{}", self.folder(), self.ending())
    }

    pub fn of(file: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| file.ends_with(role.ending()))
    }
}

/// What the file `from` writes in an `import` to get the file `to`. Both are paths from the root.
pub fn import_path(from: &str, to: &str) -> String {
    let mut folders = Vec::from_iter(from.split('/'));
    folders.pop();
    let target = Vec::from_iter(to.strip_suffix(".ts").unwrap_or(to).split('/'));
    let shared =
        folders.iter().zip(&target[..target.len() - 1]).take_while(|(a, b)| a == b).count();
    let up =
        if shared == folders.len() { "./".into() } else { "../".repeat(folders.len() - shared) };
    format!("{up}{}", target[shared..].join("/"))
}
