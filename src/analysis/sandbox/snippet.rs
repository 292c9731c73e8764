//! Code that came as text, and what it takes to run it. Its lines keep their numbers.

use std::collections::BTreeSet;

use super::script;
use crate::base::error::{Result, refuse};
use crate::services::syntax::{Language, Parsed, children, walk};

const HARNESS: &str = include_str!("../../../assets/sandbox/harness.cjs");
const EXPECT: &str = include_str!("../../../assets/sandbox/expect.cjs");

pub struct Snippet {
    pub source: Parsed,
}

impl Snippet {
    pub fn new(language: Language, text: &str) -> Result<Self> {
        if text.trim().is_empty() {
            refuse!(InvalidSourceCode, "the source code is empty; pass the code itself");
        }
        let source = Parsed::well_formed(language, text, "the source code")?;
        if language == Language::Java && main_class(&source).is_none() {
            refuse!(InvalidSourceCode, "the source code has no class; pass the whole Java file");
        }
        Ok(Self { source })
    }

    pub fn source_file(&self) -> String {
        match self.source.language {
            Language::Python => "source.py".into(),
            Language::Go => "source.go".into(),
            Language::Java => format!("{}.java", main_class(&self.source).unwrap_or("Source")),
            _ => "source.cjs".into(),
        }
    }

    pub fn test_file(&self, test: &Parsed) -> String {
        match self.source.language {
            Language::Python => "test_source.py".into(),
            Language::Go => "source_test.go".into(),
            Language::Java => format!("test/{}.java", main_class(test).unwrap_or("SourceTest")),
            _ => "source.test.cjs".into(),
        }
    }

    /// How its tests are to be written.
    pub fn convention(&self) -> &'static str {
        match self.source.language {
            Language::Python => "pytest; import from the module `source`",
            Language::Go => "Go's testing package, in the same package as the source",
            Language::Java => "JUnit 5, in the same package as the source",
            _ => "Jest's describe, it, expect and jest.fn, or node:assert; import from './source'",
        }
    }

    pub(super) fn scaffold(&self) -> Vec<(&'static str, &'static str)> {
        match self.source.language {
            Language::Python => vec![("pytest.ini", "[pytest]\n")],
            Language::Go => vec![("go.mod", "module source\n\ngo 1.22\n")],
            Language::Java => Vec::new(),
            _ => vec![("harness.cjs", HARNESS), ("expect.cjs", EXPECT)],
        }
    }

    pub(super) fn runnable_source(&self, text: &str) -> Result<String> {
        let source = Parsed::new(self.source.language, text.into())?;
        Ok(match source.language {
            Language::Go => self.in_package(&source),
            language if language.is_script() => script::source(&source),
            _ => source.text,
        })
    }

    pub(super) fn runnable_test(&self, test: &Parsed) -> Result<String> {
        Ok(match test.language {
            Language::Go => self.in_package(test),
            Language::Python => self.python_test(test),
            language if language.is_script() => script::test(test),
            _ => test.text.clone(),
        })
    }

    fn in_package(&self, code: &Parsed) -> String {
        let clause = |code: &Parsed| {
            let mut top = children(code.tree.root_node());
            top.find(|node| node.kind() == "package_clause").map(|node| node.byte_range())
        };
        let package = clause(&self.source).map_or("package source", |at| &self.source.text[at]);
        let mut text = code.text.clone();
        match clause(code) {
            Some(own) if text[own.clone()].ends_with("_test") => {}
            Some(own) => text.replace_range(own, package),
            None => text.insert_str(0, &format!("{package}; ")),
        }
        text
    }

    /// The test sees the source's names without an import, or under the module name that it chose.
    fn python_test(&self, test: &Parsed) -> String {
        let top = children(self.source.tree.root_node());
        let defined = top.filter_map(|node| {
            let node = node.child_by_field_name("definition").unwrap_or(node);
            self.source.field(node, "name").filter(|_| node.kind().ends_with("_definition"))
        });
        let defined = BTreeSet::from_iter(defined);

        let mut modules = BTreeSet::new();
        for node in walk(test.tree.root_node()) {
            let mut cursor = node.walk();
            let names = node.children_by_field_name("name", &mut cursor).map(|child| {
                (test.field(child, "name").unwrap_or(test.of(child)), test.field(child, "alias"))
            });
            let names = Vec::from_iter(names);
            if node.kind() == "import_from_statement" {
                let is_ours =
                    names.is_empty() || names.iter().any(|child| defined.contains(child.0));
                modules.extend(test.field(node, "module_name").filter(|_| is_ours));
            } else if node.kind() == "import_statement" {
                let is_ours = |(module, alias): &(&str, Option<&str>)| {
                    let module = alias.unwrap_or(module);
                    defined.iter().any(|name| test.text.contains(&format!("{module}.{name}")))
                };
                modules.extend(names.into_iter().filter(is_ours).map(|child| child.0));
            }
        }

        let aliases = Vec::from_iter(modules.iter().map(|name| format!("{name:?}"))).join(", ");
        let prelude = format!(
            "import sys as _sys, source as _source; \
             _sys.modules.update((m, _source) for m in [{aliases}] \
             if m.split('.')[0] not in getattr(_sys, 'stdlib_module_names', ())); \
             globals().update((k, v) for k, v in vars(_source).items() if not k.startswith(('__', 'test')))\n"
        );
        let future = children(test.tree.root_node())
            .rfind(|child| child.kind() == "future_import_statement");
        let (head, rest) = test.text.split_at(future.map_or(0, |child| child.end_byte()));
        let gap = if head.is_empty() { "" } else { "; " };
        let stand_in =
            if test.tests().is_empty() { "\n\ndef test_assertions():\n    pass\n" } else { "" };
        format!("{head}{gap}{prelude}{rest}{stand_in}")
    }
}

/// The one after which Java wants the file named.
fn main_class(code: &Parsed) -> Option<&str> {
    let types = children(code.tree.root_node()).filter(|node| node.kind() != "method_declaration");
    let named = types.filter_map(|node| Some((node, code.field(node, "name")?)));
    let is_public = |node: tree_sitter::Node<'_>| {
        node.child(0).is_some_and(|child| code.of(child).contains("public"))
    };
    named.min_by_key(|(node, _)| !is_public(*node)).map(|(_, name)| name)
}
