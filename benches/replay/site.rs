//! Serves a built single-page application, with the changes that the benchmark asks for.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

const CHANGES: &str = include_str!("changes.js");
/// The applications' fonts and photographs are on other hosts, which the benchmark leaves alone.
const OWN_FILES_ONLY: &str = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:";

pub struct Site {
    pub url: String,
    changes: Arc<Mutex<Value>>,
}

impl Site {
    pub fn serve(folder: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let changes = Arc::new(Mutex::new(json!({})));
        let shared = changes.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (folder, changes) = (folder.clone(), shared.clone());
                std::thread::spawn(move || answer(&stream, &folder, &changes));
            }
        });
        Self { url, changes }
    }

    pub fn change(&self, changes: Value) {
        *self.changes.lock().unwrap() = changes;
    }
}

fn answer(mut stream: &TcpStream, folder: &Path, changes: &Mutex<Value>) -> Option<()> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let path = head.first()?.split([' ', '?']).nth(1)?.trim_start_matches('/');
    let (kind, body) = match (std::fs::read(folder.join(path)), path.rsplit('.').next()?) {
        (Ok(file), "js") => ("text/javascript", file),
        (Ok(file), "css") => ("text/css", file),
        (Ok(file), "svg") => ("image/svg+xml", file),
        (Ok(file), ending) if ending != "html" => ("application/octet-stream", file),
        _ => {
            let changes = changes.lock().unwrap().to_string().replace('<', "\\u003c");
            let script = format!(
                "<head><script>window.CHANGES = {changes}; (() => {{{CHANGES}}})()</script>"
            );
            let page = std::fs::read_to_string(folder.join("index.html")).ok()?;
            ("text/html", page.replacen("<head>", &script, 1).into_bytes())
        }
    };
    let head = format!(
        "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: {kind}; charset=utf-8\r\n\
         content-security-policy: {OWN_FILES_ONLY}\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );
    stream.write_all(&[head.as_bytes(), &body].concat()).ok()
}
