//! Refusing a file that is too large or nearly all empty, before it has cost time or memory.

use std::io::{BufRead, BufReader, Cursor};

use quick_xml::events::{BytesStart, Event};

use crate::base::error::{Result, refuse};
use crate::base::project::files::MIB;

const MAX_ROWS: usize = 500_000;
pub const MAX_COLUMNS: usize = 1000;
const MAX_CELLS: usize = 20_000_000;
const MAX_EMPTY_CELLS: usize = 1_000_000;
/// Each filled cell allows for so many more empty ones.
const EMPTY_PER_FILLED: usize = 50;
const MAX_UNPACKED: u64 = 512 * MIB;
/// Less XML than this is read quickly whatever it holds.
const SMALL_XML: u64 = 4 * MIB;

pub fn check_sheet(rows: usize, columns: usize, cells: usize) -> Result<()> {
    if rows > MAX_ROWS || columns > MAX_COLUMNS || cells > MAX_CELLS {
        refuse!(
            LimitExceeded,
            "a sheet has at most {MAX_ROWS} rows, {MAX_COLUMNS} columns and {MAX_CELLS} cells; split it"
        );
    }
    Ok(())
}

pub fn check_emptiness(cells: usize, filled: usize) -> Result<()> {
    if cells.saturating_sub(filled) > MAX_EMPTY_CELLS + filled.saturating_mul(EMPTY_PER_FILLED) {
        refuse!(
            LimitExceeded,
            "it has over {MAX_EMPTY_CELLS} empty cells, the limit, and little else; delete the \
             unused rows and columns"
        );
    }
    Ok(())
}

/// For Markdown and Gherkin, whose lines are rows, and whose tables have `|` between their cells.
pub fn check_lines(text: &str) -> Result<()> {
    let mut lines = 0;
    let mut cells = 0;
    let mut filled = 0;
    let mut has_content = false;
    let mut previous = 0;
    for byte in text.bytes() {
        match byte {
            b'\n' if previous == b'\r' => {}
            b'\n' | b'\r' => lines += 1,
            b'|' => {
                cells += 1;
                filled += usize::from(std::mem::take(&mut has_content));
                check_emptiness(cells, filled)?;
            }
            b' ' | b'\t' => {}
            _ => has_content = true,
        }
        if lines > MAX_ROWS || cells > MAX_CELLS {
            refuse!(LimitExceeded, "it has over {MAX_ROWS} lines or {MAX_CELLS} cells; split it");
        }
        previous = byte;
    }
    Ok(())
}

pub fn check_xml(text: &str) -> Result<()> {
    if text.len() as u64 > SMALL_XML { check_markup(text.as_bytes()) } else { Ok(()) }
}

/// For xlsx and ods, which are zip files. What is damaged is left for their reader to name.
pub fn check_workbook(bytes: &[u8]) -> Result<()> {
    let Ok(mut zip) = zip::ZipArchive::new(Cursor::new(bytes)) else { return Ok(()) };
    if zip.decompressed_size().is_some_and(|size| size > MAX_UNPACKED.into()) {
        refuse!(LimitExceeded, "it unpacks to more than {} MiB, the limit", MAX_UNPACKED / MIB);
    }
    // An ods file can repeat a cell a million times in a few bytes.
    if let Ok(content) = zip.by_name("content.xml") {
        return check_markup(BufReader::new(content));
    }
    for index in 0..zip.len() {
        if let Some(member) = zip.by_index(index).ok().filter(|member| member.size() > SMALL_XML) {
            check_markup(BufReader::new(member))?;
        }
    }
    Ok(())
}

fn check_markup(xml: impl BufRead) -> Result<()> {
    let mut reader = quick_xml::Reader::from_reader(xml);
    let mut buffer = Vec::new();
    let mut elements = 0;
    let mut texts = 0;
    let mut table = OdsTable::default();
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(tag) | Event::Empty(tag)) => {
                elements += 1;
                check_emptiness(elements, texts)?;
                table.open(&tag)?;
            }
            Ok(Event::Text(text)) if !text.trim().is_empty() => texts += 1,
            Ok(Event::CData(_)) => texts += 1,
            Ok(Event::Eof) | Err(_) => return Ok(()),
            Ok(_) => {}
        }
    }
}

/// How far the filled cells of a table reach, since its reader makes room for that whole area.
#[derive(Default)]
struct OdsTable {
    rows: usize,
    column: usize,
    width: usize,
    filled: usize,
}

impl OdsTable {
    fn open(&mut self, tag: &BytesStart<'_>) -> Result<()> {
        let attribute = |name: &str| tag.try_get_attribute(name).ok().flatten();
        let repeats =
            |name| attribute(name).and_then(|count| count.value.parse::<u32>().ok()).unwrap_or(1);
        match tag.name().as_ref() {
            "table:table" => *self = Self::default(),
            "table:table-row" => {
                self.rows += repeats("table:number-rows-repeated") as usize;
                self.column = 0;
            }
            "table:table-cell" | "table:covered-table-cell" => {
                self.column += repeats("table:number-columns-repeated") as usize;
                if attribute("office:value-type").or_else(|| attribute("table:formula")).is_some() {
                    // A cell that is only repeated counts once, since it adds nothing to read.
                    self.filled += 1;
                    self.width = self.width.max(self.column);
                    let area = self.rows.saturating_mul(self.width);
                    check_sheet(self.rows, self.width, area)?;
                    check_emptiness(area, self.filled)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}
