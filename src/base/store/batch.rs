//! Changing several files, all of them or none.
//!
//! New contents wait in a folder of the batch's own, beside the contents that they replace. A plan
//! is written there before the first file changes, and removed once the change is to stay. Dropping
//! a batch takes its changes back. So does the next process that finds the folder unlocked.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Store;
use super::journal::{EventId, RunId};
use crate::base::error::{Error, IoContext, Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::platform::{FileId, disks, interrupts};
use crate::base::project::{Project, files};
use crate::base::workspace::Workspace;

const FOLDER_PREFIX: &str = ".testdeck-unfinished-";
const PLAN_FILE: &str = "plan.json";
const LOCK_FILE: &str = "lock";

/// What decides the fate of a batch whose process was killed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sequel {
    TakeBack,
    /// The files stay if this event was committed.
    KeepWith(EventId),
    /// The run's reports are written anew.
    WriteReports(RunId),
}

#[derive(Serialize, Deserialize)]
struct Change {
    /// From the batch's root, so that it holds after the project is moved.
    path: PathBuf,
    existed: bool,
    /// `None` removes the file.
    content: Option<ContentHash>,
}

#[derive(Serialize, Deserialize)]
struct Plan {
    /// A plan counts only in the folder that it was written in, so a cloned one changes nothing.
    folder: Option<FileId>,
    sequel: Sequel,
    changes: Vec<Change>,
    /// The folders that the batch has created.
    new_folders: BTreeSet<PathBuf>,
}

pub struct Batch {
    root: PathBuf,
    folder: PathBuf,
    plan: Plan,
    is_applied: bool,
    /// Tells other processes that the batch is not abandoned.
    lock: Option<File>,
    _deferral: interrupts::Deferral,
}

impl Batch {
    pub fn in_project(ws: &Workspace) -> Result<Self> {
        // This refuses a project that has been moved, where the batch would make its folder anew.
        ws.store().follow_replacement()?;
        Self::begin(ws.project().root(), &ws.project().state_dir())
    }

    /// The batch keeps its own folder in `home`.
    pub fn begin(root: &Path, home: &Path) -> Result<Self> {
        let deferral = interrupts::defer();
        let new_folders = missing_folders(home);
        let (folder, lock) = create_locked_folder(home).while_trying("write in", home)?;
        let plan = Plan {
            folder: FileId::at(&folder),
            sequel: Sequel::TakeBack,
            changes: Vec::new(),
            new_folders,
        };
        Ok(Self {
            root: root.to_owned(),
            folder,
            plan,
            is_applied: false,
            lock: Some(lock),
            _deferral: deferral,
        })
    }

