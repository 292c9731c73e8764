//! Imports and paths in code: afterwards they lead to the same files.

use tree_sitter::Node;

use super::notes::Notes;
use super::placement::Moves;
use super::roles::Role;
use super::script::{Call, Edits, Script};
use crate::services::syntax::modules::Modules;
use crate::services::syntax::paths;
use crate::services::syntax::{self, children};

pub struct References<'a> {
    pub script: &'a Script,
    pub moves: &'a Moves,
    pub edits: &'a mut Edits,
    pub notes: &'a mut Notes,
}

impl References<'_> {
    fn new_folder(&self) -> String {
        paths::folder_of(&self.moves.new_path(&self.script.path)).into()
    }

    fn has_moved(&self) -> bool {
        self.new_folder() != self.script.folder()
    }

    fn replace_string(&mut self, node: Node<'_>, value: &str) {
        self.edits.replace(node.byte_range(), self.script.literal_like(node, value));
    }

    /// A path from the script's old folder as one from its new folder, if that is another.
    fn rebased(&self, path: &str) -> Option<String> {
        let old = paths::join(self.script.folder(), path);
        let new = self.moves.new_path(&old);
        let slash = if path.ends_with('/') { "/" } else { "" };
        (self.has_moved() || new != old).then(|| paths::relative(&self.new_folder(), &new) + slash)
    }

    /// Returns how many imports were changed.
    pub fn fix_imports(&mut self, modules: &Modules<'_>, specifiers: Vec<Node<'_>>) -> usize {
        let script = self.script;
        let folder = self.new_folder();
        let mut count = 0;
        for node in specifiers {
            let Some(old) = script.string(node) else {
                let start = syntax::walk(node).find(|part| part.kind() == "string_fragment");
                let is_in_tests = self.moves.roles.contains_key(&script.path);
                if is_in_tests || start.is_some_and(|start| paths::is_relative(script.of(start))) {
                    self.notes.add_at(script, node, "this import is computed; check its path");
                }
                continue;
            };
            let Some(import) = modules.resolve(&script.path, &old) else { continue };
            let file = self.moves.new_path(&import.file);
            let still_holds = match import.alias_scope {
                Some(scope) => paths::within(&folder, scope).is_some(),
                None => !self.has_moved(),
            };
            let new = import.ending.specifier(&folder, &file);
            if new != old && !(still_holds && file == import.file) {
                self.replace_string(node, &new);
                count += 1;
            }
        }
        count
    }

    /// Fixes the paths that start from the script's own folder, and those that name a moved file
    /// from the root.
    pub fn fix_paths(&mut self) {
        let script = self.script;
        let folder_names = names_of_own_folder(script);
        for node in syntax::walk(script.root()) {
            let is_declared = || {
                node.parent().and_then(|parent| parent.child_by_field_name("name")) == Some(node)
            };
            match node.kind() {
                "identifier" | "member_expression" | "call_expression"
                    if folder_names.contains(&script.of(node)) && !is_declared() =>
                {
                    self.fix_from_folder(node);
                }
                "member_expression"
                    if script.code.field(node, "property") == Some("uri")
                        && self.moves.has_moved(Role::Feature) =>
                {
                    let why = "a feature's `uri` has changed; check what is kept under it";
                    self.notes.add_at(script, node, why);
                }
                "new_expression" => self.fix_url(node),
                "string" => self.fix_from_root(node),
                _ => {}
            }
        }
    }

    fn fix_from_root(&mut self, string: Node<'_>) {
        let script = self.script;
        let path =
            script.string(string).filter(|path| path.contains('/') && !path.starts_with('/'));
        let old = path.map(|path| paths::join("", &path)).unwrap_or_default();
        if let Some(new) = self.moves.paths.get(&old).filter(|new| **new != old)
            && !script.specifiers().contains(&string)
        {
            let start = if script.of(string)[1..].starts_with("./") { "./" } else { "" };
            self.replace_string(string, &format!("{start}{new}"));
        }
    }

    /// Fixes the path in an expression like `new URL('./a.json', import.meta.url)`.
    fn fix_url(&mut self, node: Node<'_>) {
        let script = self.script;
        let Some(call) = script.call(node) else { return };
        let [path, base] = call.arguments[..] else { return };
        if script.of(base) != "import.meta.url" {
            return;
        }
        match script.string(path) {
            Some(old) if old.contains(':') || old.starts_with('/') => {}
            Some(old) => {
                if let Some(new) = self.rebased(&old) {
                    self.replace_string(path, &new);
                }
            }
            None if self.has_moved() => {
                self.notes.add_at(script, path, "this path is computed; check it")
            }
            None => {}
        }
    }

    /// Fixes the path that follows a name for the script's own folder, such as `__dirname`.
    fn fix_from_folder(&mut self, folder: Node<'_>) {
        let script = self.script;
        let Some(parent) = folder.parent() else { return };
        if let Some(call) = parent.parent().and_then(|call| script.call(call))
            && matches!(call.name(), "join" | "resolve")
            && call.arguments.first() == Some(&folder)
        {
            self.fix_joined(folder, &call);
            return;
        }

        let following = match parent.kind() {
            "template_substitution" => parent.next_sibling(),
            "binary_expression" => {
                folder.next_named_sibling().and_then(|right| children(right).next())
            }
            _ => None,
        };
        let is_path =
            |text: &Node<'_>| text.kind() == "string_fragment" && script.of(*text).starts_with('/');
        if let Some(text) = following.filter(is_path) {
            let Some(new) = self.rebased(script.of(text)) else { return };
            self.edits.replace(text.byte_range(), format!("/{}", new.trim_start_matches("./")));
        } else if let Some(way_back) = self.rebased("") {
            let way = script.literal_like(folder, &format!("/{way_back}"));
            self.edits.replace(folder.byte_range(), format!("({} + {way})", script.of(folder)));
            self.notes.add_at(script, folder, "this still means the file's old folder; check it");
        }
    }

    /// Replaces the literals that follow the folder in `path.join(__dirname, …)` with one.
    fn fix_joined(&mut self, folder: Node<'_>, call: &Call<'_>) {
        let mut parts = Vec::new();
        let mut last = folder;
        for &argument in call.arguments.iter().skip(1) {
            let Some(part) = self.script.string(argument) else { break };
            parts.push(part);
            last = argument;
        }
        if let Some(path) = self.rebased(&parts.join("/")) {
            let new = self.script.literal_like(last, &path);
            self.edits.replace(folder.end_byte()..last.end_byte(), format!(", {new}"));
        }
    }
}

/// The expressions that stand for the script's own folder, including its variables for that.
fn names_of_own_folder(script: &Script) -> Vec<&str> {
    let is_own_folder = |value: &str| {
        value.contains("dirname(")
            && (value.contains("import.meta.url") || value.contains("__filename"))
    };
    let mut names = vec!["__dirname", "import.meta.dirname"];
    for declarator in script.nodes("variable_declarator") {
        if script.code.field(declarator, "value").is_some_and(is_own_folder) {
            names.extend(script.code.field(declarator, "name"));
        }
    }
    names
}
