//! Which test files the imports of each language lead to.

use std::process::Command;

use super::{Changes, analyse};
use crate::base::workspace::testing;

/// Checks each changed file against the test files that it must lead to, separated by spaces.
fn check(files: &[(&str, &str)], expectations: &[(&str, &str)]) {
    let (_dir, ws) = testing::workspace(files);
    let git = Command::new("git").args(["init", "-q"]).current_dir(ws.project().root()).status();
    assert!(git.unwrap().success());
    for (changed, expected) in expectations {
        let impact = analyse(&ws, &Changes::Files(vec![(*changed).into()]), None).unwrap();
        let mut tests = Vec::from_iter(impact.tests.iter().map(|test| test.id.as_str()));
        tests.sort_unstable();
        assert_eq!(tests.join(" "), *expected, "{changed}: {:#?}", impact.tests);
    }
}

#[test]
#[ignore = "needs git"]
fn python_is_followed_through_packages_fixtures_strings_and_data() {
    let files = [
        ("pytest.ini", "[pytest]\nnorecursedirs = .git t/typing"),
        ("t/typing/test_types.py", "import shop.cart"),
        ("README.md", ""),
        ("src/shop/__init__.py", ""),
        ("src/shop/tax.py", "RATES = open('rates.json')"),
        ("src/shop/rates.json", "{}"),
        ("src/shop/cart.py", "def total():\n  from . import tax"),
        ("src/shop/mail/send.py", "from ..users import name"),
        ("src/shop/users.py", "name = 1"),
        ("src/shop/db.py", "x = 1"),
        ("src/shop/unused.py", "x = 1"),
        ("t/test_cart.py", "from shop.cart import total"),
        ("t/test_mail.py", "patch('shop.mail.send.deliver')"),
        ("t/db/conftest.py", "import shop.db as db"),
        ("t/db/test_db.py", ""),
    ];
    let all = "t/db/test_db.py t/test_cart.py t/test_mail.py";
    check(
        &files,
        &[
            ("src/shop/tax.py", "t/test_cart.py"),
            ("src/shop/rates.json", "t/test_cart.py"),
            ("src/shop/users.py", "t/test_mail.py"),
            ("src/shop/db.py", "t/db/test_db.py"),
            ("t/db/conftest.py", "t/db/test_db.py"),
            ("t/test_cart.py", "t/test_cart.py"),
            ("src/shop/__init__.py", all),
            ("uv.lock", all),
            ("src/shop/fast.c", all),
            ("src/shop/unused.py", ""),
            ("README.md", ""),
        ],
    );
}

#[test]
#[ignore = "needs git"]
fn a_test_whose_imports_show_nothing_is_chosen_for_any_code() {
    let files = [
        ("pytest.ini", ""),
        ("a.py", "x = 1"),
        ("b.py", "x = 1"),
        ("plugins.py", "def load(name):\n  return importlib.import_module(name)"),
        ("test_a.py", "import a"),
        ("test_api.py", "import requests"),
        ("test_cli.py", "import subprocess, a"),
        ("test_plugins.py", "import plugins"),
    ];
    check(&files, &[("b.py", "test_api.py test_cli.py test_plugins.py"), ("NOTES.md", "")]);
}

