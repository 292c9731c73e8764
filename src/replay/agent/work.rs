//! One call's work on a step: finding what the agent names, acting, and checking.

use super::{Begun, CALM, Performed, Request};
use crate::base::error::{Result, refuse};
use crate::base::project::secrets::MASK;
use crate::healing::recorded::Recorded;
use crate::healing::{NodeId, Usage, typed_locator};
use crate::manual::runs::CheckResult;
use crate::replay::acting::{Finder, Stage, is_browsers_fault};
use crate::replay::browser::{Handle, View, is_passing, not_yet, retry};
use crate::replay::checking::contains;
use crate::replay::outline::{self, Line};
use crate::replay::recording::{Action, Check, Claim, Elements, Part, Verb};

const MAX_ADDED_BYTES: usize = 1100;
const MAX_REMOVED_BYTES: usize = 200;

pub(super) struct Work<'a> {
    stage: &'a Stage<'a>,
    pub part: Part,
    pub elements: Elements,
    pub typed_secrets: Vec<String>,
    /// The element that was found last, and whether it is a secret's field.
    found: Option<(Recorded, bool)>,
    /// The page's text when the step began, if an earlier call has acted since.
    text_before: Option<String>,
}

/// What a target finds, in one document.
struct Match<'a> {
    view: &'a View,
    nodes: Vec<NodeId>,
}

fn reference_in(target: &str) -> Option<u64> {
    target.trim().trim_start_matches("ref=").strip_prefix('e')?.parse().ok()
}

/// Searches the documents in order, until one has a match.
fn search<'a>(views: &'a [View], target: &str) -> Result<Option<Match<'a>>> {
    let locator = typed_locator(target)?;
    for view in views {
        let nodes = match reference_in(target) {
            Some(reference) => Vec::from_iter(view.node(reference)),
            None => view.page.find(&locator, &[])?,
        };
        if !nodes.is_empty() {
            return Ok(Some(Match { view, nodes }));
        }
    }
    Ok(None)
}

impl Match<'_> {
    fn only(&self) -> Option<NodeId> {
        let shown = Vec::from_iter(
            self.nodes.iter().copied().filter(|&node| !self.view.page.node(node).is_hidden),
        );
        match (&self.nodes[..], &shown[..]) {
            (&[only], _) | (_, &[only]) => Some(only),
            _ => None,
        }
    }

    /// A selector is kept as the agent wrote it, since it says what the agent means.
    fn recorded(&self, target: &str, asserted: Option<&str>) -> Result<Recorded> {
        let page = &self.view.page;
        let element = match (self.only(), reference_in(target)) {
            (Some(node), Some(_)) => Recorded::of(page, node, asserted)?,
            (Some(node), None) => Recorded::with_locator(page, node, &typed_locator(target)?)?,
            (None, _) => Recorded::of_locator(&typed_locator(target)?),
        };
        Ok(self.view.place(element))
    }
}

impl Finder for Work<'_> {
    fn find(&mut self, target: &str, _: Usage) -> Result<Handle> {
        let views = self.stage.browser.views()?;
        let Some(found) = search(&views, target)? else {
            if reference_in(target).is_some() {
                refuse!(InvalidSelector, "{target} is no longer on the page; call look_at_page");
            }
            return Err(not_yet("it finds nothing"));
        };
        let Some(node) = found.only() else {
            refuse!(
                InvalidSelector,
                "it finds {} elements; use a ref, or narrow it",
                found.nodes.len()
            );
        };
        let handle = found.view.handle(node)?;
        self.found =
            Some((found.recorded(target, None)?, self.stage.browser.read(&handle)?.is_secret));
        Ok(handle)
    }
}

