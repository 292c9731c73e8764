//! A sign for each state, so that none is told by colour alone.

use crate::manual::runs::Status;
use crate::tui::theme::Role;

pub type Mark = (&'static str, Role);

pub const UNCONFIRMED: Mark = ("◆", Role::Agent);
pub const UNPROVEN: Mark = ("∅", Role::Agent);
pub const FOR_A_PERSON: Mark = ("»", Role::Accent);
pub const PROPOSED: Mark = ("◇", Role::Agent);
pub const CONFLICT: Mark = ("≠", Role::Failed);
pub const PRESENT: Mark = ("●", Role::Agent);
pub const REFUSED: Mark = ("!", Role::Failed);
pub const FLAKY: Mark = ("≈", Role::Blocked);
pub const DRAFT: Mark = ("✎", Role::Blocked);

pub const fn of(status: Status) -> Mark {
    match status {
        Status::Pending => ("·", Role::Muted),
        Status::InProgress => ("◐", Role::Accent),
        Status::Passed => ("✓", Role::Passed),
        Status::Failed => ("✗", Role::Failed),
        Status::Blocked => ("⊘", Role::Blocked),
        Status::Skipped => ("»", Role::Muted),
    }
}

pub const MARKS: [(Mark, &str); 15] = [
    (of(Status::Passed), "Passed"),
    (of(Status::Failed), "Failed"),
    (of(Status::Blocked), "Blocked, by a verdict or by a case that it depends on"),
    (of(Status::Skipped), "Skipped"),
    (of(Status::InProgress), "In progress"),
    (of(Status::Pending), "Not begun"),
    (UNCONFIRMED, "An agent's verdict, which no person has confirmed"),
    (UNPROVEN, "An agent's pass that has no evidence"),
    (FOR_A_PERSON, "A replay has stopped at a step that needs a person"),
    (PROPOSED, "An agent's proposal, which counts for nothing yet"),
    (CONFLICT, "Verdicts from two machines disagree"),
    (PRESENT, "Someone else is on the case"),
    (FLAKY, "A test that passed only on a retry, or an approximate hit"),
    (DRAFT, "A note that is not saved yet, or a case that was edited"),
    (REFUSED, "A change was refused"),
];

/// Gives a mark's sign without its colour.
pub const fn sign((sign, _): Mark) -> &'static str {
    sign
}
