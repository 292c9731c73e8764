//! A sheet as rows of text, whatever file it came from.

#[derive(Debug, Default)]
pub struct Row {
    /// As a spreadsheet shows it, from 1.
    pub number: usize,
    pub cells: Vec<String>,
    /// By column, the text of merged cells that began on an earlier row.
    pub merged: Vec<(usize, String)>,
}

/// Without its blank rows.
#[derive(Debug, Default)]
pub struct Tab {
    pub name: String,
    /// What stands before a row's number in a message.
    pub place: String,
    pub is_hidden: bool,
    /// Each row is a case, so none is a heading or a further step.
    pub is_list: bool,
    pub rows: Vec<Row>,
    pub warnings: Vec<String>,
}

pub fn filled(cells: &[String]) -> impl Iterator<Item = (usize, &str)> + Clone {
    cells.iter().map(String::as_str).enumerate().filter(|(_, cell)| !cell.is_empty())
}

impl Row {
    /// How many of its cells are filled.
    pub fn width(&self) -> usize {
        filled(&self.cells).count()
    }

    pub fn text(&self) -> String {
        Vec::from_iter(filled(&self.cells).map(|(_, cell)| cell)).join(" | ")
    }
}

impl Tab {
    pub fn origin(&self, row: &Row) -> String {
        format!("{} {}", self.place, row.number)
    }
}

pub fn tidy(cell: &str) -> String {
    cell.trim().replace("\r\n", "\n").replace('\r', "\n")
}
