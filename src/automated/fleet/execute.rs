//! A request as a job, from its start to its saved results.

use super::graph::{self, Action, GateStep, Step};
use super::live::{JobObserver, Live};
use super::request::Prepared;
use super::{Details, Request, conclude, details, in_background, pool};
use crate::automated::results::{self, About, Execution, ExecutionId, Outcome};
use crate::automated::runners::{Findings, Framework};
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, Job, JobId, Kind, Progress, State};

/// Runs the tests on a thread of their own.
pub fn start(ws: &Workspace, actor: &Actor, request: Request) -> Result<JobId> {
    let prepared = request.prepare(ws)?;
    let job = Job::create(ws, actor, Kind::Tests, &prepared.title)?;
    let ws = ws.clone();
    Ok(in_background(job, move |job| execute(&ws, job, &prepared, &())))
}

/// Once for each environment, one after the other.
pub fn start_in_each(
    ws: &Workspace,
    actor: &Actor,
    request: Request,
    environments: &[String],
    gate: GateStep,
) -> Result<JobId> {
    let in_one = |name: Option<&String>| {
        let mut request = request.clone();
        request.origin.environment = name.cloned();
        request
    };
    if environments.len() < 2 {
        return start(ws, actor, in_one(environments.first()));
    }
    let mut steps = Vec::<Step>::new();
    let mut fleet = String::new();
    for name in environments {
        let prepared = in_one(Some(name)).prepare(ws)?;
        fleet.clone_from(&prepared.fleet.id);
        if steps.iter().all(|step| step.id != *name) {
            steps.push(Step {
                id: name.clone(),
                after: Vec::new(),
                action: Action::Tests(Box::new(prepared)),
                threshold: None,
            });
        }
    }
    let title = format!("tests on {}", environments.join(", "));
    let details = Details { fleet, ..Details::default() };
    let graph = graph::Graph { steps, width: 1, timeout: None };
    graph::start(ws, actor, &title, graph, details, (), gate)
}

/// What failed or was flaky in that job, as it was asked for then.
pub fn rerun_failed(ws: &Workspace, job: JobId) -> Result<Request> {
    let Some(request) = details(ws, job)?.request else {
        refuse!(NoTestsMatch, "that job ran no tests of its own; pick one that did");
    };
    let execution = results::find(ws, Some(&job.to_string()))?;
    let failed: Vec<_> = execution.tests.iter().filter(|test| test.has_failed()).collect();
    if execution.about.outcome == Outcome::Passed {
        refuse!(NoTestsMatch, "that run passed, so there is nothing to run again");
    }
    let can_list =
        text::parse_name::<Framework>(&execution.about.source).is_some_and(Framework::can_list);
    // After a fault or a failure outside the tests, those that did not fail are in doubt too.
    let is_by_tests =
        execution.about.outcome == Outcome::Failed && execution.about.problems.is_empty();
    let units =
        pool::units_of(&failed).filter(|units| can_list && is_by_tests && !units.is_empty());
    let origin =
        results::Origin { environment: request.origin.environment.clone(), ..Default::default() };
    Ok(match units {
        Some(units) => Request { units, shard: None, coverage: Some(false), origin, ..request },
        None => Request { origin, ..request },
    })
}

/// Runs the tests as this job, and ends it.
pub fn execute(
    ws: &Workspace,
    job: Job,
    prepared: &Prepared,
    observer: &dyn JobObserver,
) -> Result<Execution> {
    conclude(job, |job| {
        let execution = run(ws, job, prepared, observer)?;
        let state = if execution.about.outcome == Outcome::Passed {
            State::Completed
        } else {
            State::Failed
        };
        Ok((state, execution.about.summary(), execution))
    })
}

pub(super) fn run(
    ws: &Workspace,
    job: &Job,
    prepared: &Prepared,
    observer: &dyn JobObserver,
) -> Result<Execution> {
    let Prepared { request, runner, fleet, title, .. } = prepared;
    let details =
        Details { fleet: fleet.id.clone(), request: Some(request.clone()), ..Details::default() };
    details.save(ws, job.id)?;
    let usual_ms = jobs::usual_duration(ws, title)?.map(text::millis);
    let progress = Progress { usual_ms, ..Progress::default() };
    job.report(&progress)?;
    let live = Live::new(ws, job, observer, progress, details);

    let framework = runner.as_ref().map(|runner| runner.framework);
    let source = framework.map_or("none", Framework::name);
    let origin = request.origin.clone().of_these_files(ws.project());
    let mut about = About::new(ExecutionId(job.id.0), &job.actor, source, origin);
    let mut found = Findings::default();
    if let Some(runner) = runner {
        let duration;
        (found, duration) = pool::run(ws, job, prepared, runner, &live)?;
        about.duration_ms = Some(text::millis(duration));
    }

    prepared.mark_part(&mut about);
    about.counts = found.counts();
    about.outcome = if job.is_cancelled() { Outcome::Cancelled } else { found.outcome() };
    about.problems = found.problems;
    about.advice = [prepared.advice.clone(), found.advice].concat();
    if about.outcome == Outcome::NoTests {
        about.advice.push(Framework::remedy_for_no_tests(framework));
    }
    if request.fail_on_flaky || ws.project().settings().tests.fail_on_flaky {
        fail_if_flaky(&mut about);
    }
    if let Some(coverage) = found.coverage {
        about.coverage = Some(coverage.save(ws, &about.origin, Some(about.id))?);
    }

    let execution = Execution { about, tests: found.tests };
    results::save(ws, &execution)?;
    report_end(ws, job, &live, &execution.about)?;
    Ok(execution)
}

fn fail_if_flaky(about: &mut About) {
    let flaky = about.counts.map_or(0, |counts| counts.flaky);
    if about.outcome == Outcome::Passed && flaky > 0 {
        about.outcome = Outcome::Failed;
        about.problems.push(format!("{} passed only on a retry.", text::counted(flaky, "test")));
    }
}

/// Replaces the job's running figures with those of its saved results.
fn report_end(ws: &Workspace, job: &Job, live: &Live<'_>, about: &About) -> Result<()> {
    let mut shared = live.shared();
    let counts = about.counts.unwrap_or_default();
    let total = if matches!(about.outcome, Outcome::Passed | Outcome::Failed) {
        Some(counts.total)
    } else {
        shared.progress.total.filter(|announced| *announced > counts.total)
    };
    let done = counts.total;
    job.report(&Progress { done, failed: counts.failed, total, ..Progress::default() })?;

    shared.details.failures.clear();
    shared.details.save(ws, job.id)
}
