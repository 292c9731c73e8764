//! What the Fleet screen's background work sends back, and what the screen asks in the editor.

use std::sync::Arc;

use super::state::Shown;
use crate::automated::fleet::Fleet;
use crate::automated::fleet::board::WorkerStatus;
use crate::automated::runners::Framework;
use crate::base::error::Result;
use crate::services::jobs::Record;

pub struct Loaded {
    pub jobs: Vec<Record>,
    /// These are read only while the screen is in sight.
    pub details: Option<Details>,
}

pub struct Details {
    pub fleet: Fleet,
    pub workers: Vec<WorkerStatus>,
    pub runner: Option<Framework>,
    pub shown: Option<Arc<Shown>>,
}

pub enum Message {
    Loaded(Result<Loaded>),
    JobStarted(Record),
}

#[derive(Clone)]
pub enum Prompt {
    TestPattern,
}
