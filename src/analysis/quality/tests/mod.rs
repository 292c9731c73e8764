mod automated;
mod builds;
mod manual;
mod properties;
mod release;

use std::collections::BTreeSet;

use super::gate::{self, Decision, Gate, Request};
use super::reduction::{self, Goal, Test};
use super::*;
use crate::automated::results::{self, Build, Origin};
use crate::base::actor::Actor;
use crate::base::error::Code;
use crate::base::metric::Metric;
use crate::base::workspace::Workspace;
use crate::base::workspace::testing::workspace;

fn import(ws: &Workspace, build: &str, commit: &str, tap: &str) {
    let path = ws.project().root().join("results.tap");
    std::fs::write(&path, format!("{}\n1..{}", tap.replace(';', "\n"), tap.split(';').count()))
        .unwrap();
    let origin =
        Origin { build: Some(build.into()), commit: Some(commit.into()), ..Origin::default() };
    results::import(ws, &Actor::cli("ci"), &[path], origin).unwrap();
}

fn gate_of(ws: &Workspace, build: &str) -> Gate {
    gate::evaluate(ws, Build::named(Some(build), None), &Request::default()).unwrap()
}

fn violated(ws: &Workspace, build: &str) -> Vec<String> {
    gate_of(ws, build).violations().map(|check| check.metric.name()).collect()
}

#[test]
fn a_build_counts_each_test_once_by_its_own_last_result() {
    let (_dir, ws) = workspace(&[]);
    assert_eq!(violated(&ws, "1"), ["pass_rate"]);
    import(&ws, "1", "aaaaaaa", "ok 1 a;not ok 2 b");
    import(&ws, "2", "bbbbbbb", "ok 1 a;ok 2 b");
    assert_eq!((violated(&ws, "1"), violated(&ws, "2")), (vec!["pass_rate".into()], vec![]));
    assert_eq!(gate_of(&ws, "3").checks[0].check.figure.value, None);

    import(&ws, "1", "aaaaaaa", "ok 1 a;ok 2 b # SKIP");
    assert_eq!(violated(&ws, "aaaaaaa"), ["pass_rate"]);
    import(&ws, "1", "aaaaaaa", "ok 1 b");
    assert_eq!(violated(&ws, "1"), ["flaky_tests"]);
    assert_eq!(gate_of(&ws, "1").checks[0].check.figure.detail, "2 passed (1 flaky)");
    import(&ws, "1", "ccccccc", "ok 1 a;ok 2 b");
    assert_eq!(gate_of(&ws, "1").decision, Decision::Pass);
}

#[test]
fn a_run_that_broke_off_counts_until_one_as_large_has_ended() {
    let (_dir, ws) = workspace(&[]);
    import(&ws, "1", "aaaaaaa", "ok 1 a;ok 2 b;Bail out! no database");
    import(&ws, "1", "aaaaaaa", "ok 1 a");
    assert_eq!(violated(&ws, "1"), ["unfinished_runs"]);
    import(&ws, "1", "aaaaaaa", "ok 1 a;ok 2 b;ok 3 c");
    assert_eq!(gate_of(&ws, "1").decision, Decision::Pass);
}

#[test]
fn a_named_rule_needs_its_figure_and_one_can_be_switched_off() {
    let (_dir, ws) = workspace(&[("testdeck.toml", "[gate]\ncoverage = 50\npass_rate = false")]);
    import(&ws, "1", "aaaaaaa", "not ok 1 a");
    assert_eq!(violated(&ws, "1"), ["coverage"]);
    assert_eq!(gate_of(&ws, "1").unchecked[&Metric::PassRate], "switched off");
}

#[test]
fn a_waiver_is_a_persons_and_covers_only_what_they_saw() {
    let (_dir, ws) = workspace(&[]);
    let ann = Actor::human("Ann");
    let rule = Metric::PassRate;
    import(&ws, "1", "aaaaaaa", "not ok 1 a;ok 2 b");
    import(&ws, "2", "bbbbbbb", "not ok 1 a;ok 2 b");
    let waive = |actor, rule, reason| waivers::waive(&ws, actor, &gate_of(&ws, "1"), rule, reason);
    let bot = Actor::agent("bot", None);
    assert_eq!(waive(&bot, rule, "fine").unwrap_err().code, Code::NotAllowed);
    assert_eq!(waive(&ann, rule, " ").unwrap_err().code, Code::ReasonRequired);
    assert_eq!(waive(&ann, Metric::FlakyTests, "x").unwrap_err().code, Code::InvalidParams);
    let waived = waive(&ann, rule, "known").unwrap();
    assert_eq!(waived.summary(), "build 1 passes the gate, waiving pass rate");
    assert_eq!(violated(&ws, "2"), ["pass_rate"]);

    let withdrawn = waivers::withdraw(&ws, &ann, waived.build, rule).unwrap();
    assert_eq!(withdrawn.decision, Decision::Fail);
    waive(&ann, rule, "known").unwrap();
    import(&ws, "1", "ccccccc", "ok 1 a;not ok 2 b");
    assert_eq!(violated(&ws, "1"), ["pass_rate"]);
}

