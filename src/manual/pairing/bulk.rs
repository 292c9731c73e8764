//! One verdict from an agent on many cases.

use std::collections::{BTreeSet, HashSet};

use super::agent::{Agent, newly_blocked, require_reason};
use super::claims::{Claims, awaits_verdict};
use crate::base::error::{Code, Result, refuse};
use crate::base::store::Durability;
use crate::manual::runs::{Change, EntryId, Outcome, Recording, Run, RunId, Transaction, history};

pub enum BulkScope {
    /// Every open case that is not another agent's or assigned to someone else.
    Remaining,
    Addresses(Vec<String>),
}

pub struct Bulk {
    pub run: Run,
    /// Each entry comes with whether its verdict is only a proposal.
    pub processed: Vec<(EntryId, bool)>,
    pub newly_blocked: Vec<EntryId>,
    /// Each name comes with the reason.
    pub left_out: Vec<(String, String)>,
}

impl Agent {
    /// Without a run, it takes the user's newest active one.
    pub fn decide_many(
        &self,
        run: Option<&str>,
        scope: &BulkScope,
        outcome: Outcome,
        reason: Option<String>,
    ) -> Result<Bulk> {
        require_reason(outcome, reason.as_deref(), Code::ReasonRequired, "reason")?;
        let run = match run {
            Some(_) => self.run(run)?.id,
            None => self.newest_run()?,
        };
        let (run, (before, taken, left_out)) = self.transact(run, Durability::Record, |tx| {
            let before = tx.run().clone();
            before.require_running()?;
            let claims = Claims::read(&self.ws, tx.db, &before)?;
            let Selected { chosen, left_out } = self.select(&before, &claims, scope)?;
            let taken = self.record_many(tx, chosen, outcome, reason.as_deref())?;
            Ok((before, taken, left_out))
        })?;

        let processed =
            taken.into_iter().map(|id| (id, self.has_proposed(&run, run.latest(id)))).collect();
        let newly_blocked = newly_blocked(&before, &run);
        Ok(Bulk { run, processed, newly_blocked, left_out })
    }

    /// Returns the entries that got the verdict.
    fn record_many(
        &self,
        tx: &mut Transaction<'_>,
        chosen: BTreeSet<EntryId>,
        outcome: Outcome,
        reason: Option<&str>,
    ) -> Result<BTreeSet<EntryId>> {
        // Dependents come second: by then the first verdicts have blocked most of them.
        let behind = match outcome {
            Outcome::Passed => HashSet::new(),
            _ => downstream(tx.run(), &chosen),
        };
        let (dependents, others): (Vec<_>, Vec<_>) =
            chosen.into_iter().partition(|id| behind.contains(id));

        let mut taken = BTreeSet::new();
        for mut group in [others, dependents] {
            group.retain(|&id| awaits_verdict(tx.run(), id));
            let targets = group.iter().map(|&id| tx.run().latest(id)).collect();
            let note = reason.map(str::to_owned);
            let recording = Recording { note, ..Recording::new(outcome, targets) };
            tx.apply(&self.actor, Change::Verdict(recording))?;
            taken.extend(group);
        }
        Ok(taken)
    }

    fn newest_run(&self) -> Result<RunId> {
        let active = self.ws.store().read(history::active)?;
        match active.iter().find(|run| run.owner == self.ws.project().user_name()) {
            Some(run) => Ok(run.id),
            None => refuse!(NoActiveRun, "you have no active run; start one, or name a run"),
        }
    }

    fn select(&self, run: &Run, claims: &Claims, scope: &BulkScope) -> Result<Selected> {
        let mut chosen = BTreeSet::new();
        let mut left_out = Vec::new();
        let asked: Vec<_> = match scope {
            BulkScope::Remaining => run.queue(None).collect(),
            BulkScope::Addresses(addresses) => {
                let mut found = Vec::new();
                for address in addresses {
                    match run.resolve_address(address) {
                        Ok(id) => found.push(id),
                        Err(error) if error.code == Code::AmbiguousId => return Err(error),
                        Err(_) => left_out.push((address.clone(), "not in this run".to_owned())),
                    }
                }
                found
            }
        };

        for id in asked {
            let state = run.state(id);
            let takes_all = matches!(scope, BulkScope::Remaining);
            let reason = match (claims.other_agent_on(id, self.id), &state.assignee) {
                _ if !state.status().is_open() => format!("already {}", state.status().name()),
                _ if !awaits_verdict(run, id) => "a proposal waits for review".to_owned(),
                _ if claims.is_under_a_cursor(id) => "a tester is on it".to_owned(),
                (Some(other), _) if takes_all => format!("claimed by {other}"),
                (_, Some(to)) if takes_all && !state.is_open_to(&self.actor.name) => {
                    format!("assigned to {to}")
                }
                _ => {
                    chosen.insert(id);
                    continue;
                }
            };
            left_out.push((run.name_of(id), reason));
        }

        if chosen.is_empty() {
            let first = left_out.first().map(|(name, reason)| format!(" ({name}: {reason})"));
            let first = first.unwrap_or_default();
            refuse!(NoTestsToProcess, "no open case to record{first}; see get_execution_status");
        }
        Ok(Selected { chosen, left_out })
    }
}

struct Selected {
    chosen: BTreeSet<EntryId>,
    /// Each name comes with the reason.
    left_out: Vec<(String, String)>,
}

/// The entries that depend on one of `roots`, however indirectly.
fn downstream(run: &Run, roots: &BTreeSet<EntryId>) -> HashSet<EntryId> {
    let mut behind = HashSet::new();
    for id in run.ids() {
        if run.needs(id).any(|needed| roots.contains(&needed) || behind.contains(&needed)) {
            behind.insert(id);
        }
    }
    behind
}
