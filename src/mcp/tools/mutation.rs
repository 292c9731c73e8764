//! The tools that ask what a change to the source would break: tests, or its callers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::answers::when_done;
use super::job_shapes::millis;
use super::runner::check_enabled;
use crate::analysis::api_comparison::{self, Change, Severity};
use crate::analysis::mutation::{self, Operator, Request, Subject};
use crate::analysis::sandbox::Snippet;
use crate::base::error::{Result, refuse};
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::{Reads, Runs};
use crate::mcp::tool::{Call, Tool, Wait};
use crate::services::syntax::{Language, Parsed};

/// This leaves as much room for the guide.
const CHANGES_BYTES: usize = 17_000;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::waiting(
            "mutation_test_execute",
            Runs,
            "Run tests against mutants in a scratch copy: of sourceCode with testCode, or of the \
             project's sourceFiles. While status is running, ask task_status.",
            mutate,
        ),
        Tool::new(
            "api_breaking_changes",
            Reads,
            "Compare the exported signatures of two versions of a source text.",
            compare,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct MutationArgs {
    source_code: Option<String>,
    test_code: Option<String>,
    /// Of sourceCode: javascript (default), typescript, python, java, go
    language: Option<String>,
    /// Files, folders or globs
    #[serde(default)]
    source_files: Vec<String>,
    /// Default: all tests
    #[serde(default)]
    test_files: Vec<String>,
    operators: Option<Vec<Operator>>,
    /// ms for a mutant, beyond twice the tests' usual time
    timeout: Option<f64>,
    max_mutants: Option<usize>,
    #[serde(default)]
    calculate_coverage: bool,
    #[serde(default)]
    generate_suggestions: bool,
    wait_seconds: Option<f64>,
}

fn mutate(call: &Call, args: MutationArgs) -> Result<Wait> {
    check_enabled(call)?;
    let language = Language::named(args.language.as_deref().unwrap_or("javascript"))?;
    let sources = args.source_files;
    let tests = args.test_files;
    let subject = match (args.source_code, args.test_code) {
        (Some(source), Some(test)) if sources.is_empty() && tests.is_empty() => {
            Subject::snippet(Snippet::new(language, &source)?, Parsed::pasted(language, &test)?)?
        }
        (None, None) if !sources.is_empty() => Subject::Files { sources, tests },
        _ => refuse!(MissingRequired, "pass either sourceCode and testCode, or sourceFiles"),
    };
    let request = Request {
        subject,
        operators: args.operators.unwrap_or(Operator::USUAL.into()),
        spare_time: args.timeout.map_or(mutation::SPARE_TIME, millis),
        max_mutants: args.max_mutants.unwrap_or(mutation::USUAL_MUTANTS),
        coverage: args.calculate_coverage,
        suggestions: args.generate_suggestions,
    };
    let id = mutation::start(&call.ws, call.agent.actor(), request)?;
    Ok(when_done(call, id, args.wait_seconds))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct CompareArgs {
    #[serde(rename = "oldAPI")]
    old: String,
    /// Empty if all of it is gone
    #[serde(rename = "newAPI")]
    new: String,
    /// typescript (default), javascript, python, java, go
    language: Option<String>,
    #[serde(default)]
    calculate_semver: bool,
    #[serde(default)]
    generate_migration_guide: bool,
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Compared {
    success: bool,
    has_breaking_changes: bool,
    changes: Vec<Change>,
    total_changes: usize,
    next_offset: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    semver_recommendation: Option<Severity>,
    /// It covers only this page's changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    migration_guide: Option<String>,
}

fn compare(_: &Call, args: CompareArgs) -> Result<Compared> {
    let language = Language::named(args.language.as_deref().unwrap_or("typescript"))?;
    let all = api_comparison::changes(language, &args.old, &args.new)?;
    let semver = api_comparison::semver(&all);
    let total_changes = all.len();
    let page = Page::within(CHANGES_BYTES, all.into_iter().skip(args.offset), args.offset, None);
    Ok(Compared {
        success: true,
        has_breaking_changes: semver == Severity::Major,
        semver_recommendation: args.calculate_semver.then_some(semver),
        migration_guide: args
            .generate_migration_guide
            .then(|| api_comparison::migration_guide(&page.items)),
        changes: page.items,
        total_changes,
        next_offset: page.next_offset,
    })
}
