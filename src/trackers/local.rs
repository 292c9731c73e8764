//! Stories as Markdown files in the project: the tracker that needs no account.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::{File, ItemKind, Link, RemoteCase, Service, Tracker, WorkItem};
use crate::base::error::{Result, refuse};
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::Case;
use crate::services::formats::markdown;

pub struct Stories(Workspace);

/// Other keys are the author's own.
#[derive(Default, Deserialize)]
#[serde(default)]
struct FrontMatter {
    #[serde(rename = "type")]
    kind: Option<String>,
    title: Option<String>,
    state: Option<String>,
    #[serde(alias = "story_points")]
    points: Value,
    parent: Value,
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

fn id_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

fn all(project: &Project) -> Result<Vec<PathBuf>> {
    let folder = project.confine(&project.settings().authoring.stories)?;
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths =
        Vec::from_iter(entries.map(|entry| entry.path()).filter(|path| is_markdown(path)));
    paths.sort();
    Ok(paths)
}

/// By its file's name in the stories' folder, or by the path of any Markdown file.
pub fn find(project: &Project, name: &str) -> Result<Option<PathBuf>> {
    if is_markdown(name.as_ref()) && project.root().join(name).is_file() {
        return Ok(Some(project.root().join(name)));
    }
    let name = name.strip_suffix(".md").unwrap_or(name).to_lowercase();
    Ok(all(project)?.into_iter().find(|path| id_of(path).to_lowercase() == name))
}

fn read(project: &Project, path: &Path) -> Result<WorkItem> {
    let source = files::read_text(&project.confine(path)?, MIB)?;
    let url = project.relative(path);
    let mut lines = markdown::lines(&source);
    let (front, mut body) = match markdown::split_front_matter(&mut lines) {
        Some((front, body)) => (markdown::join(front.iter().map(|line| line.text)), body.to_vec()),
        None => (String::new(), lines),
    };
    let front = match serde_saphyr::from_str::<Option<FrontMatter>>(&front) {
        Ok(front) => front.unwrap_or_default(),
        Err(cause) => {
            let cause = cause.to_string();
            let cause = cause.lines().next().unwrap_or_default();
            refuse!(InvalidParams, "{url}: {cause}; mend the lines between the two `---`")
        }
    };

    markdown::mark_code(&mut body);
    let first = body.iter().position(|line| line.heading().is_some_and(|(level, _)| level == 1));
    let mut heading =
        || first.and_then(|index| body.remove(index).heading()).map(|(_, title)| title);
    let Some(title) = front.title.and_then(text::non_blank).or_else(|| text::non_blank(heading()?))
    else {
        refuse!(InvalidParams, "{url} has no title; start it with a line like `# Pay by card`");
    };

    let folder = project.confine(path.parent().unwrap_or(path))?;
    let is_at_home = folder == project.confine(&project.settings().authoring.stories)?;
    Ok(WorkItem {
        tracker: Service::Local,
        // Elsewhere, many files may be called `spec.md`.
        id: if is_at_home { id_of(path) } else { project.relative(&project.confine(path)?) },
        url,
        kind: ItemKind::of(&front.kind.unwrap_or_default()),
        title,
        state: front.state,
        description: markdown::join(body.iter().map(|line| line.text)),
        criteria_field: None,
        story_points: front.points.as_f64().or_else(|| front.points.as_str()?.parse().ok()),
        parent: match front.parent {
            Value::String(id) => Some(id),
            Value::Number(id) => Some(id.to_string()),
            _ => None,
        },
    })
}

impl Stories {
    pub fn of(ws: &Workspace) -> Self {
        Self(ws.clone())
    }

    fn place(&self, id: &str, file: &File) -> Result<PathBuf> {
        let stories = &self.0.project().settings().authoring.stories;
        self.0.project().confine(&stories.join("attachments").join(id).join(&file.name))
    }
}

impl Tracker for Stories {
    fn item(&self, id: &str) -> Result<WorkItem> {
        match find(self.0.project(), id)? {
            Some(path) => read(self.0.project(), &path),
            None => refuse!(WorkItemNotFound, "there is no story `{id}`; check its file's name"),
        }
    }

    fn children(&self, item: &WorkItem) -> Result<Vec<WorkItem>> {
        let project = self.0.project();
        // A broken file matters only if it may be a child.
        let id = item.id.to_lowercase();
        let mentions_item = |path: &PathBuf| {
            files::read_text(path, MIB).is_ok_and(|text| text.to_lowercase().contains(&id))
        };
        let stories =
            all(project)?.into_iter().filter(mentions_item).map(|path| read(project, &path));
        let mut stories: Vec<_> = stories.collect::<Result<_>>()?;
        stories.retain(|story| {
            story.parent.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(&item.id))
        });
        Ok(stories)
    }

    fn linked_cases(&self, _: &WorkItem) -> Result<Vec<RemoteCase>> {
        Ok(Vec::new())
    }

    fn add_case(&self, _: &WorkItem, _: &Case) -> Result<Option<Link>> {
        Ok(None)
    }

    fn holds(&self, id: &str, file: &File) -> Result<bool> {
        let kept = files::read(&self.place(id, file)?, file.bytes.len() as u64);
        Ok(kept.is_ok_and(|bytes| bytes == file.bytes))
    }

    fn upload(&self, id: &str, file: &File) -> Result<()> {
        files::write_atomically(&self.place(id, file)?, &file.bytes)
    }
}
