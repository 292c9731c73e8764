//! Editing case files. Each edit keeps the rest of a file as it is, and can be undone.

mod files;
mod moving;
mod source;

use serde_json::Value;

use self::files::FileChanges;
use super::filter::is_same;
use super::layout::{self, is_feature};
use super::model::{Case, CaseKey, Priority};
use super::parse::{SharedSteps, parse};
use super::{catalogue, index};
use crate::base::error::{Result, refuse};
use crate::base::project::files::MIB;
use crate::base::text;
use crate::base::workspace::Workspace;

#[derive(Debug, Clone, PartialEq)]
pub enum Edit {
    Priority(Priority),
    Tags { add: Vec<String>, remove: Vec<String> },
    Suite(String),
}

impl Edit {
    /// Reads a list such as `smoke, -draft`, in which a dash takes a tag away.
    pub fn of_tags(typed: &str) -> Self {
        let tags = typed.split(',').map(str::trim);
        let add = tags.clone().filter(|tag| !tag.starts_with('-')).filter_map(text::non_blank);
        let remove = tags.filter_map(|tag| text::non_blank(tag.strip_prefix('-')?));
        Self::Tags { add: add.collect(), remove: remove.collect() }
    }
}

/// What an edit did.
#[derive(Debug, Clone, PartialEq)]
pub struct Edited {
    /// These are the cases that changed, by the keys that they have now.
    pub keys: Vec<CaseKey>,
    changes: FileChanges,
}

impl Edited {
    fn write(ws: &Workspace, keys: Vec<CaseKey>, mut changes: FileChanges) -> Result<Self> {
        changes.write(ws)?;
        index::refresh(ws)?;
        Ok(Self { keys, changes })
    }

    /// It is refused if any of the files has changed since.
    pub fn undo(self, ws: &Workspace) -> Result<()> {
        Self::write(ws, self.keys, self.changes.reversed()).map(drop)
    }
}

/// Changes all of the cases, or none.
pub fn apply(ws: &Workspace, keys: &[CaseKey], edit: &Edit) -> Result<Edited> {
    index::refresh(ws)?;
    let cases = catalogue::load_many(ws, keys)?;
    let mut editor = Editor::new(ws);
    let mut changed = Vec::new();
    match edit {
        Edit::Suite(suite) => changed = moving::move_to(&mut editor, &cases, suite)?,
        Edit::Priority(priority) => {
            for case in cases.iter().filter(|case| case.priority != *priority) {
                editor.set(case, "priority", priority.name().into())?;
                changed.push(case.key.clone());
            }
        }
        Edit::Tags { add, remove } => {
            for case in &cases {
                let tags = retagged(&case.tags, add, remove);
                if tags != case.tags {
                    editor.set(case, "tags", tags.into())?;
                    changed.push(case.key.clone());
                }
            }
        }
    }
    Edited::write(ws, changed, editor.changes)
}

fn retagged(old: &[String], add: &[String], remove: &[String]) -> Vec<String> {
    let has = |tags: &[String], tag: &str| tags.iter().any(|known| is_same(known, tag));
    let mut tags = old.to_vec();
    for tag in add {
        tags.extend((!has(&tags, tag)).then(|| tag.clone()));
    }
    tags.retain(|tag| !has(remove, tag));
    tags
}

pub fn add_automation(ws: &Workspace, case: &Case, test: &str) -> Result<()> {
    if case.automated_by.iter().any(|known| known == test) {
        return Ok(());
    }
    let tests = Vec::from_iter(case.automated_by.iter().map(String::as_str).chain([test]));
    let mut editor = Editor::new(ws);
    let set = editor.set(case, "automated_by", tests.into());
    set.map_err(|cause| cause.code.error(format!("{test} passes, but {cause}")))?;
    editor.changes.write(ws)
}

/// Reads the title and the sections of a case as they stand in its file.
pub fn body(ws: &Workspace, key: &CaseKey) -> Result<String> {
    let case = catalogue::load_many(ws, std::slice::from_ref(key))?.remove(0);
    let body = source::body(&Editor::new(ws).source(&case)?);
    body.map_or_else(|| cannot_edit(&case), Ok)
}

/// `was` is the body that the editing began with. A text that gives no case is refused.
pub fn replace_body(ws: &Workspace, key: &CaseKey, was: &str, new: &str) -> Result<Edited> {
    let case = catalogue::load_many(ws, std::slice::from_ref(key))?.remove(0);
    let mut editor = Editor::new(ws);
    let old = editor.source(&case)?;
    if source::body(&old).as_deref() != Some(was) {
        refuse!(SourceChanged, "{} has changed since you opened it; open it again", case.path);
    }
    let Some(edited) = source::with_body(&old, new) else { return cannot_edit(&case) };
    if edited.len() as u64 > MIB {
        refuse!(LimitExceeded, "the case is larger than 1 MiB, the limit; shorten it");
    }
    editor.read_back(&case, &edited)?;
    *editor.changes.content(ws.project(), &case.path)? = Some(edited.into());
    Edited::write(ws, vec![case.key], editor.changes)
}

fn cannot_edit<T>(case: &Case) -> Result<T> {
    refuse!(NotAllowed, "testdeck cannot edit {} without harm; change it in your editor", case.path)
}

struct Editor<'a> {
    ws: &'a Workspace,
    changes: FileChanges,
}

impl<'a> Editor<'a> {
    fn new(ws: &'a Workspace) -> Self {
        Self { ws, changes: FileChanges::default() }
    }

    fn source(&mut self, case: &Case) -> Result<String> {
        if is_feature(&case.path) {
            refuse!(NotAllowed, "{} is a scenario; change it in {}", case.key, case.path);
        }
        let content = self.changes.content(self.ws.project(), &case.path)?.clone();
        content
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .map_or_else(|| cannot_edit(case), Ok)
    }

    fn read_back(&self, case: &Case, source: &str) -> Result<Case> {
        let project = self.ws.project();
        let dir = layout::cases_dir(project)?;
        let parsed =
            parse(source, &case.key.suite, &case.path, &mut SharedSteps::new(project, &dir));
        match (parsed.case, parsed.findings.first()) {
            (Some(case), _) => Ok(case),
            (None, Some(cause)) => refuse!(InvalidParams, "{}; {}", cause.message, cause.remedy),
            (None, None) => cannot_edit(case),
        }
    }

    /// YAML has many spellings, so the file is read back: that one field must be all that changed.
    fn set(&mut self, case: &Case, key: &str, value: Value) -> Result<()> {
        let old = self.source(case)?;
        let Some(edited) = source::with_value(&old, key, &value) else { return cannot_edit(case) };
        let as_json = |source| serde_json::to_value(self.read_back(case, source).ok()?).ok();
        let mut wanted = as_json(&old).unwrap_or_default();
        wanted[key] = value;
        if as_json(&edited) != Some(wanted) {
            return cannot_edit(case);
        }
        *self.changes.content(self.ws.project(), &case.path)? = Some(edited.into());
        Ok(())
    }
}
