//! The lines of a Markdown table.

use crate::services::formats::markdown::Line;

pub fn cells(line: &Line<'_>) -> Vec<String> {
    let text = line.text.trim().replace("\\|", "\0");
    let text = text.strip_prefix('|').unwrap_or(&text);
    let cells = text.strip_suffix('|').unwrap_or(text).split('|');
    cells.map(|cell| cell.trim().replace('\0', "|")).collect()
}

pub fn is_row(line: &Line<'_>) -> bool {
    !line.is_code && line.text.contains('|')
}

pub fn is_rule(line: &Line<'_>) -> bool {
    is_row(line) && line.text.contains('-') && line.text.chars().all(|c| "|-: \t".contains(c))
}
