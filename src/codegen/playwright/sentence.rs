//! A step's text as words and values.

use std::ops::Range;

use crate::codegen::helix::expression;

const QUOTES: [(char, char); 5] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’'), ('«', '»')];
const PUNCTUATION: [char; 4] = [',', '.', ':', ';'];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Word,
    Quoted,
    /// A value from an outline's examples, with no quotes around it.
    Cell,
    DocString,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Token {
    /// The text, without its quotes.
    pub text: String,
    pub form: Form,
    /// Where it is in the sentence, with its quotes.
    pub span: Range<usize>,
}

impl Token {
    pub fn is(&self, word: &str) -> bool {
        self.form == Form::Word && self.text.replace('’', "'").eq_ignore_ascii_case(word)
    }

    pub fn is_any(&self, words: &str) -> bool {
        words.split('|').any(|word| self.is(word))
    }

    /// Whether it is like `SPRING10`, `€4.50` or `ann@example.com`, and no word of the language.
    pub fn is_data(&self) -> bool {
        self.form != Form::Word || self.text.contains(|c: char| c.is_numeric() || "@/".contains(c))
    }
}

/// A step as Cucumber matches it: an outline's placeholders are filled.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sentence {
    pub text: String,
    cells: Vec<Range<usize>>,
}

impl Sentence {
    pub fn new(template: &str, columns: &[String], row: &[String]) -> Self {
        let mut pieces = template.split('<');
        let mut sentence =
            Self { text: pieces.next().unwrap_or_default().into(), cells: Vec::new() };
        for piece in pieces {
            let known = piece.split_once('>').and_then(|(name, rest)| {
                Some((row.get(columns.iter().position(|column| column == name)?)?, rest))
            });
            match known {
                Some((cell, rest)) => {
                    sentence.cells.push(sentence.text.len()..sentence.text.len() + cell.len());
                    sentence.text.extend([cell, rest]);
                }
                None => sentence.text.extend(["<", piece]),
            }
        }
        sentence
    }

    /// The sentence as if the cells that are only words had been written in it, which suits
    /// `the button is <state>`.
    pub fn as_prose(&self) -> Option<Self> {
        let is_prose = |cell: &Range<usize>| {
            !cell.is_empty()
                && self.text[cell.clone()].chars().all(|c| c.is_alphabetic() || c == ' ')
        };
        let cells = Vec::from_iter(self.cells.iter().filter(|cell| !is_prose(cell)).cloned());
        (cells.len() < self.cells.len()).then(|| Self { text: self.text.clone(), cells })
    }

    /// The letters from `start` on that no cell has put there.
    fn own_letters(&self, start: usize) -> impl Iterator<Item = (usize, char)> {
        let letters =
            self.text[start..].char_indices().map(move |(at, letter)| (start + at, letter));
        letters.filter(|(at, _)| !self.cells.iter().any(|cell| cell.contains(at)))
    }

    fn quoted_at(&self, start: usize) -> Option<Token> {
        let mut letters = self.own_letters(start);
        let (_, first) = letters.next().filter(|(at, _)| *at == start)?;
        let (open, close) = QUOTES.into_iter().find(|(open, _)| *open == first)?;
        while let Some((at, letter)) = letters.next() {
            let end = at + letter.len_utf8();
            if letter == '\\' {
                letters.next();
            } else if letter == close && !self.text[end..].starts_with(char::is_alphanumeric) {
                let inside = || self.text[start + open.len_utf8()..at].into();
                let text = expression::unquoted(&self.text[start..end]).unwrap_or_else(inside);
                return Some(Token { text, form: Form::Quoted, span: start..end });
            }
        }
        None
    }

    fn word_at(&self, start: usize) -> Token {
        let space = self.own_letters(start).find(|(_, letter)| letter.is_whitespace());
        let mut end = space.map_or(self.text.len(), |(at, _)| at);
        let cell = self.cells.iter().rfind(|cell| start <= cell.start && cell.end <= end);
        let least = cell.map_or(start + 1, |cell| cell.end);
        end = least.max(start + self.text[start..end].trim_end_matches(PUNCTUATION).len());
        let form = if cell.is_some() { Form::Cell } else { Form::Word };
        Token { text: self.text[start..end].into(), form, span: start..end }
    }

    /// A comma is a token, and the punctuation at the end is none.
    pub fn tokens(&self) -> Vec<Token> {
        let mut tokens = Vec::<Token>::new();
        let mut at = 0;
        while at <= self.text.len() {
            let is_new_cell = self.cells.iter().any(|cell| cell.start == at)
                && tokens.last().is_none_or(|last| last.span.end < at);
            let letter = self.text[at..].chars().next().unwrap_or(' ');
            if letter.is_whitespace() && !is_new_cell {
                at += letter.len_utf8();
                continue;
            }
            let token = self.quoted_at(at).unwrap_or_else(|| self.word_at(at));
            at = token.span.end;
            tokens.push(token);
        }

        tokens.retain(|token| !token.is_any(":|;"));
        while tokens.pop_if(|last| last.is_any(",|.")).is_some() {}
        tokens
    }
}
