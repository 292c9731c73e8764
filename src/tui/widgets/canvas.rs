//! Panes, lists and scrolling text, which record where they were drawn.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Widget};

use super::lines::{self, Lines, Spans};
use crate::tui::action::Action;
use crate::tui::context::{Context, FieldKind, Geometry, Hit, ListId};
use crate::tui::theme::Role;

pub struct Row {
    pub left: Spans,
    pub right: Spans,
    pub is_selected: bool,
    pub hit: Hit,
}

pub struct List {
    pub id: ListId,
    pub len: usize,
    pub cursor: usize,
    pub has_focus: bool,
}

pub struct Canvas<'a> {
    pub cx: &'a Context,
    /// The kind of field that is open below the screen, if any.
    pub field: Option<FieldKind>,
    pub buffer: &'a mut Buffer,
    pub geometry: &'a mut Geometry,
}

impl Canvas<'_> {
    pub fn span(&self, text: impl AsRef<str>, role: Role) -> Span<'static> {
        self.cx.theme.span(text, role)
    }

    pub fn print(&mut self, area: Rect, lines: &[Line<'_>]) {
        for (line, row) in lines.iter().zip(area.rows()) {
            line.render(row, self.buffer);
        }
    }

    /// Draws the frame, and returns the room inside its margins.
    pub fn pane(&mut self, area: Rect, title: Spans, corner: Spans) -> Rect {
        let room = usize::from(area.width).saturating_sub(4);
        let padded = |spans: Spans| {
            if spans.is_empty() {
                return Line::default();
            }
            Line::from([vec![Span::raw(" ")], spans, vec![Span::raw(" ")]].concat())
        };
        let corner = padded(lines::clip(corner, room / 2));
        let title = padded(lines::clip(title, room.saturating_sub(corner.width() + 1)));
        let block = Block::bordered().border_type(BorderType::Rounded);
        block.border_style(self.cx.theme[Role::Border]).render(area, self.buffer);
        let edge = Rect { height: area.height.min(1), ..area }.inner(Margin::new(1, 0));
        self.label(edge, title);
        self.label(edge, corner.right_aligned());
        area.inner(Margin::new(2, 1))
    }

    /// How much of a title [`Self::pane`] shows beside that corner.
    pub fn title_room(area: Rect, corner: &[Span<'_>]) -> usize {
        let room = usize::from(area.width).saturating_sub(4);
        room.saturating_sub(lines::width(corner).min(room / 2) + 3)
    }

    /// Draws text on a border, which must not inherit the border's style.
    fn label(&mut self, edge: Rect, line: Line<'_>) {
        let width = edge.width.min(line.width() as u16);
        let x = if line.alignment.is_some() { edge.right() - width } else { edge.x };
        let area = Rect { x, width, ..edge };
        self.buffer.set_style(area, Style::reset());
        line.render(area, self.buffer);
    }

    pub fn titled_pane(&mut self, area: Rect, title: &str, corner: &str) -> Rect {
        let corner = Vec::from_iter((!corner.is_empty()).then(|| self.span(corner, Role::Muted)));
        self.pane(area, vec![self.span(title, Role::Strong)], corner)
    }

    /// Only the rows in sight are made. `inside` is what [`Self::pane`] returned.
    pub fn list(&mut self, inside: Rect, list: List, row: impl Fn(usize) -> Row) {
        let List { id, len, cursor, has_focus } = list;
        if inside.is_empty() {
            return;
        }
        let height = usize::from(inside.height);
        let context = (height.saturating_sub(1) / 2).min(3);
        let last_top = self.geometry.list_tops.get(id).copied().unwrap_or(0);
        let top = last_top
            .min(cursor.saturating_sub(context))
            .max((cursor + context + 1).saturating_sub(height))
            .min(len.saturating_sub(height));
        self.geometry.list_tops.insert(id, top);

        for (index, area) in (top..len).zip(inside.rows()) {
            let Row { left, right, is_selected, hit } = row(index);
            let mut line = lines::spread(left, right, area.width.into());
            line.spans.insert(0, self.span(if is_selected { "▌" } else { " " }, Role::Accent));
            line.spans.push(Span::raw(" "));
            let area = Rect { x: area.x - 1, width: area.width + 2, ..area };
            if index == cursor {
                let style = self.cx.theme[if has_focus { Role::Cursor } else { Role::Accent }];
                // Without a background of its own, the cursor would turn each colour into one.
                for span in line.spans.iter_mut().skip(usize::from(is_selected)) {
                    span.style = if style.bg.is_some() { span.style.patch(style) } else { style };
                }
            }
            line.render(area, self.buffer);
            self.geometry.add(area, hit);
        }
    }

    /// Draws the screen's main text, from line `top` as far as it reaches. Returns the line it began at.
    pub fn text(&mut self, inside: Rect, lines: &[Line<'_>], top: usize) -> usize {
        if inside.is_empty() {
            return 0;
        }
        let end = lines.len().saturating_sub(inside.height.into());
        let top = top.min(end);
        self.geometry.text_top = top;
        self.geometry.text_end = end;
        self.geometry.page = (inside.height as isize - 1).max(1);
        self.geometry.add(inside, Hit::Text);
        self.print(inside, &lines[top..]);
        let more = [("↑", top), ("↓", end - top)].into_iter().filter(|(_, count)| *count > 0);
        let more: String = more.map(|(arrow, count)| format!(" {arrow} {count}")).collect();
        if !more.is_empty() {
            let edge = Rect { y: inside.bottom(), height: 1, ..inside };
            self.label(edge, Line::from(self.span(more + " more ", Role::Accent)).right_aligned());
        }
        top
    }

    /// Fills an empty pane with the state, then keys that lead on.
    pub fn advise(&mut self, inside: Rect, state: &str, actions: &[Action]) {
        let cx = self.cx;
        let mut lines = Lines::new(&cx.theme, inside.width);
        lines.paragraph(state, Role::Text);
        lines.gap();
        let widest = actions.iter().map(|&action| cx.key(action).chars().count()).max();
        for &action in actions {
            let key = format!("{:1$}  ", cx.key(action), widest.unwrap_or(0));
            lines.hanging((&key, Role::Accent), (action.meaning(), Role::Muted));
        }
        self.print(inside, &lines.done);
    }
}
