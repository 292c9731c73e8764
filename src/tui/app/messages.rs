//! What the shell's background work sends back, and what the shell asks in the editor.

use crate::automated::fleet::linked;
use crate::automated::results::ExecutionId;
use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::manual::console_state::{self, DraftEdit, Subject};
use crate::manual::docs;
use crate::manual::evidence::Preview;
use crate::manual::pairing::{Board, Console, Question};
use crate::manual::runs::history::RunSummary;
use crate::manual::runs::{EntryId, EventId, Run};
use crate::services::knowledge::inventory::Item;
use crate::setup::purge::Purged;
use crate::team;
use crate::tui::action::Action;
use crate::tui::screens::run::Opened;

pub enum Message {
    Perform(Action),
    Joined(Joined),
    Resumed(Result<Option<Opened>>),
    Synced(Result<News>),
    LinkedTests(Vec<String>, Result<Loaded>),
    DraftsSaved(Vec<DraftEdit>, Result<()>),
    ReadyToPurge,
    Purged(Purged, console_state::Drafts),
    /// A message has gone to the agent, perhaps as the answer to this question.
    Sent(Option<EventId>),
    DocsFound {
        query: String,
        hits: Vec<docs::Hit>,
    },
    MemoryFound(Vec<Item>),
    ReadStored(Item),
    DeleteStored(String),
    /// The address is as the case in that file gives it.
    OpenLink {
        case_path: String,
        address: String,
    },
    EvidencePreview(ContentHash, Result<Preview>),
}

pub struct Joined {
    pub seat: Console,
    pub drafts: console_state::Drafts,
    pub newest_run: Option<RunSummary>,
}

pub struct News {
    pub run: Option<Run>,
    /// The case that the tester was on when the board was read.
    pub entry: Option<EntryId>,
    pub board: Board,
    pub team: Option<team::Overview>,
    pub newest_run: Option<RunSummary>,
}

pub enum Loaded {
    Unchanged,
    Changed { latest: Option<linked::Latest>, as_of: Option<ExecutionId> },
}

#[derive(Clone)]
pub enum Prompt {
    /// The text is only kept, since the key before it was refused.
    Draft(Subject),
    Message,
    Answer(Question),
    Command,
    Docs,
    Memory,
    Link,
    Environment,
    Build,
    Configurations,
}
