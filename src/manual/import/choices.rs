//! What the user has said of a source's columns holds for its later imports too.

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::field::Field;
use super::options::Options;
use super::reading::{Basis, Reading};
use super::source::Source;
use crate::base::error::Result;
use crate::base::store::Json;
use crate::base::workspace::Workspace;

/// This is part of the stored format.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    map: Vec<(Field, String)>,
    header: Option<usize>,
    skip: Vec<String>,
}

impl Choices {
    /// A column is remembered by its name even if it was chosen by its letter, since it may move.
    pub fn made(reading: &Reading, options: &Options) -> Self {
        let mut map = Vec::new();
        for column in reading.columns().filter(|column| column.basis == Basis::Chosen) {
            let choice = (column.field, column.reference.clone());
            if !map.contains(&choice) {
                map.push(choice);
            }
        }
        Self { map, header: options.header, skip: options.skip.clone() }
    }

    pub fn load(ws: Option<&Workspace>, source: &Source) -> Result<Self> {
        let Some(ws) = ws else { return Ok(Self::default()) };
        ws.store().read(|db| {
            let mut query =
                db.prepare_cached("SELECT choices FROM import_choices WHERE source = ?")?;
            let stored = query.query_row([source.identity()], |row| row.get::<_, Json<Self>>(0));
            Ok(stored.optional()?.map(|Json(choices)| choices).unwrap_or_default())
        })
    }

    pub fn save(&self, db: &Connection, source: &Source) -> Result<()> {
        db.prepare_cached("INSERT OR REPLACE INTO import_choices VALUES (?, ?)")?
            .execute(params![source.identity(), Json(self)])?;
        Ok(())
    }

    /// The options, with these earlier choices where they say nothing else.
    pub fn under(self, options: &Options) -> Options {
        Options {
            header: options.header.or(self.header),
            skip: if options.skip.is_empty() { self.skip } else { options.skip.clone() },
            ..options.after(self.map)
        }
    }
}
