//! Sending a bug or a run to a tracker. The keyboard does not wait for it.

use super::editor::{Offer, Spot};
use super::{App, Purpose};
use crate::base::names::Named;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::console_state::Subject;
use crate::manual::runs::{self, RunId};
use crate::trackers::{self, Destination, Outcome, Sent, Service};
use crate::tui::action::Action;

impl App {
    /// The text becomes the draft, and stays that until a tracker has it.
    pub(super) fn ask_bug_tracker(&mut self, spot: Spot, draft: String) {
        self.set_draft(Subject::Bug(spot.run, spot.target), draft);
        let offers = |ws: &Workspace| {
            let offer = |service: &Service| {
                let detail = text::one_line(&service.bug_project(ws.project())?);
                Some(Offer {
                    label: service.title().into(),
                    detail,
                    ..Offer::text(&text::name_of(service))
                })
            };
            Ok(Vec::from_iter(Service::VALUES.iter().filter_map(offer)))
        };
        self.hold_for(offers, move |app, offers| {
            if offers.is_empty() {
                return app.warn(
                    "No tracker: set ADO_PROJECT_NAME, JIRA_PROJECT_KEY or GITHUB_REPOSITORY.",
                );
            }
            app.choose_among(Purpose::BugTracker(spot), "File the bug in", "", offers);
        });
    }

    fn choose_among(&mut self, purpose: Purpose, title: &str, example: &str, offers: Vec<Offer>) {
        self.open_editor(purpose, title, example);
        if let Some(editor) = &mut self.editor {
            editor.offers = offers;
        }
    }

    /// Returns whether the answer names a tracker.
    pub(super) fn file_bug(&mut self, Spot { run, target, .. }: Spot, answer: &str) -> bool {
        let Some(service) = text::parse_name::<Service>(answer) else {
            self.warn("Answer azure, jira or github.");
            return false;
        };
        let (subject, me) = (Subject::Bug(run, target), self.me.clone());
        let draft = self.drafts.get(&subject).cloned().unwrap_or_default();
        let (filed, again) = (draft.clone(), self.keys.hint(Action::Bug));
        self.inform(format!("Filing the bug in {}…", service.title()));
        let file = move |ws: &Workspace, run: &runs::Run| {
            trackers::file_bug(ws, &me, service, (run, target), &draft).map_err(|error| {
                error.code.error(format!("The draft is kept under {again} · {error}"))
            })
        };
        self.produce(run, file, move |app, sent| {
            if app.drafts.get(&subject) == Some(&filed) {
                app.set_draft(subject, String::new());
            }
            app.sync.is_wanted = true;
            app.tell_of(&sent, "Filed");
        });
        true
    }

    pub(super) fn ask_destination(&mut self, run: RunId) {
        let places = move |ws: &Workspace| trackers::destinations(ws, &runs::load(ws, run)?);
        self.hold_for(places, move |app, places| {
            let offer = |place: &Destination| {
                let detail = match place {
                    Destination::Azure { .. } => "a test run in Azure Test Plans",
                    Destination::Jira { .. } => "a comment in Jira",
                };
                Offer { detail: detail.into(), ..Offer::text(&place.to_string()) }
            };
            let (example, offers) =
                ("azure, azure:PLAN, or a Jira issue", places.iter().map(offer));
            app.choose_among(
                Purpose::Destination(run),
                "Publish the run to",
                example,
                offers.collect(),
            );
        });
    }

    /// Returns whether the answer names a place.
    pub(super) fn publish(&mut self, run: RunId, answer: &str) -> bool {
        let Ok(place) = Destination::parse(answer).inspect_err(|error| self.refuse(error)) else {
            return false;
        };
        self.inform(format!("Publishing to {place}…"));
        let publish = move |ws: &Workspace, run: &runs::Run| trackers::publish(ws, run, &place);
        self.produce(run, publish, |app, sent| app.tell_of(&sent, "Published"));
        true
    }

    fn tell_of(&mut self, Sent { link, outcome, warnings }: &Sent, done: &str) {
        let done = if *outcome == Outcome::Created { done } else { "Already there:" };
        match &warnings[..] {
            [] => self.inform(format!("{done} {} · {}", link.id, link.url)),
            [only] => self.warn(format!("{done} {} · {only}", link.id)),
            [first, more @ ..] => {
                self.warn(format!("{done} {} · {first} (and {} more)", link.id, more.len()))
            }
        }
    }
}
