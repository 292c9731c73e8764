//! The many ways to write a heading or a step, rewritten as the plain one, line for line.

use super::parts::case_heading;
use crate::manual::cases::steps;
use crate::manual::import::numbering;
use crate::manual::import::vocabulary::{self, Field};
use crate::services::formats::markdown::{self, Line};

/// Below every real heading.
const IMPLIED: &str = "######";

fn field_of(line: &str) -> Option<Field> {
    vocabulary::labelled(line).map(|(_, meaning, _)| meaning.field)
}

/// `### Step 2: Pay`, `**Step 2:** Pay` or `**When** I pay`.
fn as_step(line: &Line<'_>) -> Option<String> {
    let plain = line.heading().map_or(line.text, |(_, heading)| heading).replacen("**", "", 2);
    if line.text.starts_with("**") && numbering::is_gherkin(&plain) && field_of(line.text).is_none()
    {
        return Some(format!("1. {plain}"));
    }
    let (number, text) =
        numbering::marker(&plain).filter(|_| plain.starts_with(char::is_alphabetic))?;
    Some(format!("{number}. {text}"))
}

/// `##Login`, or a line over `===` or `---`.
fn as_heading(
    line: &Line<'_>,
    before: Option<&Line<'_>>,
    next: Option<&Line<'_>>,
) -> Option<String> {
    let bare = line.text.trim_start_matches('#');
    let marks = &line.text[..line.text.len() - bare.len()];
    if !marks.is_empty() {
        let is_tight =
            bare.starts_with(char::is_alphabetic) || (marks.len() > 1 && !bare.starts_with(' '));
        return is_tight.then(|| format!("{marks} {bare}"));
    }
    let stands_alone =
        before.is_none_or(Line::is_blank) && line.text.starts_with(char::is_alphabetic);
    let rule =
        next.filter(|next| stands_alone && next.text.len() >= 3 && field_of(line.text).is_none())?;
    let mut levels = [('=', "#"), ('-', "##")].into_iter();
    let (_, marks) = levels.find(|(mark, _)| rule.text.chars().all(|c| c == *mark))?;
    Some(format!("{marks} {}", line.text))
}

/// A bold or bare line such as `Test Case 2: Pay`.
fn names_a_case(line: &Line<'_>, before: Option<&Line<'_>>) -> bool {
    let is_bold = line.text.starts_with("**") && line.text.ends_with("**");
    let starts_a_block =
        before.is_none_or(Line::is_blank) && line.text.starts_with(char::is_alphabetic);
    let label = line.text.split([':', '：']).next().unwrap_or_default();
    let is_short = line.text.contains(": ") || line.text.split(' ').count() <= 3;
    (is_bold || (starts_a_block && is_short))
        && label.contains(|c: char| c.is_ascii_digit())
        && case_heading(line.text).is_some()
}

pub fn plain(lines: &[Line<'_>]) -> Vec<String> {
    let has_case_headings =
        lines.iter().filter_map(Line::heading).any(|(_, h)| case_heading(h).is_some());
    let mut plain: Vec<String> = Vec::with_capacity(lines.len());
    // Set inside a list item that is a case, whose lines lose their indentation.
    let mut margin = None;
    let mut is_underlined = false;
    for (index, line) in lines.iter().enumerate() {
        let before = lines[..index].last();
        let rest = &lines[index + 1..];
        margin = margin.filter(|_| line.is_blank() || line.indent() > 0);
        let under = || rest.iter().take_while(|next| next.is_blank() || next.indent() > 0);
        let item = steps::numbered(line.text).or(steps::bulleted(line.text));
        plain.push(if std::mem::take(&mut is_underlined) {
            String::new()
        } else if let Some(margin) = margin {
            " ".repeat(line.indent().saturating_sub(margin)) + line.text.trim_start()
        } else if line.is_code || line.indent() > 0 {
            line.text.into()
        } else if let Some(step) = as_step(line) {
            step
        } else if let Some(heading) = as_heading(line, before, rest.first()) {
            is_underlined = !line.text.starts_with('#');
            heading
        } else if let Some(item) = item
            && let Some(steps) = under().find(|next| field_of(next.text) == Some(Field::Steps))
        {
            margin = Some(steps.indent());
            format!("{IMPLIED} {}", item.trim_start_matches("[ ]").replace("**", "").trim())
        } else if !has_case_headings && names_a_case(line, before) {
            format!("{IMPLIED} {}", line.text.replace("**", ""))
        } else {
            line.text.into()
        });
    }
    plain
}

/// The rewritten texts as lines, with their numbers in the file.
pub fn renumbered<'a>(texts: &'a [String], originals: &[Line<'_>]) -> Vec<Line<'a>> {
    let line = |(text, original): (&'a String, &Line<'_>)| Line {
        number: original.number,
        text,
        is_code: false,
    };
    let mut lines: Vec<_> = texts.iter().zip(originals).map(line).collect();
    markdown::mark_code(&mut lines);
    lines
}
