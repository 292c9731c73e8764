//! `gradle test`, whose results are the JUnit reports of its test tasks.

use std::path::Path;

use super::adapter::{Adapter, Facts, Unit};
use super::detect::has_any;
use super::plan::{Plan, Planning};
use super::{Framework, Runner, jvm};
use crate::base::error::Result;
use crate::base::project::Project;

/// Gradle would leave out a test task whose inputs have not changed, and write no report for it.
/// And the chosen tests need not be in every subproject.
const INIT_SCRIPT: &str = "allprojects {
    tasks.withType(Test) {
        outputs.upToDateWhen { false }
        outputs.cacheIf { false }
        filter.failOnNoMatchingTests = false
    }
}
";

pub struct Gradle;

impl Adapter for Gradle {
    fn facts(&self) -> Facts {
        Facts {
            name: "gradle",
            how_to_install: "Install a JDK, and Gradle or the project's wrapper `gradlew`.",
            where_tests_go: "Gradle looks for tests in src/test, and must write their reports to \
                build/test-results, or to where `results` under [tests] says.",
            extensions: &jvm::EXTENSIONS,
            unit: Unit::None,
        }
    }

    fn is_used(&self, dir: &Path) -> Result<bool> {
        let files = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
        Ok(has_any(dir, &files))
    }

    fn runner(&self, project: &Project, dir: &Path) -> Result<Runner> {
        let args = ["--console=plain", "test"];
        Ok(jvm::runner(Framework::Gradle, project, dir, ["gradlew", "gradle"], &args))
    }

    fn plan(&self, planning: &Planning<'_>) -> Result<Plan> {
        let mut command = planning.runner.launcher.clone();
        command.args(["--init-script".into(), planning.write("init.gradle", INIT_SCRIPT)?]);
        let pick = |patterns: &[String]| {
            patterns.iter().map(|pattern| format!("--tests={pattern}")).collect()
        };
        Ok(Plan {
            steps: jvm::steps(planning, &command, pick),
            reports: &["**/build/test-results/**/TEST-*.xml"],
            coverage_files: &["**/build/reports/jacoco/test/jacocoTestReport.xml"],
            no_coverage: Some("have `test` finalized by `jacocoTestReport`, with XML".into()),
        })
    }

    fn check_choice(&self, runner: &Runner, pattern: Option<&str>, paths: &[String]) -> Result<()> {
        jvm::check_choice(runner, pattern, paths)
    }
}
