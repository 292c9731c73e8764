//! Linux: processes as `/proc` has them, and the habits of its desktops.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use rustix::process::{Pid, getpid};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use crate::base::platform::{Sample, some_cores};

pub const CAN_LIMIT_CORES: bool = true;
/// By their numbers: NFS, SMB, CIFS, SMB2, 9P (as on WSL's Windows drives), Ceph, AFS.
const REMOTE_FILE_SYSTEMS: [u32; 7] =
    [0x6969, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x0102_1997, 0x00c3_6400, 0x5346_414f];

struct Process {
    pid: Pid,
    parent: Option<Pid>,
    own_ticks: u64,
    /// Of the children that it has waited for.
    reaped_ticks: u64,
    resident_pages: u64,
}

fn read(pid: Pid) -> Option<Process> {
    let stat = fs::read(format!("/proc/{}/stat", pid.as_raw_nonzero())).ok()?;
    // The name before this may hold any byte. The numbers below are those of proc_pid_stat(5).
    let stat = String::from_utf8_lossy(&stat);
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
    Some(Process {
        pid,
        parent: Pid::from_raw(field(4)?.try_into().ok()?),
        own_ticks: field(14)? + field(15)?,
        reaped_ticks: field(16)? + field(17)?,
        resident_pages: field(24)?,
    })
}

fn descendants() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    let mut by_parent = HashMap::<_, Vec<_>>::new();
    for process in pids.filter_map(read) {
        by_parent.entry(process.parent).or_default().push(process);
    }
    let mut found = Vec::new();
    let mut parents = vec![getpid()];
    while let Some(parent) = parents.pop() {
        let children = by_parent.remove(&Some(parent)).unwrap_or_default();
        parents.extend(children.iter().map(|child| child.pid));
        found.extend(children);
    }
    found
}

pub fn descendant_ids() -> Vec<Pid> {
    descendants().into_iter().map(|process| process.pid).collect()
}

/// Orphans become this process's children, so with no child there is none.
pub fn has_orphans() -> bool {
    false
}

fn duration_of(ticks: u64) -> Duration {
    Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second())
}

/// The processor time of the descendants that have ended.
pub fn reaped_cpu_time() -> Option<Duration> {
    Some(duration_of(read(getpid())?.reaped_ticks))
}

pub fn sample() -> Sample {
    let living = descendants();
    let ticks = living.iter().map(|process| process.own_ticks + process.reaped_ticks).sum();
    let pages: u64 = living.iter().map(|process| process.resident_pages).sum();
    Sample {
        cpu: reaped_cpu_time().map(|reaped| reaped + duration_of(ticks)),
        memory: (pages > 0).then(|| pages * rustix::param::page_size() as u64),
    }
}

/// Adopts this process's orphans, and keeps it and its children to so many cores.
pub fn confine(cores: Option<usize>) -> io::Result<()> {
    // Orphans come here instead of to init, also those that left the process group.
    rustix::process::set_child_subreaper(Some(getpid()))?;
    if let Some(cores) = cores {
        let allowed = sched_getaffinity(None)?;
        let allowed = Vec::from_iter((0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core)));
        let mut chosen = CpuSet::new();
        some_cores(&allowed, cores).for_each(|core| chosen.set(core));
        sched_setaffinity(None, &chosen)?;
    }
    Ok(())
}

/// This also leads to a binary that an upgrade has replaced.
pub fn own_binary() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// SQLite's locks and shared memory do not hold there. `None` where that cannot be told.
pub fn is_on_network(folder: &Path) -> Option<bool> {
    Some(REMOTE_FILE_SYSTEMS.contains(&(rustix::fs::statfs(folder).ok()?.f_type as u32)))
}

/// As in `Debian GNU/Linux 13 (trixie)`.
pub fn system_name() -> Option<String> {
    let release = fs::read_to_string("/etc/os-release").ok()?;
    let name = release.lines().find_map(|line| line.strip_prefix("PRETTY_NAME="))?;
    Some(name.trim_matches('"').into())
}

/// The program that opens a file, if there is a display for it.
pub fn opener() -> Option<&'static str> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"].into_iter().any(is_set).then_some("xdg-open")
}

/// Where the system's own tool saves them. Wider folders would offer private photos.
pub fn screenshot_folders() -> Vec<PathBuf> {
    ["~/Pictures/Screenshots", "~/Screenshots"].map(PathBuf::from).into()
}

/// The names or paths to try, the preferred one first.
pub fn browsers() -> Vec<String> {
    ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"]
        .map(String::from)
        .into()
}
