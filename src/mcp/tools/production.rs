//! The tools that turn an incident or a user's session into findings and a draft case.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::quality::measurements::Times;
use crate::authoring::draft_cases::{self, SavedDraft};
use crate::authoring::incident::{Frame, Incident, SimilarFailure};
use crate::authoring::journey::{Event, Journey, Kind, UserAction};
use crate::base::error::Result;
use crate::mcp::tool::Effect::Writes;
use crate::mcp::tool::{Call, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "production_incident_replay",
            Writes,
            "Find an incident's stack frames in the project, with their commits, coverage and \
             similar failures, and save a draft case. It runs nothing.",
            replay,
        ),
        Tool::new(
            "production_rum_analyze",
            Writes,
            "Find a user session's errors, slow answers and paths that no case names, and save \
             its journey as a draft case.",
            analyze,
        ),
    ]
}

fn is_on(option: Option<bool>) -> bool {
    option.unwrap_or(true)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct IncidentArgs {
    incident: Reported,
    /// Default true
    analyze_root_cause: Option<bool>,
    /// Default true
    generate_regression_tests: Option<bool>,
    /// Default true
    link_similar_incidents: Option<bool>,
    /// For the draft; default drafts
    suite: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reported {
    id: String,
    message: String,
    stack_trace: Option<String>,
    context: Option<Circumstances>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Circumstances {
    url: Option<String>,
    /// What the user had done
    steps: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Replayed {
    success: bool,
    incident_id: String,
    /// Nobody knows until the draft has been run.
    reproducible: (),
    /// They are leads, and no cause is known.
    root_cause_analysis: Option<Vec<String>>,
    code_context: Option<Vec<Frame>>,
    similar_incidents: Option<Vec<SimilarFailure>>,
    test_generated: bool,
    regression_tests: Vec<SavedDraft>,
}

fn leads(frames: &[Frame]) -> Vec<String> {
    if frames.is_empty() {
        return vec!["No frame of the stack trace is in the project's source.".into()];
    }
    let lead = |frame: &Frame| {
        let line = frame.line.map(|line| format!(":{line}")).unwrap_or_default();
        let coverage = match frame.covered {
            Some(true) => "a test runs this line",
            Some(false) => "no test runs this line",
            None => "its coverage is not known",
        };
        let commit = frame.last_commit.as_ref().map(|commit| format!("; last changed in {commit}"));
        format!("{}{line}: {coverage}{}", frame.file, commit.unwrap_or_default())
    };
    frames.iter().map(lead).collect()
}

fn replay(Call { ws, .. }: &Call, args: IncidentArgs) -> Result<Replayed> {
    let Reported { id, message, stack_trace, context } = args.incident;
    let Circumstances { url: place, steps } = context.unwrap_or_default();
    let stack_trace = stack_trace.unwrap_or_default();
    let incident = Incident { id, message, stack_trace, place, steps };
    incident.check()?;

    let frames = incident.frames(ws)?;
    let similar = || incident.similar_failures(ws, &frames);
    let similar_incidents = is_on(args.link_similar_incidents).then(similar).transpose()?;
    let draft = is_on(args.generate_regression_tests).then(|| incident.draft(&frames));
    let regression_tests = draft_cases::save(ws, args.suite.as_deref(), Vec::from_iter(draft))?;
    let frames = is_on(args.analyze_root_cause).then_some(frames);
    Ok(Replayed {
        success: true,
        incident_id: incident.id,
        reproducible: (),
        root_cause_analysis: frames.as_deref().map(leads),
        code_context: frames,
        similar_incidents,
        test_generated: !regression_tests.is_empty(),
        regression_tests,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct SessionArgs {
    rum_data: Session,
    /// Default true
    detect_bottlenecks: Option<bool>,
    /// Default true
    generate_tests: Option<bool>,
    /// Default true
    analyze_behavior: Option<bool>,
    /// For the draft; default drafts
    suite: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Session {
    session_id: String,
    /// In the order in which they happened
    user_actions: Vec<UserAction>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Analysed {
    success: bool,
    session_id: String,
    performance_metrics: Performance,
    bottlenecks: Option<Vec<Bottleneck>>,
    error_patterns: Vec<ErrorPattern>,
    behavior_insights: Option<Insights>,
    generated_tests: Vec<SavedDraft>,
    user_journey: Vec<Event>,
}

#[derive(Serialize)]
struct Performance {
    pages: Option<Times>,
    calls: Option<Times>,
}

#[derive(Serialize)]
struct Bottleneck {
    #[serde(rename = "type")]
    kind: Kind,
    subject: String,
    duration: Option<f64>,
    limit: Option<f64>,
}

#[derive(Serialize)]
struct ErrorPattern {
    message: String,
    count: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Insights {
    visits: BTreeMap<String, usize>,
    clicks: BTreeMap<String, usize>,
    paths_without_case: BTreeSet<String>,
}

fn analyze(Call { ws, .. }: &Call, args: SessionArgs) -> Result<Analysed> {
    let Session { session_id, user_actions } = args.rum_data;
    let journey = Journey::of(user_actions)?;
    let slow = journey.events.iter().filter(|event| event.is_slow()).map(|event| Bottleneck {
        kind: event.kind,
        subject: event.subject.clone(),
        duration: event.duration,
        limit: event.limit(),
    });
    let errors = journey.counts(Kind::Error).into_iter();
    let insights = || -> Result<Insights> {
        Ok(Insights {
            visits: journey.counts(Kind::Page),
            clicks: journey.counts(Kind::Click),
            paths_without_case: journey.paths_without_case(ws)?,
        })
    };
    let draft = journey.draft(&session_id).filter(|_| is_on(args.generate_tests));

    Ok(Analysed {
        success: true,
        session_id,
        performance_metrics: Performance {
            pages: journey.times(Kind::Page),
            calls: journey.times(Kind::Call),
        },
        bottlenecks: is_on(args.detect_bottlenecks).then(|| slow.collect()),
        error_patterns: errors.map(|(message, count)| ErrorPattern { message, count }).collect(),
        behavior_insights: is_on(args.analyze_behavior).then(insights).transpose()?,
        generated_tests: draft_cases::save(ws, args.suite.as_deref(), Vec::from_iter(draft))?,
        user_journey: journey.events,
    })
}
