//! What Maven and Gradle have in common.

use std::path::Path;

use super::detect::in_folders_above;
use super::plan::{Dialect, Planning, Step};
use super::{Framework, Runner};
use crate::base::error::{Result, refuse};
use crate::base::platform::programs;
use crate::base::project::Project;
use crate::services::jobs::Command;

pub const EXTENSIONS: [&str; 4] = ["java", "kt", "groovy", "scala"];

/// The project's wrapper comes first, since it pins the tool's version.
pub fn runner(
    framework: Framework,
    project: &Project,
    dir: &Path,
    [wrapper, tool]: [&str; 2],
    args: &[&str],
) -> Runner {
    let wrapper = in_folders_above(dir, &[wrapper]).filter(|path| path.starts_with(project.root()));
    let words = wrapper.map_or(vec![tool.into()], |path| programs::script(&path));
    let mut runner = Runner::new(framework, dir, &words);
    runner.launcher.args(args.iter().copied());
    // Two builds at once would write into the same folder.
    runner.undivided = Some("the build tool needs its folder to itself");
    runner
}

/// `shop.CartTest` for `core/src/test/java/shop/CartTest.java`.
fn class_of(path: &str) -> Option<String> {
    let (stem, extension) = path.rsplit_once('.')?;
    let folders: Vec<_> = stem.split('/').collect();
    let is_language = |folder: &&str| ["java", "kotlin", "groovy", "scala"].contains(folder);
    let start = folders.iter().position(is_language).map_or(folders.len() - 1, |at| at + 1);
    EXTENSIONS.contains(&extension).then(|| folders[start..].join("."))
}

pub fn check_choice(runner: &Runner, pattern: Option<&str>, paths: &[String]) -> Result<()> {
    let name = runner.framework.name();
    if let Some(path) = paths.iter().find(|path| class_of(path).is_none()) {
        refuse!(InvalidParams, "{name} runs classes, and `{path}` is none; name a test's file");
    }
    if pattern.is_some() && !paths.is_empty() {
        refuse!(InvalidParams, "{name} takes files or a pattern, and not both");
    }
    Ok(())
}

/// One command for each named file, or one for all. `pick` gives the arguments that pick the tests
/// which match any of some patterns.
pub fn steps(
    planning: &Planning<'_>,
    command: &Command,
    pick: fn(&[String]) -> Vec<String>,
) -> Vec<Step> {
    let step = |patterns: Option<Vec<String>>, path: Option<&String>| {
        let mut command = command.clone();
        command.args(patterns.iter().flat_map(|patterns| pick(patterns)));
        command.args(&planning.options.args);
        Step { command, dialect: Dialect::Reports, path: path.cloned() }
    };
    // A class's name alone leaves out the tests of the classes inside it.
    let with_nested = |class: String| vec![class.clone(), format!("{class}$*")];
    match &planning.slice.paths[..] {
        [] => vec![step(planning.options.pattern.clone().map(|pattern| vec![pattern]), None)],
        paths => {
            paths.iter().map(|path| step(class_of(path).map(with_nested), Some(path))).collect()
        }
    }
}
