//! Which entries of a run the addresses of an assignment select.

use super::{Change, EntryId, Run};
use crate::base::error::Result;
use crate::base::project::settings::Assignees;
use crate::manual::cases::suites::is_within_typed;

impl Run {
    /// An address selects a whole suite, or every row and configuration of one case.
    pub fn entries_to_assign(&self, addresses: &[String]) -> Result<Vec<EntryId>> {
        let mut entries = Vec::new();
        for address in addresses {
            let is_in_suite = |id: &EntryId| is_within_typed(&self.entry(*id).key.suite, address);
            let in_suite: Vec<_> = self.ids().filter(is_in_suite).collect();
            let named = self.entries_at(address);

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

    /// Hands out a new run's entries as its selection says.
    pub(super) fn assignments(
        &self,
        assignees: &Assignees,
        warnings: &mut Vec<String>,
    ) -> Vec<Change> {
        let assign =
            |person: &String, entries| Change::Assign { entries, to: Some(person.clone()) };
        match assignees {
            Assignees::Sharing(people) => people
                .iter()
                .zip(self.shares(people.len()))
                .map(|(person, share)| assign(person, share))
                .collect(),
            Assignees::Each(work) => {
                let mut changes = Vec::new();
                for (person, addresses) in work {
                    let mut entries = Vec::new();
                    for address in addresses {
                        match self.entries_to_assign(std::slice::from_ref(address)) {
                            Ok(found) => entries.extend(found),
                            Err(_) => warnings.push(format!("not assigned to {person}: `{address}` means no one suite or case of this run")),
                        }
                    }
                    changes.push(assign(person, entries));
                }
                changes
            }
        }
    }

    /// Splits the run evenly. Each person gets neighbouring cases, and all the rows of each.
    fn shares(&self, people: usize) -> Vec<Vec<EntryId>> {
        let mut shares = vec![Vec::new(); people];
        let place = |id: &EntryId| (&self.entry(*id).configuration, &self.entry(*id).key);
        let mut entries = Vec::from_iter(self.ids());
        entries.sort_by_key(place);
        let mut dealt = 0;
        for case in entries.chunk_by(|one, other| place(one) == place(other)) {
            if let Some(share) = shares.get_mut(dealt * people / entries.len()) {
                share.extend(case);
            }
            dealt += case.len();
        }
        shares
    }
}
