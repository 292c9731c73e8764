//! Evidence from a path, as a person gives it.

use std::path::{Path, PathBuf};

use crate::base::blobs::{self, Evidence};
use crate::base::error::{Result, refuse};
use crate::base::platform;
use crate::base::project::{Project, files};
use crate::base::workspace::Workspace;

/// A typed, pasted or dropped path. Terminals quote it, escape it or make it a `file:` URL.
pub fn typed_path(project: &Project, typed: &str) -> PathBuf {
    let typed = typed.trim();
    let resolve = |text: &str| {
        let path = platform::path_of_url(text).unwrap_or_else(|| text.to_owned());
        project.root().join(files::expand_home(Path::new(&path)))
    };
    // A name may itself hold quotes or backslashes.
    let literal = resolve(typed);
    // An editor's terminal drops a path as PowerShell would run it, after `&`.
    match platform::programs::split(typed.trim_start_matches("& ")).as_deref() {
        Ok([word]) if !literal.exists() => resolve(word),
        _ => literal,
    }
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
