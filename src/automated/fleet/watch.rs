//! Runs tests again whenever a source file changes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::{Details, JobObserver, Request, conclude, execute, in_background};
use crate::automated::results::Execution;
use crate::automated::runners::files;
use crate::base::actor::Actor;
use crate::base::error::{Code, Result};
use crate::base::project::stamp;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::jobs::{Job, JobId, Kind, State};

/// One save is several events.
const SETTLE: Duration = Duration::from_millis(100);

struct Sources {
    root: PathBuf,
    watcher: RecommendedWatcher,
    events: Receiver<()>,
    stamps: BTreeMap<PathBuf, i64>,
    folders: BTreeSet<PathBuf>,
}

fn cannot_watch(cause: notify::Error) -> crate::base::error::Error {
    Code::IoError.error(format!("cannot watch the files for changes: {cause}"))
}

impl Sources {
    fn new(root: &Path) -> Result<Self> {
        // One waiting signal stands for any number of events.
        let (sender, events) = mpsc::sync_channel(1);
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(move |_| sender.try_send(()).unwrap_or(()), config)
            .map_err(cannot_watch)?;
        let mut sources = Self {
            root: root.into(),
            watcher,
            events,
            stamps: BTreeMap::new(),
            folders: BTreeSet::new(),
        };
        sources.changed()?;
        Ok(sources)
    }

    /// Since the last look. Folders are watched one by one, to leave out `target` and its like.
    fn changed(&mut self) -> Result<BTreeSet<PathBuf>> {
        let known = std::mem::take(&mut self.stamps);
        let watched = std::mem::take(&mut self.folders);
        for path in files::walk(&self.root) {
            let Ok(metadata) = path.symlink_metadata() else { continue };
            if metadata.is_dir() {
                if !watched.contains(&path)
                    && let Err(cause) = self.watcher.watch(&path, RecursiveMode::NonRecursive)
                    && path.exists()
                {
                    return Err(cannot_watch(cause));
                }
                self.folders.insert(path);
            } else if !path.to_string_lossy().ends_with('~') {
                self.stamps.insert(path, stamp::of_file(&metadata));
            }
        }
        let differs = |path: &&PathBuf| known.get(*path) != self.stamps.get(*path);
        Ok(known.keys().chain(self.stamps.keys()).filter(differs).cloned().collect())
    }
}

pub fn start_watching(ws: &Workspace, actor: &Actor, request: Request) -> Result<JobId> {
    let title = format!("watch {}", request.clone().prepare(ws)?.title);
    let job = Job::create(ws, actor, Kind::Watch, &title)?;
    let ws = ws.clone();
    Ok(in_background(job, move |job| watch(&ws, job, &request, &(), |_| {})))
}

/// Runs the tests now and after each change, until the job is cancelled.
pub fn watch(
    ws: &Workspace,
    job: Job,
    request: &Request,
    observer: &dyn JobObserver,
    mut each: impl FnMut(Result<Execution>),
) -> Result<()> {
    conclude(job, |job| {
        Details { request: Some(request.clone()), ..Details::default() }.save(ws, job.id)?;
        let mut sources = Sources::new(ws.project().root())?;
        let mut runs = 0;
        let mut written_before = BTreeSet::new();
        job.start()?;

        while !job.is_cancelled() {
            let ran = request.clone().prepare(ws).and_then(|prepared| {
                execute(ws, job.child(Kind::Tests, &prepared.title)?, &prepared, observer)
            });
            let summary =
                ran.as_ref().map_or_else(|error| error.message.clone(), |ran| ran.about.summary());
            job.log(&format!("{summary}\n"));
            each(ran);
            runs += 1;

            // What changes during two runs in a row is the tests' own output, and not an edit.
            let written = sources.changed()?;
            let written_under = |path: &PathBuf| {
                (path.parent().map(Path::to_owned), path.extension().map(ToOwned::to_owned))
            };
            let written: BTreeSet<_> = written.iter().map(written_under).collect();
            let mut is_due = !written.is_subset(&written_before);
            written_before = written;
            while !is_due && !job.is_cancelled() {
                if sources.events.recv_timeout(SETTLE).is_ok() {
                    std::thread::sleep(SETTLE);
                    is_due = !sources.changed()?.is_empty();
                }
            }
        }
        Ok((State::Completed, text::counted(runs, "run"), ()))
    })
}
