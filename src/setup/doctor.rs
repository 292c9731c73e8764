//! Whether a project and its machine are ready, and what to do where they are not.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use crate::automated::runners;
use crate::base::error::{IoContext, Result};
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};
use crate::base::workspace::Workspace;
use crate::base::{platform, store, text};
use crate::manual::cases;
use crate::services::{chromium, jobs};
use crate::setup::agents;
use crate::setup::second_copy::{self, Copies, Restored};
use crate::team;

/// With less, one large run or one screenshot would be refused.
const MIN_FREE_BYTES: u64 = 16 * MIB;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Only some feature needs it.
    Note,
    Problem,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub status: Status,
    pub message: String,
}

pub fn is_healthy(findings: &[Finding]) -> bool {
    findings.iter().all(|finding| finding.status != Status::Problem)
}

type Seen = Result<(Status, String)>;

/// It runs none of the project's commands.
pub fn examine(project: Project) -> Vec<Finding> {
    let disk = disk(&project);
    let runner = runner(&project);
    let agent = agent(&project);
    let root = Ok((Status::Ok, project.root().display().to_string()));
    let ws = Workspace::open(project);
    let mut all = vec![("project", root), ("disk", disk)];
    all.push(("database", ws.clone().and_then(|ws| database(&ws))));
    if let Ok(ws) = &ws {
        all.extend([("copy", copy(ws)), ("cases", case_files(ws))]);
        all.extend(team(ws).map(|seen| ("team", seen)));
    }
    all.extend([("runner", runner), ("browser", Ok(chromium())), ("agent", agent)]);
    let finding = |(check, seen): (_, Seen)| {
        let (status, message) = seen.unwrap_or_else(|error| (Status::Problem, error.message));
        Finding { check, status, message }
    };
    all.into_iter().map(finding).collect()
}

fn disk(project: &Project) -> Seen {
    let folder = Some(project.state_dir()).filter(|state| state.exists());
    let folder = folder.unwrap_or(project.root().into());
    if let Some(free) = platform::disks::free_bytes(&folder).filter(|free| *free < MIN_FREE_BYTES) {
        return Ok((Status::Problem, format!("full, with {} KiB left; make room", free / 1024)));
    }
    Ok(match platform::disks::is_on_network(&folder) {
        Some(false) => (Status::Ok, "local".into()),
        Some(true) => {
            let remedy = "work in a copy on a local disk, and share runs as bundles";
            (Status::Problem, format!("a network file system can damage the database; {remedy}"))
        }
        None => (Status::Note, "unknown; the database must not be on a network".into()),
    })
}

fn database(ws: &Workspace) -> Seen {
    ws.store().check()?;
    let state = ws.project().state_dir();
    let mut probe = tempfile::tempfile_in(&state).while_trying("write in", &state)?;
    // A quota does not show in the free space.
    match probe.write_all(&vec![1; MIB as usize]).and_then(|()| probe.sync_all()) {
        Ok(()) => Ok((Status::Ok, "sound".into())),
        Err(cause) => Ok((Status::Problem, format!("its disk is full ({cause}); make room"))),
    }
}

fn copy(ws: &Workspace) -> Seen {
    let Some(copies) = Copies::of_user(ws.project()) else {
        return Ok((Status::Note, "no second copy of this history is kept".into()));
    };
    Ok(match copies.missing(ws)?.first() {
        None => (Status::Ok, copies.folder().display().to_string()),
        Some(missing) if missing.elsewhere.is_some() => (Status::Note, missing.describe()),
        Some(missing) => (Status::Problem, missing.describe()),
    })
}

/// A project that is not shared has no such check.
fn team(ws: &Workspace) -> Option<Seen> {
    const NOTABLE_CLOCK_OFFSET: Duration = Duration::from_secs(60);
    let project = ws.project().settings().team.project.clone()?;
    let seen = || {
        let (mut words, clock_offset) = team::examine(ws, &project)?;
        if let Some(row) = team::set_aside(ws)?.first() {
            return Ok((Status::Problem, format!("{words}; cannot read {row}")));
        }
        if clock_offset > NOTABLE_CLOCK_OFFSET {
            let offset = text::duration(clock_offset);
            words += &format!("; this clock is {offset} off, so the server's is used");
        }
        Ok((Status::Ok, words))
    };
    Some(seen())
}

