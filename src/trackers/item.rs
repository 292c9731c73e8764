//! Work items, cases and files, in one form for every tracker.

use serde::{Deserialize, Serialize};

use super::Service;
use crate::manual::cases::Case;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Epic,
    Feature,
    /// A backlog item, a requirement or a task counts as a story too.
    Story,
    Bug,
    TestCase,
}

impl ItemKind {
    pub fn of(type_name: &str) -> Self {
        match type_name.trim().to_lowercase().as_str() {
            "epic" | "initiative" => Self::Epic,
            "feature" => Self::Feature,
            "bug" | "defect" => Self::Bug,
            "test" | "test case" | "test plan" | "test suite" | "shared steps" => Self::TestCase,
            _ => Self::Story,
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct WorkItem {
    pub tracker: Service,
    /// As a case's `related_work_items` names it: `AB#12`, `SHOP-12`, or a story's name or path.
    pub id: String,
    /// A local story has its path here.
    pub url: String,
    pub kind: ItemKind,
    pub title: String,
    pub state: Option<String>,
    pub description: String,
    /// The field for acceptance criteria, where there is one and it is filled in.
    #[serde(skip)]
    pub criteria_field: Option<String>,
    pub story_points: Option<f64>,
    pub parent: Option<String>,
}

/// Something in a tracker. Part of the stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub id: String,
    pub url: String,
}

pub struct RemoteCase {
    pub link: Link,
    /// The case has no key and no path yet.
    pub case: Case,
}

impl RemoteCase {
    /// The key under `custom` by which a case's file names its counterpart in the tracker.
    pub const FIELD: &str = "tracker_case";

    pub fn id_of(case: &Case) -> Option<&str> {
        case.custom.get(Self::FIELD)?.as_str()
    }
}

pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}
