//! A test project in the Helix-QA layout: where its files belong, and access that stays inside it.

mod defined;
pub mod expression;
mod layout;
mod locators;
pub mod members;
pub mod names;
mod placing;
mod profiles;
mod remainder;
mod root;
mod scaffold;
#[cfg(test)]
mod tests;

pub use self::defined::Defined;
pub use self::layout::{CONFIG, File, Role, import_path};
pub use self::locators::{ENTRY_TYPE, Entry, locators_file, object_literal, typed_locators};
pub use self::placing::{Draft, Placed};
pub use self::profiles::Profile;
pub use self::remainder::{Remainder, local_name};
pub use self::root::{Helix, Outcome};
pub use self::scaffold::{SETUP_COMMANDS, scaffold, with_our_packages};
