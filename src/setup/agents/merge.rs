//! Edits that leave the rest of a file, and its comments, as they are. An error is its cause.

use std::collections::BTreeSet;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table};

use super::clients::{Entry, Setting, TRANSPORT_KEYS};
use super::variables::{FILLED_IN, placeholder};

const SERVER: &str = "testdeck";
const AUTHORIZATION: &str = "Authorization";
const GUIDE_START: &str = "<!-- testdeck guide: `testdeck init --agent` rewrites this part -->";
const GUIDE_END: &str = "<!-- end of testdeck guide -->";

fn stale_keys(entry: &Entry) -> impl Iterator<Item = &'static str> {
    TRANSPORT_KEYS.into_iter().filter(|key| entry.iter().all(|(wanted, _)| wanted != key))
}

pub fn json(source: &str, servers_key: &str, entry: &Entry) -> Result<String, String> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(source, &options).map_err(|cause| cause.to_string())?;
    let server = (root.object_value_or_create())
        .and_then(|top| top.object_value_or_create(servers_key))
        .and_then(|servers| servers.object_value_or_create(SERVER))
        .ok_or_else(|| {
            format!("`{servers_key}` must be an object with an object for each server")
        })?;
    stale_keys(entry).filter_map(|key| server.get(key)).for_each(|stale| stale.remove());
    if entry.iter().all(|(key, _)| *key != "command") {
        remove_placeholders(&server);
    }
    for (key, setting) in entry {
        let (object, key, value): (_, _, CstInputValue) = match setting {
            Setting::Text(text) => (server.clone(), *key, text.as_str().into()),
            Setting::List(items) => (server.clone(), *key, items.clone().into()),
            Setting::Variables(names) => {
                let table = server.object_value_or_create(key);
                add_placeholders(&table.ok_or(format!("`{key}` must be an object"))?, names);
                continue;
            }
            Setting::Authorization(text) => {
                (server.object_value_or_set(key), AUTHORIZATION, text.as_str().into())
            }
        };
        match object.get(key) {
            Some(property) => property.set_value(value),
            None => drop(object.append(key, value)),
        }
    }
    Ok(root.to_string())
}

fn add_placeholders(table: &CstObject, names: &BTreeSet<String>) {
    let placeholders = names.iter().map(|name| (name.as_str(), placeholder(name)));
    for (name, value) in [(FILLED_IN, "1".to_owned())].into_iter().chain(placeholders) {
        if table.get(name).is_none() {
            table.append(name, value.into());
        }
    }
}

/// Roo refuses an entry that has both an address and variables.
fn remove_placeholders(server: &CstObject) {
    let Some(table) = server.object_value("env") else { return };
    for property in table.properties() {
        let name = property.name().and_then(|name| name.decoded_value().ok()).unwrap_or_default();
        let value = property.value().and_then(|value| value.as_string_lit()?.decoded_value().ok());
        if name == FILLED_IN || value == Some(placeholder(&name)) {
            property.remove();
        }
    }
    if let Some(empty) = server.get("env").filter(|_| table.properties().is_empty()) {
        empty.remove();
    }
}

/// One to a line, after the names that the list has.
fn with_names(mut list: Array, names: &BTreeSet<String>) -> Array {
    for name in names {
        if !list.iter().any(|known| known.as_str() == Some(name)) {
            list.push_formatted(toml_edit::Value::from(name).decorated("\n    ", ""));
            list.set_trailing_comma(true);
        }
    }
    if list.trailing().as_str() == Some("") {
        list.set_trailing("\n");
    }
    list
}

pub fn toml(source: &str, servers_key: &str, entry: &Entry) -> Result<String, String> {
    let mut document: DocumentMut = source.parse().map_err(|cause: toml_edit::TomlError| {
        let before = cause.span().and_then(|span| source.get(..span.start)).unwrap_or_default();
        format!("{} on line {}", cause.message(), before.matches('\n').count() + 1)
    })?;
    let mut unwritten = Table::new();
    unwritten.set_implicit(true);
    let servers = document.entry(servers_key).or_insert(Item::Table(unwritten));
    let new = if servers.is_table() { Table::new().into() } else { InlineTable::new().into() };
    let server = (servers.as_table_like_mut())
        .and_then(|servers| servers.entry(SERVER).or_insert(new).as_table_like_mut())
        .ok_or_else(|| format!("`{servers_key}` must be a table with a table for each server"))?;
    stale_keys(entry).for_each(|stale| drop(server.remove(stale)));
    for (key, setting) in entry {
        let mut value: toml_edit::Value = match setting {
            Setting::Text(text) => text.into(),
            Setting::List(items) => Array::from_iter(items).into(),
            Setting::Variables(names) => {
                let own = server.get(key).map(|own| own.as_array().cloned());
                let own = own.unwrap_or(Some(Array::new()));
                with_names(own.ok_or(format!("`{key}` must be a list"))?, names).into()
            }
            Setting::Authorization(text) => InlineTable::from_iter([(AUTHORIZATION, text)]).into(),
        };
        match server.get_mut(key).and_then(Item::as_value_mut) {
            Some(old) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            None => drop(server.insert(key, value.into())),
        }
    }
    Ok(document.to_string())
}

pub fn guide(source: &str, guide: &str) -> Result<String, String> {
    let block = format!("{GUIDE_START}\n{guide}{GUIDE_END}");
    let Some((before, rest)) = source.split_once(GUIDE_START) else {
        let gap = if source.trim().is_empty() { "" } else { "\n\n" };
        return Ok(format!("{}{gap}{block}\n", source.trim_end()));
    };
    let (_, after) = rest.split_once(GUIDE_END).ok_or(format!("`{GUIDE_END}` is missing"))?;
    Ok(format!("{before}{block}{after}"))
}
