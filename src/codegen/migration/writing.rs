//! Putting a draft on disk. Every conflict is settled before the first file is written.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::draft::Draft;
use super::options::Conflict;
use super::report::{Action, REPORT, Report, Written};
use super::survey::MAX_BYTES;
use crate::base::error::{Error, IoContext, Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::project::{self, files};
use crate::base::store::batch::Batch;
use crate::codegen::helix::{Helix, Outcome};

const RECORD: &str = "src/config/migration.json";
const NAMED_CONFLICTS: usize = 5;

/// The files that a migration has put in the layout's folders, so that a later one can tell its
/// own leftovers from people's work.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    files: BTreeMap<String, ContentHash>,
}

impl Record {
    fn of(helix: &Helix) -> Self {
        helix
            .read(RECORD)
            .ok()
            .and_then(|text| serde_json::from_str(&text).ok())
            .unwrap_or_default()
    }
}

/// Asks whether to overwrite a file. It is `None` if nobody can be asked.
pub type Ask<'a> = Option<&'a mut dyn FnMut(&str) -> Result<bool>>;

pub fn decide(draft: &Draft<'_>, helix: &Helix, conflict: Conflict) -> Result<Vec<Written>> {
    let is_in_source =
        |path: &str| project::resolve(&helix.root().join(path)).starts_with(&draft.survey.root);
    let own = [REPORT, RECORD];
    if let Some(path) =
        draft.files.keys().map(String::as_str).chain(own).find(|path| is_in_source(path))
    {
        refuse!(InvalidParams, "{path} would be written in the source; choose a folder beside it");
    }
    for path in own {
        helix.foresee(path, b"")?;
    }

    let mut decided = Vec::new();
    for (path, file) in draft.files.iter().filter(|(path, _)| !own.contains(&path.as_str())) {
        let action = match (helix.foresee(path, &draft.bytes(file)?)?, conflict) {
            (Outcome::Created, _) => Action::Created,
            (Outcome::Unchanged, _) => Action::Unchanged,
            (Outcome::Replaced, Conflict::Overwrite) => Action::Overwritten,
            (Outcome::Replaced, Conflict::Skip) => Action::Skipped,
            (Outcome::Replaced, Conflict::Interactive) => Action::Conflict,
        };
        let source = file.source.clone();
        let edited = file.text.is_some();
        decided.push(Written { path: path.clone(), source, role: file.role, edited, action });
    }
    if conflict != Conflict::Overwrite {
        return Ok(decided);
    }

    for (path, hash) in Record::of(helix).files {
        let is_unedited = || {
            files::read(&helix.root().join(&path), MAX_BYTES)
                .is_ok_and(|bytes| ContentHash::of(bytes) == hash)
        };
        let is_leftover =
            !draft.files.contains_key(&path) && path.starts_with("src/") && helix.has(&path);
        if is_leftover && !is_in_source(&path) && is_unedited() {
            decided.push(Written {
                path,
                source: None,
                role: None,
                edited: false,
                action: Action::Removed,
            });
        }
    }
    Ok(decided)
}

pub fn resolve_conflicts(files: &mut [Written], ask: Ask<'_>) -> Result<()> {
    let mut open = Vec::from_iter(files.iter_mut().filter(|file| file.action == Action::Conflict));
    match ask {
        Some(ask) => {
            for file in &mut open {
                file.action = if ask(&file.path)? { Action::Overwritten } else { Action::Skipped };
            }
        }
        None if open.is_empty() => {}
        None => {
            let names =
                Vec::from_iter(open.iter().take(NAMED_CONFLICTS).map(|file| file.path.as_str()));
            let more =
                if open.len() > names.len() { " and more, which a dry run lists" } else { "" };
            refuse!(
                ConfirmationRequired,
                "other versions are there of {}{more}; nothing was written. Set conflict to overwrite or skip",
                names.join(", ")
            );
        }
    }
    Ok(())
}

/// Takes back what a killed migration has half written.
pub fn recover(helix: &Helix) {
    drop(Batch::abandoned(helix.root(), helix.root(), |_| true));
}

/// All of the files, or none.
pub fn write(draft: &Draft<'_>, helix: &Helix, report: &Report) -> Result<()> {
    let mut record = Record::of(helix);
    let mut batch = Batch::begin(helix.root(), helix.root())?;
    for Written { path, action, source, role, .. } in &report.files {
        match (action, draft.files.get(path)) {
            (Action::Removed, _) => {
                batch.remove(&helix.confine(path)?)?;
                record.files.remove(path);
            }
            (Action::Created | Action::Overwritten, Some(file)) => {
                let bytes = draft.bytes(file)?;
                let source = source.as_ref().map(|source| draft.survey.root.join(source));
                let metadata = source.map(|source| source.metadata().while_trying("read", &source));
                let mode = metadata.transpose()?.map(|metadata| metadata.permissions());
                // A read-only source would give files that healing cannot write to.
                match mode.filter(|mode| !mode.readonly() || role.is_none()) {
                    Some(mode) => batch.write_with(&helix.confine(path)?, &bytes, Some(mode))?,
                    None => batch.write(&helix.confine(path)?, &bytes)?,
                }
                record.files.extend(role.map(|_| (path.clone(), ContentHash::of(bytes))));
            }
            _ => {}
        }
    }
    let record = serde_json::to_string_pretty(&record).map_err(Error::internal)? + "\n";
    for (path, text) in [(RECORD, record), (REPORT, report.markdown())] {
        if helix.foresee(path, text.as_bytes())? != Outcome::Unchanged {
            batch.write(&helix.confine(path)?, text.as_bytes())?;
        }
    }
    batch.commit()
}
