//! What each row is: the start of a case, one of its steps, a heading, or something to leave out.

use std::collections::HashMap;

use super::cells::{Row, Tab, filled};
use super::header::{self, Header};
use super::layout::Layout;
use super::pairs;
use crate::base::text;
use crate::manual::import::draft::Draft;
use crate::manual::import::field::Field;
use crate::manual::import::numbering;
use crate::manual::import::options::Options;
use crate::manual::import::reading::Reading;
use crate::manual::import::roles::profile;
use crate::manual::import::steps::{self, StepText};
use crate::manual::import::vocabulary::{self, Word, fold};

const MAX_SUITE_DEPTH: usize = 64;
/// So many rows of remarks may stand above a further table.
const REMARK_ROWS: usize = 8;

#[derive(Default)]
struct Open {
    draft: Draft,
    steps: Vec<StepText>,
    /// The id and title as the sheet has them, to tell its further rows by.
    id: String,
    title: String,
    /// Azure's shared steps, which other cases refer to.
    is_shared: bool,
}

struct Walk<'a> {
    tab: &'a Tab,
    reading: &'a mut Reading,
    layout: Layout,
    /// These are the names of the layout's columns.
    names: Vec<String>,
    base: Vec<String>,
    open: Option<Open>,
    done: Vec<Open>,
    /// Then a title alone on a row is a heading throughout.
    opens_with_a_title: bool,
    context: Context,
}

/// What earlier rows say about later cases.
#[derive(Default)]
struct Context {
    heading: Option<String>,
    precondition: Option<String>,
    /// By column: a blank suite cell means the one above.
    suites_above: Vec<(usize, String)>,
    /// Xray's precondition rows and Qase's suite rows, by id.
    preconditions: HashMap<String, String>,
    suites: HashMap<String, (String, String)>,
}

pub fn read(
    tab: &Tab,
    header: Header,
    base: Vec<String>,
    options: &Options,
    reading: &mut Reading,
) {
    let Header { rows: first, layout } = header;
    let opens_with_a_title = tab.rows.get(first.end).is_some_and(|row| row.width() == 1);
    let mut walk = Walk {
        tab,
        reading,
        names: layout.columns.iter().map(|column| column.name.clone()).collect(),
        layout,
        base,
        opens_with_a_title,
        open: None,
        done: vec![],
        context: Context::default(),
    };
    walk.note_layout();
    if !walk.layout.has(Field::Title) {
        return;
    }
    walk.take_rows_above(first.start, first.end);

    let mut index = first.end;
    while let Some(row) = tab.rows.get(index) {
        let is_apart = tab.rows[..index].last().is_some_and(|last| last.number + 1 < row.number);
        index += 1;
        if walk.is_header(row) {
            index = walk.take_header(index - 1, options);
        } else if walk.is_remark_above_header(index - 1) {
            walk.close();
            walk.take_remark_or_leave_out(row);
        } else {
            walk.take(row, is_apart, tab.rows.get(index));
        }
    }
    walk.finish();
}

