//! A browser process, and the DevTools protocol over its pipes.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::base::error::{Code, Error, IoContext, Result};
use crate::base::platform::processes;
use crate::services::jobs::Command;

const ANSWER_TIME: Duration = Duration::from_secs(30);
const CLOSING_TIME: Duration = Duration::from_secs(3);

/// The protocol's name for one tab or one frame in another process. The browser itself has none.
pub type Session<'a> = Option<&'a str>;

pub struct Event {
    pub session: String,
    pub method: String,
    pub params: Value,
}

/// Sends commands, from any thread.
pub struct Pipe {
    /// A thread of its own writes, so that a browser which has stopped reading blocks nobody.
    outbox: mpsc::Sender<String>,
    waiting: Mutex<HashMap<u64, mpsc::Sender<Value>>>,
    last_id: AtomicU64,
    has_ended: AtomicBool,
}

impl Pipe {
    fn waiting(&self) -> MutexGuard<'_, HashMap<u64, mpsc::Sender<Value>>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    fn write(&self, id: u64, session: Session<'_>, method: &str, params: Value) {
        let mut message = json!({"id": id, "method": method, "params": params});
        if let Some(session) = session {
            message["sessionId"] = session.into();
        }
        // A browser that has gone is noticed when it does not answer.
        let _ = self.outbox.send(format!("{message}\0"));
    }

    /// Does not wait for the answer, so it may be used while an event is handled.
    pub fn send(&self, session: Session<'_>, method: &str, params: Value) {
        self.write(self.next_id(), session, method, params);
    }

    /// A command that the browser refuses gives `InvalidTransition`, as when its page has just
    /// gone. A browser that has ended or hangs gives `EnvironmentUnavailable`.
    pub fn call(&self, session: Session<'_>, method: &str, params: Value) -> Result<Value> {
        self.call_within(ANSWER_TIME, session, method, params)
    }

    pub fn call_within(
        &self,
        time: Duration,
        session: Session<'_>,
        method: &str,
        params: Value,
    ) -> Result<Value> {
        let id = self.next_id();
        let (sender, answer) = mpsc::channel();
        self.waiting().insert(id, sender);
        self.write(id, session, method, params);
        let answer = if self.has_ended() { None } else { answer.recv_timeout(time).ok() };
        self.waiting().remove(&id);

        let Some(mut message) = answer else {
            let what = if self.has_ended() { "has ended" } else { "has stopped answering" };
            return Err(Code::EnvironmentUnavailable.error(format!("the browser {what}")));
        };
        match message["error"]["message"].as_str() {
            Some(why) => {
                Err(Code::InvalidTransition.error(format!("the browser refused {method}: {why}")))
            }
            None => Ok(message["result"].take()),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::SeqCst)
    }

    /// Each message ends in a zero byte.
    fn read(&self, output: ChildStdout, mut on_event: impl FnMut(&Self, Event)) {
        for part in BufReader::new(output).split(0).map_while(Result::ok) {
            let Ok(mut message) = serde_json::from_slice::<Value>(&part) else { continue };
            if let Some(id) = message["id"].as_u64() {
                if let Some(caller) = self.waiting().remove(&id) {
                    let _ = caller.send(message);
                }
                continue;
            }
            let text = |name: &str| message[name].as_str().unwrap_or_default().to_owned();
            let (session, method) = (text("sessionId"), text("method"));
            on_event(self, Event { session, method, params: message["params"].take() });
        }
        self.has_ended.store(true, Ordering::SeqCst);
        self.waiting().clear();
    }
}

fn write_all(mut input: ChildStdin, outbox: mpsc::Receiver<String>) {
    for message in outbox {
        if input.write_all(message.as_bytes()).is_err() {
            return;
        }
    }
}

/// Dropping it ends the browser and all its processes. The browser also ends when its pipes close,
/// and so does not outlive a testdeck that is killed.
pub struct Connection {
    pub pipe: Arc<Pipe>,
    process: Child,
}

impl Connection {
    /// `on_event` runs on the thread that reads, so it must not wait for an answer.
    pub fn start(
        browser: &Command,
        on_event: impl FnMut(&Pipe, Event) + Send + 'static,
    ) -> Result<Self> {
        let command = processes::browser(&browser.program, &browser.args, &browser.dir);
        let mut command = command.while_trying("run", browser.program.as_ref())?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().while_trying("run", browser.program.as_ref())?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (input, output) = pipes.ok_or_else(|| Error::internal("no pipe"))?;

        let (outbox, unsent) = mpsc::channel();
        let pipe = Arc::new(Pipe {
            outbox,
            waiting: Mutex::default(),
            last_id: AtomicU64::default(),
            has_ended: AtomicBool::default(),
        });
        let reader = pipe.clone();
        std::thread::spawn(move || write_all(input, unsent));
        std::thread::spawn(move || reader.read(output, on_event));
        Ok(Self { pipe, process })
    }

    /// Lets the browser save its profile.
    pub fn close_gently(&self) {
        self.pipe.send(None, "Browser.close", json!({}));
        let began = Instant::now();
        while !self.pipe.has_ended() && began.elapsed() < CLOSING_TIME {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        processes::kill_browser(&mut self.process);
        let _ = self.process.wait();
    }
}
