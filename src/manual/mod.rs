//! Manual testing: cases, runs, evidence, and their ways in and out.

pub mod bundle;
pub mod cases;
pub mod console_state;
pub mod docs;
pub mod evidence;
pub mod export;
pub mod import;
pub mod pairing;
pub mod runs;
