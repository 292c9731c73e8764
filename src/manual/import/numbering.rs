//! Numbered items in one piece of text: on lines of their own, or running on.

use lazy_regex::regex_captures;
use unicode_normalization::UnicodeNormalization;

use super::vocabulary;
use crate::manual::cases::steps;
use crate::services::formats::markdown::{self, Line};

const STEP_WORDS: [&str; 9] =
    ["step", "paso", "passo", "étape", "schritt", "шаг", "步骤", "bước", "b"];
/// These are the zeros of the Latin, full-width, Arabic, Persian, Devanagari, Bengali and Thai digits.
const ZEROS: [char; 7] = ['0', '０', '٠', '۰', '०', '০', '๐'];
const HIGHEST_NUMBER: usize = 999;

#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    pub number: usize,
    pub text: String,
}

#[derive(Debug, Default, PartialEq)]
pub struct Numbered {
    /// This is the text before the first item.
    pub lead: String,
    pub items: Vec<Item>,
}

fn digit_value(letter: char) -> Option<usize> {
    let above = |zero: char| (letter as usize).checked_sub(zero as usize);
    ZEROS.into_iter().filter_map(above).find(|value| *value < 10)
}

fn is_digit(letter: char) -> bool {
    digit_value(letter).is_some()
}

/// The number that the text starts with, and the text after it.
fn leading_number(text: &str) -> Option<(usize, &str)> {
    let rest = text.trim_start_matches(is_digit);
    let digits = &text[..text.len() - rest.len()];
    let add = |number: usize, letter| number.checked_mul(10)?.checked_add(digit_value(letter)?);
    let number = digits.chars().try_fold(0, add)?;
    (!digits.is_empty() && number <= HIGHEST_NUMBER).then_some((number, rest))
}

/// The text after the mark that follows an item's number. `1.5 kg`, `10:30` and `3-digit` have none.
fn after_mark(rest: &str) -> Option<&str> {
    let after_dot =
        [".", "．", ":", "\\.", " . ", " ."].iter().find_map(|dot| rest.strip_prefix(dot));
    let after_dash = rest
        .strip_prefix('-')
        .filter(|text| text.starts_with(|letter: char| letter == ' ' || letter.is_uppercase()));
    (after_dot.filter(|text| !text.starts_with(is_digit)))
        .or_else(|| rest.strip_prefix([')', '）', '、', '：']))
        .or_else(|| [" - ", " ) ", "\\)"].iter().find_map(|mark| rest.strip_prefix(mark)))
        .or(after_dash)
}

/// The number of `1.`, `1)`, `(1)`, `1、`, `1-`, `①` or `Step 1:`, and the text after it.
pub fn marker(text: &str) -> Option<(usize, &str)> {
    if let Some(rest) = text.strip_prefix(|letter| ('①'..='⑳').contains(&letter)) {
        let circled = &text[..text.len() - rest.len()];
        return Some((String::from_iter(circled.nfkc()).parse().ok()?, rest.trim_start()));
    }

    let word = String::from_iter(text.chars().take(8).take_while(|letter| letter.is_alphabetic()));
    let has_word = STEP_WORDS.contains(&&*word.to_lowercase());
    let numbered = if has_word {
        text[word.len()..].trim_start()
    } else {
        text.trim_start_matches(['(', '（'])
    };
    let (number, rest) = leading_number(numbered)?;
    let needs_no_mark = has_word && word.len() > 1;
    let item = after_mark(rest).or(needs_no_mark.then_some(rest))?;
    Some((number, item.trim_start_matches([')', '-']).trim_start()))
}

/// The number in a cell that holds nothing else but a mark or one word: `2`, `2.`, `Step 2`.
pub fn step_number(cell: &str) -> Option<usize> {
    let (word, digits) = cell.split_at(cell.find(is_digit)?);
    let (number, rest) = leading_number(digits)?;
    let is_one_word = word.trim_end_matches([' ', '#']).chars().all(char::is_alphabetic);
    (is_one_word && matches!(rest, "" | "." | ")" | ":" | ".0")).then_some(number)
}

/// An item whose further lines are indented, so that numbers in them start no other.
pub fn written(number: usize, text: &str) -> String {
    format!("{number}. {}", text.replace('\n', "\n    "))
}

pub fn is_gherkin(line: &str) -> bool {
    let keywords = ["Given ", "When ", "Then ", "And ", "But "];
    keywords.iter().any(|word| line.trim_start().starts_with(word))
}

