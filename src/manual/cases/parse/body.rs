//! The title and the sections of a case file. Text that has no field is kept as a section.

use super::escape::unescape;
use super::{Fatal, Parsed, SharedSteps, data_rows, shared, steps};
use crate::base::text;
use crate::manual::cases::{Case, Finding, FindingCode, Section};
use crate::services::formats::markdown::{self, Line};

const MANY_STEPS: usize = 20;

#[derive(PartialEq)]
enum Kind {
    Preconditions,
    Steps,
    ExpectedResult,
    TestData,
    DataRows,
    Other,
}

fn kind(heading: &str) -> Kind {
    let letters: String = heading.chars().filter(|c| c.is_alphanumeric()).collect();
    let letters = letters.to_lowercase();
    match letters.strip_suffix('s').unwrap_or(&letters) {
        "precondition" => Kind::Preconditions,
        "step" | "teststep" => Kind::Steps,
        "expectedresult" => Kind::ExpectedResult,
        "testdata" => Kind::TestData,
        "datarow" | "example" => Kind::DataRows,
        _ => Kind::Other,
    }
}

struct Part<'l, 'a> {
    /// None for the text before the first section.
    heading: Option<&'a str>,
    line: usize,
    lines: &'l [Line<'a>],
}

fn parts<'l, 'a>(lines: &'l [Line<'a>]) -> impl Iterator<Item = Part<'l, 'a>> {
    let section = |line: &Line<'a>| line.heading().filter(|(level, _)| *level == 2);
    lines.chunk_by(move |_, next| section(next).is_none()).map(move |chunk| {
        let heading = section(&chunk[0]).map(|(_, heading)| heading);
        Part { heading, line: chunk[0].number, lines: &chunk[usize::from(heading.is_some())..] }
    })
}

pub fn steps_section<'l, 'a>(lines: &'l [Line<'a>]) -> Option<&'l [Line<'a>]> {
    parts(lines).find(|part| part.heading.map(kind) == Some(Kind::Steps)).map(|part| part.lines)
}

fn text_of(lines: &[Line<'_>]) -> Option<String> {
    let plain = |line: &Line<'_>| if line.is_code { line.text.into() } else { unescape(line.text) };
    text::non_blank(markdown::join(lines.iter().map(plain)))
}

fn append(field: &mut Option<String>, more: Option<String>) {
    *field = match (field.take(), more) {
        (Some(first), Some(more)) => Some(format!("{first}\n\n{more}")),
        (first, more) => first.or(more),
    };
}

fn keep(case: &mut Case, heading: &str, text: Option<String>) {
    case.other_sections.extend(text.map(|text| Section { heading: heading.into(), text }));
}

pub fn read(
    lines: &[Line<'_>],
    case: &mut Case,
    parsed: &mut Parsed,
    shared: &mut SharedSteps<'_>,
) -> Fatal<()> {
    let title = |line: &Line<'_>| match line.heading()? {
        (1, title) => Some((line.number, title.to_owned())),
        _ => None,
    };
    let Some((title_line, title)) = lines.iter().find_map(title) else {
        let finding = FindingCode::MissingTitle
            .finding("the case has no title", "add a line `# Title` under the front matter");
        return Err(finding.at(lines.first().map_or(1, |line| line.number)).about("title").into());
    };
    case.title = title;
    let lines: Vec<_> = lines.iter().filter(|line| line.number != title_line).copied().collect();

    let mut preconditions = None;
    let mut steps_line = title_line;
    let mut table_line = title_line;
    for part in parts(&lines) {
        let heading = part.heading.unwrap_or("Notes");
        match part.heading.map(kind) {
            None if case.description.is_none() => case.description = text_of(part.lines),
            Some(Kind::Preconditions) => append(&mut preconditions, text_of(part.lines)),
            Some(Kind::ExpectedResult) => append(&mut case.expected_result, text_of(part.lines)),
            Some(Kind::TestData) => append(&mut case.test_data, text_of(part.lines)),
            Some(Kind::Steps) => {
                steps_line = part.line;
                read_steps(&part, case, parsed, shared);
            }
            Some(Kind::DataRows) if case.data.is_none() => match data_rows::read(part.lines)? {
                Some((table, around)) => {
                    case.data = Some(table);
                    table_line = part.line;
                    keep(case, heading, text_of(&around));
                }
                None => keep(case, heading, text_of(part.lines)),
            },
            _ => keep(case, heading, text_of(part.lines)),
        }
    }
    case.preconditions = preconditions.or(case.preconditions.take());

    let findings = &mut parsed.findings;
    findings
        .extend(data_rows::unused_columns(case).into_iter().map(|finding| finding.at(table_line)));
    check_steps(case, steps_line, title_line, findings);
    Ok(())
}

fn check_steps(case: &Case, steps_line: usize, title_line: usize, findings: &mut Vec<Finding>) {
    if case.steps.is_empty() {
        let remedy = "add `## Steps` with lines like `1. Open the page`";
        findings.push(FindingCode::NoSteps.finding("the case has no steps", remedy).at(steps_line));
    } else if case.steps.len() > MANY_STEPS {
        let message = format!("the case has {} steps", case.steps.len());
        let remedy = format!("split it into cases of at most {MANY_STEPS}");
        findings.push(FindingCode::TooManySteps.finding(message, remedy).at(steps_line));
    }
    if case.expected_result.is_none() && case.steps.iter().all(|step| step.expected.is_none()) {
        let finding = FindingCode::MissingExpectedResult.finding(
            "the case has no expected result",
            "add `## Expected Result`, or an indented `Expected:` line under a step",
        );
        findings.push(finding.at(title_line).about("expected_result"));
    }
}

fn read_steps(
    part: &Part<'_, '_>,
    case: &mut Case,
    parsed: &mut Parsed,
    shared: &mut SharedSteps<'_>,
) {
    let list = steps::read(part.lines);
    keep(case, Section::ABOUT_STEPS, list.remarks);
    for (line, step) in list.steps {
        parsed.uses_shared_steps |= shared::reference(&step).is_some();
        match shared.expand(&step) {
            Ok(steps) => case.steps.extend(steps),
            Err(reason) => {
                let remedy = "correct the name, or the file in the case folder's _shared/";
                let finding = FindingCode::InvalidSharedSteps.finding(reason, remedy);
                parsed.findings.push(finding.at(line));
                case.steps.push(step);
            }
        }
    }
}
