//! Which files git's commits have changed, and which of those commits were fixes.

use std::collections::HashMap;

use crate::base::error::{Result, refuse};
use crate::base::project::Project;

const MAX_COMMITS: &str = "--max-count=5000";
/// A larger commit is a reformatting or an import, and says nothing of one file.
const MAX_FILES_A_COMMIT: usize = 50;
const SECONDS_A_DAY: i64 = 24 * 3600;

pub struct Commit {
    pub id: String,
    seconds: i64,
    pub is_fix: bool,
    pub files: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Changes {
    pub commits: usize,
    pub fixes: usize,
}

fn is_fix(subject: &str) -> bool {
    lazy_regex::regex_is_match!(
        r"(?i)\b((hot|bug)?fix(e[sd]|ing)?|bugs?|defects?|crash(es)?|regressions?|revert)\b",
        subject
    )
}

/// The commits in a range such as `HEAD` or `a..b`, newest first. `selection` is an option of
/// `git log`, such as `--no-merges`.
pub fn log(project: &Project, range: &str, selection: &str) -> Result<Vec<Commit>> {
    let format = "--format=%x01%H %ct %s";
    let options = ["--no-show-signature", "--no-renames", "--name-only", "--relative", format];
    let line = [&["log", MAX_COMMITS, selection][..], &options, &[range, "--", "."]].concat();
    let Some(log) = project.git_output(&line) else {
        refuse!(InvalidParams, "git has no history of this project; commit it first");
    };

    let commit = |entry: &str| {
        let mut lines = entry.lines();
        let (id, rest) = lines.next()?.split_once(' ')?;
        let (seconds, subject) = rest.split_once(' ')?;
        let mut files = Vec::from_iter(lines.filter(|line| !line.is_empty()).map(String::from));
        if files.len() > MAX_FILES_A_COMMIT {
            files.clear();
        }
        Some(Commit {
            id: id.into(),
            seconds: seconds.parse().ok()?,
            is_fix: is_fix(subject),
            files,
        })
    };
    Ok(log.split('\u{1}').filter_map(commit).collect())
}

/// The days count back from the newest commit, so that a project at rest still has a history.
pub fn last_days(mut commits: Vec<Commit>, days: u32) -> Vec<Commit> {
    let newest = commits.first().map_or(0, |commit| commit.seconds);
    commits.retain(|commit| commit.seconds >= newest - i64::from(days) * SECONDS_A_DAY);
    commits
}

/// The commits of the last days up to a revision, without merges.
pub fn recent(project: &Project, revision: &str, days: u32) -> Result<Vec<Commit>> {
    Ok(last_days(log(project, revision, "--no-merges")?, days))
}

pub fn by_file(commits: &[Commit]) -> HashMap<String, Changes> {
    let mut files = HashMap::<_, Changes>::new();
    for commit in commits {
        for path in &commit.files {
            let changes = files.entry(path.clone()).or_default();
            changes.commits += 1;
            changes.fixes += usize::from(commit.is_fix);
        }
    }
    files
}
