//! Makes the bluntest mutant: a function that returns before it has done anything.

use std::ops::Range;

use tree_sitter::Node;

use crate::services::syntax::{Language, Parsed, children};

/// Returns what to replace, and with what. Constructors are left out: without them any test would
/// crash.
pub fn edit(source: &Parsed, function: Node<'_>) -> Option<(Range<usize>, String)> {
    let body = function.child_by_field_name("body")?;
    if matches!(source.field(function, "name"), Some("constructor" | "__init__" | "__new__")) {
        return None;
    }

    let first = |statement: String| Some((body.start_byte() + 1..body.start_byte() + 1, statement));
    match source.language {
        Language::Python => Some((body.byte_range(), "return \"mutant\"".into())),
        Language::Java => {
            let value = match source.field(function, "type")? {
                "void" => "",
                "boolean" => "false",
                "byte" | "short" | "char" | "int" | "long" | "float" | "double" => "0",
                _ => "null",
            };
            first(format!(" if (true) return {value};"))
        }
        Language::Go => first(format!(" return {};", zero_results(source, function).join(", "))),
        Language::Rust => None,
        script => {
            let value =
                if script == Language::JavaScript { "'mutant'" } else { "('mutant' as never)" };
            // A type checker must not see the rest as unreachable.
            match body.kind() {
                "statement_block" => first(format!(" if (Math.PI) return {value};")),
                _ => {
                    Some((body.byte_range(), format!("Math.PI ? {value} : ({})", source.of(body))))
                }
            }
        }
    }
}

fn zero_results(source: &Parsed, function: Node<'_>) -> Vec<String> {
    let zero = |of_type: &str| format!("*new({of_type})");
    match function.child_by_field_name("result") {
        // Named results need no values.
        Some(list) if list.kind() == "parameter_list" => children(list)
            .filter(|result| result.child_by_field_name("name").is_none())
            .filter_map(|result| source.field(result, "type").map(zero))
            .collect(),
        one => Vec::from_iter(one.map(|of_type| zero(source.of(of_type)))),
    }
}
