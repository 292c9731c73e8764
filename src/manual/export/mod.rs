//! Cases and results as tables, for spreadsheets and other tools.

mod cases;
mod results;
#[cfg(test)]
mod tests;

pub use self::cases::{Layout, cases};
pub use self::results::results;
use crate::base::error::{Code, Error, Result};
use crate::base::names::named;
use crate::base::text;

const WIDEST_COLUMN: usize = 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Csv,
    Xlsx,
}

named!(Format: Csv, Xlsx);

pub struct Table {
    /// The first row is the header.
    rows: Vec<Vec<String>>,
    /// Writes a cell for CSV so that no spreadsheet runs it.
    guard: fn(&str) -> String,
    pub warnings: Vec<String>,
}

/// Other tools would keep an apostrophe as part of the text. A leading space makes a cell text too,
/// does not show there, and keeps a Markdown list a list. A spreadsheet can be told to trim it, so
/// what could then compute or call something gets a no-break space.
fn guard_with_space(cell: &str) -> String {
    if !text::is_like_a_formula(cell) {
        return cell.into();
    }
    let could_run = cell.trim_start().starts_with('=') || cell.contains(['(', '|']);
    format!("{}{cell}", if could_run { '\u{a0}' } else { ' ' })
}

impl Table {
    fn new(header: &[&str]) -> Self {
        let rows = vec![header.iter().map(|&name| name.into()).collect()];
        Self { rows, guard: text::guard_formula, warnings: Vec::new() }
    }

    fn for_other_tool(header: &[&str]) -> Self {
        Self { guard: guard_with_space, ..Self::new(header) }
    }

    /// A cell is given by its column's name; the others stay empty.
    fn push<'a>(&mut self, cells: impl IntoIterator<Item = (&'a str, String)>) {
        let mut row = vec![String::new(); self.rows[0].len()];
        for (name, value) in cells {
            if let Some(at) = self.rows[0].iter().position(|known| known == name) {
                row[at] = value;
            }
        }
        self.rows.push(row);
    }

    pub fn encode(&self, format: Format) -> Result<Vec<u8>> {
        match format {
            Format::Csv => self.csv(),
            Format::Xlsx => self.xlsx().map_err(|cause| {
                Code::LimitExceeded
                    .error(format!("it does not fit a workbook ({cause}); export it as CSV"))
            }),
        }
    }

    /// The file starts with a byte order mark, without which Excel does not read UTF-8.
    fn csv(&self) -> Result<Vec<u8>> {
        let mut csv = csv::Writer::from_writer(Vec::from("\u{feff}"));
        for row in &self.rows {
            csv.write_record(row.iter().map(|cell| (self.guard)(cell))).map_err(Error::internal)?;
        }
        csv.into_inner().map_err(Error::internal)
    }

    /// Every cell is a string, so none is a formula.
    fn xlsx(&self) -> Result<Vec<u8>, rust_xlsxwriter::XlsxError> {
        let mut book = rust_xlsxwriter::Workbook::new();
        let sheet = book.add_worksheet();
        let body = rust_xlsxwriter::Format::new()
            .set_num_format("@")
            .set_text_wrap()
            .set_align(rust_xlsxwriter::FormatAlign::Top);
        let header = body.clone().set_bold();

        let mut widths = vec![0; self.rows[0].len()];
        for (cells, row) in self.rows.iter().zip(0..) {
            let format = if row == 0 { &header } else { &body };
            for ((cell, width), column) in cells.iter().zip(&mut widths).zip(0..) {
                if cell.is_empty() {
                    continue;
                }
                sheet.write_string_with_format(row, column, cell, format)?;
                *width = cell.chars().take(WIDEST_COLUMN).count().max(*width);
            }
        }

        for (width, column) in widths.into_iter().zip(0..) {
            sheet.set_column_width(column, width as f64 + 2.0)?;
        }
        sheet.set_freeze_panes(1, 0)?;
        book.save_to_buffer()
    }
}
