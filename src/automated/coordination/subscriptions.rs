//! Filters on the journal's feed, which also tell of jobs that end and heals that wait for review.
//! A subscription lasts as long as its process.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use serde_json::{Map, Value, json};
use uuid::Uuid;

use crate::base::actor::Actor;
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::store::journal::{self, Seq};
use crate::base::workspace::Workspace;
use crate::healing::{self, State};
use crate::manual::pairing::{Activity, Feed};
use crate::services::jobs;

const MAX_SUBSCRIPTIONS: usize = 200;
const JOB_ENDED: &str = "job_ended";
const HEAL_PENDING: &str = "heal_pending";

#[derive(Debug, Clone)]
pub struct Interest {
    /// Names of emitted events, or kinds of activity. A `*` at the end stands for any text.
    pub events: Vec<String>,
    /// Each of these fields must be equal in the event itself or, if that lacks it, in its data.
    pub filter: Map<String, Value>,
}

impl Interest {
    fn names(&self, name: &str) -> bool {
        self.events.iter().any(|wanted| match wanted.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => name == wanted,
        })
    }

    fn takes(&self, activity: &Activity) -> bool {
        let fields = serde_json::to_value(activity).unwrap_or_default();
        let is_equal = |(name, wanted): (&String, &Value)| {
            fields.get(name).or(fields["data"].get(name)) == Some(wanted)
        };
        self.names(activity.event.as_deref().unwrap_or(activity.kind))
            && self.filter.iter().all(is_equal)
    }
}

#[derive(Clone)]
struct Subscription {
    interest: Interest,
    cursor: Seq,
    /// The jobs and heals that its owner knows of. The journal has neither, so no cursor covers them.
    told: HashSet<String>,
}

#[derive(Default)]
struct Subscriptions(Mutex<HashMap<Uuid, Subscription>>);

fn with_all<T>(ws: &Workspace, work: impl FnOnce(&mut HashMap<Uuid, Subscription>) -> T) -> T {
    let all = ws.memory::<Subscriptions>();
    let mut all = all.0.lock().unwrap_or_else(PoisonError::into_inner);
    work(&mut all)
}

fn unknown(id: Uuid) -> Error {
    Code::InvalidParams.error(format!("this server has no subscription {id}; subscribe again"))
}

/// It tells of what happens from now on.
pub fn subscribe(ws: &Workspace, interest: Interest) -> Result<Uuid> {
    if interest.events.is_empty() {
        refuse!(InvalidParams, "name at least one event, such as `verdict` or `{JOB_ENDED}`");
    }
    let cursor = ws.store().read(journal::last_seq)?;
    let told = outside_journal(ws, &interest, cursor)?.iter().filter_map(subject).collect();
    with_all(ws, |all| {
        if all.len() >= MAX_SUBSCRIPTIONS {
            refuse!(LimitExceeded, "a server keeps {MAX_SUBSCRIPTIONS} subscriptions; end one");
        }
        let id = Uuid::new_v4();
        all.insert(id, Subscription { interest, cursor, told });
        Ok(id)
    })
}

pub fn unsubscribe(ws: &Workspace, id: Uuid) -> Result<()> {
    with_all(ws, |all| all.remove(&id)).map(drop).ok_or_else(|| unknown(id))
}

/// Counts the subscriptions of this process that take the event.
pub fn listeners(ws: &Workspace, activity: &Activity) -> usize {
    with_all(ws, |all| all.values().filter(|own| own.interest.takes(activity)).count())
}

/// What the subscription has not yet told. With `after`, the journal is read from there.
pub fn news(ws: &Workspace, id: Uuid, after: Option<Seq>) -> Result<Feed> {
    let own = with_all(ws, |all| all.get(&id).cloned()).ok_or_else(|| unknown(id))?;
    let after = after.unwrap_or(own.cursor);
    let mut feed = Feed::wanted(ws, after, |activity| own.interest.takes(activity))?;

    let mut others = outside_journal(ws, &own.interest, after)?;
    others.retain(|activity| subject(activity).is_some_and(|id| !own.told.contains(&id)));
    feed.events.splice(..0, others);
    Ok(feed)
}

/// Notes how far the door's reply took the subscriber.
pub fn has_read(ws: &Workspace, id: Uuid, cursor: Seq, events: &[Activity]) {
    with_all(ws, |all| {
        if let Some(own) = all.get_mut(&id) {
            own.cursor = cursor;
            own.told.extend(events.iter().filter_map(subject));
        }
    });
}

/// The id of the job or heal that an event is about.
fn subject(activity: &Activity) -> Option<String> {
    let data = activity.data.as_ref().filter(|_| activity.event.is_none())?;
    data["taskId"].as_str().or(data["suggestionId"].as_str()).map(String::from)
}

fn outside_journal(ws: &Workspace, interest: &Interest, cursor: Seq) -> Result<Vec<Activity>> {
    let mut events = Vec::new();
    if interest.names(JOB_ENDED) {
        let ended = jobs::every(ws)?.into_iter().filter(|job| job.state.has_ended());
        for job in ended.filter(|job| job.parent.is_none()) {
            let data = json!({"taskId": job.id, "status": job.state, "summary": job.summary});
            let at = job.ended_at.unwrap_or_else(journal::now);
            let plain = Activity::new(cursor, JOB_ENDED, at, job.actor, job.title);
            events.push(Activity { data: Some(data), ..plain });
        }
    }
    if interest.names(HEAL_PENDING) {
        for heal in healing::list_in(ws, State::Pending, None)? {
            let healer = Actor::runner("healing");
            let plain = Activity::new(cursor, HEAL_PENDING, heal.seen_at, healer, heal.title());
            events.push(Activity { data: Some(json!({"suggestionId": heal.id})), ..plain });
        }
    }
    events.retain(|activity| interest.takes(activity));
    events.sort_by_key(|activity| activity.at);
    Ok(events)
}
