//! A page's locators and its page object. Files that exist only gain what they lack.

use std::collections::{BTreeMap, BTreeSet};

use super::context_map::{ContextMap, RESERVED_KEYS};
use crate::base::error::{Code, Error, Result};
use crate::codegen::helix::members::Source;
use crate::codegen::helix::names::{camel, pascal, string, unused};
use crate::codegen::helix::{Draft, File, Helix, Role, import_path, locators_file};

pub fn class_of(map: &ContextMap) -> String {
    format!("{}Page", pascal(&map.page))
}

pub fn instance_of(map: &ContextMap) -> String {
    format!("{}Page", camel(&map.page))
}

fn export_of(map: &ContextMap) -> String {
    format!("{}Locators", camel(&map.page))
}

fn getter(map: &ContextMap, key: &str) -> String {
    format!(
        "get {key}(): Locator {{\n  return this.page.locator({}.{key}.selector);\n}}",
        export_of(map)
    )
}

fn page_object(map: &ContextMap) -> File {
    let path = Role::Page.path(&map.page);
    let export = export_of(map);
    let from = |file: &str| string(&import_path(&path, file));
    let address = map
        .path
        .iter()
        .map(|address| format!("protected override readonly path = {};", string(address)));
    let members = Vec::from_iter(address.chain(map.elements.keys().map(|key| getter(map, key))));
    let content = format!(
        "import type {{ Locator }} from '@playwright/test';\nimport {{ {export} }} from {};\n\
         import {{ PageObject }} from {};\n\nexport class {} extends PageObject {{\n{}\n}}\n",
        from(&Role::Locators.path(&map.page)),
        from("src/utils/page-object.ts"),
        class_of(map),
        textwrap::indent(&members.join("\n\n"), "  "),
    );
    File { path, content }
}

/// A file that the project has already.
struct Existing {
    text: String,
    source: Source,
}

impl Existing {
    fn read(helix: Option<&Helix>, path: &str) -> Result<Option<Self>> {
        let Some(helix) = helix else { return Ok(None) };
        let Some(text) = helix.read_if_present(path)? else { return Ok(None) };
        Ok(Some(Self { source: Source::parse(&text)?, text }))
    }

    /// A draft that gives the file this content, unless it has it already.
    fn extended_to(&self, path: String, content: String) -> Option<Draft> {
        if content == self.text {
            return None;
        }
        Some(Draft {
            file: File { path, content },
            extends: Some(self.text.clone()),
            revises: None,
        })
    }
}

fn cannot_extend(path: &str) -> Error {
    Code::NotAllowed.error(format!(
        "{path} is not in the form that is generated, so nothing can be added to it; give the map \
         another `page`"
    ))
}

/// What tells that two entries of a locators file are for the same element.
struct Identity<'a> {
    key: &'a str,
    selector: Option<String>,
    /// The intent in lower case, without quotes and spaces.
    intent: Option<String>,
}

impl<'a> Identity<'a> {
    fn new(key: &'a str, selector: Option<String>, intent: Option<String>) -> Self {
        let intent = intent.map(|intent| intent.to_lowercase().replace(['"', ' '], ""));
        Self { key, selector, intent }
    }

