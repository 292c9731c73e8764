//! Results, coverage and scans as self-contained records, which go into any database.
//!
//! The structs are part of the stored format: the second copy and the team's server hold them.

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::coverage::{FileCoverage, Totals};
use super::sarif::Finding;
use super::{About, Execution, ExecutionId, Record, TestResult, store};
use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::base::project::secrets::Secrets;
use crate::base::store::Json;

/// A record's row, which is also its place among the records of its kind on every machine.
pub type Rank = i64;

/// The bits of a rank that are below its milliseconds.
const TIE_BITS: u32 = 20;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Portable {
    Execution(Box<ExecutionRecord>),
    Coverage(CoverageRecord),
    Scan(ScanRecord),
}

#[derive(Serialize, Deserialize)]
pub struct ExecutionRecord {
    about: About,
    tests: Vec<TestResult>,
}

#[derive(Serialize, Deserialize)]
pub struct CoverageRecord {
    report: ReportRow,
    files: Vec<FileRow>,
}

#[derive(Serialize, Deserialize)]
struct ReportRow {
    execution: Option<ExecutionId>,
    at_ms: i64,
    build: Option<String>,
    git_commit: Option<String>,
    changes: Option<String>,
    totals: String,
}

#[derive(Serialize, Deserialize)]
struct FileRow {
    path: String,
    hits: String,
}

#[derive(Serialize, Deserialize)]
pub struct ScanRecord {
    step: String,
    at_ms: i64,
    build: Option<String>,
    git_commit: Option<String>,
    findings: String,
    changes: Option<String>,
}

impl Record {
    pub const fn table(self) -> &'static str {
        match self {
            Self::Execution => "executions",
            Self::Coverage => "coverage_reports",
            Self::SecurityScan => "scans",
        }
    }

    /// Its name on a team's server.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Execution => "execution",
            Self::Coverage => "coverage",
            Self::SecurityScan => "scan",
        }
    }

    pub fn of_kind(kind: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|record| record.kind() == kind)
    }

    /// The rank of a record that is made at that time. It follows all that are here, whatever the
    /// clock did.
    pub fn next_rank(self, db: &Connection, at_ms: i64) -> Result<Rank> {
        let sql = format!("SELECT coalesce(max(seq), 0) FROM {}", self.table());
        let last: Rank = db.prepare_cached(&sql)?.query_row([], |row| row.get(0))?;
        let moment = at_ms.max((last >> TIE_BITS) + 1);
        Ok((moment << TIE_BITS) + fastrand::i64(0..1 << TIE_BITS))
    }

    pub fn is_taken(self, db: &Connection, rank: Rank) -> Result<bool> {
        let sql = format!("SELECT 1 FROM {} WHERE seq = ?", self.table());
        Ok(db.prepare_cached(&sql)?.exists([rank])?)
    }

    /// Each table and column that holds a rank of this kind.
    fn rank_columns(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let references: &[_] = match self {
            Self::Execution => &[("test_results", "execution"), ("tests", "last_seen")],
            Self::Coverage => &[("coverage_files", "report")],
            Self::SecurityScan => &[],
        };
        references.iter().copied().chain([(self.table(), "seq")])
    }

    pub fn change_rank(self, db: &Connection, old: Rank, new: Rank) -> Result<()> {
        for (table, column) in self.rank_columns() {
            db.execute(&format!("UPDATE {table} SET {column} = ? WHERE {column} = ?"), [new, old])?;
        }
        if self == Self::Execution {
            db.execute_batch(
                "UPDATE tests SET last_seen =
                     (SELECT coalesce(max(execution), last_seen) FROM test_results WHERE test = id)",
            )?;
        }
        Ok(())
    }

    pub fn read(self, db: &Connection, rank: Rank) -> Result<Portable> {
        Ok(match self {
            Self::Execution => {
                let mut query = db.prepare_cached("SELECT about FROM executions WHERE seq = ?")?;
                let Json(about) = query.query_row([rank], |row| row.get(0))?;
                let tests = store::tests_of(db, rank)?;
                Portable::Execution(Box::new(ExecutionRecord { about, tests }))
            }
            Self::Coverage => Portable::Coverage(read_coverage(db, rank)?),
            Self::SecurityScan => Portable::Scan(read_scan(db, rank)?),
        })
    }

    /// Refuses a record of which any part could not be read back later.
    pub fn parse(self, json: &str) -> serde_json::Result<Portable> {
        fn check<T: DeserializeOwned>(json: &str) -> serde_json::Result<()> {
            serde_json::from_str::<T>(json).map(drop)
        }
        let record = match self {
            Self::Execution => Portable::Execution(serde_json::from_str(json)?),
            Self::Coverage => {
                let mut record: CoverageRecord = serde_json::from_str(json)?;
                check::<Totals>(&record.report.totals)?;
                record.files.iter().try_for_each(|file| check::<FileCoverage>(&file.hits))?;
                record.files.sort_by(|one, other| one.path.cmp(&other.path));
                if record.files.windows(2).any(|pair| pair[0].path == pair[1].path) {
                    return Err(serde::de::Error::custom("it lists a file twice"));
                }
                Portable::Coverage(record)
            }
            Self::SecurityScan => {
                let record: ScanRecord = serde_json::from_str(json)?;
                check::<Vec<Finding>>(&record.findings)?;
                Portable::Scan(record)
            }
        };
        Timestamp::from_millisecond(record.at_ms()).map_err(serde::de::Error::custom)?;
        Ok(record)
    }
}

