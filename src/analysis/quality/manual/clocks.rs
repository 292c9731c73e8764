//! The true times of what a machine recorded before it learned that its clock was wrong.
//!
//! Events never change, so the machine adds a correction that names them.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::automated::results::ExecutionId;
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::store::journal::{self, Event, RunId};
use crate::manual::runs::Verdict;

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
enum Note {
    #[serde(rename = "clock_corrected.v1")]
    Corrected(Correction),
}

/// This is part of the stored format.
#[derive(Serialize, Deserialize)]
struct Correction {
    /// This is added to a recorded time to get the true one.
    shift_ms: i64,
    /// It holds for each run's events up to this value of [`Event::clock`].
    runs: BTreeMap<RunId, u32>,
    /// Only those that tie a build's name to a commit are listed.
    executions: Vec<ExecutionId>,
}

pub fn is_correction(body: &serde_json::Value) -> bool {
    Note::deserialize(body).is_ok()
}

/// Notes that every time in this store is off by `shift_ms`.
pub fn correct(db: &Connection, actor: &Actor, shift_ms: i64) -> Result<()> {
    let mut runs =
        db.prepare("SELECT run_id, max(clock) FROM events WHERE run_id IS NOT NULL GROUP BY 1")?;
    let runs = runs.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let mut executions =
        db.prepare("SELECT id FROM executions WHERE build IS NOT NULL AND git_commit IS NOT NULL")?;
    let executions = executions.query_map([], |row| row.get(0))?;
    let correction = Correction {
        shift_ms,
        runs: runs.collect::<rusqlite::Result<_>>()?,
        executions: executions.collect::<rusqlite::Result<_>>()?,
    };

    if !correction.runs.is_empty() || !correction.executions.is_empty() {
        journal::append(db, &Event::outside_runs(actor, Note::Corrected(correction)))?;
    }
    Ok(())
}

/// The corrections of all the team's machines.
pub struct Corrections(Vec<Correction>);

impl Corrections {
    pub fn load(db: &Connection) -> Result<Self> {
        let tail = "WHERE run_id IS NULL AND kind = 'clock_corrected.v1'";
        let notes = journal::select(db, tail, [])?.into_iter().map(|(_, event)| event.body);
        Ok(Self(notes.map(|Note::Corrected(correction)| correction).collect()))
    }

    pub fn time_of_execution(&self, id: ExecutionId, recorded: Timestamp) -> Timestamp {
        self.shifted(recorded, |correction| correction.executions.contains(&id))
    }

    pub fn time_of_verdict(
        &self,
        db: &Connection,
        run: RunId,
        verdict: &Verdict,
    ) -> Result<Timestamp> {
        let mut query = db.prepare_cached("SELECT clock FROM events WHERE id = ?")?;
        let clock: u32 = query.query_row([verdict.event], |row| row.get(0))?;
        let holds = |correction: &Correction| correction.runs.get(&run) >= Some(&clock);
        Ok(self.shifted(verdict.at, holds))
    }

    fn shifted(&self, recorded: Timestamp, holds: impl Fn(&Correction) -> bool) -> Timestamp {
        self.0.iter().filter(|correction| holds(correction)).fold(recorded, |time, correction| {
            time.checked_add(SignedDuration::from_millis(correction.shift_ms)).unwrap_or(time)
        })
    }
}
