//! How well the ranking would have done in this repository, beside ranking by size.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;

use super::{Ranked, history, is_product_code, rank};
use crate::automated::results::percent;
use crate::base::project::Project;
use crate::services::syntax::{Language, Parsed};

/// With less, chance decides the comparison.
const MIN_FILES: usize = 10;
const MIN_LATER_FIXES: usize = 5;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Backtest {
    /// The files were ranked as they were at this commit, without coverage.
    pub ranked_at: String,
    pub files: usize,
    pub top_files: usize,
    /// A fix counts once for each of those files that it changed.
    pub later_fixes: usize,
    /// The percentage of the later fixes that were in the top fifth of the ranking.
    pub found_by_ranking: Option<f64>,
    /// The same for the largest fifth of the files.
    pub found_by_size: Option<f64>,
}

/// The product's source files at a commit. Those that have not changed since are read from the disk.
fn sources_at(project: &Project, commit: &str) -> Option<Vec<Ranked>> {
    let listed = project.git_output(&["ls-tree", "-r", "-z", "--name-only", commit])?;
    let options = ["diff", "-z", "--name-only", "--no-renames", "--relative", commit, "--"];
    let changed = project.git_output(&options)?;
    let changed = HashSet::<&str>::from_iter(changed.split('\0'));

    let source = |path: &str| {
        let parsed = if changed.contains(path) {
            let text = project.git_output(&["cat-file", "blob", &format!("{commit}:./{path}")])?;
            Parsed::new(Language::of(Path::new(path))?, text)
        } else {
            Parsed::read(project, Path::new(path))
        };
        Some(Ranked::of(path, &parsed.ok()?))
    };
    Some(listed.split('\0').filter(|path| is_product_code(path)).filter_map(source).collect())
}

/// Ranks the files before the newest third of the commits, and counts where that third's fixes went.
/// The error says why there is no backtest.
pub fn run(project: &Project, days: u32) -> Result<Backtest, String> {
    let main_line =
        history::log(project, "HEAD", "--first-parent").map_err(|cause| cause.message)?;
    let main_line = history::last_days(main_line, days);
    let Some(cutoff) = main_line.get(main_line.len().div_ceil(3)).map(|commit| &commit.id) else {
        return Err("there are too few commits".into());
    };
    let earlier = history::recent(project, cutoff, days).map_err(|cause| cause.message)?;
    let later = history::log(project, &format!("{cutoff}..HEAD"), "--no-merges");
    let later = history::by_file(&later.map_err(|cause| cause.message)?);

    let mut files = sources_at(project, cutoff).ok_or("git cannot list the earlier files")?;
    let fixes_in = |files: &[Ranked]| -> usize {
        files.iter().filter_map(|file| later.get(&file.path)).map(|changes| changes.fixes).sum()
    };
    let later_fixes = fixes_in(&files);
    if files.len() < MIN_FILES || later_fixes < MIN_LATER_FIXES {
        return Err(format!(
            "it needs {MIN_FILES} files and {MIN_LATER_FIXES} fixes in the newest third of the \
             commits, and there are {} and {later_fixes}; try more days",
            files.len()
        ));
    }

    let top_files = files.len().div_ceil(5);
    files.sort_by_key(|file| Reverse(file.lines));
    let found_by_size = percent(fixes_in(&files[..top_files]), later_fixes);
    rank(&mut files, &earlier);
    Ok(Backtest {
        ranked_at: cutoff.clone(),
        files: files.len(),
        top_files,
        later_fixes,
        found_by_ranking: percent(fixes_in(&files[..top_files]), later_fixes),
        found_by_size,
    })
}
