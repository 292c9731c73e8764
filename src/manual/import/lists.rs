//! Lists of cases in JSON or YAML, read as a sheet with a row for each.

use serde_json::{Map, Value};

use super::field::Field;
use super::numbering;
use super::options::Options;
use super::reading::Reading;
use super::roles::{Setting, profile};
use super::sheet::{self, Row, Tab};
use super::{size, vocabulary};
use crate::base::error::{Result, refuse};
use crate::services::formats::markdown;

type Object = Map<String, Value>;

/// This header of a column with the sections that the cases were nested in is a known one.
const SECTIONS: &str = "Section hierarchy";

/// The value as people would write it, with a line for each item.
pub fn plain_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().replace("\r\n", "\n"),
        Value::Array(items) => {
            markdown::join(items.iter().map(plain_text).filter(|text| !text.is_empty()))
        }
        Value::Object(fields) => {
            let texts = fields.iter().map(|(key, value)| (key, plain_text(value)));
            let filled = texts.filter(|(_, text)| !text.is_empty());
            markdown::join(filled.map(|(key, text)| format!("{key}: {text}")))
        }
        other => other.to_string(),
    }
}

fn field_of(key: &str) -> Option<Field> {
    vocabulary::exact(key).map(|meaning| meaning.field).or(vocabulary::hint(key))
}

fn objects(value: &Value) -> Option<Vec<&Object>> {
    let items = value.as_array().filter(|items| !items.is_empty())?;
    items.iter().map(Value::as_object).collect()
}

/// A list of steps becomes numbered lines, as a sheet would have it.
pub fn cell(key: &str, value: &Value, options: &Options) -> String {
    let field = options.field_of(key).or(field_of(key));
    let may_be_steps = field.is_none_or(Field::is_steps_or_expectation);
    let Some(items) = value.as_array().filter(|_| may_be_steps) else { return plain_text(value) };
    if let Some(steps) = objects(value) {
        let tab = table(steps.into_iter().map(|step| cells_of(step, options)).collect());
        let layout = sheet::layout_of(&tab, options, Setting::Steps);
        if layout.has_steps() {
            let steps = sheet::steps_of(&tab, &layout);
            return markdown::join(
                steps.iter().zip(1..).map(|(step, number)| step.written(number)),
            );
        }
    }

    let texts = Vec::from_iter(items.iter().map(plain_text));
    let is_prose = texts.iter().filter(|text| profile::is_prose(text)).count() * 2 > texts.len();
    if field != Some(Field::Steps) && !(is_prose && texts.len() > 1) {
        return markdown::join(texts);
    }
    let item = |(text, number): (&String, usize)| {
        let own = numbering::marker(text).filter(|(own, _)| *own == number);
        numbering::written(number, own.map_or(text, |(_, rest)| rest))
    };
    markdown::join(texts.iter().zip(1..).map(item))
}

/// An inner object that holds a title or steps, such as Jira's `fields`, is part of the case.
fn cells_of(case: &Object, options: &Options) -> Vec<(String, String)> {
    let is_essential = |key: &String| matches!(field_of(key), Some(Field::Title | Field::Steps));
    let mut cells = Vec::new();
    for (key, value) in case {
        match value.as_object() {
            Some(inner)
                if inner.keys().any(is_essential)
                    && field_of(key).is_none_or(|field| field == Field::Steps) =>
            {
                cells.extend(cells_of(inner, options));
            }
            Some(inner)
                if let Some(name) = inner.get("name")
                    && field_of(key).is_some() =>
            {
                cells.push((key.clone(), plain_text(name)));
            }
            _ => cells.push((key.clone(), cell(key, value, options))),
        }
    }
    cells
}

fn table(records: Vec<Vec<(String, String)>>) -> Tab {
    let mut names: Vec<String> = Vec::new();
    for record in records.iter() {
        let mut next = 0;
        for (name, _) in record {
            match names.iter().position(|known| known == name) {
                Some(known) => next = known,
                None if names.len() <= size::MAX_COLUMNS => names.insert(next, name.clone()),
                None => break,
            }
            next += 1;
        }
    }
    let row = |(record, number): (Vec<(String, String)>, usize)| {
        let mut cells = vec![String::new(); names.len()];
        for (name, text) in record {
            if let Some(at) = names.iter().position(|known| *known == name) {
                cells[at] = markdown::join([&cells[at], &text]);
            }
        }
        Row { number, cells, merged: Vec::new() }
    };
    let mut rows = Vec::from_iter(records.into_iter().zip(1..).map(row));
    rows.insert(0, Row { cells: names, ..Row::default() });
    Tab { place: "item".into(), rows, is_list: true, ..Tab::default() }
}

/// A case, with the sections around it and the key that it stands under.
struct Item<'a> {
    sections: Vec<String>,
    key: Option<&'a str>,
    case: &'a Object,
}

