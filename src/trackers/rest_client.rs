//! A client of one service's REST API: its credential, its pace, and what its refusals mean.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Service;
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::project::Project;
use crate::base::project::secrets::Secrets;
use crate::base::text;
use crate::services::http::{self, Method, Patience, Request, Response};

/// A list that goes on for longer is taken for a fault.
pub const MAX_PAGES: usize = 100;
pub const UPLOAD_TIMEOUT: Duration = Duration::from_secs(300);
/// For all pauses of one operation, so that it ends well before an agent's client gives up.
pub const PATIENCE: Duration = Duration::from_secs(30);
const QUOTED_CHARS: usize = 400;
/// Without it Jira ignores `Accept-Language`, and translates the names of types and fields.
const FORCE_LANGUAGE: &str = "x-force-accept-language";

type Issuer = Box<dyn Fn(Option<&str>, &Patience) -> Result<String>>;

pub enum Credential {
    /// The whole header.
    Fixed(String),
    /// Gives a bearer token, and is told of one that was just refused.
    Issued(Issuer),
}

impl Credential {
    pub fn basic(user: &str, password: &str) -> Self {
        Self::Fixed(format!("Basic {}", STANDARD.encode(format!("{user}:{password}"))))
    }
}

pub struct RestClient {
    service: Service,
    base: String,
    credential: Credential,
    /// What to do when the credential is refused.
    remedy: &'static str,
    token: RefCell<Option<String>>,
    /// When the last reply came, and the pause that it asked for.
    asked_pause: Cell<Option<(Instant, Duration)>>,
    patience: Patience,
    secrets: Secrets,
}

/// Text as one part of a path or a query.
pub fn encoded(part: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    utf8_percent_encode(part, RESERVED).to_string()
}

impl RestClient {
    pub fn new(
        project: &Project,
        service: Service,
        base: String,
        (credential, remedy): (Credential, &'static str),
    ) -> Self {
        Self {
            service,
            base,
            credential,
            remedy,
            token: RefCell::default(),
            asked_pause: Cell::default(),
            patience: Patience::new(PATIENCE),
            secrets: Secrets::of(project),
        }
    }

    /// Long work calls this before each of its parts, so that many short pauses do not end it.
    pub fn renew_patience(&self) {
        self.patience.renew();
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.parse(&self.download(path)?)
    }

    /// Jira's reply with names in the account's language, where [`Self::get`] has them in English.
    pub fn get_translated<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let unforced = |request: Request| request.header(FORCE_LANGUAGE, "false");
        self.parse(&self.send(Method::GET, path, &unforced).map_err(for_a_read)?)
    }

    pub fn download(&self, path: &str) -> Result<Vec<u8>> {
        self.send(Method::GET, path, &|request| request).map_err(for_a_read)
    }

    /// A POST that changes nothing.
    pub fn query<T: DeserializeOwned>(&self, path: &str, body: &Value) -> Result<T> {
        let reply = self.send(Method::POST, path, &|request| request.json(body));
        self.parse(&reply.map_err(for_a_read)?)
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: &Value) -> Result<T> {
        self.write(Method::POST, path, |request| request.json(body))
    }

