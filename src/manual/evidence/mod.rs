//! The ways in which a person or an agent hands in evidence. Each returns once the file is durable
//! in `base::blobs`; the caller then records it in a run with `Change::Attach`.

mod agents;
mod clipboard;
mod command;
mod credentials;
mod paths;
mod preview;
mod screenshots;
#[cfg(test)]
mod tests;

pub use self::agents::{
    from_agent_clipboard, from_agent_path, from_image_data, without_credentials,
};
pub use self::clipboard::from_clipboard;
pub use self::command::from_command;
pub use self::paths::{from_typed_path, typed_path};
pub use self::preview::{Preview, preview, preview_within};
pub use self::screenshots::newest_screenshot;
// What the doors need to attach and show a file.
pub use crate::base::blobs::media::{Kind, kind};
pub use crate::base::blobs::{local_path, path, read_masked};
