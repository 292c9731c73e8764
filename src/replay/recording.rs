//! The file beside a case that holds its recorded steps. It is meant for git, and for reading.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::proof::without_digits;
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::project::{Project, files};
use crate::base::store::Durability;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::healing::recorded::{MAX_FILE_BYTES, Recorded};
use crate::manual::cases::{self, Case};

const FORMAT: u32 = 1;
const MAX_NAME_CHARS: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    Goto,
    Click,
    DoubleClick,
    RightClick,
    ClickOutside,
    Fill,
    Select,
    Check,
    Uncheck,
    Press,
    Hover,
    Upload,
    Back,
    Reload,
    AcceptDialog,
    DismissDialog,
    ClosePopup,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Action {
    #[serde(rename = "do")]
    pub verb: Verb,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "scalar")]
    #[schemars(with = "Option<String>")]
    pub value: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    Visible,
    Absent,
    Text,
    Value,
    Count,
    Checked,
    Enabled,
    Url,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub that: Claim,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "scalar")]
    #[schemars(with = "Option<String>")]
    pub value: Option<String>,
    /// When it was recorded, it was true before the step too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    pub held_before: bool,
    /// When it was recorded, its text began or ended inside a word.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    pub within_words: bool,
    /// When it was recorded, its text was all that its element said.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    pub is_whole: bool,
}

/// People and agents write a count as a number, and a state as `true`.
fn scalar<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    use serde_json::Value;
    match Value::deserialize(from)? {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text)),
        other @ (Value::Bool(_) | Value::Number(_)) => Ok(Some(other.to_string())),
        _ => Err(serde::de::Error::custom("a value is a text or a number")),
    }
}

/// What was recorded for one step.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Part {
    /// The step's action, for the reader.
    pub says: String,
    /// A hash of the step's text, by which an edit makes the part stale.
    pub key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub configuration: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted_by: Option<String>,
    /// Why the step cannot be replayed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manual: Option<String>,
    /// The address at which a first step began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// The page's width and height, since a narrow layout has other elements.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<[u32; 2]>,
    /// The application's errors when it was recorded. Any other keeps a replay from passing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub known_errors: Vec<String>,
    /// What its dialogs said. Another question must not get the same answer unnoticed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dialogs: Vec<String>,
    #[serde(rename = "action", skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<Action>,
    #[serde(rename = "check", skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
}

/// The elements that actions and checks name as their targets.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Elements(pub BTreeMap<String, Recorded>);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recording {
    format: u32,
    pub case: String,
    #[serde(default, rename = "step")]
    pub parts: Vec<Part>,
    #[serde(default)]
    pub elements: Elements,
}

impl Verb {
    pub fn needs_target(self) -> bool {
        use Verb::{Check, Click, DoubleClick, Fill, Hover, RightClick, Select, Uncheck, Upload};
        matches!(
            self,
            Click | DoubleClick | RightClick | Fill | Select | Check | Uncheck | Hover | Upload
        )
    }

    pub fn answers_dialog(self) -> bool {
        matches!(self, Self::AcceptDialog | Self::DismissDialog)
    }
}

fn spelling(value: impl Serialize) -> String {
    serde_json::to_string(&value).unwrap_or_default().replace('"', "`")
}

impl Action {
    pub fn new(verb: Verb, target: Option<String>, value: Option<String>) -> Self {
        Self { verb, target, value }
    }

    pub fn validate(&self) -> Result<()> {
        use Verb::{Fill, Goto, Press, Select, Upload};
        if self.verb.needs_target() && self.target.is_none() {
            refuse!(InvalidParams, "{} needs a target", spelling(self.verb));
        }
        if matches!(self.verb, Goto | Fill | Select | Press | Upload) && self.value.is_none() {
            refuse!(InvalidParams, "{} needs a value", spelling(self.verb));
        }
        Ok(())
    }

