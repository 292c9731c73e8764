//! Which element or page some words mean. A doubt is never settled by guessing.

use std::cmp::Reverse;

use unicode_normalization::char::is_combining_mark;

use super::action::{Action, PageId, Value, Verb};
use super::context_map::{ContextMap, Element};
use crate::base::text;
use crate::codegen::helix::names::words;
use crate::healing::Kind::{self, Button, Choice, Field, Heading, Link, Other, Password, Toggle};

const ARTICLES: [&str; 8] = ["the", "a", "an", "my", "his", "her", "their", "our"];
const CONNECTORS: [&str; 8] = ["for", "of", "in", "on", "next", "to", "beside", "row"];
const NEGATIONS: [&str; 6] = ["no", "not", "don", "never", "without", "except"];
/// Signs that a name may have or lack and still be the same.
const PUNCTUATION: &str = ",.:;!?'’\"-_()/&*…";
/// What an element can be that is called so. The first is the likeliest.
const NOUNS: [(&str, &[Kind]); 8] = [
    ("button icon", &[Button, Link, Toggle]),
    ("link", &[Link, Button]),
    ("field input box textbox textarea area bar", &[Field, Password, Choice, Toggle, Button]),
    ("checkbox radio switch toggle option", &[Toggle]),
    ("dropdown select selector combobox", &[Choice]),
    ("heading title header", &[Heading]),
    ("list menu", &[Other, Choice, Button]),
    ("tab table dialog modal message label text section panel element", &[Other, Link, Button]),
];

/// What such an element is called.
pub fn noun_for(element: &Element) -> &str {
    match element.kind() {
        _ if element.input_type == "file" => "field",
        _ if element.input_type == "radio" || element.role == "radio" => "option",
        Some(Field | Password) => "field",
        Some(Choice) => "dropdown",
        Some(Toggle) => "checkbox",
        Some(Button) => "button",
        _ if element.role.is_empty() => "element",
        _ => &element.role,
    }
}

pub fn kinds_of(noun: &str) -> Option<&'static [Kind]> {
    NOUNS
        .iter()
        .find(|(nouns, _)| nouns.split(' ').any(|known| known == noun))
        .map(|(_, kinds)| *kinds)
}

fn plain(text: &str) -> Vec<String> {
    let mut words = words(text);
    if words.len() > 1 {
        words.retain(|word| !ARTICLES.contains(&word.as_str()));
    }
    words
}

/// The words of a text that people read, in which "PayPal" is one word.
fn spoken(text: &str) -> Vec<String> {
    plain(&text.to_lowercase())
}

/// The text in lower case, without the selectors that only say how an emoji is drawn.
fn spelling(text: &str) -> String {
    text::one_line(&text.to_lowercase().replace(['\u{fe0e}', '\u{fe0f}'], ""))
}

/// The signs that tell "C++" from "C#", and "+" from "-".
fn signs(spelled: &str) -> impl Iterator<Item = char> {
    spelled.split(' ').filter(|word| *word != ",").flat_map(|word| {
        let is_bare = !word.contains(char::is_alphanumeric);
        word.chars().filter(move |sign| {
            !sign.is_alphanumeric()
                && !is_combining_mark(*sign)
                && (is_bare || !PUNCTUATION.contains(*sign))
        })
    })
}

/// The words without their last one, if that says what sort of thing they name.
fn without_noun(words: &[String]) -> Option<(&[String], &'static [Kind])> {
    let (noun, rest) = words.split_last()?;
    Some((rest, kinds_of(noun)?)).filter(|_| !rest.is_empty())
}

pub struct Known<'a> {
    pub page: PageId,
    pub key: &'a str,
    pub element: &'a Element,
    /// A hand-written entry says it in its key or its intent, if at all.
    pub kind: Option<Kind>,
    /// The words of the accessible name, of the key and of the intent.
    names: [Vec<String>; 3],
    near: Vec<String>,
    /// The accessible name, sign for sign.
    spelled: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Whole,
    /// The phrase has the name and words beside the element, as in "Remove for the teapot".
    InRow,
    /// The phrase is the first words of the name.
    Part,
    /// The phrase is any words of the name, as "the terms" is of "I agree to the terms".
    Inside,
}

