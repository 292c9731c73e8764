//! Reads input that has one JSON value on each line.

use std::io::{BufRead, Read};
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::base::encoding;
use crate::base::error::{Code, IoContext, Result, refuse};
use crate::base::project::files::MIB;

const MAX_LINE_BYTES: u64 = 64 * MIB;

pub fn each_line<T: DeserializeOwned>(
    mut input: impl BufRead,
    name: &Path,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    for number in 1.. {
        let mut line = Vec::new();
        let read = input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
        match read.while_trying("read", name)? as u64 {
            0 => break,
            MAX_LINE_BYTES => {
                refuse!(LimitExceeded, "line {number} is longer than {} MiB", MAX_LINE_BYTES / MIB)
            }
            _ => {}
        }
        let text = encoding::decode(&line).lossy();
        let invalid = |cause| {
            Code::InvalidParams.error(format!("{}, line {number}: {cause}", name.display()))
        };
        if !text.trim().is_empty() {
            take(serde_json::from_str(&text).map_err(invalid)?)?;
        }
    }
    Ok(())
}
