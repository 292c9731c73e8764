//! Workbooks: xlsx, xls and ods.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{Data, Dimensions, Reader, SheetVisible, Sheets};

use super::cells::{Row, Tab, tidy};
use crate::base::error::{Code, Result};
use crate::manual::import::size;
use crate::services::formats::xml::{self, Element};

fn shown(data: &Data) -> String {
    match data {
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as u64;
            format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        Data::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, ..) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, ..) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}")
            }
        },
        data => tidy(&data.to_string()),
    }
}

#[derive(Default)]
struct Grid {
    rows: BTreeMap<usize, Row>,
    cells: usize,
    filled: usize,
}

impl Grid {
    fn put(&mut self, (row, column): (usize, usize), data: &Data) -> Result<()> {
        let text = shown(data);
        if !text.is_empty() {
            self.filled += 1;
            size::check_sheet(self.rows.len(), column, self.cells)?;
            size::check_emptiness(self.cells, self.filled)?;
            let cells = &mut self
                .rows
                .entry(row)
                .or_insert_with(|| Row { number: row + 1, ..Row::default() })
                .cells;
            self.cells += (column + 1).saturating_sub(cells.len());
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = text;
        }
        Ok(())
    }

    fn merge(&mut self, Dimensions { start, end }: Dimensions) -> Result<()> {
        let top = start.0 as usize;
        let bottom = end.0 as usize;
        let column = start.1 as usize;
        let text = self.rows.get(&top).and_then(|row| row.cells.get(column)).cloned();
        let Some(text) = text.filter(|_| bottom > top) else { return Ok(()) };
        for (_, row) in self.rows.range_mut(top + 1..=bottom) {
            self.cells += 1 + text.len() / 24;
            size::check_sheet(0, 0, self.cells)?;
            row.merged.push((column, text.clone()));
        }
        Ok(())
    }
}

/// xlsx, xls or ods, whatever the file is called.
pub fn workbook(bytes: &[u8]) -> Result<Vec<Tab>> {
    size::check_workbook(bytes)?;
    fn damaged(cause: impl std::fmt::Display) -> crate::base::error::Error {
        Code::InvalidParams.error(format!(
            "it cannot be read as a workbook ({cause}); open it and save it as .xlsx, without a password"
        ))
    }
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(damaged)?;
    let sheets = book.sheets_metadata().to_vec();
    let mut spans = ods_merges(bytes).unwrap_or_default();
    let mut tabs = Vec::new();
    for sheet in sheets.into_iter().filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet) {
        let name = sheet.name;
        let mut grid = Grid::default();
        if let Sheets::Xlsx(book) = &mut book {
            // Cell by cell, so that one far-off cell costs no memory.
            let mut cells = book.worksheet_cells_reader(&name).map_err(damaged)?;
            while let Some(cell) = cells.next_cell().map_err(damaged)? {
                let (row, column) = cell.get_position();
                grid.put((row as usize, column as usize), &cell.get_value().clone().into())?;
            }
        } else {
            let range = book.worksheet_range(&name).map_err(damaged)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, data) in range.used_cells() {
                grid.put((top as usize + row, left as usize + column), data)?;
            }
        }
        let merges = match &mut book {
            Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(&name).map_err(damaged)?,
            Sheets::Xls(book) => book.merge_cells_by_sheet_name(&name).map_err(damaged)?,
            _ => spans.remove(&name).unwrap_or_default(),
        };
        merges.into_iter().try_for_each(|area| grid.merge(area))?;
        let place = format!("{name}, row");
        let is_hidden = sheet.visible != SheetVisible::Visible;
        let rows = grid.rows.into_values().collect();
        tabs.push(Tab { name, place, is_hidden, rows, ..Tab::default() });
    }
    Ok(tabs)
}

/// By tab. The workbook reader does not report them for this format.
fn ods_merges(bytes: &[u8]) -> Option<BTreeMap<String, Vec<Dimensions>>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    let content = std::io::read_to_string(archive.by_name("content.xml").ok()?).ok()?;
    let document = xml::parse(Some(&content).filter(|xml| xml.contains("rows-spanned"))?).ok()?;
    let count = |element: &Element, name| element.number::<u32>(name).unwrap_or(1);
    let of_table = |table: &Element| {
        let mut merges = Vec::new();
        let mut top = 0_u32;
        for row in table.outermost("table-row") {
            let mut left = 0_u32;
            for cell in &row.children {
                let below = count(cell, "table:number-rows-spanned").saturating_sub(1);
                merges.extend(
                    (below > 0)
                        .then(|| Dimensions::new((top, left), (top.saturating_add(below), left))),
                );
                left = left.saturating_add(count(cell, "table:number-columns-repeated"));
            }
            top = top.saturating_add(count(row, "table:number-rows-repeated"));
        }
        (table.get("table:name").unwrap_or_default().to_owned(), merges)
    };
    Some(document.outermost("table").into_iter().map(of_table).collect())
}
