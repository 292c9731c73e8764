//! Handing cases over: to a person, to an agent, or to their automated tests.

use std::collections::BTreeSet;

use super::messages::{Message, Prompt};
use super::state::RunScreen;
use crate::automated::fleet::linked;
use crate::base::text;
use crate::manual::runs::{Change, EntryId, RunId};
use crate::services::jobs::JobId;
use crate::tui::action::Action;
use crate::tui::context::{Context, Field, Offer, Request, completions};

pub fn tell_of_automation(cx: &mut Context, jobs: Vec<JobId>) {
    let cases = text::counted(jobs.len(), "case");
    cx.inform(format!("Running the tests of {cases} · {} shows them", cx.key(Action::ShowFleet)));
    cx.send(Request::AwaitJobs(jobs));
}

impl RunScreen {
    pub(super) fn ask_assignee(&mut self, cx: &mut Context) {
        let Some(session) = self.at_work() else { return };
        let chosen = session.chosen();
        let what = match chosen[..] {
            [one] => session.run.name_of(one),
            _ => text::counted(chosen.len(), "case"),
        };
        let prompt = Prompt::Assignee(session.run.id, chosen);
        cx.ask(Field::new(prompt, format!("Assign {what} to"), "save").example("a name"));
    }

    pub(super) fn assignees_like(&self, cx: &Context, typed: &str) -> Vec<Offer> {
        let runs = self.session.iter().map(|session| &session.run);
        let assigned =
            runs.flat_map(|run| run.ids().filter_map(|id| run.state(id).assignee.as_deref()));
        let agents = cx.board.agents.iter().map(|agent| agent.name.as_str());
        let agents = agents.chain(cx.board.teammates.iter().map(|one| one.actor.name.as_str()));
        let others: BTreeSet<_> =
            assigned.chain(agents).filter(|name| *name != cx.me.name).collect();

        let mut offers = completions(typed, [cx.me.name.as_str()].into_iter().chain(others));
        if "nobody".starts_with(typed) {
            offers.push(Offer { label: "nobody".into(), ..Offer::text("") });
        }
        offers
    }

    pub(super) fn assign(
        &mut self,
        cx: &mut Context,
        run: RunId,
        entries: Vec<EntryId>,
        name: String,
    ) {
        let to = text::non_blank(name);
        let count = text::counted(entries.len(), "case");
        let done = format!("Assigned {count} to {}", to.as_deref().unwrap_or("nobody"));
        if self.submit(cx, run, Change::Assign { entries, to }) {
            self.finish_selection(cx, &done);
        }
    }

    /// Runs the tests of the case under the cursor, or of the selected ones that have any.
    pub(super) fn run_automation(&mut self, cx: &mut Context) {
        let Some(session) = self.at_work() else { return };
        let entries = session.chosen();
        session.selection.clear();

        let run = session.run.id;
        let me = cx.me.clone();
        cx.hold_for(move |ws| {
            linked::start(ws, &me, run, &entries).map(Message::AutomationStarted)
        });
    }
}
