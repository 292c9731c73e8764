//! Writing what has arrived, inside one transaction.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rusqlite::types::Value as Cell;
use rusqlite::{Connection, params};
use serde_json::Value;

use super::reading::{Arrival, Content};
use crate::automated::results::Record;
use crate::automated::results::portable::{Portable, Rank};
use crate::base::error::{Code, Result};
use crate::base::store::Json;
use crate::base::store::journal::{self, Event, EventId, RunId};
use crate::base::workspace::Workspace;
use crate::healing::{Suggestion, sharing};
use crate::manual::pairing;
use crate::manual::runs::{self, Change, Run, RunEvent, redaction};
use crate::team::{RESULTS, books};

/// Why a row cannot be taken, although it could be read.
type Objection = Option<String>;

/// A first load can be slow, so it happens before the write lock is taken.
pub fn load_runs(ws: &Workspace, arrivals: &[Arrival]) {
    let ids = arrivals.iter().filter_map(|arrival| arrival.event()?.run);
    for id in HashSet::<RunId>::from_iter(ids) {
        // A run that is not here yet is about to begin.
        let _ = runs::load(ws, id);
    }
}

struct Storing<'a> {
    ws: &'a Workspace,
    db: &'a Connection,
    /// Each run as it was, and the events that it gains.
    runs: HashMap<RunId, (Run, Vec<Arc<RunEvent>>)>,
    added: HashSet<EventId>,
}

/// Returns the runs that have changed.
pub fn store(ws: &Workspace, db: &Connection, arrivals: Vec<Arrival>) -> Result<Vec<Run>> {
    let mut storing = Storing { ws, db, runs: HashMap::new(), added: HashSet::new() };
    let mut revised = Vec::new();
    for mut arrival in arrivals {
        // This machine must be able to purge it again on a server that is restored.
        match &arrival.content {
            _ if !arrival.is_revised => {}
            Content::Event(event) => revised.push(event.id),
            Content::Note(note) => revised.push(note.id),
            Content::Result(kind @ Record::Execution, _, result) => {
                books::revise(db, RESULTS, kind.kind(), &result.key())?;
            }
            _ => {}
        }
        let content = std::mem::replace(&mut arrival.content, Content::Unreadable(String::new()));
        if let Some(objection) = storing.take(&arrival, content)? {
            books::put_aside(db, &arrival.set_aside(&objection))?;
        }
    }
    let runs = storing.runs.into_values().map(|(run, events)| runs::extend(db, run, events));
    let runs = runs.collect::<Result<_>>()?;
    revised.into_iter().try_for_each(|event| books::revise_event(db, event))?;
    Ok(runs)
}

impl Storing<'_> {
    fn take(&mut self, arrival: &Arrival, content: Content) -> Result<Objection> {
        let db = self.db;
        match content {
            Content::Unreadable(why) => return Ok(Some(why)),
            Content::Event(event) if arrival.is_revised => return self.revised_event(event),
            Content::Event(event) => return self.new_event(event),
            Content::Postponed(stream) => books::postpone(db, &stream, arrival.position)?,
            Content::Known { has_files: true, .. } => {}
            Content::Known { seq, .. } => books::mark_present(db, "event", &seq.into(), false)?,
            Content::Note(note) => self.note(&note)?,
            Content::Suggestion(suggestion) => self.suggestion(*suggestion)?,
            Content::Result(kind, rank, result) => {
                self.result(kind, rank, *result, arrival.is_revised)?;
            }
        }
        Ok(None)
    }

    fn new_event(&mut self, event: Arc<RunEvent>) -> Result<Objection> {
        let Some(id) = event.run else { return Ok(None) };
        let (run, gained) = match self.runs.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => match runs::load_in(self.ws, self.db, id) {
                Ok(run) => new.insert((run, Vec::new())),
                Err(error) if error.code != Code::RunNotFound => return Err(error),
                Err(_) => {
                    let run = Run::from_events(vec![event.clone()]).ok();
                    let Some(run) = run.filter(|run| event.clock == 0 && run.totals.total > 0)
                    else {
                        return Ok(Some("its run has no valid start".into()));
                    };
                    runs::adopt_start(self.db, &run)?;
                    self.added.insert(event.id);
                    new.insert((run, Vec::new()));
                    return Ok(None);
                }
            },
        };
        if let Err(refusal) = run.admit(&event) {
            return Ok(Some(refusal.message));
        }
        self.added.insert(event.id);
        gained.push(event);
        Ok(None)
    }

    /// A purge has files and copies to clean too, so the change is only noted here.
    fn revised_event(&mut self, theirs: Arc<RunEvent>) -> Result<Objection> {
        if self.added.contains(&theirs.id) {
            return Ok(None);
        }
        let Some(seq) = journal::seq_of(self.db, theirs.id)? else { return self.new_event(theirs) };
        let ours = journal::at::<Change>(self.db, seq).ok();
        let Some(ours) = ours.filter(|ours| redaction::are_twins(ours, &theirs)) else {
            return Ok(Some("it tells another history of an event that is here".into()));
        };
        if ours.body.words() != theirs.body.words()
            || ours.body.evidence() != theirs.body.evidence()
        {
            books::note_erasure(self.db, Some(&theirs))?;
        }
        Ok(None)
    }

    fn note(&self, theirs: &Event<Value>) -> Result<()> {
        let db = self.db;
        let Some((seq, ours)) = journal::find::<Value>(db, theirs.id)? else {
            return journal::append(db, theirs).map(drop);
        };
        let masks = |note: &Event<Value>| {
            note.body.to_string().matches(crate::base::project::secrets::MASK).count()
        };
        let is_same_message =
            pairing::is_said(&ours.body) && ours.body["kind"] == theirs.body["kind"];
        if is_same_message && masks(theirs) > masks(&ours) {
            db.execute(
                "UPDATE events SET body = ? WHERE seq = ?",
                params![Json(&theirs.body), seq],
            )?;
            books::note_erasure(db, None)?;
        }
        books::mark_present(db, "event", &seq.into(), false)
    }

    fn suggestion(&self, theirs: Suggestion) -> Result<()> {
        let item = Cell::Text(theirs.id.to_string());
        let has_changed_here = books::has_unsent_change(self.db, "suggestion", &item)?;
        let is_taken = sharing::take(self.ws, self.db, theirs, has_changed_here)?;
        books::mark_present(self.db, "suggestion", &item, is_taken)
    }

    fn result(
        &self,
        kind: Record,
        mut rank: Rank,
        theirs: Portable,
        is_revised: bool,
    ) -> Result<()> {
        let db = self.db;
        let Some(ours) = theirs.rank_in(db)? else {
            while kind.is_taken(db, rank)? {
                rank += 1;
            }
            return theirs.insert(db, rank);
        };

        let item = if kind == Record::Execution { Cell::Text(theirs.key()) } else { ours.into() };
        books::mark_present(db, kind.kind(), &item, false)?;
        if is_revised && theirs.reword(db, ours)? {
            books::note_erasure(db, None)?;
        }
        // The server's order holds, also over one that a restore has made up.
        if ours != rank && !kind.is_taken(db, rank)? {
            kind.change_rank(db, ours, rank)?;
        }
        Ok(())
    }
}
