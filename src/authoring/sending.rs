//! Sending a case that is only in the project to the tracker, and noting its new id in its file.

use serde_json::Value;

use super::linking::{LinkedCase, Written, linked_cases};
use super::proposal::{MODEL_TAG, WORDING};
use super::story::Story;
use crate::base::error::Result;
use crate::base::project::files::{self, MIB};
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, Case};
use crate::services::formats::markdown;
use crate::trackers::{self, Link, Outcome, RemoteCase, Service};

/// Sends the case as its file has it. Returns `None` where the item's tracker keeps no cases.
pub(super) fn send(
    ws: &Workspace,
    story: &Story,
    case: &Case,
    warnings: &mut Vec<String>,
) -> Result<Option<Link>> {
    story.check_no_secret(&case.path, &cases::render(case)?)?;
    let Some(link) = story.tracker.add_case(&story.item, case)? else { return Ok(None) };
    name_in_file(ws, case, &link, warnings)?;
    Ok(Some(link))
}

/// Publishing to a test plan finds a case's test point by this name.
fn name_in_file(
    ws: &Workspace,
    case: &Case,
    link: &Link,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let file = ws.project().confine(case.path.as_ref())?;
    match with_link(&files::read_text(&file, MIB)?, &link.id) {
        Some(source) => files::write_atomically(&file, source)?,
        None => warnings.push(format!(
            "add `{}: '{}'` under `custom` in {}",
            RemoteCase::FIELD,
            link.id,
            case.path
        )),
    }
    Ok(())
}

/// Sends the cases that were written for the item with `--local`. One that has a tracker's id was
/// sent before, so somebody has taken it out of the tracker, and it stays out.
pub(super) fn send_unsent(
    ws: &Workspace,
    story: &Story,
    warnings: &mut Vec<String>,
) -> Result<Vec<Written>> {
    if story.item.tracker == Service::Local {
        return Ok(Vec::new());
    }
    let is_unsent = |case: &Case| {
        let is_authored =
            case.custom.contains_key(WORDING) || case.tags.iter().any(|tag| tag == MODEL_TAG);
        is_authored && RemoteCase::id_of(case).is_none()
    };
    let _turn = trackers::take_turn(ws)?;
    cases::refresh(ws)?;
    let mut unsent = cases::related_to(ws, &story.item.id)?;
    unsent.retain(is_unsent);
    if unsent.is_empty() {
        return Ok(Vec::new());
    }

    let mut written = Vec::new();
    for listed in linked_cases(ws, story)? {
        let Some(case) = listed.among(&unsent) else { continue };
        if let Some(link) = &listed.tracker_case {
            name_in_file(ws, case, link, warnings)?;
        } else {
            let tracker_case = send(ws, story, case, warnings)?;
            written.push(Written::of(Outcome::Created, LinkedCase { tracker_case, ..listed }));
        }
    }
    Ok(written)
}

fn front_matter(source: &str) -> Option<Value> {
    let mut lines = markdown::lines(source);
    let (front, _) = markdown::split_front_matter(&mut lines)?;
    serde_saphyr::from_str(&Vec::from_iter(front.iter().map(|line| line.text)).join("\n")).ok()
}

/// Sets one line of the front matter and keeps all else as a person left it. `None` where that
/// would not give the front matter the id, or would change more.
fn with_link(source: &str, id: &str) -> Option<String> {
    let mut wanted = front_matter(source)?;
    let custom = wanted.as_object_mut()?.entry("custom").or_insert(Value::Null);
    if !custom.is_null() && !custom.is_object() {
        return None;
    }
    custom[RemoteCase::FIELD] = id.into();

    let ending = if source.contains("\r\n") { "\r\n" } else { "\n" };
    let entry = format!("{}: '{id}'{ending}", RemoteCase::FIELD);
    let mut lines = Vec::from_iter(source.split_inclusive('\n'));
    let rules = lines.iter().enumerate().filter(|(_, line)| line.trim_end().ends_with("---"));
    let end = rules.map(|(index, _)| index).nth(1)?;
    let find = |start: &str| lines[..end].iter().position(|line| line.trim().starts_with(start));
    let indent = |line: &str| " ".repeat(line.len() - line.trim_start_matches(' ').len());

    let (place, new) = match (find(&format!("{}:", RemoteCase::FIELD)), find("custom:")) {
        (Some(old), _) => (old..old + 1, indent(lines[old]) + &entry),
        (None, Some(custom)) => {
            let indent = Some(indent(lines[custom + 1])).filter(|indent| !indent.is_empty());
            (custom + 1..custom + 1, indent.unwrap_or("  ".into()) + &entry)
        }
        (None, None) => (end..end, format!("custom:{ending}  {entry}")),
    };
    lines.splice(place, [new.as_str()]);
    Some(lines.concat()).filter(|changed| front_matter(changed) == Some(wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_link_is_one_more_line_in_the_file_as_it_was_left() {
        for (front, expected) in [
            ("id: A # mine\r\n", "id: A # mine\r\ncustom:\r\n  tracker_case: 'AB#4'\r\n"),
            ("custom:\n    a: 1\n", "custom:\n    tracker_case: 'AB#4'\n    a: 1\n"),
            ("custom:\nid: A\n", "custom:\n  tracker_case: 'AB#4'\nid: A\n"),
            ("custom:\n  tracker_case: AB#1\n", "custom:\n  tracker_case: 'AB#4'\n"),
        ] {
            let file = |front| format!("---\n{front}---\n# Pay\n\n<!-- custom: mine -->\n");
            assert_eq!(with_link(&file(front), "AB#4"), Some(file(expected)));
        }
        for odd in ["---\ncustom: {a: 1}\n---\n", "---\ncustom: 1\n---\n", "Feature: Pay"] {
            assert_eq!(with_link(odd, "AB#4"), None);
        }
    }
}
