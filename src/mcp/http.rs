//! Streamable HTTP on loopback, for agents that talk to an open console.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, HeaderValue, WWW_AUTHENTICATE};
use hyper::{Method, Request, StatusCode};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use subtle::ConstantTimeEq;
use tokio_util::sync::CancellationToken;

use super::connection::{Connection, Service};
use super::known_agents::KnownAgents;
use super::token::token;
use crate::base::error::{Code, Error, Result};
use crate::base::hash::ContentHash;
use crate::base::project::Project;
use crate::base::project::tool_groups::Groups;
use crate::base::workspace::Workspace;
use crate::services::http::serve::{self, Reply, plain};

const PATH: &str = "/mcp";
/// These lie below the ports that any system hands out to outgoing connections.
const PORTS: Range<u16> = 20_000..32_000;
/// An agent may sit idle while the tester works, and not every client can open a new session.
const SESSION_LIFETIME: Duration = Duration::from_hours(24);
const SILENCE_CHECK_INTERVAL: Duration = Duration::from_secs(30);

/// Serves until it is dropped.
pub struct HttpServer {
    port: u16,
    closing: CancellationToken,
    thread: Option<JoinHandle<()>>,
}

impl HttpServer {
    pub fn url(&self) -> String {
        url(self.port)
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        self.closing.cancel();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

fn url(port: u16) -> String {
    format!("http://{}:{port}{PATH}", Ipv4Addr::LOCALHOST)
}

fn port(project: &Project) -> u16 {
    let [high, low, ..] = ContentHash::of(project.root().as_os_str().as_encoded_bytes()).0;
    let derived = PORTS.start + u16::from_be_bytes([high, low]) % (PORTS.end - PORTS.start);
    project.settings().mcp.port.map_or(derived, u16::from)
}

/// Where this project's console serves. It also makes the token, which a client needs next.
pub fn http_url(project: &Project) -> Result<String> {
    token(project)?;
    Ok(url(port(project)))
}

pub fn serve_http(ws: Workspace) -> Result<HttpServer> {
    let port = port(ws.project());
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|cause| {
        Code::IoError.error(match cause.kind() {
            io::ErrorKind::AddrInUse => format!(
                "port {port} is taken, perhaps by another console; agents can use `testdeck mcp`, \
                 or set port under [mcp] in testdeck.toml"
            ),
            _ => format!(
                "cannot listen on port {port}: {cause}; set port under [mcp] in testdeck.toml"
            ),
        })
    })?;
    let groups = ws.project().settings().mcp.tools.clone();
    serve_on(listener, Service::new(ws, super::tools::all(), groups))
}

pub(super) fn serve_on(listener: TcpListener, service: Service) -> Result<HttpServer> {
    let port = listener.local_addr().map_err(Error::internal)?.port();
    let closing = service.closing.clone();
    let service = Arc::new(Service { known_agents: Some(KnownAgents::default()), ..service });
    let endpoint = Arc::new(Endpoint::new(&service, port)?);
    let responder = serve::responder(move |request| {
        let endpoint = endpoint.clone();
        async move { endpoint.respond(request).await }
    });

    let runtime = super::runtime()?;
    let socket = serve::register(listener, &runtime).map_err(Error::internal)?;
    let serve = move || {
        runtime.spawn(forget_silent_agents(service.clone()));
        runtime
            .block_on(service.closing.run_until_cancelled(serve::accept(socket, None, responder)));
        runtime.shutdown_background();
    };
    let thread = std::thread::Builder::new().name(super::THREAD_NAME.into()).spawn(serve);
    Ok(HttpServer { port, closing, thread: Some(thread.map_err(Error::internal)?) })
}

async fn forget_silent_agents(service: Arc<Service>) {
    let mut ticks = tokio::time::interval(SILENCE_CHECK_INTERVAL);
    loop {
        ticks.tick().await;
        let service = service.clone();
        tokio::task::spawn_blocking(move || {
            service.known_agents.as_ref().map(KnownAgents::forget_silent)
        });
    }
}

/// It checks each request, and passes those with the token on to the protocol.
struct Endpoint {
    token: ContentHash,
    mcp: StreamableHttpService<Connection, LocalSessionManager>,
}

impl Endpoint {
    fn new(service: &Arc<Service>, port: u16) -> Result<Self> {
        let project = service.ws.project();
        let hosts = ["127.0.0.1", "localhost"].map(|host| format!("{host}:{port}"));
        let config = StreamableHttpServerConfig::default()
            .with_allowed_origins(hosts.iter().map(|host| format!("http://{host}")))
            .with_allowed_hosts(hosts)
            .with_json_response(true)
            .with_max_request_body_bytes(super::MAX_MESSAGE_BYTES)
            .with_cancellation_token(service.closing.child_token());
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_LIFETIME);

        let token = ContentHash::of(token(project)?);
        let service = service.clone();
        let connect = move || Ok(Connection::new(service.clone()));
        Ok(Self { token, mcp: StreamableHttpService::new(connect, Arc::new(sessions), config) })
    }

    async fn respond(&self, mut request: Request<Incoming>) -> Reply {
        if !self.has_token(request.headers().get(AUTHORIZATION)) {
            let advice = "send `Authorization: Bearer` with the token in .testdeck/mcp-token\n";
            let mut reply = plain(StatusCode::UNAUTHORIZED, advice);
            reply.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            return reply;
        }
        if request.uri().path().trim_end_matches('/') != PATH {
            return plain(StatusCode::NOT_FOUND, "MCP is served at /mcp\n");
        }
        match groups_in(request.uri().query().unwrap_or_default()) {
            Ok(Some(groups)) => drop(request.extensions_mut().insert(groups)),
            Ok(None) => {}
            Err(error) => return plain(StatusCode::BAD_REQUEST, &format!("{error}\n")),
        }

        let ends_session = request.method() == Method::DELETE;
        let mut reply = self.mcp.handle(request).await;
        // The official Python client reports rmcp's 202 as a failure.
        if ends_session && reply.status() == StatusCode::ACCEPTED {
            *reply.status_mut() = StatusCode::NO_CONTENT;
        }
        reply
    }

    /// Digests are compared in constant time, so the time taken says nothing about the token.
    fn has_token(&self, header: Option<&HeaderValue>) -> bool {
        let credentials = header.and_then(|header| header.to_str().ok()?.split_once(' '));
        credentials.is_some_and(|(scheme, token)| {
            let is_same = ContentHash::of(token.trim()).0.ct_eq(&self.token.0);
            scheme.eq_ignore_ascii_case("bearer") && bool::from(is_same)
        })
    }
}

/// The groups that an address asks for, as in `/mcp?tools=run,quality`.
fn groups_in(query: &str) -> Result<Option<Groups>> {
    let asked = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "tools");
    asked.map(|(_, groups)| groups.parse()).transpose()
}
