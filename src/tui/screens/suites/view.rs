//! The Suites screen: suites and selections, their cases, and a preview.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::catalogue::GroupKind;
use super::state::Suites;
use crate::base::text;
use crate::manual::cases::Priority;
use crate::manual::cases::suites::{depth, is_within, own_name};
use crate::manual::runs::Status;
use crate::tui::action::Action;
use crate::tui::context::{Context, Hit, ListId};
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::{Canvas, List, Row};
use crate::tui::widgets::lines::{self, Lines, Spans};
use crate::tui::widgets::{SIDE_BY_SIDE, WIDE, case, format, marks};

pub const GROUPS: ListId = "groups";
pub const CASES: ListId = "cases";

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, suites: &Suites) {
    if suites.catalogue.cases().is_empty() {
        let inside = canvas.titled_pane(area, "Suites", "");
        return match (suites.is_loaded, suites.catalogue.broken.is_empty()) {
            (false, _) => canvas.advise(inside, "Reading the cases…", &[]),
            (true, false) => {
                canvas.advise(inside, "No case file here can be read.", &[Action::Problems])
            }
            (true, true) => canvas.advise(
                inside,
                "This project has no cases yet. They are Markdown files in test-cases/SUITE/, and \
                 show here as soon as they are saved. For a sample project, run `testdeck demo`.",
                &[Action::Import, Action::NewCase, Action::Explore, Action::Quit],
            ),
        };
    }

    if suites.shows_only_the_case() {
        return draw_preview(canvas, area, suites);
    }

    let rows = group_rows(canvas.cx, suites);
    let widest = rows.iter().map(|(left, right)| lines::width(left) + lines::width(right)).max();
    let side = Length((widest.unwrap_or(0).min(50) as u16 + 7).min(area.width * 2 / 5));
    let [groups, cases, preview] = if area.width >= WIDE {
        area.layout(&Layout::horizontal([side, Fill(1), Fill(1)]))
    } else if area.width >= SIDE_BY_SIDE {
        let [groups, rest] = area.layout(&Layout::horizontal([side, Fill(1)]));
        let [cases, preview] = rest.layout(&Layout::vertical([Fill(1), Fill(1)]));
        [groups, cases, preview]
    } else {
        let [lists, preview] = area.layout(&Layout::vertical([Fill(1), Fill(1)]));
        let [groups, cases] = lists.layout(&Layout::horizontal([side, Fill(1)]));
        [groups, cases, preview]
    };
    draw_groups(canvas, groups, suites, &rows);
    draw_cases(canvas, cases, suites);
    draw_preview(canvas, preview, suites);
}

/// Gives each group in sight its name, and its figures with the last results rolled up.
fn group_rows(cx: &Context, suites: &Suites) -> Vec<(Spans, Spans)> {
    let theme = &cx.theme;
    let is_tree = suites.suite_names().any(|name| depth(name) > 0);
    let row = |at: usize| {
        let group = &suites.catalogue.groups[at];
        let sign = match group.kind {
            GroupKind::Selection(..) => "★ ",
            GroupKind::Suite { has_suites: true } if suites.unfolded.contains(&group.name) => "▾ ",
            GroupKind::Suite { has_suites: true } => "▸ ",
            GroupKind::Suite { .. } if is_tree => "  ",
            _ => "",
        };
        let lead = " ".repeat(group.suite().map_or(0, depth)) + sign;
        let name = group.suite().map_or(group.name.as_str(), own_name);

        let tally = suites.results.of_groups.get(at).copied().unwrap_or_default();
        let counts = [
            (marks::REFUSED, group.broken),
            (marks::of(Status::Failed), tally.failed),
            (marks::of(Status::Blocked), tally.blocked),
            (marks::of(Status::Passed), tally.passed),
        ];
        let counts = counts.into_iter().filter(|(_, count)| *count > 0);
        let counts =
            counts.map(|((mark, role), count)| theme.span(format!("{mark}{count} "), role));
        let figures = counts.chain([theme.span(group.count.to_string(), Role::Muted)]).collect();
        (vec![theme.span(lead, Role::Muted), theme.span(name, Role::Text)], figures)
    };
    suites.shown_groups().into_iter().map(row).collect()
}

fn draw_groups(canvas: &mut Canvas<'_>, area: Rect, suites: &Suites, rows: &[(Spans, Spans)]) {
    let shown = suites.shown_groups();
    let inside = canvas.titled_pane(area, "Suites", "");
    let list = List {
        id: GROUPS,
        len: rows.len(),
        cursor: suites.group_row(),
        has_focus: !suites.is_on_cases,
    };
    canvas.list(inside, list, |row| {
        let (left, mut right) = rows[row].clone();
        // The name keeps half of the row; the least urgent result gives way to it.
        let room = usize::from(inside.width);
        while right.len() > 2 && lines::width(&left).min(room / 2) + lines::width(&right) >= room {
            right.remove(right.len() - 2);
        }
        let suite = suites.catalogue.groups[shown[row]].suite();
        let has_selected = |suite| suites.selection.iter().any(|key| is_within(&key.suite, suite));
        Row {
            left,
            right,
            is_selected: suite.is_some_and(has_selected),
            hit: Hit::Row(GROUPS, row),
        }
    });
}

