//! Coverage in the database.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rusqlite::Row;

use super::{Coverage, FileCoverage, Totals};
use crate::automated::results::{Build, Record};
use crate::base::error::Result;
use crate::base::store::{Json, journal};
use crate::base::workspace::Workspace;

const AT_COLUMN: usize = 2;

pub struct Recorded {
    pub coverage: Coverage,
    pub build: Build,
    pub at: Timestamp,
}

/// The build's reports of its newest code, merged. Without a build, that of the newest report.
pub fn recorded(ws: &Workspace, build: Option<&Build>) -> Result<Option<Recorded>> {
    ws.store().read(|db| {
        let newest = Record::Coverage.newest_build(db)?.map(Build::of_newest_code);
        let Some(build) = build.cloned().or(newest) else { return Ok(None) };
        let head =
            |row: &Row<'_>| Ok((row.get::<_, i64>("seq")?, journal::time_at(row, AT_COLUMN)?));
        let reports = build.select(db, Record::Coverage, head)?;
        let Some((_, at)) = reports.last() else { return Ok(None) };
        let mut query =
            db.prepare_cached("SELECT path, hits FROM coverage_files WHERE report = ?")?;
        let mut coverage = Coverage::default();
        for (report, _) in &reports {
            let file = |row: &Row<'_>| Ok((row.get(0)?, row.get::<_, Json<FileCoverage>>(1)?.0));
            let files = query.query_map([report], file)?.collect::<rusqlite::Result<_>>()?;
            coverage.merge(Coverage { files });
        }
        Ok(Some(Recorded { coverage, build, at: *at }))
    })
}

/// Names a file of each report that the previous measured build had, and of which this build
/// measures no file. A report whose files are all new may be such a one after a move.
pub fn lost_reports(ws: &Workspace, build: &Build) -> Result<Vec<String>> {
    ws.store().read(|db| {
        let files_of = |rows: &[i64]| -> Result<Vec<BTreeSet<String>>> {
            let mut query =
                db.prepare_cached("SELECT path FROM coverage_files WHERE report = ?")?;
            let mut files = |row| {
                Ok(query.query_map([row], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
            };
            rows.iter().map(&mut files).collect()
        };
        let rows_of =
            |build: &Build| build.select(db, Record::Coverage, |row| row.get::<_, i64>("seq"));
        let own = rows_of(build)?;
        let Some(previous) =
            Record::Coverage.build_before(db, own.first().copied().unwrap_or(0))?
        else {
            return Ok(Vec::new());
        };

        let now = files_of(&own)?;
        let before = files_of(&rows_of(&previous)?)?;
        let unknown_to = |others: &[BTreeSet<String>], reports: &[BTreeSet<String>]| {
            let unknown =
                reports.iter().filter(|files| others.iter().all(|other| other.is_disjoint(files)));
            BTreeSet::from_iter(unknown.filter_map(|files| files.first().cloned()))
        };
        let lost = unknown_to(&now, &before);
        let is_moved = lost.len() <= unknown_to(&before, &now).len();
        Ok(lost.into_iter().filter(|_| !is_moved).collect())
    })
}

/// Each report's time, build and totals, newest first.
pub fn recent(ws: &Workspace, limit: u32) -> Result<Vec<(Timestamp, Option<String>, Totals)>> {
    ws.store().read(|db| {
        let mut query = db.prepare_cached(
            "SELECT at_ms, build, totals FROM coverage_reports ORDER BY seq DESC LIMIT ?",
        )?;
        let rows = query.query_map([limit], |row| {
            Ok((journal::time_at(row, 0)?, row.get(1)?, row.get::<_, Json<Totals>>(2)?.0))
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    })
}

/// Whether a report of that time may be about other lines than the file has now.
pub fn is_edited_since(project: &crate::base::project::Project, file: &str, at: Timestamp) -> bool {
    let saved = project.root().join(file).metadata().and_then(|file| file.modified());
    let saved = saved.ok().and_then(|time| Timestamp::try_from(time).ok());
    saved.is_some_and(|saved| journal::on_shared_clock(saved) > at)
}
