//! The one masker. It is applied where text is stored, and again where text leaves, because a
//! secret may have become known in between.

mod recognize;
mod search;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::recognize::is_secret;
use self::search::Needle;
use super::{Project, variables};
use crate::base::encoding;
use crate::base::error::{Error, Result};
use crate::base::text;

pub const MASK: &str = "[secret]";

/// The endings of JSON keys whose values name something or are code. What merely looks like a
/// secret stays in those, since a test may well be named after a URL with a password.
const EXACT_KEYS: [&str; 11] = [
    "name", "id", "test", "tests", "suite", "code", "content", "source", "diff", "selector",
    "locator",
];
/// The JSON keys of what a case tells its tester to do.
const INSTRUCTION_KEYS: [&str; 3] = ["preconditions", "steps", "test_data"];

/// A variable's name, and a secret that it holds.
type Named = (String, String);

#[derive(Clone, Default)]
pub struct Secrets(Arc<Vec<Needle>>);

/// The last time that this process read a project's variables.
struct Reading {
    root: PathBuf,
    began: Instant,
    variables: Vec<Named>,
    secrets: Secrets,
}

fn last_reading() -> MutexGuard<'static, Option<Reading>> {
    static LAST: Mutex<Option<Reading>> = Mutex::new(None);
    LAST.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Secrets {
    /// Those of the environment, the project's `.env` files and all its `[environments]`.
    pub fn of(project: &Project) -> Self {
        // The variables are read anew each time. What follows from them is kept.
        let began = Instant::now();
        let variables = variables::of_every_environment(project);
        let mut last = last_reading();
        let secrets = match last.take().filter(|last| last.variables == variables) {
            Some(last) => last.secrets,
            None => Self::named(&recognize::secrets_among(variables.clone())),
        };
        let root = project.root().to_owned();
        *last = Some(Reading { root, began, variables, secrets: secrets.clone() });
        secrets
    }

    /// What [`Self::of`] gave, if it has read the project's variables since that moment.
    pub fn read_since(project: &Project, moment: Instant) -> Option<Self> {
        let last = last_reading();
        let last = last.as_ref().filter(|last| last.began >= moment && last.root == project.root());
        last.map(|last| last.secrets.clone())
    }

    /// These are all that is known before a project is found.
    pub fn of_environment() -> Self {
        Self::named(&recognize::secrets_among(variables::of_process().collect()))
    }

    /// Treats these texts as secrets, unless they are too ordinary to be told from other words.
    pub fn of_texts<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let lines = texts.into_iter().flat_map(str::lines).map(str::trim);
        let lines = lines.filter(|line| recognize::is_distinctive(line));
        Self(Arc::new(lines.map(|line| Needle::new("", line)).collect()))
    }

    fn named(secrets: &BTreeSet<Named>) -> Self {
        Self(Arc::new(secrets.iter().map(|(name, value)| Needle::new(name, value)).collect()))
    }

    /// Hides the known secrets, and what is a secret by its place, such as a password in a URL.
    pub fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        masked(text, |text| [self.places(text), search::evident_secrets(text)].concat())
    }

    pub fn hide_in_place(&self, text: &mut String) {
        if let Cow::Owned(hidden) = self.hide(text) {
            *text = hidden;
        }
    }

    /// For text with names or code in it, which must otherwise stay exact.
    pub fn hide_known<'a>(&self, text: &'a str) -> Cow<'a, str> {
        masked(text, |text| self.places(text))
    }

    /// The mask names the variable, so that two tests which differ only in a secret stay two.
    pub fn hide_in_name(&self, name: &str) -> String {
        let mut needles = Vec::from_iter(self.0.iter());
        needles.sort_by_key(|needle| std::cmp::Reverse(needle.length()));
        needles.into_iter().fold(name.to_owned(), |name, needle| {
            let mask = format!("[secret:{}]", needle.variable);
            replaced(&name, needle.places(&name), &mask).into_owned()
        })
    }

    /// Masks a text file. One without secrets stays as it is, byte for byte.
    pub fn hide_in_file<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        if encoding::announced(bytes).is_some_and(|announced| announced != encoding::UTF_8) {
            return match self.hide(&encoding::decode(bytes).lossy()) {
                Cow::Owned(hidden) => hidden.into_bytes().into(),
                Cow::Borrowed(_) => bytes.into(),
            };
        }

        let mut hidden = Vec::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            hidden.extend_from_slice(self.hide(chunk.valid()).as_bytes());
            hidden.extend_from_slice(chunk.invalid());
        }
        if hidden == bytes { bytes.into() } else { hidden.into() }
    }

    /// Returns whether anything was hidden.
    pub fn hide_in_json(&self, value: &mut Value) -> bool {
        self.hide_below("", value, &[])
    }

    /// Like [`Self::hide_in_json`], but a case's instructions stay, so that they can be followed.
    pub fn hide_in_reply(&self, value: &mut Value) -> bool {
        self.hide_below("", value, &INSTRUCTION_KEYS)
    }

    /// In an agent's own data, a secret may also be a number, or be known by its key alone.
    pub fn hide_in_data(&self, value: &mut Value) {
        match value {
            Value::Number(number) if self.hide_known(&number.to_string()) == MASK => {
                *value = MASK.into();
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_in_data(item)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    let is_labelled = |text: &str| {
                        let pair = format!(r#""{key}": "{text}""#);
                        search::evident_secrets(&pair)
                            .iter()
                            .any(|place| &pair[place.clone()] == text)
                    };
                    if field.as_str().is_some_and(is_labelled) {
                        *field = MASK.into();
                    }
                    self.hide_in_data(field);
                }
            }
            _ => {}
        }
    }

    /// Masks every text in a record.
    pub fn hide_in<T: Serialize + DeserializeOwned>(&self, record: T) -> Result<T> {
        let mut value = serde_json::to_value(&record).map_err(Error::internal)?;
        if !self.hide_in_json(&mut value) {
            return Ok(record);
        }
        serde_json::from_value(value).map_err(Error::internal)
    }

    fn hide_below(&self, key: &str, value: &mut Value, kept_keys: &[&str]) -> bool {
        let mut has_changed = false;
        match value {
            _ if kept_keys.contains(&key) => {}
            Value::String(text) => {
                let key = key.to_ascii_lowercase();
                let is_exact = EXACT_KEYS.iter().any(|ending| key.ends_with(ending));
                let hidden = if is_exact { self.hide_known(text) } else { self.hide(text) };
                if let Cow::Owned(hidden) = hidden {
                    *text = hidden;
                    has_changed = true;
                }
            }
            Value::Array(items) => {
                for item in items {
                    has_changed |= self.hide_below(key, item, kept_keys);
                }
            }
            Value::Object(fields) => {
                for (key, field) in fields.iter_mut() {
                    has_changed |= self.hide_below(key, field, kept_keys);
                }
                // In an agent's own data, a key can be a secret too.
                if fields.keys().any(|key| !self.places(key).is_empty()) {
                    let hidden = |(key, field): (String, _)| (self.hide_in_name(&key), field);
                    *fields = std::mem::take(fields).into_iter().map(hidden).collect();
                    has_changed = true;
                }
            }
            _ => {}
        }
        has_changed
    }

    fn places(&self, text: &str) -> Vec<Range<usize>> {
        self.0.iter().flat_map(|needle| needle.places(text)).collect()
    }
}

/// Borrows the text unless it changed. A text loses its colours if they break up a secret.
fn masked(text: &str, places: impl Fn(&str) -> Vec<Range<usize>>) -> Cow<'_, str> {
    let hidden = replaced(text, places(text), MASK);
    if hidden.contains('\x1b') {
        let plain = text::without_escapes(&hidden);
        if let Cow::Owned(further) = replaced(&plain, places(&plain), MASK) {
            return further.into();
        }
    }
    hidden
}

/// Places that overlap become one mask, so that no part of either secret is left.
fn replaced<'a>(text: &'a str, mut places: Vec<Range<usize>>, mask: &str) -> Cow<'a, str> {
    places.retain(|place| &text[place.clone()] != MASK);
    if places.is_empty() {
        return text.into();
    }
    places.sort_by_key(|place| place.start);

    let mut hidden = String::with_capacity(text.len());
    let mut done = 0;
    for place in places {
        if place.start >= done {
            hidden.push_str(&text[done..place.start]);
            hidden.push_str(mask);
        }
        done = done.max(place.end);
    }
    hidden.push_str(&text[done..]);
    hidden.into()
}
