//! Measures the evidence that a candidate is the recorded element. Each signal lies between 0 and
//! 1.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::profile::{Profile, distance, nearness};
use super::words::{Rarity, Words};

macro_rules! signals {
    ($($signal:ident $prior:literal $reason:literal,)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Signal { $($signal,)+ }

        impl Signal {
            pub const ALL: &[Self] = &[$(Self::$signal,)+];

            /// Returns its weight by reasoning, which fitting departs from as far as the data
            /// demands.
            pub fn prior(self) -> f32 {
                match self { $(Self::$signal => $prior,)+ }
            }

            /// Returns how a person is told of it, which is empty where that would not help.
            pub fn reason(self) -> &'static str {
                match self { $(Self::$signal => $reason,)+ }
            }
        }
    };
}

signals! {
    SameTag 1.5 "same tag",
    SameKind 1.0 "",
    NoLongerControl -1.0 "not a control",
    SameId 3.0 "same id",
    SimilarId 1.5 "similar id",
    SameName 2.0 "same name attribute",
    SimilarClass 1.5 "similar classes",
    SameAddress 2.0 "same link",
    SimilarAddress 1.0 "similar link",
    OtherAddress -1.0 "links elsewhere",
    SameText 2.0 "same text",
    SimilarText 1.5 "similar text",
    SimilarSpelling 1.5 "similar text",
    ContainsText 1.0 "similar text",
    OtherText -1.0 "different text",
    Stranger -4.0 "only its place is the same",
    BothBlank 1.0 "",
    SharedWords 2.0 "shares its words",
    RareWord 1.0 "shares a rare word",
    SameNeighbours 1.5 "similar neighbours",
    SamePath 0.5 "same place in the tree",
    SimilarPath 1.0 "similar place in the tree",
    SameAnchor 0.5 "under the same id",
    Near 2.0 "near its old position",
    SameRegion 1.0 "",
    SameHeight 1.0 "similar size",
    SameWidth 1.0 "similar size",
    MovedAlong 2.0 "moved with its neighbours",
    KeptCompany 1.0 "beside the same elements",
    Outdone -1.0 "its wrapper or child fits better",
    Taken -3.0 "is another recorded element",
    FitsRival -2.0 "fits another recorded element better",
    Lead 1.0 "",
    NoBox 3.0 "",
    NoBoxPath 1.0 "similar place in the tree",
    NoBoxCompany 1.0 "beside the same elements",
    SameTestId 11.0 "same test id",
    SimilarTestId 2.0 "similar test id",
    OtherTestId -2.0 "different test id",
    SameAriaLabel 2.0 "same aria-label",
    SamePlaceholder 1.5 "same placeholder",
    SameType 1.5 "same type",
    OtherType -2.0 "different type",
    OtherRole -1.0 "different role",
    OtherItem -12.0 "belongs to another item",
    Gone 9.0 "",
    GoneWithText 0.0 "",
    GoneWithAddress 0.0 "",
    GoneAmongAnchors 0.0 "",
}

/// These say that an element with another text is still the same one.
const IDENTITY: [Signal; 8] = [
    Signal::SameId,
    Signal::SimilarId,
    Signal::SameAddress,
    Signal::SimilarText,
    Signal::SameTestId,
    Signal::SameAriaLabel,
    Signal::SamePlaceholder,
    Signal::SameType,
];

pub const COUNT: usize = Signal::ALL.len();

/// A value for each signal: a candidate's evidence, or a model's weights.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Signals(pub [f32; COUNT]);

impl Index<Signal> for Signals {
    type Output = f32;

    fn index(&self, signal: Signal) -> &f32 {
        &self.0[signal as usize]
    }
}

impl IndexMut<Signal> for Signals {
    fn index_mut(&mut self, signal: Signal) -> &mut f32 {
        &mut self.0[signal as usize]
    }
}

pub fn flag(is_so: bool) -> f32 {
    f32::from(u8::from(is_so))
}

fn same(old: &str, new: &str) -> f32 {
    flag(!old.is_empty() && old == new)
}

