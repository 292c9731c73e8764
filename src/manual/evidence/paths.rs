//! Evidence from a path, as a person gives it.

use std::path::{Path, PathBuf};

use crate::base::blobs::{self, Evidence};
use crate::base::error::{Result, refuse};
use crate::base::project::{Project, files};
use crate::base::workspace::Workspace;

/// A typed, pasted or dropped path. Terminals quote it, escape it or make it a `file:` URL.
pub fn typed_path(project: &Project, typed: &str) -> PathBuf {
    let typed = typed.trim();
    let resolve = |text: &str| {
        let path = file_url(text).unwrap_or_else(|| text.to_owned());
        project.root().join(files::expand_home(Path::new(&path)))
    };
    // A name may itself hold quotes or backslashes.
    let literal = resolve(typed);
    match shell_words::split(typed).as_deref() {
        Ok([word]) if !literal.exists() => resolve(word),
        _ => literal,
    }
}

fn file_url(text: &str) -> Option<String> {
    let host_and_path = text.strip_prefix("file://")?;
    let path = &host_and_path[host_and_path.find('/')?..];
    let mut pieces = path.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        match piece.split_at_checked(2).map(|(digits, rest)| (hex::decode(digits), rest)) {
            Some((Ok(byte), rest)) => bytes.extend(byte.into_iter().chain(rest.bytes())),
            _ => bytes.extend(format!("%{piece}").bytes()),
        }
    }
    String::from_utf8(bytes).ok()
}

/// A person may attach any file.
pub fn from_typed_path(ws: &Workspace, typed: &str) -> Result<Evidence> {
    if typed.trim().is_empty() {
        refuse!(InvalidParams, "type, paste or drop the path of a file");
    }
    let path = typed_path(ws.project(), typed);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    blobs::from_bytes(ws, &name, &files::read(&path, blobs::MAX_BYTES)?)
}
