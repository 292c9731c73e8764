//! The YAML at the top of a case file.

use std::fmt;

use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer};

use super::{Fatal, Parsed};
use crate::base::text;
use crate::manual::cases::{Case, Finding, FindingCode, Priority};
use crate::services::formats::markdown::Line;

/// The keys that have a meaning. They are the fields of [`FrontMatter`].
pub const KEYS: [&str; 18] = [
    "id",
    "priority",
    "component",
    "description",
    "preconditions",
    "scenario_from_doc",
    "depends_on",
    "estimated_duration",
    "tags",
    "environment",
    "source_refs",
    "related_work_items",
    "automated_by",
    "requirements",
    "criteria",
    "bugs",
    "covers",
    "custom",
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct FrontMatter {
    id: Option<String>,
    priority: Texts,
    component: Texts,
    description: Texts,
    preconditions: Texts,
    scenario_from_doc: Texts,
    depends_on: Texts,
    estimated_duration: Texts,
    tags: Texts,
    environment: Texts,
    source_refs: Texts,
    related_work_items: Texts,
    automated_by: Texts,
    requirements: Texts,
    criteria: Texts,
    bugs: Texts,
    covers: Texts,
    custom: Option<serde_json::Map<String, serde_json::Value>>,
}

pub fn read(lines: &[Line<'_>], case: &mut Case, parsed: &mut Parsed) -> Fatal<()> {
    let front = deserialize(lines)?;
    let line_of =
        |field| lines.iter().find(|line| key(line) == Some(field)).map(|line| line.number);
    let placed = |finding: Finding, field| finding.at(line_of(field).unwrap_or(1)).about(field);
    parsed.id_line = line_of("id");
    parsed.depends_on_line = line_of("depends_on");
    let mut report = |finding, field| parsed.findings.push(placed(finding, field));

    let Some(id) = front.id.clone().and_then(text::non_blank) else {
        let finding = FindingCode::MissingId.finding("the case has no id", "add `id: TC-001`");
        return Err(placed(finding, "id").into());
    };
    if id.contains(|c: char| c == '/' || c.is_control()) {
        let finding = FindingCode::MissingId
            .finding("an id cannot contain `/` or a line break", "write it like `TC-001`");
        return Err(placed(finding, "id").into());
    }
    let digits = id.strip_prefix("TC-").unwrap_or_default();
    let is_spectras = digits.len() >= 3 && digits.bytes().all(|byte| byte.is_ascii_digit());
    // An imported case keeps its source's id on purpose.
    if !is_spectras && line_of("imported").is_none() {
        let message = format!("SPECTRA would not accept the id `{id}`");
        let remedy = "write `TC-` and three or more digits";
        report(FindingCode::InvalidIdFormat.finding(message, remedy), "id");
    }
    case.key.id = id;

    if let Some(name) = front.priority.joined(", ") {
        case.priority = Priority::from_name(&name).unwrap_or_else(|| {
            let message = format!("`{name}` is not a priority, so the case counts as medium");
            let remedy = "write high, medium or low";
            report(FindingCode::InvalidPriority.finding(message, remedy), "priority");
            Priority::Medium
        });
    }
    if let Some(written) = front.estimated_duration.joined(" ") {
        let duration = written.parse::<jiff::SignedDuration>().ok();
        case.estimated_seconds =
            duration.and_then(|duration| u32::try_from(duration.as_secs()).ok());
        if case.estimated_seconds.is_none() {
            let message = format!("`{written}` is not a duration");
            let remedy = "write it like 30s, 5m, 1h30m or 00:05:00";
            report(FindingCode::InvalidDuration.finding(message, remedy), "estimated_duration");
        }
    }
    if front.depends_on.0.len() > 1 {
        let finding = FindingCode::TooManyDependencies
            .finding("only the first dependency counts", "name one case, and chain the others");
        report(finding, "depends_on");
    }
    front.fill_unchecked(case);
    Ok(())
}

impl FrontMatter {
    /// Copies the fields in which any text will do.
    fn fill_unchecked(self, case: &mut Case) {
        case.depends_on = self.depends_on.0.into_iter().next();
        case.component = self.component.joined(", ");
        case.description = self.description.joined("\n");
        case.preconditions = self.preconditions.joined("\n");
        case.scenario_from_doc = self.scenario_from_doc.joined("\n");
        case.tags = self.tags.0;
        case.environment = self.environment.0;
        case.source_refs = self.source_refs.0;
        case.related_work_items = self.related_work_items.0;
        case.automated_by = self.automated_by.0;
        case.requirements = self.requirements.0;
        case.criteria = self.criteria.0;
        case.bugs = self.bugs.0;
        case.covers = self.covers.0;
        case.custom = self.custom.unwrap_or_default();
    }
}

/// The top-level key that starts on this line.
fn key<'a>(line: &Line<'a>) -> Option<&'a str> {
    let (key, _) = line.text.split_once(':')?;
    key.starts_with(char::is_alphabetic).then(|| key.trim_end())
}

