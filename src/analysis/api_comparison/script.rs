//! Reads the exports of JavaScript and TypeScript, as modules or as CommonJS.

use tree_sitter::Node;

use super::reader::{MAX_DEPTH, Reader, full_name};
use super::surface::{Element, Kind, Parameter, Passing, Signature};
use crate::services::syntax::{Parsed, children, walk};

const MARKS: [&str; 5] = ["static", "readonly", "abstract", "protected", "?"];

pub fn has_exports(code: &Parsed) -> bool {
    children(code.tree.root_node())
        .any(|node| node.kind() == "export_statement" || assigned_export(code, node).is_some())
}

/// Returns the name and value of `exports.a = …`. `module.exports` itself has no name.
fn assigned_export<'a, 'n>(
    code: &'a Parsed,
    statement: Node<'n>,
) -> Option<(Option<&'a str>, Node<'n>)> {
    let assignment = statement.child(0).filter(|child| child.kind() == "assignment_expression")?;
    let target =
        code.field(assignment, "left")?.trim_start_matches("module.").strip_prefix("exports")?;
    let name = if target.is_empty() { None } else { Some(target.strip_prefix('.')?) };
    Some((name, assignment.child_by_field_name("right")?))
}

/// Returns what a statement declares, each with its name.
fn declared<'a, 'n>(code: &'a Parsed, statement: Node<'n>) -> Vec<(&'a str, Node<'n>)> {
    let mut node = statement.child_by_field_name("declaration").unwrap_or(statement);
    if matches!(node.kind(), "ambient_declaration" | "expression_statement") {
        node = children(node).next().unwrap_or(node);
    }
    let holders = match node.kind() {
        "lexical_declaration" | "variable_declaration" => children(node).collect(),
        _ => vec![node],
    };

    let mut declared = Vec::new();
    for holder in holders {
        let Some(pattern) = holder.child_by_field_name("name") else { continue };
        for part in walk(pattern) {
            let kind = part.kind();
            let is_name = kind.ends_with("identifier") || kind.ends_with("identifier_pattern");
            if is_name && kind != "property_identifier" {
                declared.push((code.of(part), holder));
            }
        }
    }
    declared
}

