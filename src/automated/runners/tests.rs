use super::plan::{Dialect, Planning};
use super::reader::Reader;
use super::*;
use crate::automated::results::Counts;
use crate::base::error::Code;
use crate::base::workspace::testing::workspace;

fn detected(files: &[(&str, &str)]) -> Vec<String> {
    let (_dir, ws) = workspace(files);
    let wanted = Defaults::of(ws.project()).unwrap().runner;
    let runners = detect(ws.project(), ws.project().root(), wanted).unwrap();
    runners.iter().map(|runner| runner.framework.name().replace("nextest", "cargo")).collect()
}

#[test]
fn runners_are_detected_in_the_documented_order() {
    let all = [
        ("Makefile", "\u{feff}build test: deps\r\n\ttrue\r\n"),
        ("package.json", "\u{feff}{\"scripts\": {\"test\": \"tsc && NODE_ENV=x jest\"}}"),
        ("pytest.ini", ""),
        ("go.mod", ""),
        ("Cargo.toml", ""),
    ];
    assert_eq!(detected(&all), ["make", "jest", "pytest", "go", "cargo"]);
    let not_tests = [
        ("Makefile", "test := 1\nunit-test:\n\ttest: x\n.PHONY: test"),
        ("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#),
        ("tools/test_release.py", ""),
        ("Cargo.toml", ""),
    ];
    assert_eq!(detected(&not_tests), ["cargo"]);
    for (package, name) in [
        (r#"{"devDependencies": {"vitest": "4"}}"#, "vitest"),
        (r#"{"scripts": {"test": "npx playwright test"}}"#, "playwright"),
        (r#"{"scripts": {"test": "node --test test/"}}"#, "node"),
        (r#"{"scripts": {"test": "node run.js"}, "devDependencies": {"jest": "30"}}"#, "npm"),
    ] {
        assert_eq!(detected(&[("package.json", package)]), [name]);
    }
}

#[test]
fn our_settings_come_before_those_of_devtools() {
    let theirs = r#"{"tools": {"test": {"defaultRunner": "go", "coverage": true, "timeout": 1500}}, "x": 1}"#;
    let files = [(".mcp-devtools.json", theirs), ("pytest.ini", "")];
    assert_eq!(detected(&files), ["go"]);
    let (_dir, ws) =
        workspace(&[files[0], ("testdeck.toml", "tests = {coverage = false, command = ['x']}")]);
    let Defaults { runner, coverage, timeout, .. } = Defaults::of(ws.project()).unwrap();
    assert_eq!((runner, coverage, timeout.as_millis()), (Some(Framework::Command), false, 1500));
}

#[test]
fn no_pattern_or_file_name_can_become_an_option() {
    let (_dir, ws) = workspace(&[
        ("--evil/a.test.js", ""),
        ("testdeck.toml", "tests.command = ['x', '{pattern}', '{paths}']"),
    ]);
    let options = &Options { pattern: Some("--evil".into()), ..Options::default() };
    let slice = &Slice { paths: vec!["--evil".into()], ..Slice::default() };
    for &framework in <Framework as crate::base::names::Named>::VALUES {
        let runner = &detect(ws.project(), ws.project().root(), Some(framework)).unwrap()[0];
        let scratch = tempfile::tempdir().unwrap();
        let scratch = scratch.path();
        match (Planning { runner, options, slice, is_listing: false, scratch, env: &[] }).plan() {
            Ok(plan) => {
                let args = &plan.steps[0].command.args;
                let as_option = args.iter().position(|arg| arg.starts_with("--evil"));
                assert!(as_option.is_none_or(|at| args[at - 1] == "--"), "{args:?}");
                let told = args.join(" ") + &files::text_of(&scratch.join("plan.json"));
                assert!(told.contains("--evil"), "{told}");
            }
            Err(error) => {
                assert_eq!((framework.can_list(), error.code), (false, Code::InvalidParams))
            }
        }
    }
}

fn first_runner(files: &[(&str, &str)]) -> Runner {
    let (_dir, ws) = workspace(files);
    detect(ws.project(), ws.project().root(), None).unwrap().remove(0)
}

#[test]
fn a_script_is_divided_only_if_it_just_starts_one_runner() {
    use detect::Work::{OneRunner, OneRunnerAndMore, SeveralRunners};
    for (test, name, work) in [
        ("cross-env TZ=UTC NODE_OPTIONS='--a --b' jest --ci", "jest", OneRunner),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest", OneRunner),
        ("npm run -s test:unit -- --bail", "mocha", OneRunner),
        ("yarn vitest run", "vitest", OneRunner),
        ("tsx --test src/*.ts", "node", OneRunner),
        ("eslint . && vitest run", "vitest", OneRunnerAndMore),
        ("c8 --100 node --test", "node", OneRunnerAndMore),
        ("npm run built", "jest", OneRunnerAndMore),
        ("jest | tee log", "jest", OneRunnerAndMore),
        ("run-s test:*", "mocha", SeveralRunners),
        ("jest && TZ=UTC jest", "jest", SeveralRunners),
        ("turbo run test && jest", "npm", SeveralRunners),
        ("node scripts/jest.js", "npm", SeveralRunners),
        ("npm test", "npm", SeveralRunners),
    ] {
        let package = serde_json::json!({"scripts": {
            "test": test, "test:unit": "mocha", "test:web": "playwright test",
            "prebuilt": "tsc", "built": "jest", "//": ["a comment"],
        }});
        let runner = first_runner(&[("package.json", &package.to_string())]);
        assert_eq!((runner.framework.name(), runner.work), (name, work), "{test}");
    }
}

#[test]
fn a_workspace_without_a_script_runs_those_of_its_packages() {
    let tested = r#"{"scripts": {"test": "jest"}}"#;
    let packages = [
        ("packages/a/package.json", tested),
        ("packages/old/package.json", tested),
        ("packages/docs/package.json", "{}"),
    ];
    for root in [
        ("package.json", r#"{"workspaces": ["packages/*", "!packages/old"]}"#),
        ("package.json", r#"{"workspaces": {"packages": ["./packages/a/"]}}"#),
        ("pnpm-workspace.yaml", "\u{feff}packages:\r\n  - 'packages/**'\r\n  - '!**/old'\r\n"),
    ] {
        let runner = first_runner(&[&packages[..], &[root]].concat());
        let members = runner.members.iter().map(|member| files::relative(runner.dir(), member));
        assert_eq!(Vec::from_iter(members), ["packages/a"], "{root:?}");
    }
}

#[test]
fn the_modules_of_a_go_workspace_are_read() {
    let work = "go 1.22\r\nuse ./a // first\r\nuse (\r\n\t\"./b c\"\r\n\t../out\r\n\t.\r\n)\r\nreplace x => ./y\r\n";
    let runner = first_runner(&[("go.work", work)]);
    let members = runner.members.iter().map(|member| files::relative(runner.dir(), member));
    assert_eq!(Vec::from_iter(members), ["a", "b c", ""]);
}

#[test]
fn named_paths_exist_stay_inside_and_do_not_overlap() {
    let (_dir, ws) = workspace(&[("t/a.py", ""), ("t/b.py", ""), ("u/c.py", "")]);
    let resolve = |named: &[&str]| {
        files::resolve(
            ws.project(),
            ws.project().root(),
            &Vec::from_iter(named.iter().map(|name| name.to_string())),
        )
    };
    assert_eq!(resolve(&["**/*.py", "./t/", "u/c.py"]).unwrap(), ["u/c.py", "t"]);
    assert_eq!(resolve(&["t/a.py::test_x[1]"]).unwrap(), ["t/a.py::test_x[1]"]);
    assert_eq!(resolve(&["t/*.js"]).unwrap_err().code, Code::FileNotFound);
    assert_eq!(resolve(&["../*"]).unwrap_err().code, Code::NotAllowed);
}

fn heard(dialect: Dialect, output: &str) -> reader::Heard {
    let nowhere = std::path::Path::new("/nonexistent");
    let mut reader = Reader::new(dialect, nowhere, nowhere);
    reader.output(output);
    reader.finish()
}

#[test]
fn the_harness_is_not_misled_by_what_tests_print() {
    let tests = heard(
        Dialect::Libtest,
        "     Running tests/pay.rs (target/debug/deps/pay-1f)\nrunning 3 tests\ntest a ... noise\nok\n\
         test b - should panic ... FAILED\ntest c ... ignored, later\n\nfailures:\n\n---- b stdout ----\n\
         test fake ... ok\nthread 'b' (7) panicked at tests/pay.rs:9:5:\nno money\nnote: run with X\n\n\
         failures:\n    b\n\ntest result: FAILED. 1 passed; 1 failed\n",
    )
    .tests;
    let verdicts = Vec::from_iter(tests.iter().map(|test| (test.full_name(), test.verdict())));
    assert_eq!(
        verdicts,
        [("pay::a".into(), "passed"), ("pay::b".into(), "failed"), ("pay::c".into(), "skipped")]
    );
    assert_eq!(tests[1].last.message.as_deref(), Some("no money"));
    assert_eq!(tests[1].last.location.as_ref().unwrap().to_string(), "tests/pay.rs:9");
}

#[test]
fn closing_lines_give_totals_and_stray_words_give_none() {
    for output in [
        "Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 skipped, 2 passed, 4 total\n",
        " Test Files  1 failed (1)\n      Tests  1 failed | 2 passed | 1 skipped (4)\n",
        " 2 pass\n 1 skip\n 1 fail\n 3 expect() calls\n",
        "  2 passing (4ms)\n  1 pending\n  1 failing\n",
        "Ran 4 tests in 0.1s\n\nFAILED (failures=1, skipped=1)\n",
        "==== 1 failed, 2 passed, 1 skipped in 0.03s ====\n",
    ] {
        let expected = Counts { total: 4, passed: 2, failed: 1, skipped: 1, flaky: 0 };
        assert_eq!(heard(Dialect::Unknown, output).summary, Some(expected), "{output}");
    }
    let stray = heard(
        Dialect::Unknown,
        "ok\nok  \texample.com/p\t0.1s\n3 passed the gate\n--- FAIL: TestA (0.1s)\n",
    );
    assert_eq!((stray.tests, stray.summary), (vec![], None));
}
