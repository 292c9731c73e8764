//! Acceptance criteria, as people write them: a list, lines, a table, or Given, When and Then.

use std::collections::HashSet;

use serde::Serialize;

use crate::base::text;
use crate::codegen::playwright::validation::keyword;
use crate::manual::cases::steps;
use crate::services::formats::markdown::{self, Line};
use crate::trackers::{WorkItem, section};

const TITLES: [&str; 4] =
    ["Acceptance criteria", "Acceptance criterion", "ACs", "Definition of done"];
/// What follows the criteria. Any other title among them is taken to group them.
const LATER_SECTIONS: &str = "notes,note,technical notes,implementation notes,dev notes,\
    test notes,out of scope,not in scope,non-goals,definition of done,description,design,designs,\
    mockups,dependencies,assumptions,risks,questions,open questions,tasks,links,references,\
    attachments";
/// A line that ends in one of these goes on in the next.
const LINKING_WORDS: &str = "a an and as at by for from in is of on or the to with";

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Criterion {
    /// An id like `AC-1`, with the criterion's own number if each has one, and else its place.
    pub id: String,
    pub text: String,
}

impl Criterion {
    /// Whether the typed text means this criterion, as `AC-1`, `ac1` and `1` all do.
    pub fn answers_to(&self, typed: &str) -> bool {
        let number = |id: &str| {
            id.trim().to_uppercase().trim_start_matches("AC").trim_start_matches('-').to_owned()
        };
        number(typed) == number(&self.id)
    }
}

pub fn of(item: &WorkItem) -> Vec<Criterion> {
    let titled = || titled_section(&item.description);
    split(&item.criteria_field.clone().or_else(titled).unwrap_or_default())
}

/// What stands under a title such as "Acceptance criteria".
pub fn titled_section(description: &str) -> Option<String> {
    let later = Vec::from_iter(LATER_SECTIONS.split(','));
    TITLES.into_iter().find_map(|name| section(description, name, &later))
}

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Criterion(Option<usize>),
    Scenario,
    Background,
    Feature,
}

/// `AC2:` or `Scenario 2:`, and what follows it.
fn labelled(text: &str) -> Option<(Label, &str)> {
    let (label, rest) = text.split_once([':', '.', ')']).unwrap_or((text, ""));
    let word = label.trim_end_matches(|c: char| c.is_ascii_digit() || " -#".contains(c));
    let label = match word.to_lowercase().as_str() {
        "ac" => Label::Criterion(label[word.len()..].trim_matches([' ', '-', '#']).parse().ok()),
        "scenario" | "scenario outline" => Label::Scenario,
        "background" if rest.is_empty() => Label::Background,
        "feature" => Label::Feature,
        _ => return None,
    };
    Some((label, rest.trim()))
}

/// A line that says something, without its marker, its checkbox and bold marks.
struct Statement {
    text: String,
    number: usize,
    indent: usize,
    is_item: bool,
    /// The level of a heading. A bold line ranks below all headings.
    rank: Option<usize>,
}

impl Statement {
    fn of(line: &Line<'_>) -> Option<Self> {
        let bare = line.heading().map_or(line.text.trim(), |(_, title)| title);
        let lettered = bare.strip_prefix(|c: char| c.is_ascii_alphabetic());
        let lettered =
            lettered.and_then(|rest| rest.strip_prefix(") ").or(rest.strip_prefix(". ")));
        let item = steps::bulleted(bare).or(steps::numbered(bare));
        let item = item.or(bare.strip_prefix('•')).or(lettered);
        let marked = item.unwrap_or(bare).trim();
        let marked = ["[ ]", "[x]", "[X]"]
            .iter()
            .find_map(|checkbox| marked.strip_prefix(checkbox))
            .unwrap_or(marked);

        let bold = lazy_regex::regex!(r"\B\*\*([^*\s](?:[^*]*[^*\s])?)\*\*");
        let text = bold.replace_all(marked, "$1").trim().to_owned();
        let is_bold = item.is_none() && marked == format!("**{text}**");
        let rank = line.heading().map(|(level, _)| level).or(is_bold.then_some(7));
        let is_tags = text.split_whitespace().all(|word| word.starts_with('@'));
        let is_markup = is_tags || markdown::fence(line.text).is_some();
        (text.contains(char::is_alphanumeric) && !is_markup).then(|| Self {
            text,
            number: line.number,
            indent: line.indent(),
            is_item: item.is_some() && rank.is_none(),
            rank,
        })
    }

    fn is_row(&self) -> bool {
        self.text.starts_with('|')
    }

    fn starts_small(&self) -> bool {
        let word = self.text.split(' ').next().unwrap_or_default();
        word.starts_with(char::is_lowercase) && !word.contains(char::is_uppercase)
    }

