//! The Release and Requirements panes.

use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::release::{Side, Summed};
use crate::analysis::quality::release::{CaseResult, Release, State};
use crate::analysis::quality::traceability::Traceability;
use crate::base::error::Result;
use crate::base::text;
use crate::manual::cases::suites;
use crate::manual::runs::Status;
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::lines::{self, Lines};
use crate::tui::widgets::marks::{self, Mark};

const LONGEST_NAME: usize = 28;
const LISTED_CASES: usize = 100;
const LISTED_REQUIREMENTS: usize = 300;
const CASES_OF_A_REQUIREMENT: usize = 10;

fn mark(state: State) -> Mark {
    match state {
        State::Failed => marks::of(Status::Failed),
        State::Blocked => marks::of(Status::Blocked),
        State::Untested => marks::of(Status::Pending),
        State::Unconfirmed => marks::UNCONFIRMED,
        State::Skipped => marks::of(Status::Skipped),
        State::Passed => marks::of(Status::Passed),
    }
}

pub fn draw(
    canvas: &mut Canvas<'_>,
    area: Rect,
    side: Side,
    summed: Option<&Result<Summed>>,
    top: usize,
) {
    let inside =
        canvas.titled_pane(area, if side == Side::Cases { "Release" } else { "Requirements" }, "");
    let mut lines = Lines::new(&canvas.cx.theme, inside.width);
    match (summed, side) {
        (None, _) => lines.paragraph("Reading the results…", Role::Text),
        (Some(Err(error)), _) => lines.paragraph(&error.message, Role::Failed),
        (Some(Ok(summed)), Side::Cases) => write_release(&mut lines, &summed.release),
        (Some(Ok(summed)), Side::Requirements) => {
            write_requirements(&mut lines, &summed.traceability)
        }
    }
    canvas.text(inside, &lines.done, top);
}

fn write_cases(lines: &mut Lines<'_>, cases: &[CaseResult], most: usize, command: &str) {
    let theme = lines.theme;
    for case in cases.iter().take(most) {
        let (sign, role) = mark(case.state);
        let address = lines::clip_start(
            &case.address,
            (lines.width / 3).max(suites::own_name(&case.address).len() + 1),
        );
        let left = vec![
            theme.span(format!("  {sign} "), role),
            theme.span(address + " ", Role::Muted),
            theme.span(&case.title, Role::Text),
        ];
        let facts = Vec::from_iter(case.bugs.iter().chain(&case.build).map(String::as_str));
        let right =
            vec![theme.span(lines::clip_start(&facts.join(" · "), lines.width / 3), Role::Muted)];
        lines.done.push(lines::spread(left, right, lines.width));
    }
    if let Some(more @ 1..) = cases.len().checked_sub(most) {
        lines.paragraph(
            &format!("  and {more} more, which `testdeck {command}` lists"),
            Role::Muted,
        );
    }
}

fn write_release(lines: &mut Lines<'_>, release: &Release) {
    lines.paragraph(&release.headline(), Role::Strong);
    for missing in release.missing.iter().take(LISTED_CASES) {
        lines.hanging(("! ", Role::Failed), (missing, Role::Text));
    }
    lines.gap();
    let names = release.people.iter().map(|work| work.person.as_deref().unwrap_or("Not assigned"));
    let names = Vec::from_iter(names.map(|name| text::shortened(name, LONGEST_NAME)));
    let column = names.iter().map(|name| name.width()).max().unwrap_or_default() + 2;
    for (work, name) in release.people.iter().zip(names) {
        let padding = " ".repeat(column - name.width());
        let figures = format!("{} left, {} done", work.left, work.done);
        lines.hanging((&(name + &padding), Role::Text), (&figures, Role::Muted));
    }
    for cases in release.cases.chunk_by(|one, other| one.state == other.state) {
        lines.gap();
        lines.paragraph(&format!("{} {}", cases.len(), cases[0].state.name()), Role::Strong);
        write_cases(lines, cases, LISTED_CASES, "release --all");
    }
}

fn write_requirements(lines: &mut Lines<'_>, trace: &Traceability) {
    lines.paragraph(&trace.headline(), Role::Strong);
    lines.gap();
    for requirement in trace.requirements.iter().take(LISTED_REQUIREMENTS) {
        let (sign, role) = mark(requirement.state);
        let standing = requirement.standing();
        let facts =
            Vec::from_iter([&standing].into_iter().chain(&requirement.bugs).map(String::as_str));
        lines.hanging(
            (&format!("{sign} "), role),
            (&format!("{}  {}", requirement.id, facts.join(" · ")), Role::Strong),
        );
        write_cases(lines, &requirement.cases, CASES_OF_A_REQUIREMENT, "trace");
    }
    if let Some(more @ 1..) = trace.requirements.len().checked_sub(LISTED_REQUIREMENTS) {
        lines.paragraph(&format!("and {more} more, which `testdeck trace` lists"), Role::Muted);
    }
}
