//! Describes a broken locator and its fix, as a suggestion holds them.

use serde::{Deserialize, Serialize};

use super::element::Element;
use super::locator::{Locator, Rewrite, Style};
use super::objection::{Difference, Objection};
use super::page;
use super::rank::Verdict;
use super::source::{Anchor, Origin, Wording};
use super::wording;
use crate::base::actor::Actor;
use crate::base::blobs::Evidence;
use crate::base::hash::ContentHash;

/// A whole new locator that is less stable than a class is not approved unread.
const LEAST_STABILITY: u8 = 30;

/// What the ranking had to go by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Fingerprint,
    Selector,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Break {
    pub locator: Locator,
    pub intent: Option<String>,
    pub origin: Origin,
    /// This is the page's path, or the name of its file.
    pub address: String,
    /// This is the commit that the tests ran on.
    pub build: Option<String>,
    pub page: ContentHash,
    pub test_id_attribute: String,
    pub old: Option<Element>,
    pub verdict: Verdict,
    /// This says why the test could not go on with the likeliest element.
    pub objection: Option<Objection>,
    /// This is a sentence on what has changed.
    pub difference: Option<String>,
    pub fix: Option<Fix>,
    pub runners_up: Vec<Fix>,
    pub screenshot: Option<Evidence>,
    pub old_picture: Option<Evidence>,
    /// This has the old picture and the screenshot side by side.
    pub both_pictures: Option<Evidence>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    pub locator: Locator,
    /// These are the parts that it exchanges. With none, it replaces the whole locator.
    #[serde(default)]
    pub rewrites: Vec<Rewrite>,
    pub stability: u8,
    pub element: Element,
    /// This is `None` for an element that the ranking did not choose.
    pub confidence: Option<f32>,
    /// The element is beyond reasonable doubt the recorded one.
    #[serde(default)]
    pub is_sure: bool,
    pub reasons: Vec<String>,
    pub doubts: Vec<String>,
    /// This is `None` for a fix that testdeck made.
    pub by: Option<Actor>,
}

/// One property of an element, before and after.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Comparison {
    pub property: &'static str,
    pub old: String,
    pub new: String,
}

impl Fix {
    pub fn new(locator: Locator, element: Element, confidence: Option<f32>) -> Self {
        Self {
            stability: page::stability(&locator),
            locator,
            rewrites: Vec::new(),
            element,
            confidence,
            is_sure: false,
            reasons: Vec::new(),
            doubts: Vec::new(),
            by: None,
        }
    }

    /// Adds something that a reviewer must read before approving.
    pub fn doubt(&mut self, doubt: impl Into<String>) {
        let doubt = doubt.into();
        self.is_sure = false;
        if !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
        }
    }

    pub fn rounded_confidence(&self) -> Option<f64> {
        self.confidence.map(|sure| (f64::from(sure) * 1000.0).floor().min(999.0) / 1000.0)
    }

    /// The percentage is rounded down, and is never a certainty.
    pub fn percent(&self) -> String {
        self.confidence.map_or("–".into(), |sure| format!("{}%", ((sure * 100.0) as u8).min(99)))
    }
}

impl Break {
    pub(super) fn object(&mut self, difference: Option<Difference>) {
        self.objection = difference.as_ref().map(|difference| difference.objection);
        self.difference = difference.and_then(|difference| difference.detail);
    }

    /// Redesigns move pages, so a link with the same words and another target heals, but is read.
    pub(super) fn doubt_other_target(&mut self) {
        let Some((old, fix)) = self.old.as_ref().zip(self.fix.as_mut()) else { return };
        let has_both = !old.href.is_empty() && !fix.element.href.is_empty();
        if has_both
            && old.href != fix.element.href
            && !wording::is_respelt(&old.href, &fix.element.href)
        {
            fix.doubt(format!("it led to {}, and leads to {}", old.href, fix.element.href));
        }
    }

    /// Returns what is wrong, unless only the markup has changed.
    pub fn finding(&self) -> Option<String> {
        let heading = match (self.verdict, self.objection) {
            (Verdict::Match, _) => return None,
            (Verdict::Drifted, _) => "Drift: the locator finds another element than it did.",
            (_, Some(objection)) => objection.explanation(),
            (Verdict::Gone, None) => "Gone: nothing on the page is this element.",
            (Verdict::Unknown, None) => Objection::NeverRecorded.explanation(),
            (_, None) => "Ambiguous: no one element is clearly this one.",
        };
        let question = (self.verdict == Verdict::Changed).then_some("Renamed, or a bug?");
        let sentences = [Some(heading), self.difference.as_deref(), question];
        Some(Vec::from_iter(sentences.into_iter().flatten()).join(" "))
    }

    pub fn basis(&self) -> Basis {
        if self.old.is_some() { Basis::Fingerprint } else { Basis::Selector }
    }

    pub fn rewrites(&self) -> &[Rewrite] {
        self.fix.as_ref().map_or(&[], |fix| &fix.rewrites)
    }

    pub(super) fn is_only_markup(&self) -> bool {
        let is_sure = self.fix.as_ref().is_some_and(|fix| fix.is_sure && fix.by.is_none());
        self.verdict == Verdict::Match && is_sure
    }

    /// A repair is as stable as its author made the locator.
    pub(super) fn is_stable(&self) -> bool {
        self.fix.as_ref().is_some_and(|fix| {
            let is_stable_whole = fix.stability >= LEAST_STABILITY && !fix.locator.names_position();
            is_stable_whole || !fix.rewrites.is_empty()
        })
    }

    /// Returns why the fix can only be written by hand.
    pub fn obstacle(&self) -> Option<&str> {
        match &self.origin {
            Origin::Elsewhere { why, .. } => Some(why),
            Origin::Written(_) if self.fix.is_some() && self.edit().is_none() => {
                Some("only a part of the selector is written here")
            }
            Origin::Written(_) | Origin::Recorded { .. } => None,
        }
    }

    /// Returns the expression as it is, and as approval would write it.
    pub fn edit(&self) -> Option<(&Anchor, Wording)> {
        let (anchor, fix) = self.origin.anchor().zip(self.fix.as_ref())?;
        let wording = match &fix.rewrites[..] {
            [] if anchor.is_partial || fix.locator.has_pattern() => return None,
            [] => anchor.wording_of(&fix.locator, &self.test_id_attribute),
            rewrites => anchor.repaired(rewrites, &fix.locator)?,
        };
        Some((anchor, wording))
    }

    /// Returns the source line before and after.
    pub fn diff(&self) -> Option<[String; 2]> {
        if let Origin::Recorded { locator, .. } = &self.origin {
            return Some([locator.clone(), self.fix.as_ref()?.locator.calls(Style::default())]);
        }
        let (anchor, new) = self.edit()?;
        Some([anchor.line_with(&anchor.wording), anchor.line_with(&new)])
    }

    /// Returns the properties that the recorded element or its replacement has.
    pub fn comparison(&self) -> Vec<Comparison> {
        let blank = Element::default();
        let new = self.fix.as_ref().map_or(&blank, |fix| &fix.element);
        let old = self.old.as_ref().unwrap_or(&blank);

        let mut rows = Vec::new();
        for ((property, old), (_, new)) in old.properties().into_iter().zip(new.properties()) {
            if !old.is_empty() || !new.is_empty() {
                rows.push(Comparison { property, old, new });
            }
        }
        rows
    }
}
