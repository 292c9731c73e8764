//! Compares what elements say, and how code names them, without knowing any language.

use std::collections::BTreeSet;

use lazy_regex::regex;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// This stands where the runtime has removed a typed value.
pub const MASK: char = '\u{2588}';

fn is_letter(letter: char) -> bool {
    letter.is_alphabetic() || is_combining_mark(letter) || letter == MASK
}

/// Says whether a text has a word in it, and not only numbers and signs.
pub fn is_worded(text: &str) -> bool {
    text.contains(|letter: char| letter.is_alphabetic() || letter == MASK)
}

pub fn has_number(text: &str) -> bool {
    text.contains(char::is_numeric)
}

/// A text without its case, spacing and punctuation.
#[derive(PartialEq, Eq)]
struct Gist {
    /// These are the letters, and the numbers with their signs and separators.
    said: String,
    /// These are the arrows, ticks and emoji.
    symbols: String,
}

impl Gist {
    fn of(text: &str) -> Self {
        let is_unseen = |letter: &char| {
            letter.is_whitespace()
                || matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2066}'..='\u{2069}' | '\u{fe0f}')
        };
        let lowered = text.nfkc().flat_map(char::to_lowercase);
        let letters = Vec::from_iter(lowered.filter(|letter| !is_unseen(letter)));
        let is_digit = |at: usize| letters.get(at).is_some_and(|letter| letter.is_numeric());

        let mut gist = Self { said: String::new(), symbols: String::new() };
        for (at, &letter) in letters.iter().enumerate() {
            let follows_digit = at > 0 && is_digit(at - 1);
            let is_punctuation = is_punctuation(letter);
            let belongs_to_number = if is_punctuation {
                is_digit(at + 1) && (follows_digit || letter == '-')
            } else {
                is_digit(at + 1) || follows_digit
            };
            if is_letter(letter) || letter.is_numeric() || belongs_to_number {
                gist.said.push(letter);
            } else if !is_punctuation {
                gist.symbols.push(letter);
            }
        }
        gist
    }
}

fn is_punctuation(letter: char) -> bool {
    ".,:;!?'\"()[]*-_/¡¿«»،؛؟।".contains(letter)
        || matches!(letter, '\u{2010}'..='\u{201f}' | '\u{3001}'..='\u{3011}')
}

/// Says whether two texts differ at most in case, spacing, punctuation, and a symbol that only one
/// of them is decorated with.
pub fn says_the_same(old: &str, new: &str) -> bool {
    let was = Gist::of(old);
    let is = Gist::of(new);
    if was.said.is_empty() || is.said.is_empty() {
        return old.trim() == new.trim();
    }
    was.said == is.said
        && (was.symbols == is.symbols || was.symbols.is_empty() || is.symbols.is_empty())
}

/// Says whether two texts are the same but for their numbers.
pub fn has_same_form(old: &str, new: &str) -> bool {
    let form = |text: &str| regex!(r"\d+([.,:/ -]\d+)*").replace_all(text, "0").into_owned();
    says_the_same(&form(old), &form(new))
}

/// Says whether a text holds another, whatever their case, spacing and punctuation.
pub fn mentions(text: &str, part: &str) -> bool {
    let part_said = Gist::of(part).said;
    if part_said.is_empty() {
        text.contains(part.trim())
    } else {
        Gist::of(text).said.contains(&part_said)
    }
}

/// Splits a name from the code, such as `todoList` or `todo-list`, and leaves out hashes.
pub fn code_words(name: &str) -> Vec<String> {
    let is_hash = |piece: &&str| regex!(r"\d[A-Za-z]").is_match(piece) && piece.len() > 3;
    let pieces =
        name.split(|letter: char| !letter.is_alphanumeric()).filter(|piece| !is_hash(piece));
    let word = regex!(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[^\W\d_A-Za-z]+");
    pieces
        .flat_map(|piece| word.find_iter(piece))
        .map(|word| word.as_str().to_lowercase())
        .collect()
}

/// Says whether a name from the code has gained a word that reverses it, as `no-results` has.
pub fn is_negated(old: &str, new: &str) -> bool {
    let is_negation = |word: &String| matches!(word.as_str(), "no" | "not" | "non" | "un" | "off");
    code_words(new).iter().any(is_negation) != code_words(old).iter().any(is_negation)
}

/// Says whether one name from the code has all the words of the other, as `app-header` has those of
/// `header`.
pub fn is_extended(old: &str, new: &str) -> bool {
    let was = BTreeSet::from_iter(code_words(old));
    let is = BTreeSet::from_iter(code_words(new));
    let is_number = |word: &String| has_number(word);
    let has_same_numbers = !was.symmetric_difference(&is).any(is_number);
    let is_part = was.is_subset(&is) || (is.is_subset(&was) && 2 * is.len() >= was.len());
    !was.is_empty() && !is.is_empty() && is_part && has_same_numbers && !is_negated(old, new)
}

/// Says whether two names from the code differ only in how their words are joined.
pub fn is_respelt(old: &str, new: &str) -> bool {
    let was = code_words(old).concat();
    !was.is_empty() && was == code_words(new).concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_spacing_and_decoration_say_nothing_in_any_script() {
        for (old, new) in [
            ("Log out", "LOGOUT"),
            ("Weiter", "Weiter →"),
            ("E-mail :", "Email *"),
            ("СОХРАНИТЬ", "Сохранить…"),
            ("ｶｰﾄ（２）", "カート (2)"),
            ("\u{200f}حفظ", "حفظ"),
            ("Cafe\u{301}", "Café"),
        ] {
            assert!(says_the_same(old, new), "{old}");
        }
    }

    #[test]
    fn a_letter_a_mark_a_sign_or_a_currency_says_something() {
        for (old, new) in [
            ("ログイン", "ログアウト"),
            ("Войти", "Выйти"),
            ("ไม่", "ไม้"),
            ("10.00", "1000"),
            ("Saldo 10", "Saldo -10"),
            ("$10", "€10"),
            ("✓ Bezahlt", "✗ Bezahlt"),
            ("+", "-"),
            ("Save", ""),
        ] {
            assert!(!says_the_same(old, new), "{old}");
        }
    }
}
