//! What runs the tests of a source file.

use std::path::{Path, PathBuf};

use crate::automated::runners::{self, Defaults, Framework, Runner};
use crate::base::error::{Code, Result, refuse};
use crate::base::project::Project;
use crate::services::syntax::Language;

#[derive(Debug, Clone, PartialEq)]
pub enum Engine {
    Runner(Box<Runner>),
    Maven(PathBuf),
    /// Java without a build tool.
    Junit(PathBuf),
}

impl Engine {
    /// The runner of the settings, else the nearest one above the file. It only reads files.
    pub fn for_file(project: &Project, file: &str) -> Result<Self> {
        let root = project.root();
        let language = Language::of_file(Path::new(file))?;
        let named = Defaults::of(project)?.runner;
        let usual = project.settings().tests.dir.clone();
        let path = root.join(file);
        let home = project.confine(&usual.unwrap_or_default())?;
        if named.is_some_and(|framework| framework.can_test(&path)) {
            return Self::of(project, &home, named);
        }

        let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
        let mut others = Vec::new();
        for folder in folders.chain([home.as_path()]) {
            if language == Language::Java && folder.join("pom.xml").is_file() {
                return Ok(Self::Maven(folder.into()));
            }
            for runner in runners::detect(project, folder, None)? {
                match runner.framework {
                    framework if !framework.can_test(&path) => {}
                    framework if framework.is_for_any_language() => others.push(runner),
                    _ if runner.has_manifest() || folder == root || folder == home => {
                        return Ok(Self::Runner(runner.into()));
                    }
                    _ => {}
                }
            }
        }

        match (others.into_iter().next(), language) {
            (Some(make), _) => Ok(Self::Runner(make.into())),
            (None, Language::Java | Language::Python | Language::JavaScript) => {
                Self::plain(project, language)
            }
            _ => refuse!(
                NoTestSuites,
                "no runner was found for {file}; set `runner` or `command` under [tests] in testdeck.toml"
            ),
        }
    }

    /// For code that comes with no runner of its own.
    pub(super) fn plain(project: &Project, language: Language) -> Result<Self> {
        let framework = match language {
            Language::Java => return Ok(Self::Junit(project.root().into())),
            Language::Python => Framework::Pytest,
            Language::Go => Framework::Go,
            Language::Rust => Framework::Cargo,
            _ => Framework::Node,
        };
        Self::of(project, project.root(), Some(framework))
    }

    fn of(project: &Project, dir: &Path, framework: Option<Framework>) -> Result<Self> {
        let runner = runners::detect(project, dir, framework)?.pop();
        let none = || Code::NoTestSuites.error(Framework::remedy_for_no_tests(None));
        Ok(Self::Runner(runner.ok_or_else(none)?.into()))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Runner(runner) => runner.framework.name(),
            Self::Maven(_) => "maven",
            Self::Junit(_) => "junit",
        }
    }

    pub fn dir(&self) -> &Path {
        match self {
            Self::Runner(runner) => runner.dir(),
            Self::Maven(dir) | Self::Junit(dir) => dir,
        }
    }

    /// Whether it can be told which test files to run.
    pub fn can_select(&self) -> bool {
        let Self::Runner(runner) = self else { return true };
        runner.check_selection(&Default::default(), &[".".into()], false).is_ok()
    }
}
