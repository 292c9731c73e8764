//! The table: `test` scripts and settings as real projects have them.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::Case;
use crate::support::project::Project;

const PROBE_JS: &str = "const fs = require('node:fs');
module.exports = (name) => {
  const at = (file) => `${process.env.PROJECT}/${file}`;
  if (!process.env.PATH.includes('node_modules/.bin')) throw Error('no programs on the PATH');
  if (fs.existsSync(at('needs')) && process.env.SHOP !== 'open') throw Error('no variable');
  const fails = name === 'b1' && (fs.existsSync(at('failing')) || fs.existsSync(at('flaky')));
  fs.appendFileSync(at('ran.log'), `${name} ${fails ? 'failed' : 'passed'}\\n`);
  if (!fails) return;
  fs.rmSync(at('flaky'), { force: true });
  throw Error('declined');
};
";
/// Each file of tests covers one function, and none the last.
const SHOP_JS: &str = "exports.a = () => {\n  return 1;\n};\nexports.b = () => {\n  return 2;\n};
exports.c = () => {\n  return 3;\n};\n";
const PROBE_PY: &str = "import os, pathlib
def probe(name):
    root = pathlib.Path(os.environ['PROJECT'])
    fails = name == 'b1' and ((root / 'failing').exists() or (root / 'flaky').exists())
    with open(root / 'ran.log', 'a') as log:
        log.write(name + (' failed\\n' if fails else ' passed\\n'))
    if fails:
        (root / 'flaky').unlink(missing_ok=True)
    assert not fails
";
const PROBE_GO: &str = r#"package shop
import ("os"; "testing")
func probe(t *testing.T, name string) {
    root, verdict := os.Getenv("PROJECT"), " passed\n"
    if _, missing := os.Stat(root + "/failing"); name == "b1" && (missing == nil || os.Remove(root + "/flaky") == nil) {
        verdict = " failed\n"
        t.Fail()
    }
    log, _ := os.OpenFile(root + "/ran.log", os.O_APPEND|os.O_WRONLY, 0)
    log.WriteString(name + verdict)
}
"#;

impl Case {
    fn new(bare: &'static str, first_file: &str) -> Self {
        let project = Project::empty();
        project.write("testdeck.toml", "");
        Self { project, bare, options: "", first_file: first_file.into(), is_green: true }
    }

    fn with(self, file: &str, content: impl ToString) -> Self {
        self.project.write(file, content.to_string());
        self
    }

    fn run_by(self, bare: &'static str) -> Self {
        Self { bare, ..self }
    }

    /// All its tests pass, and the command fails for too little coverage.
    fn below_its_threshold(self) -> Self {
        Self { is_green: false, ..self }
    }

    /// A file of tests that the command leaves out.
    fn with_stray(self, file: &str) -> Self {
        self.with(file, "throw Error('this is not to be run')")
    }
}

fn test_file(runner: &str, path: &str, letter: &str) -> String {
    let up = "../".repeat(path.matches('/').count());
    let opening = match runner {
        "vitest" => {
            "import { it } from 'vitest'; import { createRequire } from 'node:module';\n\
                     const require = createRequire(import.meta.url);"
        }
        "node" => "const { it } = require('node:test');",
        "playwright" => "const { test: it } = require('@playwright/test');",
        _ => "",
    };
    let shop = match runner {
        "vitest" => format!("await import('{up}shop.js')"),
        _ => format!("require('{up}shop.js')"),
    };
    format!(
        "{opening}\nconst probe = require('{up}probe.cjs');\nconst shop = {shop};\n\
         it('{letter}1', () => {{ shop.{letter}(); probe('{letter}1'); }});\n\
         it('{letter}2', () => {{ probe('{letter}2'); }});\n"
    )
}

/// `tests` has the runner and the path of each of the two files.
fn package(tests: [(&str, &str); 2], package: Value) -> Case {
    let mut case = Case::new("npm test", tests[0].1)
        .with("package.json", package)
        .with("probe.cjs", PROBE_JS)
        .with("shop.js", SHOP_JS);
    let modules = std::env::var("TESTDECK_TEST_NODE_MODULES").expect("see .ci/run");
    symlink(modules, case.project.root().join("node_modules")).unwrap();
    for ((runner, path), letter) in tests.into_iter().zip(["a", "b"]) {
        case = case.with(path, test_file(runner, path, letter));
    }
    case
}

fn scripts(runner: &str, scripts: Value) -> Case {
    let ending = if runner == "vitest" { "mjs" } else { "js" };
    let [a, b] = ["a", "b"].map(|letter| format!("unit/{letter}.test.{ending}"));
    package([(runner, &a), (runner, &b)], json!({"scripts": scripts}))
}

fn script(runner: &str, test: &str) -> Case {
    scripts(runner, json!({"test": test}))
}

fn workspace(root: Value) -> Case {
    let member = |name, test| json!({"name": name, "version": "1.0.0", "scripts": {"test": test}});
    package([("node", "packages/a/test/a.js"), ("mocha", "packages/b/test/b.js")], root)
        .with("packages/a/package.json", member("a", "node --test"))
        .with("packages/b/package.json", member("b", "mocha"))
}

fn jest_threshold(lines: u8) -> Case {
    let shop = json!({"./shop.js": {"lines": lines}});
    script("jest", "jest --coverage unit")
        .with("jest.config.json", json!({"coverageThreshold": shop}))
}

