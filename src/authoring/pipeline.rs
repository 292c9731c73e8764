//! The whole way without an agent. Each step does only what is missing, so it can be run again.

use serde::Serialize;

use super::attach::{Attached, attach_feature, feature_path};
use super::automation::{Automated, Automation, Surveyed};
use super::linking::{Created, MODEL_TAG, Target, create_cases, linked_cases};
use super::{Story, drafts, prompts, twins};
use crate::error::{Result, refuse};
use crate::model::Model;
use crate::project::files::{self, MIB};
use crate::text;
use crate::trackers::{ItemRef, Outcome, WorkItem};
use crate::workspace::Workspace;

#[derive(Default)]
pub struct Options {
    pub target: Target,
    pub is_without_model: bool,
    /// Unset, it ends with the feature.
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
        let new = self.created.cases.iter().filter(|it| it.outcome == Outcome::Created).count();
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

    let pages = options.automation.as_ref().map(|it| it.survey(ws.project())).transpose()?;

    let mut created = work.write_cases()?;
    if !work.target.is_local {
        created.cases.extend(twins::send_unsent(ws, &work.story, &mut created.warnings)?);
    }
    let gherkin = work.gherkin(pages.as_ref())?;
    let attach = |it| attach_feature(ws, &work.story, it, (false, work.target.is_local));
    let feature = gherkin.as_deref().map(attach).transpose()?;
    let code =
        pages.zip(gherkin).map(|(pages, it)| pages.write_code(ws.project(), it)).transpose()?;

    let model = work.model.map(|model| model.name().into());
    Ok(Authored { item: work.story.item, model, created, feature, code })
}

impl Work<'_> {
    /// For the criteria that have none. With a model, a draft does not count as one.
    fn write_cases(&self) -> Result<Created> {
        let Self { ws, story, model, target } = self;
        let linked = linked_cases(ws, story)?;
        let counted = Vec::from_iter(linked.iter().filter(|it| model.is_none() || !it.is_draft));
        let wanted = story.uncovered(counted.iter().copied());
        let proposals = match model {
            _ if wanted.is_empty() && !counted.is_empty() => Vec::new(),
            Some(model) => {
                let mut cases = prompts::cases(model, story, &wanted, &linked)?;
                // Asked twice, a model words the same case anew.
                let is_wanted = |id: &String| wanted.iter().any(|it| it.answers_to(id));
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
                let here = linked.iter().filter(|it| it.path.is_some());
                drafts::drafts(&wanted, here.map(|it| it.title.clone()).collect())
            }
        };
        create_cases(ws, story, &proposals, target, &|| true)
    }

    /// A feature that is there already is kept, since a person may have edited it.
    fn gherkin(&self, pages: Option<&Surveyed<'_>>) -> Result<Option<String>> {
        let Self { ws, story, model, .. } = self;
        let path = feature_path(ws.project(), story)?;
        let content = match (model, pages.and_then(|it| it.first_page.as_deref())) {
            (None, None) => return Ok(None),
            _ if path.exists() => files::read_text(&path, MIB),
            (None, Some(page)) => drafts::feature(story, page),
            (Some(model), _) => {
                let linked = linked_cases(ws, story)?;
                let finished = Vec::from_iter(linked.iter().filter(|it| !it.is_draft));
                prompts::feature(model, story, &finished, pages.map(|it| &it.maps))
            }
        };
        content.map(Some)
    }
}
