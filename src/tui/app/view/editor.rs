//! The text field, at the foot of the screen so that the case stays in sight.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Position, Rect};
use ratatui::style::Modifier;
use ratatui::widgets::Widget;

use crate::tui::app::editor::Editor;
use crate::tui::context::{FieldKind, Hit};
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::{Canvas, List, Row};
use crate::tui::widgets::lines::Lines;

const LISTED_OFFERS: usize = 10;

/// Returns how many of the area's last rows it took.
pub fn draw(canvas: &mut Canvas<'_>, area: Rect, editor: &Editor) -> u16 {
    let theme = &canvas.cx.theme;
    let field = &editor.field;
    let width = area.width - 4;
    let room = usize::from(area.height) - 2;

    let mut preface = Lines::new(theme, width);
    if !field.preface.is_empty() {
        let role = if field.kind == FieldKind::Reply { Role::Strong } else { Role::Muted };
        preface.paragraph(&field.preface, role);
    }
    let preface_rows = preface.len().min(room / 2);
    // A list that is searched keeps its height, so that the field does not jump.
    let offers = if field.kind == FieldKind::Search { LISTED_OFFERS } else { field.offers.len() };
    let offer_rows = offers.min(LISTED_OFFERS).min(room - preface_rows - 1);
    let text_rows =
        wanted_rows(editor, width, room, offer_rows).min(room - preface_rows - offer_rows);

    let height = (preface_rows + text_rows + offer_rows + 2) as u16;
    let panel = Rect { y: area.bottom() - height, height, ..area };
    let inside = canvas.pane(panel, vec![theme.span(&field.title, Role::Accent)], Vec::new());
    let parts = [Length(preface_rows as u16), Length(text_rows as u16), Fill(1)];
    let [above, text_area, below] = inside.layout(&Layout::vertical(parts));
    canvas.print(above, &preface.done);
    editor.area.render(text_area, canvas.buffer);
    place_caret(canvas, text_area);
    if field.kind == FieldKind::Search && field.offers.is_empty() && !editor.area.is_empty() {
        canvas.print(below, &[theme.span("Nothing matches.", Role::Muted).into()]);
    }

    let list =
        List { id: "offers", len: field.offers.len(), cursor: editor.chosen, has_focus: true };
    canvas.list(below, list, |row| Row {
        left: vec![theme.span(&field.offers[row].label, Role::Text)],
        right: vec![theme.span(&field.offers[row].detail, Role::Muted)],
        is_selected: false,
        hit: Hit::Offer(row),
    });
    height
}

/// The terminal's own cursor takes the place of the drawn one, since input methods follow it.
fn place_caret(canvas: &mut Canvas<'_>, area: Rect) {
    let is_drawn_caret = |at: &Position| canvas.buffer[*at].modifier.contains(Modifier::REVERSED);
    let caret = area.positions().find(is_drawn_caret).unwrap_or(area.as_position());
    if let Some(cell) = canvas.buffer.cell_mut(caret) {
        cell.modifier.remove(Modifier::REVERSED);
    }
    canvas.geometry.caret = Some(caret);
}

/// The field grows with its text, within the bounds of its kind.
fn wanted_rows(editor: &Editor, width: u16, room: usize, offer_rows: usize) -> usize {
    let lines = editor.area.lines().iter().take(room);
    let typed: usize = lines.map(|line| textwrap::wrap(line, usize::from(width) - 1).len()).sum();
    let (least, most) = match editor.field.kind {
        FieldKind::Page | FieldKind::Document => (room, room),
        FieldKind::Tall => (5, room),
        _ if editor.field.is_prose() && offer_rows == 0 => (2, room / 2),
        _ => (1, 3),
    };
    typed.max(least).min(most)
}
