//! A tester and agents in one run: who is here, who has which case, and what they say.

mod activity;
mod agent;
mod bulk;
mod claims;
mod console;
mod messages;
mod seats;
pub mod teammates;
#[cfg(test)]
mod tests;

pub use self::activity::{Activity, Feed};
pub use self::agent::{Agent, Decided, Decision, Served, StepProof};
pub use self::bulk::BulkScope;
pub use self::claims::Manner;
pub use self::console::{AgentPresence, Board, Console, tester};
pub use self::messages::{
    Message, MessageKind, Question, answer, answer_to, ask, emit, is_said, open_questions,
    post_message, post_urgent,
};
pub use self::seats::{Focus, Screen};
