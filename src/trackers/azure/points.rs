//! The test points of a plan in Azure Test Plans.

use serde::Deserialize;
use serde_json::json;

use super::{Azure, BATCH, versioned};
use crate::base::error::Result;
use crate::trackers::rest_client::all_pages;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Reference {
    pub id: String,
    pub name: String,
}

/// A test case in a suite of a plan, in one configuration.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Point {
    pub id: u32,
    #[serde(default)]
    pub test_case: Reference,
    #[serde(default)]
    pub configuration: Reference,
    test_plan: Option<Reference>,
    #[serde(default)]
    url: String,
}

impl Point {
    /// Microsoft's sample replies name the plan only in the address: `…/Plans/5/Suites/6/Points/2`.
    fn plan(&self) -> Option<u32> {
        let in_address = || {
            let url = self.url.to_lowercase();
            let (_, rest) = url.rsplit_once("/plans/")?;
            rest.split('/').next()?.parse().ok()
        };
        self.test_plan.as_ref().and_then(|plan| plan.id.parse().ok()).or_else(in_address)
    }
}

impl Azure {
    pub(super) fn points(&self, plan: u32, cases: &[u32]) -> Result<Vec<Point>> {
        #[derive(Deserialize)]
        struct Found {
            #[serde(default)]
            points: Vec<Point>,
        }
        let mut points = Vec::new();
        for ids in cases.chunks(BATCH) {
            points.extend(all_pages(|skip| {
                let path = versioned(&format!("test/points?$skip={skip}&$top={BATCH}"));
                let filter = json!({"pointsFilter": {"testcaseIds": ids}});
                let Found { points } = self.api.query(&path, &filter)?;
                let is_full = points.len() == BATCH;
                Ok((points, is_full))
            })?);
        }
        points.retain(|point| point.plan() == Some(plan));
        Ok(points)
    }
}
