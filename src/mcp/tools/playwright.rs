//! From Gherkin to Playwright code in a Helix-QA project. These tools answer with a flat object.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::authoring::helix::{Draft, File, Helix, Profile};
use crate::authoring::playwright::{
    self, Capture, Captured, Generated, Generation, Meanings, Request,
};
use crate::error::{Result, refuse};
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

fn fits(reply: &Value) -> bool {
    reply.to_string().len() <= INLINE_BYTES
}

fn capture(Call { ws, .. }: &Call, args: Capture) -> Result<Value> {
    let Captured { map, file, warnings } = args.run(ws.project())?;
    let mut reply = json!({
        "context_map_file": file,
        "element_count": map.elements.len(),
        "warnings": warnings,
        "context_map": map,
    });
    if !fits(&reply) {
        reply["context_map"] = Value::Null;
        reply["keys"] = json!(Vec::from_iter(map.elements.keys()));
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

fn generate(call: &Call, args: GenerateArgs) -> Result<Value> {
    let GenerateArgs { gherkin, context_map, helix_root, name, meanings } = args;
    let (project, helix) =
        (call.ws.project(), helix_root.map(|root| open(call, root)).transpose()?);
    let Generated { generation, mapped, unmapped, reused, warnings } =
        playwright::generate(project, Request { gherkin, context_map, name, meanings, helix })?;
    let files = || generation.drafts.iter().map(|draft| &draft.file);
    let mut reply = json!({
        "generation_id": generation.keep(project)?,
        "step_counts": {"mapped": mapped, "pending": unmapped.len(), "reused": reused.len()},
        "unmapped_steps": Page::within(LIST_BYTES, unmapped, 0, None).items,
        "reused_steps": Page::within(LIST_BYTES, reused, 0, None).items,
        "warnings": warnings,
        "profile": generation.profile,
        "files": Vec::from_iter(files()),
    });
    if !fits(&reply) {
        reply["files"] = files().map(|file| json!({"path": file.path, "content": null})).collect();
    }
    Ok(reply)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RootArgs {
    /// The tests' folder
    helix_root: PathBuf,
}

fn scaffold(call: &Call, args: RootArgs) -> Result<Value> {
    let helix = open(call, args.helix_root)?;
    Ok(json!({
        "files": helix.write_all(helix.missing_scaffold()?)?,
        "commands": ["npm install", "npx playwright install chromium", "npm run typecheck", "npm run test:heal"],
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListArgs {
    helix_root: PathBuf,
    #[serde(default)]
    offset: usize,
}

fn list(call: &Call, args: ListArgs) -> Result<Value> {
    let helix = open(call, args.helix_root)?;
    if !helix.root().is_dir() {
        refuse!(
            FileNotFound,
            "{} does not exist; scaffold_locator_repository makes it",
            helix.root().display()
        );
    }
    let files = helix.files()?;
    let Page { items, next_offset } = Page::of(&files, args.offset, None);
    Ok(json!({"total": files.len(), "files": items, "next_offset": next_offset}))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadArgs {
    helix_root: PathBuf,
    path: String,
    #[serde(default)]
    offset: usize,
}

fn read(call: &Call, ReadArgs { helix_root, path, offset }: ReadArgs) -> Result<Value> {
    let letters = Vec::from_iter(open(call, helix_root)?.read(&path)?.chars().skip(offset));
    let page = Page::of(letters.chunks(LETTERS_IN_PIECE).map(String::from_iter), 0, None);
    let next_offset = page.next_offset.map(|pieces| offset + pieces * LETTERS_IN_PIECE);
    Ok(json!({"path": path, "content": page.items.concat(), "next_offset": next_offset}))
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

fn write(call: &Call, args: WriteArgs) -> Result<Value> {
    let helix = open(call, args.helix_root)?;
    let kept = args.generation_id.map(|id| Generation::kept(call.ws.project(), &id)).transpose()?;
    let (drafts, profile) = kept.map(|it| (it.drafts, it.profile)).unzip();
    let (mut drafts, profile) = (drafts.unwrap_or_default(), args.profile.or(profile));
    drafts.extend(args.files.into_iter().map(Draft::from));
    if drafts.is_empty() && profile.is_none() {
        refuse!(InvalidParams, "give `generation_id`, `files` or `profile`");
    }
    let files = helix.place(drafts, profile.as_ref(), args.overwrite)?;
    Ok(json!({"files": files, "missing_scaffold": helix.inspect()?.missing}))
}
