//! Drafting cases and a feature without a model, in the criteria's own words, for a person to
//! finish.

use serde::Serialize;

use super::linking::is_same;
use super::proposal::{DRAFT_TAG, Proposal, ProposedStep};
use super::{Criterion, Story};
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::codegen::playwright::validation::keyword;
use crate::services::formats::markdown;

const MAX_TITLE_CHARS: usize = 160;

/// A line of a scenario without its keyword, and the list or table below it.
struct Clause<'a> {
    phase: &'static str,
    text: &'a str,
    details: Vec<&'a str>,
}

impl Clause<'_> {
    fn in_full(&self) -> String {
        markdown::join([&self.text].into_iter().chain(&self.details))
    }
}

fn is_table(line: &str) -> bool {
    line.starts_with('|') || line.eq_ignore_ascii_case("examples:")
}

/// The criterion's clauses in their order, if it both acts and checks.
fn as_scenario(criterion: &Criterion) -> Option<Vec<Clause<'_>>> {
    let mut clauses = Vec::<Clause<'_>>::new();
    let mut phase = None;
    for line in criterion.text.lines() {
        let word = keyword(line);
        phase = word.filter(|word| !matches!(*word, "and" | "but")).or(phase);
        let text = line[word.map_or(0, str::len)..].trim_start_matches([':', ' ']);
        match (clauses.last_mut(), phase) {
            _ if text.is_empty() => {}
            (Some(last), _) if word.is_none() && (last.text.ends_with(':') || is_table(text)) => {
                last.details.push(text);
            }
            (_, Some(phase)) => clauses.push(Clause { phase, text, details: Vec::new() }),
            (_, None) => {}
        }
    }
    let has = |phase| clauses.iter().any(|clause| clause.phase == phase);
    (has("when") && has("then")).then_some(clauses)
}

pub fn step(action: String) -> ProposedStep {
    ProposedStep { action, expected: None }
}

fn draft(criterion: &Criterion) -> Proposal {
    let mut case = Proposal {
        title: text::shortened(&criterion.text, MAX_TITLE_CHARS),
        tags: vec![DRAFT_TAG.into()],
        criteria: vec![criterion.id.clone()],
        ..Proposal::default()
    };
    let Some(clauses) = as_scenario(criterion) else {
        case.steps =
            vec![step(format!("Check this criterion: {}", text::one_line(&criterion.text)))];
        case.expected_result = Some(criterion.text.clone());
        return case;
    };

    let joined = |part: &[Clause<'_>]| markdown::join(part.iter().map(Clause::in_full));
    for part in clauses.chunk_by(|a, b| a.phase == b.phase) {
        match part[0].phase {
            "given" if case.steps.is_empty() => case.preconditions = Some(joined(part)),
            "then" if !case.steps.is_empty() => case.expected_result = Some(joined(part)),
            _ => {
                // What was expected so far belongs to the step before these.
                if let Some(last) = case.steps.last_mut() {
                    last.expected = case.expected_result.take();
                }
                case.steps.extend(part.iter().map(|clause| step(clause.in_full())));
            }
        }
    }

    if let Some(name) = criterion.text.lines().next().filter(|first| keyword(first).is_none()) {
        case.title = text::shortened(name, MAX_TITLE_CHARS);
    }
    case
}

/// A title that is taken gains the criterion's id, so that criteria that begin alike do not pass
/// for one case.
pub fn drafts(criteria: &[Criterion], mut taken: Vec<String>) -> Vec<Proposal> {
    let mut cases = Vec::new();
    for criterion in criteria {
        let mut case = draft(criterion);
        if taken.iter().any(|title| is_same(title, &case.title)) {
            case.title += &format!(" ({})", criterion.id);
        }
        taken.push(case.title.clone());
        cases.push(case);
    }
    cases
}

/// A criterion that both acts and checks.
#[derive(Debug, Serialize)]
pub struct Scenario {
    pub title: String,
    pub given: Vec<String>,
    pub when: Vec<String>,
    pub then: Vec<String>,
    #[serde(skip)]
    gherkin: String,
}

impl Scenario {
    fn of(id: &str, title: String, clauses: &[Clause<'_>]) -> Self {
        let mut gherkin = format!("\n  @{id}\n  Scenario: {title}\n");
        let mut previous = None;
        for Clause { phase, text, details } in clauses {
            let word = match *phase {
                _ if previous == Some(phase) => "And",
                "given" => "Given",
                "when" => "When",
                _ => "Then",
            };
            previous = Some(phase);
            gherkin += &format!("    {word} {text}\n");
            gherkin.extend(details.iter().map(|line| match line {
                _ if is_table(line) => format!("      {line}\n"),
                _ => format!("      | {} |\n", line.replace('\\', r"\\").replace('|', r"\|")),
            }));
        }

        let texts = |phase| {
            clauses.iter().filter(|clause| clause.phase == phase).map(Clause::in_full).collect()
        };
        Self { title, given: texts("given"), when: texts("when"), then: texts("then"), gherkin }
    }

    /// A feature that is named after its first scenario.
    pub fn feature(scenarios: &[Self]) -> Option<String> {
        let title = &scenarios.first()?.title;
        Some(format!("@{DRAFT_TAG}\nFeature: {title}\n{}", Self::joined(scenarios)))
    }

    fn joined(scenarios: &[Self]) -> String {
        scenarios.iter().map(|scenario| scenario.gherkin.as_str()).collect()
    }
}

pub fn scenarios(criteria: &[Criterion]) -> Vec<Scenario> {
    let scenario = |(criterion, case): (&Criterion, Proposal)| {
        Some(Scenario::of(&criterion.id, case.title, &as_scenario(criterion)?))
    };
    criteria.iter().zip(drafts(criteria, Vec::new())).filter_map(scenario).collect()
}

/// The criteria that are scenarios already, each starting on `page`.
pub fn feature(story: &Story, page: &str) -> Result<String> {
    let scenarios = Scenario::joined(&scenarios(&story.criteria));
    if scenarios.is_empty() {
        refuse!(
            InvalidParams,
            "the cases are written, but no criterion of {} has a When and a Then to make code \
             from; reword them, or configure a model",
            story.item.id
        );
    }
    let background = format!("  Background:\n    Given I am on the {page} page");
    let title = text::one_line(&story.item.title);
    Ok(format!("@{DRAFT_TAG}\nFeature: {title}\n\n{background}\n{scenarios}"))
}
