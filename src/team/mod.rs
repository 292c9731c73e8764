//! A team's machines share their journals through PostgreSQL. Each still works on its own store.
//!
//! `link` starts the `worker` thread, and a `session` is what that does while connected. `outgoing`
//! and `incoming` translate records, and `books` keeps how far this store and the server agree.

mod address;
mod books;
mod incoming;
mod link;
mod outgoing;
mod overview;
mod server;
mod session;
mod standing;
mod worker;

pub use self::books::{SetAside, compare_again, erasures, forget_erasures};
pub use self::link::{Link, Reach, examine};
pub use self::overview::{Overview, RunOverview, has_arrived, newest_run};
pub use self::standing::{Connection, set_aside, standing};

pub const HOW_TO_SHARE: &str = "this project is not shared with a team; set `project` under \
    [team] in testdeck.toml, and name a PostgreSQL server in TESTDECK_TEAM_URL";

/// Rises with any new kind of record or field, which an older testdeck would drop.
const FORMAT: i32 = 1;

/// The streams beside those of the runs, which go by their run's id.
const NOTES: &str = "notes";
const RESULTS: &str = "results";

fn too_new() -> crate::base::error::Error {
    crate::base::error::Code::DatabaseTooNew
        .error("a teammate has a newer testdeck, whose records this one cannot read; upgrade it")
}
