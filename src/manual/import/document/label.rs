//! Lines that label what follows them: `Steps:`, `**Expected**`, `**Step 2**`.

use std::collections::{HashMap, HashSet};

use lazy_regex::regex_captures;

use super::parts::case_heading;
use crate::manual::cases::steps;
use crate::manual::import::field::Field;
use crate::manual::import::labels::without_number;
use crate::manual::import::options::Options;
use crate::manual::import::roles::profile;
use crate::manual::import::vocabulary;
use crate::services::formats::markdown::Line;

const LONGEST_LABEL_WORDS: f64 = 4.0;

#[derive(Debug, Clone, Copy)]
pub struct Label<'a> {
    pub name: &'a str,
    /// This is the text after it on its line.
    pub rest: &'a str,
    /// It is bold, or a heading.
    pub is_marked: bool,
}

/// The text of a line that is bold throughout.
pub fn bold_text(text: &str) -> Option<&str> {
    let (_, inner) = regex_captures!(r"^_?\*\*([^*]+)\*\*_?:?$", text.trim())?;
    Some(inner.trim())
}

/// The word, the number and the rest of `Step 2` or `Step 2.1: Pay`.
fn numbered(text: &str) -> Option<(&str, &str, &str)> {
    let (_, word, number, rest) =
        regex_captures!(r"^(\w+?(?: \w+?)?) ?#?([0-9]+(?:\.[0-9]+)*)(?:$|[\s:：.)-]+(.*))", text)?;
    word.starts_with(char::is_alphabetic).then_some((word, number, rest))
}

impl<'a> Label<'a> {
    /// Whatever has the form of a label, in any language.
    fn in_line(line: &Line<'a>) -> Option<Self> {
        if line.is_code || line.indent() > 1 || line.heading().is_some() {
            return None;
        }
        let text = steps::bulleted(line.text).unwrap_or(line.text).trim();
        let (name, rest, is_marked) = if let Some(bold) = bold_text(text) {
            let (name, rest) = bold.split_once([':', '：']).unwrap_or((bold, ""));
            (name, rest, true)
        } else if let Some((_, name, rest)) = regex_captures!(
            r"^(?:\*\*|__?|\*)([^*_:：]+)(?:[:：](?:\*\*|__?|\*)|(?:\*\*|__?|\*) ?[:：])(.*)",
            text
        ) {
            (name, rest, true)
        } else {
            let (name, rest) = text.split_once([':', '：'])?;
            (name, rest, false)
        };
        let is_short =
            profile::words(name) <= LONGEST_LABEL_WORDS || vocabulary::exact(name).is_some();
        let is_word = !name.starts_with(|letter: char| letter.is_ascii_digit())
            && name.contains(char::is_alphabetic)
            && !rest.starts_with("//");
        (is_short && is_word).then_some(Self { name: name.trim(), rest: rest.trim(), is_marked })
    }

    pub fn stem(&self) -> String {
        vocabulary::stem(self.name)
    }
}

/// What a whole document shows of its labels.
pub struct Habits<'a> {
    options: &'a Options,
    /// These are the stems of the labels that occur more than once.
    repeated: HashSet<String>,
    /// This is the document's own word for a step, where it is none that is known.
    step_word: Option<String>,
    /// Steps stand in blocks under lines such as `**Step 2**`.
    pub has_step_blocks: bool,
    /// These are the stems of the labels that divide such blocks, in words that are not known.
    dividers: HashSet<String>,
}

/// The text of a line that stands out, or is a bare label.
fn caption<'a>(line: &Line<'a>) -> Option<&'a str> {
    let heading = line.heading().map(|(_, heading)| heading.trim_matches('*'));
    let bare = line.text.strip_suffix([':', '：']);
    heading.or(bold_text(line.text)).or(bare).filter(|_| !line.is_code && line.indent() < 2)
}

/// A numbered word is one for steps if it starts at 1 again, or has at most one label under it.
fn own_step_word(lines: &[Line<'_>], repeated: &HashSet<String>) -> Option<String> {
    let bare_number = |line: &Line<'_>| {
        let text = caption(line).filter(|text| case_heading(text).is_none())?;
        let (word, number, _) = numbered(text).filter(|(.., rest)| rest.is_empty())?;
        Some((vocabulary::stem(word), number == "1", line.heading().is_some()))
    };
    let all = Vec::from_iter(lines.iter().filter_map(bare_number));
    let is_known =
        |word: &str| vocabulary::exact(word).is_some_and(|meaning| meaning.field == Field::Steps);
    if all.iter().any(|(word, ..)| is_known(word)) {
        return None;
    }
    let is_for_steps = |(word, _, is_heading): &&(String, bool, bool)| {
        let own = || all.iter().filter(|(other, ..)| other == word);
        let starts = own().filter(|(_, is_first, _)| *is_first).count();
        let other_labels = repeated.iter().filter(|stem| *stem != word).count();
        starts > 1 || (!is_heading && starts == 1 && own().count() > 1 && other_labels <= 1)
    };
    all.iter().take(2).find(is_for_steps).map(|(word, ..)| word.clone())
}

