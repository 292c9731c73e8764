//! Which files have changed, as git tells it.

use std::collections::BTreeSet;

use crate::automated::runners::files::GENERATED;
use crate::base::error::{Result, refuse};
use crate::base::project::{Project, STATE_DIR};
use crate::services::syntax::paths;

const USUAL_BRANCHES: [&str; 4] = ["origin/main", "origin/master", "main", "master"];

pub struct Change {
    /// What the files were compared with, in words that follow "changed".
    pub since: String,
    /// The commit that they were compared with. A list of files has none.
    pub base: Option<String>,
    /// From the project's root. A renamed file is here under both names.
    pub files: BTreeSet<String>,
}

impl Change {
    /// Compares the commit where HEAD and the ref parted with the files as they are now.
    pub fn since(project: &Project, reference: &str) -> Result<Self> {
        let base = project.merge_base(reference)?;
        let Some(mut files) = differing(project, &[&base]) else {
            refuse!(InvalidParams, "`git diff {reference}` fails here; run it to see why");
        };
        files.extend(untracked(project)?);
        Ok(Self { since: format!("since {}", reference.trim()), base: Some(base), files })
    }

    /// The work on this branch, or else what is not committed, or else the last commit.
    pub fn latest(project: &Project) -> Result<Self> {
        let Ok(head) = project.commit_of("HEAD") else {
            refuse!(InvalidParams, "git knows no commit here, so nothing shows what has changed");
        };
        if let Some(branch) = default_branch(project)
            && project.merge_base(&branch)? != head
        {
            return Self::since(project, &branch);
        }
        let uncommitted = Self::since(project, "HEAD")?;
        if !uncommitted.files.is_empty() {
            return Ok(Self { since: "since HEAD (not yet committed)".into(), ..uncommitted });
        }
        Ok(Self {
            since: "since HEAD~1 (the last commit)".into(),
            ..Self::since(project, "HEAD~1")?
        })
    }

    /// Takes every part of these files for changed.
    pub fn of_files(project: &Project, named: &[String]) -> Result<Self> {
        let path = |name: &String| Ok(project.relative(&project.confine(name.as_ref())?));
        let files = named.iter().map(path).collect::<Result<_>>()?;
        Ok(Self { since: "by your list".into(), base: None, files })
    }

    /// `None` for a new file, and where there is no commit to compare with.
    pub fn earlier_text(&self, project: &Project, file: &str) -> Option<String> {
        project.git_output(&["cat-file", "blob", &format!("{}:./{file}", self.base.as_ref()?)])
    }
}

fn default_branch(project: &Project) -> Option<String> {
    let of_remote = project.git(&["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]);
    let mut names = of_remote.into_iter().chain(USUAL_BRANCHES.map(String::from));
    names.find(|name| project.commit_of(name).is_ok())
}

/// The files that differ between two commits, or between one and the disk. Those outside a project
/// that is only a part of its repository start with `..`.
pub fn differing(project: &Project, commits: &[&str]) -> Option<BTreeSet<String>> {
    let options = ["diff", "--name-only", "-z", "--no-renames", "--no-relative", "--no-ext-diff"];
    let listed = project.git_output(&[&options, commits, &["--"]].concat())?;
    let prefix = project.git_output(&["rev-parse", "--show-prefix"])?;
    let own_folder = prefix.trim_end_matches(['\n', '/']);
    let from_root = |file| paths::join("", &paths::relative(own_folder, file));
    Some(listed.split_terminator('\0').map(from_root).collect())
}

/// What `git ls-files` lists with these options.
pub fn listed(project: &Project, options: &[&str]) -> Result<Vec<String>> {
    let Some(listed) = project.git_output(&[&["ls-files", "-z"], options].concat()) else {
        refuse!(
            InvalidParams,
            "`git ls-files` fails here; the project must be in a git repository"
        );
    };
    Ok(listed.split_terminator('\0').map(String::from).collect())
}

pub fn untracked(project: &Project) -> Result<Vec<String>> {
    let folders = GENERATED.iter().chain([&STATE_DIR]);
    let excluded = Vec::from_iter(folders.map(|folder| format!("--exclude={folder}/")));
    let options = ["--others", "--exclude-standard"].into_iter();
    listed(project, &Vec::from_iter(options.chain(excluded.iter().map(String::as_str))))
}
