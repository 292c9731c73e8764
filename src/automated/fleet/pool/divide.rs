//! Decides what each process runs: this shard's tests, as a whole or in batches for the workers.

use std::path::Path;

use super::Pool;
use crate::automated::fleet::Policy;
use crate::automated::fleet::batches::Cutter;
use crate::automated::fleet::lease::Lease;
use crate::automated::fleet::live::{Counting, Watcher};
use crate::automated::fleet::request::Prepared;
use crate::automated::results::Outcome;
use crate::automated::results::history::Forecasts;
use crate::automated::runners::{Findings, Pass, Slice};
use crate::base::error::{Result, refuse};

const UNLISTED: &str = "the command runs tests that testdeck cannot list";

pub enum Division {
    /// The listing failed, or leaves nothing to run.
    Nothing(Box<Findings>),
    /// One process, with the reason if it must be so.
    Whole(Slice, Option<String>),
    Batches(Vec<Slice>, Counting),
}

impl Pool<'_> {
    pub(super) fn divide(
        &self,
        lease: &mut Lease,
        policy: Policy,
        claims: &Path,
    ) -> Result<Division> {
        let Prepared { request, paths, workers, .. } = self.prepared;
        let framework = self.runner.framework;
        let forecasts = &Forecasts::load(self.ws)?;
        let failures_first = self.ws.project().settings().tests.failures_first;
        let cutter = Cutter { prepared: self.prepared, forecasts, failures_first };
        let mut units = self.prepared.units.clone();

        let mut undivided = self.why_undivided();
        let is_sized = request.batch_size.is_some() || request.batch_timeout.is_some();
        let is_split = (*workers > 1 || is_sized) && undivided.is_none();
        let is_shared = framework.runs_ids() && policy == Policy::LongestFirst && !is_sized;
        let is_one_file = paths.len() == 1 && request.batch_timeout.is_some();
        let by_path =
            (paths.len() > 1 || is_one_file) && request.shard.is_none() && units.is_empty();
        let needs_units =
            units.is_empty() && (request.shard.is_some() || (is_split && !is_shared && !by_path));
        // Only a listing shows whether the settings of such a runner allow two of it at once.
        if needs_units || (is_split && *workers > 1 && framework.runs_files()) {
            let mut listed = self.list(lease, &cutter.whole(units.clone()))?;
            if listed.verdict > Some(Outcome::Passed) && !listed.has_unlisted_tests {
                return Ok(Division::Nothing(listed.into()));
            }
            undivided = undivided.or(listed.undivided.take());
            if listed.has_unlisted_tests {
                undivided = Some(UNLISTED.into());
            }
            if needs_units && (request.shard.is_some() || undivided.is_none()) {
                units = self.own_units(&mut listed)?;
                if units.is_empty() {
                    return Ok(Division::Nothing(listed.into()));
                }
            }
        }
        if framework.runs_ids() && !units.is_empty() {
            self.live.shared().progress.total = Some(units.len());
        }

        Ok(if !is_split || undivided.is_some() {
            Division::Whole(cutter.whole(units), undivided)
        } else if is_shared {
            Division::Batches(vec![cutter.shared(units, claims.into()); *workers], Counting::Whole)
        } else if by_path {
            Division::Batches(cutter.of_paths(policy), Counting::Part)
        } else {
            Division::Batches(cutter.of_units(units, policy), Counting::Part)
        })
    }

    /// As far as that is known before anything has run.
    fn why_undivided(&self) -> Option<String> {
        let can_pick = self.runner.framework.can_list() || self.prepared.paths.len() > 1;
        self.runner.why_undivided().or((!can_pick).then_some(UNLISTED)).map(String::from)
    }

    fn list(&self, lease: &mut Lease, slice: &Slice) -> Result<Findings> {
        let pass = Pass { timeout: self.time_left(), ..self.pass(lease, &self.prepared.options) };
        let counting = Counting::Nothing;
        pass.list(slice, &mut Watcher { live: self.live, lease, counting, is_one_of_many: false })
    }

    /// Takes this shard's units out of the listing, or all of them if there is no shard.
    fn own_units(&self, listed: &mut Findings) -> Result<Vec<String>> {
        let all = std::mem::take(&mut listed.units);
        let Some(shard) = self.prepared.request.shard else { return Ok(all) };
        if listed.has_unlisted_tests {
            refuse!(
                InvalidParams,
                "{UNLISTED}, and every shard would repeat them; leave out --shard, or name one \
                 runner with --runner"
            );
        }
        let count = all.len();
        let units = shard.select(all, &self.prepared.durations);
        if units.is_empty() && count > 0 {
            listed
                .advice
                .push(format!("This shard is empty: there are only {count} to share out."));
        }
        Ok(units)
    }
}
