//! The tools that time and scan the project's own commands and application.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::answers::when_done;
use super::runner::check_enabled;
use crate::analysis::measuring::benchmark::{Benchmark, Timed};
use crate::analysis::measuring::monitor::{Monitor, Sample};
use crate::analysis::measuring::scan::{Found, Scan, Scanned, Scanner};
use crate::analysis::quality::measurements::{Measurement, Times};
use crate::analysis::quality::rounded;
use crate::analysis::quality::security::Severity;
use crate::automated::results::{Build, Origin};
use crate::base::error::Result;
use crate::base::text;
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::Runs;
use crate::mcp::tool::{Call, Tool, Wait};
use crate::services::jobs;

const FINDINGS_BYTES: usize = 24_000;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::waiting(
            "performance_benchmark_run",
            Runs,
            "Time one of the project's configured commands, in milliseconds, and compare it with \
             an earlier build. A regression fails the gate.",
            benchmark,
        ),
        Tool::waiting(
            "performance_monitor_realtime",
            Runs,
            "Time the answers of the application at APP_BASE_URL. The gate judges the response \
             time and the error rate.",
            monitor,
        ),
        Tool::waiting(
            "security_scan_comprehensive",
            Runs,
            "Run the project's configured security scanners, and record their findings for the gate.",
            scan,
        ),
    ]
}

