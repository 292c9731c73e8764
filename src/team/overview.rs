//! Who is at work, and how far a run has come: what the team pane and `team status` show.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::tz::TimeZone;
use serde::Serialize;

use super::books;
use super::standing::{Standing, standing};
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::store::journal;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::pairing::teammates::{self, Presence};
use crate::manual::runs::history::{self, RunSummary};
use crate::manual::runs::{Estimates, Progress, Run, RunId, Share, access};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Overview {
    #[serde(flatten)]
    pub standing: Standing,
    /// Every console and agent, on this machine too.
    pub present: Vec<Presence>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RunOverview {
    pub id: RunId,
    pub title: String,
    #[serde(flatten)]
    pub progress: Progress,
    /// Who is on which case.
    #[serde(skip)]
    places: Vec<(Actor, String)>,
}

impl Overview {
    /// `None` for a project that is not shared.
    pub fn of(ws: &Workspace) -> Result<Option<Self>> {
        let Some(standing) = standing(ws)? else { return Ok(None) };
        let mut present = teammates::on_this_machine(ws)?;
        present.extend(teammates::all(ws).iter().cloned());
        Ok(Some(Self { standing, present }))
    }

    pub fn who_is_here(&self) -> String {
        let names = BTreeSet::from_iter(self.present.iter().map(Presence::name));
        match Vec::from_iter(names).join(", ") {
            nobody if nobody.is_empty() => "No console or agent is connected.".into(),
            names => format!("Here now: {names}"),
        }
    }

    pub fn of_run(&self, ws: &Workspace, run: &Run) -> Result<RunOverview> {
        Ok(self.of_estimated_run(run, &access::estimates(ws, run)?))
    }

    pub fn of_estimated_run(&self, run: &Run, estimates: &Estimates) -> RunOverview {
        let place = |presence: &Presence| {
            let (_, entry) = presence.at.filter(|(id, at)| *id == run.id && run.contains(*at))?;
            let is_at_work = !presence.actor.is_agent() || run.state(entry).status().is_open();
            is_at_work.then(|| (presence.actor.clone(), run.name_of(entry)))
        };
        let places: Vec<_> = self.present.iter().filter_map(place).collect();
        let people = places.iter().filter(|(actor, _)| actor.is_person());
        let people = Vec::from_iter(people.map(|(actor, _)| actor.name.as_str()));
        let mut progress = run.progress(estimates, &people);
        // An agent is listed from its first case on, and not only from its first verdict.
        for (actor, _) in places.iter().filter(|(actor, _)| actor.is_agent()) {
            progress.add_agent(&actor.name);
        }
        RunOverview { id: run.id, title: run.summary().title().to_owned(), progress, places }
    }
}

pub fn has_arrived(ws: &Workspace, run: RunId) -> Result<bool> {
    ws.store().read(|db| Ok(!books::is_in_backlog(db, run)?))
}

/// The newest run that a tester could join. A teammate's exploratory session is their own, and a
/// run of which only a part has arrived may have ended long ago.
pub fn newest_run(ws: &Workspace) -> Result<Option<RunSummary>> {
    ws.store().read(|db| {
        for run in history::active(db)? {
            if run.is_open_to(ws.project().user_name()) && !books::is_in_backlog(db, run.id)? {
                return Ok(Some(run));
            }
        }
        Ok(None)
    })
}

impl RunOverview {
    /// The cases that they are on, or nothing.
    pub fn place_of(&self, share: &Share) -> String {
        let is_theirs = |actor: &Actor| {
            actor.is_agent() == share.is_agent
                && actor.name.to_lowercase() == share.name.to_lowercase()
        };
        let places = self.places.iter().filter(|(actor, _)| is_theirs(actor));
        Vec::from_iter(places.map(|(_, case)| case.as_str())).join(", ")
    }

    /// `14 left, 4 of them unassigned; should end about 15:40, in 35m with 3 testers`
    pub fn outlook(&self) -> String {
        let Progress { left, unassigned, testers, seconds_left, .. } = self.progress;
        let what = match (left, unassigned) {
            (0, _) => return "every case has a verdict".into(),
            (_, 0) => format!("{left} left"),
            _ if unassigned == left => format!("{left} left, none assigned"),
            _ => format!("{left} left, {unassigned} of them unassigned"),
        };
        let time = seconds_left.map(Duration::from_secs);
        let Some((time, end)) =
            time.and_then(|time| Some((time, journal::now().checked_add(time).ok()?)))
        else {
            return format!("{what}; no case has been timed yet");
        };
        let form = if time.as_secs() < 12 * 3600 { "%H:%M" } else { "%b %d %H:%M" };
        let end = end.to_zoned_datetime(TimeZone::system()).strftime(form).to_string();
        let testers = text::counted(testers, "tester");
        format!("{what}; should end about {end}, in {} with {testers}", text::duration(time))
    }
}
