//! Turns syntax nodes into a surface's elements, as far as that is alike in all languages.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::surface::{Element, Kind, Parameter, Signature, Surface, Type};
use crate::base::text;
use crate::services::syntax::{Parsed, children, walk};

const SHOWN_CHARS: usize = 240;
/// Classes that are nested deeper than this are not read.
pub const MAX_DEPTH: usize = 16;

/// Returns `Owner.member`, or the name alone if it has no owner.
pub fn full_name(owner: Option<&str>, name: &str) -> String {
    match owner {
        Some(owner) => format!("{owner}.{name}"),
        None => name.into(),
    }
}

/// Reads one side's declarations into a surface.
pub struct Reader<'a> {
    pub code: &'a Parsed,
    pub surface: Surface,
}

impl Reader<'_> {
    /// A function that is there already gains overloads. Returns the full name.
    pub fn add(&mut self, owner: Option<&str>, name: &str, mut element: Element) -> String {
        let name = full_name(owner, name);
        element.owner = owner.map(String::from);
        match self.surface.get_mut(&name) {
            Some(known) => known.overloads.extend(element.overloads),
            None => {
                self.surface.insert(name.clone(), element);
            }
        }
        name
    }

    pub fn element(&self, kind: Kind, node: Node<'_>) -> Element {
        Element { kind, shown: self.head(node), ..Element::default() }
    }

    pub fn function(&self, signature: Signature) -> Element {
        let shown = signature.shown.clone();
        Element { kind: Kind::Function, shown, overloads: vec![signature], ..Element::default() }
    }

    /// Returns the declaration on one line, without its body and comments.
    pub fn head(&self, node: Node<'_>) -> String {
        let end =
            node.child_by_field_name("body").map_or(node.end_byte(), |body| body.start_byte());
        let mut shown = String::new();
        let mut from = node.start_byte();
        let parts = walk(node).take_while(|part| part.start_byte() < end);
        for comment in parts.filter(|part| part.kind().ends_with("comment")) {
            shown.push_str(self.code.text.get(from..comment.start_byte()).unwrap_or_default());
            from = comment.end_byte();
        }
        shown.push_str(self.code.text.get(from..end).unwrap_or_default());
        text::shortened(shown.trim_end().trim_end_matches([':', ';']), SHOWN_CHARS)
    }

    /// Returns a text that is the same for code that differs only in layout, comments, quotes,
    /// separators, or the names of type variables and of a function type's parameters.
    pub fn key(&self, node: Node<'_>) -> String {
        let mut words = Vec::new();
        let mut done = 0;
        for part in walk(node) {
            let is_text = matches!(part.kind(), "string" | "string_literal");
            let is_left_out =
                part.is_extra() || matches!(part.kind(), "annotation" | "marker_annotation");
            if part.start_byte() < done || !(part.child_count() == 0 || is_text || is_left_out) {
                continue;
            }
            done = part.end_byte();
            match self.code.of(part) {
                _ if is_left_out => {}
                "," | ";" | "" | "\n" => {}
                "|" if part.prev_sibling().is_none() => {}
                quoted if is_text => {
                    words.push(format!("\"{}\"", quoted.trim_matches(['"', '\''])))
                }
                word => words.push(self.placeholder(part).unwrap_or_else(|| word.into())),
            }
        }
        words.join(" ")
    }

    /// Returns what stands for the name of a type variable or of a function type's parameter.
    fn placeholder(&self, name: Node<'_>) -> Option<String> {
        if name.kind() == "identifier" {
            let holder = name.parent()?.kind();
            let is_parameter = matches!(holder, "required_parameter" | "optional_parameter");
            return is_parameter.then(|| "_".into());
        }
        if name.kind() != "type_identifier" {
            return None;
        }

        for scope in std::iter::successors(Some(name), Node::parent) {
            let Some(list) = scope.child_by_field_name("type_parameters") else { continue };
            for (position, variable) in children(list).enumerate() {
                let declared = children(variable).next().map(|word| self.code.of(word));
                if declared == Some(self.code.of(name)) {
                    return Some(format!("${position}"));
                }
            }
        }
        None
    }

    pub fn type_in(&self, holder: Node<'_>, field: &str) -> Option<Type> {
        holder.child_by_field_name(field).map(|node| self.type_of(node))
    }

    pub fn type_of(&self, node: Node<'_>) -> Type {
        let mut members = BTreeSet::new();
        let mut pending = vec![node];
        while let Some(part) = pending.pop() {
            let generic =
                part.child(0).filter(|_| matches!(part.kind(), "generic_type" | "subscript"));
            match (part.kind(), generic.and_then(|name| self.code.of(name).rsplit('.').next())) {
                (
                    "type_annotation" | "type" | "union_type" | "parenthesized_type"
                    | "type_parameter",
                    _,
                ) => {
                    pending.extend(children(part));
                }
                ("binary_operator", _) => pending.extend(children(part)),
                (_, Some(name @ ("Optional" | "Union")))
                    if part.child(1).is_some_and(|next| self.code.of(next).starts_with('[')) =>
                {
                    if name == "Optional" {
                        members.insert("None".to_owned());
                    }
                    pending.extend(children(part).skip(1));
                }
                _ => {
                    members.insert(self.key(part));
                }
            }
        }
        Type { shown: self.head(node).trim_start_matches([':', ' ']).into(), members }
    }

    /// Returns type variables, whose bounds count as their types.
    pub fn generics(&self, holder: Node<'_>) -> Vec<Parameter> {
        let variable = |(at, node): (usize, Node<'_>)| {
            let default = node.child_by_field_name("value");
            let bound = children(node).skip(1).find(|child| Some(*child) != default);
            let bound = bound.map(|bound| self.type_of(children(bound).next().unwrap_or(bound)));
            Parameter {
                name: format!("<{}>", at + 1),
                of_type: bound.or(Some(Type::named("unknown"))),
                default: default.map(|default| self.key(default)),
                is_optional: default.is_some(),
                ..Parameter::default()
            }
        };
        let list = holder.child_by_field_name("type_parameters");
        list.into_iter().flat_map(children).enumerate().map(variable).collect()
    }

    /// Returns those of `words` that stand among the node's own tokens, or its modifiers.
    pub fn marks(&self, node: Node<'_>, words: &[&'static str]) -> BTreeSet<&'static str> {
        let own = Vec::from_iter(node.children(&mut node.walk()));
        let groups = own
            .iter()
            .filter(|child| child.kind().contains("modifier"))
            .flat_map(|child| walk(*child));
        let tokens =
            Vec::from_iter(own.iter().copied().chain(groups).filter(|token| !token.is_named()));
        words
            .iter()
            .copied()
            .filter(|word| tokens.iter().any(|token| token.kind() == *word))
            .collect()
    }

    /// Reads a variable or a field. Without a declared type, a literal's own counts.
    pub fn value(
        &self,
        node: Node<'_>,
        declared: Option<Type>,
        value: Option<Node<'_>>,
    ) -> Element {
        let literal = value.and_then(|value| match value.kind() {
            "number" => Some("number"),
            "integer" | "int_literal" => Some("int"),
            "float" | "float_literal" => Some("float"),
            "string" if !self.code.language.is_script() => Some("str"),
            "string" | "template_string" | "interpreted_string_literal" => Some("string"),
            "true" | "false" => {
                Some(if self.code.language.is_script() { "boolean" } else { "bool" })
            }
            _ => None,
        });

        let is_plain = |value: &Node<'_>| literal.is_some() || value.kind().ends_with("literal");
        Element {
            of_type: declared.or(literal.map(Type::named)),
            value: value.filter(is_plain).map(|value| self.key(value)),
            ..self.element(Kind::Value, node)
        }
    }

    /// A class that declares no constructor has one without parameters, unless it inherits one.
    pub fn imply_constructor(&mut self, class: &str, name: &str) {
        if !self.surface.contains_key(&format!("{class}.{name}")) {
            let signature = Signature { shown: format!("{name}()"), ..Signature::default() };
            self.add(Some(class), name, self.function(signature));
        }
    }
}
