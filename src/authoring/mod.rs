//! From a work item to cases and Gherkin. The agent or the model writes the prose; this module
//! fetches, checks, deduplicates and stores.

mod attach;
mod automation;
mod creation;
mod criteria;
pub mod draft_cases;
mod drafts;
mod features;
mod hints;
pub mod incident;
pub mod journey;
mod linking;
mod pipeline;
mod prompts;
mod proposal;
pub mod requirements;
mod sending;
mod story;
#[cfg(test)]
mod tests;
mod turns;

pub use self::attach::{AttachOptions, Attached, CodeFile, attach_code, attach_feature};
pub use self::automation::Automation;
pub use self::creation::{Target, create_cases};
pub use self::criteria::Criterion;
pub use self::drafts::Scenario;
pub use self::features::check_feature;
pub use self::hints::{CaseRange, Hint};
pub use self::linking::{LinkedCase, linked_cases};
pub use self::pipeline::{Authored, Options, author};
pub use self::proposal::Proposal;
pub use self::story::Story;
pub use self::turns::wait_for_turn;
pub use crate::codegen::playwright::validation::{Verdict, check_steps};
