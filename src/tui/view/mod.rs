//! Drawing: a frame from the state, with no I/O. A file for each pane.

pub mod activity;
mod canvas;
mod case;
mod editor;
mod fleet;
mod footer;
pub mod format;
mod header;
mod healing;
mod history;
mod job;
mod lines;
pub mod marks;
mod overlay;
mod quality;
mod run;
mod suggestion;
mod suites;
mod verdicts;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

use self::canvas::Canvas;
pub use self::canvas::{Geometry, Hit};
use self::lines::Lines;
use super::action::Action;
use super::app::App;
use super::theme::Role;
use crate::manual::pairing::Screen;

const SMALLEST: (u16, u16) = (30, 10);
/// Below this width, panes stack.
const SIDE_BY_SIDE: u16 = 76;
/// From this width, there is room for a third column.
const WIDE: u16 = 140;
const NOTICE_LINES: usize = 4;

pub fn draw(frame: &mut Frame<'_>, app: &mut App) {
    let mut geometry = app.geometry.for_next_frame();
    let area = frame.area();
    let canvas = &mut Canvas { app, buffer: frame.buffer_mut(), geometry: &mut geometry };
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let mut lines = Lines::new(&app.theme, area.width);
        lines.paragraph(&format!("testdeck needs {}×{}", SMALLEST.0, SMALLEST.1), Role::Text);
        canvas.print(area, &lines.done);
    } else {
        draw_screen(canvas, area);
    }
    app.geometry = geometry;
}

fn draw_screen(canvas: &mut Canvas<'_>, area: Rect) {
    let app = canvas.app;
    let [tabs, summary, mut body, keys] = area.layout(&Layout::vertical([
        Constraint::Length(1),
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
    ]));
    header::draw_tabs(canvas, tabs);
    if !app.is_ready {
        return;
    }
    header::draw_summary(canvas, summary);
    footer::draw(canvas, keys);
    if let Some(editor) = &app.editor {
        body.height -= editor::draw(canvas, body, editor);
    }
    // The first line lies on the panes' lower border, so that nothing shifts for a short notice.
    let mut notices = notices(app, body.width - 1);
    notices.truncate(usize::from(body.height) / 2 + 1);
    let height = (notices.len() as u16).min(body.height);
    let foot = Rect { y: body.bottom() - height, height, ..body };
    body.height -= height.saturating_sub(1);
    match (&app.overlay, app.screen) {
        (Some(overlay), _) => overlay::draw(canvas, body, overlay),
        (None, Screen::Run) => run::draw(canvas, body),
        (None, Screen::Suites) => suites::draw(canvas, body),
        (None, Screen::Healing) => healing::draw(canvas, body),
        (None, Screen::Fleet) => fleet::draw(canvas, body),
        (None, Screen::History) if canvas.app.quality.is_shown => quality::draw(canvas, body),
        (None, Screen::History) => history::draw(canvas, body),
    }
    Clear.render(foot, canvas.buffer);
    canvas.print(foot, &notices);
    canvas.geometry.add(foot, Hit::Action(Action::Back));
}

fn notices(app: &App, width: u16) -> Vec<Line<'static>> {
    let mut lines = Lines::new(&app.theme, width);
    if let Some(refusal) = &app.refusal {
        lines.hanging((" ! ", Role::Alert), (&refusal.text, Role::Alert));
        lines.done.truncate(NOTICE_LINES);
        lines.done.iter_mut().for_each(|line| line.style = app.theme[Role::Alert]);
    }
    if let Some(notice) = &app.notice {
        lines.hanging((" › ", Role::Accent), (notice, Role::Strong));
    }
    lines.done
}
