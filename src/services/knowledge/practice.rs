//! Stores what testdeck learns from its own work, and chooses by that.

use rusqlite::{Connection, params};
use serde::Serialize;

use super::learning::{Content, Experience, Lesson, QValue, learn_in};
use crate::base::error::{Error, Result};
use crate::base::names::Named;
use crate::base::store::{Durability, Json};
use crate::base::workspace::Workspace;

const AGENT: &str = "testdeck";
/// This many are kept of each type of experience, and of the values.
const KEPT: u32 = 1000;
/// One try may have met a cold cache.
const TRIES: u32 = 2;
const EXPLORATION: f64 = 0.1;

/// Each outcome is an object, with its reward from 0 to 1.
pub fn experience(
    db: &Connection,
    task_type: &str,
    outcomes: impl IntoIterator<Item = (impl Serialize, f64)>,
) -> Result<()> {
    for (outcome, reward) in outcomes {
        let outcome = serde_json::to_value(outcome).and_then(serde_json::from_value);
        let outcome = outcome.map_err(Error::internal)?;
        learn_in(
            db,
            Lesson::new(AGENT, Experience { task_type: task_type.into(), reward, outcome }),
        )?;
    }
    prune(db, Experience::KIND, Some(task_type))
}

/// Forgets the experiences whose outcome names this `event`.
pub fn retract(db: &Connection, event: &str) -> Result<()> {
    db.prepare_cached("DELETE FROM lessons WHERE agent = ? AND lesson ->> '$.outcome.event' = ?")?
        .execute([AGENT, event])?;
    Ok(())
}

fn prune(db: &Connection, kind: &str, task_type: Option<&str>) -> Result<()> {
    db.prepare_cached(
        "DELETE FROM lessons WHERE id IN (
             SELECT id FROM lessons WHERE kind = ? AND agent = ? AND lesson ->> 'task_type' IS ?
             ORDER BY at_ms DESC, id DESC LIMIT -1 OFFSET ?)",
    )?
    .execute(params![kind, AGENT, task_type, KEPT])?;
    Ok(())
}

/// A choice that comes up again and again. An action's value is the mean of its rewards.
pub struct Choice {
    pub task_type: &'static str,
    /// Rewards are compared only within one state.
    pub state: String,
}

impl Choice {
    /// Returns the most valuable action, once each has had its tries; and now and then any.
    pub fn pick<A: Named, const N: usize>(
        &self,
        ws: &Workspace,
        actions: [A; N],
        random: &mut fastrand::Rng,
    ) -> Result<A> {
        let names = actions.each_ref().map(crate::base::text::name_of);
        Ok(actions[self.pick_position(ws, &names, random)?])
    }

    fn pick_position(
        &self,
        ws: &Workspace,
        actions: &[String],
        random: &mut fastrand::Rng,
    ) -> Result<usize> {
        let values = self.values(ws)?;
        let known = |at: usize| values.iter().find(|value| value.action_key == actions[at]);
        let tries = |at: usize| known(at).map_or(0, |value| value.update_count);
        let worth = |at: usize| known(at).map_or(0.0, |value| value.q_value);

        let untried =
            (0..actions.len()).filter(|&at| tries(at) < TRIES).min_by_key(|&at| tries(at));
        if let Some(untried) = untried {
            return Ok(untried);
        }
        if random.f64() < EXPLORATION {
            return Ok(random.usize(..actions.len()));
        }
        let best = (0..actions.len()).rev().max_by(|&a, &b| worth(a).total_cmp(&worth(b)));
        Ok(best.unwrap_or(0))
    }

    pub fn values(&self, ws: &Workspace) -> Result<Vec<QValue>> {
        ws.store().read(|db| {
            let mut query = db.prepare_cached(
                "SELECT lesson FROM lessons WHERE kind = ? AND agent = ? AND lesson ->> 'state_key' = ?",
            )?;
            let values = query.query_map([QValue::KIND, AGENT, &self.key()], |row| {
                let Json::<Lesson<QValue>>(lesson) = row.get(0)?;
                Ok(lesson.content)
            })?;
            Ok(values.collect::<rusqlite::Result<_>>()?)
        })
    }

    /// Stores how an action went, and moves its value.
    pub fn reward(
        &self,
        ws: &Workspace,
        action: &impl Named,
        reward: f64,
        duration_ms: u64,
    ) -> Result<()> {
        #[derive(Serialize)]
        struct Outcome<'a> {
            state: &'a str,
            action: &'a str,
            duration_ms: u64,
        }

        let value = QValue {
            state_key: self.key(),
            action_key: crate::base::text::name_of(action),
            q_value: reward,
            update_count: 1,
        };

        ws.store().write(Durability::Cache, |db| {
            let outcome = Outcome { state: &self.state, action: &value.action_key, duration_ms };
            experience(db, self.task_type, [(outcome, reward)])?;
            learn_in(db, Lesson::new(AGENT, value.clone()))?;
            prune(db, QValue::KIND, None)
        })
    }

    fn key(&self) -> String {
        format!("{}: {}", self.task_type, crate::base::text::shortened(&self.state, 400))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::services::knowledge::learning::{Query, recall};

    #[test]
    fn only_the_newest_experiences_of_a_type_are_kept() {
        let (_dir, ws) = crate::base::workspace::testing::workspace(&[]);
        let many = |count| (0..count).map(|number| (serde_json::json!({"n": number}), 1.0));
        let learn = |db: &Connection| {
            experience(db, "rare", many(1)).and(experience(db, "common", many(KEPT + 5)))
        };
        ws.store().write(Durability::Cache, learn).unwrap();
        let all = recall::<Experience>(&ws, &Query::default(), 0..1).unwrap();
        assert_eq!(all.total, KEPT as usize + 1);
        assert_eq!(all.lessons[0].lesson.content.outcome["n"], KEPT + 4);
    }
}
