//! The Fleet screen, with a job that has ended and one that waits.

use super::*;
use crate::automated::fleet::{self, Fleet, Topology, Worker, WorkerType};
use crate::automated::results::{self, About, Counts, Execution, ExecutionId, Origin};
use crate::services::jobs::{Job, Kind, Progress, State};

#[test]
fn screens_of_the_fleet() {
    let mut rig = Rig::shop();
    let ws = &rig.app.cx.ws.clone();
    // With every place taken, the machine's cores have no say in what is listed.
    let fleet = Fleet::create(ws, Topology::Hierarchical, 5, Vec::new()).unwrap();
    for name in ["ada", "bo", "cy", "di", "ed"] {
        let kind =
            if name == "ed" { WorkerType::SecurityScanner } else { WorkerType::TestExecutor };
        fleet::spawn(
            ws,
            &fleet,
            Worker {
                name: name.into(),
                kind,
                capabilities: vec!["any".into()],
                ..Worker::default()
            },
        )
        .unwrap();
    }
    let agent = Actor::agent("bot", None);
    let _waiting = Job::create(ws, &Actor::cli("ann"), Kind::Tests, "pytest tests/slow").unwrap();
    let job = Job::create(ws, &agent, Kind::Tests, "pytest").unwrap();
    job.log("$ pytest\ntests/test_cart.py .F\n\x1b[31m1 failed\x1b[0m, 1 passed\n");
    let report = r#"<testsuite name="tests/test_cart.py"><testcase name="test_adds"/>
        <testcase name="test_pays" file="tests/test_cart.py" line="12">
        <failure message="the card was declined"/></testcase></testsuite>"#;
    let tests = results::read::any(report).unwrap().tests;
    let about = About {
        outcome: results::Outcome::Failed,
        counts: Some(Counts::of(&tests)),
        ..About::new(ExecutionId(job.id.0), &agent, "pytest", Origin::default())
    };
    results::save(ws, &Execution { about: about.clone(), tests }).unwrap();
    job.report(&Progress { done: 2, failed: 1, total: Some(2), ..Progress::default() }).unwrap();
    let id = job.id.short();
    job.finish(State::Failed, &about.summary()).unwrap();
    rig.hear();
    rig.press("3");
    for (width, height) in [(160, 45), (60, 24)] {
        rig.size = (width, height);
        rig.shows("the card was declined");
        insta::assert_snapshot!(format!("fleet_{width}"), rig.screen().replace(&id, "########"));
    }
}
