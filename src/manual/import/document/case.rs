//! Cutting one case of a document into its labelled passages.

use super::label::{Habits, Label};
use super::parts::{Part, Table, is_item, text_of};
use crate::manual::cases::steps;
use crate::manual::import::field::Field;
use crate::manual::import::labels::{Passage, Stance};
use crate::manual::import::numbering;
use crate::manual::import::options::Options;
use crate::manual::import::reading::Reading;
use crate::manual::import::roles::Setting;
use crate::manual::import::sheet::{self, Row};
use crate::manual::import::vocabulary;
use crate::services::formats::html;
use crate::services::formats::markdown::Line;

/// Lines under one label or subheading, or under none.
#[derive(Default)]
struct Piece<'a> {
    /// It has no text yet.
    passage: Passage,
    /// This is what its label is known to mean.
    known: Option<Field>,
    is_marked: bool,
    /// This is the number in a label such as `Step 2.1`.
    step: Option<&'a str>,
    lines: Vec<Line<'a>>,
    /// How many of its lines of `Expected:` belong to single steps, and whether the last step has one.
    own_expectations: (usize, bool),
}

impl Piece<'_> {
    /// Such a piece is one value, and what follows a gap is no longer about it.
    fn is_brief(&self) -> bool {
        use Field::{Description, Postconditions, Preconditions, TestData, Title};
        match self.known {
            _ if self.passage.label.is_empty() || self.passage.stance == Stance::Heading => false,
            Some(Preconditions | TestData | Postconditions | Description | Title) => false,
            Some(field) => !field.is_steps_or_expectation(),
            None => self.passage.stance == Stance::Beside,
        }
    }

    fn has_ended_before(&self, line: &Line<'_>) -> bool {
        let starts_as_list = self.lines.first().is_some_and(is_item);
        let is_break =
            (is_item(line) && !starts_as_list) || self.lines.last().is_some_and(Line::is_blank);
        self.is_brief() && is_break && !self.lines.iter().all(Line::is_blank)
    }

    fn last_number(&self) -> Option<usize> {
        self.lines.iter().rev().find_map(number_of)
    }
}

fn number_of(line: &Line<'_>) -> Option<usize> {
    numbering::marker(line.text.trim_start()).filter(|_| is_item(line)).map(|(number, _)| number)
}

struct Cutter<'a, 'h> {
    habits: &'h Habits<'h>,
    done: Vec<Piece<'a>>,
    open: Piece<'a>,
    /// It is set from the first label such as `Step 1` on.
    is_in_step_blocks: bool,
}

