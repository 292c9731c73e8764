//! How this machine stands with its team, for the header and for `team status`.

use std::sync::{Mutex, PoisonError};

use serde::Serialize;

use super::books::{self, Books, SetAside};
use crate::base::error::{Code, Error, Result};
use crate::base::workspace::Workspace;

/// Counting further would cost a key's time while a long history is uploaded.
const MAX_COUNTED: u32 = 9999;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Connection {
    #[default]
    Connecting,
    Online {
        server: String,
        role: String,
    },
    Offline {
        error: Error,
    },
    /// A newer testdeck has written to the server.
    MustUpgrade {
        error: Error,
    },
}

impl Connection {
    pub(super) fn failed(error: Error) -> Self {
        match error.code {
            Code::DatabaseTooNew => Self::MustUpgrade { error },
            _ => Self::Offline { error },
        }
    }

    pub fn error(&self) -> Option<&Error> {
        match self {
            Self::Connecting | Self::Online { .. } => None,
            Self::Offline { error } | Self::MustUpgrade { error } => Some(error),
        }
    }
}

#[derive(Default)]
pub(super) struct Shared(Mutex<Connection>);

impl Shared {
    pub fn get(&self) -> Connection {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Returns whether that is a change.
    pub fn set(&self, now: &Connection) -> bool {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let has_changed = *known != *now;
        known.clone_from(now);
        has_changed
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Standing {
    pub project: String,
    pub connection: Connection,
    /// The count stops at 9,999.
    pub unsent: u32,
    /// The runs, and other parts of the history, that have yet to arrive.
    pub to_fetch: u32,
    pub has_set_aside: bool,
}

impl Standing {
    /// `3 unsent`, or nothing.
    pub fn unsent_words(&self) -> Option<String> {
        let more = if self.unsent == MAX_COUNTED { "+" } else { "" };
        (self.unsent > 0).then(|| format!("{}{more} unsent", self.unsent))
    }

    /// What has yet to go either way.
    pub fn exchange_words(&self) -> String {
        let unsent = self.unsent_words().unwrap_or_else(|| "Nothing is unsent".into());
        match self.to_fetch {
            0 => format!("{unsent}."),
            parts => format!("{unsent}; older history is still to come ({parts} to go)."),
        }
    }

    pub fn describe(&self) -> String {
        let project = &self.project;
        match &self.connection {
            Connection::Connecting => format!("{project}: connecting"),
            Connection::Online { server, role } => format!("{project} on {server}, as {role}"),
            Connection::Offline { error } => format!("{project} is offline: {error}"),
            Connection::MustUpgrade { error } => format!("{project}: {error}"),
        }
    }
}

/// `None` for a project that is not shared.
pub fn standing(ws: &Workspace) -> Result<Option<Standing>> {
    let Some(project) = ws.project().settings().team.project.clone() else { return Ok(None) };
    let connection = ws.memory::<Shared>().get();
    ws.store().read(|db| {
        let connection = match Books::load(db)? {
            Some(books) if books.project == project && super::link::is_started(ws) => connection,
            _ => Connection::failed(super::link::not_started()),
        };
        Ok(Some(Standing {
            project,
            connection,
            unsent: books::count_unsent(db, MAX_COUNTED)?,
            to_fetch: books::count_backlog(db)?,
            has_set_aside: db.prepare_cached("SELECT 1 FROM team_set_aside")?.exists([])?,
        }))
    })
}

pub fn set_aside(ws: &Workspace) -> Result<Vec<SetAside>> {
    ws.store().read(books::set_aside)
}
