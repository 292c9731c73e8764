//! Files kept by their hash under `.testdeck/evidence/`, for runs and for healing.

mod evidence;
pub mod media;
mod store;

pub use self::evidence::Evidence;
pub use self::store::{
    MAX_BYTES, check_size, directory, from_bytes, keep, path, prepare, read, read_masked,
};
