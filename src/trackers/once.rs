//! Creating something in a tracker once, though no tracker takes an idempotency key.
//!
//! The intent is stored before the request is sent. If no reply comes, the thing is looked for,
//! and not sent again until the tracker's search has had time to show it.

use std::fs;
use std::time::Duration;

use rusqlite::{OptionalExtension, params};
use serde::Serialize;

use super::Link;
use crate::base::error::{Code, Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::project::files;
use crate::base::store::{Durability, Json, journal};
use crate::base::text;
use crate::base::workspace::Workspace;

const SETTLING: Duration = Duration::from_secs(120);
const SEARCH_DELAYS: [Duration; 3] =
    [Duration::ZERO, Duration::from_millis(500), Duration::from_secs(2)];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Created,
    Existing,
}

#[derive(Serialize)]
pub struct Sent {
    #[serde(flatten)]
    pub link: Link,
    pub outcome: Outcome,
    /// What was left out, and why.
    pub warnings: Vec<String>,
}

/// Keeps other threads and processes from writing to trackers, until it is dropped.
pub fn take_turn(ws: &Workspace) -> Result<fs::File> {
    files::lock(&ws.project().state_dir().join("trackers.lock"))
}

/// Stands for one thing, both here and in the tracker.
pub struct Mark {
    pub text: String,
    is_listed: bool,
}

impl Mark {
    pub fn of(identity: &[&str]) -> Self {
        let ContentHash(hash) = ContentHash::of(identity.join("\n"));
        let text = format!("testdeck-{}", hex::encode(&hash[..8]));
        Self { text, is_listed: false }
    }

    /// The mark of a thing that the caller has just missed in a list. If it was made long ago,
    /// somebody has deleted it since, and it is made anew.
    pub fn missing(identity: &[&str]) -> Self {
        Self { is_listed: true, ..Self::of(identity) }
    }

    pub fn create_once(
        &self,
        ws: &Workspace,
        find: impl Fn() -> Result<Option<Link>>,
        create: impl FnOnce() -> Result<Link>,
    ) -> Result<(Link, Outcome)> {
        let earlier = self.earlier(ws)?;
        let unsettled = earlier.as_ref().and_then(|(age, _)| SETTLING.checked_sub(*age));
        if let Some((_, Some(link))) = &earlier
            && (unsettled.is_some() || !self.is_listed)
        {
            return Ok((link.clone(), Outcome::Existing));
        }
        if (earlier.is_some() || !self.is_listed)
            && let Some(link) = find()?
        {
            self.note(ws, Some(&link))?;
            return Ok((link, Outcome::Existing));
        }
        if let Some(wait) = unsettled {
            refuse!(
                OutcomeUnknown,
                "an earlier try got no reply, and may still show up in the tracker; try again in {}",
                text::duration(wait + Duration::from_secs(1))
            );
        }

        self.note(ws, None)?;
        let link = match create() {
            Err(lost) if lost.code == Code::OutcomeUnknown => {
                let look = |pause| {
                    std::thread::sleep(pause);
                    find().ok().flatten()
                };
                let Some(link) = SEARCH_DELAYS.into_iter().find_map(look) else {
                    refuse!(OutcomeUnknown, "{lost}. It may have arrived; trying again is safe");
                };
                link
            }
            Err(refusal) => {
                self.forget(ws)?;
                return Err(refusal);
            }
            Ok(link) => link,
        };
        self.note(ws, Some(&link))?;
        Ok((link, Outcome::Created))
    }

    /// This is for what is sent as a part of another thing, and has no link of its own.
    pub fn remember(&self, ws: &Workspace) -> Result<()> {
        self.note(ws, None)
    }

    pub fn is_remembered(&self, ws: &Workspace) -> Result<bool> {
        Ok(self.earlier(ws)?.is_some())
    }

    /// How long ago it was sent, and what came of it.
    fn earlier(&self, ws: &Workspace) -> Result<Option<(Duration, Option<Link>)>> {
        let query = "SELECT sent_ms, link FROM tracker_writes WHERE mark = ?";
        let read = |row: &rusqlite::Row<'_>| {
            let age = journal::now().as_millisecond().abs_diff(row.get(0)?);
            Ok((
                Duration::from_millis(age),
                row.get::<_, Option<Json<Link>>>(1)?.map(|Json(link)| link),
            ))
        };
        ws.store().read(|db| Ok(db.query_row(query, [&self.text], read).optional()?))
    }

    fn note(&self, ws: &Workspace, link: Option<&Link>) -> Result<()> {
        ws.store().write(Durability::Record, |db| {
            let values = params![self.text, journal::now().as_millisecond(), link.map(Json)];
            db.execute("INSERT OR REPLACE INTO tracker_writes VALUES (?, ?, ?)", values)?;
            Ok(())
        })
    }

    fn forget(&self, ws: &Workspace) -> Result<()> {
        ws.store().write(Durability::Record, |db| {
            db.execute("DELETE FROM tracker_writes WHERE mark = ?", [&self.text])?;
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::workspace::testing::workspace;

    #[test]
    fn what_is_in_doubt_is_sent_again_only_once_it_has_settled() {
        let (_dir, ws) = workspace(&[]);
        let mark = Mark::of(&["bug"]);
        let link = Link { id: "1".into(), url: "u".into() };
        let send = |result: Result<Link>| mark.create_once(&ws, || Ok(None), || result);
        assert_eq!(send(Err(Code::AuthFailed.error(""))).unwrap_err().code, Code::AuthFailed);
        assert!(mark.earlier(&ws).unwrap().is_none());

        mark.note(&ws, None).unwrap();
        assert_eq!(send(Ok(link.clone())).unwrap_err().code, Code::OutcomeUnknown);
        let age = "UPDATE tracker_writes SET sent_ms = 0";
        ws.store().write(Durability::Cache, |db| Ok(db.execute(age, [])?)).unwrap();
        assert_eq!(send(Ok(link.clone())).unwrap().1, Outcome::Created);
        assert_eq!(send(Err(Code::AuthFailed.error(""))).unwrap(), (link, Outcome::Existing));
    }
}
