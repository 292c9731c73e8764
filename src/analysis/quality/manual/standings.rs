//! Where each case stands over all the runs of one build.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use rusqlite::Connection;

use super::clocks::Corrections;
use crate::analysis::quality::first_few;
use crate::analysis::quality::repairs::Repairs;
use crate::base::error::Result;
use crate::base::store::journal;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, CaseKey};
use crate::manual::runs::history::RunSummary;
use crate::manual::runs::{
    self, Attempt, AttemptRef, Entry, EntryId, EntryState, Outcome, Run, RunStatus, Verdict,
    renames,
};

/// The unit that has one result in a build.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub key: CaseKey,
    pub row: Option<usize>,
    pub configuration: Option<String>,
    pub environment: Option<String>,
}

impl Slot {
    /// Whether a result here answers an earlier one there. A run that names no environment stands
    /// for any, but a failure in a configuration is answered only there.
    pub fn stands_for(&self, earlier: &Self) -> bool {
        let folded = |name: &Option<String>| name.as_ref().map(|name| name.to_lowercase());
        let agrees = |own: Option<String>, other: Option<String>| {
            own.is_none() || other.is_none() || own == other
        };
        (self.row.is_none() || earlier.row.is_none() || self.row == earlier.row)
            && (earlier.configuration.is_none()
                || folded(&self.configuration) == folded(&earlier.configuration))
            && agrees(folded(&self.environment), folded(&earlier.environment))
    }
}

/// The verdict by which one run counts a case.
struct Counted {
    verdict: Verdict,
    outcome: Outcome,
}

#[derive(Default)]
pub struct Standing {
    address: String,
    pub bugs: Vec<String>,
    /// One for each run that has a verdict on it.
    counted: Vec<Counted>,
    /// Which of those decides.
    newest: Option<usize>,
    /// When an agent last said something of it that no person has answered.
    unreviewed_at: Option<Timestamp>,
    has_pass_in_cancelled_run: bool,
    /// It passed before its text was edited, or before the build's name went to other code.
    has_stale_pass: bool,
    /// A replay passed it with a repair that has been refused, or cannot be reviewed.
    has_refused_pass: bool,
}

impl Standing {
    fn newest(&self) -> Option<&Counted> {
        self.counted.get(self.newest?)
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.newest().map(|counted| counted.outcome)
    }

    pub fn awaits_person(&self) -> bool {
        let answers = self.counted.iter().filter(|counted| counted.outcome != Outcome::Skipped);
        let answers = answers.filter(|counted| !counted.verdict.is_unconfirmed());
        let answered_at = answers.map(|counted| counted.verdict.ordered_at).max();
        self.unreviewed_at.is_some() && self.unreviewed_at >= answered_at
    }

    /// `may_pass` is unset where a pass or a skip from this run proves nothing.
    fn add(&mut self, state: &EntryState, may_pass: bool) {
        let under_review = state.attempts().rev().find_map(|attempt| {
            let verdict = attempt.proposal().or(attempt.verdict())?;
            Some(verdict.is_unconfirmed().then_some(verdict))
        });
        // A proposal can be older than the person's verdict that it contradicts.
        let at = |verdict: &Verdict| match state.last_verdict() {
            Some(counting) => verdict.ordered_at.max(counting.ordered_at),
            None => verdict.ordered_at,
        };
        self.unreviewed_at = self.unreviewed_at.max(under_review.flatten().map(at));

        // A retest that is still open has taken the pass before it back.
        let may_pass = may_pass && state.latest.verdict().is_some();
        let counted = |attempt: &Attempt| {
            let counted =
                Counted { verdict: attempt.verdict()?.clone(), outcome: attempt.outcome()? };
            (may_pass || counted.outcome.is_failure()).then_some(counted)
        };
        let newest_first = state.attempts().rev().filter_map(counted);
        self.counted.extend(newest_first.min_by_key(|counted| counted.outcome == Outcome::Skipped));
    }

    /// The newest failure stands until a pass has answered it. A skip says nothing against either.
    fn decide(&mut self) {
        self.counted.sort_by_key(|counted| (counted.verdict.ordered_at, counted.verdict.event));
        let with = |outcome| self.counted.iter().rposition(|counted| counted.outcome == outcome);
        let is_open_failure =
            |counted: &Counted| counted.outcome.is_failure() && !self.is_answered(&counted.verdict);
        let failure = self.counted.iter().rposition(is_open_failure);
        self.newest = failure.or(with(Outcome::Passed)).or(with(Outcome::Skipped));
    }

    fn is_answered(&self, failure: &Verdict) -> bool {
        self.counted.iter().any(|Counted { verdict: pass, outcome }| {
            // Two machines' clocks prove no order, so the pass must have known of the failure.
            // A verdict in format 1 does not say what it knew.
            let knew_of_it = pass.follows.is_none_or(|known| known >= failure.ordered_at);
            *outcome == Outcome::Passed
                && pass.ordered_at > failure.ordered_at
                && !(pass.is_unconfirmed() && failure.is_a_persons())
                && knew_of_it
        })
    }

    fn has_disputed_pass(&self) -> bool {
        let Some(failure) = self.newest().filter(|counted| counted.outcome.is_failure()) else {
            return false;
        };
        self.counted.iter().any(|counted| {
            counted.outcome == Outcome::Passed
                && counted.verdict.ordered_at > failure.verdict.ordered_at
        })
    }
}

/// Tells the passes that were given on the build's present code from older ones.
pub struct CodeChange {
    pub at: Timestamp,
    pub corrections: Corrections,
}

