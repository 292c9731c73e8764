//! The project's cases, apart from any run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shapes::{Envelope, PageArgs};
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::manual::cases::listing::estimated_duration;
use crate::manual::cases::{
    self, CaseSummary, CoverageGaps, Filter, Finding, FindingCode, Priority,
};
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::{Destroys, Reads};
use crate::mcp::tool::{Call, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new("list_available_suites", Reads, "The suites and their sizes.", suites),
        Tool::new(
            "find_test_cases",
            Reads,
            "Search cases by any word of query, and by filters.",
            find,
        ),
        Tool::new("list_saved_selections", Reads, "The project's named filters.", selections),
        Tool::new("validate_tests", Reads, "Check case files, with line and remedy.", validate),
        Tool::new(
            "rebuild_indexes",
            Destroys,
            "Rewrite SPECTRA's _index.json files. testdeck does not need them.",
            rebuild,
        ),
        Tool::new("analyze_coverage_gaps", Reads, "Documents that no case refers to.", gaps),
    ]
}

fn estimate(cases: &[&CaseSummary]) -> Option<String> {
    estimated_duration(cases).map(text::duration)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SuitesArgs {
    /// Ignored: the server has one project
    #[serde(rename = "base_path")]
    _base_path: Option<String>,
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize)]
struct Suites {
    suites: Vec<Suite>,
    total_tests: usize,
    suite_count: usize,
}

#[derive(Serialize)]
struct Suite {
    name: String,
    test_count: usize,
    path: String,
    /// This is always false, since the case files themselves are read.
    stale: bool,
    broken_files: usize,
}

