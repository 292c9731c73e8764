//! Replays the recorded steps of one case.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::acting::{Finder, Stage, is_browsers_fault};
use super::browser::{Handle, Letters, View, is_passing, not_yet, retry};
use super::recording::{Check, Claim, Part, Recording};
use crate::base::error::{Error, Result};
use crate::base::project::secrets::Secrets;
use crate::healing::recorded::{self, Found, Recorded, Search};
use crate::healing::{Advice, Purpose, Usage};
use crate::manual::runs::CheckResult;

/// An element that is missing for this long, on a page that has settled, is looked for by healing.
const BEFORE_HEALING: Duration = Duration::from_millis(700);
/// A check that was true before its step must stay true until the page has been calm this long.
const CALM_FOR_OLD_TRUTH: Duration = Duration::from_millis(400);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Passed,
    Failed,
    Healed,
    NeedsPerson,
    NotRecorded,
}

/// Why a step did not pass.
pub enum Stop {
    Failed(String),
    ForPerson(String),
    /// The browser has crashed or hangs.
    Broken(String),
}

#[derive(Default)]
pub struct Played {
    pub actions: Vec<String>,
    pub checks: Vec<CheckResult>,
    /// Each names an element that was found by healing.
    pub heals: Vec<String>,
    pub stop: Option<Stop>,
}

pub struct Player<'a> {
    stage: &'a Stage<'a>,
    recording: &'a Recording,
    file: String,
    build: Option<&'a str>,
    /// Since when each element has been looked for in vain.
    missing_since: BTreeMap<String, Instant>,
    /// What healing said of each element at the last look, for the board.
    advice: BTreeMap<String, (View, Advice)>,
    heals: BTreeMap<String, String>,
    /// The last look found something that only a person can judge.
    is_unsure: bool,
    /// The last look found a checked text among words that it did not have, which may undo it.
    has_more_words: bool,
}

impl Finder for Player<'_> {
    fn find(&mut self, target: &str, usage: Usage) -> Result<Handle> {
        self.locate(target, Purpose { usage, ..Purpose::default() })
    }
}

impl<'a> Player<'a> {
    pub fn new(
        stage: &'a Stage<'a>,
        recording: &'a Recording,
        build: Option<&'a str>,
    ) -> Result<Self> {
        let project = stage.ws.project();
        Ok(Self {
            stage,
            recording,
            file: project.relative(&Recording::path(project, &stage.script.case)?),
            build,
            missing_since: BTreeMap::new(),
            advice: BTreeMap::new(),
            heals: BTreeMap::new(),
            is_unsure: false,
            has_more_words: false,
        })
    }

    /// Performs the step, and puts what healing found on the board.
    pub fn play(mut self) -> Result<Played> {
        let Stage { script, step, ws, .. } = *self.stage;
        let mut played = Played::default();
        let for_person = |why: &str| Some(Stop::ForPerson(why.into()));
        played.stop = match script.part(self.recording, step) {
            None => for_person("it is new or edited, and has no recording"),
            Some(Part { manual: Some(why), .. }) => {
                for_person(&format!("it cannot be replayed: {why}"))
            }
            Some(part) => match self.perform(part, &mut played) {
                Err(Stop::Failed(why)) if part.accepted_by.is_none() => for_person(&why),
                Err(stop) => Some(stop),
                Ok(()) => script
                    .doubt(self.recording, step)
                    .map(String::from)
                    .or_else(|| self.trouble(part))
                    .map(Stop::ForPerson),
            },
        };
        for (view, advice) in self.advice.into_values() {
            recorded::suggest(ws, &view.page, advice)?;
        }
        played.heals = self.heals.into_values().collect();
        Ok(played)
    }

    fn perform(&mut self, part: &Part, played: &mut Played) -> Result<(), Stop> {
        let stage = self.stage;
        stage.browser.tracker().dialog_texts.clear();
        for check in part.checks.iter().filter(|check| check.claims_absence() && !check.held_before)
        {
            self.require_presence(check)?;
        }
        for (position, action) in part.actions.iter().enumerate() {
            let told = stage.script.told(action, &self.recording.elements);
            stage
                .perform(&part.actions[position..], self)
                .map_err(|error| self.stop(&told, error))?;
            played.actions.push(told);
        }
        stage.wait_for_saving();
        if part.checks.is_empty() {
            return Ok(());
        }

        if !part.actions.is_empty() && part.checks.iter().any(|check| check.held_before) {
            let waiting = |error| self.stop("Wait for the page", error);
            std::thread::sleep(CALM_FOR_OLD_TRUTH);
            stage.browser.settle(CALM_FOR_OLD_TRUTH).map_err(waiting)?;
        }
        let all_hold = retry(stage.patience(), || {
            self.is_unsure = false;
            self.has_more_words = false;
            played.checks =
                part.checks.iter().map(|check| self.result_of(check)).collect::<Result<_>>()?;
            match played.checks.iter().find(|check| !check.holds) {
                Some(failed) => Err(not_yet(format!(
                    "{}; found: {}",
                    failed.text,
                    failed.found.as_deref().unwrap_or_default()
                ))),
                None => Ok(()),
            }
        });
        all_hold.map_err(|error| self.stop("Check", error))
    }

