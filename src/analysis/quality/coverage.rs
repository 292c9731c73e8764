//! Which lines and functions no test has run, the most worth testing first.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use globset::GlobMatcher;
use jiff::Timestamp;
use serde::Serialize;

use super::check::Figures;
use super::{Figure, changes};
use crate::automated::results::coverage::{self, FileCoverage, Recorded};
use crate::automated::results::{Build, percent};
use crate::base::error::{Result, refuse};
use crate::base::metric::Metric;
use crate::base::platform;
use crate::base::project::Project;
use crate::base::workspace::Workspace;
use crate::services::jobs::Progress;
use crate::services::syntax::{self, Parsed};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Tally {
    pub total: usize,
    pub covered: usize,
    pub uncovered: usize,
    pub percentage: Option<f64>,
}

impl Tally {
    pub fn new(total: usize, covered: usize) -> Self {
        Self {
            total,
            covered,
            uncovered: total.saturating_sub(covered),
            percentage: percent(covered, total),
        }
    }

    fn of(ran: impl IntoIterator<Item = bool>) -> Self {
        let mut total = 0;
        let mut covered = 0;
        for has_run in ran {
            total += 1;
            covered += usize::from(has_run);
        }
        Self::new(total, covered)
    }

    pub fn sum(tallies: impl IntoIterator<Item = Self>) -> Self {
        tallies.into_iter().fold(Self::default(), |sum, tally| {
            Self::new(
                sum.total.saturating_add(tally.total),
                sum.covered.saturating_add(tally.covered),
            )
        })
    }
}

/// The uncovered lines of one function, or those outside any.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Gap {
    pub file: String,
    pub function: Option<String>,
    pub lines: Vec<u32>,
    /// `None` where the source cannot be read.
    pub complexity: Option<usize>,
    pub never_ran: bool,
}

impl Gap {
    fn outside_functions(path: &str, lines: Vec<u32>) -> Self {
        Self { file: path.into(), function: None, lines, complexity: None, never_ran: false }
    }

