//! Checks a request against contract.toml.

use std::sync::LazyLock;

use serde_json::Value;

use super::server::Request;

static CONTRACT: LazyLock<Value> =
    LazyLock::new(|| toml::from_str(include_str!("contract.toml")).unwrap());

/// The call's name in the contract, and what its path has between braces.
pub fn identify(service: &str, method: &str, path: &str) -> Option<(String, Vec<String>)> {
    CONTRACT[service].as_object()?.keys().find_map(|call| {
        let template = call.strip_prefix(method)?.trim_start().split('/');
        if template.clone().count() != path.split('/').count() {
            return None;
        }
        let (open, fixed): (Vec<_>, Vec<_>) =
            template.zip(path.split('/')).partition(|(part, _)| part.starts_with('{'));
        let values = open.into_iter().map(|(_, value)| value.into());
        fixed.iter().all(|(part, sent)| part == sent).then(|| (call.clone(), values.collect()))
    })
}

pub fn check(service: &str, request: &Request) -> Result<(), String> {
    let rule = &CONTRACT[service][&request.call];
    fits(rule.get("query").unwrap_or(&serde_json::json!({})), &request.query, "query")?;
    let usual = rule.get("body").map_or("", |_| "application/json");
    let sent = request.header("content-type").split(';').next().unwrap();
    if sent != rule["type"].as_str().unwrap_or(usual) {
        return Err(format!("the content type is `{sent}`"));
    }
    rule.get("body").map_or(Ok(()), |shape| fits(shape, &request.json, "body"))
}

fn fits(shape: &Value, value: &Value, place: &str) -> Result<(), String> {
    let is_fit = match (shape, value) {
        (Value::Object(known), Value::Object(sent)) => {
            for (name, value) in sent {
                let shape = known.get(name).or(known.get(&format!("{name}!")));
                let place = format!("{place}.{name}");
                fits(shape.ok_or(format!("{place} is unknown"))?, value, &place)?;
            }
            known.keys().filter_map(|key| key.strip_suffix('!')).all(|key| sent.contains_key(key))
        }
        (Value::Array(_), Value::Array(items)) => {
            items.iter().try_for_each(|item| fits(&shape[0], item, place))?;
            shape[1].as_u64().is_none_or(|most| items.len() as u64 <= most)
        }
        (Value::String(shape), _) => {
            let (kind, most) = shape.split_once("<=").unwrap_or((shape, ""));
            let most = most.parse().unwrap_or(u64::MAX);
            match kind {
                "any" => true,
                "adf" => {
                    let is_document = value["type"] == "doc" && value["version"] == 1;
                    is_document && is_adf(value) && value.to_string().len() <= 32_767
                }
                "boolean" => value.is_boolean(),
                "number" => value.is_number(),
                "integer" => value.as_u64().is_some_and(|number| number <= most),
                "string" => value.as_str().is_some_and(|text| text.chars().count() as u64 <= most),
                choices => choices.split('|').any(|choice| value == choice),
            }
        }
        _ => false,
    };
    if is_fit { Ok(()) } else { Err(format!("{place} is {value}, not {shape}")) }
}

/// Each node holds only what the Atlassian Document Format allows there.
fn is_adf(node: &Value) -> bool {
    let allowed = match node["type"].as_str().unwrap_or_default() {
        "text" => return node["text"].as_str().is_some_and(|text| !text.is_empty()),
        "hardBreak" => return true,
        "doc" => "paragraph heading bulletList orderedList codeBlock blockquote",
        "listItem" | "blockquote" => "paragraph bulletList orderedList codeBlock",
        "bulletList" | "orderedList" => "listItem",
        "paragraph" | "heading" => "text hardBreak",
        "codeBlock" => "text",
        _ => return false,
    };
    let belongs =
        |child: &Value| allowed.split(' ').any(|kind| child["type"] == kind) && is_adf(child);
    node["content"].as_array().is_some_and(|children| children.iter().all(belongs))
}

#[test]
fn the_contract_refuses_what_a_service_would() {
    use serde_json::json;

    let batch = &CONTRACT["azure"]["POST wit/workitemsbatch"]["body"];
    assert_eq!(fits(batch, &json!({"ids": [1], "errorPolicy": "omit"}), ""), Ok(()));
    for wrong in [
        json!({}),
        json!({"ids": ["1"]}),
        json!({"ids": vec![1; 201]}),
        json!({"ids": [1], "errorPolicy": "skip"}),
        json!({"ids": [1], "expand": "all"}),
    ] {
        assert!(fits(batch, &wrong, "").is_err(), "{wrong}");
    }
    assert!(!is_adf(&json!({"type": "doc", "content": [{"type": "text", "text": "bare"}]})));
    assert_eq!(identify("jira", "POST", "search"), None);
}
