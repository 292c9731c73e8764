//! What the user says about an import.

use super::field::Field;
use super::vocabulary::fold;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// Each pair says which column or label holds a field, by its name, letter or number.
    pub map: Vec<(Field, String)>,
    /// This is the number of the row that names a sheet's columns, or 0 if none does.
    pub header: Option<usize>,
    /// It is needed for a text file that is not UTF-8.
    pub encoding: Option<String>,
    /// Every case goes into this suite, whatever its section. A folder's tree goes below it.
    pub suite: Option<String>,
    /// These patterns name the files of a folder that are to be left out.
    pub skip: Vec<String>,
    /// Whether cases that were edited since they were imported are replaced too.
    pub overwrite: bool,
    /// An agent reads only in the project, and in the folders that the user allows.
    pub is_confined: bool,
}

/// Reads one pair of [`Options::map`].
pub fn choice(text: &str) -> Result<(Field, String), String> {
    let Some((field, column)) = text.split_once('=') else {
        return Err("write it as FIELD=COLUMN, like title=Summary".into());
    };
    Ok((Field::named(field)?, column.trim().into()))
}

impl Options {
    /// Gives the column this field, in place of any earlier choice that contradicts it.
    pub fn choose(&mut self, field: Field, column: &str) {
        self.forget_rivals(field, column);
        self.map.push((field, column.into()));
    }

    fn forget_rivals(&mut self, field: Field, column: &str) {
        self.map.retain(|(earlier_field, earlier_column)| {
            let has_field = *earlier_field == field && !field.takes_many_columns();
            !has_field && fold(earlier_column) != fold(column)
        });
    }

    /// These options, with the earlier choices that they do not contradict.
    pub(super) fn after(&self, earlier: Vec<(Field, String)>) -> Self {
        let mut options = Self { map: earlier, ..self.clone() };
        for (field, column) in &self.map {
            options.forget_rivals(*field, column);
        }
        options.map.extend_from_slice(&self.map);
        options
    }

    /// The field that was chosen for a column or a label of this name.
    pub(super) fn field_of(&self, name: &str) -> Option<Field> {
        if self.map.is_empty() || name.is_empty() {
            return None;
        }
        let name = fold(name);
        self.map.iter().rfind(|(_, column)| fold(column) == name).map(|(field, _)| *field)
    }
}
