//! What every command is given: its folder, its output, and ways to open its project.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::output::Output;
use crate::base::actor::Actor;
use crate::base::error::{IoContext, Result};
use crate::base::log;
use crate::base::platform::paths::canonical;
use crate::base::project::{Project, files};
use crate::base::workspace::Workspace;
use crate::setup::second_copy::Pace;
use crate::setup::{recognition, recovery};
use crate::team::{self, Link, Reach};

pub struct Context {
    /// Paths in arguments start from here.
    pub dir: PathBuf,
    pub out: Output,
    /// The open project's link to its team, through which the command's changes go at the end.
    team: OnceLock<(Workspace, Link)>,
}

impl Context {
    pub fn new(dir: PathBuf, out: Output) -> Self {
        Self { dir, out, team: OnceLock::new() }
    }

    pub fn project(&self) -> Result<Project> {
        let project = Project::discover(&self.dir)?;
        self.out.hide_secrets_of(&project);
        log::hide_secrets_of(&project);
        Ok(project)
    }

    pub fn existing_project(&self) -> Result<Project> {
        recognition::existing(self.project()?)
    }

    /// Says where to write a file that an argument names. Writing replaces what is there, which
    /// must not be a device, a folder, the database or a link that leads to the real file.
    pub fn destination(&self, path: &Path) -> Result<PathBuf> {
        let path = self.dir.join(path);
        if !path.exists() {
            return std::path::absolute(&path).while_trying("write", &path);
        }
        files::open(&path, u64::MAX)?;
        canonical(&path).while_trying("write", &path)
    }

    /// Opens the folder, which becomes a project if it is none.
    pub fn workspace(&self) -> Result<Workspace> {
        self.open(recognition::existing_or_new(self.project()?)?)
    }

    /// Opens the folder only if it is a project already.
    pub fn existing_workspace(&self) -> Result<Workspace> {
        self.open(self.existing_project()?)
    }

    pub fn open(&self, project: Project) -> Result<Workspace> {
        let ws = self.open_at_once(project)?;
        self.catch_up(Reach::History);
        Ok(ws)
    }

    /// Waits until this much has come from the team, and returns whether it has. Offline, the
    /// command goes on without it.
    pub fn catch_up(&self, reach: Reach) -> bool {
        let Some(Err(error)) = self.team().map(|team| team.reach(reach)) else { return true };
        self.out.warn_even_in_json(&format!("{error}; going on with what this machine has"));
        false
    }

    pub fn team(&self) -> Option<&Link> {
        self.team.get().map(|(_, link)| link)
    }

    /// Sends the team what the command has recorded.
    pub fn finish(self) {
        let Some((ws, link)) = self.team.get() else { return };
        let standing = link.finish().err().and_then(|_| team::standing(ws).ok()?);
        if let Some(unsent) = standing.and_then(|standing| standing.unsent_words()) {
            self.out.warn_even_in_json(&format!("{unsent}; `testdeck team sync` tries again"));
        }
    }

    pub fn open_at_once(&self, project: Project) -> Result<Workspace> {
        let opened = recovery::open(project, Pace::Command)?;
        if let Some(warning) = opened.check()() {
            self.out.remark(format!("warning: {warning}"));
        }
        if let Some(link) = opened.team {
            self.team.get_or_init(|| (opened.ws.clone(), link));
        }
        Ok(opened.ws)
    }
}

pub fn actor(ws: &Workspace) -> Actor {
    Actor::cli(ws.project().user_name())
}
