//! Tests of migrating small projects.

use std::fs;

use super::*;
use crate::base::error::Code;

const SPEC: &str = "import { test } from '@playwright/test';\ntest('a', async () => {});\n";
const STEPS: &str = "const { Given } = require('@cucumber/cucumber');\nGiven('a', () => {});\n";
const HOOKS: &str = "const { Before } = require('@cucumber/cucumber');\nBefore(() => {});\n";
const PAGE: &str =
    "import { Page } from '@playwright/test';\nexport class A { constructor(page: Page) {} }\n";

struct Trial {
    folder: tempfile::TempDir,
    options: Options,
}

impl Trial {
    fn of(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("old");
        let helix = folder.path().join("new");
        let trial = Self { folder, options: Options { source, helix, ..Options::default() } };
        files.iter().for_each(|(path, text)| trial.write(&format!("old/{path}"), text));
        trial
    }

    fn with_features(files: &[(&str, &str)]) -> Self {
        let usual = [
            ("features/a.feature", "Feature: a"),
            ("features/wip/b.feature", "Feature: b"),
            ("features/steps/a.js", STEPS),
            ("features/support/hooks.js", HOOKS),
        ];
        Self::of(&[&usual[..], files].concat())
    }

    fn write(&self, path: &str, text: &str) {
        crate::base::project::files::write_atomically(&self.folder.path().join(path), text)
            .unwrap();
    }

    fn run(&self) -> Report {
        migrate(&self.options, None).unwrap()
    }

    #[track_caller]
    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.options.helix.join(path)).unwrap()
    }

    #[track_caller]
    fn expect(&self, path: &str, parts: &[&str]) {
        let text = self.read(path);
        parts.iter().for_each(|part| assert!(text.contains(part), "no {part} in\n{text}"));
    }
}

fn new_paths(report: &Report) -> Vec<&str> {
    let moved = report
        .files
        .iter()
        .filter(|file| file.source.as_ref().is_some_and(|old| *old != file.path));
    moved.map(|file| file.path.as_str()).collect()
}

fn places_left(report: &Report) -> Vec<String> {
    report.left_alone.iter().map(notes::Note::place).collect()
}

#[test]
fn clashing_names_are_reported_and_no_file_is_lost() {
    let pages = ["po/a/Login.ts", "po/b/login.page.ts", "po/b/LoginPage.ts", "po/Home.ts"];
    let mut trial = Trial::of(&pages.map(|path| (path, PAGE)));
    let report = trial.run();
    assert_eq!(new_paths(&report).len(), pages.len());
    assert_eq!(
        report.clashes[0].sources,
        ["po/a/Login.ts", "po/b/LoginPage.ts", "po/b/login.page.ts"]
    );
    assert_eq!(
        report.clashes[0].written_as[..2],
        ["src/pages/a/login.page.ts", "src/pages/b/login.page.ts"]
    );

    trial = Trial::of(&[("po/shop/Cart.ts", PAGE), ("po/Home.ts", PAGE)]);
    trial.options.preserves_tree = true;
    assert_eq!(new_paths(&trial.run()), ["src/pages/home.page.ts", "src/pages/shop/cart.page.ts"]);
}

#[test]
fn imports_keep_their_manner_and_their_meaning() {
    let spec = "import { test } from '@playwright/test';\nimport a from '../po/A.js';\n\
                import b from \"../po\";\nimport c from '~/lib/c';\nimport d from 'po/A';\n\
                import e from '../../shared/e';\nconst f = await import(`./${name}`);\n\
                const g = new URL('../data/', import.meta.url), h = join(__dirname, '..', 'data', x);\n";
    let settings = r#"{"compilerOptions": {"baseUrl": ".", "paths": {"~/*": ["./*"]},}}"#;
    let trial = Trial::of(&[
        ("t/a.spec.ts", spec),
        ("po/A.ts", PAGE),
        ("po/index.ts", "export * from './A';"),
        ("lib/c.ts", ""),
        ("tsconfig.json", settings),
    ]);
    assert_eq!(places_left(&trial.run()), ["t/a.spec.ts:7"]);
    trial.expect(
        "src/test/specs/a.spec.ts",
        &[
            "a from '../../pages/a.page.js'",
            "b from \"../../../po\"",
            "c from '~/lib/c'",
            "d from '../../pages/a.page'",
            "e from '../../../../shared/e'",
            "URL('../../../data/', ",
            "join(__dirname, '../../../data', x)",
        ],
    );
    trial.expect("po/index.ts", &["'../src/pages/a.page'"]);
}

