//! Turns the choice for one locator into what the board shows and a test may do. Running tests and
//! `heal check` both come here.

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::broken::{Break, Fix};
use super::choice::{Choice, Problem};
use super::drift;
use super::fingerprints::Fingerprint;
use super::locator::{Locator, Rewrite, rewrite};
use super::objection::{Difference, Objection};
use super::page::{self, NodeId, Page};
use super::purpose::Purpose;
use super::rank::Verdict;
use super::replacement::{self, Offer, Room};
use super::source::{Frame, Origin, Sources};
use super::store::{self, StoredPage};
use super::suggestion::{State, Subject, Suggestion, Test};
use crate::base::error::Result;
use crate::base::store::journal;

const RUNNERS_UP: usize = 3;

/// A locator that does not find what it found when it was recorded.
pub struct Case {
    pub locator: Locator,
    pub intent: Option<String>,
    pub origin: Origin,
    /// This is the call that made it, where a test is running.
    pub call: Option<Frame>,
    pub address: String,
    pub build: Option<String>,
    pub purpose: Purpose,
    pub fingerprint: Option<Fingerprint>,
    /// These are the elements that it finds now: none, another one, or several.
    pub found: Vec<NodeId>,
}

#[derive(Serialize, Deserialize)]
pub struct Advice {
    pub broken: Break,
    /// These are the proposed elements, and the locators that find just those, the best first.
    pub nodes: Vec<NodeId>,
    pub offers: Vec<(Offer, Origin)>,
    /// A person has rejected just this.
    pub is_rejected: bool,
    /// An earlier run of this build has waited for the locator in vain, and healed it in this way.
    pub is_known: bool,
}

/// Returns the suggestions about this locator in this place. A computed locator is another one in
/// each use, and is known by its repair.
pub fn earlier(
    db: &Connection,
    sources: &mut Sources<'_>,
    broken: &Break,
) -> Result<Vec<Suggestion>> {
    let (file, _) = broken.origin.place();
    let mut known = store::in_file(db, file)?;
    known.retain(|known| {
        known.broken().is_some_and(|known| {
            let wording = |broken: &Break| broken.edit().map(|(_, wording)| wording);
            let is_same_repair = !broken.rewrites().is_empty() && wording(known) == wording(broken);
            (known.locator == broken.locator || is_same_repair)
                && sources.is_same_place(&known.origin, &broken.origin)
        })
    });
    Ok(known)
}

/// The page's marks are what the locator searches in. Returns `None` if all is well.
pub fn advise(
    db: &Connection,
    sources: &mut Sources<'_>,
    page: &Page,
    case: &Case,
) -> Result<Option<Advice>> {
    let Case { locator, purpose, fingerprint, .. } = case;
    let problem = Problem { page, locator, intent: case.intent.as_deref(), purpose };
    let choice = match (&case.found[..], fingerprint) {
        ([], _) => Some(problem.choose(fingerprint.as_ref())),
        (&[found], Some(fingerprint)) => drift::detect(&problem, fingerprint, found),
        ([_], None) => None,
        _ => Some(of_several(problem.choose(fingerprint.as_ref()))),
    };
    let Some(choice) = choice else { return Ok(None) };

    let mut advice = Advice::of(sources, &problem, case, choice)?;
    if let Some(fix) = &mut advice.broken.fix
        && let Some(place) = sources.absence_check(locator)
    {
        fix.doubt(format!("{place} expects it to be absent, and would always pass"));
    }
    let known = earlier(db, sources, &advice.broken)?;
    advice.follow(&known, &problem, case);
    Ok(Some(advice))
}

/// Playwright refuses a locator that finds several, and so the test fails whichever was meant.
fn of_several(choice: Choice) -> Choice {
    let pick = choice.pick.filter(|_| choice.verdict == Verdict::Match);
    Choice {
        verdict: Verdict::Ambiguous,
        difference: Some(Objection::FindsSeveral.into()),
        pick,
        ..choice
    }
}

fn fix_to(locator: Locator, page: &Page, node: NodeId, confidence: Option<f32>) -> Fix {
    Fix::new(locator, page.element(node), confidence)
}

