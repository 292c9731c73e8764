//! Markdown and plain text: a case in a file, plans with many cases, checklists, and tables.

mod case;
mod checklist;
mod label;
mod outline;
mod parts;
mod tidying;

use std::collections::HashMap;

use self::label::Habits;
pub use self::parts::case_heading;
use self::parts::{Part, Table, is_box, is_item, text_of};
use super::draft::Draft;
use super::field::Field;
use super::front_matter::FrontMatter;
use super::labels::{self, Passage};
use super::numbering;
use super::options::Options;
use super::reading::Reading;
use super::roles::{Setting, profile};
use super::sheet;
use super::vocabulary;
use crate::services::formats::markdown::{self, Line};

const LONGEST_LABEL_WORDS: f64 = 3.0;

/// A case whose labels are yet to be understood.
struct Found {
    /// This is its position among the reading's drafts.
    position: usize,
    title: String,
    passages: Vec<Passage>,
}

struct Reader<'a> {
    options: &'a Options,
    habits: &'a Habits<'a>,
    reading: &'a mut Reading,
    /// This counts the headings with nothing below them, by their stems.
    last_headings: HashMap<String, usize>,
    /// This is for a plan with no numbers, boxes or labels, where each last heading is a case.
    takes_any: bool,
    found: Vec<Found>,
}

