//! The Quality pane: the gate, the trends, flaky tests, and what has no test.

use ratatui::layout::Rect;

use crate::analysis::quality::flaky::{Kind, Survey};
use crate::analysis::quality::gate::{Decision, Gate, Status};
use crate::analysis::quality::overview::{Overview, Trend};
use crate::base::error::Result;
use crate::base::text;
use crate::manual::cases::Untested;
use crate::tui::context::Context;
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::lines::{self, Lines, Spans};

const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const CHART_ROWS: usize = 3;
const CHART_WIDTH: usize = 34;
const LISTED: usize = 100;

fn has_nothing_to_judge(gate: &Gate) -> bool {
    let mut measured =
        gate.checks.iter().filter_map(|judged| Some((judged.check.figure.value?, judged.status)));
    measured.all(|count| count == (0.0, Status::Passed))
}

/// Gives the gate in one line.
pub fn verdict(cx: &Context, gate: Option<&Result<Gate, String>>, has_runs: bool) -> Spans {
    let (mark, role, text) = match gate {
        None => return Vec::new(),
        Some(Ok(gate)) if !has_runs && has_nothing_to_judge(gate) => {
            return Vec::new();
        }
        Some(Err(fault)) => ("✗", Role::Failed, fault.clone()),
        Some(Ok(gate)) => match gate.decision {
            Decision::Pass => ("✓", Role::Passed, gate.summary()),
            Decision::Escalate => ("?", Role::Blocked, gate.summary()),
            Decision::Fail => ("✗", Role::Failed, gate.summary()),
        },
    };
    vec![cx.theme.span(format!("{mark} {}", text::one_line(&text)), role)]
}

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, overview: Option<&Overview>, top: usize) {
    let cx = canvas.cx;
    let inside = canvas.titled_pane(area, "Quality", "");
    let Some(Overview { gate, trends, unsteady, untested }) = overview else {
        return canvas.advise(inside, "Reading the results…", &[]);
    };
    let mut lines = Lines::new(&cx.theme, inside.width);
    gate.iter().for_each(|gate| write_gate(&mut lines, gate));
    for row in trends.chunks((usize::from(inside.width) / CHART_WIDTH).max(1)) {
        lines.gap();
        write_charts(&mut lines, row, (usize::from(inside.width) / row.len()).min(2 * CHART_WIDTH));
    }
    write_unsteady(&mut lines, unsteady);
    write_untested(&mut lines, untested);
    canvas.text(inside, &lines.done, top);
}

fn heading(lines: &mut Lines<'_>, title: &str, summary: &str) {
    lines.gap();
    lines.hanging((&format!("{title}  "), Role::Strong), (summary, Role::Muted));
}

fn write_gate(lines: &mut Lines<'_>, gate: &Gate) {
    heading(lines, "Gate", &gate.build.to_string());
    for judged in &gate.checks {
        let (mark, role) = match judged.status {
            Status::Passed => ("✓", Role::Passed),
            Status::Violated => ("✗", Role::Failed),
            Status::Waived => ("~", Role::Blocked),
        };
        let check = &judged.check;
        let lead = format!("{mark} {:<16} ", judged.check.metric.label());
        let text = format!("{} · {}", check.standing(), check.figure.detail);
        lines.hanging((&lead, role), (&text, Role::Text));
        if let Some(note) = judged.note() {
            lines.hanging((&format!("{:19}", ""), role), (&note, Role::Muted));
        }
    }

    let unchecked = Vec::from_iter(gate.unchecked.keys().map(|rule| rule.label()));
    if !unchecked.is_empty() {
        lines.hanging(
            (&format!("· {:<16} ", "not checked"), Role::Muted),
            (&unchecked.join(", "), Role::Muted),
        );
    }
}

/// The charts stand side by side. Each has a bar for each run, the newest last, from zero up.
fn write_charts(lines: &mut Lines<'_>, trends: &[Trend], column: usize) {
    let theme = lines.theme;
    let room = column.saturating_sub(3).max(1);
    let chart = |trend: &Trend| -> Vec<Spans> {
        let measure = trend.measure;
        let points = &trend.points[trend.points.len().saturating_sub(room)..];
        let values = || points.iter().map(|point| point.value);
        let top = measure.top(values());
        let width = (room / points.len()).min(3);
        let bars = (0..CHART_ROWS).rev().map(|row| {
            let bar = |value: f64| {
                // Only the top value fills the chart, and even zero leaves a mark.
                let eighths = ((value / top * (8 * CHART_ROWS) as f64) as usize).max(1);
                let cell = BARS[eighths.saturating_sub(8 * row).min(8)].to_string();
                format!("{:width$}", cell.repeat(width.saturating_sub(1).max(1)))
            };
            vec![theme.span(String::from_iter(values().map(bar)), Role::Accent)]
        });

        let [now, least, most] =
            [values().next_back(), values().reduce(f64::min), values().reduce(f64::max)]
                .map(|value| measure.show(value.unwrap_or_default()));
        let title = vec![
            theme.span(measure.title(), Role::Strong),
            theme.span(format!("  {now}"), Role::Text),
        ];
        let range = if least == most { String::new() } else { format!(" · {least} to {most}") };
        let range = text::counted(points.len(), "run") + &range;
        [title].into_iter().chain(bars).chain([vec![theme.span(range, Role::Muted)]]).collect()
    };

    let charts = Vec::from_iter(trends.iter().map(chart));
    for row in 0..CHART_ROWS + 2 {
        let part = |chart: &Vec<Spans>| lines::spread(chart[row].clone(), Vec::new(), column).spans;
        lines.done.push(Vec::from_iter(charts.iter().flat_map(part)).into());
    }
}

fn write_rest(lines: &mut Lines<'_>, count: usize) {
    if count > LISTED {
        lines.paragraph(&format!("and {} more, in the report", count - LISTED), Role::Muted);
    }
}

fn write_unsteady(lines: &mut Lines<'_>, survey: &Survey) {
    heading(lines, "Flaky tests", &survey.summary());
    for test in survey.tests.iter().take(LISTED) {
        let role = if test.status == Kind::Broken { Role::Failed } else { Role::Blocked };
        let text = format!("{} · {}", test.test, test.evidence);
        lines.hanging((&format!("  {:<11}", test.status.name()), role), (&text, Role::Text));
    }
    write_rest(lines, survey.tests.len());
}

fn write_untested(lines: &mut Lines<'_>, untested: &Untested) {
    heading(lines, "Without a test", &untested.summary());
    let requirements = untested.requirements.iter().map(|(id, path)| format!("{id} in {path}"));
    let all = Vec::from_iter(requirements.chain(untested.documents.clone()));
    all.iter().take(LISTED).for_each(|item| lines.hanging(("  ", Role::Text), (item, Role::Text)));
    write_rest(lines, all.len());
}
