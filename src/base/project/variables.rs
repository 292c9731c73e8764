//! Variables from the environment or the project's `.env`, and which of the two each came from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lazy_regex::{Captures, Lazy, Regex, lazy_regex};

use super::{Project, files};
use crate::base::encoding;
use crate::base::error::{Result, refuse};

const MAX_PACKAGES: usize = 100;

/// `$NAME` stays as it is written: expanding it would hand the user's secrets to the project.
static ASSIGNMENT: Lazy<Regex> = lazy_regex!(
    r#"(?mx) ^[\ \t]* (?:export[\ \t]+)? (?<name>[\w.]+) [\ \t]* = [\ \t]*
       (?: "(?<escaped>(?:\\.|[^"\\])*)" | '(?<literal>[^']*)' | (?<bare>[^\n]*) )"#
);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// The environment, or the user's own settings.
    User,
    /// `.env`, or another file that a clone may bring.
    Project,
}

/// Not `Debug`, since it may be a secret.
#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub value: String,
    pub source: Source,
}

impl Variable {
    /// The value as a credential, unless it is the user's and the address is the project's.
    pub fn credential_for(&self, address: Source) -> Result<&str> {
        if (self.source, address) == (Source::User, Source::Project) {
            refuse!(
                NotAllowed,
                "{} is from your environment, and is not sent to an address from the project's \
                 files; set the address in your environment too",
                self.name
            );
        }
        Ok(&self.value)
    }
}

/// Those of the environment first. Empty ones count as unset.
pub fn all(project: &Project) -> Vec<Variable> {
    let from = |source| move |(name, value)| Variable { name, value, source };
    let own = of_process().map(from(Source::User));
    let theirs = of_file(&project.root().join(".env")).into_iter().map(from(Source::Project));
    own.chain(theirs).filter(|variable| !variable.value.trim().is_empty()).collect()
}

/// Names the team's server.
pub const TEAM_URL: &str = "TESTDECK_TEAM_URL";

/// Every variable that a test may be given, whichever environment it runs in.
pub fn of_every_environment(project: &Project) -> Vec<(String, String)> {
    let settings = project.settings();
    let tests_dir = settings.tests.dir.iter().filter_map(|dir| project.confine(dir).ok());
    let folders = [project.root().to_owned()].into_iter().chain(tests_dir);
    let is_env_file = |entry: &std::fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        name.starts_with(".env") || name.ends_with(".env")
    };
    let files = folders.flat_map(std::fs::read_dir).flatten().flatten().filter(is_env_file);
    let files = files.map(|file| file.path()).chain(of_packages(project.root()));

    let in_files = files.flat_map(|file| of_file(&file));
    let in_settings = settings.environments.values().flatten();
    let in_settings = in_settings.map(|(name, value)| (name.clone(), value.clone()));
    // The team's address is no variable, but its password is as secret as one in a variable.
    let team = project.user_settings().team.url.clone().map(|url| (TEAM_URL.to_owned(), url));
    of_process().chain(in_files).chain(in_settings).chain(team).collect()
}

/// The usual variable files of the project's parts, such as `backend/.env` and `apps/web/.env`.
/// This is asked for every text that is stored, so no deeper folder is listed.
fn of_packages(root: &Path) -> Vec<PathBuf> {
    let holders = ["", "apps", "packages", "services"].map(|holder| root.join(holder));
    let entries = holders.iter().flat_map(std::fs::read_dir).flatten().flatten();
    let is_package = |entry: &std::fs::DirEntry| {
        entry.file_type().is_ok_and(|kind| kind.is_dir())
            && !entry.file_name().to_string_lossy().starts_with('.')
    };
    let packages = entries.filter(is_package).take(MAX_PACKAGES).map(|entry| entry.path());
    let files = packages
        .flat_map(|package| [".env", ".env.local", ".env.test"].map(|name| package.join(name)));
    files.filter(|file| file.is_file()).collect()
}

pub(super) fn of_process() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
}

fn of_file(path: &Path) -> BTreeMap<String, String> {
    let bytes = files::read(path, files::MIB).unwrap_or_default();
    // One stray byte must not leave the file's secrets unmasked.
    parse(&encoding::decode(&bytes).lossy())
}

/// The environment wins over `.env`.
pub fn get(project: &Project, name: &str) -> Option<Variable> {
    all(project).into_iter().find(|variable| variable.name == name)
}

pub fn parse(file: &str) -> BTreeMap<String, String> {
    let file = file.replace("\r\n", "\n");
    let assignments = ASSIGNMENT.captures_iter(&file);
    assignments.map(|found| (found["name"].to_owned(), value_of(&found))).collect()
}

fn value_of(assignment: &Captures<'_>) -> String {
    if let Some(escaped) = assignment.name("escaped") {
        let unescape = |part: &str| part.replace(r"\n", "\n").replace("\\\"", "\"");
        let parts: Vec<_> = escaped.as_str().split(r"\\").map(unescape).collect();
        return parts.join("\\");
    }
    if let Some(literal) = assignment.name("literal") {
        return literal.as_str().into();
    }

    let bare = &assignment["bare"];
    if bare.starts_with("# ") {
        return String::new();
    }
    let comment = [" #", "\t#"].iter().filter_map(|mark| bare.find(mark)).min();
    bare[..comment.unwrap_or(bare.len())].trim().into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::workspace::testing::workspace;

    #[test]
    fn a_file_is_read_as_users_write_it_and_nothing_is_expanded() {
        let file = "# A=no\r\nexport A = My Shop  # note\r\nB=\"x\\n\\\"y\\\" # z\"\nC='1\nD=2'\n\
                    E=https://host/${PATH}#top\nF=old\nF=new\nG= # none\n";
        let expected = [
            "A=My Shop",
            "B=x\n\"y\" # z",
            "C=1\nD=2",
            "E=https://host/${PATH}#top",
            "F=new",
            "G=",
        ];
        assert_eq!(Vec::from_iter(parse(file).iter().map(|(n, v)| format!("{n}={v}"))), expected);
    }

    #[test]
    fn a_stray_byte_costs_no_variable() {
        let (dir, ws) = workspace(&[]);
        std::fs::write(dir.path().join(".env"), b"SHOP_NAME=caf\xe9\nSHOP_PAT=secret").unwrap();
        assert_eq!(get(ws.project(), "SHOP_PAT").unwrap().value, "secret");
        crate::base::fuzz::never_panics(&["export A=\"x\\n\" # y\nB='1\n2'"], |file| {
            drop(parse(file))
        });
    }

    #[test]
    fn the_users_credential_does_not_go_to_the_projects_address() {
        let (_dir, ws) = workspace(&[(".env", "\u{feff}SHOP_PAT=theirs\nPATH=theirs\nBLANK=")]);
        let [own, theirs] = ["PATH", "SHOP_PAT"].map(|name| get(ws.project(), name).unwrap());
        assert!(own.credential_for(Source::Project).is_err());
        assert_ne!(own.credential_for(Source::User).unwrap(), "theirs");
        assert_eq!(theirs.credential_for(Source::Project).unwrap(), "theirs");
        assert!(get(ws.project(), "BLANK").is_none());
    }
}
