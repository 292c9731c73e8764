//! Everything that differs between Linux and macOS. The rest of the crate assumes only Unix.

#[cfg(not(unix))]
compile_error!("testdeck runs on Linux and macOS; on Windows, use WSL");

mod desktop;
mod disks;
pub mod interrupts;
pub mod processes;
mod programs;

pub use self::desktop::{SCREENSHOT_FOLDERS, open_outside, system_name};
pub use self::disks::{FileId, free_bytes, is_on_network, is_standard_stream};
pub use self::programs::{
    append_to_private_file, create_private_folder, is_executable, write_executable,
};
