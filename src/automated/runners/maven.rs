//! `mvn test`, whose results are Surefire's reports.

use std::path::Path;

use lazy_regex::regex_is_match;

use super::adapter::{Adapter, Facts, Unit};
use super::detect::has_any;
use super::files::text_of;
use super::plan::{Plan, Planning};
use super::{Framework, Runner, jvm};
use crate::base::error::Result;
use crate::base::project::Project;

pub struct Maven;

impl Adapter for Maven {
    fn facts(&self) -> Facts {
        Facts {
            name: "maven",
            how_to_install: "Install a JDK and Maven, and put `mvn` on the PATH.",
            where_tests_go: "Maven looks for classes named *Test in src/test, and must write their \
                reports to target/surefire-reports, or to where `results` under [tests] says.",
            extensions: &jvm::EXTENSIONS,
            unit: Unit::None,
        }
    }

    fn is_used(&self, dir: &Path) -> Result<bool> {
        Ok(has_any(dir, &["pom.xml"]))
    }

    fn runner(&self, project: &Project, dir: &Path) -> Result<Runner> {
        Ok(jvm::runner(Framework::Maven, project, dir, ["mvnw", "mvn"], &["--batch-mode", "test"]))
    }

    fn plan(&self, planning: &Planning<'_>) -> Result<Plan> {
        let mut command = planning.runner.launcher.clone();
        if planning.is_part() {
            // The chosen tests need not be in every module.
            command.args(["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]);
        }
        let pick = |patterns: &[String]| vec![format!("-Dtest={}", patterns.join(","))];
        Ok(Plan {
            steps: jvm::steps(planning, &command, pick),
            reports: &["**/target/surefire-reports/TEST-*.xml"],
            coverage_files: &["**/target/site/jacoco/jacoco.xml"],
            no_coverage: Some("bind JaCoCo's `report` goal to the phase `test` in pom.xml".into()),
        })
    }

    /// Surefire runs only classes with its usual names, unless a pom.xml has `includes`.
    fn leaves_out(&self, dir: &Path, file: &str) -> bool {
        let has_usual_name = regex_is_match!(r"(^|/)(Test\w*|\w*Test(s|Case)?)\.\w+$", file);
        let mut poms = Path::new(file).ancestors().map(|folder| dir.join(folder).join("pom.xml"));
        !has_usual_name && !poms.any(|pom| text_of(&pom).contains("<include"))
    }

    fn check_choice(&self, runner: &Runner, pattern: Option<&str>, paths: &[String]) -> Result<()> {
        jvm::check_choice(runner, pattern, paths)
    }
}
