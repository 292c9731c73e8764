//! How typed values are kept in columns.

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::journal::{EventId, RunId};
use crate::base::actor::SeatId;
use crate::base::hash::ContentHash;

/// A column that holds JSON text.
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, assign: Assign<'_>) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))?.to_sql(assign)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Json).map_err(FromSqlError::other)
    }
}

/// Stores a type as the text that its `Display` writes and `$parse` reads.
macro_rules! text_column {
    ($type:ty, $parse:expr) => {
        impl rusqlite::ToSql for $type {
            fn to_sql(&self, assign: rusqlite::types::Assign<'_>) -> rusqlite::Result<()> {
                rusqlite::ToSql::to_sql(&self.to_string(), assign)
            }
        }

        impl rusqlite::types::FromSql for $type {
            fn column_result(
                value: rusqlite::types::ValueRef<'_>,
            ) -> rusqlite::types::FromSqlResult<Self> {
                $parse(value.as_str()?).map_err(rusqlite::types::FromSqlError::other)
            }
        }
    };
}
pub(crate) use text_column;

text_column!(ContentHash, str::parse);
text_column!(EventId, |text: &str| text.parse().map(EventId));
text_column!(RunId, |text: &str| text.parse().map(RunId));
text_column!(SeatId, |text: &str| text.parse().map(SeatId));
