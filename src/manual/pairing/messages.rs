//! What the tester and agents say to each other. These events belong to no run.

use jiff::Timestamp;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MessageKind {
    Message,
    Question,
    Answer,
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
        };
        Self { id, at, actor, text, kind }
    }
}

/// Whether this is the body of a message, a question or an answer.
pub fn is_said(body: &serde_json::Value) -> bool {
    Said::deserialize(body).is_ok()
}

pub fn post_message(ws: &Workspace, actor: &Actor, text: &str) -> Result<EventId> {
    let text = tidy(ws, text, "a message", MAX_TEXT_CHARS)?;
    ws.store().write(Durability::Record, |db| say(db, actor, Said::Message { text }))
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
    let id = EventId::random();
    let at = journal::now();
    let actor = actor.clone();
    journal::append(db, &Event { id, run: None, clock: 0, at, actor, supersedes: vec![], body })?;
    Ok(id)
}

/// A constant SQL tail that selects only what [`Said`] can read.
macro_rules! said {
    ($rest:literal) => {
        concat!(
            "WHERE run_id IS NULL
             AND kind IN ('message_posted.v1', 'question_asked.v1', 'question_answered.v1') ",
            $rest
        )
    };
}

pub(super) fn latest(db: &Connection) -> Result<Vec<Message>> {
    let newest = journal::select::<Said>(db, said!("ORDER BY seq DESC LIMIT 50"), [])?;
    Ok(newest.into_iter().rev().map(|(_, event)| event.into()).collect())
}

pub(super) fn between(db: &Connection, after: Seq, until: Seq) -> Result<Vec<(Seq, Event<Said>)>> {
    journal::select(db, said!("AND seq > ? AND seq <= ?"), [after, until])
}

pub(super) fn open_questions(db: &Connection) -> Result<Vec<Question>> {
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
