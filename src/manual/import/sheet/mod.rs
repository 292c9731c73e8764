//! Tables: tools' exports and hand-made sheets alike.

mod cells;
mod columns;
mod delimited;
mod forms;
mod header;
mod layout;
mod rows;
mod workbook;

pub use self::cells::{Row, Tab};
pub use self::delimited::delimited;
use self::header::Header;
use self::layout::Layout;
pub use self::layout::NATIVE_ID;
pub use self::workbook::workbook;
use super::draft::StepText;
use super::vocabulary::{self, Field, Word};
use super::{Options, Reading};
use crate::base::error::{Result, refuse};

enum Shape {
    Table(Header),
    Forms,
}

fn shape(tab: &Tab, options: &Options) -> Result<Shape> {
    if options.map.is_empty() && forms::is_all_forms(tab) {
        return Ok(Shape::Forms);
    }
    header::find(tab, options).map(Shape::Table)
}

/// Why the tab is not one of cases, where another tab clearly is.
fn doubt(tab: &Tab, shape: &Shape) -> Option<&'static str> {
    match shape {
        _ if tab.is_hidden => Some("the tab is hidden"),
        _ if vocabulary::is(Word::BugList, &tab.name) => Some("the tab lists bugs"),
        Shape::Table(header) if header.layout.lists_bugs() => Some("the tab lists bugs"),
        Shape::Table(header) if !header.layout.has_steps() => {
            Some("the tab has no steps or expected results")
        }
        _ => None,
    }
}

/// Tabs that hold no cases are left out, as long as one does.
pub fn read(tabs: &[Tab], options: &Options, reading: &mut Reading) -> Result<()> {
    let used = tabs.iter().filter(|tab| !tab.rows.is_empty());
    let shapes: Vec<_> = used.map(|tab| (tab, shape(tab, options))).collect();
    let readable = shapes.iter().filter_map(|(tab, shape)| Some(doubt(tab, shape.as_ref().ok()?)));
    let clear = readable.clone().filter(Option::is_none).count();
    let readable = readable.count();
    match shapes.first() {
        None => refuse!(InvalidParams, "it has no rows"),
        Some((_, Err(error))) if readable == 0 => return Err(error.clone()),
        _ => {}
    }
    let has_several = if clear > 0 { clear > 1 } else { readable > 1 };
    for (tab, shape) in shapes {
        reading.rows += tab.rows.len();
        reading.warnings.extend_from_slice(&tab.warnings);
        let sections = Vec::from_iter(has_several.then(|| tab.name.clone()));
        let size = crate::base::text::counted(tab.rows.len(), "row");
        match shape {
            Err(error) => reading.leave_out(tab.name.clone(), &error.message, &size),
            Ok(shape)
                if clear > 0
                    && let Some(reason) = doubt(tab, &shape) =>
            {
                reading.leave_out(tab.name.clone(), reason, &size)
            }
            Ok(Shape::Table(header)) => rows::read(tab, header, sections, options, reading),
            Ok(Shape::Forms) => forms::read(tab, &sections, reading),
        }
    }
    Ok(())
}

/// A table of cases inside a document.
pub fn read_table(
    tab: &Tab,
    sections: Vec<String>,
    options: &Options,
    reading: &mut Reading,
) -> Result<()> {
    rows::read(tab, header::at(&tab.rows, 0, options, false)?, sections, options, reading);
    Ok(())
}

/// The steps in a table that has nothing else, each with its other cells under their headers.
pub fn read_steps(tab: &Tab) -> Option<Vec<StepText>> {
    let (header, body) = tab.rows.split_first()?;
    let layout = Layout::of(&header.cells, body, &Options::default(), true).ok()?;
    let step = |row: &Row| {
        let mut step = layout.step(&row.cells)?;
        for (at, cell) in cells::filled(&row.cells) {
            let field = layout.field_at(at);
            if !layout.is_of_steps(field) && !matches!(field, Field::StepNumber | Field::Ignore) {
                step.action += &format!("\n{}: {cell}", layout.label_at(at));
            }
        }
        Some(step)
    };
    layout.has_steps().then(|| body.iter().filter_map(step).collect())
}
