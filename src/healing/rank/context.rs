//! Builds each target's shortlist, with what the page's other targets say about it.

use super::profile::{Point, Profile, distance, nearness, steps_between};
use super::signals::{Signal, Signals, flag, rough_score};
use super::words::Rarity;
use crate::healing::element::Element;

const SHORTLIST: usize = 24;
/// From this first score, a match is sure enough to guide others.
const ANCHOR_SCORE: f32 = 12.0;

pub struct Contender {
    pub index: usize,
    pub signals: Signals,
    /// This is scored by the priors, before the rest of the page is considered.
    first_score: f32,
}

pub struct Shortlist {
    pub contenders: Vec<Contender>,
    /// This is the evidence that the target is none of them.
    pub gone: Signals,
}

/// A target, and the candidate that it most likely became.
struct Claim<'a> {
    old: &'a Profile<'a>,
    new: &'a Profile<'a>,
    score: f32,
    sureness: f32,
}

/// Returns shortlists for the first `wanted` targets. The others only serve as rivals.
pub fn shortlists(targets: &[Element], wanted: usize, candidates: &[Element]) -> Vec<Shortlist> {
    let olds: Vec<_> = targets.iter().map(Profile::of).collect();
    let news: Vec<_> = candidates.iter().map(Profile::of).collect();
    let rarity = Rarity::of(news.iter().map(|new| &new.all_words));
    let lists: Vec<_> = olds.iter().map(|old| contenders(old, &news, &rarity)).collect();
    let claims: Vec<_> =
        olds.iter().zip(&lists).filter_map(|(old, list)| Claim::of(old, list, &news)).collect();

    let shortlist = |(old, mut contenders): (&Profile<'_>, Vec<Contender>)| {
        // A record of the same element, its wrapper or its child is no rival.
        let is_rival = |claim: &&Claim<'_>| {
            !std::ptr::eq(claim.old.element, old.element) && !is_same_control(claim.old, old)
        };
        let rivals: Vec<_> = claims.iter().filter(is_rival).collect();
        weigh_relatives(&mut contenders, candidates);
        let guides = guides(old, &rivals);
        for contender in &mut contenders {
            let new = &news[contender.index];
            contender.weigh_rivals(new, &rivals);
            contender.weigh_guides(old, new, &guides);
        }
        let mut gone = Signals::NONE;
        gone[Signal::Gone] = 1.0;
        gone[Signal::GoneWithText] = flag(old.caption.is_some());
        gone[Signal::GoneWithAddress] = flag(!old.address.is_empty());
        gone[Signal::GoneAmongAnchors] = guides.iter().map(|(_, trust)| *trust).fold(0.0, f32::max);
        Shortlist { contenders, gone }
    };
    olds.iter().zip(lists).take(wanted).map(shortlist).collect()
}

fn is_same_control(a: &Profile<'_>, b: &Profile<'_>) -> bool {
    let is_blank = a.caption.is_none() || b.caption.is_none();
    a.element.is_related_to(b.element)
        && (is_blank || a.caption_words.overlap(&b.caption_words) == 1.0)
}

/// The best comes first.
fn contenders(old: &Profile<'_>, news: &[Profile<'_>], rarity: &Rarity) -> Vec<Contender> {
    let fitting = news.iter().enumerate().filter(|(_, new)| old.kind.may_become(new.kind));
    let mut rough_scores: Vec<_> =
        fitting.map(|(at, new)| (rough_score(old, new, rarity), at)).collect();
    if rough_scores.len() > SHORTLIST {
        rough_scores.select_nth_unstable_by(SHORTLIST, |(a, a_index), (b, b_index)| {
            b.total_cmp(a).then(a_index.cmp(b_index))
        });
        rough_scores.truncate(SHORTLIST);
    }

    let priors = Signals::priors();
    let compare = |(_, index): (f32, usize)| {
        let signals = Signals::between(old, &news[index], rarity);
        Contender { index, signals, first_score: signals.score(&priors) }
    };

    let mut contenders: Vec<_> = rough_scores.into_iter().map(compare).collect();
    contenders.sort_by(|a, b| b.first_score.total_cmp(&a.first_score).then(a.index.cmp(&b.index)));
    contenders
}

