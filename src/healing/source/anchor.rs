//! Finds an expression again after its file has been edited.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Form, Source};
use crate::base::error::{Result, refuse};
use crate::base::hash::ContentHash;
use crate::healing::locator::{Locator, Rewrite, Style, rewrite};
use crate::healing::page;

const MAX_CONTEXT_BYTES: usize = 200;
/// A line with one of these may quote what a test types, which is not stored.
const INPUT_WORDS: [&str; 4] = ["fill(", "type(", "equentially(", "expect("];

/// An expression as it is written, with its entry's `stability`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Wording {
    pub expression: String,
    pub stability: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    pub file: String,
    pub line: usize,
    pub wording: Wording,
    /// `before` and `after` are the rest of its line.
    pub before: String,
    pub after: String,
    pub form: Form,
    style: Style,
    /// These are the code beside it, and its place among the sites that have the same beside them.
    /// Neither changes when lines move, or when a locator is replaced.
    setting: ContentHash,
    place: (usize, usize),
    /// Another of those says the same, so only the place tells them apart.
    has_twin: bool,
    /// The locator is more than this expression, as where a template or a later filter adds to it.
    /// It can be repaired here, but not replaced.
    #[serde(default)]
    pub is_partial: bool,
}

fn without_strings(code: &str) -> String {
    let mut kept = String::new();
    let mut quote = None;
    let mut letters = code.chars();
    while let Some(letter) = letters.next() {
        match quote {
            Some(_) if letter == '\\' => {
                letters.next();
            }
            Some(open) if letter == open => {
                kept.extend(['…', letter]);
                quote = None;
            }
            Some(_) => {}
            None => {
                kept.push(letter);
                quote = Some(letter).filter(|letter| matches!(letter, '"' | '\'' | '`'));
            }
        }
    }
    kept
}

impl Source {
    /// Hashes the code from the line's start or the last site to the line's end or the next site.
    fn setting(&self, index: usize) -> ContentHash {
        let range = &self.sites[index].range;
        let from = index.checked_sub(1).map_or(0, |last| self.sites[last].range.end);
        let to = self.sites.get(index + 1).map_or(self.text.len(), |next| next.range.start);
        let before = self.text.get(from..range.start).and_then(|text| text.rsplit('\n').next());
        let after = self.text.get(range.end..to).and_then(|text| text.lines().next());
        let code = format!("{}§{}", before.unwrap_or_default(), after.unwrap_or_default());
        let code = without_strings(&code);
        ContentHash::of(code.replace(|c: char| c.is_whitespace() || c.is_ascii_digit(), ""))
    }

    fn sites_in(&self, setting: ContentHash) -> Vec<usize> {
        (0..self.sites.len()).filter(|&index| self.setting(index) == setting).collect()
    }

    /// Returns the text that is the expression: the site's, or that of a chain of sites from it. A
    /// checkout on another system may have other line ends.
    pub(super) fn extent(&self, index: usize, expression: &str) -> Option<Range<usize>> {
        let start = self.sites[index].range.start;
        let mut ranges = self.sites[index..].iter().take(3).map(|site| start..site.range.end);
        ranges.find(|range| self.text[range.clone()].lines().eq(expression.lines()))
    }

    fn line_of(&self, index: usize) -> usize {
        self.text[..self.sites[index].range.start].matches('\n').count() + 1
    }

    pub fn place_of(&self, index: usize) -> String {
        format!("{}:{}", self.file, self.line_of(index))
    }

    pub fn anchor(&self, index: usize) -> Anchor {
        let site = &self.sites[index];
        let setting = self.setting(index);
        let alike = self.sites_in(setting);
        let before = self.text[..site.range.start].rsplit('\n').next().unwrap_or_default();
        let after = self.text[site.range.end..].lines().next().unwrap_or_default();
        let from = before.ceil_char_boundary(before.len().saturating_sub(MAX_CONTEXT_BYTES));
        let before = &before[from..];
        let after = &after[..after.floor_char_boundary(MAX_CONTEXT_BYTES)];
        let may_quote_input =
            INPUT_WORDS.iter().any(|word| before.contains(word) || after.contains(word));
        let shown = |code: &str| if may_quote_input { without_strings(code) } else { code.into() };

        Anchor {
            file: self.file.clone(),
            line: self.line_of(index),
            wording: Wording {
                expression: self.text[site.range.clone()].into(),
                stability: site.stability.clone().map(|number| self.text[number].into()),
            },
            before: shown(before),
            after: shown(after),
            form: site.form,
            style: site.style,
            place: (alike.iter().position(|&other| other == index).unwrap_or(0), alike.len()),
            has_twin: alike
                .iter()
                .any(|&other| other != index && self.sites[other].locator == site.locator),
            setting,
            is_partial: false,
        }
    }
}

