//! How well one typed word matches each of many texts. Both are in lower case.

use std::str::Chars;

const MAX_WORD_CHARS: usize = 64;
const MIN_CHARS_FOR_A_TYPO: usize = 5;
/// How many of the text's letters the word may leave out, as `chkout` does of `checkout`.
const MAX_LEFT_OUT: u8 = 2;

pub struct Scores {
    /// The higher the better, and `None` for a text that does not match.
    pub of_texts: Vec<Option<u8>>,
    pub is_guess: bool,
}

/// A word that occurs anywhere as typed is taken at its word; only otherwise is it a guess.
pub fn scores(word: &str, texts: &[impl AsRef<str>]) -> Scores {
    let word: String = word.chars().take(MAX_WORD_CHARS).collect();
    let exact: Vec<_> = texts.iter().map(|text| exact_score(&word, text.as_ref())).collect();
    if exact.iter().any(Option::is_some) {
        return Scores { of_texts: exact, is_guess: false };
    }

    // One wrong digit is another case, not a slip.
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let may_slip = word.chars().count() >= MIN_CHARS_FOR_A_TYPO && !has_digit;
    let allowed = Mistakes { wrong: may_slip.into(), left_out: MAX_LEFT_OUT };
    let guesses: Vec<_> = texts.iter().map(|text| guess(&word, text.as_ref(), allowed)).collect();
    let best = guesses.iter().copied().max().flatten();
    let of_texts = guesses.into_iter().map(|score| score.filter(|_| score == best)).collect();
    Scores { of_texts, is_guess: true }
}

/// A point each for beginning the text, beginning a word and ending one.
fn exact_score(word: &str, text: &str) -> Option<u8> {
    if !text.contains(word) {
        return None;
    }
    let score = |(at, _)| {
        let begins_word = !text[..at].ends_with(char::is_alphanumeric);
        let ends_word = !text[at + word.len()..].starts_with(char::is_alphanumeric);
        u8::from(at == 0) + u8::from(begins_word) + u8::from(ends_word)
    };
    text.match_indices(word).map(score).max()
}

/// How many mistakes of each kind are still allowed.
#[derive(Clone, Copy)]
struct Mistakes {
    /// Letters of the word that the text lacks.
    wrong: u8,
    left_out: u8,
}

/// The fewer mistakes, the higher. A guess starts where one of the text's words does.
fn guess(word: &str, text: &str, allowed: Mistakes) -> Option<u8> {
    let mut first_letters = word.chars();
    let first = first_letters.next();
    let second = first_letters.next().filter(|_| allowed.wrong > 0);

    let mut best = None;
    let mut is_word_start = true;
    for (at, c) in text.char_indices() {
        let may_begin = || {
            let is_first_mistyped = second.is_some() && text[at..].chars().nth(1) == second;
            Some(c) == first || Some(c) == second || is_first_mistyped
        };
        if is_word_start && may_begin() {
            best = best.max(spare(word.chars(), text[at..].chars(), allowed));
        }
        is_word_start = !c.is_alphanumeric();
    }
    best
}

/// What is left of the allowance if the text begins with the word. A wrong letter weighs most.
fn spare(word: Chars<'_>, text: Chars<'_>, allowed: Mistakes) -> Option<u8> {
    let mut rest_of_word = word.clone();
    let Some(wanted) = rest_of_word.next() else {
        return Some(allowed.wrong * (MAX_LEFT_OUT + 1) + allowed.left_out);
    };
    let mut rest_of_text = text.clone();
    let found = rest_of_text.next();
    if found == Some(wanted) {
        return spare(rest_of_word, rest_of_text, allowed);
    }

    let skipping_text = allowed.left_out.checked_sub(1).filter(|_| found.is_some());
    let skipping_text = skipping_text
        .and_then(|left_out| spare(word, rest_of_text, Mistakes { left_out, ..allowed }));
    let skipping_word = allowed.wrong.checked_sub(1);
    skipping_text.max(
        skipping_word.and_then(|wrong| spare(rest_of_word, text, Mistakes { wrong, ..allowed })),
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_whole_word_comes_first_and_only_the_nearest_guesses_count() {
        let texts =
            ["discard it", "pay by card", "cards", "checkout", "проверка"].map(String::from);
        let scores = |word| super::scores(word, &texts).of_texts;
        assert_eq!(scores("card"), [Some(1), Some(2), Some(2), None, None]);
        for (word, meant) in [("chkout", 3), ("xheckout", 3), ("chekcout", 3), ("провекра", 4)]
        {
            let found = scores(word).into_iter().enumerate().filter(|(_, score)| score.is_some());
            assert_eq!(Vec::from_iter(found.map(|(index, _)| index)), [meant], "{word}");
        }
        assert_eq!(scores("cart"), [None; 5]);
    }
}