/// Returns where an offer would be written. A repair goes where its parts are spelt.
fn placed(sources: &mut Sources<'_>, case: &Case, offer: Offer) -> (Offer, Origin) {
    let spells_it =
        |origin: &Origin| origin.anchor().is_some_and(|anchor| anchor.takes(&offer.rewrites));
    if offer.rewrites.is_empty() || spells_it(&case.origin) {
        return (offer, case.origin.clone());
    }
    match sources.origin_of_parts(case.call.as_ref(), &case.origin, &offer.rewrites) {
        Some(origin) => (offer, origin),
        None => (Offer { rewrites: Vec::new(), ..offer }, case.origin.clone()),
    }
}

impl Advice {
    fn of(
        sources: &mut Sources<'_>,
        problem: &Problem<'_>,
        case: &Case,
        choice: Choice,
    ) -> Result<Self> {
        let page = problem.page;
        let room = match case.origin.anchor() {
            Some(anchor) if anchor.holds_string() => Room::String,
            Some(_) => Room::Calls,
            None if matches!(case.origin, Origin::Recorded { .. }) => Room::Calls,
            None => Room::Part,
        };
        let Choice { mut verdict, difference, pick, runners_up, old } = choice;
        let offers = pick.iter().flat_map(|pick| replacement::offers(problem, pick, room));
        let offers = Vec::from_iter(offers.map(|offer| placed(sources, case, offer)));

        let fix = pick.as_ref().zip(offers.first()).map(|(pick, (offer, _))| Fix {
            rewrites: offer.rewrites.clone(),
            is_sure: pick.is_sure,
            reasons: pick.reasons.iter().copied().map(String::from).collect(),
            doubts: pick.doubts.iter().copied().map(String::from).collect(),
            ..fix_to(offer.locator.clone(), page, pick.nodes[0], pick.confidence)
        });
        if fix.is_none() && verdict == Verdict::Match {
            verdict = Verdict::Ambiguous;
        }

        let runner_up = |(node, score)| {
            let best =
                page.offers(node, &page.snapshot.marks, room == Room::String).into_iter().next()?;
            Some(fix_to(best, page, node, Some(score)))
        };
        let mut broken = Break {
            locator: case.locator.clone(),
            intent: case.intent.clone(),
            origin: offers.first().map_or(&case.origin, |(_, origin)| origin).clone(),
            address: case.address.clone(),
            build: case.build.clone(),
            page: StoredPage::of(&page.snapshot)?.hash,
            test_id_attribute: page.snapshot.test_id_attribute.clone(),
            old,
            verdict,
            objection: None,
            difference: None,
            fix,
            runners_up: runners_up.into_iter().filter_map(runner_up).take(RUNNERS_UP).collect(),
            screenshot: None,
            old_picture: case.fingerprint.as_ref().and_then(|old| old.picture.clone()),
            both_pictures: None,
        };
        broken.object(difference);
        broken.doubt_other_target();
        let nodes = pick.map(|pick| pick.nodes).unwrap_or_default();
        Ok(Self { broken, nodes, offers, is_rejected: false, is_known: false })
    }

    /// Takes account of what people and agents have done with earlier suggestions.
    fn follow(&mut self, known: &[Suggestion], problem: &Problem<'_>, case: &Case) {
        let page = problem.page;
        let found_by =
            |fix: &Fix| page.find(&fix.locator, &page.snapshot.marks).unwrap_or_default();
        let is_drift = self.broken.verdict == Verdict::Drifted;
        let in_state = |state: State| {
            let breaks = known
                .iter()
                .filter(move |known| known.state == state)
                .filter_map(Suggestion::broken);
            breaks.filter(move |known| (known.verdict == Verdict::Drifted) == is_drift)
        };

        let chosen = in_state(State::Pending)
            .find_map(|pending| pending.fix.as_ref().filter(|fix| fix.by.is_some()));
        if let Some(fix) = chosen
            && let [node] = found_by(fix)[..]
        {
            return self.take_chosen(fix, node, problem, case);
        }

        self.is_rejected = in_state(State::Rejected).any(|rejected| match &rejected.fix {
            _ if is_drift => {
                rejected.difference == self.broken.difference || case.locator.names_position()
            }
            Some(fix) if !self.nodes.is_empty() => {
                found_by(fix) == self.nodes
                    || (!fix.rewrites.is_empty() && fix.rewrites == self.broken.rewrites())
            }
            _ => self.nodes.is_empty(),
        });
        self.is_known = in_state(State::Pending).any(|pending| {
            let element = |broken: &Break| {
                broken.fix.as_ref().map(|fix| {
                    (fix.element.tag.clone(), fix.element.class.clone(), fix.element.id.clone())
                })
            };
            pending.verdict == Verdict::Match
                && pending.build == case.build
                && element(pending) == element(&self.broken)
        });
    }