impl<'a> Work<'a> {
    /// Another call for the same step goes on from where the page is, so it adds to its actions.
    pub(super) fn new(stage: &'a Stage<'a>, begun: &Begun, request: &Request) -> Result<Self> {
        // Nothing is done if a later action is bound to be refused.
        for action in &request.actions {
            let value = stage.value(action.value.as_ref())?;
            if action.verb == Verb::Goto {
                stage.script.application.url(&value)?;
            }
        }
        let earlier = begun.last.clone().filter(|(step, ..)| *step == stage.step);
        let (_, mut part, elements) = earlier.unwrap_or_default();
        let expected = begun.last.as_ref().map_or(1, |(step, ..)| step + 1);
        if part.actions.is_empty() && stage.step != expected && stage.step + 1 != expected {
            part.manual = Some("it was performed out of order".into());
        }
        let text_before = (!part.actions.is_empty()).then(|| begun.text_before.clone());
        Ok(Self { stage, part, elements, typed_secrets: Vec::new(), found: None, text_before })
    }

    pub(super) fn carry_out(&mut self, request: &Request) -> Result<Performed> {
        let browser = self.stage.browser;
        let patience = self.stage.patience();
        let before = retry(patience, || browser.views())?;
        let mut checks = request
            .checks
            .iter()
            .map(|check| self.prepare(check, &before))
            .collect::<Result<Vec<_>>>()?;

        let mut performed = Performed::default();
        for (position, action) in request.actions.iter().enumerate() {
            self.found = None;
            match self.stage.perform(&request.actions[position..], self) {
                Ok(()) => self.keep(action)?,
                Err(error) if is_browsers_fault(&error) => return Err(error),
                Err(error) => {
                    let target = action.target.as_deref().unwrap_or_default();
                    performed.problem =
                        Some(format!("action {} on `{target}`: {}", position + 1, error.message));
                    break;
                }
            }
        }
        self.stage.wait_for_saving();
        browser.settle(CALM)?;
        if performed.problem.is_none() {
            performed.checks = self.check(&mut checks)?;
        }
        performed.ok =
            performed.problem.is_none() && performed.checks.iter().all(|check| check.holds);

        let old = outline::of(&before);
        let new = outline::of(&retry(patience, || browser.views())?);
        let added = outline::added(&old, &new).into_iter().map(Line::with_reference);
        performed.added = outline::fitted(added, MAX_ADDED_BYTES);
        let is_gone = |line: &&Line| !new.iter().any(|now| now.reference == line.reference);
        let removed =
            outline::added(&new, &old).into_iter().filter(is_gone).map(|line| line.text.clone());
        performed.removed = outline::fitted(removed, MAX_REMOVED_BYTES);
        self.part.known_errors.extend(browser.tracker().faults());
        self.part.dialogs.append(&mut browser.tracker().dialog_texts);
        performed.dialogs = std::mem::take(&mut browser.tracker().dialogs);
        Ok(performed)
    }

    /// Adds an action that has been performed to the part.
    fn keep(&mut self, action: &Action) -> Result<()> {
        let Stage { script, step, .. } = *self.stage;
        let (element, is_secret) = self.found.take().unzip();
        let is_secret = is_secret == Some(true) && action.verb == Verb::Fill;
        let mut value = action.value.clone();
        if let Some(given) = &action.value {
            let typed = self.stage.value(Some(given))?;
            value = match action.verb {
                Verb::Press | Verb::Upload => value,
                _ if *given != typed => value,
                Verb::Goto => {
                    let path = script.application.relative(&script.application.url(&typed)?);
                    Some(script.with_placeholders(&path, step))
                }
                _ => script.stored(&typed, step, is_secret),
            };
            self.typed_secrets.extend(is_secret.then_some(typed));
            if value.is_none() {
                self.part.manual = Some("it types a secret that no variable holds".into());
                value = Some(MASK.into());
            }
        }
        let target = element.map(|element| self.elements.add(script.general_element(element)));
        self.part.actions.push(Action::new(action.verb, target, value));
        Ok(())
    }