    /// Fails with `OutcomeUnknown` where it may have taken effect.
    pub fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        fill: impl Fn(Request) -> Request,
    ) -> Result<T> {
        let body = self.send(method, path, &|request| fill(request).write())?;
        self.parse(&body).map_err(|garbled| Code::OutcomeUnknown.error(garbled.message))
    }

    fn parse<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T> {
        let reply = serde_json::from_slice(if body.is_empty() { b"null" } else { body });
        reply.map(without_nulls).and_then(serde_json::from_value).map_err(|cause| {
            let name = self.service.title();
            let cause = self.shown(&cause.to_string(), QUOTED_CHARS);
            Code::ServiceUnavailable
                .error(format!("the answer is not what {name} sends ({cause}); check the address"))
        })
    }

    fn authorization(&self, renew: bool) -> Result<String> {
        let issue = match &self.credential {
            Credential::Fixed(header) => return Ok(header.clone()),
            Credential::Issued(issue) => issue,
        };
        let token = match self.token.take() {
            Some(token) if !renew => token,
            refused => issue(refused.as_deref(), &self.patience)?,
        };
        Ok(format!("Bearer {}", self.token.borrow_mut().insert(token)))
    }

    fn send(
        &self,
        method: Method,
        path: &str,
        fill: &dyn Fn(Request) -> Request,
    ) -> Result<Vec<u8>> {
        let mut response = self.send_once(&method, path, fill, false)?;
        if self.wants_sign_in(&response) && matches!(self.credential, Credential::Issued(_)) {
            response = self.send_once(&method, path, fill, true)?;
        }
        self.body_or_error(response)
    }

    fn send_once(
        &self,
        method: &Method,
        path: &str,
        fill: &dyn Fn(Request) -> Request,
        renew_token: bool,
    ) -> Result<Response> {
        self.keep_asked_pause()?;
        let mut request = Request::new(method.clone(), &format!("{}/{path}", self.base))?
            .header("accept", "application/json")
            .credential("authorization", self.authorization(renew_token)?);
        if self.service == Service::Jira {
            request = request.header("accept-language", "en").header(FORCE_LANGUAGE, "true");
        }

        let response = fill(request).send(&self.patience).map_err(|cause| match cause.code {
            Code::ServiceUnavailable => Code::OutcomeUnknown.error(cause.message),
            _ => cause,
        })?;
        self.asked_pause.set(response.pause().map(|pause| (Instant::now(), pause)));
        Ok(response)
    }

    /// Azure asks for a pause on replies that succeeded, too.
    fn keep_asked_pause(&self) -> Result<()> {
        let Some((asked_at, pause)) = self.asked_pause.get() else { return Ok(()) };
        let rest = pause.saturating_sub(asked_at.elapsed());
        if !self.patience.wait(rest) {
            let name = self.service.title();
            let when = http::try_again(Some(rest));
            refuse!(ServiceUnavailable, "{name} asks for a pause; rate limited, {when}");
        }
        Ok(())
    }

    /// Azure answers bad credentials with its sign-in page, or a redirect to it.
    fn wants_sign_in(&self, response: &Response) -> bool {
        let status = response.status.as_u16();
        status == 401 || (self.service == Service::Azure && matches!(status, 203 | 302))
    }

    fn body_or_error(&self, response: Response) -> Result<Vec<u8>> {
        let name = self.service.title();
        let status = response.status;
        if self.wants_sign_in(&response) {
            refuse!(AuthFailed, "{name} did not accept the credentials; {}", self.remedy);
        }
        if status.is_success() {
            return Ok(response.body);
        }

        let is_turned_away =
            response.is_rate_limited() || (status == 503 && response.pause().is_some());
        let (code, advice) = match status.as_u16() {
            _ if is_turned_away => (Code::ServiceUnavailable, response.when_to_retry()),
            408 | 500.. => (Code::OutcomeUnknown, "try again later".into()),
            404 => (Code::WorkItemNotFound, "check the id, the project and your access".into()),
            403 => (Code::AuthFailed, "check what the account and its token may do".into()),
            ..400 => (Code::InvalidConfig, "set the address to which it has moved".into()),
            _ => (Code::TrackerRefused, "mend that, and try again".into()),
        };
        let said = text::non_blank(self.shown(&error_message(&response.body), QUOTED_CHARS));
        let said = said.map(|said| format!(": {}", said.trim_end_matches('.'))).unwrap_or_default();
        Err(code.error(format!("{name} answered {status}{said}; {advice}")))
    }

    /// The text without secrets, on one line of at most so many characters.
    pub fn shown(&self, said: &str, chars: usize) -> String {
        let said = self.secrets.hide(said);
        let without_token =
            self.token.borrow().as_ref().map(|token| said.replace(token, "[secret]"));
        text::shortened(without_token.as_deref().unwrap_or(&said), chars)
    }
}

/// The services write a field that has no value as `null`, or leave it out. Readers see one form.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            let filled = fields.into_iter().filter(|(_, value)| !value.is_null());
            filled.map(|(name, value)| (name, without_nulls(value))).collect()
        }
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}

/// A read changes nothing, so its outcome is never in doubt.
fn for_a_read(error: Error) -> Error {
    match error.code {
        Code::OutcomeUnknown => Code::ServiceUnavailable.error(error.message),
        _ => error,
    }
}

/// The words in an error of any of the three services.
fn error_message(body: &[u8]) -> String {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let listed = ["errorMessages", "errors"].into_iter().filter_map(|key| body[key].as_array());
    let plain = [&body["message"]].into_iter().chain(listed.flatten());
    let plain = plain.filter_map(|said| said.as_str().or(said["message"].as_str()).map(Into::into));
    let by_field = body["errors"].as_object().into_iter().flatten();
    let by_field =
        by_field.filter_map(|(field, said)| Some(format!("{field}: {}", said.as_str()?)));
    Vec::<String>::from_iter(plain.chain(by_field)).join("; ")
}

/// Gathers a list. `page` is told how many items there are so far, and says whether more follow.
pub fn all_pages<T>(mut page: impl FnMut(usize) -> Result<(Vec<T>, bool)>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    for _ in 0..MAX_PAGES {
        let (items, has_more) = page(all.len())?;
        all.extend(items);
        if !has_more {
            return Ok(all);
        }
    }
    refuse!(LimitExceeded, "the tracker's list is longer than {MAX_PAGES} pages, the limit")
}

/// A reply of an OAuth token endpoint.
#[derive(serde::Deserialize)]
pub struct Grant {
    pub access_token: String,
    pub refresh_token: Option<String>,
    pub expires_in: Option<u32>,
}

impl Grant {
    /// Only the error's code is quoted: its description may repeat a secret.
    pub fn ask(request: &Request, patience: &Patience, remedy: &str) -> Result<Self> {
        let response = request.send(patience)?;
        let host = request.host();
        let status = response.status;
        if let Ok(grant) = serde_json::from_slice(&response.body) {
            return Ok(grant);
        }
        if status.is_server_error() || response.is_rate_limited() {
            refuse!(ServiceUnavailable, "{host} answered {status}; {}", response.when_to_retry());
        }
        let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        let why = text::shortened(body["error"].as_str().unwrap_or(status.as_str()), 40);
        refuse!(AuthFailed, "{host} gave no token ({why}); {remedy}")
    }
}
