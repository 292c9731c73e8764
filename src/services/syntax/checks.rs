//! Finds the tests in a file, and what they assert.

use std::collections::HashSet;

use tree_sitter::Node;

use super::{Language, Parsed, children, line_of, walk};

const CALLS: [&str; 3] = ["call_expression", "call", "method_invocation"];
const SCRIPT_TESTS: [&str; 6] = ["it", "test", "specify", "xit", "xtest", "fit"];
const TEST_MODIFIERS: [&str; 8] =
    ["only", "skip", "each", "for", "concurrent", "failing", "fixme", "prop"];
/// `node:assert` exports these, and tests import them by name.
const BARE_ASSERTIONS: [&str; 11] = [
    "ok",
    "equal",
    "notEqual",
    "deepEqual",
    "strictEqual",
    "notStrictEqual",
    "deepStrictEqual",
    "match",
    "throws",
    "rejects",
    "doesNotThrow",
];

pub struct Test {
    pub name: String,
    pub line: u32,
    pub is_skipped: bool,
    pub is_focused: bool,
    pub asserts: Asserts,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Asserts {
    Nothing,
    /// It cannot fail, as in `assert True` or `expect(x).toBe(x)`.
    OnlyTheObvious,
    Something,
}

impl Parsed {
    pub fn tests(&self) -> Vec<Test> {
        let functions = self.functions();
        let mut helpers = HashSet::new();
        // A helper may assert through another.
        for _ in 0..3 {
            let asserts = |node| self.asserts(node, &helpers) == Asserts::Something;
            helpers = functions
                .iter()
                .filter(|function| asserts(function.node))
                .map(|function| function.name)
                .collect();
        }

        let test = |node| {
            let (name, marks) = self.as_test(node)?;
            let has = |words: &[&str]| marks.iter().any(|mark| words.contains(mark));
            Some(Test {
                name,
                line: line_of(node),
                is_skipped: has(&[
                    "skip", "fixme", "failing", "xfail", "xit", "xtest", "Disabled", "Ignore",
                ]),
                is_focused: has(&["only", "fit"]),
                asserts: self.asserts(node, &helpers),
            })
        };
        walk(self.tree.root_node()).filter_map(test).collect()
    }

    /// Says whether anything in the file asserts, in a test or outside.
    pub fn has_assertion(&self) -> bool {
        self.asserts(self.tree.root_node(), &HashSet::new()) == Asserts::Something
    }

    /// Returns the name of a test and the words that mark it, if the node is a test.
    fn as_test(&self, node: Node<'_>) -> Option<(String, Vec<&str>)> {
        let name = || self.field(node, "name");
        let (marks, is_test) = match (self.language, node.kind()) {
            (Language::Python, "function_definition") if name()?.starts_with("test") => {
                let marks = self.decorators(node.parent()?);
                let mut around = std::iter::successors(node.parent(), Node::parent);
                let is_inner = around.any(|outer| outer.kind() == "function_definition");
                let is_test = !is_inner && !marks.contains(&"fixture");
                (marks, is_test)
            }
            (Language::Go, "function_declaration") => {
                let name = name()?;
                let has_prefix =
                    ["Test", "Fuzz", "Example"].iter().any(|kind| name.starts_with(kind));
                (Vec::new(), has_prefix && name != "TestMain")
            }
            (Language::Java, "method_declaration") => {
                let marks = self.decorators(node.child(0)?);
                let is_test =
                    marks.iter().any(|mark| mark.ends_with("Test") || *mark == "Property");
                (marks, is_test)
            }
            (language, "call_expression") if language.is_script() => {
                return self.as_script_test(node);
            }
            _ => return None,
        };
        if is_test { Some((name()?.into(), marks)) } else { None }
    }

    /// Reads a call such as `test.skip('title', () => {})`.
    fn as_script_test(&self, call: Node<'_>) -> Option<(String, Vec<&str>)> {
        let marks = self.callee(call);
        let (first, rest) = marks.split_first()?;
        let mut arguments = children(call.child_by_field_name("arguments")?);
        let title = self.of(arguments.next()?).trim_matches(['"', '\'', '`']);

        let is_test =
            SCRIPT_TESTS.contains(first) && rest.iter().all(|word| TEST_MODIFIERS.contains(word));
        let has_body = arguments.any(|argument| {
            argument.kind().contains("function") || argument.kind() == "identifier"
        });
        if is_test && has_body {
            Some((crate::base::text::shortened(title, 80), marks))
        } else {
            None
        }
    }

