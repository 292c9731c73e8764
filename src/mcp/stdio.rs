//! On stdin and stdout, one process serves one agent.

use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use super::connection::{Connection, Service};
use super::input::Input;
use super::tools;
use crate::base::error::{Code, Error, Result};
use crate::base::project::tool_groups::Groups;
use crate::base::workspace::Workspace;

/// Serves until stdin closes.
pub fn serve_stdio(groups: Groups, open: impl FnOnce() -> Result<Workspace>) -> Result<()> {
    // A client asks for the tools first, so their schemas are made while the project opens. The
    // listing begins at the other end, and so shares whatever work is left.
    let tools = tools::all();
    let offered = Vec::from_iter(tools.iter().filter(|tool| tool.is_in(&groups)).cloned());
    std::thread::spawn(move || offered.iter().rev().for_each(|tool| tool.prepare()));

    let ws = open()?;
    let service = Arc::new(Service::new(ws.clone(), tools, groups));
    let input = Input::new(service.closing.clone());
    let runtime = super::runtime()?;
    let served = runtime.block_on(async {
        match Connection::new(service).serve((input, tokio::io::stdout())).await {
            Ok(running) => running.waiting().await.map(drop).map_err(Error::internal),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(Code::InvalidParams.error(format!(
                "the MCP handshake failed ({cause}); an MCP client must start this command"
            ))),
        }
    });
    crate::services::jobs::end_own(&ws);
    crate::replay::close_browsers(&ws);
    // Nobody is left to wait for what is still under way.
    runtime.shutdown_background();
    served
}