/// Moves all records in time, and keeps their order.
pub fn shift_ranks(db: &Connection, milliseconds: i64) -> Result<()> {
    for (table, column) in Record::ALL.into_iter().flat_map(Record::rank_columns) {
        // By way of the negative ranks, so that no two rows ever have the same one.
        let shift = format!("UPDATE {table} SET {column} = -({column} + ?)");
        db.execute(&shift, [milliseconds << TIE_BITS])?;
        db.execute(&format!("UPDATE {table} SET {column} = -{column}"), [])?;
    }
    Ok(())
}

/// Whether the rank leaves room for all that will follow it.
pub fn is_plausible(rank: Rank) -> bool {
    (1..Rank::MAX / 2).contains(&rank)
}

fn read_coverage(db: &Connection, rank: Rank) -> Result<CoverageRecord> {
    let mut query = db.prepare_cached("SELECT * FROM coverage_reports WHERE seq = ?")?;
    let report = query.query_row([rank], |row| {
        Ok(ReportRow {
            execution: row.get("execution")?,
            at_ms: row.get("at_ms")?,
            build: row.get("build")?,
            git_commit: row.get("git_commit")?,
            changes: row.get("changes")?,
            totals: row.get("totals")?,
        })
    })?;
    let mut query =
        db.prepare_cached("SELECT path, hits FROM coverage_files WHERE report = ? ORDER BY path")?;
    let files = query.query_map([rank], |row| Ok(FileRow { path: row.get(0)?, hits: row.get(1)? }));
    Ok(CoverageRecord { report, files: files?.collect::<rusqlite::Result<_>>()? })
}

fn read_scan(db: &Connection, rank: Rank) -> Result<ScanRecord> {
    Ok(db.prepare_cached("SELECT * FROM scans WHERE seq = ?")?.query_row([rank], |row| {
        Ok(ScanRecord {
            step: row.get("step")?,
            at_ms: row.get("at_ms")?,
            build: row.get("build")?,
            git_commit: row.get("git_commit")?,
            findings: row.get("findings")?,
            changes: row.get("changes")?,
        })
    })?)
}

impl Portable {
    pub fn at_ms(&self) -> i64 {
        match self {
            Self::Execution(record) => record.about.at.as_millisecond(),
            Self::Coverage(record) => record.report.at_ms,
            Self::Scan(record) => record.at_ms,
        }
    }

