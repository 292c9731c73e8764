//! Which case of an earlier import each case of a file is.
//!
//! A case keeps its history through its id here, so a wrong match hands one case's failures to
//! another. In doubt there is no match, and the case is imported as a new one.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use crate::manual::cases::Case;

/// The share of its letters that an edited text still has in common with the old one.
const MIN_SIMILARITY: f64 = 0.6;

/// What a case is recognised by, without regard to letter case and spacing.
#[derive(Debug, Clone)]
pub struct Traits {
    pub suite: String,
    /// The id that the source gave it. Empty if it gave none.
    pub id: String,
    pub title: String,
    /// Its preconditions, steps and expectations.
    pub body: String,
    /// Its steps alone, which stay the same when another column is given a new role.
    actions: String,
}

pub fn folded(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase()
}

impl Traits {
    pub fn of(case: &Case, suite: &str, id: &str) -> Self {
        let steps = case.steps.iter().flat_map(|step| [Some(&step.action), step.expected.as_ref()]);
        let others = [&case.preconditions, &case.test_data, &case.expected_result];
        let texts = steps.chain(others.map(Option::as_ref)).flatten();
        Self {
            suite: suite.to_lowercase(),
            id: folded(id),
            title: folded(&case.title),
            body: folded(&Vec::from_iter(texts.map(String::as_str)).join(" ")),
            actions: folded(
                &Vec::from_iter(case.steps.iter().map(|step| step.action.as_str())).join(" "),
            ),
        }
    }

    fn id(&self) -> Option<&str> {
        Some(self.id.as_str()).filter(|id| !id.is_empty())
    }

    fn body(&self) -> Option<&str> {
        Some(self.body.as_str()).filter(|body| !body.is_empty())
    }

    fn actions(&self) -> Option<&str> {
        Some(self.actions.as_str()).filter(|actions| !actions.is_empty())
    }

    fn has_bare_number(&self) -> bool {
        self.id.chars().all(|letter| letter.is_ascii_digit() || letter == '.')
    }
}

/// Whether one text may be the other after an edit.
pub fn resembles(old: &str, new: &str) -> bool {
    let words = |text| HashSet::<&str>::from_iter(str::split_whitespace(text));
    let old_words = words(old);
    let new_words = words(new);
    let is_extended = !old.is_empty()
        && !new.is_empty()
        && (old_words.is_subset(&new_words) || new_words.is_subset(&old_words));
    is_extended || strsim::sorensen_dice(old, new) >= MIN_SIMILARITY
}

/// What a file's ids say about its cases.
#[derive(Clone, Copy, PartialEq)]
enum Ids {
    /// A tool has given them, once and for all.
    Lasting,
    /// They count from 1, so they may only be the numbers of rows.
    Counting,
    /// A case is known to have another's id now.
    Renumbered,
}

/// For each value of a key that only one of the cases has, the position of that case.
fn unique<'a, Key: Eq + Hash>(
    cases: impl Iterator<Item = (usize, &'a Traits)>,
    key: &impl Fn(&'a Traits) -> Option<Key>,
) -> HashMap<Key, usize> {
    let mut found = HashMap::new();
    for (position, key) in cases.filter_map(|(position, case)| Some((position, key(case)?))) {
        found.entry(key).and_modify(|only| *only = None).or_insert(Some(position));
    }
    found.into_iter().filter_map(|(key, only)| Some((key, only?))).collect()
}

fn ids_of<'a>(known: &'a [Traits], incoming: &'a [Traits]) -> Ids {
    let in_use = |cases: &'a [Traits]| {
        HashSet::<(&str, &str)>::from_iter(cases.iter().filter_map(|c| Some((&*c.suite, c.id()?))))
    };
    let old_ids = in_use(known);
    let new_ids = in_use(incoming);
    let by_title = |case: &'a Traits| Some((&case.suite, &case.title));
    let old_titles = unique(known.iter().enumerate(), &by_title);
    let has_shifted = |(title, position): (_, usize)| {
        let new = &incoming[position];
        old_titles.get(&title).map(|old| &known[*old]).is_some_and(|old| {
            old.id != new.id
                && (new_ids.contains(&(&old.suite, &old.id))
                    || old_ids.contains(&(&new.suite, &new.id)))
        })
    };
    let is_first = |case: &Traits| {
        let number = case
            .id
            .rsplit(|letter: char| !letter.is_ascii_digit())
            .find(|digits| !digits.is_empty());
        case.id.is_empty()
            || number.is_some_and(|number| number.parse::<u64>().is_ok_and(|value| value <= 1))
    };
    if unique(incoming.iter().enumerate(), &by_title).into_iter().any(has_shifted) {
        Ids::Renumbered
    } else if known.iter().chain(incoming).any(is_first) {
        Ids::Counting
    } else {
        Ids::Lasting
    }
}

