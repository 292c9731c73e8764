//! A work item that tests can be written for, with its tracker.

use std::rc::Rc;

use unicode_normalization::UnicodeNormalization;

use super::criteria::{self, Criterion};
use super::hints::{self, CaseRange, Hint};
use crate::base::error::{Code, Result, refuse};
use crate::base::project::secrets::Secrets;
use crate::base::workspace::Workspace;
use crate::trackers::{self, ItemKind, ItemRef, RemoteCase, Service, Tracker, WorkItem};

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

    /// The item's words go into cases and to a model, so a secret among them is hidden. Pasted
    /// spaces and accents become the usual ones.
    fn of(mut item: WorkItem, tracker: Rc<dyn Tracker>, secrets: Rc<Secrets>) -> Self {
        let texts = [&mut item.title, &mut item.description].into_iter();
        for text in texts.chain(&mut item.criteria_field) {
            *text = secrets.hide(text).replace('\u{a0}', " ").nfc().collect();
        }
        Self { criteria: criteria::of(&item), item, tracker, secrets }
    }

    /// The item's cases in the tracker, with secrets hidden as in its own text.
    pub(super) fn remote_cases(&self) -> Result<Vec<RemoteCase>> {
        let mut all = self.tracker.linked_cases(&self.item)?;
        for RemoteCase { case, .. } in &mut all {
            let steps = case
                .steps
                .iter_mut()
                .flat_map(|step| [&mut step.action].into_iter().chain(&mut step.expected));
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

    /// The stories and bugs under the item.
    pub fn children(&self) -> Result<Vec<Self>> {
        let children = self.tracker.children(&self.item)?.into_iter();
        let testable =
            children.filter(|child| matches!(child.kind, ItemKind::Story | ItemKind::Bug));
        let story = |item| Self::of(item, self.tracker.clone(), self.secrets.clone());
        Ok(testable.map(story).collect())
    }

    /// Returns `None` also if the parent is deleted, or hidden from this user.
    pub fn parent(&self) -> Result<Option<WorkItem>> {
        let Some(id) = &self.item.parent else { return Ok(None) };
        match self.tracker.item(id) {
            Ok(parent) => {
                Ok(Some(Self::of(parent, self.tracker.clone(), self.secrets.clone()).item))
            }
            Err(error) if error.code == Code::WorkItemNotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// What the author of its cases should know or ask first.
    pub fn notes(&self) -> Vec<&'static str> {
        let mut notes = Vec::new();
        if self.case_range().is_none() {
            notes.push("It has no story points, so there is no range of cases.");
        }
        if self.criteria.is_empty() {
            notes.push("No acceptance criteria were found; ask the tester for them.");
        }
        if self.needs_confirmation() {
            notes.push("It is a feature: ask whether the cases are for it or its stories.");
        }
        notes
    }

    pub fn hints(&self) -> Vec<Hint> {
        let WorkItem { title, description, criteria_field, .. } = &self.item;
        hints::of(&[title, description, criteria_field.as_deref().unwrap_or_default()].join("\n"))
    }

    pub fn case_range(&self) -> Option<CaseRange> {
        CaseRange::of(self.item.story_points?)
    }

    /// The title as a name for files, like `pay-by-card`.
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
