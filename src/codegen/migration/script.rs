//! A JavaScript or TypeScript file, and changes to its text.

use std::ops::Range;

use tree_sitter::Node;

use crate::healing::{Style, string_value};
use crate::services::syntax::modules::{Import, Modules};
use crate::services::syntax::paths;
use crate::services::syntax::{self, Parsed, children};

pub struct Script {
    pub path: String,
    pub code: Parsed,
}

pub struct Call<'a> {
    pub node: Node<'a>,
    /// The callee as it is written, such as `path.join`.
    pub callee: &'a str,
    pub arguments: Vec<Node<'a>>,
}

impl Call<'_> {
    /// The last word of the callee.
    pub fn name(&self) -> &str {
        self.callee.rsplit('.').next().unwrap_or_default()
    }
}

impl Script {
    pub fn new(path: &str, code: Parsed) -> Self {
        Self { path: path.into(), code }
    }

    pub fn root(&self) -> Node<'_> {
        self.code.tree.root_node()
    }

    pub fn text(&self) -> &str {
        &self.code.text
    }

    pub fn of(&self, node: Node<'_>) -> &str {
        self.code.of(node)
    }

    pub fn folder(&self) -> &str {
        paths::folder_of(&self.path)
    }

    pub fn nodes(&self, kind: &str) -> impl Iterator<Item = Node<'_>> {
        syntax::walk(self.root()).filter(move |node| node.is_named() && node.kind() == kind)
    }

    /// The value of a literal into which nothing is interpolated.
    pub fn string(&self, node: Node<'_>) -> Option<String> {
        string_value(&self.code, node)
    }

    pub fn call<'a>(&'a self, node: Node<'a>) -> Option<Call<'a>> {
        let callee =
            node.child_by_field_name("function").or(node.child_by_field_name("constructor"));
        let arguments = children(node.child_by_field_name("arguments")?).collect();
        Some(Call { node, callee: self.of(callee?), arguments })
    }

    pub fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        self.nodes("call_expression").filter_map(|node| self.call(node))
    }

    /// The expressions that name a module.
    pub fn specifiers(&self) -> Vec<Node<'_>> {
        let specifier = |node| match Node::kind(&node) {
            "import_statement" | "export_statement" | "import_require_clause" => {
                node.child_by_field_name("source")
            }
            "call_expression" => {
                let call = self.call(node)?;
                let loads = ["require", "import", "require.resolve", "import.meta.resolve"];
                call.arguments.first().copied().filter(|_| loads.contains(&call.callee))
            }
            _ => None,
        };
        syntax::walk(self.root()).filter_map(specifier).collect()
    }

    pub fn imports<'m>(&self, modules: &'m Modules<'_>) -> Vec<Import<'m>> {
        let specifiers = self.specifiers().into_iter().filter_map(|node| self.string(node));
        specifiers.filter_map(|specifier| modules.resolve(&self.path, &specifier)).collect()
    }

    pub fn imports_any(&self, packages: &[&str]) -> bool {
        let mut imported = self.specifiers().into_iter().filter_map(|node| self.string(node));
        imported.any(|name| packages.iter().any(|package| paths::within(&name, package).is_some()))
    }

    /// The key of a property, without quotes.
    pub fn key(&self, property: Node<'_>) -> &str {
        let key = property.child_by_field_name("key").unwrap_or(property);
        self.of(key).trim_matches(['\'', '"'])
    }

    /// The properties with this key, anywhere in the file, each with its value.
    pub fn properties(&self, key: &str) -> Vec<(Node<'_>, Node<'_>)> {
        let all = self.nodes("pair").chain(self.nodes("shorthand_property_identifier"));
        let wanted = all.filter(|property| self.key(*property) == key);
        wanted
            .map(|property| {
                (property, self.value_of(property.child_by_field_name("value").unwrap_or(property)))
            })
            .collect()
    }

    /// What a name at the top of the file was given.
    pub fn constant(&self, name: &str) -> Option<Node<'_>> {
        let declarations = children(self.root())
            .map(|statement| statement.child_by_field_name("declaration").unwrap_or(statement));
        let mut declarators = declarations.flat_map(children);
        declarators
            .find(|declarator| self.code.field(*declarator, "name") == Some(name))?
            .child_by_field_name("value")
    }

    /// The expression behind names, brackets and type assertions.
    pub fn value_of<'a>(&'a self, node: Node<'a>) -> Node<'a> {
        let inner = |node: &Node<'a>| match node.kind() {
            "identifier" | "shorthand_property_identifier" => self.constant(self.of(*node)),
            "as_expression" | "satisfies_expression" | "parenthesized_expression" => {
                children(*node).next()
            }
            _ => None,
        };
        std::iter::successors(Some(node), inner).take(8).last().unwrap_or(node)
    }

    /// What follows `export default`, or else `module.exports =`, and whether it is the latter.
    pub fn exported(&self) -> Option<(Node<'_>, bool)> {
        children(self.root()).find_map(|statement| {
            let assignment = children(statement).next()?;
            let is_common = self.code.field(assignment, "left") == Some("module.exports");
            let value = if is_common {
                assignment.child_by_field_name("right")
            } else {
                statement.child_by_field_name("value")
            };
            Some((self.value_of(value?), is_common))
        })
    }

    /// A literal in the quotes of another.
    pub fn literal_like(&self, model: Node<'_>, value: &str) -> String {
        let quote = self.of(model).chars().next().filter(|quote| matches!(quote, '"' | '`'));
        Style { quote: quote.unwrap_or('\''), ..Style::default() }.string(value)
    }

    pub fn line_end(&self) -> &'static str {
        if self.text().contains("\r\n") { "\r\n" } else { "\n" }
    }
}

#[derive(Default)]
pub struct Edits {
    replacements: Vec<(Range<usize>, String)>,
}

impl Edits {
    /// Of two that overlap, the one made first holds.
    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        if self
            .replacements
            .iter()
            .all(|(other, _)| other.end <= range.start || range.end <= other.start)
        {
            self.replacements.push((range, text.into()));
        }
    }

    pub fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    /// Adds the property as the object's first, so that the object's own and spread ones win.
    pub fn add_property(&mut self, script: &Script, object: Node<'_>, property: &str) {
        let start = object.start_byte() + 1;
        let rest = &script.text()[start..];
        let gap = &rest[..rest.len() - rest.trim_start().len()];
        let comma = if children(object).next().is_some() { "," } else { "" };
        self.insert(start, format!("{gap}{property}{comma}"));
    }

    /// Adds a literal's text to a string in the same quotes, whether or not that is replaced.
    pub fn append_to_string(&mut self, string: Node<'_>, literal: &str) {
        let text = &literal[1..literal.len() - 1];
        match self.replacements.iter_mut().find(|(range, _)| *range == string.byte_range()) {
            Some((_, new)) => new.insert_str(new.len() - 1, text),
            None => self.insert(string.end_byte() - 1, text),
        }
    }

    /// Returns `None` if there are no edits.
    pub fn applied_to(mut self, text: &str) -> Option<String> {
        self.replacements.sort_by_key(|(range, _)| (range.start, range.end));
        let mut changed = String::new();
        let mut done = 0;
        for (range, new) in &self.replacements {
            changed.extend([&text[done..range.start], new]);
            done = range.end;
        }
        (!self.replacements.is_empty()).then(|| changed + &text[done..])
    }
}
