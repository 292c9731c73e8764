//! One suggestion in full: what decides it comes first.

use image::RgbImage;
use image::imageops::{self, FilterType};
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

use super::state::Healing;
use crate::base::text;
use crate::healing::{
    Basis, Break, Look, Slowdown, State, Subject, Suggestion, Verification, review,
};
use crate::tui::action::Action;
use crate::tui::context::Context;
use crate::tui::theme::Role;
use crate::tui::widgets::format;
use crate::tui::widgets::lines::{self, Lines};

const LISTED_TESTS: usize = 6;
const PICTURE_ROWS: u16 = 14;
/// The mark and the property's name take this much room before the two values.
const LEAD: usize = 10;

pub fn lines(
    cx: &Context,
    board: &Healing,
    suggestion: &Suggestion,
    room: Rect,
) -> Vec<Line<'static>> {
    let mut lines = Lines::new(&cx.theme, room.width);
    let preview = board.preview.as_ref().filter(|preview| preview.id == suggestion.id);
    let pictures = preview.map_or(&[][..], |preview| &preview.pictures);
    write_decision(cx, board, &mut lines, suggestion);
    match &suggestion.subject {
        Subject::Locator(broken) => {
            write_break(cx, &mut lines, broken);
            write_same_cause(&mut lines, board.with_same_cause(suggestion));
            write_pictures(cx, &mut lines, pictures, room);
            write_elements(&mut lines, broken, room.width.min(110).into());
        }
        Subject::Timing(slowdown) => write_slowdown(&mut lines, slowdown),
        Subject::Visual(look) => {
            write_look(&mut lines, look);
            write_pictures(cx, &mut lines, pictures, room);
        }
    }
    lines.gap();

    for (position, test) in suggestion.tests.iter().take(LISTED_TESTS).enumerate() {
        let label = if position == 0 { "Tests" } else { "" };
        lines.field(label, &format!("{} · {}", test.title, test.file), Role::Text);
    }
    if let Some(more @ 1..) = suggestion.tests.len().checked_sub(LISTED_TESTS) {
        lines.field("", &format!("and {more} more"), Role::Muted);
    }
    for command in
        preview.iter().flat_map(|preview| &preview.reruns).filter(|_| suggestion.fix().is_some())
    {
        lines.field("Rerun", command, Role::Muted);
    }
    let address =
        suggestion.broken().map(|broken| format!(" on {}", broken.address)).unwrap_or_default();
    lines.field(
        "Seen",
        &(format::time(&cx.zone, suggestion.seen_at, "%b %d %H:%M") + &address),
        Role::Muted,
    );
    lines.trim();
    lines.done
}

fn write_decision(cx: &Context, board: &Healing, lines: &mut Lines<'_>, suggestion: &Suggestion) {
    if let Some((actor, at)) = &suggestion.decided {
        let when = format::time(&cx.zone, *at, "%b %d %H:%M");
        lines.field(
            "Decided",
            &format!("{} by {actor}, {when}", suggestion.state.name()),
            Role::Text,
        );
    }
    if suggestion.state == State::Obsolete {
        lines.paragraph("A later run no longer needed this.", Role::Muted);
    }

    let again = cx.key(Action::Verify);
    let (result, role) = match &suggestion.verification {
        _ if suggestion.state != State::Approved || suggestion.broken().is_none() => {
            return lines.gap();
        }
        _ if board.verifying.contains(&suggestion.id) => {
            ("rerunning without healing…".into(), Role::Accent)
        }
        Some(Verification::Verified { tests }) => (
            format!(
                "verified: {} passed without healing, whether or not the element is the right one",
                text::counted(*tests, "test")
            ),
            Role::Passed,
        ),
        Some(Verification::NotVerified { why }) => {
            (format!("not verified: {why} · {again} reruns"), Role::Failed)
        }
        None if review::has_rerun(suggestion) => {
            (format!("not rerun yet · {again} reruns"), Role::Blocked)
        }
        None if suggestion.recording().is_some() => {
            ("written to the recording; the next replay uses it".into(), Role::Text)
        }
        None => ("written, but not verified: no test is known to rerun".into(), Role::Blocked),
    };
    lines.field("Result", &result, role);
    lines.gap();
}

