//! The runs, and what became of the one under the cursor.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::runs::RunList;
use crate::base::store::journal;
use crate::base::text;
use crate::manual::runs::agents_record::Record;
use crate::manual::runs::{Run, RunStatus, Status};
use crate::tui::action::Action;
use crate::tui::context::{Context, Hit, ListId};
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::{Canvas, List, Row};
use crate::tui::widgets::lines::{self, Lines};
use crate::tui::widgets::{WIDE, format, marks};

const RUNS: ListId = "runs";
const LISTED_CASES: usize = 200;

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, history: &RunList) {
    let cx = canvas.cx;
    let title = format::list_title("Runs", &history.query);
    let Some(current) = history.current() else {
        let inside = canvas.titled_pane(area, &title, "");
        return match (history.is_loaded, history.runs.is_empty()) {
            (false, _) => {}
            (true, true) => canvas.advise(
                inside,
                "There are no runs yet.",
                &[Action::ShowSuites, Action::Merge],
            ),
            (true, false) => canvas.advise(inside, "No run matches.", &[Action::Back]),
        };
    };

    let len = history.listed.len();
    let [runs, detail] = area.layout(&if area.width >= WIDE {
        Layout::horizontal([Fill(1), Fill(1)])
    } else {
        let height = (len.min(1000) as u16 + 2).min(area.height / 2);
        Layout::vertical([Length(height), Fill(1)])
    });
    let inside = canvas.titled_pane(runs, &title, &format!("{}/{len}", history.row + 1));
    let list = List { id: RUNS, len, cursor: history.row, has_focus: true };
    canvas.list(inside, list, |row| run_row(cx, history, row, inside.width.into()));

    let id = current.id.short();
    let room = Canvas::title_room(detail, &[id.as_str().into()]);
    let inside = canvas.titled_pane(detail, &format::run_title(current, room), &id);
    if let Some(run) = history.preview.as_ref().filter(|run| run.id == current.id) {
        let mut lines = Lines::new(&cx.theme, inside.width);
        write_run(cx, &mut lines, run);
        write_agents(&mut lines, history);
        lines.trim();
        canvas.text(inside, &lines.done, history.top);
    }
}

fn run_row(cx: &Context, history: &RunList, row: usize, width: usize) -> Row {
    let is_roomy = width >= 70;
    let run = &history.runs[history.listed[row]];
    let theme = &cx.theme;
    let role = if run.status.is_active() { Role::Accent } else { Role::Muted };
    let status = if run.status == RunStatus::Completed { "" } else { run.status.name() };
    let mut right = vec![theme.span(status, role)];
    if run.is_exploratory {
        right.push(theme.span("  exploratory", Role::Muted));
    } else {
        right.extend(format::counts(theme, &run.totals));
        if is_roomy {
            right.push(theme.span("  ", Role::Text));
            right.extend(format::progress_bar(theme, &run.totals, 10));
        }
    }

    let when =
        format::time(&cx.zone, run.started_at, if is_roomy { "%b %d %H:%M  " } else { "%b %d " });
    let title = format::run_title(run, width.saturating_sub(when.len() + lines::width(&right) + 1));
    Row {
        left: vec![theme.span(when, Role::Muted), theme.span(title, Role::Text)],
        right,
        is_selected: history.selected == Some(run.id),
        hit: Hit::Row(RUNS, row),
    }
}

fn write_run(cx: &Context, lines: &mut Lines<'_>, run: &Run) {
    let plan = &run.plan;
    let totals = run.totals;
    let began = format::time(&cx.zone, run.started_at, "%Y-%m-%d %H:%M");
    let took =
        run.ended_at.map(|_| format!(" after {}", text::duration(run.active_time(journal::now()))));
    let state = format!("{}{}", run.status.name(), took.unwrap_or_default());
    lines.field("Started", &format!("{began} by {} · {state}", run.started_by), Role::Text);
    if let Some(charter) = &plan.charter {
        lines.field("Charter", &charter.mission, Role::Text);
        lines.gap();
        for note in run.ids().flat_map(|id| &run.state(id).latest.notes) {
            lines.field(
                &format::timer(run.active_between(run.started_at, note.at)),
                &note.text,
                Role::Text,
            );
        }
        return;
    }

    let mut result = vec![format!("{} of {} passed", totals.passed, totals.total)];
    for (count, what) in [
        (totals.pending, "without a verdict"),
        (totals.unconfirmed, "by an agent, unconfirmed"),
        (totals.proposed, "proposed"),
        (totals.conflicts, "in conflict"),
    ] {
        result.extend((count > 0).then(|| format!("{count} {what}")));
    }
    lines.field("Result", &result.join(" · "), Role::Text);
    if !plan.configurations.is_empty() {
        lines.field("Across", &plan.configurations.join(", "), Role::Text);
    }
    if let Some(earlier) = plan.rerun_of {
        lines.field("Repeats", &format!("the failures of {}", earlier.short()), Role::Text);
    }
    lines.gap();
    write_unpassed(lines, run);
}

fn write_agents(lines: &mut Lines<'_>, history: &RunList) {
    lines.gap();
    if !history.agents.by_agent.is_empty() {
        let runs = match history.agents.runs {
            1 => "run".to_owned(),
            count => format!("{count} runs"),
        };
        lines.paragraph(&format!("Agents, over the last {runs}"), Role::Muted);
    }
    for (name, record) in &history.agents.by_agent {
        let Record { verdicts, reviewed, overruled } = record;
        let told = format!(
            "{name}: {}, {reviewed} reviewed, {overruled} overruled",
            text::counted(*verdicts, "verdict")
        );
        lines.paragraph(&told, Role::Text);
    }
}

/// Lists the cases that failed, were blocked or were skipped, each with what is known of why.
fn write_unpassed(lines: &mut Lines<'_>, run: &Run) {
    let totals = run.totals;
    let with = |status| run.ids().filter(move |&id| run.state(id).status() == status);
    for id in [Status::Failed, Status::Blocked, Status::Skipped]
        .into_iter()
        .flat_map(with)
        .take(LISTED_CASES)
    {
        let state = run.state(id);
        let (mark, role) = marks::of(state.status());
        let is_unconfirmed = state.latest.verdict().is_some_and(|verdict| verdict.is_unconfirmed());
        let title = format!(
            "{} {}{}",
            run.name_of(id),
            run.entry(id).title,
            if is_unconfirmed { " ◆" } else { "" }
        );
        lines.hanging((&format!("{mark} "), role), (&title, Role::Text));

        let blocker = state.blocked_by().map(|root| format!("needs {}", run.name_of(root)));
        let step = state.latest.failed_step().map(|step| format!("step {step}"));
        let note = state.latest.notes.last().map(|note| text::one_line(&note.text));
        let why: Vec<_> =
            [blocker, step, note].into_iter().flatten().chain(state.latest.bugs.clone()).collect();
        if !why.is_empty() {
            lines.hanging(("  ", Role::Muted), (&why.join(" · "), Role::Muted));
        }
    }

    if let Some(more @ 1..) =
        (totals.failed + totals.blocked + totals.skipped).checked_sub(LISTED_CASES)
    {
        lines.paragraph(&format!("and {more} more, in the report"), Role::Muted);
    }
}
