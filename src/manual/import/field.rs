//! What a column, a label or a key of the source can hold.

use serde::{Deserialize, Serialize};

use crate::base::text;

/// In snake case, these are the fields of `--map`, and so they are public interface.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Id,
    /// A row's number is the id only where there is no other.
    Number,
    Type,
    Title,
    #[serde(alias = "section")]
    Suite,
    SuitePath,
    SuiteId,
    SuiteParent,
    Priority,
    Component,
    Description,
    #[serde(alias = "precondition")]
    Preconditions,
    Postconditions,
    StepNumber,
    #[serde(alias = "step", alias = "action")]
    Steps,
    StepExpected,
    #[serde(alias = "expected_result")]
    Expected,
    StepData,
    #[serde(alias = "data")]
    TestData,
    Tags,
    Estimate,
    Requirements,
    DependsOn,
    Environment,
    SourceRefs,
    RelatedWorkItems,
    AutomatedBy,
    Criteria,
    Bugs,
    /// In testdeck's own export, this is JSON with all that has no column of its own.
    More,
    Result,
    Status,
    Custom,
    Ignore,
}

impl Field {
    /// These are the fields that a person is offered for a column.
    pub const USUAL: [Self; 15] = [
        Self::Title,
        Self::Steps,
        Self::Expected,
        Self::Preconditions,
        Self::Description,
        Self::TestData,
        Self::Id,
        Self::StepNumber,
        Self::Suite,
        Self::Priority,
        Self::Tags,
        Self::Component,
        Self::Requirements,
        Self::Custom,
        Self::Ignore,
    ];

    pub fn named(name: &str) -> Result<Self, String> {
        let name = name.trim().to_lowercase().replace(['-', ' '], "_");
        serde_json::from_value(name.into())
            .map_err(|cause| text::with_nearest_name(&cause.to_string()))
    }

    pub fn name(self) -> String {
        let name = serde_json::to_value(self).unwrap_or_default();
        name.as_str().unwrap_or_default().to_owned()
    }

    pub(super) fn is_expectation(self) -> bool {
        matches!(self, Self::Expected | Self::StepExpected)
    }

    pub(super) fn is_steps_or_expectation(self) -> bool {
        self == Self::Steps || self.is_expectation()
    }

    /// Whether choosing a column for this field leaves it to the columns that have it already.
    pub(super) fn takes_many_columns(self) -> bool {
        matches!(self, Self::Custom | Self::Ignore | Self::Tags | Self::Description)
    }
}
