//! Serves a played service on loopback, holds requests to the contract, and plays faults.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::contract;

pub struct Request {
    /// As the contract names it.
    pub call: String,
    /// The open parts of the path.
    pub parts: Vec<String>,
    pub query: Value,
    pub json: Value,
    pub body: Vec<u8>,
    headers: BTreeMap<String, String>,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn number(&self, name: &str) -> usize {
        self.query[name].as_u64().unwrap_or(0) as usize
    }
}

pub struct Reply(pub u16, pub Vec<u8>);

pub fn reply(status: u16, body: Value) -> Reply {
    Reply(status, body.to_string().into())
}

pub trait Service: Default + Send + 'static {
    /// Its table in the contract.
    const NAME: &str;
    /// What comes before each path of the contract that has no leading slash.
    const BASES: &[&str];

    fn answer(&mut self, request: &Request) -> Reply;
}

#[derive(Clone, Copy)]
pub enum Fault {
    /// Refuses with this status, and a `Retry-After` of so many seconds.
    Throttle(u16, u64),
    /// Answers as usual, with a `Retry-After` of one second.
    AskForPause,
    /// Hangs up without carrying it out.
    LoseRequest,
    /// Carries it out, and hangs up.
    LoseReply,
    /// Carries it out, but a gateway answers 503.
    FailAtGateway,
}

#[derive(Default)]
pub struct State<S> {
    pub service: S,
    /// While set, every request is lost.
    pub is_down: bool,
    calls: Vec<String>,
    faults: Vec<(&'static str, Fault)>,
    not_before: Option<Instant>,
    breaches: Vec<String>,
}

/// Dropping it fails the test if a request broke the contract, or a fault was never played.
pub struct Server<S: Service> {
    pub url: String,
    state: Arc<Mutex<State<S>>>,
}

impl<S: Service> Server<S> {
    pub fn start(service: S) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State { service, ..State::default() }));
        let shared = state.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let Some(message) = read(&stream) else { continue };
                let request = parse::<S>(message);
                let answer = shared.lock().unwrap().serve(request);
                let _ = stream.write_all(&answer.unwrap_or_default());
            }
        });
        Self { url, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State<S>> {
        self.state.lock().unwrap()
    }

    pub fn with<T>(&self, look: impl FnOnce(&mut S) -> T) -> T {
        look(&mut self.state().service)
    }

    /// On the next such call that has no fault yet.
    pub fn play(&self, call: &'static str, fault: Fault) {
        self.state().faults.push((call, fault));
    }

    /// How many calls so far have a name that starts so.
    pub fn heard(&self, start: &str) -> usize {
        self.state().calls.iter().filter(|call| call.starts_with(start)).count()
    }
}

impl<S: Service> Drop for Server<S> {
    fn drop(&mut self) {
        let Ok(state) = self.state.lock() else { return };
        let unplayed = state.faults.iter().map(|(call, _)| format!("{call} never came"));
        let wrong = Vec::from_iter(state.breaches.iter().cloned().chain(unplayed));
        if std::thread::panicking() {
            eprintln!("{wrong:#?}");
        } else {
            assert!(wrong.is_empty(), "{wrong:#?}");
        }
    }
}

impl<S: Service> State<S> {
    /// `None` hangs up.
    fn serve(&mut self, request: Result<Request, String>) -> Option<Vec<u8>> {
        let request = request.map_err(|breach| self.breaches.push(breach)).ok()?;
        let call = &request.call;
        self.calls.push(call.clone());
        let wrong = contract::check(S::NAME, &request).err();
        let early = self.not_before.take().filter(|then| Instant::now() < *then);
        let breaches = wrong.into_iter().chain(early.map(|_| "it came before Retry-After".into()));
        self.breaches.extend(breaches.map(|breach| format!("{call}: {breach}")));

        let due = self.faults.iter().position(|(name, _)| name == call);
        let (Reply(status, body), pause) = match due.map(|index| self.faults.remove(index).1) {
            _ if self.is_down => return None,
            None => (self.service.answer(&request), None),
            Some(Fault::AskForPause) => (self.service.answer(&request), Some(1)),
            Some(Fault::Throttle(status, seconds)) => {
                (reply(status, json!({"message": "Too many requests"})), Some(seconds))
            }
            Some(Fault::LoseRequest) => return None,
            Some(Fault::LoseReply) => {
                self.service.answer(&request);
                return None;
            }
            Some(Fault::FailAtGateway) => {
                self.service.answer(&request);
                (Reply(503, b"upstream reset".into()), None)
            }
        };
        self.not_before = pause.map(|seconds| Instant::now() + Duration::from_secs(seconds));
        let pause = pause.map(|seconds| format!("retry-after: {seconds}\r\n")).unwrap_or_default();
        let head = format!("connection: close\r\ncontent-length: {}\r\n{pause}", body.len());
        Some([format!("HTTP/1.1 {status} Played\r\n{head}\r\n").into_bytes(), body].concat())
    }
}

struct Message {
    first: String,
    headers: BTreeMap<String, String>,
    body: Vec<u8>,
}

/// `None` where the client was killed before it had sent all.
fn read(stream: &TcpStream) -> Option<Message> {
    let mut stream = BufReader::new(stream);
    let mut lines =
        stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let headers = BTreeMap::from_iter(lines.map(|line| {
        let (name, value) = line.split_once(": ").unwrap();
        (name.to_lowercase(), value.to_owned())
    }));
    let mut body =
        vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body).ok()?;
    Some(Message { first, headers, body })
}

fn parse<S: Service>(Message { first, headers, body }: Message) -> Result<Request, String> {
    let (method, target) = first.trim_end_matches(" HTTP/1.1").split_once(' ').unwrap();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let path = S::BASES.iter().find_map(|base| path.strip_prefix(base)).unwrap_or(path);
    let (call, parts) =
        contract::identify(S::NAME, method, path).ok_or(format!("no such call: {first}"))?;
    let is_form = headers.get("content-type").is_some_and(|kind| kind.ends_with("urlencoded"));
    let json =
        if is_form { form(&body) } else { serde_json::from_slice(&body).unwrap_or_default() };
    Ok(Request { call, parts, query: form(query.as_bytes()), json, body, headers })
}

/// Whole numbers and booleans get their types.
pub fn form(encoded: &[u8]) -> Value {
    let typed = |text: &str| {
        let number = text.parse::<u64>().map(Value::from).ok();
        number.or(text.parse::<bool>().map(Value::from).ok()).unwrap_or(text.into())
    };
    form_urlencoded::parse(encoded)
        .map(|(name, value)| (name.into_owned(), typed(&value)))
        .collect()
}
