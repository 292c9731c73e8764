//! One job's failures and output, and a case's automated results.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Line;

use super::canvas::{Canvas, Hit, List, ListId, Row};
use super::lines::{self, Lines};
use super::{format, marks};
use crate::automated::results::{Outcome, TestResult};
use crate::manual::runs::Status;
use crate::tui::app::{App, Pane, Shown};
use crate::tui::theme::Role;

/// Of a failure's message, while its pane does not have the keyboard.
const MESSAGE_LINES: usize = 3;

pub fn draw(canvas: &mut Canvas<'_>, area: Rect) {
    let (app, screen) = (canvas.app, &canvas.app.fleet);
    let Some(shown) = screen.shown() else {
        canvas.titled_pane(area, "Output", "");
        return;
    };
    let (failures, focus) = (screen.failures(), screen.focus());
    let mut about = Lines::new(&app.theme, area.width.saturating_sub(4));
    if focus == Pane::Jobs {
        let message = screen.failure().and_then(|test| test.failure()?.message.as_ref());
        message
            .iter()
            .for_each(|message| about.hanging(("  ", Role::Text), (message, Role::Muted)));
        about.done.truncate(MESSAGE_LINES);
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
    let list = List {
        id: ListId::Failures,
        len: failures.len(),
        cursor: row,
        has_focus: focus == Pane::Failures,
    };
    canvas.list(list_area, list, |row| failure_row(app, failures[row], row, inside.width.into()));
    canvas.print(rest, &about.done);

    match screen.failure().filter(|_| focus == Pane::Failures) {
        Some(test) => draw_failure(canvas, lower, test),
        None => draw_output(canvas, lower, shown),
    }
}

/// What the summary line has no room for.
fn write_verdict(lines: &mut Lines<'_>, shown: &Shown) {
    let inspection = &shown.inspection;
    if inspection.executions.is_empty()
        && inspection.job.state == crate::services::jobs::State::Failed
    {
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

fn failure_row(app: &App, test: &TestResult, row: usize, width: usize) -> Row {
    let (sign, role) = if test.is_flaky() { marks::FLAKY } else { marks::of(Status::Failed) };
    let left =
        vec![app.theme.span(format!("{sign} "), role), app.theme.span(&test.name, Role::Text)];
    let place = test
        .failure()
        .and_then(|failure| failure.location.as_ref())
        .map(ToString::to_string)
        .unwrap_or_default();
    let fits = place.len() + lines::width(&left) < width;
    let place = if fits { &place } else { place.rsplit('/').next().unwrap_or_default() };
    Row {
        left,
        right: vec![app.theme.span(place, Role::Muted)],
        is_selected: false,
        hit: Hit::Failure(row),
    }
}

fn draw_failure(canvas: &mut Canvas<'_>, area: Rect, test: &TestResult) {
    let app = canvas.app;
    let inside = canvas.titled_pane(area, &test.full_name(), test.verdict());
    let mut lines = Lines::new(&app.theme, inside.width);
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
    canvas.text(inside, &lines.done, app.fleet.top.unwrap_or(0));
}

fn draw_output(canvas: &mut Canvas<'_>, area: Rect, shown: &Shown) {
    let (theme, screen) = (&canvas.app.theme, &canvas.app.fleet);
    let title =
        if screen.query.is_empty() { "Output".into() } else { format!("Output /{}", screen.query) };
    let title =
        theme.span(title, if screen.focus() == Pane::Output { Role::Accent } else { Role::Strong });
    let inside =
        canvas.pane(area, vec![title], vec![theme.span(shown.source.id.short(), Role::Muted)]);
    if shown.output.is_empty() && !screen.query.is_empty() {
        return canvas.advise(inside, "No line matches.", &[crate::tui::action::Action::Back]);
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

/// `Auto    ✗ 1 passed, 1 failed on 4.2.0 · tests/cart.rs`
pub fn write_linked(app: &App, lines: &mut Lines<'_>, references: &[String]) {
    if references.is_empty() {
        return;
    }
    let (linked, names) = (&app.fleet.linked, references.join(", "));
    let Some(latest) = linked.latest.as_ref().filter(|_| linked.references == references) else {
        return lines.field("Auto", &format!("no result yet · {names}"), Role::Muted);
    };
    let (sign, role) = match Outcome::of(&latest.counts) {
        Outcome::Passed if latest.counts.flaky > 0 => marks::FLAKY,
        Outcome::Passed => marks::of(Status::Passed),
        Outcome::Failed => marks::of(Status::Failed),
        _ => marks::of(Status::Skipped),
    };
    let build =
        latest.about.origin.build.as_ref().map(|build| format!(" on {build}")).unwrap_or_default();
    let when = format::time(&app.zone, latest.about.at, "%b %-d %H:%M");
    lines.field("Auto", &format!("{sign} {}{build} · {when}", latest.counts), role);
    lines.field("", &names, Role::Muted);
    let message = latest.first_failure.as_ref().and_then(|test| test.last.message.as_ref());
    message
        .iter()
        .for_each(|message| lines.field("", &crate::base::text::one_line(message), Role::Muted));
}
