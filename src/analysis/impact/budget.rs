//! Fitting the chosen tests and cases into a length of time.

use std::time::Duration;

use super::Choice;
use crate::base::error::{Result, refuse};
use crate::base::text;

/// Reads `90s`, `10m` or `1h30m`.
pub fn parse_budget(typed: &str) -> Result<Duration> {
    let signed = typed.trim().parse::<jiff::SignedDuration>().ok();
    match signed.and_then(|signed| Duration::try_from(signed).ok()) {
        Some(budget) if !budget.is_zero() => Ok(budget),
        _ => refuse!(
            InvalidParams,
            "`{typed}` is no length of time; write it like 90s, 10m or 1h30m"
        ),
    }
}

/// The surest reason comes first, then what is likeliest to fail, then what is quickest.
pub fn order(one: &Choice, other: &Choice) -> std::cmp::Ordering {
    let sureness =
        |choice: &Choice| choice.reasons.first().map(|first| (first.basis, first.distance));
    (sureness(one).cmp(&sureness(other)))
        .then(other.risk.total_cmp(&one.risk))
        .then(one.usual_ms.cmp(&other.usual_ms))
        .then_with(|| one.id.cmp(&other.id))
}

/// Marks what does not fit. What has never been timed stays in, since nothing says that it is slow.
pub fn apply<'a>(budget: Duration, choices: impl Iterator<Item = &'a mut Choice>) {
    let mut choices = Vec::from_iter(choices);
    choices.sort_by(|one, other| order(one, other));
    let mut left = text::millis(budget);
    for choice in choices {
        match left.checked_sub(choice.usual_ms.unwrap_or(0)) {
            Some(rest) => left = rest,
            None => choice.is_left_out = true,
        }
    }
}
