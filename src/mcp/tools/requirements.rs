//! The tools that check a requirement's wording and draft its cases.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::quality::release::Builds;
use crate::analysis::quality::rounded;
use crate::analysis::quality::traceability::{self, Traceability};
use crate::authoring::draft_cases::{self, SavedDraft};
use crate::authoring::requirements::{Issue, Requirement, Severity};
use crate::authoring::{Hint, Scenario};
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::manual::cases;
use crate::mcp::tool::Effect::Writes;
use crate::mcp::tool::{Call, Tool};

const MAX_REQUIREMENTS: usize = 50;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "requirements_validate",
            Writes,
            "Point at vague words and missing limits in English requirements, and say how the \
             cases of each stand.",
            validate,
        ),
        Tool::new(
            "requirements_generate_bdd",
            Writes,
            "Save draft cases in a requirement's own words, and give Gherkin for the parts that \
             have a When and a Then.",
            generate,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ValidateArgs {
    /// Name an id such as REQ-12 in a text to get its cases
    requirements: Vec<String>,
    /// Any issue makes a requirement untestable
    #[serde(default)]
    strict_mode: bool,
    /// Also saves draft cases for the testable ones that have no case
    #[serde(default)]
    generate_test_suggestions: bool,
    /// For the drafts; default drafts
    suite: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Validated {
    success: bool,
    total_requirements: usize,
    testable_count: usize,
    /// The part of the requirements that is testable.
    overall_score: f64,
    note: &'static str,
    validation_results: Vec<Validation>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Validation {
    requirement: String,
    is_testable: bool,
    /// Callers expect the field, and nothing measures it.
    testability_score: (),
    issues: Vec<Issue>,
    has_cases: bool,
    traced: Vec<traceability::Requirement>,
    test_suggestions: Vec<Hint>,
    draft_cases: Vec<SavedDraft>,
}

fn validate(Call { ws, .. }: &Call, args: ValidateArgs) -> Result<Validated> {
    let total = args.requirements.len();
    if !(1..=MAX_REQUIREMENTS).contains(&total) {
        refuse!(InvalidParams, "give from 1 to {MAX_REQUIREMENTS} requirements");
    }
    let requirements = args.requirements.iter().map(|text| Requirement::new(text));
    let requirements: Vec<_> = requirements.collect::<Result<_>>()?;
    cases::refresh(ws)?;
    let traceability = Traceability::of(ws, &Builds::named(ws, &[])?)?;

    let mut results = Vec::new();
    for requirement in requirements {
        let issues = requirement.issues();
        let is_testable =
            !issues.iter().any(|issue| args.strict_mode || issue.severity == Severity::High);
        let traced = Vec::from_iter(requirement.traced(&traceability).into_iter().cloned());
        let has_cases = traced.iter().any(|known| !known.cases.is_empty());
        let wants_drafts = args.generate_test_suggestions && is_testable && !has_cases;
        let save = || draft_cases::save(ws, args.suite.as_deref(), requirement.drafts());
        results.push(Validation {
            requirement: text::shortened(requirement.text(), 300),
            is_testable,
            testability_score: (),
            issues,
            has_cases,
            traced,
            test_suggestions: if args.generate_test_suggestions {
                requirement.hints()
            } else {
                Vec::new()
            },
            draft_cases: wants_drafts.then(save).transpose()?.unwrap_or_default(),
        });
    }

    let testable_count = results.iter().filter(|result| result.is_testable).count();
    Ok(Validated {
        success: true,
        total_requirements: total,
        testable_count,
        overall_score: rounded(testable_count as f64 / total as f64, 3),
        note: "Only the wording was checked, against lists of English words. Judge the meaning \
               yourself.",
        validation_results: results,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct GenerateArgs {
    requirement: String,
    /// Adds a draft for each thing that its words suggest testing
    #[serde(default)]
    include_edge_cases: bool,
    /// For the drafts; default drafts
    suite: Option<String>,
    /// Ignored: the reply has both the clauses and the Gherkin
    _format: Option<String>,
    /// Ignored: generate_playwright_code makes code from the Gherkin
    _generate_test_code: Option<bool>,
    /// Ignored: no code is made
    _framework: Option<String>,
    /// Ignored: the values stay in the steps
    _extract_test_data: Option<bool>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Generated {
    success: bool,
    scenarios: Vec<Scenario>,
    cucumber_feature: Option<String>,
    issues: Vec<Issue>,
    hints: Vec<Hint>,
    draft_cases: Vec<SavedDraft>,
    next: &'static str,
}

fn generate(Call { ws, .. }: &Call, args: GenerateArgs) -> Result<Generated> {
    let requirement = Requirement::new(&args.requirement)?;
    let mut drafts = requirement.drafts();
    if args.include_edge_cases {
        drafts.extend(requirement.edge_cases());
    }

    let scenarios = requirement.scenarios();
    let next = if scenarios.len() < requirement.drafts().len() {
        "Parts without a When and a Then have no scenario. Write those, and call this again."
    } else {
        "Review the drafts, and check the feature with validate_gherkin_content."
    };
    Ok(Generated {
        success: true,
        cucumber_feature: Scenario::feature(&scenarios),
        scenarios,
        issues: requirement.issues(),
        hints: requirement.hints(),
        draft_cases: draft_cases::save(ws, args.suite.as_deref(), drafts)?,
        next,
    })
}
