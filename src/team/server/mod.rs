//! One connection to the team's PostgreSQL. Every statement is a transaction of its own, so a
//! laptop that falls asleep holds no lock, and every wait has an end.

mod blobs;
mod records;
mod seats;
mod setup;
mod tls;

use std::pin::pin;
use std::time::Duration;

use futures_util::TryStreamExt;
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::task::JoinHandle;
use tokio_postgres::types::{FromSql, ToSql, Type};
use tokio_postgres::{AsyncMessage, Client, Row};

pub use self::records::{PAGE, Position, Record, Stored, Stream, Witness};
pub use self::seats::Attendee;
use super::address::Address;
use crate::base::error::{Code, Error, Result};

/// A server that says nothing for this long counts as away.
const PATIENCE: Duration = Duration::from_secs(5);
/// A transfer gets further time, enough for this pace.
const SLOWEST_BYTES_PER_SECOND: u64 = 50_000;

/// What another machine has changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notice {
    Records,
    Seats,
}

pub struct Server {
    client: Client,
    driver: JoinHandle<()>,
    project: String,
    address: String,
    /// The database role that the user has signed in as.
    pub role: String,
}

/// It closes when the connection does.
pub type Notices = UnboundedReceiver<Notice>;

type Value<'a> = (&'a (dyn ToSql + Sync), Type);

impl Server {
    /// Creates the tables if they are missing.
    pub async fn connect(address: &Address, project: &str) -> Result<(Self, Notices)> {
        let name = address.to_string();
        let patience = address.config.get_connect_timeout().copied().unwrap_or(PATIENCE);
        let connecting = address.config.connect(tls::connector(address)?);
        let (client, mut connection) = within(&name, patience, connecting).await?;

        let (sender, notices) = mpsc::unbounded_channel();
        let own_project = project.to_owned();
        let driver = tokio::spawn(async move {
            while let Some(Ok(message)) =
                std::future::poll_fn(|cx| connection.poll_message(cx)).await
            {
                if let AsyncMessage::Notification(notice) = message
                    && notice.payload() == own_project
                {
                    let is_of_seats = notice.channel() == "testdeck_seats";
                    let _ = sender.send(if is_of_seats { Notice::Seats } else { Notice::Records });
                }
            }
        });

        let project = project.to_owned();
        let mut server = Self { client, driver, project, address: name, role: String::new() };
        server.prepare().await?;
        // Where a pooler refuses this, news still comes with each heartbeat.
        let _ = server.run("LISTEN testdeck_records; LISTEN testdeck_seats").await;
        Ok((server, notices))
    }

    pub fn closed(&self) -> Error {
        unavailable(&self.address, "the connection was closed")
    }

    async fn run(&self, statements: &str) -> Result<()> {
        within(&self.address, PATIENCE, self.client.batch_execute(statements)).await
    }

    /// `$1` is the project. `bytes` is the most that must travel before the next row arrives.
    async fn query(&self, sql: &str, values: &[Value<'_>], bytes: u64) -> Result<Vec<Row>> {
        let patience = PATIENCE + Duration::from_secs(bytes / SLOWEST_BYTES_PER_SECOND);
        let project: Value<'_> = (&self.project, Type::TEXT);
        let values = [project].into_iter().chain(values.iter().cloned());
        let rows = self.client.query_typed_raw(sql, values);
        let mut rows = pin!(within(&self.address, patience, rows).await?);
        let mut all = Vec::new();
        while let Some(row) = within(&self.address, patience, rows.try_next()).await? {
            all.push(row);
        }
        Ok(all)
    }

    async fn query_row(&self, sql: &str, values: &[Value<'_>]) -> Result<Row> {
        let row = self.query(sql, values, 0).await?.pop();
        row.ok_or_else(|| unavailable(&self.address, "its tables are incomplete"))
    }

    /// How far the server's clock is ahead of this machine's, unless the answer was too slow to say.
    pub async fn clock_offset_ms(&self) -> Result<Option<i64>> {
        const SLOWEST_ANSWER_MS: i64 = 2000;
        let asked = jiff::Timestamp::now().as_millisecond();
        let sql = "SELECT testdeck.microseconds(clock_timestamp()) / 1000";
        let theirs: i64 = column(&self.query_row(sql, &[]).await?, 0)?;
        let taken = jiff::Timestamp::now().as_millisecond() - asked;
        Ok((0..SLOWEST_ANSWER_MS).contains(&taken).then_some(theirs - asked - taken / 2))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

fn column<'a, T: FromSql<'a>>(row: &'a Row, index: usize) -> Result<T> {
    row.try_get(index).map_err(|cause| {
        Code::ServiceUnavailable.error(format!("the team's tables were altered: {cause}"))
    })
}

async fn within<T>(
    address: &str,
    patience: Duration,
    work: impl Future<Output = Result<T, tokio_postgres::Error>>,
) -> Result<T> {
    match tokio::time::timeout(patience, work).await {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(cause)) => Err(explained(address, &cause)),
        Err(_) => Err(unavailable(address, &format!("no answer in {} s", patience.as_secs()))),
    }
}

fn unavailable(address: &str, why: &str) -> Error {
    Code::ServiceUnavailable.error(format!("cannot reach the team's server {address}: {why}"))
}

/// The driver's own words say only what kind of fault it was.
pub fn innermost(cause: &tokio_postgres::Error) -> String {
    let first: &dyn std::error::Error = cause;
    let causes = std::iter::successors(Some(first), |cause| cause.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

fn explained(address: &str, cause: &tokio_postgres::Error) -> Error {
    if let Some(refusal) = cause.as_db_error() {
        let message = format!("the team's server {address} says: {}", refusal.message());
        return Code::ServiceUnavailable.error(message);
    }
    let why = innermost(cause);
    let advice = if why.contains("certificate") {
        "; name its issuer with sslrootcert=FILE in the address, and use the host name that the \
         certificate has"
    } else if why.contains("does not support TLS") {
        "; switch TLS on there or, on a network that you trust, add sslmode=disable to the address"
    } else {
        ""
    };
    unavailable(address, &format!("{why}{advice}"))
}
