//! Adding to an object or a class in a person's TypeScript, and leaving the rest as it is.

use tree_sitter::Node;

use crate::base::error::Result;
use crate::services::syntax::{Language, Parsed, children};

pub struct Source {
    code: Parsed,
}

/// What a string literal stands for, if it is one.
pub(super) fn value_of(code: &Parsed, string: Node<'_>) -> Option<String> {
    let part = |part: Node<'_>| match (part.kind(), code.of(part)) {
        ("string_fragment", text) => Some(text.to_owned()),
        ("escape_sequence", text) => {
            serde_json::from_str(&format!("\"{text}\"")).ok().or(text.get(1..).map(Into::into))
        }
        _ => None,
    };
    let is_string = ["string", "template_string"].contains(&string.kind());
    string.named_children(&mut string.walk()).map(part).collect::<Option<_>>().filter(|_| is_string)
}

impl Source {
    pub fn parse(text: &str) -> Result<Self> {
        Parsed::new(Language::TypeScript, text.into()).map(|code| Self { code })
    }

    /// A file with a syntax error has no statements, so that nothing is added to it.
    fn statements(&self) -> Vec<Node<'_>> {
        let root = self.code.tree.root_node();
        if root.has_error() { Vec::new() } else { children(root).collect() }
    }

    fn declarations(&self) -> impl Iterator<Item = Node<'_>> {
        self.statements()
            .into_iter()
            .map(|statement| statement.child_by_field_name("declaration").unwrap_or(statement))
    }

    fn constant(&self, name: &str) -> Option<Node<'_>> {
        let mut declarators = self.declarations().flat_map(children);
        declarators
            .find(|declarator| self.code.field(*declarator, "name") == Some(name))?
            .child_by_field_name("value")
    }

    fn object_behind<'a>(&'a self, value: Option<Node<'a>>) -> Option<Node<'a>> {
        let inner = |node: &Node<'a>| match node.kind() {
            "identifier" => self.constant(self.code.of(*node)),
            "as_expression" | "satisfies_expression" => node.named_child(0),
            _ => None,
        };
        std::iter::successors(value, inner).take(5).find(|node| node.kind() == "object")
    }

    /// The object that a constant at the top of the file holds.
    pub fn object(&self, name: &str) -> Option<Node<'_>> {
        self.object_behind(self.constant(name))
    }

    /// The object of `export default`, `export =` or `module.exports =`.
    pub fn exported_object(&self) -> Option<Node<'_>> {
        self.object_behind(self.statements().into_iter().find_map(|statement| {
            let first = children(statement).next()?;
            match statement.kind() {
                "export_statement" if matches!(first.kind(), "identifier" | "object") => {
                    Some(first)
                }
                "export_statement" => statement.child_by_field_name("value"),
                _ if self.code.field(first, "left") == Some("module.exports") => {
                    first.child_by_field_name("right")
                }
                _ => None,
            }
        }))
    }

    /// The body of the class, if it extends `parent`.
    pub fn class(&self, name: &str, parent: &str) -> Option<Node<'_>> {
        let class = self
            .declarations()
            .find(|declaration| self.code.field(*declaration, "name") == Some(name))?;
        let extends = |child: Node<'_>| {
            child.kind() == "class_heritage" && self.code.of(child).contains(parent)
        };
        class.child_by_field_name("body").filter(|_| children(class).any(extends))
    }

    fn name_of(&self, member: Node<'_>) -> &str {
        let name = self.code.field(member, "key").or(self.code.field(member, "name"));
        name.unwrap_or(self.code.of(member)).trim_matches(['\'', '"'])
    }

    /// Each name in an object or a class body, with its value.
    pub fn members<'a>(&'a self, holder: Node<'a>) -> Vec<(&'a str, Option<Node<'a>>)> {
        let member = |node: Node<'a>| (self.name_of(node), node.child_by_field_name("value"));
        children(holder).map(member).collect()
    }

    /// The value of a member that is a string literal.
    pub fn string(&self, holder: Node<'_>, name: &str) -> Option<String> {
        let (_, value) = self.members(holder).into_iter().find(|(key, _)| *key == name)?;
        value_of(&self.code, value?)
    }

    /// The file's text, with each `(name, code)` that the object or class body lacks at its end.
    pub fn with_members<'a>(
        &self,
        holder: Node<'_>,
        members: impl IntoIterator<Item = (&'a str, String)>,
    ) -> String {
        let is_new = |name: &str| children(holder).all(|member| self.name_of(member) != name);
        let new = members.into_iter().filter(|(name, _)| is_new(name));
        self.with_appended(holder, &Vec::from_iter(new.map(|(_, member)| member)))
    }

    /// The new members get the file's indentation and line ends.
    fn with_appended(&self, holder: Node<'_>, members: &[String]) -> String {
        let code = &self.code;
        let mut text = code.text.clone();
        if members.is_empty() {
            return text;
        }

        let present = Vec::from_iter(children(holder));
        let is_object = holder.kind() == "object";
        let line =
            present.last().and_then(|last| code.text[..last.start_byte()].rsplit('\n').next());
        let indent = line.filter(|line| line.trim().is_empty()).unwrap_or("  ");
        let gap = if is_object { "\n" } else { "\n\n" };
        let addition = format!("{gap}{}\n", textwrap::indent(&members.join(gap), indent));
        let addition =
            if text.contains("\r\n") { addition.replace('\n', "\r\n") } else { addition };
        let closing = holder.end_byte() - 1;
        text.replace_range(code.text[..closing].trim_end().len()..closing, &addition);

        let lacks_comma = |last: &&Node<'_>| {
            is_object
                && std::iter::successors(last.next_sibling(), Node::next_sibling)
                    .all(|sibling| sibling.kind() != ",")
        };
        if let Some(last) = present.last().filter(lacks_comma) {
            text.insert(last.end_byte(), ',');
        }
        text
    }
}
