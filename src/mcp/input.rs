//! Messages from stdin, none of them larger than the limit.

use std::io::{self, BufRead, Cursor, Read};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use lazy_regex::bytes_regex;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::MAX_MESSAGE_BYTES;

/// This method stands for a request that was too large to read, so that the server can refuse it.
pub const OVERSIZED: &str = "testdeck/oversized";
/// Clients write the id before the parameters, or after them.
const END_BYTES: usize = 200;

pub struct Input {
    lines: mpsc::Receiver<Vec<u8>>,
    line: Cursor<Vec<u8>>,
    ended: CancellationToken,
}

impl Input {
    /// `ended` ends long polls with the input. Other calls under way still get their replies.
    pub fn new(ended: CancellationToken) -> Self {
        let (sender, lines) = mpsc::channel(1);
        std::thread::spawn(move || {
            let mut stdin = io::stdin().lock();
            let mut lines = std::iter::from_fn(|| next_line(&mut stdin));
            lines.try_for_each(|line| sender.blocking_send(line))
        });
        Self { lines, line: Cursor::default(), ended }
    }
}

fn next_line(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    let mut read_on = |line: &mut Vec<u8>| {
        let count = input.take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', line).ok()?;
        Some(count == MAX_MESSAGE_BYTES && !line.ends_with(b"\n"))
    };
    if !read_on(&mut line)? {
        return Some(line).filter(|line| !line.is_empty());
    }

    // Only the two ends of an oversized line are kept.
    loop {
        line.drain(END_BYTES..line.len() - END_BYTES);
        if !read_on(&mut line)? {
            break;
        }
    }
    Some(stand_in_for(&[&line[..END_BYTES], &line[line.len() - END_BYTES..]].concat()))
}

/// Makes the request that stands for an oversized one, with the id that its two ends show.
fn stand_in_for(ends: &[u8]) -> Vec<u8> {
    let id_at_start = bytes_regex!(r#"^[^{]*\{[^{]*"id"\s*:\s*(-?\d+|"[\w .:-]*")"#);
    let id_at_end = bytes_regex!(r#""id"\s*:\s*(-?\d+|"[\w .:-]*")[^{}]*\}\s*$"#);
    let id = match id_at_start.captures(ends).or_else(|| id_at_end.captures(ends)) {
        Some(found) => format!(r#""id":{},"#, String::from_utf8_lossy(&found[1])),
        None => String::new(),
    };
    format!("{{\"jsonrpc\":\"2.0\",{id}\"method\":\"{OVERSIZED}\"}}\n").into()
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.line.position() >= self.line.get_ref().len() as u64 {
            match ready!(self.lines.poll_recv(cx)) {
                Some(line) => self.line = Cursor::new(line),
                None => self.ended.cancel(),
            }
        }
        Pin::new(&mut self.line).poll_read(cx, buffer)
    }
}
