//! A backslash keeps a line of users' text from being read as structure.

use super::steps;
use crate::services::formats::markdown;

fn is_structure(text: &str) -> bool {
    let text = text.trim_start_matches('\\');
    text.starts_with('#') || markdown::fence(text).is_some() || steps::expectation(text).is_some()
}

fn split_indent(line: &str) -> (&str, &str) {
    line.split_at(line.len() - line.trim_start().len())
}

pub fn escape(line: &str) -> String {
    let (indent, text) = split_indent(line);
    format!("{indent}{}{text}", if is_structure(text) { "\\" } else { "" })
}

pub fn unescape(line: &str) -> String {
    let (indent, text) = split_indent(line);
    let plain = text.strip_prefix('\\').filter(|plain| is_structure(plain));
    format!("{indent}{}", plain.unwrap_or(text))
}
