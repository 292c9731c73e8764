//! One job's failures and output.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Line;

use super::state::{FleetScreen, Pane, Shown};
use crate::automated::results::TestResult;
use crate::manual::runs::Status;
use crate::services::jobs::State;
use crate::tui::action::Action;
use crate::tui::context::{Context, Hit, ListId};
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::{Canvas, List, Row};
use crate::tui::widgets::lines::{self, Lines};
use crate::tui::widgets::marks;

pub const FAILURES: ListId = "failures";
/// At least this much of a failure's message shows while its pane does not have the keyboard.
const LEAST_MESSAGE_LINES: usize = 3;

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, screen: &FleetScreen) {
    let cx = canvas.cx;
    let Some(shown) = screen.shown() else {
        canvas.titled_pane(area, "Output", "");
        return;
    };
    let failures = screen.failures();
    let focus = screen.focus();
    let mut about = Lines::new(&cx.theme, area.width.saturating_sub(4));
    if focus == Pane::Jobs {
        let message = screen.failure().and_then(|test| test.failure()?.message.as_ref());
        message
            .iter()
            .for_each(|message| about.hanging(("  ", Role::Text), (message, Role::Muted)));
        about.done.truncate(LEAST_MESSAGE_LINES.max(usize::from(area.height / 5)));
        write_verdict(&mut about, shown);
    }

    let listed = failures.len().min(usize::from(area.height / 5).max(1)) as u16;
    let wanted = listed + about.len().min(usize::from(area.height / 2)) as u16;
    let height = if wanted == 0 || focus == Pane::Output {
        0
    } else {
        (wanted + 2).min(area.height.saturating_sub(3))
    };
    let [upper, lower] = area.layout(&Layout::vertical([Length(height), Fill(1)]));

    let row = screen.failure_row.min(failures.len().saturating_sub(1));
    let inside = match failures.len() {
        0 => canvas.titled_pane(upper, "Result", ""),
        count => canvas.titled_pane(upper, "Failures", &format!("{}/{count}", row + 1)),
    };
    let [list_area, rest] = inside.layout(&Layout::vertical([Length(listed), Fill(1)]));
    let list =
        List { id: FAILURES, len: failures.len(), cursor: row, has_focus: focus == Pane::Failures };
    canvas.list(list_area, list, |row| failure_row(cx, failures[row], row, inside.width.into()));
    canvas.print(rest, &about.done);

    match screen.failure().filter(|_| focus == Pane::Failures) {
        Some(test) => draw_failure(canvas, lower, test, screen.top.unwrap_or(0)),
        None => draw_output(canvas, lower, screen, shown),
    }
}

/// Writes what the summary line has no room for.
fn write_verdict(lines: &mut Lines<'_>, shown: &Shown) {
    let inspection = &shown.inspection;
    if inspection.executions.is_empty() && inspection.job.state == State::Failed {
        inspection.job.summary.iter().for_each(|summary| lines.paragraph(summary, Role::Failed));
    }
    for about in inspection.executions.iter().map(|execution| &execution.about) {
        about.coverage.iter().for_each(|totals| lines.paragraph(&totals.to_string(), Role::Text));
        about
            .advice
            .iter()
            .for_each(|advice| lines.hanging(("› ", Role::Accent), (advice, Role::Text)));
        about.problems.iter().for_each(|problem| lines.paragraph(problem, Role::Failed));
    }
}

fn failure_row(cx: &Context, test: &TestResult, row: usize, width: usize) -> Row {
    let (sign, role) = if test.is_flaky() { marks::FLAKY } else { marks::of(Status::Failed) };
    let left = vec![cx.theme.span(format!("{sign} "), role), cx.theme.span(&test.name, Role::Text)];
    let place = test
        .failure()
        .and_then(|failure| failure.location.as_ref())
        .map(ToString::to_string)
        .unwrap_or_default();
    let fits = place.len() + lines::width(&left) < width;
    let place = if fits { &place } else { place.rsplit('/').next().unwrap_or_default() };
    Row {
        left,
        right: vec![cx.theme.span(place, Role::Muted)],
        is_selected: false,
        hit: Hit::Row(FAILURES, row),
    }
}

fn draw_failure(canvas: &mut Canvas<'_>, area: Rect, test: &TestResult, top: usize) {
    let cx = canvas.cx;
    let inside = canvas.titled_pane(area, &test.full_name(), test.verdict());
    let mut lines = Lines::new(&cx.theme, inside.width);
    for (number, attempt) in (1..).zip(test.attempts()) {
        if !test.earlier.is_empty() {
            lines.paragraph(&format!("Attempt {number}: {}", attempt.status.name()), Role::Strong);
        }
        attempt.location.iter().for_each(|place| lines.paragraph(&place.to_string(), Role::Accent));
        attempt.message.iter().for_each(|message| lines.paragraph(message, Role::Text));
        lines.gap();
        attempt.detail.iter().for_each(|detail| lines.paragraph(detail, Role::Muted));
        lines.gap();
    }
    lines.trim();
    canvas.text(inside, &lines.done, top);
}

fn draw_output(canvas: &mut Canvas<'_>, area: Rect, screen: &FleetScreen, shown: &Shown) {
    let theme = &canvas.cx.theme;
    let title =
        if screen.query.is_empty() { "Output".into() } else { format!("Output /{}", screen.query) };
    let title =
        theme.span(title, if screen.focus() == Pane::Output { Role::Accent } else { Role::Strong });
    let inside =
        canvas.pane(area, vec![title], vec![theme.span(shown.source.id.short(), Role::Muted)]);
    if shown.output.is_empty() && !screen.query.is_empty() {
        return canvas.advise(inside, "No line matches.", &[Action::Back]);
    }

    // Only the lines in sight are made.
    let height = usize::from(inside.height);
    let top = screen.top.unwrap_or(usize::MAX).min(shown.output.len().saturating_sub(height));
    let mut all = vec![Line::default(); shown.output.len()];
    for (line, pieces) in all.iter_mut().zip(&shown.output).skip(top).take(height) {
        let spans = pieces.iter().map(|(text, role)| theme.span(text, *role)).collect();
        *line = lines::clip(spans, inside.width.into()).into();
    }
    canvas.text(inside, &all, top);
}
