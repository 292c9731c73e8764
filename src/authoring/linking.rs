//! An item's cases, in the project and in its tracker: listing them, and adding those it lacks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{Criterion, Story, twins};
use crate::cases::{self, Case, Priority, Step};
use crate::error::{Result, refuse};
use crate::trackers::{self, Link, MAX_TITLE_CHARS, Outcome, RemoteCase};
use crate::workspace::Workspace;
use crate::{markdown, text};

pub const DRAFT_TAG: &str = "draft";
pub const MODEL_TAG: &str = "generated";
/// Under `custom`: the criteria as they read when the case was written. Their numbers shift.
pub const WORDING: &str = "criteria_text";
const MAX_CASES: usize = 100;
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
    fn is_called(&self, title: &str) -> bool {
        self.tracker_title.iter().chain([&self.title]).any(|own| is_same(own, title))
    }

    /// What somebody wrote in the tracker outranks a proposal of the same title.
    fn lend_text_to(self, case: &mut Case) {
        let actions = |steps: &[Step]| markdown::join(steps.iter().map(|step| &step.action));
        if !self.steps.is_empty() && !is_same(&actions(&self.steps), &actions(&case.steps)) {
            (case.steps, case.preconditions) = (self.steps, self.preconditions);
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
        let covered =
            self.criteria.iter().filter(|it| case.criteria.iter().any(|name| means(name, it)));
        covered.map(|criterion| criterion.id.clone()).collect()
    }

    pub fn uncovered<'a>(&self, by: impl IntoIterator<Item = &'a LinkedCase>) -> Vec<Criterion> {
        let covered = Vec::from_iter(by.into_iter().flat_map(|case| &case.criteria));
        self.criteria.iter().filter(|it| !covered.contains(&&it.id)).cloned().collect()
    }

    fn listed(&self, case: Case, tracker_case: Option<Link>) -> LinkedCase {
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

    pub(super) fn case_from(&self, proposal: &Proposal) -> Result<Case> {
        let steps =
            proposal.steps.iter().flat_map(|it| [&it.action].into_iter().chain(&it.expected));
        let prose = proposal.preconditions.iter().chain(&proposal.expected_result);
        let mut texts = steps.chain(prose).chain(&proposal.tags).chain([&proposal.title]);
        texts.try_for_each(|text| self.check_no_secret("a case", text))?;
        let title = text::one_line(&proposal.title);
        let name = text::shortened(&title, 40);
        if title.is_empty() || title.chars().count() > MAX_TITLE_CHARS {
            refuse!(
                InvalidParams,
                "`{name}`: give the case a title of 1 to {MAX_TITLE_CHARS} characters"
            );
        }
        if proposal.steps.is_empty() || proposal.steps.iter().any(|it| it.action.trim().is_empty())
        {
            refuse!(InvalidParams, "`{name}`: give the case steps, each with an action");
        }
        if serde_json::to_vec(proposal).is_ok_and(|json| json.len() > MAX_CASE_BYTES) {
            refuse!(LimitExceeded, "`{name}` is longer than {MAX_CASE_BYTES} bytes; split it");
        }
        let Some(priority) = Priority::from_name(proposal.priority.as_deref().unwrap_or("medium"))
        else {
            refuse!(InvalidParams, "`{name}`: a priority is high, medium or low");
        };
        let prose = |text: &Option<String>| {
            text.as_ref().and_then(|it| text::non_blank(text::printable(it)))
        };
        let step = |step: &ProposedStep| Step {
            action: text::printable(step.action.trim()).into(),
            expected: prose(&step.expected),
            shared: None,
        };
        let mut case = Case {
            title,
            priority,
            steps: proposal.steps.iter().map(step).collect(),
            preconditions: prose(&proposal.preconditions),
            expected_result: prose(&proposal.expected_result),
            tags: proposal.tags.clone(),
            related_work_items: vec![self.item.id.clone()],
            ..Case::default()
        };
        for typed in &proposal.criteria {
            let Some(Criterion { id, text }) = self.criteria.iter().find(|it| it.answers_to(typed))
            else {
                let has = text::counted(self.criteria.len(), "numbered acceptance criterion");
                let has = has.replace("criterions", "criteria");
                refuse!(
                    InvalidParams,
                    "`{name}`: there is no `{typed}`; {} has {has}",
                    self.item.id
                );
            };
            case.criteria.push(format!("{}/{id}", self.item.id));
            case.custom.entry(WORDING).or_insert_with(|| serde_json::json!({}))[id] =
                text.as_str().into();
        }
        Ok(case)
    }
}

