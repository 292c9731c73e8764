//! The one error type. A message says what failed and what to do next.

use std::fmt::Display;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
}

/// Public interface: these names reach MCP replies and `--json` output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[expect(clippy::enum_variant_names, reason = "each is the name that clients see")]
pub enum Code {
    // Input and settings
    InvalidParams,
    InvalidConfig,
    InvalidStatus,
    LimitExceeded,
    NotAllowed,
    FileNotFound,
    MemoryNotFound,

    // Cases
    AmbiguousId,
    DocsDirNotFound,
    InvalidSuite,
    InvalidTestIds,
    NoSuitesFound,
    NoTestsMatch,
    NoTestsMatched,
    SelectionNotFound,
    SuiteNotFound,
    TestNotFound,
    TestsDirNotFound,

    // Runs
    ActiveRunExists,
    InvalidBundle,
    InvalidHandle,
    InvalidTransition,
    MultipleActiveRuns,
    MultipleTestsInProgress,
    NoActiveRun,
    NoActiveRuns,
    NoPendingTests,
    NoTestInProgress,
    NoTestsToProcess,
    NotOwner,
    NotesRequired,
    NothingToReview,
    ReasonRequired,
    RunNotFound,
    TestNotCompleted,
    TestNotInProgress,
    TestNotPending,
    TestsPending,
    UndoRefused,

    // Jobs and the fleet
    AgentFailure,
    AgentLimitExceeded,
    BrowserNotFound,
    EnvironmentUnavailable,
    ExecutionInterrupted,
    ExecutionTimeout,
    FleetNotFound,
    InsufficientAgents,
    InvalidAgentType,
    InvalidParallelism,
    InvalidResults,
    InvalidTaskType,
    InvalidTopology,
    MissingCapabilities,
    MissingRequired,
    NoTestFiles,
    NoTestSuites,
    ResourceLimit,
    TaskNotFound,
    TimeoutExceeded,
    UnsupportedFormat,
    WorkerFailure,
    WorkflowNotFound,

    // Quality and generation
    AiAnalysisFailed,
    BaselineFailed,
    CoverageCannotBeMaintained,
    CoverageTargetInvalid,
    DataSourceError,
    GenerationFailed,
    InsufficientTests,
    InvalidAlgorithm,
    InvalidRepository,
    InvalidScope,
    InvalidSourceCode,
    NoCoverage,
    NoMetrics,
    ThresholdInvalid,
    UnsupportedLanguage,
    // Evidence
    InvalidImageData,
    NoClipboardImage,
    NoTestFound,

    // Work items and trackers
    AuthFailed,
    ConfirmationRequired,
    EpicNotSupported,
    InvalidGherkin,
    TrackerRefused,
    WorkItemNotFound,

    // Healing
    InvalidSelector,
    SourceChanged,
    SuggestionNotFound,

    // Faults that are not the caller's
    DatabaseBusy,
    DatabaseError,
    DatabaseTooNew,
    IndexWriteError,
    InternalError,
    IoError,
    OutcomeUnknown,
    ReconstructionFailed,
    SaveFailed,
    ServiceUnavailable,
}