impl Walk<'_> {
    fn leave_out(&mut self, row: &Row, reason: &str) {
        self.reading.leave_out(self.tab.origin(row), reason, &row.text());
    }

    fn note_layout(&mut self) {
        self.reading.note_mapping(&self.tab.name, &self.layout.columns);
        if let Some(question) = &self.layout.question {
            let of_tab = text::non_blank(&self.tab.name).map(|name| format!("on the tab {name}, "));
            self.reading.ask(of_tab.unwrap_or_default() + question);
        }
    }

    fn is_header(&self, row: &Row) -> bool {
        !self.layout.is_native
            && !self.tab.is_list
            && (header::is_repeated(row, &self.names) || header::is_another(row, &self.names))
    }

    /// Returns the position of the first row under the header.
    fn take_header(&mut self, index: usize, options: &Options) -> usize {
        let row = &self.tab.rows[index];
        self.close();
        self.leave_out(row, "it repeats the header");
        if header::is_repeated(row, &self.names) {
            return index + 1;
        }
        let Header { rows, layout } = header::at(&self.tab.rows, index, options);
        if !layout.has(Field::Title) {
            return index + 1;
        }
        self.names = layout.columns.iter().map(|column| column.name.clone()).collect();
        self.layout = layout;
        self.note_layout();
        rows.end
    }

    /// Whether the row has labels and values, and only such rows lead from it to a header.
    fn is_remark_above_header(&self, index: usize) -> bool {
        let is_remark = |row: &Row| {
            row.width() > 1 && (pairs::has_colons(&row.cells) || pairs::known(&row.cells).is_some())
        };
        let mut ahead = self.tab.rows[index + 1..].iter().take(REMARK_ROWS);
        let is_other = |row: &&Row| self.is_header(row) || !(row.width() == 1 || is_remark(row));
        ahead.find(is_other).is_some_and(|row| self.is_header(row))
            && is_remark(&self.tab.rows[index])
    }

    /// Where further tables have a heading, the last line above the first is its heading.
    fn take_rows_above(&mut self, header: usize, body: usize) {
        let rows = &self.tab.rows;
        let precedes_table = |index: usize| {
            rows.get(index)
                .is_some_and(|row| self.is_header(row) || self.is_remark_above_header(index))
        };
        let has_headings =
            (body..rows.len()).any(|index| rows[index].width() == 1 && precedes_table(index + 1));
        let is_heading = |row: &&Row| row.width() == 1 && pairs::known(&row.cells).is_none();
        if let Some(heading) = rows[..header].iter().rfind(is_heading).filter(|_| has_headings) {
            self.context.heading = Some(heading.text());
        }
        for row in &rows[..header] {
            self.take_remark_or_leave_out(row);
        }
    }

    fn take_remark_or_leave_out(&mut self, row: &Row) {
        if !self.take_remark(row) {
            self.leave_out(row, "it is above the header");
        }
    }

    /// A row outside the table may say something about the cases after it.
    fn take_remark(&mut self, row: &Row) -> bool {
        let Some(pairs) = pairs::known(&row.cells) else { return false };
        let mut is_all_taken = true;
        for pair in pairs {
            match vocabulary::meaning(&pair.label).map(|meaning| meaning.field) {
                Some(Field::Preconditions) => self.context.precondition = Some(pair.text),
                Some(Field::Suite) => self.context.heading = Some(pair.text),
                _ => is_all_taken = false,
            }
        }
        is_all_taken
    }

    /// `is_apart` says that a blank row comes before it.
    fn take(&mut self, row: &Row, is_apart: bool, next: Option<&Row>) {
        let layout = &self.layout;
        let cells = &row.cells;
        if self.tab.is_list {
            return self.begin(row, false);
        }
        let title = layout.get(cells, Field::Title);
        let kind = fold(layout.get(cells, Field::Type));
        let id = layout.get(cells, Field::Id);
        let step = layout.step(cells);

        if kind == "precondition" {
            self.context.preconditions.insert(id.into(), layout.text(cells, title));
            return self
                .leave_out(row, "it is a precondition, and goes into the cases that name it");
        }
        if !kind.is_empty() && vocabulary::is(Word::OtherItem, &kind) {
            self.close();
            return self.leave_out(row, "its type is not a test case");
        }
        let is_shared = kind == "sharedsteps";
        if is_shared
            && step.is_none()
            && !layout.get(cells, Field::StepNumber).is_empty()
            && let Some(open) = &mut self.open
        {
            return open.steps.push(StepText::one(shared_step(title), String::new()));
        }
        let suite_id = layout.get(cells, Field::SuiteId);
        if title.is_empty() && step.is_none() && !suite_id.is_empty() {
            let suite = (
                layout.get(cells, Field::Suite).into(),
                layout.get(cells, Field::SuiteParent).into(),
            );
            self.context.suites.insert(suite_id.into(), suite);
            return self.leave_out(row, "it defines a suite");
        }

        if let Some(text) = self.heading_in(row, next) {
            self.close();
            if self.take_remark(row) {
            } else if next.is_some() {
                self.context.heading = Some(text.into());
                self.context.precondition = None;
                self.context.suites_above.clear();
                self.leave_out(row, "it is a heading, and names the suite of the cases below");
            } else {
                self.leave_out(row, "it has no title, and no case follows it");
            }
        } else if (is_apart || self.open.is_none())
            && title.is_empty()
            && id.is_empty()
            && step.as_ref().is_none_or(|step| step.action.is_empty())
        {
            self.close();
            self.leave_out(row, "it stands apart from any case");
        } else if self.continues(row, step.as_ref()) {
            self.extend(row, step);
        } else {
            self.begin(row, is_shared);
        }
    }

    /// A row that is no part of a case: one cell, or `2 Cart` above `2.1 Add an item`.
    fn heading_in<'r>(&self, row: &'r Row, next: Option<&Row>) -> Option<&'r str> {
        let layout = &self.layout;
        let id_of =
            |cells| [Field::Id, Field::Number].map(|field| layout.get(cells, field)).concat();
        let next_has = |field| next.is_some_and(|next| !layout.get(&next.cells, field).is_empty());
        let (at, text) = match Vec::from_iter(filled(&row.cells).take(3))[..] {
            _ if layout.is_native || !row.merged.is_empty() => return None,
            [only] => only,
            [_, (at, title)] if layout.field_at(at) == Field::Title && next_has(Field::Title) => {
                let is_parent = next
                    .is_some_and(|next| id_of(&next.cells).starts_with(&(id_of(&row.cells) + ".")));
                return is_parent.then_some(title);
            }
            _ => return None,
        };
        let is_heading = match layout.field_at(at) {
            Field::Suite | Field::SuitePath => true,
            // A title alone is a case, unless the cases around it have ids, or it stands out.
            Field::Title if next.is_none() => {
                self.open.as_ref().or(self.done.last()).is_some_and(|open| !open.id.is_empty())
            }
            Field::Title => {
                let is_capitals = text.to_uppercase() == text && text.to_lowercase() != text;
                let stands_out =
                    self.opens_with_a_title || is_capitals || vocabulary::labelled(text).is_some();
                let is_numbered = next_has(Field::Id) || next_has(Field::Number);
                next_has(Field::Title) && (is_numbered || (stands_out && next_has(Field::Steps)))
            }
            Field::Id | Field::Number => {
                !text.ends_with(|c: char| c.is_ascii_digit()) || text.contains(' ')
            }
            field => {
                layout.columns.iter().take(at).all(|column| column.name.is_empty())
                    && !layout.is_of_steps(field)
            }
        };
        is_heading.then_some(text)
    }

    fn continues(&self, row: &Row, step: Option<&StepText>) -> bool {
        let Some(open) = &self.open else { return false };
        let get = |field| self.layout.get(&row.cells, field);
        let id = get(Field::Id);
        let title = get(Field::Title);
        let step_number = get(Field::StepNumber);
        let is_whole_list = || step.is_some_and(StepText::lists_several);
        if title.is_empty() {
            // Some give each step an id of its own, such as 7.2.
            let is_sub_id =
                id.strip_prefix(&open.id).is_some_and(|rest| rest.starts_with(['.', '-', '_']));
            let is_later_step = numbering::step_number(step_number) > Some(1);
            let is_own_case = !get(Field::Number).is_empty() && is_whole_list();
            return !is_own_case && (id.is_empty() || id == open.id || is_sub_id || is_later_step);
        }
        // A repeated title needs an id or a step's number to say that it is the same case.
        let id = if id.is_empty() && step_number.is_empty() { get(Field::Number) } else { id };
        let is_same = if id.is_empty() {
            !step_number.is_empty() || !open.id.is_empty()
        } else {
            id == open.id
        };
        let is_first_step = numbering::step_number(step_number) == Some(1);
        let starts_anew =
            step.is_none() || is_whole_list() || (is_first_step && !open.steps.is_empty());
        !self.layout.is_native && title == open.title && is_same && !starts_anew
    }

    fn extend(&mut self, row: &Row, step: Option<StepText>) {
        let Some(open) = &mut self.open else { return };
        // Azure lists shared steps as 2.1 and 2.2 under their reference, which they replace.
        let is_sub_step = self.layout.get(&row.cells, Field::StepNumber).contains('.');
        open.steps.pop_if(|last| is_sub_step && last.action.starts_with(&shared_step("")));
        open.steps.extend(step);
        for (at, cell) in filled(&row.cells) {
            let field = self.layout.field_at(at);
            let is_identity = matches!(
                field,
                Field::Id | Field::Number | Field::Title | Field::Suite | Field::SuitePath
            );
            if !is_identity && !self.layout.is_of_steps(field) {
                open.draft.set(
                    field,
                    &self.layout.label_at(at),
                    &self.layout.text(&row.cells, cell),
                );
            }
        }
    }

    fn begin(&mut self, row: &Row, is_shared: bool) {
        self.close();
        let cells = self.with_inherited_cells(row);
        let step = self.layout.step(&cells);
        let first_line = step.as_ref().and_then(|step| step.action.lines().next());
        let first_line =
            first_line.map(|line| numbering::marker(line).map_or(line, |(_, item)| item));
        let mut draft = self.draft_of(row, &cells, first_line);

        if draft.case.title.is_empty() {
            let described = draft.case.description.as_deref().and_then(|text| text.lines().next());
            let above = self.done.last().map(|open| open.title.as_str());
            let above = above.filter(|title| !title.is_empty() && step.is_some());
            let Some(title) = described.or(above).or(first_line).filter(|line| !line.is_empty())
            else {
                return self.leave_out(row, "it has no title and no steps");
            };
            let shown = text::shortened(title, 60);
            self.reading
                .warnings
                .push(format!("{} has no title, and takes `{shown}`", draft.origin));
            draft.case.title = title.into();
        }

        let path = self.suite_path(self.layout.get(&cells, Field::SuiteId));
        draft.sections = match path.or(Some(draft.sections).filter(|own| !own.is_empty())) {
            Some(own) => own,
            None => self.base.iter().cloned().chain(self.context.heading.clone()).collect(),
        };
        if let Some(common) = &self.context.precondition {
            let own = draft.case.preconditions.replace(common.clone());
            steps::append(&mut draft.case.preconditions, &own.unwrap_or_default());
        }

        let id = draft.case.key.id.clone();
        let written = text::non_blank(self.layout.get(&cells, Field::Title));
        let title = written.unwrap_or_else(|| draft.case.title.clone());
        self.open = Some(Open { draft, steps: Vec::from_iter(step), id, title, is_shared });
    }

    /// Fills in the row's merged cells, and its blank suite cells from the rows above.
    fn with_inherited_cells(&mut self, row: &Row) -> Vec<String> {
        let layout = &self.layout;
        let is_suite = |at: usize| layout.field_at(at) == Field::Suite;
        let mut cells = row.cells.clone();
        // A ditto mark means the value above, as a blank cell does.
        for (_, cell) in cells.iter_mut().enumerate().filter(|(at, _)| is_suite(*at)) {
            if !cell.contains(char::is_alphanumeric) {
                cell.clear();
            }
        }
        let first_suite = filled(&cells).map(|(at, _)| at).find(|&at| is_suite(at));
        let inherited = self.context.suites_above.iter().filter(|(at, _)| {
            !layout.has(Field::SuiteId) && first_suite.is_none_or(|first| *at < first)
        });
        for (at, text) in row.merged.iter().chain(inherited) {
            cells.resize(cells.len().max(at + 1), String::new());
            cells[*at].clone_from(text);
        }

        let suites = filled(&cells).filter(|(at, _)| is_suite(*at));
        self.context.suites_above = suites.map(|(at, cell)| (at, cell.into())).collect();
        cells
    }

    /// Takes all of a row but its step, whose action opens with `first_line`.
    fn draft_of(&self, row: &Row, cells: &[String], first_line: Option<&str>) -> Draft {
        let layout = &self.layout;
        let mut draft = Draft { is_native: layout.is_native, ..Draft::at(self.tab.origin(row)) };
        for (at, cell) in filled(cells) {
            let field = layout.field_at(at);
            let text = layout.text(cells, cell);
            if !layout.is_of_steps(field) {
                draft.set(field, &layout.label_at(at), &text);
            } else if field == Field::Steps
                && !layout.is_native
                && !layout.has_series()
                && first_line.is_some_and(|line| !text.contains(line) && !cell.contains('"'))
            {
                // This is a second column of steps, and not just another view of the first.
                draft.keep(&layout.label_at(at), &text);
            }
        }
        draft
    }

    fn suite_path(&self, id: &str) -> Option<Vec<String>> {
        let chain = std::iter::successors(self.context.suites.get(id), |(_, parent)| {
            self.context.suites.get(parent)
        });
        let mut path: Vec<_> = chain.take(MAX_SUITE_DEPTH).map(|(name, _)| name.clone()).collect();
        path.reverse();
        (!path.is_empty()).then_some(path)
    }

    fn close(&mut self) {
        self.done.extend(self.open.take());
    }

    /// Totals and signatures below a table have neither the id that its cases have, nor any steps
    /// to speak of.
    fn leave_out_footer(&mut self) {
        let numbered = self.done.iter().take_while(|open| !open.id.is_empty()).count();
        let is_footer = |open: &Open| {
            open.id.is_empty()
                && !open.steps.is_empty()
                && !open.steps.iter().any(|step| {
                    profile::is_prose(&step.action)
                        || profile::is_prose(&step.expected)
                        || numbering::marker(&step.action).is_some()
                })
        };
        if numbered > 1 && !self.layout.is_native && self.done[numbered..].iter().all(is_footer) {
            for Open { draft, title, .. } in self.done.split_off(numbered) {
                self.reading.leave_out(
                    draft.origin,
                    "it stands below the cases, and has no id",
                    &title,
                );
            }
        }
    }

    /// Shared steps and preconditions may be defined after the cases that use them.
    fn finish(mut self) {
        self.close();
        self.leave_out_footer();
        let (shared, cases): (Vec<_>, Vec<_>) =
            self.done.into_iter().partition(|open| open.is_shared);
        let shared_steps: HashMap<_, _> =
            shared.iter().map(|open| (shared_step(&open.title), &open.steps)).collect();
        for Open { mut draft, steps: parts, .. } in cases {
            let expand = |step: StepText| {
                shared_steps.get(&step.action).map_or_else(|| vec![step], |steps| steps.to_vec())
            };
            steps::add_to(&mut draft.case, parts.into_iter().flat_map(expand).collect());
            let named = draft.case.preconditions.iter().flat_map(|ids| ids.split([';', ',']));
            let texts: Option<Vec<_>> = named
                .map(|id| self.context.preconditions.get(id.trim()).map(String::as_str))
                .collect();
            if let Some(texts) = texts.filter(|texts| !texts.is_empty()) {
                draft.case.preconditions = Some(texts.join("\n"));
            }
            self.reading.drafts.push(draft);
        }
        for Open { draft, title, .. } in &shared {
            self.reading.leave_out(
                draft.origin.clone(),
                "they are shared steps, and go into the cases that use them",
                title,
            );
        }
    }
}

fn shared_step(title: &str) -> String {
    format!("Shared steps: {title}")
}
