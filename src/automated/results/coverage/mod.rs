//! Which lines, branches and functions ran.

mod places;
mod read;
mod recorded;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rusqlite::params;
use serde::{Deserialize, Serialize};

use self::places::Places;
pub use self::places::go_module;
pub use self::recorded::{Recorded, is_edited_since, lost_reports, recent, recorded};
use super::files::parse_file;
use super::model::percent;
use super::{ExecutionId, Origin, Record};
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::store::{Durability, Json, journal};
use crate::base::workspace::Workspace;

/// For each thing that was measured, whether it ran.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FileCoverage {
    pub lines: BTreeMap<u32, bool>,
    /// By line, and by the producer's name for the branch.
    pub branches: BTreeMap<u32, BTreeMap<String, bool>>,
    pub functions: BTreeMap<String, Function>,
    /// Go's own measure, by the place of each block.
    pub blocks: BTreeMap<String, Block>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub line: Option<u32>,
    pub ran: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub statements: u32,
    pub ran: bool,
}

/// Reading several reports into one merges them: what ran in any has run.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Coverage {
    pub files: BTreeMap<String, FileCoverage>,
}

/// What the format does not record is `None`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub files: usize,
    pub lines: usize,
    pub covered: usize,
    pub percentage: Option<f64>,
    pub branches: Option<usize>,
    pub branches_covered: Option<usize>,
    pub functions: Option<usize>,
    pub functions_covered: Option<usize>,
    pub statements: Option<usize>,
    pub statements_covered: Option<usize>,
}

impl std::fmt::Display for Totals {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {} lines covered", self.covered, self.lines)?;
        self.percentage.map_or(Ok(()), |percentage| write!(f, " ({percentage}%)"))
    }
}

/// The weight of all, and of those that ran.
fn tally(items: impl Iterator<Item = (usize, bool)>) -> (Option<usize>, Option<usize>) {
    let weights = items.map(|(weight, ran)| (weight, if ran { weight } else { 0 }));
    weights.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).unzip()
}

impl Coverage {
    /// Adds a report, whose relative paths start from `base`. Returns a
    /// warning if it has only totals for some files.
    pub fn add_file(
        &mut self,
        project: &Project,
        path: &Path,
        base: &Path,
    ) -> Result<Option<String>> {
        let report = parse_file(path, read::any)?;
        let is_bare =
            |name: &&String| report.files.get(*name).is_none_or(|file| file.lines.is_empty());
        let bare = report.claimed.iter().filter(is_bare).count();
        let warning = (bare > 0).then(|| {
            format!(
                "{} has only totals for {}, which are not counted; have the tool write each line.",
                project.relative(path),
                crate::base::text::counted(bare, "file")
            )
        });
        let places = Places::of(project, path, base, &report.sources);
        for (name, file) in report.files {
            let name =
                places.resolve(&name).unwrap_or_else(|| self.name_apart(&places, name, &file));
            self.files.entry(name).or_default().merge(file);
        }
        Ok(warning)
    }

    /// Names a file that is not on this disk. Two reports that list other lines for one name mean
    /// two files.
    fn name_apart(&self, places: &Places<'_>, name: String, file: &FileCoverage) -> String {
        let name = places.in_package(name);
        match self.files.get(&name) {
            Some(known) if !known.lines.keys().eq(file.lines.keys()) => places.beside_report(&name),
            _ => name,
        }
    }

    pub fn merge(&mut self, other: Self) {
        other
            .files
            .into_iter()
            .for_each(|(name, file)| self.files.entry(name).or_default().merge(file));
    }

    pub fn totals(&self) -> Totals {
        let files = || self.files.values();
        let (lines, covered) =
            tally(files().flat_map(|file| file.lines.values()).map(|&ran| (1, ran)));
        let lines = lines.unwrap_or(0);
        let covered = covered.unwrap_or(0);
        let branches = files().flat_map(|file| file.branches.values()).flat_map(BTreeMap::values);
        let (branches, branches_covered) = tally(branches.map(|&ran| (1, ran)));
        let (functions, functions_covered) = tally(
            files().flat_map(|file| file.functions.values()).map(|function| (1, function.ran)),
        );
        let (statements, statements_covered) = tally(
            files()
                .flat_map(|file| file.blocks.values())
                .map(|block| (block.statements as usize, block.ran)),
        );
        Totals {
            files: self.files.len(),
            lines,
            covered,
            percentage: percent(covered, lines),
            branches,
            branches_covered,
            functions,
            functions_covered,
            statements,
            statements_covered,
        }
    }

    pub fn save(&self, ws: &Workspace, origin: &Origin, of: Option<ExecutionId>) -> Result<Totals> {
        let totals = self.totals();
        let now = journal::now().as_millisecond();
        ws.store().write(Durability::Record, |db| {
            let report = Record::Coverage.next_rank(db, now)?;
            db.prepare_cached("INSERT INTO coverage_reports VALUES (?, ?, ?, ?, ?, ?, ?)")?
                .execute(params![
                    report,
                    of,
                    now,
                    origin.build,
                    origin.commit,
                    origin.changes,
                    Json(totals)
                ])?;
            let mut insert = db.prepare_cached("INSERT INTO coverage_files VALUES (?, ?, ?)")?;
            for (path, file) in &self.files {
                insert.execute(params![report, path, Json(file)])?;
            }
            Ok(totals)
        })
    }
}

impl FileCoverage {
    fn line(&mut self, line: u32, ran: bool) {
        *self.lines.entry(line).or_default() |= ran;
    }

    fn branch(&mut self, line: u32, name: String, ran: bool) {
        *self.branches.entry(line).or_default().entry(name).or_default() |= ran;
    }

    fn function(&mut self, name: String, Function { line, ran }: Function) {
        let known = self.functions.entry(name).or_default();
        *known = Function { line: known.line.or(line), ran: known.ran || ran };
    }

    fn block(&mut self, place: String, block: Block) {
        self.blocks.entry(place).or_insert(block).ran |= block.ran;
    }

    fn merge(&mut self, other: Self) {
        other.lines.into_iter().for_each(|(line, ran)| self.line(line, ran));
        for (line, branches) in other.branches {
            branches.into_iter().for_each(|(name, ran)| self.branch(line, name, ran));
        }
        other.functions.into_iter().for_each(|(name, function)| self.function(name, function));
        other.blocks.into_iter().for_each(|(place, block)| self.block(place, block));
    }
}

/// Saves the files as one report, or nothing if one cannot be read. Returns warnings too.
pub fn import(ws: &Workspace, files: &[PathBuf], origin: &Origin) -> Result<(Totals, Vec<String>)> {
    let mut coverage = Coverage::default();
    let mut warnings = Vec::new();
    for file in &read::find_reports(files)? {
        warnings.extend(coverage.add_file(ws.project(), file, ws.project().root())?);
    }
    if warnings.is_empty() && coverage.totals().lines == 0 {
        warnings.push("The report lists no lines; see which files the tool measures.".into());
    }
    Ok((coverage.save(ws, origin, None)?, warnings))
}
