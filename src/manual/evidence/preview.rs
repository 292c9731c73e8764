//! Evidence made small enough to show.

use std::io::BufReader;

use image::{DynamicImage, ImageError, ImageReader, Limits, Rgb, RgbImage};

use crate::base::blobs::media::{self, Kind};
use crate::base::blobs::{self, Evidence, MAX_BYTES};
use crate::base::encoding;
use crate::base::error::{IoContext, Result, refuse};
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};
use crate::base::text;

const MAX_SIDE: u32 = 400;
const MAX_TEXT_BYTES: usize = 64 * 1024;
const MAX_DECODED_BYTES: u64 = 256 * MIB;

#[derive(Debug, Clone, PartialEq)]
pub enum Preview {
    /// It is no larger than was asked for.
    Image(RgbImage),
    /// The first 64 KB, safe to write to a terminal.
    Text(String),
    Other,
}

pub fn preview(project: &Project, evidence: &Evidence) -> Result<Preview> {
    preview_within(project, evidence, MAX_SIDE)
}

/// `side` limits a picture's width and height, in pixels.
pub fn preview_within(project: &Project, evidence: &Evidence, side: u32) -> Result<Preview> {
    let path = blobs::local_path(project, evidence)?;
    let file = files::open(&path, MAX_BYTES)?;
    match media::kind(evidence) {
        Kind::Image => {
            let reader = ImageReader::new(BufReader::new(file)).with_guessed_format();
            let mut reader = reader.while_trying("read", &path)?;
            let mut limits = Limits::default();
            limits.max_alloc = Some(MAX_DECODED_BYTES);
            reader.limits(limits);
            match reader.decode() {
                Ok(image) => Ok(Preview::Image(shrink(image, side))),
                Err(ImageError::Unsupported(_)) => Ok(Preview::Other),
                Err(cause) => refuse!(InvalidImageData, "cannot show {}: {cause}", evidence.name),
            }
        }
        Kind::Text => {
            // Half a secret would no longer be recognized, so the cut comes after the masking.
            let mut bytes = blobs::read_masked(project, evidence)?;
            bytes.truncate(MAX_TEXT_BYTES);
            let plain = text::without_escapes(&encoding::decode(&bytes).lossy());
            Ok(Preview::Text(text::printable(&plain).into_owned()))
        }
        Kind::Other => Ok(Preview::Other),
    }
}

/// What is transparent becomes white, as on a page.
fn shrink(image: DynamicImage, side: u32) -> RgbImage {
    let is_small = image.width().max(image.height()) <= side;
    let small = if is_small { image } else { image.thumbnail(side, side) }.into_rgba8();
    RgbImage::from_fn(small.width(), small.height(), |x, y| {
        let [red, green, blue, alpha] = small.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|part| (part * alpha / 255 + 255 - alpha) as u8))
    })
}