fn other(old: &str, new: &str) -> f32 {
    flag(!old.is_empty() && !new.is_empty() && old != new)
}

fn ratio(a: f32, b: f32) -> f32 {
    (a.min(b).max(0.0) / a.max(b).max(1.0)).min(1.0)
}

/// Returns a cheap score, good enough to choose the candidates that are compared in full.
pub fn rough_score(old: &Profile<'_>, new: &Profile<'_>, rarity: &Rarity) -> f32 {
    let before = old.element;
    let after = new.element;
    let has_boxes = flag(before.has_box() && after.has_box());
    1.5 * same(&before.tag, &after.tag)
        + 3.0
            * (same(&before.id, &after.id)
                + same(&before.name, &after.name)
                + same(&before.test_id, &after.test_id))
        + 2.0 * same(old.address, new.address)
        + 1.0 * same(&before.xpath, &after.xpath)
        + 1.0 * flag(old.caption == new.caption)
        + 3.0 * old.caption_words.likeness(&new.caption_words)
        + 4.0 * rarity.likeness(&old.all_words, &new.all_words)
        + has_boxes * 3.0 * nearness(distance(old.centre(), new.centre()), 150.0)
        + has_boxes * (ratio(before.width, after.width) + ratio(before.height, after.height)) / 2.0
}

impl Signals {
    pub const NONE: Self = Self([0.0; COUNT]);

    pub fn priors() -> Self {
        Self(std::array::from_fn(|index| Signal::ALL[index].prior()))
    }

    pub fn score(&self, weights: &Self) -> f32 {
        self.0.iter().zip(weights.0).map(|(signal, weight)| signal * weight).sum()
    }

    /// Says whether it reads the same and nobody else claims it, but another fits as well.
    pub fn is_one_of_equals(&self) -> bool {
        let is_someone_elses = self[Signal::OtherItem].max(self[Signal::Taken]) > 0.5;
        self[Signal::SameText] == 1.0 && self[Signal::Lead] < 0.2 && !is_someone_elses
    }

    /// Returns what the two elements say, without regard to the rest of the page.
    pub fn between(old: &Profile<'_>, new: &Profile<'_>, rarity: &Rarity) -> Self {
        let mut signals = Self::NONE;
        signals.compare_attributes(old, new, rarity);
        signals.compare_text(old, new, rarity);
        signals.compare_place(old, new);
        signals.compare_semantics(old, new);
        let identity = IDENTITY.map(|signal| signals[signal]).into_iter().fold(0.0, f32::max);
        signals[Signal::Stranger] = signals[Signal::OtherText] * (1.0 - 2.0 * identity).max(0.0);
        signals
    }

    fn compare_attributes(&mut self, old: &Profile<'_>, new: &Profile<'_>, rarity: &Rarity) {
        let before = old.element;
        let after = new.element;
        let was = old.detail();
        let is = new.detail();
        self[Signal::SameTag] = same(&before.tag, &after.tag);
        self[Signal::SameKind] =
            flag(old.kind == new.kind || (before.is_button && after.is_button));
        self[Signal::NoLongerControl] = flag(old.kind.is_control() && !new.kind.is_control());
        self[Signal::SameId] = same(&before.id, &after.id);
        self[Signal::SimilarId] = rarity.likeness(&was.id, &is.id);
        self[Signal::SameName] = same(&before.name, &after.name);
        self[Signal::SimilarClass] = rarity.likeness(&was.class, &is.class);
        self[Signal::SameAddress] = same(old.address, new.address);
        let likeness = rarity.likeness(&was.address, &is.address);
        self[Signal::SimilarAddress] = likeness;
        self[Signal::OtherAddress] = other(old.address, new.address) * (1.0 - likeness);
    }