    pub fn weight(&self) -> usize {
        self.lines.len() * self.complexity.unwrap_or(1)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct File {
    pub path: String,
    pub lines: Tally,
    pub branches: Tally,
    pub functions: Tally,
    pub uncovered_lines: Vec<u32>,
    /// Lines that ran, with a branch that did not.
    pub partial_lines: Vec<u32>,
    /// It was saved after its coverage was recorded, so its lines may have moved.
    pub is_edited_since: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Analysis {
    pub build: Build,
    pub recorded_at: Timestamp,
    pub lines: Tally,
    pub branches: Tally,
    pub functions: Tally,
    /// The most uncovered lines first.
    pub files: Vec<File>,
    pub gaps: Vec<Gap>,
    /// Source that was asked about or has changed, and that the report does not mention.
    pub unmeasured: Vec<String>,
}

impl Analysis {
    /// What its figures leave out.
    pub fn caveats(&self) -> Vec<String> {
        let edited =
            self.files.iter().filter(|file| file.is_edited_since).map(|file| file.path.clone());
        let lists = [
            ("Edited since the coverage was recorded, so lines may have moved", edited.collect()),
            ("Not in the coverage report", self.unmeasured.clone()),
        ];
        let lists =
            lists.into_iter().filter_map(|(what, files)| Some((what, super::first_few(&files)?)));
        lists.map(|(what, files)| format!("{what}: {files}")).collect()
    }

    /// It is `None` if the report does not have the file, or is older than the file.
    pub fn uncovered_lines_of(&self, path: &str) -> Option<&[u32]> {
        let file = self.files.iter().find(|file| file.path == path && !file.is_edited_since)?;
        Some(&file.uncovered_lines)
    }

    /// The mean over the functions with uncovered lines.
    pub fn uncovered_complexity(&self) -> Option<f64> {
        let complexities = self.gaps.iter().filter_map(|gap| Some(gap.complexity? as f64));
        super::mean(complexities).map(|mean| super::rounded(mean, 1))
    }
}

#[derive(Default)]
pub struct Query<'a> {
    pub build: Option<Build>,
    /// Files, folders or globs, from the project's root. None means all.
    pub paths: &'a [String],
    /// With a git ref, only the lines that have changed since then count.
    pub since: Option<&'a str>,
}

fn matcher(project: &Project, path: &str) -> impl Fn(&str) -> bool + use<> {
    let path = project.relative(Path::new(path.trim().trim_start_matches("./")));
    let glob = platform::glob(&path).literal_separator(true).build();
    let glob: Option<GlobMatcher> = glob.ok().map(|glob| glob.compile_matcher());
    let spelt =
        |path: &str| if platform::paths::IGNORES_CASE { path.to_lowercase() } else { path.into() };
    move |file| {
        path == "."
            || Path::new(&spelt(file)).starts_with(spelt(&path))
            || glob.as_ref().is_some_and(|glob| glob.is_match(file))
    }
}

pub fn analyse(ws: &Workspace, query: &Query<'_>) -> Result<Analysis> {
    analyse_reporting(ws, query, |_| Ok(()))
}

/// Reports before each file, and stops if that fails.
pub fn analyse_reporting(
    ws: &Workspace,
    query: &Query<'_>,
    mut report: impl FnMut(Progress) -> Result<()>,
) -> Result<Analysis> {
    let project = ws.project();
    let Some(Recorded { coverage, build, at }) = coverage::recorded(ws, query.build.as_ref())?
    else {
        let of = query.build.as_ref().map(|build| format!(" for {build}")).unwrap_or_default();
        refuse!(
            NoCoverage,
            "no coverage is recorded{of}; run the tests with coverage, or `testdeck coverage import`"
        );
    };

    let changed = query.since.map(|reference| changes::since(project, reference)).transpose()?;
    let matchers = Vec::from_iter(query.paths.iter().map(|path| matcher(project, path)));
    let is_wanted = |path: &str| {
        (matchers.is_empty() || matchers.iter().any(|matches| matches(path)))
            && changed.as_ref().is_none_or(|changed| changed.contains_key(path))
    };

    let mut files = Vec::new();
    let mut gaps = Vec::new();
    let wanted = Vec::from_iter(coverage.files.iter().filter(|(path, _)| is_wanted(path)));
    let total = Some(wanted.len());
    for (done, (path, hits)) in wanted.into_iter().enumerate() {
        report(Progress { done, total, current: Some(path.clone()), ..Progress::default() })?;
        let only = changed.as_ref().and_then(|changed| changed.get(path));
        let (file, own) = examine(project, path, hits, only);
        files.push(File { is_edited_since: coverage::is_edited_since(project, path, at), ..file });
        gaps.extend(own);
    }
    files.sort_by_key(|file| std::cmp::Reverse(file.lines.uncovered));
    gaps.sort_by_key(|gap| std::cmp::Reverse(gap.weight()));

    let sources =
        Vec::from_iter(syntax::files_in(project.root()).iter().map(|file| project.relative(file)));
    let extension = |path: &String| Path::new(path).extension().map(ToOwned::to_owned);
    let measured = BTreeSet::from_iter(coverage.files.keys().map(extension));
    // Code in a language that the report does not cover is listed only when it was asked about.
    let is_asked = changed.is_some() || !matchers.is_empty();
    let mut unmeasured = sources.clone();
    unmeasured.retain(|path| is_wanted(path) && (is_asked || measured.contains(&extension(path))));
    unmeasured.retain(|path| !coverage.files.contains_key(path) && !syntax::is_test_file(path));
    for (path, matches) in query.paths.iter().zip(&matchers) {
        let is_known = coverage.files.keys().chain(&sources).any(|file| matches(file));
        if !is_known {
            unmeasured.push(path.clone());
        }
    }

    let sum = |part: fn(&File) -> Tally| Tally::sum(files.iter().map(part));
    let lines = sum(|file| file.lines);
    let branches = sum(|file| file.branches);
    let functions = sum(|file| file.functions);
    Ok(Analysis { build, recorded_at: at, lines, branches, functions, files, gaps, unmeasured })
}

fn examine(
    project: &Project,
    path: &str,
    hits: &FileCoverage,
    only: Option<&BTreeSet<u32>>,
) -> (File, Vec<Gap>) {
    let counts = |line: &u32| only.is_none_or(|only| only.contains(line));
    let lines = || hits.lines.iter().filter(|(line, _)| counts(line));
    let uncovered: Vec<u32> = lines().filter(|(_, ran)| !**ran).map(|(line, _)| *line).collect();
    let branches = || hits.branches.iter().filter(|(line, _)| counts(line));
    let is_partial = |(line, taken): &(&u32, &BTreeMap<String, bool>)| {
        hits.lines.get(line) == Some(&true) && taken.values().any(|taken| !taken)
    };

    let parsed = Parsed::read(project, path.as_ref()).ok();
    let mut left = BTreeSet::from_iter(uncovered.clone());
    let mut gaps = Vec::new();
    let mut ran = Vec::new();
    // Inner functions come later, and take their lines first.
    for function in parsed.iter().flat_map(Parsed::functions).rev() {
        let first = *function.lines.start();
        let last = *function.lines.end();
        // A function's first line runs when it is defined.
        let has_run = hits.lines.range((first + 1).min(last)..=last).map(|(_, ran)| *ran).max();
        if function.lines.clone().any(|line| counts(&line)) {
            ran.extend(has_run);
        }

        let own = Vec::from_iter(left.extract_if(first..=last, |_| true));
        if !own.is_empty() {
            gaps.push(Gap {
                function: Some(function.name.into()),
                complexity: Some(function.complexity()),
                never_ran: has_run == Some(false),
                ..Gap::outside_functions(path, own)
            });
        }
    }
    gaps.reverse();
    if !left.is_empty() {
        gaps.push(Gap::outside_functions(path, left.into_iter().collect()));
    }

    if !hits.functions.is_empty() && only.is_none() {
        ran = hits.functions.values().map(|function| function.ran).collect();
    }

    let file = File {
        path: path.into(),
        lines: Tally::of(lines().map(|(_, ran)| *ran)),
        branches: Tally::of(branches().flat_map(|(_, taken)| taken.values().copied())),
        functions: Tally::of(ran),
        uncovered_lines: uncovered,
        partial_lines: branches().filter(is_partial).map(|(line, _)| *line).collect(),
        is_edited_since: false,
    };
    (file, gaps)
}

/// `3-5, 9`
pub fn ranges(lines: &[u32]) -> String {
    let ranges = lines.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        single => single[0].to_string(),
    });
    Vec::from_iter(ranges).join(", ")
}