    /// The same on every machine. Only an execution has an id; the others are known by what
    /// [`Self::rank_in`] looks for.
    pub fn key(&self) -> String {
        let identity = match self {
            Self::Execution(record) => return record.about.id.to_string(),
            Self::Coverage(CoverageRecord { report, files }) => {
                let first = files.first().map(|file| &file.path);
                serde_json::json!([report.at_ms, report.build, report.totals, first])
            }
            Self::Scan(scan) => serde_json::json!([scan.at_ms, scan.build, scan.step]),
        };
        ContentHash::of(identity.to_string()).to_string()
    }

    /// Where this database has it.
    pub fn rank_in(&self, db: &Connection) -> Result<Option<Rank>> {
        let first = |row: &rusqlite::Row<'_>| row.get(0);
        let found = match self {
            Self::Execution(record) => db
                .prepare_cached("SELECT seq FROM executions WHERE id = ?")?
                .query_row([record.about.id], first),
            Self::Coverage(CoverageRecord { report, files }) => db
                .prepare_cached(
                    "SELECT seq FROM coverage_reports WHERE at_ms = ? AND build IS ? AND totals = ?
                     AND (SELECT min(path) FROM coverage_files WHERE report = seq) IS ?",
                )?
                .query_row(
                    params![
                        report.at_ms,
                        report.build,
                        report.totals,
                        files.first().map(|file| &file.path)
                    ],
                    first,
                ),
            Self::Scan(scan) => db
                .prepare_cached(
                    "SELECT seq FROM scans WHERE at_ms = ? AND build IS ? AND step = ?",
                )?
                .query_row(params![scan.at_ms, scan.build, scan.step], first),
        };
        Ok(found.optional()?)
    }

    pub fn insert(self, db: &Connection, rank: Rank) -> Result<()> {
        match self {
            Self::Execution(record) => {
                let ExecutionRecord { about, tests } = *record;
                store::insert_at(db, rank, &Execution { about, tests })
            }
            Self::Coverage(CoverageRecord { report, files }) => {
                let ReportRow { execution, at_ms, build, git_commit, changes, totals } = report;
                db.prepare_cached("INSERT INTO coverage_reports VALUES (?, ?, ?, ?, ?, ?, ?)")?
                    .execute(params![rank, execution, at_ms, build, git_commit, changes, totals])?;
                let mut insert =
                    db.prepare_cached("INSERT INTO coverage_files VALUES (?, ?, ?)")?;
                for file in files {
                    insert.execute(params![rank, file.path, file.hits])?;
                }
                Ok(())
            }
            Self::Scan(ScanRecord { step, at_ms, build, git_commit, findings, changes }) => {
                db.prepare_cached("INSERT INTO scans VALUES (?, ?, ?, ?, ?, ?, ?)")?
                    .execute(params![rank, step, at_ms, build, git_commit, findings, changes])?;
                Ok(())
            }
        }
    }

    /// Gives the stored execution this one's words, as after a purge. Returns whether any differed.
    pub fn reword(self, db: &Connection, rank: Rank) -> Result<bool> {
        let Self::Execution(record) = self else { return Ok(false) };
        let ExecutionRecord { about, tests } = *record;
        store::reword(db, rank, &Execution { about, tests })
    }

    /// Without the secrets that are known now.
    pub fn masked(self, secrets: &Secrets) -> Result<Self> {
        Ok(match self {
            Self::Execution(record) => {
                let ExecutionRecord { about, tests } = *record;
                let Execution { about, mut tests } = Execution { about, tests }.masked(secrets);
                tests.iter_mut().for_each(|test| test.hide_secrets_in_names(secrets));
                Self::Execution(Box::new(ExecutionRecord { about, tests }))
            }
            Self::Scan(mut scan) => {
                let mut findings = serde_json::from_str(&scan.findings).unwrap_or_default();
                if secrets.hide_in_json(&mut findings) {
                    scan.findings = findings.to_string();
                }
                Self::Scan(scan)
            }
            coverage @ Self::Coverage(_) => coverage,
        })
    }
}
