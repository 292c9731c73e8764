//! Starting processes so that all which they start can be measured and ended.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitCode};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Signal, WaitOptions, kill_process, kill_process_group};

use super::flavour;
pub use super::flavour::CAN_LIMIT_CORES;
use crate::base::platform::{Exit, Sample};

/// Between asking processes to end and killing them.
const GRACE: Duration = Duration::from_secs(2);
const LOOK_AGAIN: Duration = Duration::from_millis(20);
/// Chromium reads commands from descriptor 3 and answers on 4.
const WITH_PIPES: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null"#;

/// Runs the program's own work.
pub fn run_main(main: fn() -> ExitCode) -> ExitCode {
    main()
}

/// Starts this binary again in another role, under which it is also listed.
pub fn helper(role: &str) -> io::Result<Command> {
    let mut command = Command::new(flavour::own_binary()?);
    command.arg0(role);
    Ok(command)
}

pub fn is_helper(role: &str) -> bool {
    std::env::args_os().next().is_some_and(|name| name == role)
}

/// Without a terminal, Ctrl-C does not reach a helper, and what it starts cannot draw there.
pub fn leave_terminal() -> io::Result<()> {
    Ok(process::setsid().map(drop)?)
}

/// A command and all that it starts. A process has one tree, and no other children.
pub struct Tree {
    leader: Pid,
    /// Is closed when this process has no child left.
    reaping: Receiver<()>,
}

impl Tree {
    pub fn start(
        mut command: Command,
        cores: Option<usize>,
        on_exit: impl Fn(Exit) + Send + 'static,
    ) -> io::Result<Self> {
        flavour::confine(cores)?;
        let leader = Pid::from_child(&command.process_group(0).spawn()?);
        let (reaper, reaping) = mpsc::channel();
        std::thread::spawn(move || {
            reap(leader, on_exit);
            drop(reaper);
        });
        Ok(Self { leader, reaping })
    }

    pub fn leader(&self) -> u32 {
        self.leader.as_raw_nonzero().get().unsigned_abs()
    }

    pub fn sample(&mut self) -> Sample {
        flavour::sample()
    }

    /// Unless it is urgent, the processes are asked first. Returns the processor time of all.
    pub fn end(self, is_urgent: bool) -> Option<Duration> {
        let mut has_ended = self.ends_within(Duration::from_millis(2));
        if !has_ended && !is_urgent {
            self.signal_all(Signal::TERM);
            has_ended = self.ends_within(GRACE);
        }
        // A process may fork while it is being listed. One that cannot be killed must not hold us.
        let deadline = Instant::now() + GRACE;
        while !has_ended && Instant::now() < deadline {
            self.signal_all(Signal::KILL);
            has_ended = self.ends_within(LOOK_AGAIN);
        }
        flavour::reaped_cpu_time()
    }

    fn ends_within(&self, time: Duration) -> bool {
        let deadline = Instant::now() + time;
        if self.reaping.recv_timeout(time) == Err(mpsc::RecvTimeoutError::Timeout) {
            return false;
        }
        while flavour::has_orphans() {
            if Instant::now() >= deadline {
                return false;
            }
            std::thread::sleep(LOOK_AGAIN);
        }
        true
    }

    /// A signal fails only for what has already gone.
    fn signal_all(&self, signal: Signal) {
        let _ = kill_process_group(self.leader, signal);
        let is_stray = |&pid: &Pid| process::getpgid(Some(pid)) != Ok(self.leader);
        for stray in flavour::descendant_ids().into_iter().filter(is_stray) {
            let _ = kill_process(stray, signal);
        }
    }
}

fn reap(leader: Pid, on_exit: impl Fn(Exit)) {
    loop {
        match process::wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == leader => {
                let code = status.exit_status().map(Exit::Code);
                let exit = code.or(status.terminating_signal().map(Exit::Signal));
                on_exit(exit.unwrap_or(Exit::Unknown));
            }
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(_) => return,
        }
    }
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}

/// Ends what can still be reached of a tree whose helper was killed.
pub fn kill_abandoned(leader: u32) {
    let _ = pid(leader).map(|leader| kill_process_group(leader, Signal::KILL));
}

/// Passes a request to end on to a child that shares this terminal.
pub fn pass_on_termination(child: u32) {
    // It may have ended by itself just now.
    let _ = pid(child).map(|child| kill_process(child, Signal::TERM));
}

/// Starts a browser so that the command's stdin and stdout are its DevTools pipes.
pub fn browser(program: &str, args: &[String], dir: &Path) -> io::Result<Command> {
    let mut command = Command::new("sh");
    command.args(["-c", WITH_PIPES, program, "--remote-debugging-pipe"]);
    command.args(args).current_dir(dir).process_group(0);
    Ok(command)
}

/// Ends all the processes of a [`browser`].
pub fn kill_browser(browser: &mut Child) {
    let _ = kill_process_group(Pid::from_child(browser), Signal::KILL);
}
