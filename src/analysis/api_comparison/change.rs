//! Describes one change of an API, and how much it matters to callers.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// No change of the API is as small as this.
    Patch,
    Minor,
    Major,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    Addition,
    Removal,
    ParameterChange,
    ReturnTypeChange,
    /// Something that is no function has changed, or a function's modifiers have.
    TypeChange,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    #[serde(rename = "type")]
    pub(super) kind: ChangeKind,
    pub(super) element: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) old_signature: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) new_signature: Option<String>,
    pub(super) severity: Severity,
    pub(super) description: String,
}

impl Change {
    pub(super) fn new(
        kind: ChangeKind,
        element: &str,
        [old, new]: [Option<&str>; 2],
        findings: Vec<Finding>,
    ) -> Self {
        let severity = findings.iter().map(|finding| finding.severity).max();
        let words: Vec<_> = findings.into_iter().map(|finding| finding.words).collect();
        Self {
            kind,
            element: element.into(),
            old_signature: old.map(String::from),
            new_signature: new.map(String::from),
            severity: severity.unwrap_or(Severity::Minor),
            description: format!("{element}: {}", words.join("; ")),
        }
    }
}

/// One difference between two versions of an element.
#[derive(Clone)]
pub struct Finding {
    pub severity: Severity,
    pub words: String,
}

impl Finding {
    pub fn breaking(words: String) -> Self {
        Self { severity: Severity::Major, words }
    }

    pub fn harmless(words: String) -> Self {
        Self { severity: Severity::Minor, words }
    }

    pub fn breaking_if(is_breaking: bool, words: String) -> Self {
        if is_breaking { Self::breaking(words) } else { Self::harmless(words) }
    }
}
