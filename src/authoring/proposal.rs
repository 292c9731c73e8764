//! A case as an agent or a model proposes it, and the checks that make it a case of the project.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::criteria::Criterion;
use super::story::Story;
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::manual::cases::{Case, Priority, Step};
use crate::trackers::MAX_TITLE_CHARS;

pub const DRAFT_TAG: &str = "draft";
pub const MODEL_TAG: &str = "generated";
/// The field under `custom` that keeps the criteria as they read when the case was written,
/// because their numbers shift.
pub const WORDING: &str = "criteria_text";
/// With its markup, a case must fit a field of Jira's.
const MAX_CASE_BYTES: usize = 20_000;

/// A case as an agent or a model writes it.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    pub title: String,
    pub steps: Vec<ProposedStep>,
    pub preconditions: Option<String>,
    pub expected_result: Option<String>,
    /// high, medium or low
    pub priority: Option<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    /// Those it covers, like AC-1
    #[serde(default)]
    pub criteria: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProposedStep {
    pub action: String,
    pub expected: Option<String>,
}

impl Proposal {
    fn texts(&self) -> impl Iterator<Item = &String> {
        let steps =
            self.steps.iter().flat_map(|step| [&step.action].into_iter().chain(&step.expected));
        let prose = self.preconditions.iter().chain(&self.expected_result);
        steps.chain(prose).chain(&self.tags).chain([&self.title])
    }

    /// `name` stands for the case in a message.
    fn check(&self, title: &str, name: &str) -> Result<()> {
        if title.is_empty() || title.chars().count() > MAX_TITLE_CHARS {
            refuse!(
                InvalidParams,
                "`{name}`: give the case a title of 1 to {MAX_TITLE_CHARS} characters"
            );
        }
        if self.steps.is_empty() || self.steps.iter().any(|step| step.action.trim().is_empty()) {
            refuse!(InvalidParams, "`{name}`: give the case steps, each with an action");
        }
        if serde_json::to_vec(self).is_ok_and(|json| json.len() > MAX_CASE_BYTES) {
            refuse!(LimitExceeded, "`{name}` is longer than {MAX_CASE_BYTES} bytes; split it");
        }
        Ok(())
    }
}

fn printable(prose: Option<&str>) -> Option<String> {
    text::non_blank(text::printable(prose?))
}

impl Story {
    fn criterion(&self, typed: &str, case_name: &str) -> Result<&Criterion> {
        let Some(criterion) = self.criteria.iter().find(|criterion| criterion.answers_to(typed))
        else {
            let has = text::counted(self.criteria.len(), "numbered acceptance criterion");
            let has = has.replace("criterions", "criteria");
            refuse!(
                InvalidParams,
                "`{case_name}`: there is no `{typed}`; {} has {has}",
                self.item.id
            );
        };
        Ok(criterion)
    }

    pub(super) fn case_from(&self, proposal: &Proposal) -> Result<Case> {
        for text in proposal.texts() {
            self.check_no_secret("a case", text)?;
        }
        let title = text::one_line(&proposal.title);
        let name = text::shortened(&title, 40);
        proposal.check(&title, &name)?;
        let Some(priority) = Priority::from_name(proposal.priority.as_deref().unwrap_or("medium"))
        else {
            refuse!(InvalidParams, "`{name}`: a priority is high, medium or low");
        };

        let step = |step: &ProposedStep| Step {
            action: text::printable(step.action.trim()).into(),
            expected: printable(step.expected.as_deref()),
            shared: None,
        };
        let mut case = Case {
            title,
            priority,
            steps: proposal.steps.iter().map(step).collect(),
            preconditions: printable(proposal.preconditions.as_deref()),
            expected_result: printable(proposal.expected_result.as_deref()),
            tags: proposal.tags.clone(),
            related_work_items: vec![self.item.id.clone()],
            ..Case::default()
        };

        for typed in &proposal.criteria {
            let Criterion { id, text } = self.criterion(typed, &name)?;
            case.criteria.push(format!("{}/{id}", self.item.id));
            let wording = case.custom.entry(WORDING).or_insert_with(|| serde_json::json!({}));
            wording[id] = text.as_str().into();
        }
        Ok(case)
    }
}
