//! Asks the project's application for one page again and again, and times its answers.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Serialize;

use super::{Measuring, completed, not_configured, stop_if_cancelled, timing_intents};
use crate::analysis::quality::measurements::{self, Kind, Measurement, Times};
use crate::analysis::quality::rounded;
use crate::analysis::quality::unfinished::Intent;
use crate::automated::results::Origin;
use crate::base::error::{Result, refuse};
use crate::base::project::Project;
use crate::base::store::journal;
use crate::base::workspace::Workspace;
use crate::replay::Application;
use crate::services::http::{Method, Request};
use crate::services::jobs::{Job, Progress};

const MAX_SECONDS: f64 = 3600.0;
const MIN_INTERVAL_SECONDS: f64 = 0.1;
const MAX_SAMPLES: usize = 200;
const CANCEL_CHECK: Duration = Duration::from_millis(200);

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sample {
    pub timestamp: Timestamp,
    /// It is in milliseconds, and `None` where no answer came.
    pub response_time: Option<f64>,
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

pub struct Monitor {
    request: Request,
    path: String,
    origin: Origin,
    interval: Duration,
    count: usize,
}

/// Under any other name, the usual address would be measured and recorded as that environment's.
fn check_environment(project: &Project, name: &str) -> Result<()> {
    project.check_settings()?;
    let settings = project.settings();
    if !settings.environments.contains_key(name) {
        let known = Vec::from_iter(settings.environments.keys().cloned()).join(", ");
        let known = if known.is_empty() { "none, so leave out `environment`" } else { &known };
        refuse!(InvalidParams, "testdeck.toml has no [environments.{name}]; it has {known}");
    }
    Ok(())
}

impl Monitor {
    /// `target` is a path in the application. The times are in seconds.
    pub fn of(
        ws: &Workspace,
        target: &str,
        origin: Origin,
        duration: f64,
        interval: f64,
    ) -> Result<Self> {
        let allowed = MIN_INTERVAL_SECONDS..=MAX_SECONDS;
        if !allowed.contains(&duration) || !allowed.contains(&interval) {
            refuse!(
                InvalidParams,
                "a duration and an interval are from {MIN_INTERVAL_SECONDS} to {MAX_SECONDS} seconds"
            );
        }
        let count = ((duration / interval).round() as usize).max(1);
        if count > MAX_SAMPLES {
            refuse!(LimitExceeded, "that is over {MAX_SAMPLES} requests; lengthen the interval");
        }

        let Origin { environment, build, .. } = &origin;
        if let Some(name) = environment {
            check_environment(ws.project(), name)?;
        }
        let application = Application::of(ws.project(), environment.as_deref(), build.as_deref())
            .map_err(|cause| not_configured(&cause.message))?;
        if !target.is_empty() && !target.starts_with('/') && !target.contains("://") {
            refuse!(InvalidParams, "the target is a path in the application, such as /health");
        }
        // The other origins that a browser may visit are not the project's to measure.
        let is_own = |url: &String| application.relative(url).starts_with('/');
        let Some(url) = application.url(target).ok().filter(is_own) else {
            refuse!(NotAllowed, "only {} is measured; name a path in it", application.base());
        };
        Ok(Self {
            request: Request::new(Method::GET, &url)?,
            path: application.relative(&url),
            origin: completed(ws, origin)?,
            interval: Duration::from_secs_f64(interval),
            count,
        })
    }

    /// A redirect is an error too: the time of a redirect to a sign-in page is not the page's.
    fn sample(&self) -> Sample {
        let timestamp = journal::now();
        let began = Instant::now();
        let answer = self.request.send_once();
        let time = rounded(1000.0 * began.elapsed().as_secs_f64(), 3);
        let status = answer.as_ref().ok().map(|response| response.status);
        let error = match answer {
            Ok(response) if response.status.is_success() => None,
            Ok(response) => Some(response.status.to_string()),
            Err(cause) => Some(cause.message),
        };
        Sample {
            timestamp,
            response_time: status.map(|_| time),
            status: status.map(|status| status.as_u16()),
            error,
        }
    }
}

impl Measuring for Monitor {
    type Outcome = (Measurement, Vec<Sample>);

    fn title(&self) -> String {
        "monitor the application".into()
    }

    fn intents(&self) -> Vec<Intent> {
        timing_intents(format!("the monitor of {}", self.path), self.count, &self.origin)
    }

    fn run(self, ws: &Workspace, job: &Job) -> Result<Self::Outcome> {
        let mut samples = Vec::new();
        let mut failed = 0;
        let mut due = Instant::now();
        'sampling: for done in 1..=self.count {
            while let Some(left) = due.checked_duration_since(Instant::now()) {
                std::thread::sleep(left.min(CANCEL_CHECK));
                if job.is_cancelled() {
                    break 'sampling;
                }
            }
            due = Instant::now() + self.interval;
            let sample = self.sample();
            failed += usize::from(sample.error.is_some());
            samples.push(sample);
            job.report(&Progress { done, failed, total: Some(self.count), ..Progress::default() })?;
            if job.is_cancelled() {
                break;
            }
        }

        let answered = samples.iter().filter(|sample| sample.error.is_none());
        let times = Times::of(answered.filter_map(|sample| sample.response_time).collect());
        let measurement = Measurement {
            kind: Kind::Requests,
            subject: self.path,
            origin: self.origin,
            times,
            failed,
        };
        // What was seen before a cancel counts, or a bad measurement could be called off.
        measurements::record(ws, &job.actor, &measurement)?;
        stop_if_cancelled(job)?;
        Ok((measurement, samples))
    }
}
