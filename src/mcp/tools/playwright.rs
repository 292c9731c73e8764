//! From Gherkin to Playwright code in a Helix-QA project. These tools answer with a flat object.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::error::{Result, refuse};
use crate::codegen::helix::{File, Helix, Placed, Profile, SETUP_COMMANDS};
use crate::codegen::playwright::{
    self, Additions, Capture, Captured, ContextMap, Generated, Meanings, Request, Reused, Unmapped,
};
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::{Destroys, Reads, Runs, Writes};
use crate::mcp::tool::{Call, Tool};

/// Code that was cut short would be worse than none, so it comes whole or not at all.
const INLINE_BYTES: usize = 32_000;
const LIST_BYTES: usize = 10_000;
const LETTERS_IN_PIECE: usize = 100;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "capture_context_map",
            Runs,
            "Map a page's elements, each with a selector that finds it alone, from Chromium or saved HTML.",
            capture,
        ),
        Tool::new(
            "generate_playwright_code",
            Writes,
            "Turn Gherkin and context maps into locators, page objects, steps and a Cucumber profile. A step that cannot be mapped is listed, and pending.",
            generate,
        ),
        Tool::new(
            "scaffold_locator_repository",
            Writes,
            "Add what a project lacks to run Cucumber and Playwright under testdeck's healing.",
            scaffold,
        ),
        Tool::new(
            "inspect_helix_project",
            Reads,
            "Whether a folder has the Helix-QA framework, and what is missing.",
            |call, args: RootArgs| open(call, args.helix_root)?.inspect(),
        ),
        Tool::new("list_helix_tree", Reads, "The files of a Helix-QA project.", list),
        Tool::new("read_helix_file", Reads, "A file of a Helix-QA project.", read),
        Tool::new(
            "write_helix_files",
            Destroys,
            "Write a generation, or files, to their Helix-QA folders, and append the profile.",
            write,
        ),
    ]
}

fn open(Call { ws, .. }: &Call, root: PathBuf) -> Result<Helix> {
    Helix::in_project(ws.project(), &root)
}

fn fits(reply: &impl Serialize) -> bool {
    serde_json::to_vec(reply).is_ok_and(|json| json.len() <= INLINE_BYTES)
}

#[derive(Serialize)]
struct CaptureReply {
    context_map_file: String,
    element_count: usize,
    warnings: Vec<String>,
    context_map: Option<ContextMap>,
    /// The keys stand in for a map that is too large for the reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    keys: Option<Vec<String>>,
}

