//! Which entries of a run the addresses of an assignment select.

use super::{EntryId, Run};
use crate::base::error::Result;

impl Run {
    /// An address selects a whole suite, or every row and configuration of one case.
    pub fn entries_to_assign(&self, addresses: &[String]) -> Result<Vec<EntryId>> {
        let mut entries = Vec::new();
        for address in addresses {
            let is_in_suite =
                |id: &EntryId| self.entry(*id).key.suite.eq_ignore_ascii_case(address);
            let in_suite: Vec<_> = self.ids().filter(is_in_suite).collect();
            let named: Vec<_> =
                self.ids().filter(|id| self.entry(*id).answers_to(address)).collect();

            let is_unknown = in_suite.is_empty() && named.is_empty();
            let is_ambiguous =
                named.windows(2).any(|pair| self.entry(pair[0]).key != self.entry(pair[1]).key);
            if is_unknown || is_ambiguous {
                // Resolving it as one entry gives the refusal that says what is wrong.
                entries.push(self.resolve_address(address)?);
            }
            entries.extend(in_suite);
            entries.extend(named);
        }
        entries.sort();
        entries.dedup();
        Ok(entries)
    }
}
