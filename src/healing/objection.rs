//! Names the reasons for which a test may not go on with the likeliest element.

use serde::{Deserialize, Serialize};

use super::rank::Verdict;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Objection {
    /// It has other words than the locator names, or than the recorded element had.
    OtherMeaning,
    /// It lacks a state, a target or another condition that the locator selects by.
    AsksForState,
    /// Neither its words nor its names in the code say that it is the same.
    OtherNames,
    OtherPosition,
    /// Its link, or its form, leads elsewhere.
    OtherTarget,
    /// It belongs to another row, or has another number.
    OtherRecord,
    /// It was on the page before, as another element.
    OtherElement,
    ShorterList,
    FindsSeveral,
    NeverRecorded,
}

impl Objection {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::OtherMeaning
            | Self::AsksForState
            | Self::OtherNames
            | Self::OtherPosition
            | Self::OtherTarget => Verdict::Changed,
            Self::OtherRecord | Self::OtherElement | Self::ShorterList => Verdict::Gone,
            Self::FindsSeveral => Verdict::Ambiguous,
            Self::NeverRecorded => Verdict::Unknown,
        }
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::OtherMeaning => "Changed: the likely element says something else.",
            Self::AsksForState => "Changed: the likely element lacks what the locator selects by.",
            Self::OtherNames => "Changed: only its place says that this is the same element.",
            Self::OtherPosition => "Changed: the element is no longer where the locator counts to.",
            Self::OtherTarget => "Changed: the likely element does something else.",
            Self::OtherRecord => "Gone: the most similar element belongs to another record.",
            Self::OtherElement => {
                "Gone: the most similar element was there before, as another one."
            }
            Self::ShorterList => "Gone: the list has fewer items than the locator counts to.",
            Self::FindsSeveral => "Ambiguous: the locator now finds several elements.",
            Self::NeverRecorded => "Unknown: no passing run has recorded this locator's element.",
        }
    }

    pub fn because(self, detail: impl Into<String>) -> Difference {
        Difference { objection: self, detail: Some(detail.into()) }
    }
}

/// An objection, with a sentence on what has changed.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    pub objection: Objection,
    pub detail: Option<String>,
}

impl From<Objection> for Difference {
    fn from(objection: Objection) -> Self {
        Self { objection, detail: None }
    }
}
