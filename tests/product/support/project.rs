//! A project in a temporary folder, cut off from the settings of whoever runs the tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_testdeck");
pub const USER: &str = "tester";
/// Blanked, so that no test reaches a real tracker or team.
const SERVICE_VARIABLES: &str = "ADO_ORGANIZATION_URL ADO_PROJECT_NAME ADO_PAT AZURE_CLIENT_ID \
    AZURE_CLIENT_SECRET AZURE_TENANT_ID AZURE_AUTHORITY_HOST JIRA_BASE_URL JIRA_EMAIL \
    JIRA_API_TOKEN JIRA_CLOUD_ID JIRA_CLIENT_ID JIRA_CLIENT_SECRET JIRA_PROJECT_KEY \
    GITHUB_API_URL GITHUB_REPOSITORY GITHUB_TOKEN TESTDECK_WEBHOOK_SECRET TESTDECK_TEAM_URL";

#[derive(Clone)]
pub struct Project {
    home: Arc<tempfile::TempDir>,
    root: PathBuf,
    /// The folders of the Windows binary's PATH. Without them, the binary is this system's.
    windows_path: Option<String>,
    variables: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn empty() -> Self {
        let home = tempfile::tempdir().unwrap();
        #[expect(clippy::disallowed_methods, reason = "these tests run on Unix")]
        let root = home.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Self { home: Arc::new(home), root, windows_path: None, variables: Vec::new() }
    }

    /// The same project, as testdeck.exe has it under Wine with these folders on its PATH.
    pub fn on_windows(&self, path: &[PathBuf]) -> Self {
        let path = Vec::from_iter(path.iter().map(|folder| in_wine(folder))).join(";");
        Self { windows_path: Some(path), ..self.clone() }
    }

    /// The same project, with one more variable for its processes.
    pub fn with(&self, variable: &'static str, value: &str) -> Self {
        let mut project = self.clone();
        project.variables.push((variable, value.into()));
        project
    }

    /// The words that start testdeck.
    pub fn program(&self) -> Vec<String> {
        if self.windows_path.is_none() {
            return vec![BINARY.into()];
        }
        let binary = std::env::var("TESTDECK_TEST_WINDOWS_BINARY");
        vec!["wine".into(), binary.expect("TESTDECK_TEST_WINDOWS_BINARY, as .ci/run sets it")]
    }

    /// The demo's cases and documents, with no runs.
    pub fn shop() -> Self {
        Self::copy_of("assets/demo")
    }

    /// One suite, `bulk`, of short cases.
    pub fn with_cases(cases: usize) -> Self {
        let project = Self::empty();
        for n in 1..=cases {
            let case = format!("---\nid: TC-{n:04}\n---\n# Case {n}\n## Steps\n1. Go\n2. Look\n");
            project.write(&format!("test-cases/bulk/{n}.md"), case);
        }
        project
    }

    /// A copy of a folder of this repository.
    pub fn copy_of(folder: &str) -> Self {
        let project = Self::empty();
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), &project.root);
        project
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// The files below the project and in its user's folders that have these words.
    pub fn stored_files_with(&self, words: &str) -> Vec<PathBuf> {
        let mut walk = ignore::WalkBuilder::new(self.root.parent().unwrap());
        let paths = walk.standard_filters(false).build().map(|entry| entry.unwrap().into_path());
        let stored = paths.filter(|path| path.is_file() && path.parent() != Some(&self.root));
        let holds = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).contains(words);
        stored.filter(|path| fs::read(path).is_ok_and(holds)).collect()
    }

    /// What every process in this project is started with.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        let home = self.home.path().display().to_string();
        let seen =
            if self.windows_path.is_some() { in_wine(self.home.path()) } else { home.clone() };
        let own = [
            ("XDG_CONFIG_HOME", format!("{seen}/config")),
            ("XDG_DATA_HOME", format!("{seen}/data")),
            ("WINEPATH", self.windows_path.clone().unwrap_or_default()),
            ("HOME", home),
            ("TESTDECK_USER", USER.into()),
            ("TESTDECK_LOG", String::new()),
            ("TZ", "UTC".into()),
        ];
        let blanks = SERVICE_VARIABLES.split(' ').map(|name| (name, String::new()));
        blanks.chain(own).chain(self.variables.clone()).collect()
    }

    /// `line` is split into arguments as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let program = self.program();
        let mut command = Command::new(&program[0]);
        command.args(&program[1..]).args(shell_words::split(line).unwrap()).current_dir(&self.root);
        command.envs(self.environment()).stdin(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) -> Finished {
        let output = self.command(line).output().unwrap();
        Finished {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// The output of a command that must succeed.
    pub fn ok(&self, line: &str) -> String {
        let finished = self.run(line);
        assert_eq!(finished.code, 0, "{line}: {finished:?}");
        finished.stdout
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }
}

/// Wine has the root of the file system as drive Z.
pub fn in_wine(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}
