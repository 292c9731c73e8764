//! Reading and adding to a project's records on the server.

use tokio_postgres::Row;
use tokio_postgres::types::Type;

use super::{Server, Value, column};
use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::team::FORMAT;

/// A place among a project's records on the server.
pub type Position = i64;

/// The most rows that one query reads.
pub const PAGE: usize = 5000;
/// A larger body is fetched by itself, so that a page has a known greatest size.
const MAX_INLINE_BYTES: u64 = 8192;

/// A row that the server was seen to have. While it still does, it has all before it too.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Witness {
    pub position: Position,
    pub received_us: i64,
}

/// A record on its way to the server.
pub struct Record {
    pub stream: String,
    pub kind: String,
    pub key: String,
    pub rank: Option<i64>,
    pub files: Vec<ContentHash>,
    pub body: String,
    /// It replaces the server's record of that key.
    pub is_change: bool,
}

/// A row as the server has it, with its record's present body. Nothing in it is checked yet.
pub struct Stored {
    pub at: Witness,
    pub stream: String,
    pub kind: String,
    pub key: String,
    pub role: String,
    pub format: i32,
    pub rank: Option<i64>,
    pub is_revised: bool,
    pub has_files: bool,
    pub size: u64,
    /// This is `None` for one that is large or missing.
    pub body: Option<String>,
}

pub struct Stream {
    pub name: String,
    pub first: Position,
    pub last: Witness,
    pub last_kind: String,
}

pub struct Sent {
    pub head: Witness,
    /// The keys of the changes to records that had changed unseen.
    pub refused: Vec<String>,
}

/// `rows` selects from the records. One that tells of a change takes its record's body.
fn reading(rows: &str) -> String {
    format!(
        "SELECT row.position, testdeck.microseconds(row.received), row.stream, row.kind, row.key,
             row.role, greatest(row.format, changed.format), coalesce(row.rank, changed.rank),
             coalesce(row.revised, changed.revised) IS NOT NULL,
             coalesce(row.files, changed.files) IS NOT NULL,
             coalesce(octet_length(row.body), octet_length(changed.body), 0)::bigint,
             CASE WHEN coalesce(octet_length(row.body), octet_length(changed.body))
                 <= {MAX_INLINE_BYTES} THEN coalesce(row.body, changed.body) END
         FROM ({rows} ORDER BY position LIMIT {PAGE}) AS row
         LEFT JOIN LATERAL (
             SELECT * FROM testdeck.records
             WHERE row.body IS NULL AND project = $1 AND key = row.key AND body IS NOT NULL LIMIT 1
         ) AS changed ON true
         ORDER BY row.position"
    )
}

fn stored(row: Row) -> Result<Stored> {
    Ok(Stored {
        at: Witness { position: column(&row, 0)?, received_us: column(&row, 1)? },
        stream: column(&row, 2)?,
        kind: column(&row, 3)?,
        key: column(&row, 4)?,
        role: column(&row, 5)?,
        format: column(&row, 6)?,
        rank: column(&row, 7)?,
        is_revised: column(&row, 8)?,
        has_files: column(&row, 9)?,
        size: column::<i64>(&row, 10)?.unsigned_abs(),
        body: column(&row, 11)?,
    })
}

