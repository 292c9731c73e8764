//! Filing a bug draft, with its evidence, and keeping the link on the case.

use pulldown_cmark::Event;

use super::azure::Azure;
use super::bug_tracker::{Bug, BugTracker, REPORT_FILE, files};
use super::github::Github;
use super::jira::Jira;
use super::once::{Mark, Outcome, Sent, take_turn};
use super::{File, Link, MAX_TITLE_CHARS, Service, rich_text};
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::project::secrets::Secrets;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::runs::{self, AttemptRef, Change, Run};
use crate::reports;

const MAX_BODY_CHARS: usize = 30_000;

/// The first line is the title, without its Markdown.
fn title_and_body(draft: &str) -> Result<(String, &str)> {
    let draft = draft.trim();
    let (first, body) = draft.split_once('\n').unwrap_or((draft, ""));
    let heading = format!("# {}", first.trim_start_matches(['#', ' ']));
    let words = rich_text::events(&heading).filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.into_string()),
        _ => None,
    });
    let title = text::shortened(&String::from_iter(words), MAX_TITLE_CHARS);
    if title.is_empty() {
        refuse!(InvalidParams, "the bug has no title; write it on the first line");
    }
    if body.chars().count() > MAX_BODY_CHARS {
        refuse!(LimitExceeded, "the bug is longer than {MAX_BODY_CHARS} characters; shorten it");
    }
    Ok((title, body.trim()))
}

fn connect(ws: &Workspace, service: Service) -> Result<Box<dyn BugTracker>> {
    Ok(match service {
        Service::Azure => Box::new(Azure::connect(ws)?),
        Service::Jira => Box::new(Jira::connect(ws)?),
        Service::Github => Box::new(Github::connect(ws)?),
        Service::Local => refuse!(InvalidParams, "a bug is filed in azure, jira or github"),
    })
}

/// The same title from the same attempt is the same bug: filing it again adds the evidence
/// that is missing, and a text that was rewritten since.
pub fn file_bug(
    ws: &Workspace,
    actor: &Actor,
    service: Service,
    (run, target): (&Run, AttemptRef),
    draft: &str,
) -> Result<Sent> {
    let Some(attempt) = run.attempt(target) else {
        refuse!(InvalidHandle, "that attempt is not in the run, or was undone");
    };
    let is_generated = reports::bug_draft(ws, run, target)?.trim() == draft.trim();
    let draft = Secrets::of(ws.project()).hide(&text::printable(draft)).into_owned();
    let (title, body) = title_and_body(&draft)?;
    let tracker = connect(ws, service)?;
    let origin = format!("{} {} {}", run.id, run.entry(target.entry).address(), target.attempt);
    let mark = Mark::of(&[&tracker.home(), &origin, &title]);
    let attached = attempt.attachments.iter().map(|attached| &attached.evidence);
    let (evidence, mut warnings) = files(ws.project(), attached);
    let mut bug = Bug { title, body: body.into(), evidence };

    let _turn = take_turn(ws)?;
    let wording = Mark::of(&[&mark.text, &bug.body]);
    let create = || {
        wording.remember(ws)?;
        tracker.create_bug(&bug, &mark)
    };
    let (link, outcome) = mark.create_once(ws, || tracker.find_bug(&mark), create)?;
    let linked =
        runs::record(ws, run.id, actor, Change::LinkBug { target, reference: link.url.clone() });
    if let Err(error) = linked {
        warnings.push(format!("it is not linked to the case: {error}"));
    }

    let is_rewritten = !is_generated && !wording.is_remembered(ws)?;
    if is_rewritten || !tracker.has_room_for(&bug.body) {
        bug.evidence.push(File { name: REPORT_FILE.into(), bytes: draft.clone().into() });
    }
    warnings.extend(attach_evidence(&*tracker, &link, &bug, outcome)?);
    Ok(Sent { link, outcome, warnings })
}

/// Like [`file_bug`], for a draft that is in no file. It is saved if trying again may succeed.
pub fn file_bug_or_keep_draft(
    ws: &Workspace,
    actor: &Actor,
    service: Service,
    (run, target): (&Run, AttemptRef),
    draft: &str,
) -> Result<Sent> {
    match file_bug(ws, actor, service, (run, target), draft) {
        Err(error) if !error.code.is_callers_fault() => {
            let path = ws.project().relative(&reports::save_bug(ws, run, target.entry, draft)?);
            Err(error.code.error(format!("{error}. The draft is kept in {path}")))
        }
        sent => sent,
    }
}

/// Returns a line for each file that the tracker does not take. A fault that may pass is an error,
/// so that the user files the bug again.
fn attach_evidence(
    tracker: &dyn BugTracker,
    filed: &Link,
    bug: &Bug,
    outcome: Outcome,
) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for (file, added) in bug.evidence.iter().zip(tracker.add_evidence(filed, bug, outcome)) {
        let Err(error) = added else { continue };
        let said = format!("{} is not attached: {error}", file.name);
        if !error.code.is_callers_fault() {
            let advice = "Filing it again adds what is missing";
            return Err(error
                .code
                .error(format!("the bug is at {}, but {said}. {advice}", filed.url)));
        }
        warnings.push(said);
    }
    Ok(warnings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_loses_its_markdown_and_keeps_its_text() {
        let (title, body) = title_and_body("\n# 1. Pay \\<b> in `\\$`\n\nIt fails\n").unwrap();
        assert_eq!((&*title, body), ("1. Pay <b> in \\$", "It fails"));
        assert!(title_and_body("#\nIt fails").is_err());
    }
}
