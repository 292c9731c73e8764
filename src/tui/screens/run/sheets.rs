//! Reading ahead: the text of the case on screen, and of those that a key could show next.

use std::collections::BTreeSet;

use super::messages::Message;
use super::session::Session;
use super::state::RunScreen;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::runs::{self, Entry, EntryId, RunId, access};
use crate::manual::{cases, docs};
use crate::tui::context::Context;
use crate::tui::widgets::case::{PAST_RESULTS, Sheet};
use crate::tui::worker::Lane;

const KEPT_SHEETS: usize = 64;

fn read(ws: &Workspace, run: RunId, entry: &Entry) -> Result<Sheet> {
    let past = access::results_elsewhere(ws, run, entry, PAST_RESULTS)?;
    let case = access::case_of(ws, entry)?;
    let passage = case.source_refs.first().and_then(|reference| docs::passage(ws, reference).ok());
    let now = cases::load(ws, &entry.key)?;
    let is_edited = now.is_some_and(|now| runs::asks_otherwise(&now, entry, &case));
    Ok(Sheet { case, past, passage, is_edited })
}

pub fn load(cx: &mut Context, session: &mut Session) {
    let mut wanted = BTreeSet::from([session.entry]);
    wanted.extend(session.run.queue(Some(session.entry)).next());
    wanted.extend(cx.board.reserved);
    wanted.extend(session.listed.iter().skip(session.row().saturating_sub(1)).take(4));
    if session.sheets.len() > KEPT_SHEETS {
        session.sheets.retain(|id, _| wanted.contains(id));
    }

    // A sheet that is out of date stays on screen until the new one has been read.
    let run = session.run.clone();
    wanted.retain(|id| {
        let text = run.contains(*id).then(|| run.entry(*id).snapshot);
        let was_asked = text.is_none_or(|text| session.asked_texts.insert(*id, text) == Some(text));
        text.is_some() && !(was_asked && session.sheets.contains_key(id))
    });
    if wanted.is_empty() {
        return;
    }
    for id in &wanted {
        session.sheets.entry(*id).or_default();
    }

    let run_id = run.id;
    let read_all = move |ws: &Workspace| {
        wanted.into_iter().map(|id| Ok((id, read(ws, run.id, run.entry(id))?))).collect()
    };
    cx.spawn_quietly(Lane::Reading, read_all, move |sheets| Message::Sheets(run_id, sheets));
}

impl RunScreen {
    pub(super) fn take_sheets(
        &mut self,
        cx: &mut Context,
        run: RunId,
        sheets: Result<Vec<(EntryId, Sheet)>>,
    ) {
        let sheets = match sheets {
            Ok(sheets) => sheets,
            Err(error) => return cx.refuse(&error),
        };
        let Some(session) = self.session_of(run) else { return };
        for (id, sheet) in sheets {
            cx.needs_draw |= id == session.entry;
            session.sheets.insert(id, Some(sheet));
        }
    }
}
