//! Keeping and finding files by their hash.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::evidence::Evidence;
use super::media::{self, Kind, Media};
use crate::base::error::{Code, Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};
use crate::base::project::secrets::Secrets;
use crate::base::text;
use crate::base::workspace::Workspace;

pub const MAX_BYTES: u64 = 50 * MIB;
const MAX_NAME_CHARS: usize = 120;

pub fn directory(project: &Project) -> PathBuf {
    project.state_dir().join("evidence")
}

/// Says where the file is kept. Nothing but its hash and a known extension goes into the path.
pub fn path(project: &Project, evidence: &Evidence) -> PathBuf {
    let name = format!("{}.{}", evidence.hash, media::of(evidence).extension);
    directory(project).join(name)
}

type Fetcher = Box<dyn Fn(&Evidence) -> Result<()> + Send + Sync>;

/// Puts a teammate's file on this disk.
#[derive(Default)]
pub struct Source(OnceLock<Fetcher>);

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.0.get().is_some()).finish()
    }
}

pub fn fetch_with(project: &Project, fetcher: Fetcher) {
    project.evidence_source.0.get_or_init(|| fetcher);
}

/// Whether reading it would wait for the team's server.
pub fn is_remote(project: &Project, evidence: &Evidence) -> bool {
    project.evidence_source.0.get().is_some() && !path(project, evidence).exists()
}

/// Like [`path`], but a teammate's file is fetched first.
pub fn local_path(project: &Project, evidence: &Evidence) -> Result<PathBuf> {
    if let Some(fetch) = project.evidence_source.0.get().filter(|_| is_remote(project, evidence)) {
        fetch(evidence)?;
    }
    Ok(path(project, evidence))
}

/// Returns the content, if it is still what was attached.
pub fn read(project: &Project, evidence: &Evidence) -> Result<Vec<u8>> {
    let path = local_path(project, evidence)?;
    let bytes = files::read(&path, MAX_BYTES)?;
    if ContentHash::of(&bytes) != evidence.hash {
        let name = &evidence.name;
        let path = project.relative(&path);
        refuse!(IoError, "{name} ({path}) was changed after it was attached; attach it again");
    }
    Ok(bytes)
}

/// Returns the content without the secrets that became known after it was attached.
pub fn read_masked(project: &Project, evidence: &Evidence) -> Result<Vec<u8>> {
    let bytes = read(project, evidence)?;
    Ok(match masked(&Secrets::of(project), media::of(evidence), &bytes) {
        Cow::Owned(hidden) => hidden,
        Cow::Borrowed(_) => bytes,
    })
}

/// Writes content whose hash the caller has checked. A damaged copy is replaced.
pub fn keep(project: &Project, evidence: &Evidence, bytes: &[u8]) -> Result<()> {
    files::write_atomically(&path(project, evidence), bytes)
        .map_err(|cause| Code::SaveFailed.error(cause.message))
}

/// Masks the content and keeps it. The file is durable when this returns.
pub fn from_bytes(ws: &Workspace, name: &str, bytes: &[u8]) -> Result<Evidence> {
    let (evidence, content) = prepare(ws.project(), name, bytes)?;
    keep(ws.project(), &evidence, &content)?;
    Ok(evidence)
}

/// Returns the evidence that these bytes would be, and its content without secrets.
pub fn prepare<'a>(
    project: &Project,
    name: &str,
    bytes: &'a [u8],
) -> Result<(Evidence, Cow<'a, [u8]>)> {
    let secrets = Secrets::of(project);
    let name = text::one_line(&secrets.hide(name.rsplit(['/', '\\']).next().unwrap_or_default()));
    check_size(bytes.len())?;
    if bytes.is_empty() {
        refuse!(InvalidParams, "{name} is empty, so there is nothing to attach");
    }

    let media = media::detect(&name, bytes);
    let content = masked(&secrets, media, bytes);
    check_size(content.len())?;

    let name = text::non_blank(name.chars().take(MAX_NAME_CHARS).collect::<String>());
    let evidence = Evidence {
        hash: ContentHash::of(&content),
        name: name.unwrap_or_else(|| format!("evidence.{}", media.extension)),
        media_type: media.media_type.into(),
        size: content.len() as u64,
        caption: None,
    };
    Ok((evidence, content))
}

/// Only text is masked. Anything else would be damaged by it.
fn masked<'a>(secrets: &Secrets, media: Media, bytes: &'a [u8]) -> Cow<'a, [u8]> {
    let is_text = media.kind == Kind::Text || (media.is_unknown() && str::from_utf8(bytes).is_ok());
    if is_text { secrets.hide_in_file(bytes) } else { bytes.into() }
}

pub fn check_size(bytes: usize) -> Result<()> {
    if bytes as u64 > MAX_BYTES {
        refuse!(LimitExceeded, "evidence is limited to {} MiB a file", MAX_BYTES / MIB);
    }
    Ok(())
}
