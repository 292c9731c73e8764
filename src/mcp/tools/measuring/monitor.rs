//! The tool that times the application's answers.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Recorded, origin};
use crate::analysis::measuring;
use crate::analysis::measuring::monitor::{Monitor, Sample};
use crate::analysis::quality::measurements::Measurement;
use crate::base::error::Result;
use crate::base::text;
use crate::mcp::tool::Effect::Runs;
use crate::mcp::tool::{Call, Tool, Wait};
use crate::mcp::tools::answers::when_done;
use crate::mcp::tools::runner::check_enabled;

pub fn tool() -> Tool {
    Tool::waiting(
        "performance_monitor_realtime",
        Runs,
        "Time the answers of the application at APP_BASE_URL. The gate judges the response \
             time and the error rate.",
        monitor,
    )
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

impl Monitored {
    fn of((measurement, data_points): (Measurement, Vec<Sample>)) -> Self {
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
        Self { success: true, target: measurement.subject, summary, recorded, data_points }
    }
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

    let id = measuring::start(&call.ws, call.agent.actor(), monitor, Monitored::of)?;
    Ok(when_done(call, id, args.wait_seconds))
}
