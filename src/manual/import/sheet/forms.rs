//! Sheets that lay a case out as a form: labels with their values beside them.

use super::cells::{Tab, filled};
use crate::manual::import::Reading;
use crate::manual::import::draft::{Draft, StepText};
use crate::manual::import::vocabulary::{self, Field};

#[derive(Debug, Clone)]
pub struct Labelled {
    pub label: String,
    pub field: Field,
    pub value: String,
}

/// `ID | TC-1 | Title | Sign in`, or `Precondition: …` in one cell.
pub fn fields(cells: &[String]) -> Option<Vec<Labelled>> {
    let labelled = |label: &str, value: &str| Labelled {
        label: label.trim_end_matches([':', '：']).into(),
        field: vocabulary::meaning(label).map_or(Field::Custom, |meaning| meaning.field),
        value: value.into(),
    };
    let mut cells = filled(cells).map(|(_, cell)| cell).peekable();
    let mut found = Vec::new();
    while let Some(cell) = cells.next() {
        let is_label =
            |cell: &&str| cell.ends_with([':', '：']) || vocabulary::exact(cell).is_some();
        match (
            vocabulary::labelled(cell).filter(|(.., value)| !value.is_empty()),
            cell.ends_with([':', '：']),
        ) {
            (Some((label, _, value)), _) => found.push(labelled(label, value)),
            (None, may_be_blank) => match cells.next_if(|next| !is_label(next)) {
                Some(value) => found.push(labelled(cell, value)),
                None if may_be_blank => {}
                None => return None,
            },
        }
    }
    found.iter().any(|found| found.field != Field::Custom).then_some(found)
}

/// The best of its titles is the case's.
pub fn fill(draft: &mut Draft, mut form: Vec<Labelled>, steps: &mut Vec<StepText>) {
    form.sort_by_key(|found| vocabulary::meaning(&found.label).map(|meaning| meaning.rank));
    for Labelled { label, field, value } in form {
        match field {
            Field::Title => draft.set(field, &label, &value),
            _ => draft.set_labelled(&label, &value, steps),
        }
    }
}

/// Whether the tab is nothing but labels and values, with steps among them.
pub fn is_all_forms(tab: &Tab) -> bool {
    let rows = tab.rows.iter().take(30).filter(|row| filled(&row.cells).count() > 1);
    let found: Option<Vec<_>> =
        rows.map(|row| filled(&row.cells).nth(2).is_none().then(|| fields(&row.cells))).collect();
    let found: Vec<_> =
        found.into_iter().flatten().flatten().flatten().map(|found| found.field).collect();
    found.contains(&Field::Title) && found.contains(&Field::Steps)
}

/// A label that comes again begins the next case.
pub fn read(tab: &Tab, sections: &[String], reading: &mut Reading) {
    let mut forms: Vec<(usize, Vec<Labelled>)> = Vec::new();
    for row in &tab.rows {
        let cells = Vec::from_iter(filled(&row.cells).map(|(_, cell)| cell));
        let custom = || match cells[..] {
            [label, value] => {
                Some(Labelled { label: label.into(), field: Field::Custom, value: value.into() })
            }
            _ => None,
        };
        let Some(found) = fields(&row.cells).and_then(|mut found| found.pop()).or_else(custom)
        else {
            reading.leave_out(tab.origin(row), "it is no label with a value", &row.text());
            continue;
        };
        match forms
            .last_mut()
            .filter(|(_, form)| form.iter().all(|known| known.label != found.label))
        {
            Some((_, form)) => form.push(found),
            None => forms.push((row.number, vec![found])),
        }
    }
    for (number, form) in forms {
        let mut draft =
            Draft { sections: sections.to_vec(), ..Draft::at(format!("{} {number}", tab.place)) };
        let mut steps = Vec::new();
        fill(&mut draft, form, &mut steps);
        draft.add_steps(steps);
        match draft.case.title.is_empty() {
            true => reading.leave_out(draft.origin, "it has no title", &draft.case.key.id),
            false => reading.drafts.push(draft),
        }
    }
}