/// Whether the objects under this key are cases or suites, as against one case's steps.
fn holds_cases(key: &str, value: &Value) -> bool {
    let members = match value {
        Value::Object(by_name) => by_name.values().map(Value::as_object).collect(),
        _ => objects(value),
    };
    let is_more_than_a_step = |member: &&Object| {
        let has = |test: fn(Field) -> bool| member.keys().filter_map(|key| field_of(key)).any(test);
        member.values().any(|value| value.as_array().is_some_and(|items| !items.is_empty()))
            || (has(|field| field == Field::Title) && has(Field::is_steps_or_expectation))
    };
    let is_named_so = vocabulary::exact(key.trim_end_matches('s'))
        .is_some_and(|meaning| meaning.field == Field::Title);
    let is_step_list = field_of(key).is_some_and(Field::is_steps_or_expectation);
    let members: Vec<&Object> = members.unwrap_or_default();
    !is_step_list && !members.is_empty() && (is_named_so || members.iter().any(is_more_than_a_step))
}

/// Whether it only wraps a suite or a list, as in `{"suite": {"cases": […]}}`.
fn is_wrapper(value: &Value) -> bool {
    value.as_object().is_some_and(|inner| inner.iter().any(|(key, value)| holds_cases(key, value)))
}

fn collect<'a>(
    value: &'a Value,
    key: Option<&'a str>,
    sections: &[String],
    items: &mut Vec<Item<'a>>,
) {
    let Some(object) = value.as_object() else {
        let members = value.as_array().into_iter().flatten();
        return members.for_each(|member| collect(member, None, sections, items));
    };
    let is_holder = |(key, value): &(&String, &Value)| holds_cases(key, value) || is_wrapper(value);
    let has_own_steps = object
        .keys()
        .any(|key| vocabulary::exact(key).is_some_and(|meaning| meaning.field == Field::Steps));
    let holders = Vec::from_iter(object.iter().filter(is_holder).filter(|_| !has_own_steps));
    if holders.is_empty() {
        return items.push(Item { sections: sections.to_vec(), key, case: object });
    }

    let is_name = |(key, value): &(&String, &Value)| {
        value.is_string() && matches!(field_of(key), Some(Field::Title | Field::Suite) | None)
    };
    let names = || object.iter().filter(is_name);
    let name = names()
        .find(|(key, _)| field_of(key).is_some())
        .or(names().next().filter(|_| !sections.is_empty()));
    let mut sections = sections.to_vec();
    sections.extend(name.map(|(_, name)| plain_text(name)).or(key.map(String::from)));
    let are_suites = name.is_none() && holders.len() > 1 && holders.len() == object.len();
    for (key, holder) in holders {
        let mut sections = sections.clone();
        let is_generic = field_of(key.trim_end_matches('s')).is_some();
        sections.extend((are_suites && !is_generic).then(|| key.clone()));
        match holder.as_object().filter(|_| holds_cases(key, holder)) {
            Some(by_name) => {
                by_name.iter().for_each(|(key, case)| collect(case, Some(key), &sections, items))
            }
            None => collect(holder, None, &sections, items),
        }
    }
}

pub fn read(value: &Value, options: &Options, reading: &mut Reading) -> Result<()> {
    let mut items = Vec::new();
    match value.as_object() {
        Some(by_name) if holds_cases("", value) && !is_wrapper(value) && by_name.len() > 1 => {
            by_name.iter().for_each(|(key, case)| collect(case, Some(key), &[], &mut items));
        }
        Some(only)
            if only.len() == 1
                && let Some(list) = only.values().find(|value| value.is_array()) =>
        {
            collect(list, None, &[], &mut items);
        }
        _ => collect(value, None, &[], &mut items),
    }
    size::check_sheet(items.len(), 0, 0)?;
    let is_single = value.is_object() && items.len() == 1;

    let record = |Item { sections, key, case }: Item<'_>| {
        let mut cells = cells_of(case, options);
        cells
            .extend((!sections.is_empty()).then(|| (SECTIONS.into(), sections.join(" > ") + " >")));
        if let Some(key) = key {
            let has_title = case.keys().any(|key| field_of(key) == Some(Field::Title));
            cells.insert(
                0,
                (if has_title || profile::is_id(key) { "Key" } else { "Title" }.into(), key.into()),
            );
        }
        cells
    };
    let tab = table(items.into_iter().map(record).collect());
    size::check_sheet(tab.rows.len(), tab.rows[0].cells.len(), 0)?;
    let has_steps = sheet::layout_of(&tab, options, Setting::Cases).has_evident_steps();
    if tab.rows.len() < 2 || (is_single && !has_steps) {
        refuse!(NoTestsMatch, "it has no list of cases");
    }
    reading.unit = "item";
    reading.rows = tab.rows.len() - 1;
    sheet::read_table(&tab, Vec::new(), options, reading);
    Ok(())
}
