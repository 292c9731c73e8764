//! Tables: tools' exports and hand-made sheets alike.

mod cells;
mod delimited;
mod forms;
mod header;
mod layout;
mod pairs;
mod rows;
mod workbook;

pub use self::cells::{Row, Tab};
pub use self::delimited::delimited;
use self::forms::Forms;
use self::header::Header;
pub use self::layout::{Layout, NATIVE_ID};
pub use self::workbook::workbook;
use super::options::Options;
use super::reading::Reading;
use super::roles::Setting;
use super::steps::StepText;
use super::vocabulary::{self, Word};
use crate::base::error::{Result, refuse};
use crate::base::text;

enum Shape {
    Table(Header),
    /// This is the tab's position among those that [`Forms`] has read.
    Forms(usize),
}

/// A table whose header names its title and more is no form, and need not be read as one.
fn is_plainly_a_table(tab: &Tab, header: &Header, options: &Options) -> bool {
    let names = header::known_names(&tab.rows[header.rows.start], options);
    options.header.is_some()
        || header.layout.is_native
        || (header.layout.has_named_title() && names >= 2)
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
    let mut shapes = Vec::new();
    let mut maybe_forms = Vec::new();
    for tab in tabs.iter().filter(|tab| !tab.rows.is_empty()) {
        let header = header::find(tab, options)?;
        let position = (!is_plainly_a_table(tab, &header, options)).then_some(maybe_forms.len());
        maybe_forms.extend(position.map(|_| tab));
        shapes.push((tab, header, position));
    }
    if shapes.is_empty() {
        refuse!(NoTestsMatch, "it has no rows");
    }
    let forms = Forms::of(&maybe_forms, options);
    let shapes = Vec::from_iter(shapes.into_iter().map(|(tab, header, position)| {
        match position.filter(|position| forms.outweigh(*position, &header.layout)) {
            Some(position) => (tab, Shape::Forms(position)),
            None => (tab, Shape::Table(header)),
        }
    }));

    let clear = shapes.iter().filter(|(tab, shape)| doubt(tab, shape).is_none()).count();
    let has_several = if clear > 0 { clear > 1 } else { shapes.len() > 1 };
    for (tab, shape) in shapes {
        reading.rows += tab.rows.len();
        reading.warnings.extend_from_slice(&tab.warnings);
        let sections = Vec::from_iter(has_several.then(|| tab.name.clone()));
        match (doubt(tab, &shape).filter(|_| clear > 0), shape) {
            (Some(reason), _) => {
                reading.leave_out(tab.name.clone(), reason, &text::counted(tab.rows.len(), "row"));
            }
            (None, Shape::Table(header)) => rows::read(tab, header, sections, options, reading),
            (None, Shape::Forms(position)) => forms.read(position, tab, &sections, reading),
        }
    }
    Ok(())
}

/// Reads a table of cases whose first row is its header.
pub fn read_table(tab: &Tab, sections: Vec<String>, options: &Options, reading: &mut Reading) {
    rows::read(tab, header::at(&tab.rows, 0, options), sections, options, reading);
}

/// How a table whose first row is its header would be read.
pub fn layout_of(tab: &Tab, options: &Options, setting: Setting) -> Layout {
    let names = tab.rows.first().map_or(&[][..], |header| &header.cells);
    Layout::of(names, tab.rows.iter().skip(1), options, setting)
}

/// The steps in a table of one case's steps.
pub fn steps_of(tab: &Tab, layout: &Layout) -> Vec<StepText> {
    tab.rows.iter().skip(1).filter_map(|row| layout.whole_step(row)).collect()
}
