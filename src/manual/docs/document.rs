//! Reads a document as a list of sections, and the one that an anchor names.

use std::path::Path;

use serde::Serialize;

use super::files::locate;
use crate::base::error::{Result, refuse};
use crate::base::project::files;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::formats::markdown::{self, Line};

const MAX_SIZE: u64 = 8 * files::MIB;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Passage {
    pub path: String,
    pub heading: Option<String>,
    /// This is the line of the heading, counted from 1.
    pub line: usize,
    /// The heading is left out.
    pub text: String,
}

#[derive(Default)]
pub struct Document {
    /// Each ends at the next heading of any level.
    pub sections: Vec<Passage>,
}

fn body(source: &str) -> Vec<Line<'_>> {
    let mut lines = markdown::lines(source);
    let mut body =
        markdown::split_front_matter(&mut lines).map(|(_, rest)| rest.to_vec()).unwrap_or(lines);
    markdown::mark_code(&mut body);
    body
}

/// Returns the lines as a passage, under their first line if that is a heading.
fn passage_of(path: &str, lines: &[Line<'_>]) -> Passage {
    let heading = lines.first().and_then(Line::heading).map(|(_, heading)| heading.to_owned());
    let text = lines.iter().skip(heading.is_some().into()).map(|line| line.text);
    let line = lines.first().map_or(1, |line| line.number);
    Passage { path: path.into(), heading, line, text: markdown::join(text) }
}

impl Document {
    pub fn read(location: &Path, path: &str) -> Result<Self> {
        let source = files::read_text(location, MAX_SIZE)?;
        let lines = body(&source);
        let sections = lines.chunk_by(|_, next| next.heading().is_none());
        Ok(Self { sections: sections.map(|lines| passage_of(path, lines)).collect() })
    }
}

/// Returns the path, with `/`, and the anchor of `docs/a.md#Anchor`.
pub fn split_reference(source_ref: &str) -> (String, Option<String>) {
    let (path, anchor) = source_ref.split_once('#').unwrap_or((source_ref, ""));
    let path = path.trim().replace('\\', "/").replace("%20", " ");
    (path.trim_start_matches("./").into(), text::non_blank(anchor.replace("%20", " ")))
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[derive(Clone, Copy)]
struct Heading<'a> {
    /// This is the heading's position among the lines.
    index: usize,
    level: usize,
    text: &'a str,
}

fn headings<'a>(lines: &[Line<'a>]) -> Vec<Heading<'a>> {
    let mut headings = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if let Some((level, text)) = line.heading() {
            headings.push(Heading { index, level, text });
        }
    }
    headings
}

/// Prefers a heading with the anchor's very letters to one that only contains them.
fn find_heading<'a>(headings: &[Heading<'a>], anchor: &str) -> Option<Heading<'a>> {
    let wanted = letters(anchor);
    let exact = headings.iter().find(|heading| letters(heading.text) == wanted);
    // GitHub tells a repeated heading from the first by `-1`, `-2` and so on.
    let repeated = || {
        let (name, count) = anchor.rsplit_once('-')?;
        let mut alike = headings.iter().filter(|heading| letters(heading.text) == letters(name));
        alike.nth(count.parse().ok()?)
    };
    let partial = || {
        headings
            .iter()
            .find(|heading| !wanted.is_empty() && letters(heading.text).contains(&wanted))
    };
    exact.or_else(repeated).or_else(partial).copied()
}

/// Returns the section that `path#anchor` names, with its subsections; without an anchor, the
/// document.
pub fn passage(ws: &Workspace, source_ref: &str) -> Result<Passage> {
    let (path, anchor) = split_reference(source_ref);
    let location = locate(ws.project(), &path)?;
    let path = ws.project().relative(&location);
    let source = files::read_text(&location, MAX_SIZE)?;
    passage_in(&source, &path, anchor.as_deref())
}

/// As [`passage`], in any version of the document's text.
pub fn passage_in(source: &str, path: &str, anchor: Option<&str>) -> Result<Passage> {
    let lines = body(source);
    let Some(anchor) = anchor else {
        let start = lines.iter().position(|line| !line.is_blank()).unwrap_or(0);
        return Ok(passage_of(path, &lines[start..]));
    };

    let headings = headings(&lines);
    let Some(found) = find_heading(&headings, anchor) else {
        let hint = match text::nearest(anchor, headings.iter().map(|heading| heading.text)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "leave out the anchor".into(),
        };
        refuse!(FileNotFound, "{path} has no heading `{anchor}`; {hint}");
    };
    let next = headings.iter().find(|next| next.index > found.index && next.level <= found.level);
    let end = next.map_or(lines.len(), |next| next.index);
    Ok(passage_of(path, &lines[found.index..end]))
}