/// Lines that count 1, 2, 3 with no mark or after any word, or that are Gherkin's steps.
fn unmarked(lines: &[Line<'_>]) -> Option<Vec<Item>> {
    let filled = lines.iter().filter(|line| !line.is_blank());
    let texts = Vec::from_iter(filled.map(|line| line.text.trim()));
    if texts.len() < 2 {
        return None;
    }
    let all = |item_text: &dyn Fn(&str, usize) -> Option<String>| {
        let item =
            |(line, number): (&&str, usize)| Some(Item { number, text: item_text(line, number)? });
        texts.iter().zip(1..).map(item).collect::<Option<Vec<_>>>()
    };

    let counted = |line: &str, number| Some(line.strip_prefix(&format!("{number} "))?.into());
    let after_word = |line: &str, number: usize| {
        let (_, word, digits, text) = regex_captures!(r"^(\w+?) ?([0-9]+) ?[:.：)-] *(.+)", line)?;
        (texts[0].starts_with(word) && digits.parse() == Ok(number)).then(|| text.to_owned())
    };
    let keyworded = |line: &str, _| is_gherkin(line).then(|| line.to_owned());
    all(&counted).or_else(|| all(&after_word)).or_else(|| all(&keyworded))
}

/// Tells the list's own items from those of a list inside one.
#[derive(Default)]
struct Counter {
    /// These are the indentation and the number of the last item.
    last: Option<(usize, usize)>,
    is_nested: bool,
    is_in_expectation: bool,
}

impl Counter {
    fn item<'a>(&mut self, line: &Line<'a>) -> Option<(usize, &'a str)> {
        let is_deeper = self.last.is_some_and(|(indent, _)| line.indent() > indent + 1);
        self.is_in_expectation |= !is_deeper && vocabulary::expectation(line.text) == Some("");
        let (number, text) = marker(line.text.trim_start()).filter(|_| !line.is_code)?;

        let is_next = self.last.is_none_or(|(_, last)| number == last + 1);
        let is_item = match self.last {
            None => true,
            Some(_) if is_deeper => is_next && !self.is_nested,
            Some(_) => is_next || !self.is_in_expectation,
        };
        if !is_item {
            self.is_nested = true;
            return None;
        }
        let indent = self.last.map_or(line.indent(), |(indent, _)| indent);
        *self = Self { last: Some((indent, number)), ..Self::default() };
        Some((number, text))
    }
}

/// An item that starts a line, with the lines around it that belong to it.
struct ItemLines<'a> {
    number: usize,
    caption: Vec<Line<'a>>,
    first: &'a str,
    rest: Vec<Line<'a>>,
}

impl<'a> ItemLines<'a> {
    /// Where a list starts anew, the heading or paragraph before it is about the new list.
    fn take_caption_of_next(&mut self) -> Vec<Line<'a>> {
        let starts_caption = |index: &usize| {
            let line = &self.rest[*index];
            let is_after_gap = self.rest[..*index].last().is_some_and(Line::is_blank);
            let is_paragraph = is_after_gap && !line.is_blank() && line.indent() == 0;
            let is_expectation = vocabulary::expectation(line.text).is_some();
            line.heading().is_some() || (is_paragraph && !line.is_code && !is_expectation)
        };
        let start = (0..self.rest.len()).find(starts_caption);
        start.map(|start| self.rest.split_off(start)).unwrap_or_default()
    }

    fn text(&self) -> String {
        let caption = self.caption.iter().filter(|line| !line.is_blank()).map(unheaded);
        let rest = Vec::from_iter(self.rest.iter().map(|line| line.text)).join("\n");
        markdown::join(caption.chain([self.first.into(), textwrap::dedent(&rest)]))
    }
}

/// A heading cannot stand in a step, so it becomes a bold line.
fn unheaded(line: &Line<'_>) -> String {
    match line.heading() {
        Some((_, heading)) => format!("**{}**", heading.trim_matches('*')),
        None => line.text.into(),
    }
}

/// The text before the first item that starts a line, and those items.
fn item_lines<'a>(lines: &[Line<'a>]) -> (String, Vec<ItemLines<'a>>) {
    let mut counter = Counter::default();
    let mut lead = Vec::new();
    let mut found: Vec<ItemLines<'a>> = Vec::new();
    for line in lines {
        match (counter.item(line), found.last_mut()) {
            (Some((number, first)), last) => {
                let ended = last.filter(|last| number == 1 && last.number >= 1);
                let caption = ended.map(ItemLines::take_caption_of_next).unwrap_or_default();
                found.push(ItemLines { number, caption, first, rest: Vec::new() });
            }
            (None, Some(last)) => last.rest.push(*line),
            (None, None) => lead.push(line.text),
        }
    }
    (markdown::join(lead), found)
}

