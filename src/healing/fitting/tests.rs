//! Tests that fitting learns from its data.

use super::*;

#[test]
fn fitting_learns_from_other_sites_what_the_priors_get_wrong() {
    // On these sites ids are handed out anew in each release, and mean nothing.
    let site = |number: usize| {
        let link = |id: usize, word: usize| serde_json::json!({"tag": "a", "id": format!("{id}"), "class": format!("c{number}x{word}")});
        let target = |at: usize| {
            serde_json::json!({"old": link((at + 1) % 6, at), "match": [at], "near": [at], "removed": [at],
                "broken": true, "duplicate_remains": false})
        };
        let (candidates, targets): (Vec<_>, Vec<_>) =
            (0..6).map(|at| (link(at, at), target(at))).unzip();
        serde_json::from_value(serde_json::json!({"candidates": candidates, "targets": targets}))
            .unwrap()
    };
    let fitted = fit(&[site(0), site(1), site(2)]);
    assert!(fitted.weights[&Signal::SameId] < Signal::SameId.prior() / 2.0);
    assert_eq!(fitted.cross_validated_alone.exact, Some(100.0));
}