impl<'a> Claim<'a> {
    fn of(old: &'a Profile<'a>, list: &[Contender], news: &'a [Profile<'a>]) -> Option<Self> {
        let (best, rest) = list.split_first()?;
        let new = &news[best.index];
        let next = rest.iter().find(|other| !news[other.index].element.is_related_to(new.element));
        let lead = best.first_score - next.map_or(0.0, |next| next.first_score);
        let sureness = rising(best.first_score - ANCHOR_SCORE + 3.0, 4.0) * rising(lead + 0.5, 2.5);
        Some(Self { old, new, score: best.first_score, sureness })
    }
}

/// Rises from 0 at 0 to 1 at `full`.
fn rising(value: f32, full: f32) -> f32 {
    (value / full).clamp(0.0, 1.0)
}

fn weigh_relatives(contenders: &mut [Contender], candidates: &[Element]) {
    let scores: Vec<_> = contenders
        .iter()
        .map(|contender| (&candidates[contender.index], contender.first_score))
        .collect();
    for (contender, &(element, score)) in contenders.iter_mut().zip(&scores) {
        let best = |is_related: bool| {
            let others = scores.iter().filter(|(other, _)| !std::ptr::eq(*other, element));
            let mut others = others.filter(|(other, _)| other.is_related_to(element) == is_related);
            others.next().map_or(0.0, |(_, score)| *score)
        };
        contender.signals[Signal::Outdone] = rising(best(true) - score, 2.0);
        contender.signals[Signal::Lead] = rising(score - best(false), 5.0);
    }
}

/// Returns the sure matches that were nearest to the target, and how far each is to be trusted.
fn guides<'a>(old: &Profile<'_>, rivals: &[&'a Claim<'a>]) -> Vec<(&'a Claim<'a>, f32)> {
    let trust = |claim: &Claim<'_>| {
        let closeness = if old.element.has_box() {
            nearness(distance(old.centre(), claim.old.centre()), 300.0)
        } else {
            nearness(steps_between(old.element, claim.old.element) as f32, 8.0)
        };
        claim.sureness * closeness
    };
    let mut guides: Vec<_> = rivals.iter().map(|&claim| (claim, trust(claim))).collect();
    guides.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    guides.truncate(4);
    guides
}

impl Contender {
    fn weigh_rivals(&mut self, new: &Profile<'_>, rivals: &[&Claim<'_>]) {
        let is_claimed = |claim: &Claim<'_>| {
            std::ptr::eq(claim.new.element, new.element) || is_same_control(claim.new, new)
        };
        for claim in rivals.iter().filter(|claim| is_claimed(claim)) {
            let excess = claim.score - self.first_score;
            let signals = &mut self.signals;
            signals[Signal::Taken] =
                signals[Signal::Taken].max(claim.sureness * rising(excess + 1.0, 2.0));
            signals[Signal::FitsRival] = signals[Signal::FitsRival].max(rising(excess + 1.0, 6.0));
        }
    }

    fn weigh_guides(&mut self, old: &Profile<'_>, new: &Profile<'_>, guides: &[(&Claim<'_>, f32)]) {
        for (guide, trust) in guides {
            if guide.new.element.is_related_to(new.element) {
                continue;
            }
            if old.element.has_box() && new.element.has_box() {
                let from = guide.old.centre();
                let to = guide.new.centre();
                let was = old.centre();
                let expected = Point { x: was.x + to.x - from.x, y: was.y + to.y - from.y };
                let along = trust * nearness(distance(expected, new.centre()), 60.0);
                self.signals[Signal::MovedAlong] = self.signals[Signal::MovedAlong].max(along);
            }
            let before = steps_between(old.element, guide.old.element) as f32;
            let after = steps_between(new.element, guide.new.element) as f32;
            let company = trust * nearness(before - after, 2.0);
            self.signals[Signal::KeptCompany] = self.signals[Signal::KeptCompany].max(company);
        }
        self.signals[Signal::NoBoxCompany] =
            self.signals[Signal::NoBox] * self.signals[Signal::KeptCompany];
    }
}
