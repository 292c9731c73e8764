//! What the recorded results and the source say of a build, and whether it may be released.

pub mod analysis;
mod automated;
pub mod changes;
mod check;
pub mod completeness;
mod conclusions;
pub mod coverage;
mod duplication;
pub mod flaky;
pub mod gap_ranking;
pub mod gate;
pub mod gate_step;
mod gauge;
mod given;
mod health;
mod manual;
pub mod measurements;
pub mod overview;
pub mod policy;
pub mod readiness;
pub mod reduction;
mod remedies;
pub mod repairs;
pub mod reported;
pub mod risk;
pub mod security;
mod set_cover;
#[cfg(test)]
mod tests;
pub mod unfinished;
mod waiver_log;
pub mod waivers;

pub use self::check::{Check, Figure, Source};
pub use self::gauge::Gauge;
pub use self::given::Given;
pub use self::manual::{clocks, release, traceability};
pub use self::waiver_log::is_waiver;

/// Rounds to so many decimals, for people to read.
pub fn rounded(value: f64, decimals: i32) -> f64 {
    (value * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals)
}

fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut count = 0_u32;
    let mut sum = 0.0;
    for value in values {
        count += 1;
        sum += value;
    }
    (count > 0).then(|| sum / f64::from(count))
}

/// `a, b, c and 4 more`
fn first_few(names: &[String]) -> Option<String> {
    let (first, rest) = names.split_at(names.len().min(3));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    (!names.is_empty()).then(|| first.join(", ") + &more)
}
