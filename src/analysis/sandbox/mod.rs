//! A scratch copy in which code is changed and its tests are run. The user's files stay as they are.

mod copy;
mod engine;
mod java;
mod leftovers;
mod script;
mod snippet;
mod trial;

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use self::engine::Engine;
pub use self::snippet::Snippet;
pub use self::trial::{Ran, Trial};
use crate::automated::runners::Defaults;
use crate::base::error::{IoContext, Result, refuse};
use crate::base::project::Project;
use crate::services::jobs::Job;
use crate::services::syntax::Parsed;

pub struct Sandbox<'a> {
    pub job: &'a Job,
    copy: Project,
    original: PathBuf,
    snippet: Option<&'a Snippet>,
    /// For a run of unchanged code.
    timeout: Duration,
    /// What was copied or put here, as against what tests have left.
    own: RefCell<HashSet<PathBuf>>,
    _folder: tempfile::TempDir,
}

impl<'a> Sandbox<'a> {
    /// Of the project, or of the snippet alone with the project's installed packages.
    pub fn new(project: &Project, job: &'a Job, snippet: Option<&'a Snippet>) -> Result<Self> {
        // Inside the project, the user's own runner would find the copy's tests.
        let folder = tempfile::Builder::new().prefix("testdeck-").tempdir();
        let folder = folder.while_trying("create a folder in", &std::env::temp_dir())?;
        let root = folder.path().join(project.root().file_name().unwrap_or("project".as_ref()));
        std::fs::create_dir(&root).while_trying("create", &root)?;
        match snippet {
            Some(_) => copy::packages(project.root().ancestors(), &root)?,
            None => copy::project(project.root(), &root)?,
        }
        let copy = Project::at(&root, Default::default())?;
        let sandbox = Self {
            job,
            own: leftovers::list(copy.root()).while_trying("read", &root)?.into(),
            copy,
            original: project.root().into(),
            snippet,
            timeout: Defaults::of(project)?.timeout,
            _folder: folder,
        };
        if let Some(snippet) = snippet {
            snippet
                .scaffold()
                .into_iter()
                .try_for_each(|(file, text)| sandbox.write(file, text))?;
            sandbox.put_source(&snippet.source_file(), &snippet.source.text)?;
        }
        Ok(sandbox)
    }

    /// What runs the tests of this source file.
    pub fn engine(&self, file: &str) -> Result<Engine> {
        match self.snippet {
            Some(snippet) => Engine::plain(&self.copy, snippet.source.language),
            None => Engine::for_file(&self.copy, file),
        }
    }

    pub fn put_source(&self, file: &str, text: &str) -> Result<()> {
        match self.snippet {
            Some(snippet) => self.write(file, &snippet.runnable_source(text)?),
            None => self.write(file, text),
        }
    }

    pub fn put_test(&self, file: &str, test: &Parsed) -> Result<()> {
        match self.snippet {
            Some(snippet) => self.write(file, &snippet.runnable_test(test)?),
            None => self.write(file, &test.text),
        }
    }

    pub fn remove(&self, file: &str) -> Result<()> {
        std::fs::remove_file(self.place(file)?).while_trying("remove", Path::new(file))
    }

    fn tidy(&self) -> Result<()> {
        let root = self.copy.root();
        leftovers::remove_all_but(root, &self.own.borrow()).while_trying("tidy", root)
    }

    fn write(&self, file: &str, text: &str) -> Result<()> {
        let path = self.place(file)?;
        self.own.borrow_mut().extend(path.ancestors().map(PathBuf::from));
        // The copy of a read-only file is read-only too.
        let _ = std::fs::remove_file(&path);
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        folder.and_then(|()| std::fs::write(&path, text)).while_trying("write", &path)
    }

    /// Installed packages are links to the user's own, and nothing is written through a link.
    fn place(&self, file: &str) -> Result<PathBuf> {
        match self.copy.confine(Path::new(file)) {
            Ok(path) => Ok(path),
            Err(_) => refuse!(NotAllowed, "{file} is not one of the project's own files"),
        }
    }
}