fn origin(build: Option<String>, environment: Option<String>) -> Origin {
    Origin { build, environment, ..Origin::default() }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Recorded {
    build: Build,
    counts_for_gate: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
}

impl Recorded {
    fn of(measurement: &Measurement) -> Self {
        let counts_for_gate = measurement.counts_for_gate();
        let note =
            "The project has uncommitted changes. Commit them and measure again for the gate.";
        Self {
            build: Build::of(&measurement.origin),
            counts_for_gate,
            note: (!counts_for_gate).then_some(note),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct BenchmarkArgs {
    /// The NAME of [fleet.commands.NAME]
    benchmark_suite: String,
    /// Default 100
    iterations: Option<usize>,
    /// Default 10
    warmup_iterations: Option<usize>,
    build_id: Option<String>,
    environment: Option<String>,
    wait_seconds: Option<f64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Benchmarked {
    success: bool,
    suite: String,
    iterations: usize,
    completed: usize,
    failed: usize,
    failure: Option<String>,
    average_time: Option<f64>,
    median_time: Option<f64>,
    min_time: Option<f64>,
    max_time: Option<f64>,
    standard_deviation: Option<f64>,
    /// Runs a second.
    throughput: Option<f64>,
    slower: Option<bool>,
    change_percent: Option<f64>,
    baseline: Option<Baseline>,
    #[serde(flatten)]
    recorded: Recorded,
}

#[derive(Serialize)]
struct Baseline {
    build: Build,
    #[serde(flatten)]
    times: Option<Times>,
}

impl Benchmarked {
    fn of(timed: Timed, iterations: usize) -> Self {
        let times = timed.measurement.times;
        let mean = times.map(|times| times.mean);
        Self {
            success: timed.failure.is_none(),
            iterations,
            completed: times.map_or(0, |times| times.count),
            failed: timed.measurement.failed,
            average_time: mean,
            median_time: times.map(|times| times.median),
            min_time: times.map(|times| times.min),
            max_time: times.map(|times| times.max),
            standard_deviation: times.and_then(|times| times.deviation),
            throughput: mean.map(|mean| rounded(1000.0 / mean, 3)),
            slower: timed.is_slower(),
            change_percent: timed.change_percent(),
            recorded: Recorded::of(&timed.measurement),
            baseline: timed
                .baseline
                .map(|old| Baseline { build: Build::of(&old.origin), times: old.times }),
            suite: timed.measurement.subject,
            failure: timed.failure,
        }
    }
}

impl fmt::Display for Benchmarked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let median = self.median_time.unwrap_or_default();
        match (&self.failure, self.slower) {
            (Some(failure), _) => write!(f, "the command failed: {failure}"),
            (None, Some(true)) => write!(f, "median {median:.0} ms, slower than before"),
            (None, _) => write!(f, "median {median:.0} ms"),
        }
    }
}

fn benchmark(call: &Call, args: BenchmarkArgs) -> Result<Wait> {
    check_enabled(call)?;
    let name = &args.benchmark_suite;
    let iterations = args.iterations.unwrap_or(100);
    let warmups = args.warmup_iterations.unwrap_or(10);
    let origin = origin(args.build_id, args.environment);
    let benchmark = Benchmark::of(&call.ws, name, origin, iterations, warmups)?;

    let title = format!("benchmark {name}");
    let id = jobs::analyse(&call.ws, call.agent.actor(), &title, move |ws, job| {
        Ok(Benchmarked::of(benchmark.run(ws, job)?, iterations))
    })?;
    Ok(when_done(call, id, args.wait_seconds))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct MonitorArgs {
    /// A path in the application, such as /health
    #[serde(default)]
    target: String,
    /// Seconds; default 60
    duration: Option<f64>,
    /// Seconds; default 5
    interval: Option<f64>,
    build_id: Option<String>,
    environment: Option<String>,
    wait_seconds: Option<f64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Monitored {
    success: bool,
    target: String,
    summary: MonitorSummary,
    #[serde(flatten)]
    recorded: Recorded,
    data_points: Vec<Sample>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct MonitorSummary {
    requests: usize,
    failed: usize,
    error_percent: Option<f64>,
    avg_response_time: Option<f64>,
    max_response_time: Option<f64>,
    avg_cpu: (),
    avg_memory: (),
    unmeasured: &'static str,
}

impl fmt::Display for Monitored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let MonitorSummary { requests, failed, avg_response_time, .. } = self.summary;
        write!(f, "{}, {failed} failed", text::counted(requests, "request"))?;
        avg_response_time.map_or(Ok(()), |mean| write!(f, "; {mean:.0} ms on average"))
    }
}

fn monitor(call: &Call, args: MonitorArgs) -> Result<Wait> {
    check_enabled(call)?;
    let duration = args.duration.unwrap_or(60.0);
    let interval = args.interval.unwrap_or(5.0);
    let origin = origin(args.build_id, args.environment);
    let monitor = Monitor::of(&call.ws, args.target.trim(), origin, duration, interval)?;

    let id = jobs::analyse(&call.ws, call.agent.actor(), "monitor the application", |ws, job| {
        let (measurement, data_points) = monitor.run(ws, job)?;
        let summary = MonitorSummary {
            requests: measurement.size(),
            failed: measurement.failed,
            error_percent: measurement.error_percent(),
            avg_response_time: measurement.times.map(|times| times.mean),
            max_response_time: measurement.times.map(|times| times.max),
            avg_cpu: (),
            avg_memory: (),
            unmeasured: "A request does not show the application's CPU or memory.",
        };
        let recorded = Recorded::of(&measurement);
        Ok(Monitored { success: true, target: measurement.subject, summary, recorded, data_points })
    })?;
    Ok(when_done(call, id, args.wait_seconds))
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ScanType {
    Sast,
    Dast,
    Dependency,
    #[default]
    Comprehensive,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ScanArgs {
    /// sast runs [fleet.commands.security-sast]; comprehensive runs all whose names start with security
    scan_type: Option<ScanType>,
    build_id: Option<String>,
    environment: Option<String>,
    wait_seconds: Option<f64>,
    /// Ignored: each scanner's command says what it scans
    _target: Option<String>,
    /// Ignored: each scanner's command says how it scans
    _depth: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ScanReport {
    success: bool,
    passed: bool,
    summary: BTreeMap<Severity, Option<usize>>,
    scanners: Vec<Scanner>,
    total_findings: usize,
    vulnerabilities: Vec<Vulnerability>,
    recommendations: Vec<String>,
}

#[derive(Serialize)]
struct Vulnerability {
    id: Option<String>,
    severity: Severity,
    title: String,
    file: Option<String>,
    line: Option<u32>,
    description: String,
    tool: String,
    new: Option<bool>,
}

impl From<Found> for Vulnerability {
    fn from(Found { finding, severity, is_new }: Found) -> Self {
        Self {
            id: finding.rule,
            severity,
            title: text::shortened(&text::one_line(&finding.message), 80),
            line: finding.location.as_ref().and_then(|place| place.line),
            file: finding.location.map(|place| place.file),
            description: finding.message,
            tool: finding.tool,
            new: is_new,
        }
    }
}

impl From<Scanned> for ScanReport {
    fn from(scanned: Scanned) -> Self {
        let severities = [Severity::Critical, Severity::High, Severity::Medium, Severity::Low];
        let silent = scanned.scanners.iter().filter(|scanner| !scanner.reported);
        let advice = |Scanner { name, .. }: &Scanner| {
            format!("{name} left no findings to read: check its log, and its `sarif` setting")
        };
        let recommendations = Vec::from_iter(silent.map(advice));
        Self {
            success: recommendations.is_empty(),
            passed: scanned.has_passed(),
            summary: severities.map(|severity| (severity, scanned.count(severity))).into(),
            total_findings: scanned.found.len(),
            vulnerabilities: {
                let all = scanned.found.into_iter().map(Vulnerability::from);
                Page::within(FINDINGS_BYTES, all, 0, None).items
            },
            scanners: scanned.scanners,
            recommendations,
        }
    }
}

impl fmt::Display for ScanReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = self.scanners.iter().map(|own| format!("{}: {}", own.name, own.summary));
        f.write_str(&Vec::from_iter(each).join(". "))
    }
}

fn scan(call: &Call, args: ScanArgs) -> Result<Wait> {
    check_enabled(call)?;
    let kind = match args.scan_type.unwrap_or_default() {
        ScanType::Sast => Some("sast"),
        ScanType::Dast => Some("dast"),
        ScanType::Dependency => Some("dependency"),
        ScanType::Comprehensive => None,
    };
    let scan = Scan::of(&call.ws, kind, &origin(args.build_id, args.environment))?;
    let id = jobs::analyse(&call.ws, call.agent.actor(), "security scan", |ws, job| {
        scan.run(ws, job).map(ScanReport::from)
    })?;
    Ok(when_done(call, id, args.wait_seconds))
}
