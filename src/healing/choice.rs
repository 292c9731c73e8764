//! Chooses the element that a broken locator meant, and says whether the test may go on with it.

use super::element::{Element, Kind};
use super::fingerprints::Fingerprint;
use super::locator::{Demand, Locator, Step};
use super::meaning::Request;
use super::objection::{Difference, Objection};
use super::page::{Candidates, Markup, NodeId, Page, Setting};
use super::purpose::Purpose;
use super::rank::{self, Ranking, Verdict};
use super::repair::{self, Likeness, Repair};

/// Repairs are looked for towards this many of the ranking's first.
const LIKELY: usize = 12;
const RUNNERS_UP: usize = 4;
/// From this confidence, a heal needs no second look.
const SURE: f32 = 0.9;

pub struct Choice {
    pub verdict: Verdict,
    pub difference: Option<Difference>,
    pub pick: Option<Pick>,
    /// These are other elements, with their scores.
    pub runners_up: Vec<(NodeId, f32)>,
    /// This is the recorded element that it went by.
    pub old: Option<Element>,
}

/// An element that is proposed, or the elements of a list.
pub struct Pick {
    pub nodes: Vec<NodeId>,
    /// These find exactly those nodes, the best first.
    pub repairs: Vec<Repair>,
    /// This is `None` where a repair has led to it, and not the ranking.
    pub confidence: Option<f32>,
    pub is_sure: bool,
    pub reasons: Vec<&'static str>,
    pub doubts: Vec<&'static str>,
}

/// The page's marks are what the locator searches in.
pub struct Problem<'a> {
    pub page: &'a Page,
    pub locator: &'a Locator,
    pub intent: Option<&'a str>,
    pub purpose: &'a Purpose,
}

impl Problem<'_> {
    /// A locator may have found other elements in other tests, and any of those will do.
    pub fn choose(&self, fingerprint: Option<&Fingerprint>) -> Choice {
        let mut candidates = self.page.candidates(&self.page.snapshot.marks);
        if self.purpose.kind() == Some(Kind::Frame) {
            candidates.retain(|element| element.kind() == Kind::Frame);
        }

        let mut choice = Search::new(self, &candidates, fingerprint).choice();
        for variant in fingerprint.iter().flat_map(|fingerprint| &fingerprint.variants) {
            if choice.verdict != Verdict::Match {
                let other = Search::new(self, &candidates, Some(variant)).choice();
                choice = if other.verdict == Verdict::Match { other } else { choice };
            }
        }

        if self.is_list_shorter() {
            let difference = Some(Objection::ShorterList.into());
            return Choice { verdict: Verdict::Gone, difference, pick: None, ..choice };
        }
        choice
    }

    /// Judges an element that somebody else has chosen.
    pub fn difference(
        &self,
        fingerprint: Option<&Fingerprint>,
        node: NodeId,
    ) -> Option<Difference> {
        let Some(known) = fingerprint else { return Some(Objection::NeverRecorded.into()) };
        let old = known.setting(&self.page.snapshot.test_id_attribute);
        self.request(fingerprint, &old).difference(node, None)
    }

    fn request<'a>(
        &'a self,
        fingerprint: Option<&'a Fingerprint>,
        old: &'a Setting,
    ) -> Request<'a> {
        let Self { page, locator, purpose, .. } = *self;
        Request { page, locator, purpose, fingerprint, old }
    }

    fn is_list_shorter(&self) -> bool {
        let [list @ .., Step::Nth(_)] = &self.locator.0[..] else { return false };
        let found = self.page.find(&Locator(list.into()), &self.page.snapshot.marks);
        found.is_ok_and(|found| !found.is_empty())
    }
}

/// The search for one recorded element.
struct Search<'a> {
    problem: &'a Problem<'a>,
    candidates: &'a Candidates,
    fingerprint: Option<&'a Fingerprint>,
    old: Setting,
    ranking: Ranking,
    repairs: Vec<Repair>,
}