#[test]
fn locators_are_hoisted_once_and_the_rest_is_listed() {
    let page = "import { Page } from '@playwright/test';\r\nexport class A {\r\n\
                constructor(page: Page) { this.payButton = page.locator('#pay').first(); }\r\n\
                go() { page.getByRole('link', { name: \"It's `on`\" }); page.getByTestId('x'); }\r\n\
                again() { page.getByTestId('x'); row.getByTestId('x'); other.getByText('y'); }\r\n\
                getByText(n) { page.locator(`#${n}`); keyboard.type('a', 1); page.getByLabel('a\\nb'); }\r\n}\r\n";
    let trial = Trial::of(&[("A.ts", &format!("\u{feff}{page}"))]);
    let report = trial.run();
    assert_eq!((report.locators_hoisted, places_left(&report)), (4, vec!["A.ts:6".to_owned(); 2]));
    trial.expect(
        "src/pages/a.page.ts",
        &[
            "test';\r\nimport { aLocators } from '../locators/a.locators';\r\n",
            "this.payButton = page.locator(aLocators.payButton.selector);",
            "page.locator(aLocators.x.selector); row.locator(aLocators.x2.selector); other.getByText('y')",
        ],
    );
    trial.expect(
        "src/locators/a.locators.ts",
        &["'#pay >> nth=0'", "intent: 'pay button'", "'[data-testid=\"x\"]'", "stability: 100"],
    );
}

#[test]
fn projects_that_select_by_folder_keep_their_specs_apart() {
    let config = "export default { projects: [{ testDir: './t/api' }, { testDir: join(__dirname, 't/ui') }], testDir: 't' };";
    let files = [("t/api/a.spec.ts", SPEC), ("t/ui/b.spec.ts", SPEC), ("other/c.spec.ts", SPEC)];
    let trial = Trial::of(&[&files[..], &[("playwright.config.ts", config)]].concat());
    assert_eq!(
        new_paths(&trial.run()),
        ["src/test/specs/api/a.spec.ts", "src/test/specs/ui/b.spec.ts"]
    );
    trial.expect(
        "playwright.config.ts",
        &["'./src/test/specs/api'", "'./src/test/specs/ui'", "'./src/test/specs' }"],
    );

    let config = "export default { testDir: 't', testIgnore: 't/api/**' };";
    let trial = Trial::of(&[&files[..], &[("playwright.config.ts", config)]].concat());
    assert_eq!(new_paths(&trial.run())[0], "src/test/specs/t/api/a.spec.ts");
    trial.expect("playwright.config.ts", &["'./src/test/specs/t'"]);

    for config in
        ["export default { testDir: process.env.DIR }", "export default { snapshotDir: 's' }"]
    {
        let report = Trial::of(&[&files[..], &[("playwright.config.ts", config)]].concat()).run();
        assert_eq!((new_paths(&report).len(), report.left_alone.len()), (0, 3), "{config}");
    }
}