    /// Notes whether a check is true already. An element that is to go can be described only now.
    fn prepare(&self, given: &Check, views: &[View]) -> Result<Pending> {
        let mut pending =
            Pending { check: Check { within_words: false, ..given.clone() }, element: None };
        let found =
            given.target.as_ref().map(|target| search(views, target)).transpose()?.flatten();
        if let Some(target) = &given.target {
            let is_reference = reference_in(target).is_some();
            match &found {
                Some(found) => {
                    pending.element = Some(found.recorded(target, given.value.as_deref())?)
                }
                None if is_reference => {
                    refuse!(InvalidSelector, "{target} is no longer on the page; call look_at_page")
                }
                None => {}
            }
        }
        let wanted = self.stage.value(given.value.as_ref())?;
        let is_new_text = given.that == Claim::Text
            && self.text_before.as_ref().is_some_and(|text| !contains(text, &wanted, true));
        pending.check.held_before =
            self.evaluate(&mut pending, views, false)?.holds && !is_new_text;
        Ok(pending)
    }

    fn evaluate(
        &self,
        pending: &mut Pending,
        views: &[View],
        is_after: bool,
    ) -> Result<CheckResult> {
        let Pending { check, element } = pending;
        let mut handles = Vec::new();
        if let Some(target) = &check.target {
            // What is verified must be what a replay will verify.
            let is_by_locator = matches!(check.that, Claim::Absent | Claim::Count);
            let asked = element
                .as_ref()
                .filter(|_| is_by_locator)
                .map_or(target, |element| &element.locator)
                .clone();
            if let Some(found) = search(views, &asked)? {
                handles.extend(found.nodes.iter().filter_map(|&node| found.view.handle(node).ok()));
                if is_after && (element.is_none() || !is_by_locator) {
                    *element = Some(found.recorded(target, check.value.as_deref())?);
                }
            }
        }
        let finding = self.stage.evaluate(check, &handles)?;
        check.is_whole = finding.is_whole;
        let text = check.told_of(element.as_ref());
        let found = (!finding.holds).then_some(finding.found);
        Ok(CheckResult { text, holds: finding.holds, held_before: check.held_before, found })
    }

    fn check(&mut self, checks: &mut [Pending]) -> Result<Vec<CheckResult>> {
        let mut results = Vec::new();
        let waited = retry(self.stage.patience(), || {
            let views = self.stage.browser.views()?;
            results = checks
                .iter_mut()
                .map(|pending| self.evaluate_leniently(pending, &views))
                .collect::<Result<_>>()?;
            results
                .iter()
                .all(|result| result.holds)
                .then_some(())
                .ok_or_else(|| not_yet("a check fails"))
        });
        match waited {
            Err(error) if !is_passing(&error) || results.is_empty() => return Err(error),
            _ => {}
        }

        let Stage { script, step, .. } = *self.stage;
        self.part.checks.clear();
        for Pending { check, element } in checks {
            let by_selector = || {
                check
                    .target
                    .as_deref()
                    .map(|target| Ok(Recorded::of_locator(&typed_locator(target)?)))
            };
            let element: Option<Result<_>> = element.clone().map(Ok).or_else(by_selector);
            let mut element = element.transpose()?.map(|element| script.general_element(element));
            if let Some(element) = element.as_mut().filter(|_| check.that == Claim::Count) {
                element.fingerprint = None;
            }
            let general = |given: &String| match script.application.name_of(given) {
                Some(name) => format!("${{{name}}}"),
                None if check.that == Claim::Url => {
                    script.with_placeholders(&script.application.relative(given), step)
                }
                None => script.with_placeholders(given, step),
            };
            let value = check.value.as_ref().map(general);
            let target = element.map(|element| self.elements.add(element));
            self.part.checks.push(Check { target, value, ..check.clone() });
        }
        Ok(results)
    }

    /// A text may be a part of a word, if it is so when it is recorded.
    fn evaluate_leniently(&self, pending: &mut Pending, views: &[View]) -> Result<CheckResult> {
        pending.check.within_words = false;
        let strict = self.evaluate(pending, views, true)?;
        if strict.holds || !matches!(pending.check.that, Claim::Text | Claim::Url) {
            return Ok(strict);
        }
        pending.check.within_words = true;
        let lenient = self.evaluate(pending, views, true)?;
        pending.check.within_words = lenient.holds;
        Ok(lenient)
    }
}

/// A check whose target is still as the agent gave it.
struct Pending {
    check: Check,
    element: Option<Recorded>,
}