/// An element's size and place on the page give its text away too.
fn without_text(element: &Element) -> Element {
    Element { text: String::new(), x: 0.0, y: 0.0, width: 0.0, height: 0.0, ..element.clone() }
}

/// Ranks by the fingerprint or, without one, by the words of the locator.
fn ranking(
    problem: &Problem<'_>,
    candidates: &[Element],
    fingerprint: Option<&Fingerprint>,
) -> Ranking {
    let Some(Fingerprint { element, rivals, .. }) = fingerprint else {
        let mut hint = problem.locator.hint(problem.intent);
        if hint.kind != Some(Kind::Password) {
            hint.kind = problem.purpose.kind().or(hint.kind);
        }
        return rank::rank_by_hint(&hint, candidates);
    };
    let whole = rank::rank(element, rivals, candidates);
    if !problem.purpose.tests_text() {
        return whole;
    }

    // The text under test may confirm a choice that was made without it, and never make one.
    let rivals = Vec::from_iter(rivals.iter().map(without_text));
    let blank = Vec::from_iter(candidates.iter().map(without_text));
    let blind = rank::rank(&without_text(element), &rivals, &blank);
    let is_confirmed = whole.proposal().zip(blind.ranking.split_first()).is_some_and(
        |(index, (first, others))| {
            let mut apart = others
                .iter()
                .filter(|other| !candidates[other.index].is_related_to(&candidates[index]));
            first.index == index && apart.all(|other| first.score >= 2.0 * other.score)
        },
    );
    if is_confirmed { whole } else { blind }
}

impl<'a> Search<'a> {
    fn new(
        problem: &'a Problem<'a>,
        candidates: &'a Candidates,
        fingerprint: Option<&'a Fingerprint>,
    ) -> Self {
        let Problem { page, locator, .. } = *problem;
        let test_id = &page.snapshot.test_id_attribute;
        let ranking = ranking(problem, &candidates.elements, fingerprint);
        let old = fingerprint.map(|fingerprint| fingerprint.setting(test_id)).unwrap_or_default();

        let mut likely = Vec::from_iter(
            ranking.ranking.iter().take(LIKELY).map(|one| candidates.nodes[one.index]),
        );
        // A container may have been renamed while all that it holds is new.
        if let [_, .., own] = &locator.compounds(test_id)[..] {
            let fits = |node: &&NodeId| {
                let markup = Markup::of(page.node(**node));
                own.demands().all(|demand| repair::meets(&markup, demand))
            };
            likely.extend(candidates.nodes.iter().filter(fits).take(LIKELY));
        }

        let mut search =
            Self { problem, candidates, fingerprint, repairs: Vec::new(), old, ranking };
        search.repairs = repair::all(page, locator, &search.old, &likely);
        if !search.is_list() {
            let may_be_it = |node: NodeId| {
                fingerprint.is_none_or(|old| {
                    // The icon in a button takes a click too, but only while it is shown.
                    let was = old.element.kind();
                    let is = page.kind(node);
                    was.may_become(is) && (is.is_control() || !was.is_control())
                })
            };
            search.repairs.retain(|repair| matches!(repair.found[..], [node] if may_be_it(node)));
        }
        search
    }

    fn is_list(&self) -> bool {
        self.problem.purpose.wants_list() || self.fingerprint.is_some_and(|old| old.is_list)
    }

