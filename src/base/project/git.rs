//! Asking git about the project.

use std::process::{Command, Stdio};

use super::Project;
use crate::base::error::{Code, Result};
use crate::base::text;

impl Project {
    pub fn commit_of(&self, reference: &str) -> Result<String> {
        let commit = format!("{}^{{commit}}", reference.trim());
        self.git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]).ok_or_else(
            || {
                Code::InvalidParams
                    .error(format!("git knows no `{reference}` here; in CI, fetch it first"))
            },
        )
    }

    /// The commit where HEAD and the ref parted.
    pub fn merge_base(&self, reference: &str) -> Result<String> {
        self.git(&["merge-base", "HEAD", &self.commit_of(reference)?]).ok_or_else(|| {
            Code::InvalidParams
                .error(format!("`{reference}` shares no history with HEAD; in CI, fetch all of it"))
        })
    }

    /// The fewest digits, seven or more, that git takes for this commit and no other. `None` if
    /// git does not know the commit.
    pub fn abbreviation_of(&self, commit: &str) -> Option<String> {
        let commit = format!("{commit}^{{commit}}");
        self.git(&["rev-parse", "--verify", "--quiet", "--short=7", "--end-of-options", &commit])
    }

    /// What git prints, trimmed; `None` if it fails or prints nothing.
    pub fn git(&self, args: &[&str]) -> Option<String> {
        self.git_output(args).and_then(text::non_blank)
    }

    /// What git prints, which may be nothing; `None` if it fails. It runs none of the programs
    /// that a repository's settings can name for watching files.
    pub fn git_output(&self, args: &[&str]) -> Option<String> {
        let mut git = Command::new("git");
        git.args([
            "--no-optional-locks",
            "-c",
            "core.fsmonitor=false",
            "-c",
            "core.quotePath=false",
        ]);
        let output = git.args(args).current_dir(&self.root).stdin(Stdio::null()).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