/// How well an element fits a phrase. Less is better, and an earlier field outweighs later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    fit: Fit,
    is_on_other_page: bool,
    /// The place of the element's kind among those that the phrase's noun can mean.
    kind_place: usize,
    is_heading: bool,
    is_hidden: bool,
    spelled_length: Reverse<usize>,
}

/// One way to understand a phrase: as these words, with or without a noun that limits the kinds.
struct Reading<'a> {
    words: &'a [String],
    kinds: Option<&'static [Kind]>,
}

fn readings_of(words: &[String]) -> Vec<Reading<'_>> {
    let mut readings = vec![Reading { words, kinds: None }];
    // "radio button" and "text field" are two nouns.
    let shorter = std::iter::successors(without_noun(words), |(rest, _)| without_noun(rest));
    readings.extend(shorter.take(2).map(|(words, kinds)| Reading { words, kinds: Some(kinds) }));
    // In `the "+" button`, the only word is a noun.
    if let [noun] = words
        && let Some(kinds) = kinds_of(noun)
    {
        readings.push(Reading { words: &[], kinds: Some(kinds) });
    }
    readings
}

/// The words by which a step names an element.
struct Phrase<'a> {
    text: &'a str,
    spelled: String,
    readings: Vec<Reading<'a>>,
}

impl<'a> Known<'a> {
    fn new(page: PageId, key: &'a str, element: &'a Element) -> Self {
        let intent = if element.near.is_empty() { element.intent.as_str() } else { "" };
        let names = [spoken(&element.name), plain(key), spoken(intent)];
        let kind = element.kind().or_else(|| {
            names[1..].iter().find_map(|name| without_noun(name)).map(|(_, kinds)| kinds[0])
        });
        let near = spoken(&element.near);
        Self { page, key, element, kind, names, near, spelled: spelling(&element.name) }
    }

    /// Returns `None` if the element fits the phrase less well than `loosest`.
    fn rank(&self, phrase: &Phrase<'_>, current: Option<PageId>, loosest: Fit) -> Option<Rank> {
        let has_sign = |sign: char| self.spelled.contains(sign) || self.element.near.contains(sign);
        let signs_matter = !self.spelled.is_empty() || self.element.role == "button";
        if signs_matter && !signs(&phrase.spelled).all(has_sign) {
            return None;
        }

        let is_spelled = self.is_spelled_in(&phrase.spelled);
        let is_key = phrase.text.split(' ').any(|word| word == self.key);
        let ranks = phrase.readings.iter().filter_map(|reading| {
            let kind_place = match (reading.kinds, self.kind) {
                (Some(kinds), Some(own)) => kinds.iter().position(|kind| *kind == own)?,
                _ => 0,
            };
            Some(Rank {
                fit: self.fit(reading.words, is_spelled, is_key).filter(|fit| *fit <= loosest)?,
                is_on_other_page: Some(self.page) != current,
                kind_place,
                is_heading: self.kind == Some(Heading),
                is_hidden: self.element.hidden,
                spelled_length: Reverse(if is_spelled { self.spelled.len() } else { 0 }),
            })
        });
        ranks.min()
    }

    pub fn action(&self, verb: Verb, value: Option<Value>) -> Action {
        Action { page: Some(self.page), element: Some(self.key.into()), value, ..Action::new(verb) }
    }

    pub fn has_word(&self, wanted: &str) -> bool {
        self.names.iter().any(|name| wanted.split('|').any(|word| name.concat().contains(word)))
    }

    fn is_spelled_in(&self, phrase: &str) -> bool {
        !self.spelled.is_empty() && format!(" {phrase} ").contains(&format!(" {} ", self.spelled))
    }

