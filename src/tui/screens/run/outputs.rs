//! Making reports, bundles, bugs and publications of a run. The keyboard does not wait for them.

use std::path::Path;

use super::messages::{Message, Output};
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::bundle;
use crate::manual::console_state::Subject;
use crate::manual::runs::{self, Run, RunId};
use crate::tui::action::Action;
use crate::tui::context::{Context, Request};
use crate::tui::routing::Routed;
use crate::tui::worker::Lane;
use crate::{reports, trackers};

/// The output shows the run as it is once every change so far has committed.
pub fn request(cx: &mut Context, id: RunId, output: Output) {
    cx.spawn(Lane::Ordered, move |ws| Ok(Message::Produce(runs::load(ws, id)?, output)));
}

fn wrote(ws: &Workspace, path: &Path) -> Request {
    Request::Inform(format!("Wrote {}", ws.project().relative(path)))
}

pub fn produce(cx: &mut Context, run: Run, output: Output) {
    let me = cx.me.clone();
    let bug_key = cx.key(Action::Bug);
    cx.spawn(Lane::Producing, move |ws| -> Result<Routed> {
        Ok(match output {
            Output::Report => Message::OpenReport(reports::write_all(ws, &run)?.html).into(),
            Output::AuditTrail => wrote(ws, &reports::write_audit(ws, &run)?).into(),
            Output::Bundle => {
                let path = bundle::default_path(ws.project(), &run);
                bundle::export(ws, &run, &path)?;
                wrote(ws, &path).into()
            }
            Output::Bug { service, target, draft } => {
                let sent = trackers::file_bug(ws, &me, service, (&run, target), &draft).map_err(
                    |error| {
                        error.code.error(format!("The draft is kept under {bug_key} · {error}"))
                    },
                )?;
                Message::BugFiled { subject: Subject::Bug(run.id, target), draft, sent }.into()
            }
            Output::Publication(place) => {
                Message::Published(trackers::publish(ws, &run, &place)?).into()
            }
        })
    });
}
