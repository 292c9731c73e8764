//! `testdeck mcp` serves agents on stdio.

use std::ffi::OsString;
use std::process::Command;

use super::Context;
use crate::base::error::{Error, Result};
use crate::base::platform::programs;
use crate::base::project::tool_groups::{Group, Groups};
use crate::mcp;
use crate::setup::{agents, recognition};
use crate::team::Reach;

#[derive(clap::Args)]
pub struct Args {
    /// Serve only these groups of tools
    #[arg(long, value_name = "GROUP,…", value_delimiter = ',', ignore_case = true)]
    tools: Vec<Group>,
}

pub fn run(cx: &Context, args: Args) -> Result<()> {
    let unfilled = agents::unfilled_variables();
    if !unfilled.is_empty() {
        return start_again_without(&unfilled);
    }
    let groups = if args.tools.is_empty() { Groups::all() } else { args.tools.try_into()? };
    mcp::serve_stdio(groups, || {
        let ws = cx.open_at_once(recognition::existing_or_new(cx.project()?)?)?;
        cx.catch_up(Reach::Current);
        Ok(ws)
    })
}

/// A running program cannot safely change its own environment, so this process is replaced.
fn start_again_without(variables: &[OsString]) -> Result<()> {
    let mut command = Command::new(std::env::current_exe().map_err(Error::internal)?);
    command.args(std::env::args_os().skip(1));
    for name in variables {
        command.env_remove(name);
    }
    Err(Error::internal(programs::become_command(&mut command)))
}