    fn choice(&self) -> Choice {
        let picks = [
            self.by_evident_repair(),
            self.by_ranking(),
            self.by_other_repair(),
            self.only_file_input(),
        ];
        let judge = |pick: Pick| (self.difference(&pick), pick);
        let mut judged = Vec::from_iter(picks.into_iter().flatten().map(judge));
        if judged.is_empty() {
            judged.extend(self.by_surroundings().map(judge));
        }
        judged.sort_by_key(|(difference, _)| difference.is_some());
        let (difference, pick) = judged.into_iter().next().unzip();
        let difference = difference.flatten();

        let verdict = match (&difference, &pick) {
            _ if self.is_split() => Verdict::Ambiguous,
            (Some(difference), _) => difference.objection.verdict(),
            (None, Some(_)) => Verdict::Match,
            (None, None) if self.fingerprint.is_none() => Verdict::Unknown,
            (None, None) if self.ranking.verdict == Verdict::Gone => Verdict::Gone,
            (None, None) => Verdict::Ambiguous,
        };
        let pick = pick.filter(|_| !matches!(verdict, Verdict::Gone | Verdict::Ambiguous));
        let is_picked = |node: NodeId| pick.iter().any(|pick| pick.nodes.contains(&node));
        let ranked =
            self.ranking.ranking.iter().map(|one| (self.candidates.nodes[one.index], one.score));
        Choice {
            verdict,
            difference: difference.filter(|_| !self.is_split()),
            runners_up: ranked.filter(|(node, _)| !is_picked(*node)).take(RUNNERS_UP).collect(),
            pick,
            old: self.fingerprint.map(|fingerprint| fingerprint.element.clone()),
        }
    }

    /// Returns the repairs whose new names are the most like the old ones, if those are alike at all.
    fn evident_repairs(&self) -> Vec<&Repair> {
        let best = self
            .repairs
            .first()
            .map(|best| best.likeness)
            .filter(|best| *best >= Likeness::Similar);
        self.repairs.iter().filter(|repair| Some(repair.likeness) == best).collect()
    }

    /// `.price` has become `.price-was` and `.price-now`, and only the value could tell which is meant.
    fn is_split(&self) -> bool {
        let page = self.problem.page;
        let evident = self.evident_repairs();
        let is_apart = |other: &&Repair| !page.are_related(evident[0].found[0], other.found[0]);
        self.problem.purpose.tests_text() && evident.iter().any(is_apart)
    }

    fn by_evident_repair(&self) -> Option<Pick> {
        let evident = self.evident_repairs();
        let first = evident.first()?;
        let is_only = evident.iter().all(|other| other.found == first.found);
        is_only.then(|| self.pick(first.found.clone()))
    }

    fn by_ranking(&self) -> Option<Pick> {
        let index = self.ranking.proposal().filter(|_| !self.is_list())?;
        Some(self.pick(vec![self.candidates.nodes[index]]))
    }

    /// The ranking cannot tell rows apart that the locator does, by its words or by counting, and
    /// cannot choose a list.
    fn by_other_repair(&self) -> Option<Pick> {
        let narrows = |demand: &Demand| matches!(demand, Demand::Words(_) | Demand::Position);
        let old = &self.fingerprint?.element;
        if !self.is_list() && !self.problem.locator.demands().iter().any(narrows) {
            return None;
        }
        let page = self.problem.page;
        let first =
            self.ranking.ranking.iter().take(LIKELY).map(|one| self.candidates.nodes[one.index]);
        let repair = first
            .filter(|&node| page.node(node).tag == old.tag)
            .find_map(|node| self.repairs.iter().find(|repair| repair.found.contains(&node)))?;
        Some(self.pick(repair.found.clone()))
    }

    /// Without its text, a value in a card looks like every other. The words around it tell.
    fn by_surroundings(&self) -> Option<Pick> {
        let Problem { page, purpose, .. } = *self.problem;
        let old = &self.fingerprint.filter(|_| purpose.tests_text() && !self.is_list())?.element;
        // Where no word introduces it, only its place tells it from a value right beside it.
        let is_in_place = |new: &Element| {
            !self.old.terms.is_empty()
                || new.xpath.rsplit('/').next() == old.xpath.rsplit('/').next()
        };
        let only = |fits: &dyn Fn(NodeId, &Element) -> bool| {
            let all = self.candidates.nodes.iter().copied().zip(&self.candidates.elements);
            let mut fitting = all.filter(|(node, new)| new.tag == old.tag && fits(*node, new));
            fitting.next().filter(|_| fitting.next().is_none()).map(|(node, _)| node)
        };
        let node = only(&|node, new| is_in_place(new) && page.stands_among(node, &self.old))
            .or_else(|| {
                only(&|node, new| !new.text.is_empty() && page.stands_between(node, &self.old))
            })?;
        Some(self.pick(vec![node]))
    }

