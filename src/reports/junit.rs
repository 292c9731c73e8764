//! JUnit XML: a `testsuite` for each suite, and a `testcase` for each case's latest attempt.

use std::collections::BTreeMap;

use super::model::{AttemptReport, CaseReport, Report};
use super::overview::Overview;
use crate::base::text;
use crate::manual::runs::Status;

/// CI servers archive the file that a line of output names after this mark.
const ATTACHMENT: &str = "[[ATTACHMENT|";

pub fn render(report: &Report) -> String {
    let mut suites = BTreeMap::<&str, Vec<&CaseReport>>::new();
    for case in &report.cases {
        suites.entry(&case.about.suite).or_default().push(case);
    }
    let overview = &report.overview;
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    let all: Vec<_> = report.cases.iter().collect();
    xml += &format!("<testsuites name=\"{}\"{}>\n", attribute(&overview.title), counts(&all));
    for (name, cases) in suites {
        let name = attribute(name);
        let counts = counts(&cases);
        let is_skipped = |case: &&&CaseReport| !was_run(&case.latest);
        let skipped = cases.iter().filter(is_skipped).count();
        let started = overview.started_at.strftime("%Y-%m-%dT%H:%M:%S");
        xml += &format!(
            "  <testsuite name=\"{name}\"{counts} skipped=\"{skipped}\" timestamp=\"{started}\">\n"
        );
        xml += &properties(overview);
        xml.extend(cases.into_iter().map(testcase));
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn was_run(attempt: &AttemptReport) -> bool {
    matches!(attempt.status, Status::Passed | Status::Failed)
}

fn counts(cases: &[&CaseReport]) -> String {
    let failures = cases.iter().filter(|case| case.latest.status == Status::Failed).count();
    let total = cases.iter().filter_map(|case| case.latest.duration_ms).reduce(u64::saturating_add);
    format!(" tests=\"{}\" failures=\"{failures}\" errors=\"0\"{}", cases.len(), time(total))
}

/// Left out where nothing was measured.
fn time(ms: Option<u64>) -> String {
    ms.map(|ms| format!(" time=\"{}.{:03}\"", ms / 1000, ms % 1000)).unwrap_or_default()
}

fn properties(overview: &Overview) -> String {
    let Overview { run_id, status, environment, build, .. } = overview;
    let properties = [
        ("run_id", Some(run_id.to_string())),
        ("status", Some(status.name().to_owned())),
        ("environment", environment.clone()),
        ("build", build.clone()),
        ("caveats", text::non_blank(overview.caveats().join(" "))),
    ];
    let lines = properties.into_iter().filter_map(|(name, value)| {
        Some(format!("      <property name=\"{name}\" value=\"{}\"/>\n", attribute(&value?)))
    });
    format!("    <properties>\n{}    </properties>\n", lines.collect::<String>())
}

fn testcase(case: &CaseReport) -> String {
    let CaseReport { about, latest, .. } = case;
    let id = about.address.strip_prefix(&format!("{}/", about.suite)).unwrap_or(&about.address);
    let suite = attribute(&about.suite);
    let name = attribute(&format!("{id} {}", about.title));
    let time = time(latest.duration_ms);
    let mut xml = format!("    <testcase classname=\"{suite}\" name=\"{name}\"{time}>\n");
    let note = latest.notes().next_back().map(|note| format!(": {note}")).unwrap_or_default();
    let message = attribute(&format!("{}{note} {}", latest.result(), latest.caveats.join(" ")));
    if latest.status == Status::Failed {
        let step = latest.failing_step();
        let expected = latest.expected();
        let lines = step.map(|step| format!("Step {}: {}", step.number, step.action)).into_iter();
        let lines = lines.chain(expected.map(|expected| format!("Expected: {expected}")));
        let lines: Vec<_> =
            lines.chain(latest.notes().map(|note| format!("Note: {note}"))).collect();
        let body = escape(&lines.join("\n"));
        xml += &format!("      <failure message=\"{message}\">{body}</failure>\n");
    } else if !was_run(latest) {
        xml += &format!("      <skipped message=\"{message}\"/>\n");
    }
    let mut output: Vec<_> = case.attempts().flat_map(story).map(|line| escape(&line)).collect();
    output.extend(latest.evidence().map(|file| format!("{ATTACHMENT}{}]]", file.path)));
    xml + &format!("      <system-out>{}\n</system-out>\n    </testcase>\n", output.join("\n"))
}

fn story(attempt: &AttemptReport) -> Vec<String> {
    let mut lines = vec![format!("Attempt {}: {}", attempt.attempt, attempt.result())];
    lines.extend(attempt.caveats.iter().cloned());
    lines.extend(attempt.log.iter().map(|item| {
        let file = item.evidence.as_ref().map(|attached| format!("[{}] ", attached.file.name));
        let file = file.unwrap_or_default();
        let text = item.text.as_deref().unwrap_or_default();
        format!("{} {}: {file}{text}", item.at, item.origin())
    }));
    lines.extend(attempt.bugs.iter().map(|bug| format!("Bug: {bug}")));
    lines
}

pub fn attribute(value: &str) -> String {
    escape(&text::one_line(value))
}

/// XML cannot hold most control characters, U+FFFE or U+FFFF, even escaped.
pub fn escape(value: &str) -> String {
    text::printable(value)
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
        .replace(ATTACHMENT, "[ [ATTACHMENT|")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
