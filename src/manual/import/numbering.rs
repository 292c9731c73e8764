//! Numbered items in one piece of text: on lines of their own, or running on.

use unicode_normalization::UnicodeNormalization;

use crate::manual::cases::steps;
use crate::services::formats::markdown::{self, Line};

const STEP_WORDS: [&str; 9] =
    ["step", "paso", "passo", "étape", "schritt", "шаг", "步骤", "bước", "b"];

#[derive(Debug, Default, PartialEq)]
pub struct Numbered {
    /// What comes before the first item.
    pub preamble: String,
    pub items: Vec<(usize, String)>,
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit() || ('０'..='９').contains(&c)
}

/// The number of `1.`, `1)`, `(1)`, `1、`, `1-`, `①` or `Step 1:`, and the text after it.
pub fn marker(text: &str) -> Option<(usize, &str)> {
    let number = |digits: &str| {
        String::from_iter(digits.nfkc()).parse().ok().filter(|number| *number < 1000)
    };
    if let Some(rest) = text.strip_prefix(|c| ('①'..='⑳').contains(&c)) {
        return Some((number(&text[..text.len() - rest.len()])?, rest.trim_start()));
    }
    let word: String = text.chars().take(8).take_while(|c| c.is_alphabetic()).collect();
    let has_word = STEP_WORDS.contains(&&*word.to_lowercase());
    let text = if has_word {
        text[word.len()..].trim_start()
    } else {
        text.trim_start_matches(['(', '（'])
    };
    let rest = text.trim_start_matches(is_digit);
    // `1.5 kg`, `10:30` and `3-digit` are no items.
    let item = (rest.strip_prefix(['.', '．', ':']).filter(|rest| !rest.starts_with(is_digit)))
        .or_else(|| rest.strip_prefix([')', '）', '、', '：']))
        .or_else(|| rest.strip_prefix(" - "))
        .or_else(|| {
            rest.strip_prefix('-')
                .filter(|rest| rest.starts_with(|c: char| c == ' ' || c.is_uppercase()))
        })
        .or((has_word && word.len() > 1).then_some(rest))?;
    Some((
        number(&text[..text.len() - rest.len()])?,
        item.trim_start_matches([')', '-']).trim_start(),
    ))
}

pub fn is_gherkin(line: &str) -> bool {
    ["Given ", "When ", "Then ", "And ", "But "]
        .iter()
        .any(|word| line.trim_start().starts_with(word))
}

/// Lines that count 1, 2, 3 with no mark after the number, or that are Gherkin's steps.
fn unmarked(lines: &[Line<'_>]) -> Option<Vec<(usize, String)>> {
    let lines = Vec::from_iter(
        lines.iter().filter(|line| !line.is_blank()).map(|line| line.text.trim()).zip(1..),
    );
    let counted =
        lines.iter().map(|&(line, n)| Some((n, line.strip_prefix(&format!("{n} "))?.into())));
    let keyworded = lines.iter().map(|&(line, n)| is_gherkin(line).then(|| (n, line.into())));
    counted.collect::<Option<_>>().or_else(|| keyworded.collect()).filter(|_| lines.len() > 1)
}

/// Tells the list's own items from those of a list inside one.
#[derive(Default)]
struct Counter {
    /// The indentation and number of the last item.
    last: Option<(usize, usize)>,
    is_nested: bool,
    is_in_expectation: bool,
}

impl Counter {
    fn item<'a>(&mut self, line: &Line<'a>) -> Option<(usize, &'a str)> {
        self.is_in_expectation |= steps::expectation(line.text).is_some();
        let (number, text) = marker(line.text.trim_start()).filter(|_| !line.is_code)?;
        let is_item = self.last.is_none_or(|(indent, last)| match line.indent() > indent + 1 {
            true => number == last + 1 && !self.is_nested,
            false => number == last + 1 || !self.is_in_expectation,
        });
        if !is_item {
            self.is_nested = true;
            return None;
        }
        let indent = self.last.map_or(line.indent(), |(indent, _)| indent);
        *self = Self { last: Some((indent, number)), ..Self::default() };
        Some((number, text))
    }
}

