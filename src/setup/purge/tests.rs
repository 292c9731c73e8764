use std::fs;
use std::path::{Path, PathBuf};

use super::*;
use crate::base::blobs::{self, Evidence};
use crate::base::error::Code;
use crate::base::workspace::testing::{reopen, workspace};
use crate::manual::bundle;
use crate::manual::console_state::{self, DraftEdit, Subject};
use crate::manual::evidence;
use crate::manual::runs::{AttemptRef, EntryId, EventId, RunId, Source};
use crate::reports;

const CASE: (&str, &str) = ("test-cases/s/1.md", "---\nid: TC-1\n---\n# One\n## Steps\n1. Go\n");
const FIRST: AttemptRef = AttemptRef { entry: EntryId(0), attempt: 1 };

struct Machine {
    dir: tempfile::TempDir,
    ws: Workspace,
    id: RunId,
}

fn ann() -> Actor {
    Actor::human("Ann")
}

impl Machine {
    fn with_run() -> Self {
        let (dir, ws) = workspace(&[CASE]);
        let source = Source::Ids(vec!["TC-1".into()]);
        let id = runs::start(&ws, &ann(), source, Default::default()).unwrap().run.id;
        Self { dir, ws, id }
    }

    fn joining(other: &Self) -> Self {
        let (dir, ws) = workspace(&[]);
        bundle::merge(&ws, &other.export()).unwrap();
        Self { dir, ws, id: other.id }
    }

    fn run(&self) -> Run {
        runs::load(&self.ws, self.id).unwrap()
    }

    fn record(&self, change: Change) -> EventId {
        runs::record(&self.ws, self.id, &ann(), change).unwrap().events().next_back().unwrap().id
    }

    fn note(&self, text: &str) -> EventId {
        self.record(Change::Note { target: FIRST, step: None, text: text.into(), explains: None })
    }

    /// Its name, caption and content all have the word.
    fn attach(&self, word: &str) -> EventId {
        let file = blobs::from_bytes(&self.ws, &format!("{word}.log"), word.as_bytes()).unwrap();
        let evidence = Evidence { caption: Some(format!("shows {word}")), ..file };
        self.record(Change::Attach { target: FIRST, step: None, evidence })
    }

    fn remove(&self, attachment: EventId) -> EventId {
        self.record(Change::Detach { target: FIRST, attachment })
    }

    fn export(&self) -> PathBuf {
        let path = self.dir.path().join(format!("{}.zip", EventId::random()));
        bundle::export(&self.ws, &self.run(), &path).unwrap();
        path
    }

    fn merge(&self, path: &Path) -> usize {
        bundle::merge(&self.ws, path).unwrap().new_events
    }

    fn evidence(&self) -> Vec<String> {
        let attached = self.run().state(FIRST.entry).latest.attachments.clone();
        let read = |file: &Evidence| blobs::read(self.ws.project(), file).unwrap();
        attached.iter().map(|file| String::from_utf8(read(&file.evidence)).unwrap()).collect()
    }

    fn files_with(&self, word: &str) -> Vec<PathBuf> {
        let mut walk = ignore::WalkBuilder::new(self.ws.project().state_dir());
        let paths = walk.standard_filters(false).build().map(|entry| entry.unwrap().into_path());
        paths.filter(|path| path.is_file() && holds(path, word)).collect()
    }
}

fn holds(path: &Path, word: &str) -> bool {
    String::from_utf8_lossy(&fs::read(path).unwrap()).contains(word)
}

