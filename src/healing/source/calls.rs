//! Interprets what Playwright's calls mean.

use tree_sitter::Node;

use super::nodes::{Call, Syntax, member, parts, plain};
use crate::healing::locator::{Attribute, Locator, Step, Text};
use crate::healing::purpose::Usage;

const SEARCHES: [&str; 9] = [
    "locator",
    "framelocator",
    "getbyrole",
    "getbytestid",
    "getbytext",
    "getbylabel",
    "getbyplaceholder",
    "getbyalttext",
    "getbytitle",
];
/// These methods of a page take a selector first. Each is listed with the arguments that it needs.
const SHORTCUTS: [(&str, usize); 18] = [
    ("click", 1),
    ("dblclick", 1),
    ("tap", 1),
    ("hover", 1),
    ("focus", 1),
    ("check", 1),
    ("uncheck", 1),
    ("textcontent", 1),
    ("innertext", 1),
    ("innerhtml", 1),
    ("inputvalue", 1),
    ("waitforselector", 1),
    ("fill", 2),
    ("type", 2),
    ("press", 2),
    ("selectoption", 2),
    ("setinputfiles", 2),
    ("getattribute", 2),
];
const ABSENCE: [&str; 5] = ["not", "tobehidden", "count", "ishidden", "isvisible"];

impl Call<'_> {
    pub fn is_search(&self) -> bool {
        SEARCHES.contains(&self.method.as_str()) && !self.arguments.is_empty()
    }

    pub fn is_refinement(&self) -> bool {
        matches!(self.method.as_str(), "first" | "last" | "nth" | "filter")
    }

    pub fn is_shortcut(&self) -> bool {
        let fits =
            |(name, count): &(&str, usize)| *name == self.method && self.arguments.len() >= *count;
        SHORTCUTS.iter().any(fits)
    }
}

impl<'a> Syntax<'a> {
    /// Returns the call that is made on this one's result.
    pub fn next_call(self, node: Node<'a>) -> Option<Call<'a>> {
        let access = node
            .parent()
            .filter(|&parent| member(parent).is_some_and(|(object, _)| object == node))?;
        let called =
            access.parent().filter(|call| call.child_by_field_name("function") == Some(access));
        self.call(called.unwrap_or(access))
    }

    fn text_argument(self, node: Node<'a>, is_exact: bool) -> Option<Text> {
        if node.kind() == "regex" {
            return Some(Text::Pattern(self.of(node).into()));
        }
        self.string(node).map(|text| Text::new(text, is_exact))
    }

    /// Returns `None` if an argument is computed, or of a kind that cannot be written back.
    pub fn steps(self, call: &Call<'a>) -> Option<Vec<Step>> {
        let options = call.options.as_ref()?;
        let is_known = |name: &str| matches!(name, "name" | "exact" | "level" | "hastext");
        if options.iter().any(|(name, _)| !is_known(name)) || call.arguments.len() > 1 {
            return None;
        }

        let option =
            |wanted| options.iter().find(|(name, _)| name == wanted).map(|(_, value)| *value);
        let is_exact = option("exact").is_some_and(|value| value.kind() == "true");
        let first = || call.arguments.first().copied();
        let text = || self.text_argument(first()?, is_exact);
        let mut steps = match call.method.as_str() {
            "locator" | "framelocator" => Locator::parse(&self.string(first()?)?).0,
            "getbytestid" => vec![Step::TestId(self.string(first()?)?)],
            "getbyrole" => vec![Step::Role {
                role: self.string(first()?)?,
                name: match option("name") {
                    Some(name) => Some(self.text_argument(name, is_exact)?),
                    None => None,
                },
                level: option("level").map(|level| self.of(level).parse()).transpose().ok()?,
            }],
            "getbytext" => vec![Step::Text(text()?)],
            "getbylabel" => vec![Step::Label(text()?)],
            "getbyplaceholder" => vec![Step::Attribute(Attribute::Placeholder, text()?)],
            "getbyalttext" => vec![Step::Attribute(Attribute::Alt, text()?)],
            "getbytitle" => vec![Step::Attribute(Attribute::Title, text()?)],
            "first" => vec![Step::Nth(0)],
            "last" => vec![Step::Nth(-1)],
            "nth" => vec![Step::Nth(self.of(first()?).parse().ok()?)],
            _ => Vec::new(),
        };

        if let Some(text) = option("hastext") {
            steps.push(Step::HasText(self.text_argument(text, false)?));
        }
        Some(steps)
    }

    /// Returns the subject of `expect(subject)` or `expect.soft(subject)`.
    pub fn expected(self, call: Node<'a>) -> Option<Node<'a>> {
        let name = self.of(call.child_by_field_name("function")?);
        let arguments = call.child_by_field_name("arguments")?;
        parts(arguments).first().copied().filter(|_| matches!(name, "expect" | "expect.soft"))
    }

    /// Returns the method or matcher that the expression ends in, and its arguments.
    fn ending(self, mut node: Node<'a>) -> Option<(String, Option<Node<'a>>)> {
        while let Some(next) =
            self.next_call(node).filter(|next| next.is_search() || next.is_refinement())
        {
            node = next.node;
        }
        let is_expect = |call: &Node<'a>| self.expected(*call) == Some(node);
        let expectation = node.parent().and_then(|arguments| arguments.parent()).filter(is_expect);
        let access = expectation.unwrap_or(node).parent()?;
        let (_, name) = member(access)?;
        let arguments = access.parent().and_then(|call| call.child_by_field_name("arguments"));
        Some((plain(self.of(name)), arguments))
    }

    /// Returns what the test does with the expression, if the same statement says so.
    pub fn usage(self, node: Node<'a>) -> Option<Usage> {
        let (name, _) = self.ending(node)?;
        Some(match name.as_str() {
            "tohavecount" | "all" | "allinnertexts" | "alltextcontents" | "evaluateall" => {
                Usage::List
            }
            "tohavetext" | "tocontaintext" | "tohavevalue" => Usage::Compare,
            "textcontent" | "innertext" | "inputvalue" => Usage::Compare,
            _ if name.starts_with("to") || name == "waitfor" => Usage::Assert,
            _ => Usage::Other,
        })
    }

    /// Says whether the expression is only probed for, or expected to be absent.
    pub fn checks_absence(self, node: Node<'a>) -> bool {
        let Some((name, arguments)) = self.ending(node) else { return false };
        let first = arguments.and_then(|list| parts(list).first().map(|first| self.of(*first)));
        ABSENCE.contains(&name.as_str())
            || (name == "tohavecount" && first == Some("0"))
            || name.starts_with("notto")
            || (matches!(&*name, "tobevisible" | "tobeattached")
                && arguments.is_some_and(|list| plain(self.of(list)).contains("false")))
            || (name == "waitfor" && arguments.is_some_and(|list| self.awaits_absence(list)))
    }

    pub fn awaits_absence(self, arguments: Node<'a>) -> bool {
        let last = parts(arguments).pop().map_or("", |options| self.of(options));
        last.contains("state") && (last.contains("hidden") || last.contains("detached"))
    }
}
