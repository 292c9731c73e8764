//! The keys that matter now, most useful first, as many as fit.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::canvas::{Canvas, Hit};
use super::lines;
use crate::manual::pairing::Screen;
use crate::manual::runs::{RunStatus, Status};
use crate::tui::action::Action::{self, *};
use crate::tui::app::{App, Editor, Overlay, Purpose, Session};
use crate::tui::theme::Role;

struct Hint {
    key: String,
    label: &'static str,
    action: Option<Action>,
}

fn for_run(session: &Session) -> &'static [Action] {
    let (run, state) = (&session.run, session.state());
    match run.status {
        RunStatus::Paused => &[Pause, Note, NextCase, Audit, Quit],
        RunStatus::Completed | RunStatus::Cancelled if session.is_exploratory() => {
            &[Report, CaseFromNote, Bug, Evidence, Audit, Reopen]
        }
        RunStatus::Completed | RunStatus::Cancelled => {
            &[Report, Rerun, NextCase, Compare, Audit, Reopen, Export]
        }
        _ if session.following.is_some() => &[Follow, Answer, Activity],
        _ if session.is_exploratory() => {
            &[Note, Attach, CaseFromNote, Bug, Finalize, Pause, Evidence, Undo]
        }
        _ if !session.selection.is_empty() => {
            &[Back, Pass, Fail, Skip, Accept, Assign, Block, Reject, Retest]
        }
        _ if state.latest.under_review().is_some() => {
            &[Accept, Reject, Pass, Fail, NextReview, NextOpen, Evidence]
        }
        _ if run.totals.pending == 0 => {
            &[Finalize, NextCase, Retest, Undo, Bug, Note, Attach, Report]
        }
        _ => match state.status() {
            Status::Pending | Status::InProgress => &[
                Step, Pass, Fail, Block, Skip, Note, Attach, Undo, NextCase, Docs, Answer, Filter,
                Palette,
            ],
            Status::Failed | Status::Blocked => {
                &[NextOpen, Retest, Bug, LinkBug, Note, Attach, Undo, Evidence]
            }
            Status::Passed | Status::Skipped => &[NextOpen, Retest, Undo, Note, Attach, NextCase],
        },
    }
}

fn for_fleet(app: &App) -> &'static [Action] {
    let is_running = app.fleet.current().is_some_and(|job| !job.state.has_ended());
    match (is_running, app.fleet.failure()) {
        _ if app.fleet.jobs.is_empty() && app.fleet.runner.is_none() => &[Quit],
        _ if app.fleet.jobs.is_empty() => &[RunTests, RunSomeTests, Watch, MeasureCoverage, Quit],
        (true, _) => &[CancelJob, Filter, NextPane, Open, Watch, RunTests, Quit],
        (false, Some(_)) => &[
            RunTests,
            RerunFailedTests,
            Open,
            NextPane,
            Watch,
            Filter,
            RunSomeTests,
            MeasureCoverage,
            Quit,
        ],
        (false, None) => {
            &[RunTests, RunSomeTests, Watch, MeasureCoverage, Filter, NextPane, Open, Quit]
        }
    }
}

fn offered(app: &App) -> Vec<Action> {
    let (actions, last): (&[Action], _) = match (&app.overlay, app.screen, &app.session) {
        (Some(Overlay::Gallery(_)), ..) => (&[Down, Up, Open, RemoveEvidence, PageDown], Back),
        (Some(Overlay::Pager(pager)), ..) => {
            let own = pager.file.as_ref().map(|_| Open).into_iter().chain(pager.action);
            return [Down, Up].into_iter().chain(own).chain([PageDown, Back]).collect();
        }
        (None, Screen::Run, Some(session))
            if !app.references().is_empty() && for_run(session).contains(&Step) =>
        {
            let (first, rest) = for_run(session).split_at(7);
            return [first, &[RunAutomation], rest, &[Help]].concat();
        }
        (None, Screen::Run, Some(session)) => (for_run(session), Help),
        (None, Screen::Run, None) => (&[ShowSuites, Explore, Quit], Help),
        (None, Screen::Suites, _)
            if app.suites.offer().is_none() && app.suites.query.is_empty() =>
        {
            (&[NewCase, Import, Explore, Quit], Help)
        }
        (None, Screen::Suites, _) => (
            &[
                Start, Filter, Select, RunOptions, OtherPane, Open, NewCase, Import, Docs, Explore,
                Quit,
            ],
            Help,
        ),
        (None, Screen::Healing, _) => (super::healing::keys(app), Help),
        (None, Screen::Fleet, _) => (for_fleet(app), Help),
        (None, Screen::History, _) if app.quality.is_shown => {
            (&[Quality, Waive, PageDown, Report, Quit], Help)
        }
        (None, Screen::History, _) if app.history.runs.is_empty() => {
            (&[ShowSuites, Quality, Merge, Quit], Help)
        }
        (None, Screen::History, _) => (
            &[OpenRun, Quality, Report, Rerun, Compare, Audit, Select, Filter, Export, Merge, Quit],
            Help,
        ),
    };
    [actions, &[last]].concat()
}

