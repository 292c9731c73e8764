//! The team in the header, and the pane with each person's progress.

use std::collections::BTreeSet;

use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use crate::base::text;
use crate::manual::runs::{Share, Status};
use crate::team::{self, Connection, Overview, RunOverview};
use crate::tui::context::Context;
use crate::tui::screens::run::Session;
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::lines::{self, Lines, Spans};
use crate::tui::widgets::marks;

const MAX_NAME_CHARS: usize = 22;

/// What keeps this machine from being in step, in the longest form that fits.
pub fn trouble(cx: &Context, room: usize) -> Option<Spans> {
    let standing = &cx.team.as_ref()?.standing;
    let (long, short, role) = match standing.connection {
        Connection::MustUpgrade { .. } => ("upgrade testdeck", "upgrade", Role::Failed),
        Connection::Offline { .. } => ("offline", "off", Role::Failed),
        Connection::Connecting => ("connecting", "…", Role::Muted),
        _ if standing.has_set_aside => ("unreadable rows", "bad rows", Role::Failed),
        _ if standing.to_fetch > 0 => ("fetching history", "fetching", Role::Muted),
        // A verdict is unsent for a moment after each key, which must not make the header blink.
        _ if standing.unsent > 20 => ("sending", "sending", Role::Muted),
        Connection::Online { .. } => return None,
    };
    let in_full =
        standing.unsent_words().map_or(long.into(), |unsent| format!("{long} · {unsent}"));
    let count = Some(standing.unsent).filter(|count| *count > 0).map(|count| format!(" ↑{count}"));
    let words = if in_full.width() <= room {
        in_full
    } else {
        short.to_owned() + &count.unwrap_or_default()
    };
    Some(lines::clip(vec![cx.theme.span(words, role)], room))
}

/// As many of their names as fit, and the number of the others.
pub fn teammates(cx: &Context, room: usize) -> Spans {
    let names = cx.board.teammates.iter().map(|one| (one.actor.is_agent(), one.name()));
    let names = BTreeSet::from_iter(names);
    let mut spans: Spans = names
        .iter()
        .map(|(is_agent, name)| {
            let role = if *is_agent { Role::Agent } else { Role::Accent };
            cx.theme.span(format!(" {} {name}", marks::PRESENT.0), role)
        })
        .collect();
    loop {
        let hidden = names.len() - spans.len();
        let more = (hidden > 0).then(|| cx.theme.span(format!(" +{hidden}"), Role::Accent));
        let line: Spans = spans.iter().cloned().chain(more).collect();
        if lines::width(&line) <= room || spans.pop().is_none() {
            return lines::clip(line, room);
        }
    }
}

pub fn draw_pane(canvas: &mut Canvas<'_>, area: Rect, session: Option<&Session>, top: usize) {
    let cx = canvas.cx;
    let inside = canvas.titled_pane(area, "Team", "");
    let mut lines = Lines::new(&cx.theme, inside.width);
    match &cx.team {
        Some(overview) => write_overview(cx, &mut lines, overview, session),
        None => lines.paragraph(&format!("Alone: {}.", team::HOW_TO_SHARE), Role::Text),
    }
    canvas.text(inside, &lines.done, top);
}

fn write_overview(
    cx: &Context,
    lines: &mut Lines<'_>,
    overview: &Overview,
    session: Option<&Session>,
) {
    let standing = &overview.standing;
    if let Some(session) = session.filter(|session| !session.is_exploratory()) {
        let unknown = Default::default();
        let run = overview.of_estimated_run(&session.run, session.estimates().unwrap_or(&unknown));
        lines.paragraph(&run.title, Role::Strong);
        lines.paragraph(&run.outlook(), Role::Text);
        lines.gap();
        write_shares(cx, lines, &run);
        lines.gap();
    }

    let is_in_trouble = standing.connection.error().is_some();
    if !is_in_trouble {
        lines.paragraph(&overview.who_is_here(), Role::Text);
    }
    lines.paragraph(&standing.describe(), if is_in_trouble { Role::Failed } else { Role::Muted });
    lines.paragraph(&standing.exchange_words(), Role::Muted);
    if standing.has_set_aside {
        let advice = "Some rows on the server cannot be read; `testdeck team status` names them.";
        lines.paragraph(advice, Role::Failed);
    }
}

fn write_shares(cx: &Context, lines: &mut Lines<'_>, run: &RunOverview) {
    let shares = &run.progress.shares;
    let name_of = |share: &Share| text::shortened(&share.label(), MAX_NAME_CHARS);
    let widest = shares.iter().map(|share| name_of(share).width()).max().unwrap_or_default();
    let statuses =
        [Status::Passed, Status::Failed, Status::Blocked, Status::Skipped].map(marks::of);

    let mut head = vec![cx.theme.span(" ".repeat(widest), Role::Muted)];
    head.extend(statuses.map(|(mark, role)| cx.theme.span(format!("{mark:>5}"), role)));
    head.push(cx.theme.span("  left  on", Role::Muted));
    lines.done.extend((!shares.is_empty()).then(|| head.into()));

    for share in shares {
        let name = name_of(share);
        let padding = " ".repeat(widest - name.width());
        let role = if share.is_agent { Role::Agent } else { Role::Strong };
        let count = |count: usize, width: usize| {
            let role = if count > 0 { Role::Text } else { Role::Muted };
            cx.theme.span(format!("{count:>width$}"), role)
        };
        let mut row = vec![cx.theme.span(name + &padding, role)];
        row.extend([share.passed, share.failed, share.blocked, share.skipped].map(|n| count(n, 5)));
        row.push(count(share.left, 6));
        row.push(cx.theme.span(format!("  {}", run.place_of(share)), Role::Accent));
        lines.done.push(row.into());
    }
}
