//! Taking the server's rows into this store: checking each, fetching what it names, and then
//! writing them all in one transaction.

mod reading;
mod storing;

use std::collections::{HashMap, HashSet};

use rusqlite::Connection;

use self::reading::{Arrival, Content};
use super::FORMAT;
use super::books::{self, Books};
use super::server::{PAGE, Server, Stored, Witness};
use crate::base::blobs;
use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::base::project::files::MIB;
use crate::base::store::{Durability, journal};
use crate::base::workspace::Workspace;
use crate::healing::{StoredPage, sharing};
use crate::manual::cases::Case;
use crate::manual::runs::{self, snapshots};

/// A page is cut after this much, to bound the memory and the time under the write lock.
const MAX_PAGE_BYTES: u64 = 8 * MIB;
/// Evidence up to this size comes with its event, so that it can be seen offline.
const SMALL_EVIDENCE_BYTES: u64 = 256 * 1024;
const BLOBS_AT_ONCE: usize = 1000;
/// A page that has changed this much is copied at once, and not with the next verdict.
const ROWS_TO_COPY: usize = 200;

/// Where the rows come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// They follow the cursor.
    Live,
    History,
}

/// How much of a page was taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Taken {
    pub last: Option<Witness>,
    /// The query has no further rows.
    pub is_all: bool,
    /// The next row is from a newer testdeck.
    pub is_outdated: bool,
}

/// `note_progress` runs in the same transaction. Gives `None` if another process was faster.
pub async fn take(
    ws: &Workspace,
    server: &Server,
    books: &Books,
    (source, rows): (Source, Vec<Stored>),
    note_progress: impl FnOnce(&Connection, Taken) -> Result<()>,
) -> Result<Option<Taken>> {
    let (mut arrivals, taken) = read_page(ws, server, source, rows).await?;
    fetch_texts(ws, server, &mut arrivals).await?;
    let pages = fetch_pages(ws, server, &mut arrivals).await?;
    if source == Source::Live {
        fetch_small_evidence(ws, server, &arrivals).await?;
    }
    storing::load_runs(ws, &arrivals);

    let durability =
        if arrivals.len() < ROWS_TO_COPY { Durability::Cache } else { Durability::Record };
    let stored = ws.store().write(durability, |db| {
        if !books.begin_step(db)? {
            return Ok(None);
        }
        note_progress(db, taken)?;
        pages.iter().try_for_each(|page| page.put(db))?;
        let runs = books::receiving(db, || storing::store(ws, db, arrivals))?;
        Ok(Some((journal::last_seq(db)?, runs)))
    })?;
    let Some((seq, changed_runs)) = stored else { return Ok(None) };
    changed_runs.iter().for_each(|run| runs::remember(ws, seq, run));
    Ok(Some(taken))
}

async fn read_page(
    ws: &Workspace,
    server: &Server,
    source: Source,
    rows: Vec<Stored>,
) -> Result<(Vec<Arrival>, Taken)> {
    let mut taken = Taken { last: None, is_all: rows.len() < PAGE, is_outdated: false };
    let settled = ws.store().read(|db| {
        let waiting = match source {
            Source::Live => books::streams_in_backlog(db)?,
            Source::History => HashSet::new(),
        };
        rows.iter().map(|row| reading::without_body(db, row, &waiting)).collect::<Result<Vec<_>>>()
    })?;

    let mut arrivals = Vec::with_capacity(rows.len());
    let mut bytes = 0;
    for (mut row, settled) in rows.into_iter().zip(settled) {
        if bytes > MAX_PAGE_BYTES {
            taken.is_all = false;
            break;
        }
        if settled.is_none() && row.format <= FORMAT {
            bytes += row.size;
            if row.body.is_none()
                && let Some((format, body)) = server.body_of(&row).await?
            {
                row.format = format;
                row.body = Some(body);
            }
        }
        if row.format > FORMAT {
            taken = Taken { is_all: false, is_outdated: true, ..taken };
            break;
        }
        taken.last = Some(row.at);
        let content = settled.unwrap_or_else(|| reading::content_of(&row));
        arrivals.push(Arrival::of(row, content));
    }
    Ok((arrivals, taken))
}

/// The case texts are stored before the events that name them.
async fn fetch_texts(ws: &Workspace, server: &Server, arrivals: &mut [Arrival]) -> Result<()> {
    let mut lacking = HashSet::new();
    ws.store().read(|db| {
        for hash in arrivals.iter().flat_map(Arrival::snapshots) {
            lacking.extend((!snapshots::exists(db, hash)?).then_some(hash));
        }
        Ok(())
    })?;

    for hashes in Vec::from_iter(lacking.clone()).chunks(BLOBS_AT_ONCE) {
        let mut texts = Vec::new();
        for (hash, content) in server.download(hashes, MIB).await? {
            if let Ok(text) = String::from_utf8(content)
                && serde_json::from_str::<Case>(&text).is_ok()
            {
                lacking.remove(&hash);
                texts.push(text);
            }
        }
        snapshots::save(ws, &texts)?;
    }

    for arrival in arrivals.iter_mut().filter(|_| !lacking.is_empty()) {
        if arrival.snapshots().iter().any(|hash| lacking.contains(hash)) {
            arrival.content = Content::Unreadable("the text of one of its cases is missing".into());
        }
    }
    Ok(())
}

async fn fetch_pages(
    ws: &Workspace,
    server: &Server,
    arrivals: &mut [Arrival],
) -> Result<Vec<StoredPage>> {
    let mut pages: HashMap<ContentHash, StoredPage> = HashMap::new();
    for arrival in arrivals {
        let Content::Suggestion(suggestion) = &arrival.content else { continue };
        let lacking = ws.store().read(|db| sharing::lacking_page(db, suggestion))?;
        let Some(hash) = lacking.filter(|hash| !pages.contains_key(hash)) else { continue };
        let content = server.download(&[hash], 4 * MIB).await?.remove(&hash);
        match content.and_then(|content| sharing::checked_page(&content).ok()) {
            Some(page) => _ = pages.insert(hash, page),
            None => arrival.content = Content::Unreadable("its page is missing".into()),
        }
    }
    Ok(pages.into_values().collect())
}

async fn fetch_small_evidence(ws: &Workspace, server: &Server, arrivals: &[Arrival]) -> Result<()> {
    const FILES_AT_ONCE: usize = 32;
    let files = arrivals.iter().filter_map(|arrival| arrival.event()?.body.evidence());
    let files = files.filter(|file| file.size <= SMALL_EVIDENCE_BYTES);
    let files = Vec::from_iter(files.filter(|file| blobs::is_remote(ws.project(), file)));
    for files in files.chunks(FILES_AT_ONCE) {
        let hashes = Vec::from_iter(files.iter().map(|file| file.hash));
        let contents = server.download(&hashes, SMALL_EVIDENCE_BYTES).await?;
        for file in files {
            contents
                .get(&file.hash)
                .map(|bytes| blobs::keep(ws.project(), file, bytes))
                .transpose()?;
        }
    }
    Ok(())
}
