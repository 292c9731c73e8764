//! A file of code as its functions, and all the rest.
//!
//! Only the inside of a function can be said not to have run. The rest runs when the file loads,
//! or is read by those who never call it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use lazy_regex::regex_is_match;
use tree_sitter::Node;

use crate::automated::results::coverage::FileCoverage;
use crate::base::hash::ContentHash;
use crate::services::syntax::{self, Function, Language, Parsed};

/// Functions by their names, such as `Cart.total`. Those that share a name count as one.
pub type Functions = BTreeSet<String>;

struct Body {
    name: String,
    hash: ContentHash,
    lines: RangeInclusive<u32>,
    /// A comment keeps some of it out of coverage reports.
    is_hidden: bool,
}

pub struct Shape {
    outline: ContentHash,
    bodies: Vec<Body>,
}

impl Shape {
    /// Code with a syntax error has none, since it fails wherever it is loaded.
    pub fn of(path: &str, text: &str) -> Option<Self> {
        let code = Parsed::new(Language::of(path.as_ref())?, text.replace("\r\n", "\n")).ok()?;
        if code.tree.root_node().has_error() {
            return None;
        }
        let mut outline = String::new();
        let mut bodies = Vec::new();
        let mut done = 0;
        for function in code.functions() {
            let Some((first, last)) = statements(&function) else { continue };
            // A function inside another is a part of that one.
            let Some(before) = code.text.get(done..first.start_byte()) else { continue };
            outline.extend([before, "\0"]);
            done = last.end_byte();
            let whole = code.of(function.node);
            bodies.push(Body {
                name: full_name(&code, &function),
                hash: ContentHash::of(code.text.get(first.start_byte()..done)?),
                lines: syntax::line_of(first)..=last.end_position().row as u32 + 1,
                is_hidden: regex_is_match!(
                    r"(?i)no ?cover|(istanbul|[cv]8|coverage) (ignore|disable)",
                    whole
                ),
            });
        }
        outline.push_str(code.text.get(done..)?);
        Some(Self { outline: ContentHash::of(outline), bodies })
    }

    /// A function of which the report says nothing may have run.
    pub fn functions_run(&self, coverage: &FileCoverage) -> Functions {
        let may_have_run = |body: &&Body| {
            let mut lines = coverage.lines.range(body.lines.clone()).peekable();
            body.is_hidden || lines.peek().is_none() || lines.any(|(_, &ran)| ran)
        };
        self.bodies.iter().filter(may_have_run).map(|body| body.name.clone()).collect()
    }

    /// Differs whenever anything does, but for the insides of the other functions.
    pub fn hash_with(&self, functions: &Functions) -> ContentHash {
        let bodies = self.bodies.iter().filter(|body| functions.contains(&body.name));
        let hashes = bodies.map(|body| body.hash).chain([self.outline]);
        ContentHash::of(Vec::from_iter(hashes.flat_map(|hash| hash.0)))
    }

    /// `None` if more has changed than the insides of functions.
    pub fn functions_changed_since(&self, earlier: &Self) -> Option<Functions> {
        let pairs = self.bodies.iter().zip(&earlier.bodies);
        let changed = pairs.filter(|(now, then)| now.hash != then.hash);
        (self.outline == earlier.outline)
            .then(|| changed.map(|(now, _)| now.name.clone()).collect())
    }
}

/// The first and the last. Python's docstring is none of them, since help texts are made of it.
fn statements<'a>(function: &Function<'a>) -> Option<(Node<'a>, Node<'a>)> {
    let is_docstring = |node: &Node<'_>| {
        node.kind() == "expression_statement"
            && node.named_child(0).is_some_and(|inner| inner.kind().ends_with("string"))
    };
    let body = function.node.child_by_field_name("body")?;
    let block = Some(body).filter(|body| body.kind().ends_with("block"))?;
    let first = syntax::children(block).find(|node| !is_docstring(node))?;
    Some((first, syntax::children(block).next_back()?))
}

fn full_name(code: &Parsed, function: &Function<'_>) -> String {
    let around = std::iter::successors(function.node.parent(), Node::parent);
    let mut classes = around.filter(|node| node.kind().starts_with("class"));
    match classes.find_map(|class| code.field(class, "name")) {
        Some(class) => format!("{class}.{}", function.name),
        None => function.name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CART: &str = "RATE = 2\nclass Cart:\n  def total(self, n=1):\n    'Adds up.'\n    return n\n\
                        def empty():\n  return 0\n";

    fn changed(from: &str, to: &str) -> Option<Vec<String>> {
        let now = Shape::of("a.py", &CART.replace(from, to))?;
        Some(Vec::from_iter(now.functions_changed_since(&Shape::of("a.py", CART)?)?))
    }

    #[test]
    fn only_a_change_inside_a_function_belongs_to_it() {
        assert_eq!(changed("return n", "n += 1\n    return n").unwrap(), ["Cart.total"]);
        for (from, to) in
            [("= 2", "= 3"), ("n=1", "n=2"), ("Adds", "Sums"), ("return 0", "return (")]
        {
            assert_eq!(changed(from, to), None, "{to}");
        }
    }

    #[test]
    fn a_function_has_run_unless_the_report_says_that_it_has_not() {
        let run = |text: &str, lines: &[(u32, bool)]| {
            let coverage =
                FileCoverage { lines: lines.iter().copied().collect(), ..Default::default() };
            Vec::from_iter(Shape::of("a.py", text).unwrap().functions_run(&coverage))
        };
        assert_eq!(run(CART, &[(3, true), (5, false), (6, true), (7, true)]), ["empty"]);
        assert_eq!(run(CART, &[(7, false)]), ["Cart.total"]);
        let hidden = "def f(a):\n  if a:  # pragma: no cover\n    return 1\n  return 2\n";
        assert_eq!(run(hidden, &[(1, true), (4, false)]), ["f"]);
    }
}
