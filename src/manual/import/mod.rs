//! Other tools' cases as Markdown cases. [`prepare`] only reads; [`Import::apply`] writes.

mod document;
mod draft;
mod existing;
mod matching;
mod numbering;
mod placing;
mod sheet;
mod size;
mod source;
mod spectra_report;
mod summary;
#[cfg(test)]
mod tests;
mod vocabulary;
mod writing;
mod xml;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde::Serialize;

use self::draft::Draft;
pub use self::draft::More;
pub use self::placing::{Fate, Placed};
pub use self::sheet::NATIVE_ID;
use self::source::Source;
use self::spectra_report::PastRun;
pub use self::summary::{Line, Tone};
pub use self::vocabulary::Field;
use crate::base::encoding;
use crate::base::error::{Error, Result, refuse};
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, gherkin};
use crate::manual::runs::history;

const MAX_FILE: u64 = 64 * MIB;
const QUOTED_CHARS: usize = 200;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Each pair says which column holds a field, by the column's name, letter or number.
    pub map: Vec<(Field, String)>,
    /// It is needed for a text file that is not UTF-8.
    pub encoding: Option<String>,
    /// Every case goes into this suite, whatever its section.
    pub suite: Option<String>,
    /// Whether cases that were edited since they were imported are replaced too.
    pub overwrite: bool,
}

/// Reads one pair of [`Options::map`].
pub fn mapping(text: &str) -> Result<(Field, String), String> {
    let (field, column) =
        text.split_once('=').ok_or("write it as FIELD=COLUMN, like title=Summary")?;
    Ok((Field::named(field)?, column.trim().into()))
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Column {
    pub name: String,
    pub field: Field,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Mapping {
    /// Empty where the file has no tabs.
    pub tab: String,
    pub columns: Vec<Column>,
}

#[derive(Debug, Serialize)]
pub struct LeftOut {
    pub origin: String,
    pub reason: String,
    pub text: String,
}

/// What one file gave.
#[derive(Debug, Default, Serialize)]
pub struct Reading {
    pub file: String,
    /// How many of `unit` it has that are not blank.
    pub rows: usize,
    pub unit: &'static str,
    pub cases: usize,
    pub mappings: Vec<Mapping>,
    pub left_out: Vec<LeftOut>,
    #[serde(skip)]
    drafts: Vec<Draft>,
    #[serde(skip)]
    warnings: Vec<String>,
}

impl Reading {
    fn leave_out(&mut self, origin: String, reason: &str, text: &str) {
        let reason = reason.into();
        let text = text::shortened(text, QUOTED_CHARS);
        self.left_out.push(LeftOut { origin, reason, text });
    }
}

#[derive(Serialize)]
pub struct ImportedRun {
    pub file: String,
    #[serde(flatten)]
    pub summary: history::RunSummary,
    pub is_new: bool,
    #[serde(skip)]
    past: PastRun,
}

/// Everything that an import will do.
#[derive(Default, Serialize)]
pub struct Import {
    pub files: Vec<Reading>,
    /// In file order.
    pub cases: Vec<Placed>,
    pub runs: Vec<ImportedRun>,
    pub warnings: Vec<String>,
}

/// Without a workspace, the project is taken to be empty.
pub fn prepare(
    project: &Project,
    ws: Option<&Workspace>,
    paths: &[PathBuf],
    options: &Options,
) -> Result<Import> {
    let mut import = Import::default();
    let mut places = placing::Places::new(project, ws, options)?;
    for path in paths {
        let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let bytes = files::read(path, MAX_FILE)?;
        let in_file = |error: Error| error.code.error(format!("{file}: {error}"));
        let mut reading = Reading { file: file.clone(), unit: "row", ..Reading::default() };
        if let Some(past) = read(project, path, &bytes, options, &mut reading).map_err(in_file)? {
            let summary = past.run.summary();
            let id = past.run.id.to_string();
            let is_stored =
                ws.is_some_and(|ws| ws.store().read(|db| history::resolve(db, Some(&id))).is_ok());
            let is_new = !is_stored && import.runs.iter().all(|run| run.summary.id != summary.id);
            import.runs.push(ImportedRun { file, summary, is_new, past });
            continue;
        }
        reading.cases = reading.drafts.len();
        let drafts = std::mem::take(&mut reading.drafts);
        let placed = places.place(drafts, &Source::of(project, path), &mut reading.warnings);
        import.cases.extend(placed.map_err(in_file)?);
        import.warnings.extend(reading.warnings.iter().map(|warning| format!("{file}: {warning}")));
        import.files.push(reading);
    }
    places.loosen_dependencies(&mut import.cases, &mut import.warnings);
    Ok(import)
}

fn decode<'a>(bytes: &'a [u8], label: Option<&str>) -> Result<Cow<'a, str>> {
    let Some(named) = encoding::Encoding::for_label(label.unwrap_or("utf-8").as_bytes()) else {
        refuse!(
            InvalidParams,
            "--encoding takes a name such as windows-1252, windows-1251, gbk or shift_jis"
        );
    };
    let decoded = encoding::decode_as(named, bytes).strict();
    let Some(text) = decoded.ok().filter(|text| !text.contains('\0')) else {
        refuse!(
            InvalidParams,
            "it is not {} text; name its encoding, as in --encoding windows-1252",
            encoding::announced(bytes).unwrap_or(named).name()
        );
    };
    if let Some(line) = cases::conflict_marker(&text) {
        refuse!(InvalidParams, "line {line} is one of Git's conflict markers; finish the merge");
    }
    Ok(text)
}