#[test]
fn the_source_is_measured_without_its_tests_comments_and_spacing() {
    let body = |name: &str| {
        String::from_iter((0..7).map(|number| format!("    {name}{number} = f({number})\n")))
    };
    let (_dir, ws) = workspace(&[
        ("a.py", &format!("import os\ndef a():\n{}    if x or y: pass\n", body("v"))),
        ("b.py", &format!("def b():\n    # the same\n{}", body("v").replace(" = ", "="))),
        ("c.py", &format!("def c():\n{}", body("w"))),
        ("test_a.py", &format!("def test():\n{}", body("w"))),
    ]);
    let mut gauge = Gauge::new(&ws, None, &Given::default());
    let duplication = gauge.figure(Metric::Duplication).unwrap();
    assert_eq!(duplication.detail, "14 of 25 lines");
    assert_eq!(duplication.culprits, ["a.py:3-9", "b.py:3-9"]);
    let values = [Metric::Complexity, Metric::MaxComplexity, Metric::CodeSmells, Metric::ErrorRate];
    assert_eq!(
        values.map(|metric| gauge.figure(metric).unwrap().value),
        [Some(1.7), Some(3.0), Some(0.0), None]
    );
}

#[test]
fn risk_grows_with_each_factor_and_is_unknown_without_tests() {
    let (_dir, ws) = workspace(&[]);
    let score = |figures: &[(Metric, f64)]| {
        let mut given = Given::default();
        figures.iter().for_each(|&(metric, value)| given.set(metric, Some(value)).unwrap());
        risk::assess(&mut Gauge::new(&ws, None, &given), risk::Level::Medium).unwrap().score()
    };
    assert_eq!(score(&[(Metric::Coverage, 90.0)]), None);
    assert_eq!(score(&[(Metric::FailureRate, 0.0)]), Some(0.0));
    assert_eq!(score(&[(Metric::FailureRate, 5.0)]), Some(40.0));
    assert_eq!(score(&[(Metric::FailureRate, 5.0), (Metric::Coverage, 60.0)]), Some(55.0));
    assert_eq!(score(&[(Metric::CriticalFindings, 2.0)]), Some(90.0));
}

#[test]
fn a_reduction_is_refused_only_if_no_choice_would_do() {
    let (_dir, ws) = workspace(&[]);
    let mut random = fastrand::Rng::with_seed(7);
    let mut algorithms = BTreeSet::new();
    for _ in 0..400 {
        let test = |id: usize| Test {
            id: id.to_string(),
            duration_ms: Some(random.f64() * 100.0),
            covers: (0..random.usize(1..7)).map(|_| random.usize(..12).to_string()).collect(),
            is_critical: random.usize(..15) == 0,
        };
        let tests: Vec<_> = (0..10).map(test).collect();
        let limit = random.usize(2..6);
        let coverage = [1.0, 0.9, 0.75][random.usize(..3)];
        let covered = |kept: &[usize]| {
            BTreeSet::from_iter(kept.iter().flat_map(|&at| &tests[at].covers)).len()
        };
        let all = covered(&Vec::from_iter(0..10));
        let will_do = |kept: &[usize]| {
            kept.len() <= limit
                && covered(kept) as f64 >= coverage * all as f64 - 1e-9
                && (0..10).all(|at| !tests[at].is_critical || kept.contains(&at))
        };
        let size = Some(limit as f64 / 10.0);
        match reduction::reduce(
            &ws,
            &tests,
            Goal { size, coverage, keeps_critical: true, keeps_suspects: false },
        ) {
            Ok(reduced) => {
                assert!(will_do(&reduced.kept) && reduced.items_covered == covered(&reduced.kept));
                algorithms.insert(reduced.algorithm);
            }
            Err(error) => {
                assert_eq!(error.code, Code::CoverageCannotBeMaintained);
                let choice = |bits: u32| Vec::from_iter((0..10).filter(|at| bits >> at & 1 == 1));
                assert!(
                    !(0..1024_u32)
                        .any(|bits| bits.count_ones() as usize <= limit && will_do(&choice(bits)))
                );
                algorithms.insert("refused");
            }
        }
    }
    assert_eq!(algorithms.len(), 3);
}
