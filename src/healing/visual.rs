//! Compares marked elements with their approved images.

use std::io::Cursor;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use image::codecs::jpeg::JpegEncoder;
use image::{ImageFormat, Rgb, RgbImage};

use super::locator::Locator;
use super::look::{self, Look};
use super::store::{self, Baseline};
use super::suggestion::{State, Subject, Suggestion, Test};
use crate::base::blobs::{self, Evidence};
use crate::base::error::{Code, Error, Result};
use crate::base::store::Durability;
use crate::base::workspace::Workspace;

const THRESHOLD_PERCENT: f32 = 0.5;
/// A channel may differ by this much, as smoothed edges do between runs.
const TOLERANCE: u8 = 16;
/// No faded pixel has this colour.
pub const MARK: Rgb<u8> = Rgb([230, 0, 90]);
/// This much of the page is kept around a healed element.
const SURROUNDING_WIDTH: u32 = 480;
const SURROUNDING_HEIGHT: u32 = 240;
const GAP: u32 = 12;

fn decode(png: &[u8]) -> Result<RgbImage> {
    let image = image::load_from_memory_with_format(png, ImageFormat::Png);
    Ok(image
        .map_err(|cause| Code::InvalidImageData.error(format!("unreadable screenshot: {cause}")))?
        .into_rgb8())
}

pub fn keep(ws: &Workspace, name: &str, image: &RgbImage) -> Result<Evidence> {
    let mut png = Cursor::new(Vec::new());
    image.write_to(&mut png, ImageFormat::Png).map_err(Error::internal)?;
    blobs::from_bytes(ws, name, png.get_ref())
}

/// Returns the share of pixels that differ, and the new image, faded, with those marked. Where the
/// sizes differ, what only one of them covers has changed.
pub fn difference(old: &RgbImage, new: &RgbImage) -> (f32, RgbImage) {
    let mut changed = 0_u32;
    let width = old.width().max(new.width());
    let height = old.height().max(new.height());
    let marked = RgbImage::from_fn(width, height, |x, y| {
        match old.get_pixel_checked(x, y).zip(new.get_pixel_checked(x, y)) {
            Some((a, b)) if a.0.iter().zip(b.0).all(|(a, b)| a.abs_diff(b) <= TOLERANCE) => {
                Rgb(b.0.map(|channel| 192 + channel / 4))
            }
            _ => {
                changed += 1;
                MARK
            }
        }
    });
    (100.0 * changed as f32 / (width as f32 * height as f32).max(1.0), marked)
}

/// Compares one element's screenshots of a run with its baseline, and files the first that
/// differs and has not been rejected.
pub fn compare(
    ws: &Workspace,
    locator: Locator,
    address: &str,
    setup: &str,
    shots: &[(Vec<u8>, Test)],
) -> Result<Option<Suggestion>> {
    let key = look::key(&locator, address, setup);
    let (baseline, known) =
        ws.store().read(|db| Ok((store::baseline(db, &key)?, store::about(db, &key)?)))?;
    let load = |image: &Evidence| decode(&blobs::read(ws.project(), image)?);

    // Without its file, a baseline has to be approved anew.
    let baseline = match baseline {
        Some(Baseline::Image(image)) => load(&image).ok().map(|pixels| (image, pixels)),
        _ => None,
    };

    let rejected = known.iter().filter(|known| known.state == State::Rejected);
    let rejected = rejected.filter_map(|known| match &known.subject {
        Subject::Visual(look) => load(&look.current).ok(),
        _ => None,
    });

    let settled: Vec<_> =
        rejected.chain(baseline.iter().map(|(_, pixels)| pixels.clone())).collect();
    let mut suggestion: Option<Suggestion> = None;
    for (png, test) in shots {
        let image = decode(png)?;
        let looks_the_same = |known: &RgbImage| {
            let (changed_percent, _) = difference(known, &image);
            changed_percent <= THRESHOLD_PERCENT
        };
        if settled.iter().any(looks_the_same) {
            continue;
        }
        if suggestion.is_none() {
            let compared = baseline.as_ref().map(|(_, pixels)| difference(pixels, &image));
            suggestion = Some(Suggestion::new(Subject::Visual(Box::new(Look {
                locator: locator.clone(),
                address: address.into(),
                setup: setup.into(),
                baseline: baseline.as_ref().map(|(image, _)| image.clone()),
                current: blobs::from_bytes(ws, "current.png", png)?,
                changed_percent: compared.as_ref().map(|(percent, _)| *percent),
                difference: compared
                    .map(|(_, marked)| keep(ws, "difference.png", &marked))
                    .transpose()?,
            }))));
        }
        if let Some(suggestion) = &mut suggestion {
            suggestion.add_tests([test.clone()]);
        }
    }
    ws.store().write(Durability::Cache, |db| store::keep_current(db, &key, suggestion))
}

/// Keeps a page's screenshot: with an outline, only that part and its surroundings.
pub fn keep_screenshot(ws: &Workspace, png: &[u8], outline: Option<[f32; 4]>) -> Result<Evidence> {
    let Some(outline) = outline else { return blobs::from_bytes(ws, "page.png", png) };
    let mut image = decode(png)?;
    let [left, top, width, height] = outline.map(|part| i64::from(part as i32));
    let is_within = |x: i64, y: i64, margin: i64| {
        (left - margin..left + width + margin).contains(&x)
            && (top - margin..top + height + margin).contains(&y)
    };

    for (x, y, pixel) in image.enumerate_pixels_mut() {
        if is_within(x.into(), y.into(), 7) && !is_within(x.into(), y.into(), 3) {
            *pixel = MARK;
        }
    }

    let span = |start: i64, length: i64, least: u32, whole: u32| {
        let kept = (length + 40).max(least.into()).min(whole.into());
        ((start + length / 2 - kept / 2).clamp(0, i64::from(whole) - kept) as u32, kept as u32)
    };

    let (x, width) = span(left, width, SURROUNDING_WIDTH, image.width());
    let (y, height) = span(top, height, SURROUNDING_HEIGHT, image.height());
    keep(ws, "element.png", &image::imageops::crop_imm(&image, x, y, width, height).to_image())
}

/// Keeps one picture that has the old one on the left and the new one on the right.
pub fn side_by_side(ws: &Workspace, old: &Evidence, new: &Evidence) -> Result<Evidence> {
    let old = decode(&blobs::read(ws.project(), old)?)?;
    let new = decode(&blobs::read(ws.project(), new)?)?;
    let offset = old.width() + GAP;
    let mut both =
        RgbImage::from_pixel(offset + new.width(), old.height().max(new.height()), Rgb([128; 3]));
    image::imageops::replace(&mut both, &old, 0, 0);
    image::imageops::replace(&mut both, &new, offset.into(), 0);
    keep(ws, "was-and-is.png", &both)
}

/// Returns the image in base64, made smaller until it fits.
pub fn small_jpeg(ws: &Workspace, image: &Evidence, max_bytes: usize) -> Result<String> {
    let mut image = decode(&blobs::read(ws.project(), image)?)?;
    loop {
        let mut jpeg = Vec::new();
        JpegEncoder::new_with_quality(&mut jpeg, 50)
            .encode_image(&image)
            .map_err(Error::internal)?;
        let encoded = STANDARD.encode(jpeg);
        if encoded.len() <= max_bytes {
            return Ok(encoded);
        }
        let smaller = |side: u32| (side * 2 / 3).max(1);
        image = image::imageops::thumbnail(&image, smaller(image.width()), smaller(image.height()));
    }
}
