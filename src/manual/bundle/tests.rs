use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::format::{EVENTS, MANIFEST, Manifest, VERSION};
use super::*;
use crate::base::actor::Actor;
use crate::base::blobs;
use crate::base::error::Code;
use crate::base::hash::ContentHash;
use crate::base::store::journal;
use crate::base::workspace::Workspace;
use crate::base::workspace::testing::workspace;
use crate::manual::runs::{
    self, AttemptRef, Change, Choice, EntryId, Outcome, Recording, Run, RunId, Source, history,
};

const CASES: [(&str, &str); 3] = [
    ("test-cases/s/1.md", "---\nid: TC-1\n---\n# One\n## Steps\n1. Go\n"),
    ("test-cases/s/2.md", "---\nid: TC-2\ndepends_on: TC-1\n---\n# Two\n## Steps\n1. Go\n"),
    ("test-cases/s/3.md", "---\nid: TC-3\n---\n# Three\n## Steps\n1. Go\n"),
];
const FIRST: AttemptRef = AttemptRef { entry: EntryId(0), attempt: 1 };

struct Machine {
    dir: tempfile::TempDir,
    ws: Workspace,
    person: Actor,
}

impl Machine {
    /// It has no case files: a bundle brings the text along.
    fn empty(name: &str) -> Self {
        let (dir, ws) = workspace(&[]);
        Self { dir, ws, person: Actor::human(name) }
    }

    fn with_run() -> (Self, RunId) {
        let (dir, ws) = workspace(&CASES);
        let person = Actor::human("Ann");
        let source = Source::Ids(vec!["TC-1".into(), "TC-2".into(), "TC-3".into()]);
        let id = runs::start(&ws, &person, source, Default::default()).unwrap().run.id;
        (Self { dir, ws, person }, id)
    }

    fn run(&self, id: RunId) -> Run {
        runs::load(&self.ws, id).unwrap()
    }

    fn record(&self, id: RunId, change: Change) -> Run {
        runs::record(&self.ws, id, &self.person, change).unwrap()
    }

    fn attach(&self, target: AttemptRef, content: &str) -> Change {
        let evidence = blobs::from_bytes(&self.ws, "log.txt", content.as_bytes()).unwrap();
        Change::Attach { target, step: None, evidence }
    }

    fn export(&self, id: RunId) -> PathBuf {
        let path = default_path(self.ws.project(), &self.run(id));
        export(&self.ws, &self.run(id), &path).unwrap();
        path
    }

    fn merge(&self, path: &Path) -> Merged {
        merge(&self.ws, path).unwrap()
    }

    /// Tries any change. The rules refuse many, which is as good as another.
    fn act(&self, id: RunId, rng: &mut fastrand::Rng) {
        let run = self.run(id);
        let target = run.latest(EntryId(rng.usize(..CASES.len())));
        let attempt = &run.state(target.entry).latest;
        let reviewed =
            attempt.under_review().map(|verdict| Choice { target, verdict: verdict.event });
        let choices = Vec::from_iter(reviewed);
        let outcome = Outcome::ALL[rng.usize(..4)];
        let actor = if rng.u8(..4) == 0 { Actor::agent("bot", None) } else { self.person.clone() };
        let undo = run.undoable(&actor).next().map(|event| Change::Undo { event: event.id });
        let detach = attempt
            .attachments
            .first()
            .map(|attached| Change::Detach { target, attachment: attached.event });
        let next = AttemptRef { attempt: target.attempt + 1, ..target };
        let change = match rng.u8(..14) {
            0 => Some(Change::retest(next)),
            1 => Some(Change::Accept { choices }),
            2 => Some(Change::Reject { choices }),
            3 | 4 => undo,
            5 => Some(self.attach(target, &rng.u8(..4).to_string())),
            6 => detach,
            7 => Some(Change::Step { target, step: 1, outcome, note: None }),
            8 => rng.choice([Change::Pause, Change::Finalize { force: true }]),
            9 => rng.choice([Change::Resume, Change::Reopen]),
            _ => Some(Change::Verdict(Recording::new(outcome, vec![target]))),
        };
        if let Some(Err(refusal)) = change.map(|change| runs::record(&self.ws, id, &actor, change))
        {
            assert!(refusal.code.is_callers_fault(), "{refusal}");
        }
    }
}

