//! Whether a folder is a project already, or may become one by being used.

use super::second_copy::Copies;
use crate::base::error::{Result, refuse};
use crate::base::platform::paths::canonical;
use crate::base::project::{self, Project};
use crate::manual::cases;

pub fn is_set_up(project: &Project) -> Result<bool> {
    // A deleted `.testdeck/` may have been all that marked the folder.
    let has_copy = || Copies::of_user(project).is_some_and(|copies| copies.has_history_of(project));
    Ok(project::is_project(project.root()) || cases::cases_dir(project)?.is_dir() || has_copy())
}

/// Refuses a folder that is no project, so that no `.testdeck/` is left behind in it.
pub fn existing(project: Project) -> Result<Project> {
    if !is_set_up(&project)? {
        refuse!(
            TestsDirNotFound,
            "there is no project in or above {}; run `testdeck init`, or try `testdeck demo`",
            project.root().display()
        );
    }
    Ok(project)
}

/// Any folder may become a project except the home folder. A `.testdeck/` there would claim every
/// folder below it, and a client that knows no project starts its servers there.
pub fn existing_or_new(project: Project) -> Result<Project> {
    let home = std::env::home_dir().and_then(|home| canonical(&home).ok());
    if home.as_deref() == Some(project.root()) { existing(project) } else { Ok(project) }
}
