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
    Ok(if purged.left.is_empty() { Exit::Done } else { Exit::Failed })
}