fn for_screen(app: &App) -> Vec<Hint> {
    let session = app.session.as_ref();
    let hint = |action: Action| {
        let label = match action {
            Pause if session.is_some_and(|s| s.run.status == RunStatus::Paused) => "resume",
            Follow => "stop following",
            Quality if app.quality.is_shown => "runs",
            Down if matches!(app.overlay, Some(Overlay::Gallery(_))) => "next",
            Up if matches!(app.overlay, Some(Overlay::Gallery(_))) => "previous",
            Start if app.overlay.is_some() => "import",
            Back if app.overlay.is_none() => "deselect",
            Open if app.overlay.is_none() => "edit",
            PageDown if app.overlay.is_none() => "more",
            Filter if app.screen == Screen::Fleet => "search",
            Watch if app.fleet.watch().is_some() => "stop watching",
            action => action.label(),
        };
        let key = app.keys.keys(action).first().or(app.keys.keys(Palette).first())?;
        Some(Hint { key: key.to_string(), label, action: Some(action) })
    };
    offered(app).into_iter().filter_map(hint).collect()
}

fn for_editor(editor: &Editor) -> Vec<Hint> {
    let is_prose = editor.purpose.subject().is_some();
    let leaving = match editor.purpose {
        Purpose::Filter => "clear",
        _ if is_prose => "keep draft",
        _ => "back",
    };
    let hints = [
        (true, "Enter", editor.purpose.verb()),
        (matches!(editor.purpose, Purpose::Bug(_)), "Ctrl-Y", "copy"),
        (matches!(editor.purpose, Purpose::Bug(_)), "Ctrl-T", "to tracker"),
        (!editor.offers.is_empty() || editor.purpose == Purpose::Filter, "↑↓", "move"),
        (matches!(editor.purpose, Purpose::Note(_)), "Tab", "evidence"),
        (is_prose, "Ctrl-J", "new line"),
        (true, "Esc", leaving),
    ];
    let shown = hints.into_iter().filter(|(applies, ..)| *applies);
    shown.map(|(_, key, label)| Hint { key: key.into(), label, action: None }).collect()
}

pub fn draw(canvas: &mut Canvas<'_>, area: Rect) {
    let app = canvas.app;
    let mut hints = app.editor.as_ref().map_or_else(|| for_screen(app), for_editor);
    let width = |hints: &[Hint], gap: usize| -> usize {
        hints.iter().map(|hint| hint.key.chars().count() + 1 + hint.label.len() + gap).sum()
    };
    // The last one, help or the way out, always stays.
    while hints.len() > 1 && width(&hints, 2) > usize::from(area.width) + 1 {
        let last = hints.len() - 2;
        // In a narrow pane, notes and evidence matter more than the rarer verdicts.
        let rare = hints.iter().rposition(|hint| matches!(hint.action, Some(Block | Skip)));
        hints.remove(rare.filter(|_| hints[last].action == Some(Attach)).unwrap_or(last));
    }
    let gap = if width(&hints, 3) <= area.width.into() { "   " } else { "  " };
    let mut spans = vec![canvas.span(" ", Role::Text)];
    for Hint { key, label, action } in hints {
        let hint = [canvas.span(key, Role::Accent), canvas.span(format!(" {label}"), Role::Text)];
        if let Some(action) = action {
            let (x, width) = (lines::width(&spans) as u16, lines::width(&hint) as u16);
            canvas.geometry.add(Rect { x, width, ..area }, Hit::Action(action));
        }
        spans.extend(hint.into_iter().chain([canvas.span(gap, Role::Text)]));
    }
    canvas.print(area, &[Line::from(spans)]);
}
