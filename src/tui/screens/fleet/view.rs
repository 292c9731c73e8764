//! The Fleet screen: workers and jobs, and the failures and output of the job under the cursor.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::job_view;
use super::state::{FleetScreen, Pane};
use crate::automated::fleet::board::WorkerStatus;
use crate::automated::runners::Framework;
use crate::base::actor::ActorKind;
use crate::base::text;
use crate::manual::runs::Status;
use crate::services::jobs::{Kind, Progress, Record, State};
use crate::tui::action::Action;
use crate::tui::context::{Context, Hit, ListId};
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::{Canvas, List, Row};
use crate::tui::widgets::hints::Hints;
use crate::tui::widgets::lines::{self, Spans};
use crate::tui::widgets::{SIDE_BY_SIDE, format, marks};

const JOBS: ListId = "jobs";

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, screen: &FleetScreen) {
    if !screen.is_loaded {
        return;
    }

    let rows = |count: usize, most: u16| count.clamp(1, most.max(1).into()) as u16 + 2;
    let (workers, jobs, detail) = if area.width >= SIDE_BY_SIDE {
        let [left, detail] =
            area.layout(&Layout::horizontal([Length((area.width * 2 / 5).min(56)), Fill(1)]));
        let [workers, jobs] = left.layout(&Layout::vertical([
            Length(rows(screen.workers.len(), left.height / 3)),
            Fill(1),
        ]));
        (workers, jobs, detail)
    } else {
        // What is being read gets the room.
        let is_reading = screen.focus() != Pane::Jobs;
        let workers = if is_reading { 0 } else { rows(screen.workers.len(), area.height / 9) };
        let jobs = rows(screen.jobs.len(), if is_reading { 1 } else { area.height / 7 });
        let [workers, jobs, detail] =
            area.layout(&Layout::vertical([Length(workers), Length(jobs), Fill(1)]));
        (workers, jobs, detail)
    };

    draw_workers(canvas, workers, screen);
    draw_jobs(canvas, jobs, screen);
    if screen.jobs.is_empty() {
        let inside = canvas.titled_pane(detail, "Output", "");
        match screen.runner {
            Some(runner) => canvas.advise(
                inside,
                &format!("No tests have run yet. This project's runner is {}.", runner.name()),
                &[Action::RunTests, Action::RunSomeTests, Action::MeasureCoverage, Action::Watch],
            ),
            None => canvas.advise(inside, &Framework::remedy_for_no_tests(None), &[]),
        }
    } else {
        job_view::draw(canvas, detail, screen);
    }
}

fn draw_workers(canvas: &mut Canvas<'_>, area: Rect, screen: &FleetScreen) {
    let theme = &canvas.cx.theme;
    let busy = screen.workers.iter().filter(|status| status.activity.job.is_some()).count();
    let inside =
        canvas.titled_pane(area, "Workers", &format!("{busy}/{} busy", screen.fleet.max_workers));
    let mut workers: Vec<_> = screen.workers.iter().collect();
    if workers.len() > inside.height.into() {
        workers.sort_by_key(|status| status.activity.job.is_none());
    }

    let line = |WorkerStatus { worker, activity }: &WorkerStatus| {
        let name = theme.span(format!("{} ", worker.name), Role::Text);
        if activity.job.is_none() {
            let kind = (worker.kind != Default::default()).then(|| text::name_of(&worker.kind));
            let state = theme
                .span(kind.map_or("idle".into(), |kind| format!("idle · {kind}")), Role::Muted);
            return lines::spread(
                vec![theme.span("· ", Role::Muted), name, state],
                vec![],
                inside.width.into(),
            );
        }

        let cpu = activity.usage.cpu_percent.map(|percent| format!("{percent}%"));
        let memory = activity.usage.memory.map(|bytes| format!("{}M", bytes.div_ceil(1 << 20)));
        let usage =
            theme.span(Vec::from_iter(cpu.into_iter().chain(memory)).join(" "), Role::Muted);
        let doing =
            theme.span(activity.doing.rsplit("::").next().unwrap_or_default(), Role::Accent);
        lines::spread(
            vec![theme.span("◐ ", Role::Accent), name, doing],
            vec![usage],
            inside.width.into(),
        )
    };
    canvas.print(inside, &Vec::from_iter(workers.into_iter().map(line)));
}

