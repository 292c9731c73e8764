//! A finished run, in the form in which it is sent to a tracker.

use super::once::Mark;
use crate::reports::Report;

pub struct Publication {
    pub report: Report,
    /// For each case of the report, its id in a tracker.
    pub tracker_ids: Vec<Option<String>>,
    /// The summary is Markdown.
    pub summary: String,
}

impl Publication {
    /// A run that was reopened and has other results now is published anew.
    pub fn mark(&self, place: &str) -> Mark {
        let results = self.report.cases.iter().map(|case| case.latest.status.name());
        let run = self.report.overview.run_id.to_string();
        Mark::of(&[place, &run, &Vec::from_iter(results).join(" ")])
    }
}