impl<'a> Cutter<'a, '_> {
    fn begin(&mut self, piece: Piece<'a>) {
        self.done.push(std::mem::replace(&mut self.open, piece));
    }

    fn begin_step(&mut self, line: &Line<'a>, (number, rest): (&'a str, &'a str)) {
        let passage =
            Passage { is_numbered_step: true, ..Passage::unlabelled(Field::Steps, String::new()) };
        let mut lines = vec![Line { text: rest, ..*line }];
        // The caption of `Step 1` goes before `Step 1.1`.
        let is_within =
            |outer: &str| number.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.'));
        if self.open.step.is_some_and(is_within) {
            lines.splice(
                ..0,
                std::mem::take(&mut self.open).lines.into_iter().filter(|line| !line.is_blank()),
            );
        }
        lines.retain(|line| !line.is_blank());
        let known = Some(Field::Steps);
        let is_marked = !line.text.starts_with(char::is_alphabetic);
        self.begin(Piece {
            passage,
            known,
            is_marked,
            step: Some(number),
            lines,
            ..Piece::default()
        });
        self.is_in_step_blocks = true;
    }

    fn begin_labelled(&mut self, line: &Line<'a>, label: Label<'a>, stance: Stance) {
        self.begin(Piece {
            passage: Passage { stance, ..Passage::beside(label.name, "") },
            known: self.habits.field_of(label.name),
            is_marked: label.is_marked,
            lines: vec![Line { text: label.rest, ..*line }],
            ..Piece::default()
        });
    }

    /// Whether a line that looks like a label is only part of the open piece.
    fn stays(&mut self, label: &Label<'_>, ahead: &[Line<'_>]) -> bool {
        let field = self.habits.field_of(label.name);
        let is_expectation = field.is_some_and(Field::is_expectation);
        let open = &mut self.open;
        let is_lesser = open.is_marked && !label.is_marked;
        if self.is_in_step_blocks {
            let is_of_a_step = matches!(field, Some(Field::TestData | Field::Postconditions))
                || is_expectation
                || (field.is_none() && self.habits.divides_steps(label));
            let is_plain_expectation =
                is_expectation && open.last_number().is_none() && open.step.is_some();
            return !is_of_a_step || (is_lesser && !is_plain_expectation);
        }
        if field == Some(Field::Steps) {
            return false;
        }

        if let Some(last) =
            open.last_number().filter(|_| matches!(open.known, None | Some(Field::Steps)))
        {
            let list_goes_on = ahead.iter().find_map(number_of) == Some(last + 1);
            let (earlier, has_own) = open.own_expectations;
            if list_goes_on || (is_expectation && earlier > 0 && !has_own) {
                open.own_expectations =
                    (earlier + usize::from(is_expectation), has_own || is_expectation);
                return true;
            }
        }
        let is_long = !open.is_brief() && open.known.is_some();
        let is_detail =
            open.known == Some(Field::TestData) || (is_lesser && is_long && field.is_none());
        is_detail && !label.is_marked && !is_expectation
    }

    /// After the last step's text, a heading begins a section of the case, unless it heads a list.
    fn is_caption_in_a_step(&self, heading: &Label<'_>, ahead: &[Line<'_>]) -> bool {
        let field = self.habits.field_of(heading.name);
        let divides = field.is_some_and(|field| field.is_expectation() || field == Field::TestData)
            || self.habits.divides_steps(heading);
        let mut own_lines = ahead.iter().take_while(|line| line.heading().is_none());
        self.is_in_step_blocks
            && !divides
            && (self.open.lines.iter().all(Line::is_blank)
                || ahead.iter().any(|line| self.habits.step_in(line).is_some())
                || (field != Some(Field::Postconditions) && own_lines.any(is_item)))
    }

    fn take(&mut self, line: Line<'a>, ahead: &[Line<'_>]) {
        if let Some(step) = self.habits.step_in(&line) {
            return self.begin_step(&line, step);
        }
        if let Some((_, name)) = line.heading() {
            let label =
                Label { name: name.trim_matches(['*', ':', '：']), rest: "", is_marked: true };
            if self.is_caption_in_a_step(&label, ahead) {
                return self.open.lines.push(line);
            }
            return self.begin_labelled(&line, label, Stance::Heading);
        }
        match self.habits.label(&line).filter(|label| !self.stays(label, ahead)) {
            Some(label) => {
                let stance = if label.rest.is_empty() { Stance::Above } else { Stance::Beside };
                self.begin_labelled(&line, label, stance);
            }
            None if self.open.has_ended_before(&line) => {
                self.begin(Piece { lines: vec![line], ..Piece::default() });
            }
            None => {
                self.open.own_expectations.1 &= !is_item(&line);
                self.open.lines.push(line);
            }
        }
    }

    fn take_passages(&mut self, passages: Vec<Passage>) {
        for passage in passages {
            self.begin(Piece { known: passage.field, passage, ..Piece::default() });
        }
        self.begin(Piece::default());
    }
}

/// The labels and values of a table with two columns, one pair on each row.
fn form_in(table: &Table<'_>, habits: &Habits<'_>) -> Option<Vec<Passage>> {
    let rows = &table.tab.rows;
    let is_label = |row: &Row| habits.field_of(&row.cells[0]).is_some();
    let is_form = rows.iter().all(|row| row.cells.len() == 2)
        && (rows.iter().skip(1).any(is_label) || table.has_repeated_labels);
    let has_header =
        || !is_label(&rows[0]) && table.has_repeated_header == table.has_repeated_labels;
    let pair = |row: &Row| Passage::beside(&row.cells[0], &html::to_text(&row.cells[1]));
    is_form.then(|| rows.iter().skip(usize::from(has_header())).map(pair).collect())
}

