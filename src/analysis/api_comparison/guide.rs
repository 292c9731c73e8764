//! Writes the migration guide, which tells callers what to do about each breaking change.

use super::change::{Change, ChangeKind, Severity};

/// Writes the guide in Markdown.
pub fn migration_guide(changes: &[Change]) -> String {
    let breaking = changes.iter().filter(|change| change.severity == Severity::Major);
    let sections: String = breaking.map(section).collect();
    if sections.is_empty() {
        return "# Migration guide\n\nNo caller needs to change.\n".into();
    }
    format!("# Migration guide\n{sections}")
}

fn section(change: &Change) -> String {
    let action = match change.kind {
        ChangeKind::Addition => "Add it to each implementation, and to each value that is built.",
        ChangeKind::Removal => "Replace or delete each use.",
        ChangeKind::ParameterChange => "Change the arguments of each call.",
        ChangeKind::ReturnTypeChange => "Change how each caller takes the result.",
        ChangeKind::TypeChange => "Check each use against the new declaration.",
    };

    let mut diff = String::new();
    for (sign, signature) in [("-", &change.old_signature), ("+", &change.new_signature)] {
        if let Some(signature) = signature {
            diff.push_str(&format!("{sign} {signature}\n"));
        }
    }
    format!("\n## {}\n\n{}. {action}\n\n```diff\n{diff}```\n", change.element, change.description)
}
