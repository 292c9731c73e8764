//! The Run screen: queue, case and activity.

pub mod activity;
mod exploration;
mod queue;
pub mod summary;
mod verdicts;

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::session::Session;
use crate::services::formats::markdown;
use crate::tui::action::Action;
use crate::tui::context::{FieldKind, Hit};
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::case::{self, Progress};
use crate::tui::widgets::lines::{self, Lines};
use crate::tui::widgets::{SIDE_BY_SIDE, WIDE, format};

/// This many lines of the next step show, so that the tester sees what comes.
const LOOK_AHEAD: usize = 2;
const RECENT_EVENTS: usize = 200;
const ROOM_FOR_DOCS: u16 = 36;

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, session: Option<&Session>) {
    let Some(session) = session else {
        let inside = canvas.titled_pane(area, "Run", "");
        let actions = [Action::ShowSuites, Action::Explore, Action::ShowHistory, Action::Connect];
        return canvas.advise(inside, "No run is open. Pick a suite to start one.", &actions);
    };
    let [queue, case, activity] = layout(canvas, session, area);
    if !queue.is_empty() {
        queue::draw(canvas, queue, session);
    }
    if !activity.is_empty() {
        activity::draw(canvas, activity, session);
    }
    match &session.run.plan.charter {
        Some(charter) => exploration::draw(canvas, case, session, charter),
        None => draw_case_and_docs(canvas, case, session),
    }
}

/// A tall screen also shows the passage behind the case.
fn draw_case_and_docs(canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let passage = session.sheet().and_then(|sheet| sheet.passage.as_ref());
    let Some(passage) = passage.filter(|_| area.height >= ROOM_FOR_DOCS) else {
        return draw_case(canvas, area, session);
    };
    let [case, docs] = area.layout(&Layout::vertical([Fill(2), Fill(1)]));
    draw_case(canvas, case, session);
    let read_on = format!("{} reads on", canvas.cx.key(Action::Docs));
    let inside =
        canvas.titled_pane(docs, passage.heading.as_ref().unwrap_or(&passage.path), &read_on);
    let mut lines = Lines::new(&canvas.cx.theme, inside.width);
    let start =
        Vec::from_iter(passage.text.lines().take(2 * usize::from(inside.height))).join("\n");
    for line in &markdown::unwrapped(&start) {
        lines.paragraph(line, Role::Muted);
    }
    canvas.print(inside, &lines.done);
    canvas.geometry.add(inside, Hit::Action(Action::Docs));
}

/// The case gets the room first. A pane without room is empty.
fn layout(canvas: &Canvas<'_>, session: &Session, area: Rect) -> [Rect; 3] {
    let cx = canvas.cx;
    let shown = |is_shown: bool, size: u16| Length(if is_shown { size } else { 0 });
    let has_queue = !session.is_exploratory();
    if area.width >= WIDE {
        // A tester who works alone knows what they have done.
        let mut recent = session.run.events().rev().take(RECENT_EVENTS);
        let is_alone = !cx.board.has_company()
            && cx.board.questions.is_empty()
            && cx.board.messages.is_empty()
            && recent.all(|event| event.actor.name == cx.me.name);
        let side = (area.width * 27 / 100).min(60);
        return area.layout(&Layout::horizontal([
            shown(has_queue, side),
            Fill(1),
            shown(!is_alone, side),
        ]));
    }

    let is_stacked = area.width < SIDE_BY_SIDE;
    let queue_width = if has_queue && !is_stacked { area.width / 3 } else { 0 };
    let asks = activity::asks(cx, session, area.width - queue_width - 4, 2).len() as u16;
    let is_quiet = !cx.board.has_company() && asks == 0;
    let least_height = if is_stacked && is_quiet { 26 } else { 15 };
    let has_activity = area.height >= least_height && canvas.field.is_none();
    let activity = shown(has_activity, (area.height / 5).max(asks + 3).max(4));
    if !is_stacked {
        let [queue, rest] = area.layout(&Layout::horizontal([Length(queue_width), Fill(1)]));
        let [case, activity] = rest.layout(&Layout::vertical([Fill(1), activity]));
        return [queue, case, activity];
    }

    let is_filtering = canvas.field == Some(FieldKind::Filter);
    let queue = if is_filtering || !session.selection.is_empty() {
        Length(area.height * 2 / 5)
    } else {
        // A verdict under review needs the room for its evidence.
        let least_height = if session.state().latest.under_review().is_some() { 30 } else { 20 };
        shown(has_queue && area.height >= least_height, area.height / 4)
    };
    area.layout(&Layout::vertical([queue, Fill(1), activity]))
}

fn draw_case(canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let cx = canvas.cx;
    let entry = session.run.entry(session.entry);
    let attempts = session.state().attempt_count();
    let facts =
        [(attempts > 1).then(|| format!("try {attempts}")), Some(entry.priority.name().into())];
    let facts: Vec<_> =
        facts.into_iter().flatten().chain(session.timer().map(format::timer)).collect();
    let corner = vec![canvas.span(facts.join(" · "), Role::Muted)];
    let mut title = vec![
        canvas.span(
            lines::clip_start(
                &session.run.name_of(session.entry),
                Canvas::title_room(area, &corner),
            ),
            Role::Accent,
        ),
        canvas.span(format!("  {}", entry.title), Role::Strong),
    ];
    // Room for the longest timer, so that the title does not jump as time passes.
    let taken = lines::width(&title) + if attempts > 1 { 30 } else { 22 };
    let title_fits = taken <= area.width.into();
    title.truncate(if title_fits { 2 } else { 1 });
    let inside = canvas.pane(area, title, corner);

    let mut banner = Lines::new(&cx.theme, inside.width);
    if !title_fits {
        banner.paragraph(&entry.title, Role::Strong);
        banner.done.truncate(2);
    }
    verdicts::write_banner(canvas, &mut banner, session);
    let fixed = Length((banner.len() as u16).min(inside.height.saturating_sub(2)));
    let [top_area, text_area] = inside.layout(&Layout::vertical([fixed, Fill(1)]));
    canvas.print(top_area, &banner.done);

    let Some(sheet) = session.sheet() else { return };
    let mut lines = Lines::new(&cx.theme, inside.width);
    verdicts::write_record(cx, &mut lines, session);
    let progress = Progress { attempt: &session.state().latest, step: session.step };
    let steps = case::write(cx, &mut lines, sheet, Some(progress));
    lines.trim();
    let height = usize::from(text_area.height);
    let in_sight = steps.get(session.step - 1).map_or(0, |step| {
        let ahead = if session.step > 1 && session.step < steps.len() { LOOK_AHEAD } else { 0 };
        (step.end + ahead).saturating_sub(height).min(step.start)
    });
    let top = canvas.text(text_area, &lines.done, session.scroll.unwrap_or(in_sight));
    for (line, row) in (top..).zip(text_area.rows()) {
        if let Some(step) = steps.iter().position(|step| step.contains(&line)) {
            canvas.geometry.add(row, Hit::TextPart(step + 1));
        }
    }
}
