//! The demo's site, which each process serves to itself on loopback.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::LazyLock;

use hyper::StatusCode;
use hyper::header::{CONTENT_TYPE, HeaderValue};

use crate::base::error::{Error, Result};
use crate::services::http::serve::{self, Reply};

const OLD_BUILD: &str = "4.1.0";
const NEW_BUILD: &str = "4.2.0";

static PORT: LazyLock<Result<u16>> = LazyLock::new(|| start().map_err(Error::internal));

/// Any other build than the old one gets the new shop.
pub fn address(build: Option<&str>) -> Result<String> {
    let build = if build == Some(OLD_BUILD) { OLD_BUILD } else { NEW_BUILD };
    Ok(format!("http://127.0.0.1:{}/{build}/", PORT.clone()?))
}

fn start() -> std::io::Result<u16> {
    let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let port = socket.local_addr()?.port();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let socket = serve::register(socket, &runtime)?;
    let responder = serve::responder(|request| std::future::ready(page(request.uri().path())));
    std::thread::spawn(move || runtime.block_on(serve::accept(socket, None, responder)));
    Ok(port)
}

fn page(path: &str) -> Reply {
    let (media_type, content) = match path.trim_start_matches('/').split_once('/') {
        Some((OLD_BUILD, "")) => ("text/html", include_str!("../../assets/shop/4.1.0.html")),
        Some((NEW_BUILD, "")) => ("text/html", include_str!("../../assets/shop/4.2.0.html")),
        Some((_, "shop.css")) => ("text/css", include_str!("../../assets/shop/shop.css")),
        Some((_, "shop.js")) => ("text/javascript", include_str!("../../assets/shop/shop.js")),
        _ => return serve::plain(StatusCode::NOT_FOUND, "The sample shop has no such page."),
    };
    let mut reply = serve::plain(StatusCode::OK, content);
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    reply
}
