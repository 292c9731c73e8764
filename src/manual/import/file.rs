//! Reading one file, by the reader for its kind.

use std::borrow::Cow;
use std::path::Path;

use super::draft::Draft;
use super::front_matter::FrontMatter;
use super::options::Options;
use super::reading::Reading;
use super::spectra_report::{self, PastRun};
use super::{document, images, lists, sheet, size, xml, yaml};
use crate::base::encoding;
use crate::base::error::{Code, Result, refuse};
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};
use crate::manual::cases::{self, FindingCode, gherkin};
use crate::services::formats::markdown;

const MAX_FILE: u64 = 64 * MIB;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Delimited,
    Text,
    Workbook,
    Xml,
    Markdown,
    Gherkin,
    Json,
    Yaml,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match &*path.extension()?.to_string_lossy().to_lowercase() {
            "csv" | "tsv" | "tab" => Self::Delimited,
            "txt" => Self::Text,
            "xlsx" | "xlsm" | "xls" | "ods" => Self::Workbook,
            "xml" => Self::Xml,
            "md" | "markdown" => Self::Markdown,
            "feature" => Self::Gherkin,
            "json" => Self::Json,
            "yaml" | "yml" => Self::Yaml,
            _ => return None,
        })
    }
}

pub enum Content {
    Cases(Reading),
    Run(Box<PastRun>),
}

/// A file without cases is refused with [`Code::NoTestsMatch`].
pub fn read(project: &Project, path: &Path, name: &str, options: &Options) -> Result<Content> {
    let bytes = files::read(path, MAX_FILE)?;
    let Some(kind) = Kind::of(path) else {
        refuse!(
            InvalidParams,
            "import reads folders, and .csv, .tsv, .txt, .xlsx, .xls, .ods, .xml, .md, .feature, \
             .json and .yaml files"
        );
    };
    let mut reading = Reading::of(name);
    let text = || decode(&bytes, options.encoding.as_deref());
    let invalid = |cause: String| Code::InvalidParams.error(cause);
    match kind {
        Kind::Delimited => sheet::read(&[sheet::delimited(&text()?)?], options, &mut reading)?,
        Kind::Text => reading = read_text(&text()?, name, options)?,
        Kind::Workbook => sheet::read(&sheet::workbook(&bytes)?, options, &mut reading)?,
        Kind::Xml => xml::read(&text()?, &mut reading)?,
        Kind::Markdown => read_markdown(project, &text()?, options, &mut reading)?,
        Kind::Gherkin => read_feature(&text()?, &mut reading)?,
        Kind::Json => {
            let text = text()?;
            let value: serde_json::Value = serde_json::from_str(&text)
                .map_err(|cause| invalid(format!("it is not valid JSON: {cause}")))?;
            if value.get("run_id").is_some() {
                return Ok(Content::Run(spectra_report::read(&text)?.into()));
            }
            lists::read(&value, options, &mut reading)?;
        }
        Kind::Yaml => {
            let value = yaml::parse(&text()?);
            let value = value.map_err(|cause| invalid(format!("it is not valid YAML: {cause}")))?;
            lists::read(&value, options, &mut reading)?;
        }
    }
    if reading.drafts.is_empty() && reading.questions.is_empty() && kind != Kind::Gherkin {
        let why =
            reading.left_out.last().map(|last| format!("; of {}, {}", last.origin, last.reason));
        refuse!(NoTestsMatch, "it has no cases{}", why.unwrap_or_default());
    }
    let bounds = options.is_confined.then_some(project);
    for draft in reading.drafts.iter_mut().filter(|draft| !draft.is_native) {
        images::gather(draft, path, bounds, &mut reading.warnings);
    }
    Ok(Content::Cases(reading))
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

/// A `.txt` file is a table if most of its rows have several cells, and else a document.
fn read_text(text: &str, name: &str, options: &Options) -> Result<Reading> {
    let mut reading = Reading::of(name);
    let is_table = |tab: &sheet::Tab| {
        let wide = tab.rows.iter().filter(|row| row.cells.len() > 1).count();
        wide * 4 >= tab.rows.len() * 3
    };
    let tab = sheet::delimited(text);
    if !tab.as_ref().is_ok_and(is_table) {
        size::check_lines(text)?;
        read_document(&markdown::lines(text), None, options, &mut reading);
    }
    if reading.drafts.is_empty() {
        reading = Reading::of(name);
        sheet::read(&[tab?], options, &mut reading)?;
    }
    Ok(reading)
}

fn read_document(
    body: &[markdown::Line<'_>],
    front: Option<&FrontMatter>,
    options: &Options,
    reading: &mut Reading,
) {
    reading.rows = body.iter().filter(|line| !line.is_blank()).count();
    reading.unit = "line";
    document::read(body, front, options, reading);
}

fn read_markdown(
    project: &Project,
    text: &str,
    options: &Options,
    reading: &mut Reading,
) -> Result<()> {
    size::check_lines(text)?;
    let spaced = text.replace('\u{a0}', " ");
    let mut lines = markdown::lines(&spaced);
    if let Some((front, body)) = FrontMatter::split_toml(&lines) {
        read_document(body, Some(&front), options, reading);
        return Ok(());
    }
    let whole = lines.clone();
    let (front, body) = match markdown::split_front_matter(&mut lines) {
        Some((front, body)) if let Some(front) = FrontMatter::read(front)? => (front, body),
        _ => {
            read_document(&whole, None, options, reading);
            return Ok(());
        }
    };

    let dir = cases::cases_dir(project)?;
    let parsed = cases::parse(text, "", "", &mut cases::SharedSteps::new(project, &dir));
    let is_whole = |case: &cases::Case| {
        let has_only_known_parts = case.other_sections.is_empty() && case.description.is_none();
        let has_expectation = super::draft::has_expectation(case);
        has_only_known_parts || (!case.steps.is_empty() && has_expectation)
    };
    let Some(case) = parsed.case.filter(is_whole) else {
        read_document(body, Some(&front), options, reading);
        return Ok(());
    };
    let has = |code| parsed.findings.iter().find(|finding| finding.code == code);
    reading.warnings.extend(has(FindingCode::InvalidSharedSteps).map(|finding| {
        format!("{}; copy them to _shared/ in the case folder, and import again", finding.message)
    }));
    let sections = Vec::from_iter(case.component.clone());
    let mut draft = Draft { case, sections, ..Draft::at("line 1".into()) };
    let foreign = front.without_own_keys(has(FindingCode::InvalidPriority).is_none());
    let columns = foreign.fill(&mut draft, options);
    reading.note_mapping("the front matter", &columns);
    reading.rows = 1;
    reading.unit = "file";
    reading.drafts.push(draft);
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
    reading.rows = scenarios.chunk_by(|one, next| one.line == next.line).count();
    reading.unit = "scenario";
    if scenarios.is_empty() {
        reading.warnings.push("it has no scenario that can be run".into());
    }
    let draft =
        |gherkin::Scenario { line, case }| Draft { case, ..Draft::at(format!("line {line}")) };
    reading.drafts = scenarios.into_iter().map(draft).collect();
    Ok(())
}