    /// Whether it only introduces what comes next.
    fn leads_to(&self, next: &Self) -> bool {
        let has_list = next.is_item && next.indent <= self.indent;
        match self.rank {
            _ if labelled(&self.text).is_some() || keyword(&next.text).is_some() => false,
            Some(rank) => {
                let has_parts = labelled(&next.text).is_some() || next.rank > Some(rank);
                has_list || next.is_row() || has_parts
            }
            None => !self.is_item && self.text.ends_with(':') && has_list,
        }
    }
}

/// The lines of one criterion.
struct Group<'a> {
    first: &'a Statement,
    label: Option<Label>,
    lines: Vec<String>,
}

impl Group<'_> {
    /// The text, if it stands on one line with neither a label nor a list's marker.
    fn lone_line(&self) -> Option<&str> {
        match &self.lines[..] {
            [line] if self.label.is_none() && !self.first.is_item => Some(line),
            _ => None,
        }
    }

    fn has(&self, word: &str) -> bool {
        self.lines.iter().any(|line| keyword(line) == Some(word))
    }

    /// Whether `line` is the rest of the sentence in `previous`.
    fn wraps(&self, previous: &Statement, line: &Statement) -> bool {
        let last_word = previous.text.rsplit(' ').next().unwrap_or_default();
        let goes_on =
            last_word.ends_with(',') || LINKING_WORDS.split(' ').any(|word| word == last_word);
        let is_hanging =
            line.indent > self.first.indent || !self.first.text.starts_with(char::is_lowercase);
        let is_plain = !line.is_item && line.rank.is_none() && previous.rank.is_none();
        let is_mid_sentence = line.starts_small() && is_hanging && !last_word.ends_with('.');
        previous.number + 1 == line.number && is_plain && (goes_on || is_mid_sentence)
    }

    fn takes(&self, line: &Statement, is_wrapped: bool) -> bool {
        let is_named = self.label.is_some() || self.first.rank.is_some();
        let is_scenario = self.has("given") || self.has("when");
        let has_list = is_scenario && self.lines.iter().any(|own| own.ends_with(':'));
        match keyword(&line.text) {
            _ if labelled(&line.text).is_some() => false,
            _ if line.indent > self.first.indent => self.first.is_item || is_named || is_scenario,
            Some("given") => is_named && !self.has("then"),
            Some("when") if self.label == Some(Label::Scenario) => true,
            Some("when") => (is_named || self.has("given")) && !self.has("then"),
            Some(_) => is_scenario || is_named || is_wrapped,
            None if line.rank.is_some() || (line.is_item && self.first.is_item) => false,
            None => {
                is_wrapped || is_named || (has_list && line.is_item) || is_scenario && line.is_row()
            }
        }
    }

    /// Adds the line if it belongs to this criterion, and says whether it does.
    fn try_add(&mut self, previous: Option<&Statement>, line: &Statement) -> bool {
        let is_wrapped = previous.is_some_and(|previous| self.wraps(previous, line));
        if !self.takes(line, is_wrapped) {
            return false;
        }
        match self.lines.last_mut() {
            Some(start) if is_wrapped && keyword(&line.text).is_none() => {
                start.extend([" ", &line.text]);
            }
            _ => self.lines.push(line.text.clone()),
        }
        true
    }
}

fn group(lines: &[Statement]) -> Vec<Group<'_>> {
    let mut all = Vec::<Group<'_>>::new();
    let mut is_open = false;
    let mut lead = None;
    for (index, line) in lines.iter().enumerate() {
        let previous = lines[..index].last();
        let next = lines.get(index + 1);
        if is_open && all.last_mut().is_some_and(|last| last.try_add(previous, line)) {
            continue;
        }

        let heads_a_table = line.is_row()
            && !previous.is_some_and(Statement::is_row)
            && next.is_some_and(Statement::is_row);
        let is_lead = next.is_some_and(|next| line.leads_to(next));
        is_open = !heads_a_table && !is_lead;
        if !line.is_item && !line.is_row() {
            lead = is_lead.then(|| line.text.trim_end_matches(':'));
        }
        if is_open {
            let (label, text) = labelled(&line.text).unzip();
            // "For guests:" is part of what each item below it says.
            let text = match (text.unwrap_or(line.text.trim_matches(['|', ' '])), lead) {
                (text, Some(lead)) if label.is_none() && keyword(text).is_none() => {
                    format!("{lead}: {text}")
                }
                (text, _) => text.into(),
            };
            all.push(Group { first: line, label, lines: vec![text] });
        }
    }
    all
}

/// A heading is a lone line that claims nothing. It comes before the first criterion or is set off
/// from the one before, and a criterion follows it.
fn without_headings<'a>(
    groups: Vec<Group<'a>>,
    lines: &[Statement],
    is_claim: impl Fn(&str) -> bool,
) -> Vec<Group<'a>> {
    let claims = |group: &Group<'_>| group.lone_line().is_none_or(&is_claim);
    let last_claim = groups.iter().rposition(claims).unwrap_or(0);
    let mut kept = Vec::new();
    for (index, group) in groups.into_iter().enumerate() {
        let follows_a_line = lines.iter().any(|line| line.number + 1 == group.first.number);
        let is_set_off = kept.is_empty() || group.first.rank.is_some() || !follows_a_line;
        if claims(&group) || !is_set_off || index >= last_claim {
            kept.push(group);
        }
    }
    kept
}

