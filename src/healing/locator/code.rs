//! Writes a locator as source code, in the manner of the code that it replaces.

use serde::{Deserialize, Serialize};

use super::{Attribute, DEFAULT_TEST_ID, Locator, Step, Text, quoted};
use crate::base::text::is_unprintable;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// This includes TypeScript.
    #[default]
    JavaScript,
    Python,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Style {
    pub language: Language,
    pub quote: char,
}

impl Default for Style {
    fn default() -> Self {
        Self { language: Language::JavaScript, quote: '\'' }
    }
}

impl Style {
    /// Returns a literal whose value is the text, whatever a page has put into it.
    pub fn string(self, text: &str) -> String {
        let mut literal = String::from(self.quote);
        for letter in text.chars() {
            let is_special = letter == self.quote || (letter == '$' && self.quote == '`');
            match letter {
                _ if letter == '\\' || is_special => literal.extend(['\\', letter]),
                _ if is_unprintable(letter) || matches!(letter, '\n' | '\u{2028}' | '\u{2029}') => {
                    literal.push_str(&format!("\\u{:04x}", u32::from(letter)));
                }
                _ => literal.push(letter),
            }
        }
        literal.push(self.quote);
        literal
    }

    fn name(self, camel_case: &str) -> String {
        let snake = |letter: char| {
            if letter.is_ascii_uppercase() {
                format!("_{}", letter.to_ascii_lowercase())
            } else {
                letter.to_string()
            }
        };
        match self.language {
            Language::JavaScript => camel_case.into(),
            Language::Python => camel_case.chars().map(snake).collect(),
        }
    }

    fn text(self, text: &Text) -> String {
        match text {
            Text::Pattern(pattern) => pattern.clone(),
            _ => self.string(text.as_str()),
        }
    }

    fn call(self, method: &str, first: Option<String>, options: &[(&str, String)]) -> String {
        let is_python = self.language == Language::Python;
        let option = |(name, value): &(&str, String)| {
            format!("{}{}{value}", self.name(name), if is_python { "=" } else { ": " })
        };
        let listed = Vec::from_iter(options.iter().map(option)).join(", ");

        let mut arguments = Vec::from_iter(first);
        if !listed.is_empty() {
            arguments.push(if is_python { listed } else { format!("{{ {listed} }}") });
        }
        format!("{}({})", self.name(method), arguments.join(", "))
    }

    fn exact(self, text: &Text) -> Option<(&'static str, String)> {
        let truth = if self.language == Language::Python { "True" } else { "true" };
        matches!(text, Text::Exact(_)).then(|| ("exact", truth.into()))
    }

    fn step(self, step: &Step) -> String {
        let with_string = |method, text: &str| self.call(method, Some(self.string(text)), &[]);
        let with_text =
            |method, text| self.call(method, Some(self.text(text)), self.exact(text).as_slice());
        match step {
            Step::Css(text) | Step::Other(text) => with_string("locator", text),
            Step::XPath(path) if path.starts_with("//") => with_string("locator", path),
            Step::XPath(path) => with_string("locator", &format!("xpath={path}")),
            Step::TestId(id) => with_string("getByTestId", id),
            Step::Role { role, name, level } => {
                let options = [
                    name.as_ref().map(|name| ("name", self.text(name))),
                    name.as_ref().and_then(|name| self.exact(name)),
                    level.map(|level| ("level", level.to_string())),
                ];
                self.call(
                    "getByRole",
                    Some(self.string(role)),
                    &Vec::from_iter(options.into_iter().flatten()),
                )
            }
            Step::Text(text) => with_text("getByText", text),
            Step::Label(text) => with_text("getByLabel", text),
            Step::Attribute(Attribute::Placeholder, text) => with_text("getByPlaceholder", text),
            Step::Attribute(Attribute::Alt, text) => with_text("getByAltText", text),
            Step::Attribute(Attribute::Title, text) => with_text("getByTitle", text),
            Step::HasText(text) => self.call("filter", None, &[("hasText", self.text(text))]),
            Step::Nth(end @ (0 | -1)) => {
                let brackets = if self.language == Language::Python { "" } else { "()" };
                format!("{}{brackets}", if *end == 0 { "first" } else { "last" })
            }
            Step::Nth(index) => format!("nth({index})"),
            Step::Describe(text) => with_string("describe", text),
        }
    }
}

impl Locator {
    /// Writes it as calls, such as `getByRole('button', { name: 'Save' })`.
    pub fn calls(&self, style: Style) -> String {
        Vec::from_iter(self.0.iter().map(|step| style.step(step))).join(".")
    }

    /// Writes it for code that holds a selector in a string, in Playwright's public syntax where
    /// that has the same meaning.
    pub fn public_selector(&self, test_id: &str) -> String {
        let part = |step: &Step| match step {
            Step::TestId(id) => format!("[{test_id}={}]", quoted(id)),
            Step::Role { role, name: None, level: None } => format!("role={role}"),
            Step::Role { role, name: Some(Text::Exact(name)), level: None } => {
                format!("role={role}[name={}]", quoted(name))
            }
            Step::Text(Text::Exact(text)) => format!("text={}", quoted(text)),
            Step::Attribute(which, Text::Exact(text)) => {
                format!("[{}={}]", which.name(), quoted(text))
            }
            Step::HasText(Text::Loose(text)) => format!(":scope:has-text({})", quoted(text)),
            other => other.selector(DEFAULT_TEST_ID),
        };
        Vec::from_iter(self.0.iter().map(part)).join(" >> ")
    }

    /// Patterns are shown as they were read, and so are not safe to write into a file.
    pub fn has_pattern(&self) -> bool {
        self.0.iter().any(|step| {
            matches!(
                step,
                Step::Role { name: Some(Text::Pattern(_)), .. }
                    | Step::Text(Text::Pattern(_))
                    | Step::Label(Text::Pattern(_))
                    | Step::Attribute(_, Text::Pattern(_))
                    | Step::HasText(Text::Pattern(_))
            )
        })
    }
}
