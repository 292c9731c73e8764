//! What the features use and that knows nothing of tests: commands, the network, a browser and
//! file formats.

pub mod chromium;
pub mod formats;
pub mod http;
pub mod jobs;
pub mod knowledge;
pub mod llm;
pub mod syntax;
