//! Sending this machine's records. Secrets, and what was withdrawn before it left, stay behind.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use rusqlite::Connection;
use rusqlite::types::Value as Cell;
use serde::Serialize;
use serde_json::Value;

use super::NOTES;
use super::books::{self, Books, Unsent};
use super::server::{Record, Server};
use crate::analysis::quality::is_waiver;
use crate::automated::results;
use crate::base::blobs::{self, Evidence, media};
use crate::base::error::{Error, Result};
use crate::base::hash::ContentHash;
use crate::base::project::files::MIB;
use crate::base::project::secrets::Secrets;
use crate::base::store::Durability;
use crate::base::store::journal::{self, EventId, RunId};
use crate::base::workspace::Workspace;
use crate::healing::{SuggestionId, sharing};
use crate::manual::runs::redaction::Erasure;
use crate::manual::runs::{self, Change, RunEvent, snapshots};

const MAX_RECORDS: usize = 2000;
/// A statement carries about this much, unless one record or file is larger.
const MAX_BYTES: usize = 4 * MIB as usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pushed {
    /// There was nothing that could be sent.
    Nothing,
    All,
    /// More is waiting.
    Part,
    /// The server has lost what it once had.
    ToRestoredServer,
}

enum Content {
    Made(Vec<u8>),
    /// It is read only if the server lacks it.
    Kept(Evidence),
}

/// The records of one statement, and the blobs that go before them.
struct Parcel<'a> {
    ws: &'a Workspace,
    secrets: Option<Secrets>,
    withdrawn: HashMap<RunId, HashSet<EventId>>,
    records: Vec<Record>,
    blobs: HashMap<ContentHash, Content>,
    bytes: usize,
    /// Attachments whose removal has been undone. They may have gone out without their file.
    restored: Vec<RunEvent>,
}

pub async fn push(ws: &Workspace, server: &Server, books: &Books) -> Result<Pushed> {
    let mut parcel = Parcel {
        ws,
        secrets: None,
        withdrawn: HashMap::new(),
        records: Vec::new(),
        blobs: HashMap::new(),
        bytes: 0,
        restored: Vec::new(),
    };
    let unsent = ws.store().read(|db| parcel.fill(db))?;
    if unsent.is_empty() {
        return Ok(Pushed::Nothing);
    }

    parcel.upload_blobs(server).await?;
    let seen = books.cursor.unwrap_or_default();
    let Some(sent) = server.send(books.witness, seen, &parcel.records).await? else {
        return Ok(Pushed::ToRestoredServer);
    };
    ws.store().write(Durability::Cache, |db| {
        if !books.is_same_epoch(db)? {
            return Ok(Pushed::Part);
        }
        books::witness(db, sent.head)?;
        let pairs = unsent.iter().zip(&parcel.records);
        for (unsent, _) in pairs.filter(|(_, record)| !sent.refused.contains(&record.key)) {
            books::mark_sent(db, unsent)?;
        }
        // A page that another process read before this change would put the old form back.
        if parcel.records.iter().any(|record| record.is_change) {
            books::interrupt_steps(db)?;
        }
        parcel.restored.iter().try_for_each(|event| books::revise_event(db, event.id))?;

        let is_all = sent.refused.is_empty()
            && parcel.restored.is_empty()
            && unsent.len() < MAX_RECORDS
            && parcel.bytes < MAX_BYTES;
        Ok(if is_all { Pushed::All } else { Pushed::Part })
    })
}

fn encoded(record: &impl Serialize) -> Result<String> {
    serde_json::to_string(record).map_err(Error::internal)
}

fn kind_of(body: &impl Serialize) -> Result<String> {
    #[derive(serde::Deserialize)]
    struct Tagged {
        kind: String,
    }
    serde_json::from_str(&encoded(body)?).map(|Tagged { kind }| kind).map_err(Error::internal)
}

fn record(unsent: &Unsent, kind: &str, key: impl ToString, body: String) -> Record {
    Record {
        stream: unsent.stream.clone(),
        kind: kind.to_owned(),
        key: key.to_string(),
        rank: None,
        files: Vec::new(),
        body,
        is_change: unsent.edits > 0,
    }
}

