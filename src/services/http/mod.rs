//! Requests to outside services. They block, and follow no redirect, so that a credential goes
//! only where it was addressed.

mod busy;
mod proxy;
pub mod serve;

use std::net::IpAddr;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use ureq::Agent;
pub use ureq::http::{HeaderMap, Method, StatusCode, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

pub use self::busy::{Patience, try_again};
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::project::files::MIB;
use crate::base::text;

const MAX_BODY_BYTES: u64 = 16 * MIB;
const TIMEOUT: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const ATTEMPTS: u32 = 4;

static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    #[expect(deprecated, reason = "it lacks only post-quantum key exchange, and builds far faster")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(ring);
    Agent::config_builder()
        .tls_config(tls.root_certs(trusted_roots()).build())
        .user_agent(concat!("testdeck/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .http_status_as_error(false)
        .max_redirects(0)
        .build()
        .new_agent()
});

/// The system's store, or what SSL_CERT_FILE and SSL_CERT_DIR name in its place. Mozilla's roots
/// are added, since a small container has no store.
pub fn trusted_certificates() -> Vec<rustls::pki_types::CertificateDer<'static>> {
    let system = rustls_native_certs::load_native_certs().certs;
    system.into_iter().chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().cloned()).collect()
}

fn trusted_roots() -> RootCerts {
    trusted_certificates().iter().map(|root| Certificate::from_der(root).to_owned()).into()
}

pub struct Request {
    method: Method,
    url: Uri,
    headers: Vec<(&'static str, String)>,
    body: Option<Vec<u8>>,
    timeout: Duration,
    has_credential: bool,
    is_write: bool,
}

/// A reply with any status, a refusal included.
pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Request {
    pub fn new(method: Method, url: &str) -> Result<Self> {
        let is_web = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https"));
        let is_plain =
            |url: &Uri| url.authority().is_some_and(|authority| !authority.as_str().contains('@'));
        let Some(url) = url.parse().ok().filter(is_web).filter(is_plain) else {
            refuse!(InvalidConfig, "write the address as https://host/path, without a password");
        };
        Ok(Self {
            method,
            url,
            headers: Vec::new(),
            body: None,
            timeout: TIMEOUT,
            has_credential: false,
            is_write: false,
        })
    }

    /// Replaces an earlier one of that name.
    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.retain(|(known, _)| *known != name);
        self.headers.push((name, value.into()));
        self
    }

    /// A header that leaves this machine only over TLS.
    pub fn credential(self, name: &'static str, value: impl Into<String>) -> Self {
        self.header(name, value).secret()
    }

    /// Its body holds a credential.
    pub fn secret(self) -> Self {
        Self { has_credential: true, ..self }
    }

    /// It must not be carried out twice, and a gateway's bare 503 does not say that it was not.
    pub fn write(self) -> Self {
        Self { is_write: true, ..self }
    }

    pub fn body(self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: Some(body.into()), ..self.header("content-type", content_type) }
    }

    pub fn json(self, body: &serde_json::Value) -> Self {
        self.body("application/json", body.to_string())
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Tries again while the service says that it is busy, and waits as long as it asks. Once
    /// that is more than `patience` allows, the refusal is returned.
    pub fn send(&self, patience: &Patience) -> Result<Response> {
        let mut response = self.send_once()?;
        for attempt in 1..ATTEMPTS {
            let is_in_doubt = self.is_write && response.status == 503 && response.pause().is_none();
            let pause = response.pause().unwrap_or(Duration::from_millis(250 << attempt));
            if !response.is_busy() || is_in_doubt || !patience.wait(pause) {
                break;
            }
            response = self.send_once()?;
        }
        Ok(response)
    }

    pub fn send_once(&self) -> Result<Response> {
        if self.has_credential && self.url.scheme_str() != Some("https") && !self.is_local() {
            refuse!(
                NotAllowed,
                "a credential is not sent to {} unencrypted; use https",
                self.host()
            );
        }
        // A proxy cannot reach this machine, and must not see a credential that has no TLS.
        let chosen = if self.is_local() { None } else { proxy::for_address(&self.url)? };
        let proxy = chosen.as_ref().map(|chosen| chosen.proxy.clone());

        let mut request = ureq::http::Request::builder().method(&self.method).uri(&self.url);
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }

        let began = Instant::now();
        let sent = match &self.body {
            Some(body) => request.body(&body[..]).map(|request| self.run(request, proxy)),
            None => request.body(()).map(|request| self.run(request, proxy)),
        };
        let Ok(answer) = sent else {
            refuse!(InvalidConfig, "a key or header for {} has a control character", self.host());
        };
        let answer = answer.map_err(|cause| self.unreachable(&cause, chosen.as_ref()));
        self.log(&answer, began.elapsed());
        answer
    }

    /// The query is left out, since it may hold a secret.
    fn log(&self, answer: &Result<Response>, time: Duration) {
        tracing::info!(
            method = %self.method,
            host = self.host(),
            path = self.url.path(),
            status = answer.as_ref().ok().map(|response| response.status.as_u16()),
            ms = text::millis(time),
            failure = answer.as_ref().err().map(|error| error.message.as_str()),
            "HTTP request"
        );
    }

    fn run(
        &self,
        request: ureq::http::Request<impl ureq::AsSendBody>,
        proxy: Option<ureq::Proxy>,
    ) -> Result<Response, ureq::Error> {
        let request = AGENT.configure_request(request).timeout_global(Some(self.timeout));
        let (head, body) = AGENT.run(request.proxy(proxy).build())?.into_parts();
        let body = body.into_with_config().limit(MAX_BODY_BYTES).read_to_vec()?;
        Ok(Response { status: head.status, headers: head.headers, body })
    }

    /// Names only the host, since a path or a query may hold a secret.
    fn unreachable(&self, cause: &ureq::Error, proxy: Option<&proxy::Chosen>) -> Error {
        let way = proxy.map(|proxy| format!(" through the proxy in {}", proxy.variable));
        let advice = match proxy {
            _ if cause.to_string().contains("UnknownIssuer") => {
                "add its authority's certificate to the system's store, or name that PEM file in \
                 SSL_CERT_FILE in your environment"
            }
            Some(_) => "check the address and the proxy, or add the host to NO_PROXY",
            None => "check the address and the network",
        };
        let place = format!("{}{}", self.host(), way.unwrap_or_default());
        Code::ServiceUnavailable.error(format!("no answer from {place}: {cause}; {advice}"))
    }

    pub fn host(&self) -> &str {
        self.url.host().unwrap_or_default()
    }

    fn is_local(&self) -> bool {
        let address = self.host().trim_matches(['[', ']']).parse::<IpAddr>();
        self.host().eq_ignore_ascii_case("localhost")
            || address.is_ok_and(|address| address.is_loopback())
    }
}

