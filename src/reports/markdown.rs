//! The Markdown report of a manual run.

use std::time::Duration;

use super::local_time;
use super::model::{AttemptReport, CaseReport, LogItem, Report};
use super::overview::Overview;
use crate::base::text;
use crate::manual::runs::{Status, Totals};
use crate::services::formats::markdown_writer::{
    document, formatted, inline, list, paragraph, table,
};

pub fn render(report: &Report) -> String {
    let overview = &report.overview;
    let is_session = overview.charter.is_some();
    let kind = if is_session { "Exploratory session" } else { "Test report" };
    let mut blocks = vec![format!("# {kind}: {}", inline(&overview.title))];
    blocks.extend(overview.caveats().iter().map(|caveat| format!("> {}", inline(caveat))));
    let facts = overview.facts().into_iter().chain([("Run", overview.run_id.to_string())]);
    blocks.push(list(facts.map(|(label, value)| format!("**{label}:** {}", inline(&value)))));
    if let Some(charter) = &overview.charter {
        blocks.extend(["## Charter".into(), paragraph(&charter.mission, 0), "## Log".into()]);
        let attempts = report.cases.iter().flat_map(CaseReport::attempts);
        blocks.extend(attempts.map(session_log));
    } else {
        blocks.extend(summary(overview));
        blocks.extend(cases(report));
    }
    if !overview.bugs.is_empty() {
        let bugs = overview.bugs.iter();
        let bugs = bugs
            .map(|bug| format!("{}: {}", inline(&bug.reference), inline(&bug.cases.join(", "))));
        blocks.extend(["## Bugs".into(), list(bugs)]);
    }
    document(blocks)
}

fn summary(overview: &Overview) -> Vec<String> {
    const COUNTS: [&str; 6] = ["Total", "Passed", "Failed", "Blocked", "Skipped", "No verdict"];
    let Totals { total, passed, failed, blocked, skipped, pending, .. } = overview.summary.totals;
    let rate = overview.summary.pass_rate.map(|rate| format!("{rate}%")).unwrap_or_default();
    let counts = [total, passed, failed, blocked, skipped, pending].map(|count| count.to_string());
    let header = |first| [&[first], &COUNTS[..]].concat();
    let overall = table(&header("Pass rate"), [[&[rate], &counts[..]].concat()]);
    let breakdowns = overview.breakdowns.iter().map(|breakdown| {
        let rows = breakdown.groups.iter().map(|group| {
            let counts = [
                group.total,
                group.passed,
                group.failed,
                group.blocked,
                group.skipped,
                group.pending,
            ];
            [group.name.clone()].into_iter().chain(counts.map(|count| count.to_string())).collect()
        });
        table(&header(breakdown.by), rows)
    });
    ["## Summary".into(), overall].into_iter().chain(breakdowns).collect()
}

fn cases(report: &Report) -> Vec<String> {
    let cases = report.failures_first();
    let is_failure = |case: &&CaseReport| case.latest.status == Status::Failed;
    let has_more = |case: &&CaseReport| {
        let CaseReport { latest, earlier, .. } = case;
        !(earlier.is_empty() && latest.log.is_empty() && latest.overruled.is_empty())
    };
    let (failures, others): (Vec<_>, Vec<_>) = cases.iter().copied().partition(is_failure);
    let section = |heading: &str, cases: Vec<&CaseReport>| {
        let heading = (!cases.is_empty()).then(|| format!("## {heading}"));
        heading.into_iter().chain(cases.into_iter().flat_map(detail)).collect::<Vec<_>>()
    };
    let rows = cases.iter().map(|CaseReport { about, latest, .. }| {
        let time = latest.duration_ms.map(|ms| text::duration(Duration::from_millis(ms)));
        let attempt = (latest.attempt > 1).then(|| format!("Attempt {}.", latest.attempt));
        let remarks: Vec<_> = latest.caveats.iter().cloned().chain(attempt).collect();
        let name = about.name.clone();
        let title = about.title.clone();
        vec![name, title, latest.result(), time.unwrap_or_default(), remarks.join(" ")]
    });
    let results = table(&["Case", "Title", "Result", "Time", "Remarks"], rows);
    let others = section("Notes on other cases", others.into_iter().filter(has_more).collect());
    [section("Failures", failures), vec!["## Results".into(), results], others].concat()
}

fn detail(case: &CaseReport) -> Vec<String> {
    let CaseReport { about, earlier, latest } = case;
    let mut blocks = vec![format!("### {}", inline(&format!("{} {}", about.name, about.title)))];
    for attempt in [latest].into_iter().chain(earlier.iter().rev()) {
        let number = if earlier.is_empty() {
            "Result".into()
        } else {
            format!("Attempt {}", attempt.attempt)
        };
        let at = attempt.verdict.as_ref().map(|verdict| format!(", {}", local_time(verdict.at)));
        blocks.push(format!(
            "**{number}:** {}{}",
            inline(&attempt.result()),
            at.unwrap_or_default()
        ));
        let mut items: Vec<_> = attempt.caveats.iter().map(|caveat| inline(caveat)).collect();
        items.extend(attempt.has_edited_text.then(|| "Made on the case's edited text.".into()));
        let step = attempt.failing_step();
        items.extend(step.map(|step| {
            format!("**Failed at step {}:** {}", step.number, formatted(&step.action, 2))
        }));
        if attempt.status == Status::Failed {
            let expected = attempt.expected();
            items.extend(expected.map(|text| format!("**Expected:** {}", formatted(text, 2))));
        }
        items.extend(attempt.log.iter().map(log_item));
        items.extend(
            attempt
                .overruled
                .iter()
                .map(|verdict| format!("**Earlier:** {}", inline(&verdict.text))),
        );
        items.extend(attempt.bugs.iter().map(|bug| format!("**Bug:** {}", inline(bug))));
        blocks.push(list(items));
    }
    blocks
}

fn session_log(attempt: &AttemptReport) -> String {
    let items = attempt.log.iter().map(|item| {
        format!("**{}** {}", text::duration(Duration::from_millis(item.elapsed_ms)), log_item(item))
    });
    let verdict = attempt.verdict.iter().map(|verdict| &verdict.text).chain(&attempt.caveats);
    list(items.chain(verdict.map(|text| inline(text))))
}

pub fn log_item(item: &LogItem) -> String {
    let file = item
        .evidence
        .as_ref()
        .map(|attached| format!("{} (`{}`)", inline(&attached.file.name), attached.path));
    let parts: Vec<_> =
        file.into_iter().chain(item.text.iter().map(|text| paragraph(text, 2))).collect();
    format!("{}: {}", inline(&item.origin()), parts.join(" "))
}
