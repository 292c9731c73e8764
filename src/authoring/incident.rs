//! What the project knows about a failure in production, and a draft case to repeat it.

use std::path::Path;

use serde::Serialize;

use super::drafts::step;
use super::journey::without_parameters;
use super::proposal::Proposal;
use crate::automated::results::coverage::{self, Recorded};
use crate::automated::results::{self, Location, Status};
use crate::base::error::{Result, refuse};
use crate::base::project::Project;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::syntax::{self, Parsed};

const MAX_FRAMES: usize = 10;
const MAX_TRACE_LINES: usize = 500;
const MAX_SIMILAR: usize = 10;
const EXECUTIONS_SEARCHED: u32 = 20;
const MAX_MESSAGE_CHARS: usize = 2000;
const MAX_STEPS: usize = 100;
/// A shorter message, such as "Error", would be found in any failure.
const MIN_TELLING_CHARS: usize = 12;

pub struct Incident {
    pub id: String,
    pub message: String,
    pub stack_trace: String,
    /// The page or endpoint at which it happened.
    pub place: Option<String>,
    /// What the user had done, if that is known.
    pub steps: Vec<String>,
}

/// A frame of the stack trace that is in one of the project's files, as that file is now.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Frame {
    pub file: String,
    pub line: Option<u32>,
    pub function: Option<String>,
    pub code: Option<String>,
    /// It is `None` where the recorded coverage does not have the line, or is older than the file.
    pub covered: Option<bool>,
    pub last_commit: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct SimilarFailure {
    pub test: String,
    pub build: Option<String>,
    pub message: Option<String>,
    pub because: &'static str,
}

/// The one source file whose path ends as the frame's does. A server keeps it in another folder.
fn own_file<'a>(sources: &'a [String], frame: &str) -> Option<&'a String> {
    let frame = frame.replace('\\', "/");
    let whole = sources.iter().filter(|own| Path::new(&frame).ends_with(own));
    whole.max_by_key(|own| own.len()).or_else(|| {
        let mut longer = sources.iter().filter(|own| Path::new(own).ends_with(&frame));
        longer.next().filter(|_| longer.next().is_none())
    })
}

fn last_commit(project: &Project, file: &str) -> Option<String> {
    let format = "--format=%h %as %s";
    project.git(&["--literal-pathspecs", "log", "-1", "--no-show-signature", format, "--", file])
}

fn frame(project: &Project, recorded: Option<&Recorded>, file: &str, line: Option<u32>) -> Frame {
    let parsed = Parsed::read(project, Path::new(file)).ok();
    let place = parsed.as_ref().zip(line);
    let function = place.and_then(|(parsed, line)| {
        let mut functions = parsed.functions().into_iter();
        functions.rfind(|function| function.lines.contains(&line)).map(|inner| inner.name.into())
    });
    let code =
        place.and_then(|(parsed, line)| parsed.text.lines().nth(line.checked_sub(1)? as usize));

    let current =
        recorded.filter(|recorded| !coverage::is_edited_since(project, file, recorded.at));
    let hits = current.and_then(|recorded| recorded.coverage.files.get(file));
    Frame {
        file: file.into(),
        line,
        function,
        code: code.map(|code| text::shortened(code.trim(), 200)),
        covered: hits.zip(line).and_then(|(hits, line)| hits.lines.get(&line).copied()),
        last_commit: last_commit(project, file),
    }
}

/// Numbers and ids differ between two occurrences of one failure.
fn without_numbers(message: &str) -> String {
    lazy_regex::regex!(r"\w*\d\w*").replace_all(&text::one_line(message), "#").to_lowercase()
}

impl Incident {
    pub fn check(&self) -> Result<()> {
        if self.id.trim().is_empty() || self.message.trim().is_empty() {
            refuse!(InvalidParams, "an incident needs an id and a message");
        }
        if self.steps.len() > MAX_STEPS {
            refuse!(LimitExceeded, "an incident has at most {MAX_STEPS} steps; give the last ones");
        }
        Ok(())
    }

