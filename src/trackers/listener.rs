//! A small HTTP server for what trackers send: webhooks, and the end of a sign-in.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::http::request::Parts;
use hyper::{Request, StatusCode};
use tokio::sync::Semaphore;

use crate::base::error::{Error, Result};
use crate::services::http::serve::{self, Limits, Reply};

const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_CONNECTIONS: usize = 64;
const MAX_EXCHANGE_TIME: Duration = Duration::from_secs(20);

pub type Answer = (StatusCode, String);
type Handler = Arc<dyn Fn(&Parts, &[u8]) -> Answer + Send + Sync>;

pub struct Server {
    free_connections: Arc<Semaphore>,
}

impl Server {
    /// Gives answers that are under way a moment to leave before the process ends.
    pub fn finish_answers(&self) {
        for _ in 0..100 {
            // One connection is always held for the next caller.
            if self.free_connections.available_permits() + 1 >= MAX_CONNECTIONS {
                return;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

/// Serves on a thread of its own until the process ends. `handle` may block.
pub fn serve(
    socket: std::net::TcpListener,
    handle: impl Fn(&Parts, &[u8]) -> Answer + Send + Sync + 'static,
) -> Result<Server> {
    start(socket, Arc::new(handle)).map_err(Error::internal)
}

fn start(socket: std::net::TcpListener, handle: Handler) -> std::io::Result<Server> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let socket = serve::register(socket, &runtime)?;
    let free_connections = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let limits =
        Limits { free_connections: free_connections.clone(), exchange_time: MAX_EXCHANGE_TIME };
    let responder = serve::responder(move |request| respond(request, handle.clone()));

    std::thread::Builder::new()
        .spawn(move || runtime.block_on(serve::accept(socket, Some(limits), responder)))?;
    Ok(Server { free_connections })
}

async fn respond(request: Request<Incoming>, handle: Handler) -> Reply {
    let (head, body) = request.into_parts();
    let (status, text) = match Limited::new(body, MAX_BODY_BYTES).collect().await {
        Ok(body) => tokio::task::spawn_blocking(move || handle(&head, &body.to_bytes()))
            .await
            .unwrap_or((StatusCode::INTERNAL_SERVER_ERROR, "internal error".into())),
        Err(_) => (StatusCode::PAYLOAD_TOO_LARGE, "a body is limited to 1 MiB".into()),
    };
    serve::plain(status, &format!("{text}\n"))
}
