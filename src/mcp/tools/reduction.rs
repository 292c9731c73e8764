//! The tool that chooses a smaller suite with the same coverage.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::analysis::quality::reduction::{self, Goal, Reduced, Test};
use crate::analysis::quality::rounded;
use crate::base::error::{Error, Result, refuse};
use crate::base::project::files;
use crate::manual::cases;
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::Writes;
use crate::mcp::tool::{Call, Tool};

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
    /// Ignored: each runs set cover; the reply names what ran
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

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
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

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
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
        let is_urgent = |priority: &Label| priority.text().eq_ignore_ascii_case("critical");
        Ok(Test {
            id: self.id.text(),
            duration_ms: self.duration.filter(|ms| *ms >= 0.0),
            covers: self.coverage.iter().map(Label::text).chain(lines).collect(),
            is_critical: self.critical.unwrap_or(self.priority.as_ref().is_some_and(is_urgent)),
        })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Optimized {
    success: bool,
    algorithm_used: &'static str,
    optimized_suite: OptimizedSuite,
    metrics: Option<Metrics>,
    likely_failures: Option<Vec<String>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OptimizedSuite {
    tests: Vec<KeptTest>,
    /// It is set where the reply has no room for every test.
    all_ids_path: Option<PathBuf>,
    kept: usize,
    removed: usize,
}

#[derive(Serialize)]
#[serde(untagged)]
enum KeptTest {
    Given(GivenTest),
    Case { id: String },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metrics {
    original_size: usize,
    optimized_size: usize,
    reduction_ratio: f64,
    coverage_maintained: f64,
    items_covered: usize,
    items: usize,
    estimated_time_reduction: Option<f64>,
    reason: Option<&'static str>,
}

impl Metrics {
    fn of(reduced: &Reduced, original_size: usize) -> Self {
        let optimized_size = reduced.kept.len();
        Self {
            original_size,
            optimized_size,
            reduction_ratio: rounded(optimized_size as f64 / original_size as f64, 4),
            coverage_maintained: reduced.items_covered as f64 / reduced.items as f64,
            items_covered: reduced.items_covered,
            items: reduced.items,
            estimated_time_reduction: reduced.time_saved.map(|percent| rounded(percent, 1)),
            reason: reduced.time_saved.is_none().then_some("not every test's duration is known"),
        }
    }
}

fn optimize(call: &Call, args: Args) -> Result<Optimized> {
    if let Some(name) = args.algorithm.as_deref().filter(|name| !ALGORITHMS.contains(name)) {
        refuse!(InvalidAlgorithm, "there is no algorithm `{name}`; use {}", ALGORITHMS.join(", "));
    }

    let given = args.test_suite.map(|suite| suite.tests);
    let tests: Vec<Test> = match &given {
        Some(given) => given.iter().map(|test| test.test(call)).collect::<Result<_>>()?,
        None => {
            cases::refresh(&call.ws)?;
            reduction::cases(&call.ws)?
        }
    };
    let goal = Goal {
        size: args.target_reduction,
        coverage: args.maintain_coverage.unwrap_or(1.0),
        keeps_critical: args.preserve_critical.unwrap_or(true),
        keeps_suspects: args.predict_failures,
    };
    let reduced = reduction::reduce(&call.ws, &tests, goal)?;

    let kept_tests = reduced.kept.iter().map(|&index| match &given {
        Some(given) => KeptTest::Given(given[index].clone()),
        None => KeptTest::Case { id: tests[index].id.clone() },
    });
    let page = Page::within(PAGE_BYTES, kept_tests, 0, None);
    let is_cut = page.next_offset.is_some();
    let optimized_suite = OptimizedSuite {
        tests: page.items,
        all_ids_path: is_cut.then(|| write_kept_ids(call, &tests, &reduced)).transpose()?,
        kept: reduced.kept.len(),
        removed: tests.len() - reduced.kept.len(),
    };

    let suspects = reduced.suspects.iter().take(SUSPECTS_SHOWN);
    let suspects = suspects.map(|&index| tests[index].id.clone()).collect();
    Ok(Optimized {
        success: true,
        algorithm_used: reduced.algorithm,
        optimized_suite,
        metrics: (args.metrics != Some(false)).then(|| Metrics::of(&reduced, tests.len())),
        likely_failures: args.predict_failures.then_some(suspects),
    })
}

fn write_kept_ids(call: &Call, tests: &[Test], reduced: &Reduced) -> Result<PathBuf> {
    let (random, ..) = uuid::Uuid::new_v4().as_fields();
    let name = format!("reduced-{random:08x}.json");
    let path = call.ws.project().state_dir().join("reports").join(name);
    let ids = Vec::from_iter(reduced.kept.iter().map(|&index| &tests[index].id));
    files::write_atomically(&path, serde_json::to_vec(&ids).map_err(Error::internal)?)?;
    Ok(path)
}
