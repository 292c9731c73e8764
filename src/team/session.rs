//! What a process does while it is connected: rounds of sending, attending and reading.

use std::time::{Duration, Instant};

use jiff::SignedDuration;

use super::address::Address;
use super::books::{self, Books};
use super::incoming::{self, Source, Taken};
use super::outgoing::{self, Pushed};
use super::server::{Attendee, PAGE, Server};
use crate::base::actor::Actor;
use crate::base::blobs::{self, Evidence};
use crate::base::error::{Result, refuse};
use crate::base::store::{Durability, journal};
use crate::base::workspace::Workspace;
use crate::manual::pairing::teammates::{self, Presence};

/// Rows that could not be read may have been mended, and are tried again this often.
const SECOND_LOOK: Duration = Duration::from_secs(30);

/// What a round asks of the server, beside sending what is new.
#[derive(Debug, Clone, Copy, Default)]
pub struct Due {
    pub records: bool,
    pub seats: bool,
    /// Leases are renewed, and the clock is compared.
    pub heartbeat: bool,
    pub second_look: bool,
}

impl Due {
    pub const ALL: Self = Self { records: true, seats: true, heartbeat: true, second_look: true };
}

/// What holds for all that had happened when a round began.
#[derive(Debug, Clone, Copy, Default)]
pub struct Progress {
    pub has_sent: bool,
    /// The cursor has reached the server's end.
    pub has_news: bool,
    /// The backlog has no messages, and no run that is under way.
    pub has_current: bool,
    pub has_history: bool,
    pub is_outdated: bool,
    /// Another round would get further.
    pub has_more: bool,
}

pub struct Session<'a> {
    pub server: Server,
    project: &'a str,
    /// The project and its server, in words.
    place: String,
    me: &'a Attendee,
    /// This process's seats, as the server has them.
    attending: Vec<Presence>,
    last_second_look: Instant,
    is_outdated: bool,
}

impl<'a> Session<'a> {
    pub fn new(server: Server, project: &'a str, address: &Address, me: &'a Attendee) -> Self {
        let last_second_look = Instant::now();
        Self {
            server,
            project,
            place: format!("{project} on {address}"),
            me,
            attending: Vec::new(),
            last_second_look,
            is_outdated: false,
        }
    }

    /// The order matters. A verdict goes out before its claim is given up, and comes in before the
    /// claim is seen to be gone, so that its case never looks free.
    pub async fn round(&mut self, ws: &Workspace, mut due: Due) -> Result<Progress> {
        let unfinished = Progress { has_more: true, ..Progress::default() };
        let own = teammates::own(ws)?;
        if due.heartbeat {
            self.compare_clocks(ws, &Books::open(ws, self.project)?).await?;
        }
        let books = Books::open(ws, self.project)?;
        if books.cursor.is_none() {
            self.join(ws, &books).await?;
            return Ok(unfinished);
        }
        due.second_look |= self.last_second_look.elapsed() > SECOND_LOOK;
        self.is_outdated &= !due.second_look;

        let pushed = outgoing::push(ws, &self.server, &books).await?;
        if pushed == Pushed::ToRestoredServer {
            self.refill(ws, &books)?;
            return Ok(unfinished);
        }
        let has_moved = own != self.attending;
        if has_moved || (due.heartbeat && !own.is_empty()) {
            self.server.attend(self.me, &own).await?;
            self.attending = own;
        }
        let wants_seats = due.seats || has_moved;
        let seats = if wants_seats { Some(self.server.seats(self.me).await?) } else { None };

        let wants_records = due.records || wants_seats || pushed == Pushed::Part;
        let has_news = !wants_records || self.read_news(ws).await?;
        if let Some(seats) = seats.filter(|_| has_news || self.is_outdated) {
            teammates::set(ws, seats);
        }
        if has_news && due.heartbeat && books.place.as_ref() != Some(&self.place) {
            ws.store().write(Durability::Cache, |db| books::set_place(db, &self.place))?;
        }
        if has_news && due.second_look && !self.read_set_aside(ws).await? {
            return Ok(unfinished);
        }
        self.finish_round(ws, pushed, has_news).await
    }

    async fn finish_round(
        &mut self,
        ws: &Workspace,
        pushed: Pushed,
        has_news: bool,
    ) -> Result<Progress> {
        // With a backlog, "all" is only all that could be sent.
        let has_sent = pushed != Pushed::Part;
        let Some(backlog) = ws.store().read(books::backlog)? else {
            let has_more = !self.is_outdated && !has_news;
            return Ok(Progress {
                has_sent: has_sent && Books::open(ws, self.project)?.cursor.is_some(),
                has_news,
                has_current: has_news,
                has_history: has_news,
                is_outdated: self.is_outdated,
                has_more: has_more || (!has_sent && !self.is_outdated),
            });
        };

        let is_empty = ws.store().read(|db| books::count_unsent(db, 1))? == 0;
        if has_news && !self.is_outdated {
            self.read_history(ws, &backlog).await?;
        }
        Ok(Progress {
            has_sent: is_empty,
            has_news,
            has_current: has_news && !backlog.is_current,
            has_history: false,
            is_outdated: self.is_outdated,
            has_more: !self.is_outdated,
        })
    }