fn read(
    project: &Project,
    path: &Path,
    bytes: &[u8],
    options: &Options,
    reading: &mut Reading,
) -> Result<Option<PastRun>> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let text = || decode(bytes, options.encoding.as_deref());
    match &*extension {
        "csv" | "tsv" | "tab" | "txt" => {
            sheet::read(&[sheet::delimited(&text()?)?], options, reading)?
        }
        "xlsx" | "xlsm" | "xls" | "ods" => sheet::read(&sheet::workbook(bytes)?, options, reading)?,
        "xml" => xml::read(&text()?, reading)?,
        "md" | "markdown" => read_markdown(project, &text()?, options, reading)?,
        "feature" => return read_feature(&text()?, reading).map(|()| None),
        "json" => return spectra_report::read(&text()?).map(Some),
        _ => refuse!(
            InvalidParams,
            "import reads .csv, .tsv, .xlsx, .xls, .ods, .xml, .md, .feature and .json files"
        ),
    }
    if reading.drafts.is_empty() {
        let why =
            reading.left_out.last().map(|last| format!("; of {}, {}", last.origin, last.reason));
        refuse!(InvalidParams, "it has no cases{}", why.unwrap_or_default());
    }
    Ok(None)
}

fn read_markdown(
    project: &Project,
    text: &str,
    options: &Options,
    reading: &mut Reading,
) -> Result<()> {
    size::check_lines(text)?;
    let dir = cases::cases_dir(project)?;
    match cases::parse(text, "", "", &mut cases::SharedSteps::new(project, &dir)).case {
        Some(case) => {
            reading.rows = 1;
            reading.unit = "file";
            let sections = Vec::from_iter(case.component.clone());
            reading.drafts.push(Draft { case, sections, ..Draft::at("line 1".into()) });
        }
        None => document::read(text, options, reading)?,
    }
    Ok(())
}

fn read_feature(text: &str, reading: &mut Reading) -> Result<()> {
    size::check_lines(text)?;
    let scenarios = match gherkin::read(text) {
        Ok(scenarios) => scenarios,
        Err(gherkin::SyntaxError { line, message }) => {
            refuse!(InvalidParams, "line {line}: {message}")
        }
    };
    reading.rows = scenarios.chunk_by(|a, b| a.line == b.line).count();
    reading.unit = "scenario";
    if scenarios.is_empty() {
        reading.warnings.push("it has no scenario that can be run".into());
    }
    let draft =
        |gherkin::Scenario { line, case }| Draft { case, ..Draft::at(format!("line {line}")) };
    reading.drafts = scenarios.into_iter().map(draft).collect();
    Ok(())
}
