//! Catching signals.

use std::io;

use tokio::signal::unix::{self, SignalKind, signal};

use crate::base::platform::Signal;

/// While this lives, none of them ends the process. It must be made within a runtime.
pub struct Signals {
    interrupt: unix::Signal,
    terminate: unix::Signal,
    hang_up: unix::Signal,
    suspend: Option<unix::Signal>,
}

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hang_up: signal(SignalKind::hangup())?,
            suspend: None,
        })
    }

    /// Also catches the request to suspend.
    pub fn catch_all() -> io::Result<Self> {
        let suspend = signal(SignalKind::from_raw(rustix::process::Signal::TSTP.as_raw()))?;
        Ok(Self { suspend: Some(suspend), ..Self::catch()? })
    }

    pub async fn next(&mut self) -> Signal {
        let suspension = async { self.suspend.as_mut()?.recv().await };
        tokio::select! {
            _ = self.interrupt.recv() => Signal::Interrupt,
            _ = self.terminate.recv() => Signal::Terminate,
            _ = self.hang_up.recv() => Signal::Terminate,
            Some(()) = suspension => Signal::Suspend,
        }
    }
}
