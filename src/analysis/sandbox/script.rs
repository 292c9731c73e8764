//! Makes a snippet of JavaScript or TypeScript into CommonJS that any Node runs, line for line.

use tree_sitter::Node;

use crate::services::syntax::{Language, Parsed, children, walk};

const HARNESS: &str = r#"require("./harness.cjs")"#;
const ONLY_TYPES: [&str; 18] = [
    "type_annotation",
    "type_predicate_annotation",
    "asserts_annotation",
    "type_parameters",
    "type_arguments",
    "interface_declaration",
    "type_alias_declaration",
    "ambient_declaration",
    "function_signature",
    "method_signature",
    "abstract_method_signature",
    "index_signature",
    "implements_clause",
    "accessibility_modifier",
    "override_modifier",
    "readonly",
    "abstract",
    "hash_bang_line",
];

/// The harness learns its top-level names, so that tests need not import them.
pub fn source(code: &Parsed) -> String {
    let mut names = Vec::new();
    for node in children(code.tree.root_node()) {
        let declared = node.child_by_field_name("declaration").unwrap_or(node);
        let holders = match declared.kind() {
            "lexical_declaration" | "variable_declaration" => children(declared).collect(),
            kind if kind.ends_with("_declaration") && !ONLY_TYPES.contains(&kind) => vec![declared],
            _ => Vec::new(),
        };
        let named = holders.into_iter().filter_map(|holder| holder.child_by_field_name("name"));
        for name in
            named.filter(|child| child.kind().ends_with("identifier")).map(|child| code.of(child))
        {
            names.push((name, name));
            names.extend(has_token(node, "default").then_some(("default", name)));
        }
        let specifiers =
            children(node).filter(|child| child.kind() == "export_clause").flat_map(children);
        names.extend(
            specifiers
                .filter_map(|child| code.field(child, "alias").zip(code.field(child, "name"))),
        );
    }
    let getters =
        Vec::from_iter(names.iter().map(|(name, local)| format!("{name}: () => {local}")));
    let is_strict = code.language != Language::JavaScript
        || children(code.tree.root_node()).any(|node| {
            node.kind() == "export_statement" || code.of(node).get(1..11) == Some("use strict")
        });
    let strict = if is_strict { "\"use strict\"; " } else { "" };
    format!("{strict}{HARNESS}.expose(exports, {{{}}}); {}", getters.join(", "), plain(code))
}

/// Assertions that stand in no test become one.
pub fn test(code: &Parsed) -> String {
    let start = format!("require = {HARNESS}.install(require);");
    if code.tests().is_empty() {
        format!("{start} test(\"assertions\", async () => {{ {}\n}});\n", plain(code))
    } else {
        format!("{start} {}", plain(code))
    }
}

fn has_token(node: Node<'_>, token: &str) -> bool {
    node.children(&mut node.walk()).any(|child| child.kind() == token)
}

fn plain(code: &Parsed) -> String {
    let mut text = String::new();
    let mut done = 0;
    let mut lost = 0;
    for node in walk(code.tree.root_node()) {
        if let Some(new) = (node.start_byte() >= done).then(|| rewritten(code, node)).flatten() {
            text.extend([&code.text[done..node.start_byte()], &new]);
            lost += code.of(node).lines().count().saturating_sub(new.lines().count().max(1));
            // No line may break before an arrow.
            if node.next_sibling().is_none_or(|next| next.kind() != "=>") {
                text.push_str(&"\n".repeat(std::mem::take(&mut lost)));
            }
            done = node.end_byte();
        }
    }
    text + &code.text[done..]
}

fn rewritten(code: &Parsed, node: Node<'_>) -> Option<String> {
    let kind = node.kind();
    let parent = node.parent()?;
    let follows_cast =
        || node.prev_sibling().is_some_and(|child| matches!(child.kind(), "as" | "satisfies"));
    Some(match (kind, parent.kind()) {
        ("import_statement", _) => import(code, node),
        ("enum_declaration", _) => enumeration(code, node)?,
        ("export_statement", _) if children(node).any(|child| child.kind() == "export_clause") => {
            String::new()
        }
        ("default", "export_statement") if parent.child_by_field_name("value").is_some() => {
            "exports.default =".into()
        }
        ("{", "statement_block") => format!("{{{}", fields_set_after(code, node)?),
        (";", "expression_statement") => format!(";{}", fields_set_after(code, parent)?),
        (")", "arguments") if parent.parent()?.next_sibling().is_none() => {
            format!("){}", fields_set_after(code, parent.parent()?.parent()?)?)
        }
        ("export" | "default", "export_statement")
        | ("as" | "satisfies", "as_expression" | "satisfies_expression")
        | ("!", "non_null_expression" | "variable_declarator")
        | ("?", "optional_parameter" | "method_definition")
        | ("?" | "!", "public_field_definition") => String::new(),
        (_, "as_expression" | "satisfies_expression") if follows_cast() => String::new(),
        ("public_field_definition", _) if has_token(node, "declare") => String::new(),
        _ if ONLY_TYPES.contains(&kind) => String::new(),
        _ => return None,
    })
}

/// `constructor(private a)` sets `this.a`: after the call of `super`, or else after the brace.
fn fields_set_after(code: &Parsed, place: Node<'_>) -> Option<String> {
    let body = place.parent()?;
    let constructor =
        body.parent().filter(|child| code.field(*child, "name") == Some("constructor"))?;
    let calls_super = children(body).find(|child| code.of(*child).starts_with("super("));
    let is_field = |child: &Node<'_>| {
        has_token(*child, "accessibility_modifier") || has_token(*child, "readonly")
    };
    let fields = children(constructor.child_by_field_name("parameters")?).filter(is_field);
    let names = fields.filter_map(|field| code.field(field, "pattern"));
    let is_here = calls_super.or(body.child(0)) == Some(place);
    is_here.then(|| names.map(|name| format!("; this.{name} = {name};")).collect())
}

fn import(code: &Parsed, node: Node<'_>) -> String {
    if has_token(node, "type") {
        return String::new();
    }
    let module = format!("require({})", code.field(node, "source").unwrap_or_default());
    let clauses = children(node).filter(|child| child.kind() == "import_clause").flat_map(children);
    let bindings = clauses.map(|clause| match clause.kind() {
        "named_imports" => {
            let values = children(clause).filter(|child| !has_token(*child, "type"));
            let names = values.filter_map(|child| {
                let name = code.field(child, "name")?;
                Some(format!("{name}: {}", code.field(child, "alias").unwrap_or(name)))
            });
            format!("const {{{}}} = {module};", Vec::from_iter(names).join(", "))
        }
        "namespace_import" => {
            format!(
                "const {} = {module};",
                children(clause).map(|child| code.of(child)).collect::<String>()
            )
        }
        _ => format!("const {} = {module}.default ?? {module};", code.of(clause)),
    });
    bindings.chain([format!("{module};")]).collect()
}

fn enumeration(code: &Parsed, node: Node<'_>) -> Option<String> {
    let members = children(node.child_by_field_name("body")?).map(|member| {
        let name = code.field(member, "name").unwrap_or(code.of(member)).trim_matches(['"', '\'']);
        format!("[{name:?}, {}]", code.field(member, "value").unwrap_or("undefined"))
    });
    let name = code.field(node, "name")?;
    let members = Vec::from_iter(members).join(", ");
    Some(format!("const {name} = {HARNESS}.enumeration([{members}]);"))
}
