//! Where each client keeps its settings, and how it spells them.

use std::collections::BTreeSet;

use super::variables;
use crate::base::error::Result;
use crate::base::names::named;
use crate::base::project::Project;
use crate::base::project::tool_groups::Groups;

/// Settings are tracked files, so they name this variable and never hold the token.
pub const TOKEN_VARIABLE: &str = "TESTDECK_MCP_TOKEN";

const WHEN_TO_READ: &str = "Use when running manual tests or pairing with a tester in testdeck";

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Client {
    Claude,
    Cursor,
    Vscode,
    Windsurf,
    Roo,
    Codex,
}

named!(Client: Claude, Cursor, Vscode, Windsurf, Roo, Codex; "devin" => Windsurf);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Transport {
    Stdio,
    Http { url: String },
}

pub enum Setting {
    Text(String),
    List(Vec<String>),
    /// The variables to pass, which are added to the user's own. Settings are tracked files, so
    /// they get the names and never a value.
    Variables(BTreeSet<String>),
    /// The value of the `Authorization` header.
    Authorization(String),
}

fn text(text: &str) -> Setting {
    Setting::Text(text.into())
}

pub type Entry = Vec<(&'static str, Setting)>;

/// The keys that say how to connect. Any other key in testdeck's entry is the user's.
pub const TRANSPORT_KEYS: [&str; 8] =
    ["type", "command", "args", "env_vars", "url", "serverUrl", "headers", "bearer_token_env_var"];

impl Client {
    pub(super) fn has_project_config(self) -> bool {
        self != Self::Windsurf
    }

    pub(super) fn config_file(self) -> &'static str {
        match self {
            Self::Claude => ".mcp.json",
            Self::Cursor => ".cursor/mcp.json",
            Self::Vscode => ".vscode/mcp.json",
            Self::Windsurf => "~/.codeium/windsurf/mcp_config.json",
            Self::Roo => ".roo/mcp.json",
            Self::Codex => ".codex/config.toml",
        }
    }

    pub(super) fn servers_key(self) -> &'static str {
        match self {
            Self::Vscode => "servers",
            Self::Codex => "mcp_servers",
            _ => "mcpServers",
        }
    }

    /// The path, and the front matter with which a new file starts.
    pub(super) fn guide_file(self) -> (&'static str, String) {
        let header = |keys: &str| format!("---\n{keys}description: {WHEN_TO_READ}\n---\n");
        match self {
            Self::Claude => (".claude/skills/testdeck/SKILL.md", header("name: testdeck\n")),
            Self::Cursor => (".cursor/rules/testdeck.mdc", header("alwaysApply: false\n")),
            Self::Vscode => {
                (".github/instructions/testdeck.instructions.md", header("applyTo: \"**\"\n"))
            }
            Self::Windsurf => (".windsurf/rules/testdeck.md", header("trigger: model_decision\n")),
            Self::Roo => (".roo/rules/testdeck.md", String::new()),
            Self::Codex => ("AGENTS.md", String::new()),
        }
    }

    pub(super) fn stdio_entry(self, folder: Option<String>, groups: &Groups) -> Entry {
        let args = folder.into_iter().flat_map(|folder| ["-C".into(), folder]);
        let args = args.chain(["mcp".into(), "--tools".into(), groups.to_string()]).collect();
        let kind = matches!(self, Self::Claude | Self::Vscode).then(|| ("type", text("stdio")));
        let start = [("command", text("testdeck")), ("args", Setting::List(args))];
        kind.into_iter().chain(start).collect()
    }

    /// The key that tells this client which variables to pass. `None` if it passes them all.
    pub(super) fn variables_key(self) -> Option<&'static str> {
        match self {
            Self::Claude | Self::Vscode => None,
            Self::Cursor | Self::Windsurf | Self::Roo => Some("env"),
            Self::Codex => Some("env_vars"),
        }
    }

    /// Roo pastes a value into JSON as it is, and some would keep it from starting the server.
    fn can_pass(self, variable: &str) -> bool {
        let breaks_json = |value: String| value.contains(['"', '\n', '\r', '\t']);
        self != Self::Roo || !std::env::var(variable).is_ok_and(breaks_json)
    }

    /// What the user must still do or know, once the settings are written.
    pub fn next_steps(self, transport: &Transport) -> Vec<String> {
        let mut steps = Vec::new();
        if let Some(key) = self.variables_key().filter(|_| *transport == Transport::Stdio) {
            steps.push(format!(
                "The client passes only the variables under `{key}` in {}. Add any others that \
                 your tests need.",
                self.config_file()
            ));
        }
        steps.push(String::from(match self {
            Self::Codex => {
                "Start Codex here and trust the project, or it ignores these settings. \
                 `codex mcp list` then shows testdeck."
            }
            Self::Claude => "Restart Claude Code, and allow its testdeck server when it asks.",
            _ => "Restart the client, so that it reads its settings.",
        }));
        steps
    }

    pub(super) fn entry(self, project: &Project, transport: &Transport) -> Result<Entry> {
        let Transport::Http { url } = transport else {
            // The other clients start a server in the project's folder.
            let folder = match self {
                Self::Cursor | Self::Vscode => Some("${workspaceFolder}".into()),
                Self::Windsurf => Some(project.root().display().to_string()),
                _ => None,
            };
            let mut entry = self.stdio_entry(folder, &project.settings().mcp.tools);
            if let Some(key) = self.variables_key() {
                let mut names = variables::needed(project)?;
                names.retain(|name| self.can_pass(name));
                entry.push((key, Setting::Variables(names)));
            }
            return Ok(entry);
        };
        let headers = |scope| {
            ("headers", Setting::Authorization(format!("Bearer ${{{scope}{TOKEN_VARIABLE}}}")))
        };
        Ok(match self {
            Self::Claude => vec![("type", text("http")), ("url", text(url)), headers("")],
            Self::Cursor => vec![("url", text(url)), headers("env:")],
            Self::Vscode => vec![("type", text("http")), ("url", text(url)), headers("env:")],
            Self::Windsurf => vec![("serverUrl", text(url)), headers("env:")],
            Self::Roo => {
                vec![("type", text("streamable-http")), ("url", text(url)), headers("env:")]
            }
            Self::Codex => vec![("url", text(url)), ("bearer_token_env_var", text(TOKEN_VARIABLE))],
        })
    }
}
