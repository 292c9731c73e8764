//! The Healing screen: the suggestions, and beside or below them the one under the cursor.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::state::Healing;
use super::suggestion_view;
use crate::healing::{State, Suggestion, Verification, review};
use crate::manual::runs::Status;
use crate::tui::action::Action;
use crate::tui::context::{Context, Hit, ListId};
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::{Canvas, List, Row};
use crate::tui::widgets::lines::{Lines, Spans};
use crate::tui::widgets::marks::{self, Mark};
use crate::tui::widgets::{WIDE, format};

const SUGGESTIONS: ListId = "suggestions";
const LIST_WIDTH: u16 = 58;

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, board: &Healing) {
    let cx = canvas.cx;
    let title = format::list_title("Suggestions", &board.query);
    let Some(current) = board.current() else {
        let inside = canvas.titled_pane(area, &title, "");
        return match (board.is_loaded, board.query.is_empty()) {
            (false, _) => {}
            (true, true) => draw_advice(canvas, inside),
            (true, false) => canvas.advise(inside, "No suggestion matches.", &[Action::Back]),
        };
    };

    let len = board.listed.len();
    let [list, details] = area.layout(&if area.width >= WIDE {
        Layout::horizontal([Length(LIST_WIDTH), Fill(1)])
    } else {
        let height = (len.min(1000) as u16 + 2).min(area.height / 3).max(3);
        Layout::vertical([Length(height), Fill(1)])
    });
    let inside = canvas.titled_pane(list, &title, &format!("{}/{len}", board.row + 1));
    let rows = List { id: SUGGESTIONS, len, cursor: board.row, has_focus: true };
    canvas.list(inside, rows, |row| list_row(cx, board, row, inside.width));

    let heading = current.place().unwrap_or_else(|| current.title());
    let (_, (state, role)) = standing(board, current);
    let inside = canvas.pane(
        details,
        vec![canvas.span(heading, Role::Strong)],
        vec![canvas.span(state, role)],
    );
    canvas.text(inside, &suggestion_view::lines(cx, board, current, inside), board.top);
}

fn draw_advice(canvas: &mut Canvas<'_>, inside: Rect) {
    let mut lines = Lines::new(&canvas.cx.theme, inside.width);
    lines.paragraph("There is nothing to review.", Role::Text);
    for (purpose, command) in [
        (
            "Run your Playwright or cucumber-js suite through testdeck, once while it passes and \
             again when it breaks:",
            "testdeck heal exec -- npx playwright test",
        ),
        ("Or take in what CI has found:", "testdeck heal import FILE"),
        (
            "Or compare saved pages, without a browser:",
            "testdeck heal check --old OLD --new NEW tests/",
        ),
    ] {
        lines.gap();
        lines.paragraph(purpose, Role::Muted);
        lines.hanging(("  ", Role::Text), (command, Role::Accent));
    }
    canvas.print(inside, &lines.done);
}

/// Gives the state of a suggestion as a mark, and in words.
fn standing(board: &Healing, suggestion: &Suggestion) -> (Mark, Mark) {
    let is_agents =
        suggestion.fix().and_then(|fix| fix.by.as_ref()).is_some_and(|by| by.is_agent());
    let (mark, words) = match (suggestion.state, &suggestion.verification) {
        (State::Approved, _) if board.verifying.contains(&suggestion.id) => {
            (marks::of(Status::InProgress), "verifying…")
        }
        (State::Approved, Some(Verification::Verified { .. })) => {
            (marks::of(Status::Passed), "verified")
        }
        (State::Approved, Some(_)) if board.all.iter().any(|other| suggestion.waits_for(other)) => {
            (marks::of(Status::Blocked), "waits for others")
        }
        (State::Approved, Some(_)) => (marks::of(Status::Failed), "not verified"),
        (State::Approved, None) => (marks::of(Status::Passed), "approved"),
        (State::Pending, _) if is_agents => (marks::PROPOSED, "an agent's proposal"),
        (State::Pending, _) => (marks::of(Status::Pending), "pending"),
        (state, _) => (marks::of(Status::Skipped), state.name()),
    };
    (mark, (words, mark.1))
}

fn list_row(cx: &Context, board: &Healing, row: usize, width: u16) -> Row {
    let suggestion = &board.all[board.listed[row]];
    let theme = &cx.theme;
    let (mark, (state, state_role)) = standing(board, suggestion);
    let is_pending = suggestion.state == State::Pending;
    let grade_role = match suggestion.broken() {
        _ if !is_pending => Role::Muted,
        Some(broken) if broken.fix.is_none() => Role::Failed,
        Some(broken) if broken.finding().is_none() => Role::Accent,
        _ => Role::Blocked,
    };

    let others = board.with_same_cause(suggestion).count();
    let title = match suggestion.cause().filter(|_| others > 0) {
        Some(cause) => format!("{} locators: {cause}", others + 1),
        None => suggestion.title(),
    };
    let mut left = vec![
        theme.span(format!("{} ", mark.0), mark.1),
        theme.span(format!("{:>7}  ", suggestion.grade()), grade_role),
        theme.span(title, if is_pending { Role::Text } else { Role::Muted }),
    ];
    if width >= 96 && others == 0 && (suggestion.fix().is_some() || suggestion.broken().is_none()) {
        left.push(theme.span(format!("  → {}", suggestion.proposal()), Role::Muted));
    }
    let place = suggestion.place().filter(|_| width >= 70).unwrap_or_default();

    let right = if is_pending {
        theme.span(place.rsplit('/').next().unwrap_or_default(), Role::Muted)
    } else {
        theme.span(state, state_role)
    };
    let is_selected = board.selection.contains(&suggestion.id);
    Row { left, right: vec![right], is_selected, hit: Hit::Row(SUGGESTIONS, row) }
}

pub fn summary(cx: &Context, board: &Healing) -> (Spans, Spans) {
    let count = |state| board.all.iter().filter(|one| one.state == state).count();
    let counted = |counts: &[(usize, &str)]| {
        let shown = counts.iter().filter(|(count, _)| *count > 0);
        Vec::from_iter(shown.map(|(count, what)| format!("{count} {what}"))).join(" · ")
    };
    let open = counted(&[
        (board.pending, "to review"),
        (if board.selection.is_empty() { 0 } else { board.chosen().len() }, "selected"),
        (board.verifying.len(), "verifying"),
    ]);
    let done =
        counted(&[(count(State::Approved), "approved"), (count(State::Rejected), "rejected")]);
    (vec![cx.theme.span(open, Role::Strong)], vec![cx.theme.span(done, Role::Muted)])
}

pub fn offered(board: &Healing) -> &'static [Action] {
    use Action::*;
    match board.current() {
        None => &[ShowSuites, Quit],
        Some(_) if !board.selection.is_empty() => &[Approve, Dismiss, Select, Back],
        Some(one) if one.state == State::Approved && review::has_rerun(one) => {
            &[Undo, Verify, Open, PageDown, Filter, Quit]
        }
        Some(one) if one.state != State::Pending => &[Undo, Open, PageDown, Filter, Quit],
        Some(one) if one.broken().is_none() => &[Approve, Dismiss, Undo, Select, Open, Filter],
        Some(one) if !one.is_ready() => {
            &[ChangeSelector, Dismiss, Undo, Open, PageDown, Screenshot, Filter]
        }
        Some(_) => &[
            Approve,
            Dismiss,
            ChangeSelector,
            Undo,
            Select,
            PageDown,
            Open,
            Screenshot,
            SelectAll,
            Filter,
        ],
    }
}
