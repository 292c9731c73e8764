//! What a person has put in a steps file, and must outlive its being generated again.

use std::collections::HashSet;
use std::ops::Range;

use tree_sitter::Node;

use super::members::value_of;
use crate::base::error::Result;
use crate::services::syntax::{self, Language, Parsed};

#[derive(Default)]
pub struct Remainder {
    /// What the code takes from where, such as `type Page` from `@playwright/test`.
    pub imports: Vec<(String, String)>,
    /// The code includes imports of any other form, such as a default import.
    pub code: String,
}

/// The module and each specifier of a statement like `import { a, type B } from 'c'`.
fn named_imports(code: &Parsed, statement: Node<'_>) -> Option<Vec<(String, String)>> {
    let from = value_of(code, statement.child_by_field_name("source")?)?;
    let clause = syntax::children(statement).find(|child| child.kind() == "import_clause")?;
    let names = clause.named_child(0).filter(|child| child.kind() == "named_imports")?;
    let is_of_types = statement.child(1).is_some_and(|child| child.kind() == "type");
    let prefix = if is_of_types { "type " } else { "" };
    Some(
        syntax::children(names)
            .map(|specifier| (from.clone(), format!("{prefix}{}", code.of(specifier))))
            .collect(),
    )
}

/// The name by which a file knows what it imports: `b`, of `type a as b`.
pub fn local_name(specifier: &str) -> &str {
    specifier.split_whitespace().last().unwrap_or_default()
}

impl Remainder {
    /// The file without the `dropped` parts, and without the imports that only they needed.
    pub fn of(text: &str, mut dropped: Vec<Range<usize>>) -> Result<Self> {
        let parsed = Parsed::new(Language::TypeScript, text.into())?;
        let root = parsed.tree.root_node();
        let mut imports = Vec::new();
        for statement in syntax::children(root).filter(|node| node.kind() == "import_statement") {
            if let Some(named) = named_imports(&parsed, statement) {
                imports.extend(named);
                dropped.push(statement.byte_range());
            }
        }

        let stays =
            |token: &Node<'_>| dropped.iter().all(|span| !span.contains(&token.start_byte()));
        let words: HashSet<_> =
            syntax::tokens(root).filter(stays).map(|token| parsed.of(token)).collect();
        imports.retain(|(_, specifier)| words.contains(local_name(specifier)));

        dropped.sort_by_key(|span| span.start);
        let mut pieces = Vec::new();
        let mut from = 0;
        for span in dropped.into_iter().chain(Some(text.len()..text.len())) {
            pieces.extend(
                text.get(from..span.start).map(str::trim).filter(|piece| !piece.is_empty()),
            );
            from = from.max(span.end);
        }
        Ok(Self { imports, code: pieces.join("\n\n").replace("\r\n", "\n") })
    }
}