    /// Says it in plain words. `target` is what its element is called.
    pub fn told(&self, target: &str) -> String {
        let value = text::shortened(self.value.as_deref().unwrap_or_default(), 200);
        match self.verb {
            Verb::Goto => format!("Open {value}"),
            Verb::Click => format!("Click {target}"),
            Verb::DoubleClick => format!("Double-click {target}"),
            Verb::RightClick => format!("Right-click {target}"),
            Verb::ClickOutside => "Click beside everything".into(),
            Verb::Fill if value.is_empty() => format!("Clear {target}"),
            Verb::Fill => format!("Type “{value}” into {target}"),
            Verb::Select => format!("Choose “{value}” in {target}"),
            Verb::Check => format!("Tick {target}"),
            Verb::Uncheck => format!("Untick {target}"),
            Verb::Press if target.is_empty() => format!("Press {value}"),
            Verb::Press => format!("Press {value} on {target}"),
            Verb::Hover => format!("Point at {target}"),
            Verb::Upload => format!("Upload {value} in {target}"),
            Verb::Back => "Go back".into(),
            Verb::Reload => "Reload the page".into(),
            Verb::AcceptDialog if value.is_empty() => "Accept the dialog".into(),
            Verb::AcceptDialog => format!("Answer the dialog with “{value}”"),
            Verb::DismissDialog => "Dismiss the dialog".into(),
            Verb::ClosePopup => "Close the popup".into(),
        }
    }
}

impl Check {
    pub fn new(that: Claim, target: Option<String>, value: Option<String>) -> Self {
        Self { that, target, value, held_before: false, within_words: false, is_whole: false }
    }

    pub fn value(&self) -> &str {
        self.value.as_deref().unwrap_or_default()
    }

    /// A check that could not fail is refused.
    pub fn validate(&self) -> Result<()> {
        let that = spelling(self.that);
        let may_be_of_page =
            matches!(self.that, Claim::Text | Claim::Url | Claim::Absent | Claim::Visible);
        let is_blank = self.value().trim().is_empty();
        if self.target.is_none() && (!may_be_of_page || is_blank) {
            let needed = if may_be_of_page { "a target or a value" } else { "a target" };
            refuse!(InvalidParams, "the check {that} needs {needed}");
        }
        match self.that {
            Claim::Text | Claim::Url if is_blank => {
                refuse!(InvalidParams, "the check {that} needs a value")
            }
            Claim::Value if self.value.is_none() => {
                refuse!(InvalidParams, "the check {that} needs a value")
            }
            Claim::Count
                if !self.value().contains('<') && self.value().trim().parse::<usize>().is_err() =>
            {
                refuse!(InvalidParams, "the check {that} needs a number as its value")
            }
            Claim::Checked | Claim::Enabled if !["", "true", "false"].contains(&self.value()) => {
                refuse!(InvalidParams, "the value of the check {that} is true or false")
            }
            _ => Ok(()),
        }
    }

    /// Whether it also holds where its locator has stopped finding anything.
    pub fn claims_absence(&self) -> bool {
        self.that == Claim::Absent || (self.that == Claim::Count && self.value().trim() == "0")
    }

    /// Says it in plain words.
    pub fn told_of(&self, element: Option<&Recorded>) -> String {
        let value = text::shortened(self.value(), 200);
        let target = match (element, &self.target) {
            (Some(element), _) if self.that == Claim::Count => element.locator.clone(),
            (Some(element), _) if self.that == Claim::Text => element.summary_without_text(),
            (Some(element), _) => element.summary(),
            (None, Some(selector)) => selector.clone(),
            (None, None) => "the page".into(),
        };
        let not = if value == "false" { "not " } else { "" };
        match self.that {
            Claim::Visible if value.is_empty() => format!("{target} is visible"),
            Claim::Absent if value.is_empty() => format!("{target} is absent"),
            Claim::Absent => format!("{target} does not show “{value}”"),
            Claim::Text | Claim::Visible => format!("{target} shows “{value}”"),
            Claim::Value => format!("{target} has the value “{value}”"),
            Claim::Count => format!("there are {value} of {target}"),
            Claim::Checked => format!("{target} is {not}ticked"),
            Claim::Enabled => format!("{target} is {not}enabled"),
            Claim::Url => format!("the address has “{value}”"),
        }
    }
}

impl Part {
    /// Names what was recorded, whoever has accepted it.
    pub fn hash(&self) -> ContentHash {
        let content = Self { accepted_by: None, ..self.clone() };
        ContentHash::of(serde_json::to_string(&content).unwrap_or_default())
    }

    pub fn targets(&self) -> impl Iterator<Item = &String> {
        let of_actions = self.actions.iter().flat_map(|action| &action.target);
        of_actions.chain(self.checks.iter().flat_map(|check| &check.target))
    }
}

impl Elements {
    /// Returns its name, which no other element has.
    pub fn add(&mut self, element: Recorded) -> String {
        let summary = element.summary().to_lowercase();
        let words =
            summary.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let stem: String = Vec::from_iter(words).join("-").chars().take(MAX_NAME_CHARS).collect();
        let hash = ContentHash::of(serde_json::to_string(&element).unwrap_or_default());
        let name = format!("{}-{}", stem.trim_end_matches('-'), hex::encode(&hash.0[..3]));
        self.0.insert(name.clone(), element);
        name
    }

