//! What package.json says, which package manager it is for, and the packages of its workspace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::automated::runners::files;
use crate::base::error::{Code, Result};
use crate::base::project;
use crate::services::jobs::is_installed;

pub const MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];
const PNPM_WORKSPACE: &str = "pnpm-workspace.yaml";
const LOCK_FILES: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    (PNPM_WORKSPACE, "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Package {
    #[serde(skip)]
    pub dir: PathBuf,
    /// People also keep comments here, as lists.
    scripts: BTreeMap<String, Value>,
    dependencies: Value,
    dev_dependencies: Value,
    package_manager: Value,
    dev_engines: Value,
    workspaces: Value,
}

impl Package {
    pub fn read(dir: &Path) -> Result<Self> {
        let path = dir.join("package.json");
        let mut package = Self::default();
        if path.is_file() {
            let source = project::files::read_text(&path, 4 * project::files::MIB)?;
            package = serde_json::from_str(&source).map_err(|cause| invalid(&path, cause))?;
        }
        Ok(Self { dir: dir.into(), ..package })
    }

    /// Not the one that `npm init` writes.
    pub fn script(&self, name: &str) -> Option<&str> {
        let script = self.scripts.get(name)?.as_str()?;
        (!script.contains("no test specified")).then_some(script)
    }

    pub fn script_names(&self) -> impl Iterator<Item = &String> {
        self.scripts.keys()
    }

    pub fn depends_on(&self, name: &str) -> bool {
        self.dev_dependencies.get(name).or(self.dependencies.get(name)).is_some()
    }

    /// The one that it, or the nearest package above it, names or has a lock file of. Where that is
    /// not installed, npm can run most scripts too.
    pub fn manager(&self) -> &'static str {
        let of_folder = |folder: &Path| {
            let locked = LOCK_FILES.iter().find(|(file, _)| folder.join(file).is_file());
            let named = Self::read(folder).ok().and_then(|package| package.named_manager());
            named.or(locked.map(|(_, manager)| *manager))
        };
        let manager = self.dir.ancestors().find_map(of_folder);
        manager.filter(|manager| is_installed(manager)).unwrap_or("npm")
    }

    fn named_manager(&self) -> Option<&'static str> {
        let engine = &self.dev_engines["packageManager"];
        let names = [&self.package_manager, &engine["name"], &engine[0]["name"]];
        let name = names.into_iter().find_map(Value::as_str)?.split('@').next()?;
        MANAGERS.into_iter().find(|manager| *manager == name)
    }

    /// The other packages of the workspace whose root this is.
    pub fn members(&self) -> Result<Vec<Self>> {
        let mut folders = std::collections::BTreeSet::new();
        let (excluded, included): (Vec<_>, Vec<_>) =
            self.member_globs()?.into_iter().partition(|glob| glob.starts_with('!'));
        let manifests = |glob: &str| {
            let glob = format!("{}/package.json", glob.trim_matches(['!', '/']));
            files::matching(&self.dir, &glob)
        };
        for glob in included {
            folders.extend(manifests(&glob)?);
        }
        for glob in excluded {
            manifests(&glob)?.iter().for_each(|manifest| _ = folders.remove(manifest));
        }
        let folders = folders.iter().filter_map(|manifest| manifest.strip_suffix("/package.json"));
        folders.map(|folder| Self::read(&self.dir.join(folder))).collect()
    }

    fn member_globs(&self) -> Result<Vec<String>> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Workspace {
            packages: Vec<String>,
        }
        let path = self.dir.join(PNPM_WORKSPACE);
        if path.is_file() {
            let workspace: Option<Workspace> = serde_saphyr::from_str(&files::text_of(&path))
                .map_err(|cause| invalid(&path, cause))?;
            return Ok(workspace.unwrap_or_default().packages);
        }
        let globs = self.workspaces.as_array().or(self.workspaces["packages"].as_array());
        Ok(globs.into_iter().flatten().filter_map(Value::as_str).map(String::from).collect())
    }
}

fn invalid(path: &Path, cause: impl std::fmt::Display) -> crate::base::error::Error {
    Code::InvalidConfig.error(format!("{}: {cause}", path.display()))
}
