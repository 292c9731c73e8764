//! Finalizing a run together with its reports.

use super::{ReportFiles, promise, write_all};
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::runs::{Run, RunId};

/// `record` finalizes the run. If the process is killed after that, the next writes the reports.
pub fn finalize(
    ws: &Workspace,
    id: RunId,
    record: impl FnOnce() -> Result<Run>,
) -> Result<(Run, ReportFiles)> {
    let _promise = promise(ws, id)?;
    let run = record()?;
    let files = write_all(ws, &run).map_err(|cause| {
        let retry = format!("testdeck report {} --all", id.short());
        cause.code.error(format!("the run is finalized, but {cause}; `{retry}` writes its reports"))
    })?;
    Ok((run, files))
}
