use std::collections::BTreeSet;
use std::path::PathBuf;

use super::*;
use crate::base::store::journal;
use crate::manual::runs::{self, Status, history};

fn files_under(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn every_file_of_the_shop_is_embedded() {
    let assets = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/demo");
    let mut on_disk = BTreeSet::from_iter(files_under(&assets));
    on_disk.retain(|path| !path.starts_with(assets.join("evidence")));
    assert!(on_disk.remove(&assets.join("manifest.toml")));
    assert_eq!(on_disk, files::PROJECT.iter().map(|(name, _)| assets.join(name)).collect());
}

#[test]
fn the_history_is_a_marked_sample_in_the_past_by_the_user_and_one_agent() {
    let dir = tempfile::tempdir().unwrap();
    let ws = prepare(dir.path()).unwrap();
    let summaries = ws.store().read(|db| history::list(db, &Default::default())).unwrap();
    let runs: Vec<_> = summaries.iter().map(|run| runs::load(&ws, run.id).unwrap()).collect();
    assert!(summaries.iter().all(|run| run.title().starts_with("Sample: ")));
    for event in runs.iter().flat_map(|run| run.events()) {
        let name = if event.actor.is_agent() { "sample-agent" } else { ws.project().user_name() };
        assert_eq!(event.actor.name, name);
        assert!(event.at < journal::now());
    }

    let current = &runs[0];
    let status = |case| current.state(current.resolve_address(case).unwrap()).status();
    assert_eq!((status("TC-102"), status("TC-106")), (Status::Failed, Status::Blocked));
    assert_eq!(current.totals.unconfirmed, 1);
    assert_eq!(current.name_of(current.queue(None).next().unwrap()), "TC-104");
}
