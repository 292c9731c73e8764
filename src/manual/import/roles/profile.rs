//! What a column's cells look like, in any language.

use std::collections::HashSet;

use lazy_regex::regex_is_match;

use crate::manual::import::numbering;
use crate::manual::import::vocabulary::{self, Word};
use crate::services::formats::html;

/// A cell shows its nature within so many bytes.
const READ_BYTES: usize = 2000;
/// Fewer values than this say nothing by being alike or different.
const ENOUGH_VALUES: usize = 4;
const LONGEST_TITLE_WORDS: f64 = 25.0;
/// In scripts without spaces, so many letters count as a word.
const LETTERS_PER_WORD: f64 = 2.0;
const THAI_LETTERS_PER_WORD: f64 = 5.0;

/// How a column of whole numbers counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Counting {
    /// Each number is higher than the last, as those of rows are.
    Rising,
    /// It counts on, and returns to 1, as the steps of several cases do.
    Restarting,
}

pub struct Profile {
    /// There is one for each sampled row, and it may be empty.
    cells: Vec<String>,
}

/// About how many words the text has.
pub fn words(text: &str) -> f64 {
    let count = |test: fn(&char) -> bool| text.chars().filter(test).count() as f64;
    let ideographs = count(|letter| ('\u{3040}'..='\u{9fff}').contains(letter));
    let thai = count(|letter| ('\u{e00}'..='\u{eff}').contains(letter));
    let spaced = text.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count();
    (spaced as f64).max(ideographs / LETTERS_PER_WORD + thai / THAI_LETTERS_PER_WORD)
}

pub fn is_verdict(value: &str) -> bool {
    vocabulary::is(Word::Verdict, value) || !value.contains(char::is_alphanumeric)
}

/// Whether it is like `TC-12`, `LOGIN_003` or `4711`.
pub fn is_id(value: &str) -> bool {
    regex_is_match!(r"^[\w#][\w.\-/#]{0,40}? ?[0-9]+[a-z]?$|^[0-9]$", value) && words(value) <= 2.0
}

fn is_date(value: &str) -> bool {
    regex_is_match!(r"^[0-9]{1,4}[-./][0-9]{1,2}[-./][0-9]{2,4}\b", value)
}

/// Whether it is a phrase, as against a word, a verdict, a date or a person's name.
pub fn is_prose(value: &str) -> bool {
    let is_capitalized = |word: &str| {
        !word.starts_with(char::is_alphabetic)
            || (word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase))
    };
    let is_name = words(value) <= 3.0 && value.split_whitespace().all(is_capitalized);
    words(value) >= 2.0 && !is_name && !is_verdict(value) && !is_date(value)
}

