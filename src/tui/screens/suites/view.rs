//! The Suites screen: suites and selections, their cases, and a preview.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::catalogue::GroupKind;
use super::state::Suites;
use crate::base::text;
use crate::manual::cases::Priority;
use crate::tui::action::Action;
use crate::tui::context::{Context, Hit, ListId};
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::{Canvas, List, Row};
use crate::tui::widgets::lines::{Lines, Spans};
use crate::tui::widgets::{SIDE_BY_SIDE, WIDE, case, format};

pub const GROUPS: ListId = "groups";
pub const CASES: ListId = "cases";

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, suites: &Suites) {
    if suites.catalogue.cases.is_empty() {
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

    let longest = suites.catalogue.groups.iter().map(|group| group.name.chars().count()).max();
    let side = Length((longest.unwrap_or(0).min(40) as u16 + 12).min(area.width / 3));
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
    draw_groups(canvas, groups, suites);
    draw_cases(canvas, cases, suites);
    draw_preview(canvas, preview, suites);
}

fn draw_groups(canvas: &mut Canvas<'_>, area: Rect, suites: &Suites) {
    let theme = &canvas.cx.theme;
    let groups = &suites.catalogue.groups;
    let inside = canvas.titled_pane(area, "Suites", "");
    let list = List {
        id: GROUPS,
        len: groups.len(),
        cursor: suites.group,
        has_focus: !suites.is_on_cases,
    };
    canvas.list(inside, list, |row| {
        let group = &groups[row];
        let saved = if matches!(group.kind, GroupKind::Selection(_)) { "★ " } else { "" };
        let broken = if group.broken > 0 { format!("✗{} ", group.broken) } else { String::new() };
        Row {
            left: vec![theme.span(saved, Role::Muted), theme.span(&group.name, Role::Text)],
            right: vec![
                theme.span(broken, Role::Failed),
                theme.span(group.count.to_string(), Role::Muted),
            ],
            is_selected: group.kind == GroupKind::Suite
                && suites.selection.iter().any(|key| key.suite == group.name),
            hit: Hit::Row(GROUPS, row),
        }
    });
}

fn draw_cases(canvas: &mut Canvas<'_>, area: Rect, suites: &Suites) {
    let theme = &canvas.cx.theme;
    let len = suites.listed.len();
    let title = format::list_title("Cases", &suites.query);
    let corner = match suites.selection.len() {
        0 => format!("{}/{len}", len.min(suites.row + 1)),
        selected => format!("{selected} selected"),
    };
    let inside = canvas.titled_pane(area, &title, &corner);
    if len == 0 {
        let name = suites.current_group().map_or("", |group| &group.name);
        return canvas.advise(inside, &format!("No case in {name} matches."), &[Action::Back]);
    }

    let names_suite = suites.current_suite().is_none() && inside.width >= 56;
    let list = List { id: CASES, len, cursor: suites.row, has_focus: suites.is_on_cases };
    canvas.list(inside, list, |row| {
        let case = &suites.catalogue.cases[suites.listed[row]];
        let priority = match case.priority {
            Priority::High => theme.span("high", Role::Strong),
            Priority::Medium => theme.span(" med", Role::Muted),
            Priority::Low => theme.span(" low", Role::Muted),
        };
        let suite = names_suite.then(|| theme.span(format!("{} ", case.key.suite), Role::Muted));
        Row {
            left: vec![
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
    let inside = canvas.pane(area, vec![canvas.span(case.key.to_string(), Role::Accent)], corner);

    let mut lines = Lines::new(&cx.theme, inside.width);
    lines.paragraph(&case.title, Role::Strong);
    case::write(cx, &mut lines, sheet, None);
    lines.field("File", &case.path, Role::Muted);
    canvas.text(inside, &lines.done, suites.top);
}

pub fn summary(cx: &Context, suites: &Suites) -> (Spans, Spans) {
    let theme = &cx.theme;
    let left = suites.offer().map(|offer| {
        vec![
            theme.span(format!("{} runs ", cx.key(Action::Start)), Role::Muted),
            theme.span(offer + &format::run_options(&cx.run_options), Role::Strong),
        ]
    });
    let broken = suites.catalogue.broken.len();
    let right = (broken > 0).then(|| {
        let files = text::counted(broken, "broken file");
        let key = cx.key(Action::Problems);
        theme.span(format!("✗ {files} · {key}"), Role::Failed)
    });
    (left.unwrap_or_default(), Vec::from_iter(right))
}
