//! Files kept by their hash under `.testdeck/evidence/`, for runs and for healing.

mod evidence;
pub mod media;
mod store;

pub use self::evidence::Evidence;
pub use self::store::{
    MAX_BYTES, Source, check_size, directory, fetch_with, from_bytes, is_remote, keep, local_path,
    path, prepare, read, read_masked,
};
