//! Which case a row is when its file is imported again.

use std::collections::BTreeMap;
use std::fs;

use super::writing::fates;
use super::*;
use crate::base::actor::Actor;
use crate::manual::runs::{self, Change, Outcome, Recording};

/// A row for each title, with steps of its own. `id` makes the first cell from the row's number.
fn sheet(id_column: &str, id: fn(usize) -> String, titles: &[&str]) -> String {
    let row = |(title, number)| format!("{},{title},1. {title} now,{title} done\n", id(number));
    let rows = String::from_iter(titles.iter().zip(1..).map(row));
    format!("{id_column},Title,Steps,Expected\n{rows}")
}

fn numbered(titles: &[&str]) -> String {
    sheet("No.", |number| number.to_string(), titles)
}

impl Bench {
    /// The title of each case, by its address.
    fn titles(&self) -> BTreeMap<String, String> {
        let all = cases::summaries(&self.ws).unwrap();
        all.into_iter().map(|case| (case.key.to_string(), case.title)).collect()
    }
}

#[test]
fn no_insertion_removal_or_reordering_gives_an_id_to_another_case() {
    type IdOfRow = fn(usize) -> String;
    let numberings: [(&str, IdOfRow); 5] = [
        ("No.", |number| number.to_string()),
        ("ID", |number| number.to_string()),
        ("ID", |number| format!("TC-{number:03}")),
        ("ID", |number| format!("TC-{}", number + 100)),
        ("Notes", |_| String::new()),
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for (column, id) in numberings {
        let bench = Bench::new();
        let mut titles = ["Pay", "Refund", "Login", "Search", "Void", "Print", "Export"];
        for _ in 0..8 {
            random.shuffle(&mut titles);
            let before = bench.titles();
            let chosen = &titles[..random.usize(1..6)];
            bench.import("plan.csv", sheet(column, id, chosen), &[]);

            let after = bench.titles();
            assert!(before.iter().all(|(key, title)| after[key] == *title), "{before:?} {after:?}");
            for title in chosen {
                assert_eq!(after.values().filter(|here| here == title).count(), 1, "{after:?}");
            }
        }
    }
}

#[test]
fn an_edited_or_renamed_case_keeps_its_id_while_rows_shift() {
    let bench = Bench::new();
    bench.import("plan.csv", numbered(&["Pay", "Refund", "Void"]), &[]);
    let edited = numbered(&["Login", "Pay", "Refund", "Void"])
        .replace("Pay now", "Tap the card")
        .replace(",Refund,", ",Give money back,");
    bench.import("plan.csv", &edited, &[]);
    let titles = bench.titles();
    assert_eq!(
        [&titles["plan/1"], &titles["plan/2"], &titles["plan/3"]],
        ["Pay", "Give money back", "Void"]
    );
    assert_eq!(fates(&bench.import("plan.csv", &edited, &[])), [Fate::Unchanged; 4]);
}

#[test]
fn rows_with_one_title_are_told_apart_by_their_steps() {
    let bench = Bench::new();
    let first = bench.import("s.csv", "Title,Steps\nPay,Cash\nPay,Card\n", &[]);
    let second = bench.import("s.csv", "Title,Steps\nPay,Voucher\nPay,Card\nPay,Cash\n", &[]);
    assert_eq!(fates(&second), [Fate::New, Fate::Unchanged, Fate::Unchanged]);
    assert_eq!(second.cases[2].case.key, first.cases[0].case.key);
}

#[test]
fn a_tools_id_outlasts_any_edit_and_a_new_id_is_a_new_case() {
    let bench = Bench::new();
    bench.import("s.csv", "ID,Title,Steps\nC40,Pay,Tap\nC41,Void,Undo\nC42,Lock,Turn\n", &[]);
    let later = "ID,Title,Steps\nC40,Pay,Tap\nC41,Cancel a sale,Press red\nC77,Lock,Push\n";
    let import = bench.import("s.csv", later, &[]);
    assert_eq!(fates(&import), [Fate::Unchanged, Fate::Updated, Fate::New]);
    assert!(
        import.warnings[0].contains("no longer has 1 case") && import.warnings[0].contains("s/C42")
    );
}

#[test]
fn two_sources_with_the_same_name_ids_and_titles_each_keep_their_cases() {
    let bench = Bench::new();
    let sheet = |step: &str| format!("ID,Title,Steps\nTC-001,Sign in,{step}\n");
    bench.import("web/cases.csv", sheet("Click"), &[]);
    assert_eq!(fates(&bench.import("app/cases.csv", sheet("Tap"), &[])), [Fate::New]);
    assert_eq!(fates(&bench.import("app/cases.csv", sheet("Swipe"), &[])), [Fate::Updated]);
    assert_eq!(fates(&bench.import("web/cases.csv", sheet("Click"), &[])), [Fate::Unchanged]);

    let other = "ID,Title,Steps\nTC-001,Pay a fine,Pay\n";
    assert_eq!(fates(&bench.import("web/cases.csv", other, &["--overwrite"])), [Fate::New]);
    assert_eq!(bench.titles().len(), 3);
}

#[test]
fn a_source_that_was_moved_or_renamed_is_still_the_same() {
    let bench = Bench::new();
    bench.import("plan.csv", numbered(&["Pay", "Refund"]), &[]);
    fs::remove_file(bench.dir.path().join("plan.csv")).unwrap();
    bench.import("qa/plan.csv", numbered(&["Void", "Pay", "Refund"]), &[]);
    fs::remove_file(bench.dir.path().join("qa/plan.csv")).unwrap();
    bench.import("final.csv", numbered(&["Pay", "Refund", "Void"]), &[]);
    assert_eq!(bench.titles().len(), 3);
}

#[test]
fn what_the_first_release_imported_is_recognised() {
    let bench = Bench::new();
    for placed in bench.import("qa/plan.csv", numbered(&["Pay", "Refund"]), &[]).cases {
        let path = bench.dir.path().join(placed.case.path);
        fs::write(&path, fs::read_to_string(&path).unwrap().replace("./qa/", "")).unwrap();
    }
    let other = bench.import("fines/plan.csv", numbered(&["Fine"]), &[]);
    assert_eq!(fates(&other), [Fate::New]);
    bench.import("qa/plan.csv", numbered(&["Login", "Pay", "Refund"]), &[]);
    let titles = bench.titles();
    assert_eq!((&*titles["plan/1"], &*titles["plan/2"], titles.len()), ("Pay", "Refund", 4));
}

#[test]
fn a_deleted_cases_results_do_not_pass_to_the_row_that_has_its_number_now() {
    let bench = Bench::new();
    let key = bench.import("plan.csv", numbered(&["Pay"]), &[]).cases.remove(0).case.key;
    let ann = Actor::cli("ann");
    let source = runs::Source::Cases(vec![key.clone()]);
    let run = runs::start(&bench.ws, &ann, source, Default::default()).unwrap().run;
    let verdict = Recording::new(Outcome::Passed, vec![run.latest(runs::EntryId(0))]);
    runs::record(&bench.ws, run.id, &ann, Change::Verdict(verdict)).unwrap();
    fs::remove_dir_all(bench.dir.path().join("test-cases/plan")).unwrap();

    assert_ne!(bench.import("plan.csv", numbered(&["Login"]), &[]).cases[0].case.key, key);
}

#[test]
fn a_sheet_with_conflict_markers_is_refused() {
    let sheet = "Title,Steps\n<<<<<<< HEAD\nPay,Tap\n=======\nPay,Swipe\n>>>>>>> topic\n";
    assert!(refusal("s.csv", sheet).contains("line 2 is one of Git's conflict markers"));
}
