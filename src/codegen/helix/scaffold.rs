//! The files that every project needs once, and how many of them a folder has.

use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde::Serialize;
use serde_json::{Map, Value};

use super::{File, Helix, Role};
use crate::base::error::{Code, Error, Result};

const PACKAGE: &str = "package.json";
/// What to run, in this order, once the scaffold is written.
pub const SETUP_COMMANDS: &[&str] =
    &["npm install", "npx playwright install chromium", "npm run typecheck", "npm run test:heal"];

macro_rules! embedded {
    ($($path:literal,)+) => {
        [$(($path, include_str!(concat!("../../../assets/helix/", $path)))),+]
    };
}

const TEMPLATES: [(&str, &str); 12] = embedded![
    "package.json",
    "tsconfig.json",
    "cucumber.cjs",
    "src/config/cucumber.config.ts",
    "src/config/environment.ts",
    "src/test/support/hooks.ts",
    "src/test/support/parameters.ts",
    "src/test/support/world.ts",
    "src/utils/checks.ts",
    "src/utils/locators/entry.ts",
    "src/utils/page-object.ts",
    "src/utils/tables.ts",
];

/// The files of a new project.
pub fn scaffold() -> Vec<File> {
    TEMPLATES.map(|(path, content)| File { path: path.into(), content: content.into() }).into()
}

/// A `package.json` with the scaffold's scripts and packages, where it has none of their names.
pub fn with_our_packages(package: &str) -> Result<String> {
    let invalid = |why: String| Code::InvalidConfig.error(format!("{PACKAGE}: {why}; correct it"));
    let (_, template) = TEMPLATES[0];
    let ours: Map<String, Value> = serde_json::from_str(template).map_err(Error::internal)?;
    let parsed = CstRootNode::parse(package, &Default::default());
    let parsed = parsed.map_err(|cause| invalid(cause.to_string()))?;
    let root = parsed.object_value_or_create().ok_or_else(|| invalid("it is no object".into()))?;

    for (section, wanted) in &ours {
        let Some(wanted) = wanted.as_object() else { continue };
        let present = root.object_value_or_create(section);
        let present = present.ok_or_else(|| invalid(format!("`{section}` is no object")))?;
        let dependencies = root.object_value("dependencies").filter(|_| section != "scripts");
        for (name, value) in wanted {
            let is_dependency = dependencies.as_ref().is_some_and(|all| all.get(name).is_some());
            if present.get(name).is_none() && !is_dependency {
                present
                    .append(name, CstInputValue::String(value.as_str().unwrap_or_default().into()));
            }
        }
    }
    Ok(parsed.to_string())
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FrameworkState {
    Present,
    Partial,
    Absent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Recommendation {
    TestsOnly,
    ScaffoldAndTests,
}

#[derive(Debug, Serialize)]
pub struct Inspection {
    pub framework_state: FrameworkState,
    pub recommendation: Recommendation,
    pub missing: Vec<&'static str>,
    pub locator_files: usize,
    pub page_objects: usize,
    pub step_files: usize,
    pub features: usize,
}

impl Helix {
    pub fn inspect(&self) -> Result<Inspection> {
        let paths = TEMPLATES.iter().map(|(path, _)| *path);
        let missing = Vec::from_iter(paths.filter(|path| !self.has(path)));
        let files = self.files()?;
        let counts = Role::ALL.map(|role| {
            let is_one =
                |path: &&String| path.starts_with(role.folder()) && Role::of(path) == Some(role);
            files.iter().filter(is_one).count()
        });

        // Any Node project has a package.json and a tsconfig.json.
        let mut own = TEMPLATES.iter().filter(|(path, _)| !path.ends_with(".json"));
        let is_begun = counts != [0; 4] || own.any(|(path, _)| !missing.contains(path));
        let (framework_state, recommendation) = match (missing.is_empty(), is_begun) {
            (true, _) => (FrameworkState::Present, Recommendation::TestsOnly),
            (_, true) => (FrameworkState::Partial, Recommendation::ScaffoldAndTests),
            _ => (FrameworkState::Absent, Recommendation::ScaffoldAndTests),
        };

        let [locator_files, page_objects, step_files, features] = counts;
        Ok(Inspection {
            framework_state,
            recommendation,
            missing,
            locator_files,
            page_objects,
            step_files,
            features,
        })
    }

    /// The scaffold's files that are missing here, and `package.json` with what it lacks.
    pub fn missing_scaffold(&self) -> Result<Vec<File>> {
        let mut files = scaffold();
        files.retain(|file| !self.has(&file.path));
        if self.has(PACKAGE) {
            files.push(File {
                path: PACKAGE.into(),
                content: with_our_packages(&self.read(PACKAGE)?)?,
            });
        }
        Ok(files)
    }
}
