//! Keeping the automated results of the case on screen up to date.

use super::messages::Loaded;
use super::{App, Message};
use crate::automated::fleet::linked;
use crate::automated::results::{self, ExecutionId};
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::tui::context::AutomatedResults;
use crate::tui::worker::Lane;

#[derive(Default)]
pub struct LinkedTests {
    pub is_stale: bool,
    is_loading: bool,
    /// The newest execution at the time when the results were read.
    as_of: Option<ExecutionId>,
}

impl App {
    pub(super) fn load_linked_tests(&mut self) {
        let Some(case) = self.screen().shown_case() else { return };
        let is_same_case = case.automated_by == self.cx.automated.references;
        let is_current = is_same_case && !self.linked.is_stale;
        if case.automated_by.is_empty() || is_current || self.linked.is_loading {
            return;
        }

        let references = case.automated_by.clone();
        let asked = references.clone();
        let known = self.linked.as_of;
        let load = move |ws: &Workspace| {
            let as_of = results::recent(ws, 1)?.pop().map(|about| about.id);
            if is_same_case && as_of == known {
                return Ok(Loaded::Unchanged);
            }
            Ok(Loaded::Changed { latest: linked::latest(ws, &references)?, as_of })
        };
        self.linked.is_stale = false;
        self.linked.is_loading = true;
        self.cx.spawn_quietly(Lane::Browsing, load, |loaded| Message::LinkedTests(asked, loaded));
    }

    pub(super) fn take_linked_tests(&mut self, references: Vec<String>, loaded: Result<Loaded>) {
        self.linked.is_loading = false;
        let (latest, as_of) = match loaded {
            Ok(Loaded::Unchanged) => return,
            Ok(Loaded::Changed { latest, as_of }) => (latest, as_of),
            Err(error) => {
                self.cx.refuse(&error);
                (None, None)
            }
        };
        let automated = AutomatedResults { references, latest };
        self.cx.needs_draw |= automated != self.cx.automated;
        self.cx.automated = automated;
        self.linked.as_of = as_of;
    }
}
