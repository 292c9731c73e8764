//! Drawing a frame from the state, with no I/O: the shell's own parts around the screen.

mod editor;
mod footer;
mod header;
mod overlay;
mod team;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

use super::App;
use crate::tui::action::Action;
use crate::tui::context::{Context, Hit};
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::lines::Lines;

const LEAST_WIDTH: u16 = 30;
const LEAST_HEIGHT: u16 = 10;
const NOTICE_LINES: usize = 4;

impl App {
    pub fn draw(&mut self, frame: &mut Frame<'_>) {
        let mut geometry = self.cx.geometry.for_next_frame();
        let area = frame.area();
        let canvas = &mut Canvas {
            cx: &self.cx,
            field: self.editor.as_ref().map(|editor| editor.field.kind),
            buffer: frame.buffer_mut(),
            geometry: &mut geometry,
        };
        if area.width < LEAST_WIDTH || area.height < LEAST_HEIGHT {
            let mut lines = Lines::new(&self.cx.theme, area.width);
            lines.paragraph(&format!("testdeck needs {LEAST_WIDTH}×{LEAST_HEIGHT}"), Role::Text);
            canvas.print(area, &lines.done);
        } else {
            draw_screen(canvas, area, self);
        }
        if let Some(caret) = geometry.caret {
            frame.set_cursor_position(caret);
        }
        self.cx.geometry = geometry;
    }
}

fn draw_screen(canvas: &mut Canvas<'_>, area: Rect, app: &App) {
    let [tabs, summary, mut body, keys] = area.layout(&Layout::vertical([
        Constraint::Length(1),
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
    ]));
    header::draw_tabs(canvas, tabs, app);
    if !app.is_ready {
        return;
    }
    header::draw_summary(canvas, summary, app);
    footer::draw(canvas, keys, app);
    let mut notices = notices(&app.cx, body.width - 1);
    if let Some(editor) = &app.editor {
        // Even a field that takes the whole screen leaves room for a refusal.
        let kept = notices.len().min(2) as u16;
        let room = Rect { y: body.y + kept, height: body.height - kept, ..body };
        body.height -= editor::draw(canvas, room, editor);
    }

    // The first line lies on the panes' lower border, so that nothing shifts for a short notice.
    notices.truncate(usize::from(body.height) / 2 + 1);
    let height = (notices.len() as u16).min(body.height);
    let foot = Rect { y: body.bottom() - height, height, ..body };
    body.height -= height.saturating_sub(1);
    match &app.overlay {
        Some(overlay) => overlay::draw(canvas, body, overlay, app.screens.run.session()),
        None => app.screen().draw(canvas, body),
    }
    Clear.render(foot, canvas.buffer);
    canvas.print(foot, &notices);
    canvas.geometry.add(foot, Hit::Action(Action::Back));
}

fn notices(cx: &Context, width: u16) -> Vec<Line<'static>> {
    let mut lines = Lines::new(&cx.theme, width);
    if let Some(refusal) = &cx.notices.refusal {
        lines.hanging((" ! ", Role::Alert), (&refusal.text, Role::Alert));
        lines.done.truncate(NOTICE_LINES);
        lines.done.iter_mut().for_each(|line| line.style = cx.theme[Role::Alert]);
    }
    if let Some(notice) = &cx.notices.information {
        lines.hanging((" › ", Role::Accent), (notice, Role::Strong));
    }
    lines.done
}
