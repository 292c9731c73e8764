//! Describes a response that has become slower, as a suggestion holds it.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Slowdown {
    /// This is a method and a path, such as `GET /api/cart`.
    pub request: String,
    pub baseline_ms: u32,
    /// This is the median of the run's samples.
    pub observed_ms: u32,
    pub samples: usize,
    pub timeout_ms: u32,
    /// The headroom would have taken it past `max_timeout_ms`.
    pub is_capped: bool,
}

impl fmt::Display for Slowdown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { baseline_ms, observed_ms, timeout_ms, .. } = self;
        let cap = if self.is_capped { ", the cap" } else { "" };
        write!(f, "{baseline_ms} ms → {observed_ms} ms; allow {timeout_ms} ms{cap}")
    }
}
