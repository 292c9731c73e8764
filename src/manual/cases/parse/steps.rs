//! A list of steps, with their sub-bullets, continuation lines and expectations.

use super::escape::unescape;
use crate::base::text;
use crate::manual::cases::Step;
use crate::services::formats::markdown::{self, Line};

#[derive(Default)]
pub struct StepList {
    /// Each with the line on which it starts.
    pub steps: Vec<(usize, Step)>,
    /// Text in the list that belongs to no step.
    pub remarks: Option<String>,
}

/// The text after `1.` or `1)`.
pub fn numbered(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let item = rest.strip_prefix(['.', ')']).filter(|_| rest.len() < text.len())?;
    // `1.Open` is a step, and `1.5 kg` is not.
    (!item.starts_with(|c: char| c.is_ascii_digit())).then(|| item.trim_start())
}

pub fn bulleted(text: &str) -> Option<&str> {
    let item = text.trim_start().strip_prefix(['-', '*', '+'])?;
    item.starts_with(char::is_whitespace).then(|| item.trim_start())
}

/// The text after `Expected:`, which may be a bullet or bold.
pub fn expectation(text: &str) -> Option<&str> {
    let (label, rest) = bulleted(text).unwrap_or(text).trim_start().split_once(':')?;
    let name = label.trim_matches(['*', '_']);
    let is_label =
        ["expected", "expected result"].iter().any(|label| name.eq_ignore_ascii_case(label));
    let opening = &label[..label.len() - label.trim_start_matches(['*', '_']).len()];
    is_label.then(|| rest.strip_prefix(opening).unwrap_or(rest).trim_start())
}

#[derive(Default)]
struct Draft {
    line: usize,
    /// The column at which the step's text starts.
    margin: usize,
    action: Vec<String>,
    expected: Vec<String>,
}

impl Draft {
    fn add(&mut self, line: &Line<'_>) {
        let dedented = dedent(line, self.margin);
        match expectation(line.text).filter(|_| !line.is_code) {
            Some(expected) => self.expected.push(expected.into()),
            None if self.expected.is_empty() => self.action.push(dedented),
            None => self.expected.push(dedented),
        }
    }

    fn finish(self) -> (usize, Step) {
        let expected = text::non_blank(markdown::join(self.expected));
        (self.line, Step { action: markdown::join(self.action), expected, shared: None })
    }
}

fn dedent(line: &Line<'_>, margin: usize) -> String {
    let kept = " ".repeat(line.indent().saturating_sub(margin));
    let text = kept + line.text.trim_start_matches([' ', '\t']);
    if line.is_code { text } else { unescape(&text) }
}

pub fn read(lines: &[Line<'_>]) -> StepList {
    let shallowest = |marker: fn(&str) -> Option<&str>| {
        let items = lines.iter().filter(|line| !line.is_code && marker(line.text).is_some());
        items.map(Line::indent).min().map(|indent| (marker, indent))
    };
    // Bullets are the steps only where nothing is numbered at their depth.
    let list = [shallowest(numbered), shallowest(bulleted)].into_iter().flatten();
    let list = list.min_by_key(|(_, indent)| indent / 2);
    let item = |line: &Line<'_>| {
        let (marker, indent) = list?;
        let is_item = !line.is_code && line.indent() <= indent + 1;
        let text = marker(line.text).filter(|_| is_item && expectation(line.text).is_none())?;
        Some((line.indent() + line.text.trim_start().len() - text.len(), text.to_owned()))
    };

    let mut drafts: Vec<Draft> = Vec::new();
    let mut remarks = Vec::new();
    let mut is_in_step = false;
    for line in lines {
        if let Some((margin, text)) = item(line) {
            drafts.push(Draft { line: line.number, margin, action: vec![text], expected: vec![] });
            is_in_step = true;
            continue;
        }
        is_in_step &= line.heading().is_none();
        match drafts.last_mut().filter(|_| is_in_step) {
            Some(draft) => draft.add(line),
            None => remarks.push(line.text),
        }
    }
    let steps = drafts.into_iter().map(Draft::finish);
    StepList {
        steps: steps.filter(|(_, step)| *step != Step::default()).collect(),
        remarks: text::non_blank(markdown::join(remarks)),
    }
}
