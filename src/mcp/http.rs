//! Streamable HTTP on loopback, for agents that talk to an open console.

use std::convert::Infallible;
use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE};
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::sync::CancellationToken;

use super::roster::Roster;
use super::server::{Connection, Service};
use crate::base::error::{Code, Error, IoContext, Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::project::tool_groups::Groups;
use crate::base::project::{Project, files};
use crate::base::workspace::Workspace;

const PATH: &str = "/mcp";
const TOKEN_FILE: &str = "mcp-token";
const MIN_TOKEN_CHARS: usize = 32;
/// Below the ports that any system hands out to outgoing connections.
const PORTS: Range<u16> = 20_000..32_000;
/// An agent may sit idle while the tester works, and not every client can open a new session.
const SESSION_PATIENCE: Duration = Duration::from_hours(24);
const SWEEP_INTERVAL: Duration = Duration::from_secs(30);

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
    serve_on(listener, Service::new(ws, groups))
}

pub(super) fn serve_on(listener: TcpListener, service: Service) -> Result<HttpServer> {
    let port = listener.local_addr().map_err(Error::internal)?.port();
    let closing = service.closing.clone();
    let service = Arc::new(Service { roster: Some(Roster::default()), ..service });
    let gate = Arc::new(Gate::new(&service, port)?);
    let runtime = super::runtime()?;
    let listener = {
        let _inside = runtime.enter();
        listener.set_nonblocking(true).map_err(Error::internal)?;
        tokio::net::TcpListener::from_std(listener).map_err(Error::internal)?
    };
    let serve = move || {
        runtime.block_on(service.closing.run_until_cancelled(accept(listener, gate, &service)));
        runtime.shutdown_background();
    };
    let thread = std::thread::Builder::new().name(super::THREAD_NAME.into()).spawn(serve);
    Ok(HttpServer { port, closing, thread: Some(thread.map_err(Error::internal)?) })
}

async fn accept(listener: tokio::net::TcpListener, gate: Arc<Gate>, service: &Arc<Service>) {
    let mut sweeps = tokio::time::interval(SWEEP_INTERVAL);
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => drop(tokio::spawn(converse(stream, gate.clone()))),
                // Out of descriptors, most likely. Trying again at once would spin.
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            },
            _ = sweeps.tick() => {
                let service = service.clone();
                tokio::task::spawn_blocking(move || service.roster.as_ref().map(Roster::dismiss_silent));
            }
        }
    }
}

async fn converse(stream: tokio::net::TcpStream, gate: Arc<Gate>) {
    // Replies are small and come in pieces, which Nagle's algorithm would hold back.
    let _ = stream.set_nodelay(true);
    let respond = hyper::service::service_fn(|request| {
        let gate = gate.clone();
        async move { Ok::<_, Infallible>(gate.respond(request).await) }
    });
    let mut http = hyper::server::conn::http1::Builder::new();
    // A client that hangs up is no fault of the console's.
    let _ = http.timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), respond).await;
}

struct Gate {
    token: ContentHash,
    mcp: StreamableHttpService<Connection, LocalSessionManager>,
}

type Reply = Response<BoxBody<Bytes, Infallible>>;

impl Gate {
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
        sessions.session_config.keep_alive = Some(SESSION_PATIENCE);
        let (token, service) = (ContentHash::of(token(project)?), service.clone());
        let connect = move || Ok(Connection::new(service.clone()));
        Ok(Self { token, mcp: StreamableHttpService::new(connect, Arc::new(sessions), config) })
    }

    async fn respond(&self, mut request: Request<Incoming>) -> Reply {
        if !self.admits(request.headers().get(AUTHORIZATION)) {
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

    /// Compares every byte of two digests, so the time taken says nothing about the token.
    fn admits(&self, header: Option<&HeaderValue>) -> bool {
        let credentials = header.and_then(|header| header.to_str().ok()?.split_once(' '));
        credentials.is_some_and(|(scheme, token)| {
            let pairs = ContentHash::of(token.trim()).0.into_iter().zip(self.token.0);
            let difference = pairs.fold(0, |difference, (a, b)| difference | (a ^ b));
            scheme.eq_ignore_ascii_case("bearer") && difference == 0
        })
    }
}

/// The groups that an address asks for, as in `/mcp?tools=run,quality`.
fn groups_in(query: &str) -> Result<Option<Groups>> {
    let asked = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "tools");
    asked.map(|(_, groups)| groups.parse()).transpose()
}

fn plain(status: StatusCode, text: &str) -> Reply {
    let mut reply = Response::new(Full::new(Bytes::from(text.to_owned())).boxed());
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    *reply.status_mut() = status;
    reply
}

pub fn token_path(project: &Project) -> PathBuf {
    project.state_dir().join(TOKEN_FILE)
}

/// The project's token, made on first use.
fn token(project: &Project) -> Result<String> {
    let (folder, path) = (project.state_dir(), token_path(project));
    // One that others can read, or that came with a clone, is no secret.
    if path.symlink_metadata().is_ok_and(|metadata| !is_private(&metadata)) {
        std::fs::remove_file(&path).while_trying("replace", &path)?;
    }
    if !path.exists() {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(Error::internal)?;
        let create = || {
            std::fs::create_dir_all(&folder)?;
            if !folder.join(".gitignore").exists() {
                std::fs::write(folder.join(".gitignore"), "*\n")?;
            }
            // A temporary file has mode 0600 from the start.
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            file.write_all(hex::encode(secret).as_bytes())?;
            match file.persist_noclobber(&path) {
                Err(cause) if cause.error.kind() != io::ErrorKind::AlreadyExists => {
                    Err(cause.error)
                }
                _ => Ok(()),
            }
        };
        create().while_trying("write", &path)?;
    }
    let token = files::read_text(&path, files::MIB)?.trim().to_owned();
    if token.len() < MIN_TOKEN_CHARS {
        refuse!(InvalidConfig, "{} is too short for a token; delete it", project.relative(&path));
    }
    Ok(token)
}

fn is_private(metadata: &std::fs::Metadata) -> bool {
    metadata.is_file() && std::os::unix::fs::MetadataExt::mode(metadata) & 0o077 == 0
}
