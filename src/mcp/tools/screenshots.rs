//! Attaching images to a case.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shapes::{Envelope, Next};
use crate::base::error::{Code, Result, refuse};
use crate::manual::evidence;
use crate::manual::runs::{Change, Evidence};
use crate::mcp::tool::Effect::Writes;
use crate::mcp::tool::{Call, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "save_screenshot",
            Writes,
            "Attach an image to a case. Without test_handle, your last case.",
            save,
        ),
        Tool::new(
            "save_clipboard_screenshot",
            Writes,
            "Attach the image on the clipboard to a case.",
            save_clipboard,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SaveArgs {
    /// Base64 or a data URI
    image_data: Option<String>,
    /// Inside the project
    file_path: Option<PathBuf>,
    test_handle: Option<String>,
    caption: Option<String>,
    filename: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ClipboardArgs {
    test_handle: Option<String>,
    caption: Option<String>,
}

#[derive(Serialize)]
struct Saved {
    test_id: String,
    screenshot_saved: bool,
    path: PathBuf,
    relative_path: String,
    size_bytes: u64,
    /// It is the same, since evidence is kept as it came.
    original_size_bytes: u64,
    format: String,
}

fn save(call: &Call, args: SaveArgs) -> Result<Envelope<Saved>> {
    let ws = &call.ws;
    let import = || match (&args.file_path, &args.image_data) {
        (Some(path), _) => evidence::from_agent_path(ws, path),
        (None, Some(data)) => evidence::from_image_data(ws, data, args.filename.as_deref()),
        (None, None) => refuse!(InvalidParams, "pass image_data or file_path"),
    };
    attach(call, args.test_handle.as_deref(), args.caption, import)
}

fn save_clipboard(call: &Call, args: ClipboardArgs) -> Result<Envelope<Saved>> {
    attach(call, args.test_handle.as_deref(), args.caption, || {
        evidence::from_agent_clipboard(&call.ws)
    })
}

fn attach(
    call: &Call,
    handle: Option<&str>,
    caption: Option<String>,
    import: impl FnOnce() -> Result<Evidence>,
) -> Result<Envelope<Saved>> {
    let (run, target) = call.agent.subject(handle).map_err(|error| match error.code {
        Code::NoTestInProgress => Code::NoTestFound.error(error.message),
        _ => error,
    })?;
    let evidence = Evidence { caption, ..import()? };
    let project = call.ws.project();
    let size = evidence.size;
    let path = evidence::path(project, &evidence);
    let format = evidence.media_type.rsplit('/').next().unwrap_or_default().to_owned();

    let run = call.agent.record(run, Change::Attach { target, step: None, evidence })?;
    let saved = Saved {
        test_id: run.entry(target.entry).key.id.clone(),
        screenshot_saved: true,
        relative_path: project.relative(&path),
        path,
        size_bytes: size,
        original_size_bytes: size,
        format,
    };
    Ok(Envelope::in_run(saved, &run, &Next::of(call, &run)?))
}
