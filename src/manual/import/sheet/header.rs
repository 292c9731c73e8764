//! Finding a table's header among title rows, notes and forms.

use std::ops::Range;

use super::cells::{Row, Tab, filled};
use super::forms;
use super::layout::Layout;
use crate::base::error::{Result, refuse};
use crate::manual::import::Options;
use crate::manual::import::vocabulary::{self, Field, fold};

const ROWS_ABOVE_HEADER: usize = 60;

pub struct Header {
    /// Two, where a merged cell stands over several columns.
    pub rows: Range<usize>,
    pub layout: Layout,
}

/// How many of the cells are headers that are known or mapped.
fn known(row: &Row, options: &Options) -> usize {
    let is_mapped = |cell: &str| options.map.iter().any(|(_, name)| fold(name) == fold(cell));
    let is_known =
        |(_, cell): &(usize, &str)| is_mapped(cell) || vocabulary::meaning(cell).is_some();
    filled(&row.cells).filter(is_known).count()
}

pub fn is_repeated(row: &Row, layout: &Layout) -> bool {
    let is_same =
        |(at, cell): (usize, &str)| layout.columns.get(at).is_some_and(|c| c.name == cell);
    filled(&row.cells).count() >= layout.columns.len().min(2) && filled(&row.cells).all(is_same)
}

/// The header of a further table on the same tab.
pub fn is_another(row: &Row) -> bool {
    let is_known = |(_, cell): &(usize, &str)| vocabulary::exact(cell).is_some();
    let cells = filled(&row.cells);
    let count = cells.clone().count();
    count >= 3
        && cells.clone().take(2).any(|cell| is_known(&cell))
        && cells.filter(is_known).count() * 4 >= count * 3
}

pub fn find(tab: &Tab, options: &Options) -> Result<Header> {
    let top = Vec::from_iter(tab.rows.iter().take(ROWS_ABOVE_HEADER).enumerate());
    let score =
        |row: &Row| if forms::fields(&row.cells).is_some() { 0 } else { known(row, options) };
    let width = |row: &Row| filled(&row.cells).count();
    let best = top.iter().map(|(_, row)| score(row)).max().unwrap_or(0);
    let widest = top.iter().map(|(_, row)| width(row)).max().unwrap_or(0);
    // A smaller table of totals or authors may stand above the real one.
    let by_words = top.iter().filter(|(_, row)| score(row) >= 2 && score(row) * 2 > best);
    let by_width = top.iter().find(|(_, row)| width(row) * 2 > widest);
    let mut first_error = None;
    for &(index, _) in by_words.chain(by_width) {
        let mut labels =
            tab.rows[..index].iter().filter_map(|row| forms::fields(&row.cells)).flatten();
        match at(&tab.rows, index, options, labels.any(|label| label.field == Field::Title)) {
            Ok(header) => return Ok(header),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    first_error.map_or_else(|| refuse!(InvalidParams, "it has no rows"), Err)
}

/// Whether the row names the columns under a header that spans several.
fn is_second_row(row: &Row, names: &[String]) -> bool {
    let mut cells = filled(&row.cells);
    let fills_a_gap = cells.clone().any(|(at, _)| names.get(at).is_none_or(String::is_empty));
    let is_known =
        cells.clone().count() >= 2 && cells.all(|(_, cell)| vocabulary::exact(cell).is_some());
    fills_a_gap && (is_known || !row.merged.is_empty())
}

/// On a form the title stands above the table, which then needs none.
pub fn at(rows: &[Row], index: usize, options: &Options, is_form: bool) -> Result<Header> {
    let upper = &rows[index].cells;
    let lower = rows.get(index + 1).filter(|row| is_second_row(row, upper));
    let mut names = upper.clone();
    for (at, name) in lower.into_iter().flat_map(|row| filled(&row.cells)) {
        let span =
            upper.iter().take(at + 1).rfind(|name| !name.is_empty()).map_or("", String::as_str);
        let field = |name| vocabulary::meaning(name).map(|meaning| meaning.field);
        names.resize(names.len().max(at + 1), String::new());
        names[at] = match (field(span), field(name)) {
            (Some(Field::Steps), Some(Field::Number | Field::Title)) => format!("Step {name}"),
            (_, Some(_)) => name.into(),
            (_, None) => format!("{span} ({name})"),
        };
    }
    let end = index + 1 + usize::from(lower.is_some());
    Ok(Header { rows: index..end, layout: Layout::of(&names, &rows[end..], options, is_form)? })
}
