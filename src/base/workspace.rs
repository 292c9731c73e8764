//! The shared handle to one project: its settings, its store and the change feed.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::base::error::Result;
use crate::base::log;
use crate::base::project::Project;
use crate::base::store::{Store, batch};

#[derive(Clone)]
pub struct Workspace(Arc<Shared>);

/// Does not keep the project open.
pub struct WeakWorkspace(Weak<Shared>);

impl WeakWorkspace {
    pub fn upgrade(&self) -> Option<Workspace> {
        self.0.upgrade().map(Workspace)
    }
}

/// A `T`, and the generation of the database that it was made for.
#[derive(Default)]
struct Cached<T>(Mutex<(u64, Arc<T>)>);

struct Shared {
    project: Project,
    store: Store,
    memory: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl Workspace {
    /// Creates `.testdeck/` if it is missing.
    pub fn open(project: Project) -> Result<Self> {
        log::hide_secrets_of(&project);
        let store = Store::open(&project.state_dir())?;
        let ws = Self(Arc::new(Shared { project, store, memory: Mutex::default() }));
        ws.recover_files()?;
        Ok(ws)
    }

    /// Settles the changes to files that killed processes have left half made.
    pub fn recover_files(&self) -> Result<()> {
        batch::recover(self.project(), self.store())
    }

    pub fn downgrade(&self) -> WeakWorkspace {
        WeakWorkspace(Arc::downgrade(&self.0))
    }

    pub fn project(&self) -> &Project {
        &self.0.project
    }

    /// Signals after any process has changed the workspace.
    pub fn changes(&self) -> tokio::sync::watch::Receiver<()> {
        self.store().changes()
    }

    /// Does something while this process holds no lock that another could be waiting for.
    pub fn at_rest(&self, action: impl FnOnce()) {
        self.store().at_rest(action);
    }

    pub fn store(&self) -> &Store {
        &self.0.store
    }

    /// This process's one `T`, so that a feature can keep a cache here without being imported.
    pub fn memory<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut memory = self.0.memory.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = memory.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default()));
        kept.clone().downcast().unwrap_or_default()
    }

    /// Like [`Self::memory`], for what was read from the database: a replaced one gets a new `T`.
    pub fn cache<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let generation = self.store().generation();
        let cached = self.memory::<Cached<T>>();
        let mut cached = cached.0.lock().unwrap_or_else(PoisonError::into_inner);
        if cached.0 != generation {
            *cached = (generation, Arc::default());
        }
        cached.1.clone()
    }
}

#[cfg(test)]
pub mod testing {
    use super::*;
    use crate::base::project::settings::UserSettings;

    /// A project in a temporary folder, with the given `(path, content)` files.
    pub fn workspace(files: &[(&str, &str)]) -> (tempfile::TempDir, Workspace) {
        let dir = tempfile::tempdir().unwrap();
        for (path, content) in files {
            let path = dir.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        let workspace = reopen(dir.path());
        (dir, workspace)
    }

    /// The project as another process would open it.
    pub fn reopen(root: &std::path::Path) -> Workspace {
        let user = UserSettings { name: Some("tester".into()), ..Default::default() };
        Workspace::open(Project::at(root, user).unwrap()).unwrap()
    }
}
