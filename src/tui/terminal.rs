//! Taking the terminal, reading its keys, and always giving it back.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, Thread};

use crossterm::clipboard::CopyToClipboard;
use crossterm::{cursor, event, execute, queue, style, terminal};
use image::RgbImage;
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Rect;
use tokio::sync::mpsc::UnboundedSender;

use super::graphics::Graphics;
use super::worker::Message;
use crate::base::hash::ContentHash;
use crate::base::log;
use crate::base::platform::console;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

fn take() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    IS_TAKEN.store(true, Ordering::SeqCst);
    console::mark_pastes(true)?;
    let mut screen = console::screen();
    execute!(screen, terminal::EnterAlternateScreen, event::EnableMouseCapture, cursor::Hide,)
}

/// A terminal that has hung up takes no commands, and needs none.
fn give_back() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let _ = console::mark_pastes(false);
        let mut screen = console::screen();
        let _ = execute!(
            screen,
            terminal::EndSynchronizedUpdate,
            event::DisableMouseCapture,
            terminal::LeaveAlternateScreen,
            cursor::Show,
        );
        let _ = terminal::disable_raw_mode();
    }
}

/// Other threads report their panics as errors, and must not write over the screen.
fn restore_before_a_panic_prints() {
    let owner = thread::current().id();
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if thread::current().id() == owner {
            give_back();
        }
        if IS_TAKEN.load(Ordering::SeqCst) {
            log::panic(panic);
        } else {
            print(panic);
        }
    }));
}

pub struct Terminal {
    /// It is never dropped: its destructor panics on a terminal that has hung up.
    screen: std::mem::ManuallyDrop<ratatui::Terminal<CrosstermBackend<Box<dyn Write>>>>,
    reader: Thread,
    /// The picture that is on screen in the terminal's own graphics.
    pub picture: Option<(Rect, ContentHash)>,
    erasure: &'static str,
    /// The reader holds this while it listens.
    listening: Arc<Mutex<()>>,
}

impl Terminal {
    pub fn open(messages: UnboundedSender<Message>) -> io::Result<Self> {
        let output: Box<dyn Write> = Box::new(console::screen());
        let screen = ratatui::Terminal::new(CrosstermBackend::new(output))?;
        restore_before_a_panic_prints();
        let listening = Arc::new(Mutex::new(()));
        let shared = listening.clone();
        let reader = thread::spawn(move || read_input(&shared, &messages)).thread().clone();
        let terminal = Self {
            screen: std::mem::ManuallyDrop::new(screen),
            reader,
            picture: None,
            erasure: "",
            listening,
        };
        take()?;
        terminal.reader.unpark();
        Ok(terminal)
    }

    pub fn draw(&mut self, render: impl FnOnce(&mut ratatui::Frame<'_>)) -> io::Result<()> {
        queue!(self.screen.backend_mut(), terminal::BeginSynchronizedUpdate)?;
        self.screen.draw(render)?;
        execute!(self.screen.backend_mut(), terminal::EndSynchronizedUpdate)
    }

    /// Leaves screen and keyboard to another program, until [`Self::reclaim`].
    pub fn lend(&mut self) {
        give_back();
        console::wake_reader();
        drop(self.listening.lock());
    }

    pub fn reclaim(&mut self) -> io::Result<()> {
        take()?;
        self.reader.unpark();
        self.forget_contents()
    }

    /// The next frame is drawn in full.
    pub fn forget_contents(&mut self) -> io::Result<()> {
        if self.picture.take().is_some() {
            queue!(self.screen.backend_mut(), style::Print(self.erasure))?;
        }
        let size = self.screen.size()?;
        self.screen.resize(size.into())
    }

    pub fn show_picture(
        &mut self,
        graphics: Graphics,
        (area, hash, image): (Rect, ContentHash, &RgbImage),
    ) -> io::Result<()> {
        self.picture = Some((area, hash));
        self.erasure = graphics.erasure();
        let sequence = graphics.sequence(image, area);
        execute!(self.screen.backend_mut(), cursor::MoveTo(area.x, area.y), style::Print(sequence))
    }

    /// Copies through the terminal, so that it also works over SSH.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(self.screen.backend_mut(), CopyToClipboard::to_clipboard_from(text))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

fn read_input(listening: &Mutex<()>, messages: &UnboundedSender<Message>) {
    let mut input = console::Input::default();
    while !messages.is_closed() {
        let turn = listening.lock().unwrap_or_else(PoisonError::into_inner);
        if !IS_TAKEN.load(Ordering::SeqCst) {
            drop(turn);
            thread::park();
            continue;
        }
        // Sending fails only once the console has closed.
        let Ok(events) = input.read() else {
            let _ = messages.send(Message::InputClosed);
            return;
        };
        for event in events {
            let _ = messages.send(Message::Input(event));
        }
    }
}

// Windows' pseudo-terminal draws anew what a program prints, so the sequences cannot be seen there.
#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    const IS_CHILD: &str = "TESTDECK_TEST_PANICS";

    /// Runs itself again in a pseudo-terminal, where it panics.
    #[test]
    fn a_panic_is_printed_on_a_restored_terminal() {
        if std::env::var_os(IS_CHILD).is_some() {
            let (sender, _messages) = tokio::sync::mpsc::unbounded_channel();
            let _terminal = super::Terminal::open(sender).unwrap();
            assert!(std::thread::spawn(|| panic!("in a worker")).join().is_err());
            panic!("on the loop");
        }
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["a_panic_is_printed_on_a_restored_terminal", "--nocapture"]);
        command.env(IS_CHILD, "1");
        let mut child = pty.slave.spawn_command(command).unwrap();
        drop(pty.slave);
        let mut output = String::new();
        pty.master.try_clone_reader().unwrap().read_to_string(&mut output).unwrap();
        assert!(!child.wait().unwrap().success());
        let (taken, restored) = output.split_once("\x1b[?1049l").unwrap();
        assert!(taken.contains("\x1b[?1049h") && !output.contains("in a worker"), "{output}");
        assert!(restored.contains("on the loop\r\n"), "{output}");
    }
}
