//! A smaller suite that keeps the coverage that is asked for, and the critical tests.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::mean;
use super::set_cover::{Problem, Search};
use crate::automated::results::coverage::Coverage;
use crate::automated::results::history::Forecasts;
use crate::base::error::{Result, refuse};
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, Priority};

const GREEDY: &str = "lazy-greedy-set-cover";
const EXHAUSTIVE: &str = "branch-and-bound-set-cover";
/// Keeps a test that took no time from being worth infinitely much.
const SHORTEST_MS: f64 = 0.001;

#[derive(Debug, Clone, Default)]
pub struct Test {
    pub id: String,
    pub duration_ms: Option<f64>,
    /// Files, lines, requirements: whatever the caller wants kept.
    pub covers: Vec<String>,
    pub is_critical: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Goal {
    /// The part of the tests that may stay, from 0 to 1.
    pub size: Option<f64>,
    pub coverage: f64,
    pub keeps_critical: bool,
    /// Tests that have failed lately take what room is left.
    pub keeps_suspects: bool,
}

#[derive(Debug)]
pub struct Reduced {
    /// Positions, in the suite's order.
    pub kept: Vec<usize>,
    pub suspects: Vec<usize>,
    pub algorithm: &'static str,
    pub items: usize,
    pub items_covered: usize,
    /// This is in percent, and `None` unless every test's duration is known.
    pub time_saved: Option<f64>,
}

/// The manual cases, each covering its requirements, criteria and documents.
pub fn cases(ws: &Workspace) -> Result<Vec<Test>> {
    let keys = Vec::from_iter(cases::summaries(ws)?.into_iter().map(|case| case.key));
    let test = |case: cases::Case| Test {
        id: case.key.to_string(),
        duration_ms: case.estimated_seconds.map(|seconds| f64::from(seconds) * 1000.0),
        is_critical: case.priority == Priority::High,
        covers: [case.requirements, case.criteria, case.source_refs].concat(),
    };
    Ok(cases::load_many(ws, &keys)?.into_iter().map(test).collect())
}

/// The lines that ran, from one test's own coverage report.
pub fn lines_in(ws: &Workspace, report: &Path) -> Result<Vec<String>> {
    let project = ws.project();
    let mut coverage = Coverage::default();
    coverage.add_file(project, &project.confine(report)?, project.root())?;
    let lines = coverage.files.iter().flat_map(|(path, file)| {
        file.lines.iter().filter(|(_, ran)| **ran).map(move |(line, _)| format!("{path}:{line}"))
    });
    Ok(lines.collect())
}

pub fn reduce(ws: &Workspace, tests: &[Test], goal: Goal) -> Result<Reduced> {
    if tests.len() < 2 {
        refuse!(InsufficientTests, "a suite needs at least two tests to be reduced");
    }
    if ![goal.coverage, goal.size.unwrap_or(1.0)].iter().all(|part| (0.0..=1.0).contains(part)) {
        refuse!(InvalidParams, "the size and the coverage to keep are parts, from 0 to 1");
    }

    let (sets, items) = number_items(tests);
    if items == 0 {
        refuse!(InsufficientTests, "no test says what it covers; give each its `coverage`");
    }

    let forecasts = Forecasts::load(ws)?;
    let durations: Vec<_> =
        tests.iter().map(|test| test.duration_ms.or(forecasts.of(&test.id).usual_ms)).collect();
    let usual_ms = mean(durations.iter().flatten().copied()).unwrap_or(1.0);
    let cost = |index: usize| durations[index].unwrap_or(usual_ms).max(SHORTEST_MS);

    // Nothing shows that a test of unknown coverage can be spared.
    let must_stay = |&index: &usize| {
        sets[index].is_empty() || (goal.keeps_critical && tests[index].is_critical)
    };
    let required = Vec::from_iter((0..tests.len()).filter(must_stay));
    // The margin is there because 0.3 times 10 is a little off 3 in floating point.
    let needed = (goal.coverage * items as f64 - 1e-9).ceil() as usize;
    let limit =
        goal.size.map_or(tests.len(), |size| (size * tests.len() as f64 + 1e-9) as usize).max(1);
    let problem = Problem { sets: &sets, items, needed, required: &required };
    let (mut kept, algorithm) = solve(&problem, limit, cost)?;

    let suspects = if goal.keeps_suspects { suspects_in(tests, &forecasts) } else { Vec::new() };
    kept.sort_unstable();
    let not_kept = suspects.iter().filter(|index| kept.binary_search(index).is_err());
    let added: Vec<usize> = not_kept.take(limit - kept.len()).copied().collect();
    kept.extend(added);
    kept.sort_unstable();

    let whole_ms: Option<f64> = durations.iter().copied().sum();
    let kept_ms: f64 = kept.iter().filter_map(|&index| durations[index]).sum();
    let time_saved = whole_ms.filter(|ms| *ms > 0.0).map(|whole| 100.0 * (1.0 - kept_ms / whole));
    Ok(Reduced {
        items_covered: problem.covered_by(&kept),
        kept,
        suspects,
        algorithm,
        items,
        time_saved,
    })
}

/// Gives each covered item a number. Returns each test's numbers, and how many items there are.
fn number_items(tests: &[Test]) -> (Vec<Vec<u32>>, usize) {
    let mut numbers = HashMap::<&str, u32>::new();
    let mut sets = Vec::with_capacity(tests.len());
    for test in tests {
        let mut set = BTreeSet::new();
        for item in &test.covers {
            let next = numbers.len() as u32;
            set.insert(*numbers.entry(item.as_str()).or_insert(next));
        }
        sets.push(Vec::from_iter(set));
    }
    (sets, numbers.len())
}

/// The positions of the tests that have failed lately, the riskiest first.
fn suspects_in(tests: &[Test], forecasts: &Forecasts) -> Vec<usize> {
    let mut suspects = Vec::from_iter(0..tests.len());
    suspects.retain(|&index| forecasts.of(&tests[index].id).is_suspect());
    let risk = |index: usize| forecasts.of(&tests[index].id).risk;
    suspects.sort_by(|&a, &b| risk(b).total_cmp(&risk(a)));
    suspects
}

/// The quickest tests if they are few enough, else the fewest.
fn solve(
    problem: &Problem<'_>,
    limit: usize,
    cost: impl Fn(usize) -> f64,
) -> Result<(Vec<usize>, &'static str)> {
    let quickest = problem.greedy(cost);
    let best = if quickest.len() <= limit { quickest } else { problem.greedy(|_| 1.0) };
    if best.len() <= limit {
        return Ok((best, GREEDY));
    }
    let verdict = match problem.exhaustive(limit) {
        Search::Found(kept) => return Ok((kept, EXHAUSTIVE)),
        Search::Impossible => "no choice of",
        Search::GaveUp => "the search found no choice of",
    };
    refuse!(
        CoverageCannotBeMaintained,
        "{verdict} {limit} tests keeps {} of the {} covered items and the {} tests that are critical \
         or of unknown coverage; {} tests do. Allow more tests, or less coverage",
        problem.needed,
        problem.items,
        problem.required.len(),
        best.len()
    )
}
