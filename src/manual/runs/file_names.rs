//! The names of the files that are written about a run: its reports and its bundles.

use super::Run;

const MAX_NAME_PART_BYTES: usize = 50;

/// A stem such as `20260314_091500_checkout_1f3a9c20` sorts by start, and no two runs share it.
pub fn file_stem(run: &Run) -> String {
    let started = run.started_at.strftime("%Y%m%d_%H%M%S");
    format!("{started}_{}_{}", name_part(&run.plan.label), run.id.short())
}

/// Makes users' text fit to be part of a file name.
pub fn name_part(text: &str) -> String {
    let plain = text.replace(|letter: char| !letter.is_alphanumeric(), "-");
    plain[..plain.floor_char_boundary(MAX_NAME_PART_BYTES)].to_owned()
}
