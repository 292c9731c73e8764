//! Matching a clause against a phrase, in each way that it fits.
//!
//! A phrase is words with spaces between. `a|b_c` is "a" or "b c", and `?` before it makes it
//! optional. `BE` is a form of "to be", and `~` any helping words; both notice a "not". Any other
//! word in capitals is a gap, for one token or more.

use super::sentence::Token;

const HELPERS: &str = "should|must|will|shall|can|do|does|still|now|also|then";
const NEGATIONS: &str = "not|never|cannot|can't|don't|doesn't|shouldn't|won't|mustn't";
const BE: &str = "is|are|am|be|remains|remain|stays|stay|becomes|become|gets|get";
const LASTING: &str = "still|remains|remain|stays|stay";
const BE_NOT: &str = "isn't|aren't";

#[derive(Clone, Default)]
pub struct Match<'a> {
    gaps: Vec<(&'static str, &'a [Token])>,
    pub is_negated: bool,
    /// It says that nothing has changed.
    pub is_lasting: bool,
}

impl<'a> Match<'a> {
    pub fn gap(&self, name: &str) -> Option<&'a [Token]> {
        self.gaps.iter().find(|(known, _)| *known == name).map(|(_, tokens)| *tokens)
    }

    fn after_helpers(&mut self, mut tokens: &'a [Token]) -> &'a [Token] {
        loop {
            self.is_lasting |= tokens.first().is_some_and(|first| first.is_any(LASTING));
            tokens = match tokens {
                [be, able, to, rest @ ..] if be.is_any(BE) && able.is("able") && to.is("to") => {
                    rest
                }
                [be, not, able, to, rest @ ..]
                    if be.is_any(BE) && not.is("not") && able.is("able") && to.is("to") =>
                {
                    self.negated(rest)
                }
                [first, rest @ ..] if first.is_any(HELPERS) => rest,
                [first, rest @ ..] if first.is_any(NEGATIONS) => self.negated(rest),
                [no, longer, rest @ ..] if no.is("no") && longer.is("longer") => self.negated(rest),
                _ => return tokens,
            }
        }
    }

    fn negated(&mut self, rest: &'a [Token]) -> &'a [Token] {
        self.is_negated = !self.is_negated;
        rest
    }

    fn after_be(&mut self, tokens: &'a [Token]) -> Option<&'a [Token]> {
        let rest = match self.after_helpers(tokens) {
            [first, rest @ ..] if first.is_any(BE) => rest,
            [first, rest @ ..] if first.is_any(BE_NOT) => self.negated(rest),
            _ => return None,
        };
        Some(self.after_helpers(rest))
    }
}

/// "click" is also "clicks" and "clicked".
fn is_form_of(token: &Token, word: &str) -> bool {
    token.is(word)
        || (word.len() > 2
            && ["s", "es", "d", "ed"].iter().any(|end| token.is(&format!("{word}{end}"))))
}

fn after_words<'a>(words: &str, tokens: &'a [Token]) -> Option<&'a [Token]> {
    words.split('_').try_fold(tokens, |tokens, word| {
        tokens.split_first().filter(|(first, _)| is_form_of(first, word)).map(|(_, rest)| rest)
    })
}

pub fn matches<'a>(phrase: &'static str, tokens: &'a [Token]) -> Vec<Match<'a>> {
    let mut ways = vec![(Match::default(), tokens)];
    for part in phrase.split_whitespace() {
        let mut next = Vec::new();
        for (mut found, rest) in ways {
            if part == "~" {
                let rest = found.after_helpers(rest);
                next.push((found, rest));
            } else if part == "BE" {
                next.extend(found.after_be(rest).map(|rest| (found, rest)));
            } else if part.chars().all(|letter| letter.is_ascii_uppercase()) {
                next.extend((1..=rest.len()).map(|length| {
                    let mut found = found.clone();
                    found.gaps.push((part, &rest[..length]));
                    (found, &rest[length..])
                }));
            } else {
                let choices = part.trim_start_matches('?').split('|');
                let rests = choices.filter_map(|words| after_words(words, rest));
                next.extend(rests.map(|rest| (found.clone(), rest)));
                if part.starts_with('?') {
                    next.push((found, rest));
                }
            }
        }
        ways = next;
    }
    ways.into_iter().filter(|(_, rest)| rest.is_empty()).map(|(found, _)| found).collect()
}
