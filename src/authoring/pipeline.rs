//! From a work item to cases, a feature and code, without an agent. Each step does only what is
//! missing, so it can be run again.

use serde::Serialize;

use super::attach::{AttachOptions, Attached, attach_feature, feature_path};
use super::automation::{Automated, Automation, CapturedPages};
use super::creation::{Created, Target, create_cases};
use super::linking::linked_cases;
use super::proposal::MODEL_TAG;
use super::{Story, drafts, prompts, sending};
use crate::base::error::{Result, refuse};
use crate::base::project::files::{self, MIB};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::llm::Model;
use crate::trackers::{ItemRef, Outcome, WorkItem};

#[derive(Default)]
pub struct Options {
    pub target: Target,
    pub is_without_model: bool,
    /// Without it, no code is written.
    pub automation: Option<Automation>,
}

#[derive(Serialize)]
pub struct Authored {
    pub item: WorkItem,
    /// Without one, the cases are drafts, and a feature is drafted only to make code from.
    pub model: Option<String>,
    #[serde(flatten)]
    pub created: Created,
    pub feature: Option<Attached>,
    pub code: Option<Automated>,
}

impl Authored {
    pub fn headline(&self) -> String {
        let new = self.created.cases.iter().filter(|case| case.outcome == Outcome::Created).count();
        let noun = if self.model.is_some() { "new case" } else { "new draft" };
        format!(
            "{} {}: {}",
            self.item.id,
            text::one_line(&self.item.title),
            text::counted(new, noun)
        )
    }
}

struct Work<'a> {
    ws: &'a Workspace,
    story: Story,
    model: Option<Model>,
    target: &'a Target,
}

pub fn author(ws: &Workspace, item: &ItemRef, options: &Options) -> Result<Authored> {
    let model = Model::configured(ws.project()).filter(|_| !options.is_without_model);
    let work = Work { ws, story: Story::fetch(ws, item)?, model, target: &options.target };
    work.target.check(&work.story)?;

    let pages = match &options.automation {
        Some(automation) => Some(automation.capture_pages(ws.project())?),
        None => None,
    };

    let mut created = work.write_cases()?;
    if !work.target.is_local {
        created.cases.extend(sending::send_unsent(ws, &work.story, &mut created.warnings)?);
    }

    let mut feature = None;
    let mut code = None;
    if let Some(gherkin) = work.gherkin(pages.as_ref())? {
        let attaching = AttachOptions { may_replace: false, is_local: work.target.is_local };
        feature = Some(attach_feature(ws, &work.story, &gherkin, attaching)?);
        if let Some(pages) = pages {
            code = Some(pages.write_code(ws.project(), gherkin)?);
        }
    }

    let model = work.model.map(|model| model.name().into());
    Ok(Authored { item: work.story.item, model, created, feature, code })
}

impl Work<'_> {
    /// Writes cases for the criteria that have none. With a model, a draft does not count as one.
    fn write_cases(&self) -> Result<Created> {
        let Self { ws, story, model, target } = self;
        let linked = linked_cases(ws, story)?;
        let counted =
            Vec::from_iter(linked.iter().filter(|case| model.is_none() || !case.is_draft));
        let wanted = story.uncovered(counted.iter().copied());
        let proposals = match model {
            _ if wanted.is_empty() && !counted.is_empty() => Vec::new(),
            Some(model) => {
                let mut cases = prompts::cases(model, story, &wanted, &linked)?;
                // Asked twice, a model words the same case anew.
                let is_wanted =
                    |id: &String| wanted.iter().any(|criterion| criterion.answers_to(id));
                cases.retain(|case| counted.is_empty() || case.criteria.iter().any(is_wanted));
                cases.iter_mut().for_each(|case| case.tags.push(MODEL_TAG.into()));
                cases
            }
            None if wanted.is_empty() => refuse!(
                InvalidParams,
                "{} has no acceptance criteria to draft from; list them under a heading \
                 `Acceptance criteria`, or configure a model",
                story.item.id
            ),
            None => {
                let here = linked.iter().filter(|case| case.path.is_some());
                drafts::drafts(&wanted, here.map(|case| case.title.clone()).collect())
            }
        };
        create_cases(ws, story, &proposals, target, &|| true)
    }

    /// A feature that is there already is kept, since a person may have edited it.
    fn gherkin(&self, pages: Option<&CapturedPages<'_>>) -> Result<Option<String>> {
        let Self { ws, story, model, .. } = self;
        let path = feature_path(ws.project(), story)?;
        let content = match (model, pages.and_then(|pages| pages.first_page.as_deref())) {
            (None, None) => return Ok(None),
            _ if path.exists() => files::read_text(&path, MIB),
            (None, Some(page)) => drafts::feature(story, page),
            (Some(model), _) => {
                let linked = linked_cases(ws, story)?;
                let finished = Vec::from_iter(linked.iter().filter(|case| !case.is_draft));
                prompts::feature(model, story, &finished, pages.map(|pages| &pages.maps))
            }
        };
        content.map(Some)
    }
}
