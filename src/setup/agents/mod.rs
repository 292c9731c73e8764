//! Connects an agent's client to this project: its MCP settings, and a guide for the agent.

mod clients;
mod merge;
#[cfg(test)]
mod tests;
mod variables;

use serde::Serialize;

pub use self::clients::{Client, TOKEN_VARIABLE, Transport};
pub use self::variables::unfilled as unfilled_variables;
use crate::base::error::{Code, Error, Result};
use crate::base::names::Named;
use crate::base::project::tool_groups::{Group, Groups};
use crate::base::project::{Project, files};

const GUIDE: &str = include_str!("../../../assets/agent-guide.md");

/// The guide for an agent with these groups of tools. It speaks of no others.
pub fn guide(groups: &Groups) -> Result<String> {
    let context = minijinja::context! {
        run => groups.has(Group::Run),
        pair => groups.has(Group::Pair),
        browser => groups.has(Group::Browser),
        heal => groups.has(Group::Heal),
        runner => groups.has(Group::Runner),
        quality => groups.has(Group::Quality),
        author => groups.has(Group::Author),
    };
    minijinja::Environment::new().render_str(GUIDE, context).map_err(Error::internal)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileChange {
    Created,
    Updated,
    Unchanged,
}

impl FileChange {
    pub fn name(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Updated => "updated",
            Self::Unchanged => "unchanged",
        }
    }
}

#[derive(Debug, PartialEq, Serialize)]
pub struct SetupFile {
    pub path: String,
    pub change: FileChange,
}

/// Settings that the user must add, because the client keeps none in a project.
#[derive(Debug, PartialEq, Serialize)]
pub struct ManualStep {
    pub file: &'static str,
    pub settings: String,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Setup {
    pub files: Vec<SetupFile>,
    pub manual_step: Option<ManualStep>,
}

/// The clients whose settings in the project name testdeck.
pub fn connected(project: &Project) -> Result<Vec<Client>> {
    let mut clients = Vec::new();
    for &client in Client::VALUES {
        let path = project.root().join(client.config_file());
        if client.has_project_config() && path.exists() {
            clients.extend(
                files::read_text(&path, files::MIB)?.contains("testdeck").then_some(client),
            );
        }
    }
    Ok(clients)
}

fn malformed(path: &str, cause: String) -> Error {
    Code::InvalidConfig.error(format!("{path}: {cause}; correct it (nothing was changed)"))
}

/// `.mcp.json` with the `author` group too, and the guide, each merged into what `read` gives.
pub fn for_authoring(
    read: impl Fn(&str) -> Result<Option<String>>,
) -> Result<[(&'static str, String); 2]> {
    let client = Client::Claude;
    let config = client.config_file();
    let (guide, header) = client.guide_file();
    let groups = Groups::default().with(Group::Author);
    let entry = client.stdio_entry(None, &groups);
    let settings = merge::json(&read(config)?.unwrap_or_default(), client.servers_key(), &entry);
    let advice = merge::guide(&read(guide)?.unwrap_or(header), &self::guide(&groups)?);
    Ok([
        (config, settings.map_err(|cause| malformed(config, cause))?),
        (guide, advice.map_err(|cause| malformed(guide, cause))?),
    ])
}

/// Changes only testdeck's own entry and guide, and nothing at all if a file is malformed.
pub fn install(project: &Project, client: Client, transport: &Transport) -> Result<Setup> {
    let read = |path: &str| {
        let location = project.confine(path.as_ref())?;
        location.exists().then(|| files::read_text(&location, files::MIB)).transpose()
    };
    let entry = client.entry(project, transport)?;
    let merged = |path, old: Option<&str>| {
        let old = old.unwrap_or_default();
        let new = match client {
            Client::Codex => merge::toml(old, client.servers_key(), &entry),
            _ => merge::json(old, client.servers_key(), &entry),
        };
        new.map_err(|cause| malformed(path, cause))
    };

    let mut setup = Setup::default();
    let mut edits = Vec::new();
    let config = client.config_file();
    if client.has_project_config() {
        let old = read(config)?;
        edits.push((config, merged(config, old.as_deref())?, old));
    } else {
        setup.manual_step = Some(ManualStep { file: config, settings: merged(config, None)? });
    }
    let (guide, header) = client.guide_file();
    let old = read(guide)?;
    let new = merge::guide(
        old.as_deref().unwrap_or(&header),
        &self::guide(&project.settings().mcp.tools)?,
    );
    edits.push((guide, new.map_err(|cause| malformed(guide, cause))?, old));

    for (path, new, old) in edits {
        let change = match old {
            None => FileChange::Created,
            Some(old) if old == new => FileChange::Unchanged,
            Some(_) => FileChange::Updated,
        };
        if change != FileChange::Unchanged {
            files::write_atomically(&project.confine(path.as_ref())?, new)?;
        }
        setup.files.push(SetupFile { path: path.into(), change });
    }
    Ok(setup)
}