pub fn split(source: &str) -> Vec<Criterion> {
    split_text(source, |_| true)
}

/// Splits a text that may also have headings, which `is_claim` tells from criteria.
pub fn split_text(source: &str, is_claim: impl Fn(&str) -> bool) -> Vec<Criterion> {
    // What is commented out or struck through has been withdrawn.
    let source = lazy_regex::regex!(r"(?s:<!--.*?-->)|~~[^~\n]+~~").replace_all(source, "");
    let lines = Vec::from_iter(markdown::lines(&source).iter().filter_map(Statement::of));

    let mut found = Vec::<(Option<usize>, String)>::new();
    let mut background = Vec::<String>::new();
    for Group { label, mut lines, .. } in without_headings(group(&lines), &lines, is_claim) {
        let mut number = None;
        match label {
            Some(Label::Feature) => continue,
            Some(Label::Background) => {
                background = lines.split_off(1);
                continue;
            }
            Some(Label::Scenario) => {
                lines.splice(1..1, background.clone());
            }
            Some(Label::Criterion(own)) => number = own,
            None => {}
        }
        if let Some(text) = text::non_blank(lines.join("\n")) {
            found.push((number, text));
        }
    }

    let own: HashSet<usize> = found.iter().filter_map(|(number, _)| *number).collect();
    let are_numbered = own.len() == found.len();
    let mut criteria = Vec::new();
    for (index, (number, text)) in found.into_iter().enumerate() {
        let number = number.filter(|_| are_numbered).unwrap_or(index + 1);
        criteria.push(Criterion { id: format!("AC-{number}"), text });
    }
    criteria
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(source: &str) -> Vec<String> {
        split(source).into_iter().map(|criterion| criterion.text).collect()
    }

    #[test]
    fn each_way_of_writing_them_gives_the_same_criteria() {
        for source in [
            "- Pays by card\n- Sees a receipt",
            "1. **Pays** by card\n\n2) Sees a receipt",
            "* [x] Pays by\n  card\n* [ ] Sees a receipt\n---",
            "a) Pays by card\nb) Sees a receipt",
            "Pays by card\nSees a receipt",
            "AC1: Pays by card\n**AC-2:**\nSees a receipt",
            "- AC1: Pays by card\n- Sees a receipt",
            "### 1. Pays by card\n### 2. Sees a receipt",
            "| Criterion |\n|---|\n| Pays by card |\n| Sees a receipt |",
            "<!-- List them\n- like this -->\n- Pays by card\n- ~~Pays cash~~\n- Sees a receipt",
        ] {
            assert_eq!(texts(source), ["Pays by card", "Sees a receipt"], "{source}");
        }
    }

    #[test]
    fn each_keeps_all_that_it_says() {
        for (source, expected) in [
            ("Guests:\n- pay\n- go\n### Staff\n- pay", "Guests: pay/Guests: go/Staff: pay"),
            ("### Lock\nAfter 3 tries.\n### Unlock", "Lock\nAfter 3 tries./Unlock"),
            ("user can pay\niOS works\nuser can go", "user can pay/iOS works/user can go"),
            ("- Pays with\nVisa or Amex\n- Goes", "Pays with Visa or Amex/Goes"),
            ("- Shows `**** **** 12` for 2**10 or 3**2", "Shows `**** **** 12` for 2**10 or 3**2"),
            ("- Takes:\n  - Visa\n- When late, warns", "Takes:\nVisa/When late, warns"),
        ] {
            assert_eq!(texts(source).join("/"), expected);
        }
    }

    #[test]
    fn a_scenario_is_one_criterion() {
        let a = "Given a cart\nWhen I pay\nThen I see it\nAnd it is paid";
        let b = "When I leave\nThen it stays";
        assert_eq!(texts(&format!("{a}\n{b}")), [a, b]);
        assert_eq!(texts(&format!("Scenario: Pay\n{a}\n{b}")), [format!("Pay\n{a}\n{b}")]);
        assert_eq!(texts("When I pay\nThen I see:\n- a\n- b"), ["When I pay\nThen I see:\na\nb"]);
        let feature =
            "```\nFeature: Shop\n  Background:\n    Given a shop\n  @smoke\n  Scenario: Go";
        assert_eq!(texts(&format!("{feature}\n{b}\n```")), [format!("Go\nGiven a shop\n{b}")]);
    }

    #[test]
    fn their_own_numbers_stay_if_each_has_one() {
        let ids = |source| Vec::from_iter(split(source).into_iter().map(|criterion| criterion.id));
        assert_eq!(ids("AC2: a\nAC 5: b"), ["AC-2", "AC-5"]);
        assert_eq!(ids("AC2: a\nAC2: b"), ["AC-1", "AC-2"]);
    }
}