    /// `is_spelled` says that the phrase has the element's very name, and `is_key` its very key.
    fn fit(&self, wanted: &[String], is_spelled: bool, is_key: bool) -> Option<Fit> {
        let name = &self.names[0];
        let whole = wanted.concat();
        // A name such as "+" has no words.
        let is_sign = name.is_empty() && is_spelled;
        if wanted.is_empty()
            || (is_sign && wanted.iter().all(|word| ARTICLES.contains(&word.as_str())))
        {
            return is_sign.then_some(Fit::Whole);
        }

        let bare = |other: &[String]| without_noun(other).map_or(other, |(rest, _)| rest).concat();
        // A captured key has only the first words of a long name.
        let is_cut = |other: &[String]| {
            name.concat().strip_prefix(&bare(other)).is_some_and(|rest| !rest.is_empty())
        };
        let is_whole = |other: &&Vec<String>| other.concat() == whole || bare(other) == whole;
        let mut others = self.names[1..].iter().filter(is_whole);
        if name.concat() == whole
            || (is_key && self.key.to_lowercase() == whole)
            || others.clone().any(|other| !is_cut(other))
        {
            return Some(Fit::Whole);
        }

        let is_filler =
            |word: &String| CONNECTORS.contains(&word.as_str()) || kinds_of(word).is_some();
        let rest =
            Vec::from_iter(wanted.iter().filter(|word| !name.contains(word) && !is_filler(word)));
        let has_name =
            is_sign || (!name.is_empty() && name.iter().all(|word| wanted.contains(word)));
        if has_name && !rest.is_empty() && rest.iter().all(|word| self.near.contains(word)) {
            return Some(Fit::InRow);
        }

        // Only a beginning counts: "password" may be "Password (8 letters)", but not
        // "Forgot password".
        let begins_so =
            |name: &Vec<String>| (1..name.len()).any(|end| name[..end].concat() == whole);
        // A key splits "PayPal", so the name decides where it can.
        let is_part = if name.concat().starts_with(&whole) {
            begins_so(name)
        } else {
            others.next().is_some() || self.names[1..].iter().any(begins_so)
        };
        if is_part {
            return Some(Fit::Part);
        }

        let is_denial = name.iter().any(|word| NEGATIONS.contains(&word.as_str()));
        let is_inside = !is_denial && name.windows(wanted.len()).any(|words| words == wanted);
        is_inside.then_some(Fit::Inside)
    }
}

pub struct Lookup<'a> {
    pub maps: &'a [ContextMap],
    pub known: Vec<Known<'a>>,
}

impl<'a> Lookup<'a> {
    pub fn new(maps: &'a [ContextMap]) -> Self {
        let mut known = Vec::new();
        for (page, map) in maps.iter().enumerate() {
            known.extend(map.elements.iter().map(|(key, element)| Known::new(page, key, element)));
        }
        Self { maps, known }
    }

    pub fn page(&self, phrase: &str) -> Option<PageId> {
        let wanted = plain(phrase).concat();
        let bare = ["page", "screen", "form"].iter().find_map(|noun| wanted.strip_suffix(noun));
        let alike = |name: &str| {
            name.replace("login", "signin")
                .replace("register", "signup")
                .replace("registration", "signup")
        };
        let is_meant = |map: &ContextMap| {
            let name = alike(&plain(&map.page).concat());
            name == alike(&wanted) || bare.is_some_and(|bare| name == alike(bare))
        };
        self.maps.iter().position(is_meant)
    }

    /// The one element that fits best, among those that `can_do` the step. Of elements that fit
    /// equally well, the one on the `current` page wins.
    pub fn element(
        &self,
        phrase: &str,
        current: Option<PageId>,
        loosest: Fit,
        can_do: impl Fn(&Known<'_>) -> bool,
    ) -> Result<&Known<'a>, String> {
        let candidates = Vec::from_iter(self.known.iter().filter(|known| can_do(known)));
        self.best_of(candidates, phrase, current, loosest)
    }

    fn best_of<'b>(
        &self,
        candidates: Vec<&'b Known<'a>>,
        text: &str,
        current: Option<PageId>,
        loosest: Fit,
    ) -> Result<&'b Known<'a>, String> {
        let words = spoken(text);
        let phrase = Phrase { text, spelled: spelling(text), readings: readings_of(&words) };
        let mut ranked = Vec::new();
        for known in candidates {
            if let Some(rank) = known.rank(&phrase, current, loosest) {
                ranked.push((rank, known));
            }
        }
        let best = ranked.iter().map(|(rank, _)| *rank).min();
        ranked.retain(|(rank, _)| Some(*rank) == best);

        let Some(&(_, first)) = ranked.first() else {
            return Err(format!("no element in the map is `{text}` and suits this step"));
        };
        if ranked.iter().all(|(_, known)| known.element.selector == first.element.selector) {
            return Ok(first);
        }
        let keys = ranked
            .iter()
            .take(5)
            .map(|(_, known)| format!("{}.{}", self.maps[known.page].page, known.key));
        Err(format!("`{text}` could be {}; say which", Vec::from_iter(keys).join(" or ")))
    }
}
