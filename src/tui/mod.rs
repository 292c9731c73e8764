//! The tester's door. One loop takes every message, updates the state, then draws once.

mod action;
mod app;
pub mod import_flags;
mod keymap;
mod outside;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod view;
mod worker;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc::{self, UnboundedReceiver};

use self::app::{App, Effect};
use self::keymap::Keymap;
use self::terminal::Terminal;
use self::theme::Theme;
use self::worker::Message;
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::project::Project;
use crate::manual::cases;
use crate::mcp;
use crate::setup::recovery;
use crate::setup::second_copy::Pace;

/// A flood of messages still lets a frame through.
const MESSAGES_PER_FRAME: usize = 512;

/// Opens the console, and returns when the tester leaves it.
pub fn run(project: Project) -> Result<()> {
    if !io::stdout().is_terminal() || !io::stdin().is_terminal() {
        refuse!(InvalidParams, "the console needs a terminal; see `testdeck --help` for commands");
    }
    let (keys, theme) = (Keymap::load()?, Theme::load(project.user_settings())?);
    let opened = recovery::open(project, Pace::Console)?;
    let ws = opened.ws.clone();
    let (sender, messages) = mpsc::unbounded_channel();
    let changes = ws.store().changes();
    let mut app = App::new(ws.clone(), keys, theme, sender.clone());
    app.warn_later(opened.check());

    let files = sender.clone();
    let watch = cases::watch(&ws, move || drop(files.send(Message::FilesChanged)));
    let _watch = watch.inspect_err(|error| app.warn(&error.message));
    let server = ws.project().settings().mcp.http.then(|| mcp::serve_http(ws.clone()));
    match &server {
        Some(Ok(server)) => app.http_url = Some(server.url()),
        Some(Err(error)) => app.warn(&error.message),
        None => {}
    }

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.and_then(|runtime| {
        runtime.block_on(async {
            let signals = Signals::catch()?;
            let terminal = Terminal::open(sender)?;
            EventLoop { app: &mut app, terminal, messages, changes, signals }.run().await
        })
    });
    crate::services::jobs::end_own(&ws);
    // The second copy catches up before the process ends.
    opened.check()();
    outcome.map_err(|cause| Code::IoError.error(format!("the terminal failed: {cause}")))?;
    app.unseen_refusal().map_or(Ok(()), Err)
}

struct Signals {
    terminate: Signal,
    hang_up: Signal,
    interrupt: Signal,
    suspend: Signal,
}

impl Signals {
    fn catch() -> io::Result<Self> {
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            hang_up: signal(SignalKind::hangup())?,
            interrupt: signal(SignalKind::interrupt())?,
            suspend: signal(SignalKind::from_raw(rustix::process::Signal::TSTP.as_raw()))?,
        })
    }
}

struct EventLoop<'a> {
    app: &'a mut App,
    terminal: Terminal,
    messages: UnboundedReceiver<Message>,
    changes: tokio::sync::watch::Receiver<()>,
    signals: Signals,
}

impl EventLoop<'_> {
    async fn run(mut self) -> io::Result<()> {
        loop {
            self.app.settle();
            if std::mem::take(&mut self.app.needs_draw) && self.draw().is_err() {
                self.app.shut_down();
            }
            match self.app.due_effect() {
                Some(Effect::Quit) => return Ok(()),
                Some(effect) => self.carry_out(effect).await?,
                None => self.wait().await,
            }
        }
    }

    fn draw(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.app.was_resized) {
            self.terminal.forget_contents()?;
        }
        self.terminal.draw(|frame| view::draw(frame, self.app))
    }

    async fn wait(&mut self) {
        let (app, signals) = (&mut *self.app, &mut self.signals);
        let tick = app.next_tick();
        tokio::select! {
            Some(message) = self.messages.recv() => app.handle(message),
            Ok(()) = self.changes.changed() => app.handle(Message::StoreChanged),
            _ = signals.terminate.recv() => app.shut_down(),
            _ = signals.hang_up.recv() => app.shut_down(),
            _ = signals.interrupt.recv() => app.shut_down(),
            _ = signals.suspend.recv() => app.request(Effect::Suspend),
            () = tokio::time::sleep(tick.unwrap_or(Duration::ZERO)), if tick.is_some() => app.tick(),
        }
        for message in std::iter::from_fn(|| self.messages.try_recv().ok()).take(MESSAGES_PER_FRAME)
        {
            app.handle(message);
        }
    }

    async fn carry_out(&mut self, effect: Effect) -> io::Result<()> {
        match effect {
            Effect::Quit => {}
            Effect::Redraw => self.terminal.forget_contents()?,
            Effect::Copy(text) => self.terminal.copy(&text)?,
            Effect::Suspend => {
                self.terminal.lend();
                self.app.ws.store().at_rest(outside::stop);
                self.terminal.reclaim()?;
            }
            Effect::Edit(file) => self.lend_to_editor(&file, None).await?,
            Effect::EditAt(file, line) => self.lend_to_editor(&file, Some(line)).await?,
        }
        self.app.carry_on();
        Ok(())
    }

    async fn lend_to_editor(&mut self, file: &Path, line: Option<u32>) -> io::Result<()> {
        self.terminal.lend();
        let edited = self.edit(file, line).await;
        self.terminal.reclaim()?;
        edited.unwrap_or_else(|error| self.app.refuse(&error));
        Ok(())
    }

    async fn edit(&mut self, file: &Path, line: Option<u32>) -> Result<()> {
        let mut command = outside::editor(file.as_os_str(), line)?;
        let program = command.get_program().display().to_string();
        let mut editor = tokio::task::spawn_blocking(move || command.status());
        let status = loop {
            tokio::select! {
                status = &mut editor => break status.map_err(Error::internal)?,
                // Both are meant for the editor, which shares the console's process group.
                _ = self.signals.interrupt.recv() => {}
                _ = self.signals.suspend.recv() => self.app.ws.store().at_rest(outside::stop),
            }
        };
        match status {
            Ok(_) => Ok(()),
            Err(cause) => refuse!(IoError, "cannot start `{program}`: {cause}; set $EDITOR"),
        }
    }
}
