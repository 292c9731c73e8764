//! Workers, and the scheduling of tests and tasks on them.

mod adaptive;
mod batches;
pub mod board;
mod conclusion;
mod details;
mod execute;
mod fleets;
mod graph;
mod lease;
pub mod linked;
mod live;
mod policy;
mod pool;
mod recipes;
#[cfg(test)]
mod replay;
mod request;
mod requirement;
mod selection;
mod shard;
mod step;
mod task;
#[cfg(test)]
mod tests;
mod walk;
mod watch;
mod workers;
pub mod workflow;

pub use self::conclusion::{Load, TaskFailure, find_execution};
pub use self::details::{Details, Lane, StepRecord, StepState, details};
pub use self::execute::{execute, rerun_failed, start, start_in_each};
pub use self::fleets::{Fleet, Topology};
pub use self::lease::Priority;
pub use self::live::JobObserver;
pub use self::policy::Policy;
pub use self::request::Request;
pub use self::shard::Shard;
pub use self::step::CommandStep;
pub use self::task::{Strategy, Task, orchestrate};
pub use self::watch::{start_watching, watch};
pub use self::workers::{Resources, Worker, WorkerType, spawn};
use crate::services::jobs::{Job, JobId, conclude};

/// How the work ends is told by its job.
fn in_background<T: Send + 'static>(
    job: Job,
    work: impl FnOnce(Job) -> T + Send + 'static,
) -> JobId {
    let id = job.id;
    std::thread::spawn(move || work(job));
    id
}