fn deserialize(lines: &[Line<'_>]) -> Fatal<FrontMatter> {
    if lines.iter().all(|line| line.is_blank() || line.text.trim_start().starts_with('#')) {
        let finding =
            FindingCode::EmptyFrontmatter.finding("the front matter is empty", "add `id: TC-001`");
        return Err(finding.at(1).into());
    }
    // Padding makes the parser's line numbers those of the file.
    let mut yaml = "\n".repeat(lines.first().map_or(0, |line| line.number - 1));
    // Text copied from a web page has no-break spaces, which YAML does not take for spaces.
    yaml.extend(lines.iter().map(|line| line.text.replace('\u{a0}', " ") + "\n"));
    let options = || serde_saphyr::options! { strict_booleans: true };
    serde_saphyr::from_str_with_options(&yaml, options()).map_err(|cause| {
        let line = cause.location().and_then(|at| usize::try_from(at.line()).ok()).unwrap_or(1);
        let cause = text::one_line(&cause.without_snippet().to_string());
        let is_yaml = serde_saphyr::from_str_with_options::<IgnoredAny>(&yaml, options()).is_ok();
        let finding = if is_yaml {
            FindingCode::DeserializationFailed.finding(
                format!("the front matter has a value of the wrong kind: {cause}"),
                "write `key: text` or `key: [text, text]`",
            )
        } else {
            FindingCode::InvalidYaml.finding(
                format!("the front matter is not valid YAML: {cause}"),
                "check the indentation, and quote text that contains `: `",
            )
        };
        let field = lines.iter().rev().filter(|earlier| earlier.number <= line).find_map(key);
        Box::new(Finding { field: field.map(Into::into), ..finding.at(line) })
    })
}

/// Nothing, one scalar or a list of them: people write all three for any key.
#[derive(Default)]
struct Texts(Vec<String>);

impl Texts {
    fn joined(&self, separator: &str) -> Option<String> {
        text::non_blank(self.0.join(separator))
    }
}

impl<'de> Deserialize<'de> for Texts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextsVisitor)
    }
}

struct TextsVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),+) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Texts, E> {
            Ok(Texts(text::non_blank(value.to_string()).into_iter().collect()))
        }
    )+};
}

impl<'de> de::Visitor<'de> for TextsVisitor {
    type Value = Texts;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text or a list of texts")
    }

    visit_scalars!(visit_str: &str, visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64);

    fn visit_unit<E: de::Error>(self) -> Result<Texts, E> {
        Ok(Texts::default())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Texts, A::Error> {
        let mut texts = Vec::new();
        while let Some(item) = items.next_element::<Option<String>>()? {
            texts.extend(item.and_then(text::non_blank));
        }
        Ok(Texts(texts))
    }
}
