//! Linux and macOS. What differs between those two is in `linux` and `macos`.

pub mod console;
pub mod desktop;
pub mod disks;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod flavour;
pub mod paths;
pub mod private;
pub mod processes;
pub mod programs;
pub mod signals;
