//! Making a suite smaller.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::cases;
use crate::error::{Error, Result, refuse};
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::Writes;
use crate::mcp::tool::{Call, Tool};
use crate::project::files;
use crate::quality::reduction::{self, Goal, Test};
use crate::quality::rounded;

const ALGORITHMS: [&str; 4] =
    ["johnson-lindenstrauss", "temporal-advantage", "redundancy-detection", "sublinear"];
const PAGE_BYTES: usize = 26_000;
const SUSPECTS_SHOWN: usize = 30;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "test_optimize_sublinear",
            Writes,
            "Choose fewer tests that keep the coverage asked for and the critical ones.",
            optimize,
        ),
        Tool::new("optimize_tests", Writes, "The same as test_optimize_sublinear.", optimize),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Args {
    /// Default: the manual cases, covering their requirements and docs
    test_suite: Option<Suite>,
    /// Each runs set cover; the reply names what ran
    #[schemars(extend("enum" = ALGORITHMS))]
    algorithm: Option<String>,
    /// The part of the tests that may stay
    target_reduction: Option<f64>,
    /// 0-1, default 1
    maintain_coverage: Option<f64>,
    #[serde(default)]
    predict_failures: bool,
    metrics: Option<bool>,
    preserve_critical: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Suite {
    tests: Vec<GivenTest>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GivenTest {
    id: Label,
    /// Milliseconds; default its recorded time
    #[serde(skip_serializing_if = "Option::is_none")]
    duration: Option<f64>,
    /// Files, lines or anything else
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    coverage: Vec<Label>,
    /// Its own lcov, Cobertura or Go report
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage_file: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    critical: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    priority: Option<Label>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "a name or a number")]
enum Label {
    Name(String),
    Number(i64),
}

impl Label {
    fn text(&self) -> String {
        match self {
            Self::Name(name) => name.clone(),
            Self::Number(number) => number.to_string(),
        }
    }
}

impl GivenTest {
    fn test(&self, call: &Call) -> Result<Test> {
        let lines = self.coverage_file.as_ref().map(|file| reduction::lines_in(&call.ws, file));
        let lines = lines.transpose()?.unwrap_or_default();
        let is_urgent = |it: &Label| it.text().eq_ignore_ascii_case("critical");
        Ok(Test {
            id: self.id.text(),
            duration_ms: self.duration.filter(|ms| *ms >= 0.0),
            covers: self.coverage.iter().map(Label::text).chain(lines).collect(),
            is_critical: self.critical.unwrap_or(self.priority.as_ref().is_some_and(is_urgent)),
        })
    }
}

fn optimize(call: &Call, args: Args) -> Result<Value> {
    if let Some(name) = args.algorithm.as_deref().filter(|name| !ALGORITHMS.contains(name)) {
        refuse!(InvalidAlgorithm, "there is no algorithm `{name}`; use {}", ALGORITHMS.join(", "));
    }
    let given = args.test_suite.map(|suite| suite.tests);
    let tests = match &given {
        Some(given) => given.iter().map(|test| test.test(call)).collect(),
        None => cases::refresh(&call.ws).and_then(|_| reduction::cases(&call.ws)),
    }?;
    let goal = Goal {
        size: args.target_reduction,
        coverage: args.maintain_coverage.unwrap_or(1.0),
        keeps_critical: args.preserve_critical.unwrap_or(true),
        keeps_suspects: args.predict_failures,
    };
    let reduced = reduction::reduce(&call.ws, &tests, goal)?;
    let shown = |&at: &usize| {
        given.as_ref().map_or_else(|| json!({"id": tests[at].id}), |all| json!(all[at]))
    };
    let page = Page::within(PAGE_BYTES, reduced.kept.iter().map(shown), 0, None);
    let mut path = None;
    if page.next_offset.is_some() {
        let name = format!("reduced-{:08x}.json", uuid::Uuid::new_v4().as_fields().0);
        let ids = Vec::from_iter(reduced.kept.iter().map(|&at| &tests[at].id));
        let file = path.insert(call.ws.project().state_dir().join("reports").join(name));
        files::write_atomically(file, serde_json::to_vec(&ids).map_err(Error::internal)?)?;
    }
    let (all, kept) = (tests.len(), reduced.kept.len());
    let metrics = json!({
        "originalSize": all, "optimizedSize": kept, "reductionRatio": rounded(kept as f64 / all as f64, 4),
        "coverageMaintained": reduced.items_covered as f64 / reduced.items as f64,
        "itemsCovered": reduced.items_covered, "items": reduced.items,
        "estimatedTimeReduction": reduced.time_saved.map(|percent| rounded(percent, 1)),
        "reason": reduced.time_saved.is_none().then_some("not every test's duration is known"),
    });
    let suspects = reduced.suspects.iter().take(SUSPECTS_SHOWN).map(|&at| &tests[at].id);
    Ok(json!({
        "success": true, "algorithmUsed": reduced.algorithm,
        "optimizedSuite": {"tests": page.items, "allIdsPath": path, "kept": kept, "removed": all - kept},
        "metrics": (args.metrics != Some(false)).then_some(metrics),
        "likelyFailures": args.predict_failures.then(|| Vec::from_iter(suspects)),
    }))
}
