//! The screenshot that the tester has just taken.

use std::fs;
use std::path::PathBuf;

use crate::base::blobs::media::{self, Kind};
use crate::base::error::{Result, refuse};
use crate::base::platform::desktop::{self, USER_SETTINGS};
use crate::base::project::{Project, files};

pub fn newest_screenshot(project: &Project) -> Result<PathBuf> {
    let folders = match &project.user_settings().screenshots_folder {
        Some(folder) => vec![folder.clone()],
        None => desktop::screenshot_folders(),
    };
    let listings = folders.iter().flat_map(|folder| fs::read_dir(files::expand_home(folder)));
    let images = listings.flatten().flatten().filter_map(|entry| {
        let path = entry.path();
        // macOS writes a screenshot under a hidden name first.
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_image = media::by_name(&path)?.kind == Kind::Image;
        let metadata =
            path.metadata().ok().filter(|metadata| metadata.is_file() && is_image && !is_hidden)?;
        Some((metadata.modified().ok()?, path))
    });
    let Some((_, newest)) = images.max() else {
        let folders: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
        refuse!(
            FileNotFound,
            "no screenshot in {}; set screenshots_folder in {USER_SETTINGS}",
            folders.join(" or ")
        );
    };
    Ok(newest)
}
