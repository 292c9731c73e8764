//! How paths are written.

use std::io;
use std::path::{Path, PathBuf};

/// Stands between the folders of `PATH` and its like.
pub const LIST_SEPARATOR: &str = ":";
/// This holds for the file system that macOS comes with.
pub const IGNORES_CASE: bool = cfg!(target_os = "macos");

/// The absolute path, with every link followed.
#[expect(clippy::disallowed_methods, reason = "this is what others call instead")]
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// Whether merely looking at this path would sign in to another machine.
pub fn names_a_server(_path: &Path) -> bool {
    false
}

/// The path in a `file:` URL, from its host and its decoded path.
pub fn of_url(_host: &str, path: &str) -> String {
    path.into()
}
