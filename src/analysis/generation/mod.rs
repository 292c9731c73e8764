//! Generates new tests. testdeck says what is missing and judges what comes; a model writes them.

mod brief;
pub mod by_model;
mod examination;
mod goal;
mod smells;
mod style;
mod survey;
mod verdict;
mod verify;
mod writing;

pub use self::brief::{Brief, patterns};
pub use self::goal::{Goal, TestType};
use self::style::Neighbours;
pub use self::survey::Survey;
pub use self::verify::{Target, verify};
pub use self::writing::{Kept, Writer, Written};
use crate::analysis::mutation;
use crate::base::error::{Result, refuse};
use crate::base::project::Project;

/// Without a name for the test, it gets the one that its brief gives.
pub fn target(project: &Project, source: &str, test: Option<&str>) -> Result<Target> {
    let found = mutation::source_files(project, &[source.into()])?;
    let [source] = &found[..] else {
        refuse!(
            InvalidParams,
            "the source must be one file of JavaScript, TypeScript, Python, Java or Go, and no test"
        );
    };
    let usual = || {
        let example = Neighbours::of(project).example(project, source).map(|(path, _)| path);
        style::new_test_file(project, source, example.as_deref())
    };
    Target::file(project, source, &test.map_or_else(usual, String::from))
}