    pub fn locator(&self, target: &Option<String>) -> Option<&str> {
        Some(&self.0.get(target.as_ref()?)?.locator)
    }

    /// Says the check in plain words.
    pub fn told(&self, check: &Check) -> String {
        check.told_of(check.target.as_ref().and_then(|name| self.0.get(name)))
    }

    /// What a person would call a target.
    pub fn called(&self, target: Option<&String>) -> String {
        target.and_then(|name| self.0.get(name)).map(Recorded::summary).unwrap_or_default()
    }
}

impl Recording {
    pub fn path(project: &Project, case: &Case) -> Result<PathBuf> {
        // A merged run's copy of a case may name any path.
        let folder = project.confine(&Path::new(&case.path).with_file_name(""))?;
        let path = project.confine(&folder.join(cases::recording_name(&folder, &case.key.id)))?;
        if !path.starts_with(cases::cases_dir(project)?) {
            refuse!(NotAllowed, "{} is not among this project's cases", case.key);
        }
        Ok(path)
    }

    /// It is empty if the case has never been recorded.
    pub fn of(project: &Project, case: &Case) -> Result<Self> {
        let path = Self::path(project, case)?;
        if !path.exists() {
            return Ok(Self { format: FORMAT, case: case.key.id.clone(), ..Self::default() });
        }
        let damaged = |cause: Error| {
            let file = project.relative(&path);
            cause.code.error(format!("{file} is damaged: {}", cause.message))
        };
        let recording = Self::read(&path).map_err(damaged)?;
        if !recording.case.eq_ignore_ascii_case(&case.key.id) {
            let file = project.relative(&path);
            refuse!(InvalidParams, "{file} is the recording of {}", recording.case);
        }
        Ok(recording)
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_text(path, MAX_FILE_BYTES)?)
    }

    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let unreadable = |cause: toml::de::Error| {
            let start = cause.span().map_or(0, |span| span.start);
            let line = text.get(..start).unwrap_or_default().matches('\n').count() + 1;
            Code::InvalidParams.error(format!("line {line}: {}", text::one_line(cause.message())))
        };
        let Version { format } = toml::from_str(text).map_err(unreadable)?;
        if format > FORMAT {
            refuse!(InvalidParams, "it has format {format}, which needs a newer testdeck");
        }
        let recording: Self = toml::from_str(text).map_err(unreadable)?;
        for part in &recording.parts {
            part.actions.iter().try_for_each(Action::validate)?;
            part.checks.iter().try_for_each(Check::validate)?;
            if let Some(name) =
                part.targets().find(|name| !recording.elements.0.contains_key(*name))
            {
                refuse!(InvalidParams, "it has no [elements.{name}]");
            }
        }
        for element in recording.elements.0.values() {
            element.parsed()?;
        }
        Ok(recording)
    }

    /// Reads, changes and writes it, while no other process does.
    pub fn update(ws: &Workspace, case: &Case, change: impl FnOnce(&mut Self)) -> Result<()> {
        ws.store().write(Durability::Cache, |_| {
            let before = Self::of(ws.project(), case)?;
            let mut recording = before.clone();
            change(&mut recording);
            let used: BTreeSet<_> = recording.parts.iter().flat_map(Part::targets).collect();
            recording.elements.0.retain(|name, _| used.contains(name));
            if recording == before {
                return Ok(());
            }
            let text = toml::to_string(&recording).map_err(Error::internal)?;
            files::write_atomically(&Self::path(ws.project(), case)?, text)
        })
    }

    /// Whether some step had this error of the application when it was recorded.
    pub fn knows(&self, error: &str) -> bool {
        let error = without_digits(error);
        self.parts.iter().any(|part| part.known_errors.contains(&error))
    }

    /// A part that nobody has accepted never displaces one that somebody has.
    pub fn put(&mut self, part: Part, elements: &Elements) {
        let is_rival =
            |other: &Part| other.key == part.key && other.configuration == part.configuration;
        let accepted =
            self.parts.iter().rfind(|other| is_rival(other) && other.accepted_by.is_some());
        let kept = accepted.filter(|_| part.accepted_by.is_none()).cloned();
        let place = self.parts.iter().position(is_rival).unwrap_or(self.parts.len());
        self.parts.retain(|other| !is_rival(other));
        self.parts.splice(place..place, kept.into_iter().chain([part]));
        self.elements.0.extend(elements.0.clone());
    }
}
