//! Adding the cases that an item lacks, to the project and to the item's tracker.

use serde::Serialize;

use super::criteria::Criterion;
use super::linking::{LinkedCase, Written, linked_cases};
use super::proposal::Proposal;
use super::sending;
use super::story::Story;
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, Case};
use crate::trackers::{self, Link, Outcome, RemoteCase};

const MAX_CASES: usize = 100;

#[derive(Debug, Clone, Default)]
pub struct Target {
    /// Without it, the suite is that of the item's other cases, or else one named after the item.
    pub suite: Option<String>,
    /// A person has confirmed that the cases are for a feature itself.
    pub is_confirmed: bool,
    /// Nothing is written to the tracker.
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
        self.suite.as_deref().map_or(Ok(()), cases::suites::check_name)
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Created {
    pub cases: Vec<Written>,
    pub uncovered_criteria: Vec<Criterion>,
    pub warnings: Vec<String>,
}

struct Writer<'a> {
    ws: &'a Workspace,
    story: &'a Story,
    suite: String,
    is_local: bool,
    /// The item's cases that the project had at the start.
    in_project: Vec<Case>,
    warnings: Vec<String>,
}

impl Writer<'_> {
    fn write_file(&self, mut case: Case, link: Option<Link>) -> Result<LinkedCase> {
        case.key.suite = self.suite.as_str().into();
        if let Some(link) = &link {
            case.custom.insert(RemoteCase::FIELD.into(), link.id.as_str().into());
        }
        Ok(self.story.listed(cases::add(self.ws, case)?, link))
    }

    fn add(&self, case: Case) -> Result<LinkedCase> {
        let story = self.story;
        let link = if self.is_local { None } else { story.tracker.add_case(&story.item, &case)? };
        self.write_file(case, link)
    }

    /// Puts a case that the item has already in whichever of the two places lacks it.
    fn complete(&mut self, mut known: LinkedCase, mut case: Case) -> Result<(Outcome, LinkedCase)> {
        if known.path.is_none() {
            let link = known.tracker_case.clone();
            known.copy_text_to(&mut case);
            return Ok((Outcome::Existing, self.write_file(case, link)?));
        }
        if known.tracker_case.is_some() || self.is_local {
            return Ok((Outcome::Existing, known));
        }

        if let Some(own) = known.among(&self.in_project) {
            known.tracker_case = sending::send(self.ws, self.story, own, &mut self.warnings)?;
        }
        let outcome =
            if known.tracker_case.is_some() { Outcome::Created } else { Outcome::Existing };
        Ok((outcome, known))
    }
}

/// The suite of the first case that is in the project.
fn usual_suite(linked: &[LinkedCase]) -> Option<String> {
    let (suite, _) = linked.iter().find_map(|case| case.test_id.as_ref()?.rsplit_once('/'))?;
    Some(suite.to_owned())
}

fn count_warning(story: &Story, count: usize) -> Option<String> {
    let range = story.case_range()?;
    if (range.min..=range.max).contains(&count) {
        return None;
    }
    let has = text::counted(count, "case");
    Some(format!(
        "{} has {has}; {} to {} are usual for its story points",
        story.item.id, range.min, range.max
    ))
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
    let new: Vec<_> =
        proposals.iter().map(|proposal| story.case_from(proposal)).collect::<Result<_>>()?;

    let _turn = trackers::take_turn(ws)?;
    let mut linked = linked_cases(ws, story)?;
    let suite = target.suite.clone().or_else(|| usual_suite(&linked));
    let mut writer = Writer {
        ws,
        story,
        suite: suite.unwrap_or_else(|| story.slug()),
        is_local: target.is_local,
        in_project: cases::related_to(ws, &story.item.id)?,
        warnings: Vec::new(),
    };

    let mut written = Vec::new();
    for case in new {
        if !go_on() {
            refuse!(ExecutionInterrupted, "cancelled; the cases written so far are kept");
        }
        let (outcome, listed) = match linked.iter().position(|known| known.is_called(&case.title)) {
            Some(index) => writer.complete(linked.remove(index), case)?,
            None => (Outcome::Created, writer.add(case)?),
        };
        written.push(Written::of(outcome, listed.clone()));
        linked.push(listed);
    }

    let mut warnings = writer.warnings;
    warnings.extend(count_warning(story, linked.len()));
    Ok(Created { cases: written, uncovered_criteria: story.uncovered(&linked), warnings })
}
