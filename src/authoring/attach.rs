//! Attaching features and code to their work item.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Story;
use super::features::check_feature;
use crate::base::encoding;
use crate::base::error::{Result, refuse};
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};
use crate::base::workspace::Workspace;
use crate::codegen::playwright::validation::Remark;
use crate::manual::cases;
use crate::services::formats::markdown;
use crate::trackers::{self, File, Outcome, Service};

const MAX_FILES: usize = 20;
const CODE_EXTENSIONS: [&str; 7] = ["ts", "tsx", "mts", "js", "mjs", "cjs", "feature"];

#[derive(Debug, Clone, Serialize)]
pub struct Attached {
    pub name: String,
    pub path: Option<String>,
    /// It is `None` if the file is only in the project.
    pub attachment: Option<Outcome>,
    pub warnings: Vec<Remark>,
}

#[derive(Clone, Copy)]
pub struct AttachOptions {
    /// The project's copy may be overwritten if it has other content.
    pub may_replace: bool,
    /// Nothing is written to the tracker.
    pub is_local: bool,
}

pub struct CodeFile {
    pub path: String,
    /// Without it, the project's file at `path` is read.
    pub content: Option<String>,
}

pub fn feature_path(project: &Project, story: &Story) -> Result<PathBuf> {
    project.confine(&project.settings().authoring.features.join(story.feature_name()))
}

/// Saves a valid feature in the project, and attaches it to the item.
pub fn attach_feature(
    ws: &Workspace,
    story: &Story,
    content: &str,
    options: AttachOptions,
) -> Result<Attached> {
    let project = ws.project();
    let name = story.feature_name();
    let verdict = check_feature(content, &story.criteria);
    if !verdict.valid {
        refuse!(InvalidGherkin, "{name} is not valid:\n{}", verdict.errors_in_words());
    }
    story.check_no_secret(&name, content)?;

    let tidy = |text: &str| {
        let lines = markdown::lines(text);
        markdown::join(lines.iter().map(|line| line.text)) + "\n"
    };
    let content = tidy(&encoding::pasted(content));
    let path = feature_path(project, story)?;
    let _turn = trackers::take_turn(ws)?;
    let present = path.exists().then(|| files::read_text(&path, MIB)).transpose()?;
    if present.as_deref().map(tidy).as_ref() != Some(&content) {
        if present.is_some() && !options.may_replace {
            let path = project.relative(&path);
            refuse!(
                NotAllowed,
                "{path} has other content, perhaps a person's; read it, then replace it"
            );
        }
        files::write_atomically(&path, &content)?;
    }

    let file = File { name, bytes: content.into() };
    let is_remote = !options.is_local && story.item.tracker != Service::Local;
    let attachment = is_remote.then(|| story.tracker.attach(&story.item.id, &file)).transpose()?;
    let path = Some(project.relative(&path));
    Ok(Attached { name: file.name, path, attachment, warnings: verdict.warnings })
}

/// Attaches nothing unless every file may be attached.
pub fn attach_code(ws: &Workspace, story: &Story, sources: Vec<CodeFile>) -> Result<Vec<Attached>> {
    if !(1..=MAX_FILES).contains(&sources.len()) {
        refuse!(InvalidParams, "name 1 to {MAX_FILES} files");
    }

    let mut ready = Vec::<File>::new();
    for CodeFile { path, content } in sources {
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        let source = match content {
            Some(_) => PathBuf::from(&name),
            None => ws.project().confine(Path::new(&path))?,
        };
        if !cases::is_plain_name(&name) || !is_code(&source) {
            refuse!(
                NotAllowed,
                "`{name}` is not attached: only TypeScript, JavaScript and Gherkin are"
            );
        }
        if ready.iter().any(|file| file.name == name) {
            refuse!(InvalidParams, "two files are named {name}; rename one");
        }

        let content = match content {
            Some(content) => content,
            None => files::read_text(&source, MIB)?,
        };
        if content.trim().is_empty() || content.len() as u64 > MIB {
            refuse!(LimitExceeded, "{name} is empty, or larger than 1 MiB");
        }
        story.check_no_secret(&name, &content)?;
        ready.push(File { name, bytes: content.into() });
    }

    let _turn = trackers::take_turn(ws)?;
    let mut attached = Vec::new();
    for file in ready {
        let attachment = Some(story.tracker.attach(&story.item.id, &file)?);
        attached.push(Attached { name: file.name, path: None, attachment, warnings: Vec::new() });
    }
    Ok(attached)
}

fn is_code(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| CODE_EXTENSIONS.iter().any(|known| extension == *known))
}
