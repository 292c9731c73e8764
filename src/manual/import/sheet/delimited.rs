//! CSV and its kin.

use std::borrow::Cow;
use std::io::Read;

use super::cells::{Row, Tab, filled, tidy};
use crate::base::error::{Result, refuse};
use crate::base::project::files::MIB;
use crate::base::text;
use crate::manual::import::{size, vocabulary};

const SAMPLED_ROWS: usize = 50;
const SAMPLED_BYTES: usize = 256 << 10;
const MAX_ROW_BYTES: u64 = 2 * MIB;
/// Follows the text, so that a quote which is never closed shows by swallowing it.
const LAST_ROW: &str = "\u{10ffff}";

/// A row that is not blank, without the empty cells at its end.
struct Record {
    row: Row,
    /// With those cells.
    width: usize,
}

fn reader<R: Read>(text: R, delimiter: u8, has_quoting: bool) -> csv::Reader<R> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).quoting(has_quoting);
    builder.from_reader(text)
}

/// The one that shows most known headers in some row or, failing that, most cells.
fn delimiter(text: &str) -> u8 {
    let score = |delimiter: &u8| {
        let score = |row: csv::StringRecord| {
            let names = row.iter().filter(|cell| !cell.is_empty());
            (names.filter_map(vocabulary::exact).count(), row.len())
        };
        let rows = reader(text.as_bytes(), *delimiter, true).into_records().flatten();
        let (known, widths): (Vec<_>, Vec<_>) = rows.take(SAMPLED_ROWS).map(score).unzip();
        (known.into_iter().max(), widths.into_iter().filter(|width| *width > 1).count())
    };
    [b'\t', b';', b','].into_iter().max_by_key(score).unwrap_or(b',')
}

fn read(text: &str, delimiter: u8, has_quoting: bool) -> Result<Vec<Record>> {
    let source = text.as_bytes().chain(&b"\n"[..]).chain(LAST_ROW.as_bytes());
    let mut reader = reader(source.take(MAX_ROW_BYTES), delimiter, has_quoting);
    let mut record = csv::StringRecord::new();
    let mut records = Vec::new();
    let mut number = 0;
    let mut all_cells = 0;
    let mut kept_cells = 0;
    let mut filled_cells = 0;
    while reader.read_record(&mut record).unwrap_or(false) {
        number += 1;
        all_cells += record.len();
        size::check_sheet(number, record.len(), all_cells)?;
        if reader.get_ref().limit() == 0 {
            break;
        }
        reader.get_mut().set_limit(MAX_ROW_BYTES);
        if record.as_slice().trim().is_empty() {
            continue;
        }

        let mut cells = Vec::from_iter(record.iter().map(|cell| tidy(text::unguard_formula(cell))));
        cells.truncate(filled(&cells).last().map_or(0, |(last, _)| last + 1));
        cells.shrink_to_fit();
        kept_cells += cells.len();
        filled_cells += filled(&cells).count();
        size::check_emptiness(kept_cells, filled_cells)?;
        records
            .push(Record { row: Row { number, cells, merged: Vec::new() }, width: record.len() });
    }
    if reader.get_ref().limit() == 0 {
        refuse!(
            LimitExceeded,
            "after row {}, no row ends within {} MiB, the limit; look there for blank lines, or \
             a quote that is never closed",
            number.max(1) - 1,
            MAX_ROW_BYTES / MIB
        );
    }
    if records.pop().is_none_or(|last| last.row.cells != [LAST_ROW]) {
        refuse!(
            InvalidParams,
            "row {number} opens a quote that is never closed; close it, or write it as \"\""
        );
    }
    Ok(records)
}

/// Text pasted from a sheet has tabs, and no quoting: its quotes are its own.
fn is_pasted(unquoted: &[Record]) -> bool {
    let is_quoted = |cell: &String| {
        (cell.starts_with('"') && cell.ends_with('"')) || cell.matches('"').count() % 2 == 1
    };
    let mut used = unquoted.iter().filter(|record| filled(&record.row.cells).count() > 1);
    let first_width = used.next().map(|first| first.width);
    used.all(|record| Some(record.width) == first_width)
        && !unquoted.iter().flat_map(|record| &record.row.cells).any(is_quoted)
}

pub fn delimited(text: &str) -> Result<Tab> {
    let sample = &text[..text.floor_char_boundary(SAMPLED_BYTES)];
    let first = sample.split(['\n', '\r']).next().unwrap_or_default();
    let (delimiter, text) = match first.trim_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', stated, ..] => {
            (*stated, &text[first.len()..])
        }
        _ => (delimiter(sample), text),
    };
    // Typed by hand with a space after each comma, which would hide an opening quote.
    let is_spaced =
        first.contains(',') && first.split(',').skip(1).all(|name| name.starts_with(' '));
    let text =
        if is_spaced { Cow::Owned(text.replace(", \"", ",\"")) } else { Cow::Borrowed(text) };

    let mut records = match (delimiter == b'\t').then(|| read(&text, delimiter, false)) {
        Some(Ok(unquoted)) if is_pasted(&unquoted) => unquoted,
        Some(unquoted) => read(&text, delimiter, true).or(unquoted)?,
        None => read(&text, delimiter, true)?,
    };
    records.retain(|record| !record.row.cells.is_empty());
    let warnings = overlong(&records);
    let rows = records.into_iter().map(|record| record.row).collect();
    Ok(Tab { place: "row".into(), warnings, rows, ..Tab::default() })
}

/// A stray quote or delimiter shifts cells, and can swallow the next row.
fn overlong(records: &[Record]) -> Vec<String> {
    let mut widths: Vec<_> = records.iter().map(|record| record.width).collect();
    widths.sort_unstable();
    let usual = widths.get(widths.len() / 2).copied().unwrap_or(0);
    let rows = records.iter().map(|record| &record.row);
    let warning = |row: &Row| {
        format!(
            "row {} has more cells than the others; check its quotes and delimiters",
            row.number
        )
    };
    rows.filter(|row| usual > 1 && row.cells.len() > usual).map(warning).collect()
}