fn mark(job: &Record) -> marks::Mark {
    marks::of(match job.state {
        State::Pending => Status::Pending,
        State::Running => Status::InProgress,
        State::Completed => Status::Passed,
        State::Failed => Status::Failed,
        State::Cancelled => Status::Skipped,
        State::Interrupted => Status::Blocked,
    })
}

fn draw_jobs(canvas: &mut Canvas<'_>, area: Rect, screen: &FleetScreen) {
    let theme = &canvas.cx.theme;
    let queued = screen.count(State::Pending);
    let inside = canvas.titled_pane(
        area,
        "Jobs",
        &if queued > 0 { format!("{queued} queued") } else { String::new() },
    );
    let list = List {
        id: JOBS,
        len: screen.jobs.len(),
        cursor: screen.row(),
        has_focus: screen.focus() == Pane::Jobs,
    };
    canvas.list(inside, list, |row| {
        let job = &screen.jobs[row];
        let (sign, role) = mark(job);
        let indent = if job.parent.is_some() { "  " } else { "" };
        let mut left =
            vec![theme.span(format!("{indent}{sign} "), role), theme.span(&job.title, Role::Text)];
        if job.actor.kind == ActorKind::Agent && job.parent.is_none() {
            left.push(theme.span(format!(" {} {}", marks::PRESENT.0, job.actor.name), Role::Agent));
        }
        let failed = (job.progress.failed > 0)
            .then(|| theme.span(format!("✗ {}  ", job.progress.failed), Role::Failed));
        let time = match (job.state, job.duration()) {
            (State::Pending, _) => "queued".into(),
            (State::Running, Some(time)) => format::timer(time),
            (State::Completed | State::Failed, Some(time)) => text::elapsed(time),
            (state, _) => state.name().into(),
        };
        let right = failed.into_iter().chain([theme.span(time, Role::Muted)]).collect();
        Row { left, right, is_selected: false, hit: Hit::Row(JOBS, row) }
    });
}

pub fn summary(cx: &Context, screen: &FleetScreen, room: usize) -> (Spans, Spans) {
    let theme = &cx.theme;
    let Some(selected) = screen.current() else {
        let runs = screen
            .runner
            .map(|runner| format!("{} runs {}", cx.key(Action::RunTests), runner.name()));
        return (Vec::from_iter(runs.map(|runs| theme.span(runs, Role::Muted))), Vec::new());
    };

    let title = vec![theme.span(&selected.title, Role::Strong)];
    let job = screen
        .shown()
        .filter(|_| selected.kind == Kind::Watch)
        .map_or(selected, |shown| &shown.source);
    let right = match job.state {
        State::Pending => vec![theme.span("waits for a free worker", Role::Muted)],
        State::Running if matches!(job.kind, Kind::Command | Kind::Watch) => {
            vec![theme.span("running", Role::Muted)]
        }
        State::Running => {
            let unnamed = Record {
                progress: Progress { current: None, ..job.progress.clone() },
                ..job.clone()
            };
            let words = theme.span(format!("  {}", unnamed.progress_in_words()), Role::Text);
            let width = (room.saturating_sub(words.width()) / 2).min(40);
            let bar = job.share_done().map(|share| (share * width as f64) as usize).map(|filled| {
                let role = if job.progress.failed > 0 { Role::Failed } else { Role::Passed };
                [
                    theme.span("━".repeat(filled), role),
                    theme.span("─".repeat(width - filled), Role::Border),
                ]
            });
            bar.into_iter().flatten().chain([words]).collect()
        }
        state => {
            let (sign, role) = mark(job);
            lines::clip(
                vec![theme.span(
                    format!("{sign} {}", job.summary.as_deref().unwrap_or(state.name())),
                    role,
                )],
                room * 3 / 4,
            )
        }
    };
    (title, right)
}

pub fn hints(screen: &FleetScreen) -> Hints {
    let hints = Hints::of(offered(screen)).call(Action::Filter, "search");
    if screen.watch().is_some() { hints.call(Action::Watch, "stop watching") } else { hints }
}

fn offered(screen: &FleetScreen) -> &'static [Action] {
    use Action::*;
    let is_running = screen.current().is_some_and(|job| !job.state.has_ended());
    match (is_running, screen.failure()) {
        _ if screen.jobs.is_empty() && screen.runner.is_none() => &[Quit],
        _ if screen.jobs.is_empty() => &[RunTests, RunSomeTests, Watch, MeasureCoverage, Quit],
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