impl Anchor {
    /// Returns its position in the source's sites.
    pub fn find(&self, source: &Source) -> Result<usize> {
        let is_same = |&index: &usize| {
            source.sites[index].form == self.form
                && source.extent(index, &self.wording.expression).is_some()
        };

        let mut alike = source.sites_in(self.setting);
        let (position, count) = self.place;
        if alike.len() == count {
            alike = Vec::from_iter(alike.get(position).copied());
        } else if self.has_twin {
            alike.clear();
        } else if !alike.iter().any(is_same) {
            // The rest of its line has been edited.
            alike = (0..source.sites.len()).filter(|&at| source.line_of(at) == self.line).collect();
        }

        alike.retain(is_same);
        if alike.len() > 1 {
            alike.retain(|&index| source.line_of(index) == self.line);
        }

        match alike[..] {
            [index] => Ok(index),
            _ => refuse!(
                SourceChanged,
                "{}:{} has changed since this was suggested; nothing was written. Run the tests again",
                self.file,
                self.line
            ),
        }
    }

    /// Returns where it stands in `new`, which is `old` with this expression and maybe others
    /// reworded.
    pub fn after_rewording(&self, old: &Source, new: &Source, wording: &Wording) -> Result<Self> {
        // One expression may have become several, each searching in the last.
        let firsts = |source: &Source| -> Vec<usize> {
            let is_first = |&at: &usize| source.scopes(&source.sites[at]).next().is_none();
            (0..source.sites.len()).filter(is_first).collect()
        };
        let index = self.find(old)?;
        let old_firsts = firsts(old);
        let chain = old_firsts.iter().rposition(|&first| first <= index).unwrap_or(0);
        let from = firsts(new).get(chain).map_or(0, |first| first + index - old_firsts[chain]);
        let has_wording =
            |&at: &usize| new.text[new.sites[at].range.start..].starts_with(&wording.expression);
        let Some(at) = (from..new.sites.len()).find(has_wording) else {
            refuse!(InvalidSelector, "`{}` cannot be written in {}", wording.expression, self.file);
        };
        Ok(Self { wording: wording.clone(), ..new.anchor(at) })
    }

    /// Returns its line of code, with an expression in its place.
    pub fn line_with(&self, wording: &Wording) -> String {
        let mut after = self.after.clone();
        if let Some((old, new)) = self.wording.stability.as_ref().zip(wording.stability.as_ref())
            && let Some(at) = after.rfind("stability")
        {
            after = format!("{}{}", &after[..at], after[at..].replacen(old, new, 1));
        }
        format!("{}{}{after}", self.before, wording.expression).trim().replace('\r', "")
    }

    pub(super) fn into_partial(self) -> Self {
        Self { is_partial: true, ..self }
    }

    pub fn holds_string(&self) -> bool {
        self.form != Form::Calls
    }

    /// Says whether the expression spells each of the parts that are exchanged.
    pub fn takes(&self, rewrites: &[Rewrite]) -> bool {
        rewrite::in_code(&self.wording.expression, rewrites).is_some()
    }

    /// Returns the expression with those parts exchanged, which makes it the locator.
    pub fn repaired(&self, rewrites: &[Rewrite], locator: &Locator) -> Option<Wording> {
        let expression = rewrite::in_code(&self.wording.expression, rewrites)?;
        let stability = match &self.wording.stability {
            Some(_) if !self.is_partial => Some(page::stability(locator).to_string()),
            kept => kept.clone(),
        };
        Some(Wording { expression, stability })
    }

    /// Returns how the locator would be written in this place.
    pub fn wording_of(&self, locator: &Locator, test_id_attribute: &str) -> Wording {
        // An imported anchor could name any character.
        let quote =
            Some(self.style.quote).filter(|quote| matches!(quote, '"' | '`')).unwrap_or('\'');
        let style = Style { quote, ..self.style };
        let expression = if self.holds_string() {
            style.string(&locator.public_selector(test_id_attribute))
        } else {
            locator.calls(style)
        };
        let has_stability = self.wording.stability.is_some();
        let stability = has_stability.then(|| page::stability(locator).to_string());
        Wording { expression, stability }
    }
}
