//! Which of a call's arguments have no effect, so that its reply can name them.

use std::collections::BTreeSet;

use rmcp::model::JsonObject;
use serde_json::Value;

/// An argument whose description starts with this word is accepted and has no effect.
const MARK: &str = "Ignored";
const MAX_NAMED: usize = 50;

/// Returns paths such as `context.branch` and `files[].owner`.
pub fn among(arguments: &JsonObject, schema: &JsonObject) -> Vec<String> {
    let mut found = BTreeSet::new();
    in_object(arguments, schema, "", &mut found);
    found.into_iter().take(MAX_NAMED).collect()
}

fn in_object(fields: &JsonObject, schema: &JsonObject, prefix: &str, found: &mut BTreeSet<String>) {
    let Some(known) = schema.get("properties").and_then(Value::as_object) else { return };
    // Where unknown fields are refused, one that got through is another name for a known one.
    let drops_unknown = !schema.contains_key("additionalProperties");
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        let path = format!("{prefix}{name}");
        match known.get(name) {
            Some(own) if !is_marked(own) => in_value(value, own, &path, found),
            None if !drops_unknown => {}
            _ => _ = found.insert(path),
        }
    }
}

fn is_marked(schema: &Value) -> bool {
    schema["description"].as_str().is_some_and(|words| words.starts_with(MARK))
}

fn in_value(value: &Value, schema: &Value, path: &str, found: &mut BTreeSet<String>) {
    // Some tools take one item in the place of a list.
    let schema = schema.get("items").unwrap_or(schema);
    match (value, schema) {
        (Value::Array(items), _) => {
            let path = format!("{path}[]");
            items.iter().for_each(|item| in_value(item, schema, &path, found));
        }
        (Value::Object(fields), Value::Object(schema)) => {
            in_object(fields, schema, &format!("{path}."), found);
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn marked_and_dropped_fields_are_named_but_not_aliases_or_free_data() {
        let schema = json!({"additionalProperties": false, "properties": {
            "persist": {"description": "Ignored: all is kept"},
            "unsent": {"description": "Ignored: all is kept"},
            "data": {"type": "object"},
            "files": {"items": {"properties": {"path": {}}}},
        }});
        let arguments = json!({
            "persist": true, "unsent": null, "alias": 1, "data": {"any": 1},
            "files": [{"path": "a", "owner": "b"}, {"owner": "c"}],
        });
        let named = super::among(arguments.as_object().unwrap(), schema.as_object().unwrap());
        assert_eq!(named, ["files[].owner", "persist"]);
    }
}