#[test]
fn merging_in_any_order_and_any_number_of_times_gives_one_run() {
    for seed in 0..12 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (first, id) = Machine::with_run();
        let team = [first, Machine::empty("Bo"), Machine::empty("Cy")];
        for other in &team[1..] {
            other.merge(&team[0].export(id));
        }
        for _ in 0..60 {
            let one = &team[rng.usize(..3)];
            let other = &team[rng.usize(..3)];
            match rng.u8(..8) {
                0 => drop(one.merge(&other.export(id))),
                _ => one.act(id, &mut rng),
            }
        }
        let mut bundles = team.each_ref().map(|machine| machine.export(id));
        let newcomer = Machine::empty("Di");
        let outcomes = team.iter().chain([&newcomer]).map(|machine| {
            rng.shuffle(&mut bundles);
            bundles.iter().for_each(|bundle| drop(machine.merge(bundle)));
            assert_eq!(machine.merge(&bundles[0]).new_events, 0, "seed {seed}");
            let run = machine.run(id);
            for file in format::evidence_of(&run) {
                blobs::read(machine.ws.project(), file).unwrap();
            }
            let derived = machine.ws.store().read(|db| {
                let results = run.ids().map(|id| history::results_of(db, &run.entry(id).key, 9));
                Ok((history::resolve(db, Some(&id.short()))?, results.collect::<Vec<_>>()))
            });
            // Only the machines that once had withdrawn evidence still know its name.
            (run.without_withdrawn(runs::redaction::Erasure::LeftOut).unwrap(), derived.unwrap())
        });
        let outcomes: Vec<_> = outcomes.collect();
        assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "seed {seed}");
    }
}

#[test]
fn verdicts_that_disagree_are_a_conflict_until_a_person_settles_it() {
    let (ann, id) = Machine::with_run();
    let bo = Machine::empty("Bo");
    bo.merge(&ann.export(id));
    ann.record(id, Change::Verdict(Recording::new(Outcome::Passed, vec![FIRST])));
    let failed = bo.record(id, Change::Verdict(Recording::new(Outcome::Failed, vec![FIRST])));
    let Merged { run, new_events } = ann.merge(&bo.export(id));
    assert_eq!((new_events, run.totals.conflicts), (1, 1));

    let verdict = failed.events().next_back().unwrap().id;
    ann.record(id, Change::Accept { choices: vec![Choice { target: FIRST, verdict }] });
    let totals = bo.merge(&ann.export(id)).run.totals;
    assert_eq!((totals.conflicts, totals.failed, totals.blocked), (0, 1, 1));
}

type Members = BTreeMap<String, Vec<u8>>;

fn members(path: &Path) -> Members {
    let mut zip = ZipArchive::new(fs::File::open(path).unwrap()).unwrap();
    let names: Vec<_> = zip.file_names().map(|name| name.unwrap().into_owned()).collect();
    let read = |name: String| {
        let mut content = Vec::new();
        zip.by_name(&name).unwrap().read_to_end(&mut content).unwrap();
        (name, content)
    };
    names.into_iter().map(read).collect()
}

fn altered(path: &Path, alter: impl FnOnce(&mut Members)) -> PathBuf {
    let mut members = members(path);
    let path = path.with_file_name("altered.zip");
    alter(&mut members);
    let mut zip = ZipWriter::new(fs::File::create(&path).unwrap());
    for (name, content) in members {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(&content).unwrap();
    }
    zip.finish().unwrap();
    path
}

