//! The tools that ask for new tests and judge them.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::answers::{at_once, when_done};
use super::runner::check_enabled;
use crate::analysis::generation::{self, Brief, Goal, Kept, Survey, Target, TestType, by_model};
use crate::analysis::sandbox::Snippet;
use crate::automated::results::Origin;
use crate::base::error::{Result, refuse};
use crate::base::platform;
use crate::base::project::Project;
use crate::base::text;
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::Runs;
use crate::mcp::tool::{Call, Tool, Wait};
use crate::services::jobs;
use crate::services::syntax::Language;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::waiting(
            "test_generate",
            Runs,
            "Find what the project's files lack in tests. With status needs_agent, write a test \
             file for each brief and pass it to test_verify.",
            generate,
        ),
        Tool::waiting(
            "test_generate_enhanced",
            Runs,
            "The same for a source text, with its anti-patterns.",
            for_snippet,
        ),
        Tool::waiting(
            "test_verify",
            Runs,
            "Keep testCode as a new file only if it builds, passes three times, asserts, and adds \
             coverage of sourceFile or kills a mutant. With sourceCode, nothing is written.",
            verify,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct GenerateArgs {
    spec: Spec,
    /// Ignored: no worker writes tests
    agent_id: Option<String>,
    wait_seconds: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    #[serde(rename = "type")]
    kind: TestType,
    source_code: Sources,
    coverage_target: f64,
    #[serde(default)]
    frameworks: Vec<String>,
    synthesize_data: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Sources {
    /// A folder of the open project. Nothing is cloned
    repository_url: Option<String>,
    /// Ignored: nothing is checked out; a note says if another is
    branch: Option<String>,
    language: String,
    /// Globs of the source files
    #[serde(default)]
    test_patterns: Vec<String>,
}

/// The work that is left to the caller.
#[derive(Serialize)]
struct Handover<T> {
    #[serde(flatten)]
    reply: T,
    status: &'static str,
    instructions: String,
    briefs: Vec<Brief>,
}

fn hand_over(reply: impl Serialize, goal: &Goal, briefs: Vec<Brief>, with: &str) -> Result<Wait> {
    let (status, instructions) = if briefs.is_empty() {
        ("completed", "There is nothing to write.".into())
    } else {
        let how = goal.instructions();
        ("needs_agent", format!("{how} Pass each file to test_verify as testCode, with {with}."))
    };
    at_once(Handover { reply, status, instructions, briefs: Page::of(briefs, 0, None).items })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Generated {
    success: bool,
    generated_tests: usize,
    test_files: Vec<Kept>,
    /// It is measured, despite its name.
    estimated_coverage: Option<f64>,
    generation_time: u64,
    metadata: Metadata,
    notes: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    patterns: BTreeSet<&'static str>,
    test_data: bool,
    framework: Option<String>,
}

impl Generated {
    fn new(survey: &Survey, goal: &Goal, test_files: Vec<Kept>, began: Instant) -> Self {
        let framework = survey.briefs.first().map(|brief| brief.framework.clone());
        Self {
            success: true,
            generated_tests: test_files.iter().map(|file| file.test_count).sum(),
            test_files,
            estimated_coverage: survey.share_covered(),
            generation_time: text::millis(began.elapsed()),
            metadata: Metadata {
                patterns: survey.patterns.clone(),
                test_data: goal.invents_data,
                framework,
            },
            notes: survey.notes.clone(),
        }
    }
}

impl fmt::Display for Generated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kept {}", text::counted(self.generated_tests, "test"))
    }
}

/// A remote address stands for the open project.
fn folder(project: &Project, address: &str, notes: &mut Vec<String>) -> Result<PathBuf> {
    let path = platform::path_of_url(address).unwrap_or(address.into());
    if path.contains("://") || path.starts_with("git@") {
        notes.push("Nothing was cloned: the open project was read.".into());
        return Ok(project.root().into());
    }
    match project.confine(Path::new(&path)) {
        Ok(dir) if dir.is_dir() => Ok(dir),
        _ => refuse!(
            InvalidRepository,
            "`{address}` is no folder of the open project; leave repositoryUrl out"
        ),
    }
}

fn generate(
    call: &Call,
    GenerateArgs { spec, agent_id, wait_seconds }: GenerateArgs,
) -> Result<Wait> {
    let began = Instant::now();
    let project = call.ws.project();
    let goal = Goal {
        frameworks: spec.frameworks,
        invents_data: spec.synthesize_data.unwrap_or(true),
        ..Goal::new(spec.kind, Some(spec.coverage_target))?
    };

    let sources = spec.source_code;
    let language = Language::named(&sources.language)?;
    let mut notes = Vec::new();
    let dir = folder(project, &sources.repository_url.unwrap_or_default(), &mut notes)?;
    if let Some(branch) = sources.branch
        && Origin::branch(project).as_ref() != Some(&branch)
    {
        notes.push(format!("`{branch}` is not checked out; the files were read as they are."));
    }
    if let Some(agent) = agent_id {
        notes.push(format!("`{agent}` is not used: a model writes tests, and no worker does."));
    }
    let mut survey = Survey::of(&call.ws, &dir, language, &sources.test_patterns, &goal)?;
    survey.notes.extend(notes);

    let Some(model) = by_model::for_survey(project, &survey) else {
        let reply = Generated::new(&survey, &goal, Vec::new(), began);
        return hand_over(reply, &goal, survey.briefs, "its brief's sourceFile and testFile");
    };
    check_enabled(call)?;
    let answer =
        move |survey: &Survey, goal: &Goal, kept| Generated::new(survey, goal, kept, began);
    let id = by_model::complete_survey(&call.ws, call.agent.actor(), model, goal, survey, answer)?;
    Ok(when_done(call, id, wait_seconds))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct SnippetArgs {
    source_code: String,
    /// javascript, typescript, python, java, go
    language: String,
    test_type: TestType,
    /// false: never ask the configured endpoint
    ai_enhancement: Option<bool>,
    coverage_goal: Option<f64>,
    #[serde(default)]
    detect_anti_patterns: bool,
    wait_seconds: Option<f64>,
}

#[derive(Serialize)]
struct Enhanced {
    success: bool,
    tests: String,
    metadata: SnippetMetadata,
    kept: Option<Kept>,
    notes: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SnippetMetadata {
    test_count: usize,
    coverage: Option<f64>,
    patterns: BTreeSet<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    anti_patterns: Option<Vec<String>>,
    suggestions: Vec<String>,
}

impl fmt::Display for Enhanced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "wrote {}", text::counted(self.metadata.test_count, "test"))
    }
}

