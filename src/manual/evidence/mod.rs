//! Evidence: files kept by hash under `.testdeck/evidence/`. Each function here returns once
//! the file is durable; the caller then records it in a run with `Change::Attach`.

mod agents;
mod clipboard;
mod command;
mod credentials;
mod media;
mod paths;
mod preview;
mod screenshots;
mod store;
#[cfg(test)]
mod tests;

pub use self::agents::{from_agent_clipboard, from_agent_path, from_image_data};
pub use self::clipboard::from_clipboard;
pub use self::command::from_command;
pub use self::media::{Kind, kind, may_be_text};
pub use self::paths::{from_typed_path, typed_path};
pub use self::preview::{Preview, preview};
pub use self::screenshots::newest_screenshot;
pub use self::store::{MAX_BYTES, directory, from_bytes, keep, path, read, read_masked};
