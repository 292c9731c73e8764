//! `dotnet test`, whose results are a TRX file for each test project.

use std::path::Path;

use super::adapter::{Adapter, Facts, Unit};
use super::plan::{Dialect, Plan, Planning};
use super::{Framework, Runner};
use crate::base::error::{Result, refuse};
use crate::base::project::Project;

const PROJECT_FILES: [&str; 5] = [".sln", ".slnx", ".csproj", ".fsproj", ".vbproj"];

pub struct Dotnet;

impl Adapter for Dotnet {
    fn facts(&self) -> Facts {
        Facts {
            name: "dotnet",
            how_to_install: "Install the .NET SDK, and put `dotnet` on the PATH.",
            where_tests_go: "`dotnet test` runs the solution's test projects, and must write their \
                reports to TestResults, or to where `results` under [tests] says.",
            extensions: &["cs", "fs", "vb"],
            unit: Unit::None,
        }
    }

    fn is_used(&self, dir: &Path) -> Result<bool> {
        let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
        let mut names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        Ok(names.any(|name| PROJECT_FILES.iter().any(|ending| name.ends_with(ending))))
    }

    fn runner(&self, _: &Project, dir: &Path) -> Result<Runner> {
        Ok(Runner::new(Framework::Dotnet, dir, &["dotnet", "test"]))
    }

    fn plan(&self, planning: &Planning<'_>) -> Result<Plan> {
        let mut command = planning.runner.launcher.clone();
        command.args(["--logger", "trx"]);
        command.args(planning.options.pattern.iter().map(|filter| format!("--filter={filter}")));
        command.args(planning.wants_coverage().then_some("--collect=XPlat Code Coverage"));
        command.args(&planning.options.args);
        Ok(Plan {
            reports: &["**/TestResults/*.trx"],
            coverage_files: &["**/TestResults/*/coverage.cobertura.xml"],
            no_coverage: Some("run `dotnet add package coverlet.collector`".into()),
            ..Plan::of(command, Dialect::Reports)
        })
    }

    fn check_choice(&self, _: &Runner, _: Option<&str>, paths: &[String]) -> Result<()> {
        if !paths.is_empty() {
            refuse!(InvalidParams, "`dotnet test` takes no files; give a part of a class's name");
        }
        Ok(())
    }
}
