//! Compares two image files of the project, as healing compares an element with its baseline.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use image::{ImageReader, Limits, Rgb, RgbImage};

use super::visual;
use crate::base::blobs::Evidence;
use crate::base::error::{Code, IoContext, Result, refuse};
use crate::base::project::files::MIB;
use crate::base::workspace::Workspace;
use crate::manual::evidence;

const MAX_DECODED_BYTES: u64 = 256 * MIB;

pub enum Compared {
    /// The widths and heights of the old and the new image.
    OtherSize([u32; 2], [u32; 2]),
    Pixels {
        changed: usize,
        all: usize,
        /// It is the new image with the changes marked, if there are any.
        marked: Option<Evidence>,
    },
}

impl Compared {
    pub fn changed_part(&self) -> Option<f64> {
        match *self {
            Self::OtherSize(..) => None,
            Self::Pixels { changed, all, .. } => Some(changed as f64 / all.max(1) as f64),
        }
    }

    pub fn is_within(&self, threshold: f64) -> bool {
        self.changed_part().is_some_and(|part| part <= threshold)
    }
}

/// What is transparent becomes white, as on a page.
fn read(ws: &Workspace, path: &Path) -> Result<(PathBuf, RgbImage)> {
    let (file, bytes) = evidence::without_credentials(ws.project(), path)?;
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format();
    let mut reader = reader.while_trying("read", path)?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    reader.limits(limits);
    let image = reader.decode().map_err(|cause| {
        Code::InvalidImageData.error(format!("{} is no readable image: {cause}", path.display()))
    })?;

    let image = image.into_rgba8();
    let on_white = RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u16::from);
        Rgb([red, green, blue].map(|channel| (255 - (255 - channel) * alpha / 255) as u8))
    });
    Ok((file, on_white))
}

pub fn compare(ws: &Workspace, old: &Path, new: &Path) -> Result<Compared> {
    let (old_file, old) = read(ws, old)?;
    let (new_file, new) = read(ws, new)?;
    if old_file == new_file {
        refuse!(InvalidParams, "{} is compared with itself", ws.project().relative(&old_file));
    }
    if old.dimensions() != new.dimensions() {
        return Ok(Compared::OtherSize(old.dimensions().into(), new.dimensions().into()));
    }

    let (_, marked) = visual::difference(&old, &new);
    let changed = marked.pixels().filter(|pixel| **pixel == visual::MARK).count();
    let kept = (changed > 0).then(|| visual::keep(ws, "difference.png", &marked)).transpose()?;
    Ok(Compared::Pixels { changed, all: marked.pixels().len(), marked: kept })
}
