//! Starting processes so that all which they start can be measured and ended.
//!
//! A helper puts itself into a job object before it starts anything, so no process is ever outside.
//! Only the helper holds that object, and Windows ends all in it when the helper has gone.

use std::io;
use std::mem::ManuallyDrop;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};
use win32job::{ExtendedLimitInfo, Job, utils};

use crate::base::platform::{Exit, Sample, some_cores};

pub const CAN_LIMIT_CORES: bool = true;
/// A process cannot be given another name here, so this variable tells a helper its role.
const ROLE: &str = "TESTDECK_HELPER";
const PYTHON_ENCODING: &str = "PYTHONIOENCODING";
const BROWSER_HELPER: &str = "testdeck-browser";
/// `CREATE_NO_WINDOW`: the process gets a console of its own, which is not shown.
const OWN_CONSOLE: u32 = 0x0800_0000;
/// As much as the other systems give a main thread. Windows gives an eighth.
const MAIN_STACK_BYTES: usize = 8 << 20;
/// A process that cannot be killed holds the helper no longer than this.
const KILLING_TIME: Duration = Duration::from_secs(2);
const LOOK_AGAIN: Duration = Duration::from_millis(10);

/// Runs the program's own work, unless this process is the helper of a [`browser`].
pub fn run_main(main: fn() -> ExitCode) -> ExitCode {
    if is_helper(BROWSER_HELPER) {
        return if keep_browser().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    }
    let thread = std::thread::Builder::new().name("main".into()).stack_size(MAIN_STACK_BYTES);
    match thread.spawn(main) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => main(),
    }
}

/// Starts this binary again in another role. Ctrl-C does not reach it or what it starts, and they
/// cannot draw on this console.
pub fn helper(role: &str) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.env(ROLE, role).creation_flags(OWN_CONSOLE);
    Ok(command)
}

pub fn is_helper(role: &str) -> bool {
    std::env::var_os(ROLE).is_some_and(|own| own == role)
}

/// A helper was never on its owner's console.
pub fn leave_terminal() -> io::Result<()> {
    Ok(())
}

/// From now on, what this process starts ends with it. Dropping the job would end this process too.
pub(super) fn enclose(cores: Option<usize>) -> io::Result<ManuallyDrop<Job>> {
    let mut limits = ExtendedLimitInfo::new();
    limits.limit_kill_on_job_close();
    if let Some(cores) = cores {
        let (mask, _) = utils::get_process_affinity_mask(utils::get_current_process())?;
        let allowed =
            Vec::from_iter((0..usize::BITS as usize).filter(|core| mask >> core & 1 == 1));
        limits.limit_affinity(some_cores(&allowed, cores).map(|core| 1 << core).sum());
    }
    let job = ManuallyDrop::new(Job::create_with_limit_info(&limits)?);
    job.assign_current_process()?;
    Ok(job)
}

/// A command and all that it starts. A process has one tree, and no other children.
pub struct Tree {
    leader: u32,
    job: ManuallyDrop<Job>,
    /// This holds the command without this process, so dropping it ends the others alone.
    inner_job: Option<Job>,
    system: System,
}

impl Tree {
    pub fn start(
        mut command: Command,
        cores: Option<usize>,
        on_exit: impl Fn(Exit) + Send + 'static,
    ) -> io::Result<Self> {
        let system = System::new().map_err(io::Error::other)?;
        let job = enclose(cores)?;
        let inner_job =
            Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        // Python would print to a pipe in the system's old code page, and output is read as UTF-8.
        if std::env::var_os(PYTHON_ENCODING).is_none() {
            command.env(PYTHON_ENCODING, "utf-8");
        }
        let mut child = command.env_remove(ROLE).spawn()?;
        // It may have ended already. What it has started before this is still in the outer job.
        let _ = inner_job.assign_process(child.as_raw_handle().addr().cast_signed());
        let leader = child.id();
        std::thread::spawn(move || {
            let code = child.wait().ok().and_then(|status| status.code());
            on_exit(code.map_or(Exit::Unknown, Exit::Code));
        });
        Ok(Self { leader, job, inner_job: Some(inner_job), system })
    }

    pub fn leader(&self) -> u32 {
        self.leader
    }

    /// Lists the job's processes anew. Returns those besides this one.
    fn others(&mut self) -> Vec<&Process> {
        let ids = self.job.query_process_id_list().unwrap_or_default();
        let ids = Vec::from_iter(ids.into_iter().map(Pid::from));
        let figures = ProcessRefreshKind::nothing().with_cpu().with_memory();
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&ids), true, figures);
        let others = ids.into_iter().filter(|id| id.as_u32() != std::process::id());
        others.filter_map(|id| self.system.process(id)).collect()
    }

    /// The job counts the processes that have ended, and this one too. Wine counts nothing.
    fn cpu_time(&self) -> Option<Duration> {
        let account = self.job.query_basic_and_io_accounting_info().ok()?;
        let own = self.system.process(Pid::from_u32(std::process::id()))?.accumulated_cpu_time();
        let total = account.total_user_time + account.total_kernel_time;
        (!total.is_zero()).then(|| total.saturating_sub(Duration::from_millis(own)))
    }

    pub fn sample(&mut self) -> Sample {
        let memory: u64 = self.others().into_iter().map(Process::memory).sum();
        Sample { cpu: self.cpu_time(), memory: (memory > 0).then_some(memory) }
    }

    /// Windows has no way to ask every process first. Returns the processor time of all.
    pub fn end(mut self, _is_urgent: bool) -> Option<Duration> {
        // They would end with this process, but their files must be free when the job is over.
        self.inner_job = None;
        let deadline = Instant::now() + KILLING_TIME;
        while !self.others().is_empty() && Instant::now() < deadline {
            std::thread::sleep(LOOK_AGAIN);
        }
        self.cpu_time()
    }
}

/// A tree has ended with its helper.
pub fn kill_abandoned(_leader: u32) {}

/// The console has told a child that shares it already.
pub fn pass_on_termination(_child: u32) {}

/// Starts a browser so that the command's stdin and stdout are its DevTools pipes.
pub fn browser(program: &str, args: &[String], dir: &Path) -> io::Result<Command> {
    let mut command = helper(BROWSER_HELPER)?;
    command.arg(program).args(args).current_dir(dir);
    Ok(command)
}

/// The browser inherits the helper's standard handles, which keep their numbers in a child.
fn keep_browser() -> io::Result<()> {
    let _job = enclose(None)?;
    let mut words = std::env::args_os().skip(1);
    let program = words.next().unwrap_or_default();
    let commands = io::stdin().as_raw_handle().addr();
    let answers = io::stdout().as_raw_handle().addr();

    let mut command = Command::new(program);
    command.args(words).arg("--remote-debugging-pipe");
    command.arg(format!("--remote-debugging-io-pipes={commands},{answers}"));
    command.env_remove(ROLE).stdin(Stdio::null()).stdout(Stdio::null()).status().map(drop)
}

/// Ends all the processes of a [`browser`].
pub fn kill_browser(browser: &mut Child) {
    let _ = browser.kill();
}
