//! Cucumber expressions: writing them, and matching steps as Cucumber does.

use regex::Regex;

/// What `{string}` matches. [`unquoted`] has the same pattern.
const STRING: &str = r#""[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'"#;
/// What `{data}` matches, as the scaffold defines it. [`is_data`] has the same pattern.
const DATA: &str = r#"[^\s"']*[0-9@/][^\s"']*"#;

/// The expression that matches only this text.
pub fn escaped(text: &str) -> String {
    let mut expression = String::new();
    for c in text.chars() {
        if "\\/(){}".contains(c) {
            expression.push('\\');
        }
        expression.push(c);
    }
    expression
}

/// What `{string}` makes of the text, if it matches all of it.
pub fn unquoted(text: &str) -> Option<String> {
    let string = lazy_regex::regex!(r#"^(?:"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*')$"#);
    let is_string = string.is_match(text);
    is_string.then(|| text[1..text.len() - 1].replace("\\\"", "\"").replace("\\'", "'"))
}

/// Whether `{data}` matches all of the text.
pub fn is_data(text: &str) -> bool {
    lazy_regex::regex!(r#"^[^\s"']*[0-9@/][^\s"']*$"#).is_match(text)
}

/// What a parameter type matches, unless it is one of the project's own.
fn parameter_pattern(name: &str) -> Option<&'static str> {
    match name {
        "string" => Some(STRING),
        "data" => Some(DATA),
        "word" => Some(r"\S+"),
        "" | "bigdecimal" => Some(".*"),
        "int" | "long" | "short" | "byte" | "biginteger" => Some(r"-?\d+"),
        "float" | "double" => Some(r"[-+]?\d*\.?\d+"),
        _ => None,
    }
}

pub struct Matcher {
    regex: Regex,
    /// Says for each parameter whether it is a `{string}`.
    is_string: Vec<bool>,
}

impl Matcher {
    /// Returns `None` if the regular expression uses what only JavaScript has.
    pub fn of_regex(source: &str, flags: &str) -> Option<Self> {
        let flags = if flags.contains('i') { "(?i)" } else { "" };
        Some(Self { regex: Regex::new(&format!("{flags}{source}")).ok()?, is_string: Vec::new() })
    }

    /// Returns `None` if the expression has a parameter type of the project's own.
    pub fn of_expression(expression: &str) -> Option<Self> {
        let pieces = lazy_regex::regex!(
            r"(?s)\\(?P<escaped>.)|\{(?P<parameter>[^}]*)\}|\((?P<optional>[^)]*)\)|(?P<plain>.)"
        );
        let mut source = String::new();
        // The alternatives that a `/` separates reach to the next space or parameter.
        let mut word = String::new();
        let mut is_string = Vec::new();
        for piece in pieces.captures_iter(expression) {
            let part = |name: &str| piece.name(name).map(|group| group.as_str());
            let plain = part("plain");
            if let Some(name) = part("parameter") {
                is_string.push(name == "string");
                source += &format!("(?:{word})({})", parameter_pattern(name)?);
                word.clear();
            } else if let Some(space) = plain.filter(|letter| letter.trim().is_empty()) {
                source += &format!("(?:{word}){}", regex::escape(space));
                word.clear();
            } else if let Some(optional) = part("optional") {
                word += &format!("(?:{})?", regex::escape(optional));
            } else if plain == Some("/") {
                word.push('|');
            } else {
                word += &regex::escape(part("escaped").or(plain).unwrap_or_default());
            }
        }
        Some(Self { regex: Regex::new(&format!("^{source}(?:{word})$")).ok()?, is_string })
    }

    pub fn is_match(&self, step: &str) -> bool {
        self.regex.is_match(step)
    }

    /// What the definition is called with, if it matches.
    pub fn arguments(&self, step: &str) -> Option<Vec<String>> {
        let found = self.regex.captures(step)?;
        let mut arguments = Vec::new();
        for (group, is_string) in found.iter().skip(1).zip(&self.is_string) {
            let text = group?.as_str();
            arguments.push(if *is_string { unquoted(text)? } else { text.to_owned() });
        }
        Some(arguments)
    }
}
