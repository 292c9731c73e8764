//! The real binary in a pseudo-terminal, and what its screen shows.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use super::project::Project;

/// Only reached by a test that fails.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Display {
    parser: vt100::Parser,
    pub output: Vec<u8>,
}

impl Display {
    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    pub fn text(&self) -> String {
        self.screen().rows(0, u16::MAX).collect::<Vec<_>>().join("\n")
    }

    pub fn frames(&self) -> usize {
        self.output.windows(8).filter(|bytes| bytes == b"\x1b[?2026h").count()
    }

    fn is_mid_frame(&self) -> bool {
        let mark = self.output.windows(8).rev().find(|bytes| bytes.starts_with(b"\x1b[?2026"));
        mark.is_some_and(|mark| mark.ends_with(b"h"))
    }
}

pub struct Console {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    display: Arc<(Mutex<Display>, Condvar)>,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

fn cells(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count.max(2)).unwrap()
}

fn spawn(
    project: &Project,
    arguments: &[&str],
    variables: &[(&str, &str)],
) -> (Box<dyn MasterPty + Send>, Box<dyn Child + Send + Sync>) {
    let pty = native_pty_system().openpty(size(100, 30)).unwrap();
    let mut command =
        CommandBuilder::from_argv(project.program().into_iter().map(Into::into).collect());
    command.args(arguments);
    command.cwd(project.root());
    for name in ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER", "VISUAL", "NO_COLOR"] {
        command.env_remove(name);
    }
    project.environment().iter().for_each(|(name, value)| command.env(name, value));
    variables.iter().for_each(|(name, value)| command.env(name, value));
    (pty.master, pty.slave.spawn_command(command).unwrap())
}

impl Console {
    /// Returns once it has drawn a screen and serves MCP.
    pub fn open(project: &Project) -> Self {
        Self::open_with(project, &[], &[])
    }

    /// Closes the terminal once the keys have shown their effect. Returns whether it ended well.
    pub fn hang_up_on(project: &Project, keys: &str, effect: &str) -> bool {
        let (master, mut child) = spawn(project, &[], &[]);
        let mut reader = master.try_clone_reader().unwrap();
        let mut keyboard = master.take_writer().unwrap();
        let mut parser = vt100::Parser::new(cells(30), cells(100), 0);
        let mut bytes = [0; 4096];
        for (shown, then) in [("╭", keys), (effect, "")] {
            while !parser.screen().contents().contains(shown) {
                let count = reader.read(&mut bytes).unwrap();
                assert!(count > 0, "it ended early");
                parser.process(&bytes[..count]);
            }
            keyboard.write_all(then.as_bytes()).unwrap();
        }
        drop((reader, keyboard, master));
        let ended = (0..PATIENCE.as_millis() / 10).find_map(|_| {
            std::thread::sleep(Duration::from_millis(10));
            child.try_wait().unwrap()
        });
        ended.is_some_and(|status| status.success())
    }

    pub fn open_with(project: &Project, arguments: &[&str], variables: &[(&str, &str)]) -> Self {
        let (master, child) = spawn(project, arguments, variables);

        let display =
            Display { parser: vt100::Parser::new(cells(30), cells(100), 0), output: Vec::new() };
        let display = Arc::new((Mutex::new(display), Condvar::new()));
        let shared = display.clone();
        let mut reader = master.try_clone_reader().unwrap();
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 14];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                let mut display = shared.0.lock().unwrap();
                display.parser.process(&bytes[..count]);
                display.output.extend(&bytes[..count]);
                shared.1.notify_all();
            }
        });
        let keyboard = master.take_writer().unwrap();
        let console = Self { child, master, keyboard, display };
        console.wait_for("╭");
        console
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// The first value that a whole frame gives.
    #[track_caller]
    pub fn wait<T>(&self, what: &str, look: impl Fn(&Display) -> Option<T>) -> T {
        let mut found = None;
        let is_missing = |display: &mut Display| {
            found = Some(&*display).filter(|display| !display.is_mid_frame()).and_then(&look);
            found.is_none()
        };
        let (lock, changed) = &*self.display;
        let text = changed
            .wait_timeout_while(lock.lock().unwrap(), PATIENCE, is_missing)
            .unwrap()
            .0
            .text();
        assert!(found.is_some(), "never saw {what} in\n{text}");
        found.unwrap()
    }

    /// Returns the screen that shows it.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait(text, |display| Some(display.text()).filter(|screen| screen.contains(text)))
    }

    pub fn resize(&self, cols: u16, rows: u16) {
        self.display.0.lock().unwrap().parser.screen_mut().set_size(cells(rows), cells(cols));
        self.master.resize(size(cols, rows)).unwrap();
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.process_id().unwrap() as i32).unwrap()
    }

    pub fn wait_until_stopped(&self) {
        assert!(waitpid(Some(self.pid()), WaitOptions::UNTRACED).unwrap().unwrap().1.stopped());
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// Waits until the screen and the keyboard are as a shell expects them.
    #[track_caller]
    pub fn wait_until_restored(&self) {
        self.wait("the terminal restored", |display| {
            let screen = display.screen();
            let has_mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
            let is_taken =
                screen.alternate_screen() || screen.hide_cursor() || screen.bracketed_paste();
            (!is_taken && !has_mouse).then_some(())
        });
    }

    pub fn echoes(&self) -> bool {
        format!("{:?}", self.master.get_termios().unwrap().local_flags).contains("ICANON")
    }

    pub fn exit_code(&mut self) -> u32 {
        self.child.wait().unwrap().exit_code()
    }

    pub fn quit(mut self) {
        self.press("\x03");
        assert_eq!(self.exit_code(), 0);
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal(Signal::KILL);
            self.child.wait().unwrap();
        }
    }
}