    /// Returns the last name of each decorator or annotation, such as `skip` for `@mark.skip()`.
    pub fn decorators(&self, holder: Node<'_>) -> Vec<&str> {
        let mut names = Vec::new();
        for child in children(holder) {
            if matches!(child.kind(), "decorator" | "annotation" | "marker_annotation") {
                let path = self.of(child).split('(').next().unwrap_or_default();
                names.extend(path.rsplit(['.', '@']).next());
            }
        }
        names
    }

    /// Returns the names along a call: `expect`, `not` and `toBe` for `expect(a).not.toBe(b)`.
    pub fn callee(&self, call: Node<'_>) -> Vec<&str> {
        let name = |link: Node<'_>| match link.kind() {
            "identifier" => Some(self.of(link)),
            _ => ["property", "attribute", "field", "name"]
                .iter()
                .find_map(|field| self.field(link, field)),
        };
        let mut names = Vec::from_iter(chain(call).filter_map(name));
        names.reverse();
        names
    }

    fn asserts(&self, within: Node<'_>, helpers: &HashSet<&str>) -> Asserts {
        let found = walk(within).map(|node| self.assertion(node, helpers));
        found.max().unwrap_or(Asserts::Nothing)
    }

    fn assertion(&self, node: Node<'_>, helpers: &HashSet<&str>) -> Asserts {
        let first = || children(node).next().map_or("", |child| self.of(child));
        let is_argument = || node.parent().is_some_and(|parent| parent.kind() == "arguments");
        let can_fail = match node.kind() {
            // `assert False` stands where the code must not get to.
            "assert_statement" if matches!(first(), "False" | "false") => true,
            "assert_statement" => return self.weigh(&Vec::from_iter(children(node).take(1))),
            "raise_statement" | "throw_statement" => first().contains("AssertionError"),
            "comment" => self.language == Language::Go && self.of(node).contains("utput:"),
            "identifier" => helpers.contains(self.of(node)) && is_argument(),
            "element_value_pair" => self.field(node, "key") == Some("expected"),
            kind if is_call(node) || kind == "member_expression" => {
                return self.chain_assertion(node, helpers);
            }
            _ => false,
        };
        if can_fail { Asserts::Something } else { Asserts::Nothing }
    }

    /// Judges a chain of calls, such as `expect(a).toBe(b)`, at its last link.
    fn chain_assertion(&self, node: Node<'_>, helpers: &HashSet<&str>) -> Asserts {
        let is_continued = node.parent().is_some_and(|parent| chain(parent).nth(1) == Some(node));
        if is_continued {
            return Asserts::Nothing;
        }

        let names = self.callee(node);
        let first = names.first().copied().unwrap_or_default();
        let last = names.last().copied().unwrap_or_default();
        if self.is_go_failure(&names)
            || (is_call(node) && helpers.contains(last))
            || last.starts_with("assert_")
            || ["raises", "warns", "fail"].contains(&last)
            || (first == "verify" && self.language == Language::Java)
            || names.iter().skip(1).any(|name| ["should", "expect"].contains(name))
        {
            return Asserts::Something;
        }

        let compares = match first {
            "console" => false,
            // Without a matcher, these check nothing.
            "expect" | "assertThat" | "Expect" => names.len() > 1,
            "require" => self.language == Language::Go,
            _ => {
                names.iter().any(|name| name.starts_with("assert") && !name.starts_with("assert_"))
                    || (self.language.is_script()
                        && BARE_ASSERTIONS.contains(&last)
                        && (names.len() == 1 || last.ends_with("Equal")))
            }
        };
        if !compares {
            return Asserts::Nothing;
        }

        let lists = chain(node).filter_map(|link| link.child_by_field_name("arguments"));
        let operands = lists
            .flat_map(children)
            .filter(|operand| self.language != Language::Go || self.of(*operand) != "t");
        self.weigh(&Vec::from_iter(operands))
    }

