//! Keeps what agents remember and learn, kept across restarts and shared between them.

pub mod backups;
pub mod inventory;
pub mod learning;
pub mod memory;
pub mod practice;
#[cfg(test)]
mod tests;

use crate::base::error::{Error, Result, refuse};

/// With this limit, whatever was stored comes back whole in one reply.
const MAX_BYTES: usize = 30_000;
const MAX_NAME_CHARS: usize = 500;

fn check_size(record: &impl serde::Serialize) -> Result<()> {
    let size = serde_json::to_vec(record).map_err(Error::internal)?.len();
    if size > MAX_BYTES {
        refuse!(
            LimitExceeded,
            "that is {size} bytes of JSON, and the limit is {MAX_BYTES}; split it"
        );
    }
    Ok(())
}

fn check_name(what: &str, name: &str) -> Result<()> {
    if name.trim().is_empty() || name.chars().count() > MAX_NAME_CHARS {
        refuse!(InvalidParams, "{what} needs from 1 to {MAX_NAME_CHARS} characters");
    }
    Ok(())
}
