//! Reports of automated results, for people and for other tools.

mod for_people;
mod for_tools;
mod pdf;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::analysis::quality::overview::Overview;
use crate::automated::results::{self, About, Build, Counts, Execution, Suite, TestResult};
use crate::base::actor::Actor;
use crate::base::error::{Error, Result};
use crate::base::names::named;
use crate::base::project::files;
use crate::base::project::secrets::Secrets;
use crate::base::text;
use crate::base::workspace::Workspace;

const TREND_POINTS: u32 = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Html,
    Json,
    Junit,
    Markdown,
    Pdf,
    Tap,
}

named!(Format: Html, Json, Junit, Markdown, Pdf, Tap);

impl Format {
    const EXTENSIONS: [(Self, &str); 6] = [
        (Self::Html, "html"),
        (Self::Json, "json"),
        (Self::Junit, "xml"),
        (Self::Markdown, "md"),
        (Self::Pdf, "pdf"),
        (Self::Tap, "tap"),
    ];

    pub fn of_file(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Some(Self::EXTENSIONS.iter().find(|(_, known)| extension.eq_ignore_ascii_case(known))?.0)
    }

    fn extension(self) -> &'static str {
        Self::EXTENSIONS.iter().find(|(format, _)| *format == self).map_or("txt", |known| known.1)
    }
}

/// One execution in a trend.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Point {
    pub label: String,
    pub pass_rate: Option<f64>,
    pub duration_ms: Option<f64>,
}

impl From<&About> for Point {
    fn from(about: &About) -> Self {
        Self {
            label: super::quality::label(about.at, about.origin.build.as_deref()),
            pass_rate: about.counts.and_then(|counts| counts.pass_rate()),
            duration_ms: about.duration_ms.map(|ms| ms as f64),
        }
    }
}

/// Oldest first, up to and including `last`.
fn recorded_trend(ws: &Workspace, last: Option<&About>) -> Result<Vec<Point>> {
    let recent = results::recent(ws, TREND_POINTS)?;
    let earlier = recent.iter().rev().filter(|about| last.is_none_or(|last| about.at <= last.at));
    Ok(earlier.map(Point::from).collect())
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Sections {
    pub summary: bool,
    pub charts: bool,
    /// Every test, and not only those that failed or were flaky.
    pub details: bool,
}

impl Sections {
    const ALL: Self = Self { summary: true, charts: true, details: true };
}

#[derive(Debug, Clone, Serialize)]
pub struct Report {
    /// `None` for figures that a caller gave.
    pub execution: Option<About>,
    pub counts: Option<Counts>,
    pub duration_ms: Option<f64>,
    pub suites: Vec<Suite>,
    pub tests: Vec<TestResult>,
    pub trend: Vec<Point>,
    #[serde(skip)]
    pub sections: Sections,
    #[serde(skip)]
    pub quality: Option<Overview>,
}

impl From<Execution> for Report {
    fn from(execution: Execution) -> Self {
        Self {
            counts: execution.about.counts,
            duration_ms: execution.about.duration_ms.map(|ms| ms as f64),
            suites: execution.suites(),
            tests: execution.tests,
            execution: Some(execution.about),
            trend: Vec::new(),
            sections: Sections::ALL,
            quality: None,
        }
    }
}

impl Report {
    /// Of totals alone, which testdeck did not measure.
    pub fn of_figures(counts: Counts, duration_ms: Option<f64>, suites: Vec<Suite>) -> Self {
        let tests = Vec::new();
        let trend = Vec::new();
        let counts = Some(counts);
        Self {
            execution: None,
            counts,
            duration_ms,
            suites,
            tests,
            trend,
            sections: Sections::ALL,
            quality: None,
        }
    }

    pub fn with_recorded_trend(self, ws: &Workspace) -> Result<Self> {
        let about = self.execution.as_ref();
        let quality = about.map(|about| Overview::of(ws, Build::of(&about.origin))).transpose()?;
        Ok(Self { trend: recorded_trend(ws, about)?, quality, ..self })
    }

    /// A PDF is printed by a job, in the name of `actor`.
    pub fn render(&self, ws: &Workspace, actor: &Actor, format: Format) -> Result<Vec<u8>> {
        let secrets = Secrets::of(ws.project());
        let report = &self.clone().masked(&secrets);
        // The gate's part of the page quotes tests and waivers.
        let page = || for_people::html(report).map(|page| secrets.hide_known(&page).into_owned());
        let text = match format {
            Format::Html => page()?,
            Format::Pdf => return pdf::print(ws, actor, &page()?),
            Format::Markdown => for_people::markdown(report),
            Format::Junit => for_tools::junit(report),
            Format::Tap => for_tools::tap(report),
            Format::Json => {
                text::defuse_json(&serde_json::to_string_pretty(report).map_err(Error::internal)?)
                    + "\n"
            }
        };
        Ok(text.into_bytes())
    }

    fn masked(mut self, secrets: &Secrets) -> Self {
        self.execution.iter_mut().for_each(|about| about.hide_secrets(secrets));
        for suite in &mut self.suites {
            suite.name = secrets.hide_in_name(&suite.name);
        }
        for test in &mut self.tests {
            test.hide_secrets(secrets);
            test.hide_secrets_in_names(secrets);
        }
        self
    }

    /// Writes what [`Self::render`] gave to `.testdeck/reports/`.
    pub fn keep(&self, ws: &Workspace, format: Format, content: &[u8]) -> Result<PathBuf> {
        let id = self.execution.as_ref().map_or_else(uuid::Uuid::new_v4, |about| about.id.0);
        let name = format!("tests-{:08x}.{}", id.as_fields().0, format.extension());
        let path = ws.project().state_dir().join("reports").join(name);
        files::write_atomically(&path, content)?;
        Ok(path)
    }

    /// Why the run is not green, where no test says so.
    fn fault(&self) -> Option<String> {
        use results::Outcome::{Failed, NoTests, Passed};
        let about = self.execution.as_ref()?;
        let has_failed_test = self.counts.is_some_and(|counts| counts.failed > 0);
        let is_told = matches!(about.outcome, Passed | NoTests)
            || (about.outcome == Failed && has_failed_test && about.problems.is_empty());
        let words = [about.outcome.words().to_owned()].into_iter().chain(about.problems.clone());
        (!is_told).then(|| Vec::from_iter(words).join(": "))
    }
}