#[cfg(test)]
#[path = "../../../tests/product/support/server.rs"]
pub mod testing;

#[cfg(test)]
mod tests {
    use super::testing::serve;
    use super::*;

    fn get(url: &str) -> Result<Response> {
        let patience = Patience::new(Duration::from_secs(5));
        Request::new(Method::GET, url)?.credential("x-api-key", "secret").send(&patience)
    }

    #[test]
    fn a_busy_service_is_asked_again_unless_it_wants_too_long() {
        let dated = "503 Busy\r\nretry-after: Sun, 06 Nov 1994 08:49:37 GMT";
        let (url, _) = serve(&[("429 Slow\r\nretry-after: 0", ""), (dated, ""), ("200 OK", "hi")]);
        assert_eq!(get(&url).unwrap().body, b"hi");
        let (url, _) = serve(&[("429 Slow\r\nretry-after: 3600", ""), ("200 OK", "")]);
        assert_eq!(get(&url).unwrap().pause(), Some(Duration::from_secs(3600)));
    }

    #[test]
    fn pauses_count_together_over_all_requests() {
        let slow = ("429 Slow\r\nretry-after: 0.02", "");
        let fine = ("200 OK", "");
        let (url, _) = serve(&[slow, fine, slow, slow, fine]);
        let patience = Patience::new(Duration::from_millis(30));
        let status = || Request::new(Method::GET, &url).unwrap().send(&patience).unwrap().status;
        assert_eq!([status(), status()], [200, 429]);
        patience.renew();
        assert_eq!(status(), 200);
    }

    #[test]
    fn a_403_is_a_rate_limit_only_where_it_says_so() {
        let reset = jiff::Timestamp::now().as_second() + 630;
        let quota =
            |left| format!("403 No\r\nx-ratelimit-remaining: {left}\r\nx-ratelimit-reset: {reset}");
        let secondary = r#"{"message": "You have exceeded a secondary rate limit."}"#;
        for (head, body, advice) in [
            (quota(0), "", Some("rate limited, try again in 10m ")),
            (quota(7), secondary, Some("rate limited, try again in 1m, at ")),
            ("403 No\r\nretry-after: 1e18".into(), "", Some("rate limited, try again later")),
            (quota(7), r#"{"message": "Resource not accessible"}"#, None),
        ] {
            let response = get(&serve(&[(&head, body)]).0).unwrap();
            assert_eq!(response.is_rate_limited(), advice.is_some(), "{head}");
            let said = response.when_to_retry();
            assert!(advice.is_none_or(|advice| said.starts_with(advice)), "{said}");
        }
    }

    #[test]
    fn a_redirect_is_not_followed() {
        let (elsewhere, heard) = serve(&[("200 OK", "")]);
        let (url, _) = serve(&[(&format!("307 Moved\r\nlocation: {elsewhere}"), "")]);
        assert_eq!(get(&url).unwrap().status, 307);
        assert!(heard.try_recv().is_err());
    }

    #[test]
    fn only_this_machine_counts_as_local() {
        let is_local = |url| Request::new(Method::GET, url).unwrap().is_local();
        assert!(
            ["http://localhost:1", "http://127.0.0.1", "http://[::1]:1"].into_iter().all(is_local)
        );
        assert!(!is_local("http://localhost.invalid") && !is_local("http://127.0.0.1.invalid"));
        for odd in ["localhost:1", "ftp://localhost", "http://name:word@localhost"] {
            assert!(Request::new(Method::GET, odd).is_err(), "{odd}");
        }
    }

    #[test]
    fn too_long_a_body_is_an_error() {
        let (url, _) = serve(&[("200 OK", &"x".repeat(MAX_BODY_BYTES as usize + 1))]);
        assert_eq!(get(&url).err().unwrap().code, Code::ServiceUnavailable);
    }
}
