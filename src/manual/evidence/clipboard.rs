//! The image on the system's clipboard.

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};

use crate::base::blobs::{self, Evidence};
use crate::base::error::{Code, Error, Result};
use crate::base::workspace::Workspace;

pub(super) const NAME: &str = "clipboard.png";

pub fn from_clipboard(ws: &Workspace) -> Result<Evidence> {
    blobs::from_bytes(ws, NAME, &png()?)
}

pub(super) fn png() -> Result<Vec<u8>> {
    let mut clipboard = arboard::Clipboard::new().map_err(|_| {
        Code::NoClipboardImage.error(
            "no clipboard is in reach without a display, as over SSH; copy the file to this \
             machine and attach it by its path, or attach a command's output",
        )
    })?;
    let image = clipboard.get_image().map_err(|cause| {
        Code::NoClipboardImage.error(match cause {
            arboard::Error::ContentNotAvailable => {
                "the clipboard holds no image; copy one, or attach a file by its path".into()
            }
            _ => format!("cannot read the clipboard ({cause}); attach a file by its path"),
        })
    })?;
    let width = image.width as u32;
    let height = image.height as u32;
    let mut png = Vec::new();
    PngEncoder::new(&mut png)
        .write_image(&image.bytes, width, height, ExtendedColorType::Rgba8)
        .map_err(Error::internal)?;
    Ok(png)
}