/// `body` are the lines after the front matter.
pub fn read(
    body: &[Line<'_>],
    front: Option<&FrontMatter>,
    options: &Options,
    reading: &mut Reading,
) {
    let mut originals = body.to_vec();
    markdown::mark_code(&mut originals);
    let tidied = tidying::tidied(&originals);
    let tidied = outline::lines_of(&tidied);
    let habits = Habits::of(&tidied, options);
    let titled = outline::with_heading_for_each_item(&tidied, &habits).filter(|_| front.is_none());
    let plain = titled.unwrap_or_else(|| outline::plain(&tidied, &habits));
    let parts = Part::split(&outline::lines_of(&plain));

    let mut last_headings = HashMap::new();
    for (index, part) in parts.iter().enumerate() {
        if parts.get(index + 1).is_none_or(|next| next.level <= part.level) {
            *last_headings.entry(vocabulary::stem(part.heading)).or_default() += 1;
        }
    }
    let mut reader = Reader {
        options,
        habits: &habits,
        reading,
        last_headings,
        takes_any: false,
        found: Vec::new(),
    };
    reader.find_cases(&parts, front);
    reader.finish(front);
}

impl Reader<'_> {
    fn find_cases(&mut self, parts: &[Part<'_>], front: Option<&FrontMatter>) {
        let ids = parts.iter().filter_map(|part| case_heading(part.heading));
        let has_many = ids.filter(|(id, _)| !id.is_empty()).count() > 1
            || parts
                .iter()
                .flat_map(|part| &part.tables)
                .any(|table| self.holds_cases(table, true));
        if front.is_some_and(|front| front.has(Field::Id, self.options)) && !has_many {
            return self.add_whole(parts);
        }
        let left_out = self.reading.left_out.len();
        self.walk(parts);
        if !self.reading.drafts.is_empty() {
            return;
        }
        self.reading.left_out.truncate(left_out);
        let is_labelled = parts.iter().any(|part| {
            self.is_label_of_steps(part)
                || part.lines.iter().any(|line| self.habits.is_about_steps(line))
        });
        if is_labelled || front.is_some_and(|front| front.has(Field::Title, self.options)) {
            self.add_whole(parts);
        } else {
            self.takes_any = true;
            self.walk(parts);
        }
    }

    /// Reads the whole document as one case.
    fn add_whole(&mut self, parts: &[Part<'_>]) {
        let is_blank =
            |part: &Part<'_>| part.level == 0 && text_of(&part.lines_with(&part.tables)).is_empty();
        let parts = &parts[usize::from(parts.first().is_some_and(is_blank))..];
        let has_title = parts.first().is_some_and(|first| {
            first.level > 0
                && self.habits.field_of(first.heading).is_none_or(|field| field == Field::Title)
                && self.habits.step(first.heading).is_none()
        });
        self.add_case(parts, has_title, Vec::new());
    }

    fn add_case(&mut self, parts: &[Part<'_>], has_title: bool, sections: Vec<String>) {
        let heading = parts.first().filter(|_| has_title).map_or("", |first| first.heading);
        let (id, title) = case_heading(heading).unwrap_or(("", heading));
        let origin = format!("line {}", parts.first().map_or(1, |first| first.number));
        let mut draft = Draft { sections, ..Draft::at(origin) };
        draft.case.key.id = id.into();
        let passages = case::passages(parts, has_title, self.habits, self.options, self.reading);
        self.found.push(Found {
            position: self.reading.drafts.len(),
            title: title.into(),
            passages,
        });
        self.reading.drafts.push(draft);
    }

    fn finish(self, front: Option<&FrontMatter>) {
        let Self { reading, found, options, .. } = self;
        match (front, &mut reading.drafts[..]) {
            (None, _) => {}
            (Some(front), [only]) => {
                let columns = front.fill(only, options);
                reading.note_mapping("the front matter", &columns);
            }
            (Some(front), _) => {
                reading.leave_out(
                    "line 1".into(),
                    "it is the front matter of many cases",
                    &front.text(),
                );
            }
        }

        let lacks_title = |case: &Found| {
            let is_only_a_number =
                numbering::step_number(&case.title).is_some() || profile::is_id(&case.title);
            reading.drafts[case.position].case.title.is_empty()
                && (case.title.is_empty() || is_only_a_number)
        };
        let setting =
            if found.iter().any(lacks_title) { Setting::LabelsWithTitle } else { Setting::Labels };
        let cases = Vec::from_iter(found.iter().map(|case| &case.passages[..]));
        let labels = labels::infer(&cases, setting, options);
        labels.note(reading);
        for Found { position, title, passages } in found {
            labels.fill(&mut reading.drafts[position], &title, passages);
        }
        for draft in std::mem::take(&mut reading.drafts) {
            reading.add_if_titled(draft);
        }
    }

    fn walk(&mut self, parts: &[Part<'_>]) {
        let title_level = usize::from(parts.iter().filter(|part| part.level == 1).count() == 1);
        let has_named_cases = parts.iter().any(|part| case_heading(part.heading).is_some());
        let headings = parts.iter().filter(|part| part.level > 0).count();
        let mut above: Vec<&Part<'_>> = Vec::new();
        let mut rest = parts;
        while let Some(part) = rest.first() {
            above.retain(|outer| outer.level < part.level);
            let inner =
                rest[1..].iter().take_while(|inner| part.level > 0 && inner.level > part.level);
            let family = &rest[..=inner.count()];
            let length = self.case_length(family, family.len() == headings);
            let named = above.iter().chain(length.is_none().then_some(&part));
            let sections = named.filter(|part| part.level > title_level);
            let sections = Vec::from_iter(sections.map(|part| part.heading.to_owned()));
            match length {
                Some(length) => self.add_case(&rest[..length], true, sections),
                None if has_named_cases && part.is_about_the_plan() => {
                    checklist::leave_out(&part.lines_with(&part.tables), self.reading);
                }
                None => self.read_lists(part, &sections),
            }
            above.push(part);
            rest = &rest[length.unwrap_or(1)..];
        }
    }

    /// Whether its rows are cases, as against one case's steps or something else.
    fn holds_cases(&self, table: &Table<'_>, is_in_a_case: bool) -> bool {
        let layout = sheet::layout_of(&table.tab, self.options, Setting::Cases);
        let has_ids =
            layout.column_of(Field::Id).is_some_and(|ids| ids.sample.contains(char::is_alphabetic));
        let has_results = layout.has(Field::Ignore) || layout.has(Field::Priority);
        if table.has_repeated_labels || (layout.columns.len() <= 2 && is_in_a_case) {
            false
        } else if layout.has_steps() && (layout.has_named_title() || has_ids) {
            layout.has_evident_steps() || layout.has(Field::Title)
        } else if is_in_a_case || layout.question.is_some() {
            !is_in_a_case && layout.has(Field::Id) && layout.has_evident_steps()
        } else {
            layout.has_evident_steps() || (layout.has_named_title() && has_results)
        }
    }

    fn is_label_of_steps(&self, part: &Part<'_>) -> bool {
        let field = self.habits.field_of(part.heading.trim_matches(['*', ':']));
        field.is_some_and(Field::is_steps_or_expectation)
            || self.habits.step(part.heading).is_some()
    }

    fn has_labelled_steps(&self, part: &Part<'_>) -> bool {
        part.lines.iter().any(|line| self.habits.is_about_steps(line))
    }

    /// Whether these headings label the parts of one case, in words that are not known.
    fn are_labels(&self, inner: &[Part<'_>], is_whole_document: bool) -> bool {
        let is_passage = |part: &Part<'_>| {
            part.level == inner[0].level
                && !self.has_labelled_steps(part)
                && !part.lines.iter().any(is_box)
                && !part.is_about_the_plan()
        };
        let comes_again = |part: &&Part<'_>| {
            self.last_headings.get(&vocabulary::stem(part.heading)) > Some(&1)
                && !part.heading.contains(|letter: char| letter.is_ascii_digit())
        };
        if inner.len() < 2 || !inner.iter().any(is_passage) {
            return false;
        }
        if inner.iter().filter(|part| is_passage(part)).filter(comes_again).count() >= 2 {
            return true;
        }
        let lists = Vec::from_iter(inner.iter().map(|part| part.lines.iter().any(is_item)));
        is_whole_document
            && inner
                .iter()
                .all(|part| is_passage(part) && profile::words(part.heading) <= LONGEST_LABEL_WORDS)
            && lists.iter().filter(|has_list| **has_list).count() == 1
            && lists.last() == Some(&false)
    }

    /// If the first heading is a case: how many of it and those under it belong to the case.
    fn case_length(&self, family: &[Part<'_>], is_whole_document: bool) -> Option<usize> {
        let (part, inner) = family.split_first().filter(|(part, _)| part.level > 0)?;
        let own_name = case_heading(part.heading);
        let mut inner_names = inner.iter().filter_map(|inner| case_heading(inner.heading));
        let has_own_steps = self.has_labelled_steps(part);
        // `Scenario 1` is a caption within a case that has an id and has begun its steps.
        let has_captions = has_own_steps && own_name.is_some_and(|(id, _)| !id.is_empty());
        if inner_names.any(|(id, _)| !(has_captions && id.is_empty()))
            || part.tables.iter().any(|table| self.holds_cases(table, own_name.is_some()))
        {
            return None;
        }
        let mut children = inner.iter().filter(|child| child.level == inner[0].level);
        if own_name.is_some()
            || children.any(|child| self.is_label_of_steps(child))
            || self.are_labels(inner, is_whole_document)
        {
            return Some(family.len());
        }

        let is_label = |field| !matches!(field, Field::Title | Field::Suite);
        let is_list = part.lines.iter().any(is_item)
            && !part.lines.iter().any(|line| line.indent() < 2 && is_box(line))
            && !self.habits.field_of(part.heading).is_some_and(is_label);
        let labels = part.lines.iter().filter_map(|line| self.habits.label(line));
        let is_form = labels.filter(|label| self.habits.is_repeated(label)).count() >= 2
            || part.tables.iter().any(|table| table.has_repeated_labels);
        let has_text = !text_of(&part.lines_with(&part.tables)).is_empty();
        let has_steps = is_list
            || has_own_steps
            || part.tables.iter().any(|table| case::step_layout(table, self.options).is_some())
            || (inner.is_empty() && (is_form || (self.takes_any && has_text)));
        (has_own_steps || (has_steps && !part.is_about_the_plan())).then_some(1)
    }

    /// Reads the checkboxes and tables under a heading that is no case itself.
    fn read_lists(&mut self, part: &Part<'_>, sections: &[String]) {
        let (of_cases, others): (Vec<_>, Vec<_>) =
            part.tables.iter().partition(|table| self.holds_cases(table, false));
        for table in of_cases {
            sheet::read_table(&table.tab, sections.to_vec(), self.options, self.reading);
        }
        checklist::read(&part.lines_with(others), sections, self.reading);
    }
}
