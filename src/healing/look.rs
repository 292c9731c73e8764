//! Describes an element whose image has changed, as a suggestion holds it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::locator::Locator;
use crate::base::blobs::Evidence;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Look {
    pub locator: Locator,
    pub address: String,
    /// This names the browser or project and the system, each of which draws differently.
    pub setup: String,
    pub baseline: Option<Evidence>,
    pub current: Evidence,
    pub difference: Option<Evidence>,
    pub changed_percent: Option<f32>,
}

impl Look {
    pub fn key(&self) -> String {
        key(&self.locator, &self.address, &self.setup)
    }
}

impl fmt::Display for Look {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.changed_percent {
            Some(percent) => write!(f, "{percent:.1}% of its pixels have changed"),
            None => f.write_str("its first image, to approve as the baseline"),
        }
    }
}

pub fn key(locator: &Locator, address: &str, setup: &str) -> String {
    format!("{locator} at {address} in {setup}")
}