fn suites(call: &Call, args: SuitesArgs) -> Result<Envelope<Suites>> {
    cases::refresh(&call.ws)?;
    let all = cases::suites::all(&call.ws)?;
    if all.is_empty() {
        let folder = call.ws.project().relative(&cases::cases_dir(call.ws.project())?);
        refuse!(NoSuitesFound, "the project has no cases; add files as {folder}/<suite>/<id>.md");
    }

    let total_tests =
        all.iter().filter(|suite| suite.is_outermost()).map(|suite| suite.case_count).sum();
    let suite_count = all.len();
    let listed = all.into_iter().map(|suite| Suite {
        name: suite.name,
        test_count: suite.case_count,
        path: suite.path,
        stale: false,
        broken_files: suite.broken_count,
    });
    let page = Page::of(listed, args.offset, None);
    let suites = Suites { suites: page.items, total_tests, suite_count };
    Ok(Envelope::new(suites).paged(page.next_offset))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct FindArgs {
    query: Option<String>,
    suites: Vec<String>,
    priorities: Vec<String>,
    tags: Vec<String>,
    components: Vec<String>,
    has_automation: Option<bool>,
    max_results: Option<usize>,
    offset: usize,
}

#[derive(Serialize)]
struct Found {
    matched: usize,
    total_estimated_duration: Option<String>,
    tests: Vec<Match>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Match {
    id: String,
    suite: String,
    title: String,
    description: Option<String>,
    priority: Priority,
    tags: Vec<String>,
    component: Option<String>,
    estimated_duration: Option<String>,
    has_automation: bool,
}

impl From<CaseSummary> for Match {
    fn from(case: CaseSummary) -> Self {
        Self {
            estimated_duration: estimate(&[&case]),
            id: case.key.id,
            suite: case.key.suite,
            title: case.title,
            description: case.description,
            priority: case.priority,
            tags: case.tags,
            component: case.component,
            has_automation: case.has_automation,
        }
    }
}

fn find(call: &Call, args: FindArgs) -> Result<Envelope<Found>> {
    let FindArgs { tags, components, has_automation, .. } = args;
    let priorities = cases::parse_priorities(&args.priorities)?;
    let filter = Filter { priorities, tags, components, has_automation };
    cases::refresh(&call.ws)?;
    let catalogue = cases::summaries(&call.ws)?;
    let found = cases::find(&catalogue, args.query.as_deref(), &args.suites, &filter);
    let matches = found.cases.iter().map(|&case| Match::from(case.clone()));
    let page = Page::of(matches, args.offset, args.max_results.or(Some(50)));
    let found = Found {
        matched: found.cases.len(),
        total_estimated_duration: estimate(&found.cases),
        tests: page.items,
        warnings: found.warnings,
    };
    Ok(Envelope::new(found).paged(page.next_offset))
}

#[derive(Serialize)]
struct Selections {
    selections: Vec<Selection>,
}

#[derive(Serialize)]
struct Selection {
    name: String,
    description: Option<String>,
    filters: Filter,
    estimated_test_count: usize,
    estimated_duration: Option<String>,
}

fn selections(call: &Call, args: PageArgs) -> Result<Envelope<Selections>> {
    cases::refresh(&call.ws)?;
    let library = cases::Library::load(&call.ws)?;
    let mut all = Vec::new();
    for saved in cases::selections(&call.ws)? {
        let members = library.members(&call.ws, &saved)?;
        let matching = Vec::from_iter(library.at(&members.positions));
        all.push(Selection {
            name: saved.name,
            description: saved.description,
            filters: saved.filter,
            estimated_test_count: matching.len(),
            estimated_duration: estimate(&matching),
        });
    }
    let page = Page::of(all, args.offset, None);
    Ok(Envelope::new(Selections { selections: page.items }).paged(page.next_offset))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ValidateArgs {
    suite: Option<String>,
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize)]
struct Validated {
    is_valid: bool,
    total_files: usize,
    valid_files: usize,
    errors: Vec<Problem>,
    warnings: Vec<Problem>,
}

#[derive(Serialize)]
struct Problem {
    #[serde(skip)]
    is_error: bool,
    code: FindingCode,
    message: String,
    remedy: String,
    file_path: String,
    line_number: Option<usize>,
    field_name: Option<String>,
    test_id: Option<String>,
}

impl From<Finding> for Problem {
    fn from(finding: Finding) -> Self {
        Self {
            is_error: finding.is_error(),
            code: finding.code,
            message: finding.message,
            remedy: finding.remedy,
            file_path: finding.path,
            line_number: finding.line,
            field_name: finding.field,
            test_id: finding.test_id,
        }
    }
}

fn validate(call: &Call, args: ValidateArgs) -> Result<Envelope<Validated>> {
    cases::refresh(&call.ws)?;
    let validation = crate::replay::validate(&call.ws, args.suite.as_deref())?;
    let is_valid = validation.is_valid();
    let cases::Validation { total_files, valid_files, mut findings } = validation;
    findings.sort_by_key(|finding| !finding.is_error());
    let page = Page::of(findings.into_iter().map(Problem::from), args.offset, None);
    let (errors, warnings) = page.items.into_iter().partition(|problem| problem.is_error);
    let validated = Validated { is_valid, total_files, valid_files, errors, warnings };
    Ok(Envelope::new(validated).paged(page.next_offset))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RebuildArgs {
    suite: Option<String>,
}

fn rebuild(call: &Call, args: RebuildArgs) -> Result<Envelope<cases::RebuiltIndexes>> {
    cases::refresh(&call.ws)?;
    let rebuilt = cases::rebuild_indexes(&call.ws, args.suite.as_deref())?;
    call.agent.announce("rebuilt the index files")?;
    Ok(Envelope::new(rebuilt))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GapsArgs {
    suite: Option<String>,
    docs_path: Option<String>,
    #[serde(default)]
    offset: usize,
}

fn gaps(call: &Call, args: GapsArgs) -> Result<Envelope<CoverageGaps>> {
    cases::refresh(&call.ws)?;
    let all = cases::coverage_gaps(&call.ws, args.suite.as_deref(), args.docs_path.as_deref())?;
    let page = Page::of(all.gaps, args.offset, None);
    Ok(Envelope::new(CoverageGaps { gaps: page.items, ..all }).paged(page.next_offset))
}
