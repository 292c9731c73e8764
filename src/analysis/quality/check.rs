//! A figure, and how it stands against a limit.

use serde::Serialize;

use crate::base::metric::Metric;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    #[default]
    Recorded,
    Code,
    /// testdeck has not seen it for itself.
    Caller,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Figure {
    pub value: Option<f64>,
    pub source: Source,
    /// What it was counted from, or why there is none.
    pub detail: String,
    /// What counts against it, by name.
    #[serde(skip)]
    pub culprits: Vec<String>,
    /// Those culprits that have failed, where others only lack a result.
    #[serde(skip)]
    pub failures: Vec<String>,
}

impl Figure {
    pub fn new(value: Option<f64>, detail: impl Into<String>) -> Self {
        Self { value, detail: detail.into(), ..Self::default() }
    }

    pub fn missing(reason: impl Into<String>) -> Self {
        Self::new(None, reason)
    }

    pub fn counting(culprits: Vec<String>, detail: impl Into<String>) -> Self {
        Self::new(Some(culprits.len() as f64), detail).blaming(culprits)
    }

    pub fn blaming(self, culprits: Vec<String>) -> Self {
        Self { culprits, ..self }
    }
}

pub type Figures = Vec<(Metric, Figure)>;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Check {
    #[serde(rename = "rule")]
    pub metric: Metric,
    #[serde(flatten)]
    pub figure: Figure,
    pub limit: f64,
}

impl Check {
    /// A check without a figure never holds.
    pub fn holds(&self) -> bool {
        self.figure.value.is_some_and(|value| !self.is_worse(value, self.limit))
    }

    pub fn is_worse(&self, value: f64, than: f64) -> bool {
        if self.metric.is_better_high() { value < than } else { value > than }
    }

    /// 1 where it holds, and less the further it misses.
    pub fn score(&self) -> Option<f64> {
        let value = self.figure.value?;
        Some(if self.holds() {
            1.0
        } else if self.metric.is_better_high() {
            value / self.limit
        } else {
            (self.limit + 1.0) / (value + 1.0)
        })
    }

    /// `72.5%, needs at least 80%`
    pub fn standing(&self) -> String {
        let value =
            self.figure.value.map_or("not measured".into(), |value| self.metric.show(value));
        format!("{value}, {}", self.demand())
    }

    /// `needs at least 80%`, `allows at most 0`
    pub fn demand(&self) -> String {
        let words = if self.metric.is_better_high() { "needs at least" } else { "allows at most" };
        format!("{words} {}", self.metric.show(self.limit))
    }

    pub fn message(&self) -> String {
        format!("{}: {} ({})", self.metric.label(), self.standing(), self.figure.detail)
    }
}