fn draw_cases(canvas: &mut Canvas<'_>, area: Rect, suites: &Suites) {
    let theme = &canvas.cx.theme;
    let len = suites.listed.len();
    let doubt = if suites.is_approximate && len > 0 { " ≈ approximate" } else { "" };
    let title = format::list_title("Cases", &suites.query) + doubt;
    let corner = match suites.selection.len() {
        0 => format!("{}/{len}", len.min(suites.row + 1)),
        selected => format!("{selected} selected"),
    };
    let inside = canvas.titled_pane(area, &title, &corner);
    if len == 0 {
        let name = suites.current_group().map_or("", |group| &group.name);
        return canvas.advise(inside, &format!("No case in {name} matches."), &[Action::Back]);
    }

    let is_roomy = inside.width >= 56;
    let list = List { id: CASES, len, cursor: suites.row, has_focus: suites.is_on_cases };
    canvas.list(inside, list, |row| {
        let case = &suites.catalogue.cases()[suites.listed[row]];
        let priority = match case.priority {
            Priority::High => theme.span("high", Role::Strong),
            Priority::Medium => theme.span(" med", Role::Muted),
            Priority::Low => theme.span(" low", Role::Muted),
        };
        let names_suite = is_roomy && suites.current_suite() != Some(&case.key.suite);
        let suite = lines::clip_start(own_name(&case.key.suite), usize::from(inside.width) / 4);
        let suite = names_suite.then(|| theme.span(suite + " ", Role::Muted));
        let last =
            suites.results.of_cases.get(&case.key).map(|outcome| marks::of((*outcome).into()));
        let (mark, role) = last.unwrap_or((" ", Role::Text));
        let mark =
            if suites.results.of_cases.is_empty() { String::new() } else { format!("{mark} ") };
        Row {
            left: vec![
                theme.span(mark, role),
                theme.span(if suites.is_approximate { "≈ " } else { "" }, Role::Blocked),
                theme.span(format!("{} ", case.key.id), Role::Muted),
                theme.span(&case.title, Role::Text),
            ],
            right: suite.into_iter().chain([priority]).collect(),
            is_selected: suites.selection.contains(&case.key),
            hit: Hit::Row(CASES, row),
        }
    });
}

fn draw_preview(canvas: &mut Canvas<'_>, area: Rect, suites: &Suites) {
    let cx = canvas.cx;
    let Some(sheet) = suites.preview.as_ref().filter(|_| suites.current().is_some()) else {
        canvas.titled_pane(area, "Preview", "");
        return;
    };
    let case = &sheet.case;
    let corner =
        Vec::from_iter([case.priority.name()].into_iter().chain(case.component.as_deref()));
    let corner = vec![canvas.span(corner.join(" · "), Role::Muted)];
    let address = lines::clip_start(&case.key.to_string(), Canvas::title_room(area, &corner));
    let inside = canvas.pane(area, vec![canvas.span(address, Role::Accent)], corner);

    let mut lines = Lines::new(&cx.theme, inside.width);
    lines.paragraph(&case.title, Role::Strong);
    case::write(cx, &mut lines, sheet, None);
    lines.field("File", &case.path, Role::Muted);
    canvas.text(inside, &lines.done, suites.top);
}

pub fn summary(cx: &Context, suites: &Suites, room: usize) -> (Spans, Spans) {
    let theme = &cx.theme;
    let missing = suites
        .current_group()
        .filter(|group| group.selection().is_some())
        .map_or(0, |group| group.broken);
    let trouble = match (missing, suites.catalogue.broken.len()) {
        (0, 0) => None,
        (0, broken) => Some(text::counted(broken, "broken file")),
        (missing, _) => Some(format!("{missing} missing")),
    };
    let right = trouble.map(|trouble| {
        theme.span(format!("✗ {trouble} · {}", cx.key(Action::Problems)), Role::Failed)
    });
    let right = Vec::from_iter(right);

    let Some(offer) = suites.offer() else { return (Vec::new(), right) };
    let lead = theme.span(format!("{} runs ", cx.key(Action::Start)), Role::Muted);
    let options = theme.span(format::run_options(&cx.run_options), Role::Strong);
    let room = room.saturating_sub(lead.width() + options.width() + lines::width(&right) + 1);
    (vec![lead, theme.span(lines::clip_start(&offer, room), Role::Strong), options], right)
}
