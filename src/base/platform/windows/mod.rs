//! Windows 10 and later.

pub mod console;
pub mod desktop;
pub mod disks;
mod keys;
pub mod paths;
pub mod private;
pub mod processes;
pub mod programs;
mod screen;
pub mod signals;