    /// The key of an old entry that `is_same` as this one, and that no other has taken. This
    /// entry's own key is preferred.
    fn key_among(
        &self,
        old: &[Identity<'_>],
        keys: &BTreeMap<String, String>,
        is_same: impl Fn(&Identity<'_>) -> bool,
    ) -> Option<String> {
        let is_usable = |key: &str| {
            let is_valid = key == self.key || (camel(key) == key && !RESERVED_KEYS.contains(&key));
            is_valid && keys.values().all(|taken| taken != key)
        };
        let same =
            Vec::from_iter(old.iter().filter(|entry| is_same(entry) && is_usable(entry.key)));
        let own = same.iter().find(|entry| entry.key == self.key);
        own.or(same.first()).map(|entry| entry.key.to_owned())
    }
}

/// The locators file and the page object that the project has for a page, each parsed once.
pub struct PageFiles {
    locators: Option<Existing>,
    page: Option<Existing>,
}

impl PageFiles {
    pub fn read(map: &ContextMap, helix: Option<&Helix>) -> Result<Self> {
        Ok(Self {
            locators: Existing::read(helix, &Role::Locators.path(&map.page))?,
            page: Existing::read(helix, &Role::Page.path(&map.page))?,
        })
    }

    fn old_entries(&self, map: &ContextMap) -> Vec<Identity<'_>> {
        let Some(Existing { source, .. }) = &self.locators else { return Vec::new() };
        let Some(object) = source.object(&export_of(map)) else { return Vec::new() };
        let mut entries = Vec::new();
        for (key, entry) in source.members(object) {
            let field = |name: &str| source.string(entry?, name);
            entries.push(Identity::new(key, field("selector"), field("intent")));
        }
        entries
    }

    /// For each key of the map, the one under which the project has that element, or else a free
    /// one. The keys of one capture mean nothing in the next: a new element may have taken an old
    /// one's.
    pub fn keys_in_project(&self, map: &ContextMap) -> BTreeMap<String, String> {
        let old = self.old_entries(map);
        let mut new = Vec::new();
        for (key, element) in &map.elements {
            let entry = element.entry(key);
            new.push(Identity::new(key, Some(entry.selector), Some(entry.intent)));
        }

        let mut keys = BTreeMap::<String, String>::new();
        for entry in &new {
            if let Some(known) =
                entry.key_among(&old, &keys, |other| other.selector == entry.selector)
            {
                keys.insert(entry.key.to_owned(), known);
            }
        }

        // A selector may have been healed, so an intent that only one element has counts too.
        for entry in &new {
            let is_unique = new.iter().filter(|other| other.intent == entry.intent).count() == 1;
            if is_unique
                && let Some(known) =
                    entry.key_among(&old, &keys, |other| other.intent == entry.intent)
            {
                keys.entry(entry.key.to_owned()).or_insert(known);
            }
        }

        for key in map.elements.keys() {
            if keys.contains_key(key) {
                continue;
            }
            let free = unused(key, |name| {
                old.iter().any(|entry| entry.key == name)
                    || (name != key && map.elements.contains_key(name))
                    || keys.values().any(|taken| taken == name)
            });
            keys.insert(key.clone(), free);
        }
        keys
    }

    /// A warning, if the page object opens another path than the map is of.
    pub fn path_warning(&self, map: &ContextMap) -> Option<String> {
        let source = &self.page.as_ref()?.source;
        let old = source.string(source.class(&class_of(map), "PageObject")?, "path")?;
        let new = map.path.as_ref().filter(|new| **new != old)?;
        Some(format!(
            "{} keeps its path {old}, and the map is of {new}; correct that file, or give the map \
             another `page`.",
            Role::Page.path(&map.page)
        ))
    }

    /// The files that are new or gain something. `used` are the keys that the steps need.
    pub fn drafts(&self, map: &ContextMap, used: &BTreeSet<&str>) -> Result<Vec<Draft>> {
        let locators = self.locators_draft(map, used)?;
        let page = self.page_draft(map, used)?;
        Ok(locators.into_iter().chain(page).collect())
    }

    /// A selector that is there already stays, because it may have been healed.
    fn locators_draft(&self, map: &ContextMap, used: &BTreeSet<&str>) -> Result<Option<Draft>> {
        let path = Role::Locators.path(&map.page);
        let entries = Vec::from_iter(map.elements.iter().map(|(key, element)| element.entry(key)));
        let Some(old) = &self.locators else {
            return Ok(Some(locators_file(&path, &export_of(map), &entries).into()));
        };

        let object = old.source.object(&export_of(map)).ok_or_else(|| cannot_extend(&path))?;
        // A new page object has a getter for every entry.
        let needed =
            entries.iter().filter(|entry| self.page.is_none() || used.contains(entry.key.as_str()));
        let properties = needed.map(|entry| (entry.key.as_str(), entry.property()));
        Ok(old.extended_to(path, old.source.with_members(object, properties)))
    }

    fn page_draft(&self, map: &ContextMap, used: &BTreeSet<&str>) -> Result<Option<Draft>> {
        let Some(old) = &self.page else { return Ok(Some(page_object(map).into())) };
        let path = Role::Page.path(&map.page);
        let class =
            old.source.class(&class_of(map), "PageObject").ok_or_else(|| cannot_extend(&path))?;
        let getters = used.iter().map(|key| (*key, getter(map, key)));
        Ok(old.extended_to(path, old.source.with_members(class, getters)))
    }
}
