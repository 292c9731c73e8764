//! Exchanges one part of a selector, in the selector itself or in the code that spells it.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{DEFAULT_TEST_ID, Locator, Step};

/// One part of a selector and what takes its place, as `.todo-list` does for `#todo-list`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rewrite {
    pub old: String,
    pub new: String,
    /// Where the selector spells `old` more than once, this counts to the one that is meant.
    pub occurrence: usize,
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '-' | '_')
}

/// Returns where `part` stands as a whole, and not inside a longer name.
fn occurrences(text: &str, part: &str) -> Vec<usize> {
    let is_whole = |&start: &usize| {
        let continues_name = |before: char| is_in_name(before) || matches!(before, '.' | '#');
        let is_joined_before =
            part.starts_with(is_in_name) && text[..start].ends_with(continues_name);
        let is_joined_after =
            part.ends_with(is_in_name) && text[start + part.len()..].starts_with(is_in_name);
        !part.is_empty() && !is_joined_before && !is_joined_after
    };
    text.match_indices(part).map(|(start, _)| start).filter(is_whole).collect()
}

/// Makes edits that do not overlap.
fn edited(text: &str, mut edits: Vec<(Range<usize>, String)>) -> Option<String> {
    edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    let mut result = text.to_owned();
    let mut untouched = text.len();
    for (range, new) in edits {
        if range.end > untouched {
            return None;
        }
        untouched = range.start;
        result.replace_range(range, &new);
    }
    Some(result)
}

/// Returns the selector with all the parts exchanged.
pub fn in_selector(selector: &str, rewrites: &[Rewrite]) -> Option<String> {
    let edit = |rewrite: &Rewrite| {
        let start = *occurrences(selector, &rewrite.old).get(rewrite.occurrence)?;
        Some((start..start + rewrite.old.len(), rewrite.new.clone()))
    };
    edited(selector, rewrites.iter().map(edit).collect::<Option<_>>()?)
}

/// Returns the code with all the parts exchanged in its strings, which may be templates.
pub fn in_code(code: &str, rewrites: &[Rewrite]) -> Option<String> {
    let quotes = enclosing_quotes(code);
    let edit = |rewrite: &Rewrite| {
        let (range, new) = rewrite.place_in(code, &quotes)?;
        let new = match (*quotes.get(range.start)?)? {
            '"' => new.replace('"', "'"),
            '\'' => new.replace('\'', "\""),
            _ => new.to_owned(),
        };
        // An imported suggestion could hold anything, and it must stay inside the string.
        let leaves_string =
            new.contains(['\\', '`', '$', '{', '}']) || new.contains(char::is_control);
        (!leaves_string).then_some((range, new))
    };
    edited(code, rewrites.iter().map(edit).collect::<Option<_>>()?)
}

/// Returns for each byte the quote of the string that it is in, unless it is interpolated there.
fn enclosing_quotes(code: &str) -> Vec<Option<char>> {
    let mut quotes = Vec::with_capacity(code.len());
    let mut open = None;
    let mut braces = 0_usize;
    let mut is_escaped = false;
    for letter in code.chars() {
        let mut inside = open.filter(|_| braces == 0);
        match letter {
            _ if is_escaped => {}
            '{' if open.is_some() => braces += 1,
            '}' => braces = braces.saturating_sub(1),
            '"' | '\'' | '`' if open.is_none() => open = Some(letter),
            _ if inside == Some(letter) => (open, inside) = (None, None),
            _ => {}
        }
        is_escaped = letter == '\\' && !is_escaped;
        quotes.extend(std::iter::repeat_n(inside, letter.len_utf8()));
    }
    quotes
}

impl Locator {
    /// Returns the rewrite that exchanges `old`, which begins at `start` in the text of a step.
    pub fn rewrite(&self, step: usize, start: usize, old: &str, new: String) -> Option<Rewrite> {
        let whole = self.selector(DEFAULT_TEST_ID);
        let rest = Self(self.0.get(step..)?.into()).selector(DEFAULT_TEST_ID);
        let engine = match self.0.get(step)? {
            Step::XPath(_) => "xpath=".len(),
            Step::TestId(_) => rest.find('"')? + 1,
            _ => 0,
        };
        let position = whole.len() - rest.len() + engine + start;
        let occurrence = occurrences(&whole, old).iter().position(|&at| at == position)?;
        Some(Rewrite { old: old.into(), new, occurrence })
    }

    pub fn rewritten(&self, rewrites: &[Rewrite]) -> Option<Self> {
        let selector = in_selector(&self.selector(DEFAULT_TEST_ID), rewrites)?;
        Some(Self::parse(&selector))
    }
}

impl Rewrite {
    /// Returns the text to replace in the code, and what replaces it.
    fn place_in(&self, code: &str, quotes: &[Option<char>]) -> Option<(Range<usize>, &str)> {
        let mut whole = occurrences(code, &self.old);
        whole.retain(|&start| quotes[start].is_some());
        let meant = if whole.len() == 1 { whole.first() } else { whole.get(self.occurrence) };
        if let Some(&start) = meant {
            return Some((start..start + self.old.len(), &self.new));
        }

        // The end that both have may be interpolated, as in `#row-${id}`, or have escaped quotes.
        let ends = self.old.char_indices().skip(1).map(|(start, _)| &self.old[start..]);
        ends.filter(|end| self.new.ends_with(end)).find_map(|end| {
            let head = &self.old[..self.old.len() - end.len()];
            let is_cut_off = |&(start, _): &(usize, &str)| {
                let rest = &code[start + head.len()..];
                quotes[start].is_some()
                    && (rest.starts_with(['$', '{', '\\'])
                        || quotes[start + head.len() - 1]
                            .is_some_and(|quote| rest.starts_with(quote)))
            };
            let [(start, _)] = Vec::from_iter(code.match_indices(head).filter(is_cut_off))[..]
            else {
                return None;
            };
            Some((start..start + head.len(), &self.new[..self.new.len() - end.len()]))
        })
    }

    /// Returns what was renamed. An attribute's new name is one change, whatever its values.
    pub fn cause(&self) -> String {
        match self.old.split_once('=').zip(self.new.split_once('=')) {
            Some(((old, value), (new, same))) if value == same && old.starts_with('[') => {
                format!("{old}] → {new}]")
            }
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Rewrite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let new = if self.new.trim().is_empty() { "nothing" } else { self.new.trim() };
        write!(f, "{} → {new}", self.old.trim())
    }
}
