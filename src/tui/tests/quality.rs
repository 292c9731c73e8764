use super::*;
use crate::automated::results::{self, Origin, coverage};

impl Rig {
    /// Four builds, in the last of which one test is broken and one is flaky.
    fn with_results() -> Self {
        let mut rig = Self::shop();
        let ws = rig.app.cx.ws.clone();
        let path = [rig.dir.path().join("report")];
        let mut docs = std::fs::read_to_string(rig.dir.path().join("docs/search.md")).unwrap();
        docs.push_str("\nREQ-7: a search forgives one typing error.\n");
        std::fs::write(rig.dir.path().join("docs/search.md"), docs).unwrap();
        for (build, [total, refund], hits) in [
            (1, ["ok", "ok"], 5),
            (2, ["ok", "ok"], 6),
            (3, ["not ok", "not ok"], 9),
            (3, ["not ok", "ok"], 9),
        ] {
            let origin = Origin { build: Some(format!("4.{build}.0")), ..Origin::default() };
            std::fs::write(
                &path[0],
                format!("1..3\nok 1 cart\n{total} 2 total\n{refund} 3 refund"),
            )
            .unwrap();
            results::import(&ws, &Actor::cli("ci"), &path, origin.clone()).unwrap();
            let lines = (1..=10).map(|line| format!("DA:{line},{}\n", u8::from(line <= hits)));
            std::fs::write(&path[0], format!("SF:a.js\n{}end_of_record", String::from_iter(lines)))
                .unwrap();
            coverage::import(&ws, &path, &origin).unwrap();
        }
        rig.press("5⇥");
        rig
    }
}

#[test]
fn the_overview_at_three_sizes() {
    let mut rig = Rig::with_results();
    for size in [(60, 24), (80, 24), (160, 45)] {
        rig.size = size;
        rig.snapshot("quality");
    }
    rig.size = (30, 10);
    rig.shows("Quality");
}

#[test]
fn a_violation_is_waived_with_a_reason_and_the_waiver_withdrawn() {
    let mut rig = Rig::with_results();
    rig.shows("build 4.3.0 fails the gate: untested cases, pass rate, flaky tests");
    rig.press("W⏎a hotfix⏎");
    rig.press("Wpass⏎SHOP-12 is accepted⏎W");
    rig.press("flaky⏎known⏎");
    rig.shows("waived by tester: SHOP-12 is accepted");
    rig.shows("✓ build 4.3.0 passes the gate");
    rig.press("Wpass⏎");
    rig.shows("✗ build 4.3.0 fails the gate: pass rate");
}