    /// File inputs are hidden and restyled so often that the ranking may not know one again.
    fn only_file_input(&self) -> Option<Pick> {
        let page = self.problem.page;
        let inputs =
            self.candidates.nodes.iter().filter(|&&node| page.node(node).input_type() == "file");
        let picks =
            inputs.filter(|_| self.old.is_only_file_input).map(|&node| self.pick(vec![node]));
        let mut fitting = picks.filter(|pick| self.difference(pick).is_none());
        fitting.next().filter(|_| fitting.next().is_none())
    }

    fn pick(&self, nodes: Vec<NodeId>) -> Pick {
        let repairs =
            Vec::from_iter(self.repairs.iter().filter(|repair| repair.found == nodes).cloned());
        let is_ranked =
            self.ranking.proposal().is_some_and(|index| nodes == [self.candidates.nodes[index]]);
        let is_respelt = repairs.first().is_some_and(|repair| repair.likeness == Likeness::Respelt);
        let confidence = is_ranked.then_some(self.ranking.confidence);
        let if_ranked =
            |words: &Vec<&'static str>| if is_ranked { words.clone() } else { Vec::new() };
        Pick {
            nodes,
            repairs,
            confidence,
            is_sure: self.fingerprint.is_some() && (is_respelt || confidence >= Some(SURE)),
            reasons: if_ranked(&self.ranking.reasons),
            doubts: if_ranked(&self.ranking.doubts),
        }
    }

    fn difference(&self, pick: &Pick) -> Option<Difference> {
        let node = *pick.nodes.first()?;
        let repair = pick.repairs.first();
        let difference = self.problem.request(self.fingerprint, &self.old).difference(node, repair);
        let is_respelt = repair.is_some_and(|repair| repair.likeness == Likeness::Respelt);
        let Some(fingerprint) = self.fingerprint else {
            let names_it = |demand: &Demand| matches!(demand, Demand::Name(_));
            let is_named = self.problem.locator.demands().iter().any(names_it)
                && !self.problem.purpose.asserts();
            let is_plain = difference.is_none() && (is_respelt || is_named);
            return (!is_plain).then(|| Objection::NeverRecorded.into());
        };
        difference
            .or_else(|| self.is_claimed(fingerprint, pick).then(|| Objection::OtherElement.into()))
    }

    /// Says whether another recorded element has become this one at least as surely, so that two
    /// locators which found different elements never heal to one.
    fn is_claimed(&self, fingerprint: &Fingerprint, pick: &Pick) -> bool {
        let Some(confidence) = pick.confidence.filter(|_| !self.is_list()) else { return false };
        let Fingerprint { element, rivals, .. } = fingerprint;
        let new = self.problem.page.element(pick.nodes[0]);
        // Rows are told apart by their identity, and other names have been compared already.
        let is_in_known_row = self.old.row.as_ref().is_some_and(|row| !row.unique_texts.is_empty());
        let is_told_apart =
            pick.repairs.first().is_some_and(|repair| repair.likeness >= Likeness::Similar);
        let could_be_it = |rival: &&Element| {
            let is_other_row = rival.is_repeated && (is_in_known_row || is_told_apart);
            !rival.is_related_to(element) && !is_other_row && rival.caption() == new.caption()
        };
        rivals.iter().filter(could_be_it).any(|rival| {
            let mut others = vec![element.clone()];
            others.extend(rivals.iter().filter(|other| *other != rival).cloned());
            let theirs = rank::rank(rival, &others, &self.candidates.elements);
            let is_same =
                theirs.proposal().is_some_and(|index| pick.nodes == [self.candidates.nodes[index]]);
            is_same && theirs.confidence >= confidence
        })
    }
}
