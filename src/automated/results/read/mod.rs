//! The formats in which test runners write their results. docs/reference/results.md says how each counts.

pub(super) mod allure;
pub(super) mod copies;
mod ctrf;
mod cucumber;
pub mod go;
mod junit;
mod mocha;
mod nunit;
mod playwright;
mod robot;
pub mod tap;
mod testng;
#[cfg(test)]
mod tests;
mod trx;
mod xunit;

use serde_json::Value;

use super::{Attempt, Counts, Part, Status, TestResult, json};
use crate::base::text;
use crate::services::formats::xml::{self, Element};

pub const FORMATS: &str = "JUnit XML, TRX, NUnit, xUnit.net, TestNG, Robot Framework's output.xml, \
    Cucumber JSON, Playwright JSON, Mocha JSON, CTRF, Allure results, TAP and `go test -json`";
const MAX_PROBLEMS: usize = 20;
const MAX_PROBLEM_CHARS: usize = 500;
const UNNAMED: &str = "(unnamed)";

/// Each reader returns `None` for what is not in its format. JUnit comes last, because it looks
/// for tests under any root.
const XML_READERS: [fn(&Element) -> Option<Parsed>; 6] =
    [trx::read, nunit::read, xunit::read, testng::read, robot::read, junit::read];
const JSON_READERS: [fn(&Value) -> Option<Parsed>; 4] =
    [ctrf::read, playwright::read, mocha::read, cucumber::read];

#[derive(Debug, Default)]
pub struct Parsed {
    pub format: &'static str,
    pub tests: Vec<TestResult>,
    /// Signs that the run was not whole.
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
    /// Set where the file says that it is not the whole suite.
    pub part: Option<Part>,
}

impl Parsed {
    fn new(format: &'static str) -> Self {
        Self { format, ..Self::default() }
    }

    /// Both reports as one, under the format of the first.
    pub(super) fn plus(mut self, other: Self) -> Self {
        self.tests.extend(other.tests);
        self.problems.extend(other.problems);
        self.warnings.extend(other.warnings);
        self
    }

    fn counts(&self) -> Counts {
        Counts::of(&self.tests)
    }

    fn problem(&mut self, problem: impl AsRef<str>) {
        if self.problems.len() < MAX_PROBLEMS {
            let plain = text::without_escapes(problem.as_ref());
            self.problems.push(text::shortened(&plain, MAX_PROBLEM_CHARS));
        }
    }

    /// Notes the failure of something that is no test, such as a hook or the run itself.
    fn failed_outside_tests(&mut self, what: &str, message: &str) {
        let message = if message.trim().is_empty() { "no message" } else { message };
        self.problem(format!("{what} failed outside its tests: {message}"));
    }

    /// A state that the format does not define may be a failure, so it is a problem. Returns how
    /// the test counts.
    fn unknown_state(&mut self, test: &str, state: &str) -> Status {
        self.problem(match state {
            "" => format!("{test} has no result"),
            _ => format!("{test} ended as `{state}`, which is neither a pass nor a failure"),
        });
        Status::Skipped
    }

    /// Totals that promise more than the file lists mean that some results are missing.
    fn check_claim(&mut self, claimant: &str, noun: &str, claimed: usize, listed: usize) {
        if claimed > listed {
            let claimed = text::counted(claimed, noun);
            let listed = if listed == 0 { "none".into() } else { listed.to_string() };
            self.problem(format!("{claimant} claims {claimed}, and lists {listed}"));
        }
    }
}

/// Stands for a failed attempt that a report mentions but does not describe.
fn undescribed_failure() -> Attempt {
    Attempt::new(Status::Failed, None).explained("An earlier attempt failed.", "")
}

/// .NET's runners repeat the class at the start of a test's name.
fn without_class<'a>(name: &'a str, class: &str) -> &'a str {
    name.strip_prefix(class).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name)
}

/// An attribute in seconds, as milliseconds. Surefire writes `1,234.5`, and tools in many
/// countries write `0,5`.
fn millis(element: &Element, attribute: &str) -> Option<f64> {
    let time = element.get(attribute)?;
    let time = time.replace(',', if time.contains('.') { "" } else { "." });
    Some(time.parse::<f64>().ok()? * 1000.0)
}

/// The sum of the counts in these attributes.
fn claimed(header: &Element, attributes: &[&str]) -> usize {
    let counts = attributes.iter().filter_map(|name| header.number::<f64>(name));
    counts.fold(0, |sum, count| sum.saturating_add(count as usize))
}

/// What one file holds.
pub(super) enum Content {
    Report(Parsed),
    Allure(allure::Part),
}

pub(super) fn unknown_format() -> String {
    format!("this format is not read. testdeck reads {FORMATS}")
}

/// Tells the format by the content. A sound file in no known format gives `None`, and a damaged
/// one an error.
pub(super) fn recognise(source: &str) -> Result<Option<Content>, String> {
    if source.trim().is_empty() {
        return Err("the file is empty; did the run break off?".into());
    }
    let with_mark = |report| Content::Report(Parsed { part: Part::marked_in(source), ..report });
    if source.trim_start().starts_with('<') {
        let document = xml::parse(source).map_err(|error| error.message)?;
        if document.children.is_empty() {
            return Err("this XML has no elements; did the run break off?".into());
        }
        // Files that were joined with `cat` have several roots.
        let read_root = |root| XML_READERS.iter().find_map(|read| read(root));
        let reports = document.children.iter().filter_map(read_root);
        return Ok(reports.reduce(Parsed::plus).map(with_mark));
    }

    let document = json::parse(source);
    if let Some(Ok(document)) = &document {
        let report = JSON_READERS.iter().find_map(|read| read(document)).map(Content::Report);
        if let Some(content) = report.or_else(|| allure::read(document).map(Content::Allure)) {
            return Ok(Some(content));
        }
    }
    match (read_lines(source), document) {
        (None, Some(Err(cause))) => Err(cause),
        (report, _) => Ok(report.map(with_mark)),
    }
}

fn read_lines(source: &str) -> Option<Parsed> {
    let mut go = go::Events::default();
    let mut tap = tap::Stream::default();
    tap.awaits_plan = true;
    for line in source.split(['\n', '\r']).filter(|line| !line.is_empty()) {
        if go.line(line).is_none() {
            tap.line(line);
        }
    }
    go.finish().or_else(|| tap.finish())
}

/// Reads the text of one file.
#[cfg(test)]
pub fn any(source: &str) -> Result<Parsed, String> {
    match recognise(source)?.ok_or_else(unknown_format)? {
        Content::Report(report) => Ok(report),
        Content::Allure(part) => Ok(allure::join(vec![part])),
    }
}