/// Whether it is like `user: ana`, `a@b.example` or `{"days": 7}`, or a dash for none.
fn is_data(value: &str) -> bool {
    regex_is_match!(r#"^[^.:：\n]{1,24}[:：=]\s*\S|^[{\["']|\w@\w|^https?://"#, value)
        || words(value) < 2.0
}

/// The number of items, in a cell that numbers them from the start.
fn item_count(value: &str) -> usize {
    let items = numbering::split(value).items;
    if items.len() > 1 || items.iter().any(|item| item.number == 1) { items.len() } else { 0 }
}

impl Profile {
    pub fn of<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        let readable = |cell: &str| {
            let start = &cell[..cell.floor_char_boundary(READ_BYTES)];
            if html::has_markup(start) { html::to_text(start) } else { start.into() }
        };
        Self { cells: cells.into_iter().map(readable).collect() }
    }

    /// The same column in some of its rows.
    pub fn in_rows(&self, rows: &[usize]) -> Self {
        Self { cells: rows.iter().filter_map(|row| self.cells.get(*row)).cloned().collect() }
    }

    pub fn cells(&self) -> &[String] {
        &self.cells
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    pub fn filled(&self) -> usize {
        self.values().count()
    }

    pub fn is_empty(&self) -> bool {
        self.filled() == 0
    }

    pub fn distinct(&self) -> usize {
        HashSet::<&str>::from_iter(self.values()).len()
    }

    pub fn mostly(&self, test: impl Fn(&str) -> bool) -> bool {
        self.values().filter(|value| test(value)).count() * 2 > self.filled()
    }

    fn mean(&self, measure: impl Fn(&str) -> f64) -> f64 {
        self.values().map(measure).sum::<f64>() / self.filled().max(1) as f64
    }

    pub fn mean_words(&self) -> f64 {
        self.mean(words)
    }

    pub fn mean_items(&self) -> f64 {
        self.mean(|value| item_count(value) as f64)
    }

    /// Whether a good part of the cells are numbered lists. Titles that count on are none.
    pub fn has_lists(&self) -> bool {
        let counts = Vec::from_iter(self.values().map(item_count).filter(|count| *count > 0));
        let is_repeated = counts.len() > 1 || counts.iter().any(|count| *count > 1);
        is_repeated && counts.len() * 5 >= self.filled()
    }

    pub fn is_prose(&self) -> bool {
        self.mostly(is_prose)
    }

    /// Whether it is prose that differs from case to case, as a status or an author does not.
    pub fn is_varied_prose(&self) -> bool {
        let is_varied = self.filled() < ENOUGH_VALUES || self.distinct() * 3 > self.filled();
        self.is_prose() && is_varied
    }

    /// Whether it has words that never repeat, however few and however capitalized: `Press Save`.
    pub fn has_terse_phrases(&self) -> bool {
        self.mean_words() >= 2.0
            && self.distinct() == self.filled()
            && !self.is_data()
            && !self.mostly(is_verdict)
    }

    pub fn is_data(&self) -> bool {
        self.mostly(is_data) && !self.has_lists()
    }

    pub fn has_ids(&self) -> bool {
        self.mostly(|value| is_id(value) && !is_date(value))
    }

    /// Whether it is short text that hardly repeats.
    pub fn could_be_titles(&self) -> bool {
        let is_line = |value: &str| value.contains(char::is_alphabetic) && !value.contains('\n');
        self.mostly(is_line)
            && !self.mostly(|value| is_id(value) || is_verdict(value) || is_date(value))
            && !self.has_priorities()
            && !self.has_lists()
            && self.distinct() * 10 >= self.filled() * 7
            && self.mean_words() <= LONGEST_TITLE_WORDS
    }

    /// Single words may as well name modules, unless there are enough and none repeats.
    pub fn has_clear_titles(&self) -> bool {
        let never_repeats = self.filled() >= ENOUGH_VALUES && self.distinct() == self.filled();
        self.could_be_titles() && (self.mean_words() >= 1.5 || never_repeats)
    }

    pub fn has_priorities(&self) -> bool {
        self.mostly(|value| {
            words(value) < 2.0
                && value.contains(char::is_alphabetic)
                && vocabulary::priority(value).is_some()
        })
    }

    /// Whether it has several short values, each of which names one stretch of rows.
    pub fn has_groups(&self) -> bool {
        let values = Vec::from_iter(self.values());
        let stretches = values.chunk_by(|one, next| one == next).count();
        self.mostly(|value| words(value) >= 1.0 && words(value) <= 4.0 && !is_id(value))
            && stretches == self.distinct()
            && stretches > 1
            && stretches * 3 <= self.cells.len() * 2
    }

    pub fn counting(&self) -> Option<Counting> {
        let numbers = Vec::from_iter(self.values().filter_map(numbering::step_number));
        if numbers.is_empty() || numbers.len() * 10 < self.filled() * 9 {
            return None;
        }
        if numbers.is_sorted_by(|one, next| one < next) {
            return Some(Counting::Rising);
        }
        let counts_on = numbers.is_sorted_by(|one, next| *next == one + 1 || *next == 1);
        (counts_on && numbers[0] == 1 && numbers.contains(&2)).then_some(Counting::Restarting)
    }

    /// Whether the two say much the same in most rows, as an actual and an expected result do.
    pub fn resembles(&self, other: &Self) -> bool {
        let pairs = self.cells.iter().zip(&other.cells);
        let pairs = pairs.filter(|(one, other)| !one.is_empty() && !other.is_empty());
        let likeness = |(one, other): (&String, &String)| {
            strsim::sorensen_dice(&one.to_lowercase(), &other.to_lowercase())
        };
        let likenesses = Vec::from_iter(pairs.map(likeness));
        likenesses.iter().filter(|likeness| **likeness >= 0.55).count() * 2 > likenesses.len()
    }
}