impl<'a> Habits<'a> {
    pub fn of(lines: &[Line<'_>], options: &'a Options) -> Self {
        let mut counts = HashMap::<String, usize>::new();
        for label in lines.iter().filter_map(Label::in_line) {
            *counts.entry(label.stem()).or_default() += 1;
        }
        let repeated = counts.into_iter().filter(|(_, count)| *count > 1).map(|(stem, _)| stem);
        let repeated = repeated.collect();
        let step_word = own_step_word(lines, &repeated);
        let mut habits =
            Self { options, repeated, step_word, has_step_blocks: false, dividers: HashSet::new() };
        let is_bare_step = |line: &Line<'_>| {
            let step = caption(line).and_then(|text| habits.step(text));
            step.is_some_and(|(_, rest)| rest.is_empty())
        };
        habits.has_step_blocks = lines.iter().any(is_bare_step);
        habits.dividers = habits.find_dividers(lines);
        habits
    }

    /// A divider stands once in most blocks. Where the word for an expectation is known, any other
    /// line that stands out is a caption.
    fn find_dividers(&self, lines: &[Line<'_>]) -> HashSet<String> {
        let mut counts = HashMap::<String, usize>::new();
        let mut block_count = 0;
        let blocks = lines.chunk_by(|_, next| self.step_in(next).is_none());
        for block in blocks.filter(|block| self.step_in(&block[0]).is_some()) {
            let outside_lists =
                block[1..].iter().filter(|line| steps::bulleted(line.text).is_none());
            let labels = Vec::from_iter(outside_lists.filter_map(Label::in_line));
            if labels
                .iter()
                .any(|label| self.field_of(label.name).is_some_and(Field::is_expectation))
            {
                return HashSet::new();
            }
            let stems = Vec::from_iter(labels.iter().map(Label::stem));
            let is_alone = |stem: &&String| stems.iter().filter(|other| other == stem).count() == 1;
            stems
                .iter()
                .filter(is_alone)
                .for_each(|stem| *counts.entry(stem.clone()).or_default() += 1);
            block_count += 1;
        }
        counts.retain(|_, count| *count > 1 && *count * 3 >= block_count * 2);
        counts.into_keys().collect()
    }

    pub fn divides_steps(&self, label: &Label<'_>) -> bool {
        self.dividers.contains(&label.stem())
    }

    /// The number and the rest of a text such as `Step 2.1: Pay`.
    pub fn step<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        let (word, number, rest) = numbered(text)?;
        let is_known = vocabulary::exact(word).is_some_and(|meaning| meaning.field == Field::Steps);
        (is_known || self.step_word == Some(vocabulary::stem(word))).then_some((number, rest))
    }

    /// The step that this line begins, in a document whose steps stand in blocks.
    pub fn step_in<'t>(&self, line: &Line<'t>) -> Option<(&'t str, &'t str)> {
        self.step(caption(line).filter(|_| self.has_step_blocks)?)
    }

    /// The field that the user or the vocabulary gives to a label.
    pub fn field_of(&self, name: &str) -> Option<Field> {
        let known = || vocabulary::exact(name).or(vocabulary::exact(without_number(name)));
        self.options.field_of(name).or_else(|| Some(known()?.field))
    }

    pub fn is_repeated(&self, label: &Label<'_>) -> bool {
        self.repeated.contains(&label.stem())
    }

    /// A plain line with a colon is a label only if its word is known or comes again.
    pub fn label<'t>(&self, line: &Line<'t>) -> Option<Label<'t>> {
        let label = Label::in_line(line)?;
        let is_bullet = steps::bulleted(line.text).is_some();
        let is_hinted = label.rest.is_empty() && vocabulary::hint(label.name).is_some();
        let is_label = self.field_of(label.name).is_some()
            || self.is_repeated(&label)
            || (!is_bullet && (label.is_marked || is_hinted));
        is_label.then_some(label)
    }

    pub fn is_about_steps(&self, line: &Line<'_>) -> bool {
        let field = self.label(line).and_then(|label| self.field_of(label.name));
        field.is_some_and(Field::is_steps_or_expectation) || self.step_in(line).is_some()
    }
}
