//! What the tester and agents say to each other. These events belong to no run.

use jiff::{SignedDuration, Timestamp};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Activity;
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::project::secrets::Secrets;
use crate::base::store::Durability;
use crate::base::store::journal::{self, Event, EventId, Seq};
use crate::base::text;
use crate::base::workspace::Workspace;

const MAX_TEXT_CHARS: usize = 8000;
const MAX_OPTION_CHARS: usize = 200;
/// Each can be chosen with one digit.
const MAX_OPTIONS: usize = 9;
const MAX_NAME_CHARS: usize = 200;
/// A console that opens later than this is not warned of a notice.
const LONGEST_URGENCY: SignedDuration = SignedDuration::from_hours(24);

/// These kinds are part of the stored format.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
pub(super) enum Said {
    #[serde(rename = "message_posted.v1")]
    Message { text: String },
    #[serde(rename = "question_asked.v1")]
    Question { text: String, options: Vec<String> },
    #[serde(rename = "question_answered.v1")]
    Answer { question: EventId, text: String },
    #[serde(rename = "notice_posted.v1")]
    Notice { text: String, urgent_until: Timestamp },
    /// It is for other agents, and the console does not show it.
    #[serde(rename = "event_emitted.v1")]
    Emitted { name: String, data: Map<String, Value>, metadata: Map<String, Value> },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MessageKind {
    Message,
    Question,
    Answer,
    Notice,
    Emitted,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    pub id: EventId,
    pub at: Timestamp,
    pub actor: Actor,
    pub text: String,
    pub kind: MessageKind,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Question {
    pub id: EventId,
    pub at: Timestamp,
    pub actor: Actor,
    pub text: String,
    pub options: Vec<String>,
}

impl From<Event<Said>> for Message {
    fn from(Event { id, at, actor, body, .. }: Event<Said>) -> Self {
        let (kind, text) = match body {
            Said::Message { text } => (MessageKind::Message, text),
            Said::Question { text, .. } => (MessageKind::Question, text),
            Said::Answer { text, .. } => (MessageKind::Answer, text),
            Said::Notice { text, .. } => (MessageKind::Notice, text),
            Said::Emitted { name, .. } => (MessageKind::Emitted, name),
        };
        Self { id, at, actor, text, kind }
    }
}

/// Whether this is the body of something that was said.
pub fn is_said(body: &serde_json::Value) -> bool {
    Said::deserialize(body).is_ok()
}

pub fn post_message(ws: &Workspace, actor: &Actor, text: &str) -> Result<EventId> {
    let text = tidy(ws, text, "a message", MAX_TEXT_CHARS)?;
    ws.store().write(Durability::Record, |db| say(db, actor, Said::Message { text }))
}

/// A message that the console shows on any screen, for `seconds` at most.
pub fn post_urgent(ws: &Workspace, actor: &Actor, text: &str, seconds: Option<u32>) -> Result<()> {
    let text = tidy(ws, text, "a notice", MAX_TEXT_CHARS)?;
    let asked = seconds.map(|seconds| SignedDuration::from_secs(seconds.into()));
    let urgent_until = journal::now() + asked.unwrap_or(LONGEST_URGENCY).min(LONGEST_URGENCY);
    let notice = Said::Notice { text, urgent_until };
    ws.store().write(Durability::Record, |db| say(db, actor, notice)).map(drop)
}

/// Returns the event as its readers will get it.
pub fn emit(
    ws: &Workspace,
    actor: &Actor,
    name: &str,
    data: Map<String, Value>,
    metadata: Map<String, Value>,
) -> Result<(EventId, Activity)> {
    let name = tidy(ws, &text::one_line(name), "an event's name", MAX_NAME_CHARS)?;
    let (data, metadata) = Secrets::of(ws.project()).hide_in((data, metadata))?;
    if serde_json::to_vec(&(&data, &metadata)).is_ok_and(|json| json.len() > MAX_TEXT_CHARS) {
        refuse!(LimitExceeded, "an event has at most {MAX_TEXT_CHARS} bytes of data; shorten it");
    }
    ws.store().write(Durability::Record, |db| {
        let id = say(db, actor, Said::Emitted { name, data, metadata })?;
        let cursor = journal::last_seq(db)?;
        Ok((id, Activity::of_said(cursor, journal::at(db, cursor)?)))
    })
}

/// Asking again what is still open gives the same question, so a retry does not nag.
pub fn ask(ws: &Workspace, actor: &Actor, text: &str, options: Vec<String>) -> Result<EventId> {
    let text = tidy(ws, text, "a question", MAX_TEXT_CHARS)?;
    if options.len() > MAX_OPTIONS {
        refuse!(LimitExceeded, "a question has at most {MAX_OPTIONS} options; offer fewer");
    }
    let option = |option: String| tidy(ws, &text::one_line(&option), "an option", MAX_OPTION_CHARS);
    let options: Vec<_> = options.into_iter().map(option).collect::<Result<_>>()?;
    ws.store().write(Durability::Record, |db| {
        let is_same =
            |open: &Question| open.actor == *actor && open.text == text && open.options == options;
        let same = open_questions(db)?.into_iter().find(is_same);
        match same {
            Some(same) => Ok(same.id),
            None => say(db, actor, Said::Question { text, options }),
        }
    })
}

/// A bare number chooses that option, unless it is itself one of the options.
pub fn answer(ws: &Workspace, actor: &Actor, question: EventId, text: &str) -> Result<EventId> {
    let text = tidy(ws, text, "an answer", MAX_TEXT_CHARS)?;
    ws.store().write(Durability::Record, |db| {
        let Some(asked) = open_questions(db)?.into_iter().find(|open| open.id == question) else {
            refuse!(InvalidParams, "that question is no longer open; write a message instead");
        };
        let number = text.parse::<usize>().ok().filter(|_| !asked.options.contains(&text));
        let chosen = number.and_then(|number| asked.options.get(number.checked_sub(1)?));
        say(db, actor, Said::Answer { question, text: chosen.cloned().unwrap_or(text) })
    })
}

pub fn answer_to(ws: &Workspace, question: EventId) -> Result<Option<Message>> {
    let tail = "WHERE run_id IS NULL AND kind = 'question_answered.v1'
                AND body ->> '$.data.question' = ?";
    let mut answers = ws.store().read(|db| journal::select::<Said>(db, tail, [question]))?;
    Ok(answers.pop().map(|(_, event)| event.into()))
}

fn tidy(ws: &Workspace, text: &str, what: &str, limit: usize) -> Result<String> {
    match text::non_blank(Secrets::of(ws.project()).hide(text)) {
        None => refuse!(InvalidParams, "{what} needs some text"),
        Some(text) if text.chars().count() > limit => {
            refuse!(LimitExceeded, "{what} is limited to {limit} characters; shorten it")
        }
        Some(text) => Ok(text),
    }
}

fn say(db: &Connection, actor: &Actor, body: Said) -> Result<EventId> {
    let event = Event::outside_runs(actor, body);
    journal::append(db, &event)?;
    Ok(event.id)
}

/// A constant SQL tail that selects what is said to the tester, and any further kind.
macro_rules! said {
    ($rest:literal $(, also $kind:literal)?) => {
        concat!(
            "WHERE run_id IS NULL AND kind IN (
             'message_posted.v1', 'question_asked.v1', 'question_answered.v1', 'notice_posted.v1'",
            $(", '", $kind, "'",)?
            ") ",
            $rest
        )
    };
}

pub(super) fn latest(db: &Connection) -> Result<Vec<Message>> {
    let newest = journal::select::<Said>(db, said!("ORDER BY seq DESC LIMIT 50"), [])?;
    Ok(newest.into_iter().rev().map(|(_, event)| event.into()).collect())
}

pub(super) fn between(db: &Connection, after: Seq, until: Seq) -> Result<Vec<(Seq, Event<Said>)>> {
    journal::select(
        db,
        said!("AND seq > ? AND seq <= ? ORDER BY seq", also "event_emitted.v1"),
        [after, until],
    )
}

/// The newest notice that is still urgent.
pub(super) fn urgent(db: &Connection) -> Result<Option<Message>> {
    let tail = "WHERE run_id IS NULL AND kind = 'notice_posted.v1' ORDER BY seq DESC LIMIT 20";
    let now = journal::now();
    let is_urgent = |event: &Event<Said>| matches!(event.body, Said::Notice { urgent_until, .. } if urgent_until > now);
    let mut notices = journal::select(db, tail, [])?.into_iter().map(|(_, event)| event);
    Ok(notices.find(is_urgent).map(Message::from))
}

pub fn open_questions(db: &Connection) -> Result<Vec<Question>> {
    let tail = "WHERE run_id IS NULL AND kind = 'question_asked.v1' AND id NOT IN (
                    SELECT body ->> '$.data.question' FROM events
                    WHERE run_id IS NULL AND kind = 'question_answered.v1'
                ) ORDER BY seq";
    let question = |(_, Event { id, at, actor, body, .. })| match body {
        Said::Question { text, options } => Some(Question { id, at, actor, text, options }),
        _ => None,
    };
    Ok(journal::select(db, tail, [])?.into_iter().filter_map(question).collect())
}
