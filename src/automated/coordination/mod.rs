//! How agents work together: subscriptions to what happens, notices, votes and lists of files.

pub mod blackboard;
pub mod consensus;
pub mod manifests;
pub mod subscriptions;
