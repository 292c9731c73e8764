//! Putting off Ctrl-C while files are half changed.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

static ENDS_AT_ONCE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));
/// The number of the signal that has arrived, or 0.
static ARRIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Makes [`defer`] take effect. It is for commands that do not handle signals themselves.
pub fn allow_deferring() {
    for signal in [SIGINT, SIGTERM] {
        // If this fails, Ctrl-C acts like a kill, which the next start cleans up after.
        let _ = flag::register_conditional_default(signal, ENDS_AT_ONCE.clone())
            .and_then(|_| flag::register_usize(signal, ARRIVED.clone(), signal as usize));
    }
}

/// Whether a signal is waiting to end the process.
pub fn is_pending() -> bool {
    ARRIVED.load(SeqCst) != 0
}

/// A signal that arrives meanwhile ends the process when this is dropped.
pub struct Deferral {
    is_outermost: bool,
}

pub fn defer() -> Deferral {
    Deferral { is_outermost: ENDS_AT_ONCE.swap(false, SeqCst) }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        if !self.is_outermost {
            return;
        }
        ENDS_AT_ONCE.store(true, SeqCst);
        if is_pending() {
            let _ = low_level::emulate_default_handler(ARRIVED.load(SeqCst) as i32);
        }
    }
}
