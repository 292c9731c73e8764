//! Offers checks from what a step has changed, and saves those that the tester accepts.

use std::collections::BTreeSet;

use crate::base::error::{Result, refuse};
use crate::base::project::secrets::MASK;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::healing::recorded::Recorded;
use crate::replay::acting::Stage;
use crate::replay::application::without_query;
use crate::replay::browser::View;
use crate::replay::checking::{Finding, contains};
use crate::replay::outline::{self, Line};
use crate::replay::recording::{Check, Claim, Elements, Part, Recording};
use crate::replay::script::{Script, hide_typed};

const MAX_CHECKS: usize = 3;
const MAX_TEXT_CHARS: usize = 120;

#[derive(Clone)]
pub struct Offer {
    /// The case's name in its run.
    pub case: String,
    pub step: usize,
    /// Each check, in plain words.
    checks: Vec<String>,
    /// The application's errors that replays would allow from now on.
    errors: Vec<String>,
    script: Script,
    saved: Part,
    part: Part,
    elements: Elements,
}

fn words(text: &str) -> BTreeSet<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    let is_telling = |word: &&str| word.chars().count() > 3 || word.contains(char::is_numeric);
    words.filter(is_telling).map(str::to_lowercase).collect()
}

/// How much of the line the expectation quotes, in percent, and more if it quotes all of it.
fn closeness(line: &Line, expected: &str) -> usize {
    let own = words(&line.name);
    let shared = own.intersection(&words(expected)).count();
    let is_quoted =
        line.name.len() > 1 && contains(&expected.to_lowercase(), &line.name.to_lowercase(), false);
    100 * shared / own.len().max(1) + 10 * shared + if is_quoted { 100 } else { 0 }
}

/// Prefers what has changed and is quoted, then what has changed, then what is quoted.
fn choose<'a>(before: &[Line], now: &'a [Line], expected: &str) -> Vec<&'a Line> {
    let ranked = |mut lines: Vec<&'a Line>, least: usize| {
        lines.retain(|line| closeness(line, expected) >= least && !line.text.contains(MASK));
        lines.retain(|line| !line.name.is_empty() && !line.name.starts_with('('));
        lines.sort_by_key(|line| (std::cmp::Reverse(closeness(line, expected)), !line.is_words()));
        lines.truncate(MAX_CHECKS);
        lines
    };
    let changed = outline::added(before, now);
    let choices =
        [ranked(changed.clone(), 50), ranked(changed, 0), ranked(now.iter().collect(), 100)];
    choices.into_iter().find(|lines| !lines.is_empty()).unwrap_or_default()
}

/// Returns the check of a line, with its element.
fn check_of(stage: &Stage<'_>, view: &View, line: &Line) -> Result<Option<(Check, Recorded)>> {
    let node = line.place.1;
    let handle = view.handle(node)?;
    let reading = stage.browser.read(&handle)?;
    let (that, value) = match (reading.is_checked, reading.value) {
        (Some(is_checked), _) => (Claim::Checked, Some(is_checked.to_string())),
        (None, Some(value)) => (Claim::Value, Some(value)),
        _ if !reading.is_enabled => (Claim::Enabled, Some("false".into())),
        _ if reading.text.is_empty() => (Claim::Visible, None),
        _ => (Claim::Text, Some(reading.text)),
    };
    let asserted = value.as_deref().filter(|_| matches!(that, Claim::Text | Claim::Value));
    let is_long = asserted.is_some_and(|text| text.chars().count() > MAX_TEXT_CHARS);
    let element = view.place(Recorded::of(&view.page, node, asserted)?);
    let check =
        Check::new(that, Some(String::new()), value.map(|value| value.replace("${", "$${")));
    let Finding { holds, is_whole, .. } = stage.evaluate(&check, &[handle])?;
    let check = Check { is_whole, ..check };
    Ok((holds && !is_long && !reading.is_secret).then_some((check, element)))
}

