//! Reading the Healing board and proposing selectors. No tool approves.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shapes::NoArgs;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::healing::{
    self, Comparison, Element, Fix, Layer, Slowdown, State, Stats, Subject, Suggestion, Summary,
    review,
};
use crate::manual::evidence;
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::{Reads, Writes};
use crate::mcp::tool::{Call, Tool};

const CANDIDATES: usize = 30;
const LISTED_TESTS: usize = 20;
/// With its text, the reply stays under 40 KB.
const SCREENSHOT_BYTES: usize = 16_000;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "list_healing_suggestions",
            Reads,
            "Broken locators, slower responses and changed looks; by default the pending ones.",
            list,
        ),
        Tool::new(
            "get_healing_suggestion",
            Reads,
            "One suggestion: old and new element, source diff, screenshot, the page's candidates.",
            get,
        ),
        Tool::new(
            "propose_healing",
            Writes,
            "Propose a selector for a broken locator. It must find exactly one element on the \
             stored page. Only a person approves it.",
            propose,
        ),
        Tool::new(
            "get_healing_stats",
            Reads,
            "Counts of suggestions, decisions and fingerprints.",
            stats,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListArgs {
    state: Option<State>,
    layer: Option<Layer>,
    #[serde(default)]
    offset: usize,
    limit: Option<std::num::NonZeroUsize>,
}

#[derive(Serialize)]
struct Listed {
    suggestions: Vec<Summary>,
    total: usize,
    next_offset: Option<usize>,
}

fn list(Call { ws, .. }: &Call, args: ListArgs) -> Result<Listed> {
    let all = healing::list_in(ws, args.state.unwrap_or(State::Pending), args.layer)?;
    let page = Page::of(all.iter().map(Summary::of), args.offset, args.limit.map(usize::from));
    Ok(Listed { suggestions: page.items, total: all.len(), next_offset: page.next_offset })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetArgs {
    id: String,
    /// Into candidates
    #[serde(default)]
    offset: usize,
    /// Also send the screenshot as an image
    #[serde(default)]
    include_screenshot: bool,
}

#[derive(Serialize)]
struct Detailed {
    #[serde(flatten)]
    summary: Summary,
    #[serde(flatten)]
    locator: Option<Broken>,
    timing: Option<Slowdown>,
    changed_percent: Option<f32>,
    tests: Vec<String>,
    screenshots: Vec<PathBuf>,
    /// The server takes this out, and sends it as an image.
    #[serde(skip_serializing_if = "Option::is_none")]
    image_jpeg: Option<String>,
}

#[derive(Serialize)]
struct Broken {
    intent: Option<String>,
    page: String,
    reasons: Vec<String>,
    doubts: Vec<String>,
    element: Vec<Comparison>,
    diff: Option<Diff>,
    cannot_be_written: Option<String>,
    runners_up: Vec<Candidate>,
    candidates: Vec<Candidate>,
    next_offset: Option<usize>,
}

#[derive(Serialize)]
struct Diff {
    old: String,
    new: String,
}

#[derive(Serialize)]
struct Candidate {
    selector: String,
    element: String,
    /// Left, top, width and height on the page.
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    bounds: Option<[f32; 4]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confidence: Option<f64>,
}

impl Candidate {
    fn new(element: &Element, selector: String, confidence: Option<f64>) -> Self {
        Self { selector, element: element.summary(), bounds: element.bounds(), confidence }
    }
}

impl Broken {
    /// Returns `None` for a suggestion about timing or a look.
    fn of(ws: &Workspace, suggestion: &Suggestion, offset: usize) -> Result<Option<Self>> {
        let Some(broken) = suggestion.broken() else { return Ok(None) };
        let (choices, total) = review::choices(ws, suggestion, offset, CANDIDATES)?;
        let ranked = |fix: &Fix| {
            Candidate::new(&fix.element, fix.locator.to_string(), fix.rounded_confidence())
        };

        Ok(Some(Self {
            intent: broken.intent.clone(),
            page: broken.address.clone(),
            reasons: broken.fix.iter().flat_map(|fix| fix.reasons.clone()).collect(),
            doubts: broken.fix.iter().flat_map(|fix| fix.doubts.clone()).collect(),
            element: broken.comparison(),
            diff: broken.diff().map(|[old, new]| Diff { old, new }),
            cannot_be_written: broken.obstacle().map(String::from),
            runners_up: broken.runners_up.iter().map(ranked).collect(),
            next_offset: Some(offset.saturating_add(CANDIDATES)).filter(|&next| next < total),
            candidates: choices
                .into_iter()
                .map(|(element, selector)| Candidate::new(&element, selector, None))
                .collect(),
        }))
    }
}

fn get(Call { ws, .. }: &Call, args: GetArgs) -> Result<Detailed> {
    let suggestion = healing::find(ws, &args.id)?;
    let locator = Broken::of(ws, &suggestion, args.offset)?;
    let (timing, changed_percent) = match &suggestion.subject {
        Subject::Locator(_) => (None, None),
        Subject::Timing(slowdown) => (Some(slowdown.clone()), None),
        Subject::Visual(look) => (None, look.changed_percent),
    };

    let images = suggestion.subject.images();
    let shown = images.last().filter(|_| args.include_screenshot);
    let tests = suggestion.tests.iter().take(LISTED_TESTS);
    Ok(Detailed {
        summary: Summary::of(&suggestion),
        locator,
        timing,
        changed_percent,
        tests: tests.map(|test| format!("{} › {}", test.file, test.title)).collect(),
        screenshots: images
            .iter()
            .flat_map(|image| evidence::local_path(ws.project(), image))
            .collect(),
        image_jpeg: shown
            .map(|image| healing::small_jpeg(ws, image, SCREENSHOT_BYTES))
            .transpose()?,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ProposeArgs {
    id: String,
    /// CSS, XPath, or a call such as getByRole('button', { name: 'Save' })
    selector: String,
    /// Shown to the tester
    reason: Option<String>,
}

#[derive(Serialize)]
struct Proposed {
    #[serde(flatten)]
    summary: Summary,
    finds: Option<String>,
}

fn propose(Call { ws, agent }: &Call, args: ProposeArgs) -> Result<Proposed> {
    let id = healing::find(ws, &args.id)?.id;
    let suggestion =
        review::propose(ws, agent.actor(), id, &args.selector, args.reason.as_deref())?;
    Ok(Proposed {
        finds: suggestion.fix().map(|fix| fix.element.summary()),
        summary: Summary::of(&suggestion),
    })
}

fn stats(Call { ws, .. }: &Call, _: NoArgs) -> Result<Stats> {
    healing::stats(ws)
}
