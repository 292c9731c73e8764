//! `testdeck init` makes a folder a project, and connects an agent to it.

use super::Context;
use crate::base::error::Result;
use crate::base::platform::paths::canonical;
use crate::base::project::Project;
use crate::mcp;
use crate::setup::agents::{Client, Setup};
use crate::setup::init::{self, HttpEndpoint};

#[derive(clap::Args)]
pub struct Args {
    /// Add testdeck to this client's MCP settings, and install the agent's guide
    #[arg(long, value_name = "NAME", ignore_case = true)]
    agent: Option<Client>,
    /// Connect the agent to the open console over HTTP, instead of on stdio
    #[arg(long, requires = "agent")]
    http: bool,
}

pub fn run(cx: &Context, args: Args) -> Result<()> {
    let project = cx.project()?;
    if canonical(&cx.dir).is_ok_and(|dir| dir != project.root()) {
        cx.out
            .remark(format!("This folder belongs to the project in {}.", project.root().display()));
    }
    let http = args.http.then(|| http_endpoint(&project)).transpose()?;
    let done = init::init(&project, args.agent, http)?;

    cx.out.show(&done, || listing(&done.setup))?;
    cx.out.remark(format!("\n{}", done.next_steps.join("\n")));
    Ok(())
}

fn http_endpoint(project: &Project) -> Result<HttpEndpoint> {
    let token_file = project.relative(&mcp::token_path(project));
    Ok(HttpEndpoint { url: mcp::http_url(project)?, token_file })
}

fn listing(setup: &Setup) -> String {
    let mut listing = String::new();
    for file in &setup.files {
        listing += &format!("{:<10} {}\n", file.change.name(), file.path);
    }
    if let Some(step) = &setup.manual_step {
        listing += &format!("\nAdd this to {}:\n{}", step.file, step.settings);
    }
    listing
}
