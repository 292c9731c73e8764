//! Reads calls, names and literals alike in JavaScript, TypeScript and Python.

use tree_sitter::Node;

use crate::healing::locator::Language;

#[derive(Clone, Copy)]
pub struct Syntax<'a> {
    pub text: &'a str,
    pub language: Language,
}

/// `receiver.method(first, { option: value })`, or Python's `receiver.first`.
pub struct Call<'a> {
    pub node: Node<'a>,
    pub receiver: Node<'a>,
    pub method_node: Node<'a>,
    /// It has no capitals or underscores, and so is the same in each language.
    pub method: String,
    pub arguments: Vec<Node<'a>>,
    /// This is `None` if not all of them can be read.
    pub options: Option<Vec<(String, Node<'a>)>>,
}

pub fn plain(name: &str) -> String {
    name.replace(['_', '#'], "").to_lowercase()
}

pub fn parts(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

/// Returns the object and the name of `object.name`.
pub fn member(node: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    let name = match node.kind() {
        "member_expression" => "property",
        "attribute" => "attribute",
        _ => return None,
    };
    node.child_by_field_name("object").zip(node.child_by_field_name(name))
}

impl<'a> Syntax<'a> {
    pub fn of(self, node: Node<'_>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn call(self, node: Node<'a>) -> Option<Call<'a>> {
        let is_call = matches!(node.kind(), "call_expression" | "call");
        let (receiver, method_node) =
            member(if is_call { node.child_by_field_name("function")? } else { node })?;
        let method = plain(self.of(method_node));
        let is_property = self.language == Language::Python && matches!(&*method, "first" | "last");
        if !is_call && !is_property {
            return None;
        }
        let all = node.child_by_field_name("arguments").map(parts).unwrap_or_default();
        let (options, arguments): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|node| matches!(node.kind(), "object" | "keyword_argument"));
        let pairs = |node: Node<'a>| if node.kind() == "object" { parts(node) } else { vec![node] };
        let options = options.into_iter().flat_map(pairs).map(|pair| self.pair(pair)).collect();
        Some(Call { node, receiver, method_node, method, arguments, options })
    }

    /// Returns the plain name and the value in a property, a declaration or an assignment.
    pub fn pair(self, node: Node<'a>) -> Option<(String, Node<'a>)> {
        let (name, value) = match node.kind() {
            "pair" => ("key", "value"),
            "keyword_argument"
            | "variable_declarator"
            | "public_field_definition"
            | "enum_assignment" => ("name", "value"),
            "assignment" | "assignment_expression" => ("left", "right"),
            _ => return None,
        };
        let (name, mut value) =
            node.child_by_field_name(name).zip(node.child_by_field_name(value))?;
        if matches!(value.kind(), "as_expression" | "satisfies_expression") {
            value = value.named_child(0)?;
        }
        Some((self.path(name).pop()?, value))
    }

    /// Returns the plain names in `a.b['c']`, and none for any other expression.
    pub fn path(self, node: Node<'a>) -> Vec<String> {
        let indexed = || match (node.kind(), &parts(node)[..]) {
            ("subscript_expression" | "subscript", &[object, index])
                if index.kind() == "string" =>
            {
                Some((object, index))
            }
            _ => None,
        };

        let name = |node: Node<'a>| {
            if node.kind().ends_with("identifier") {
                Some(plain(self.of(node)))
            } else {
                self.string(node).map(|name| plain(&name))
            }
        };

        match member(node).or_else(indexed) {
            Some((object, last)) => {
                let owner = member(object).map_or(object, |(_, owner)| owner);
                name(owner).into_iter().chain(name(last)).collect()
            }
            None => Vec::from_iter(name(node)),
        }
    }

    /// Returns the names in a template string or a concatenation.
    pub fn ingredients(self, node: Node<'a>) -> Vec<Vec<String>> {
        let is_mixture = |node: Node<'_>| {
            let kinds = ["string", "template_substitution", "interpolation", "binary_"];
            kinds.iter().any(|kind| node.kind().contains(kind))
        };
        if !is_mixture(node) {
            return Vec::new();
        }

        let mut names = Vec::new();
        let mut waiting = vec![node];
        while let Some(node) = waiting.pop() {
            if is_mixture(node) {
                waiting.extend(parts(node));
            } else {
                names.push(self.path(node));
            }
        }
        names.retain(|path| !path.is_empty());
        names
    }

    pub fn quote(self, node: Node<'_>) -> Option<char> {
        let is_string = matches!(node.kind(), "string" | "template_string");
        self.of(node).chars().find(|c| matches!(c, '"' | '\'' | '`')).filter(|_| is_string)
    }

    /// Returns the value of a string literal into which nothing is interpolated.
    pub fn string(self, node: Node<'_>) -> Option<String> {
        let quote = self.quote(node)?;
        let is_computed =
            |part: &Node<'_>| matches!(part.kind(), "template_substitution" | "interpolation");
        if parts(node).iter().any(is_computed) {
            return None;
        }
        let (prefix, rest) = self.of(node).split_once(quote)?;
        let mut body = rest.strip_suffix(quote)?;
        let two = String::from_iter([quote; 2]);
        if let Some(tripled) = body.strip_prefix(&two).and_then(|body| body.strip_suffix(&two)) {
            body = tripled;
        }
        if prefix.contains(['r', 'R']) { Some(body.into()) } else { self.unescape(body) }
    }

    fn unescape(self, body: &str) -> Option<String> {
        let mut value = String::new();
        let mut rest = body;
        while let Some((before, escape)) = rest.split_once('\\') {
            value.push_str(before);
            let letter = escape.chars().next()?;
            rest = &escape[letter.len_utf8()..];
            match letter {
                'n' => value.push('\n'),
                't' => value.push('\t'),
                'x' | 'u' => {
                    let braced = rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
                    let (digits, after) =
                        braced.or(rest.split_at_checked(if letter == 'x' { 2 } else { 4 }))?;
                    value.push(char::from_u32(u32::from_str_radix(digits, 16).ok()?)?);
                    rest = after;
                }
                '\\' | '"' | '\'' => value.push(letter),
                _ if self.language == Language::Python => value.extend(['\\', letter]),
                _ => value.push(letter),
            }
        }
        Some(value + rest)
    }
}
