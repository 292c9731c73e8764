//! Records that the database has lost. Without them, a failure may be missing from any build.

use std::sync::OnceLock;

use crate::base::workspace::Workspace;

/// It describes each loss. Only whoever keeps the second copy can know of one.
type Finder = Box<dyn Fn(&Workspace) -> Vec<String> + Send + Sync>;

pub fn find_with(ws: &Workspace, finder: Finder) {
    ws.memory::<OnceLock<Finder>>().get_or_init(|| finder);
}

pub(super) fn of(ws: &Workspace) -> Vec<String> {
    ws.memory::<OnceLock<Finder>>().get().map(|find| find(ws)).unwrap_or_default()
}
