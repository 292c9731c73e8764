//! JUnit XML and TAP. `results import` reads both back.

use super::{Report, Suite};
use crate::automated::results::{Attempt, Counts, Status, TestResult};
use crate::base::text;
use crate::reports::junit::{attribute, escape};

fn time(ms: Option<f64>) -> String {
    ms.map(|ms| format!(" time=\"{:.3}\"", ms / 1000.0)).unwrap_or_default()
}

fn totals(counts: Counts, ms: Option<f64>) -> String {
    let Counts { total, failed, skipped, .. } = counts;
    format!(
        " tests=\"{total}\" failures=\"{failed}\" errors=\"0\" skipped=\"{skipped}\"{}",
        time(ms)
    )
}

/// Keeps a shard or a run of chosen tests from being imported as the whole suite.
fn mark(report: &Report) -> Option<String> {
    Some(report.execution.as_ref()?.part()?.mark())
}

pub fn junit(report: &Report) -> String {
    let all = report.counts.map(|counts| totals(counts, report.duration_ms)).unwrap_or_default();
    let name = mark(report).map(|mark| format!(" name=\"{mark}\"")).unwrap_or_default();
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites{name}{all}>\n");
    let mut tests: Vec<_> = report.tests.iter().collect();
    tests.sort_by_key(|test| &test.suite);
    for Suite { name, counts, duration_ms } in &report.suites {
        xml += &format!(
            "  <testsuite name=\"{}\"{}>\n",
            attribute(name),
            totals(*counts, *duration_ms)
        );
        let from = tests.partition_point(|test| test.suite < *name);
        xml.extend(
            tests[from..].iter().take_while(|test| test.suite == *name).map(|test| testcase(test)),
        );
        xml += "  </testsuite>\n";
    }
    // A reader that counts test cases would take totals alone for an empty, green run.
    let failed = report.counts.filter(|counts| counts.failed > 0 && report.tests.is_empty());
    let untold = failed.map(|counts| format!("{counts}; the tests were not named"));
    // Otherwise a run that broke off would read as green wherever this file goes.
    if let Some(fault) = report.fault().or(untold) {
        xml += &format!(
            "  <testsuite name=\"testdeck\" tests=\"1\" failures=\"0\" errors=\"1\">\n    \
             <testcase classname=\"testdeck\" name=\"the run completes\"><error message=\"{}\"/>\
             </testcase>\n  </testsuite>\n",
            attribute(&fault)
        );
    }
    xml + "</testsuites>\n"
}

fn testcase(test: &TestResult) -> String {
    let file = test.file.iter().map(|file| format!(" file=\"{}\"", attribute(file)));
    let suite = attribute(&test.suite);
    let name = attribute(&test.name);
    let file = String::from_iter(file);
    let time = time(test.last.duration_ms);
    let mut xml = format!("    <testcase classname=\"{suite}\" name=\"{name}\"{file}{time}>\n");
    if let Some(unit) = &test.unit {
        let unit = escape(unit);
        xml +=
            &format!("      <properties><property name=\"unit\" value=\"{unit}\"/></properties>\n");
    }
    // Retries are written as Maven Surefire writes them.
    for (index, attempt) in
        test.attempts().filter(|attempt| attempt.status == Status::Failed).enumerate()
    {
        xml += &match (test.has_failed(), index) {
            (true, 0) => element("failure", attempt),
            (true, _) => element("rerunFailure", attempt),
            (false, _) => element("flakyFailure", attempt),
        };
    }
    if test.last.status == Status::Skipped {
        xml += &element("skipped", &test.last);
    }
    xml + "    </testcase>\n"
}

fn element(name: &str, attempt: &Attempt) -> String {
    let message = attribute(attempt.message.as_deref().unwrap_or_default());
    let place = attempt.location.iter().map(|place| format!("at {place}"));
    let body = escape(&Vec::from_iter(place.chain(attempt.detail.clone())).join("\n"));
    let is_retry = name.ends_with("Failure");
    let body = if is_retry { format!("<stackTrace>{body}</stackTrace>") } else { body };
    format!("      <{name} message=\"{message}\">{body}</{name}>\n")
}

pub fn tap(report: &Report) -> String {
    let mut lines = vec!["TAP version 13".to_owned()];
    lines.extend(mark(report).map(|mark| format!("# {mark}")));
    lines.push(format!("1..{}", report.tests.len()));
    // A JSON string is a YAML string too.
    let quoted = |value: &str| serde_json::Value::from(text::printable(value)).to_string();
    for (number, test) in (1..).zip(&report.tests) {
        let name = text::one_line(&test.full_name()).replace('\\', "\\\\").replace('#', "\\#");
        let reason = text::one_line(test.last.message.as_deref().unwrap_or_default());
        lines.push(match test.last.status {
            Status::Passed => format!("ok {number} - {name}"),
            Status::Failed => format!("not ok {number} - {name}"),
            Status::Skipped => format!("ok {number} - {name} # SKIP {reason}").trim_end().into(),
        });
        if let Some(failure) = test.failure() {
            lines.push("  ---".into());
            lines.extend(failure.message.iter().map(|text| format!("  message: {}", quoted(text))));
            lines.extend(
                failure.location.iter().map(|at| format!("  at: {}", quoted(&at.to_string()))),
            );
            lines.extend([format!("  attempts: {}", test.attempts().count()), "  ...".into()]);
        }
    }
    lines.extend(report.fault().map(|fault| format!("Bail out! {}", text::one_line(&fault))));
    lines.join("\n") + "\n"
}
