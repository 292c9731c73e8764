//! The preview of an import: each column with its role, beside a case as it would come out.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::importing::{self, Asked};
use super::messages::Prompt;
use crate::base::text;
use crate::manual::import::{Basis, Column, Field as ColumnRole, Import, Line, Tone};
use crate::tui::action::Action;
use crate::tui::context::{Context, Field, Hit, ListId, Offer, stepped};
use crate::tui::screens::Move;
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::{Canvas, List, Row};
use crate::tui::widgets::case::{self, Sheet};
use crate::tui::widgets::hints::Hints;
use crate::tui::widgets::lines::{Lines, Spans};

const COLUMNS: ListId = "columns";
const SHOWN_QUESTIONS: usize = 3;

pub struct ImportPreview {
    asked: Asked,
    import: Import,
    /// A column that several tabs or files have is listed once.
    columns: Vec<Column>,
    summary: Vec<Line>,
    tally: String,
    column: usize,
    sample: usize,
    top: usize,
}

pub fn roles_like(typed: &str) -> Vec<Offer> {
    let names = ColumnRole::USUAL.into_iter().map(ColumnRole::name);
    names
        .filter(|name| name.starts_with(&typed.to_lowercase()))
        .map(|name| Offer::text(&name))
        .collect()
}

impl ImportPreview {
    pub fn new(import: Import, asked: Asked) -> Self {
        let mut columns: Vec<Column> = Vec::new();
        for column in import.columns() {
            if columns.iter().all(|known| known.reference != column.reference) {
                columns.push(column.clone());
            }
        }
        let summary = import.summary(false);
        Self {
            asked,
            columns,
            summary,
            tally: import.tally(),
            import,
            column: 0,
            sample: 0,
            top: 0,
        }
    }

    /// The cursor and the sample stay where they were before the file was read again.
    pub fn continuing(mut self, before: Option<Self>) -> Self {
        if let Some(before) = before {
            let reference = before.columns.get(before.column).map(|column| &column.reference);
            self.column = self
                .columns
                .iter()
                .position(|column| Some(&column.reference) == reference)
                .unwrap_or(0);
            self.sample = stepped(before.sample, 0, self.import.cases.len());
        }
        self
    }

    /// Returns whether the preview took the action.
    pub fn perform(&mut self, cx: &mut Context, action: Action) -> bool {
        match action {
            Action::ConfirmImport if self.import.questions.is_empty() => {
                importing::confirm(cx, self.asked.clone())
            }
            Action::ConfirmImport => {
                self.top = 0;
                let choose = cx.key(Action::ChooseRole);
                cx.warn(format!(
                    "Settle what is unclear first · {choose} says what a column holds"
                ));
            }
            Action::AsTitle => self.choose(cx, ColumnRole::Title),
            Action::AsSteps => self.choose(cx, ColumnRole::Steps),
            Action::AsExpected => self.choose(cx, ColumnRole::Expected),
            Action::AsIgnored => self.choose(cx, ColumnRole::Ignore),
            Action::ChooseRole if let Some(column) = self.columns.get(self.column) => {
                cx.ask(Field::new(
                    Prompt::ColumnRole,
                    format!("What does {} hold?", column.label()),
                    "choose",
                ));
            }
            Action::NextSample | Action::PreviousSample => {
                let by = if action == Action::NextSample { 1 } else { -1 };
                self.sample = stepped(self.sample, by, self.import.cases.len());
                self.top = 0;
            }
            _ => return false,
        }
        true
    }

    pub fn choose(&self, cx: &mut Context, role: ColumnRole) {
        let Some(column) = self.columns.get(self.column) else {
            return cx.inform("This file has no columns.");
        };
        let mut asked = self.asked.clone();
        asked.options.choose(role, &column.reference);
        importing::read_again(cx, asked);
    }

    pub fn go(&mut self, cx: &Context, movement: Move) {
        match movement {
            Move::Cursor(by) | Move::List(by) | Move::Wheel(_, by) if !self.columns.is_empty() => {
                self.column = stepped(self.column, by, self.columns.len());
            }
            Move::Cursor(by) | Move::List(by) | Move::Page(by) | Move::Text(by) => {
                self.top = cx.geometry.scrolled(self.top, by);
            }
            Move::Click(_, row) => self.column = row,
            Move::Wheel(..) | Move::ClickText(_) => {}
        }
    }

