//! Keeps the runtime's files in a private folder for the length of one run.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::protocol::Report;
use crate::base::error::{Error, IoContext, Result};
use crate::base::project::Project;
use crate::base::workspace::Workspace;
use crate::healing::locator::{DEFAULT_TEST_ID, quoted};
use crate::healing::rank::Verdict;
use crate::healing::source::{self, Sources};
use crate::healing::suggestion::{State, Suggestion};
use crate::healing::{fingerprints, store};

macro_rules! embedded {
    ($($name:literal),+) => {
        [$(($name, include_str!(concat!("../../../assets/healing/runtime/", $name)))),+]
    };
}

const SCRIPTS: [(&str, &str); 12] = embedded![
    "preload.cjs",
    "hooks.cjs",
    "session.cjs",
    "runners.cjs",
    "patch.cjs",
    "chains.cjs",
    "guard.cjs",
    "mend.cjs",
    "waiting.cjs",
    "pictures.cjs",
    "observe.cjs",
    "capture.cjs"
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Heal,
    /// A broken locator gets a suggestion, and fails its test.
    Suggest,
    /// The runtime only reports how tests end.
    Observe,
}

#[derive(Serialize)]
struct Plan<'a> {
    mode: Mode,
    binary: PathBuf,
    root: &'a Path,
    spool: &'a Path,
    wait_ms: u32,
    visual: Vec<String>,
    build: Option<String>,
    recorded: BTreeMap<String, fingerprints::Known>,
    /// On these pages, an earlier run of this build has healed a locator.
    broken_pages: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Message {
    Notice(String),
    Report(Box<Report>),
}

pub struct Runtime {
    folder: tempfile::TempDir,
}

impl Runtime {
    pub fn install(ws: &Workspace, mode: Mode) -> Result<Self> {
        let project = ws.project();
        let build = project.commit_of("HEAD").ok();
        let pending = store::list_in(ws, State::Pending, None)?;
        let breaks = pending.iter().filter_map(Suggestion::broken);
        let healed =
            breaks.filter(|broken| broken.verdict == Verdict::Match && broken.build == build);
        let broken_pages = healed.map(|broken| broken.address.clone()).collect();

        let folder = tempfile::Builder::new().prefix("testdeck-heal-").tempdir();
        let folder = folder.while_trying("write to", &std::env::temp_dir())?;
        let plan = Plan {
            mode,
            binary: std::env::current_exe().while_trying("find", "testdeck".as_ref())?,
            root: project.root(),
            spool: folder.path(),
            wait_ms: project.settings().healing.wait_ms,
            visual: if mode == Mode::Observe { Vec::new() } else { marked_selectors(project)? },
            build,
            recorded: ws.store().read(fingerprints::known)?,
            broken_pages,
        };

        let write = |name: &str, content: &str| {
            let path = folder.path().join(name);
            fs::write(&path, content).while_trying("write", &path)
        };

        write("plan.json", &serde_json::to_string(&plan).map_err(Error::internal)?)?;
        SCRIPTS.iter().try_for_each(|(name, script)| write(name, script))?;
        Ok(Self { folder })
    }

    /// Returns the variable that makes Node load it.
    pub fn environment(&self) -> (String, String) {
        let (first_script, _) = SCRIPTS[0];
        let preload = quoted(&self.folder.path().join(first_script).to_string_lossy());
        let inherited = std::env::var("NODE_OPTIONS").unwrap_or_default();
        ("NODE_OPTIONS".into(), format!("{inherited} --require {preload}").trim().into())
    }

    /// Passes on each test's report, and returns what the runtime had to tell the user.
    pub fn read(&self, project: &Project, mut take: impl FnMut(Report)) -> Result<Vec<String>> {
        let folder = self.folder.path();
        let entries = fs::read_dir(folder).while_trying("read", folder)?.flatten();
        let mut notices = Vec::new();
        for path in entries.map(|entry| entry.path()) {
            if path.extension().is_none_or(|extension| extension != "jsonl") {
                continue;
            }
            let file = BufReader::new(fs::File::open(&path).while_trying("read", &path)?);
            for line in file.split(b'\n') {
                match serde_json::from_slice(&line.while_trying("read", &path)?) {
                    Ok(Message::Notice(text)) => notices.push(text),
                    Ok(Message::Report(report)) => take(report.within(project)),
                    Err(cause) => notices.push(format!("a test's report was lost: {cause}")),
                }
            }
        }

        notices.sort();
        notices.dedup();
        Ok(notices)
    }
}

/// Returns the selectors that the settings list, and the entries with `visualIntent: true`.
fn marked_selectors(project: &Project) -> Result<Vec<String>> {
    let mut selectors = Vec::new();
    for typed in &project.settings().healing.visual {
        selectors.extend([typed.clone(), source::typed_locator(typed)?.selector(DEFAULT_TEST_ID)]);
    }
    let entries =
        Sources::new(project).sites("visualIntent", |site| site.visual_selector.is_some());
    selectors.extend(
        entries.iter().filter_map(|(source, at)| source.sites[*at].visual_selector.clone()),
    );
    Ok(selectors)
}
