//! What is known of a page's elements, captured or written by hand.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::error::{Code, Result, refuse};
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};
use crate::codegen::helix::{Entry, names};
use crate::healing::{self, Kind, survey};

const MAX_PAGES: usize = 20;
const MAX_ELEMENTS: usize = 1000;
/// Every page object has these.
pub const RESERVED_KEYS: [&str; 6] = ["constructor", "expectOpen", "open", "page", "path", "url"];

/// Public interface: `capture_context_map` returns it, and `generate_playwright_code` reads it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ContextMap {
    #[serde(default)]
    pub page: String,
    /// The page's path below `APP_BASE_URL`.
    #[serde(alias = "url")]
    pub path: Option<String>,
    pub elements: BTreeMap<String, Element>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Element {
    pub selector: String,
    pub intent: String,
    pub stability: Option<u8>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub role: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tag: String,
    #[serde(rename = "type", skip_serializing_if = "String::is_empty")]
    pub input_type: String,
    /// The words beside it, if others have its name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub near: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    /// It is the button that sends its form.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub submits: bool,
    #[serde(alias = "visualIntent", skip_serializing_if = "std::ops::Not::not")]
    pub visual_intent: bool,
    pub match_count: Option<usize>,
}

impl Element {
    /// Returns `None` if the map gives neither a tag nor a role.
    pub fn kind(&self) -> Option<Kind> {
        let sort = healing::Element {
            tag: self.tag.clone(),
            role: self.role.clone(),
            input_type: self.input_type.clone(),
            ..Default::default()
        };
        (!self.tag.is_empty() || !self.role.is_empty()).then(|| sort.kind())
    }

    pub fn entry(&self, key: &str) -> Entry {
        let named = || format!("the {}", names::words(key).join(" "));
        Entry {
            key: key.into(),
            selector: self.selector.clone(),
            intent: crate::base::text::non_blank(&self.intent).unwrap_or_else(named),
            stability: self
                .stability
                .unwrap_or_else(|| survey::stability_of(&self.selector))
                .min(100),
            visual_intent: self.visual_intent,
        }
    }
}

impl ContextMap {
    /// Adds the element under a key that is an identifier, and that nothing else has.
    pub fn add(&mut self, words: &str, element: Element) {
        let key = match names::camel(words) {
            key if key.is_empty() || RESERVED_KEYS.contains(&key.as_str()) => {
                names::camel(&format!("{words} element"))
            }
            key => key,
        };
        self.elements.insert(names::unused(&key, |key| self.elements.contains_key(key)), element);
    }

    /// The name of a page in file names: `sign-in` for "Sign in page".
    pub fn stem_of(name: &str) -> String {
        let stem = names::kebab(name);
        stem.strip_suffix("-page").unwrap_or(&stem).into()
    }

    /// Reads a map, the path of a file that holds one, or a list of those. A lone map need not name
    /// its page.
    pub fn read_all(project: &Project, given: Value, default_page: &str) -> Result<Vec<Self>> {
        let given = match given {
            Value::Array(all) => all,
            Value::Null => Vec::new(),
            one => vec![one],
        };
        if given.len() > MAX_PAGES {
            refuse!(LimitExceeded, "a feature may use {MAX_PAGES} pages; split it");
        }

        let mut maps = Vec::<Self>::new();
        for one in given {
            let map = Self::read(project, one, default_page)?;
            if maps.iter().any(|known| known.page == map.page) {
                refuse!(
                    InvalidParams,
                    "two maps are of the page `{}`; give each its own `page`",
                    map.page
                );
            }
            maps.push(map);
        }

        if maps.iter().all(|map| map.elements.is_empty()) {
            refuse!(
                MissingRequired,
                "no code is generated without a context map that has elements, since its selectors \
                 would be guesses; call capture_context_map first"
            );
        }
        Ok(maps)
    }

    fn read(project: &Project, given: Value, default_page: &str) -> Result<Self> {
        let invalid = |cause| Code::InvalidParams.error(format!("in the context map: {cause}"));
        let mut given = match given {
            // Some clients send an argument without a fixed type as JSON in a string.
            Value::String(text) if text.trim_start().starts_with('{') => {
                serde_json::from_str(&text).map_err(invalid)?
            }
            Value::String(path) => {
                let text = files::read_text(&project.confine(Path::new(&path))?, 2 * MIB)?;
                serde_json::from_str(&text).map_err(invalid)?
            }
            other => other,
        };

        // A map written by hand may be only its elements, and an element only its selector.
        if given.get("elements").is_none() {
            given = json!({"elements": given});
        }
        for element in
            given["elements"].as_object_mut().into_iter().flat_map(|all| all.values_mut())
        {
            if element.is_string() {
                *element = json!({"selector": element});
            }
        }
        Self::deserialize(given).map_err(invalid)?.checked(default_page)
    }

    fn checked(self, default_page: &str) -> Result<Self> {
        if self.elements.len() > MAX_ELEMENTS {
            refuse!(
                LimitExceeded,
                "a map may have {MAX_ELEMENTS} elements; leave out the unused ones"
            );
        }
        let page = Some(Self::stem_of(&self.page)).filter(|page| !page.is_empty());
        let page = page.unwrap_or_else(|| default_page.into());
        let mut map = Self { page, path: self.path.as_deref().map(path_of), ..Self::default() };
        for (key, element) in self.elements {
            if element.selector.trim().is_empty() {
                refuse!(InvalidParams, "`{key}` in the context map has no `selector`; add it");
            }
            if let Some(count) = element.match_count.filter(|&count| count != 1) {
                refuse!(
                    InvalidSelector,
                    "the selector of `{key}` finds {count} elements; it must find one"
                );
            }
            map.add(&key, element);
        }
        Ok(map)
    }
}

pub fn is_web_address(text: &str) -> bool {
    text.split_once("://")
        .is_some_and(|(scheme, _)| ["http", "https"].contains(&scheme.to_lowercase().as_str()))
}

/// An address without its scheme and host.
pub fn path_of(url: &str) -> String {
    let rest = match url.split_once("://").filter(|_| is_web_address(url)) {
        Some((_, rest)) => rest.trim_start_matches(|letter| !"/?#".contains(letter)),
        None => url,
    };
    format!("/{}", rest.trim_start_matches('/'))
}
