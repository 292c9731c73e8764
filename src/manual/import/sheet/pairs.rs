//! Rows of labels with their values beside them: `ID | TC-1 | Title | Sign in`.

use super::cells::filled;
use crate::manual::import::labels::Passage;
use crate::manual::import::vocabulary;

pub fn ends_in_colon(cell: &str) -> bool {
    cell.ends_with([':', '：'])
}

/// Whether every other cell ends in a colon, as in `Project: | Shop | Version: | 2`.
pub fn has_colons(cells: &[String]) -> bool {
    let mut values = filled(cells).skip(1).step_by(2).peekable();
    values.peek().is_some()
        && !values.any(|(_, cell)| ends_in_colon(cell))
        && filled(cells).step_by(2).all(|(_, cell)| ends_in_colon(cell))
}

/// A label may also share a cell with its value. This is `None` if a cell is neither.
pub fn read(cells: &[String], is_label: impl Fn(&str) -> bool) -> Option<Vec<Passage>> {
    let is_surely_a_label = |cell: &str| ends_in_colon(cell) || vocabulary::exact(cell).is_some();
    let mut cells = filled(cells).map(|(_, cell)| cell).peekable();
    let mut found = Vec::new();
    while let Some(cell) = cells.next() {
        let label = cell.trim_end_matches([':', '：']).trim_end();
        let in_one_cell = cell.split_once([':', '：']).filter(|(label, value)| {
            !value.trim().is_empty() && !label.contains('\n') && is_label(label)
        });
        if let Some((label, value)) = in_one_cell {
            found.push(Passage::beside(label.trim(), value.trim()));
        } else if !ends_in_colon(cell) && !is_label(label) {
            return None;
        } else {
            let value = cells.next_if(|next| !is_surely_a_label(next));
            found.push(Passage::beside(label, value.unwrap_or_default()));
        }
    }
    Some(found)
}

/// The pairs of a row in which a label is known, and none lacks its value unless it has a colon.
pub fn known(cells: &[String]) -> Option<Vec<Passage>> {
    let is_known = |label: &str| vocabulary::meaning(label).is_some();
    let found = read(cells, is_known)?;
    let colons = filled(cells).filter(|(_, cell)| ends_in_colon(cell)).count();
    let blanks = found.iter().filter(|pair| pair.text.is_empty()).count();
    let has_known = found.iter().any(|pair| is_known(&pair.label) && !pair.text.is_empty());
    (has_known && blanks <= colons).then_some(found)
}