impl Reader<'_> {
    /// Of a script that is no module, all that it declares counts.
    pub fn script(&mut self, block: Node<'_>, owner: Option<&str>, is_module: bool) {
        let code = self.code;
        let locals =
            Vec::from_iter(children(block).flat_map(|statement| declared(code, statement)));

        for (name, exported) in self.exports(block, is_module) {
            // An exported identifier stands for each declaration of that name.
            let mut meant = Vec::new();
            if exported.kind().ends_with("identifier") {
                let of_name = locals.iter().filter(|(local, _)| *local == code.of(exported));
                meant.extend(of_name.map(|(_, node)| *node));
            }
            if meant.is_empty() {
                meant.push(exported);
            }
            for node in meant {
                self.declaration(owner, &name, node);
            }
        }

        if owner.is_none() {
            for (name, node) in locals {
                self.incidental_type(name, node);
            }
        }
    }

    /// Returns each exported name, with the node that it stands for.
    fn exports<'n>(&self, block: Node<'n>, is_module: bool) -> Vec<(String, Node<'n>)> {
        let code = self.code;
        let mut exports: Vec<(String, Node<'n>)> = Vec::new();
        for statement in children(block) {
            let is_export = statement.kind() == "export_statement";
            let is_default = !self.marks(statement, &["default"]).is_empty();
            if is_export || !is_module {
                for (name, node) in declared(code, statement) {
                    let name = if is_default { "default" } else { name };
                    exports.push((name.into(), node));
                }
            }

            match assigned_export(code, statement) {
                Some((None, object)) if object.kind() == "object" => {
                    exports.extend(children(object).map(|entry| self.entry(entry)));
                }
                Some((name, value)) => exports.push((name.unwrap_or("default").into(), value)),
                None if is_export => exports.extend(self.listed_exports(statement)),
                None => {}
            }
        }
        exports
    }

    /// Adds a type that is not exported, if something that is exported names it.
    fn incidental_type(&mut self, name: &str, node: Node<'_>) {
        let is_type = matches!(node.kind(), "interface_declaration" | "type_alias_declaration");
        let names_it = |element: &Element| {
            element.shown.split(|c: char| !c.is_alphanumeric()).any(|word| word == name)
        };
        if is_type && !self.surface.contains_key(name) && self.surface.values().any(names_it) {
            self.declaration(None, name, node);
            self.surface.entry(name.into()).and_modify(|element| element.is_incidental = true);
        }
    }

    fn entry<'n>(&self, entry: Node<'n>) -> (String, Node<'n>) {
        let name = self.code.field(entry, "key").or(self.code.field(entry, "name"));
        let name = name.unwrap_or(self.code.of(entry)).trim_matches(['"', '\'']);
        (name.into(), entry.child_by_field_name("value").unwrap_or(entry))
    }

    fn listed_exports<'n>(&self, statement: Node<'n>) -> Vec<(String, Node<'n>)> {
        let code = self.code;
        let source = statement.child_by_field_name("source");
        let Some(first) = children(statement).find(|child| child.kind() != "decorator") else {
            return Vec::new();
        };

        let specified = |specifier: Node<'n>| {
            let name = code.field(specifier, "alias").or(code.field(specifier, "name"))?;
            Some((
                name.into(),
                if source.is_some() { specifier } else { specifier.child_by_field_name("name")? },
            ))
        };

        match first.kind() {
            _ if statement.child_by_field_name("declaration").is_some() => Vec::new(),
            "export_clause" => children(first).filter_map(specified).collect(),
            "namespace_export" => {
                children(first).map(|name| (code.of(name).into(), statement)).collect()
            }
            _ if source.is_some() => vec![(format!("* from {}", self.key(first)), statement)],
            _ => vec![("default".into(), first)],
        }
    }

    fn declaration(&mut self, owner: Option<&str>, name: &str, node: Node<'_>) {
        let holds = matches!(node.kind(), "variable_declarator" | "type_alias_declaration");
        let value = if holds { node.child_by_field_name("value") } else { Some(node) };
        let inner = value.unwrap_or(node);
        let of_type = self.type_in(node, "type");
        let (kind, body) = match inner.kind() {
            _ if of_type.is_some() => (Kind::Value, None),
            "class" | "class_declaration" | "abstract_class_declaration" => {
                (Kind::Class, inner.child_by_field_name("body"))
            }
            "interface_declaration" => (Kind::Interface, inner.child_by_field_name("body")),
            "object_type" => (Kind::Interface, Some(inner)),
            "object" => (Kind::Value, Some(inner)),
            "enum_declaration" => (Kind::Enum, inner.child_by_field_name("body")),
            "internal_module" | "module" => (Kind::Namespace, inner.child_by_field_name("body")),
            _ if node.kind() == "type_alias_declaration" => (Kind::Alias, None),
            _ if is_function(inner) => return self.callable(owner, name, inner, node),
            "identifier"
            | "shorthand_property_identifier"
            | "export_specifier"
            | "export_statement" => (Kind::Unknown, None),
            _ => (Kind::Value, None),
        };

        let mut element = match kind {
            Kind::Value => self.value(node, of_type, value),
            Kind::Alias => {
                Element { of_type: self.type_in(node, "value"), ..self.element(kind, node) }
            }
            _ => self.element(kind, node),
        };
        element.generics = self.generics(node);
        element.bases = bases(inner).into_iter().map(|base| self.key(base)).collect();
        element.marks = self.marks(inner, &["abstract"]);
        let full = self.add(owner, name, element);

        if let Some(body) = body
            && full.matches('.').count() < MAX_DEPTH
        {
            if kind == Kind::Class && !self.has_constructor(inner, body) {
                self.imply_constructor(&full, "constructor");
            }
            self.members(&full, kind, body);
        }
    }

    /// Says whether a class declares a constructor, or inherits one.
    fn has_constructor(&self, class: Node<'_>, body: Node<'_>) -> bool {
        let code = self.code;
        let inherits = children(class)
            .any(|part| part.kind() == "class_heritage" && code.of(part).starts_with("extends"));
        inherits || children(body).any(|member| code.field(member, "name") == Some("constructor"))
    }

    fn members(&mut self, owner: &str, kind: Kind, body: Node<'_>) {
        match kind {
            Kind::Namespace => {
                let is_module = children(body).any(|child| child.kind() == "export_statement");
                self.script(body, Some(owner), is_module);
            }
            Kind::Enum => self.cases(owner, body),
            Kind::Value => {
                for entry in children(body) {
                    let (name, value) = self.entry(entry);
                    self.declaration(Some(owner), &name, value);
                }
            }
            _ => children(body).for_each(|member| self.member(owner, kind, member)),
        }
    }

    fn cases(&mut self, owner: &str, body: Node<'_>) {
        let mut next = Some(0_i64);
        for case in children(body) {
            let written = case.child_by_field_name("value").map(|value| self.key(value));
            let value = written.or(next.map(|number| number.to_string()));
            next = value.as_ref().and_then(|value| value.parse::<i64>().ok()?.checked_add(1));
            let (name, _) = self.entry(case);
            self.add(Some(owner), &name, Element { value, ..self.element(Kind::Case, case) });
        }
    }

    fn member(&mut self, owner: &str, owner_kind: Kind, node: Node<'_>) {
        let name = match node.kind() {
            "call_signature" => "()".into(),
            "construct_signature" => "new()".into(),
            "index_signature" => "[index]".into(),
            _ if node.child_by_field_name("name").is_some() => {
                let (name, _) = self.entry(node);
                name
            }
            _ => return,
        };
        if name.starts_with('#') || !self.marks(node, &["private"]).is_empty() {
            return;
        }
        let full = format!("{owner}.{name}");
        let accessor = self.marks(node, &["get", "set"]).pop_first();
        let value = node.child_by_field_name("value");
        let function =
            value.or(Some(node)).filter(|candidate| is_function(*candidate) && accessor.is_none());
        let mut marks = self.marks(node, &MARKS);
        if marks.remove("?") {
            marks.insert("optional");
        }
        if let Some(function) = function {
            self.callable(Some(owner), &name, function, node);
            self.parameter_properties(owner, function);
        } else {
            let taken =
                node.child_by_field_name("parameters").and_then(|list| children(list).next());
            let typed = taken.unwrap_or(node);
            let of_type =
                self.type_in(typed, "type").or_else(|| self.type_in(typed, "return_type"));
            if accessor == Some("get") && !self.surface.contains_key(&full) {
                marks.insert("readonly");
            }
            self.add(Some(owner), &name, self.value(node, of_type, value));
        }

        if let Some(member) = self.surface.get_mut(&full) {
            member.is_demanded = !marks.contains("optional")
                && (owner_kind == Kind::Interface || marks.contains("abstract"));
            member.marks = marks;
        }
    }

    /// Adds the fields that parameters declare, as in `constructor(public name: string)`.
    fn parameter_properties(&mut self, owner: &str, function: Node<'_>) {
        for parameter in function.child_by_field_name("parameters").into_iter().flat_map(children) {
            let access = self.marks(parameter, &["public", "protected", "readonly", "private"]);
            if access.is_empty() || access.contains("private") {
                continue;
            }
            let name = self.code.field(parameter, "pattern").unwrap_or_default();
            let mut field = self.value(parameter, self.type_in(parameter, "type"), None);
            field.marks = self.marks(parameter, &MARKS);
            field.marks.remove("?");
            self.add(Some(owner), name, field);
        }
    }

    fn callable(&mut self, owner: Option<&str>, name: &str, node: Node<'_>, holder: Node<'_>) {
        // Callers see the overloads, and not the implementation that follows them.
        let full = full_name(owner, name);
        if node.child_by_field_name("body").is_some() && self.surface.contains_key(&full) {
            return;
        }

        let listed = node.child_by_field_name("parameters").into_iter().flat_map(children);
        let parameter = |declared: Node<'_>| {
            let pattern = declared.child_by_field_name("pattern").unwrap_or(declared);
            let default = declared.child_by_field_name("value");
            let is_rest = pattern.kind() == "rest_pattern";
            Parameter {
                name: self.head(pattern).trim_start_matches('.').into(),
                passing: if is_rest { Passing::Rest } else { Passing::Position },
                of_type: self.type_in(declared, "type"),
                default: default.map(|value| self.key(value)),
                is_optional: is_rest
                    || default.is_some()
                    || declared.kind() == "optional_parameter",
            }
        };

        let parameters = listed.chain(node.child_by_field_name("parameter")).map(parameter);
        let effects = self.marks(node, &["async", "*"]).into_iter();
        let head = self.head(node);
        let signature = Signature {
            shown: if holder == node { head } else { format!("{name} = {head}") },
            generics: self.generics(node),
            parameters: parameters.filter(|parameter| parameter.name != "this").collect(),
            returns: self.type_in(node, "return_type").or(self.type_in(node, "type")),
            effects: effects
                .map(|word| if word == "*" { "generator" } else { word }.into())
                .collect(),
            ..Signature::default()
        };
        self.add(owner, name, self.function(signature));
    }
}

/// Returns what a class or an interface extends or implements.
fn bases(declaration: Node<'_>) -> Vec<Node<'_>> {
    let mut bases = Vec::new();
    for child in children(declaration) {
        match child.kind() {
            "class_heritage" => bases.extend(children(child).flat_map(children)),
            "extends_type_clause" => bases.extend(children(child)),
            _ => {}
        }
    }
    bases
}

fn is_function(node: Node<'_>) -> bool {
    ["parameters", "parameter"].iter().any(|field| node.child_by_field_name(field).is_some())
}
