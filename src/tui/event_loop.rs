//! The one loop, which takes every message, lets the state settle, and then draws once.

use std::io;
use std::path::Path;
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use super::app::App;
use super::context::Effect;
use super::outside;
use super::terminal::Terminal;
use super::worker::Message;
use crate::base::error::{Error, Result, refuse};
use crate::base::platform::signals::Signals;
use crate::base::platform::{Signal, console};

/// A flood of messages still lets a frame through.
const MESSAGES_PER_FRAME: usize = 512;

/// Takes the terminal, and returns when the tester quits.
pub fn run(
    app: &mut App,
    sender: UnboundedSender<Message>,
    messages: UnboundedReceiver<Message>,
    changes: tokio::sync::watch::Receiver<()>,
) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let signals = Signals::catch_all()?;
        let terminal = Terminal::open(sender)?;
        EventLoop { app, terminal, messages, changes, signals }.run().await
    })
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
            if std::mem::take(&mut self.app.cx.needs_draw) && self.draw().is_err() {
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
        self.terminal.draw(|frame| self.app.draw(frame))?;
        let Some(graphics) = self.app.cx.graphics else { return Ok(()) };
        let wanted = self.app.picture().map(|(area, hash, _)| (area, hash));
        if self.terminal.picture != wanted && self.terminal.picture.is_some() {
            self.terminal.forget_contents()?;
            self.terminal.draw(|frame| self.app.draw(frame))?;
        }
        match self.app.picture() {
            Some(picture) if self.terminal.picture != wanted => {
                self.terminal.show_picture(graphics, picture)
            }
            _ => Ok(()),
        }
    }

    async fn wait(&mut self) {
        let app = &mut *self.app;
        let signals = &mut self.signals;
        let tick = app.next_tick();
        tokio::select! {
            Some(message) = self.messages.recv() => app.handle(message),
            Ok(()) = self.changes.changed() => app.handle(Message::StoreChanged),
            signal = signals.next() => match signal {
                Signal::Interrupt | Signal::Terminate => app.shut_down(),
                Signal::Suspend => app.request(Effect::Suspend),
            },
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
                self.app.cx.ws.at_rest(console::suspend);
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
        if let Err(error) = edited {
            self.app.cx.refuse(&error);
        }
        Ok(())
    }

    async fn edit(&mut self, file: &Path, line: Option<u32>) -> Result<()> {
        let mut command = outside::editor(file.as_os_str(), line)?;
        let program = command.get_program().display().to_string();
        let mut editor = tokio::task::spawn_blocking(move || command.status());
        let status = loop {
            tokio::select! {
                status = &mut editor => break status.map_err(Error::internal)?,
                signal = self.signals.next() => match signal {
                    // These two are meant for the editor, which shares the terminal.
                    Signal::Interrupt => {}
                    Signal::Suspend => self.app.cx.ws.at_rest(console::suspend),
                    Signal::Terminate => self.app.shut_down(),
                },
            }
        };
        match status {
            Ok(_) => Ok(()),
            Err(cause) => refuse!(IoError, "cannot start `{program}`: {cause}; set $EDITOR"),
        }
    }
}
