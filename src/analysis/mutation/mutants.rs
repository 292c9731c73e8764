//! Makes the small changes to a file that its tests should notice.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tree_sitter::Node;

use crate::base::text;
use crate::services::syntax::{Function, Language, Parsed, children, line_of, walk};

/// Nothing in these is behaviour that a test could pin down.
const INERT: [&str; 14] = [
    "import_statement",
    "import_declaration",
    "type",
    "type_annotation",
    "type_arguments",
    "type_alias_declaration",
    "type_declaration",
    "literal_type",
    "ambient_declaration",
    "annotation",
    "decorator",
    "attribute_item",
    "jsx_attribute",
    "regex",
];
const BINARY: [&str; 11] = [
    "binary_expression",
    "binary_operator",
    "boolean_operator",
    "comparison_operator",
    "augmented_assignment",
    "augmented_assignment_expression",
    "assignment_expression",
    "assignment_statement",
    "update_expression",
    "inc_statement",
    "dec_statement",
];
const STRINGS: [&str; 4] =
    ["string", "template_string", "string_literal", "interpreted_string_literal"];
const SHOWN_CHARS: usize = 120;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operator {
    Arithmetic,
    Logical,
    Relational,
    Unary,
    Literal,
}

impl Operator {
    pub const USUAL: [Self; 3] = [Self::Arithmetic, Self::Logical, Self::Relational];
    pub const ALL: [Self; 5] =
        [Self::Arithmetic, Self::Logical, Self::Relational, Self::Unary, Self::Literal];
}

#[derive(Debug, Clone)]
pub struct Mutant {
    pub operator: Operator,
    pub line: u32,
    pub column: usize,
    /// These are the expression around the change, before and after.
    pub original: String,
    pub mutated: String,
    place: Range<usize>,
    replacement: String,
}

impl Mutant {
    pub fn applied_to(&self, source: &str) -> String {
        let before = &source[..self.place.start];
        let after = &source[self.place.end..];
        // `a+-b` must not become `a--b`.
        let gap = if after.starts_with(['+', '-', '*', '/']) { " " } else { "" };
        [before, &self.replacement, gap, after].concat()
    }
}

/// Returns the mutants in the order of the text.
pub fn of(source: &Parsed, operators: &[Operator]) -> Vec<Mutant> {
    let mut mutants = Vec::new();
    let mut inert_until = 0;
    for node in walk(source.tree.root_node()).filter(Node::is_named) {
        if node.start_byte() < inert_until {
            continue;
        }
        if is_inert(source, node) {
            inert_until = node.end_byte();
            continue;
        }
        for change in changes(source, node) {
            if operators.contains(&change.operator) {
                mutants.push(mutant(source, node, change));
            }
        }
    }
    mutants.sort_by_key(|mutant| mutant.place.start);
    mutants
}

/// Makes a mutant of each function that has a line for which `is_wanted` holds.
pub fn hollow(source: &Parsed, is_wanted: impl Fn(u32) -> bool) -> Vec<Mutant> {
    let functions =
        source.functions().into_iter().filter(|function| function.lines.clone().any(&is_wanted));
    let mutant = |function: Function<'_>| {
        let (place, replacement) = super::hollow::edit(source, function.node)?;
        let original = function.name.into();
        let mutated = "an immediate return".into();
        let line = *function.lines.start();
        Some(Mutant {
            operator: Operator::Literal,
            line,
            column: 1,
            original,
            mutated,
            place,
            replacement,
        })
    };
    functions.filter_map(mutant).collect()
}

/// A part of an expression, and the text that takes its place.
struct Change<'a> {
    operator: Operator,
    part: Node<'a>,
    replacement: String,
}

fn mutant(source: &Parsed, whole: Node<'_>, change: Change<'_>) -> Mutant {
    let Change { operator, part, replacement } = change;
    let text = &source.text;
    let place = part.byte_range();
    // A long expression is shown from near its change.
    let start = whole
        .start_byte()
        .max(text.floor_char_boundary(place.start.saturating_sub(SHOWN_CHARS / 2)));
    let end = whole.end_byte().min(text.floor_char_boundary(place.end + 2 * SHOWN_CHARS));

    let shown = |middle: &str| {
        text::shortened(
            &[&text[start..place.start], middle, &text[place.end..end]].concat(),
            SHOWN_CHARS,
        )
    };

    Mutant {
        operator,
        line: line_of(part),
        column: text[place.start - part.start_position().column..place.start].chars().count() + 1,
        original: shown(source.of(part)),
        mutated: shown(&replacement),
        place,
        replacement,
    }
}

fn is_inert(source: &Parsed, node: Node<'_>) -> bool {
    match node.kind() {
        // A string by itself is a directive or a docstring.
        "expression_statement" => {
            node.child(0).is_some_and(|child| STRINGS.contains(&child.kind()))
        }
        "call_expression" => matches!(source.field(node, "function"), Some("require" | "import")),
        "if_statement" => source.field(node, "condition").is_some_and(|condition| {
            condition.starts_with("__name__") || condition.starts_with("(require.main")
        }),
        "export_statement" => node.child_by_field_name("source").is_some(),
        "interface_declaration" => source.language.is_script(),
        kind => INERT.contains(&kind),
    }
}

