//! From a work item to cases and Gherkin. The agent or the model writes the prose; this module
//! fetches, checks, deduplicates and stores.

mod attach;
mod automation;
mod criteria;
mod drafts;
mod features;
pub mod helix;
mod hints;
mod linking;
pub mod migration;
mod pipeline;
pub mod playwright;
mod prompts;
mod story;
#[cfg(test)]
mod tests;
mod twins;

pub use self::attach::{attach_code, attach_feature};
pub use self::automation::Automation;
pub use self::criteria::Criterion;
pub use self::features::{Verdict, check_feature, check_steps};
pub use self::hints::{CaseRange, Hint};
pub use self::linking::{LinkedCase, Proposal, Target, create_cases, linked_cases};
pub use self::pipeline::{Authored, Options, author};
pub use self::story::Story;