/// The layout of a table that holds one case's steps.
pub fn step_layout(table: &Table<'_>, options: &Options) -> Option<sheet::Layout> {
    let layout = sheet::layout_of(&table.tab, options, Setting::Steps);
    let is_likely = layout.has(Field::StepNumber) || table.has_repeated_header;
    (layout.has_evident_steps() || (layout.has_steps() && is_likely)).then_some(layout)
}

/// The first part's heading is the case's title, unless `has_title` is unset.
pub fn passages(
    parts: &[Part<'_>],
    has_title: bool,
    habits: &Habits<'_>,
    options: &Options,
    reading: &mut Reading,
) -> Vec<Passage> {
    let mut lines = Vec::new();
    let mut tables = Vec::new();
    let mut all_lines = parts.iter().flat_map(|part| part.heading_line.iter().chain(&part.lines));
    let first_step = all_lines.find(|line| habits.step_in(line).is_some()).map(|line| line.number);
    for (index, part) in parts.iter().enumerate() {
        lines.extend(part.heading_line.filter(|_| index > 0 || !has_title));
        let mut unread = Vec::new();
        for table in &part.tables {
            // A table inside a step's block is part of its text.
            if first_step.is_some_and(|first| first < table.lines[0].number) {
                unread.push(table);
                continue;
            }
            let of_steps = || {
                let layout = step_layout(table, options)?;
                reading.note_mapping("the steps", &layout.columns);
                Some(vec![Passage::table(sheet::steps_of(&table.tab, &layout))])
            };
            match form_in(table, habits).or_else(of_steps) {
                Some(passages) => tables.push((table.lines[0].number, passages)),
                None => unread.push(table),
            }
        }
        lines.extend(part.lines_with(unread));
    }

    let mut cutter =
        Cutter { habits, done: Vec::new(), open: Piece::default(), is_in_step_blocks: false };
    let mut tables = tables.into_iter().peekable();
    for (index, line) in lines.iter().enumerate() {
        while let Some((_, passages)) = tables.next_if(|(number, _)| *number < line.number) {
            cutter.take_passages(passages);
        }
        cutter.take(*line, &lines[index + 1..]);
    }
    tables.for_each(|(_, passages)| cutter.take_passages(passages));
    cutter.begin(Piece::default());
    finish(cutter.done)
}

/// Text under no label describes the case, and a list in it is the steps if nothing else is.
fn finish(pieces: Vec<Piece<'_>>) -> Vec<Passage> {
    let has_list = |piece: &Piece<'_>| piece.known.is_none() && piece.lines.iter().any(is_item);
    let has_steps = pieces.iter().any(|piece| {
        piece.known == Some(Field::Steps) || (!piece.passage.label.is_empty() && has_list(piece))
    });
    let mut passages = Vec::new();
    for Piece { mut passage, lines, .. } in pieces {
        if !passage.label.is_empty() || passage.field.is_some() {
            passage.text += &text_of(&lines);
            passages.push(passage);
            continue;
        }
        let bullet = lines.iter().position(|line| steps::bulleted(line.text).is_some());
        let start = lines.iter().position(is_item).or(bullet).filter(|_| !has_steps);
        let (prose, list) = lines.split_at(start.unwrap_or(lines.len()));
        for (field, lines) in [(Field::Description, prose), (Field::Steps, list)] {
            let text = text_of(lines);
            passages.extend((!text.is_empty()).then(|| Passage::unlabelled(field, text)));
        }
    }
    let is_vacant =
        |passage: &Passage| passage.text.is_empty() && vocabulary::exact(&passage.label).is_some();
    passages.retain(|passage| !is_vacant(passage));
    passages
}