fn capture(Call { ws, .. }: &Call, args: Capture) -> Result<CaptureReply> {
    let Captured { map, file, warnings } = args.run(ws.project())?;
    let mut reply = CaptureReply {
        context_map_file: file,
        element_count: map.elements.len(),
        warnings,
        context_map: Some(map),
        keys: None,
    };
    if !fits(&reply) {
        reply.keys = reply.context_map.take().map(|map| map.elements.into_keys().collect());
    }
    Ok(reply)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GenerateArgs {
    #[serde(alias = "content", alias = "gherkin_content")]
    gherkin: String,
    /// Required: for each page, its context_map_file or its map as JSON
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    context_map: Value,
    /// Reuse this project's steps, and add to its pages
    helix_root: Option<PathBuf>,
    /// Of the files and the profile
    name: Option<String>,
    /// For a step's text, the plain steps that it stands for, such as ["I click Save"]
    #[serde(default)]
    meanings: Meanings,
}

#[derive(Serialize)]
struct GenerateReply {
    generation_id: String,
    step_counts: StepCounts,
    unmapped_steps: Vec<Unmapped>,
    reused_steps: Vec<Reused>,
    warnings: Vec<String>,
    profile: Profile,
    files: Vec<GeneratedFile>,
}

#[derive(Serialize)]
struct StepCounts {
    mapped: usize,
    pending: usize,
    reused: usize,
}

#[derive(Serialize)]
struct GeneratedFile {
    path: String,
    /// No file has its content if the reply would be too large.
    content: Option<String>,
}

fn generate(call: &Call, args: GenerateArgs) -> Result<GenerateReply> {
    let GenerateArgs { gherkin, context_map, helix_root, name, meanings } = args;
    let project = call.ws.project();
    let helix = helix_root.map(|root| open(call, root)).transpose()?;
    let Generated { generation, mapped, unmapped, reused, warnings } =
        playwright::generate(project, Request { gherkin, context_map, name, meanings, helix })?;

    let generation_id = generation.keep(project)?;
    let files = generation
        .drafts
        .into_iter()
        .map(|draft| GeneratedFile { path: draft.file.path, content: Some(draft.file.content) });
    let mut reply = GenerateReply {
        generation_id,
        step_counts: StepCounts { mapped, pending: unmapped.len(), reused: reused.len() },
        unmapped_steps: Page::within(LIST_BYTES, unmapped, 0, None).items,
        reused_steps: Page::within(LIST_BYTES, reused, 0, None).items,
        warnings,
        profile: generation.profile,
        files: files.collect(),
    };
    if !fits(&reply) {
        for file in &mut reply.files {
            file.content = None;
        }
    }
    Ok(reply)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RootArgs {
    /// The tests' folder
    helix_root: PathBuf,
}

#[derive(Serialize)]
struct ScaffoldReply {
    files: Vec<Placed>,
    commands: &'static [&'static str],
}

fn scaffold(call: &Call, args: RootArgs) -> Result<ScaffoldReply> {
    let files = open(call, args.helix_root)?.add_scaffold()?;
    Ok(ScaffoldReply { files, commands: SETUP_COMMANDS })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListArgs {
    helix_root: PathBuf,
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize)]
struct ListReply {
    total: usize,
    files: Vec<String>,
    next_offset: Option<usize>,
}

fn list(call: &Call, args: ListArgs) -> Result<ListReply> {
    let helix = open(call, args.helix_root)?;
    if !helix.root().is_dir() {
        refuse!(
            FileNotFound,
            "{} does not exist; scaffold_locator_repository makes it",
            helix.root().display()
        );
    }

    let files = helix.files()?;
    let total = files.len();
    let Page { items, next_offset } = Page::of(files, args.offset, None);
    Ok(ListReply { total, files: items, next_offset })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadArgs {
    helix_root: PathBuf,
    path: String,
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize)]
struct ReadReply {
    path: String,
    content: String,
    next_offset: Option<usize>,
}

fn read(call: &Call, ReadArgs { helix_root, path, offset }: ReadArgs) -> Result<ReadReply> {
    let letters = Vec::from_iter(open(call, helix_root)?.read(&path)?.chars().skip(offset));
    let page = Page::of(letters.chunks(LETTERS_IN_PIECE).map(String::from_iter), 0, None);
    let next_offset = page.next_offset.map(|pieces| offset + pieces * LETTERS_IN_PIECE);
    Ok(ReadReply { path, content: page.items.concat(), next_offset })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WriteArgs {
    helix_root: PathBuf,
    /// From generate_playwright_code: its files and its profile
    generation_id: Option<String>,
    #[serde(default)]
    files: Vec<File>,
    profile: Option<Profile>,
    /// Replace files that have other content
    #[serde(default)]
    overwrite: bool,
}

#[derive(Serialize)]
struct WriteReply {
    files: Vec<Placed>,
    missing_scaffold: Vec<&'static str>,
}

fn write(call: &Call, args: WriteArgs) -> Result<WriteReply> {
    let WriteArgs { helix_root, generation_id, files, profile, overwrite } = args;
    let helix = open(call, helix_root)?;
    if generation_id.is_none() && files.is_empty() && profile.is_none() {
        refuse!(InvalidParams, "give `generation_id`, `files` or `profile`");
    }

    let additions = Additions { generation_id, files, profile, may_overwrite: overwrite };
    let files = additions.write(call.ws.project(), &helix)?;
    Ok(WriteReply { files, missing_scaffold: helix.inspect()?.missing })
}
