//! `test_coverage_detailed`: the totals, shortfalls and trend of recorded or given coverage.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::coverage_shapes::{Depth, Region, page, regions};
use crate::analysis::quality::analysis::Direction;
use crate::analysis::quality::coverage::{self, Analysis, File, Query, Tally};
use crate::analysis::quality::gap_ranking::{Shortfalls, Unit};
use crate::analysis::quality::risk::Level;
use crate::analysis::quality::rounded;
use crate::automated::results::{self, Build};
use crate::base::error::{Result, refuse};
use crate::mcp::tool::Call;

const REPORTS_IN_TREND: u32 = 11;
const NO_LINES: &str = "totals name no lines; leave out coverageData for the recorded ones";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct DetailedArgs {
    /// Default: the recorded coverage
    coverage_data: Option<CoverageData>,
    analysis_type: Option<Aspect>,
    detail_level: Option<Depth>,
    /// A git ref: only the lines changed since
    since: Option<String>,
    identify_gaps: Option<bool>,
    prioritize_gaps: Option<bool>,
    generate_suggestions: Option<bool>,
    #[serde(default)]
    compare_previous: bool,
    historical_data: Option<Vec<Past>>,
    #[serde(default)]
    offset: usize,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Aspect {
    Line,
    Branch,
    Function,
    Comprehensive,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CoverageData {
    files: Vec<GivenFile>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GivenFile {
    path: String,
    lines: Option<GivenTally>,
    branches: Option<GivenTally>,
    functions: Option<GivenTally>,
    importance: Option<Level>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
struct GivenTally {
    total: usize,
    covered: usize,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Past {
    date: String,
    coverage: f64,
}

impl GivenFile {
    fn file(&self) -> Result<File> {
        Ok(File {
            path: self.path.clone(),
            lines: self.tally(self.lines)?,
            branches: self.tally(self.branches)?,
            functions: self.tally(self.functions)?,
            ..File::default()
        })
    }

    fn tally(&self, given: Option<GivenTally>) -> Result<Tally> {
        let Some(GivenTally { total, covered }) = given else { return Ok(Tally::default()) };
        if covered > total {
            refuse!(InvalidParams, "{} has {covered} covered of only {total}", self.path);
        }
        Ok(Tally::new(total, covered))
    }
}

impl DetailedArgs {
    fn unit(&self) -> Unit {
        match self.analysis_type {
            Some(Aspect::Branch) => Unit::Branches,
            Some(Aspect::Function) => Unit::Functions,
            Some(Aspect::Line | Aspect::Comprehensive) | None => Unit::Lines,
        }
    }

    fn given_files(&self) -> impl Iterator<Item = &GivenFile> {
        self.coverage_data.iter().flat_map(|data| &data.files)
    }

    fn importances(&self) -> BTreeMap<&str, Level> {
        self.given_files().filter_map(|file| Some((file.path.as_str(), file.importance?))).collect()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Detailed {
    success: bool,
    build: Option<Build>,
    overall_coverage: Option<f64>,
    line_coverage: Option<Tally>,
    branch_coverage: Option<Tally>,
    function_coverage: Option<Tally>,
    files: Vec<ListedFile>,
    next_offset: Option<usize>,
    uncovered_lines: Option<Vec<UncoveredLines>>,
    uncovered_functions: Option<Vec<Region>>,
    complexity_score: Option<f64>,
    reason: Option<&'static str>,
    gaps: Option<Vec<FileGap>>,
    suggestions: Option<Vec<String>>,
    trend: Option<Trend>,
}

#[derive(Serialize)]
struct ListedFile {
    path: String,
    coverage: Option<f64>,
}

#[derive(Serialize)]
struct UncoveredLines {
    file: String,
    lines: Vec<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FileGap {
    file: String,
    current_coverage: f64,
    target_coverage: f64,
    gap: f64,
    priority: Level,
    importance: Option<Level>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trend {
    direction: Option<Direction>,
    change_percentage: Option<f64>,
    current: Option<f64>,
    previous: Option<f64>,
    history: Vec<Past>,
}

pub fn detailed(call: &Call, args: DetailedArgs) -> Result<Detailed> {
    let query = Query { since: args.since.as_deref(), ..Query::default() };
    let recorded = match &args.coverage_data {
        Some(_) => None,
        None => Some(coverage::analyse(&call.ws, &query)?),
    };
    let files: Vec<File> = match &recorded {
        Some(analysis) => analysis.files.clone(),
        None => args.given_files().map(GivenFile::file).collect::<Result<_>>()?,
    };

    let unit = args.unit();
    let overall = unit.total(&files).and_then(|tally| tally.percentage);
    let mut shortfalls = Shortfalls::of(&files, unit, &args.importances());
    if args.prioritize_gaps != Some(false) {
        shortfalls.put_largest_first();
    }
    let suggestions = match &recorded {
        Some(analysis) => analysis.suggestions(),
        None => shortfalls.suggestions(),
    };

    let (shown, next_offset) = page(&files, args.offset);
    let listed =
        |file: &File| ListedFile { path: file.path.clone(), coverage: unit.of(file).percentage };
    let in_detail = recorded.as_ref().filter(|_| args.detail_level != Some(Depth::Basic));
    Ok(Detailed {
        success: true,
        build: recorded.as_ref().map(|analysis| analysis.build.clone()),
        overall_coverage: overall,
        line_coverage: Unit::Lines.total(&files),
        branch_coverage: Unit::Branches.total(&files),
        function_coverage: Unit::Functions.total(&files),
        files: shown.iter().map(listed).collect(),
        next_offset,
        uncovered_lines: in_detail.map(|_| uncovered_lines(shown)),
        uncovered_functions: in_detail.map(regions),
        complexity_score: recorded.as_ref().and_then(Analysis::uncovered_complexity),
        reason: recorded.is_none().then_some(NO_LINES),
        gaps: (args.identify_gaps != Some(false)).then(|| file_gaps(&shortfalls, args.offset)),
        suggestions: (args.generate_suggestions != Some(false)).then_some(suggestions),
        trend: args.compare_previous.then(|| trend(call, &args, overall)).transpose()?,
    })
}

fn uncovered_lines(files: &[File]) -> Vec<UncoveredLines> {
    files
        .iter()
        .filter(|file| !file.uncovered_lines.is_empty())
        .map(|file| UncoveredLines { file: file.path.clone(), lines: file.uncovered_lines.clone() })
        .collect()
}

fn file_gaps(shortfalls: &Shortfalls<'_>, offset: usize) -> Vec<FileGap> {
    let all = shortfalls.with_priorities();
    let (shown, _) = page(&all, offset);
    let gaps = shown.iter().map(|&(shortfall, priority)| FileGap {
        file: shortfall.path.to_owned(),
        current_coverage: shortfall.percentage,
        target_coverage: shortfall.target,
        gap: shortfall.points_missing(),
        priority,
        importance: shortfall.importance,
    });
    gaps.collect()
}

fn trend(call: &Call, args: &DetailedArgs, current: Option<f64>) -> Result<Trend> {
    let mut history = match &args.historical_data {
        Some(given) => given.clone(),
        // Totals of the whole project cannot be compared with those of its changed lines.
        None if args.since.is_some() => Vec::new(),
        None => recorded_history(call, args)?,
    };
    history.sort_by(|one, other| one.date.cmp(&other.date));

    let previous = history.last().map(|past| past.coverage);
    let change = current.zip(previous).map(|(now, then)| rounded(now - then, 1));
    let direction = change.map(Direction::of);
    Ok(Trend { direction, change_percentage: change, current, previous, history })
}

fn recorded_history(call: &Call, args: &DetailedArgs) -> Result<Vec<Past>> {
    let newest_is_current = args.coverage_data.is_none();
    let reports = results::coverage::recent(&call.ws, REPORTS_IN_TREND)?;
    let earlier = reports.into_iter().skip(usize::from(newest_is_current)).rev();
    let history = earlier.filter_map(|(at, _, totals)| {
        Some(Past { date: at.to_string(), coverage: totals.percentage? })
    });
    Ok(history.collect())
}
