//! Where work items come from and bugs go: Azure DevOps, Jira, GitHub, or Markdown stories.
//!
//! Every call blocks. A write that is repeated finds what the first one made.

mod azure;
mod bug_tracker;
mod bugs;
mod github;
mod item;
mod jira;
mod listener;
mod local;
mod once;
mod publication;
mod publishing;
mod reference;
mod rest_client;
mod rich_text;
pub mod webhook;

use serde::Serialize;

pub use self::bugs::{file_bug, file_bug_or_keep_draft};
pub use self::item::{File, ItemKind, Link, RemoteCase, WorkItem};
pub use self::jira::{Login, log_out};
pub use self::once::{Outcome, Sent, take_turn};
pub use self::publishing::{Destination, destinations, publish};
pub use self::reference::ItemRef;
pub use self::rich_text::section;
use crate::base::error::{Code, Result, refuse};
use crate::base::names::Named;
use crate::base::project::{Project, variables};
use crate::base::workspace::Workspace;
use crate::manual::cases::Case;

/// What Azure and Jira allow.
pub const MAX_TITLE_CHARS: usize = 255;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Service {
    Local,
    Azure,
    Jira,
    Github,
}

impl Named for Service {
    const VALUES: &[Self] = &[Self::Azure, Self::Jira, Self::Github];
    const ALIASES: &[(&str, Self)] = &[("ado", Self::Azure)];
}

impl Service {
    pub fn title(self) -> &'static str {
        match self {
            Self::Local => "the project's stories",
            Self::Azure => "Azure DevOps",
            Self::Jira => "Jira",
            Self::Github => "GitHub",
        }
    }

    /// Where a bug would go, if the variables for that are set. It asks no service.
    pub fn bug_project(self, project: &Project) -> Option<String> {
        let name = match self {
            Self::Local => return None,
            Self::Azure => azure::PROJECT,
            Self::Jira => jira::PROJECT,
            Self::Github => github::REPOSITORY,
        };
        variables::get(project, name).map(|variable| variable.value)
    }
}

pub trait Tracker {
    fn item(&self, id: &str) -> Result<WorkItem>;

    fn children(&self, item: &WorkItem) -> Result<Vec<WorkItem>>;

    fn linked_cases(&self, item: &WorkItem) -> Result<Vec<RemoteCase>>;

    /// Creates and links it. `None` where the case's file is all there is.
    fn add_case(&self, item: &WorkItem, case: &Case) -> Result<Option<Link>>;

    /// Whether the item has an attachment of that name and content.
    fn holds(&self, id: &str, file: &File) -> Result<bool>;

    fn upload(&self, id: &str, file: &File) -> Result<()>;

    fn attach(&self, id: &str, file: &File) -> Result<Outcome> {
        if self.holds(id, file)? {
            return Ok(Outcome::Existing);
        }
        match self.upload(id, file) {
            Err(lost) if lost.code == Code::OutcomeUnknown && self.holds(id, file)? => Ok(()),
            uploaded => uploaded,
        }?;
        Ok(Outcome::Created)
    }

    /// Returns a result for each file.
    fn attach_all(&self, id: &str, files: &[File]) -> Vec<Result<()>> {
        files.iter().map(|file| self.attach(id, file).map(drop)).collect()
    }
}

pub fn open(ws: &Workspace, service: Service) -> Result<Box<dyn Tracker>> {
    Ok(match service {
        Service::Local => Box::new(local::Stories::of(ws)),
        Service::Azure => Box::new(azure::Azure::connect(ws)?),
        Service::Jira => Box::new(jira::Jira::connect(ws)?),
        Service::Github => refuse!(InvalidParams, "GitHub takes bugs, and gives no work items"),
    })
}

/// Who the credentials belong to, as the service says.
pub fn whoami(ws: &Workspace, service: Service) -> Result<String> {
    match service {
        Service::Local => Ok(ws.project().user_name().into()),
        Service::Azure => azure::Azure::connect(ws)?.whoami(),
        Service::Jira => jira::Jira::connect(ws)?.whoami(),
        Service::Github => github::Github::connect(ws)?.whoami(),
    }
}

/// Whether Jira is reached through a sign-in in the browser rather than an API token.
pub fn uses_login(project: &Project) -> bool {
    variables::get(project, jira::TOKEN).is_none()
}

fn required(project: &Project, name: &str, meaning: &str) -> Result<variables::Variable> {
    let Some(mut variable) = variables::get(project, name) else {
        refuse!(InvalidConfig, "set {name} to {meaning}, in the environment or in .env");
    };
    variable.value = variable.value.trim().into();
    Ok(variable)
}
