//! Draws on the console, also on one that shows escape sequences as text, as Wine's does.

use std::io::{self, Write};
use std::sync::LazyLock;

use anstream::WinconStream;
use crossterm::terminal::{Clear, ClearType};
use crossterm::{Command, cursor};
use lazy_regex::regex;

/// Such a console claims to take sequences, so the proof is that one leaves the cursor where it is.
static OBEYS_SEQUENCES: LazyLock<bool> = LazyLock::new(|| {
    let probe = || {
        let before = cursor::position()?;
        io::stdout().write_all(b"\x1b[0m")?;
        io::stdout().flush()?;
        io::Result::Ok(cursor::position()? == before)
    };
    crossterm::ansi_support::supports_ansi() && probe().unwrap_or(true)
});

/// Nothing shows until it is flushed.
pub fn screen() -> impl Write {
    Screen { frame: Vec::new() }
}

struct Screen {
    frame: Vec<u8>,
}

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.frame.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let frame = std::mem::take(&mut self.frame);
        if !*OBEYS_SEQUENCES {
            return draw_by_calls(&String::from_utf8_lossy(&frame));
        }
        io::stdout().write_all(&frame)?;
        io::stdout().flush()
    }
}

/// Moves and clears through the console's functions. The stream does so for colours, and drops
/// every other sequence.
fn draw_by_calls(frame: &str) -> io::Result<()> {
    let mut console = WinconStream::new(io::stdout());
    let mut print = |text: &str| console.write_all(text.as_bytes()).and_then(|()| console.flush());
    let mut printed = 0;
    for command in regex!(r"\x1b\[(?:(\d+);(\d+)H|2J|\?1049[hl])").captures_iter(frame) {
        let whole = command.get_match();
        print(&frame[printed..whole.start()])?;
        printed = whole.end();

        let from_zero = |group| command.get(group)?.as_str().parse::<u16>().ok()?.checked_sub(1);
        match from_zero(2).zip(from_zero(1)) {
            Some((column, row)) => cursor::MoveTo(column, row).execute_winapi()?,
            None => Clear(ClearType::All).execute_winapi()?,
        }
    }
    print(&frame[printed..])
}
