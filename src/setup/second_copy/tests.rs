use std::fs;
use std::time::{Duration, SystemTime};

use super::*;
use crate::base::actor::Actor;
use crate::base::blobs;
use crate::base::store::Durability;
use crate::base::store::journal::{self, Event};
use crate::base::workspace::testing::workspace;

/// Records an event that names a new file of about 300 kB, which is returned.
fn attach(ws: &Workspace, copies: &Copies, mark: &str) -> PathBuf {
    let file = blobs::from_bytes(ws, "a.txt", mark.repeat(300_000).as_bytes()).unwrap();
    let event = Event::outside_runs(
        &Actor::cli("ann"),
        serde_json::json!({"kind": "test.v1", "data": [file]}),
    );
    ws.store().write(Durability::Record, |db| journal::append(db, &event)).unwrap();
    copies.catch_up(ws, &mut None).unwrap();
    let name = blobs::path(ws.project(), &file).file_name().unwrap().to_owned();
    copies.own(ws.project()).evidence().join(name)
}

fn set_age(path: &Path, days: u64) {
    let time = SystemTime::now() - Duration::from_secs(days * 24 * 3600);
    fs::File::open(path).unwrap().set_modified(time).unwrap();
}

#[test]
fn past_the_limit_old_evidence_goes_first_where_the_project_still_has_it() {
    let data = tempfile::tempdir().unwrap();
    let copies = Copies { folder: data.path().into(), limit_bytes: MIB + MIB / 10 };
    let (gone, gone_ws) = workspace(&[]);
    let only_copy = attach(&gone_ws, &copies, "a");
    set_age(&only_copy, 9);
    drop((gone_ws, gone));

    let (_dir, ws) = workspace(&[]);
    let older = attach(&ws, &copies, "b");
    set_age(&older, 5);
    let newer = ["c", "d"].map(|mark| attach(&ws, &copies, mark));
    assert!(only_copy.exists() && !older.exists() && newer.iter().all(|file| file.exists()));
}

#[test]
fn a_copy_expires_ninety_days_after_its_database_was_found_gone() {
    let data = tempfile::tempdir().unwrap();
    let copies = Copies { folder: data.path().into(), limit_bytes: u64::MAX };
    let (gone, gone_ws) = workspace(&[]);
    attach(&gone_ws, &copies, "a");
    let orphan = copies.own(gone_ws.project());
    set_age(&orphan.database(), 400);
    drop((gone_ws, gone));

    let (_dir, ws) = workspace(&[]);
    attach(&ws, &copies, "b");
    assert!(orphan.exists());
    set_age(&orphan.0.join(trimming::ORPHANED_FILE), 91);
    attach(&ws, &copies, "c");
    assert!(!orphan.0.exists());
}
