//! Finds functions, and the decisions in them.

use std::ops::RangeInclusive;

use tree_sitter::Node;

use super::{Parsed, line_of, walk};

const FUNCTIONS: [&str; 11] = [
    "function_declaration",
    "generator_function_declaration",
    "function_expression",
    "generator_function",
    "arrow_function",
    "method_definition",
    "function_definition",
    "method_declaration",
    "constructor_declaration",
    "func_literal",
    "function_item",
];
const DECISIONS: [&str; 22] = [
    "if_statement",
    "if_expression",
    "elif_clause",
    "if_clause",
    "for_statement",
    "for_in_statement",
    "for_in_clause",
    "for_expression",
    "enhanced_for_statement",
    "while_statement",
    "while_expression",
    "do_statement",
    "catch_clause",
    "except_clause",
    "conditional_expression",
    "ternary_expression",
    "boolean_operator",
    "switch_case",
    "case_clause",
    "expression_case",
    "type_case",
    "communication_case",
];

pub struct Function<'a> {
    pub node: Node<'a>,
    pub name: &'a str,
    pub lines: RangeInclusive<u32>,
    /// These include the decisions of the unnamed functions inside it.
    pub decisions: Vec<Node<'a>>,
}

impl Function<'_> {
    /// Returns McCabe's cyclomatic complexity.
    pub fn complexity(&self) -> usize {
        self.decisions.len() + 1
    }
}

impl Parsed {
    /// Returns them in the order of the text. One without a name is a part of the function around
    /// it, if any.
    pub fn functions(&self) -> Vec<Function<'_>> {
        let mut functions = Vec::<Function<'_>>::new();
        let mut open = Vec::<usize>::new();
        for node in walk(self.tree.root_node()).filter(Node::is_named) {
            while open.pop_if(|at| functions[*at].node.end_byte() <= node.start_byte()).is_some() {}
            if FUNCTIONS.contains(&node.kind()) {
                let Some(name) = self.name_of(node).or(open.is_empty().then_some("(anonymous)"))
                else {
                    continue;
                };
                let lines = line_of(node)..=node.end_position().row as u32 + 1;
                open.push(functions.len());
                functions.push(Function { node, name, lines, decisions: Vec::new() });
            } else if let Some(&innermost) = open.last().filter(|_| self.is_decision(node)) {
                functions[innermost].decisions.push(node);
            }
        }
        functions
    }

    /// Returns its own name, or that of the variable or property that holds it.
    fn name_of(&self, function: Node<'_>) -> Option<&str> {
        let holder = || {
            let parent = function.parent()?;
            let holds = |field| parent.child_by_field_name(field) == Some(function);
            let name =
                ["name", "key", "left"].iter().find_map(|field| parent.child_by_field_name(field));
            name.filter(|_| holds("value") || holds("right"))
        };
        function.child_by_field_name("name").or_else(holder).map(|name| self.of(name))
    }

    fn is_decision(&self, node: Node<'_>) -> bool {
        match node.kind() {
            "binary_expression" => (node.child_by_field_name("operator"))
                .is_some_and(|operator| matches!(operator.kind(), "&&" | "||" | "??")),
            "switch_label" => !self.of(node).starts_with("default"),
            "match_arm" => node.prev_named_sibling().is_some(),
            kind => DECISIONS.contains(&kind),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::services::syntax::Language::*;
    use crate::services::syntax::{Parsed, is_test_file};

    #[test]
    fn one_function_is_as_complex_in_every_language() {
        for (language, text) in [
            (JavaScript, "const f = (a) => { for (x of a) if (x && y) a.map((z) => z ? 1 : 2) }"),
            (
                TypeScript,
                "class A { f(a: number) { switch (a) { case 1: case 2: default: } while (a ?? b) {} } }",
            ),
            (
                Python,
                "def f(a):\n  for x in a:\n    if x and y: pass\n    elif z: pass\n    else: pass",
            ),
            (
                Java,
                "class A { void f() { switch (a) { case 1: case 2: default: } if (a || b) {} } }",
            ),
            (Go, "package a\nfunc f() { for { if a && b { switch a { case 1: default: } } } }"),
            (Rust, "fn f() { for x in a { if x && y { match x { 1 => (), _ => () } } } }"),
        ] {
            let parsed = Parsed::new(language, text.into()).unwrap();
            let found = Vec::from_iter(
                parsed.functions().iter().map(|function| (function.name, function.complexity())),
            );
            assert_eq!(found, [("f", 5)], "{language:?}");
        }
    }

    #[test]
    fn a_named_inner_function_keeps_its_decisions() {
        let text = "def f():\n  def g():\n    if a: pass\n  if b: pass\n  if c: pass\nif d: pass";
        let parsed = Parsed::new(Python, text.into()).unwrap();
        let found = parsed
            .functions()
            .into_iter()
            .map(|function| (function.name, function.complexity(), function.lines));
        assert_eq!(Vec::from_iter(found), [("f", 3, 1..=5), ("g", 2, 2..=3)]);
    }

    #[test]
    fn tests_are_told_by_their_paths() {
        let tests = ["a/b.test.ts", "test_a.py", "a_test.go", "src/test/java/A.java", "a/tests.rs"];
        assert!(tests.into_iter().all(is_test_file));
        assert!(!["src/contest.py", "latest/a.go", "src/testing.rs"].into_iter().any(is_test_file));
    }
}
