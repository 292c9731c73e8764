//! Decides what to do about one broken locator. Running tests and `heal check` both come here.

use rusqlite::Connection;
use serde::Deserialize;

use super::element::{Element, Kind};
use super::fingerprints::Fingerprint;
use super::locator::Locator;
use super::objection::{self, Objection};
use super::page::{self, Candidates, NodeId, Page};
use super::rank::{self, Ranking, Verdict};
use super::source::{Anchor, Origin, Sources};
use super::store::{self, StoredPage};
use super::suggestion::{Break, Fix, State, Subject, Suggestion, Test};
use crate::base::error::Result;
use crate::base::store::journal;

const RUNNERS_UP: usize = 3;

/// What the test wants to do with the element.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Usage {
    Fill,
    Toggle,
    Frame,
    /// The test asserts only that the element is there.
    Assert,
    /// The test compares its text or value, so another element would fail by itself.
    Compare,
    Other,
}

impl Usage {
    fn kind(self) -> Option<Kind> {
        match self {
            Self::Fill => Some(Kind::Field),
            Self::Toggle => Some(Kind::Toggle),
            Self::Frame => Some(Kind::Frame),
            Self::Assert | Self::Compare | Self::Other => None,
        }
    }
}

pub struct Problem {
    pub locator: Locator,
    pub intent: Option<String>,
    pub origin: Origin,
    pub address: String,
    pub usage: Usage,
    pub fingerprint: Option<Fingerprint>,
}

pub struct Advice {
    pub broken: Break,
    /// This is the element to go on with, and its locators, the best first.
    pub choice: Option<(NodeId, Vec<Locator>)>,
    /// The test asserts a text that is no longer there, which may be the bug that it looks for.
    pub must_fail: bool,
    /// A person has rejected just this.
    pub is_rejected: bool,
    page: StoredPage,
}

/// Returns the suggestions about this locator in this place.
pub fn earlier(
    db: &Connection,
    sources: &mut Sources<'_>,
    broken: &Break,
) -> Result<Vec<Suggestion>> {
    let mut known = store::about(db, &String::from(broken.locator.clone()))?;
    known.retain(|known| {
        known.broken().is_some_and(|known| sources.is_same_place(&known.origin, &broken.origin))
    });
    Ok(known)
}

/// The page's marks are what the locator searches in.
pub fn advise(
    db: &Connection,
    sources: &mut Sources<'_>,
    page: &Page,
    problem: Problem,
) -> Result<Advice> {
    let mut advice = rank_on(page, problem)?;
    let absence_check = sources.absence_check(&advice.broken.locator);
    if let Some(fix) = &mut advice.broken.fix
        && let Some(place) = absence_check
    {
        fix.doubts.push(format!("{place} expects it to be absent, and would always pass"));
    }

    let known = earlier(db, sources, &advice.broken)?;
    let found_by = |suggestion: &Suggestion| {
        let found = page.find(&suggestion.fix()?.locator, &page.snapshot.marks).ok()?;
        (found.len() == 1).then(|| found[0])
    };
    let in_state = |state| known.iter().filter(move |known| known.state == state);
    let pending = in_state(State::Pending).find_map(|pending| found_by(pending).zip(pending.fix()));
    let ranked = advice.choice.as_ref().map(|(node, _)| *node);

    if let Some((node, fix)) = pending
        && (fix.by.is_some() || ranked != Some(node))
    {
        advice.choice = Some((node, vec![fix.locator.clone()]));
        advice.broken.fix = Some(Fix { element: page.element(node), ..fix.clone() });
    } else if in_state(State::Rejected)
        .any(|rejected| ranked.is_none() || found_by(rejected) == ranked)
    {
        advice.choice = None;
        advice.is_rejected = true;
    }
    Ok(advice)
}

/// Ranks the page's elements by the fingerprint or, without one, by the words of the locator.
fn rank_candidates(page: &Page, problem: &Problem) -> (Candidates, Ranking) {
    let mut candidates = page.candidates(&page.snapshot.marks);
    if let Some(Fingerprint { element, rivals }) = &problem.fingerprint {
        let ranking = rank::rank(element, rivals, &candidates.elements);
        return (candidates, ranking);
    }

    let mut hint = problem.locator.hint(problem.intent.as_deref());
    if hint.kind != Some(Kind::Password) {
        hint.kind = problem.usage.kind().or(hint.kind);
    }
    if problem.usage == Usage::Frame {
        candidates.retain(|element| element.kind() == Kind::Frame);
    }
    let ranking = rank::rank_by_hint(&hint, &candidates.elements);
    (candidates, ranking)
}

