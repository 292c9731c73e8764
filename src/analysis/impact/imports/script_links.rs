//! What a JavaScript or TypeScript file imports, and which names it takes from there.

use std::collections::{BTreeSet, HashMap};

use tree_sitter::Node;

use crate::services::syntax::{self, Parsed};

const LOADERS: [&str; 5] =
    ["require", "import", "require.resolve", "import.meta.resolve", "import.meta.glob"];
const MOCKERS: [&str; 6] =
    ["jest.mock", "jest.requireActual", "vi.mock", "vi.importActual", "proxyquire", "rewire"];

/// `None` stands for every name.
pub type Names = Option<BTreeSet<String>>;

pub enum Link {
    Import {
        specifier: String,
        names: Names,
    },
    /// The module's name is computed. This much of it is written out.
    Computed {
        start: String,
    },
}

/// One name that a file passes on from another, or with `export *` all of them.
pub struct Forward {
    pub specifier: String,
    pub exported: Option<String>,
    pub original: Option<String>,
}

#[derive(Default)]
pub struct Links {
    pub links: Vec<Link>,
    /// It is empty unless the file does nothing but pass names on, as an index does.
    pub forwards: Vec<Forward>,
}

impl Links {
    pub fn of(code: &Parsed) -> Self {
        let root = code.tree.root_node();
        let statements = syntax::children(root).map(|statement| forwards_of(code, statement));
        if let Some(forwards) = statements.collect::<Option<Vec<_>>>() {
            return Self { links: Vec::new(), forwards: forwards.into_iter().flatten().collect() };
        }
        let reader = Reader { code, members: members(code) };
        let links = syntax::walk(root).filter_map(|node| reader.link(node)).collect();
        Self { links, forwards: Vec::new() }
    }
}

fn unquoted(text: &str) -> String {
    text.trim_matches(['"', '\'', '`']).into()
}

fn forwards_of(code: &Parsed, statement: Node<'_>) -> Option<Vec<Forward>> {
    let source =
        code.field(statement, "source").filter(|_| statement.kind() == "export_statement")?;
    let forward = |exported: Option<&str>, original: Option<&str>| Forward {
        specifier: unquoted(source),
        exported: exported.map(unquoted),
        original: original.map(unquoted),
    };
    let mut forwards =
        Vec::from_iter(syntax::walk(statement).filter_map(|node| match node.kind() {
            "export_specifier" => {
                let name = code.field(node, "name");
                Some(forward(code.field(node, "alias").or(name), name))
            }
            "namespace_export" => {
                Some(forward(node.named_child(0).map(|name| code.of(name)), None))
            }
            _ => None,
        }));
    if forwards.is_empty() {
        forwards.push(forward(None, None));
    }
    Some(forwards)
}

/// For each variable, the members that are read from it, unless it is also used as a whole.
fn members(code: &Parsed) -> HashMap<&str, Names> {
    let is_variable =
        |node: &Node<'_>| matches!(node.kind(), "identifier" | "shorthand_property_identifier");
    let mut members = HashMap::<_, Names>::new();
    for variable in syntax::walk(code.tree.root_node()).filter(is_variable) {
        let Some(parent) = variable.parent() else { continue };
        let names = members.entry(code.of(variable)).or_insert_with(|| Some(BTreeSet::new()));
        match parent.kind() {
            "namespace_import" => {}
            "variable_declarator" if parent.child_by_field_name("name") == Some(variable) => {}
            "member_expression" => {
                let member = code.field(parent, "property").map(String::from);
                names.iter_mut().for_each(|names| names.extend(member.clone()));
            }
            _ => *names = None,
        }
    }
    members
}

struct Reader<'a> {
    code: &'a Parsed,
    members: HashMap<&'a str, Names>,
}

impl Reader<'_> {
    fn link(&self, node: Node<'_>) -> Option<Link> {
        let source = || self.code.field(node, "source").map(unquoted);
        match node.kind() {
            "import_statement" => {
                Some(Link::Import { specifier: source()?, names: self.imported_names(node) })
            }
            "export_statement" | "import_require_clause" => {
                Some(Link::Import { specifier: source()?, names: None })
            }
            "call_expression" => self.loaded(node),
            "ERROR" => Some(Link::Computed { start: String::new() }),
            _ => None,
        }
    }

    fn members_of(&self, variable: Node<'_>) -> Names {
        self.members.get(self.code.of(variable)).cloned().flatten()
    }

    /// An import without names is there for what loading the module does.
    fn imported_names(&self, statement: Node<'_>) -> Names {
        let clause = syntax::children(statement).find(|child| child.kind() == "import_clause")?;
        let mut names = BTreeSet::new();
        for part in syntax::children(clause) {
            match part.kind() {
                "named_imports" => {
                    let own = syntax::children(part).map(|name| self.code.field(name, "name"));
                    names.extend(own.flatten().map(unquoted));
                }
                "namespace_import" => names.extend(self.members_of(part.named_child(0)?)?),
                _ => names.extend(["default".to_owned()]),
            }
        }
        Some(names).filter(|names| !names.is_empty())
    }

    fn loaded(&self, call: Node<'_>) -> Option<Link> {
        let callee = self.code.field(call, "function")?;
        if !LOADERS.contains(&callee) && !MOCKERS.contains(&callee) {
            return None;
        }
        let argument = syntax::children(call.child_by_field_name("arguments")?).next()?;
        let written = self.code.of(argument);
        let is_text = matches!(argument.kind(), "string" | "template_string");
        if is_text && !written.contains("${") && !written.contains('*') {
            let names = self.assigned_names(call).filter(|names| !names.is_empty());
            return Some(Link::Import { specifier: unquoted(written), names });
        }
        let inside = written.strip_prefix(['"', '\'', '`']).unwrap_or_default();
        let start = inside.split(['"', '\'', '`', '$', '*']).next().unwrap_or_default();
        Some(Link::Computed { start: start.into() })
    }

    /// The names that `const { a } = require(…)` or `const all = require(…)` go on to use.
    fn assigned_names(&self, call: Node<'_>) -> Names {
        let is_require = self.code.field(call, "function") == Some("require");
        let holder = call.parent().filter(|parent| parent.kind() == "variable_declarator");
        let variable = holder.filter(|_| is_require)?.child_by_field_name("name")?;
        let key_of = |part: Node<'_>| match part.kind() {
            "shorthand_property_identifier_pattern" => Some(self.code.of(part).to_owned()),
            "pair_pattern" => self.code.field(part, "key").map(unquoted),
            _ => None,
        };
        match variable.kind() {
            "object_pattern" => syntax::children(variable).map(key_of).collect(),
            _ => self.members_of(variable),
        }
    }
}
