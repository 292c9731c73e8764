//! Where an imported case came from: the line of front matter that says so, and the file it names.

use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::base::platform::with_slashes;
use crate::base::project::{self, Project, files};
use crate::base::text;
use crate::manual::cases::{self, Case};
use crate::services::formats::markdown;

const STAMP_KEY: &str = "imported: ";

/// A file that is imported: `./plans/till.csv` in the project, else `~/…` or an absolute path.
/// The first release recorded only the file's name.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source(String);

impl Source {
    pub fn of(project: &Project, path: &Path) -> Self {
        let path = project::resolve(path);
        let home = std::env::home_dir().map(|home| project::resolve(&home));
        let inside = |folder: &Path| path.strip_prefix(folder).ok();
        let shown = match (inside(project.root()), home.as_deref().and_then(inside)) {
            (Some(in_project), _) => Path::new(".").join(in_project),
            (None, Some(in_home)) => Path::new("~").join(in_home),
            (None, None) => path.clone(),
        };
        Self(text::one_line(&with_slashes(&shown)))
    }

    fn folder_and_name(&self) -> (Option<&str>, &str) {
        self.0.rsplit_once('/').map_or((None, &self.0), |(folder, name)| (Some(folder), name))
    }

    pub fn name(&self) -> &str {
        self.folder_and_name().1
    }

    /// The name without its extension, and without the ` (1)` that a second download gets.
    fn bare_name(&self) -> &str {
        without_copy_number(self.name().rsplit_once('.').map_or(self.name(), |(bare, _)| bare))
    }

    /// The part of the name that can name a suite: `till` of `till.v2 (1).csv`.
    pub fn stem(&self) -> &str {
        without_copy_number(self.name().split('.').next().unwrap_or_default())
    }

    /// The same file, perhaps downloaded again or saved in another format.
    pub fn is_same_file(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    /// What the sources have in common that are the same file.
    pub fn identity(&self) -> String {
        format!("{}/{}", self.folder_and_name().0.unwrap_or_default(), self.bare_name())
    }

    /// Whether a file other than `incoming` is still where this one was.
    pub fn is_still_beside(&self, incoming: &Self, project: &Project) -> bool {
        let location = self.location(project);
        location.exists() && location != incoming.location(project)
    }

    fn location(&self, project: &Project) -> PathBuf {
        project.root().join(files::expand_home(Path::new(&self.0)))
    }
}

fn without_copy_number(name: &str) -> &str {
    let copy = name.strip_suffix(')').and_then(|name| name.rsplit_once('('));
    let copy = copy.filter(|(_, number)| number.parse::<u32>().is_ok());
    copy.map_or(name, |(name, _)| name.trim_end())
}

/// A line of front matter that says where a case came from, and shows later edits.
#[derive(Clone)]
pub struct Stamp {
    pub source: Source,
    digest: String,
    pub is_intact: bool,
}

/// Line ends and trailing spaces are no edit: git and editors change them.
fn digest(file: &str) -> String {
    let lines = markdown::lines(file).into_iter().map(|line| line.text);
    let ContentHash(bytes) =
        ContentHash::of(markdown::join(lines.filter(|line| !line.starts_with(STAMP_KEY))));
    hex::encode(&bytes[..8])
}

impl Stamp {
    pub fn read(file: &str) -> Option<Self> {
        let line = file.lines().find_map(|line| line.strip_prefix(STAMP_KEY))?;
        let (source, stamped): (String, String) = serde_saphyr::from_str(line).ok()?;
        Some(Self { source: Source(source), is_intact: stamped == digest(file), digest: stamped })
    }

    pub fn is_of(&self, case: &Case) -> Result<bool> {
        Ok(self.digest == digest(&cases::render(case)?))
    }
}

/// The case's file, with its stamp.
pub fn stamped(case: &Case, source: &Source) -> Result<String> {
    let file = cases::render(case)?;
    let stamp = serde_json::json!([source.0, digest(&file)]);
    Ok(file.replacen("\n---\n", &format!("\n{STAMP_KEY}{stamp}\n---\n"), 1))
}
