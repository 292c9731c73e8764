//! A work item that tests can be written for, with its tracker.

use std::rc::Rc;

use unicode_normalization::UnicodeNormalization;

use super::criteria::{self, Criterion};
use super::hints::{self, CaseRange, Hint};
use crate::error::{Code, Result, refuse};
use crate::project::secrets::Secrets;
use crate::trackers::{self, ItemKind, ItemRef, RemoteCase, Service, Tracker, WorkItem};
use crate::workspace::Workspace;

const MAX_SLUG_BYTES: usize = 60;

pub struct Story {
    pub item: WorkItem,
    pub criteria: Vec<Criterion>,
    pub(super) tracker: Rc<dyn Tracker>,
    secrets: Rc<Secrets>,
}

impl Story {
    pub fn named(ws: &Workspace, typed: &str) -> Result<Self> {
        Self::fetch(ws, &ItemRef::resolve(ws.project(), typed)?)
    }

    pub fn fetch(ws: &Workspace, reference: &ItemRef) -> Result<Self> {
        let tracker = trackers::open(ws, reference.service)?;
        let item = tracker.item(&reference.id)?;
        let id = &item.id;
        match item.kind {
            ItemKind::Epic => refuse!(
                EpicNotSupported,
                "{id} is an epic, which is too wide to test; name a feature, story or bug under it"
            ),
            ItemKind::TestCase => {
                refuse!(InvalidParams, "{id} is a test; name the item that it tests")
            }
            _ => Ok(Self::of(item, tracker.into(), Secrets::of(ws.project()).into())),
        }
    }

    /// Its words go into cases and to a model, so a secret among them is hidden. Pasted
    /// spaces and accents become the usual ones.
    fn of(mut item: WorkItem, tracker: Rc<dyn Tracker>, secrets: Rc<Secrets>) -> Self {
        let texts = [&mut item.title, &mut item.description].into_iter();
        for text in texts.chain(&mut item.criteria_field) {
            *text = secrets.hide(text).replace('\u{a0}', " ").nfc().collect();
        }
        Self { criteria: criteria::of(&item), item, tracker, secrets }
    }

    /// Its cases in the tracker, with secrets hidden as in its own text.
    pub(super) fn remote_cases(&self) -> Result<Vec<RemoteCase>> {
        let mut all = self.tracker.linked_cases(&self.item)?;
        for RemoteCase { case, .. } in &mut all {
            let steps = case
                .steps
                .iter_mut()
                .flat_map(|it| [&mut it.action].into_iter().chain(&mut it.expected));
            let prose = case.preconditions.iter_mut().chain(&mut case.expected_result);
            for text in steps.chain(prose).chain([&mut case.title]) {
                *text = self.secrets.hide(text).into();
            }
        }
        Ok(all)
    }

    pub(super) fn check_no_secret(&self, name: &str, content: &str) -> Result<()> {
        if self.secrets.hide(content) != content {
            refuse!(
                NotAllowed,
                "{name} holds a secret variable's value; name the variable instead"
            );
        }
        Ok(())
    }

    /// A feature's cases usually belong to its stories, so a person has to want them here.
    pub fn needs_confirmation(&self) -> bool {
        self.item.kind == ItemKind::Feature
    }

    /// Its stories and bugs.
    pub fn children(&self) -> Result<Vec<Self>> {
        let children = self.tracker.children(&self.item)?.into_iter();
        let testable = children.filter(|it| matches!(it.kind, ItemKind::Story | ItemKind::Bug));
        let story = |item| Self::of(item, self.tracker.clone(), self.secrets.clone());
        Ok(testable.map(story).collect())
    }

    /// `None` also if it is deleted, or hidden from this user.
    pub fn parent(&self) -> Result<Option<WorkItem>> {
        match self.item.parent.as_deref().map(|id| self.tracker.item(id)).transpose() {
            Err(gone) if gone.code == Code::WorkItemNotFound => Ok(None),
            parent => {
                Ok(parent?.map(|it| Self::of(it, self.tracker.clone(), self.secrets.clone()).item))
            }
        }
    }

    pub fn hints(&self) -> Vec<Hint> {
        let WorkItem { title, description, criteria_field, .. } = &self.item;
        hints::of(&[title, description, criteria_field.as_deref().unwrap_or_default()].join("\n"))
    }

    pub fn case_range(&self) -> Option<CaseRange> {
        CaseRange::of(self.item.story_points?)
    }

    /// `pay-by-card`
    pub fn slug(&self) -> String {
        let slug = kebab(&self.item.title).to_lowercase();
        let slug = slug[..slug.floor_char_boundary(MAX_SLUG_BYTES)].trim_end_matches('-');
        if slug.is_empty() { "item".into() } else { slug.into() }
    }

    pub fn feature_name(&self) -> String {
        let is_in_azure = self.item.tracker == Service::Azure;
        let id = self.item.id.strip_prefix("AB#").filter(|_| is_in_azure).unwrap_or(&self.item.id);
        format!("{}_{}_regression.feature", kebab(id), self.slug())
    }
}

fn kebab(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    Vec::from_iter(words).join("-")
}
