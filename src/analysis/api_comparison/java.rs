//! Reads Java's public and protected declarations.

use tree_sitter::Node;

use super::reader::{MAX_DEPTH, Reader};
use super::surface::{Element, Kind, Parameter, Passing, Signature};
use crate::services::syntax::{Parsed, children};

const MARKS: [&str; 5] = ["static", "final", "abstract", "protected", "sealed"];

pub fn has_exports(code: &Parsed) -> bool {
    let reader = Reader { code, surface: Default::default() };
    children(code.tree.root_node()).any(|node| !reader.marks(node, &["public"]).is_empty())
}

impl Reader<'_> {
    /// With `is_open`, as in an interface, a declaration needs no `public`.
    pub fn java(&mut self, body: Node<'_>, owner: Option<&str>, is_open: bool) {
        let in_interface = body.kind() == "interface_body";
        for node in children(body) {
            if node.kind() == "enum_body_declarations" {
                self.java(node, owner, false);
            }
            let access = self.marks(node, &["public", "protected", "private"]);
            let is_exposed = !access.is_empty() || is_open || node.kind() == "enum_constant";
            if access.contains("private") || !is_exposed {
                continue;
            }

            match node.kind() {
                "class_declaration" | "record_declaration" => {
                    self.java_type(Kind::Class, node, owner);
                }
                "interface_declaration" | "annotation_type_declaration" => {
                    self.java_type(Kind::Interface, node, owner);
                }
                "enum_declaration" => self.java_type(Kind::Enum, node, owner),
                "enum_constant" => {
                    let name = self.code.field(node, "name").unwrap_or_default();
                    self.add(owner, name, self.element(Kind::Case, node));
                }
                "method_declaration"
                | "constructor_declaration"
                | "annotation_type_element_declaration" => {
                    self.java_method(node, owner, in_interface)
                }
                "field_declaration" | "constant_declaration" => {
                    self.java_fields(node, owner, in_interface)
                }
                _ => {}
            }
        }
    }

    fn java_method(&mut self, node: Node<'_>, owner: Option<&str>, in_interface: bool) {
        let name = self.code.field(node, "name").unwrap_or_default();
        let mut marks = self.marks(node, &MARKS);
        if in_interface && node.child_by_field_name("body").is_none() {
            marks.insert("abstract");
        }
        let is_abstract = marks.contains("abstract");
        let signature = Signature { marks, is_abstract, ..self.java_signature(node) };
        let full = self.add(owner, name, self.function(signature));
        self.surface.entry(full).and_modify(|method| method.is_demanded |= is_abstract);
    }

    fn java_fields(&mut self, node: Node<'_>, owner: Option<&str>, in_interface: bool) {
        for declarator in children(node).filter(|child| child.kind() == "variable_declarator") {
            let name = self.code.field(declarator, "name").unwrap_or_default();
            let value = declarator.child_by_field_name("value");
            let mut field = self.value(node, self.type_in(node, "type"), value);
            field.marks =
                if in_interface { ["static", "final"].into() } else { self.marks(node, &MARKS) };
            self.add(owner, name, field);
        }
    }

    fn java_type(&mut self, kind: Kind, node: Node<'_>, owner: Option<&str>) {
        let name = self.code.field(node, "name").unwrap_or_default();
        let clauses = children(node).filter(|child| {
            matches!(child.kind(), "superclass" | "super_interfaces" | "extends_interfaces")
        });

        let bases = clauses.flat_map(children).flat_map(|base| {
            if base.kind() == "type_list" { children(base).collect() } else { vec![base] }
        });
        let element = Element {
            generics: self.generics(node),
            bases: bases.map(|base| self.key(base)).collect(),
            marks: self.marks(node, &MARKS),
            ..self.element(kind, node)
        };

        let full = self.add(owner, name, element);
        let Some(body) =
            node.child_by_field_name("body").filter(|_| full.matches('.').count() < MAX_DEPTH)
        else {
            return;
        };

        if node.kind() == "record_declaration" {
            let signature = self.java_signature(node);
            for Parameter { name, of_type, .. } in signature.parameters.clone() {
                let accessor = Signature {
                    shown: format!("{name}()"),
                    returns: of_type,
                    ..Signature::default()
                };
                self.add(Some(&full), &name, self.function(accessor));
            }
            self.add(Some(&full), name, self.function(signature));
        } else if kind == Kind::Class
            && !children(body).any(|member| member.kind() == "constructor_declaration")
        {
            self.imply_constructor(&full, name);
        }
        self.java(body, Some(&full), kind == Kind::Interface);
    }

    fn java_signature(&self, node: Node<'_>) -> Signature {
        let parameter = |declared: Node<'_>| {
            let is_rest = declared.kind() == "spread_parameter";
            let mut parts = children(declared).filter(|part| part.kind() != "modifiers");
            Parameter {
                of_type: parts.next().map(|part| self.type_of(part)),
                name: parts.next().map(|part| self.code.of(part).into()).unwrap_or_default(),
                passing: if is_rest { Passing::Rest } else { Passing::Position },
                is_optional: is_rest,
                default: None,
            }
        };

        let thrown = children(node).filter(|child| child.kind() == "throws").flat_map(children);
        Signature {
            shown: self.head(node),
            generics: self.generics(node),
            parameters: node
                .child_by_field_name("parameters")
                .into_iter()
                .flat_map(children)
                .map(parameter)
                .collect(),
            returns: self.type_in(node, "type"),
            effects: thrown.map(|exception| format!("throws {}", self.key(exception))).collect(),
            ..Signature::default()
        }
    }
}
