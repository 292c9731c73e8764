//! Which recorded results belong to one build.

use rusqlite::{Connection, OptionalExtension, Row};
use serde::Serialize;

use super::Origin;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::text;

/// Git's shortest usual abbreviation.
const COMMIT_DIGITS: usize = 7;

/// Results belong to it by its exact name or by its commit. With neither, those that have neither
/// do.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Build {
    pub name: Option<String>,
    pub commit: Option<String>,
    /// The fewest of the commit's digits that git takes for it. Without git, only all of them do.
    #[serde(skip)]
    abbreviation: Option<String>,
    #[serde(skip)]
    follows_edits: bool,
}

/// The tables whose rows have a build and a commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Record {
    Execution,
    Coverage,
    SecurityScan,
}

impl Record {
    pub const ALL: [Self; 3] = [Self::Execution, Self::Coverage, Self::SecurityScan];

    fn rows(self) -> &'static str {
        match self {
            Self::Execution => "(SELECT *, about ->> 'changes' AS changes FROM executions)",
            Self::Coverage => "coverage_reports",
            Self::SecurityScan => "(SELECT * FROM scans WHERE step GLOB 'security*')",
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Execution => "test results",
            Self::Coverage => "coverage",
            Self::SecurityScan => "the security scan",
        }
    }

    /// `None` if the project has never recorded one.
    pub fn newest_build(self, db: &Connection) -> Result<Option<Build>> {
        self.build_before(db, i64::MAX)
    }

    /// The build of the last one that was recorded before that row.
    pub fn build_before(self, db: &Connection, row: i64) -> Result<Option<Build>> {
        let sql = format!("SELECT * FROM {} WHERE seq < ? ORDER BY seq DESC LIMIT 1", self.rows());
        let newest = db.prepare_cached(&sql)?.query_row([row], origin_of).optional()?;
        Ok(newest.as_ref().map(Build::of))
    }
}

fn origin_of(row: &Row<'_>) -> rusqlite::Result<Origin> {
    Ok(Origin {
        build: row.get("build")?,
        commit: row.get("git_commit")?,
        changes: row.get("changes")?,
        environment: None,
    })
}

fn looks_like_a_commit(name: &str) -> bool {
    name.len() >= COMMIT_DIGITS && name.chars().all(|c| c.is_ascii_hexdigit())
}

impl Build {
    /// Exactly as given. [`Self::resolved`] asks git what the words mean.
    pub fn named(name: Option<&str>, commit: Option<&str>) -> Self {
        let name = name.and_then(text::non_blank);
        Self { name, commit: commit.and_then(text::non_blank), ..Self::default() }
    }

    /// The commit may be any ref. A name stands for a commit too if git takes it for that commit's
    /// first digits.
    pub fn resolved(project: &Project, name: Option<&str>, commit: Option<&str>) -> Result<Self> {
        let commit = match commit.map(|given| (given, project.commit_of(given))) {
            Some((_, Ok(commit))) => Some(commit),
            Some((given, Err(_))) if looks_like_a_commit(given) => Some(given.to_owned()),
            Some((_, Err(unknown))) => return Err(unknown),
            None => None,
        };
        Ok(Self::named(name, commit.as_deref()).known_to(project))
    }

    /// With all that git says of its name and its commit.
    pub fn known_to(self, project: &Project) -> Self {
        let digits = self.name.as_deref().filter(|name| looks_like_a_commit(name));
        let commit = self.commit.clone().or_else(|| {
            let digits = digits?.to_lowercase();
            project.commit_of(&digits).ok().filter(|commit| commit.starts_with(&digits))
        });
        let abbreviation = commit.as_ref().and_then(|commit| project.abbreviation_of(commit));
        Self { commit, abbreviation, ..self }
    }

    /// The commit that is checked out.
    pub fn current(project: &Project) -> Option<Self> {
        Self::resolved(project, None, Some("HEAD")).ok()
    }

    /// The build under which these results were recorded.
    pub fn of(origin: &Origin) -> Self {
        let commit = origin.commit.as_deref();
        let is_own_name = |name: &&str| {
            !(looks_like_a_commit(name) && commit.is_some_and(|commit| commit.starts_with(name)))
        };
        Self::named(origin.build.as_deref().filter(is_own_name), commit)
    }

    /// For a look at the present, which judges nothing: uncommitted changes count if they were
    /// tested last.
    pub fn of_newest_code(self) -> Self {
        Self { follows_edits: true, ..self }
    }

    pub fn is_known(&self) -> bool {
        self.name.is_some() || self.commit.is_some()
    }

