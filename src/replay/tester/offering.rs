//! Offers checks from what a step has changed, and saves those that the tester accepts.

use std::collections::BTreeSet;

use crate::base::error::{Result, refuse};
use crate::base::project::secrets::MASK;
use crate::base::workspace::Workspace;
use crate::healing::recorded::Recorded;
use crate::replay::acting::Stage;
use crate::replay::application::without_query;
use crate::replay::browser::View;
use crate::replay::checking::contains;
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
    pub checks: Vec<String>,
    script: Script,
    without_checks: Part,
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
    let holds = stage.evaluate(&check, &[handle])?.holds;
    Ok((holds && !is_long && !reading.is_secret).then_some((check, element)))
}

impl Offer {
    /// `before` is the page's outline and address when the step began.
    pub(super) fn of(
        stage: &Stage<'_>,
        case: String,
        (before, old_url): &(Vec<Line>, String),
        without_checks: Part,
        mut elements: Elements,
        typed_secrets: &[String],
    ) -> Result<Option<Self>> {
        let Stage { script, step, browser, .. } = *stage;
        let Ok(views) = browser.views() else { return Ok(None) };
        let mut now = outline::of(&views);
        now.retain(|line| hide_typed(&line.text, typed_secrets) == line.text);
        // What the tester has typed says nothing of the application.
        now.retain(|line| {
            !(line.is_field() && without_checks.actions.iter().any(|action| action.value.is_some()))
        });

        let mut part = without_checks.clone();
        let mut checks = Vec::new();
        for line in choose(before, &now, &script.expectation(step).unwrap_or_default()) {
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
        let offer =
            Self { case, step, checks, script: script.clone(), without_checks, part, elements };
        Ok(Some(offer).filter(|offer| !offer.checks.is_empty()))
    }

    pub fn accept(&self, ws: &Workspace) -> Result<()> {
        let recording = Recording::of(ws.project(), &self.script.case)?;
        if !recording.parts.contains(&self.without_checks) {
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
