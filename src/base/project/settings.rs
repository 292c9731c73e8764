//! The project's `testdeck.toml` and the user's own `config.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::automation::{FleetSettings, TestSettings};
use super::files;
use super::gate_settings::GateSettings;
use super::secrets::Secrets;
use super::tool_groups::Groups;
use crate::base::error::{Code, Result};
use crate::base::metric::{Limit, Metric};
use crate::base::platform::desktop;
use crate::base::text;

/// The commented defaults, which `init` writes out.
pub const SETTINGS_TEMPLATE: &str = include_str!("../../../config/testdeck.toml");

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "only_the_users")]
    pub model: (),
    pub cases: CaseSettings,
    pub authoring: AuthoringSettings,
    pub pairing: PairingSettings,
    pub mcp: McpSettings,
    pub healing: HealingSettings,
    pub replay: ReplaySettings,
    pub selections: BTreeMap<String, SelectionSettings>,
    pub tests: TestSettings,
    pub gate: GateSettings,
    pub policies: BTreeMap<String, BTreeMap<Metric, Limit>>,
    pub fleet: FleetSettings,
    pub team: TeamSettings,
    pub environments: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CaseSettings {
    pub dir: Option<PathBuf>,
    pub docs: PathBuf,
}

impl Default for CaseSettings {
    fn default() -> Self {
        Self { dir: None, docs: "docs".into() }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AuthoringSettings {
    pub stories: PathBuf,
    pub features: PathBuf,
}

impl Default for AuthoringSettings {
    fn default() -> Self {
        Self { stories: "stories".into(), features: "features".into() }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AgentVerdicts {
    #[default]
    Record,
    Propose,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PairingSettings {
    pub agent_verdicts: AgentVerdicts,
    pub claim_minutes: u16,
    pub require_evidence: bool,
}

impl Default for PairingSettings {
    fn default() -> Self {
        Self { agent_verdicts: AgentVerdicts::Record, claim_minutes: 15, require_evidence: false }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpSettings {
    pub http: bool,
    pub port: Option<std::num::NonZeroU16>,
    pub tools: Groups,
}

impl Default for McpSettings {
    fn default() -> Self {
        Self { http: true, port: None, tools: Groups::default() }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HealingSettings {
    pub wait_ms: u32,
    pub min_drift_ms: u32,
    pub max_timeout_ms: u32,
    pub visual: Vec<String>,
    pub rerun: Option<String>,
}

impl Default for HealingSettings {
    fn default() -> Self {
        Self {
            wait_ms: 30_000,
            min_drift_ms: 100,
            max_timeout_ms: 30_000,
            visual: Vec::new(),
            rerun: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReplaySettings {
    pub wait_ms: u32,
    pub browsers: Option<std::num::NonZeroUsize>,
}

impl Default for ReplaySettings {
    fn default() -> Self {
        Self { wait_ms: 10_000, browsers: None }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TeamSettings {
    /// The project's name on the team's server.
    #[serde(deserialize_with = "project_name")]
    pub project: Option<String>,
    #[serde(deserialize_with = "only_the_users")]
    url: (),
}

fn project_name<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    const MAX_CHARS: usize = 100;
    let name = text::one_line(&String::deserialize(from)?).trim().to_lowercase();
    if !(1..=MAX_CHARS).contains(&name.chars().count()) {
        let advice = format!("give the project a name of 1 to {MAX_CHARS} characters");
        return Err(serde::de::Error::custom(advice));
    }
    Ok(Some(name))
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SelectionSettings {
    pub description: Option<String>,
    pub tags: Vec<String>,
    pub priorities: Vec<String>,
    pub components: Vec<String>,
    pub has_automation: Option<bool>,
    pub suites: Vec<String>,
    pub search: Option<String>,
    pub cases: Vec<String>,
    pub configurations: Vec<String>,
    pub assignees: Assignees,
}

#[derive(Debug, Clone, PartialEq, serde::Serialize, Deserialize)]
#[serde(untagged, expecting = "a list of names, or a table with each name's suites and cases")]
pub enum Assignees {
    /// These people share the cases evenly.
    Sharing(Vec<String>),
    /// Each person has these suites and cases.
    Each(BTreeMap<String, Vec<String>>),
}

impl Assignees {
    pub fn people(&self) -> Vec<String> {
        match self {
            Self::Sharing(people) => people.clone(),
            Self::Each(work) => work.keys().cloned().collect(),
        }
    }
}

impl Default for Assignees {
    fn default() -> Self {
        Self::Sharing(Vec::new())
    }
}

/// What only the user may decide, because a cloned project is not trusted.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserSettings {
    pub name: Option<String>,
    pub theme: Option<String>,
    pub screenshots_folder: Option<PathBuf>,
    pub allowed_folders: Vec<PathBuf>,
    /// The room for the second copies of all projects.
    pub second_copy_mib: Option<u64>,
    pub model: Option<ModelSettings>,
    pub team: UserTeamSettings,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table [team] with a `url`")]
pub struct UserTeamSettings {
    pub url: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    pub api: ModelApi,
    pub name: String,
    pub url: Option<String>,
    pub max_tokens: Option<std::num::NonZeroU32>,
    pub timeout_seconds: Option<std::num::NonZeroU32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModelApi {
    OpenAi,
    Anthropic,
}

fn only_the_users<'de, D: serde::Deserializer<'de>>(_: D) -> Result<(), D::Error> {
    Err(serde::de::Error::custom("a project cannot set this; move it to your own config.toml"))
}

/// Where the user's `config.toml`, `keys.toml` and themes are.
pub fn user_config_dir() -> Option<PathBuf> {
    user_dir("XDG_CONFIG_HOME", desktop::settings_folder)
}

/// Where the second copies of the user's projects are.
pub fn user_data_dir() -> Option<PathBuf> {
    user_dir("XDG_DATA_HOME", desktop::data_folder).filter(|dir| dir.is_absolute())
}

fn user_dir(variable: &str, usual: fn() -> Option<PathBuf>) -> Option<PathBuf> {
    let configured = std::env::var_os(variable).filter(|dir| !dir.is_empty());
    let base = configured.map(PathBuf::from).or_else(usual);
    Some(base?.join("testdeck"))
}

pub const MAX_BYTES: u64 = files::MIB;

/// Reads a settings file. A missing one gives the defaults.
pub fn read_toml<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    if !path.exists() {
        return Ok(T::default());
    }
    parse_toml(&files::read_text(path, MAX_BYTES)?, &path.display().to_string())
}

pub fn parse_toml<T: DeserializeOwned>(source: &str, file: &str) -> Result<T> {
    toml::from_str(source).map_err(|cause| {
        let before = cause.span().and_then(|span| source.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        // It may quote a value, such as an address with its password.
        let message = Secrets::of_environment().hide(cause.message());
        let message = text::with_nearest_name(&message);
        Code::InvalidConfig.error(format!("{file}:{line}: {message}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_template_states_the_real_defaults() {
        assert_eq!(parse_toml::<Settings>(SETTINGS_TEMPLATE, "t").unwrap(), Settings::default());
    }

    #[test]
    fn an_unknown_key_names_its_line_and_the_nearest_key() {
        let error = parse_toml::<Settings>("[pairing]\nagent_verdict = 1", "t").unwrap_err();
        assert_eq!(
            error.message,
            "t:2: unknown field `agent_verdict`; did you mean `agent_verdicts`?"
        );
    }
}
