//! Catching the console's control events.

use std::io;

use tokio::signal::windows::{self, CtrlBreak, CtrlC, CtrlClose};

use crate::base::platform::Signal;

/// While this lives, none of them ends the process at once. It must be made within a runtime.
pub struct Signals {
    interrupt: CtrlC,
    stop: CtrlBreak,
    /// Windows ends the process a few seconds after this.
    close: CtrlClose,
}

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self {
            interrupt: windows::ctrl_c()?,
            stop: windows::ctrl_break()?,
            close: windows::ctrl_close()?,
        })
    }

    pub fn catch_all() -> io::Result<Self> {
        Self::catch()
    }

    pub async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.interrupt.recv() => Signal::Interrupt,
            _ = self.stop.recv() => Signal::Terminate,
            _ = self.close.recv() => Signal::Terminate,
        }
    }
}