    /// Says whether it is a call such as `t.Errorf`, on a parameter of a type from `testing`.
    fn is_go_failure(&self, names: &[&str]) -> bool {
        let [receiver, method] = names else { return false };
        let is_declared_as = |of_type: &str| {
            ["(", " "]
                .iter()
                .any(|before| self.text.contains(&format!("{before}{receiver} {of_type}")))
        };
        self.language == Language::Go
            && ["Error", "Fatal", "Fail"].iter().any(|word| method.starts_with(word))
            && (is_declared_as("*testing.") || is_declared_as("testing.TB"))
    }

    fn weigh(&self, operands: &[Node<'_>]) -> Asserts {
        let sides = match operands {
            [one]
                if one.child(1).is_some_and(|sign| ["==", "===", "is"].contains(&sign.kind())) =>
            {
                children(*one).collect()
            }
            _ => operands.to_vec(),
        };
        let is_same = matches!(sides[..], [a, b] if self.of(a) == self.of(b));
        let mut parts = operands.iter().flat_map(|operand| walk(*operand));
        if !is_same && parts.any(|part| part.kind().ends_with("identifier")) {
            Asserts::Something
        } else {
            Asserts::OnlyTheObvious
        }
    }
}

pub fn is_call(node: Node<'_>) -> bool {
    CALLS.contains(&node.kind())
}

/// Walks from the last link of `a.b(c).d()` to the first.
fn chain(last: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(last), |link| {
        ["function", "object", "operand"].iter().find_map(|field| link.child_by_field_name(field))
    })
}

#[cfg(test)]
mod tests {
    use super::Asserts::*;
    use crate::services::syntax::Language::*;
    use crate::services::syntax::Parsed;

    #[test]
    fn an_assertion_counts_only_if_it_can_fail() {
        for (language, body, expected) in [
            (JavaScript, "expect(f()).not.toBe(1)", Something),
            (JavaScript, "await expect(f()).rejects.toThrow()", Something),
            (JavaScript, "expect(f()).to.be.true", Something),
            (JavaScript, "assert.equal(f(), 1)", Something),
            (JavaScript, "strictEqual(f(), 1)", Something),
            (JavaScript, "check(f())", Something),
            (JavaScript, "expect(f()); console.assert(f()); 'assert(f())'", Nothing),
            (JavaScript, "f(); expect(true).toBe(true); expect(x).toEqual(x)", OnlyTheObvious),
            (JavaScript, "a.deepStrictEqual(f(), 1)", Something),
            (Python, "assert f() == 1", Something),
            (Python, "if f(): raise AssertionError()", Something),
            (Python, "def test_inner(): pass\n  if f(): assert False", Something),
            (Go, "t.Run(\"a\", func(st *testing.T) { st.Fail() })", Something),
            (Python, "with pytest.raises(ValueError): f()", Something),
            (Python, "mock.assert_called_once_with(1)", Something),
            (Python, "assert True, x; assert x == x; self.assertEqual(1, 1)", OnlyTheObvious),
            (Python, "f() # assert f()", Nothing),
            (Go, "if f() != 1 { t.Errorf(\"no\") }", Something),
            (Go, "require.True(t, true)", OnlyTheObvious),
            (Go, "t.Log(err.Error(), fmt.Errorf(\"no\"))", Nothing),
            (Java, "assertThat(f()).isEqualTo(1);", Something),
            (Java, "Assertions.assertTrue(true);", OnlyTheObvious),
            (Java, "assertThat(f());", Nothing),
        ] {
            let text = match language {
                Python => format!("def test_a():\n  {body}\n"),
                Go => format!("package a\nfunc TestA(t *testing.T) {{ {body} }}"),
                Java => format!("class A {{ @Test void a() {{ {body} }} void b() {{}} }}"),
                _ => format!(
                    "const check = (x) => assert(x); test.beforeEach(() => {{}});\n\
                     it.each([1])('a', async () => {{ {body} }})"
                ),
            };
            let parsed = Parsed::new(language, text).unwrap();
            let found = Vec::from_iter(parsed.tests().iter().map(|test| test.asserts));
            assert_eq!(found, [expected], "{body}");
        }
    }
}