fn changes<'a>(source: &Parsed, node: Node<'a>) -> Vec<Change<'a>> {
    let literal = |new: &str| {
        vec![Change { operator: Operator::Literal, part: node, replacement: new.into() }]
    };

    match (node.kind(), source.of(node)) {
        (kind, _) if BINARY.contains(&kind) => operator_changes(source, node),
        ("unary_expression" | "unary_operator" | "not_operator", _) => {
            let sign = node.child(0).filter(|sign| matches!(sign.kind(), "!" | "not" | "-"));
            // The space keeps `return!a` two words.
            Vec::from_iter(sign.map(|sign| Change {
                operator: Operator::Unary,
                part: sign,
                replacement: " ".into(),
            }))
        }
        ("true" | "false", "true") => literal("false"),
        ("true" | "false", "false") => literal("true"),
        ("true", "True") => literal("False"),
        ("false", "False") => literal("True"),
        ("number" | "integer" | "int_literal" | "decimal_integer_literal", digits) => digits
            .parse::<u32>()
            .map_or(Vec::new(), |number| literal(&(u64::from(number) + 1).to_string())),
        (kind, quoted) if STRINGS.contains(&kind) && quoted.starts_with(['"', '\'']) => {
            let is_empty = quoted.trim_matches(['"', '\'']).is_empty();
            let quote = &quoted[..1];
            literal(&[quote, if is_empty { "mutant" } else { "" }, quote].concat())
        }
        _ => Vec::new(),
    }
}

fn operator_changes<'a>(source: &Parsed, expression: Node<'a>) -> Vec<Change<'a>> {
    let has_text = children(expression).any(|operand| STRINGS.contains(&operand.kind()));
    let mut cursor = expression.walk();
    let mut changes = Vec::new();
    for token in expression.children(&mut cursor).filter(|child| !child.is_named()) {
        let Some((operator, replacements)) = swaps(token.kind()) else { continue };
        let joins_text = operator == Operator::Arithmetic && has_text;
        let has_no_opposite = token.kind() == "in" && source.language != Language::Python;
        if joins_text || has_no_opposite {
            continue;
        }
        for &replacement in replacements {
            changes.push(Change { operator, part: token, replacement: replacement.into() });
        }
    }
    changes
}

/// A comparison is moved across its boundary, and negated.
fn swaps(token: &str) -> Option<(Operator, &'static [&'static str])> {
    use Operator::{Arithmetic, Logical, Relational};
    Some(match token {
        "+" => (Arithmetic, &["-"]),
        "-" => (Arithmetic, &["+"]),
        "*" => (Arithmetic, &["/"]),
        "/" | "//" | "%" | "**" => (Arithmetic, &["*"]),
        "+=" => (Arithmetic, &["-="]),
        "-=" => (Arithmetic, &["+="]),
        "*=" => (Arithmetic, &["/="]),
        "/=" | "//=" | "%=" => (Arithmetic, &["*="]),
        "++" => (Arithmetic, &["--"]),
        "--" => (Arithmetic, &["++"]),
        "&&" => (Logical, &["||"]),
        "||" => (Logical, &["&&"]),
        "and" => (Logical, &["or"]),
        "or" => (Logical, &["and"]),
        "<" => (Relational, &["<=", ">="]),
        "<=" => (Relational, &["<", ">"]),
        ">" => (Relational, &[">=", "<="]),
        ">=" => (Relational, &[">", "<"]),
        "==" => (Relational, &["!="]),
        "!=" => (Relational, &["=="]),
        "===" => (Relational, &["!=="]),
        "!==" => (Relational, &["==="]),
        "is" => (Relational, &["is not"]),
        "is not" => (Relational, &["is"]),
        "in" => (Relational, &["not in"]),
        "not in" => (Relational, &["in"]),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::services::syntax::Language::*;

    #[test]
    fn a_hollow_function_returns_at_once() {
        for (language, text, expected) in [
            (Python, "def f(a):\n  g()\n  return a", "def f(a):\n  return \"mutant\""),
            (JavaScript, "f = (a) => a", "f = (a) => Math.PI ? 'mutant' : (a)"),
            (
                Go,
                "func f() (*T, error) { g() }",
                "func f() (*T, error) { return *new(*T), *new(error); g() }",
            ),
            (Go, "func f() (a, b int) { g() }", "func f() (a, b int) { return ; g() }"),
            (
                Java,
                "class A { A() {} long f() { g(); } }",
                "class A { A() {} long f() { if (true) return 0; g(); } }",
            ),
        ] {
            let all = hollow(&Parsed::new(language, text.into()).unwrap(), |_| true);
            assert_eq!(
                Vec::from_iter(all.iter().map(|mutant| mutant.applied_to(text))),
                [expected]
            );
        }
    }

    #[test]
    fn only_behaviour_is_mutated_and_every_mutant_parses() {
        for (language, text, expected) in [
            (
                TypeScript,
                "'use strict'; import a from 'a'; type T = 1 | 'b'; // a + b\n\
                 const f = (x: Array<2>) => !x && a+-b < 0",
                "x | !x || a+-b < 0 | a--b | b | a+-b <= 0 | a+-b >= 0 | 1",
            ),
            (
                Python,
                "def f(a: Literal[1]):\n  '''a + b'''\n  a *= 2\n  return a is not None or 'x' + a\n\
                 if __name__ == '__main__': f(1)",
                "a /= 2 | 3 | a is None | a is not None and 'x' + a | ''",
            ),
            (
                Go,
                "package a\nimport \"b\"\nfunc f(p *T) { p.n++; ok = *p == true }",
                "p.n-- | *p != true | false",
            ),
            (Java, "@A(1) class A { List<B> f() { n -= i % j; } }", "n += i % j | i * j"),
        ] {
            let all = of(&Parsed::new(language, text.into()).unwrap(), &Operator::ALL);
            assert_eq!(
                Vec::from_iter(all.iter().map(|mutant| mutant.mutated.as_str())).join(" | "),
                expected
            );
            for mutant in all {
                assert!(
                    Parsed::well_formed(language, &mutant.applied_to(text), "it").is_ok(),
                    "{mutant:?}"
                );
            }
        }
    }
}
