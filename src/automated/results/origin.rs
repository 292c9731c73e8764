//! What was tested: the build and the commit.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::hash::ContentHash;
use crate::base::project::{Project, files};
use crate::base::text;
use crate::services::syntax;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub build: Option<String>,
    pub commit: Option<String>,
    /// A hash of the uncommitted changes and new source files. With the commit, it names the code.
    pub changes: Option<String>,
    pub environment: Option<String>,
}

/// Beside the languages that testdeck parses. Tests write JSON, XML, HTML and text themselves, so a
/// new file of those kinds is a sign of an edit only in a folder of sources.
const OTHER_CODE: [&str; 33] = [
    "bash", "bat", "c", "cc", "cfg", "cpp", "cs", "css", "dart", "ex", "exs", "feature", "fs",
    "gradle", "groovy", "h", "hpp", "ini", "kt", "kts", "php", "ps1", "rb", "robot", "scala", "sh",
    "sql", "svelte", "swift", "toml", "vue", "yaml", "yml",
];
const BUILD_FILES: [&str; 3] = ["Dockerfile", "Makefile", "package.json"];
const SOURCE_FOLDERS: [&str; 5] = ["src", "app", "lib", "templates", "config"];

fn is_code(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    let is_source = syntax::Language::of(path).is_some()
        || OTHER_CODE.iter().any(|known| extension == *known)
        || BUILD_FILES.iter().any(|name| path.ends_with(name))
        || SOURCE_FOLDERS.iter().any(|folder| path.starts_with(folder));
    // `testdeck init` writes these, and they change no test's result.
    let is_ours = path.ends_with("testdeck.toml") || path.starts_with(".codex");
    is_source && !is_ours
}

fn changes(project: &Project) -> Option<String> {
    let diff = project.git_output(&["diff", "HEAD", "--no-ext-diff", "--no-textconv"]);
    // Where git cannot say, nothing shows that the files are the commit's.
    let mut all = diff.map_or_else(|| "unknown".into(), |diff| diff.trim().to_owned());
    for path in syntax::untracked(project, is_code) {
        let content =
            files::read(&project.root().join(&path), syntax::MAX_BYTES).unwrap_or_default();
        all += &format!("\n{path} {}", ContentHash::of(content));
    }
    (!all.is_empty()).then(|| ContentHash::of(all).to_string())
}

impl Origin {
    /// For results from anywhere: asks git for what was not given. The build is then the commit's
    /// first digits.
    pub fn completed(mut self, project: &Project) -> Self {
        match self.commit.take().and_then(text::non_blank) {
            Some(given) => self.commit = Some(project.commit_of(&given).unwrap_or(given)),
            None => {
                self.commit = project.commit_of("HEAD").ok();
                self.changes = self.commit.as_ref().and_then(|_| changes(project));
            }
        }
        let short = || Some(self.commit.as_ref()?.chars().take(12).collect());
        Self { build: self.build.and_then(text::non_blank).or_else(short), ..self }
    }

    /// For tests that run on the files here. Naming the commit that is checked out does not hide
    /// the edits since.
    pub fn of_these_files(self, project: &Project) -> Self {
        let is_named = self.commit.is_some();
        let mut origin = self.completed(project);
        if is_named && origin.commit == project.commit_of("HEAD").ok() {
            origin.changes = origin.commit.as_ref().and_then(|_| changes(project));
        }
        origin
    }

    pub fn branch(project: &Project) -> Option<String> {
        project.git(&["branch", "--show-current"])
    }
}
