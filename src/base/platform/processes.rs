//! The processes below this one, as Linux's `/proc` has them. Elsewhere there are none to see.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use rustix::process::{Pid, getpid};

/// Whether descendants can be listed, measured and limited.
pub const ARE_VISIBLE: bool = cfg!(target_os = "linux");

pub struct Process {
    pub pid: Pid,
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

pub fn descendants() -> Vec<Process> {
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

/// The processor time of these, and of those that have ended.
pub fn cpu_time(living: &[Process]) -> Option<Duration> {
    let of_living: u64 =
        living.iter().map(|process| process.own_ticks + process.reaped_ticks).sum();
    let ticks = read(getpid())?.reaped_ticks + of_living;
    Some(Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second()))
}

pub fn resident_bytes(living: &[Process]) -> Option<u64> {
    let pages: u64 = living.iter().map(|process| process.resident_pages).sum();
    (pages > 0).then(|| pages * rustix::param::page_size() as u64)
}

/// Adopts this process's orphans, and keeps it and its children to so many cores.
#[cfg(target_os = "linux")]
pub fn confine(cores: Option<usize>) -> io::Result<()> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    // Orphans come here instead of to init, also those that left the process group.
    let me = rustix::process::getpid();
    rustix::process::set_child_subreaper(Some(me))?;
    if let Some(cores) = cores {
        let allowed = sched_getaffinity(None)?;
        let mut chosen = CpuSet::new();
        let allowed: Vec<_> = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core)).collect();
        // So that limited workers do not all crowd onto the first cores.
        let first = me.as_raw_nonzero().get().unsigned_abs() as usize % allowed.len().max(1);
        let mine = allowed.iter().cycle().skip(first).take(cores.min(allowed.len()));
        mine.for_each(|&core| chosen.set(core));
        sched_setaffinity(None, &chosen)?;
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub fn confine(_: Option<usize>) -> io::Result<()> {
    Ok(())
}

/// On Linux this also leads to a binary that an upgrade has replaced.
pub fn own_binary() -> io::Result<PathBuf> {
    if ARE_VISIBLE { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
