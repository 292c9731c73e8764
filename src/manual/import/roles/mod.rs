//! What each column of a table, or each label of a form or a document, holds.
//!
//! The user's choice comes first, then a header that is known, then the cells and the place.

mod by_content;
mod by_header;
mod candidates;
pub mod profile;

use self::candidates::Candidates;
pub use self::candidates::{Candidate, Setting};
use super::field::Field;
use super::options::Options;
use super::reading::{Basis, Column};
use super::vocabulary::Meaning;

/// So many rows show what a column holds.
pub const SAMPLED_ROWS: usize = 200;

pub struct Roles {
    pub columns: Vec<Column>,
    /// There is one for each column.
    pub meanings: Vec<Meaning>,
    /// For each column, this is its number in a series such as `Step 1`, `Step 2`.
    pub series: Vec<Option<usize>>,
    /// These are the columns with steps, best first.
    pub step_columns: Vec<usize>,
    /// This says what is unclear, and which option settles it.
    pub question: Option<String>,
}

pub fn infer(all: Vec<Candidate>, setting: Setting, options: &Options) -> Roles {
    let mut columns = Candidates { all, setting, question: None };
    let is_table = !setting.is_labels();

    by_header::read_names(&mut columns);
    by_header::apply_choices(&mut columns, options);
    if is_table {
        by_header::find_series(&mut columns);
    }
    by_header::follow_hints(&mut columns);
    let is_mirrored = is_table && by_content::is_mirrored(&columns);
    if is_mirrored {
        columns.all.reverse();
    }
    by_content::find_codes(&mut columns);
    if is_table {
        by_header::doubt_loose_title(&mut columns);
        by_header::choose_title(&mut columns);
    } else {
        by_header::choose_title_among_labels(&mut columns);
    }

    if setting != Setting::Export {
        by_content::find_listed_steps(&mut columns);
        by_content::find_steps_by_place(&mut columns);
        by_content::find_expectation(&mut columns);
        by_content::find_title(&mut columns);
    }
    if !matches!(setting, Setting::Export | Setting::Steps) {
        by_content::find_surroundings(&mut columns);
    }
    if is_mirrored {
        columns.all.reverse();
    }
    if is_table {
        by_header::settle_rivals(&mut columns);
    } else {
        by_header::keep_every_label(&mut columns);
    }
    if matches!(setting, Setting::Cases | Setting::Export) {
        ask_whether_cases(&mut columns);
    }

    Roles {
        columns: (0..columns.all.len()).map(|at| columns.column(at)).collect(),
        meanings: columns.all.iter().map(|column| column.meaning).collect(),
        series: columns.all.iter().map(|column| column.series).collect(),
        step_columns: columns.ranked(Field::Steps),
        question: columns.question,
    }
}

/// Any list has a column of names, so a title alone does not show that the rows are test cases.
fn ask_whether_cases(columns: &mut Candidates) {
    let listed = columns.listed();
    let Some(&at) = columns.ranked(Field::Title).first() else {
        return columns.ask(format!(
            "no column is clearly the title, among {listed}; name it with --map title=COLUMN"
        ));
    };

    let title = &columns.all[at];
    let is_any_lists = title.meaning.is_title(super::vocabulary::TitleKind::Name)
        || !title.meaning.is_more_than_a_description();
    let is_about_tests = |column: &Candidate| {
        column.field().is_steps_or_expectation()
            || (matches!(column.field(), Field::Ignore | Field::Preconditions)
                && title.basis == Basis::Header)
    };
    let is_vague = title.basis == Basis::Cells || (title.basis == Basis::Header && is_any_lists);
    if is_vague && !columns.all.iter().any(is_about_tests) {
        let option = columns.column(at).option_for(Field::Title);
        columns.ask(format!(
            "no column clearly holds steps or expected results, among {listed}; if the rows are \
             test cases, say so with {option}, and add --map steps=COLUMN or --map expected=COLUMN"
        ));
    }
}
