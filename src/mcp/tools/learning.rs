//! Agentic QE's learning tools.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::memory::{PageSize, acting_as};
use crate::base::error::{Code, Result};
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::{Reads, Writes};
use crate::mcp::tool::{Call, Tool};
use crate::services::knowledge::learning::{
    self, Content, Experience, Lesson, Pattern, QValue, Query, Stored,
};

const REPLY_BYTES: usize = 32_000;
const PAGE_SIZE: PageSize = PageSize { usual: 50, most: 500 };
const STORED: &str = "stored";

type Object = Map<String, Value>;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "learning_store_experience",
            Writes,
            "Record how a task went, with a reward from 0 to 1.",
            store_experience,
        ),
        Tool::new(
            "learning_store_qvalue",
            Writes,
            "Record an action's value in a state. Repeats are averaged.",
            store_value,
        ),
        Tool::new(
            "learning_store_pattern",
            Writes,
            "Record something that works. Repeats are merged.",
            store_pattern,
        ),
        Tool::new(
            "learning_query",
            Reads,
            "Read experiences, values and patterns, newest first.",
            query,
        ),
    ]
}

fn learn<T: Content>(
    call: &Call,
    agent: &str,
    content: T,
    metadata: Option<Object>,
    at: Option<i64>,
) -> Result<Stored<T>> {
    let lesson = Lesson::new(agent, content);
    let timestamp = at.unwrap_or(lesson.timestamp);
    jiff::Timestamp::from_millisecond(timestamp)
        .map_err(|_| Code::InvalidParams.error("`timestamp` is in milliseconds since 1970"))?;
    learning::learn(
        &call.ws,
        Lesson { metadata: metadata.unwrap_or_default(), timestamp, ..lesson },
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ExperienceArgs {
    agent_id: String,
    task_type: String,
    reward: f64,
    outcome: Object,
    /// Epoch milliseconds
    timestamp: Option<i64>,
    metadata: Option<Object>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ExperienceStored {
    success: bool,
    experience_id: String,
    message: &'static str,
}

fn store_experience(call: &Call, args: ExperienceArgs) -> Result<ExperienceStored> {
    let ExperienceArgs { agent_id, task_type, reward, outcome, timestamp, metadata } = args;
    let experience = Experience { task_type, reward, outcome };
    let id = learn(call, &agent_id, experience, metadata, timestamp)?.id;
    Ok(ExperienceStored { success: true, experience_id: format!("exp-{id}"), message: STORED })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ValueArgs {
    agent_id: String,
    state_key: String,
    action_key: String,
    q_value: f64,
    update_count: Option<u32>,
    metadata: Option<Object>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ValueStored {
    success: bool,
    q_value_id: String,
    message: &'static str,
    q_value: f64,
    update_count: u32,
}

fn store_value(call: &Call, args: ValueArgs) -> Result<ValueStored> {
    let ValueArgs { agent_id, state_key, action_key, q_value, update_count, metadata } = args;
    let value = QValue { state_key, action_key, q_value, update_count: update_count.unwrap_or(1) };
    let stored = learn(call, &agent_id, value, metadata, None)?;
    Ok(ValueStored {
        success: true,
        q_value_id: format!("qval-{}", stored.id),
        message: STORED,
        q_value: stored.lesson.content.q_value,
        update_count: stored.lesson.content.update_count,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct PatternArgs {
    pattern: String,
    confidence: f64,
    agent_id: Option<String>,
    domain: Option<String>,
    usage_count: Option<u32>,
    success_rate: Option<f64>,
    metadata: Option<Object>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PatternStored {
    success: bool,
    pattern_id: String,
    message: &'static str,
    pattern: MergedPattern,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct MergedPattern {
    id: String,
    domain: String,
    confidence: f64,
    usage_count: u32,
    success_rate: f64,
}

fn store_pattern(call: &Call, args: PatternArgs) -> Result<PatternStored> {
    let pattern = Pattern {
        pattern: args.pattern,
        domain: args.domain.unwrap_or("general".into()),
        confidence: args.confidence,
        success_rate: args.success_rate.unwrap_or(1.0),
        usage_count: args.usage_count.unwrap_or(1),
    };
    let stored = learn(call, &acting_as(call, args.agent_id), pattern, args.metadata, None)?;

    let id = format!("pat-{}", stored.id);
    let Pattern { domain, confidence, usage_count, success_rate, .. } = stored.lesson.content;
    let pattern = MergedPattern { id: id.clone(), domain, confidence, usage_count, success_rate };
    Ok(PatternStored { success: true, pattern_id: id, message: STORED, pattern })
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum QueryType {
    #[default]
    All,
    Experiences,
    Qvalues,
    Patterns,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TimeRange {
    start: Option<i64>,
    end: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct QueryArgs {
    agent_id: Option<String>,
    task_type: Option<String>,
    min_reward: Option<f64>,
    query_type: Option<QueryType>,
    limit: Option<u32>,
    offset: Option<u32>,
    time_range: Option<TimeRange>,
}

/// Agentic QE gives the outcome as `action`, and its guide as `outcome`.
#[derive(Serialize)]
struct ExperienceRow {
    #[serde(flatten)]
    stored: Stored<Experience>,
    action: Object,
}

impl From<Stored<Experience>> for ExperienceRow {
    fn from(stored: Stored<Experience>) -> Self {
        Self { action: stored.lesson.content.outcome.clone(), stored }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Queried {
    success: bool,
    experiences: Vec<ExperienceRow>,
    q_values: Vec<Stored<QValue>>,
    patterns: Vec<Stored<Pattern>>,
    stats: Stats,
    next_offset: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Stats {
    total_experiences: usize,
    total_q_values: usize,
    total_patterns: usize,
    average_reward: Option<f64>,
}

impl Queried {
    /// The lists share one offset, so all are cut where the fullest must be.
    fn cut_to_fit(&mut self, wanted: QueryType, window: Range<usize>) {
        let budget = if wanted == QueryType::All { REPLY_BYTES / 3 } else { REPLY_BYTES };
        let cuts = [
            Page::within(budget, &self.experiences, 0, None).next_offset,
            Page::within(budget, &self.q_values, 0, None).next_offset,
            Page::within(budget, &self.patterns, 0, None).next_offset,
        ];
        let shown = cuts.into_iter().flatten().min().unwrap_or(window.len());
        self.experiences.truncate(shown);
        self.q_values.truncate(shown);
        self.patterns.truncate(shown);

        let Stats { total_experiences, total_q_values, total_patterns, .. } = self.stats;
        let longest = match wanted {
            QueryType::All => total_experiences.max(total_q_values).max(total_patterns),
            QueryType::Experiences => total_experiences,
            QueryType::Qvalues => total_q_values,
            QueryType::Patterns => total_patterns,
        };
        self.next_offset = Some(window.start + shown).filter(|&next| next < longest);
    }
}

fn query(call: &Call, args: QueryArgs) -> Result<Queried> {
    let window = PAGE_SIZE.window(args.offset, args.limit)?;
    let wanted = args.query_type.unwrap_or_default();
    let TimeRange { start: from_ms, end: to_ms } = args.time_range.unwrap_or_default();
    let query = Query {
        agent: args.agent_id,
        task_type: args.task_type,
        min_reward: args.min_reward,
        from_ms,
        to_ms,
    };

    // A list that is not wanted is still counted.
    let rows_of =
        |kind| if wanted == kind || wanted == QueryType::All { window.clone() } else { 0..0 };
    let ws = &call.ws;
    let experiences = learning::recall::<Experience>(ws, &query, rows_of(QueryType::Experiences))?;
    let values = learning::recall::<QValue>(ws, &query, rows_of(QueryType::Qvalues))?;
    let patterns = learning::recall::<Pattern>(ws, &query, rows_of(QueryType::Patterns))?;

    let mut reply = Queried {
        success: true,
        experiences: experiences.lessons.into_iter().map(ExperienceRow::from).collect(),
        q_values: values.lessons,
        patterns: patterns.lessons,
        stats: Stats {
            total_experiences: experiences.total,
            total_q_values: values.total,
            total_patterns: patterns.total,
            average_reward: experiences.average_reward,
        },
        next_offset: None,
    };
    reply.cut_to_fit(wanted, window);
    Ok(reply)
}