    fn compare_text(&mut self, old: &Profile<'_>, new: &Profile<'_>, rarity: &Rarity) {
        let was = old.detail();
        let is = new.detail();
        let has_both = old.caption.is_some() && new.caption.is_some();
        let is_same = flag(has_both && old.caption == new.caption);
        let spelling = was.spelling.likeness(&is.spelling).max(is_same);
        let overlap = old.caption_words.overlap(&new.caption_words).max(is_same);
        self[Signal::SameText] = is_same;
        self[Signal::SimilarText] =
            rarity.likeness(&old.caption_words, &new.caption_words).max(is_same);
        self[Signal::SimilarSpelling] = spelling * spelling;
        self[Signal::ContainsText] = flag(overlap == 1.0) * spelling.sqrt();
        self[Signal::OtherText] = flag(has_both) * (1.0 - overlap.max(spelling));
        self[Signal::BothBlank] = flag(old.caption.is_none() && new.caption.is_none());
        self[Signal::SharedWords] = rarity.likeness(&old.all_words, &new.all_words);
        self[Signal::RareWord] = rarity.rarest_shared(&old.all_words, &new.all_words);
        self[Signal::SameNeighbours] = was.neighbours.likeness(&is.neighbours);
    }

    fn compare_place(&mut self, old: &Profile<'_>, new: &Profile<'_>) {
        let before = old.element;
        let after = new.element;
        fn anchor(id_xpath: &str) -> &str {
            id_xpath.strip_prefix("//*[@id=").and_then(|id| id.split(']').next()).unwrap_or("")
        }

        self[Signal::SamePath] = same(&before.xpath, &after.xpath);
        self[Signal::SimilarPath] = in_common(&old.detail().lineage, &new.detail().lineage);
        self[Signal::SameAnchor] = same(anchor(&before.id_xpath), anchor(&after.id_xpath));
        if !before.has_box() || !after.has_box() {
            // Saved HTML has no layout. The tree stands in for it.
            self[Signal::NoBox] = 1.0;
            self[Signal::NoBoxPath] = self[Signal::SimilarPath];
            return;
        }

        let apart = distance(old.centre(), new.centre());
        self[Signal::Near] = nearness(apart, 60.0);
        self[Signal::SameRegion] = nearness(apart, 400.0 + before.y.abs() / 2.0);
        self[Signal::SameHeight] = ratio(before.height, after.height);
        self[Signal::SameWidth] = ratio(before.width, after.width);
    }

    /// The public data has none of these, so their weights stay at their priors.
    fn compare_semantics(&mut self, old: &Profile<'_>, new: &Profile<'_>) {
        let before = old.element;
        let after = new.element;
        let likeness = Words::of(&[&before.test_id]).likeness(&Words::of(&[&after.test_id]));
        // One that each row of a list has says no more than a class.
        self[Signal::SameTestId] =
            same(&before.test_id, &after.test_id) * flag(!before.is_repeated);
        self[Signal::SimilarTestId] = likeness;
        self[Signal::OtherTestId] = other(&before.test_id, &after.test_id);
        self[Signal::SameAriaLabel] = same(&before.aria_label, &after.aria_label);
        self[Signal::SamePlaceholder] = same(&before.placeholder, &after.placeholder);
        let is_telling = !matches!(before.input_type.as_str(), "text" | "button");
        self[Signal::SameType] = same(&before.input_type, &after.input_type) * flag(is_telling);
        self[Signal::OtherType] = other(&before.input_type, &after.input_type) * flag(is_telling);
        self[Signal::OtherRole] = other(&before.role, &after.role);
        let is_told_apart = before.is_repeated && !before.neighbour_text.is_empty();
        let is_named = self[Signal::SameId].max(self[Signal::SameTestId]);
        let strangeness = ((0.9 - self[Signal::SameNeighbours]) / 0.3).clamp(0.0, 1.0);
        self[Signal::OtherItem] = flag(is_told_apart) * (1.0 - is_named) * strangeness;
    }
}

/// Returns the share of two sequences that is their longest common subsequence.
fn in_common(a: &[u32], b: &[u32]) -> f32 {
    let mut row = vec![0_u8; b.len() + 1];
    for step in a {
        let mut diagonal = 0;
        for (column, other) in b.iter().enumerate() {
            let best = if step == other { diagonal + 1 } else { row[column].max(row[column + 1]) };
            diagonal = std::mem::replace(&mut row[column + 1], best);
        }
    }
    f32::from(row[b.len()]) / a.len().max(b.len()).max(1) as f32
}
