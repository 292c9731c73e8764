//! Whether a feature is fit to automate, and covers an item's acceptance criteria.

use super::criteria::Criterion;
use crate::base::text;
use crate::codegen::playwright::validation::{Remark, Verdict};

/// A scenario covers the criteria that it is tagged with, like `@AC-1`.
pub fn check_feature(source: &str, criteria: &[Criterion]) -> Verdict {
    Verdict::of(source, |verdict, blocks| {
        verdict.check_scenarios(blocks);

        let tags = blocks.iter().flat_map(|block| &block.tags);
        let tags = Vec::from_iter(tags.filter(|tag| tag.to_uppercase().starts_with("AC")));
        for criterion in criteria {
            if !tags.iter().any(|tag| criterion.answers_to(tag)) {
                let wording = text::shortened(&criterion.text, 80);
                let message = format!("no scenario is tagged @{}: {wording}", criterion.id);
                verdict.warnings.push(Remark::on_feature(message));
            }
        }
    })
}
