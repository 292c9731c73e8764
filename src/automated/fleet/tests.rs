use std::collections::BTreeMap;

use super::policy::Queue;
use super::*;
use crate::automated::results::sarif::{self, Level};
use crate::base::actor::Actor;
use crate::base::error::Code;
use crate::base::workspace::testing::workspace;

#[test]
fn shards_cover_each_unit_once_in_any_order_and_are_balanced() {
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..100 {
        let mut units: Vec<_> = (0..random.usize(..60)).map(|n| format!("t{n:02}")).collect();
        let timed = units.iter().filter(|_| random.bool()).cloned().collect::<Vec<_>>();
        let seconds: BTreeMap<_, _> =
            timed.into_iter().map(|unit| (unit, random.f64() * 9.0)).collect();
        let count = random.usize(1..9);
        let expected = units.clone();
        let mut all = Vec::new();
        for number in 1..=count {
            random.shuffle(&mut units);
            all.extend(
                format!("{number}/{count}")
                    .parse::<Shard>()
                    .unwrap()
                    .select(units.clone(), &seconds),
            );
        }
        all.sort();
        assert_eq!(all, expected);
    }
    let seconds = BTreeMap::from(
        [("a", 1.0), ("b", 1.0), ("c", 3.0), ("d", 1.0)].map(|(u, s)| (u.to_owned(), s)),
    );
    assert_eq!(
        "1/2".parse::<Shard>().unwrap().select(seconds.keys().cloned().collect(), &seconds),
        ["c"]
    );
    assert!(["0/2", "3/2", "1", "1/0"].iter().all(|bad| bad.parse::<Shard>().is_err()));
}

#[test]
fn each_policy_hands_out_batches_as_documented() {
    // Worker 0 is stuck in its first batch, while worker 1 takes what it can.
    let taken_by_second = |policy| {
        let mut queue = Queue::new(policy, 2, vec![1, 2, 3, 4, 5]);
        assert_eq!(queue.take(0), Some(1));
        Vec::from_iter(std::iter::from_fn(|| queue.take(1)))
    };
    assert_eq!(taken_by_second(Policy::of(Topology::Hierarchical).unwrap()), [2, 3, 4, 5]);
    assert_eq!(taken_by_second(Policy::of(Topology::Mesh).unwrap()), [2, 4, 5, 3]);
    assert_eq!(taken_by_second(Policy::of(Topology::Ring).unwrap()), [2, 4]);
}

#[test]
fn sarif_levels_come_from_rules_and_suppressed_findings_do_not_count() {
    let log = r#"{"runs": [{"tool": {"driver": {"name": "scan", "rules": [{"id": "R1",
        "defaultConfiguration": {"level": "error"}, "properties": {"security-severity": "8.1"}}]}},
        "results": [{"ruleId": "R2", "message": {"text": "meh"}},
        {"ruleIndex": 0, "message": {"text": "bad"}, "locations": [{"physicalLocation":
            {"artifactLocation": {"uri": "a.py"}, "region": {"startLine": 3}}}]},
        {"ruleId": "R1", "suppressions": [{"kind": "inSource"}]}, {"ruleId": "R1", "kind": "pass"}]}]}"#;
    let (dir, _ws) =
        workspace(&[("log", &format!("\u{feff}{log}")), ("failed", r#"{"runs": [{"tool": {}}]}"#)]);
    let findings = sarif::read(&dir.path().join("log")).unwrap();
    let read = Vec::from_iter(
        findings
            .iter()
            .map(|finding| (finding.rule.as_deref().unwrap(), finding.level, finding.severity)),
    );
    assert_eq!(read, [("R1", Level::Error, Some(8.1)), ("R2", Level::Warning, None)]);
    assert_eq!(findings[0].location.as_ref().unwrap().to_string(), "a.py:3");
    assert_eq!(sarif::read(&dir.path().join("failed")).unwrap_err().code, Code::InvalidResults);
    let unfinished =
        r#"{"tool": {}, "results": [], "invocations": [{"executionSuccessful": false}]}"#;
    for runs in ["", unfinished] {
        std::fs::write(dir.path().join("log"), format!(r#"{{"runs": [{runs}]}}"#)).unwrap();
        assert_eq!(sarif::read(&dir.path().join("log")).unwrap_err().code, Code::InvalidResults);
    }
}

#[test]
fn a_recipe_that_cannot_finish_is_refused() {
    for (steps, complaint) in [
        (
            "{id = 'a', run = 'command', after = ['b']}, {id = 'b', run = 'command', after = ['a']}",
            "circle",
        ),
        ("{id = 'a', run = 'command', after = ['z']}", "`z`"),
        ("{id = 'a', run = 'command'}, {id = 'a', run = 'tests'}", "two steps"),
        ("{id = 'a', run = 'comand'}", "did you mean `command`"),
    ] {
        let (_dir, ws) = workspace(&[("recipes.toml", &format!("mine = [{steps}]"))]);
        let task = Task { recipe: "mine".into(), ..Task::default() };
        let error = orchestrate(&ws, &Actor::cli("ann"), task, |_, _| panic!("no step is a gate"))
            .unwrap_err();
        assert!(error.code == Code::InvalidConfig && error.message.contains(complaint), "{error}");
    }
}
