//! Accepting HTTP connections, for every server in testdeck.

use std::convert::Infallible;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;

pub type Reply = Response<BoxBody<Bytes, Infallible>>;
type PendingReply = Pin<Box<dyn Future<Output = Reply> + Send>>;
pub type Responder = Arc<dyn Fn(Request<Incoming>) -> PendingReply + Send + Sync>;

/// Keeps slow callers from holding a server up. Under it, a connection serves one request.
pub struct Limits {
    /// A permit is taken before each connection is accepted, and held until it closes.
    pub free_connections: Arc<Semaphore>,
    pub exchange_time: Duration,
}

pub fn responder<F>(respond: impl Fn(Request<Incoming>) -> F + Send + Sync + 'static) -> Responder
where
    F: Future<Output = Reply> + Send + 'static,
{
    Arc::new(move |request: Request<Incoming>| -> PendingReply { Box::pin(respond(request)) })
}

/// Hands a bound socket to the runtime that will serve it.
pub fn register(socket: std::net::TcpListener, runtime: &Runtime) -> io::Result<TcpListener> {
    let _inside = runtime.enter();
    socket.set_nonblocking(true)?;
    TcpListener::from_std(socket)
}

/// Serves until the future is dropped. Without limits, a connection stays open while it is wanted.
pub async fn accept(socket: TcpListener, limits: Option<Limits>, responder: Responder) {
    let exchange_time = limits.as_ref().map(|limits| limits.exchange_time);
    loop {
        let permit = match &limits {
            Some(limits) => limits.free_connections.clone().acquire_owned().await.ok(),
            None => None,
        };
        let Ok((stream, _)) = socket.accept().await else {
            // The process is most likely out of descriptors, and trying again at once would spin.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };

        let responder = responder.clone();
        tokio::spawn(async move {
            serve_connection(stream, exchange_time, responder).await;
            drop(permit);
        });
    }
}

async fn serve_connection(
    stream: TcpStream,
    exchange_time: Option<Duration>,
    responder: Responder,
) {
    // Replies are small and come in pieces, which Nagle's algorithm would hold back.
    let _ = stream.set_nodelay(true);
    let service = hyper::service::service_fn(move |request: Request<Incoming>| {
        let reply = responder(request);
        async move { Ok::<_, Infallible>(reply.await) }
    });
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).keep_alive(exchange_time.is_none());
    let connection = http.serve_connection(TokioIo::new(stream), service);

    // A caller that hangs up or runs out of time is no fault of the server's.
    if let Some(limit) = exchange_time {
        let _ = tokio::time::timeout(limit, connection).await;
    } else {
        let _ = connection.await;
    }
}

pub fn plain(status: StatusCode, text: &str) -> Reply {
    let mut reply = Response::new(Full::new(Bytes::from(text.to_owned())).boxed());
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    *reply.status_mut() = status;
    reply
}