    /// Checks can hold on a page that has broken: what is to be absent is absent there too.
    fn trouble(&self, part: &Part) -> Option<String> {
        let browser = self.stage.browser;
        let faults = browser.tracker().faults();
        if let Some(fault) = faults.into_iter().find(|fault| !self.recording.knows(fault)) {
            return Some(format!(
                "the application has an error that it did not have when this was recorded: {fault}"
            ));
        }
        if let Some(said) = self.other_dialog(part) {
            return Some(format!("a dialog says something else than it did: “{said}”"));
        }
        if !part.checks.is_empty() && browser.tracker().is_saving() && !self.stage.wait_for_saving()
        {
            return Some(
                "the application has not answered a request that changes something".into(),
            );
        }
        let is_blank = part.checks.iter().any(Check::claims_absence)
            && browser.text(Letters::AsWritten).is_ok_and(|text| text.trim().is_empty());
        is_blank.then(|| "the page is blank".into())
    }

    fn other_dialog(&self, part: &Part) -> Option<String> {
        let Stage { browser, script, step, ws } = *self.stage;
        let is_other = |said: &String| {
            let said = script.general_words(&Secrets::of(ws.project()).hide(said), step);
            !part.dialogs.is_empty() && !part.dialogs.contains(&said)
        };
        let texts = browser.tracker().dialog_texts.clone();
        texts.into_iter().find(is_other)
    }

    /// Looks once, and puts nothing on the board.
    pub fn all_hold(mut self, checks: &[Check]) -> bool {
        checks.iter().all(|check| self.result_of(check).is_ok_and(|result| result.holds))
    }

    /// A locator that has stopped working finds nothing too, so what is to go must first be there.
    fn require_presence(&mut self, check: &Check) -> Result<(), Stop> {
        let is_there = retry(self.stage.patience() / 3, || match self.result_of(check)? {
            CheckResult { holds: true, text, .. } => {
                Err(not_yet(format!("“{text}” was true before the step too")))
            }
            _ => Ok(()),
        });
        self.is_unsure = is_there.is_err();
        is_there.map_err(|error| self.stop("The check proves nothing", error))
    }

    fn stop(&self, doing: &str, error: Error) -> Stop {
        let why = format!("{doing}: {}", error.message);
        match () {
            () if is_browsers_fault(&error) => Stop::Broken(why),
            () if is_passing(&error) && !self.is_unsure && !self.has_more_words => {
                Stop::Failed(why)
            }
            () => Stop::ForPerson(why),
        }
    }

    fn element(&self, name: &str) -> Result<Recorded> {
        let element = self
            .recording
            .elements
            .0
            .get(name)
            .ok_or_else(|| Error::internal("unknown element"))?;
        Ok(self.stage.script.element(element))
    }

    fn result_of(&mut self, check: &Check) -> Result<CheckResult> {
        let told = self.recording.elements.told(check);
        let text = self.stage.script.case.with_cells(&told);
        let finding =
            self.elements_of(check).and_then(|elements| self.stage.evaluate(check, &elements));
        let (holds, found) = match finding {
            Ok(finding) if finding.holds && check.is_whole && !finding.is_whole => {
                self.has_more_words = true;
                (false, finding.found)
            }
            Ok(finding) => (finding.holds, finding.found),
            Err(error) if is_passing(&error) => (false, error.message),
            Err(error) => return Err(error),
        };
        Ok(CheckResult {
            text,
            holds,
            held_before: check.held_before,
            found: (!holds).then_some(found),
        })
    }

    fn elements_of(&mut self, check: &Check) -> Result<Vec<Handle>> {
        let Some(name) = &check.target else { return Ok(Vec::new()) };
        let element = self.element(name)?;
        if element.fingerprint.is_none() || matches!(check.that, Claim::Absent | Claim::Count) {
            let view = self.stage.browser.view_of(&element)?;
            let found = view.page.find(&element.parsed()?.0, &[])?;
            return Ok(found.into_iter().filter_map(|node| view.handle(node).ok()).collect());
        }
        let compares = matches!(check.that, Claim::Text | Claim::Value);
        let purpose = Purpose {
            usage: if compares { Usage::Compare } else { Usage::Assert },
            is_scope: false,
            asserted: if compares {
                vec![self.stage.value(check.value.as_ref())?]
            } else {
                Vec::new()
            },
        };
        Ok(vec![self.locate(name, purpose)?])
    }

    fn locate(&mut self, name: &str, purpose: Purpose) -> Result<Handle> {
        let element = self.element(name)?;
        self.advice.remove(name);
        self.heals.remove(name);
        let view = self.stage.browser.view_of(&element)?;
        let missing_for =
            self.missing_since.entry(name.into()).or_insert_with(Instant::now).elapsed();
        let may_heal = missing_for >= BEFORE_HEALING.min(self.stage.patience() / 2);
        let address =
            self.stage.script.application.relative(super::application::without_query(&view.url));
        let search =
            Search { file: &self.file, name, address: &address, build: self.build, purpose };

        let (found, advice) = match element.find(self.stage.ws, &view.page, &search, may_heal)? {
            Some(Found::Same(node)) => {
                self.missing_since.remove(name);
                self.is_unsure = false;
                (view.handle(node), None)
            }
            Some(Found::Healed(node, advice)) if may_heal => {
                self.heals.insert(name.into(), element.summary());
                (view.handle(node), Some(advice))
            }
            Some(Found::Lost(why, advice)) => (Err(not_yet(why)), Some(advice)),
            Some(Found::Unsure(why, advice)) => {
                self.is_unsure = true;
                (Err(not_yet(why)), advice)
            }
            _ => {
                (Err(not_yet(format!("{} does not find just one element", element.locator))), None)
            }
        };
        self.advice.extend(advice.map(|advice| (name.to_owned(), (view, *advice))));
        found
    }
}
