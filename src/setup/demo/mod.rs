//! A sample shop with a sample history, to try testdeck on.

mod files;
mod sample_history;
mod sample_run;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::Path;

#[cfg(test)]
pub use self::files::PROJECT;
use crate::base::error::{IoContext, Result, refuse};
use crate::base::project::files::write_atomically;
use crate::base::project::{DEMO_MARKER, Project};
use crate::base::workspace::Workspace;

/// Writes the demo into a new or empty folder. A demo that is already there is left as it is,
/// with whatever the user has done in it.
pub fn prepare(dir: &Path) -> Result<Workspace> {
    if dir.join(DEMO_MARKER).is_file() {
        return Workspace::open(Project::discover(dir)?);
    }
    if dir.exists() && !fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_none()) {
        refuse!(InvalidParams, "{} is in use; name a new or empty folder", dir.display());
    }
    write_project(dir)?;
    let ws = Workspace::open(Project::discover(dir)?)?;
    sample_history::record(&ws)?;
    let [old, new, tests] =
        ["site/4.1.0", "site/4.2.0", "e2e"].map(|part| ws.project().root().join(part));
    crate::healing::check::check(&ws, &old, &new, &[tests])?;
    // Written last, so only a finished demo has it.
    write_atomically(&dir.join(DEMO_MARKER), "The runs named “Sample” are made up.\n")?;
    Ok(ws)
}

fn write_project(dir: &Path) -> Result<()> {
    for (name, content) in files::PROJECT.iter().chain([&files::MANIFEST]) {
        let path = dir.join(name);
        let folder = path.parent().unwrap_or(dir);
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&path, content))
            .while_trying("write", &path)?;
    }
    Ok(())
}
