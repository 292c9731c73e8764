//! Writing a new case file.

use std::fs;
use std::io::{ErrorKind, Write};

use super::model::{Case, CaseKey, Priority, Step};
use super::parse::{SharedSteps, parse, steps};
use super::render::render;
use super::{catalogue, index, layout, suites};
use crate::base::error::{Error, IoContext, Result, refuse};
use crate::base::project::files::MIB;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::formats::markdown;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct NewCase {
    pub suite: String,
    pub title: String,
    pub steps: Vec<Step>,
    pub preconditions: Option<String>,
    pub expected_result: Option<String>,
    pub priority: Priority,
    pub tags: Vec<String>,
}

impl NewCase {
    /// The first line is the title and each further one a step, numbered or not. An indented
    /// line continues its step. `Expected:` is the case's result, or if indented the step's.
    pub fn from_text(suite: &str, text: &str) -> Self {
        let mut lines = markdown::lines(text).into_iter().filter(|line| !line.is_blank());
        let title =
            lines.next().map_or("", |line| line.heading().map_or(line.text, |(_, title)| title));
        let mut case = Self { suite: suite.into(), title: title.trim().into(), ..Self::default() };
        let add = |field: &mut Option<String>, more: &str| {
            *field = text::non_blank(markdown::join(field.as_deref().into_iter().chain([more])));
        };
        let mut step_indent = None;
        let mut is_in_result = false;
        for line in lines {
            let text = line.text.trim();
            let is_indented = step_indent.is_some_and(|indent| line.indent() > indent);
            let step = case.steps.last_mut().filter(|_| is_indented && !is_in_result);
            match (steps::expectation(text), step) {
                (Some(expected), Some(step)) => add(&mut step.expected, expected),
                (Some(expected), None) => {
                    add(&mut case.expected_result, expected);
                    is_in_result = true;
                }
                (None, Some(step)) if step.expected.is_some() => add(&mut step.expected, text),
                (None, Some(step)) => step.action.extend(["\n", text]),
                (None, None) if is_in_result && steps::numbered(text).is_none() => {
                    add(&mut case.expected_result, text);
                }
                (None, None) => {
                    let action = steps::numbered(text).or(steps::bulleted(text)).unwrap_or(text);
                    case.steps.push(Step { action: action.into(), ..Step::default() });
                    step_indent = step_indent.or(Some(line.indent()));
                    is_in_result = false;
                }
            }
        }
        case
    }
}

pub fn create(ws: &Workspace, new: NewCase) -> Result<Case> {
    let NewCase { suite, title, steps, preconditions, expected_result, priority, tags } = new;
    let key = CaseKey::new(suite, "");
    add(
        ws,
        Case {
            key,
            title,
            steps,
            preconditions,
            expected_result,
            priority,
            tags,
            ..Case::default()
        },
    )
}

/// Writes the case under the next free id of its suite, which need not exist yet.
pub fn add(ws: &Workspace, mut new: Case) -> Result<Case> {
    suites::check_name(&new.key.suite)?;
    new.title = text::one_line(&new.title);
    if new.title.trim().is_empty() {
        refuse!(InvalidParams, "a case needs a title; write it on the first line");
    }
    index::refresh(ws)?;
    let suite = suites::spelled(ws, &new.key.suite)?;
    let project = ws.project();
    let dir = layout::cases_dir(project)?;
    let folder = project.confine(&dir.join(&suite))?;
    let mut number = highest_number(ws, &suite)?;
    loop {
        number += 1;
        let id = format!("TC-{number:03}");
        new.key = CaseKey::new(&suite, &id);
        let source = render(&new)?;
        if source.len() as u64 > MIB {
            refuse!(LimitExceeded, "the case is larger than 1 MiB, the limit; shorten it");
        }
        let location = folder.join(format!("{id}.md"));
        let path = project.relative(&dir.join(&suite).join(format!("{id}.md")));
        let parsed = parse(&source, &suite, &path, &mut SharedSteps::new(project, &dir));
        if let Some(error) = parsed.findings.iter().find(|finding| finding.is_error()) {
            refuse!(InvalidParams, "{}; {}", error.message, error.remedy);
        }
        fs::create_dir_all(&folder).while_trying("create", &folder)?;
        let mut file = match fs::File::create_new(&location) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => continue,
            file => file.while_trying("create", &location)?,
        };
        let written = file.write_all(source.as_bytes()).and_then(|()| file.sync_all());
        written.while_trying("write", &location)?;
        index::refresh(ws)?;
        return parsed.case.ok_or_else(|| Error::internal("a new case could not be read back"));
    }
}

/// Broken files count too: each will want its id back once it is mended.
fn highest_number(ws: &Workspace, suite: &str) -> Result<u64> {
    let cases = catalogue::summaries(ws)?.into_iter().map(|case| (case.key.suite, case.key.id));
    let broken = catalogue::broken_files(ws)?.into_iter().map(|finding| {
        let name = finding.path.rsplit('/').next().unwrap_or_default().trim_end_matches(".md");
        (finding.suite, finding.test_id.unwrap_or(name.into()))
    });
    let ids = cases.chain(broken).filter(|(own, _)| own == suite).map(|(_, id)| id.to_uppercase());
    let numbers = ids.filter_map(|id| id.strip_prefix("TC-")?.parse::<u32>().ok());
    Ok(numbers.max().unwrap_or(0).into())
}
