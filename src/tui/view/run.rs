//! The Run screen: queue, case and activity.

use std::time::Duration;

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::canvas::{Canvas, Hit, List, ListId, Row};
use super::case::{self, Progress};
use super::lines::{self, Lines};
use super::{SIDE_BY_SIDE, WIDE, activity, format, marks, verdicts};
use crate::manual::console_state::Subject;
use crate::manual::runs::{Charter, EntryId};
use crate::tui::action::Action;
use crate::tui::app::{App, Purpose, Session};
use crate::tui::theme::Role;

/// Of the next step, so that the tester sees what comes.
const LOOK_AHEAD: usize = 2;
const ROOM_FOR_DOCS: u16 = 36;

pub fn draw(canvas: &mut Canvas<'_>, area: Rect) {
    let app = canvas.app;
    let Some(session) = &app.session else {
        let inside = canvas.titled_pane(area, "Run", "");
        let actions = [Action::ShowSuites, Action::Explore, Action::ShowHistory, Action::Connect];
        return canvas.advise(inside, "No run is open. Pick a suite to start one.", &actions);
    };
    let [queue, case, activity] = layout(app, session, area);
    if !queue.is_empty() {
        draw_queue(canvas, queue, session);
    }
    if !activity.is_empty() {
        activity::draw(canvas, activity, session);
    }
    match &session.run.plan.charter {
        Some(charter) => draw_exploration(canvas, case, session, charter),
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
    let read_on = format!("{} reads on", canvas.app.keys.hint(Action::Docs));
    let inside =
        canvas.titled_pane(docs, passage.heading.as_ref().unwrap_or(&passage.path), &read_on);
    let mut lines = Lines::new(&canvas.app.theme, inside.width);
    let start =
        Vec::from_iter(passage.text.lines().take(2 * usize::from(inside.height))).join("\n");
    for line in &crate::services::formats::markdown::unwrapped(&start) {
        lines.paragraph(line, Role::Muted);
    }
    canvas.print(inside, &lines.done);
    canvas.geometry.add(inside, Hit::Action(Action::Docs));
}

/// The case gets the room first. A pane without room is empty.
fn layout(app: &App, session: &Session, area: Rect) -> [Rect; 3] {
    let shown = |is_shown: bool, size: u16| Length(if is_shown { size } else { 0 });
    let has_queue = !session.is_exploratory();
    if area.width >= WIDE {
        let side = (area.width * 27 / 100).min(60);
        return area.layout(&Layout::horizontal([shown(has_queue, side), Fill(1), Length(side)]));
    }
    let is_stacked = area.width < SIDE_BY_SIDE;
    let queue_width = if has_queue && !is_stacked { area.width / 3 } else { 0 };
    let asks = activity::asks(app, session, area.width - queue_width - 4, 2).len() as u16;
    let is_alone = app.board.agents.is_empty() && asks == 0;
    let has_activity =
        area.height >= if is_stacked && is_alone { 26 } else { 15 } && app.editor.is_none();
    let activity = shown(has_activity, (area.height / 5).max(asks + 3).max(4));
    if !is_stacked {
        let [queue, rest] = area.layout(&Layout::horizontal([Length(queue_width), Fill(1)]));
        let [case, activity] = rest.layout(&Layout::vertical([Fill(1), activity]));
        return [queue, case, activity];
    }
    let is_filtering = app.editor.as_ref().is_some_and(|editor| editor.purpose == Purpose::Filter);
    let queue = match is_filtering || !session.selection.is_empty() {
        true => Length(area.height * 2 / 5),
        false => shown(has_queue && area.height >= 20, area.height / 4),
    };
    area.layout(&Layout::vertical([queue, Fill(1), activity]))
}

fn draw_queue(canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let app = canvas.app;
    let title =
        if session.query.is_empty() { "Queue".into() } else { format!("/{}", session.query) };
    let (cursor, len) = (session.row(), session.listed.len());
    let corner = match session.selection.len() {
        0 => format!("{}/{len}", cursor + 1),
        selected => format!("{selected} selected"),
    };
    let inside = canvas.titled_pane(area, &title, &corner);
    let list = List { id: ListId::Queue, len, cursor, has_focus: true };
    canvas
        .list(inside, list, |row| queue_row(app, session, session.listed[row], inside.width >= 36));
}

fn queue_row(app: &App, session: &Session, id: EntryId, is_roomy: bool) -> Row {
    let (theme, run) = (&app.theme, &session.run);
    let (entry, state) = (run.entry(id), run.state(id));
    let (attempt, status) = (&state.latest, state.status());
    let (mark, role) = if id == session.entry && status.is_open() {
        ("▸", Role::Accent)
    } else {
        marks::of(status)
    };
    let proposed = attempt
        .proposal()
        .map(|proposal| theme.span(marks::of(proposal.outcome.into()).0, Role::Agent));
    let suite: String =
        entry.key.suite.chars().take(if is_roomy { 8 } else { 3 }).chain(['/']).collect();
    let suite = if run.spans_suites { &suite } else { "" };
    let flags = [
        (marks::REFUSED, session.refusals.contains_key(&id)),
        (marks::DRAFT, app.drafts.contains_key(&Subject::Note(run.id, run.latest(id)))),
        (marks::PRESENT, app.board.claims.contains_key(&id)),
        (marks::CONFLICT, attempt.rival().is_some()),
        (marks::PROPOSED, attempt.proposal().is_some()),
        (marks::UNCONFIRMED, attempt.verdict().is_some_and(|verdict| verdict.is_unconfirmed())),
    ];
    let assignee = state.assignee.as_ref().map(|name| {
        let name: String = name.chars().take(if is_roomy { 8 } else { 0 }).collect();
        theme.span(format!("@{name}"), Role::Muted)
    });
    let flags = flags
        .into_iter()
        .filter(|(_, applies)| *applies)
        .map(|((mark, role), _)| theme.span(mark, role));
    Row {
        left: vec![
            theme.span(mark, role),
            theme.span(format!(" {suite}{}{} ", entry.key.id, entry.variant()), Role::Muted),
            theme.span(&entry.title, Role::Text),
        ],
        right: assignee.into_iter().chain(flags).chain(proposed).collect(),
        is_selected: session.selection.contains(&id),
        hit: Hit::Entry(id),
    }
}

fn draw_case(canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let app = canvas.app;
    let (entry, attempts) = (session.run.entry(session.entry), session.state().attempt_count());
    let facts =
        [(attempts > 1).then(|| format!("try {attempts}")), Some(entry.priority.name().into())];
    let facts: Vec<_> =
        facts.into_iter().flatten().chain(session.timer().map(format::timer)).collect();
    let corner = vec![canvas.span(facts.join(" · "), Role::Muted)];
    let mut title = vec![
        canvas.span(session.run.name_of(session.entry), Role::Accent),
        canvas.span(format!("  {}", entry.title), Role::Strong),
    ];
    // Room for the longest timer, so that the title does not jump as time passes.
    let taken = lines::width(&title) + if attempts > 1 { 30 } else { 22 };
    let title_fits = taken <= area.width.into();
    title.truncate(if title_fits { 2 } else { 1 });
    let inside = canvas.pane(area, title, corner);

    let mut banner = Lines::new(&app.theme, inside.width);
    if !title_fits {
        banner.paragraph(&entry.title, Role::Strong);
        banner.done.truncate(2);
    }
    verdicts::write_banner(app, &mut banner, session);
    let fixed = Length((banner.len() as u16).min(inside.height.saturating_sub(2)));
    let [top_area, text_area] = inside.layout(&Layout::vertical([fixed, Fill(1)]));
    canvas.print(top_area, &banner.done);

    let Some(sheet) = session.sheet() else { return };
    let mut lines = Lines::new(&app.theme, inside.width);
    verdicts::write_record(app, &mut lines, session);
    let progress = Progress { attempt: &session.state().latest, step: session.step };
    let steps = case::write(app, &mut lines, sheet, Some(progress));
    lines.trim();
    let height = usize::from(text_area.height);
    let in_sight = steps.get(session.step - 1).map_or(0, |step| {
        let ahead = if session.step > 1 && session.step < steps.len() { LOOK_AHEAD } else { 0 };
        (step.end + ahead).saturating_sub(height).min(step.start)
    });
    let top = canvas.text(text_area, &lines.done, session.scroll.unwrap_or(in_sight));
    for (line, row) in (top..).zip(text_area.rows()) {
        if let Some(step) = steps.iter().position(|step| step.contains(&line)) {
            canvas.geometry.add(row, Hit::Step(step + 1));
        }
    }
}

fn draw_exploration(canvas: &mut Canvas<'_>, area: Rect, session: &Session, charter: &Charter) {
    let (app, run, attempt) = (canvas.app, &session.run, &session.state().latest);
    let spent = session.timer().unwrap_or_default();
    let limit =
        charter.minutes.map(|minutes| (minutes, Duration::from_secs(u64::from(minutes) * 60)));
    let timer = match limit {
        Some((minutes, limit)) if spent > limit => {
            (format!("{} · over {minutes}m", format::timer(spent)), Role::Failed)
        }
        Some((minutes, _)) => (format!("{} of {minutes}m", format::timer(spent)), Role::Muted),
        None => (format::timer(spent), Role::Muted),
    };
    let inside = canvas.pane(
        area,
        vec![canvas.span("Exploring", Role::Accent)],
        vec![canvas.span(timer.0, timer.1)],
    );
    let mut lines = Lines::new(&app.theme, inside.width);
    lines.field("Charter", &charter.mission, Role::Strong);
    verdicts::write_record(app, &mut lines, session);
    lines.gap();
    let notes = attempt.notes.iter().map(|note| (note.at, &note.actor, note.text.clone()));
    let files = attempt
        .attachments
        .iter()
        .map(|file| (file.at, &file.actor, format!("file {}", file.evidence.name)));
    let mut log: Vec<_> = notes.chain(files).collect();
    log.sort_by_key(|(at, ..)| *at);
    if log.is_empty() {
        let [note, attach] = [Action::Note, Action::Attach].map(|action| app.keys.hint(action));
        lines.paragraph(
            &format!("{note} notes what you find, and {attach} attaches evidence."),
            Role::Muted,
        );
    }
    for (at, actor, text) in log {
        let text = if *actor == app.me { text } else { format!("{text} — {actor}") };
        lines.field(&format::timer(run.active_between(run.started_at, at)), &text, Role::Text);
    }
    verdicts::write_banner(app, &mut lines, session);
    canvas.text(inside, &lines.done, session.scroll.unwrap_or(usize::MAX));
}
