//! A snapshot of a page as Chromium shows it, after its scripts have run.

use std::path::Path;

use serde::Deserialize;

use crate::base::error::{Code, Result, refuse};
use crate::healing::{DEFAULT_TEST_ID, Snapshot};
use crate::services::chromium::devtools::{self, StorageState};

const CAPTURE: &str = include_str!("../../../assets/healing/runtime/capture.cjs");

pub struct LivePage {
    pub snapshot: Snapshot,
    /// The address that the browser reached, after any redirects.
    pub url: String,
}

/// What the script in the page returns.
#[derive(Deserialize)]
struct Answer {
    page: String,
    url: String,
    status: u16,
}

pub fn load(scratch: &Path, url: &str, state: &StorageState) -> Result<LivePage> {
    // A text that was cut in the middle of an emoji would not be valid JSON.
    let expression = format!(
        "(() => {{ const module = {{}};\n{CAPTURE}\n\
         const whole = (key, value) => (typeof value === 'string' ? value.toWellFormed() : value);\n\
         const {{ nodes }} = JSON.parse(capture([document.documentElement], {{ isWhole: true }}), whole);\n\
         const status = performance.getEntriesByType('navigation')[0]?.responseStatus ?? 0;\n\
         return {{ page: JSON.stringify(nodes), url: location.href, status }}; }})()"
    );
    let value = devtools::evaluate(scratch, url, state, &expression)?;

    let unreadable = |_: serde_json::Error| {
        let message = format!("cannot read {url}; save it, and pass `html_file`");
        Code::EnvironmentUnavailable.error(message)
    };
    let answer: Answer = serde_json::from_value(value).map_err(unreadable)?;
    if answer.status >= 400 {
        refuse!(
            EnvironmentUnavailable,
            "{url} answers with status {}; check the address",
            answer.status
        );
    }

    let nodes = serde_json::from_str(&answer.page).map_err(unreadable)?;
    let snapshot = Snapshot { nodes, marks: Vec::new(), test_id_attribute: DEFAULT_TEST_ID.into() };
    Ok(LivePage { snapshot, url: answer.url })
}