    /// The frames that are in the project's files, in the order of the trace.
    pub fn frames(&self, ws: &Workspace) -> Result<Vec<Frame>> {
        let project = ws.project();
        let sources = syntax::files_in(project.root());
        let sources = Vec::from_iter(sources.iter().map(|file| project.relative(file)));
        let recorded = coverage::recorded(ws, None)?;

        let places = self.stack_trace.lines().take(MAX_TRACE_LINES).filter_map(Location::find);
        let own = places.filter_map(|place| Some((own_file(&sources, &place.file)?, place.line)));
        let frames = own.map(|(file, line)| frame(project, recorded.as_ref(), file, line));
        Ok(frames.take(MAX_FRAMES).collect())
    }

    /// The automated tests that have lately failed with its message, or on one of its lines.
    pub fn similar_failures(
        &self,
        ws: &Workspace,
        frames: &[Frame],
    ) -> Result<Vec<SimilarFailure>> {
        let message = without_numbers(&self.message);
        let is_a_frame = |place: &Location| {
            frames.iter().any(|frame| {
                frame.line == place.line && Path::new(&place.file).ends_with(&frame.file)
            })
        };

        let mut similar = Vec::<SimilarFailure>::new();
        for about in results::recent(ws, EXECUTIONS_SEARCHED)? {
            let tests = results::find(ws, Some(&about.id.to_string()))?.tests;
            for test in tests.into_iter().filter(|test| test.last.status == Status::Failed) {
                let said = without_numbers(test.last.message.as_deref().unwrap_or_default());
                let because = if message.len() >= MIN_TELLING_CHARS && said.contains(&message) {
                    "it failed with the same message"
                } else if test.last.location.as_ref().is_some_and(is_a_frame) {
                    "it failed on the same line"
                } else {
                    continue;
                };
                let name = results::full_name(&test.suite, &test.name);
                if similar.len() < MAX_SIMILAR && similar.iter().all(|known| known.test != name) {
                    let build = about.origin.build.clone();
                    let message = test.last.message.map(|words| text::shortened(&words, 300));
                    similar.push(SimilarFailure { test: name, build, message, because });
                }
            }
        }
        Ok(similar)
    }

    pub fn draft(&self, frames: &[Frame]) -> Proposal {
        let message = text::shortened(&text::one_line(&self.message), MAX_MESSAGE_CHARS);
        let page = self.place.as_deref().map(without_parameters);
        let mut actions = Vec::from_iter(page.map(|page| format!("Open {page}")));
        actions.extend(self.steps.iter().map(|action| text::one_line(action)));
        actions.retain(|action| !action.trim().is_empty());
        if self.steps.is_empty() {
            let code = frames.first().map(|Frame { file, function, .. }| match function {
                Some(function) => format!(", which reaches `{function}` in `{file}`"),
                None => format!(", which reaches `{file}`"),
            });
            actions.push(format!("Do what the user was doing{}", code.unwrap_or_default()));
        }
        Proposal {
            title: format!("{}: {message}", self.id.trim()),
            steps: actions.into_iter().map(step).collect(),
            expected_result: Some(format!("It works, and this does not happen: {message}")),
            priority: Some("high".into()),
            tags: vec!["incident".into()],
            ..Proposal::default()
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_frame_is_a_file_only_if_its_path_says_which() {
        let sources = ["cart.js", "src/cart.js", "a/Pay.java", "b/Pay.java", "b/Tax.java"];
        let sources = sources.map(String::from);
        let own = |frame| super::own_file(&sources, frame).map(String::as_str);
        assert_eq!(own(r"C:\srv\src\cart.js"), Some("src/cart.js"));
        assert_eq!(own("Tax.java"), Some("b/Tax.java"));
        assert_eq!((own("Pay.java"), own("/srv/mycart.js")), (None, None));
    }
}
