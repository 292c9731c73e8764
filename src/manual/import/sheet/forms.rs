//! Sheets that lay each case out as a form: labels with values beside them, and perhaps a table
//! of steps. A label is a known word, ends in a colon, or comes again in the next form.

use std::collections::{HashMap, HashSet};

use super::cells::{Row, Tab, filled};
use super::layout::Layout;
use super::{header, pairs};
use crate::manual::import::document::case_heading;
use crate::manual::import::draft::Draft;
use crate::manual::import::field::Field;
use crate::manual::import::labels::{self, Labels, Passage};
use crate::manual::import::numbering;
use crate::manual::import::options::Options;
use crate::manual::import::reading::Reading;
use crate::manual::import::roles::{Setting, profile};
use crate::manual::import::vocabulary::{self, fold};
use crate::services::formats::markdown;

const LONGEST_LABEL_WORDS: f64 = 6.0;
/// With so many labels above it, a table is that of a form's steps, whatever it looks like.
const LABELS_OF_A_FORM: usize = 3;

/// What comes again in a workbook.
struct Repeats<'a> {
    options: &'a Options,
    labels: HashMap<String, usize>,
    rows: HashMap<String, usize>,
}

impl<'a> Repeats<'a> {
    fn of(tabs: &[&Tab], options: &'a Options) -> Self {
        let mut repeats = Self { options, labels: HashMap::new(), rows: HashMap::new() };
        for row in tabs.iter().flat_map(|tab| &tab.rows) {
            for (_, cell) in filled(&row.cells).step_by(2) {
                let label = cell.split([':', '：']).next().unwrap_or(cell);
                let is_word = label.starts_with(char::is_alphabetic) && !profile::is_id(label);
                if is_word && profile::words(label) <= LONGEST_LABEL_WORDS {
                    *repeats.labels.entry(fold(label)).or_default() += 1;
                }
            }
            if header::has_only_names(row) {
                *repeats.rows.entry(row.text()).or_default() += 1;
            }
        }
        repeats
    }

    fn is_known(&self, label: &str) -> bool {
        let is_short = profile::words(label) <= LONGEST_LABEL_WORDS;
        (is_short && vocabulary::meaning(label).is_some()) || self.options.field_of(label).is_some()
    }

    fn pairs(&self, row: &Row) -> Option<Vec<Passage>> {
        let comes_again = |label: &str| self.labels.get(&fold(label)) > Some(&1);
        pairs::read(&row.cells, |label| self.is_known(label) || comes_again(label))
    }

    fn is_table_header(&self, row: &Row, next: Option<&Row>) -> bool {
        let Some(next) = next.filter(|_| row.width() >= 2) else { return false };
        let field_of = |cell| {
            vocabulary::meaning(cell).map(|meaning| meaning.field).or(vocabulary::hint(cell))
        };
        let fields = Vec::from_iter(filled(&row.cells).filter_map(|(_, cell)| field_of(cell)));
        let is_named = fields.len() * 2 > row.width()
            && fields.iter().any(|field| field.is_steps_or_expectation())
            && filled(&row.cells).filter(|(_, cell)| self.is_known(cell)).count() >= 2;
        let first_below = filled(&next.cells).next().map_or("", |(_, cell)| cell);
        let is_above_step_one =
            numbering::step_number(first_below) == Some(1) && row.width() >= next.width();
        let comes_again =
            self.rows.get(&row.text()) > Some(&1) && next.width() > 1 && self.pairs(next).is_none();
        is_named || (header::has_only_names(row) && (is_above_step_one || comes_again))
    }
}

struct StepTable<'a> {
    header: &'a Row,
    rows: Vec<&'a Row>,
    /// This is its position among the form's passages.
    place: usize,
}

impl StepTable<'_> {
    /// Rows that leave the first two columns to the row above are the steps of several cases.
    fn groups_its_rows(&self) -> bool {
        let second_column = filled(&self.header.cells).nth(1).map(|(column, _)| column);
        let first_filled = |row: &Row| filled(&row.cells).next().map(|(column, _)| column);
        self.rows.iter().any(|row| row.width() > 1 && first_filled(row) > second_column)
    }
}

#[derive(Default)]
struct Form<'a> {
    origin: String,
    caption: Option<&'a str>,
    passages: Vec<Passage>,
    table: Option<StepTable<'a>>,
}

impl Form<'_> {
    fn has_label(&self, label: &str) -> bool {
        self.passages.iter().any(|passage| passage.label == label)
    }

    fn is_empty(&self) -> bool {
        self.passages.is_empty() && self.table.is_none()
    }
}

