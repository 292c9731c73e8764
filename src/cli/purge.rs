//! `testdeck purge` erases what was withdrawn.

use super::{Context, Exit, actor};
use crate::base::error::Result;
use crate::setup::purge;

pub fn run(cx: &Context) -> Result<Exit> {
    let ws = cx.existing_workspace()?;
    let purged = purge::purge(&ws, &actor(&ws))?;
    cx.out.show(&purged, || format!("{purged}."))?;
    for file in &purged.left {
        cx.out.remark(format!("not purged: {file}"));
    }
    let sent = cx.team().map_or(Ok(()), |team| team.finish());
    if let Err(error) = &sent {
        cx.out.remark(format!("not purged on the team's server yet: {error}"));
    }
    Ok(if purged.left.is_empty() && sent.is_ok() { Exit::Done } else { Exit::Failed })
}
