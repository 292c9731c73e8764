//! Wording that several panes share.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::lines::{self, Spans};
use super::marks;
use crate::base::text;
use crate::manual::runs::history::RunSummary;
use crate::manual::runs::{StartOptions, Status, Totals};
use crate::tui::theme::{Role, Theme};

pub fn time(zone: &TimeZone, at: Timestamp, pattern: &str) -> String {
    at.to_zoned_datetime(zone.clone()).strftime(pattern).to_string()
}

/// `1m12s`
pub fn timer(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// `about 18m`
pub fn roughly(time: Duration) -> String {
    match time.as_secs().saturating_add(30) / 60 {
        0 => "under 1m".into(),
        minutes @ ..60 => format!("about {minutes}m"),
        minutes => format!("about {}h{:02}m", minutes / 60, minutes % 60),
    }
}

/// `checkout · staging · 4.2.0`. Where room is short, the name gives way to the rest.
pub fn run_title(run: &RunSummary, room: usize) -> String {
    let details = [&run.environment, &run.build].into_iter().flatten();
    let details: String = details.map(|detail| format!(" · {detail}")).collect();
    let room = room.saturating_sub(details.width()).max(1);
    let suites = run.label.split('+').count();
    let title = match &run.name {
        Some(name) => Line::from(lines::clip(vec![name.clone().into()], room)).to_string(),
        None if suites > 3 => lines::clip_start(&format!("{suites} suites"), room),
        None => lines::clip_start(&run.label, room),
    };
    title + &details
}

/// `✓ 3  ✗ 1`, without what is zero.
pub fn counts(theme: &Theme, totals: &Totals) -> Spans {
    let counts = [
        (marks::of(Status::Passed), totals.passed),
        (marks::of(Status::Failed), totals.failed),
        (marks::of(Status::Blocked), totals.blocked),
        (marks::of(Status::Skipped), totals.skipped),
        (marks::UNCONFIRMED, totals.unconfirmed),
        (marks::PROPOSED, totals.proposed),
        (marks::CONFLICT, totals.conflicts),
    ];
    let shown = counts.into_iter().filter(|(_, count)| *count > 0);
    shown.map(|((mark, role), count)| theme.span(format!("  {mark} {count}"), role)).collect()
}

pub fn progress_bar(theme: &Theme, totals: &Totals, width: usize) -> Spans {
    let mut counted = 0;
    let mut drawn = 0;
    let parts = [
        (totals.passed, "━", Role::Passed),
        (totals.failed, "━", Role::Failed),
        (totals.blocked, "━", Role::Blocked),
        (totals.skipped, "━", Role::Muted),
        (totals.pending, "─", Role::Border),
    ];

    let mut bar = Vec::new();
    for (count, cell, role) in parts {
        counted += count;
        // Only a finished run fills the bar.
        let end = counted * width / totals.total.max(1);
        bar.push(theme.span(cell.repeat(end - drawn), role));
        drawn = end;
    }
    bar
}

/// ` · staging · 4.2.0`
pub fn run_options(options: &StartOptions) -> String {
    let configurations = text::non_blank(options.configurations.join(", "));
    let set = [&options.environment, &options.build, &configurations].into_iter().flatten();
    set.map(|value| format!(" · {value}")).collect()
}

/// A list's pane is titled with its filter while there is one.
pub fn list_title(name: &str, query: &str) -> String {
    if query.is_empty() { name.into() } else { format!("/{query}") }
}

/// Gives the first warning, and counts the others.
pub fn first_warning(warnings: &[String]) -> Option<String> {
    match warnings {
        [] => None,
        [only] => Some(only.clone()),
        [first, more @ ..] => Some(format!("{first} (and {} more)", more.len())),
    }
}
