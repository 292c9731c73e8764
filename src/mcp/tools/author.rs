//! From a work item to cases and Gherkin. These tools answer with a flat object.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::job_shapes::{Handle, USUAL_WAIT};
use crate::authoring::{
    self, AttachOptions, Attached, CaseRange, Criterion, Hint, LinkedCase, Proposal, Story, Target,
    Verdict,
};
use crate::base::error::{Result, refuse};
use crate::base::workspace::Workspace;
use crate::mcp::overdue;
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::{Fetches, Publishes, Reads};
use crate::mcp::tool::{Call, Tool, Wait, to_value};
use crate::services::jobs::{self, Job};
use crate::trackers::{ItemKind, WorkItem};

/// This leaves room for the item beside a page.
const PAGE_BYTES: usize = 20_000;

pub fn tools() -> Vec<Tool> {
    item_tools().into_iter().chain(gherkin_tools()).collect()
}

fn item_tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "fetch_work_item",
            Fetches,
            "A story, bug or feature with its acceptance criteria, coverage hints and usual number of cases.",
            |Call { ws, .. }, args: ItemArgs| Ok(Fetched::from(&Story::named(ws, &args.item)?)),
        ),
        Tool::new(
            "get_linked_test_cases",
            Fetches,
            "An item's cases, in the project and the tracker, and the criteria that none covers.",
            |Call { ws, .. }, args: PagedArgs| {
                cases_of(ws, &Story::named(ws, &args.item)?, args.offset)
            },
        ),
        Tool::waiting(
            "create_and_link_test_cases",
            Publishes,
            "Write manual cases to the project and the item's tracker. A title that it has already is skipped.",
            create,
        ),
        Tool::new(
            "fetch_feature_hierarchy",
            Fetches,
            "A feature with its stories and bugs, and their cases' steps.",
            hierarchy,
        ),
        Tool::new(
            "fetch_work_item_for_gherkin",
            Fetches,
            "A story or bug with its parent and its cases' steps.",
            for_gherkin,
        ),
    ]
}

fn gherkin_tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "validate_gherkin_content",
            Fetches,
            "Check a feature's structure and, given an item, that a tag like @AC-1 covers each criterion.",
            validate,
        ),
        Tool::new(
            "validate_gherkin_steps",
            Reads,
            "Check a feature for repeated steps and missing When steps.",
            |_, args: StepsArgs| Ok(authoring::check_steps(&args.content)),
        ),
        Tool::waiting(
            "attach_gherkin_to_feature",
            Publishes,
            "Validate Gherkin, save it in the project and attach it to a feature.",
            |call, args| attach_gherkin(call, args, Level::Feature),
        ),
        Tool::waiting(
            "attach_gherkin_to_work_item",
            Publishes,
            "Validate Gherkin, save it in the project and attach it to a story or bug.",
            |call, args| attach_gherkin(call, args, Level::StoryOrBug),
        ),
        Tool::waiting(
            "attach_code_to_work_item",
            Publishes,
            "Attach TypeScript or JavaScript files that the item does not have yet.",
            attach_code,
        ),
    ]
}

fn id_or_number<'de, D: serde::Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    match Value::deserialize(from)? {
        Value::String(id) => Ok(id),
        Value::Number(id) => Ok(id.to_string()),
        _ => Err(serde::de::Error::custom("expected an item's id")),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ItemArgs {
    /// AB#12 (Azure), SHOP-12 (Jira), or a Markdown story's name or path
    #[serde(deserialize_with = "id_or_number")]
    item: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PagedArgs {
    #[serde(deserialize_with = "id_or_number")]
    item: String,
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize)]
struct Fetched {
    #[serde(flatten)]
    item: WorkItem,
    acceptance_criteria: Vec<Criterion>,
    coverage_hints: Vec<Hint>,
    test_case_range: Option<CaseRange>,
    confirmation_required: bool,
    notes: Vec<&'static str>,
}

