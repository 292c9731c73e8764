//! The images that a case's text shows from files beside its source come along with it.

use std::path::{Path, PathBuf};

use super::draft::{Draft, texts_of};
use crate::base::blobs::{MAX_BYTES, media};
use crate::base::error::{Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::project::{Project, files};
use crate::manual::cases::images;
use crate::manual::runs::file_names::name_part;

/// Its name starts with `_`, so that it is no suite.
const FOLDER: &str = "_images";

#[derive(Debug, Clone)]
pub struct Image {
    /// This is the path from the case's folder.
    pub target: String,
    source: PathBuf,
}

fn read(source: &Path) -> Result<(String, Vec<u8>)> {
    let bytes = files::read(source, MAX_BYTES)?;
    let Some(media) = media::of_image(&bytes) else {
        refuse!(InvalidImageData, "it is not a PNG, JPEG, WebP or GIF image");
    };
    let name = name_part(&source.file_stem().unwrap_or_default().to_string_lossy());
    let digest = hex::encode(&ContentHash::of(&bytes).0[..4]);
    Ok((format!("{FOLDER}/{name}-{digest}.{}", media.extension), bytes))
}

impl Image {
    pub fn content(&self) -> Result<Vec<u8>> {
        match read(&self.source)? {
            (target, bytes) if target == self.target => Ok(bytes),
            _ => refuse!(SourceChanged, "{} has just changed; import again", self.source.display()),
        }
    }
}

/// Points the draft's local images to their copies. `bounds` is given where an agent imports.
pub fn gather(
    draft: &mut Draft,
    file: &Path,
    bounds: Option<&Project>,
    warnings: &mut Vec<String>,
) {
    let origin = draft.place();
    let mut found = Vec::new();
    let mut copy_of = |path: &str| {
        let source = file.with_file_name("").join(path);
        let source = bounds.map_or(Ok(source.clone()), |project| project.confine(&source));
        match source.and_then(|source| Ok(Image { target: read(&source)?.0, source })) {
            Ok(image) => {
                found.push(image.clone());
                Some(image.target)
            }
            Err(error) => {
                warnings.push(format!("{origin}: the image {path} does not come along: {error}"));
                None
            }
        }
    };
    for text in texts_of(&mut draft.case).filter(|text| text.contains("![")) {
        *text = images::redirected(text, &mut copy_of);
    }
    draft.images = found;
}
