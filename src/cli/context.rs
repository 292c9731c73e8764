//! What every command is given: its folder, its output, and ways to open its project.

use std::path::{Path, PathBuf};

use super::output::Output;
use crate::base::actor::Actor;
use crate::base::error::{IoContext, Result};
use crate::base::log;
use crate::base::platform::paths::canonical;
use crate::base::project::{Project, files};
use crate::base::workspace::Workspace;
use crate::setup::second_copy::Pace;
use crate::setup::{recognition, recovery};

pub struct Context {
    /// Paths in arguments start from here.
    pub dir: PathBuf,
    pub out: Output,
}

impl Context {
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
        let opened = recovery::open(project, Pace::Command)?;
        if let Some(warning) = opened.check()() {
            self.out.remark(format!("warning: {warning}"));
        }
        Ok(opened.ws)
    }
}

pub fn actor(ws: &Workspace) -> Actor {
    Actor::cli(ws.project().user_name())
}
