//! Readers and writers of general file formats.

pub mod html;
pub mod jsonc;
pub mod markdown;
pub mod markdown_writer;
pub mod markup;
pub mod xml;
