//! Listing an item's cases, from the project and from its tracker.

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::criteria::Criterion;
use super::proposal::{DRAFT_TAG, MODEL_TAG, WORDING};
use super::story::Story;
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, Case, Step};
use crate::services::formats::markdown;
use crate::trackers::{Link, Outcome, RemoteCase};

#[derive(Debug, Clone, Serialize)]
pub struct LinkedCase {
    /// `suite/id`, if it is in the project.
    pub test_id: Option<String>,
    pub path: Option<String>,
    pub tracker_case: Option<Link>,
    pub title: String,
    /// A case may have been renamed in one place only.
    #[serde(skip)]
    pub(super) tracker_title: Option<String>,
    pub is_draft: bool,
    pub criteria: Vec<String>,
    pub preconditions: Option<String>,
    pub steps: Vec<Step>,
    pub expected_result: Option<String>,
}

impl LinkedCase {
    /// The same case among those of the project.
    pub(super) fn among<'a>(&self, in_project: &'a [Case]) -> Option<&'a Case> {
        in_project.iter().find(|case| Some(&case.path) == self.path.as_ref())
    }

    pub(super) fn is_called(&self, title: &str) -> bool {
        self.tracker_title.iter().chain([&self.title]).any(|own| is_same(own, title))
    }

    /// What somebody wrote in the tracker outranks a proposal of the same title.
    pub(super) fn copy_text_to(self, case: &mut Case) {
        let actions = |steps: &[Step]| markdown::join(steps.iter().map(|step| &step.action));
        if !self.steps.is_empty() && !is_same(&actions(&self.steps), &actions(&case.steps)) {
            case.steps = self.steps;
            case.preconditions = self.preconditions;
            case.expected_result = self.expected_result;
            case.tags.retain(|tag| tag != DRAFT_TAG && tag != MODEL_TAG);
        }
    }
}

/// Letter case, spacing and a full stop make no other text.
pub fn is_same(a: &str, b: &str) -> bool {
    let plain = |text: &str| text::one_line(text).trim_end_matches('.').to_lowercase();
    plain(a).nfc().eq(plain(b).nfc())
}

impl Story {
    fn covered_by(&self, case: &Case) -> Vec<String> {
        let item = format!("{}/", self.item.id);
        let means = |name: &String, criterion: &Criterion| {
            let Some(id) = name.strip_prefix(&item) else { return false };
            match case.custom.get(WORDING).and_then(|wording| wording[id].as_str()) {
                Some(text) => is_same(text, &criterion.text),
                None => criterion.answers_to(id),
            }
        };
        let covered = self
            .criteria
            .iter()
            .filter(|criterion| case.criteria.iter().any(|name| means(name, criterion)));
        covered.map(|criterion| criterion.id.clone()).collect()
    }

    pub fn uncovered<'a>(&self, by: impl IntoIterator<Item = &'a LinkedCase>) -> Vec<Criterion> {
        let covered = Vec::from_iter(by.into_iter().flat_map(|case| &case.criteria));
        self.criteria
            .iter()
            .filter(|criterion| !covered.contains(&&criterion.id))
            .cloned()
            .collect()
    }

    pub(super) fn listed(&self, case: Case, tracker_case: Option<Link>) -> LinkedCase {
        let path = text::non_blank(&case.path);
        LinkedCase {
            test_id: path.is_some().then(|| case.key.to_string()),
            path,
            tracker_case,
            tracker_title: None,
            is_draft: case.tags.iter().any(|tag| tag == DRAFT_TAG),
            criteria: self.covered_by(&case),
            title: case.title,
            preconditions: case.preconditions,
            steps: case.steps,
            expected_result: case.expected_result,
        }
    }
}

/// Lists the project's cases first. A case that is in both places is listed once.
pub fn linked_cases(ws: &Workspace, story: &Story) -> Result<Vec<LinkedCase>> {
    let mut remote = story.remote_cases()?;
    cases::refresh(ws)?;

    let mut all = Vec::new();
    for case in cases::related_to(ws, &story.item.id)? {
        let by_id =
            remote.iter().position(|other| RemoteCase::id_of(&case) == Some(&other.link.id));
        let by_title = || remote.iter().position(|other| is_same(&other.case.title, &case.title));
        let place = by_id.or_else(by_title);
        let mut listed = story.listed(case, None);
        if let Some(index) = place {
            let same = remote.remove(index);
            listed.tracker_case = Some(same.link);
            listed.tracker_title = Some(same.case.title);
        }
        all.push(listed);
    }
    all.extend(remote.into_iter().map(|other| story.listed(other.case, Some(other.link))));
    Ok(all)
}

/// What a write did with one case.
#[derive(Debug, Clone, Serialize)]
pub struct Written {
    pub outcome: Outcome,
    pub title: String,
    pub test_id: Option<String>,
    pub path: Option<String>,
    pub tracker_case: Option<Link>,
}

impl Written {
    pub(super) fn of(outcome: Outcome, listed: LinkedCase) -> Self {
        let LinkedCase { title, test_id, path, tracker_case, .. } = listed;
        Self { outcome, title, test_id, path, tracker_case }
    }
}
