//! What everyone did and said, with what waits for the tester pinned below it.

use jiff::Timestamp;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::base::actor::{Actor, ActorKind};
use crate::base::text;
use crate::manual::pairing::{self, MessageKind};
use crate::manual::runs::{Change, EventId, Run, RunEvent};
use crate::tui::action::Action;
use crate::tui::context::{Context, Hit, Paragraph};
use crate::tui::screens::run::session::Session;
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::lines::{self, Lines};
use crate::tui::widgets::{format, marks};

/// Above this height the pane wraps its lines.
const TALL: u16 = 12;

/// Lists the latest events and messages, oldest first.
pub fn rows(
    cx: &Context,
    run: Option<&Run>,
    limit: usize,
    hidden: Option<EventId>,
) -> Vec<Paragraph> {
    let row = |at: Timestamp, actor: &Actor, did: String, role: Role| {
        let (mark, who) = match actor {
            _ if *actor == cx.me => ("", "you".into()),
            _ if actor.is_agent() => ("◆ ", actor.name.clone()),
            _ => ("", actor.to_string()),
        };
        let role = if actor.is_agent() && role == Role::Text { Role::Agent } else { role };
        let lead = format::time(&cx.zone, at, "%H:%M ");
        (at, Paragraph { role, ..Paragraph::new(lead, Role::Muted, format!("{mark}{who} {did}")) })
    };

    let events = run.into_iter().flat_map(|run| {
        let role = |id| if run.is_undone(id) { Role::Muted } else { Role::Text };
        // The pictures and observations of each step would bury the verdicts.
        let is_bookkeeping = |event: &RunEvent| {
            event.actor.kind == ActorKind::Runner
                && matches!(event.body, Change::Attach { .. } | Change::Observe { .. })
        };
        run.events()
            .rev()
            .filter(move |event| !is_bookkeeping(event))
            .take(limit)
            .map(move |event| row(event.at, &event.actor, run.describe(event), role(event.id)))
    });
    let messages = cx.board.messages.iter().rev().filter(|message| Some(message.id) != hidden);
    let messages = messages.map(|message| {
        let verb = match message.kind {
            MessageKind::Message | MessageKind::Emitted => "said",
            MessageKind::Notice => "warned",
            MessageKind::Question => "asked",
            MessageKind::Answer => "answered",
        };
        row(message.at, &message.actor, format!("{verb}: {}", message.text), Role::Strong)
    });

    let mut rows: Vec<_> = events.chain(messages).collect();
    rows.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
    rows.into_iter().take(limit).rev().map(|(_, row)| row).collect()
}

/// Lists what waits for the tester, each with the key that deals with it.
fn pinned(cx: &Context, session: &Session) -> Vec<(marks::Mark, String, Action, String)> {
    let run = &session.run;
    let more = |count: usize| if count > 1 { format!(" (+{})", count - 1) } else { String::new() };
    let mut pinned = Vec::new();
    let is_elsewhere = session.review_of(session.entry).is_none() && session.selection.is_empty();
    if let Some(choice) = session.reviews.first().filter(|_| is_elsewhere)
        && let Some(attempt) = run.attempt(choice.target)
        && let Some(verdict) = attempt.under_review()
    {
        let name = run.name_of(choice.target.entry);
        let who = &verdict.actor.name;
        let outcome = verdict.outcome.name();
        let (mark, what, action, verb) = if attempt.rival().is_some() {
            (marks::CONFLICT, format!("verdicts on {name} disagree"), Action::NextReview, "see")
        } else if verdict.is_proposal {
            (
                marks::PROPOSED,
                format!("{who} proposes {name} as {outcome}"),
                Action::Accept,
                "accept",
            )
        } else {
            (marks::UNCONFIRMED, format!("{who} {outcome} {name}"), Action::Accept, "confirm")
        };
        pinned.push((mark, what, action, format!("to {verb}{}", more(session.reviews.len()))));
    }

    // The agent's last message stays until the tester does anything.
    let is_unread = |said: &&pairing::Message| {
        let mut since = run.events().rev().take_while(|event| event.at > said.at);
        said.actor.is_agent()
            && matches!(said.kind, MessageKind::Message | MessageKind::Notice)
            && said.at >= run.started_at
            && since.all(|event| event.actor != cx.me)
    };
    if let Some(said) = cx.board.messages.last().filter(is_unread) {
        pinned.push((
            ("›", Role::Agent),
            format!("{}: {}", said.actor.name, said.text),
            Action::Activity,
            "to read".into(),
        ));
    }

    if let Some(question) = cx.board.questions.first() {
        let what = format!("{} asks: {}", question.actor.name, question.text);
        pinned.push((
            ("?", Role::Agent),
            what,
            Action::Answer,
            format!("to answer{}", more(cx.board.questions.len())),
        ));
    }
    pinned
}

/// Each takes up to `most` lines, the last of which ends in its key.
pub fn asks(
    cx: &Context,
    session: &Session,
    width: u16,
    most: usize,
) -> Vec<(Line<'static>, Action)> {
    let theme = &cx.theme;
    let room = usize::from(width);
    let mut asks = Vec::new();
    for ((mark, role), what, action, verb) in pinned(cx, session) {
        let key = vec![
            theme.span(cx.key(action), Role::Accent),
            theme.span(format!(" {verb}"), Role::Text),
        ];
        let mut ask = Lines::new(theme, width);
        ask.hanging((&format!("{mark} "), role), (&text::one_line(&what), Role::Strong));
        if ask.done.last().is_some_and(|last| last.width() + lines::width(&key) >= room) {
            ask.done.push(Line::default());
        }
        let rest = ask.done.split_off(ask.len().min(most) - 1);
        let last = rest.into_iter().flat_map(|line| line.spans).collect();
        ask.done.push(lines::spread(last, key, room));
        asks.extend(ask.done.into_iter().map(|line| (line, action)));
    }
    asks
}

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let cx = canvas.cx;
    let inside = canvas.titled_pane(area, "Activity", "");
    let height = usize::from(inside.height);
    let room = usize::from(inside.width);
    let is_tall = inside.height > TALL;
    let mut lines = Lines::new(&cx.theme, inside.width);
    let pinned_question = cx.board.questions.first().map(|question| question.id);
    for Paragraph { lead, lead_role, text, role } in
        rows(cx, Some(&session.run), height, pinned_question)
    {
        if is_tall {
            lines.hanging((&lead, lead_role), (&text, role));
        } else {
            let spans = vec![canvas.span(lead, lead_role), canvas.span(text, role)];
            lines.done.push(lines::clip(spans, room).into());
        }
    }

    let asks = asks(cx, session, inside.width, if is_tall { 5 } else { 2 });
    let history = height.saturating_sub(asks.len());
    let shown = &lines.done[lines.len().saturating_sub(history)..];
    canvas.print(inside, shown);
    canvas.geometry.add(inside, Hit::Action(Action::Activity));
    for ((line, action), row) in asks.into_iter().zip(inside.rows().skip(shown.len())) {
        canvas.print(row, &[line]);
        // A click shows the verdict; only the key confirms it.
        let action = if action == Action::Accept { Action::NextReview } else { action };
        canvas.geometry.add(row, Hit::Action(action));
    }
}