#[test]
#[ignore = "needs git"]
fn scripts_are_followed_by_name_through_indexes_aliases_and_workspaces() {
    let package = r#"{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"},
                      "jest": {"setupFiles": ["<rootDir>/setup.js"]}}"#;
    let files = [
        ("package.json", package),
        ("tsconfig.json", r#"{"compilerOptions": {"paths": {"@/*": ["src/*"]}}} // ours"#),
        ("setup.js", "run()"),
        ("src/index.ts", "export { default as add } from './add.js';\nexport * from './more';"),
        ("src/add.ts", "export default 1"),
        ("src/more/index.ts", "export { cut, fold } from './cut';"),
        ("src/more/cut.ts", "import 'money'; export const cut = 1, fold = 2"),
        ("packages/money/package.json", r#"{"name": "money"}"#),
        ("packages/money/src/round.ts", "export const a = 1"),
        ("test/helper.js", "exports.eq = 1"),
        ("test/add.js", "var R = require('../src'); require('./helper'); it('a', () => R.add)"),
        ("test/all.js", "var R = require('../src'); it('a', () => Object.keys(R))"),
        ("test/cut.test.ts", "import { cut as snip } from '@/index'; import fs from 'fs'"),
    ];
    let all = "test/add.js test/all.js test/cut.test.ts";
    check(
        &files,
        &[
            ("src/add.ts", "test/add.js test/all.js"),
            ("src/more/cut.ts", "test/all.js test/cut.test.ts"),
            ("packages/money/src/round.ts", "test/all.js test/cut.test.ts"),
            ("test/helper.js", "test/add.js"),
            ("src/index.ts", all),
            ("setup.js", all),
            ("test/__mocks__/fs.js", all),
        ],
    );
}

#[test]
#[ignore = "needs git"]
fn an_alias_that_cannot_be_resolved_may_mean_any_file() {
    let files = [
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("src/a.js", "exports.a = 1"),
        ("src/b.js", "exports.b = 1"),
        ("a.test.js", "require('./src/a')"),
        ("b.test.js", "require('./src/a'); require('~/b')"),
    ];
    check(&files, &[("src/b.js", "b.test.js")]);
}

#[test]
#[ignore = "needs git"]
fn mocha_runs_deeper_files_only_if_it_is_told_to() {
    let test = "require('../tax'); require('../../tax'); it('taxes', () => {});";
    let both = "test/deep/tax.js test/tax.js";
    for (script, settings, expected) in [
        ("mocha --require setup", "", "test/tax.js"),
        ("npm run spec", "", "test/tax.js"),
        ("mocha --recursive", "", both),
        ("mocha test/deep test", "", both),
        ("mocha", r#""mocha": {"recursive": true},"#, both),
    ] {
        let package =
            format!(r#"{{{settings} "scripts": {{"test": "{script}", "spec": "mocha"}}}}"#);
        let files = [
            ("package.json", package.as_str()),
            ("tax.js", "module.exports = 1;"),
            ("test/tax.js", test),
            ("test/deep/tax.js", test),
        ];
        check(&files, &[("tax.js", expected)]);
    }
}

#[test]
#[ignore = "needs git"]
fn go_is_followed_by_package() {
    let files = [
        ("go.mod", "module example.com/shop\n"),
        ("tax/tax.go", "package tax\n"),
        ("tax/rates.go", "package tax\n"),
        ("tax/tax_test.go", "package tax\nfunc TestTax(t *testing.T) {}"),
        ("tax/helper_test.go", "package tax\nfunc TestMain(m *testing.M) {}\nfunc rate() {}"),
        ("cart/cart.go", "package cart\nimport (\n t \"example.com/shop/tax\"\n)\n"),
        ("cart/cart_test.go", "package cart\nfunc TestCart(t *testing.T) {}"),
    ];
    check(
        &files,
        &[
            ("tax/rates.go", "cart/cart_test.go tax/tax_test.go"),
            ("tax/tax_test.go", "tax/tax_test.go"),
            ("tax/helper_test.go", "tax/tax_test.go"),
            ("cart/cart.go", "cart/cart_test.go"),
        ],
    );
}

#[test]
#[ignore = "needs git"]
fn java_is_followed_by_the_names_of_classes() {
    let files = [
        ("pom.xml", "<project/>"),
        ("src/main/java/Cart.java", "class Cart { Rate rate; }"),
        ("src/main/java/Tax.java", "class Tax {}\nclass Rate {}"),
        ("src/main/java/User.java", "class User {}"),
        ("src/test/java/CartTest.java", "class CartTest { Cart cart; }"),
        ("src/test/java/UserTest.java", "class UserTest { User user; }"),
    ];
    check(&files, &[("src/main/java/Tax.java", "src/test/java/CartTest.java")]);
}

#[test]
#[ignore = "needs git"]
fn a_java_test_is_any_class_that_its_build_tool_would_run() {
    let classes = [
        ("src/main/java/Tax.java", "class Tax {}"),
        ("src/test/java/TestTax.java", "class TestTax { @Test void a() { new Tax(); } }"),
        ("src/test/java/TaxShould.java", "class TaxShould { @Test void a() { new Tax(); } }"),
        ("src/test/java/TestData.java", "class TestData { Tax tax; }"),
        (
            "src/test/java/BaseTest.java",
            "abstract class BaseTest { @Test void a() { new Tax(); } }",
        ),
        ("src/test/java/OldTestCase.java", "class OldTestCase extends BaseTest {}"),
    ];
    let usual = "src/test/java/OldTestCase.java src/test/java/TestTax.java";
    let all = usual.replace(' ', " src/test/java/TaxShould.java ");
    for (manifest, expected) in [
        (("pom.xml", "<project/>"), usual),
        (("pom.xml", "<project><includes/></project>"), &all),
        (("build.gradle", ""), &all),
    ] {
        check(&[&classes[..], &[manifest]].concat(), &[("src/main/java/Tax.java", expected)]);
    }
}

#[test]
#[ignore = "needs git"]
fn a_java_class_that_is_loaded_by_name_leads_to_the_tests_that_load_classes() {
    let files = [
        ("pom.xml", "<project/>"),
        ("src/main/java/Card.java", "class Card {}"),
        ("src/main/java/Plugins.java", "class Plugins { Object a = loader.loadClass(name); }"),
        ("src/test/java/PluginsTest.java", "class PluginsTest { Plugins all; }"),
    ];
    check(&files, &[("src/main/java/Card.java", "src/test/java/PluginsTest.java")]);
}

#[test]
#[ignore = "needs git"]
fn rust_is_followed_by_crate() {
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = ['tax', 'cart']"),
        ("tax/Cargo.toml", "[package]\nname = 'tax'"),
        ("tax/src/lib.rs", "#[test] fn a() {}"),
        ("tax/src/rates.rs", "fn a() {}"),
        ("cart/Cargo.toml", "[package]\nname = 'cart'\n[dependencies]\ntax.path = '../tax'"),
        ("cart/src/lib.rs", "fn a() {}"),
        ("cart/tests/pay.rs", "mod common; #[test] fn a() {}"),
        ("cart/tests/common/mod.rs", "fn a() {}"),
    ];
    check(
        &files,
        &[
            ("tax/src/rates.rs", "cart/tests/pay.rs tax/src/lib.rs"),
            ("tax/src/lib.rs", "cart/tests/pay.rs tax/src/lib.rs"),
            ("cart/src/lib.rs", "cart/tests/pay.rs"),
            ("cart/tests/common/mod.rs", "cart/tests/pay.rs"),
        ],
    );
}

#[test]
#[ignore = "needs git"]
fn a_runner_that_cannot_pick_files_gets_the_whole_suite() {
    let files = [("testdeck.toml", "tests.command = ['rake']"), ("lib/a.js", "a()")];
    check(&files, &[("lib/a.js", "."), ("README.md", "")]);
}

#[test]
#[ignore = "needs git"]
fn a_document_that_code_embeds_or_lists_leads_to_its_tests() {
    let files = [
        ("go.mod", "module shop"),
        ("a/a.go", "package a\n//go:embed *.md\nvar help string"),
        ("a/a_test.go", "package a\nfunc TestA(t *testing.T) {}"),
        ("a/help.md", ""),
        ("b/b.go", "package b\nvar pages = os.DirFS(\"../pages\")"),
        ("b/b_test.go", "package b\nfunc TestB(t *testing.T) {}"),
        ("pages/home.md", ""),
    ];
    check(&files, &[("a/help.md", "a/a_test.go"), ("pages/home.md", "b/b_test.go")]);
}

#[test]
#[ignore = "needs git"]
fn a_file_that_may_no_longer_load_leads_to_all_users_of_its_index() {
    let (_dir, ws) = testing::workspace(&[
        ("package.json", r#"{"devDependencies": {"vitest": "1"}}"#),
        ("src/index.ts", "export * from './a'\nexport {b} from './b'"),
        ("src/a.ts", "export function a() { return 1 }"),
        ("src/b.ts", "export function b() { return 1 }"),
        ("test/a.test.ts", "import {a} from '../src'"),
    ]);
    let root = ws.project().root();
    for line in ["init -q", "add .", "-c user.name=t -c user.email=t@t commit -qm first"] {
        assert!(
            Command::new("git").args(line.split(' ')).current_dir(root).status().unwrap().success()
        );
    }
    let chosen = || analyse(&ws, &Changes::Since("HEAD".into()), None).unwrap().tests.len();
    for (text, expected) in [
        ("export function b() { return 2 }", 0),
        ("export function renamed() { return 1 }", 1),
        ("export function b() { return (", 1),
    ] {
        std::fs::write(root.join("src/b.ts"), text).unwrap();
        assert_eq!(chosen(), expected, "{text}");
    }
    std::fs::remove_file(root.join("src/b.ts")).unwrap();
    assert_eq!(chosen(), 1);
}
