//! Evidence from an agent, which may attach neither credentials nor what a person has removed.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use super::{clipboard, credentials};
use crate::base::blobs::media;
use crate::base::blobs::{self, Evidence, MAX_BYTES};
use crate::base::error::{Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::project::{Project, files};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::runs::{self, Change, redaction};

/// The file must be in the project, or in a folder that the user allows.
pub fn from_agent_path(ws: &Workspace, path: impl AsRef<Path>) -> Result<Evidence> {
    let (path, bytes) = without_credentials(ws.project(), path.as_ref())?;
    accept(ws, &path.file_name().unwrap_or_default().to_string_lossy(), &bytes)
}

/// Reads a file that may leave the project, as evidence or as an upload.
pub fn without_credentials(project: &Project, asked: &Path) -> Result<(PathBuf, Vec<u8>)> {
    let path = project.confine(&files::expand_home(asked))?;
    let is_named_so = |path: &Path| credentials::is_named_so(&project.relative(path));
    if !is_named_so(asked) && !is_named_so(&path) {
        let bytes = files::read(&path, MAX_BYTES)?;
        if !credentials::are_in(project, &bytes) {
            return Ok((path, bytes));
        }
    }
    refuse!(
        NotAllowed,
        "{} may hold secrets, so an agent cannot attach or upload it",
        asked.display()
    )
}

/// `data` is base64, or a `data:` URL of it.
pub fn from_image_data(ws: &Workspace, data: &str, filename: Option<&str>) -> Result<Evidence> {
    let url = data.trim_start().strip_prefix("data:").and_then(|url| url.split_once(";base64,"));
    let encoded = url.map_or(data, |(_, encoded)| encoded);
    blobs::check_size(encoded.len() / 4 * 3)?;
    let encoded: String = encoded.split_ascii_whitespace().collect();
    let Ok(bytes) = STANDARD_PAD_INDIFFERENT.decode(encoded) else {
        refuse!(InvalidImageData, "the image data is not base64; send base64 or a data: URL");
    };
    let Some(media) = media::of_image(&bytes) else {
        refuse!(InvalidImageData, "the image data is not a PNG, JPEG, WebP or GIF image");
    };
    let name = filename.and_then(text::non_blank);
    accept(ws, &name.unwrap_or_else(|| format!("screenshot.{}", media.extension)), &bytes)
}

pub fn from_agent_clipboard(ws: &Workspace) -> Result<Evidence> {
    accept(ws, clipboard::NAME, &clipboard::png()?)
}

/// Nothing is written before the check, or a purged file would return to the disk.
fn accept(ws: &Workspace, name: &str, bytes: &[u8]) -> Result<Evidence> {
    let (evidence, content) = blobs::prepare(ws.project(), name, bytes)?;
    // It may have been attached before a secret in it was known.
    let unmasked = ContentHash::of(bytes);
    if was_removed(ws, evidence.hash)? || (unmasked != evidence.hash && was_removed(ws, unmasked)?)
    {
        refuse!(
            NotAllowed,
            "a person removed this evidence, so an agent cannot attach it again; ask the tester"
        );
    }
    blobs::keep(ws.project(), &evidence, &content)?;
    Ok(evidence)
}

/// Whether this content was removed from any run, and no person has attached it since.
fn was_removed(ws: &Workspace, hash: ContentHash) -> Result<bool> {
    let mut last_removed = None;
    let mut last_attached = None;
    for id in ws.store().read(|db| redaction::runs_with_evidence(db, hash))? {
        let run = runs::load(ws, id)?;
        let withdrawn = run.withdrawn();
        for event in run.events() {
            if !matches!(&event.body, Change::Attach { evidence, .. } if evidence.hash == hash) {
                continue;
            }
            if withdrawn.contains(&event.id) {
                let removal = run.events().rfind(|later| later.supersedes.contains(&event.id));
                last_removed = last_removed.max(Some(removal.unwrap_or(event).at));
            } else if event.actor.is_person() {
                last_attached = last_attached.max(Some(event.at));
            }
        }
    }
    Ok(last_removed > last_attached)
}