impl Server {
    /// Gives `None` if the witness is gone. It is asked after the rows, so none of them can come
    /// from a server that was restored meanwhile.
    async fn read(
        &self,
        witness: Witness,
        rows: &str,
        values: &[Value<'_>],
    ) -> Result<Option<Vec<Stored>>> {
        let sql = reading(rows);
        let place: [Value<'_>; 2] =
            [(&witness.position, Type::INT8), (&witness.received_us, Type::INT8)];
        let (rows, check) = tokio::try_join!(
            biased;
            self.query(&sql, values, MAX_INLINE_BYTES),
            self.query("SELECT testdeck.still_has($1, $2, $3)", &place, PAGE as u64 * MAX_INLINE_BYTES),
        )?;
        let is_there = check.first().map(|row| column(row, 0)).transpose()? == Some(true);
        is_there.then(|| rows.into_iter().map(stored).collect()).transpose()
    }

    pub async fn after(&self, witness: Witness, cursor: Position) -> Result<Option<Vec<Stored>>> {
        let rows = "SELECT * FROM testdeck.records WHERE project = $1 AND position > $2";
        self.read(witness, rows, &[(&cursor, Type::INT8)]).await
    }

    /// The rows of those streams, each after its own position, up to `until`.
    pub async fn in_streams(
        &self,
        witness: Witness,
        streams: &[(String, Position)],
        until: Position,
    ) -> Result<Option<Vec<Stored>>> {
        let (names, afters): (Vec<String>, Vec<Position>) = streams.iter().cloned().unzip();
        let rows = format!(
            "SELECT found.* FROM unnest($2, $3) AS wanted (name, after), LATERAL (
                 SELECT * FROM testdeck.records WHERE project = $1 AND stream = name
                     AND position > after AND position <= $4
                 ORDER BY project, stream, position LIMIT {PAGE}
             ) AS found"
        );
        let values: [Value<'_>; 3] =
            [(&names, Type::TEXT_ARRAY), (&afters, Type::INT8_ARRAY), (&until, Type::INT8)];
        self.read(witness, &rows, &values).await
    }

    pub async fn at(&self, witness: Witness, places: &[Position]) -> Result<Option<Vec<Stored>>> {
        let rows = "SELECT * FROM testdeck.records WHERE project = $1 AND position = ANY ($2)";
        self.read(witness, rows, &[(&places, Type::INT8_ARRAY)]).await
    }

    /// The body of a large record, with its format, which a change may have raised since.
    pub async fn body_of(&self, row: &Stored) -> Result<Option<(i32, String)>> {
        let sql = "SELECT format, body FROM testdeck.records
                   WHERE project = $1 AND key = $2 AND body IS NOT NULL";
        let found = self.query(sql, &[(&row.key, Type::TEXT)], row.size).await?;
        found.first().map(|row| Ok((column(row, 0)?, column(row, 1)?))).transpose()
    }

    /// It steps through the index from one stream to the next, and reads no others of their rows.
    pub async fn streams(&self) -> Result<Vec<Stream>> {
        let sql = "
            WITH RECURSIVE firsts AS (
                (SELECT stream, position FROM testdeck.records WHERE project = $1
                 ORDER BY stream, position LIMIT 1)
                UNION ALL
                SELECT next.* FROM firsts, LATERAL (
                    SELECT stream, position FROM testdeck.records
                    WHERE project = $1 AND stream > firsts.stream ORDER BY stream, position LIMIT 1
                ) AS next
            )
            SELECT stream, firsts.position, last.position, testdeck.microseconds(received), kind
            FROM firsts, LATERAL (
                SELECT position, received, kind FROM testdeck.records
                WHERE project = $1 AND stream >= firsts.stream AND stream <= firsts.stream
                ORDER BY stream DESC, position DESC LIMIT 1
            ) AS last";
        let stream = |row: &Row| {
            Ok(Stream {
                name: column(row, 0)?,
                first: column(row, 1)?,
                last: Witness { position: column(row, 2)?, received_us: column(row, 3)? },
                last_kind: column(row, 4)?,
            })
        };
        self.query(sql, &[], 0).await?.iter().map(stream).collect()
    }

    /// Gives `None`, and adds nothing, if the witness is gone.
    pub async fn send(
        &self,
        witness: Witness,
        seen: Position,
        records: &[Record],
    ) -> Result<Option<Sent>> {
        fn each<'a, T>(records: &'a [Record], part: impl Fn(&'a Record) -> T) -> Vec<T> {
            records.iter().map(part).collect()
        }
        let files = each(records, |record| {
            let hashes = Vec::from_iter(record.files.iter().map(ToString::to_string));
            (!hashes.is_empty()).then(|| hashes.join(" "))
        });
        let values: [Value<'_>; 11] = [
            (&witness.position, Type::INT8),
            (&witness.received_us, Type::INT8),
            (&seen, Type::INT8),
            (&FORMAT, Type::INT4),
            (&each(records, |record| &record.stream), Type::TEXT_ARRAY),
            (&each(records, |record| &record.kind), Type::TEXT_ARRAY),
            (&each(records, |record| &record.key), Type::TEXT_ARRAY),
            (&each(records, |record| record.rank), Type::INT8_ARRAY),
            (&files, Type::TEXT_ARRAY),
            (&each(records, |record| &record.body), Type::TEXT_ARRAY),
            (&each(records, |record| record.is_change), Type::BOOL_ARRAY),
        ];
        let sql = "SELECT * FROM testdeck.send($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)";
        let bytes = records.iter().map(|record| record.body.len() as u64).sum();
        let sent = |row: &Row| {
            let head = Witness { position: column(row, 0)?, received_us: column(row, 1)? };
            Ok(Sent { head, refused: column(row, 2)? })
        };
        self.query(sql, &values, bytes).await?.first().map(sent).transpose()
    }
}
