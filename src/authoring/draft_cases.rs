//! Saves drafts that belong to no work item, as cases that a tester can run and finish.

use serde::Serialize;

use super::linking::is_same;
use super::proposal::{DRAFT_TAG, Proposal, ProposedStep};
use crate::base::error::Result;
use crate::base::project::secrets::Secrets;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, Case, CaseKey, Priority, Step};

const USUAL_SUITE: &str = "drafts";
const MAX_TITLE_CHARS: usize = 160;

#[derive(Debug, Serialize)]
pub struct SavedDraft {
    pub address: String,
    pub path: String,
    pub title: String,
    /// It is false where the suite had this case already.
    pub created: bool,
}

fn case_from(proposal: Proposal, suite: &str) -> Case {
    let plain = |words: &str| text::non_blank(text::printable(words));
    let step = |step: &ProposedStep| Step {
        action: plain(&step.action).unwrap_or_default(),
        expected: step.expected.as_deref().and_then(plain),
        shared: None,
    };
    let mut tags = proposal.tags;
    tags.retain(|tag| tag != DRAFT_TAG);
    tags.insert(0, DRAFT_TAG.into());
    Case {
        key: CaseKey::new(suite, ""),
        title: text::shortened(&text::one_line(&proposal.title), MAX_TITLE_CHARS),
        priority: proposal.priority.as_deref().and_then(Priority::from_name).unwrap_or_default(),
        preconditions: proposal.preconditions.as_deref().and_then(plain),
        steps: proposal.steps.iter().map(step).collect(),
        expected_result: proposal.expected_result.as_deref().and_then(plain),
        tags,
        ..Case::default()
    }
}

/// Two drafts with one title may differ in their steps. A tester who finishes a draft removes its
/// tag, and from then on the title alone counts.
fn stands_for(known: &Case, new: &Case) -> bool {
    let actions =
        |case: &Case| Vec::from_iter(case.steps.iter().map(|step| text::one_line(&step.action)));
    let is_draft = known.tags.iter().any(|tag| tag == DRAFT_TAG);
    is_same(&known.title, &new.title) && (!is_draft || actions(known) == actions(new))
}

/// Saving the same draft again writes nothing.
pub fn save(ws: &Workspace, suite: Option<&str>, drafts: Vec<Proposal>) -> Result<Vec<SavedDraft>> {
    let suite = suite.unwrap_or(USUAL_SUITE);
    let drafts = Secrets::of(ws.project()).hide_in(drafts)?;
    cases::refresh(ws)?;
    let mut known = Vec::new();
    cases::for_each(ws, |case| {
        known.extend(case.key.suite.eq_ignore_ascii_case(suite).then_some(case));
    })?;

    let mut saved = Vec::new();
    for draft in drafts {
        let new = case_from(draft, suite);
        let same = known.iter().find(|case| stands_for(case, &new)).cloned();
        let created = same.is_none();
        let case = same.map_or_else(|| cases::add(ws, new), Ok)?;
        known.push(case.clone());
        saved.push(SavedDraft {
            address: case.key.to_string(),
            path: case.path,
            title: case.title,
            created,
        });
    }
    Ok(saved)
}
