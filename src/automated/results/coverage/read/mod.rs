//! The formats of coverage. Lines are counted; the totals in headers are not trusted.

mod clover;
mod cobertura;
mod folder;
mod go;
mod istanbul;
mod jacoco;
mod lcov;
mod opencover;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

pub use self::folder::find_reports;
use super::FileCoverage;
use crate::automated::results::json;
use crate::services::formats::xml::{self, Element};

const FORMATS: &str = "lcov, Cobertura, JaCoCo's XML, Clover, OpenCover, Istanbul's \
    coverage-final.json and Go's profiles";

/// These bound the time and memory that a few bytes of a report can ask for.
const MAX_SPANNED_LINES: u64 = 5_000_000;
const MAX_COUNTED_BRANCHES: u64 = 2_000_000;

pub struct Report {
    format: &'static str,
    pub files: BTreeMap<String, FileCoverage>,
    /// Folders from which the files' names may start.
    pub sources: Vec<String>,
    /// Files whose totals say that they have lines.
    pub claimed: Vec<String>,
}

/// A report in which ranges and counts are not yet spelled out, so that its size can be checked.
#[derive(Default)]
struct Draft {
    format: &'static str,
    files: BTreeMap<String, DraftFile>,
    sources: Vec<String>,
    claimed: Vec<String>,
}

#[derive(Default)]
struct DraftFile {
    listed: FileCoverage,
    /// Ranges of lines, and whether each ran.
    spans: Vec<(RangeInclusive<u32>, bool)>,
    branches: Vec<CountedBranches>,
}

/// How many of a line's branches ran, where the format does not say which.
struct CountedBranches {
    line: u32,
    taken: u64,
    missed: u64,
}

impl Draft {
    fn new(format: &'static str) -> Self {
        Self { format, ..Self::default() }
    }

    fn file(&mut self, name: &str) -> &mut DraftFile {
        self.files.entry(name.trim().to_owned()).or_default()
    }

    fn finish(self) -> Result<Report, String> {
        let spans = self.files.values().flat_map(|file| &file.spans);
        let lengths = spans.map(|(lines, _)| u64::from(lines.end() - lines.start()) + 1);
        if lengths.fold(0, u64::saturating_add) > MAX_SPANNED_LINES {
            return Err(format!("it spans more than {MAX_SPANNED_LINES} lines, the limit"));
        }
        let branches = self.files.values().flat_map(|file| &file.branches);
        let counts = branches.flat_map(|branches| [branches.taken, branches.missed]);
        if counts.fold(0, u64::saturating_add) > MAX_COUNTED_BRANCHES {
            return Err(format!("it counts more than {MAX_COUNTED_BRANCHES} branches, the limit"));
        }

        let Self { format, files, sources, claimed } = self;
        let files = files.into_iter().map(|(name, file)| (name, file.spelled_out())).collect();
        Ok(Report { format, files, sources, claimed })
    }
}

impl DraftFile {
    fn spelled_out(self) -> FileCoverage {
        let mut file = self.listed;
        for (lines, ran) in self.spans {
            lines.for_each(|line| file.line(line, ran));
        }
        for CountedBranches { line, taken, missed } in self.branches {
            for branch in 0..taken + missed {
                file.branch(line, branch.to_string(), branch < taken);
            }
        }
        file
    }
}

/// Tells the format by the content.
pub fn any(source: &str) -> Result<Report, String> {
    recognise(source)?.ok_or_else(|| format!("this format is not read. testdeck reads {FORMATS}"))
}

/// A sound file in no known format gives `None`, and a damaged one an error.
fn recognise(source: &str) -> Result<Option<Report>, String> {
    let is_lcov = |(_, line): (usize, &str)| line.starts_with("SF:") || line.starts_with("TN:");
    let draft = if source.trim_start().starts_with('<') {
        let document = xml::parse(source).map_err(|error| error.message)?;
        read_xml(&document.children)
    } else if source.trim_start().starts_with("mode:") {
        Some(go::read(source))
    } else if numbered_lines(source).any(is_lcov) {
        Some(lcov::read(source))
    } else {
        json::parse(source).transpose()?.as_ref().and_then(istanbul::read)
    };
    draft.map(|draft| draft?.finish()).transpose()
}

fn read_xml(roots: &[Element]) -> Option<Result<Draft, String>> {
    let root = roots.first()?;
    let read = match root.name.as_str() {
        "coverage" if root.child("project").is_some() => clover::read,
        "coverage" if cobertura::is_root(root) => cobertura::read,
        "report" if jacoco::is_root(root) => jacoco::read,
        "CoverageSession" => opencover::read,
        _ => return None,
    };
    if roots.len() > 1 {
        return Some(Err("it holds several reports; import each from a file of its own".into()));
    }
    Some(read(root))
}

fn numbered_lines(source: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(source.lines().flat_map(|line| line.split('\r')).map(str::trim))
}

/// Counts overflow any integer, and some tools write them as floats.
fn ran(count: &str) -> Option<bool> {
    Some(count.trim().parse::<f64>().ok()? > 0.0)
}

fn unreadable(number: usize, line: &str) -> String {
    format!("line {number}: cannot read `{}`", line.chars().take(80).collect::<String>())
}

fn unreadable_line_of(file: &str) -> String {
    format!("a line of {file} lacks a readable number or count")
}
