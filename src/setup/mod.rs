//! Setting up a project, and looking after what it stores.

pub mod agents;
pub mod demo;
pub mod doctor;
pub mod init;
pub mod installation;
pub mod purge;
pub mod recognition;
pub mod recovery;
pub mod second_copy;