impl From<&Story> for Fetched {
    fn from(story: &Story) -> Self {
        Self {
            item: story.item.clone(),
            acceptance_criteria: story.criteria.clone(),
            coverage_hints: story.hints(),
            test_case_range: story.case_range(),
            confirmation_required: story.needs_confirmation(),
            notes: story.notes(),
        }
    }
}

#[derive(Serialize)]
struct Cases {
    total: usize,
    test_cases: Vec<LinkedCase>,
    next_offset: Option<usize>,
    uncovered_criteria: Vec<Criterion>,
}

fn cases_of(ws: &Workspace, story: &Story, offset: usize) -> Result<Cases> {
    let all = authoring::linked_cases(ws, story)?;
    let total = all.len();
    let uncovered_criteria = story.uncovered(&all);
    let page = Page::within(PAGE_BYTES, all.into_iter().skip(offset), offset, None);
    Ok(Cases { total, test_cases: page.items, next_offset: page.next_offset, uncovered_criteria })
}

#[derive(Serialize)]
struct WithCases {
    #[serde(flatten)]
    item: WorkItem,
    acceptance_criteria: Vec<Criterion>,
    #[serde(flatten)]
    cases: Cases,
}

fn with_cases(ws: &Workspace, story: &Story, offset: usize) -> Result<WithCases> {
    let item = story.item.clone();
    let acceptance_criteria = story.criteria.clone();
    Ok(WithCases { item, acceptance_criteria, cases: cases_of(ws, story, offset)? })
}

/// The kind of item that a tool is for.
#[derive(Clone, Copy)]
enum Level {
    Feature,
    StoryOrBug,
}

/// Fetches the item if it is of this level, and else points to the tool `other`.
fn fetch_at(ws: &Workspace, item: &str, level: Level, other: &str) -> Result<Story> {
    let story = Story::named(ws, item)?;
    let is_feature = story.item.kind == ItemKind::Feature;
    match level {
        Level::Feature if !is_feature => {
            refuse!(InvalidParams, "{} is not a feature; call {other}", story.item.id)
        }
        Level::StoryOrBug if is_feature => {
            refuse!(InvalidParams, "{} is a feature; call {other}", story.item.id)
        }
        _ => Ok(story),
    }
}

#[derive(Serialize)]
struct Hierarchy {
    /// Only the first page has the feature itself.
    feature: Option<WithCases>,
    file_name: String,
    total: usize,
    children: Vec<WithCases>,
    next_offset: Option<usize>,
}

fn hierarchy(Call { ws, .. }: &Call, PagedArgs { item, offset }: PagedArgs) -> Result<Hierarchy> {
    let feature = fetch_at(ws, &item, Level::Feature, "fetch_work_item_for_gherkin")?;
    let children = feature.children()?;

    // A child's cases are fetched only if the page has room left.
    let mut failure = None;
    let rest = children.iter().skip(offset).map_while(|child| match with_cases(ws, child, 0) {
        Ok(child) => Some(child),
        Err(error) => {
            failure = Some(error);
            None
        }
    });
    let Page { items, next_offset } = Page::within(PAGE_BYTES, rest, offset, None);
    if let Some(error) = failure {
        return Err(error);
    }

    Ok(Hierarchy {
        feature: if offset == 0 { Some(with_cases(ws, &feature, 0)?) } else { None },
        file_name: feature.feature_name(),
        total: children.len(),
        children: items,
        next_offset,
    })
}

#[derive(Serialize)]
struct ForGherkin {
    #[serde(flatten)]
    story: WithCases,
    /// In the reply, the whole parent takes the place of the item's own `parent`, which is an id.
    parent: Option<WorkItem>,
    file_name: String,
}

