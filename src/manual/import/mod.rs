//! Other tools' cases as Markdown cases. [`prepare`] only reads; [`Import::apply`] writes.
//!
//! A reader for each kind of file makes drafts. `roles` tells it what each column or label holds,
//! `outcome` checks what came of that, and `placing` gives each draft its suite, id and file.

mod choices;
mod document;
mod draft;
mod existing;
mod field;
mod file;
mod folder;
mod front_matter;
mod images;
mod labels;
mod lists;
mod matching;
mod numbering;
mod options;
mod outcome;
mod placing;
mod reading;
mod roles;
mod sheet;
mod size;
mod source;
mod spectra_report;
mod steps;
mod summary;
#[cfg(test)]
mod tests;
mod vocabulary;
mod writing;
mod xml;
mod yaml;

use std::path::PathBuf;

use serde::Serialize;

use self::choices::Choices;
pub use self::draft::More;
pub use self::field::Field;
use self::file::Content;
pub use self::options::{Options, choice};
pub use self::placing::{Fate, Placed};
use self::reading::Reading;
pub use self::reading::{Basis, Column};
pub use self::sheet::NATIVE_ID;
use self::source::Source;
use self::spectra_report::PastRun;
pub use self::summary::{Line, Tone};
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::project::Project;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::runs::history;

const NAMED_QUESTIONS: usize = 5;

#[derive(Debug, Clone, Copy)]
pub struct Progress {
    pub doing: &'static str,
    pub done: usize,
    pub total: usize,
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
    /// They are in the order of their files.
    pub cases: Vec<Placed>,
    pub runs: Vec<ImportedRun>,
    pub warnings: Vec<String>,
    /// Each says what is unclear, and which option settles it. Nothing is written while any is open.
    pub questions: Vec<String>,
    #[serde(skip)]
    choices: Vec<(Source, Choices)>,
}

/// Each path is a file or a folder. Without a workspace, the project is taken to be empty.
pub fn prepare(
    project: &Project,
    ws: Option<&Workspace>,
    paths: &[PathBuf],
    options: &Options,
    progress: &dyn Fn(Progress),
) -> Result<Import> {
    let mut import = Import::default();
    let mut places = placing::Places::new(project, ws, options)?;
    for path in paths {
        let path = &if options.is_confined { project.confine(path)? } else { path.clone() };
        let source = Source::of(project, path);
        let name = path.file_name().map_or(source.name().into(), |name| name.to_string_lossy());
        let in_file = |error: Error| {
            let code =
                if error.code == Code::NoTestsMatch { Code::InvalidParams } else { error.code };
            code.error(format!("{name}: {error}"))
        };
        let options = &Choices::load(ws, &source)?.under(options);
        let content = match path.is_dir() {
            true => folder::read(project, path, options, progress).map(Content::Cases),
            false => file::read(project, path, &name, options),
        };
        let mut reading = match content.map_err(in_file)? {
            Content::Cases(reading) => reading,
            Content::Run(past) => {
                import.add_run(ws, name.into_owned(), *past);
                continue;
            }
        };

        outcome::check(&mut reading);
        reading.cases = reading.drafts.len();
        let drafts = std::mem::take(&mut reading.drafts);
        import.cases.extend(places.place(drafts, &source, &mut reading.warnings).map_err(in_file)?);
        import.warnings.extend(reading.warnings.iter().map(|warning| format!("{name}: {warning}")));
        import
            .questions
            .extend(reading.questions.iter().map(|question| format!("{name}: {question}")));
        import.choices.push((source.clone(), Choices::made(&reading, options)));
        import.files.push(reading);
    }
    import.check_choices(options)?;
    places.loosen_dependencies(&mut import.cases, &mut import.warnings);
    Ok(import)
}

impl Import {
    fn add_run(&mut self, ws: Option<&Workspace>, file: String, past: PastRun) {
        let summary = past.run.summary();
        let id = past.run.id.to_string();
        let is_stored =
            ws.is_some_and(|ws| ws.store().read(|db| history::resolve(db, Some(&id))).is_ok());
        let is_new = !is_stored && self.runs.iter().all(|run| run.summary.id != summary.id);
        self.runs.push(ImportedRun { file, summary, is_new, past });
    }

    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.files.iter().flat_map(Reading::columns)
    }

    fn check_choices(&self, options: &Options) -> Result<()> {
        let is_unknown = |name: &&String| !self.columns().any(|column| column.answers_to(name));
        let unknown = options.map.iter().map(|(_, name)| name).find(is_unknown);
        if let Some(name) = unknown.filter(|_| self.columns().next().is_some()) {
            let known = reading::listed(self.columns().map(|column| column.reference.as_str()));
            refuse!(InvalidParams, "--map names the column `{name}`, and the columns are {known}");
        }
        Ok(())
    }

    /// Refuses an import of which something is unclear.
    pub fn require_clear(&self) -> Result<()> {
        let (named, others) = self.questions.split_at(self.questions.len().min(NAMED_QUESTIONS));
        if named.is_empty() {
            return Ok(());
        }
        let more = (!others.is_empty())
            .then(|| format!("\nand {}", text::counted(others.len(), "more question")));
        refuse!(InvalidParams, "{}{}", named.join("\n"), more.unwrap_or_default())
    }
}
