//! Making a folder a project, and connecting an agent's client to it.

use serde::Serialize;

use super::agents::{self, Client, FileChange, Setup, SetupFile, TOKEN_VARIABLE, Transport};
use crate::base::error::{IoContext, Result};
use crate::base::project::settings::SETTINGS_TEMPLATE;
use crate::base::project::{Project, SETTINGS_FILE, files};
use crate::manual::cases;
use crate::services::jobs;

/// Where the open console serves agents.
pub struct HttpEndpoint {
    pub url: String,
    /// The path starts at the project's root.
    pub token_file: String,
}

#[derive(Default, Serialize)]
pub struct Initialized {
    #[serde(flatten)]
    pub setup: Setup,
    pub next_steps: Vec<String>,
}

/// Settings and cases that exist are left as they are. Without `http`, the client uses stdio.
pub fn init(
    project: &Project,
    client: Option<Client>,
    http: Option<HttpEndpoint>,
) -> Result<Initialized> {
    let cases_dir = cases::cases_dir(project)?;
    let Initialized { mut setup, mut next_steps } = match client {
        Some(client) => connect(project, client, http)?,
        None => Initialized::default(),
    };

    let settings = project.root().join(SETTINGS_FILE);
    let mut change = FileChange::Unchanged;
    if !settings.exists() {
        files::write_atomically(&settings, SETTINGS_TEMPLATE)?;
        change = FileChange::Created;
    }
    setup.files.insert(0, SetupFile { path: SETTINGS_FILE.into(), change });

    if !cases_dir.exists() {
        std::fs::create_dir_all(&cases_dir).while_trying("create", &cases_dir)?;
        let path = project.relative(&cases_dir) + "/";
        next_steps.push(format!("Put cases in {path}<suite>/, or write them in the console."));
        setup.files.insert(1, SetupFile { path, change: FileChange::Created });
    }

    next_steps.push("Run `testdeck` to open the console.".into());
    Ok(Initialized { setup, next_steps })
}

fn connect(project: &Project, client: Client, http: Option<HttpEndpoint>) -> Result<Initialized> {
    let mut next_steps = Vec::new();
    let transport = if let Some(HttpEndpoint { url, token_file }) = http {
        next_steps
            .push(format!("Set {TOKEN_VARIABLE} to the text of {token_file} for the client."));
        if !project.settings().mcp.http {
            next_steps.push(format!("Set http = true under [mcp] in {SETTINGS_FILE}."));
        }
        Transport::Http { url }
    } else {
        if !jobs::is_installed("testdeck") {
            next_steps.push("Put testdeck on your PATH: the client starts it by name.".into());
        }
        Transport::Stdio
    };

    next_steps.extend(client.next_steps(&transport));
    Ok(Initialized { setup: agents::install(project, client, &transport)?, next_steps })
}
