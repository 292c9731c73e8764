//! Panes, lists and scrolling text, and a record of where they were drawn.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Widget};

use super::lines::{self, Lines, Spans};
use crate::manual::runs::EntryId;
use crate::tui::action::Action;
use crate::tui::app::App;
use crate::tui::theme::Role;

/// What the mouse is over.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Hit {
    Action(Action),
    Text,
    Entry(EntryId),
    Step(usize),
    Group(usize),
    Case(usize),
    Suggestion(usize),
    Job(usize),
    Failure(usize),
    PastRun(usize),
    Offer(usize),
}

#[derive(Debug, Clone, Copy)]
pub enum ListId {
    Queue,
    Groups,
    Cases,
    Suggestions,
    Jobs,
    Failures,
    Runs,
    Offers,
}

/// What input needs to know about the last frame.
#[derive(Default)]
pub struct Geometry {
    hits: Vec<(Rect, Hit)>,
    list_tops: [usize; 8],
    /// The first line shown of the main text, and the last that can be first.
    pub text_top: usize,
    pub text_end: usize,
    /// Lines in a page.
    pub page: isize,
}

impl Geometry {
    pub fn for_next_frame(&self) -> Self {
        Self { list_tops: self.list_tops, page: 10, ..Self::default() }
    }

    pub fn add(&mut self, area: Rect, hit: Hit) {
        self.hits.push((area, hit));
    }

    pub fn hit(&self, x: u16, y: u16) -> Option<Hit> {
        let mut topmost_first = self.hits.iter().rev();
        topmost_first.find(|(area, _)| area.contains(Position { x, y })).map(|(_, hit)| *hit)
    }
}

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
    pub app: &'a App,
    pub buffer: &'a mut Buffer,
    pub geometry: &'a mut Geometry,
}

impl Canvas<'_> {
    pub fn span(&self, text: impl AsRef<str>, role: Role) -> Span<'static> {
        self.app.theme.span(text, role)
    }

    pub fn print(&mut self, area: Rect, lines: &[Line<'_>]) {
        for (line, row) in lines.iter().zip(area.rows()) {
            line.render(row, self.buffer);
        }
    }

    /// Draws the frame, and returns the room inside its margins.
    pub fn pane(&mut self, area: Rect, title: Spans, corner: Spans) -> Rect {
        let room = usize::from(area.width).saturating_sub(4);
        let padded = |spans: Spans| match spans.is_empty() {
            true => Line::default(),
            false => Line::from([vec![Span::raw(" ")], spans, vec![Span::raw(" ")]].concat()),
        };
        let corner = padded(lines::clip(corner, room / 2));
        let title = padded(lines::clip(title, room.saturating_sub(corner.width() + 1)));
        let block = Block::bordered().border_type(BorderType::Rounded);
        block.border_style(self.app.theme[Role::Border]).render(area, self.buffer);
        let edge = Rect { height: area.height.min(1), ..area }.inner(Margin::new(1, 0));
        self.label(edge, title);
        self.label(edge, corner.right_aligned());
        area.inner(Margin::new(2, 1))
    }

    /// Text on a border, which must not inherit the border's style.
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
        let top = self.geometry.list_tops[id as usize]
            .min(cursor.saturating_sub(context))
            .max((cursor + context + 1).saturating_sub(height))
            .min(len.saturating_sub(height));
        self.geometry.list_tops[id as usize] = top;
        for (index, area) in (top..len).zip(inside.rows()) {
            let Row { left, right, is_selected, hit } = row(index);
            let mut line = lines::spread(left, right, area.width.into());
            line.spans.insert(0, self.span(if is_selected { "▌" } else { " " }, Role::Accent));
            line.spans.push(Span::raw(" "));
            let area = Rect { x: area.x - 1, width: area.width + 2, ..area };
            if index == cursor {
                let style = self.app.theme[if has_focus { Role::Cursor } else { Role::Accent }];
                // Without a background of its own, the cursor would turn each colour into one.
                for span in line.spans.iter_mut().skip(usize::from(is_selected)) {
                    span.style = if style.bg.is_some() { span.style.patch(style) } else { style };
                }
            }
            line.render(area, self.buffer);
            self.geometry.add(area, hit);
        }
    }

    /// The screen's main text, from line `top` as far as it reaches. Returns the line it began at.
    pub fn text(&mut self, inside: Rect, lines: &[Line<'_>], top: usize) -> usize {
        if inside.is_empty() {
            return 0;
        }
        let end = lines.len().saturating_sub(inside.height.into());
        let top = top.min(end);
        (self.geometry.text_top, self.geometry.text_end) = (top, end);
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

    /// What an empty pane says: the state, then keys that lead on.
    pub fn advise(&mut self, inside: Rect, state: &str, actions: &[Action]) {
        let app = self.app;
        let mut lines = Lines::new(&app.theme, inside.width);
        lines.paragraph(state, Role::Text);
        lines.gap();
        let widest = actions.iter().map(|&action| app.keys.hint(action).chars().count()).max();
        for &action in actions {
            let key = format!("{:1$}  ", app.keys.hint(action), widest.unwrap_or(0));
            lines.hanging((&key, Role::Accent), (action.meaning(), Role::Muted));
        }
        self.print(inside, &lines.done);
    }
}
