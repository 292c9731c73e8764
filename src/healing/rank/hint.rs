//! Ranks without a fingerprint, from the broken selector and its intent alone.
//!
//! No labelled data covers this, so its weights are reasoned and its confidence is no measurement.

use super::ranking::Ranking;
use super::words::Words;
use crate::healing::element::{Element, Kind};

/// Only a candidate with nearly all of the words outscores "gone".
const GONE: f32 = 9.0;
const COVERAGE: f32 = 9.0;
const BREVITY: f32 = 3.0;
const RIGHT_KIND: f32 = 2.0;
const LISTED: usize = 24;

const KIND_WORDS: [(&str, Kind); 7] = [
    ("button btn", Kind::Button),
    ("checkbox radio switch toggle", Kind::Toggle),
    ("select dropdown combobox listbox", Kind::Choice),
    ("input field textbox textarea searchbox", Kind::Field),
    ("link", Kind::Link),
    ("heading h1 h2 h3 h4 h5 h6", Kind::Heading),
    ("iframe frame", Kind::Frame),
];
const FILLER: &str =
    "a an the to of for in on and or with that this div span el element js old new";

/// What a test says about an element that was never seen.
#[derive(Debug, Default)]
pub struct Hint {
    /// These are the names and texts in the selector.
    pub selector: String,
    pub intent: String,
    /// This is what the selector's tag or role, or the test's action, demands.
    pub kind: Option<Kind>,
}

impl Hint {
    fn wanted_kind(&self) -> Option<Kind> {
        let words = Words::of(&[&self.selector, &self.intent]);
        let mentions = |list: &str| Words::of(&[list]).shared(&words).next().is_some();
        let named = KIND_WORDS.iter().find(|(list, _)| mentions(list)).map(|(_, kind)| *kind);
        match self.kind.or(named) {
            None | Some(Kind::Field) if mentions("password passwd pwd") => Some(Kind::Password),
            kind => kind,
        }
    }
}

/// Returns the words that say which element, rather than what sort.
fn naming_words(texts: &[&str]) -> Words {
    let sorts = KIND_WORDS.map(|(list, _)| list);
    Words::of(texts).without(&Words::of(&[&sorts[..], &[FILLER]].concat()))
}

/// Returns each way of recognising an element, with the words that it offers.
fn strategies(element: &Element) -> [(&'static str, Words); 4] {
    let Element { id, name, test_id, class, label, aria_label, placeholder, alt, .. } = element;
    [
        ("its attributes fit the selector", naming_words(&[id, name, test_id, class])),
        ("its type fits", naming_words(&[&element.input_type])),
        ("its label fits", naming_words(&[label, aria_label, placeholder, alt])),
        ("its text fits", naming_words(&[&element.text])),
    ]
}

/// `asked` holds the words of the selector and those of the intent.
fn score(element: &Element, kind: Option<Kind>, asked: &[Words; 2]) -> f32 {
    let offered = strategies(element);
    let fit = |asked: &Words| {
        let is_offered = |word: &u32| offered.iter().any(|(_, words)| words.has(*word));
        let covered = asked.iter().filter(is_offered).count() as f32 / asked.len().max(1) as f32;
        let closest = offered.iter().map(|(_, words)| words.likeness(asked)).fold(0.0, f32::max);
        COVERAGE * covered * covered + BREVITY * closest
    };
    let by_selector = fit(&asked[0]);
    let by_intent = fit(&asked[1]);
    let by_words = by_selector.max(by_intent) + by_selector.min(by_intent) / 4.0;

    // A password field is so rare that being one is most of the evidence.
    let floor = if kind == Some(Kind::Password) { GONE } else { 0.0 };
    let by_kind = match kind {
        Some(kind) if kind == element.kind() => RIGHT_KIND,
        Some(_) => -2.0 * RIGHT_KIND,
        None if element.kind().is_control() => 0.0,
        None => -RIGHT_KIND / 2.0,
    };
    by_words.max(floor + by_words / 2.0) + by_kind
}

pub fn rank_by_hint(hint: &Hint, candidates: &[Element]) -> Ranking {
    let kind = hint.wanted_kind();
    let asked = [naming_words(&[&hint.selector]), naming_words(&[&hint.intent])];
    let is_possible = |element: &Element| match kind {
        Some(kind) => kind.may_become(element.kind()),
        None => !matches!(element.kind(), Kind::Password | Kind::Frame),
    };

    let possible = candidates.iter().enumerate().filter(|(_, element)| is_possible(element));
    let scores = possible.map(|(index, element)| (index, score(element, kind, &asked))).collect();
    let mut ranking = Ranking::from_scores(scores, GONE, candidates);
    ranking.ranking.truncate(LISTED);
    if let Some(best) = ranking.ranking.first().map(|first| &candidates[first.index]) {
        let fits = |words: &Words| asked.iter().any(|asked| asked.shared(words).next().is_some());
        let used = strategies(best).into_iter().filter(|(_, words)| fits(words));
        ranking.reasons = used.map(|(reason, _)| reason).collect();
        if kind == Some(best.kind()) {
            ranking.reasons.push("its role fits");
        }
    }
    ranking
}
