//! Turns what the recorder reported into a step's actions.

use serde::Deserialize;

use crate::base::error::Result;
use crate::base::project::secrets::MASK;
use crate::base::workspace::Workspace;
use crate::healing::recorded::Recorded;
use crate::replay::browser::{Report, View};
use crate::replay::recording::{Action, Elements, Part, Verb};
use crate::replay::script::Script;

/// A page that goes back by itself does so this soon after the click that asked for it.
const PAGES_OWN_MS: u128 = 400;
const MAX_FILES_SEARCHED: usize = 50_000;

#[derive(Default)]
pub struct Transcript {
    pub part: Part,
    pub elements: Elements,
    pub typed_secrets: Vec<String>,
    /// The page on which the first action was done.
    pub first_url: Option<String>,
    /// The step was replayed, and the tester has only judged it.
    pub was_replayed: bool,
    /// The last action was a click into a field.
    has_entered_field: bool,
    /// The field that is being typed into.
    field: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Said {
    verb: serde_json::Value,
    page: Option<String>,
    url: Option<String>,
    size: Option<[u32; 2]>,
    value: Option<String>,
    takes_text: bool,
    is_secret: bool,
    files: Vec<Chosen>,
}

/// A page is told only a file's name and size.
#[derive(Deserialize)]
struct Chosen {
    name: String,
    size: u64,
}

impl Chosen {
    fn in_project(&self, ws: &Workspace) -> Option<String> {
        let files = ignore::Walk::new(ws.project().root()).flatten().take(MAX_FILES_SEARCHED);
        let mut alike = files.filter(|file| {
            file.file_name() == self.name.as_str()
                && file.metadata().is_ok_and(|file| file.len() == self.size)
        });
        alike.next().map(|file| ws.project().relative(file.path()))
    }
}

impl Transcript {
    pub fn of(ws: &Workspace, script: &Script, step: usize, reports: Vec<Report>) -> Self {
        let mut transcript = Self::default();
        let mut previous = None;
        let mut secrets = Vec::new();
        for report in reports {
            let said: Said = serde_json::from_str(&report.json).unwrap_or_default();
            let is_prompt = previous
                .replace(report.at)
                .is_some_and(|previous| (report.at - previous).as_millis() < PAGES_OWN_MS);
            if said.verb == "back" && is_prompt && transcript.last_verb() == Some(Verb::Click) {
                continue;
            }
            let is_secret = said.is_secret;
            if let Err(error) = transcript.add(ws, script, &report, said) {
                transcript.part.manual = Some(error.message);
            }
            secrets.extend(is_secret.then(|| transcript.part.actions.len().saturating_sub(1)));
        }
        transcript.store_values(script, step, &secrets);
        transcript
    }

    fn last_verb(&self) -> Option<Verb> {
        self.part.actions.last().map(|action| action.verb)
    }

    fn add(&mut self, ws: &Workspace, script: &Script, report: &Report, said: Said) -> Result<()> {
        let Ok(verb) = serde_json::from_value::<Verb>(said.verb.clone()) else {
            self.part.manual = said.value.or(Some("the browser could not follow it".into()));
            return Ok(());
        };
        if self.part.actions.is_empty() && !report.is_in_frame {
            self.first_url.clone_from(&said.url);
        }
        self.part.window = self.part.window.or(said.size.filter(|_| !report.is_in_popup));
        let mut target = self.target(script, report, &said)?;
        let has_entered_field = std::mem::replace(&mut self.has_entered_field, said.takes_text);
        let mut value = said.value;

        let actions = &mut self.part.actions;
        let last = actions.last().map(|action| (action.verb, action.target.clone()));
        match (verb, last) {
            // Filling a field enters it, and replaces what was typed into it before.
            (Verb::Fill, last) => {
                self.field = target.or(self.field.take());
                target = self.field.clone();
                let is_same_field = |other: &Option<String>| {
                    self.elements.locator(other) == self.elements.locator(&target)
                };
                if last.is_some_and(|(verb, other)| {
                    (verb == Verb::Fill || has_entered_field) && is_same_field(&other)
                }) {
                    actions.pop();
                }
            }
            (Verb::DoubleClick, Some((Verb::Click, _))) if !has_entered_field => {
                actions.pop();
                target = actions.pop().and_then(|first| first.target);
            }
            (Verb::DoubleClick, _) => return Ok(()),
            (Verb::Upload, _) => {
                let paths: Option<Vec<_>> =
                    said.files.iter().map(|file| file.in_project(ws)).collect();
                if paths.is_none() {
                    self.part.manual = Some("it uploads a file that is not in the project".into());
                }
                value = Some(
                    paths
                        .unwrap_or_else(|| said.files.into_iter().map(|file| file.name).collect())
                        .join("\n"),
                );
            }
            (Verb::Goto, _) => value = value.map(|url| script.application.relative(&url)),
            (Verb::Back | Verb::Reload, _) => value = None,
            _ => {}
        }
        if verb.needs_target() && target.is_none() {
            self.part.manual = Some("its typing began in the step before".into());
        } else {
            self.part.actions.push(Action::new(verb, target, value));
        }
        Ok(())
    }

    fn target(&mut self, script: &Script, report: &Report, said: &Said) -> Result<Option<String>> {
        let Some(captured) = &said.page else { return Ok(None) };
        let mut page = View::page_of(captured)?;
        let Some(node) = std::mem::take(&mut page.snapshot.marks).pop() else { return Ok(None) };
        let frame = said.url.as_deref().filter(|_| report.is_in_frame).map(View::frame_name);
        let element =
            Recorded { frame, in_popup: report.is_in_popup, ..Recorded::of(&page, node, None)? };
        Ok(Some(self.elements.add(script.general_element(element))))
    }

    /// `secrets` are the positions of the actions that typed into a secret's field.
    fn store_values(&mut self, script: &Script, step: usize, secrets: &[usize]) {
        for (position, action) in self.part.actions.iter_mut().enumerate() {
            let Some(typed) = action
                .value
                .as_ref()
                .filter(|_| !matches!(action.verb, Verb::Press | Verb::Upload))
            else {
                continue;
            };
            let is_secret = secrets.contains(&position);
            self.typed_secrets.extend(is_secret.then(|| typed.clone()));
            let stored = script.stored(typed, step, is_secret);
            if stored.is_none() {
                self.part.manual = Some("it types a secret that no variable holds".into());
            }
            action.value = stored.or(Some(MASK.into()));
        }
    }

    pub fn told(&self, script: &Script) -> Vec<String> {
        self.part.actions.iter().map(|action| script.told(action, &self.elements)).collect()
    }
}
