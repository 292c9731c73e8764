//! What there is to read about a run: its activity, docs, audit trail and comparisons.

use jiff::tz::TimeZone;

use super::session::Session;
use super::view::activity;
use crate::base::error::refuse;
use crate::manual::runs::{self, Run, RunId, Status, access};
use crate::reports;
use crate::tui::action::Action;
use crate::tui::context::{Context, Pager, Paragraph, Request};
use crate::tui::theme::Role;
use crate::tui::widgets::{format, marks};

const ACTIVITY_ROWS: usize = 2000;

pub fn all_activity(cx: &mut Context, session: Option<&Session>) {
    let rows = activity::rows(cx, session.map(|session| &session.run), ACTIVITY_ROWS, None);
    if rows.is_empty() {
        return cx.inform("Nothing has happened yet.");
    }
    let pager = Pager::new("Activity", rows);
    cx.send(Request::Read(Pager { top: usize::MAX, action: Some(Action::Answer), ..pager }));
}

pub fn docs_of_case(cx: &mut Context, session: &Session) {
    let entry = session.run.entry(session.entry).clone();
    cx.hold_for(move |ws| Ok(Request::read_docs(ws, &access::case_of(ws, &entry)?.source_refs)));
}

pub fn audit_trail(cx: &mut Context, id: RunId) {
    let zone = cx.zone.clone();
    cx.hold_for(move |ws| {
        let run = runs::load(ws, id)?;
        let rows = reports::audit(&run).into_iter().map(|row| {
            let when = format::time(&zone, row.at, "%b %d %H:%M:%S ");
            let (end, role) =
                if row.is_undone { (" (undone)", Role::Muted) } else { ("", Role::Text) };
            let text = format!("{} {}{end}", row.actor, row.text);
            Paragraph { role, ..Paragraph::new(when, Role::Muted, text) }
        });
        let title = format!("Audit trail of {}", format::run_title(&run.summary(), usize::MAX));
        Ok(Request::Read(Pager { action: Some(Action::ExportAudit), ..Pager::new(title, rows) }))
    });
}

/// Without a selected run, it compares with the one before.
pub fn comparison(cx: &mut Context, id: RunId, selected: Option<RunId>) {
    let selected = selected.filter(|&other| other != id);
    let select = cx.key(Action::Select);
    let zone = cx.zone.clone();
    cx.hold_for(move |ws| {
        let run = runs::load(ws, id)?;
        let Some(other) = selected.or(access::previous(ws, &run)?) else {
            refuse!(
                RunNotFound,
                "no earlier run covers the same; in History, {select} selects one to compare with"
            );
        };
        let mut both = [runs::load(ws, other)?, run];
        both.sort_by_key(|run| run.started_at);
        Ok(Request::Read(comparison_page(&zone, &both[0], &both[1])))
    });
}

fn comparison_page(zone: &TimeZone, before: &Run, after: &Run) -> Pager {
    let side = |name: &str, run: &Run| {
        let when = format::time(zone, run.started_at, "%b %d %H:%M");
        Paragraph::new(
            name,
            Role::Muted,
            format!("{} · {when}", format::run_title(&run.summary(), usize::MAX)),
        )
    };
    let mut rows = vec![side("Before  ", before), side("After   ", after)];

    let comparison = reports::compare(before, after);
    for (name, cases) in comparison.groups() {
        rows.extend(Paragraph::heading(format!("{name}: {}", cases.len())));
        rows.extend(cases.into_iter().map(compared));
    }
    let reports::Comparison { unchanged, not_comparable, .. } = comparison;
    rows.extend(Paragraph::heading(format!("Passed in both: {unchanged}")));
    rows.push(Paragraph::styled(format!("Not comparable: {not_comparable}"), Role::Muted));
    Pager::new("Comparison", rows)
}

fn compared(case: &reports::Compared) -> Paragraph {
    let (mark, role) = marks::of(case.after.unwrap_or(Status::Pending));
    let remarks = [
        (case.is_unconfirmed, " · an agent's, unconfirmed"),
        (case.in_conflict, " · in conflict"),
        (case.is_edited, " · edited since"),
    ];
    let remarks: String =
        remarks.into_iter().filter_map(|(applies, text)| applies.then_some(text)).collect();
    Paragraph::new(format!("{mark} "), role, format!("{} {}{remarks}", case.address, case.title))
}