    /// The batches in `home` that killed processes have left.
    pub fn abandoned(root: &Path, home: &Path, is_wanted: impl Fn(Sequel) -> bool) -> Vec<Self> {
        let is_batch = |entry: &fs::DirEntry| {
            entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX)
                && entry.file_type().is_ok_and(|kind| kind.is_dir())
        };
        let take_over = |entry: fs::DirEntry| {
            let folder = entry.path();
            let lock = open_lock(&folder).ok().filter(|lock| lock.try_lock().is_ok())?;
            let Some(plan) = read_plan(&folder) else {
                // No file has changed yet, or all have for good.
                remove_folder(&folder, Some(lock));
                return None;
            };
            is_wanted(plan.sequel).then(|| Self {
                root: root.to_owned(),
                folder,
                plan,
                is_applied: true,
                lock: Some(lock),
                _deferral: interrupts::defer(),
            })
        };
        let entries = fs::read_dir(home).into_iter().flatten().flatten();
        entries.filter(is_batch).filter_map(take_over).collect()
    }

    pub fn sequel(&self) -> Sequel {
        self.plan.sequel
    }

    /// A file that is replaced keeps its permissions.
    pub fn write(&mut self, path: &Path, content: &[u8]) -> Result<()> {
        let permissions = fs::metadata(path).ok().map(|existing| existing.permissions());
        self.write_with(path, content, permissions)
    }

    pub fn write_with(
        &mut self,
        path: &Path,
        content: &[u8],
        permissions: Option<Permissions>,
    ) -> Result<()> {
        let waiting = self.waiting(self.plan.changes.len());
        let stage = || {
            let mut file = File::create_new(&waiting)?;
            permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
            file.write_all(content)?;
            // Only what replaces something must survive a power cut; the rest can be made again.
            if path.exists() { file.sync_all() } else { Ok(()) }
        };
        stage().while_trying("write", path)?;
        self.add(path, Some(ContentHash::of(content)))
    }

    pub fn remove(&mut self, path: &Path) -> Result<()> {
        self.add(path, None)
    }

    fn add(&mut self, path: &Path, content: Option<ContentHash>) -> Result<()> {
        let existed = path.symlink_metadata().is_ok();
        if existed {
            let previous = self.previous(self.plan.changes.len());
            disks::patiently(|| fs::copy(path, &previous)).while_trying("replace", path)?;
        }
        let path = path.strip_prefix(&self.root).unwrap_or(path).to_owned();
        self.plan.changes.push(Change { path, existed, content });
        Ok(())
    }

    /// Changes the files. They change back unless [`Self::keep`] follows.
    pub fn apply(&mut self, sequel: Sequel) -> Result<()> {
        // Reports follow a decision that stands already, so Ctrl-C waits for them.
        if interrupts::is_pending() && !matches!(sequel, Sequel::WriteReports(_)) {
            refuse!(ExecutionInterrupted, "interrupted; nothing was written");
        }
        self.plan.sequel = sequel;
        self.write_plan()?;
        self.is_applied = true;

        for (index, change) in self.plan.changes.iter().enumerate() {
            let path = self.root.join(&change.path);
            if !change.existed && path.symlink_metadata().is_ok() {
                refuse!(SourceChanged, "{} has just appeared; try again", path.display());
            }
            let changed = match change.content {
                Some(_) => fs::create_dir_all(path.parent().unwrap_or(&self.root))
                    .and_then(|()| move_file(&self.waiting(index), &path)),
                None => files::remove(&path),
            };
            changed.while_trying("write", &path)?;
        }
        Ok(())
    }

    pub fn keep(mut self) {
        self.is_applied = false;
        self.plan.new_folders.clear();
    }

    /// For a change that no event goes with.
    pub fn commit(mut self) -> Result<()> {
        self.apply(Sequel::TakeBack)?;
        self.keep();
        Ok(())
    }

    fn write_plan(&mut self) -> Result<()> {
        for change in &self.plan.changes {
            let path = self.root.join(&change.path);
            self.plan.new_folders.extend(missing_folders(path.parent().unwrap_or(&self.root)));
        }
        let json = serde_json::to_vec(&self.plan).map_err(Error::internal)?;
        files::write_atomically(&self.folder.join(PLAN_FILE), json)
    }

    /// A file that somebody has edited since is left as it is.
    fn take_back(&self, index: usize, change: &Change) -> io::Result<()> {
        let path = self.root.join(&change.path);
        let content = disks::patiently(|| fs::read(&path));
        let is_as_written = content.ok().map(ContentHash::of) == change.content;
        if !is_as_written || self.waiting(index).exists() {
            return Ok(());
        }
        match (change.existed, self.previous(index)) {
            (false, _) => files::remove(&path),
            (true, previous) if previous.exists() => move_file(&previous, &path),
            (true, _) => Ok(()),
        }
    }

    fn waiting(&self, index: usize) -> PathBuf {
        self.folder.join(format!("{index}.new"))
    }

    fn previous(&self, index: usize) -> PathBuf {
        self.folder.join(format!("{index}.old"))
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        if self.is_applied {
            let changes = self.plan.changes.iter().enumerate();
            let failures =
                changes.filter(|(index, change)| self.take_back(*index, change).is_err());
            if failures.count() > 0 {
                // The folder has the only copy of the old contents, and the next start tries again.
                return;
            }
        }
        let _ = files::remove(&self.folder.join(PLAN_FILE));
        remove_folder(&self.folder, self.lock.take());
        for folder in self.plan.new_folders.iter().rev() {
            // One that holds anything else stays.
            let _ = fs::remove_dir(folder);
        }
    }
}

/// Settles the batches that killed processes have left in a project, but for those of reports.
pub fn recover(project: &Project, store: &Store) -> Result<()> {
    let is_wanted = |sequel| !matches!(sequel, Sequel::WriteReports(_));
    for batch in Batch::abandoned(project.root(), &project.state_dir(), is_wanted) {
        let Sequel::KeepWith(event) = batch.sequel() else { continue };
        let sql = "SELECT 1 FROM events WHERE id = ?";
        if store.read(|db| Ok(db.prepare(sql)?.exists([event])?))? {
            batch.keep();
        }
    }
    Ok(())
}

fn create_locked_folder(home: &Path) -> io::Result<(PathBuf, File)> {
    fs::create_dir_all(home)?;
    loop {
        let folder = tempfile::Builder::new().prefix(FOLDER_PREFIX).tempdir_in(home)?.keep();
        let lock = open_lock(&folder).and_then(|lock| lock.lock().map(|()| lock));
        // Before it was locked, another process may have taken it for abandoned.
        if folder.exists() {
            return Ok((folder, lock?));
        }
    }
}

/// The file may be a link that came with a clone, so nothing is created or written through it.
fn open_lock(folder: &Path) -> io::Result<File> {
    let path = folder.join(LOCK_FILE);
    match File::create_new(&path) {
        Err(_) if path.is_file() => disks::patiently(|| File::open(&path)),
        created => created,
    }
}

