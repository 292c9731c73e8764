//! Puts what a step showed on the attempt.

use super::application::without_query;
use super::browser::Browser;
use super::script::{Script, hide_typed};
use crate::base::actor::Actor;
use crate::base::blobs;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::runs::{
    self, Attempt, AttemptRef, Change, EntryId, Evidence, Observation, Outcome, PageError, Run,
    Transaction, access,
};

const RESULTS_SEARCHED: u32 = 20;

pub struct Proof {
    pub observation: Observation,
    pub picture: Option<Evidence>,
}

/// The attempt in which this case last passed, in another run.
pub fn last_pass(ws: &Workspace, run: &Run, entry: EntryId) -> Result<Option<Attempt>> {
    let entry = run.entry(entry);
    let past = access::results_elsewhere(ws, run.id, entry, RESULTS_SEARCHED)?;
    let Some(pass) = past.iter().find(|result| result.outcome == Outcome::Passed) else {
        return Ok(None);
    };
    let earlier = runs::load(ws, pass.run)?;
    let is_same = |&id: &EntryId| {
        earlier.entry(id).key == entry.key && earlier.entry(id).variant() == pass.variant
    };
    Ok(earlier.ids().find(is_same).map(|id| earlier.state(id).latest.clone()))
}

/// Ids and times make the same error read differently on each run.
pub fn without_digits(error: &str) -> String {
    let (request, status) = error.split_at(error.rfind(" answered ").unwrap_or(error.len()));
    lazy_regex::regex_replace_all!(r"[\w-]*\d[\w-]*", request, "#").into_owned() + status
}

impl Proof {
    /// Takes the picture, and the errors since the last step. `is_visible` is false where the
    /// browser would not answer.
    pub fn take(
        ws: &Workspace,
        browser: &Browser,
        script: &Script,
        step: usize,
        last_pass: Option<&Attempt>,
        is_visible: bool,
    ) -> Result<Self> {
        let picture = is_visible.then(|| browser.picture()).flatten();
        let picture = picture
            .map(|jpeg| blobs::from_bytes(ws, &format!("step-{step}.jpg"), &jpeg))
            .transpose()?;
        let url = is_visible.then(|| browser.url().ok()).flatten();
        let address = url.map(|url| without_query(&script.application.relative(&url)).to_owned());

        let known = last_pass.into_iter().flat_map(|pass| &pass.observations);
        let known: Vec<_> = known
            .flat_map(|seen| &seen.observation.errors)
            .map(|error| without_digits(&error.text))
            .collect();
        let errors = std::mem::take(&mut browser.tracker().errors).into_iter();
        let errors = errors
            .map(|text| PageError { is_new: !known.contains(&without_digits(&text)), text })
            .collect();
        Ok(Self { observation: Observation { address, errors, ..Observation::default() }, picture })
    }

    pub fn hide(&mut self, typed_secrets: &[String]) {
        for words in self.observation.words_mut() {
            *words = hide_typed(words, typed_secrets);
        }
    }

    pub fn record(
        self,
        tx: &mut Transaction<'_>,
        actor: &Actor,
        target: AttemptRef,
        step: usize,
    ) -> Result<()> {
        if let Some(evidence) = self.picture {
            tx.apply(actor, Change::Attach { target, step: Some(step), evidence })?;
        }
        tx.apply(actor, Change::Observe { target, step, observation: self.observation }).map(drop)
    }
}
