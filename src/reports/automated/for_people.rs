//! The HTML page, with its charts, and Markdown.

use std::time::Duration;

use minijinja::value::{Serde, Value};
use minijinja::{Environment, context};
use serde::Serialize;

use super::{Point, Report};
use crate::analysis::quality::overview::Measure;
use crate::automated::results::TestResult;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::reports::quality::{self, Chart};
use crate::reports::{self, html::STYLE};
use crate::services::formats::markdown_writer::inline;

const PAGE: &str = include_str!("../../../assets/reports/automated.html");
const OWN_STYLE: &str = include_str!("../../../assets/reports/automated.css");

fn duration(ms: f64) -> String {
    text::elapsed(Duration::try_from_secs_f64(ms / 1000.0).unwrap_or_default())
}

fn rate(percent: f64) -> String {
    format!("{percent}%")
}

fn headline(report: &Report) -> String {
    let given = || report.counts.map(|counts| counts.to_string()).unwrap_or_default();
    report.execution.as_ref().map_or_else(given, |about| about.summary())
}

fn facts(report: &Report) -> Vec<(&'static str, String)> {
    let about = report.execution.as_ref();
    let facts = [
        (
            "Source",
            Some(about.map_or("figures given by the caller".into(), |about| about.source.clone())),
        ),
        ("When", about.map(|about| reports::local_time(about.at))),
        ("By", about.map(|about| about.actor.to_string())),
        ("Build", about.and_then(|about| about.origin.build.clone())),
        ("Commit", about.and_then(|about| about.origin.commit.clone())),
        ("Environment", about.and_then(|about| about.origin.environment.clone())),
        ("Time", report.duration_ms.map(duration)),
        ("Pass rate", report.counts.and_then(|counts| counts.pass_rate()).map(rate)),
        ("Coverage", about.and_then(|about| about.coverage).map(|totals| totals.to_string())),
    ];
    facts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}

fn caveats(report: &Report) -> Vec<&String> {
    report.execution.iter().flat_map(|about| about.problems.iter().chain(&about.advice)).collect()
}

#[derive(Serialize)]
struct Row<'a> {
    name: String,
    verdict: &'static str,
    time: String,
    attempts: Vec<&'a crate::automated::results::Attempt>,
}

fn rows(report: &Report, is_wanted: fn(&TestResult) -> bool) -> Vec<Row<'_>> {
    let mut tests: Vec<_> = report.tests.iter().filter(|test| is_wanted(test)).collect();
    tests.sort_by_key(|test| (!test.has_failed(), !test.is_flaky()));
    let rows = tests.into_iter().map(|test| Row {
        name: test.full_name(),
        verdict: test.verdict(),
        time: test.last.duration_ms.map(duration).unwrap_or_default(),
        attempts: test.attempts().collect(),
    });
    rows.collect()
}

pub fn html(report: &Report) -> Result<String> {
    let chart = |measure, value: fn(&Point) -> Option<f64>| {
        let known =
            report.trend.iter().filter_map(|point| Some((point.label.clone(), value(point)?)));
        Chart::new(measure, known.collect())
    };
    let mut recorded = report.quality.iter().flat_map(|overview| &overview.trends);
    let charts = [
        chart(Measure::PassRate, |point| point.pass_rate),
        chart(Measure::Duration, |point| point.duration_ms),
        recorded.find(|trend| trend.measure == Measure::Coverage).and_then(Chart::of),
    ];
    let context = context! {
        headline => headline(report),
        quality => report.quality.as_ref().map(quality::context),
        facts => Serde(facts(report)),
        caveats => Serde(caveats(report)),
        counts => Serde(report.counts),
        suites => Serde(&report.suites),
        troubled => Serde(rows(report, |test| test.failure().is_some())),
        tests => Serde(rows(report, |_| true)),
        has_trend => !report.trend.is_empty(),
        trends => Serde(Vec::from_iter(charts.into_iter().flatten())),
        sections => Serde(report.sections),
        style => Value::from_safe_string([STYLE, OWN_STYLE].concat()),
        version => env!("CARGO_PKG_VERSION"),
    };
    let mut env = Environment::new();
    env.add_filter("duration", duration);
    env.add_template(quality::TEMPLATE.0, quality::TEMPLATE.1).map_err(Error::internal)?;
    let page = env.render_named_str("automated.html", PAGE, context).map_err(Error::internal)?;
    Ok(text::printable(&page).into_owned())
}

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows = rows.map(|row| row.map(|cell| inline(&cell)));
    let all = [header.map(String::from), header.map(|_| "---".into())].into_iter().chain(rows);
    Vec::from_iter(all.map(|row| format!("| {} |", row.join(" | ")))).join("\n")
}

pub fn markdown(report: &Report) -> String {
    let mut blocks = vec![format!("# Automated tests: {}", inline(&headline(report)))];
    blocks.extend(caveats(report).into_iter().map(|caveat| format!("> {}", inline(caveat))));
    if report.sections.summary {
        let facts =
            facts(report).into_iter().map(|(l, value)| format!("- **{l}:** {}", inline(&value)));
        blocks.push(Vec::from_iter(facts).join("\n"));
    }
    if !report.suites.is_empty() {
        let suites = report.suites.iter().map(|suite| {
            let time = suite.duration_ms.map(duration).unwrap_or_default();
            [suite.name.clone(), suite.counts.to_string(), time]
        });
        blocks.extend(["## Suites".into(), table(["Suite", "Result", "Time"], suites)]);
    }
    let tests = rows(
        report,
        if report.sections.details { |_| true } else { |test| test.failure().is_some() },
    );
    if !tests.is_empty() {
        let tests = tests.into_iter().map(|Row { name, verdict, time, attempts }| {
            let told = attempts.into_iter().rfind(|attempt| attempt.message.is_some());
            let place = told.and_then(|attempt| attempt.location.as_ref()).map(ToString::to_string);
            let message = told.and_then(|attempt| attempt.message.clone());
            [name, verdict.into(), time, place.unwrap_or_default(), message.unwrap_or_default()]
        });
        blocks
            .extend(["## Tests".into(), table(["Test", "Result", "Time", "Where", "Why"], tests)]);
    }
    if !report.trend.is_empty() {
        let points = report.trend.iter().map(|point| {
            let rate = point.pass_rate.map(rate);
            let time = point.duration_ms.map(duration);
            [point.label.clone(), rate.unwrap_or_default(), time.unwrap_or_default()]
        });
        blocks.extend(["## Trend".into(), table(["Run", "Pass rate", "Time"], points)]);
    }
    blocks.join("\n\n") + "\n"
}
