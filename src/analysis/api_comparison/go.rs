//! Reads Go's capitalised declarations.

use tree_sitter::Node;

use super::reader::Reader;
use super::surface::{Element, Kind, Parameter, Passing, Signature, Type};
use crate::services::syntax::{children, walk};

fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

impl<'a> Reader<'a> {
    pub fn go(&mut self, file: Node<'_>) {
        for declaration in children(file) {
            for node in std::iter::once(declaration).chain(children(declaration)) {
                if node.kind() == "var_spec_list" {
                    children(node).for_each(|spec| self.go_declaration(spec));
                } else {
                    self.go_declaration(node);
                }
            }
        }
    }

    fn go_declaration(&mut self, node: Node<'_>) {
        for (position, name) in self.names(node).into_iter().enumerate() {
            if !is_exported(name) {
                continue;
            }
            match node.kind() {
                "function_declaration" | "method_declaration" => self.go_function(name, node),
                "const_spec" | "var_spec" => {
                    let values = node.child_by_field_name("value");
                    let value = values.and_then(|list| children(list).nth(position));
                    let element = self.value(node, self.type_in(node, "type"), value);
                    self.add(None, name, self.counted(node, element));
                }
                "type_spec" | "type_alias" => self.go_type(name, node),
                _ => {}
            }
        }
    }

    fn go_function(&mut self, name: &str, node: Node<'_>) {
        let code = self.code;
        let mut receiver = node.child_by_field_name("receiver").into_iter().flat_map(walk);
        let owner =
            receiver.find(|part| part.kind() == "type_identifier").map(|part| code.of(part));
        if !owner.is_none_or(is_exported) {
            return;
        }

        let mut element = self.function(self.go_signature(node));
        if code.field(node, "receiver").is_some_and(|receiver| receiver.contains('*')) {
            element.marks.insert("a pointer's method");
        }
        self.add(owner, name, element);
    }

    /// A constant without a value repeats the type and the expression above it, with the next `iota`.
    fn counted(&self, spec: Node<'_>, element: Element) -> Element {
        let above = std::iter::successors(Some(spec), Node::prev_named_sibling);
        let specs = Vec::from_iter(above.filter(|sibling| sibling.kind() == "const_spec"));
        match specs.iter().find(|spec| spec.child_by_field_name("value").is_some()) {
            Some(model) if walk(*model).any(|part| part.kind() == "iota") => Element {
                place: Some(specs.len() - 1),
                of_type: self.type_in(*model, "type"),
                ..element
            },
            _ => element,
        }
    }

    fn names(&self, node: Node<'_>) -> Vec<&'a str> {
        let code = self.code;
        let mut cursor = node.walk();
        node.children_by_field_name("name", &mut cursor)
            .filter(Node::is_named)
            .map(|name| code.of(name))
            .collect()
    }

    fn go_type(&mut self, name: &str, node: Node<'_>) {
        let Some(inner) = node.child_by_field_name("type") else { return };
        let (kind, members) = match inner.kind() {
            "struct_type" => (Kind::Class, children(inner).flat_map(children).collect()),
            "interface_type" => (Kind::Interface, children(inner).collect()),
            _ => (Kind::Alias, Vec::new()),
        };

        let embedded = members.iter().filter(|member| self.names(**member).is_empty());
        let element = Element {
            generics: self.generics(node),
            of_type: (kind == Kind::Alias).then(|| self.type_of(inner)),
            bases: embedded
                .map(|member| self.key(member.child_by_field_name("type").unwrap_or(*member)))
                .collect(),
            ..self.element(kind, node)
        };

        self.add(None, name, element);
        for member in members {
            for own in self.names(member).into_iter().filter(|own| is_exported(own)) {
                let element = match kind {
                    Kind::Interface => {
                        let signature =
                            Signature { is_abstract: true, ..self.go_signature(member) };
                        Element { is_demanded: true, ..self.function(signature) }
                    }
                    _ => self.value(member, self.type_in(member, "type"), None),
                };
                self.add(Some(name), own, element);
            }
        }
    }

    fn go_signature(&self, node: Node<'_>) -> Signature {
        let results = match node.child_by_field_name("result") {
            Some(list) if list.kind() == "parameter_list" => {
                self.go_parameters(list).into_iter().filter_map(|result| result.of_type).collect()
            }
            one => Vec::from_iter(one.map(|result| self.type_of(result))),
        };

        let joined = |part: fn(&Type) -> String| {
            format!("({})", Vec::from_iter(results.iter().map(part)).join(", "))
        };
        let members = [joined(|result| result.members.iter().cloned().collect())].into();
        Signature {
            shown: self.head(node),
            generics: self.generics(node),
            parameters: node
                .child_by_field_name("parameters")
                .map(|list| self.go_parameters(list))
                .unwrap_or_default(),
            returns: Some(Type { shown: joined(|result| result.shown.clone()), members }),
            ..Signature::default()
        }
    }

    /// A group such as `a, b int` gives two parameters.
    fn go_parameters(&self, list: Node<'_>) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        for group in children(list) {
            let is_rest = group.kind() == "variadic_parameter_declaration";
            let mut names = self.names(group);
            if names.is_empty() {
                names.push("_");
            }
            for name in names {
                parameters.push(Parameter {
                    name: name.into(),
                    passing: if is_rest { Passing::Rest } else { Passing::Position },
                    of_type: self.type_in(group, "type"),
                    is_optional: is_rest,
                    default: None,
                });
            }
        }
        parameters
    }
}
