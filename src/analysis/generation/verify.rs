//! Decides whether a test is worth keeping.

use std::io::Write;
use std::path::Path;

use super::examination::Examination;
use super::smells;
use super::verdict::{Refusal, Rejection, Verdict};
use crate::analysis::sandbox::{Sandbox, Snippet};
use crate::base::error::{IoContext, Result, refuse};
use crate::base::project::Project;
use crate::services::jobs::Job;
use crate::services::syntax::{self, Asserts, Parsed};

pub enum Target {
    Snippet(Snippet),
    /// Both paths start from the project's root.
    File {
        source: String,
        test: String,
    },
}

impl Target {
    /// Refuses a place where no new test may go.
    pub fn file(project: &Project, source: &str, test: &str) -> Result<Self> {
        let path = project.confine(Path::new(test))?;
        let test = project.relative(&path);
        if !path.starts_with(project.root()) || !syntax::is_test_file(&test) {
            refuse!(
                InvalidParams,
                "{test} is not named as a test of this project; give the test no name"
            );
        }
        if path.symlink_metadata().is_ok() {
            refuse!(
                NotAllowed,
                "{test} exists, and is never overwritten; name a new file, or give the test no name"
            );
        }
        Ok(Self::File { source: source.into(), test })
    }
}

/// A test that is kept is written to its file. With `by_mutants`, coverage alone is no gain.
pub fn verify(
    project: &Project,
    job: &Job,
    target: &Target,
    code: &str,
    by_mutants: bool,
) -> Result<Verdict> {
    let snippet = match target {
        Target::Snippet(snippet) => Some(snippet),
        Target::File { .. } => None,
    };
    let read;
    let source;
    let file;
    let test;
    let test_file;
    match target {
        Target::Snippet(snippet) => {
            source = &snippet.source;
            file = snippet.source_file();
            test = Parsed::pasted(snippet.source.language, code)?;
            test_file = snippet.test_file(&test);
        }
        Target::File { source: source_path, test: test_path } => {
            read = Parsed::read(project, Path::new(source_path))?;
            source = &read;
            file = source_path.clone();
            test = Parsed::pasted(syntax::Language::of_file(Path::new(test_path))?, code)?;
            test_file = test_path.clone();
        }
    }

    let mut verdict = Verdict { anti_patterns: smells::of(&test), ..Verdict::default() };
    let mut refusal = check_text(&test, snippet.is_some());
    if refusal.is_none() {
        let sandbox = &Sandbox::new(project, job, snippet)?;
        let engine = &sandbox.engine(&file)?;
        let tests = &[test_file];
        let examination = Examination { sandbox, engine, file: &file, source, test: &test, tests };
        refusal = examination.examine(&mut verdict, by_mutants)?;
    }
    if let Some(Refusal { rejection, reason }) = refusal {
        verdict.rejection = Some(rejection);
        verdict.reason = Some(reason);
        return Ok(verdict);
    }

    verdict.kept = true;
    if let Target::File { test: file, .. } = target {
        create(&project.confine(Path::new(file))?, &test.text)?;
        verdict.test_file = Some(file.clone());
    }
    Ok(verdict)
}

/// Fails if a file has come to be there meanwhile.
fn create(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    let file = folder.and_then(|()| std::fs::File::create_new(path));
    file.and_then(|mut file| file.write_all(text.as_bytes())).while_trying("create", path)
}

/// Finds what rules a test out before it is run. With `may_be_bare`, assertions need no test
/// around them.
fn check_text(code: &Parsed, may_be_bare: bool) -> Option<Refusal> {
    let tests = code.tests();
    let has_error = code.tree.root_node().has_error();

    if !has_error && let Some(idle) = tests.iter().find(|test| test.asserts != Asserts::Something) {
        let reason = format!("`{}` asserts nothing that could fail", idle.name);
        return Some(Rejection::NoAssertion.because(reason));
    }
    if let Some(skipped) = tests.iter().find(|test| test.is_skipped) {
        let reason = format!("`{}` is skipped, or expected to fail", skipped.name);
        return Some(Rejection::NotRun.because(reason));
    }
    if let Some(focused) = tests.iter().find(|test| test.is_focused) {
        let reason = format!("`{}` is focused, which switches others off", focused.name);
        return Some(Rejection::BreaksOtherTests.because(reason));
    }

    if has_error && !code.has_assertion() {
        return Some(Rejection::DoesNotBuild.because("it has a syntax error"));
    }
    let is_bare_assertion = may_be_bare && code.has_assertion();
    if !has_error && tests.is_empty() && !is_bare_assertion {
        return Some(Rejection::NoAssertion.because("it has no test"));
    }
    None
}
