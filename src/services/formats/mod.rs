//! Readers and writers of general file formats.

pub mod markdown;
pub mod xml;
