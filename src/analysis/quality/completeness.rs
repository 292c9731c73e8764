//! Whether the database has all that was recorded. If not, a failure may be missing from any build.

use std::sync::OnceLock;

use super::Figure;
use crate::base::error::{Code, Result};
use crate::base::workspace::Workspace;

/// It describes each loss. Only whoever keeps the second copy can know of one.
type LossFinder = Box<dyn Fn(&Workspace) -> Vec<String> + Send + Sync>;

/// It brings in all that the team's server has, and describes the rows that it had to set aside.
type TeamCatchUp = Box<dyn Fn(&Workspace) -> Result<Vec<String>> + Send + Sync>;

pub fn find_losses_with(ws: &Workspace, finder: LossFinder) {
    ws.memory::<OnceLock<LossFinder>>().get_or_init(|| finder);
}

pub fn catch_up_with(ws: &Workspace, catch_up: TeamCatchUp) {
    ws.memory::<OnceLock<TeamCatchUp>>().get_or_init(|| catch_up);
}

pub(super) fn losses(ws: &Workspace) -> Vec<String> {
    ws.memory::<OnceLock<LossFinder>>().get().map(|find| find(ws)).unwrap_or_default()
}

/// Catches up with the team, and counts what cannot be read. There is no figure for a project
/// that is not shared, and it has no value if the server does not answer.
pub(super) fn of_team(ws: &Workspace) -> Option<Figure> {
    ws.project().settings().team.project.as_ref()?;
    let unreadable = match ws.memory::<OnceLock<TeamCatchUp>>().get() {
        Some(catch_up) => catch_up(ws),
        None => Err(Code::InvalidConfig.error("[team] has changed; start testdeck again")),
    };
    Some(match unreadable {
        Ok(rows) => Figure::counting(rows, "unreadable rows on the team's server"),
        Err(error) => Figure::missing(error.message),
    })
}
