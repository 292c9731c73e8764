//! macOS: processes as `libproc` lists them, and the habits of its desktop.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use rustix::process::Pid;
use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::base::platform::Sample;
use crate::base::text;

/// macOS takes hints on which threads belong together, and binds none to a core.
pub const CAN_LIMIT_CORES: bool = false;
/// The flag `MNT_LOCAL` of statfs(2).
const LOCAL_FILE_SYSTEM: u32 = 0x1000;
const BROWSERS: [&str; 3] = ["Google Chrome", "Microsoft Edge", "Chromium"];

fn all_processes() -> Option<System> {
    let mut system = System::new().ok()?;
    let figures = ProcessRefreshKind::nothing().with_cpu().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, figures);
    Some(system)
}

/// Orphans go to launchd, and are known by their session, which this process leads.
fn descendants(system: &System) -> impl Iterator<Item = &Process> {
    let me = sysinfo::Pid::from_u32(std::process::id());
    let is_mine = move |process: &&Process| {
        let lineage =
            std::iter::successors(Some(*process), |below| system.process(below.parent()?));
        // A list that was read while ids were reused could hold a circle.
        let mut lineage = lineage.take(system.processes().len());
        process.pid() != me && lineage.any(|above| above.session_id() == Some(me))
    };
    system.processes().values().filter(is_mine)
}

pub fn descendant_ids() -> Vec<Pid> {
    let id = |process: &Process| Pid::from_raw(process.pid().as_u32().try_into().ok()?);
    all_processes().iter().flat_map(descendants).filter_map(id).collect()
}

pub fn has_orphans() -> bool {
    !descendant_ids().is_empty()
}

/// The processor time of the descendants that have ended and were waited for.
pub fn reaped_cpu_time() -> Option<Duration> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).ok()?;
    let micros = (usage.user_time() + usage.system_time()).num_microseconds();
    Some(Duration::from_micros(micros.try_into().ok()?))
}

/// The time of a process that has ended counts again only when the command has ended too.
pub fn sample() -> Sample {
    let Some(system) = all_processes() else { return Sample { cpu: None, memory: None } };
    let millis = descendants(&system).map(Process::accumulated_cpu_time).sum();
    let memory: u64 = descendants(&system).map(Process::memory).sum();
    Sample {
        cpu: reaped_cpu_time().map(|reaped| reaped + Duration::from_millis(millis)),
        memory: (memory > 0).then_some(memory),
    }
}

pub fn confine(_cores: Option<usize>) -> io::Result<()> {
    Ok(())
}

pub fn own_binary() -> io::Result<PathBuf> {
    std::env::current_exe()
}

/// SQLite's locks and shared memory do not hold there. `None` where that cannot be told.
pub fn is_on_network(folder: &Path) -> Option<bool> {
    Some(rustix::fs::statfs(folder).ok()?.f_flags & LOCAL_FILE_SYSTEM == 0)
}

pub fn system_name() -> Option<String> {
    System::long_os_version().ok()
}

pub fn opener() -> Option<&'static str> {
    Some("open")
}

/// The Screenshot app saves to the desktop, unless another place was chosen in its options.
pub fn screenshot_folders() -> Vec<PathBuf> {
    let asked =
        Command::new("defaults").args(["read", "com.apple.screencapture", "location"]).output();
    let chosen =
        asked.ok().and_then(|asked| text::non_blank(String::from_utf8_lossy(&asked.stdout)));
    let folder = chosen.unwrap_or("~/Desktop".into());
    vec![folder.into(), "~/Pictures/Screenshots".into()]
}

/// The names or paths to try, the preferred one first.
pub fn browsers() -> Vec<String> {
    let own = std::env::home_dir().map(|home| home.join("Applications"));
    let folders = Vec::from_iter([PathBuf::from("/Applications")].into_iter().chain(own));
    let places = |name| {
        let in_folder = move |folder: &PathBuf| {
            format!("{}/{name}.app/Contents/MacOS/{name}", folder.display())
        };
        folders.iter().map(in_folder)
    };
    BROWSERS.into_iter().flat_map(places).chain(["chromium".into()]).collect()
}
