//! What an unfinished merge leaves in a file.

use super::finding::{Finding, FindingCode};

/// The number of the first line that is one of Git's conflict markers. `=======` alone is none,
/// since it also underlines headings.
pub fn conflict_marker(source: &str) -> Option<usize> {
    let is_marker = |line: &str| {
        let rest = ["<<<<<<<", ">>>>>>>"].into_iter().find_map(|marker| line.strip_prefix(marker));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    // Few files have either character, and looking for one is much faster than splitting lines.
    if !source.contains('<') && !source.contains('>') {
        return None;
    }
    source.lines().position(is_marker).map(|index| index + 1)
}

pub(super) fn finding(source: &str) -> Option<Finding> {
    let line = conflict_marker(source)?;
    let finding = FindingCode::MergeConflict.finding(
        "the file has Git's conflict markers",
        "finish the merge, or indent the markers if they are an example",
    );
    Some(finding.at(line))
}
