//! A bug report drafted from an attempt, for the tester to edit.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use super::markdown::log_item;
use super::model::{About, AttemptReport, CaseReport, StepReport};
use super::{directory, local_time};
use crate::base::error::{Code, IoContext, Result, refuse};
use crate::base::project::secrets::Secrets;
use crate::base::workspace::Workspace;
use crate::manual::runs::file_names::name_part;
use crate::manual::runs::{AttemptRef, EntryId, Run};
use crate::services::formats::markdown_writer::{document, formatted, inline, list, paragraph};

const MAX_SYMPTOM_CHARS: usize = 80;

pub fn bug_draft(ws: &Workspace, run: &Run, target: AttemptRef) -> Result<String> {
    let missing = || Code::InvalidHandle.error("that attempt is not in the run, or was undone");
    run.attempt(target).ok_or_else(missing)?;
    let secrets = Secrets::of(ws.project());
    let run = &run.masked(&secrets)?;
    let case = ws.store().read(|db| CaseReport::of(ws, db, &secrets, run, target.entry))?;
    let attempt =
        case.attempts().find(|attempt| attempt.attempt == target.attempt).ok_or_else(missing)?;
    let about = &case.about;

    let reached = attempt.step_results.iter().take(attempt.failed_step.unwrap_or(usize::MAX));
    let steps: Vec<_> = reached.map(|step| numbered(step, attempt)).collect();
    let seen = attempt.failing_step().and_then(|step| step.observation.as_ref());
    let observed = seen.and_then(|seen| seen.observed.as_deref());
    let notes: Vec<_> = attempt.notes().chain(observed).map(|note| paragraph(note, 0)).collect();
    let files = attempt.log.iter().filter(|item| item.evidence.is_some());
    let text = |text: Option<&String>| text.map(|text| formatted(text, 0));
    let values = about.data.iter().map(|cell| inline(&format!("{}: {}", cell.name, cell.value)));
    let data = text(about.test_data.as_ref()).into_iter().chain([list(values)]);
    // An empty section stays where the tester has to fill it in.
    let unless_empty = |body: String| Some(body).filter(|body| !body.trim().is_empty());
    let sections = [
        ("Preconditions", text(about.preconditions.as_ref())),
        ("Steps to reproduce", Some(steps.join("\n"))),
        ("Test data", unless_empty(document(data.collect()).trim_end().into())),
        ("Expected result", Some(expected(about, attempt))),
        ("Actual result", Some(notes.join("\n\n"))),
        ("New errors in the browser", unless_empty(list(new_errors(attempt)))),
        ("Evidence", unless_empty(list(files.map(log_item)))),
        ("Found in", Some(found_in(run, about, attempt))),
    ];
    let sections =
        sections.into_iter().filter_map(|(name, body)| Some([format!("## {name}"), body?]));
    let title = format!("# {}", inline(&title(about, attempt)));
    Ok(document([title].into_iter().chain(sections.flatten()).collect()))
}

/// Where neither the failing step nor the case expects anything, the next step that does says
/// what should have come of it. The title is the last resort.
fn expected(about: &About, attempt: &AttemptReport) -> String {
    let from_here = attempt.step_results.iter().skip(attempt.failed_step.unwrap_or(0));
    let mut stated = from_here.filter_map(|step| Some((step.number, step.expected.as_ref()?)));
    let next = if attempt.failed_step.is_some() { stated.next() } else { stated.next_back() };
    match (attempt.expected(), next, attempt.failed_step) {
        (Some(text), ..) => formatted(text, 0),
        (None, Some((step, text)), _) => format!("After step {step}:\n\n{}", formatted(text, 0)),
        (None, None, Some(step)) => {
            format!("Step {step} can be carried out: {}", inline(&about.title))
        }
        (None, None, None) => inline(&about.title),
    }
}

fn new_errors(attempt: &AttemptReport) -> impl Iterator<Item = String> {
    attempt.step_results.iter().flat_map(|step| {
        let errors =
            step.observation.iter().flat_map(|seen| &seen.errors).filter(|error| error.is_new);
        errors.map(|error| inline(&format!("Step {}: {}", step.number, error.text)))
    })
}

/// The case, and the first line of the last thing noted.
fn title(about: &About, attempt: &AttemptReport) -> String {
    let Some(symptom) = attempt.notes().next_back().and_then(|note| note.lines().next()) else {
        return about.title.clone();
    };
    let more = if symptom.chars().count() > MAX_SYMPTOM_CHARS { "…" } else { "" };
    let symptom: String = symptom.chars().take(MAX_SYMPTOM_CHARS).collect();
    format!("{}: {symptom}{more}", about.title)
}

fn numbered(step: &StepReport, attempt: &AttemptReport) -> String {
    let marker = format!("{}. ", step.number);
    let mark = if Some(step.number) == attempt.failed_step { " **(fails here)**" } else { "" };
    let indent = " ".repeat(marker.len());
    let actions = step.observation.iter().flat_map(|seen| &seen.actions);
    let actions: String = actions.map(|action| format!("\n{indent}- {}", inline(action))).collect();
    let action = formatted(&step.action, marker.len());
    // After a table or a block of code, the mark needs a line of its own.
    let gap = if action.contains("\n\n") && !mark.is_empty() {
        format!("\n\n{indent}")
    } else {
        String::new()
    };
    format!("{marker}{action}{gap}{mark}{actions}")
}

fn found_in(run: &Run, about: &About, attempt: &AttemptReport) -> String {
    let verdict = attempt.verdict.as_ref();
    let facts = [
        ("Environment", run.plan.environment.clone()),
        ("Build", run.plan.build.clone()),
        ("Configuration", about.configuration.clone()),
        (
            "Page",
            attempt.failing_step().and_then(|step| step.observation.as_ref()?.address.clone()),
        ),
        ("Component", about.component.clone()),
        ("Case", Some(format!("{}, {} priority", about.address, about.priority.name()))),
        ("Run", Some(format!("{}, attempt {}", run.id.short(), attempt.attempt))),
        ("Result", verdict.map(|verdict| format!("{}, {}", verdict.text, local_time(verdict.at)))),
        ("Linked bugs", crate::base::text::non_blank(attempt.bugs.join(", "))),
    ];
    let facts = facts.into_iter().filter_map(|(label, value)| Some(format!("{label}: {}", value?)));
    list(facts.chain(attempt.caveats.iter().cloned()).map(|line| inline(&line)))
}

/// Saves the text under a name that no other bug has.
pub fn save_bug(ws: &Workspace, run: &Run, entry: EntryId, text: &str) -> Result<PathBuf> {
    if text.trim().is_empty() {
        refuse!(InvalidParams, "the bug report is empty, so there is nothing to save");
    }
    let folder = directory(ws.project()).join("bugs");
    fs::create_dir_all(&folder).while_trying("create", &folder)?;
    let stem = format!("{}_{}", name_part(&run.name_of(entry)), run.id.short());
    let mut path = folder.join(format!("{stem}.md"));
    let mut copy = 1;
    let mut file = loop {
        match fs::File::create_new(&path) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => copy += 1,
            created => break created.while_trying("create", &path)?,
        }
        path = folder.join(format!("{stem}_{copy}.md"));
    };
    writeln!(file, "{}", Secrets::of(ws.project()).hide(text.trim_end()))
        .and_then(|()| file.sync_all())
        .while_trying("write", &path)?;
    Ok(path)
}
