//! Which of the project's files a name in a coverage report means.

use std::path::{Path, PathBuf};

use crate::base::platform::paths::canonical;
use crate::base::project::{Project, files};

/// A folder with one of these is a package, whose tools write paths from there.
const MANIFESTS: [&str; 9] = [
    "package.json",
    "pyproject.toml",
    "setup.py",
    "go.mod",
    "Cargo.toml",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "composer.json",
];
/// Where a package's tools write their reports.
const OUTPUT_FOLDERS: [&str; 5] = ["coverage", "target", "build", "reports", "TestResults"];
/// Where a package keeps the files that Java's reports name by their package alone.
pub const SOURCE_FOLDERS: [&str; 5] =
    ["", "src/main/java", "src/main/kotlin", "src/main/scala", "src/main/groovy"];

pub struct Places<'a> {
    project: &'a Project,
    report_folder: PathBuf,
    /// The report's own package, where that is not the folder that the tests ran in.
    package: Option<PathBuf>,
    /// Where a relative name may start, the likeliest first, each with its Go module.
    roots: Vec<(PathBuf, Option<String>)>,
}

impl<'a> Places<'a> {
    /// `base` is where the tests ran, and `sources` are the folders that the report itself names.
    pub fn of(project: &'a Project, report: &Path, base: &Path, sources: &[String]) -> Self {
        let report = canonical(report).unwrap_or(report.into());
        let report_folder = report.parent().unwrap_or(base).to_owned();
        let is_own = |folder: &&Path| {
            folder.starts_with(base) && *folder != base && !folder.starts_with(project.state_dir())
        };
        let above: Vec<_> = report_folder.ancestors().filter(is_own).collect();

        let has_manifest =
            |folder: &&Path| MANIFESTS.iter().any(|name| folder.join(name).is_file());
        let is_output = |folder: &&Path| OUTPUT_FOLDERS.iter().any(|name| folder.ends_with(name));
        let package = above.iter().copied().find(has_manifest).or_else(|| {
            above.iter().copied().rfind(is_output)?.parent().filter(|folder| *folder != base)
        });

        let mut roots = Vec::new();
        let folders = || above.iter().copied().chain([base]);
        for source in sources {
            roots.extend(folders().map(|folder| folder.join(source)));
            roots.extend(same_folder_here(Path::new(source), base));
        }
        for folder in folders() {
            roots.extend(SOURCE_FOLDERS.map(|sources| folder.join(sources)));
        }
        roots.retain(|root| root.is_dir());
        let roots = roots.into_iter().map(|root| (root.clone(), go_module(&root))).collect();
        Self { project, package: package.map(Path::to_owned), roots, report_folder }
    }

    /// From the project's root; `None` if there is no such file.
    pub fn resolve(&self, name: &str) -> Option<String> {
        let name = name.replace('\\', "/");
        let in_root = |(root, module): &(PathBuf, Option<String>)| {
            let in_module = module.as_ref().and_then(|module| name.strip_prefix(module));
            Some(root.join(in_module.unwrap_or(&name))).filter(|place| place.is_file())
        };
        let place = self.project.confine(&self.roots.iter().find_map(in_root)?).ok()?;
        Some(self.project.relative(&place))
    }

    /// For a file that is not here, as in a job that has fetched only the reports.
    pub fn in_package(&self, name: String) -> String {
        match &self.package {
            // Go's names begin with their module, and so are apart already.
            Some(package) if !name.ends_with(".go") => self.project.relative(&package.join(name)),
            _ => name,
        }
    }

    pub fn beside_report(&self, name: &str) -> String {
        self.project.relative(&self.report_folder.join(name))
    }
}

/// A report from another machine names its sources by that machine's path. The longest end of
/// that path which exists here is the same folder.
fn same_folder_here(source: &Path, base: &Path) -> Option<PathBuf> {
    let parts: Vec<_> = source.iter().collect();
    let ends = (1..parts.len()).map(|from| base.join(PathBuf::from_iter(&parts[from..])));
    ends.filter(|_| source.is_absolute()).find(|folder| folder.is_dir())
}

/// The prefix, ending in `/`, by which Go names the files in this folder.
pub fn go_module(dir: &Path) -> Option<String> {
    let source = files::read_text(&dir.join("go.mod"), files::MIB).ok()?;
    let name = source.lines().find_map(|line| line.trim().strip_prefix("module "))?;
    Some(format!("{}/", name.split_whitespace().next()?.trim_matches('"')))
}
