//! The steps that a project defines already. Cucumber fails a step that has two definitions.

use std::ops::Range;

use tree_sitter::Node;

use super::expression::Matcher;
use super::members::value_of;
use super::{File, Helix, Role, names};
use crate::base::error::Result;
use crate::services::syntax::{self, Language, Parsed};

const CHECKING: [&str; 3] = ["expect", "assert", "verify"];
/// The first words of calls that only find or read something.
const READING: &str = "on locator get is has filter first last nth text inner input count all url \
    title raw rows hashes for trim number string";

pub struct Defined {
    pub file: String,
    /// The Cucumber expression, or the regular expression with its slashes.
    pub pattern: String,
    pub matcher: Matcher,
    /// Whether it can stand for a Then.
    pub is_check: bool,
    pub is_pending: bool,
    /// Where it is in the file, including the comments above it.
    pub span: Range<usize>,
}

/// A Given that signs in may assert as well, and as a Then it would make itself true. So unless it
/// was written as a Then, any call that is not known to be harmless counts as acting.
fn is_check(code: &Parsed, keyword: &str, body: Node<'_>) -> bool {
    let first_word = |name: &str| names::words(name).into_iter().next().unwrap_or_default();
    let only_reads = |name: &str| READING.split(' ').any(|word| word == first_word(name));

    let mut checks = false;
    let mut acts = false;
    let mut check_end = 0;
    for call in syntax::walk(body).filter(|node| node.kind() == "call_expression") {
        if call.start_byte() < check_end {
            continue;
        }
        let callee = code.callee(call);
        if callee.iter().any(|name| CHECKING.contains(&first_word(name).as_str())) {
            checks = true;
            check_end = call.end_byte();
        } else if !callee.last().is_some_and(|name| only_reads(name)) {
            acts = true;
        }
    }
    keyword == "Then" || (checks && !acts)
}

fn span_of(call: Node<'_>) -> Range<usize> {
    let statement =
        call.parent().filter(|parent| parent.kind() == "expression_statement").unwrap_or(call);
    let mut first = statement;
    while let Some(comment) = first.prev_sibling().filter(|above| {
        above.kind() == "comment" && above.end_position().row + 1 >= first.start_position().row
    }) {
        first = comment;
    }
    first.start_byte()..statement.end_byte()
}

/// The step that a node defines, if it is a call such as `Given('…', …)`.
fn definition(code: &Parsed, path: &str, call: Node<'_>) -> Option<Defined> {
    let keyword = code.field(call, "function")?;
    if !["Given", "When", "Then", "defineStep"].contains(&keyword) {
        return None;
    }

    let arguments = call.child_by_field_name("arguments")?;
    let first = arguments.named_child(0)?;
    let (matcher, pattern) = match first.kind() {
        "regex" => {
            let flags = code.field(first, "flags").unwrap_or_default();
            (Matcher::of_regex(code.field(first, "pattern")?, flags)?, code.of(first).to_owned())
        }
        "string" | "template_string" => {
            let expression = value_of(code, first)?;
            (Matcher::of_expression(&expression)?, expression)
        }
        _ => return None,
    };

    let body = syntax::children(arguments).next_back()?;
    Some(Defined {
        file: path.to_owned(),
        pattern,
        matcher,
        is_check: is_check(code, keyword, body),
        is_pending: code.of(body).replace('"', "'").contains("return 'pending'"),
        span: span_of(call),
    })
}

pub(super) fn in_file(File { path, content }: &File) -> Vec<Defined> {
    let language = Language::of(path.as_ref()).filter(|_| path.starts_with(Role::Steps.folder()));
    let Some(code) = language.and_then(|language| Parsed::new(language, content.clone()).ok())
    else {
        return Vec::new();
    };
    syntax::walk(code.tree.root_node()).filter_map(|node| definition(&code, path, node)).collect()
}

impl Helix {
    pub fn defined_steps(&self) -> Result<Vec<Defined>> {
        let mut steps = Vec::new();
        for path in self.files()? {
            if path.starts_with(Role::Steps.folder()) && Language::of(path.as_ref()).is_some() {
                let content = self.read(&path)?;
                steps.extend(in_file(&File { path, content }));
            }
        }
        Ok(steps)
    }
}
