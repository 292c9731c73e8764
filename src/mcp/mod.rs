//! Agents are served MCP on stdio, and on loopback HTTP from inside the console.

mod call;
mod connection;
mod enum_schemas;
mod http;
mod ignored;
mod input;
mod known_agents;
mod offer;
mod overdue;
mod reply;
mod resources;
mod schema;
mod server;
mod stdio;
#[cfg(test)]
mod tests;
mod token;
mod tool;
mod tools;

pub use self::http::{http_url, serve_http};
pub use self::stdio::serve_stdio;
pub use self::token::token_path;
use crate::base::error::{Error, Result};

const THREAD_NAME: &str = "mcp";

/// This leaves room for a screenshot in Base64.
const MAX_MESSAGE_BYTES: usize = 48 << 20;

/// Tools block, so they run on the runtime's pool. The console's panic hook knows its name.
fn runtime() -> Result<tokio::runtime::Runtime> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_all().thread_name(THREAD_NAME).build().map_err(Error::internal)
}

/// Runs blocking work, and turns its panic into an error of this call alone.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}
