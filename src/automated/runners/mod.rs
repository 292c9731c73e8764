//! Test runners: which one a project uses, its command, and what its output means.
//!
//! What is particular to a runner is in its module, behind [`adapter::Adapter`].

mod adapter;
mod cargo;
mod command;
mod defaults;
mod detect;
mod dotnet;
mod events;
pub mod files;
mod findings;
mod go;
mod gradle;
mod javascript;
mod judge;
mod jvm;
mod libtest;
mod maven;
mod pass;
mod plain;
mod plan;
mod pytest;
mod reader;
mod setup;
#[cfg(test)]
mod tests;
mod written;

use std::path::PathBuf;

pub use self::defaults::Defaults;
pub use self::detect::{Runner, detect};
pub use self::findings::Findings;
pub use self::pass::{Listener, Pass};
pub use self::setup::{is_config_file, setup};
pub use crate::base::project::automation::Framework;

/// How to run, whichever tests are run.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// For the names of tests.
    pub pattern: Option<String>,
    pub args: Vec<String>,
    pub coverage: bool,
    /// By the runner's own means.
    pub parallel: bool,
    pub verbose: bool,
    pub subject: Subject,
}

/// The code that is tested.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Subject {
    #[default]
    Project,
    /// A scratch copy of the project, in which only the tests themselves may fail the run.
    Copy,
    /// Such a copy, with a fault that was put there on purpose.
    Mutant,
}

/// Which tests to run. With neither paths nor units, all.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Slice {
    /// Files and folders, from the runner's folder.
    pub paths: Vec<String>,
    /// As a listing or a result names them.
    pub units: Vec<String>,
    /// Units and files to run before the others, where the runner can be told.
    pub first: Vec<String>,
    /// A folder through which several processes share the tests out as they go.
    pub claims: Option<PathBuf>,
}
