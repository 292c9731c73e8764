//! What tests need of each system.

use std::io;
use std::path::Path;

#[cfg(unix)]
pub fn symlink(target: impl AsRef<Path>, place: impl AsRef<Path>) -> io::Result<()> {
    std::os::unix::fs::symlink(target, place)
}

#[cfg(windows)]
pub fn symlink(target: impl AsRef<Path>, place: impl AsRef<Path>) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};

    let (target, place) = (target.as_ref(), place.as_ref());
    let is_folder = place.with_file_name("").join(target).is_dir();
    if is_folder { symlink_dir(target, place) } else { symlink_file(target, place) }
}
