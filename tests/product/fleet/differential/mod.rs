//! `testdeck test` runs what the project's own command runs, and agrees with it.
//!
//! Each project is run bare and under testdeck in every mode. Its tests write their own verdicts to
//! a file, so what really ran is known without reading any runner's output.

mod projects;

use std::fs;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::project::Project;

/// A project with the files `a` and `b`. Each has two tests, of which `b1` can be made to fail.
struct Case {
    project: Project,
    /// The project's own command.
    bare: &'static str,
    /// For every run of testdeck.
    options: &'static str,
    /// The path of `a`.
    first_file: String,
    /// Whether the bare command passes while all the tests do.
    is_green: bool,
}

#[derive(Debug, PartialEq)]
struct Ran {
    is_green: bool,
    /// `a1 passed`, in order.
    verdicts: Vec<String>,
}

impl Ran {
    fn count(&self, status: &str) -> usize {
        self.verdicts.iter().filter(|verdict| verdict.ends_with(status)).count()
    }
}

impl Case {
    fn run(&self, mut command: Command) -> (Ran, String) {
        let tools = std::env::var("TESTDECK_TEST_NODE_MODULES").expect("see .ci/run");
        let managers = self.project.root().with_file_name("managers");
        if fs::create_dir(&managers).is_ok() {
            for name in ["pnpm", "yarn"] {
                std::os::unix::fs::symlink(format!("{tools}/.bin/{name}"), managers.join(name))
                    .unwrap();
            }
        }
        command.env("PATH", format!("{}:{}", managers.display(), std::env::var("PATH").unwrap()));
        command.env("npm_config_update_notifier", "false").env("PROJECT", self.project.root());

        self.project.write("ran.log", "");
        let output = command.stdin(Stdio::null()).output().unwrap();
        let mut verdicts: Vec<_> = self.project.read("ran.log").lines().map(String::from).collect();
        verdicts.sort();
        let printed = if output.stdout.is_empty() { output.stderr } else { output.stdout };
        (Ran { is_green: output.status.success(), verdicts }, String::from_utf8(printed).unwrap())
    }

    fn bare(&self) -> Ran {
        let mut command = Command::new("sh");
        command.args(["-c", self.bare]).current_dir(self.project.root());
        command.envs(self.project.environment());
        let (ran, printed) = self.run(command);
        assert!(!ran.verdicts.is_empty(), "{printed}");
        ran
    }

    fn testdeck(&self, arguments: &str) -> (Ran, Value) {
        let line = format!("test --json {} {arguments}", self.options);
        let (ran, printed) = self.run(self.project.command(&line));
        (ran, serde_json::from_str(&printed).unwrap_or_else(|_| panic!("{arguments}: {printed}")))
    }

    /// testdeck's counts must be those of the tests that really ran.
    fn counted(&self, arguments: &str) -> Ran {
        let (ran, result) = self.testdeck(arguments);
        for status in ["passed", "failed"] {
            assert_eq!(result[status], ran.count(status), "{arguments}: {ran:?} {result:#}");
        }
        let is_explained = ran.is_green || ran.count("failed") > 0 || !self.is_green;
        assert!(is_explained, "{arguments}: {result:#}");
        ran
    }

    fn agrees(self) {
        let whole = self.bare();
        assert_eq!(whole.is_green, self.is_green, "{whole:?}");
        self.agrees_while_passing(&whole);
        self.agrees_on_a_flaky_test(&whole);
        self.agrees_while_failing();
    }

    fn agrees_while_passing(&self, whole: &Ran) {
        assert_eq!(&self.counted(""), whole);
        assert_eq!(&self.counted("-j 2"), whole, "on two workers");

        let shards = [1, 2].map(|number| self.counted(&format!("--shard {number}/2")));
        assert!(shards.iter().all(|shard| shard.is_green), "{shards:?}");
        let mut together = shards.map(|shard| shard.verdicts).concat();
        together.sort();
        assert_eq!(together, whole.verdicts, "in two shards");
    }

    fn agrees_on_a_flaky_test(&self, whole: &Ran) {
        self.project.write("flaky", "");
        let (ran, result) = self.testdeck("--retries 1");
        assert_eq!(ran.is_green, whole.is_green, "{result:#}");
        assert_eq!(result["passed"], whole.verdicts.len(), "{result:#}");
        assert_eq!(result["flaky"], 1, "{result:#}");
    }

    fn agrees_while_failing(&self) {
        self.project.write("failing", "");
        let named = self.counted(&self.first_file);
        assert_eq!(
            named,
            Ran { is_green: true, verdicts: vec!["a1 passed".into(), "a2 passed".into()] }
        );

        let bare = self.bare();
        assert_eq!(self.counted(""), bare, "with a failing test");
        let again = self.counted("--failed");
        assert!(!again.is_green && again.count("failed") == 1, "{again:?}");
    }
}