fn write_break(cx: &Context, lines: &mut Lines<'_>, broken: &Break) {
    if let Some(finding) = broken.finding() {
        lines.paragraph(&finding, Role::Strong);
    }
    let [old, new] = broken.diff().unwrap_or_else(|| {
        [
            broken.locator.to_string(),
            broken.fix.as_ref().map(|fix| fix.locator.to_string()).unwrap_or_default(),
        ]
    });
    lines.hanging(("- ", Role::Failed), (&old, Role::Failed));
    if let Some(fix) = &broken.fix {
        lines.hanging(("+ ", Role::Passed), (&new, Role::Passed));
        let source = match (&fix.by, broken.basis()) {
            (Some(actor), _) => format!("chosen by {actor}"),
            (None, _) if fix.confidence.is_none() => "the rest of the locator still fits".into(),
            (None, Basis::Fingerprint) if broken.finding().is_some() => {
                format!("{} alike", fix.percent())
            }
            (None, Basis::Fingerprint) => format!("{} sure", fix.percent()),
            (None, Basis::Selector) => format!("{} by the selector's words alone", fix.percent()),
        };
        let reasons = text::non_blank(fix.reasons.join(", "));
        let why = [Some(source), Some(format!("stability {}", fix.stability)), reasons];
        lines.field("Why", &Vec::from_iter(why.into_iter().flatten()).join(" · "), Role::Text);
        if !fix.doubts.is_empty() {
            lines.field("But", &fix.doubts.join(", "), Role::Blocked);
        }
    } else {
        let change = cx.key(Action::ChangeSelector);
        lines.paragraph(&format!("If you know the element, {change} chooses it."), Role::Text);
    }

    if let Some(why) = broken.obstacle() {
        lines.field("By hand", &format!("{why}, so it cannot be written"), Role::Blocked);
    }
    if let Some(intent) = &broken.intent {
        lines.field("Intent", intent, Role::Text);
    }
}

fn write_same_cause<'a>(lines: &mut Lines<'_>, others: impl Iterator<Item = &'a Suggestion>) {
    for other in others {
        let Some([_, new]) = other.broken().and_then(Break::diff) else { continue };
        lines.field("Also", &format!("{}  {new}", other.place().unwrap_or_default()), Role::Passed);
    }
}

fn write_elements(lines: &mut Lines<'_>, broken: &Break, width: usize) {
    lines.gap();
    write_comparison(lines, broken, width);
    lines.gap();
    for (position, other) in broken.runners_up.iter().enumerate() {
        let label = if position == 0 { "Others" } else { "" };
        let text = other.locator.to_string();
        lines.hanging(
            (&format!("{label:<7} {:>3} ", other.percent()), Role::Muted),
            (&text, Role::Text),
        );
    }
}

/// What has changed stands first.
fn write_comparison(lines: &mut Lines<'_>, broken: &Break, width: usize) {
    let theme = lines.theme;
    let column = width.saturating_sub(LEAD + 2) / 2;
    let has_both = broken.old.is_some() && broken.fix.is_some();
    let mut row = |lead: Span<'static>, cells: [(&str, Role); 2]| {
        let [old, new] = cells.map(|(text, role)| {
            lines::spread(vec![theme.span(text, role)], Vec::new(), column).spans
        });
        lines.done.push([vec![lead], old, vec![Span::raw("  ")], new].concat().into());
    };

    let mut compared = broken.comparison();
    if compared.is_empty() {
        return;
    }
    let old = if broken.old.is_some() { "Was" } else { "Was never recorded" };
    let new = if broken.fix.is_some() { "Is" } else { "Is not found" };
    row(Span::raw(" ".repeat(LEAD)), [(old, Role::Strong), (new, Role::Strong)]);
    compared.sort_by_key(|row| has_both && row.old == row.new);
    for property in compared {
        let (mark, roles) = match has_both {
            true if property.old != property.new => ("≠", [Role::Failed, Role::Passed]),
            true => (" ", [Role::Muted; 2]),
            false => (" ", [Role::Text; 2]),
        };
        let lead = theme.span(format!("{mark} {:<8}", property.property), Role::Muted);
        row(lead, [(&property.old, roles[0]), (&property.new, roles[1])]);
    }
}

