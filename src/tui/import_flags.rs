//! The console's prompt and `testdeck import` take the same flags.

use crate::manual::import::{Field, Options, choice};

#[derive(clap::Parser)]
#[command(no_binary_name = true)]
pub struct ImportFlags {
    /// Say what a column holds, as in title=Summary; the column may also be a letter or a number
    #[arg(long, value_name = "FIELD=COLUMN", value_parser = choice)]
    map: Vec<(Field, String)>,
    /// The number of the row that names a sheet's columns, or 0 if none does
    #[arg(long, value_name = "ROW")]
    header: Option<usize>,
    /// Leave out the files of a folder that match, as in '*.json' or drafts
    #[arg(long, value_name = "PATTERN")]
    skip: Vec<String>,
    /// Of a text file that is not UTF-8, such as windows-1252 or gbk
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Put every case in this suite, whatever its section; a folder's tree goes below it
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Also replace cases that were edited here since they were imported
    #[arg(long)]
    overwrite: bool,
}

impl From<ImportFlags> for Options {
    fn from(ImportFlags { map, header, skip, encoding, suite, overwrite }: ImportFlags) -> Self {
        Self { map, header, skip, encoding, suite, overwrite, is_confined: false }
    }
}
