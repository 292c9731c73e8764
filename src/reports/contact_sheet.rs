//! One page with each step of a case: what it expects, what was observed, and its pictures.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minijinja::value::{Serde, Value};
use minijinja::{Environment, context};

use super::model::CaseReport;
use super::{directory, html};
use crate::base::blobs::{self, Evidence};
use crate::base::error::{Error, Result};
use crate::base::project::files;
use crate::base::project::secrets::Secrets;
use crate::base::workspace::Workspace;
use crate::manual::runs::file_names::name_part;
use crate::manual::runs::{Attempt, EntryId, Run};
use crate::replay;

const TEMPLATE: &str = include_str!("../../assets/reports/contact-sheet.html");

pub fn write_contact_sheet(ws: &Workspace, run: &Run, entry: EntryId) -> Result<PathBuf> {
    let project = ws.project();
    let secrets = Secrets::of(project);
    let last_pass = replay::last_pass(ws, run, entry)?;
    let run = &run.masked(&secrets)?;
    let case = ws.store().read(|db| CaseReport::of(ws, db, &secrets, run, entry))?;

    let image = |evidence: &Evidence| {
        let bytes = blobs::read(project, evidence).ok()?;
        Some(format!("data:{};base64,{}", evidence.media_type, STANDARD.encode(bytes)))
    };
    let steps = 1..=run.entry(entry).step_count;
    let pictures = |attempt: &Attempt| {
        Vec::from_iter(steps.clone().map(|step| image(&attempt.picture(step)?.evidence)))
    };
    let attempt = &run.state(entry).latest;
    let of_case = attempt
        .attachments
        .iter()
        .filter(|file| file.step.is_none() && file.evidence.media_type.starts_with("image/"));
    let context = context! {
        case => Serde(&case),
        now => pictures(attempt),
        before => last_pass.as_ref().map(pictures).unwrap_or_default(),
        others => Vec::from_iter(of_case.filter_map(|file| image(&file.evidence))),
        style => Value::from_safe_string(html::STYLE.into()),
    };
    let page = Environment::new()
        .render_named_str("sheet.html", TEMPLATE, context)
        .map_err(Error::internal)?;
    let name = format!("{}_{}.html", name_part(&run.name_of(entry)), run.id.short());
    let path = directory(project).join("pictures").join(name);
    files::write_atomically(&path, page)?;
    Ok(path)
}
