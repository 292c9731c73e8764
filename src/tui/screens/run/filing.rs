//! Sending a bug or a run to a tracker.

use super::messages::{Message, Output, Prompt, Spot};
use super::outputs;
use crate::base::names::Named;
use crate::base::text;
use crate::manual::console_state::Subject;
use crate::manual::runs::{self, RunId};
use crate::trackers::{self, Destination, Sent, Service};
use crate::tui::context::{Context, Field, Offer, Request};
use crate::tui::widgets::format;

/// The text becomes the draft, and stays that until a tracker has it.
pub fn find_trackers(cx: &mut Context, spot: Spot, draft: String) {
    cx.drafts.set(Subject::Bug(spot.run, spot.target), draft);
    cx.hold_for(move |ws| {
        let offer = |service: &Service| {
            let detail = text::one_line(&service.bug_project(ws.project())?);
            Some(Offer {
                label: service.title().into(),
                detail,
                ..Offer::text(&text::name_of(service))
            })
        };
        Ok(Message::Trackers(spot, Service::VALUES.iter().filter_map(offer).collect()))
    });
}

pub fn ask_tracker(cx: &mut Context, spot: Spot, offers: Vec<Offer>) {
    if offers.is_empty() {
        return cx.warn("No tracker: set ADO_PROJECT_NAME, JIRA_PROJECT_KEY or GITHUB_REPOSITORY.");
    }
    cx.ask(Field::new(Prompt::BugTracker(spot), "File the bug in", "file it").offers(offers));
}

/// Returns whether the answer names a tracker.
pub fn file_bug(cx: &mut Context, Spot { run, target, .. }: Spot, answer: &str) -> bool {
    let Some(service) = text::parse_name::<Service>(answer) else {
        cx.warn("Answer azure, jira or github.");
        return false;
    };
    let draft = cx.drafts.get(Subject::Bug(run, target)).cloned().unwrap_or_default();
    cx.inform(format!("Filing the bug in {}…", service.title()));
    outputs::request(cx, run, Output::Bug { service, target, draft });
    true
}

/// A draft that has been edited since it was sent is kept.
pub fn end_filing(cx: &mut Context, subject: Subject, filed: &str, sent: &Sent) {
    if cx.drafts.get(subject).is_some_and(|draft| draft == filed) {
        cx.drafts.clear(subject);
    }
    cx.send(Request::Refresh);
    tell_of(cx, sent, "Filed");
}

fn offer_destination(place: &Destination) -> Offer {
    let detail = match place {
        Destination::Azure { .. } => "a test run in Azure Test Plans",
        Destination::Jira { .. } => "a comment in Jira",
    };
    Offer { detail: detail.into(), ..Offer::text(&place.to_string()) }
}

pub fn ask_destination(cx: &mut Context, run: RunId) {
    cx.hold_for(move |ws| {
        let places = trackers::destinations(ws, &runs::load(ws, run)?)?;
        let field = Field::new(Prompt::Destination(run), "Publish the run to", "publish")
            .example("azure, azure:PLAN, or a Jira issue")
            .offers(places.iter().map(offer_destination).collect());
        Ok(Request::Ask(field))
    });
}

/// Returns whether the answer names a place.
pub fn publish(cx: &mut Context, run: RunId, answer: &str) -> bool {
    let Ok(place) = Destination::parse(answer).inspect_err(|error| cx.refuse(error)) else {
        return false;
    };
    cx.inform(format!("Publishing to {place}…"));
    outputs::request(cx, run, Output::Publication(place));
    true
}

pub fn tell_of(cx: &mut Context, Sent { link, outcome, warnings }: &Sent, done: &str) {
    let done = if *outcome == trackers::Outcome::Created { done } else { "Already there:" };
    match format::first_warning(warnings) {
        None => cx.inform(format!("{done} {} · {}", link.id, link.url)),
        Some(warning) => cx.warn(format!("{done} {} · {warning}", link.id)),
    }
}
