//! What a Python file needs.

use std::collections::HashMap;

use lazy_regex::regex_is_match;
use tree_sitter::Node;

use super::Need;
use crate::analysis::impact::sources::Sources;
use crate::services::syntax::{self, Parsed, paths};

const STARTING_PROGRAMS: [&str; 7] =
    ["subprocess", "multiprocessing", "pexpect", "sh", "playwright", "selenium", "testcontainers"];
const LOADING_BY_NAME: [&str; 8] = [
    "import_module",
    "__import__",
    "spec_from_file_location",
    "iter_modules",
    "walk_packages",
    "entry_points",
    "run_module",
    "run_path",
];

pub struct Python<'a> {
    sources: &'a Sources<'a>,
    /// Any folder may be on Python's path, so `src/shop/cart.py` is also `shop/cart` and `cart`.
    modules: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Python<'a> {
    pub fn of(sources: &'a Sources<'a>) -> Self {
        let mut modules = HashMap::<_, Vec<_>>::new();
        for path in sources.code() {
            let Some(module) = path.strip_suffix(".py") else { continue };
            let module = module.strip_suffix("/__init__").unwrap_or(module);
            let shorter = module.match_indices('/').map(|(at, _)| &module[at + 1..]);
            for name in shorter.chain([module]) {
                modules.entry(name).or_default().push(path);
            }
        }
        Self { sources, modules }
    }

    pub fn needs_of(&self, path: &str) -> Vec<Need> {
        let Some(code) = self.sources.parse(path) else { return vec![Need::AnyCode] };
        let mut needs = self.loaded_before(path);
        let has_plugins = code.text.contains("pytest_plugins");
        for node in syntax::walk(code.tree.root_node()) {
            match node.kind() {
                "import_statement" | "import_from_statement" => {
                    needs.extend(self.imported(path, &code, node));
                }
                // Settings, patches and plugins name modules in strings.
                "string_content" if has_plugins || is_dotted(code.of(node)) => {
                    needs.extend(self.named(path, code.of(node)));
                }
                "call" => needs.extend(self.loaded_by(path, &code, node)),
                "ERROR" => needs.push(Need::AnyCode),
                _ => {}
            }
        }
        needs
    }

    /// Python runs each package above a module first, and pytest each conftest.py above a test.
    fn loaded_before(&self, path: &str) -> Vec<Need> {
        let names: &[&str] = if syntax::is_test_file(path) {
            &["__init__.py", "conftest.py"]
        } else {
            &["__init__.py"]
        };
        let files = paths::folders_above(path)
            .flat_map(|folder| names.iter().map(move |name| paths::join(folder, name)));
        files.filter(|file| self.sources.has(file)).map(Need::File).collect()
    }

    fn imported(&self, path: &str, code: &Parsed, statement: Node<'_>) -> Vec<Need> {
        let from = code.field(statement, "module_name");
        let mut cursor = statement.walk();
        let names = statement.children_by_field_name("name", &mut cursor).map(|name| {
            let name = code.field(name, "name").unwrap_or(code.of(name));
            match from {
                Some(from) if from.ends_with('.') => format!("{from}{name}"),
                Some(from) => format!("{from}.{name}"),
                None => name.to_owned(),
            }
        });
        let modules = Vec::from_iter(names.chain(from.map(String::from)));
        let mut needs = Vec::from_iter(modules.iter().flat_map(|module| self.named(path, module)));

        // A star may stand for any module of a package.
        if syntax::children(statement).any(|child| child.kind() == "wildcard_import") {
            let files = self.files_of(path, from.unwrap_or_default()).into_iter();
            let packages = files.filter_map(|file| Some(file.strip_suffix("/__init__.py")?.into()));
            needs.extend(packages.map(Need::Package));
        }
        let starts_programs = |module: &String| {
            module.split('.').next().is_some_and(|top| STARTING_PROGRAMS.contains(&top))
        };
        if syntax::is_test_file(path) && modules.iter().any(starts_programs) {
            needs.push(Need::AnyProgram);
        }
        needs
    }

    fn loaded_by(&self, path: &str, code: &Parsed, call: Node<'_>) -> Vec<Need> {
        let callee = code.field(call, "function").unwrap_or_default();
        if ["os.system", "os.popen"].contains(&callee) && syntax::is_test_file(path) {
            return vec![Need::AnyProgram];
        }
        let function = callee.rsplit('.').next().unwrap_or(callee);
        let arguments = code.field(call, "arguments").unwrap_or_default();
        let is_import = ["import_module", "__import__", "importorskip"].contains(&function);
        if is_import && regex_is_match!(r#"^\(["']\w[\w.]*["']\)$"#, arguments) {
            return self.named(path, arguments.trim_matches(['(', ')', '"', '\'']));
        }
        Vec::from_iter(LOADING_BY_NAME.contains(&function).then_some(Need::AnyCode))
    }

    /// The end of a dotted name may be a class or a function, so every beginning of it counts.
    fn named(&self, importer: &str, name: &str) -> Vec<Need> {
        let dots = name.len() - name.trim_start_matches('.').len();
        let ends = name.match_indices(['.', ':']).map(|(at, _)| at).filter(|&at| at > dots);
        let beginnings = ends.map(|end| &name[..end]).chain([name]);
        beginnings.flat_map(|module| self.files_of(importer, module)).map(Need::File).collect()
    }

    fn files_of(&self, importer: &str, module: &str) -> Vec<String> {
        let below = module.trim_start_matches('.').replace('.', "/");
        let Some(levels_up) = (module.len() - below.len()).checked_sub(1) else {
            let files = self.modules.get(below.as_str()).into_iter().flatten();
            return files.map(|&file| file.to_owned()).collect();
        };
        let module = paths::join(paths::folder_of(importer), &("../".repeat(levels_up) + &below));
        let files = [format!("{module}.py"), paths::join(&module, "__init__.py")];
        files.into_iter().filter(|file| self.sources.has(file)).collect()
    }
}

fn is_dotted(text: &str) -> bool {
    regex_is_match!(r"^\w+([.:]\w+)+$", text)
}