#[test]
fn no_spec_stays_behind_or_changes_its_project() {
    let config =
        r"export default { testDir: 't', projects: [{ testMatch: /.*api.*\.spec\.ts/ }] };";
    let trial = Trial::of(&[
        ("playwright.config.ts", config),
        ("package.json", r#"{"scripts": {"test": "playwright test --headed t/ap --project api"}}"#),
        ("t/api/a.spec.ts", "import { test } from '@shop/fixtures';"),
        (
            "t/auth.setup.ts",
            "import { test as setup } from '@playwright/test';\nfor (x of y) setup(`${x}`, () => {});",
        ),
    ]);
    assert_eq!(
        new_paths(&trial.run()),
        ["src/test/specs/t/api/a.spec.ts", "src/test/specs/t/auth.setup.ts"]
    );

    let package = r#"{"scripts": {"test": "playwright test --headed smoke --project smoke"}}"#;
    let trial =
        Trial::of(&[("package.json", package), ("t/smoke/a.spec.ts", SPEC), ("t/b.spec.ts", SPEC)]);
    trial.run();
    trial.expect("package.json", &["--headed src/test/specs/a.spec.ts --project smoke"]);
}

#[test]
fn order_tags_and_baselines_that_hang_on_folders_are_kept() {
    let trial = Trial::with_features(&[
        ("features/@admin/c.feature", "Feature: c"),
        ("features/support/session/auth.js", HOOKS),
        ("features/support/reporter.js", "const { Formatter } = require('@cucumber/cucumber');"),
        ("shots/features/a.feature/home.png", ""),
    ]);
    let report = trial.run();
    for path in [
        "src/test/features/@admin/c.feature",
        "src/test/support/session/auth.js",
        "shots/src/test/features/a.feature/home.png",
    ] {
        assert!(new_paths(&report).contains(&path), "{:?}", new_paths(&report));
    }
    trial.expect("features/support/reporter.js", &["Formatter"]);
}

#[test]
fn a_test_id_that_differs_between_projects_is_not_hoisted() {
    let config = "export default { projects: [{}, { use: { testIdAttribute: 'data-qa' } }] };";
    let spec = format!("{SPEC}page.getByTestId('a');");
    let report = Trial::of(&[("playwright.config.ts", config), ("a.spec.ts", &spec)]).run();
    assert_eq!(
        (report.locators_hoisted, places_left(&report)),
        (0, vec!["a.spec.ts:3".to_owned()])
    );
}

#[test]
fn each_kind_of_cucumber_profile_finds_the_same_files() {
    let features = "src/test/features/**/*.feature";
    let steps = "src/test/steps/**/*.js";
    for (name, config, expected) in [
        (
            "cucumber.js",
            "module.exports = { default: '--tags @a' };",
            format!("@a \"{features}\" --import \"{steps}\""),
        ),
        (
            "cucumber.js",
            "module.exports = { ci: {} };",
            format!("\"default\": {{ \"paths\": [\"{features}\"]"),
        ),
        (
            "cucumber.cjs",
            "const all = ['features/*.feature', '--require features/**/*.js'].join(' ');\nmodule.exports = { default: all };",
            format!(
                "['src/test/features/a.feature', '--require \"{steps}\" --require \"src/test/support/**/*.js\"'].join(' ');"
            ),
        ),
        (
            "cucumber.mjs",
            "export default { paths: ['features'], require: ['./features/@(steps|support)/*.js'] };",
            format!(
                "{{ paths: ['src/test/features', 'src/test/steps', 'src/test/support'], require: ['./{steps}', "
            ),
        ),
        (
            "cucumber.json",
            r#"{"default": {"paths": ["features/a.feature:3"]}}"#,
            "[\"src/test/features/a.feature:3\"]".into(),
        ),
        ("cucumber.yml", "default:\r\n  require:\r\n    - features/steps/*.js\r\n", steps.into()),
    ] {
        let trial = Trial::with_features(&[(name, config)]);
        trial.run();
        trial.expect(name, &[&expected]);
    }
}

#[test]
fn scripts_select_the_same_tests_and_keep_their_other_words() {
    let package = r#"{"scripts": {"all": "cucumber-js -p features", "wip": "npm run features && cucumber-js features/wip/*.feature"}}"#;
    let trial = Trial::with_features(&[
        ("package.json", package),
        ("ci.yml", "- run: npx cucumber-js features/a.feature"),
    ]);
    assert_eq!(places_left(&trial.run()), ["ci.yml:1", "package.json"]);
    trial.expect(
        "package.json",
        &[
            r#""cucumber-js \"src/test/features/**/*.feature\" -p features""#,
            "npm run features && cucumber-js src/test/features/b.feature",
        ],
    );
    // Cucumber would run a profile's paths as well as a command's.
    assert!(!trial.read("cucumber.json").contains("paths"));
}

#[test]
fn each_watched_folder_gets_its_own_flag_and_an_unknown_flag_is_reported() {
    let scripts = r#"{"scripts": {"a": "nodemon -w ./features -x cucumber-js",
        "b": "nodemon --watch features", "c": "lint --in ./features"}}"#;
    let trial = Trial::with_features(&[("package.json", scripts)]);
    let report = trial.run();
    trial.expect("package.json", &["-w ./src/test/features -w ./src/test/steps"]);
    trial.expect("package.json", &["--watch src/test/features --watch src/test/steps"]);
    let doubts = report.left_alone.iter().filter(|note| note.why.contains("several paths"));
    assert_eq!(Vec::from_iter(doubts.map(|note| note.why.contains("`--in`"))), [true]);
}

