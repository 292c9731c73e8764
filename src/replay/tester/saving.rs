//! Decides what a judged step changes in its case's recording.

use std::collections::BTreeSet;

use super::transcript::Transcript;
use super::{Judged, Offer, Recorded, Window};
use crate::base::error::Result;
use crate::base::project::secrets::Secrets;
use crate::base::workspace::Workspace;
use crate::manual::runs::Outcome;
use crate::replay::acting::Stage;
use crate::replay::outline::Line;
use crate::replay::playing::Player;
use crate::replay::recording::{Elements, Part, Recording};
use crate::replay::script::{Script, hide_typed};

pub(super) struct Saving<'a> {
    pub ws: &'a Workspace,
    pub window: &'a Window,
    pub script: &'a Script,
    pub judged: &'a Judged,
    /// The page when the step began, and its address.
    pub before: (Vec<Line>, String),
}

impl Saving<'_> {
    fn has_passed(&self) -> bool {
        self.judged.outcome == Outcome::Passed
    }

    fn stage(&self, step: usize) -> Stage<'_> {
        Stage { ws: self.ws, browser: &self.window.browser, script: self.script, step }
    }

    pub fn save(&self, mut transcript: Transcript) -> Result<Recorded> {
        let Self { ws, script, judged, .. } = *self;
        let step = judged.step;
        let secrets = &self.window.typed_secrets;
        let recording = Recording::of(ws.project(), &script.case)?;
        // Passing the whole case says that the later steps were done in this one. That must not
        // spoil a recording which has them one by one.
        let last = if judged.ends_case && self.has_passed() { script.step_count() } else { step };
        let has_later_parts =
            (step + 1..=last).any(|later| script.part(&recording, later).is_some());
        let new_errors = self.take_new_errors(&recording, &mut transcript.part);
        let is_idle = transcript.part.actions.is_empty();
        let new = if has_later_parts || (is_idle && last > step) {
            None
        } else {
            self.part(&recording, transcript)?
        };
        let Some((part, elements)) = new else { return Ok(Recorded::Saved(None)) };

        let mut saved = script.save(ws, step, part, &elements, secrets)?;
        if let Some(why) = saved.manual {
            return Ok(Recorded::Manual(why));
        }
        for later in step + 1..=last {
            let empty = Part { accepted_by: Some(judged.by.name.clone()), ..Part::default() };
            saved = script.save(ws, later, empty, &elements, secrets)?;
        }
        let is_expecting = script.expectation(last).is_some();
        let lacks_check = saved.checks.is_empty() && self.has_passed() && self.window.is_visible();

        let stage = self.stage(last);
        let name = judged.run.name_of(judged.target.entry);
        let mut offer = Offer::new(&stage, name, saved, elements);
        if lacks_check && (is_expecting || last == script.step_count()) {
            offer.add_checks(&stage, &self.before, secrets);
        }
        if self.has_passed() {
            offer.add_errors(new_errors);
        }
        Ok(match offer.is_empty() {
            true if lacks_check && is_expecting => {
                Recorded::Manual("the page shows nothing that a replay could check".into())
            }
            true => Recorded::Saved(None),
            false => Recorded::Saved(Some(Box::new(offer))),
        })
    }

    /// Passing a step does not say that an error which it did not have before is harmless for good.
    fn take_new_errors(&self, recording: &Recording, part: &mut Part) -> Vec<String> {
        let earlier = self.script.part(recording, self.judged.step);
        if earlier.is_none_or(|earlier| earlier.accepted_by.is_none()) {
            return Vec::new();
        }
        let secrets = Secrets::of(self.ws.project());
        let new = part.known_errors.extract_if(.., |error| !recording.knows(error));
        let hidden = new.map(|error| hide_typed(&secrets.hide(&error), &self.window.typed_secrets));
        BTreeSet::from_iter(hidden).into_iter().collect()
    }

    /// Returns `None` where the recording is to stay as it is.
    fn part(
        &self,
        recording: &Recording,
        transcript: Transcript,
    ) -> Result<Option<(Part, Elements)>> {
        let Self { script, judged, .. } = *self;
        let Transcript { mut part, mut elements, first_url, was_replayed, .. } = transcript;
        elements.0.extend(recording.elements.0.clone());
        if judged.step == 1 {
            let start =
                script.application.relative(&first_url.unwrap_or_else(|| self.before.1.clone()));
            part.start =
                Some(script.with_placeholders(&start, 1)).filter(|start| !start.is_empty());
        }
        match script.part(recording, judged.step) {
            Some(earlier) if was_replayed && self.has_passed() => {
                let checks = earlier
                    .accepted_by
                    .as_ref()
                    .map(|_| earlier.checks.clone())
                    .unwrap_or_default();
                part = Part {
                    checks,
                    dialogs: part.dialogs,
                    known_errors: [part.known_errors, earlier.known_errors.clone()].concat(),
                    ..earlier.clone()
                };
            }
            // A step in which nothing was done here may have been done elsewhere.
            Some(_) if part.actions.is_empty() && part.manual.is_none() => return Ok(None),
            Some(earlier) if earlier.accepted_by.is_some() => {
                part.checks.clone_from(&earlier.checks)
            }
            _ => {}
        }
        // A tester who passes a step whose checks fail says that those are out of date.
        let stage = self.stage(judged.step);
        if self.has_passed()
            && self.window.is_visible()
            && !Player::new(&stage, recording, None)?.all_hold(&part.checks)
        {
            part.checks.clear();
        }
        part.accepted_by = self.has_passed().then(|| judged.by.name.clone());
        Ok(Some((part, elements)))
    }
}
