//! A checklist, in which each box is a case.

use super::parts::{checkbox, is_box, text_of};
use crate::manual::cases::steps as marks;
use crate::manual::import::draft::Draft;
use crate::manual::import::field::Field;
use crate::manual::import::reading::Reading;
use crate::manual::import::steps::{self, StepText};
use crate::services::formats::markdown::Line;

pub fn leave_out(lines: &[Line<'_>], reading: &mut Reading) {
    if let Some(first) = lines.iter().find(|line| !line.is_blank() && line.text != "---") {
        let origin = format!("line {}", first.number);
        reading.leave_out(origin, "it is text outside any case", &text_of(lines));
    }
}

pub fn read(lines: &[Line<'_>], sections: &[String], reading: &mut Reading) {
    // These are the list items that the next one is under.
    let mut parents: Vec<&Line<'_>> = Vec::new();
    for chunk in lines.chunk_by(|_, next| !is_box(next)) {
        let first = &chunk[0];
        let is_under = |line: &&Line<'_>| line.is_blank() || line.indent() > first.indent() + 1;
        let length =
            if is_box(first) { 1 + chunk[1..].iter().take_while(is_under).count() } else { 0 };
        let (item, after) = chunk.split_at(length);
        if !item.is_empty() {
            parents.retain(|parent| parent.indent() + 1 < first.indent());
            let draft = case_of(item, parents.last().copied());
            reading.drafts.push(Draft { sections: sections.to_vec(), ..draft });
            parents.push(first);
        }
        leave_out(after, reading);
        parents.extend(after.iter().filter(|line| marks::bulleted(line.text).is_some()));
    }
}

fn case_of(item: &[Line<'_>], parent: Option<&Line<'_>>) -> Draft {
    let mut draft = Draft::at(format!("line {}", item[0].number));
    let is_listed =
        |line: &Line<'_>| marks::bulleted(line.text).or(marks::numbered(line.text)).is_some();
    let runs_on = |line: &&Line<'_>| {
        !line.is_blank() && !is_listed(line) && marks::expectation(line.text).is_none()
    };
    let (more, under) = item[1..].split_at(item[1..].iter().take_while(runs_on).count());
    let title = checkbox(item[0].text).into_iter().chain(more.iter().map(|line| line.text.trim()));
    draft.case.title = Vec::from_iter(title).join(" ");
    if let Some(parent) = parent.and_then(|line| checkbox(line.text).or(marks::bulleted(line.text)))
    {
        draft.set(Field::Description, "", &format!("Part of: {parent}"));
    }

    let text = text_of(under);
    match marks::expectation(&text) {
        Some(expected) => draft.set(Field::Expected, "", expected),
        None if under.iter().any(is_listed) => {
            steps::add_to(&mut draft.case, vec![StepText::open(text)]);
        }
        None => draft.set(Field::Description, "", &text),
    }
    draft
}