    pub fn hints(&self) -> Hints {
        use Action::*;
        let roles = if self.columns.is_empty() {
            &[][..]
        } else {
            &[AsTitle, AsSteps, AsExpected, ChooseRole, AsIgnored]
        };
        Hints::plain(&[&[ConfirmImport], roles, &[NextSample, PageDown, Back]].concat())
    }

    pub fn summary(&self, cx: &Context) -> Spans {
        let left_out = self.import.files.iter().map(|file| file.left_out.len()).sum();
        let doubts = [(self.import.warnings.len(), "warning"), (left_out, "omission")];
        let doubts = doubts.into_iter().filter(|(count, _)| *count > 0);
        let doubts: String =
            doubts.map(|(count, noun)| format!(" · {}", text::counted(count, noun))).collect();
        vec![
            cx.theme.span(format!("Import: {}", self.tally), Role::Strong),
            cx.theme.span(doubts, Role::Failed),
        ]
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        let side = if self.columns.is_empty() { 0 } else { (area.width * 2 / 5).min(48) };
        let [columns, sample] = area.layout(&Layout::horizontal([Length(side), Fill(1)]));
        if !columns.is_empty() {
            self.draw_columns(canvas, columns);
        }
        self.draw_sample(canvas, sample);
    }

    fn draw_columns(&self, canvas: &mut Canvas<'_>, area: Rect) {
        let theme = &canvas.cx.theme;
        let inside = canvas.titled_pane(area, "Columns", "");
        let [list_area, below] = inside.layout(&Layout::vertical([Fill(1), Length(4)]));
        let list =
            List { id: COLUMNS, len: self.columns.len(), cursor: self.column, has_focus: true };
        canvas.list(list_area, list, |row| {
            let column = &self.columns[row];
            let is_set_aside = matches!(column.field, ColumnRole::Custom | ColumnRole::Ignore);
            let doubt = if column.basis == Basis::Place { "? " } else { "" };
            let role = if is_set_aside { Role::Muted } else { Role::Accent };
            Row {
                left: vec![theme.span(column.label(), Role::Text)],
                right: vec![theme.span(format!("{doubt}{}", column.field.name()), role)],
                is_selected: false,
                hit: Hit::Row(COLUMNS, row),
            }
        });

        let Some(column) = self.columns.get(self.column) else { return };
        let mut lines = Lines::new(theme, inside.width);
        lines.paragraph(column.basis.remark().unwrap_or_default(), Role::Muted);
        lines.paragraph(&column.sample, Role::Muted);
        canvas.print(below, &lines.done);
    }

    fn draw_sample(&self, canvas: &mut Canvas<'_>, area: Rect) {
        let cx = canvas.cx;
        let cases = &self.import.cases;
        let corner = format!("{}/{}", cases.len().min(self.sample + 1), cases.len());
        let inside = canvas.titled_pane(area, "Sample case", &corner);
        let mut lines = Lines::new(&cx.theme, inside.width);
        for question in self.import.questions.iter().take(SHOWN_QUESTIONS) {
            lines.hanging(("? ", Role::Failed), (question, Role::Strong));
            lines.gap();
        }
        if let Some(placed) = cases.get(self.sample) {
            lines.paragraph(&placed.case.key.to_string(), Role::Accent);
            lines.paragraph(&placed.case.title, Role::Strong);
            case::write(cx, &mut lines, &Sheet::of(placed.case.clone()), None);
        }
        for Line(tone, text) in &self.summary {
            match tone {
                Tone::Heading => {
                    lines.gap();
                    lines.paragraph(text, Role::Strong);
                }
                Tone::Detail => lines.hanging(("  ", Role::Text), (text, Role::Text)),
                Tone::Warning => lines.hanging(("! ", Role::Failed), (text, Role::Text)),
            }
        }
        canvas.text(inside, &lines.done, self.top);
    }
}