/// The project's first. A case that is in both places is listed once.
pub fn linked_cases(ws: &Workspace, story: &Story) -> Result<Vec<LinkedCase>> {
    let mut remote = story.remote_cases()?;
    cases::refresh(ws)?;
    let mut all = Vec::new();
    for case in cases::related_to(ws, &story.item.id)? {
        let by_id = remote.iter().position(|it| RemoteCase::id_of(&case) == Some(&it.link.id));
        let twin =
            by_id.or_else(|| remote.iter().position(|it| is_same(&it.case.title, &case.title)));
        let twin = twin.map(|index| remote.remove(index));
        let (link, tracker_title) = twin.map(|it| (it.link, it.case.title)).unzip();
        all.push(LinkedCase { tracker_title, ..story.listed(case, link) });
    }
    all.extend(remote.into_iter().map(|it| story.listed(it.case, Some(it.link))));
    Ok(all)
}

#[derive(Debug, Clone, Default)]
pub struct Target {
    /// Unset, that of the item's other cases, else one named after the item.
    pub suite: Option<String>,
    /// That the cases are wanted on a feature.
    pub is_confirmed: bool,
    /// Writes nothing to the tracker.
    pub is_local: bool,
}

impl Target {
    pub(super) fn check(&self, story: &Story) -> Result<()> {
        if story.needs_confirmation() && !self.is_confirmed {
            refuse!(
                ConfirmationRequired,
                "{} is a feature, whose cases usually belong to its stories; name one of those, or \
                 confirm that the cases are for the feature itself",
                story.item.id
            );
        }
        self.suite.as_deref().map_or(Ok(()), cases::check_suite_name)
    }
}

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

#[derive(Debug, Clone, Serialize)]
pub struct Created {
    pub cases: Vec<Written>,
    pub uncovered_criteria: Vec<Criterion>,
    pub warnings: Vec<String>,
}

fn write(
    ws: &Workspace,
    story: &Story,
    mut case: Case,
    suite: &str,
    twin: Option<Link>,
) -> Result<LinkedCase> {
    case.key.suite = suite.into();
    case.custom.extend(twin.iter().map(|it| (RemoteCase::FIELD.into(), it.id.as_str().into())));
    Ok(story.listed(cases::add(ws, case)?, twin))
}

/// Nothing is written unless every proposal is sound. A title that the item has already is not
/// added again, so a call that broke off can be repeated. `go_on` is asked before each case.
pub fn create_cases(
    ws: &Workspace,
    story: &Story,
    proposals: &[Proposal],
    target: &Target,
    go_on: &dyn Fn() -> bool,
) -> Result<Created> {
    target.check(story)?;
    if proposals.len() > MAX_CASES {
        refuse!(LimitExceeded, "at most {MAX_CASES} cases are added at a time; split the list");
    }
    let new: Vec<_> = proposals.iter().map(|it| story.case_from(it)).collect::<Result<_>>()?;
    let _turn = trackers::take_turn(ws)?;
    let (mut linked, mut written, mut warnings) = (linked_cases(ws, story)?, vec![], vec![]);
    let usual = linked.iter().find_map(|it| Some(it.test_id.as_ref()?.rsplit_once('/')?.0.into()));
    let suite = target.suite.clone().or(usual).unwrap_or_else(|| story.slug());
    for mut case in new {
        if !go_on() {
            refuse!(ExecutionInterrupted, "cancelled; the cases written so far are kept");
        }
        let known = linked.iter().position(|it| it.is_called(&case.title));
        let known = known.map(|index| linked.remove(index));
        let twin = known.as_ref().and_then(|it| it.tracker_case.clone());
        let (listed, is_new) = match known {
            Some(known) if known.path.is_some() && (twin.is_some() || target.is_local) => {
                (known, false)
            }
            Some(known) if known.path.is_some() => {
                let twin = match twins::load(ws, story, &known)? {
                    Some(case) => twins::send(ws, story, &case, &mut warnings)?,
                    None => None,
                };
                (LinkedCase { tracker_case: twin.clone(), ..known }, twin.is_some())
            }
            Some(known) => {
                known.lend_text_to(&mut case);
                (write(ws, story, case, &suite, twin)?, false)
            }
            None => {
                let sent = (!target.is_local).then(|| story.tracker.add_case(&story.item, &case));
                (write(ws, story, case, &suite, sent.transpose()?.flatten())?, true)
            }
        };
        let outcome = if is_new { Outcome::Created } else { Outcome::Existing };
        written.push(Written::of(outcome, listed.clone()));
        linked.push(listed);
    }
    let range = story.case_range().filter(|it| !(it.min..=it.max).contains(&linked.len()));
    warnings.extend(range.map(|it| {
        let has = text::counted(linked.len(), "case");
        format!(
            "{} has {has}; {} to {} are usual for its story points",
            story.item.id, it.min, it.max
        )
    }));
    Ok(Created { cases: written, uncovered_criteria: story.uncovered(&linked), warnings })
}