fn pytest(options: &str) -> Case {
    let mut case = Case::new("pytest", "tests/test_a.py")
        .with("pytest.ini", format!("[pytest]\npythonpath = .\naddopts = {options}\n"))
        .with("probe.py", PROBE_PY)
        .with(
            "shop.py",
            "def a():\n    return 1\ndef b():\n    return 2\ndef c():\n    return 3\n",
        );
    for letter in ["a", "b"] {
        let tests = format!(
            "import shop\nfrom probe import probe\n\
             def test_1():\n    shop.{letter}()\n    probe('{letter}1')\n\
             def test_2():\n    probe('{letter}2')\n"
        );
        case = case.with(&format!("tests/test_{letter}.py"), tests);
    }
    case
}

/// The tests need a program of the environment, which has not been activated, and `PYTHONPATH`.
fn pytest_in_its_environment() -> Case {
    let case = pytest("")
        .run_by("PATH=$PWD/.venv/bin:$PATH PYTHONPATH=lib pytest")
        .with("lib/settings.py", "")
        .with(".venv/bin/.keep", "")
        .with("conftest.py", "import settings, shutil\nassert shutil.which('shop-tool')\n")
        .with("testdeck.toml", "[environments.local]\nPYTHONPATH = 'lib'\n");
    let case = Case { options: "--env local", ..case };
    let path = std::env::var("PATH").unwrap();
    let mut places = std::env::split_paths(&path).map(|folder| folder.join("pytest"));
    let pytest = places.find(|place| place.exists()).unwrap();
    for name in ["pytest", "shop-tool"] {
        symlink(&pytest, case.project.root().join(".venv/bin").join(name)).unwrap();
    }
    case
}

fn go_workspace() -> Case {
    let mut case = Case::new("go test -count=1 ./a/... ./b/...", "a/a_test.go")
        .with("go.work", "go 1.22\n\nuse (\n\t./a\n\t./b\n)\n");
    for letter in ["a", "b"] {
        let test =
            |n| format!("func Test_{letter}{n}(t *testing.T) {{ probe(t, \"{letter}{n}\") }}\n");
        case = case
            .with(&format!("{letter}/go.mod"), format!("module example.com/{letter}\ngo 1.22\n"))
            .with(&format!("{letter}/{letter}_test.go"), [PROBE_GO, &test(1), &test(2)].concat());
    }
    case
}

macro_rules! table {
    ($($name:ident: $case:expr;)*) => {$(
        #[test]
        #[ignore = "needs the runners and package managers that .ci/run installs"]
        fn $name() {
            $case.agrees();
        }
    )*};
}

table! {
    jest_with_a_list_option_last:
        script("jest", "jest --testPathIgnorePatterns e2e").with_stray("e2e/c.test.js");
    jest_with_its_own_node_options:
        script("jest", "cross-env SHOP=open NODE_OPTIONS=--no-warnings jest --testPathPatterns=unit")
            .with("needs", "")
            .with_stray("e2e/c.test.js");
    jest_above_its_threshold: jest_threshold(80);
    jest_below_its_threshold: jest_threshold(100).below_its_threshold();
    vitest_with_an_optional_value_last: script("vitest", "vitest run --silent");
    vitest_below_its_threshold:
        script("vitest", "vitest run --coverage --coverage.thresholds.lines=100").below_its_threshold();
    mocha_after_a_linter:
        script("mocha", "eslint . && mocha unit")
            .with("eslint.config.mjs", "export default [{ rules: { 'max-lines': [2, 20] } }];");
    mocha_through_another_script_with_a_hook:
        scripts("mocha", json!({
            "pretest": "rm -rf built && mkdir built",
            "test": "npm run unit",
            "unit": "ls built && mocha 'unit/*.js' -R tap",
        }));
    mocha_under_c8_below_its_threshold:
        script("mocha", "c8 --check-coverage --lines 100 mocha unit").below_its_threshold();
    mocha_under_yarn:
        script("mocha", "SHOP=open NODE_OPTIONS=--no-warnings mocha --no-deprecation unit")
            .with("needs", "")
            .with("yarn.lock", "")
            .run_by("yarn test");
    node_with_a_glob_after_a_flag:
        script("node", "node --test --experimental-test-coverage unit/*.js").with_stray("test/c.js");
    node_beside_files_of_playwright: script("node", "node --test").with_stray("e2e/shop.spec.js");
    playwright_with_a_project_and_a_filter:
        script("playwright", "playwright test unit --project one")
            .with("playwright.config.js", "module.exports = { projects: [{ name: 'one' }, { name: 'two' }] };")
            .with_stray("e2e/c.test.js");
    two_runners_in_one_script:
        package(
            [("node", "late/a.test.js"), ("mocha", "early/b.test.js")],
            json!({"scripts": {"test": "mocha early && node --test late/*.js"}}),
        );
    pnpm_in_every_package:
        workspace(json!({"scripts": {"test": "pnpm -r --workspace-concurrency=1 test"}}))
            .with("pnpm-workspace.yaml", "packages: ['packages/*']")
            .run_by("pnpm test");
    npm_workspace_without_a_script:
        workspace(json!({"workspaces": ["packages/*"]})).run_by("npm test --workspaces");
    pytest_with_a_folder_in_its_options: pytest("tests");
    pytest_above_its_threshold: pytest("--cov=shop --cov-fail-under=80");
    pytest_below_its_threshold: pytest("--cov=shop --cov-fail-under=100").below_its_threshold();
    pytest_with_its_environment: pytest_in_its_environment();
    go_with_a_workspace: go_workspace();
}