#[test]
fn conflicts_follow_the_option_and_only_untouched_leftovers_are_removed() {
    let mut trial = Trial::of(&[("A.ts", PAGE), ("B.ts", PAGE), ("C.ts", PAGE)]);
    trial.run();
    assert!(trial.run().files.iter().all(|file| file.action == Action::Unchanged));
    ["a", "c", "own"]
        .iter()
        .for_each(|name| trial.write(&format!("new/src/pages/{name}.page.ts"), "mine"));
    ["B.ts", "C.ts"]
        .iter()
        .for_each(|name| fs::remove_file(trial.options.source.join(name)).unwrap());
    assert_eq!(migrate(&trial.options, None).unwrap_err().code, Code::ConfirmationRequired);
    migrate(&trial.options, Some(&mut |_| Ok(false))).unwrap();
    trial.options.conflict = Conflict::Skip;
    trial.run();
    assert_eq!(
        ["a", "b"].map(|name| trial.read(&format!("src/pages/{name}.page.ts"))),
        ["mine", PAGE]
    );
    trial.options.conflict = Conflict::Overwrite;
    trial.run();
    assert_eq!(
        ["a", "c", "own"].map(|name| trial.read(&format!("src/pages/{name}.page.ts"))),
        [PAGE, "mine", "mine"]
    );
    assert!(!trial.options.helix.join("src/pages/b.page.ts").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs symbolic links, which Wine cannot make")]
fn nothing_is_written_in_the_source_or_through_a_link() {
    let mut trial = Trial::of(&[("a.spec.ts", SPEC)]);
    trial.write("new/keep", "");
    crate::base::platform::testing::symlink("../old", trial.options.helix.join("src")).unwrap();
    assert!(migrate(&trial.options, None).is_err());
    trial.options.helix = trial.options.source.join("inside");
    assert_eq!(migrate(&trial.options, None).unwrap_err().code, Code::InvalidParams);
    assert_eq!(trial.options.source.read_dir().unwrap().count(), 1);
}

#[test]
fn a_folder_without_tests_or_past_the_limit_is_refused() {
    let trial = Trial::of(&[("a.test.js", "test('jest', () => {});")]);
    assert_eq!(migrate(&trial.options, None).unwrap_err().code, Code::NoTestFiles);
    fs::File::create(trial.options.source.join("video"))
        .unwrap()
        .set_len(survey::MAX_BYTES + 1)
        .unwrap();
    assert_eq!(migrate(&trial.options, None).unwrap_err().code, Code::LimitExceeded);
}

#[test]
fn visual_checks_come_unasked_where_the_source_has_some() {
    assert!(!Trial::with_features(&[]).run().vrt);
    assert!(Trial::with_features(&[(".env.local", "VRT_MODE=test")]).run().vrt);
    let trial = Trial::with_features(&[("package.json", r#"{"scripts": {"vrt:test": "own"}}"#)]);
    trial.run();
    trial.expect("package.json", &["\"vrt:test\": \"own\"", "vrt:baseline", "pngjs"]);
    trial.expect(
        "src/utils/vrtReport.js",
        &["function figure(caption, file) {", "module.exports = { vrtReport };"],
    );
}
