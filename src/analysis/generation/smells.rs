//! Finds anti-patterns in tests, and in the code that they test.

use tree_sitter::Node;

use crate::services::syntax::{Asserts, Parsed, children, is_call, line_of, walk};

const MAX_COMPLEXITY: usize = 10;
const MAX_LINES: usize = 60;
const MAX_PARAMETERS: usize = 5;

/// Returns each as `line 3: …`, in the order of the text.
pub fn of(code: &Parsed) -> Vec<String> {
    let tests = code.tests();
    let mut found = Vec::new();
    for test in &tests {
        let faults = [
            (test.is_skipped, "is skipped"),
            (test.is_focused, "is focused, which switches the others off"),
            (test.asserts == Asserts::Nothing, "has no assertion"),
            (test.asserts == Asserts::OnlyTheObvious, "asserts only what cannot fail"),
        ];
        let faults = faults.into_iter().filter(|(is_so, _)| *is_so);
        found.extend(faults.map(|(_, fault)| (test.line, format!("test `{}` {fault}", test.name))));
    }

    for function in code.functions().iter().filter(|_| tests.is_empty()) {
        let parameters = function
            .node
            .child_by_field_name("parameters")
            .map_or(0, |list| children(list).count());
        let measures = [
            (function.complexity(), MAX_COMPLEXITY, "paths"),
            (function.lines.clone().count(), MAX_LINES, "lines"),
            (parameters, MAX_PARAMETERS, "parameters"),
        ];
        for (count, _, unit) in measures.into_iter().filter(|(count, most, _)| count > most) {
            found
                .push((*function.lines.start(), format!("`{}` has {count} {unit}", function.name)));
        }
    }

    let smell = |node| Some((line_of(node), smell(code, node, !tests.is_empty())?.to_owned()));
    found.extend(walk(code.tree.root_node()).filter_map(smell));
    found.sort();
    found.into_iter().map(|(line, words)| format!("line {line}: {words}")).collect()
}

fn smell(code: &Parsed, node: Node<'_>, is_test: bool) -> Option<&'static str> {
    if is_call(node) {
        return match code.callee(node)[..] {
            [.., "sleep" | "Sleep" | "waitForTimeout" | "wait_for_timeout"] => {
                Some("a sleep; wait for a condition instead")
            }
            ["setTimeout"] if is_test => Some("a sleep; wait for a condition instead"),
            ["eval" | "exec"] => Some("eval runs text as code"),
            _ => None,
        };
    }

    let is_empty = |block| children(block).all(|statement| statement.kind() == "pass_statement");
    match node.kind() {
        "catch_clause" | "except_clause" if children(node).last().is_some_and(is_empty) => {
            Some("an error is swallowed")
        }
        "variable_declaration" if code.language.is_script() => {
            Some("`var` leaks out of its block; use `const` or `let`")
        }
        "default_parameter" | "typed_default_parameter" => {
            let value = node.child_by_field_name("value")?;
            matches!(value.kind(), "list" | "dictionary" | "set")
                .then_some("a mutable default is shared between calls")
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::services::syntax::{Language, Parsed};

    #[test]
    fn each_is_named_with_its_line() {
        let smells = |language, text: &str| super::of(&Parsed::new(language, text.into()).unwrap());
        let python =
            "def test_a():\n  time.sleep(1)\n@pytest.mark.skip\ndef test_b():\n  assert True\n";
        assert_eq!(
            smells(Language::Python, python),
            [
                "line 1: test `test_a` has no assertion",
                "line 2: a sleep; wait for a condition instead",
                "line 4: test `test_b` asserts only what cannot fail",
                "line 4: test `test_b` is skipped",
            ]
        );
        let script = "function f(a, b, c, d, e, g) {\n try { eval(a) } catch {}\n setTimeout(f) // sleep(1)\n}";
        let expected = [
            "line 1: `f` has 6 parameters",
            "line 2: an error is swallowed",
            "line 2: eval runs text as code",
        ];
        assert_eq!(smells(Language::JavaScript, script), expected);
    }
}
