//! Reads what the runtime sends, as assets/healing/runtime/types.d.ts declares it.

use std::path::Path;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::base::project::Project;
use crate::base::workspace::Workspace;
use crate::healing::advice::{self, Advice, Problem, Usage};
use crate::healing::fingerprints;
use crate::healing::locator::Locator;
use crate::healing::page::{NodeId, Page, Snapshot};
use crate::healing::source::{Frame, Sources};
use crate::healing::suggestion::Test;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    Failed,
    Skipped,
}

/// One attempt at one test.
#[derive(Deserialize)]
pub struct Report {
    pub test: Test,
    pub outcome: Outcome,
    pub at_ms: i64,
    pub(super) sightings: Vec<Sighting>,
    pub(super) misses: Vec<Miss>,
    pub(super) responses: Vec<Response>,
    pub(super) looks: Vec<Shot>,
}

#[derive(Deserialize)]
pub(super) struct Sighting {
    /// This is the selector of the whole chain.
    pub selector: String,
    pub call: Frame,
    pub page: String,
    pub snapshot: Snapshot,
}

#[derive(Deserialize)]
pub struct Question {
    #[serde(flatten)]
    at: Sighting,
    /// This is the link that finds nothing.
    own: String,
    usage: Usage,
}

#[derive(Serialize)]
pub struct Answer {
    node: Option<NodeId>,
    selectors: Vec<String>,
    must_fail: bool,
}

#[derive(Deserialize)]
pub(super) struct Miss {
    pub question: Question,
    pub chosen: Option<String>,
    pub was_used: bool,
    pub screenshot: Option<String>,
    pub outline: Option<[f32; 4]>,
}

#[derive(Deserialize)]
pub(super) struct Response {
    pub request: String,
    pub ms: u32,
}

#[derive(Deserialize)]
pub(super) struct Shot {
    pub selector: String,
    pub page: String,
    pub setup: String,
    pub image: String,
}

impl Report {
    /// Makes its paths start from the project's root, so that they hold in another checkout.
    pub(super) fn within(mut self, project: &Project) -> Self {
        for path in [&mut self.test.file, &mut self.test.dir] {
            *path = project.relative(Path::new(path));
        }
        self
    }
}

impl Sighting {
    pub fn key(&self, project: &Project) -> ContentHash {
        fingerprints::key(&self.selector, &project.relative(&self.call.file))
    }
}

impl Question {
    pub(super) fn advice(
        self,
        db: &Connection,
        project: &Project,
        sources: &mut Sources<'_>,
    ) -> Result<Advice> {
        let (locator, described) = Locator::parse(&self.own).split_intent();
        let (origin, written) = sources.origin(&self.at.call, &locator);
        let fingerprint = fingerprints::find(db, self.at.key(project), &self.at.page)?;
        let intent = described.or(written);
        let address = self.at.page;
        let problem = Problem { locator, intent, origin, address, usage: self.usage, fingerprint };
        advice::advise(db, sources, &Page::new(self.at.snapshot)?, problem)
    }
}

/// Returns what a waiting test should try. It changes nothing: the test's report comes later.
pub fn answer(ws: &Workspace, question: Question) -> Result<Answer> {
    let project = ws.project();
    let advice = ws.store().read(|db| question.advice(db, project, &mut Sources::new(project)))?;
    let (node, offers) = advice.choice.unzip();
    let selector = |offer: &Locator| offer.selector(&advice.broken.test_id_attribute);
    Ok(Answer {
        node,
        must_fail: advice.must_fail,
        selectors: offers.iter().flatten().map(selector).collect(),
    })
}
