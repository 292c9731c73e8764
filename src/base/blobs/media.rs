//! What a file is. The extension under which it is kept comes from this table alone, so opening
//! evidence never starts a program or a script, whatever its name claims.

use std::path::Path;

use super::evidence::Evidence;
use crate::base::encoding;

/// How evidence can be shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Image,
    Text,
    Other,
}

#[derive(Clone, Copy)]
pub struct Media {
    pub extension: &'static str,
    pub media_type: &'static str,
    pub kind: Kind,
}

impl Media {
    pub(super) fn is_unknown(self) -> bool {
        self.media_type == UNKNOWN.media_type
    }
}

const fn media(extension: &'static str, media_type: &'static str, kind: Kind) -> Media {
    Media { extension, media_type, kind }
}

const TEXT: Media = media("txt", "text/plain", Kind::Text);
const UNKNOWN: Media = media("bin", "application/octet-stream", Kind::Other);
const KNOWN: [Media; 14] = [
    media("png", "image/png", Kind::Image),
    media("jpg", "image/jpeg", Kind::Image),
    media("webp", "image/webp", Kind::Image),
    media("gif", "image/gif", Kind::Image),
    TEXT,
    media("json", "application/json", Kind::Text),
    media("pdf", "application/pdf", Kind::Other),
    media("zip", "application/zip", Kind::Other),
    media("gz", "application/gzip", Kind::Other),
    media("mp4", "video/mp4", Kind::Other),
    media("mov", "video/quicktime", Kind::Other),
    media("webm", "video/webm", Kind::Other),
    media(
        "docx",
        "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
        Kind::Other,
    ),
    media("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", Kind::Other),
];

pub(super) fn of(evidence: &Evidence) -> Media {
    KNOWN.into_iter().find(|known| known.media_type == evidence.media_type).unwrap_or(UNKNOWN)
}

pub fn kind(evidence: &Evidence) -> Kind {
    of(evidence).kind
}

/// A stray zero byte makes a log a file of unknown type.
pub fn may_be_text(evidence: &Evidence) -> bool {
    let media = of(evidence);
    media.kind == Kind::Text || media.is_unknown()
}

pub fn by_name(name: &Path) -> Option<Media> {
    let extension = name.extension()?.to_str()?.to_lowercase().replace("jpeg", "jpg");
    KNOWN.into_iter().find(|known| known.extension == extension)
}

pub fn of_image(bytes: &[u8]) -> Option<Media> {
    let media_type = image::guess_format(bytes).ok()?.to_mime_type();
    KNOWN.into_iter().find(|known| known.media_type == media_type)
}

/// Images and text are known by their content, the rest by their name.
pub(super) fn detect(name: &str, bytes: &[u8]) -> Media {
    let named = |kind| by_name(Path::new(name)).filter(|media| media.kind == kind);
    let has_mark = encoding::announced(bytes).is_some();
    let is_text = has_mark || !bytes.iter().take(8192).any(|&byte| byte == 0);
    let text = is_text.then(|| named(Kind::Text).unwrap_or(TEXT));
    of_image(bytes).or(named(Kind::Other)).or(text).unwrap_or(UNKNOWN)
}
