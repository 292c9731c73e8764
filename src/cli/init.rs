//! `testdeck init`

use serde::Serialize;

use super::Context;
use crate::base::error::{IoContext, Result};
use crate::base::project::settings::SETTINGS_TEMPLATE;
use crate::base::project::{Project, SETTINGS_FILE, files};
use crate::manual::cases;
use crate::mcp;
use crate::services::jobs;
use crate::setup::agents::{self, Client, FileChange, Setup, SetupFile, TOKEN_VARIABLE, Transport};

#[derive(clap::Args)]
pub struct Args {
    /// Add testdeck to this client's MCP settings, and install the agent's guide
    #[arg(long, value_name = "NAME", ignore_case = true)]
    agent: Option<Client>,
    /// Connect the agent to the open console over HTTP, instead of on stdio
    #[arg(long, requires = "agent")]
    http: bool,
}

#[derive(Serialize)]
struct Initialized {
    #[serde(flatten)]
    setup: Setup,
    next_steps: Vec<String>,
}

pub fn run(cx: &Context, args: Args) -> Result<()> {
    let project = cx.project()?;
    let cases_dir = cases::cases_dir(&project)?;
    let mut next_steps = Vec::new();
    let mut setup = match args.agent {
        Some(client) => connect(&project, client, args.http, &mut next_steps)?,
        None => Setup::default(),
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

    let done = Initialized { setup, next_steps };
    cx.out.show(&done, || {
        let files =
            done.setup.files.iter().map(|f| format!("{:<10} {}\n", f.change.name(), f.path));
        let manual = done.setup.manual_step.iter();
        files.chain(manual.map(|m| format!("\nAdd this to {}:\n{}", m.file, m.settings))).collect()
    })?;
    cx.out.remark(format!("\n{}", done.next_steps.join("\n")));
    Ok(())
}

fn connect(
    project: &Project,
    client: Client,
    http: bool,
    next_steps: &mut Vec<String>,
) -> Result<Setup> {
    let transport = if http {
        let (url, token) = (mcp::http_url(project)?, project.relative(&mcp::token_path(project)));
        next_steps.push(format!("Set {TOKEN_VARIABLE} to the text of {token} for the client."));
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
    agents::install(project, client, &transport)
}