    /// Somebody's choice stays on the board. A test goes on with it only on the same terms as with
    /// any other element, and never where it could have been chosen for the asserted value.
    fn take_chosen(&mut self, fix: &Fix, node: NodeId, problem: &Problem<'_>, case: &Case) {
        if self.nodes != [node] && case.found.is_empty() {
            let unproven =
                case.purpose.tests_text().then(|| Difference::from(Objection::OtherNames));
            let difference = problem.difference(case.fingerprint.as_ref(), node).or(unproven);
            self.broken.verdict =
                difference.as_ref().map_or(Verdict::Match, |known| known.objection.verdict());
            self.broken.object(difference);
        }
        self.nodes = vec![node];
        self.offers = vec![(
            Offer { locator: fix.locator.clone(), rewrites: Vec::new() },
            case.origin.clone(),
        )];
        self.broken.origin = case.origin.clone();
        self.broken.fix = Some(Fix { element: problem.page.element(node), ..fix.clone() });
    }

    /// Says whether only the markup has changed, so that a test may go on.
    pub fn heals(&self) -> bool {
        self.broken.verdict == Verdict::Match && !self.is_rejected
    }

    /// Returns each offer as the selector that the code would hold, for a browser to confirm. `own`
    /// is the broken selector as the test spelt it.
    pub fn selectors(&self, own: &str) -> Vec<String> {
        let test_id = &self.broken.test_id_attribute;
        let spelt = |rewrites: &[Rewrite], locator: &Locator| {
            let selector = rewrite::in_selector(own, rewrites)?;
            (Locator::parse(&selector).split_intent().0 == *locator).then_some(selector)
        };
        let selector = |(Offer { locator, rewrites }, origin): &(Offer, Origin)| {
            let is_string = origin.anchor().is_some_and(|anchor| anchor.holds_string());
            match spelt(rewrites, locator) {
                Some(selector) => selector,
                None if is_string && rewrites.is_empty() => locator.public_selector(test_id),
                None => locator.selector(test_id),
            }
        };
        self.offers.iter().map(selector).collect()
    }

    /// Keeps to the offer that a browser has confirmed, or to none.
    pub fn confirm(&mut self, offer: Option<usize>) {
        let broken = &mut self.broken;
        let Some(fix) = broken.fix.take() else { return };
        let Some((Offer { locator, rewrites }, origin)) =
            offer.and_then(|at| self.offers.get(at)).cloned()
        else {
            broken.runners_up.insert(0, fix);
            if broken.verdict == Verdict::Match {
                broken.verdict = Verdict::Ambiguous;
            }
            return;
        };
        broken.origin = origin;
        broken.fix = Some(Fix { stability: page::stability(&locator), locator, rewrites, ..fix });
    }

    /// Puts it on the board, as the one pending suggestion for its place. One that is in `filed`
    /// already only gains the tests.
    pub fn file(
        self,
        db: &Connection,
        sources: &mut Sources<'_>,
        page: &StoredPage,
        tests: Vec<Test>,
        filed: &mut Vec<Suggestion>,
    ) -> Result<()> {
        if self.is_rejected {
            return Ok(());
        }
        let known = earlier(db, sources, &self.broken)?;
        let pending = known.into_iter().find(|known| known.state == State::Pending);
        let pending_id = pending.as_ref().map(|pending| pending.id);
        let position = filed.iter().position(|suggestion| Some(suggestion.id) == pending_id);
        let is_safe_here = self.broken.is_only_markup();
        let subject = Subject::Locator(Box::new(Break { page: page.hash, ..self.broken }));

        let mut suggestion = match (pending, position) {
            (Some(pending), Some(_)) => pending,
            (Some(pending), None) => Suggestion { subject, seen_at: journal::now(), ..pending },
            (None, _) => Suggestion::new(subject),
        };
        if position.is_none() {
            page.put(db)?;
        } else if let Subject::Locator(broken) = &mut suggestion.subject
            && let Some(fix) = broken.fix.as_mut().filter(|fix| fix.is_sure && !is_safe_here)
        {
            fix.doubt("it does not hold for each use of the locator");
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