impl Parcel<'_> {
    /// Returns what it has packed, in the order of its records.
    fn fill(&mut self, db: &Connection) -> Result<Vec<Unsent>> {
        let mut unsent = books::unsent(db, MAX_RECORDS)?;
        for next in &unsent {
            let record = match (next.kind.as_str(), &next.item) {
                ("event", Cell::Integer(seq)) if next.stream == NOTES => self.note(db, next, *seq),
                ("event", Cell::Integer(seq)) => self.run_event(db, next, *seq),
                ("suggestion", Cell::Text(id)) => self.suggestion(db, next, id),
                _ => self.result(db, next),
            }?;
            self.bytes += record.body.len();
            self.records.push(record);
            if self.bytes >= MAX_BYTES {
                break;
            }
        }
        unsent.truncate(self.records.len());
        Ok(unsent)
    }

    /// Most verdicts have no words, and need not wait for the secrets to be read.
    fn secrets(&mut self) -> Secrets {
        self.secrets.get_or_insert_with(|| Secrets::of(self.ws.project())).clone()
    }

    fn add_blob(&mut self, content: Vec<u8>) -> ContentHash {
        let hash = ContentHash::of(&content);
        self.bytes += content.len();
        self.blobs.insert(hash, Content::Made(content));
        hash
    }

    fn note(&mut self, db: &Connection, unsent: &Unsent, seq: i64) -> Result<Record> {
        let mut event = journal::at::<Value>(db, seq)?;
        // A waiver holds only for the very names that it lists.
        let words = match is_waiver(&event.body) {
            true => event.body.pointer_mut("/data/reason"),
            false => Some(&mut event.body),
        };
        words.map(|words| self.secrets().hide_in_json(words));
        Ok(record(unsent, &kind_of(&event.body)?, event.id, encoded(&event)?))
    }

    fn run_event(&mut self, db: &Connection, unsent: &Unsent, seq: i64) -> Result<Record> {
        let mut event = journal::at::<Change>(db, seq)?;
        let has_words = event.body.words().iter().any(|words| Erasure::of(words).is_none());
        if has_words && self.is_withdrawn(db, &event)? {
            event.body.erase(Erasure::LeftOut);
        }
        event.body.hide_secrets(|| self.secrets());

        let mut masked = HashMap::new();
        for hash in event.body.snapshots_mut() {
            if let Entry::Vacant(new) = masked.entry(*hash) {
                let text = snapshots::masked_body(db, *hash, &self.secrets())?;
                new.insert(self.add_blob(text.into_bytes()));
            }
            *hash = masked[hash];
        }
        match &mut event.body {
            Change::Attach { evidence, .. } if evidence.erasure().is_none() => {
                self.attach(evidence)
            }
            Change::Undo { event: undone } => self.note_restored(db, *undone)?,
            _ => {}
        }

        let files = Vec::from_iter(event.body.evidence().map(|file| file.hash));
        Ok(Record { files, ..record(unsent, &kind_of(&event.body)?, event.id, encoded(&event)?) })
    }

    fn is_withdrawn(&mut self, db: &Connection, event: &RunEvent) -> Result<bool> {
        let Some(run) = event.run.filter(|_| event.clock > 0) else { return Ok(false) };
        let withdrawn = match self.withdrawn.entry(run) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(runs::load_in(self.ws, db, run)?.withdrawn()),
        };
        Ok(withdrawn.contains(&event.id))
    }

    fn note_restored(&mut self, db: &Connection, undone: EventId) -> Result<()> {
        if let Some(Change::Detach { attachment, .. }) =
            journal::find(db, undone)?.map(|(_, event)| event.body)
        {
            self.restored.extend(journal::find(db, attachment)?.map(|(_, event)| event));
        }
        Ok(())
    }

    /// Masking a text changes its hash. A file that this disk lacks is for its owner to send.
    fn attach(&mut self, file: &mut Evidence) {
        let project = self.ws.project();
        if blobs::is_remote(project, file) {
            return;
        }
        if !media::may_be_text(file) {
            self.blobs.insert(file.hash, Content::Kept(file.clone()));
        } else if let Ok(content) = blobs::read_masked(project, file) {
            file.size = content.len() as u64;
            file.hash = self.add_blob(content);
        }
    }

    fn suggestion(&mut self, db: &Connection, unsent: &Unsent, id: &str) -> Result<Record> {
        let id = SuggestionId(id.parse().map_err(Error::internal)?);
        let sharing::Outgoing { suggestion, page, images } =
            sharing::outgoing(db, id, &self.secrets())?;
        let mut files = Vec::from_iter(page.map(|page| self.add_blob(page.into_bytes())));
        for image in images {
            files.push(image.hash);
            if !blobs::is_remote(self.ws.project(), &image) {
                self.blobs.insert(image.hash, Content::Kept(image));
            }
        }
        Ok(Record { files, ..record(unsent, &unsent.kind, id, encoded(&suggestion)?) })
    }

    fn result(&mut self, db: &Connection, unsent: &Unsent) -> Result<Record> {
        let unknown = || Error::internal(format!("an unsent record of the kind {}", unsent.kind));
        let kind = results::Record::of_kind(&unsent.kind).ok_or_else(unknown)?;
        let rank = match &unsent.item {
            Cell::Integer(rank) => *rank,
            id => db
                .prepare_cached("SELECT seq FROM executions WHERE id = ?")?
                .query_row([id], |row| row.get(0))?,
        };
        let result = kind.read(db, rank)?.masked(&self.secrets())?;
        Ok(Record {
            rank: Some(rank),
            ..record(unsent, &unsent.kind, result.key(), encoded(&result)?)
        })
    }

    async fn upload_blobs(&mut self, server: &Server) -> Result<()> {
        let lacking = server.lacking(self.blobs.keys().copied().collect()).await?;
        let mut load = Vec::new();
        let mut bytes = 0;
        for (hash, content) in self.blobs.drain().filter(|(hash, _)| lacking.contains(hash)) {
            let content = match content {
                Content::Made(content) => content,
                // A file that was changed on this disk must not hold back the verdicts.
                Content::Kept(file) => match blobs::read(self.ws.project(), &file) {
                    Ok(content) => content,
                    Err(_) => continue,
                },
            };
            bytes += content.len();
            load.push((hash, content));
            if bytes >= MAX_BYTES {
                server.upload(&std::mem::take(&mut load)).await?;
                bytes = 0;
            }
        }
        server.upload(&load).await
    }
}
