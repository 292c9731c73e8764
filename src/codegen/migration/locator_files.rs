//! The file that a script's hoisted locators go to, in the script's own kind of module.

use super::roles::{Role, subject_of};
use super::script::{Edits, Script};
use crate::codegen::helix::{ENTRY_TYPE, Entry, names, object_literal, typed_locators};
use crate::services::syntax::children;
use crate::services::syntax::modules::{Ending, Modules};
use crate::services::syntax::paths;

pub struct LocatorFile {
    pub path: String,
    pub export: String,
    is_typed: bool,
    is_common_js: bool,
    ending: Ending,
}

pub struct Owner<'a> {
    pub script: &'a Script,
    pub role: Role,
    pub new_path: &'a str,
    /// package.json has `"type": "module"`.
    pub is_in_module_package: bool,
}

impl LocatorFile {
    pub fn for_script(
        owner: &Owner<'_>,
        modules: &Modules<'_>,
        is_taken: impl Fn(&str) -> bool,
    ) -> Self {
        let Owner { script, role, new_path, is_in_module_package } = *owner;
        let extension = paths::extension_of(new_path).trim_end_matches('x');
        let is_typed = extension.ends_with("ts");
        let is_module_syntax = |kind| matches!(kind, "import_statement" | "export_statement");
        let is_native_module =
            extension.starts_with('m') || (is_in_module_package && !extension.starts_with('c'));
        let is_common_js = !is_typed
            && !is_native_module
            && !children(script.root()).any(|statement| is_module_syntax(statement.kind()));
        let names_typescript = script
            .imports(modules)
            .iter()
            .any(|import| import.ending == Ending::Whole && import.file.ends_with("ts"));
        let ending = if names_typescript {
            Ending::Whole
        } else if is_native_module || extension.len() > 2 {
            Ending::Compiled
        } else {
            Ending::Omitted
        };

        let subject = subject_of(paths::name_of(new_path));
        let kind = match role {
            Role::Spec => "-spec",
            Role::Steps => "-steps",
            _ => "",
        };
        let inner = paths::within(paths::folder_of(new_path), role.folder()).unwrap_or_default();
        let path = |stem: &str| {
            paths::join(
                &paths::join(Role::Locators.folder(), inner),
                &format!("{stem}.locators.{extension}"),
            )
        };
        let stem = names::unused(&format!("{subject}{kind}"), |stem| is_taken(&path(stem)));
        let export = names::camel(&subject) + "Locators";
        let export = names::unused(&export, |name| script.text().contains(name));
        Self { path: path(&stem), export, is_typed, is_common_js, ending }
    }

    pub fn content(&self, entries: &[Entry]) -> String {
        let export = &self.export;
        let object = object_literal(entries);
        let ending = if self.ending == Ending::Whole { Ending::Compiled } else { self.ending };
        let entry_type = ending.specifier(paths::folder_of(&self.path), ENTRY_TYPE);
        match (self.is_typed, self.is_common_js) {
            (true, _) => typed_locators(&entry_type, export, entries),
            (_, true) => {
                format!("const {export} = {object};\n\nmodule.exports = {{ {export} }};\n")
            }
            _ => format!("export const {export} = {object};\n"),
        }
    }

    /// Imports this file after the imports with which the script starts.
    pub fn import_into(&self, owner: &Owner<'_>, edits: &mut Edits) {
        let Owner { script, new_path, .. } = *owner;
        let model = script.specifiers().first().copied().unwrap_or(script.root());
        let from = script
            .literal_like(model, &self.ending.specifier(paths::folder_of(new_path), &self.path));
        let line = if self.is_common_js {
            format!("const {{ {} }} = require({from});", self.export)
        } else {
            format!("import {{ {} }} from {from};", self.export)
        };

        let is_preamble = |statement: &tree_sitter::Node<'_>| {
            let value =
                children(*statement).next_back().and_then(|last| script.code.field(last, "value"));
            matches!(statement.kind(), "import_statement" | "hash_bang_line")
                || script.of(*statement).starts_with(['"', '\''])
                || value.is_some_and(|value| value.starts_with("require("))
        };
        let end = script.line_end();
        match children(script.root()).take_while(is_preamble).last() {
            Some(last) => edits.insert(last.end_byte(), format!("{end}{line}")),
            None => {
                // `// @ts-check` counts only above all code, but a comment for a class stays with it.
                let directives = script
                    .text()
                    .split_inclusive('\n')
                    .take_while(|text| text.starts_with("// @ts-") || text.starts_with("///"));
                edits.insert(directives.map(str::len).sum(), format!("{line}{end}{end}"));
            }
        }
    }
}
