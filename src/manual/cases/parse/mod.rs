//! From the text of a file to a case.

mod body;
mod data_rows;
pub mod escape;
mod front_matter;
mod shared;
pub mod steps;
pub mod table;
#[cfg(test)]
mod tests;

pub use self::front_matter::KEYS as FRONT_MATTER_KEYS;
pub use self::shared::SharedSteps;
use super::finding::{Finding, FindingCode};
use super::model::Case;
use crate::services::formats::markdown;

/// The finding that keeps a file from becoming a case.
type Fatal<T> = Result<T, Box<Finding>>;

#[derive(Debug, Default)]
pub struct Parsed {
    /// Without one, `findings` has the reason and nothing else.
    pub case: Option<Case>,
    pub findings: Vec<Finding>,
    pub id_line: Option<usize>,
    pub depends_on_line: Option<usize>,
    pub uses_shared_steps: bool,
}

pub fn parse(source: &str, suite: &str, path: &str, shared: &mut SharedSteps<'_>) -> Parsed {
    let mut parsed = Parsed::default();
    let mut case = Case { path: path.into(), ..Case::default() };
    case.key.suite = suite.into();
    let outcome = fill(source, &mut case, &mut parsed, shared);
    if let Err(reason) = &outcome {
        parsed.findings = vec![(**reason).clone()];
    }
    let id = Some(case.key.id.as_str()).filter(|id| !id.is_empty());
    parsed.findings =
        parsed.findings.into_iter().map(|finding| finding.in_file(suite, path, id)).collect();
    parsed.case = outcome.ok().map(|()| case);
    parsed
}

fn fill(
    source: &str,
    case: &mut Case,
    parsed: &mut Parsed,
    shared: &mut SharedSteps<'_>,
) -> Fatal<()> {
    if let Some(conflict) = super::conflicts::finding(source) {
        return Err(conflict.into());
    }
    let mut lines = markdown::lines(source);
    let Some((front, body)) = markdown::split_front_matter(&mut lines) else {
        let finding = FindingCode::MissingFrontmatter.finding(
            "the file has no front matter between two `---` lines",
            "start it with the lines `---`, `id: TC-001` and `---`",
        );
        return Err(finding.at(1).into());
    };
    front_matter::read(front, case, parsed)?;
    markdown::mark_code(body);
    body::read(body, case, parsed, shared)
}
