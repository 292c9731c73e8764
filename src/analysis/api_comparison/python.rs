//! Reads a Python module's public names: those in `__all__`, else those without an underscore.

use std::collections::HashSet;

use tree_sitter::Node;

use super::reader::{MAX_DEPTH, Reader, full_name};
use super::surface::{Element, Kind, Parameter, Passing, Signature};
use crate::services::syntax::{children, walk};

/// What the assignments in a block are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fields {
    Plain,
    /// They are the constructor's parameters.
    Positional,
    Named,
    Cases,
}

const SPECIAL_CLASSES: [(&str, Fields); 6] = [
    ("dataclass", Fields::Positional),
    ("NamedTuple", Fields::Positional),
    ("TypedDict", Fields::Named),
    ("BaseModel", Fields::Named),
    ("Enum", Fields::Cases),
    ("Flag", Fields::Cases),
];
const BRANCHES: [&str; 6] =
    ["if_statement", "elif_clause", "else_clause", "try_statement", "except_clause", "block"];

fn is_public(name: &str) -> bool {
    !name.starts_with('_') || (name.starts_with("__") && name.ends_with("__"))
}

fn assignment(statement: Node<'_>) -> Option<Node<'_>> {
    statement.child(0).filter(|child| matches!(child.kind(), "assignment" | "augmented_assignment"))
}

impl Reader<'_> {
    pub fn python(&mut self, module: Node<'_>) {
        let code = self.code;
        self.block(module, None, Fields::Plain);
        self.passed_on(module);
        let lists = children(module)
            .filter_map(assignment)
            .filter(|list| code.field(*list, "left") == Some("__all__"));
        let lists = Vec::from_iter(lists);
        let names = lists
            .iter()
            .flat_map(|list| walk(*list))
            .filter(|part| part.kind() == "string_content");
        let listed = Vec::from_iter(names.map(|name| code.of(name)));
        self.surface.retain(|name, _| {
            let top = name.split('.').next().unwrap_or_default();
            if lists.is_empty() { !top.starts_with('_') } else { listed.contains(&top) }
        });

        for name in listed {
            self.add(None, name, Element { shown: name.into(), ..Element::default() });
        }
    }

    /// A name that is imported and never used is there for others.
    fn passed_on(&mut self, module: Node<'_>) {
        let code = self.code;
        let is_import = |statement: &Node<'_>| statement.kind() == "import_from_statement";
        let words = children(module).filter(|statement| !is_import(statement)).flat_map(walk);
        let used: HashSet<_> =
            words.filter(|word| word.kind() == "identifier").map(|word| code.of(word)).collect();
        for import in children(module).filter(is_import) {
            for imported in children(import).skip(1) {
                let name = code.field(imported, "alias").unwrap_or(code.of(imported));
                if !used.contains(name) && code.field(import, "module_name") != Some("typing") {
                    self.add(None, name, self.element(Kind::Unknown, import));
                }
            }
        }
    }

    fn block(&mut self, block: Node<'_>, owner: Option<&str>, fields: Fields) {
        let code = self.code;
        let mut places = 0..;
        let mut waiting = Vec::from_iter(children(block).rev());
        while let Some(statement) = waiting.pop() {
            if BRANCHES.contains(&statement.kind()) {
                let is_main = code
                    .field(statement, "condition")
                    .is_some_and(|condition| condition.starts_with("__name__"));
                waiting.extend(children(statement).rev().filter(|_| !is_main));
                continue;
            }
            let node = statement
                .child_by_field_name("definition")
                .or(assignment(statement))
                .unwrap_or(statement);
            let decorators = Vec::from_iter(code.decorators(statement).into_iter().map(str::trim));
            let name = code.field(node, "name").or(code.field(node, "left"));
            let Some(name) = name.filter(|name| owner.is_none() || is_public(name)) else {
                continue;
            };
            match node.kind() {
                "function_definition" => self.def(node, owner, name, &decorators),
                "class_definition" => self.class(node, owner, name, &decorators),
                "assignment" if !name.contains(['.', '[']) => {
                    let value = node.child_by_field_name("right");
                    for name in name.split(',').map(str::trim) {
                        let mut element = self.value(node, self.type_in(node, "type"), value);
                        match fields {
                            Fields::Plain => {}
                            Fields::Cases => element.kind = Kind::Case,
                            Fields::Named => element.is_demanded = value.is_none(),
                            Fields::Positional => {
                                element.is_demanded = value.is_none();
                                element.place = places.next();
                            }
                        }
                        self.add(owner, name, element);
                    }
                }
                "type_alias_statement" => {
                    let of_type = self.type_in(node, "right");
                    self.add(owner, name, Element { of_type, ..self.element(Kind::Alias, node) });
                }
                _ => {}
            }
        }
    }

    fn class(&mut self, node: Node<'_>, owner: Option<&str>, name: &str, decorators: &[&str]) {
        let bases = node.child_by_field_name("superclasses").into_iter().flat_map(children);
        let bases = bases.map(|base| self.key(base)).filter(|base| base != "object");
        let class = Element { bases: bases.collect(), ..self.element(Kind::Class, node) };
        let is_one = |name: &str| {
            decorators.contains(&name) || class.bases.iter().any(|base| base.ends_with(name))
        };

        let fields = SPECIAL_CLASSES
            .iter()
            .find(|(base, _)| is_one(base))
            .map_or(Fields::Plain, |(_, fields)| *fields);
        let is_plain = class.bases.is_empty() && fields == Fields::Plain;
        let full = self.add(owner, name, class);
        if let Some(body) =
            node.child_by_field_name("body").filter(|_| full.matches('.').count() < MAX_DEPTH)
        {
            self.block(body, Some(&full), fields);
        }

        if is_plain {
            self.imply_constructor(&full, "__init__");
        }
    }

    fn def(&mut self, node: Node<'_>, owner: Option<&str>, name: &str, decorators: &[&str]) {
        let has = |word| decorators.contains(&word);
        let full = full_name(owner, name);
        if has("setter") {
            self.surface.entry(full).and_modify(|property| property.marks.clear());
        } else if has("property") || has("cached_property") {
            let mut property = self.value(node, self.type_in(node, "return_type"), None);
            if has("property") {
                property.marks.insert("readonly");
            }
            self.add(owner, name, property);
        } else if has("overload") || !self.surface.contains_key(&full) {
            let mut function = self.function(Signature {
                shown: self.head(node),
                parameters: self.python_parameters(node, owner.is_some() && !has("staticmethod")),
                returns: self.type_in(node, "return_type").filter(|_| name != "__init__"),
                effects: self.marks(node, &["async"]).into_iter().map(String::from).collect(),
                ..Signature::default()
            });
            if has("staticmethod") || has("classmethod") {
                function.marks.insert("static");
            }
            if has("abstractmethod") {
                function.marks.insert("abstract");
                function.is_demanded = true;
            }
            self.add(owner, name, function);
        }

        if name == "__init__" {
            self.instance_fields(node, owner);
        }
    }

    /// Adds the public fields that a constructor assigns to `self`.
    fn instance_fields(&mut self, constructor: Node<'_>, owner: Option<&str>) {
        let code = self.code;
        for set in walk(constructor).filter(|node| node.kind() == "assignment") {
            if let Some(field) = code.field(set, "left").and_then(|left| left.strip_prefix("self."))
                && is_public(field)
                && !field.contains(['.', '[', ','])
            {
                self.add(owner, field, self.value(set, self.type_in(set, "type"), None));
            }
        }
    }

    fn python_parameters(&self, function: Node<'_>, has_receiver: bool) -> Vec<Parameter> {
        let mut all = Vec::<Parameter>::new();
        let mut passing = Passing::PositionOrName;
        let listed = function.child_by_field_name("parameters").into_iter().flat_map(children);
        for (at, node) in listed.enumerate() {
            let is_pattern = node.kind().ends_with("pattern");
            let name_node = if is_pattern { node } else { children(node).next().unwrap_or(node) };
            let name = self.code.of(name_node);
            let own = match name.len() - name.trim_start_matches('*').len() {
                0 => passing,
                1 => Passing::Rest,
                _ => Passing::NamedRest,
            };
            if own == Passing::Rest {
                passing = Passing::Name;
            }
            let default = node.child_by_field_name("value").map(|value| self.key(value));
            match name {
                "/" => {
                    for earlier in &mut all {
                        earlier.passing = Passing::Position;
                    }
                }
                "*" => {}
                _ if at == 0 && has_receiver && own != Passing::Rest => {}
                _ => all.push(Parameter {
                    name: name.trim_start_matches('*').into(),
                    passing: own,
                    of_type: self.type_in(node, "type"),
                    is_optional: default.is_some() || name.starts_with('*'),
                    default,
                }),
            }
        }
        all
    }
}
