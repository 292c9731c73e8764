//! What the History screen's background work sends back, and what the screen asks in the editor.

use crate::analysis::quality::gate::Gate;
use crate::analysis::quality::overview::Overview;
use crate::base::error::Result;
use crate::base::metric::Metric;
use crate::manual::runs::Run;
use crate::manual::runs::agents_record::Records;
use crate::manual::runs::history::RunSummary;

pub struct Judgement {
    /// Broken settings show in the gate's place.
    pub gate: Result<Gate, String>,
    pub overview: Option<Overview>,
}

pub enum Message {
    Runs(Result<Vec<RunSummary>>),
    Preview(Run),
    Agents(Result<Records>),
    Judged(Result<Judgement>),
    Summed(Result<super::release::Summed>),
    /// A waiver has been given or withdrawn.
    GateChanged(Gate),
}

#[derive(Clone)]
pub enum Prompt {
    RuleToWaive(Box<Gate>),
    Waiver(Box<Gate>, Metric),
    Builds,
}
