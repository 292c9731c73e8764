//! A bug with its evidence, and what a tracker must do to take one.

use super::once::{Mark, Outcome};
use super::{File, Link};
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::project::secrets::Secrets;
use crate::manual::evidence;
use crate::manual::runs::Evidence;

/// The attachment that holds a text for which the bug itself has no place.
pub const REPORT_FILE: &str = "bug-report.md";

pub struct Bug {
    pub title: String,
    /// The body is Markdown.
    pub body: String,
    pub evidence: Vec<File>,
}

pub trait BugTracker {
    /// A text that tells this project in the tracker from any other.
    fn home(&self) -> String;

    fn find_bug(&self, mark: &Mark) -> Result<Option<Link>>;

    fn create_bug(&self, bug: &Bug, mark: &Mark) -> Result<Link>;

    /// Whether a new bug has room for all of this text.
    fn has_room_for(&self, _body: &str) -> bool {
        true
    }

    /// Returns a result for each file.
    fn add_evidence(&self, filed: &Link, bug: &Bug, outcome: Outcome) -> Vec<Result<()>>;
}

/// Reads the evidence under names that differ and that every tracker takes. It also returns a
/// warning for each file that cannot be read.
pub fn files<'a>(
    project: &Project,
    attached: impl Iterator<Item = &'a Evidence>,
) -> (Vec<File>, Vec<String>) {
    let mut files = Vec::<File>::new();
    let mut warnings = Vec::new();
    let secrets = Secrets::of(project);
    for attached in attached {
        let mut name = secrets.hide(&attached.name).replace(|c| r#"/\:*?"<>|"#.contains(c), "_");
        if files.iter().any(|file| file.name == name) {
            name = format!("{}-{name}", files.len() + 1);
        }
        match evidence::read_masked(project, attached) {
            Ok(bytes) => files.push(File { name, bytes }),
            Err(error) => warnings.push(format!("{name} is not attached: {error}")),
        }
    }
    (files, warnings)
}
