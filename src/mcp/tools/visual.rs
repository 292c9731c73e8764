//! The tool that compares images with their baselines.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::analysis::quality::rounded;
use crate::base::error::{Result, refuse};
use crate::base::workspace::Workspace;
use crate::healing::image_files::{self, Compared};
use crate::manual::evidence;
use crate::mcp::tool::Effect::Writes;
use crate::mcp::tool::{Call, Tool};

const MAX_PAIRS: usize = 50;

pub fn tools() -> Vec<Tool> {
    vec![Tool::new(
        "visual_test_regression",
        Writes,
        "Compare the project's image files in pairs, pixel by pixel, and save a picture of what \
         differs.",
        compare,
    )]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct CompareArgs {
    baseline_images: Vec<PathBuf>,
    #[serde(alias = "comparisonImages")]
    current_images: Vec<PathBuf>,
    /// The part of the pixels that may differ; default 0
    threshold: Option<f64>,
    /// Ignored: the whole images are compared
    _options: Option<Map<String, Value>>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Passed,
    Failed,
}

#[derive(Serialize)]
struct Report {
    success: bool,
    threshold: f64,
    summary: Summary,
    comparisons: Vec<Comparison>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    total_tests: usize,
    passed: usize,
    failed: usize,
    overall_status: Status,
}

#[derive(Serialize)]
struct Comparison {
    baseline: PathBuf,
    comparison: PathBuf,
    result: Outcome,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outcome {
    status: Status,
    diff_percentage: Option<f64>,
    pixel_diff_count: Option<usize>,
    diff_image: Option<String>,
    reason: Option<String>,
}

impl Outcome {
    fn unmeasured(reason: String) -> Self {
        Self {
            status: Status::Failed,
            diff_percentage: None,
            pixel_diff_count: None,
            diff_image: None,
            reason: Some(reason),
        }
    }

    fn of(ws: &Workspace, compared: &Compared, threshold: f64) -> Self {
        let project = ws.project();
        match compared {
            Compared::OtherSize([old_width, old_height], [width, height]) => Self::unmeasured(
                format!("its size is {width}x{height}, and was {old_width}x{old_height}"),
            ),
            Compared::Pixels { changed, marked, .. } => Self {
                status: if compared.is_within(threshold) { Status::Passed } else { Status::Failed },
                diff_percentage: compared.changed_part().map(|part| rounded(100.0 * part, 4)),
                pixel_diff_count: Some(*changed),
                diff_image: marked
                    .as_ref()
                    .map(|file| project.relative(&evidence::path(project, file))),
                reason: None,
            },
        }
    }
}

fn compare(Call { ws, .. }: &Call, args: CompareArgs) -> Result<Report> {
    let total_tests = args.baseline_images.len();
    if !(1..=MAX_PAIRS).contains(&total_tests) || args.current_images.len() != total_tests {
        refuse!(
            InvalidParams,
            "name from 1 to {MAX_PAIRS} baselines, and a current image for each"
        );
    }
    let threshold = args.threshold.unwrap_or_default();
    if !(0.0..1.0).contains(&threshold) {
        refuse!(ThresholdInvalid, "the threshold is a part below 1; write 5% as 0.05");
    }

    let mut comparisons = Vec::new();
    for (baseline, comparison) in args.baseline_images.into_iter().zip(args.current_images) {
        let result = match image_files::compare(ws, &baseline, &comparison) {
            Ok(compared) => Outcome::of(ws, &compared, threshold),
            Err(cause) => Outcome::unmeasured(cause.message),
        };
        comparisons.push(Comparison { baseline, comparison, result });
    }

    let passed = comparisons.iter().filter(|pair| pair.result.status == Status::Passed).count();
    let failed = total_tests - passed;
    let overall_status = if failed == 0 { Status::Passed } else { Status::Failed };
    let summary = Summary { total_tests, passed, failed, overall_status };
    Ok(Report { success: true, threshold, summary, comparisons })
}
