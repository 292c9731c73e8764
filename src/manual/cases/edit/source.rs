//! Changes to a case file's text that leave the rest of it as it is.

use std::ops::Range;

use lazy_regex::regex;
use serde_json::Value;

/// The lines between the two `---`.
fn front_matter(source: &str) -> Option<Range<usize>> {
    Some(regex!(r"(?s)\A\x{feff}?\s*---[ \t]*\r?\n(.*?\n)---").captures(source)?.get(1)?.range())
}

fn line_end(source: &str) -> &'static str {
    if source.contains("\r\n") { "\r\n" } else { "\n" }
}

/// Quotes are left out where YAML reads the text as text without them.
fn yaml(value: &Value) -> String {
    let is_keyword =
        |text| regex!(r"(?i)^(true|false|null|yes|no|on|off|y|n|inf|nan)$").is_match(text);
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(yaml)).join(", ")),
        Value::String(text)
            if regex!(r"^[A-Za-z][\w./-]*$").is_match(text) && !is_keyword(text) =>
        {
            text.clone()
        }
        other => other.to_string(),
    }
}

/// Sets a key of the front matter. Comments on it stay.
pub fn with_value(source: &str, key: &str, value: &Value) -> Option<String> {
    let front = front_matter(source)?;
    // A key's value goes on for as long as the lines are indented, or are items of its list.
    let mut entries = regex!(r"(?m)^(\w+)[ \t]*:.*\n(?:(?:(?:#.*|\r?)\n)*(?:[ \t\]]|- ).*\n)*")
        .captures_iter(&source[front.clone()]);
    let old = entries.find(|entry| &entry[1] == key).and_then(|entry| entry.get(0));
    let range =
        old.map_or(front.end..front.end, |old| front.start + old.start()..front.start + old.end());

    let comments =
        regex!(r#"(?m)^[^"'#\n]*?(?:^|\s)(#[^\r\n]*)"#).captures_iter(&source[range.clone()]);
    let comments: String = comments.map(|comment| format!(" {}", &comment[1])).collect();
    let mut edited = source.to_owned();
    edited.replace_range(range, &format!("{key}: {}{comments}{}", yaml(value), line_end(source)));
    Some(edited)
}

/// Where the title and the sections begin.
fn body_start(source: &str) -> Option<usize> {
    let closing = front_matter(source)?.end;
    Some(closing + regex!(r"\A.*(?:\n\s*\n|\n|\z)").find(&source[closing..])?.end())
}

pub fn body(source: &str) -> Option<String> {
    Some(source[body_start(source)?..].trim_end().replace("\r\n", "\n"))
}

pub fn with_body(source: &str, body: &str) -> Option<String> {
    let body = format!("{}\n", body.trim_end()).replace('\n', line_end(source));
    Some(format!("{}{body}", &source[..body_start(source)?]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn as_on_windows(text: &str) -> String {
        format!("\u{feff}{}", text.replace('\n', "\r\n"))
    }

    #[test]
    fn only_the_one_key_changes() {
        let file = |key: &str| format!("---\nid: A # kept\n{key}---\n# Title\n\n---\n");
        let value = json!(["a", "b c", "no"]);
        let written = file("tags: [a, \"b c\", \"no\"]\n");
        for old in ["", "tags: a\n", "tags:\n- a\n\n- b\n", "tags: [\n  a\n]\n"] {
            assert_eq!(with_value(&file(old), "tags", &value).unwrap(), written);
            let edited = with_value(&as_on_windows(&file(old)), "tags", &value);
            assert_eq!(edited.unwrap(), as_on_windows(&written));
        }
        let commented = with_value(
            &file("priority: low # agreed\n# more\nbugs: []\n"),
            "priority",
            &json!("high"),
        );
        assert_eq!(commented.unwrap(), file("priority: high # agreed\n# more\nbugs: []\n"));
    }

    #[test]
    fn a_new_body_keeps_the_front_matter_and_the_line_ends() {
        let file = as_on_windows("---\nid: A\n---\n\n# Old\ntext\n");
        assert_eq!(body(&file).unwrap(), "# Old\ntext");
        assert_eq!(
            with_body(&file, "# New\nmore").unwrap(),
            as_on_windows("---\nid: A\n---\n\n# New\nmore\n")
        );
    }
}