pub fn split(text: &str) -> Numbered {
    // Some exports write a line break as a backslash and an n.
    let is_escaped =
        !text.contains('\n') && text.split("\\n").skip(1).any(|rest| marker(rest).is_some());
    let text = if is_escaped { &text.replace("\\n", "\n") } else { text };
    let mut lines = markdown::lines(text.trim_end());
    markdown::mark_code(&mut lines);

    let (lead, found) = item_lines(&lines);
    if found.is_empty() {
        return match unmarked(&lines) {
            Some(items) => Numbered { lead: String::new(), items },
            None => after_a_lead(lead),
        };
    }

    let mut items = Vec::new();
    for (index, item) in found.iter().enumerate() {
        // Only a gap in the lines' numbers, or a lone line, leaves room for items that run on.
        let limit = match found.get(index + 1) {
            Some(next) => next.number,
            None if found.len() == 1 => usize::MAX,
            None => 0,
        };
        items.extend(running(item.number, &item.text(), limit));
    }
    Numbered { lead, items }
}

/// The bullets at the text's margin, numbered from 1.
pub fn split_bullets(text: &str) -> Numbered {
    let mut lines = markdown::lines(text);
    markdown::mark_code(&mut lines);
    let bullet = |line: &Line<'_>| {
        let is_item =
            !line.is_code && line.indent() < 2 && vocabulary::expectation(line.text).is_none();
        let text = steps::bulleted(line.text).or(line.text.trim().strip_prefix(['•', '・']));
        text.filter(|_| is_item).map(|text| text.trim().to_owned())
    };
    let mut list = Numbered::default();
    for chunk in lines.chunk_by(|_, next| bullet(next).is_none()) {
        let rest =
            |from: usize| Vec::from_iter(chunk[from..].iter().map(|line| line.text)).join("\n");
        match bullet(&chunk[0]) {
            Some(first) => {
                let text = markdown::join([first, textwrap::dedent(&rest(1))]);
                list.items.push(Item { number: list.items.len() + 1, text });
            }
            None => list.lead = rest(0).trim().into(),
        }
    }
    list
}

/// Reads `Go to the site: 1. Open 2. Enter`.
fn after_a_lead(text: String) -> Numbered {
    let mut items = running(0, &text, usize::MAX);
    if items.len() < 3 {
        return Numbered { lead: text, items: Vec::new() };
    }
    Numbered { lead: items.remove(0).text, items }
}

/// The text of the item with this number, if one starts at this place in running text.
fn item_at(text: &str, at: usize, number: usize) -> Option<&str> {
    let (passed, ahead) = text.split_at(at);
    let before = passed.chars().next_back()?;
    let first = ahead.chars().next()?;
    let is_decimal = passed.strip_suffix(['.', ',']).is_some_and(|whole| whole.ends_with(is_digit));
    let is_apart = !before.is_ascii_alphanumeric() && !"-_/#$€£=+*:(（".contains(before);
    let is_tight = before.is_ascii_lowercase() && first.is_ascii_digit();
    if is_decimal || !(is_apart || is_tight) {
        return None;
    }

    let (_, after) = marker(ahead).filter(|(found, _)| *found == number)?;
    let mark = &ahead[..ahead.len() - after.len()];
    // In `Go to page 2. 2. Read it`, the first is the end of a sentence.
    let is_repeated = marker(after).is_some_and(|(again, _)| again == number);
    let is_clear = if is_tight {
        !mark.ends_with(' ') && after.starts_with(char::is_uppercase)
    } else {
        !after.is_empty()
    };
    let is_prose = (first.is_alphabetic() || first == '(') && after.starts_with(char::is_lowercase);
    (is_clear && !is_repeated && !is_prose).then_some(after)
}

/// Only the next number starts an item, so `1. Wait 5) …` stays whole.
fn running(mut number: usize, mut rest: &str, limit: usize) -> Vec<Item> {
    let mut items = Vec::new();
    while number + 1 < limit {
        let next =
            rest.char_indices().find_map(|(at, _)| Some((at, item_at(rest, at, number + 1)?)));
        let Some((at, after)) = next else { break };
        let text = rest[..at].trim_end().trim_end_matches([';', '；', ',', '|', ' ']);
        items.push(Item { number, text: text.into() });
        number += 1;
        rest = after;
    }
    items.push(Item { number, text: rest.into() });
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(text: &str) -> Vec<String> {
        split(text).items.into_iter().map(|item| item.text).collect()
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
            "1. Go\n2 . See\n3\\. Pay",
            "१. Go\n٢. See\n๓. Pay",
            "Askel 1: Go\nAskel 2: See\nAskel 3: Pay",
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
            ("1. a\n\n## Mail\n1. b", vec!["a", "**Mail**\nb"]),
            ("1.5 kg\n10:30 sharp\n3-digit code\n- a", vec![]),
        ] {
            assert_eq!(items(text), expected, "{text}");
        }
    }
}
