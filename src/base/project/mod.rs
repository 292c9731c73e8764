//! A project on disk: where it is, its settings, and which files may be touched.

pub mod automation;
pub mod files;
pub mod gate_settings;
mod git;
pub mod secrets;
pub mod settings;
pub mod stamp;
pub mod tool_groups;
pub mod variables;

use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use self::settings::{Settings, UserSettings};
use crate::base::error::{Error, IoContext, Result, refuse};
use crate::base::platform::desktop::USER_SETTINGS;
use crate::base::platform::{self, paths};
use crate::base::{blobs, text};

pub const SETTINGS_FILE: &str = "testdeck.toml";
pub const SPECTRA_CONFIG_FILE: &str = "spectra.config.json";
pub const DEFAULT_CASES_DIR: &str = "test-cases";
pub const STATE_DIR: &str = ".testdeck";
/// The file that marks the sample shop, whose history is made up.
pub const DEMO_MARKER: &str = ".testdeck/demo";

#[derive(Debug)]
pub struct Project {
    root: PathBuf,
    settings: Mutex<(Option<SystemTime>, Arc<Settings>)>,
    user_settings: UserSettings,
    user_name: OnceLock<String>,
    /// Where the evidence is that this disk lacks.
    pub(super) evidence_source: Arc<blobs::Source>,
}

impl Clone for Project {
    fn clone(&self) -> Self {
        let settings = self.settings.lock().unwrap_or_else(PoisonError::into_inner);
        Self {
            root: self.root.clone(),
            settings: Mutex::new(settings.clone()),
            user_settings: self.user_settings.clone(),
            user_name: self.user_name.clone(),
            evidence_source: self.evidence_source.clone(),
        }
    }
}

impl Project {
    /// The nearest project at or above `start`, else `start` itself.
    pub fn discover(start: &Path) -> Result<Self> {
        let start = paths::canonical(start).while_trying("open", start)?;
        let user_settings = match settings::user_config_dir() {
            Some(dir) => settings::read_toml(&dir.join("config.toml"))?,
            None => UserSettings::default(),
        };
        Self::at(start.ancestors().find(|dir| is_project(dir)).unwrap_or(&start), user_settings)
    }

    pub fn at(root: &Path, user_settings: UserSettings) -> Result<Self> {
        let root = paths::canonical(root).while_trying("open", root)?;
        if !root.is_dir() {
            refuse!(InvalidParams, "{} is a file; name the project's folder", root.display());
        }
        let path = root.join(SETTINGS_FILE);
        let settings = Mutex::new((modified(&path), Arc::new(settings::read_toml(&path)?)));
        let evidence_source = Arc::default();
        Ok(Self { root, settings, user_settings, user_name: OnceLock::new(), evidence_source })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn state_dir(&self) -> PathBuf {
        self.root.join(STATE_DIR)
    }

    pub fn is_demo(&self) -> bool {
        self.root.join(DEMO_MARKER).is_file()
    }

    /// Follows edits to the file. While it is broken, the last good settings hold.
    pub fn settings(&self) -> Arc<Settings> {
        let path = self.root.join(SETTINGS_FILE);
        let stamp = modified(&path);
        let mut known = self.settings.lock().unwrap_or_else(PoisonError::into_inner);
        if known.0 != stamp
            && let Ok(settings) = settings::read_toml(&path)
        {
            *known = (stamp, Arc::new(settings));
        }
        known.1.clone()
    }

    /// Why the file's present text does not count, if it is broken.
    pub fn check_settings(&self) -> Result<()> {
        let in_force =
            |error: Error| error.code.error(format!("{error}; the last good settings hold"));
        settings::read_toml::<Settings>(&self.root.join(SETTINGS_FILE)).map(drop).map_err(in_force)
    }

    pub fn user_settings(&self) -> &UserSettings {
        &self.user_settings
    }

    /// The person at this machine.
    pub fn user_name(&self) -> &str {
        let variable = |name: &str| std::env::var(name).ok().and_then(text::non_blank);
        self.user_name.get_or_init(|| {
            variable("TESTDECK_USER")
                .or_else(|| self.user_settings.name.as_ref().and_then(text::non_blank))
                .or_else(|| self.git(&["config", "user.name"]))
                .or_else(|| ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(variable))
                .unwrap_or_else(|| "tester".into())
        })
    }

    /// The path as it is shown and stored: from the root, with `/`.
    pub fn relative(&self, path: &Path) -> String {
        platform::with_slashes(path.strip_prefix(&self.root).unwrap_or(path))
    }

    /// Resolves a path that came from an agent or from the project's own files. After
    /// following links it must be in the project, or in a folder that the user allows.
    /// It need not exist yet.
    pub fn confine(&self, path: &Path) -> Result<PathBuf> {
        let is_allowed = |path: &Path| {
            let allowed = self.user_settings.allowed_folders.iter();
            let mut folders = allowed.map(|folder| resolve(&files::expand_home(folder)));
            path.starts_with(&self.root) || folders.any(|folder| path.starts_with(folder))
        };
        let named = self.root.join(path);
        // Resolving a stranger's share would hand it the user's sign-in.
        if !paths::names_a_server(&named) || is_allowed(&named) {
            let resolved = resolve(&named);
            let is_plain = !resolved.components().any(|part| part == Component::ParentDir);
            if is_plain && is_allowed(&resolved) {
                return Ok(resolved);
            }
        }
        refuse!(
            NotAllowed,
            "{} is outside the project; move it inside, or add its folder to allowed_folders in \
             {USER_SETTINGS}",
            path.display()
        )
    }
}

/// Whether the folder has anything that marks a project's root.
pub fn is_project(dir: &Path) -> bool {
    let markers = [SETTINGS_FILE, SPECTRA_CONFIG_FILE, DEFAULT_CASES_DIR, STATE_DIR];
    markers.iter().any(|marker| dir.join(marker).exists())
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// Follows links in the part of the path that exists.
pub fn resolve(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|existing| {
        let mut resolved = paths::canonical(existing).ok()?;
        resolved.extend(path.strip_prefix(existing).ok()?);
        Some(resolved)
    });
    resolved.unwrap_or_else(|| path.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg_attr(windows, ignore = "needs symbolic links, which Wine cannot make")]
    fn paths_stay_in_the_project_or_an_allowed_folder() {
        let dir = tempfile::tempdir().unwrap();
        for folder in ["project", "shots", "private"] {
            std::fs::create_dir(dir.path().join(folder)).unwrap();
        }
        let user =
            UserSettings { allowed_folders: vec![dir.path().join("shots")], ..Default::default() };
        let project = Project::at(&dir.path().join("project"), user).unwrap();
        crate::base::platform::testing::symlink("../private", project.root().join("link")).unwrap();
        assert!(project.confine(Path::new("link/key")).is_err());
        for inside in ["new/file.md", "../shots/a.png"] {
            assert!(project.confine(Path::new(inside)).is_ok(), "{inside}");
        }
        for outside in ["../private/key", "missing/../../private/key"] {
            assert!(project.confine(Path::new(outside)).is_err(), "{outside}");
        }
    }
}
