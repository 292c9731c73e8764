//! Front matter that another tool or a team has written, under its own names.

use serde_json::{Map, Value};

use super::draft::Draft;
use super::field::Field;
use super::lists;
use super::options::Options;
use super::reading::{Basis, Column};
use super::steps::{self, StepText};
use super::vocabulary::{self, Meaning};
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::manual::cases;
use crate::services::formats::markdown::{self, Line};

pub struct FrontMatter(Map<String, Value>);

fn meaning_of(key: &str, options: &Options) -> (Meaning, Basis) {
    if let Some(field) = options.field_of(key) {
        return (Meaning::of(field), Basis::Chosen);
    }
    let is_kept = |meaning: &Meaning| {
        use Field::{Ignore, More, Result, Status, StepNumber, SuiteId, SuiteParent, Type};
        !matches!(
            meaning.field,
            Ignore | More | Result | Status | StepNumber | SuiteId | SuiteParent | Type
        )
    };
    let own = || Field::named(key).ok().map(Meaning::of);
    match vocabulary::exact(key).or_else(own).filter(is_kept) {
        Some(meaning) => (meaning, Basis::Header),
        None => (Meaning::of(Field::Custom), Basis::Unknown),
    }
}

impl FrontMatter {
    /// This is `None` for text between two rules, which only looks like front matter.
    pub fn read(lines: &[Line<'_>]) -> Result<Option<Self>> {
        let first = lines.iter().find(|line| !line.is_blank() && !line.text.starts_with('#'));
        if !first.is_some_and(|line| lazy_regex::regex_is_match!(r"^[\w -]+:(\s|$)", line.text)) {
            return Ok(None);
        }
        // Padding makes the parser's line numbers those of the file.
        let mut yaml = "\n".repeat(lines[0].number - 1);
        yaml.extend(lines.iter().flat_map(|line| [line.text, "\n"]));
        match super::yaml::parse(&yaml) {
            Ok(Value::Object(fields)) => Ok(Some(Self(fields))),
            Ok(_) => Ok(None),
            Err(cause) => refuse!(
                InvalidParams,
                "its front matter is not valid YAML: {cause}; check the indentation, and quote \
                 text that contains `: `"
            ),
        }
    }

    /// Reads TOML between two `+++` lines, and gives the lines after it.
    pub fn split_toml<'l, 'a>(lines: &'l [Line<'a>]) -> Option<(Self, &'l [Line<'a>])> {
        let rest = lines.split_first().filter(|(first, _)| first.text == "+++")?.1;
        let end = rest.iter().position(|line| line.text == "+++")?;
        let fields =
            toml::from_str(&markdown::join(rest[..end].iter().map(|line| line.text))).ok()?;
        Some((Self(fields), &rest[end + 1..]))
    }

    /// Leaves the keys that testdeck's own format does not read.
    pub fn without_own_keys(mut self, has_valid_priority: bool) -> Self {
        self.0.retain(|key, _| {
            let is_read = cases::FRONT_MATTER_KEYS.contains(&key.as_str()) || key == "imported";
            !is_read || (key == "priority" && !has_valid_priority)
        });
        self
    }

    pub fn has(&self, field: Field, options: &Options) -> bool {
        self.0.keys().any(|key| meaning_of(key, options).0.field == field)
    }

    pub fn text(&self) -> String {
        Value::Object(self.0.clone()).to_string()
    }

    /// Returns what each key that has a value was read as.
    pub fn fill(&self, draft: &mut Draft, options: &Options) -> Vec<Column> {
        let filled = self.0.iter().filter(|(_, value)| !lists::plain_text(value).is_empty());
        let mut fields = Vec::from_iter(
            filled.map(|(key, value)| (key, value, meaning_of(key, options))).enumerate(),
        );
        // Of `key` and `id`, the better name for an id comes first and wins.
        fields.sort_by_key(|(_, (.., (meaning, basis)))| {
            let competes = matches!(meaning.field, Field::Id | Field::Title);
            (
                !competes,
                competes && *basis != Basis::Chosen,
                if competes { meaning.rank } else { 0 },
            )
        });

        let heading_id = std::mem::take(&mut draft.case.key.id);
        let mut columns = Vec::new();
        for (position, (key, value, (meaning, basis))) in fields {
            let is_taken = match meaning.field {
                Field::Id | Field::Number => !draft.case.key.id.is_empty(),
                Field::Title => meaning.is_a_name() && !draft.case.title.is_empty(),
                _ => false,
            };
            let field = match meaning.field {
                _ if is_taken => Field::Custom,
                Field::Title if !meaning.is_a_name() => Field::Description,
                field => field,
            };
            set(draft, field, key, value);
            let sample = text::shortened(&lists::plain_text(value), super::reading::SAMPLE_CHARS);
            columns.push(Column {
                name: key.clone(),
                field,
                basis,
                reference: key.clone(),
                sample,
                position,
                is_front_matter: true,
                could_be: None,
            });
        }
        if draft.case.key.id.is_empty() {
            draft.case.key.id = heading_id;
        }
        columns.sort_by_key(|column| column.position);
        columns
    }
}

fn set(draft: &mut Draft, field: Field, key: &str, value: &Value) {
    let items = value.as_array().map(|items| Vec::from_iter(items.iter().map(lists::plain_text)));
    match (field, items) {
        (Field::Custom, _) => match value {
            Value::Object(own) if key == "custom" => draft.case.custom.extend(own.clone()),
            _ => drop(draft.case.custom.insert(key.into(), value.clone())),
        },
        (Field::Steps, _) => {
            let text = lists::cell(key, value, &Options::default());
            steps::add_to(&mut draft.case, vec![StepText::open(text)]);
        }
        (_, Some(items)) if draft.extend_list(field, items.iter().map(String::as_str)) => {}
        _ => draft.set(field, key, &lists::plain_text(value)),
    }
}
