//! How callers name an attempt or an entry: by handle, or by address.

use super::change::{AttemptRef, EntryId};
use super::state::Run;
use crate::base::error::{Result, refuse};
use crate::base::hash::ContentHash;

const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
/// It shares no factor with 62, so that entries with one id get different codes.
const STRIDE: u64 = 7_368_787;

impl Run {
    /// `<run>-<id>-<code>`. It follows from the journal, so every process and machine agrees
    /// on it, and it changes when a decision is taken back or the run is reopened.
    pub fn handle(&self, target: AttemptRef) -> String {
        let generation = self.state(target.entry).generation;
        let seed = format!("{} {} {generation} {}", self.id, target.attempt, self.reopenings);
        let ContentHash(hash) = ContentHash::of(seed);
        let start = u32::from_le_bytes([hash[0], hash[1], hash[2], hash[3]]);
        let number = u64::from(start) + target.entry.0 as u64 * STRIDE;

        let digit = |place| char::from(DIGITS[(number / 62_u64.pow(place) % 62) as usize]);
        let code: String = (0..4).map(digit).collect();
        format!("{}-{}-{code}", self.id.short(), self.entry(target.entry).key.id)
    }

    pub fn resolve_handle(&self, handle: &str) -> Result<AttemptRef> {
        let handle = handle.trim();
        let id = handle
            .split_once('-')
            .and_then(|(_run, rest)| rest.rsplit_once('-'))
            .map(|(id, _code)| id);
        let entries = self.ids().filter(|&entry| Some(&*self.entry(entry).key.id) == id);
        let mut attempts = entries.flat_map(|entry| {
            (1..=self.state(entry).attempt_count())
                .map(move |attempt| AttemptRef { entry, attempt })
        });
        match attempts.find(|&target| self.handle(target) == handle) {
            Some(target) => Ok(target),
            None => refuse!(
                InvalidHandle,
                "`{handle}` is not a current handle: undo, rejection and reopening change them; \
                 look at the case again to get its handle"
            ),
        }
    }

    /// The entries that an address can mean. Those in the suite that it names hide those below.
    pub(super) fn entries_at(&self, address: &str) -> Vec<EntryId> {
        let mut found = Vec::from_iter(self.ids().filter(|&id| self.entry(id).answers_to(address)));
        let is_named = |id: &EntryId| self.entry(*id).is_in_named_suite(address);
        if found.iter().any(is_named) {
            found.retain(is_named);
        }
        found
    }

    /// The one entry that `[suite/]id[#row][@configuration]` means.
    pub fn resolve_address(&self, address: &str) -> Result<EntryId> {
        let found = self.entries_at(address);
        match found[..] {
            [one] => Ok(one),
            [] => refuse!(TestNotFound, "`{address}` is not in run {}", self.id.short()),
            _ => {
                let some: Vec<_> =
                    found.iter().take(8).map(|&id| self.entry(id).address()).collect();
                let count = found.len();
                let some = some.join(", ");
                refuse!(
                    AmbiguousId,
                    "`{address}` means {count} cases in this run; name one, as in {some}"
                )
            }
        }
    }

    /// The shortest address that is safe in this run: with the suite only if it has several.
    pub fn name_of(&self, id: EntryId) -> String {
        let entry = self.entry(id);
        if self.plan.charter.is_some() {
            "the session".into()
        } else if self.spans_suites {
            entry.address()
        } else {
            entry.key.id.clone() + &entry.variant()
        }
    }
}
