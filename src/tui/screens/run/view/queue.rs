//! The list of the run's cases.

use ratatui::layout::Rect;

use crate::manual::cases::suites;
use crate::manual::console_state::Subject;
use crate::manual::runs::EntryId;
use crate::tui::context::{Context, Hit, ListId};
use crate::tui::screens::run::session::Session;
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::{Canvas, List, Row};
use crate::tui::widgets::{format, marks};

/// A row of this list is known by its entry, which stays the same when the list changes.
const QUEUE: ListId = "queue";

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let cx = canvas.cx;
    let title = format::list_title("Queue", &session.query);
    let cursor = session.row();
    let len = session.listed.len();
    let corner = match session.selection.len() {
        0 => format!("{}/{len}", cursor + 1),
        selected => format!("{selected} selected"),
    };
    let inside = canvas.titled_pane(area, &title, &corner);
    let list = List { id: QUEUE, len, cursor, has_focus: true };
    canvas.list(inside, list, |row| queue_row(cx, session, session.listed[row], inside.width));
}

fn queue_row(cx: &Context, session: &Session, id: EntryId, width: u16) -> Row {
    let is_roomy = width >= 36;
    let theme = &cx.theme;
    let run = &session.run;
    let entry = run.entry(id);
    let state = run.state(id);
    let attempt = &state.latest;
    let status = state.status();
    let (mark, role) = if id == session.entry && status.is_open() {
        ("▸", Role::Accent)
    } else {
        marks::of(status)
    };
    let proposed = attempt
        .proposal()
        .map(|proposal| theme.span(marks::of(proposal.outcome.into()).0, Role::Agent));
    let suite: String = suites::own_name(&entry.key.suite)
        .chars()
        .take(if is_roomy { usize::from(width) / 3 } else { 3 })
        .chain(['/'])
        .collect();
    let suite = if run.spans_suites { &suite } else { "" };

    let flags = [
        (marks::REFUSED, session.refusals.contains_key(&id)),
        (marks::DRAFT, cx.drafts.texts.contains_key(&Subject::Note(run.id, run.latest(id)))),
        (marks::PRESENT, cx.board.claims.contains_key(&id)),
        (marks::CONFLICT, attempt.rival().is_some()),
        (marks::PROPOSED, attempt.proposal().is_some()),
        (marks::UNCONFIRMED, attempt.verdict().is_some_and(|verdict| verdict.is_unconfirmed())),
        (marks::UNPROVEN, attempt.is_unproven_pass()),
        (marks::FOR_A_PERSON, attempt.step_for_a_person().is_some()),
    ];
    let assignee = state.assignee.as_ref().map(|name| {
        let name: String = name.chars().take(if is_roomy { 8 } else { 1 }).collect();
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
        hit: Hit::Row(QUEUE, id.0),
    }
}
