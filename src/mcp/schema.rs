//! The schemas of tools' arguments, in the part of JSON Schema that every model API takes.
//!
//! An API that dislikes one schema refuses the whole conversation, and the APIs contradict each
//! other about unions. So every value has one plain type here, even where a tool accepts more.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

const KEYWORDS: [&str; 9] = [
    "type",
    "description",
    "enum",
    "minimum",
    "maximum",
    "items",
    "properties",
    "required",
    "additionalProperties",
];

/// A list can stand for one item, and a text for a number.
const WIDEST_TYPES: [&str; 2] = ["array", "string"];

pub fn of<A: JsonSchema>() -> JsonObject {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<A>().to_value();
    simplify(&mut schema);
    let Value::Object(mut schema) = schema else { return JsonObject::new() };
    schema.entry("properties").or_insert_with(|| json!({}));
    schema
}

fn simplify(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    let mut implied = JsonObject::new();
    schema.retain(|keyword, value| {
        match (keyword.as_str(), &mut *value) {
            ("anyOf" | "oneOf", Value::Array(branches)) => {
                branches.iter_mut().for_each(simplify);
                implied.extend(one_for_all(std::mem::take(branches)));
            }
            ("const", only) => _ = implied.insert("enum".into(), json!([only])),
            ("type", Value::Array(types)) => {
                *value = types.iter().find(|name| *name != "null").cloned().into();
            }
            ("enum", Value::Array(choices)) => choices.retain(|choice| !choice.is_null()),
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(simplify),
            ("items" | "additionalProperties", inner) => simplify(inner),
            _ => {}
        }
        // `true` only says what holds anyway.
        KEYWORDS.contains(&keyword.as_str()) && *value != true
    });
    for (keyword, value) in implied {
        schema.entry(keyword).or_insert(value);
    }
}

/// The one schema that stands for a union: all its names, or else its widest branch.
fn one_for_all(mut branches: Vec<Value>) -> JsonObject {
    branches.retain(|branch| branch["type"] != "null");
    let chosen = if branches.len() > 1 && branches.iter().all(|branch| branch["enum"].is_array()) {
        let names = branches.iter().filter_map(|branch| branch["enum"].as_array()).flatten();
        Some(json!({"type": "string", "enum": Vec::from_iter(names)}))
    } else {
        let of_type = |name: &&str| branches.iter().find(|branch| branch["type"] == *name);
        WIDEST_TYPES.iter().find_map(of_type).or(branches.first()).cloned()
    };
    match chosen {
        Some(Value::Object(schema)) => schema,
        _ => JsonObject::new(),
    }
}
