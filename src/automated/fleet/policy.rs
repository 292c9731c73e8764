//! Which worker runs which batch, and when.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Topology;
use crate::base::names::named;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Policy {
    /// One queue, longest first; a free worker takes its head
    LongestFirst,
    /// Dealt out in turn; a free worker takes the last of the longest queue
    WorkStealing,
    /// Dealt out in turn, and never moved
    RoundRobin,
    /// Shuffled, dealt out in turn, and never moved
    Random,
}

named!(Policy: LongestFirst, WorkStealing, RoundRobin, Random);

impl Policy {
    /// `None` where it is learnt.
    pub fn of(topology: Topology) -> Option<Self> {
        match topology {
            Topology::Hierarchical => Some(Self::LongestFirst),
            Topology::Mesh => Some(Self::WorkStealing),
            Topology::Ring => Some(Self::RoundRobin),
            Topology::Adaptive => None,
        }
    }
}

pub struct Queue<T> {
    policy: Policy,
    lanes: Vec<VecDeque<T>>,
}

impl<T> Queue<T> {
    /// `batches` are in the order in which they should begin.
    pub fn new(policy: Policy, workers: usize, batches: Vec<T>) -> Self {
        let count = if policy == Policy::LongestFirst { 1 } else { workers.max(1) };
        let mut lanes: Vec<_> = (0..count).map(|_| VecDeque::new()).collect();
        for (index, batch) in batches.into_iter().enumerate() {
            lanes[index % count].push_back(batch);
        }
        Self { policy, lanes }
    }

    pub fn take(&mut self, worker: usize) -> Option<T> {
        let own = worker % self.lanes.len();
        self.lanes[own].pop_front().or_else(|| {
            let longest = self.lanes.iter_mut().max_by_key(|lane| lane.len());
            longest.filter(|_| self.policy == Policy::WorkStealing)?.pop_back()
        })
    }

    pub fn has_work_for(&self, worker: usize) -> bool {
        !self.lanes[worker % self.lanes.len()].is_empty()
            || (self.policy == Policy::WorkStealing && self.left() > 0)
    }

    pub fn left(&self) -> usize {
        self.lanes.iter().map(VecDeque::len).sum()
    }
}
