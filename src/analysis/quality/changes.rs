//! The lines that have changed since a git ref.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use super::Figure;
use super::check::Figures;
use crate::automated::results;
use crate::base::error::{Result, refuse};
use crate::base::metric::Metric;
use crate::base::project::{Project, files};
use crate::base::workspace::Workspace;
use crate::services::syntax;

const BUILDS_SEARCHED: u32 = 200;

/// The changed lines' present numbers, by path from the project's root.
pub type Changed = BTreeMap<String, BTreeSet<u32>>;

/// Compares the commit where HEAD and the ref parted with the files as they are now, new ones
/// included.
pub fn since(project: &Project, reference: &str) -> Result<Changed> {
    let base = project.merge_base(reference)?;
    let plain = "diff -U0 --inter-hunk-context=0 --relative --no-prefix --no-color --no-ext-diff \
                 --no-textconv --find-renames";
    let options = Vec::from_iter(plain.split_whitespace().chain([base.as_str(), "--"]));
    let Some(diff) = project.git_output(&options) else {
        refuse!(InvalidParams, "`git diff {reference}` fails here; run it to see why");
    };

    let mut changed = added_lines(&diff);
    let is_source = |path: &Path| syntax::Language::of(path).is_some();
    for path in syntax::untracked(project, is_source) {
        let text = project
            .confine(path.as_ref())
            .and_then(|file| files::read_text(&file, syntax::MAX_BYTES));
        if let Ok(text) = text {
            changed.insert(path, (1..=text.lines().count() as u32).collect());
        }
    }
    Ok(changed)
}

fn added_lines(diff: &str) -> Changed {
    let mut changed = Changed::new();
    let mut path = "";
    let mut is_header = false;
    for line in diff.split('\n') {
        // An added line may itself begin with `++ `.
        is_header = (is_header || line.starts_with("diff ")) && !line.starts_with("@@ ");
        if let Some(name) = line.strip_prefix("+++ ").filter(|_| is_header) {
            path = name.trim_end_matches('\t');
        }
        if let Some(lines) = added_range(line)
            && !lines.is_empty()
        {
            changed.entry(path.into()).or_default().extend(lines);
        }
    }
    changed
}

/// The lines that a hunk adds, if this is a hunk's header such as `@@ -9,0 +8,2 @@`.
fn added_range(line: &str) -> Option<Range<u32>> {
    let range = line.strip_prefix("@@ ")?.split(' ').nth(1)?.strip_prefix('+')?;
    let (first, count) = range.split_once(',').unwrap_or((range, "1"));
    let first: u32 = first.parse().ok()?;
    Some(first..first.checked_add(count.parse().ok()?)?)
}

/// Counts what has changed since the last other commit that was tested.
pub(super) fn figures(ws: &Workspace) -> Result<Figures> {
    let head = ws.project().git(&["rev-parse", "--verify", "--quiet", "HEAD"]).unwrap_or_default();
    let mut commits =
        results::recent(ws, BUILDS_SEARCHED)?.into_iter().flat_map(|about| about.origin.commit);
    let Some(earlier) = commits.find(|commit| !head.starts_with(commit)) else {
        return Ok(Vec::new());
    };
    let Ok(changed) = since(ws.project(), &earlier) else { return Ok(Vec::new()) };

    let detail = format!("since {}", results::Build::named(None, Some(&earlier)));
    let lines: usize = changed.values().map(BTreeSet::len).sum();
    Ok(vec![
        (Metric::LinesChanged, Figure::new(Some(lines as f64), &detail)),
        (Metric::FilesChanged, Figure::new(Some(changed.len() as f64), &detail)),
    ])
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_added_lines_count_whatever_they_say() {
        let diff = "diff --git a b.py a b.py\n--- a b.py\t\n+++ a b.py\t\n@@ -1 +1 @@\n-x\n+++ y\n\
                    @@ -5,2 +4,0 @@\n-a\n-b\n@@ -9,0 +8,2 @@ def f(a +1):\n+c\n+d\n\
                    diff --git gone gone\n--- gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-z";
        let changed = Vec::from_iter(super::added_lines(diff));
        assert_eq!(changed, [("a b.py".to_owned(), [1, 8, 9].into())]);
    }
}