/// On some file systems the lock's file, and so its folder, goes only once it is closed.
fn remove_folder(folder: &Path, lock: Option<File>) {
    let _ = fs::remove_dir_all(folder);
    drop(lock);
    let _ = fs::remove_dir(folder);
}

fn read_plan(folder: &Path) -> Option<Plan> {
    let plan: Plan = serde_json::from_slice(&fs::read(folder.join(PLAN_FILE)).ok()?).ok()?;
    (plan.folder == Some(FileId::at(folder)?)).then_some(plan)
}

/// The folder and those above it, as far as they do not exist.
fn missing_folders(folder: &Path) -> BTreeSet<PathBuf> {
    let missing = folder.ancestors().take_while(|folder| folder.symlink_metadata().is_err());
    missing.map(Path::to_owned).collect()
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    match files::rename(from, to) {
        Err(cause) if cause.kind() == io::ErrorKind::CrossesDevices => {
            let copy = files::Unfinished::shared(to)?;
            copy.file().set_permissions(from.metadata()?.permissions())?;
            io::copy(&mut File::open(from)?, &mut copy.file())?;
            copy.replace(to)?;
            files::remove(from)
        }
        moved => moved,
    }
}

#[cfg(test)]
impl Batch {
    /// Leaves the batch as a killed process would.
    pub fn abandon(mut self) {
        // Under Wine, this reports a failure and works.
        let _ = self.lock.take().unwrap().unlock();
        std::mem::forget(self);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::actor::Actor;
    use crate::base::store::Durability;
    use crate::base::store::journal::{self, Event};
    use crate::base::workspace::testing::{reopen, workspace};

    const BEFORE: [Option<&str>; 3] = [Some("old"), Some("doomed"), None];
    const AFTER: [Option<&str>; 3] = [Some("new"), None, Some("added")];

    fn applied(sequel: Sequel) -> (tempfile::TempDir, Workspace, Batch) {
        let (dir, ws) = workspace(&[("a.txt", "old"), ("b.txt", "doomed")]);
        let root = ws.project().root();
        let mut batch = Batch::in_project(&ws).unwrap();
        batch.write(&root.join("a.txt"), b"new").unwrap();
        batch.remove(&root.join("b.txt")).unwrap();
        batch.write(&root.join("deep/er/c.txt"), b"added").unwrap();
        batch.apply(sequel).unwrap();
        (dir, ws, batch)
    }

    #[track_caller]
    fn assert_settled(root: &Path, expected: [Option<&str>; 3]) {
        let read = |name| fs::read_to_string(root.join(name)).ok();
        let contents = ["a.txt", "b.txt", "deep/er/c.txt"].map(read);
        assert_eq!(contents.each_ref().map(Option::as_deref), expected);
        assert_eq!(root.join("deep").exists(), expected[2].is_some());
        let mut entries = fs::read_dir(root.join(".testdeck")).unwrap().flatten();
        assert!(!entries.any(|entry| entry.file_name().to_string_lossy().contains("unfinished")));
    }

    #[test]
    fn a_batch_stays_only_if_it_is_kept() {
        let (dir, _ws, batch) = applied(Sequel::TakeBack);
        drop(batch);
        assert_settled(dir.path(), BEFORE);

        let (dir, _ws, batch) = applied(Sequel::TakeBack);
        reopen(dir.path());
        batch.keep();
        assert_settled(dir.path(), AFTER);
    }

    #[test]
    fn after_a_kill_the_files_follow_their_event() {
        for (is_committed, expected) in [(false, BEFORE), (true, AFTER)] {
            let event = Event::outside_runs(&Actor::cli("ann"), ());
            let (dir, ws, batch) = applied(Sequel::KeepWith(event.id));
            if is_committed {
                ws.store().write(Durability::Record, |db| journal::append(db, &event)).unwrap();
            }
            batch.abandon();
            reopen(dir.path());
            assert_settled(dir.path(), expected);
        }
    }

    #[test]
    fn an_edit_made_after_the_kill_is_not_taken_back() {
        let (dir, _ws, batch) = applied(Sequel::TakeBack);
        batch.abandon();
        fs::write(dir.path().join("a.txt"), "edited").unwrap();
        reopen(dir.path());
        assert_settled(dir.path(), [Some("edited"), BEFORE[1], BEFORE[2]]);
    }

    #[test]
    fn a_plan_that_came_with_a_clone_changes_nothing() {
        let (dir, _ws, batch) = applied(Sequel::TakeBack);
        let cloned = dir.path().join(format!(".testdeck/{FOLDER_PREFIX}cloned"));
        fs::create_dir(&cloned).unwrap();
        fs::copy(batch.folder.join(PLAN_FILE), cloned.join(PLAN_FILE)).unwrap();
        batch.keep();
        reopen(dir.path());
        assert_settled(dir.path(), AFTER);
    }
}