/// Says whether the test asserts a text that has changed, so that healing would hide the change.
fn asserts_changed_text(
    usage: Usage,
    locator: &Locator,
    old: Option<&Element>,
    fix: Option<&Fix>,
) -> bool {
    let is_reworded =
        old.zip(fix).is_some_and(|(old, fix)| objection::is_reworded(old, &fix.element));
    match usage {
        Usage::Assert => locator.seeks_wording() || is_reworded,
        Usage::Compare => locator.seeks_wording(),
        _ => false,
    }
}

fn rank_on(page: &Page, problem: Problem) -> Result<Advice> {
    let (candidates, ranking) = rank_candidates(page, &problem);
    let Problem { locator, intent, origin, address, usage, fingerprint } = problem;
    let old = fingerprint.map(|fingerprint| fingerprint.element);
    let in_string = origin.anchor().is_some_and(Anchor::holds_string);
    let offers_for =
        |index: usize| page.offers(candidates.nodes[index], &page.snapshot.marks, in_string);

    let mut objection = None;
    let mut choice = None;
    let mut best = None;
    if let Some(index) = ranking.proposal() {
        let element = &candidates.elements[index];
        objection = Objection::against(&locator, old.as_ref(), element);
        let offers = if objection.is_none() { offers_for(index) } else { Vec::new() };
        if let Some(offer) = offers.first() {
            let mut fix = ranked_fix(offer.clone(), element, ranking.confidence);
            fix.reasons = ranking.reasons.iter().copied().map(String::from).collect();
            fix.doubts = ranking.doubts.iter().copied().map(String::from).collect();
            best = Some(fix);
            choice = Some((candidates.nodes[index], offers));
        }
    }

    let must_fail = asserts_changed_text(usage, &locator, old.as_ref(), best.as_ref());
    if must_fail && let Some(fix) = &mut best {
        fix.doubts.insert(0, "the test asserts this text, so its change may be a bug".into());
    }

    let mut runners_up = Vec::new();
    for other in ranking.ranking.iter().skip(usize::from(best.is_some())).take(RUNNERS_UP) {
        if let Some(offer) = offers_for(other.index).into_iter().next() {
            runners_up.push(ranked_fix(offer, &candidates.elements[other.index], other.score));
        }
    }

    let stored = StoredPage::of(&page.snapshot)?;
    let broken = Break {
        locator,
        intent,
        origin,
        address,
        page: stored.hash,
        test_id_attribute: page.snapshot.test_id_attribute.clone(),
        old,
        verdict: objection.map_or(ranking.verdict, Objection::verdict),
        objection,
        fix: best,
        runners_up,
        screenshot: None,
    };
    Ok(Advice { broken, choice, must_fail, is_rejected: false, page: stored })
}

fn ranked_fix(locator: Locator, element: &Element, confidence: f32) -> Fix {
    Fix {
        stability: page::stability(&locator),
        locator,
        element: element.clone(),
        confidence: Some(confidence),
        reasons: Vec::new(),
        doubts: Vec::new(),
        by: None,
    }
}

impl Advice {
    /// Keeps to the selector that a browser has confirmed, or to none.
    pub fn confirm(&mut self, selector: Option<&str>) {
        let broken = &mut self.broken;
        let mut offers = self.choice.iter().flat_map(|(_, offers)| offers);
        let confirmed =
            offers.find(|offer| Some(&*offer.selector(&broken.test_id_attribute)) == selector);
        match (confirmed, broken.fix.take()) {
            (Some(locator), Some(fix)) => {
                broken.fix = Some(Fix {
                    locator: locator.clone(),
                    stability: page::stability(locator),
                    ..fix
                });
            }
            (None, Some(fix)) => {
                broken.runners_up.insert(0, fix);
                broken.verdict = Verdict::Ambiguous;
            }
            (_, None) => {}
        }
    }

    /// Puts it on the board, as the one pending suggestion for its place. One that is in `filed`
    /// already only gains the tests.
    pub fn file(
        self,
        db: &Connection,
        sources: &mut Sources<'_>,
        tests: Vec<Test>,
        filed: &mut Vec<Suggestion>,
    ) -> Result<()> {
        if self.is_rejected {
            return Ok(());
        }
        let known = earlier(db, sources, &self.broken)?;
        let subject = Subject::Locator(Box::new(self.broken));
        let pending = known.into_iter().find(|known| known.state == State::Pending);
        let pending_id = pending.as_ref().map(|pending| pending.id);
        let position = filed.iter().position(|suggestion| Some(suggestion.id) == pending_id);

        let mut suggestion = match (pending, position) {
            (Some(pending), Some(_)) => pending,
            (Some(pending), None) => Suggestion { subject, seen_at: journal::now(), ..pending },
            (None, _) => Suggestion::new(subject),
        };

        if position.is_none() {
            self.page.put(db)?;
        }
        suggestion.add_tests(tests);
        store::put(db, &suggestion)?;
        match position {
            Some(position) => filed[position] = suggestion,
            None => filed.push(suggestion),
        }
        Ok(())
    }
}
