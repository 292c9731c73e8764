//! Something wrong with a case file, and how to mend it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Public interface: these names reach MCP replies and `--json` output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum FindingCode {
    // The file gives no case.
    DeserializationFailed,
    DuplicateId,
    EmptyFrontmatter,
    InvalidDataRows,
    InvalidGherkin,
    InvalidYaml,
    MergeConflict,
    MissingFrontmatter,
    MissingId,
    MissingTitle,
    ParseError,

    // The case runs, but not as its author meant.
    AmbiguousDependency,
    DamagedRecording,
    DependencyCycle,
    InvalidPriority,
    InvalidSharedSteps,
    InvalidSuiteSettings,
    MissingDependency,
    UnmatchedCovers,

    // Warnings
    IgnoredFile,
    InvalidDuration,
    InvalidIdFormat,
    MissingExpectedResult,
    NoSteps,
    StaleRecording,
    TooManyDependencies,
    TooManySteps,
    UnusedColumn,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub code: FindingCode,
    pub severity: Severity,
    pub suite: String,
    pub path: String,
    pub line: Option<usize>,
    pub field: Option<String>,
    pub test_id: Option<String>,
    pub message: String,
    pub remedy: String,
}

impl FindingCode {
    fn severity(self) -> Severity {
        match self {
            Self::IgnoredFile
            | Self::InvalidDuration
            | Self::InvalidIdFormat
            | Self::MissingExpectedResult
            | Self::NoSteps
            | Self::StaleRecording
            | Self::TooManyDependencies
            | Self::TooManySteps
            | Self::UnusedColumn => Severity::Warning,
            _ => Severity::Error,
        }
    }

    /// A finding that has no place yet.
    pub fn finding(self, message: impl Into<String>, remedy: impl Into<String>) -> Finding {
        Finding {
            code: self,
            severity: self.severity(),
            suite: String::new(),
            path: String::new(),
            line: None,
            field: None,
            test_id: None,
            message: message.into(),
            remedy: remedy.into(),
        }
    }
}

impl Finding {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub(super) fn at(self, line: impl Into<Option<usize>>) -> Self {
        Self { line: line.into(), ..self }
    }

    pub(super) fn about(self, field: &str) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    pub fn in_file(self, suite: &str, path: &str, test_id: Option<&str>) -> Self {
        Self { suite: suite.into(), path: path.into(), test_id: test_id.map(Into::into), ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}; {}", self.path, self.message, self.remedy)
    }
}
