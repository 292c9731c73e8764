//! Tests what agents store, share and learn.

use serde_json::json;

use super::learning::{self, Lesson, QValue};
use super::memory::{self, Permission, Query, Record, Sharing};
use super::{backups, inventory};
use crate::base::actor::Actor;
use crate::base::error::Code;
use crate::base::workspace::testing;

fn record(key: &str, age_seconds: i64, ttl: Option<u32>) -> Record {
    let record = Record::new(&Actor::agent("a", None), "plan", key, json!(0), ttl);
    Record { stored_ms: record.stored_ms - age_seconds * 1000, ..record }
}

#[test]
fn what_has_expired_is_hidden_and_in_the_end_dropped() {
    let (_dir, ws) = testing::workspace(&[]);
    for record in [
        record("ancient", 9_000_000, Some(1)),
        record("old", 100, Some(60)),
        record("for good", 50, Some(0)),
        record("new", 0, Some(600)),
    ] {
        memory::store(&ws, "a", record).unwrap();
    }
    let keys = |query: Query| {
        let (records, _) = memory::query(&ws, "a", &query, 0..9).unwrap();
        Vec::from_iter(records.into_iter().map(|record| record.key))
    };
    assert_eq!(keys(Query::default()), ["new", "for good"]);
    assert_eq!(
        keys(Query { includes_expired: true, ..Query::default() }),
        ["new", "for good", "old"]
    );
    assert_eq!(keys(Query { pattern: Some("plan:*d$".into()), ..Query::default() }), ["for good"]);
    assert!(memory::retrieve(&ws, "a", None, "plan:old").unwrap().unwrap().has_expired());
}

#[test]
fn a_shared_copy_keeps_its_permissions_through_every_door() {
    let (_dir, ws) = testing::workspace(&[]);
    let by = Actor::agent("a", None);
    memory::store(&ws, "a", record("k", 0, Some(600))).unwrap();
    let share = |permissions| Sharing {
        namespace: "shared".into(),
        targets: vec!["b".into()],
        permissions,
        ttl: None,
    };
    let copy = memory::share(&ws, &by, "a", ("plan", "k"), &share(vec![Permission::Read]))
        .unwrap()
        .remove(0);
    assert!(copy.ttl.is_some_and(|ttl| ttl <= 600));
    let change = || Record::new(&by, "shared", "b:k", json!(1), None);
    let read = |agent, namespace| {
        memory::retrieve(&ws, agent, Some(namespace), "b:k").map(|found| found.unwrap().value)
    };

    assert_eq!(
        (read("b", "shared"), read("c", "shared").unwrap_err().code),
        (Ok(json!(0)), Code::NotAllowed)
    );
    assert_eq!(memory::store(&ws, "b", change()).unwrap_err().code, Code::NotAllowed);
    assert_eq!(memory::query(&ws, "c", &Query::default(), 0..9).unwrap().1, 1);
    backups::create(&ws, "shared", None).unwrap();
    backups::restore(&ws, "c", "latest", Some("mine".into())).unwrap();
    assert!(read("c", "mine").is_err());
    let stranger = Actor::agent("c", None);
    assert!(memory::share(&ws, &stranger, "c", ("shared", "b:k"), &share(vec![])).is_err());
    assert!(
        memory::share(&ws, &stranger, "c", ("plan", "k"), &share(vec![Permission::Write])).is_err()
    );

    memory::share(&ws, &by, "a", ("plan", "k"), &share(vec![Permission::Read, Permission::Write]))
        .unwrap();
    memory::store(&ws, "b", change()).unwrap();
    assert!(read("b", "shared") == Ok(json!(1)) && read("c", "shared").is_err());
}

#[test]
fn values_average_by_their_counts_in_any_order() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut updates: Vec<_> =
        (0..30).map(|_| (random.f64() * 10.0 - 5.0, random.u32(1..9))).collect();
    let count: u32 = updates.iter().map(|(_, count)| count).sum();
    let mean = updates.iter().map(|(value, count)| value * f64::from(*count)).sum::<f64>()
        / f64::from(count);
    let (_dir, ws) = testing::workspace(&[]);
    for agent in ["a", "b"] {
        random.shuffle(&mut updates);
        let learn = |&(q_value, update_count): &(f64, u32)| {
            let value =
                QValue { state_key: "s".into(), action_key: "x".into(), q_value, update_count };
            learning::learn(&ws, Lesson::new(agent, value)).unwrap().lesson.content
        };
        let last = updates.iter().map(learn).reduce(|_, last| last).unwrap();
        assert!((last.q_value - mean).abs() < 1e-9 && last.update_count == count);
    }
    assert_eq!(inventory::browse(&ws, "s → x", 9).unwrap().len(), 2);
}