pub fn split(text: &str) -> Numbered {
    // Some exports write a line break as a backslash and an n.
    let is_escaped =
        !text.contains('\n') && text.split("\\n").skip(1).any(|rest| marker(rest).is_some());
    let text = if is_escaped { &text.replace("\\n", "\n") } else { text };
    let mut lines = markdown::lines(text.trim_end());
    markdown::mark_code(&mut lines);
    let mut counter = Counter::default();
    let mut preamble = Vec::new();
    let mut found: Vec<(usize, &str, Vec<&str>)> = Vec::new();
    for line in &lines {
        match (counter.item(line), found.last_mut()) {
            (Some((number, first)), _) => found.push((number, first, Vec::new())),
            (None, Some((.., rest))) => rest.push(line.text),
            (None, None) => preamble.push(line.text),
        }
    }
    let preamble = markdown::join(preamble);
    if found.is_empty() {
        let whole = |items| Numbered { preamble: String::new(), items };
        return unmarked(&lines).map(whole).unwrap_or_else(|| after_a_lead(preamble));
    }
    let mut items = Vec::new();
    for (index, (number, first, rest)) in found.iter().enumerate() {
        let text = markdown::join([*first, &textwrap::dedent(&rest.join("\n"))]);
        // Only a gap in the lines' numbers, or a lone line, leaves room for items that run on.
        let limit = found
            .get(index + 1)
            .map_or(if found.len() == 1 { usize::MAX } else { 0 }, |next| next.0);
        items.extend(running(*number, &text, limit));
    }
    Numbered { preamble, items }
}

/// `Go to the site: 1. Open 2. Enter`
fn after_a_lead(text: String) -> Numbered {
    let mut items = running(0, &text, usize::MAX);
    if items.len() < 3 {
        return Numbered { preamble: text, items: Vec::new() };
    }
    Numbered { preamble: items.remove(0).1, items }
}

/// Where the item with this number starts in running text, and its text.
fn find_item(text: &str, number: usize) -> Option<(usize, &str)> {
    let mut previous = None;
    text.char_indices().find_map(|(at, c)| {
        let before = previous.replace(c)?;
        let is_decimal =
            text[..at].strip_suffix(['.', ',']).is_some_and(|before| before.ends_with(is_digit));
        let is_apart = !before.is_ascii_alphanumeric() && !"-_/#$€£=+*:(（".contains(before);
        let is_tight = before.is_ascii_lowercase() && c.is_ascii_digit();
        let (found, after) =
            (!is_decimal && (is_apart || is_tight)).then(|| marker(&text[at..]))??;
        let mark = &text[at..text.len() - after.len()];
        // In `Go to page 2. 2. Read it`, the first is the end of a sentence.
        let is_repeated = marker(after).is_some_and(|(again, _)| again == found);
        let is_clear = if is_tight {
            !mark.ends_with(' ') && after.starts_with(char::is_uppercase)
        } else {
            !after.is_empty()
        };
        let is_prose = (c.is_alphabetic() || c == '(') && after.starts_with(char::is_lowercase);
        (found == number && is_clear && !is_repeated && !is_prose).then_some((at, after))
    })
}

/// Only the next number starts an item, so `1. Wait 5) …` stays whole.
fn running(mut number: usize, mut rest: &str, limit: usize) -> Vec<(usize, String)> {
    let mut items = Vec::new();
    while number + 1 < limit
        && let Some((at, after)) = find_item(rest, number + 1)
    {
        items.push((
            number,
            rest[..at].trim_end().trim_end_matches([';', '；', ',', '|', ' ']).to_owned(),
        ));
        number += 1;
        rest = after;
    }
    items.push((number, rest.to_owned()));
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(text: &str) -> Vec<String> {
        split(text).items.into_iter().map(|(_, item)| item).collect()
    }

    #[test]
    fn items_are_found_however_they_are_numbered() {
        for text in [
            "1. Go\r2) See\r\n3 - Pay",
            "1) Go; 2) See | 3) Pay",
            "Step 1: Go STEP 2 - See Step 3: Pay",
            "(1) Go (2) See (3) Pay",
            "1.Go2.See3.Pay",
            "1. Go 2. See\n3. Pay",
            "1-Go\n2-See\n3-Pay",
            "1 Go\n2 See\n3 Pay",
            "①Go\n２．See\nB3: Pay",
            "1. Go\n   2. See\n   3. Pay",
            "1. Go\\n2. See\\n3. Pay",
            "On the site: 1. Go 2. See 3. Pay",
        ] {
            assert_eq!(items(text), ["Go", "See", "Pay"], "{text}");
        }
    }

    #[test]
    fn other_numbers_stay_in_their_item() {
        for (text, expected) in [
            (
                "1. a\n2. b\n   1. deep\n   2. deeper\n   3. deepest",
                vec!["a", "b\n1. deep\n2. deeper\n3. deepest"],
            ),
            ("1) Add 2.5 kg; 2) Go to page 3. 3. Pay", vec!["Add 2.5 kg", "Go to page 3.", "Pay"]),
            ("1、打开2、点击", vec!["打开", "点击"]),
            ("1. Enter 2.", vec!["Enter 2."]),
            (
                "1. Use 1.2. Then (2) times, as in step 2 above",
                vec!["Use 1.2. Then (2) times, as in step 2 above"],
            ),
            ("1. a\nExpected:\n1. x\n2. b", vec!["a\nExpected:\n1. x", "b"]),
            ("1.5 kg\n10:30 sharp\n3-digit code\n- a", vec![]),
        ] {
            assert_eq!(items(text), expected, "{text}");
        }
    }
}