/// Keeps the manifest true, as someone who edits a bundle on purpose would.
fn edit_events(members: &mut Members, edit: impl FnOnce(&str) -> String) {
    let events = edit(std::str::from_utf8(&members[EVENTS]).unwrap());
    let manifest = Manifest { version: VERSION, events_sha256: ContentHash::of(&events) };
    members.insert(MANIFEST.into(), serde_json::to_vec(&manifest).unwrap());
    members.insert(EVENTS.into(), events.into());
}

#[test]
fn a_bad_bundle_is_refused_and_changes_nothing() {
    let (ann, id) = Machine::with_run();
    let bo = Machine::empty("Bo");
    ann.record(id, ann.attach(FIRST, "a log"));
    let good = ann.export(id);
    let refuses = |path: &Path, why: &str| {
        let error = merge(&bo.ws, path).unwrap_err();
        assert!(error.code == Code::InvalidBundle && error.message.contains(why), "{why}: {error}");
        assert_eq!(bo.ws.store().read(journal::last_seq).unwrap(), 0);
        assert!(!bo.dir.path().join(".testdeck/evidence").exists());
    };
    for name in members(&good).keys() {
        refuses(&altered(&good, |all| drop(all.remove(name))), name);
        refuses(&altered(&good, |all| all.get_mut(name).unwrap().push(b'x')), name);
    }
    let newer = |all: &mut Members| drop(all.insert(MANIFEST.into(), br#"{"version":3}"#.into()));
    refuses(&altered(&good, newer), "newer testdeck");
    for (from, to, why) in [
        ("evidence_added.v1", "evidence_added.v9", "unknown variant"),
        ("\"entry\":0", "\"entry\":7", "a case that its run lacks"),
        ("\"clock\":1", "\"clock\":4294967295", "not one run's journal"),
        ("\"size\":5", "\"size\":6", "recorded size"),
    ] {
        refuses(&altered(&good, |all| edit_events(all, |events| events.replace(from, to))), why);
    }
    refuses(&altered(&good, |all| edit_events(all, |events| events.repeat(2))), "not one run's");
    refuses(&altered(&good, |all| edit_events(all, |_| String::new())), "valid start");
    let bytes = fs::read(&good).unwrap();
    let cut = good.with_file_name("cut.zip");
    for length in [0, 10, bytes.len() / 2] {
        fs::write(&cut, &bytes[..length]).unwrap();
        refuses(&cut, "not a run bundle");
    }

    let forged = altered(&good, |all| edit_events(all, |events| events.replace("log.txt", "x")));
    assert!(merge(&ann.ws, &forged).unwrap_err().message.contains("another history"));
}

#[test]
fn no_name_in_a_bundle_decides_where_a_file_goes() {
    let (ann, id) = Machine::with_run();
    let bo = Machine::empty("Bo");
    ann.record(id, ann.attach(FIRST, "a log"));
    bo.merge(&altered(&ann.export(id), |all| {
        all.insert("evidence/../../planted".into(), b"x".into());
        edit_events(all, |events| {
            events.replace("log.txt", "../../planted").replace("text/plain", "../..")
        });
    }));
    let names = |dir: &str| -> Vec<_> {
        let entries = fs::read_dir(bo.dir.path().join(dir)).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    };
    assert_eq!(names(""), [".testdeck"]);
    assert_eq!(names(".testdeck/evidence"), [format!("{}.bin", ContentHash::of("a log"))]);
}

#[test]
fn removed_evidence_stays_behind_and_missing_evidence_stops_an_export() {
    let (ann, id) = Machine::with_run();
    let run = ann.record(id, ann.attach(FIRST, "a password"));
    let attached = &run.state(FIRST.entry).latest.attachments[0];
    let kept = blobs::path(ann.ws.project(), &attached.evidence);
    let path = ann.dir.path().join("a.zip");
    fs::remove_file(kept).unwrap();
    assert!(export(&ann.ws, &run, &path).unwrap_err().message.contains("restore log.txt"));
    assert!(!path.exists());

    ann.attach(FIRST, "a password");
    ann.record(id, Change::Detach { target: FIRST, attachment: attached.event });
    assert!(!members(&ann.export(id)).keys().any(|name| name.starts_with("evidence")));
}