struct Matching<'a> {
    known: &'a [Traits],
    incoming: &'a [Traits],
    /// For each incoming case, the position of the known one.
    found: Vec<Option<usize>>,
}

impl<'a> Matching<'a> {
    fn open_known(&self) -> Vec<(usize, &'a Traits)> {
        let taken = HashSet::<usize>::from_iter(self.found.iter().flatten().copied());
        self.known.iter().enumerate().filter(|(position, _)| !taken.contains(position)).collect()
    }

    fn open_incoming(&self) -> Vec<(usize, &'a Traits)> {
        let incoming = self.incoming.iter().enumerate();
        incoming.filter(|(position, _)| self.found[*position].is_none()).collect()
    }

    /// For a key that says all there is to say: cases that share it are paired in their order.
    fn pair_equals<Key: Eq + Hash>(&mut self, key: impl Fn(&'a Traits) -> Key) {
        let mut by_key = HashMap::<Key, Vec<usize>>::new();
        for (position, case) in self.open_known().into_iter().rev() {
            by_key.entry(key(case)).or_default().push(position);
        }
        for (position, case) in self.open_incoming() {
            self.found[position] = by_key.get_mut(&key(case)).and_then(Vec::pop);
        }
    }

    /// Pairs the cases that are left and alone in having a value of the key.
    fn pair_if<Key: Eq + Hash>(
        &mut self,
        key: impl Fn(&'a Traits) -> Option<Key>,
        agrees: impl Fn(&Traits, &Traits) -> bool,
    ) {
        let known = unique(self.open_known().into_iter(), &key);
        for (key, position) in unique(self.open_incoming().into_iter(), &key) {
            let is_agreed = |old: &usize| agrees(&self.known[*old], &self.incoming[position]);
            let old = known.get(&key).copied().filter(is_agreed);
            self.found[position] = old;
        }
    }

    fn pair<Key: Eq + Hash>(&mut self, key: impl Fn(&'a Traits) -> Option<Key>) {
        self.pair_if(key, |_, _| true);
    }

    /// After a corrected `--map`, the old title is part of the new case's text, or the reverse.
    fn by_swapped_title(&mut self) {
        self.pair_if(
            |case| Some((&case.suite, case.id()?, case.actions()?)),
            |old, new| new.body.contains(&old.title) || old.body.contains(&new.title),
        );
    }

    fn by_lasting_id(&mut self) {
        self.pair(|case| Some((case.id()?, &case.title)));
        self.pair(|case| Some((case.id()?, case.body()?)));
        // With nothing else in common, the file may be another export under the same name.
        let is_same_source = self.found.iter().any(Option::is_some);
        self.pair_if(
            |case| Some((&case.suite, case.id()?)),
            |old, new| is_same_source || resembles(&old.title, &new.title),
        );
    }

    fn by_content(&mut self, ids: Ids) {
        self.pair_equals(|case| (&case.suite, &case.title, &case.body));
        self.pair(|case| Some((&case.title, case.body()?)));
        self.pair(|case| Some((&case.suite, &case.title)));

        // A case was renamed, unless its steps are those of other cases too.
        let old_bodies = unique(self.known.iter().enumerate(), &Traits::body);
        let new_bodies = unique(self.incoming.iter().enumerate(), &Traits::body);
        let is_distinctive =
            |body: &&str| old_bodies.contains_key(body) && new_bodies.contains_key(body);
        self.pair(|case| Some((&case.suite, case.body().filter(is_distinctive)?)));

        if ids == Ids::Counting {
            self.pair(|case| Some((case.id()?, &case.title)));
            self.pair_if(
                |case| Some((&case.suite, case.id()?)),
                |old, new| {
                    resembles(&old.title, &new.title)
                        && (!new.has_bare_number() || resembles(&old.body, &new.body))
                },
            );
        }
    }
}

/// For each incoming case, the position of the known case that it is a version of.
pub fn versions(known: &[Traits], incoming: &[Traits]) -> Vec<Option<usize>> {
    let mut matching = Matching { known, incoming, found: vec![None; incoming.len()] };
    matching.pair_equals(|case| (&case.suite, &case.id, &case.title, &case.body));
    match ids_of(known, incoming) {
        Ids::Lasting => matching.by_lasting_id(),
        ids => matching.by_content(ids),
    }
    matching.by_swapped_title();
    matching.found
}