fn case_files(ws: &Workspace) -> Seen {
    if !cases::cases_dir(ws.project())?.is_dir() {
        return Ok((Status::Note, "none; `testdeck init` makes their folder".into()));
    }
    cases::refresh(ws)?;
    let validation = cases::validate(ws, None)?;
    let all = text::counted(validation.total_files, "file");
    Ok(match validation.total_files - validation.valid_files {
        0 => (Status::Ok, all),
        broken => {
            (Status::Problem, format!("errors in {broken} of {all}; see `testdeck validate`"))
        }
    })
}

fn runner(project: &Project) -> Seen {
    let dir = project.confine(project.settings().tests.dir.as_deref().unwrap_or(Path::new(".")))?;
    let setup = runners::setup(project, &dir)?;
    Ok(match (setup.framework, setup.lack) {
        (None, _) => (Status::Note, runners::Framework::remedy_for_no_tests(None)),
        (Some(_), Some(lack)) => (Status::Problem, lack),
        (Some(framework), None) => (Status::Ok, framework.name().into()),
    })
}

fn chromium() -> (Status, String) {
    match chromium::find() {
        Ok(name) => (Status::Ok, name),
        Err(error) => (Status::Note, format!("for PDF reports and context maps, {error}")),
    }
}

fn agent(project: &Project) -> Seen {
    let clients = Vec::from_iter(agents::connected(project)?.iter().map(text::name_of)).join(", ");
    Ok(match jobs::is_installed("testdeck") {
        _ if clients.is_empty() => {
            (Status::Note, "none; `testdeck init --agent NAME` connects one".into())
        }
        true => (Status::Ok, clients),
        false => {
            (Status::Problem, format!("{clients} starts testdeck by name; put it on the PATH"))
        }
    })
}

/// Without a path, beside the database.
pub fn back_up(ws: &Workspace, to: Option<PathBuf>) -> Result<PathBuf> {
    let name = jiff::Timestamp::now().strftime("backup-%Y%m%d-%H%M%S.db").to_string();
    let to = to.unwrap_or_else(|| ws.project().state_dir().join(name));
    ws.store().back_up(&to).map(|()| to)
}

#[derive(Debug, Serialize)]
pub struct Restoration {
    #[serde(flatten)]
    pub restored: Restored,
    /// Where the damaged database is now, if there was one.
    pub set_aside: Option<PathBuf>,
}

/// Adds what the second copy has and the database lacks.
pub fn restore(project: Project) -> Result<Restoration> {
    let root = project.root().to_owned();
    let state = project.state_dir();
    let copies = Copies::of_user(&project);
    let (ws, set_aside) =
        match Workspace::open(project).and_then(|ws| ws.store().check().map(|()| ws)) {
            Err(error) if error.is_of_damaged_database() => {
                let aside = store::set_aside(&state)?;
                (Workspace::open(Project::discover(&root)?)?, Some(aside))
            }
            sound => (sound?, None),
        };
    let restored = copies.map(|copies| second_copy::restore(&ws, &copies)).transpose()?;
    Ok(Restoration { restored: restored.unwrap_or_default(), set_aside })
}

/// Removes the logs of ended jobs that are older. Returns how many.
pub fn prune_logs(ws: &Workspace, days: u32) -> Result<usize> {
    let age = Duration::from_secs(u64::from(days) * 24 * 3600);
    let mut ended = jobs::every(ws)?;
    ended.retain(|job| job.state.has_ended());
    let logs = ended.iter().map(|job| jobs::log_path(ws.project(), job.id));
    let is_old = |log: &PathBuf| {
        log.metadata()
            .and_then(|metadata| metadata.modified())
            .is_ok_and(|at| at.elapsed().is_ok_and(|elapsed| elapsed >= age))
    };
    let removed = logs.filter(is_old).map(|log| files::remove(&log).while_trying("remove", &log));
    Ok(removed.collect::<Result<Vec<_>>>()?.len())
}