pub(super) fn figures(ws: &Workspace, build: Option<&Build>) -> Result<Figures> {
    let Some(Recorded { coverage, .. }) = coverage::recorded(ws, build)? else {
        return Ok(Vec::new());
    };
    let lost =
        build.map(|build| coverage::lost_reports(ws, build)).transpose()?.unwrap_or_default();
    if let Some(files) = super::first_few(&lost) {
        let reason = format!("the previous build also had a report with {files}; import it too");
        return Ok(vec![(Metric::Coverage, Figure::missing(reason).blaming(lost))]);
    }

    let totals = coverage.totals();
    let figure = |covered: Option<usize>, total: Option<usize>, what: &str| match covered.zip(total)
    {
        Some((covered, total)) => {
            Figure::new(percent(covered, total), format!("{covered} of {total} {what}"))
        }
        None => Figure::missing(format!("the coverage report has no {what}")),
    };
    let own = coverage.files.iter().filter(|(path, _)| !syntax::is_test_file(path));
    let own = Tally::of(own.flat_map(|(_, file)| file.lines.values().copied()));
    let lines = match own.percentage.filter(|_| own.total < totals.lines) {
        Some(percentage) => format!("lines; {percentage}% without the test files"),
        None => "lines".into(),
    };
    Ok(vec![
        (Metric::Coverage, figure(Some(totals.covered), Some(totals.lines), &lines)),
        (Metric::BranchCoverage, figure(totals.branches_covered, totals.branches, "branches")),
        (Metric::FunctionCoverage, figure(totals.functions_covered, totals.functions, "functions")),
        (
            Metric::StatementCoverage,
            figure(totals.statements_covered, totals.statements, "statements"),
        ),
    ])
}
