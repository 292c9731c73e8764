//! How well one typed word matches each of many words. All are in lower case, without spaces.

use std::str::Chars;

use memchr::memmem;

const MAX_WORD_CHARS: usize = 64;
const MIN_CHARS_FOR_A_TYPO: usize = 5;
/// How many of the text's letters the word may leave out, as `chkout` does of `checkout`.
const MAX_LEFT_OUT: u8 = 2;

pub struct Scores {
    /// Each word that matches, by its position in the list. The higher its score, the better.
    pub of_words: Vec<(usize, u8)>,
    pub is_guess: bool,
}

/// The words lie in one text, each on a line, so that one quick pass searches them all.
#[derive(Default)]
pub struct WordList {
    lines: String,
    starts: Vec<usize>,
}

impl WordList {
    pub fn push(&mut self, word: &str) {
        self.starts.push(self.lines.len());
        self.lines.push_str(word);
        self.lines.push('\n');
    }

    /// A word that occurs anywhere as typed is meant so; only otherwise is it a guess.
    pub fn scores(&self, typed: &str) -> Scores {
        let typed: String = typed.chars().take(MAX_WORD_CHARS).collect();
        let exact = self.exact_scores(&typed);
        if exact.is_empty() {
            Scores { of_words: self.best_guesses(&typed), is_guess: true }
        } else {
            Scores { of_words: exact, is_guess: false }
        }
    }

    /// A point each for beginning the word, beginning a part of it, and ending one.
    fn exact_scores(&self, typed: &str) -> Vec<(usize, u8)> {
        let mut scores = Vec::new();
        let mut position = 0;
        for at in memmem::find_iter(self.lines.as_bytes(), typed) {
            while self.starts.get(position + 1).is_some_and(|next| *next <= at) {
                position += 1;
            }
            let begins_word = at == self.starts[position];
            let begins_part = !self.lines[..at].ends_with(char::is_alphanumeric);
            let ends_part = !self.lines[at + typed.len()..].starts_with(char::is_alphanumeric);
            let score = u8::from(begins_word) + u8::from(begins_part) + u8::from(ends_part);
            match scores.last_mut() {
                Some((last, best)) if *last == position => *best = score.max(*best),
                _ => scores.push((position, score)),
            }
        }
        scores
    }

    fn best_guesses(&self, typed: &str) -> Vec<(usize, u8)> {
        // One wrong digit is another case, not a slip.
        let has_digit = typed.contains(|letter: char| letter.is_ascii_digit());
        let may_slip = typed.chars().count() >= MIN_CHARS_FOR_A_TYPO && !has_digit;
        let allowed = Mistakes { wrong: may_slip.into(), left_out: MAX_LEFT_OUT };

        let scored = |(position, word)| Some((position, guess(typed, word, allowed)?));
        let mut guesses = Vec::from_iter(self.lines.lines().enumerate().filter_map(scored));
        let best = guesses.iter().map(|(_, score)| *score).max();
        guesses.retain(|(_, score)| Some(*score) == best);
        guesses
    }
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
        let mut list = super::WordList::default();
        for word in ["discard", "discard/card", "cards", "checkout", "проверка", "card"] {
            list.push(word);
        }
        let scores = |typed| list.scores(typed).of_words;
        assert_eq!(scores("card"), [(0, 1), (1, 2), (2, 2), (5, 3)]);
        for (typed, meant) in [("chkout", 3), ("xheckout", 3), ("chekcout", 3), ("провекра", 4)]
        {
            let found = Vec::from_iter(scores(typed).into_iter().map(|(position, _)| position));
            assert_eq!(found, [meant], "{typed}");
        }
        assert_eq!(scores("cart"), []);
    }
}