fn for_gherkin(Call { ws, .. }: &Call, args: PagedArgs) -> Result<ForGherkin> {
    let story = fetch_at(ws, &args.item, Level::StoryOrBug, "fetch_feature_hierarchy")?;
    Ok(ForGherkin {
        story: with_cases(ws, &story, args.offset)?,
        parent: story.parent()?,
        file_name: story.feature_name(),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ContentArgs {
    content: String,
    item: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StepsArgs {
    content: String,
}

fn validate(Call { ws, .. }: &Call, args: ContentArgs) -> Result<Verdict> {
    let criteria = match &args.item {
        Some(item) => Story::named(ws, item)?.criteria,
        None => Vec::new(),
    };
    Ok(authoring::check_feature(&args.content, &criteria))
}

/// A tracker may ask for long pauses, so a write is a job that can outlast the call.
fn as_job<T: Serialize>(
    call: &Call,
    title: String,
    work: impl FnOnce(&Workspace, &Job) -> Result<T> + Send + 'static,
) -> Result<Wait> {
    let id = overdue::start_task(call, &title, |ws, job| {
        let _turn = authoring::wait_for_turn(ws, job)?;
        let reply = to_value(work(ws, job)?)?;
        job.log(&format!("{reply:#}\n"));
        Ok(reply)
    })?;

    let ws = call.ws.clone();
    Ok(Wait::new(USUAL_WAIT.as_secs_f64(), move || {
        let job = jobs::get(&ws, id)?;
        match jobs::answer(&ws, id)?.filter(|_| job.state.has_ended()) {
            Some(reply) => Ok((reply?, true)),
            None => Ok((to_value(Handle::of(&job))?, job.state.has_ended())),
        }
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CreateArgs {
    #[serde(deserialize_with = "id_or_number")]
    item: String,
    test_cases: Vec<Proposal>,
    suite: Option<String>,
    /// That the tester wants them on a feature
    #[serde(default)]
    confirmed: bool,
}

fn create(
    call: &Call,
    CreateArgs { item, test_cases, suite, confirmed }: CreateArgs,
) -> Result<Wait> {
    if test_cases.is_empty() {
        refuse!(InvalidParams, "`test_cases` is empty; send at least one case");
    }
    as_job(call, format!("Write cases for {item}"), move |ws, job| {
        let target = Target { suite, is_confirmed: confirmed, is_local: false };
        let story = Story::named(ws, &item)?;
        authoring::create_cases(ws, &story, &test_cases, &target, &|| !job.is_cancelled())
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GherkinArgs {
    #[serde(deserialize_with = "id_or_number")]
    item: String,
    content: String,
    /// Overwrite the project's copy
    #[serde(default)]
    replace: bool,
}

fn attach_gherkin(call: &Call, args: GherkinArgs, level: Level) -> Result<Wait> {
    let other = match level {
        Level::Feature => "attach_gherkin_to_work_item",
        Level::StoryOrBug => "attach_gherkin_to_feature",
    };
    as_job(call, format!("Attach Gherkin to {}", args.item), move |ws, _| {
        let story = fetch_at(ws, &args.item, level, other)?;
        let options = AttachOptions { may_replace: args.replace, is_local: false };
        authoring::attach_feature(ws, &story, &args.content, options)
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CodeArgs {
    #[serde(deserialize_with = "id_or_number")]
    item: String,
    files: Vec<CodeFile>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CodeFile {
    path: String,
    /// Unset, the project's file is read
    content: Option<String>,
}

#[derive(Serialize)]
struct AttachedCode {
    files: Vec<Attached>,
}

fn attach_code(call: &Call, CodeArgs { item, files }: CodeArgs) -> Result<Wait> {
    as_job(call, format!("Attach code to {item}"), move |ws, _| {
        let story = Story::named(ws, &item)?;
        let files = files
            .into_iter()
            .map(|CodeFile { path, content }| authoring::CodeFile { path, content });
        Ok(AttachedCode { files: authoring::attach_code(ws, &story, files.collect())? })
    })
}
