//! What the coverage tools' arguments and replies share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::quality::coverage::Analysis;
use crate::analysis::quality::risk::Level;
use crate::mcp::reply::Page;

const FILES_A_PAGE: usize = 40;
const GAP_BYTES: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Depth {
    Basic,
    Detailed,
    Comprehensive,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Region {
    file: String,
    function: Option<String>,
    lines: Vec<u32>,
    never_ran: bool,
    complexity: Option<usize>,
    priority: Level,
}

/// As many of the largest gaps as a reply has room for.
pub fn regions(analysis: &Analysis) -> Vec<Region> {
    let regions = analysis.ranked_gaps().map(|(gap, priority)| Region {
        file: gap.file.clone(),
        function: gap.function.clone(),
        lines: gap.lines.clone(),
        never_ran: gap.never_ran,
        complexity: gap.complexity,
        priority,
    });
    Page::within(GAP_BYTES, regions, 0, None).items
}

/// One page of a list of files, and the offset of the next if there is one.
pub fn page<T>(all: &[T], offset: usize) -> (&[T], Option<usize>) {
    let end = offset.saturating_add(FILES_A_PAGE).min(all.len());
    (&all[offset.min(end)..end], (end < all.len()).then_some(end))
}