/// The forms of one tab.
#[derive(Default)]
struct Stack<'a> {
    forms: Vec<Form<'a>>,
    strays: Vec<&'a Row>,
    /// This row of one cell may be the caption of the next form.
    caption: Option<&'a Row>,
    is_in_table: bool,
    seen_labels: HashSet<String>,
}

impl<'a> Stack<'a> {
    fn of(tab: &'a Tab, repeats: &Repeats<'_>) -> Self {
        let mut stack = Self::default();
        for (index, row) in tab.rows.iter().enumerate() {
            let next = tab.rows.get(index + 1);
            let is_apart =
                tab.rows[..index].last().is_some_and(|last| last.number + 1 < row.number);
            if repeats.is_table_header(row, next) {
                stack.begin_table(tab, row);
            } else if let Some(found) = stack.pairs_in(row, is_apart, repeats) {
                stack.add_pairs(tab, row, found);
            } else {
                let precedes_form = next.is_some_and(|next| {
                    repeats.is_table_header(next, tab.rows.get(index + 2))
                        || repeats.pairs(next).is_some_and(|found| stack.begins_form(&found))
                });
                stack.add_other(row, precedes_form);
            }
        }
        stack.strays.extend(stack.caption.take());
        stack
    }

    /// A step may come again too, so inside a table it takes more to be a label.
    fn pairs_in(&self, row: &Row, is_apart: bool, repeats: &Repeats<'_>) -> Option<Vec<Passage>> {
        let found = repeats.pairs(row)?;
        let (_, first_cell) = filled(&row.cells).next()?;
        let label = &found.first()?.label;
        let is_certain = pairs::ends_in_colon(first_cell) || repeats.is_known(label);
        let is_caption = case_heading(first_cell).is_some() && row.width() == 1 && !is_certain;
        let is_label =
            is_certain || !self.is_in_table || is_apart || self.seen_labels.contains(label);
        (is_label && !is_caption).then_some(found)
    }

    fn begins_form(&self, found: &[Passage]) -> bool {
        self.forms.last().is_none_or(|form| found.iter().any(|pair| form.has_label(&pair.label)))
    }

    fn form_for(&mut self, tab: &Tab, row: &Row, is_new: bool) -> Option<&mut Form<'a>> {
        let caption = self.caption.take();
        if is_new {
            let text = caption.and_then(|row| filled(&row.cells).next()).map(|(_, cell)| cell);
            let origin = tab.origin(caption.unwrap_or(row));
            self.forms.push(Form { origin, caption: text, ..Form::default() });
        } else {
            self.strays.extend(caption);
        }
        self.forms.last_mut()
    }

    fn begin_table(&mut self, tab: &Tab, header: &'a Row) {
        let is_new = self.forms.last().is_none_or(|form| form.table.is_some());
        if let Some(form) = self.form_for(tab, header, is_new) {
            form.table = Some(StepTable { header, rows: Vec::new(), place: form.passages.len() });
        }
        self.is_in_table = true;
    }

    fn add_pairs(&mut self, tab: &Tab, row: &Row, found: Vec<Passage>) {
        let is_new = self.begins_form(&found);
        self.seen_labels.extend(found.iter().map(|pair| pair.label.clone()));
        if let Some(form) = self.form_for(tab, row, is_new) {
            form.passages.extend(found);
        }
        self.is_in_table = false;
    }

    /// The row is a caption, a step, more of the last value, or nothing.
    fn add_other(&mut self, row: &'a Row, precedes_form: bool) {
        let Some((column, first)) = filled(&row.cells).next() else { return };
        let form = self.forms.last_mut().filter(|form| !form.is_empty());
        let awaits_value = |form: &Form<'_>| {
            !self.is_in_table && form.passages.last().is_some_and(|last| last.text.is_empty())
        };
        let is_caption = row.width() == 1
            && precedes_form
            && numbering::marker(first).is_none()
            && form.as_ref().is_none_or(|form| column == 0 && !awaits_value(form));
        match form {
            _ if is_caption => self.strays.extend(self.caption.replace(row)),
            Some(Form { table: Some(table), .. }) if self.is_in_table => table.rows.push(row),
            Some(form)
                if column == 0 && row.width() == 2 && numbering::step_number(first).is_none() =>
            {
                form.passages
                    .extend(pairs::read(&row.cells, |label| label == first).into_iter().flatten());
            }
            Some(Form { passages, .. }) if !passages.is_empty() => {
                let more = match numbering::step_number(first).filter(|_| row.width() > 1) {
                    Some(number) => {
                        let rest = Vec::from_iter(filled(&row.cells).skip(1).map(|(_, cell)| cell));
                        numbering::written(number, &rest.join("\nExpected: "))
                    }
                    None => row.text(),
                };
                if let Some(last) = passages.last_mut() {
                    last.text = markdown::join([&last.text, &more]);
                }
            }
            _ => self.strays.push(row),
        }
    }
}