impl Code {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into() }
    }

    /// Whether different input would have succeeded. There is no default: a new code does not
    /// compile until it stands on one side.
    #[rustfmt::skip]
    pub fn is_callers_fault(self) -> bool {
        use Code::*;
        match self {
            ActiveRunExists | AgentFailure | AgentLimitExceeded | AmbiguousId
            | AuthFailed | BaselineFailed | BrowserNotFound | ConfirmationRequired
            | CoverageCannotBeMaintained | CoverageTargetInvalid | DataSourceError
            | DocsDirNotFound | EnvironmentUnavailable | EpicNotSupported
            | ExecutionInterrupted | ExecutionTimeout | FileNotFound | FleetNotFound
            | GenerationFailed | InsufficientAgents | InsufficientTests
            | InvalidAgentType | InvalidAlgorithm | InvalidBundle | InvalidConfig
            | InvalidGherkin | InvalidHandle | InvalidImageData | InvalidParallelism
            | InvalidParams | InvalidRepository | InvalidResults | InvalidScope
            | InvalidSelector | InvalidSourceCode | InvalidStatus | InvalidSuite
            | InvalidTaskType | InvalidTestIds | InvalidTopology | InvalidTransition
            | LimitExceeded | MemoryNotFound | MissingCapabilities | MissingRequired
            | MultipleActiveRuns | MultipleTestsInProgress | NoActiveRun | NoActiveRuns
            | NoClipboardImage | NoCoverage | NoMetrics | NoPendingTests | NoSuitesFound
            | NoTestFiles | NoTestFound | NoTestInProgress | NoTestSuites | NoTestsMatch
            | NoTestsMatched | NoTestsToProcess | NotAllowed | NotOwner | NotesRequired
            | NothingToReview | ReasonRequired | ResourceLimit | RunNotFound
            | SelectionNotFound | SourceChanged | SuggestionNotFound | SuiteNotFound
            | TaskNotFound | TestNotCompleted | TestNotFound | TestNotInProgress
            | TestNotPending | TestsDirNotFound | TestsPending | ThresholdInvalid
            | TimeoutExceeded | TrackerRefused | UndoRefused | UnsupportedFormat
            | UnsupportedLanguage | WorkItemNotFound | WorkerFailure | WorkflowNotFound
            => true,

            AiAnalysisFailed | DatabaseBusy | DatabaseError | DatabaseTooNew
            | IndexWriteError | InternalError | IoError | OutcomeUnknown
            | ReconstructionFailed | SaveFailed | ServiceUnavailable
            => false,
        }
    }
}

/// Returns early with an error: `refuse!(RunNotFound, "no run {id}")`.
macro_rules! refuse {
    ($code:ident, $($message:tt)+) => {
        return Err($crate::base::error::Code::$code.error(format!($($message)+)))
    };
}
pub(crate) use refuse;

impl Error {
    pub fn is_of_damaged_database(&self) -> bool {
        self.code == Code::DatabaseError && self.message.ends_with(RESTORE)
    }

    pub fn internal(cause: impl Display) -> Self {
        Code::InternalError.error(format!("internal error: {cause}"))
    }
}

/// The remedy for a database that cannot be used.
pub const RESTORE: &str =
    "`testdeck doctor --restore` sets it aside, and brings the history back from the second copy";

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{
            CannotOpen, DatabaseCorrupt, DiskFull, NotADatabase, ReadOnly, SystemIoFailure,
        };
        let fault = match cause.sqlite_error_code() {
            Some(DatabaseCorrupt | NotADatabase) => format!(" is damaged ({cause}); {RESTORE}"),
            Some(DiskFull | SystemIoFailure) => {
                format!(": {cause}; if the disk is full, make room and try again")
            }
            Some(ReadOnly | CannotOpen) => format!(": {cause}; work in a copy where you may write"),
            _ => format!(": {cause}"),
        };
        Code::DatabaseError.error(format!(".testdeck/testdeck.db{fault}"))
    }
}

pub trait IoContext<T> {
    /// Names the action and the file: `cannot read a.md: permission denied`.
    fn while_trying(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn while_trying(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            // Windows' shells leave a pattern as it was typed, and no name may hold one there.
            let is_pattern = path.to_string_lossy().contains('*');
            if cause.kind() == std::io::ErrorKind::InvalidFilename && is_pattern {
                let advice = "`*` is not expanded here; name the files, or their folder";
                return Code::InvalidParams.error(format!("{}: {advice}", path.display()));
            }
            let code = match cause.kind() {
                std::io::ErrorKind::NotFound => Code::FileNotFound,
                _ => Code::IoError,
            };
            code.error(format!("cannot {action} {}: {cause}", path.display()))
        })
    }
}