impl CodeChange {
    fn precedes(&self, db: &Connection, run: &Run, pass: &Verdict) -> Result<bool> {
        let given_at = self.corrections.time_of_verdict(db, run.id, pass)?;
        // A time that has yet to come is from a wrong clock, and does not show that the pass is new.
        Ok(self.at <= given_at && given_at < journal::now() + 2 * journal::CLOCK_TOLERANCE)
    }
}

/// Whether the entry's last pass was given on another text, or on other code.
fn has_stale_pass(
    db: &Connection,
    run: &Run,
    entry: EntryId,
    code_change: Option<&CodeChange>,
) -> Result<bool> {
    let attempts = run.state(entry).attempts().zip(1..);
    let judged = attempts.filter(|(attempt, _)| {
        attempt.outcome().is_some_and(|outcome| outcome != Outcome::Skipped)
    });
    let last_pass = judged.last().filter(|(attempt, _)| attempt.outcome() == Some(Outcome::Passed));
    let Some((pass, attempt)) = last_pass else { return Ok(false) };
    if let Some((change, pass)) = code_change.zip(pass.verdict())
        && !change.precedes(db, run, pass)?
    {
        return Ok(true);
    }
    renames::is_rewritten(db, &run.entry_in(AttemptRef { entry, attempt }))
}

/// What has happened since the build's passes were given.
struct Since {
    code_change: Option<CodeChange>,
    repairs: Repairs,
}

/// Everything that the build's runs set out to test, whether or not they were cancelled since.
#[derive(Default)]
pub struct Standings(BTreeMap<Slot, Standing>);

impl Standings {
    /// Passes from before `code_change` were given on other code.
    pub fn of(
        ws: &Workspace,
        summaries: &[RunSummary],
        code_change: Option<CodeChange>,
    ) -> Result<Self> {
        let since = Since { code_change, repairs: Repairs::load(ws)? };
        let mut standings = Self::default();
        for summary in summaries {
            let run = runs::load(ws, summary.id)?;
            ws.store().read(|db| standings.add(db, &run, &since))?;
        }
        standings.0.values_mut().for_each(Standing::decide);
        Ok(standings)
    }

    fn add(&mut self, db: &Connection, run: &Run, since: &Since) -> Result<()> {
        let is_cancelled = run.status == RunStatus::Cancelled;
        let own_keys: HashSet<_> = run.plan.entries.iter().map(|entry| &entry.key).collect();
        for id in run.ids() {
            let entry = run.entry(id);
            let successor =
                if cases::exists(db, &entry.key)? { None } else { renames::successor(db, entry)? };
            let successor = successor.filter(|successor| !own_keys.contains(&successor.key));
            let has_same_text = successor.as_ref().is_none_or(|now| now.has_same_text);
            let key = successor.map_or_else(|| entry.key.clone(), |now| now.key);

            let address = Entry { key: key.clone(), ..entry.clone() }.address();
            let is_refused = since.repairs.undermine(&key, &run.state(id).latest);
            let slot = Slot {
                key,
                row: entry.row,
                configuration: entry.configuration.clone(),
                environment: run.plan.environment.clone(),
            };
            let standing = self.0.entry(slot).or_default();
            let state = run.state(id);
            standing.address = address;
            standing.bugs.extend(state.attempts().flat_map(|attempt| attempt.bugs.clone()));
            let has_passed = state.latest.outcome() == Some(Outcome::Passed);
            let is_stale = has_stale_pass(db, run, id, since.code_change.as_ref())?;
            standing.add(state, has_same_text && !is_cancelled && !is_stale && !is_refused);
            standing.has_refused_pass |= is_refused;
            standing.has_stale_pass |= is_stale;
            standing.has_pass_in_cancelled_run |= is_cancelled && has_passed;
        }
        Ok(())
    }

    pub fn keys(&self) -> impl Iterator<Item = &CaseKey> {
        self.0.keys().map(|slot| &slot.key)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn has_environment(&self, environment: Option<&String>) -> bool {
        self.0.keys().any(|slot| slot.environment.as_ref() == environment)
    }

    /// Its rows, configurations and environments.
    pub fn of_case<'a>(
        &'a self,
        key: &'a CaseKey,
    ) -> impl Iterator<Item = (&'a Slot, &'a Standing)> {
        let first = Slot { key: key.clone(), row: None, configuration: None, environment: None };
        self.0.range(first..).take_while(move |(slot, _)| slot.key == *key)
    }

    /// The addresses of the wanted ones. Where the build was tested in several environments, each
    /// says in which.
    pub fn names(&self, is_wanted: impl Fn(&Standing) -> bool) -> Vec<String> {
        let environments: HashSet<_> = self.0.keys().map(|slot| &slot.environment).collect();
        let name = |(slot, standing): (&Slot, &Standing)| match &slot.environment {
            Some(place) if environments.len() > 1 => format!("{} on {place}", standing.address),
            _ => standing.address.clone(),
        };
        self.0.iter().filter(|(_, standing)| is_wanted(standing)).map(name).collect()
    }

    /// Why a pass that a tester can see does not count.
    pub fn remarks(&self) -> Vec<String> {
        let cancelled =
            self.names(|case| case.has_pass_in_cancelled_run && case.outcome().is_none());
        let disputed = self.names(Standing::has_disputed_pass);
        let stale = self.names(|case| case.has_stale_pass && case.outcome().is_none());
        let refused = self.names(|case| case.has_refused_pass && case.outcome().is_none());
        let remarks = [
            first_few(&refused)
                .map(|names| format!("{names} passed by a repair that is not approved")),
            first_few(&stale)
                .map(|names| format!("{names} passed before its text or the code changed")),
            first_few(&cancelled).map(|names| format!("{names} passed only in a cancelled run")),
            first_few(&disputed).map(|names| {
                format!("the later pass of {names} is an agent's, or was given without the failure")
            }),
        ];
        remarks.into_iter().flatten().collect()
    }
}