impl Enhanced {
    fn new(mut metadata: SnippetMetadata, kept: Option<Kept>, notes: Vec<String>) -> Self {
        let mut tests = String::new();
        if let Some(file) = &kept {
            tests.clone_from(&file.code);
            metadata.test_count = file.test_count;
            metadata.coverage = file.coverage;
        }
        Self { success: true, tests, metadata, kept, notes }
    }
}

fn for_snippet(call: &Call, args: SnippetArgs) -> Result<Wait> {
    let snippet = Snippet::new(Language::named(&args.language)?, &args.source_code)?;
    let goal = Goal::new(args.test_type, args.coverage_goal)?;
    let brief = Brief::of_snippet(&snippet);
    let metadata = SnippetMetadata {
        test_count: 0,
        coverage: None,
        patterns: generation::patterns(&snippet.source),
        anti_patterns: args.detect_anti_patterns.then(|| brief.anti_patterns.clone()),
        suggestions: brief.suggestions(),
    };

    let is_declined = args.ai_enhancement == Some(false);
    let Some(model) = by_model::for_snippet(call.ws.project(), is_declined) else {
        let notes = vec!["No test has run yet, so there is no coverage.".into()];
        let reply = Enhanced::new(metadata, None, notes);
        return hand_over(reply, &goal, vec![brief], "sourceCode and language");
    };
    check_enabled(call)?;
    let answer = move |kept, notes| Enhanced::new(metadata, kept, notes);
    let id = by_model::test_snippet(&call.ws, call.agent.actor(), model, goal, snippet, answer)?;
    Ok(when_done(call, id, args.wait_seconds))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct VerifyArgs {
    test_code: String,
    source_file: Option<String>,
    /// Must not exist. Default: the brief's
    test_file: Option<String>,
    source_code: Option<String>,
    /// Of sourceCode
    language: Option<String>,
    /// With mutation, only a killed mutant is a gain
    test_type: Option<TestType>,
    wait_seconds: Option<f64>,
}

fn verify(call: &Call, args: VerifyArgs) -> Result<Wait> {
    check_enabled(call)?;
    let target = match (&args.source_file, &args.source_code, &args.language) {
        (Some(file), None, _) => {
            generation::target(call.ws.project(), file, args.test_file.as_deref())?
        }
        (None, Some(code), Some(language)) if args.test_file.is_none() => {
            Target::Snippet(Snippet::new(Language::named(language)?, code)?)
        }
        _ => refuse!(MissingRequired, "pass either sourceFile, or sourceCode and language"),
    };
    let title = format!("verify a test of {}", args.source_file.as_deref().unwrap_or("a snippet"));
    let code = args.test_code;
    let by_mutants = args.test_type == Some(TestType::Mutation);
    let id = jobs::analyse(&call.ws, call.agent.actor(), &title, move |ws, job| {
        generation::verify(ws.project(), job, &target, &code, by_mutants)
    })?;
    Ok(when_done(call, id, args.wait_seconds))
}
