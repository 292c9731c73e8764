//! Finding a table's header among title rows and notes, by its words or by how it looks.

use std::ops::Range;

use super::cells::{Row, Tab, filled};
use super::layout::Layout;
use super::pairs;
use crate::base::error::{Result, refuse};
use crate::manual::import::field::Field;
use crate::manual::import::numbering;
use crate::manual::import::options::Options;
use crate::manual::import::roles::{SAMPLED_ROWS, Setting, profile};
use crate::manual::import::vocabulary;

const ROWS_ABOVE_HEADER: usize = 60;
const LONGEST_NAME_WORDS: f64 = 9.0;
/// Names that are this long on average may as well be a case's sentences.
const SENTENCE_WORDS: f64 = 2.5;

pub struct Header {
    /// There are two where a merged cell stands over several columns, and none without a header.
    pub rows: Range<usize>,
    pub layout: Layout,
}

/// How many of the cells are headers that are known or chosen. A row of labels and values has none.
pub fn known_names(row: &Row, options: &Options) -> usize {
    let is_chosen = |cell: &str| options.field_of(cell).is_some();
    let cells = || filled(&row.cells).map(|(_, cell)| cell);
    if pairs::known(&row.cells).is_some() && !cells().any(is_chosen) {
        return 0;
    }
    cells().filter(|cell| is_chosen(cell) || vocabulary::meaning(cell).is_some()).count()
}

/// Whether its cells could name columns in any language: they are short, and no lists or numbers.
pub fn has_only_names(row: &Row) -> bool {
    let is_name = |(_, cell): (usize, &str)| {
        let is_value = cell.starts_with(|letter: char| letter.is_ascii_digit())
            && (!cell.contains(char::is_alphabetic) || numbering::marker(cell).is_some());
        profile::words(cell) <= LONGEST_NAME_WORDS && !is_value
    };
    let starts_with_id = filled(&row.cells).next().is_some_and(|(_, cell)| profile::is_id(cell));
    filled(&row.cells).all(is_name) && !starts_with_id && !pairs::has_colons(&row.cells)
}

pub fn is_repeated(row: &Row, names: &[String]) -> bool {
    let is_same = |(at, cell): (usize, &str)| names.get(at).is_some_and(|name| name == cell);
    row.width() >= names.len().min(2) && filled(&row.cells).all(is_same)
}

/// Whether it is the header of a further table on the same tab.
pub fn is_another(row: &Row, names: &[String]) -> bool {
    let is_known = |(_, cell): &(usize, &str)| {
        names.iter().any(|name| name == cell) || vocabulary::exact(cell).is_some()
    };
    let cells = filled(&row.cells);
    row.width() >= 3
        && cells.clone().take(2).any(|cell| is_known(&cell))
        && cells.filter(is_known).count() * 4 >= row.width() * 3
}

/// The tab must have rows.
pub fn find(tab: &Tab, options: &Options) -> Result<Header> {
    let rows = &tab.rows[..];
    match options.header {
        None => {}
        Some(0) => return Ok(without(rows, 0, options)),
        Some(number) => {
            let Some(index) = rows.iter().position(|row| row.number == number) else {
                refuse!(InvalidParams, "--header names row {number}, which is empty");
            };
            return Ok(at(rows, index, options));
        }
    }

    let top = &rows[..rows.len().min(ROWS_ABOVE_HEADER)];
    let scores = Vec::from_iter(top.iter().map(|row| known_names(row, options)));
    let best = scores.iter().copied().max().unwrap_or(0);
    // A smaller table of totals or authors may stand above the real one.
    let by_words = (0..top.len()).filter(|index| scores[*index] >= 2 && scores[*index] * 2 > best);
    let mut unclear = None;
    for index in by_words {
        let header = at(rows, index, options);
        if header.layout.question.is_none() {
            return Ok(header);
        }
        unclear = unclear.or(Some(header));
    }
    let by_look = by_look(rows, top, options);
    let is_clear = by_look.layout.question.is_none() && !by_look.rows.is_empty();
    Ok(unclear.filter(|_| !is_clear).unwrap_or(by_look))
}

/// The header is the first row that is about as wide as the table, unless that row is a case.
fn by_look(rows: &[Row], top: &[Row], options: &Options) -> Header {
    let widest = top.iter().map(Row::width).max().unwrap_or(0);
    let is_wide = |row: &Row| row.width() * 4 >= widest * 3 && !pairs::has_colons(&row.cells);
    let first_wide = top.iter().position(is_wide).unwrap_or(0);
    let is_header = |row: &Row| row.width() * 2 > widest && has_only_names(row);
    let Some(index) = top[..=first_wide].iter().rposition(is_header) else {
        let first = top.iter().position(|row| row.width() * 2 > widest).unwrap_or(0);
        return without(rows, first, options);
    };

    let mut header = at(rows, index, options);
    if reads_like_a_case(&rows[index], &top[index + 1..], options) {
        let number = rows[index].number;
        header.layout.question = Some(format!(
            "row {number} could be the header or a case; say which with --header {number} or \
             --header 0"
        ));
    }
    header
}

fn reads_like_a_case(row: &Row, below: &[Row], options: &Options) -> bool {
    let mean_words = |rows: &[Row]| {
        let cells = || rows.iter().flat_map(|row| filled(&row.cells));
        cells().map(|(_, cell)| profile::words(cell)).sum::<f64>() / cells().count().max(1) as f64
    };
    let is_known = |(_, cell): (usize, &str)| {
        vocabulary::meaning(cell).is_some() || options.field_of(cell).is_some()
    };
    let own = mean_words(std::slice::from_ref(row));
    !filled(&row.cells).any(is_known)
        && own >= SENTENCE_WORDS
        && own * 4.0 >= mean_words(below) * 3.0
}

/// Whether the row names the columns under a header that spans several.
fn is_second_row(row: &Row, names: &[String]) -> bool {
    let mut cells = filled(&row.cells);
    let fills_a_gap = cells.clone().any(|(at, _)| names.get(at).is_none_or(String::is_empty));
    let is_known = row.width() >= 2 && cells.all(|(_, cell)| vocabulary::exact(cell).is_some());
    fills_a_gap && (is_known || !row.merged.is_empty())
}

fn joined_names(upper: &[String], lower: &Row) -> Vec<String> {
    let mut names = upper.to_vec();
    for (at, name) in filled(&lower.cells) {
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
    names
}

pub fn at(rows: &[Row], index: usize, options: &Options) -> Header {
    let upper = &rows[index].cells;
    let lower = rows.get(index + 1).filter(|row| is_second_row(row, upper));
    let names = lower.map_or_else(|| upper.clone(), |lower| joined_names(upper, lower));
    let end = index + 1 + usize::from(lower.is_some());

    let body = rows[end..].iter().filter(|row| !is_repeated(row, &names));
    let body = body.take_while(|row| !is_another(row, &names));
    let body = body.filter(|row| !pairs::has_colons(&row.cells));
    Header { rows: index..end, layout: Layout::of(&names, body, options, Setting::Cases) }
}

fn without(rows: &[Row], first: usize, options: &Options) -> Header {
    let body = &rows[first..];
    let width = body.iter().take(SAMPLED_ROWS).map(|row| row.cells.len()).max().unwrap_or(0);
    let names = vec![String::new(); width];
    Header { rows: first..first, layout: Layout::of(&names, body, options, Setting::Cases) }
}
