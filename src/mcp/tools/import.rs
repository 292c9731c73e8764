//! Importing cases, with the preview and the choices that the console has.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::{Code, Result};
use crate::base::text;
use crate::manual::cases::{self, Case};
use crate::manual::import::{self, Column, Field, Line, Options};
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::Destroys;
use crate::mcp::tool::{Call, Tool};

/// The columns and the sample cases may each be this large.
const PAGE_BYTES: usize = 12_000;
const SAMPLES: usize = 3;
const QUESTIONS: usize = 10;

pub fn tools() -> Vec<Tool> {
    vec![Tool::new(
        "import_cases",
        Destroys,
        "Preview or import cases from a file or folder in the project. Check columns and sample_cases, answer any questions with map, then call again with dry_run false.",
        import_cases,
    )]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    path: PathBuf,
    /// Default true: nothing is written
    dry_run: Option<bool>,
    /// From a column's reference to title, steps, expected, preconditions, description, test_data, id, step_number, suite, priority, tags, custom or ignore
    #[serde(default)]
    map: BTreeMap<String, String>,
    /// The row that names the columns, or 0 for none
    header: Option<usize>,
    /// Patterns of a folder's files to leave out
    #[serde(default)]
    skip: Vec<String>,
    encoding: Option<String>,
    suite: Option<String>,
    /// Into sample_cases
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize)]
struct Reply {
    is_written: bool,
    case_count: usize,
    outcome: String,
    /// The import is refused until these are settled.
    questions: Vec<String>,
    columns: Vec<Column>,
    summary: Vec<String>,
    sample_cases: Vec<Case>,
    next_offset: Option<usize>,
}

fn import_cases(call: &Call, args: Args) -> Result<Reply> {
    let Args { path, dry_run, map, header, skip, encoding, suite, offset } = args;
    let choice = |(column, field): (String, String)| {
        Ok((Field::named(&field).map_err(|cause| Code::InvalidParams.error(cause))?, column))
    };
    let map = map.into_iter().map(choice).collect::<Result<_>>()?;
    // Only a person may replace a case that was edited here.
    let options =
        Options { map, header, skip, encoding, suite, overwrite: false, is_confined: true };
    let import = import::prepare(call.ws.project(), Some(&call.ws), &[path], &options, &|_| {})?;

    let is_written = dry_run == Some(false);
    if is_written {
        import.apply(&call.ws, &|_| {})?;
        cases::refresh(&call.ws)?;
        call.agent.announce(&format!("imported {}", text::counted(import.cases.len(), "case")))?;
    }
    let samples = import.cases.iter().skip(offset).map(|placed| placed.case.clone());
    let samples = Page::within(PAGE_BYTES, samples, offset, Some(SAMPLES));
    Ok(Reply {
        is_written,
        case_count: import.cases.len(),
        outcome: import.tally(),
        questions: import.questions.iter().take(QUESTIONS).cloned().collect(),
        columns: Page::within(PAGE_BYTES, import.columns().cloned(), 0, None).items,
        summary: import.summary(false).into_iter().map(|Line(_, text)| text).collect(),
        sample_cases: samples.items,
        next_offset: samples.next_offset,
    })
}
