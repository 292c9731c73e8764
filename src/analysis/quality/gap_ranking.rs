//! Which gaps in coverage matter most, and what to test about them.

use std::collections::BTreeMap;

use super::coverage::{Analysis, File, Gap, Tally, ranges};
use super::risk::Level;
use super::rounded;
use crate::base::metric::Metric;
use crate::base::text;

/// Gaps are only compared with each other, so the largest is high and none is critical.
const LARGEST_GAP_SCORE: f64 = 74.0;
const MAX_SUGGESTIONS: usize = 10;
const MAX_SUGGESTION_CHARS: usize = 200;

fn priority(weight: f64, largest: f64) -> Level {
    Level::of(LARGEST_GAP_SCORE * weight / largest)
}

impl Analysis {
    /// Each gap with its priority, the largest first.
    pub fn ranked_gaps(&self) -> impl Iterator<Item = (&Gap, Level)> {
        let largest = self.gaps.first().map_or(1, Gap::weight) as f64;
        self.gaps.iter().map(move |gap| (gap, priority(gap.weight() as f64, largest)))
    }

    /// What the figures leave out, and then what to test first.
    pub fn suggestions(&self) -> Vec<String> {
        let mut suggestions = self.caveats();
        for gap in self.gaps.iter().take(MAX_SUGGESTIONS) {
            let place = match &gap.function {
                Some(function) => format!("{function} in {}", gap.file),
                None => gap.file.clone(),
            };
            let suggestion = format!("Test {place}, lines {}", ranges(&gap.lines));
            suggestions.push(text::shortened(&suggestion, MAX_SUGGESTION_CHARS));
        }
        suggestions
    }

    /// Whether enough lines are covered. It is `None` where there are no lines to cover.
    pub fn meets(&self, threshold_percent: Option<f64>) -> Option<bool> {
        let threshold = threshold_percent.unwrap_or(Metric::Coverage.usual_limit());
        self.lines.percentage.map(|percentage| percentage >= threshold)
    }
}

/// What coverage is counted in.
#[derive(Debug, Clone, Copy)]
pub enum Unit {
    Lines,
    Branches,
    Functions,
}

impl Unit {
    pub fn of(self, file: &File) -> Tally {
        match self {
            Self::Lines => file.lines,
            Self::Branches => file.branches,
            Self::Functions => file.functions,
        }
    }

    /// The sum over the files. It is `None` where none of them counts this unit.
    pub fn total(self, files: &[File]) -> Option<Tally> {
        let total = Tally::sum(files.iter().map(|file| self.of(file)));
        (total.total > 0).then_some(total)
    }
}

/// A file whose coverage is below the target.
pub struct Shortfall<'a> {
    pub path: &'a str,
    pub percentage: f64,
    pub target: f64,
    pub importance: Option<Level>,
    uncovered: usize,
}

impl Shortfall<'_> {
    pub fn points_missing(&self) -> f64 {
        rounded(self.target - self.percentage, 1)
    }

    fn weight(&self) -> f64 {
        self.importance.unwrap_or_default().stakes() * self.uncovered as f64
    }
}

pub struct Shortfalls<'a>(Vec<Shortfall<'a>>);

impl<'a> Shortfalls<'a> {
    /// They keep the order of `files`. `importances` is keyed by path.
    pub fn of(files: &'a [File], unit: Unit, importances: &BTreeMap<&str, Level>) -> Self {
        let target = Metric::Coverage.usual_limit();
        let mut shortfalls = Vec::new();
        for file in files {
            let tally = unit.of(file);
            if let Some(percentage) = tally.percentage
                && percentage < target
            {
                shortfalls.push(Shortfall {
                    path: &file.path,
                    percentage,
                    target,
                    importance: importances.get(file.path.as_str()).copied(),
                    uncovered: tally.uncovered,
                });
            }
        }
        Self(shortfalls)
    }

    pub fn put_largest_first(&mut self) {
        self.0.sort_by(|a, b| b.weight().total_cmp(&a.weight()));
    }

    pub fn with_priorities(&self) -> Vec<(&Shortfall<'a>, Level)> {
        let largest = self.0.iter().map(Shortfall::weight).fold(1.0, f64::max);
        self.0.iter().map(|shortfall| (shortfall, priority(shortfall.weight(), largest))).collect()
    }

    pub fn suggestions(&self) -> Vec<String> {
        let first = self.0.iter().take(MAX_SUGGESTIONS);
        first.map(|file| format!("Test {}: {} not covered", file.path, file.uncovered)).collect()
    }
}
