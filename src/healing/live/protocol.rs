//! Reads what the runtime sends, as assets/healing/runtime/types.d.ts declares it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::error::{Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::project::Project;
use crate::base::workspace::Workspace;
use crate::healing::advice::{self, Advice, Case};
use crate::healing::fingerprints;
use crate::healing::locator::Locator;
use crate::healing::page::{Node, NodeId, Page, Snapshot};
use crate::healing::purpose::Purpose;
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

/// Where a locator was used.
#[derive(Deserialize)]
pub(super) struct Place {
    /// This is the selector of the whole chain.
    pub selector: String,
    pub call: Frame,
    pub page: String,
}

#[derive(Deserialize)]
pub(super) struct Sighting {
    #[serde(flatten)]
    pub place: Place,
    pub snapshot: Snapshot,
    pub key: String,
    pub name: String,
    pub is_list: bool,
    pub was_prompt: bool,
    pub picture: Option<Picture>,
}

#[derive(Deserialize)]
pub(super) struct Picture {
    /// This is a PNG in base64.
    pub image: String,
    pub outline: Option<[f32; 4]>,
}

#[derive(Deserialize)]
pub struct Question {
    #[serde(flatten)]
    place: Place,
    /// This is the link of the chain that is in question.
    own: String,
    purpose: Purpose,
    snapshot: Snapshot,
    /// These are the snapshot's nodes with what the test has typed, if that shows on the page.
    unmasked: Option<Vec<Node>>,
    found: Vec<NodeId>,
    build: Option<String>,
}

#[derive(Serialize)]
pub struct Answer {
    /// The first selector that finds exactly these nodes in the browser is the one to use.
    nodes: Vec<NodeId>,
    selectors: Vec<String>,
    heals: bool,
    is_known: bool,
    /// The heal is sure, and the recorded element never had to be waited for.
    is_plain: bool,
    /// The runtime hands this back with the test's report.
    advice: Advice,
}

#[derive(Deserialize)]
pub(super) struct Miss {
    pub advice: Advice,
    pub call: Frame,
    pub purpose: Purpose,
    pub snapshot: Snapshot,
    /// This is the position of the selector that the browser has confirmed.
    pub chosen: Option<usize>,
    pub was_used: bool,
    pub picture: Option<Picture>,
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

impl Place {
    pub fn key(&self, project: &Project) -> ContentHash {
        fingerprints::key(&self.selector, &project.relative(&self.call.file))
    }
}

/// Returns what a waiting test should try, or `None` if nothing is wrong. It changes nothing: the
/// test's report comes later.
pub fn answer(ws: &Workspace, question: Question) -> Result<Option<Answer>> {
    let Question { place, own, purpose, snapshot, unmasked, found, build } = question;
    let mut page = Page::new(snapshot)?;
    if let Some(nodes) = unmasked {
        page = page.with_unmasked(nodes)?;
    }
    if found.iter().any(|&node| node >= page.snapshot.nodes.len()) {
        refuse!(InvalidParams, "the page lacks an element that the locator is said to find");
    }

    let mut sources = Sources::new(ws.project());
    let (locator, described) = Locator::parse(&own).split_intent();
    let (origin, written) = sources.origin(&place.call, &locator);
    let key = place.key(ws.project());
    let fingerprint = ws.store().read(|db| fingerprints::find(db, key, &place.page))?;
    let was_prompt = fingerprint.as_ref().is_some_and(|fingerprint| fingerprint.was_prompt);
    let intent = described.or(written);
    let call = Some(place.call);
    let case = Case {
        locator,
        intent,
        origin,
        call,
        address: place.page,
        build,
        purpose,
        fingerprint,
        found,
    };

    let advice = ws.store().read(|db| advice::advise(db, &mut sources, &page, &case))?;
    Ok(advice.map(|advice| Answer {
        nodes: advice.nodes.clone(),
        selectors: advice.selectors(&own),
        heals: advice.heals(),
        is_known: advice.is_known,
        is_plain: was_prompt && advice.broken.is_only_markup(),
        advice,
    }))
}