    fn is_its_commit(&self, digits: &str) -> bool {
        let digits = digits.to_lowercase();
        let Some(commit) = self.commit.as_ref().map(|commit| commit.to_lowercase()) else {
            return false;
        };
        let is_long_enough = |shortest: &String| digits.starts_with(shortest);
        digits == commit
            || (commit.starts_with(&digits)
                && self.abbreviation.as_ref().is_some_and(is_long_enough))
    }

    /// Whether a build's name, as a tester has typed it, means this one.
    pub fn answers_to(&self, typed: Option<&str>) -> bool {
        match typed {
            Some(typed) => self.name.as_deref() == Some(typed) || self.is_its_commit(typed),
            None => !self.is_known(),
        }
    }

    /// The rows that speak for it, oldest first. They are all of one commit, and either all of that
    /// commit as it is or all of the same uncommitted changes.
    pub fn select<T>(
        &self,
        db: &Connection,
        record: Record,
        read: impl Fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.among(db, self.candidates(db, record, read)?)
    }

    /// Whether what was recorded so has this build's name or commit.
    pub fn has(&self, origin: &Origin) -> bool {
        let is_its_commit = |commit: &String| self.is_its_commit(commit);
        self.answers_to(origin.build.as_deref()) || origin.commit.iter().any(is_its_commit)
    }

    /// As [`Self::select`], from rows that are given oldest first.
    pub fn among<T>(&self, db: &Connection, mut rows: Vec<(Origin, T)>) -> Result<Vec<T>> {
        rows.retain(|(origin, _)| self.has(origin));
        // Nothing says that older results without a build are of the same code.
        if !self.is_known() {
            rows.drain(..rows.len().saturating_sub(1));
        }

        // Where a name was used for several commits, it means the last one that was tested.
        let commit = match &self.commit {
            Some(_) => None,
            None => self.last_tested_commit(db)?.or_else(|| newest_commit(&rows)),
        };
        let is_of_the_commit =
            |own: &String| commit.as_ref().map_or_else(|| self.is_its_commit(own), |c| c == own);
        rows.retain(|(origin, _)| origin.commit.as_ref().is_none_or(is_of_the_commit));

        // Edits say nothing of a commit that was tested as it is. A name means its newest code.
        let is_committed = self.commit.is_some()
            && !self.follows_edits
            && rows.iter().any(|(origin, _)| origin.commit.is_some() && origin.changes.is_none());
        let newest_changes = rows.last().and_then(|(origin, _)| origin.changes.clone());
        let changes = newest_changes.filter(|_| !is_committed);
        rows.retain(|(origin, _)| origin.changes == changes);
        Ok(rows.into_iter().map(|(_, row)| row).collect())
    }

    fn candidates<T>(
        &self,
        db: &Connection,
        record: Record,
        read: impl Fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<(Origin, T)>> {
        let mut query = db.prepare_cached(&format!(
            "SELECT * FROM {} WHERE build = ?1 OR git_commit = ?2
                 OR git_commit BETWEEN ?3 AND ?2 OR build BETWEEN ?3 AND ?2
                 OR coalesce(?1, ?2, build, git_commit) IS NULL
             ORDER BY seq",
            record.rows()
        ))?;
        let values = [&self.name, &self.commit, &self.abbreviation];
        let rows = query.query_map(values, |row| Ok((origin_of(row)?, read(row)?)))?;
        let mut rows = rows.collect::<rusqlite::Result<Vec<_>>>()?;
        rows.retain(|(origin, _)| self.has(origin));
        Ok(rows)
    }

    /// With the commit on which its name was last tested, if it has none of its own.
    pub fn with_tested_commit(&self, db: &Connection) -> Result<Self> {
        let commit = self.commit.clone().or(self.last_tested_commit(db)?);
        Ok(Self { commit, ..self.clone() })
    }

    fn last_tested_commit(&self, db: &Connection) -> Result<Option<String>> {
        Ok(newest_commit(&self.candidates(db, Record::Execution, |_| Ok(()))?))
    }

    /// Whether the rows that speak for it come from uncommitted changes.
    pub fn is_uncommitted(&self, db: &Connection, record: Record) -> Result<bool> {
        let changes = self.select(db, record, |row| row.get::<_, Option<String>>("changes"))?;
        Ok(changes.iter().any(Option::is_some))
    }
}

fn newest_commit<T>(rows: &[(Origin, T)]) -> Option<String> {
    rows.iter().rev().find_map(|(origin, _)| origin.commit.clone())
}

/// `build 4.2.0`, `commit 1f3a9c20d4e1`.
impl std::fmt::Display for Build {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.name, &self.commit) {
            (Some(name), _) => write!(f, "build {name}"),
            (None, Some(commit)) => {
                write!(f, "commit {}", &commit[..commit.floor_char_boundary(12)])
            }
            (None, None) => f.write_str("the unnamed build"),
        }
    }
}
