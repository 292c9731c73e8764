//! What each test file ran when it was measured alone, and whether that still holds.
//!
//! A test runs the same functions for as long as nothing that it ran or loaded has changed. So a
//! measurement carries a hash of all that, and spares its test only while the hash is the same.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::change;
use super::shape::{Functions, Shape};
use super::sources::FileKind;
use super::survey::{Opacity, Survey};
use crate::automated::results::coverage::Coverage;
use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::base::project::files;
use crate::base::store::{Durability, Json};
use crate::base::workspace::Workspace;
use crate::services::syntax;

#[derive(Debug, Serialize, Deserialize)]
pub struct Measurement {
    /// For each file that it loaded. Of any other file, nothing is known.
    pub ran: BTreeMap<String, Functions>,
    pub duration_ms: Option<f64>,
    hash: ContentHash,
}

pub fn load(ws: &Workspace) -> Result<HashMap<String, Measurement>> {
    ws.store().read(|db| {
        let mut query = db.prepare_cached("SELECT file, measurement FROM test_measurements")?;
        let rows = query.query_map([], |row| Ok((row.get(0)?, row.get::<_, Json<_>>(1)?.0)))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    })
}

pub fn save(ws: &Workspace, test: &str, measurement: &Measurement) -> Result<()> {
    ws.store().write(Durability::Cache, |db| {
        let mut insert =
            db.prepare_cached("INSERT OR REPLACE INTO test_measurements VALUES (?, ?)")?;
        Ok(insert.execute(params![test, Json(measurement)]).map(drop)?)
    })
}

/// Compares measurements with the files as they are now.
pub struct Present<'a> {
    survey: &'a Survey<'a>,
    shapes: HashMap<String, Option<Shape>>,
    text_hashes: HashMap<&'a str, ContentHash>,
    surroundings: ContentHash,
}

impl<'a> Present<'a> {
    pub fn of(survey: &'a Survey<'a>) -> Result<Self> {
        let texts = survey.sources.texts.iter();
        let text_hashes =
            texts.map(|(path, text)| (path.as_str(), ContentHash::of(text))).collect();
        Ok(Self {
            survey,
            shapes: HashMap::new(),
            text_hashes,
            surroundings: surroundings(survey)?,
        })
    }

    pub fn shape_of(&mut self, file: &str) -> Option<&Shape> {
        let read = || Shape::of(file, self.survey.sources.texts.get(file)?);
        self.shapes.entry(file.into()).or_insert_with(read).as_ref()
    }

    pub fn measurement(
        &mut self,
        test: &str,
        coverage: &Coverage,
        duration_ms: Option<f64>,
    ) -> Measurement {
        let loaded = coverage.files.iter().filter(|(_, file)| file.lines.values().any(|&ran| ran));
        let ran = loaded
            .filter_map(|(path, file)| {
                Some((path.clone(), self.shape_of(path)?.functions_run(file)))
            })
            .collect();
        Measurement { hash: self.hash_of(test, &ran), ran, duration_ms }
    }

    pub fn is_current(&mut self, test: &str, measurement: &Measurement) -> bool {
        self.hash_of(test, &measurement.ran) == measurement.hash
    }

    fn hash_of(&mut self, test: &str, ran: &BTreeMap<String, Functions>) -> ContentHash {
        let survey = self.survey;
        let mut files = BTreeSet::from_iter(survey.graph.needed_by(test));
        files.extend(ran.keys().map(String::as_str));
        if survey.opacity_of(test) == Some(Opacity::LoadsByName) {
            files.extend(
                survey.sources.code().filter(|file| !survey.suite.tests.contains_key(*file)),
            );
        }

        let mut all = self.surroundings.0.to_vec();
        for file in files {
            let of_part = ran.get(file).and_then(|ran| Some(self.shape_of(file)?.hash_with(ran)));
            if let Some(hash) = of_part.or(self.text_hashes.get(file).copied()) {
                all.extend(file.bytes().chain(hash.0));
            }
        }
        ContentHash::of(all)
    }
}

/// A hash of the settings and data that git tracks, any of which may send a test another way.
fn surroundings(survey: &Survey<'_>) -> Result<ContentHash> {
    let sources = &survey.sources;
    let counts =
        |path: &str| sources.kind_of(path) != FileKind::Prose && !sources.texts.contains_key(path);
    let mut entries = change::listed(sources.project, &["--stage"])?;
    entries.retain(|entry| entry.split_once('\t').is_some_and(|(_, path)| counts(path)));
    for path in change::listed(sources.project, &["--modified"])?.iter().filter(|path| counts(path))
    {
        let file = sources.project.confine(path.as_ref());
        let content = file.and_then(|file| files::read(&file, syntax::MAX_BYTES));
        entries.push(format!("{path} {}", ContentHash::of(content.unwrap_or_default())));
    }
    Ok(ContentHash::of(entries.join("\n")))
}
