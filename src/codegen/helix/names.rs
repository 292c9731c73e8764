//! People's words as names and strings in TypeScript.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::healing::Style;

const MAX_WORDS: usize = 8;
const MAX_WORD_LETTERS: usize = 24;

/// Unicode calls these letters or marks, but they only draw: 🅿, the keycap of 1️⃣, and the
/// selectors that colour an emoji. None is part of a word, and most can be in no identifier.
fn is_decoration(letter: char) -> bool {
    matches!(
        letter,
        '\u{488}'..='\u{489}'
            | '\u{1abe}'
            | '\u{20d0}'..='\u{20ff}'
            | '\u{2e2f}'
            | '\u{a670}'..='\u{a672}'
            | '\u{fe00}'..='\u{fe0f}'
            | '\u{1f100}'..='\u{1f1ff}'
            | '\u{e0100}'..='\u{e01ef}'
    )
}

/// The words in lower case and without accents. `payNow`, `pay-now` and `Pay now!` have the same.
pub fn words(text: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut previous = ' ';
    for letter in text.nfkd() {
        let is_mark = is_combining_mark(letter);
        let is_begun = words.last().is_some_and(|word| !word.is_empty());
        if is_mark && (previous.is_ascii() || !is_begun || is_decoration(letter)) {
            continue;
        }
        let is_part = (letter.is_alphabetic() || letter.is_ascii_digit() || is_mark)
            && !is_decoration(letter);
        if !is_part || (letter.is_uppercase() && previous.is_lowercase()) {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| is_part) {
            word.extend(letter.to_lowercase());
        }
        previous = letter;
    }
    words.iter().filter(|word| !word.is_empty()).map(|word| word.nfc().collect()).collect()
}

fn short_words(text: &str) -> impl Iterator<Item = String> {
    words(text)
        .into_iter()
        .take(MAX_WORDS)
        .map(|word| word.chars().take(MAX_WORD_LETTERS).collect())
}

/// Makes a name like `pay-now`. Every kind of name is empty if the text has no letter or digit.
pub fn kebab(text: &str) -> String {
    Vec::from_iter(short_words(text)).join("-")
}

/// Makes a name like `PayNow`.
pub fn pascal(text: &str) -> String {
    identifier(short_words(text).map(capitalized).collect())
}

/// Makes a name like `payNow`.
pub fn camel(text: &str) -> String {
    let mut words = short_words(text);
    identifier(words.next().into_iter().chain(words.map(capitalized)).collect())
}

fn capitalized(word: String) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn identifier(name: String) -> String {
    if name.starts_with(|first: char| first.is_ascii_digit()) { format!("_{name}") } else { name }
}

/// The name, or else the first of `name2`, `name3`, … that is free.
pub fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}{number}"));
    std::iter::once(name.to_owned())
        .chain(numbered)
        .find(|candidate| !is_taken(candidate))
        .unwrap_or_default()
}

/// A literal whose value is the text.
pub fn string(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    Style { quote, ..Style::default() }.string(text)
}