    async fn compare_clocks(&self, ws: &Workspace, books: &Books) -> Result<()> {
        journal::set_clock_offset(books.clock_offset_ms);
        let is_large = |ms: i64| SignedDuration::from_millis(ms).abs() > journal::CLOCK_TOLERANCE;
        let offset = self.server.clock_offset_ms().await?;
        let Some(offset) = offset.filter(|offset| is_large(offset - books.clock_offset_ms)) else {
            return Ok(());
        };
        let offset = if is_large(offset) { offset } else { 0 };
        let actor = Actor::cli(ws.project().user_name());
        ws.store().write(Durability::Record, |db| books::set_clock_offset(db, &actor, offset))
    }

    async fn join(&self, ws: &Workspace, books: &Books) -> Result<()> {
        let streams = self.server.streams().await?;
        ws.store().write(Durability::Cache, |db| {
            if books.begin_step(db)? {
                books::set_place(db, &self.place)?;
                books::join(db, &streams)?;
            }
            Ok(())
        })
    }

    /// Under another name or address, a server that lacks the history is more likely a slip than a
    /// restore. The team's newest failures would not be there.
    fn refill(&self, ws: &Workspace, books: &Books) -> Result<()> {
        ws.store().write(Durability::Cache, |db| {
            if !books.is_same_epoch(db)? {
                return Ok(());
            }
            if let Some(known) = books.place.as_ref().filter(|known| **known != self.place) {
                refuse!(
                    InvalidConfig,
                    "this checkout is shared as {known}, and {} lacks its history; correct the \
                     name or the address, or move it there with `testdeck team sync --full`",
                    self.place
                );
            }
            tracing::warn!("the team's server lacks what it once had; comparing everything again");
            books::compare_again(db)
        })
    }

    /// Returns whether the page was the query's last.
    fn note(&mut self, taken: Option<Taken>) -> bool {
        self.is_outdated |= taken.is_some_and(|taken| taken.is_outdated);
        taken.is_some_and(|taken| taken.is_all)
    }

    /// Reads a page after the cursor. Returns whether that was all.
    async fn read_news(&mut self, ws: &Workspace) -> Result<bool> {
        let books = Books::open(ws, self.project)?;
        let Some(cursor) = books.cursor.filter(|_| !self.is_outdated) else { return Ok(false) };
        let Some(rows) = self.server.after(books.witness, cursor).await? else {
            return self.refill(ws, &books).map(|()| false);
        };
        if rows.is_empty() {
            return Ok(true);
        }
        let taken = incoming::take(ws, &self.server, &books, (Source::Live, rows), |db, taken| {
            taken.last.map_or(Ok(()), |last| books::move_cursor(db, last))
        });
        let taken = taken.await?;
        Ok(self.note(taken))
    }

    async fn read_history(&mut self, ws: &Workspace, backlog: &books::Backlog) -> Result<()> {
        // The books are read with the backlog, so that no other process's step comes between.
        let both = |db: &_| Ok(Books::load(db)?.zip(books::backlog(db)?));
        let Some((books, now)) = ws.store().read(both)? else { return Ok(()) };
        let Some(cursor) = books.cursor.filter(|_| now.is_current == backlog.is_current) else {
            return Ok(());
        };
        let Some(rows) = self.server.in_streams(books.witness, &now.streams, cursor).await? else {
            return self.refill(ws, &books);
        };
        let taken =
            incoming::take(ws, &self.server, &books, (Source::History, rows), |db, taken| {
                let reached = (!taken.is_all).then(|| taken.last.unwrap_or_default().position);
                now.streams
                    .iter()
                    .try_for_each(|(name, _)| books::advance_backlog(db, name, reached))
            });
        let taken = taken.await?;
        self.note(taken);
        Ok(())
    }

    /// Takes the rows that have been mended, and forgets those that were deleted. Returns whether
    /// it has looked at all.
    async fn read_set_aside(&mut self, ws: &Workspace) -> Result<bool> {
        self.last_second_look = Instant::now();
        let all = ws.store().read(books::set_aside)?;
        let all = Vec::from_iter(all.into_iter().map(|row| row.position));
        let mut rest = &all[..];
        while !rest.is_empty() && !self.is_outdated {
            let asked = &rest[..rest.len().min(PAGE - 1)];
            let books = Books::open(ws, self.project)?;
            let Some(rows) = self.server.at(books.witness, asked).await? else {
                return self.refill(ws, &books).map(|()| false);
            };
            let count_read = |taken: Taken| match taken.last {
                _ if taken.is_all => asked.len(),
                last => asked.partition_point(|&at| at <= last.unwrap_or_default().position),
            };
            let page = (Source::History, rows);
            let taken = incoming::take(ws, &self.server, &books, page, |db, taken| {
                asked[..count_read(taken)].iter().try_for_each(|&at| books::take_back(db, at))
            });
            let taken = taken.await?;
            rest = &rest[taken.map_or(0, count_read)..];
            self.note(taken);
        }
        Ok(true)
    }

    /// The outer error is the connection's, and the inner one is the file's.
    pub async fn fetch(&self, ws: &Workspace, file: &Evidence) -> Result<Result<()>> {
        let size = file.size.min(blobs::MAX_BYTES);
        let content = self.server.download(&[file.hash], size).await?.remove(&file.hash);
        let keep = || match content {
            Some(content) => blobs::keep(ws.project(), file, &content),
            None => refuse!(FileNotFound, "{} is neither here nor on the team's server", file.name),
        };
        Ok(keep())
    }
}
