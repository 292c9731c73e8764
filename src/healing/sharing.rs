//! Suggestions between the machines of a team. Taking one in never changes a file.

use rusqlite::Connection;

use super::page::{Page, Snapshot};
use super::review;
use super::store::{self, Baseline, StoredPage};
use super::suggestion::{State, Subject, Suggestion, SuggestionId};
use super::transfer::without_unsafe_options;
use crate::base::blobs::Evidence;
use crate::base::error::{Error, Result};
use crate::base::hash::ContentHash;
use crate::base::project::secrets::Secrets;
use crate::base::workspace::Workspace;

/// A suggestion on its way out, without secrets.
pub struct Outgoing {
    pub suggestion: Suggestion,
    /// The page on which its locator broke.
    pub page: Option<String>,
    pub images: Vec<Evidence>,
}

pub fn outgoing(db: &Connection, id: SuggestionId, secrets: &Secrets) -> Result<Outgoing> {
    let mut suggestion = secrets.hide_in(store::get(db, id)?)?;
    let mut page = None;
    if let Subject::Locator(broken) = &mut suggestion.subject {
        let masked = StoredPage::of(&secrets.hide_in(store::page(db, broken.page)?.snapshot)?)?;
        broken.page = masked.hash;
        page = Some(masked.body);
    }
    let images = suggestion.subject.images().into_iter().cloned().collect();
    Ok(Outgoing { suggestion, page, images })
}

/// The page that must be here before the suggestion is.
pub fn lacking_page(db: &Connection, suggestion: &Suggestion) -> Result<Option<ContentHash>> {
    let Some(broken) = suggestion.broken() else { return Ok(None) };
    let mut query = db.prepare_cached("SELECT 1 FROM broken_pages WHERE hash = ?")?;
    Ok((!query.exists([broken.page])?).then_some(broken.page))
}

/// Refuses what is not a page.
pub fn checked_page(json: &[u8]) -> Result<StoredPage> {
    let snapshot: Snapshot = serde_json::from_slice(json).map_err(Error::internal)?;
    let page = StoredPage::of(&Page::new(snapshot)?.snapshot)?;
    Ok(StoredPage { hash: ContentHash::of(json), ..page })
}

/// Takes a teammate's version, unless this machine has changed the suggestion too and theirs is
/// no decision that stands. Returns whether it was taken.
pub fn take(
    ws: &Workspace,
    db: &Connection,
    theirs: Suggestion,
    has_changed_here: bool,
) -> Result<bool> {
    let ours = store::known(db, theirs.id)?;
    if let Some(ours) = ours.as_ref().filter(|_| has_changed_here) {
        let stands = matches!(theirs.state, State::Approved | State::Rejected)
            && theirs.revision != ours.revision
            && !review::is_undone(db, theirs.revision)?;
        if !stands {
            return Ok(false);
        }
    }

    let was_approved = ours.is_some_and(|ours| ours.state == State::Approved);
    let is_approved = theirs.state == State::Approved;
    if was_approved != is_approved {
        follow_baseline(db, &theirs.subject, is_approved)?;
    }
    store::put(db, &without_unsafe_options(ws, theirs))?;
    Ok(true)
}

/// Without this, each machine would ask again about a response or a look that was approved.
fn follow_baseline(db: &Connection, subject: &Subject, is_approved: bool) -> Result<()> {
    let baseline = match subject {
        Subject::Locator(_) => return Ok(()),
        Subject::Timing(slow) if is_approved => Some(Baseline::ResponseMs(slow.observed_ms)),
        Subject::Timing(slow) => Some(Baseline::ResponseMs(slow.baseline_ms)),
        Subject::Visual(look) if is_approved => Some(Baseline::Image(look.current.clone())),
        Subject::Visual(look) => look.baseline.clone().map(Baseline::Image),
    };
    store::set_baseline(db, &subject.key(), baseline.as_ref())
}