/// The forms of all tabs, which share their labels.
pub struct Forms<'a> {
    stacks: Vec<Stack<'a>>,
    labels: Labels,
    /// This is the layout of each table of steps, by the text of its header.
    layouts: HashMap<String, Layout>,
}

impl<'a> Forms<'a> {
    pub fn of(tabs: &[&'a Tab], options: &Options) -> Self {
        let repeats = Repeats::of(tabs, options);
        let mut stacks = Vec::from_iter(tabs.iter().map(|tab| Stack::of(tab, &repeats)));
        let layouts = step_layouts(&stacks, options);
        for form in stacks.iter_mut().flat_map(|stack| &mut stack.forms) {
            if let Some(StepTable { header, rows, place }) = &form.table
                && let Some(layout) = layouts.get(&header.text())
            {
                let steps = rows.iter().filter_map(|row| layout.whole_step(row)).collect();
                form.passages.insert(*place, Passage::table(steps));
            }
        }
        let forms = stacks.iter().flat_map(|stack| &stack.forms);
        let cases = Vec::from_iter(forms.map(|form| &form.passages[..]));
        let labels = labels::infer(&cases, Setting::LabelsWithTitle, options);
        Self { stacks, labels, layouts }
    }

    /// Whether the tab at this position is better read as forms than with the table's layout.
    pub fn outweigh(&self, position: usize, table: &Layout) -> bool {
        let forms = &self.stacks[position].forms;
        let mostly = |test: &dyn Fn(&Form<'_>) -> bool| {
            forms.iter().filter(|form| test(form)).count() * 2 > forms.len()
        };
        let has = |form: &Form<'_>, test: fn(Field) -> bool| {
            let mut filled = form.passages.iter().filter(|passage| !passage.text.is_empty());
            filled.any(|passage| test(self.labels.field_of(passage)))
        };
        if !mostly(&|form| has(form, Field::is_steps_or_expectation)) {
            return false;
        }
        let has_title = mostly(&|form| has(form, |field| field == Field::Title));
        let is_table_clear = table.question.is_none() && mostly(&|form| form.table.is_some());
        if !has_title {
            let is_table_under_banner = |form: &Form<'_>| {
                form.passages.len() == 1
                    && form.table.as_ref().is_some_and(StepTable::groups_its_rows)
            };
            return !is_table_clear
                && mostly(&|form| form.caption.is_some() && !is_table_under_banner(form));
        }

        let is_whole_form =
            forms.len() > 1 && mostly(&|form| form.passages.len() > LABELS_OF_A_FORM);
        let has_whole_cases = table.has(Field::Id)
            || (table.has(Field::Steps) && table.has(Field::Expected) && !is_whole_form);
        !(is_table_clear && has_whole_cases)
    }

    pub fn read(&self, position: usize, tab: &Tab, sections: &[String], reading: &mut Reading) {
        let stack = &self.stacks[position];
        self.labels.note(reading);
        for row in &stack.strays {
            reading.leave_out(tab.origin(row), "it is no label with a value", &row.text());
        }
        for form in &stack.forms {
            let mut draft = Draft { sections: sections.to_vec(), ..Draft::at(form.origin.clone()) };
            let caption = form.caption.unwrap_or_default();
            let (id, title) = case_heading(caption).unwrap_or(("", caption));
            draft.case.key.id = id.into();
            self.labels.fill(&mut draft, title, form.passages.clone());
            if let Some(layout) =
                form.table.as_ref().and_then(|table| self.layouts.get(&table.header.text()))
            {
                reading.note_mapping("the steps", &layout.columns);
            }
            reading.add_if_titled(draft);
        }
    }
}

fn step_layouts(stacks: &[Stack<'_>], options: &Options) -> HashMap<String, Layout> {
    let mut alike: HashMap<String, Vec<&StepTable<'_>>> = HashMap::new();
    for table in stacks.iter().flat_map(|stack| &stack.forms).filter_map(|form| form.table.as_ref())
    {
        alike.entry(table.header.text()).or_default().push(table);
    }
    let layout = |tables: Vec<&StepTable<'_>>| {
        let rows = tables.iter().flat_map(|table| &table.rows).copied();
        Layout::of(&tables[0].header.cells, rows, options, Setting::Steps)
    };
    alike.into_iter().map(|(header, tables)| (header, layout(tables))).collect()
}