/// Returns a check that some words are gone, which the step has removed and its expectation quotes.
fn check_of_removal(stage: &Stage<'_>, removed: Vec<&Line>, expected: &str) -> Option<Check> {
    let quoted = removed.into_iter().filter(|line| line.is_words() && !line.name.contains("${"));
    let line = quoted.max_by_key(|line| closeness(line, expected))?;
    let check = Check::new(Claim::Absent, None, Some(line.name.clone()));
    let holds = stage.evaluate(&check, &[]).is_ok_and(|finding| finding.holds);
    (holds && closeness(line, expected) >= 100).then_some(check)
}

impl Offer {
    /// Offers nothing yet for a part that has been saved.
    pub(super) fn new(stage: &Stage<'_>, case: String, part: Part, elements: Elements) -> Self {
        Self {
            case,
            step: stage.step,
            checks: Vec::new(),
            errors: Vec::new(),
            script: stage.script.clone(),
            saved: part.clone(),
            part,
            elements,
        }
    }

    pub(super) fn add_errors(&mut self, errors: Vec<String>) {
        self.part.known_errors.extend(errors.iter().cloned());
        self.errors = errors;
    }

    /// `before` is the page's outline and address when the step began.
    pub(super) fn add_checks(
        &mut self,
        stage: &Stage<'_>,
        (before, old_url): &(Vec<Line>, String),
        typed_secrets: &[String],
    ) {
        let Self { checks, part, elements, .. } = self;
        let Stage { script, step, browser, .. } = *stage;
        let Ok(views) = browser.views() else { return };
        let mut now = outline::of(&views);
        now.retain(|line| hide_typed(&line.text, typed_secrets) == line.text);
        // What the tester has typed says nothing of the application.
        now.retain(|line| {
            !(line.is_field() && part.actions.iter().any(|action| action.value.is_some()))
        });

        let expected = script.expectation(step).unwrap_or_default();
        let mut removed = outline::added(&now, before);
        removed.retain(|line| hide_typed(&line.text, typed_secrets) == line.text);
        if let Some(mut check) = check_of_removal(stage, removed, &expected) {
            checks.push(check.told_of(None));
            check.value = check.value.map(|value| script.with_placeholders(&value, step));
            part.checks.push(check);
        }
        for line in choose(before, &now, &expected) {
            let Ok(Some((mut check, element))) = check_of(stage, &views[line.place.0], line) else {
                continue;
            };
            check.held_before = before.iter().any(|old| old.text == line.text);
            let note = if check.held_before && !part.actions.is_empty() {
                " (as it did before the step)"
            } else {
                ""
            };
            checks.push(format!("{}{note}", check.told_of(Some(&element))));
            check.value = check.value.map(|value| script.with_placeholders(&value, step));
            check.target = Some(elements.add(script.general_element(element)));
            part.checks.push(check);
        }
        // An address with a number in it is likely to be another one next time.
        let path = script.application.relative(without_query(&views[0].url));
        let has_moved =
            !old_url.is_empty() && without_query(old_url) != without_query(&views[0].url);
        if has_moved && path.starts_with('/') && !path.contains(char::is_numeric) {
            let check = Check::new(Claim::Url, None, Some(script.with_placeholders(&path, step)));
            checks.push(check.told_of(None));
            part.checks.push(check);
        }
    }

    pub fn has_checks(&self) -> bool {
        !self.checks.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.checks.is_empty() && self.errors.is_empty()
    }

    pub fn question(&self) -> String {
        let checks =
            self.has_checks().then(|| format!("check that {}", self.checks.join(", and ")));
        let errors = self.errors.iter().map(|error| format!("allow the error “{error}”"));
        format!(
            "should a replay {}?",
            Vec::from_iter(checks.into_iter().chain(errors)).join(", and ")
        )
    }

    /// `2 checks and 1 known error`
    pub fn summary(&self) -> String {
        let counts = [(self.checks.len(), "check"), (self.errors.len(), "known error")];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0);
        Vec::from_iter(counts.map(|(count, noun)| text::counted(count, noun))).join(" and ")
    }

    pub fn accept(&self, ws: &Workspace) -> Result<()> {
        let recording = Recording::of(ws.project(), &self.script.case)?;
        if !recording.parts.contains(&self.saved) {
            refuse!(
                SourceChanged,
                "step {} of {} has been recorded anew since",
                self.step,
                self.case
            );
        }
        self.script.save(ws, self.step, self.part.clone(), &self.elements, &[]).map(drop)
    }
}