#[test]
fn what_was_withdrawn_is_gone_from_every_file_and_the_rest_stays() {
    let machine = Machine::with_run();
    let ws = &machine.ws;
    machine.note("kept-note");
    machine.attach("kept-file");
    let note = machine.note("private-note *1*");
    let file = machine.attach("private-file");

    let run = machine.run();
    reports::write_all(ws, &run).unwrap();
    reports::write_audit(ws, &run).unwrap();
    reports::save_bug(ws, &run, FIRST.entry, &reports::bug_draft(ws, &run, FIRST).unwrap())
        .unwrap();
    bundle::export(ws, &run, &bundle::default_path(ws.project(), &run)).unwrap();
    crate::setup::doctor::back_up(ws, None).unwrap();

    machine.record(Change::Undo { event: note });
    machine.remove(file);
    let subject = Subject::Note(machine.id, FIRST);
    let after = "private-note *1*\nkept-draft".into();
    console_state::save_drafts(ws, "Ann", &[DraftEdit { subject, before: String::new(), after }])
        .unwrap();

    assert_eq!(purge(ws, &Actor::agent("bot", None)).unwrap_err().code, Code::NotAllowed);
    let other_process = reopen(machine.dir.path());
    let purged = purge(&other_process, &ann()).unwrap();
    assert_eq!(purged, Purged { notes: 1, evidence: 1, left: Vec::new() });
    assert_eq!(purge(ws, &ann()).unwrap(), Purged::default());

    assert!(!reports::audit_csv(&machine.run()).unwrap().contains("private"));
    assert_eq!(console_state::drafts(ws, "Ann").unwrap()[&subject], "kept-draft");
    assert_eq!(machine.evidence(), ["kept-file"]);
    assert_eq!(machine.files_with("private"), [] as [PathBuf; 0]);
    assert!(machine.files_with("kept-note").len() > 5);
}

#[test]
fn a_file_that_is_still_attached_elsewhere_is_not_deleted() {
    let machine = Machine::with_run();
    machine.remove(machine.attach("shared"));
    machine.attach("shared");
    purge(&machine.ws, &ann()).unwrap();
    assert_eq!(machine.evidence(), ["shared"]);
}

#[test]
fn a_bundle_leaves_out_what_was_withdrawn_and_merges_both_ways() {
    let ann = Machine::with_run();
    let note = ann.note("private-note");
    let file = ann.attach("private-file");
    let knew_it = Machine::joining(&ann);
    ann.record(Change::Undo { event: note });
    let removal = ann.remove(file);
    assert!(!holds(&ann.export(), "private"));

    let newcomer = Machine::joining(&ann);
    assert_eq!(knew_it.merge(&ann.export()), 2);
    assert_eq!(ann.merge(&newcomer.export()), 0);

    ann.record(Change::Undo { event: removal });
    newcomer.merge(&ann.export());
    assert_eq!(newcomer.evidence(), ["private-file"]);
}

#[test]
fn an_older_bundle_does_not_bring_back_what_was_purged() {
    let machine = Machine::with_run();
    let file = machine.attach("private-file");
    let older = machine.export();
    let removal = machine.remove(file);
    purge(&machine.ws, &ann()).unwrap();
    assert_eq!(machine.merge(&older), 0);

    machine.record(Change::Undo { event: removal });
    assert!(machine.evidence().is_empty());
    machine.export();
    assert_eq!(machine.files_with("private"), [] as [PathBuf; 0]);
}

#[test]
fn a_secret_that_becomes_known_later_leaves_in_no_bundle_and_can_be_purged() {
    let machine = Machine::with_run();
    machine.note("signed in with late-secret");
    machine.attach("late-secret");
    fs::write(machine.dir.path().join(".env.qa"), "DB_PASS=late-secret").unwrap();
    assert!(!holds(&machine.export(), "late-secret"));

    let colleague = Machine::joining(&machine);
    assert_eq!(colleague.evidence(), ["[secret]"]);
    colleague.note("seen");
    assert_eq!(machine.merge(&colleague.export()), 1);
    assert_eq!(machine.evidence(), ["late-secret"]);

    purge(&machine.ws, &ann()).unwrap();
    assert_eq!(machine.evidence(), ["[secret]"]);
    assert_eq!(machine.files_with("late-secret"), [] as [PathBuf; 0]);
}

#[test]
fn an_agent_cannot_attach_removed_evidence_until_a_person_does() {
    let machine = Machine::with_run();
    fs::write(machine.dir.path().join("copy.log"), "private").unwrap();
    let attach = || evidence::from_agent_path(&machine.ws, "copy.log");
    let kept = blobs::path(machine.ws.project(), &attach().unwrap());

    machine.remove(machine.attach("private"));
    assert_eq!(attach().unwrap_err().code, Code::NotAllowed);
    assert_eq!(evidence::from_agent_path(&machine.ws, &kept).unwrap_err().code, Code::NotAllowed);
    purge(&machine.ws, &ann()).unwrap();
    assert_eq!(attach().unwrap_err().code, Code::NotAllowed);
    assert!(!kept.exists());

    machine.attach("private");
    attach().unwrap();
}