fn write_slowdown(lines: &mut Lines<'_>, slowdown: &Slowdown) {
    let Slowdown { baseline_ms, observed_ms, samples, timeout_ms, is_capped, .. } = slowdown;
    lines.field("Was", &format!("{baseline_ms} ms"), Role::Text);
    lines.field(
        "Is",
        &format!("{observed_ms} ms, the median of {}", text::counted(*samples, "response")),
        Role::Failed,
    );
    let how = if *is_capped { "capped by max_timeout_ms" } else { "with 50% headroom" };
    lines.field("Timeout", &format!("{timeout_ms} ms, {how}"), Role::Accent);
    lines.gap();
    lines.paragraph("Approving makes this the baseline. No timeout is raised for you, since that could hide a slowdown.", Role::Muted);
}

fn write_look(lines: &mut Lines<'_>, look: &Look) {
    lines.field(
        "Look",
        &look.to_string(),
        if look.baseline.is_some() { Role::Failed } else { Role::Text },
    );
    lines.field("Where", &format!("{} · {}", look.address, look.setup), Role::Text);
}

fn write_pictures(cx: &Context, lines: &mut Lines<'_>, pictures: &[(&str, RgbImage)], room: Rect) {
    if pictures.is_empty() {
        return;
    }
    lines.gap();
    if !cx.theme.has_colour {
        let open = cx.key(Action::Screenshot);
        return lines.paragraph(&format!("{open} opens the screenshot outside."), Role::Muted);
    }

    let column = (usize::from(room.width) / pictures.len()).saturating_sub(2).max(1);
    let height = room.height.saturating_sub(4).clamp(3, PICTURE_ROWS);
    let blocks: Vec<Vec<_>> = (pictures.iter())
        .map(|(name, image)| {
            [vec![cx.theme.span(name, Role::Strong)]]
                .into_iter()
                .chain(cells(image, column, height))
                .collect()
        })
        .collect();
    for row in 0..blocks.iter().map(Vec::len).max().unwrap_or(0) {
        let part = |block: &Vec<lines::Spans>| {
            lines::spread(block.get(row).cloned().unwrap_or_default(), Vec::new(), column + 2).spans
        };
        lines.done.push(Vec::from_iter(blocks.iter().flat_map(part)).into());
    }
}

/// Two pixels to a cell, as lines, so that it scrolls with the text.
fn cells(image: &RgbImage, columns: usize, rows: u16) -> Vec<lines::Spans> {
    let width = f64::from(image.width());
    let height = f64::from(image.height());
    let scale = (columns as f64 / width).min(f64::from(rows) * 2.0 / height).min(1.0);
    let columns = ((width * scale) as u32).max(1);
    let rows = ((height * scale / 2.0) as u32).max(1);
    let small = imageops::resize(image, columns, rows * 2, FilterType::Triangle);
    let colour = |x, y| {
        let [red, green, blue] = small.get_pixel(x, y).0;
        Color::Rgb(red, green, blue)
    };
    let cell =
        |x, y: u32| Span::styled("▀", Style::new().fg(colour(x, y * 2)).bg(colour(x, y * 2 + 1)));
    (0..rows).map(|y| (0..columns).map(|x| cell(x, y)).collect()).collect()
}
