//! Stores experiences, the values of actions, and patterns. The types are part of the stored
//! format.

use std::ops::Range;

use rusqlite::{Connection, OptionalExtension, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{check_name, check_size};
use crate::base::error::{Result, refuse};
use crate::base::project::secrets::Secrets;
use crate::base::store::{Durability, Json, journal};
use crate::base::workspace::Workspace;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lesson<T> {
    pub agent_id: String,
    #[serde(flatten)]
    pub content: T,
    pub metadata: Map<String, Value>,
    /// This is in milliseconds since 1970.
    pub timestamp: i64,
}

impl<T> Lesson<T> {
    pub fn new(agent: &str, content: T) -> Self {
        let timestamp = journal::now().as_millisecond();
        Self { agent_id: agent.into(), content, metadata: Map::new(), timestamp }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Stored<T> {
    pub id: i64,
    #[serde(flatten)]
    pub lesson: Lesson<T>,
}

pub trait Content: Serialize + DeserializeOwned {
    const KIND: &str;

    fn check(&self) -> Result<()>;

    /// Returns what, beside its agent, makes a later lesson the same one.
    fn identity(&self) -> Option<Vec<&str>> {
        None
    }

    fn absorb(&mut self, _earlier: Self) {}
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Experience {
    pub task_type: String,
    pub reward: f64,
    pub outcome: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QValue {
    pub state_key: String,
    pub action_key: String,
    pub q_value: f64,
    pub update_count: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pattern {
    pub pattern: String,
    pub domain: String,
    pub confidence: f64,
    pub success_rate: f64,
    pub usage_count: u32,
}

fn check_share(name: &str, value: f64) -> Result<()> {
    if !(0.0..=1.0).contains(&value) {
        refuse!(InvalidParams, "{name} is from 0 to 1, not {value}");
    }
    Ok(())
}

fn check_count(name: &str, count: u32) -> Result<()> {
    if count == 0 {
        refuse!(InvalidParams, "{name} is at least 1");
    }
    Ok(())
}

fn mean((a, a_count): (f64, u32), (b, b_count): (f64, u32)) -> f64 {
    let share = f64::from(b_count) / (f64::from(a_count) + f64::from(b_count));
    a * (1.0 - share) + b * share
}

impl Content for Experience {
    const KIND: &str = "experience";

    fn check(&self) -> Result<()> {
        check_name("a task type", &self.task_type)?;
        check_share("a reward", self.reward)
    }
}

impl Content for QValue {
    const KIND: &str = "qvalue";

    fn check(&self) -> Result<()> {
        check_name("a state's key", &self.state_key)?;
        check_name("an action's key", &self.action_key)?;
        check_count("an update count", self.update_count)
    }

    fn identity(&self) -> Option<Vec<&str>> {
        Some(vec![&self.state_key, &self.action_key])
    }

    fn absorb(&mut self, earlier: Self) {
        self.q_value =
            mean((earlier.q_value, earlier.update_count), (self.q_value, self.update_count));
        self.update_count = self.update_count.saturating_add(earlier.update_count);
    }
}

impl Content for Pattern {
    const KIND: &str = "pattern";

    fn check(&self) -> Result<()> {
        if self.pattern.trim().is_empty() {
            refuse!(InvalidParams, "a pattern needs some text");
        }
        check_share("a confidence", self.confidence)?;
        check_share("a success rate", self.success_rate)?;
        check_count("a usage count", self.usage_count)
    }

    fn identity(&self) -> Option<Vec<&str>> {
        Some(vec![&self.pattern])
    }

    fn absorb(&mut self, earlier: Self) {
        let old_count = earlier.usage_count;
        let new_count = self.usage_count;
        self.confidence = mean((earlier.confidence, old_count), (self.confidence, new_count));
        self.success_rate = mean((earlier.success_rate, old_count), (self.success_rate, new_count));
        self.usage_count = old_count.saturating_add(new_count);
    }
}

pub fn learn<T: Content>(ws: &Workspace, lesson: Lesson<T>) -> Result<Stored<T>> {
    let lesson = Secrets::of(ws.project()).hide_in(lesson)?;
    ws.store().write(Durability::Local, |db| learn_in(db, lesson))
}

pub fn learn_in<T: Content>(db: &Connection, mut lesson: Lesson<T>) -> Result<Stored<T>> {
    check_name("an agent's id", &lesson.agent_id)?;
    lesson.content.check()?;
    check_size(&lesson)?;
    let identity = lesson
        .content
        .identity()
        .map(|parts| serde_json::json!([lesson.agent_id, parts]).to_string());
    let mut earlier =
        db.prepare_cached("SELECT lesson FROM lessons WHERE kind = ? AND identity = ?")?;
    if let Some(Json::<Lesson<T>>(earlier)) =
        earlier.query_row(params![T::KIND, identity], |row| row.get(0)).optional()?
    {
        lesson.content.absorb(earlier.content);
        if lesson.metadata.is_empty() {
            lesson.metadata = earlier.metadata;
        }
    }

    let mut upsert = db.prepare_cached(
        "INSERT INTO lessons VALUES (NULL, ?1, ?2, ?3, ?4, ?5)
         ON CONFLICT DO UPDATE SET at_ms = ?4, lesson = ?5 RETURNING id",
    )?;
    let values = params![T::KIND, identity, lesson.agent_id, lesson.timestamp, Json(&lesson)];
    Ok(Stored { id: upsert.query_row(values, |row| row.get(0))?, lesson })
}

/// All but the agent narrow only experiences.
#[derive(Debug, Default)]
pub struct Query {
    pub agent: Option<String>,
    pub task_type: Option<String>,
    pub min_reward: Option<f64>,
    pub from_ms: Option<i64>,
    pub to_ms: Option<i64>,
}

pub struct Recalled<T> {
    /// The newest comes first.
    pub lessons: Vec<Stored<T>>,
    pub total: usize,
    pub average_reward: Option<f64>,
}

const MATCHING: &str = "FROM lessons WHERE kind = ?1 AND (?2 IS NULL OR agent = ?2)
    AND (kind != 'experience' OR (
        (?3 IS NULL OR lesson ->> 'task_type' = ?3) AND (?4 IS NULL OR lesson ->> 'reward' >= ?4)
        AND (?5 IS NULL OR at_ms >= ?5) AND (?6 IS NULL OR at_ms <= ?6)))";

pub fn recall<T: Content>(
    ws: &Workspace,
    query: &Query,
    window: Range<usize>,
) -> Result<Recalled<T>> {
    let Query { agent, task_type, min_reward, from_ms, to_ms } = query;
    let values = params![T::KIND, agent, task_type, min_reward, from_ms, to_ms];
    ws.store().read(|db| {
        let mut totals =
            db.prepare_cached(&format!("SELECT count(*), avg(lesson ->> 'reward') {MATCHING}"))?;
        let (total, average_reward): (u32, _) =
            totals.query_row(values, |row| Ok((row.get(0)?, row.get(1)?)))?;
        let mut select = db.prepare_cached(&format!(
            "SELECT id, lesson {MATCHING} ORDER BY at_ms DESC, id DESC"
        ))?;
        let rows = select.query_map(values, |row| {
            let Json(lesson) = row.get(1)?;
            Ok(Stored { id: row.get(0)?, lesson })
        })?;
        let lessons = rows.take(window.end).skip(window.start).collect::<rusqlite::Result<_>>()?;
        Ok(Recalled { lessons, total: total as usize, average_reward })
    })
}
