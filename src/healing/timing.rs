//! Finds responses that have become slower than their baseline.

use rusqlite::Connection;

use super::slowdown::Slowdown;
use super::store::{self, Baseline};
use super::suggestion::{State, Subject, Suggestion, Test};
use crate::base::error::Result;
use crate::base::project::settings::HealingSettings;

const DRIFT_PERCENT: u64 = 20;
const LEAST_SAMPLES: usize = 2;
const HEADROOM_PERCENT: u64 = 50;

fn raised(ms: u32, percent: u64) -> u64 {
    (u64::from(ms) * (100 + percent)).div_ceil(100)
}

/// The first measurement of a request becomes its baseline.
pub fn compare(
    db: &Connection,
    settings: &HealingSettings,
    request: &str,
    mut samples: Vec<(u32, &Test)>,
) -> Result<Option<Suggestion>> {
    samples.sort();
    let Some(&(observed_ms, _)) = samples.get(samples.len().saturating_sub(1) / 2) else {
        return Ok(None);
    };

    let Some(Baseline::ResponseMs(baseline_ms)) = store::baseline(db, request)? else {
        store::set_baseline(db, request, Some(&Baseline::ResponseMs(observed_ms)))?;
        return Ok(None);
    };

    // One slow response may be chance. Of two, the median is the quicker.
    if samples.len() < LEAST_SAMPLES {
        return Ok(None);
    }

    let exceeds = |known: u32| {
        u64::from(observed_ms) > raised(known, DRIFT_PERCENT)
            && observed_ms - known >= settings.min_drift_ms
    };

    let is_rejected = store::about(db, request)?.iter().any(|known| {
        matches!(&known.subject, Subject::Timing(slowdown)
            if known.state == State::Rejected && !exceeds(slowdown.observed_ms))
    });

    let suggestion = (exceeds(baseline_ms) && !is_rejected).then(|| {
        let wanted = raised(observed_ms, HEADROOM_PERCENT);
        let cap: u64 = settings.max_timeout_ms.into();
        let mut suggestion = Suggestion::new(Subject::Timing(Slowdown {
            request: request.into(),
            baseline_ms,
            observed_ms,
            samples: samples.len(),
            timeout_ms: wanted.min(cap) as u32,
            is_capped: wanted > cap,
        }));
        suggestion.add_tests(samples.iter().map(|(_, test)| (*test).clone()));
        suggestion
    });
    store::keep_current(db, request, suggestion)
}
