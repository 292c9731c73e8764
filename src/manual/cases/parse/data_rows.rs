//! The table whose rows fill a case's `<name>` placeholders.

use super::Fatal;
use super::table::{cells, is_row, is_rule};
use crate::manual::cases::{Case, DataTable, Finding, FindingCode};
use crate::services::formats::markdown::Line;

const MAX_ROWS: usize = 200;

/// The first table in the lines, and the lines around it.
pub fn read<'a>(lines: &[Line<'a>]) -> Fatal<Option<(DataTable, Vec<Line<'a>>)>> {
    let Some(start) = lines.windows(2).position(|pair| is_row(&pair[0]) && is_rule(&pair[1]))
    else {
        return Ok(None);
    };
    let invalid = |line: &Line<'_>, message: String, remedy: &str| {
        Err(FindingCode::InvalidDataRows.finding(message, remedy).at(line.number).into())
    };
    let header = &lines[start];
    let after = &lines[start + 2..];
    let (row_lines, after) = after.split_at(after.iter().take_while(|line| is_row(line)).count());
    if row_lines.len() > MAX_ROWS {
        let message =
            format!("the table has {} rows, and the limit is {MAX_ROWS}", row_lines.len());
        return invalid(header, message, "split the case");
    }
    let columns = cells(header);
    let mut names = std::collections::HashSet::new();
    if let Some(twice) = columns.iter().find(|name| !names.insert(name.to_lowercase())) {
        return invalid(header, format!("two columns are called `{twice}`"), "rename one");
    }
    let mut rows = Vec::new();
    for line in row_lines {
        let mut row = cells(line);
        if row.len() > columns.len() {
            let message = format!("the row has {} cells for {} columns", row.len(), columns.len());
            return invalid(line, message, "write a `|` inside a cell as `\\|`");
        }
        row.resize(columns.len(), String::new());
        rows.push(row);
    }
    let around = [&lines[..start], after].concat();
    Ok((!rows.is_empty()).then_some((DataTable { columns, rows }, around)))
}

pub fn unused_columns(case: &Case) -> Vec<Finding> {
    let Some(table) = &case.data else { return Vec::new() };
    let steps = case.steps.iter().flat_map(|step| [Some(&step.action), step.expected.as_ref()]);
    let texts = steps
        .chain([Some(&case.title), case.description.as_ref(), case.preconditions.as_ref()])
        .chain([case.expected_result.as_ref(), case.test_data.as_ref()])
        .chain(case.other_sections.iter().map(|section| Some(&section.text)));
    let text = crate::services::formats::markdown::join(texts.flatten()).to_lowercase();
    let unused =
        table.columns.iter().filter(|c| !text.contains(&format!("<{}>", c.to_lowercase())));
    let finding = |column| {
        let remedy = format!("write `<{column}>` where its value belongs, or remove the column");
        FindingCode::UnusedColumn.finding(format!("no text uses the column `{column}`"), remedy)
    };
    unused.map(finding).collect()
}
