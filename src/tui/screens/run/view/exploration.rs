//! An exploratory session: its charter, its timer, and what was found.

use std::time::Duration;

use ratatui::layout::Rect;

use super::verdicts;
use crate::manual::runs::Charter;
use crate::tui::action::Action;
use crate::tui::screens::run::session::Session;
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::format;
use crate::tui::widgets::lines::Lines;

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, session: &Session, charter: &Charter) {
    let cx = canvas.cx;
    let run = &session.run;
    let attempt = &session.state().latest;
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

    let mut lines = Lines::new(&cx.theme, inside.width);
    lines.field("Charter", &charter.mission, Role::Strong);
    verdicts::write_record(cx, &mut lines, session);
    lines.gap();

    let notes = attempt.notes.iter().map(|note| (note.at, &note.actor, note.text.clone()));
    let files = attempt
        .attachments
        .iter()
        .map(|file| (file.at, &file.actor, format!("file {}", file.evidence.name)));
    let mut log: Vec<_> = notes.chain(files).collect();
    log.sort_by_key(|(at, ..)| *at);
    if log.is_empty() {
        let note = cx.key(Action::Note);
        let attach = cx.key(Action::Attach);
        lines.paragraph(
            &format!("{note} notes what you find, and {attach} attaches evidence."),
            Role::Muted,
        );
    }
    for (at, actor, text) in log {
        let text = if *actor == cx.me { text } else { format!("{text} — {actor}") };
        lines.field(&format::timer(run.active_between(run.started_at, at)), &text, Role::Text);
    }

    verdicts::write_banner(canvas, &mut lines, session);
    canvas.text(inside, &lines.done, session.scroll.unwrap_or(usize::MAX));
}
