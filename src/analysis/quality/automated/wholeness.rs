//! Whether a build's own executions add up to its whole suite.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::tally::{Execution, Tally};
use crate::analysis::quality::first_few;
use crate::automated::results::{About, Outcome, Status};
use crate::base::text;

const MAX_PROBLEM_CHARS: usize = 200;

/// Describes the runs that broke off, the shards that never came, and the runs of chosen tests
/// that stand in for a suite.
pub fn unfinished(executions: &[Execution]) -> Vec<String> {
    let broken = executions.iter().filter(|execution| !has_ended(&execution.about));
    let broken = broken.filter(|execution| !is_made_up_for(execution, executions));
    let mut unfinished: Vec<_> = broken.map(|execution| describe(&execution.about)).collect();
    unfinished.extend(missing_shards(executions));
    unfinished.extend(only_chosen(executions));
    unfinished
}

/// Whether it ran to its end, and its tests tell all that went wrong.
fn has_ended(about: &About) -> bool {
    let is_empty = about.counts.is_none_or(|counts| counts.total == 0);
    match about.outcome {
        Outcome::Passed => true,
        Outcome::Failed => {
            about.problems.is_empty() && about.counts.is_none_or(|counts| counts.failed > 0)
        }
        // A shard or a pattern may well come to nothing, but a suite may not.
        Outcome::NoTests => about.is_partial || !is_empty,
        _ => false,
    }
}

fn describe(about: &About) -> String {
    let problem = about.problems.first().map(|problem| text::one_line(problem));
    let problem =
        problem.map(|problem| format!(" ({})", text::shortened(&problem, MAX_PROBLEM_CHARS)));
    format!("{} {}{}", about.source, about.summary(), problem.unwrap_or_default())
}

/// Whether the same tests have run to their end since.
fn is_made_up_for(broken: &Execution, executions: &[Execution]) -> bool {
    let about = &broken.about;
    if about.has_unlisted_tests || (about.is_imported() && broken.tests.is_empty()) {
        return false;
    }
    let repeats: Vec<_> = executions
        .iter()
        // Cancelling says nothing against the code, so an earlier run will do.
        .filter(|other| other.row > broken.row || about.outcome == Outcome::Cancelled)
        .filter(|other| has_ended(&other.about) && other.about.source == about.source)
        .filter(|other| other.about.origin.environment == about.origin.environment)
        .filter(|other| about.is_of_chosen_tests() || !other.about.is_of_chosen_tests())
        .collect();
    !repeats.is_empty() && holds_all_tests(&repeats, &[broken])
}

fn holds_all_tests(holders: &[&Execution], wanted: &[&Execution]) -> bool {
    let held: HashSet<_> = holders.iter().flat_map(|execution| execution.keys()).collect();
    wanted.iter().flat_map(|execution| execution.keys()).all(|key| held.contains(key))
}

fn missing_shards(executions: &[Execution]) -> Vec<String> {
    let mut splits = BTreeMap::<_, (BTreeSet<usize>, Vec<&Execution>)>::new();
    for execution in executions {
        for shard in &execution.about.shards {
            let (numbers, holders) = splits.entry((&shard.suite, shard.count)).or_default();
            if has_ended(&execution.about) {
                numbers.insert(shard.number);
            }
            holders.push(execution);
        }
    }
    let is_whole =
        |execution: &&Execution| execution.about.part().is_none() && has_ended(&execution.about);
    let whole: Vec<_> = executions.iter().filter(is_whole).collect();

    let mut missing = Vec::new();
    for ((suite, count), (numbers, holders)) in splits {
        let has_tests = holders.iter().any(|execution| !execution.tests.is_empty());
        if has_tests && holds_all_tests(&whole, &holders) {
            continue;
        }
        let absent = (1..=count).filter(|number| !numbers.contains(number));
        missing.extend(
            absent.map(|number| format!("shard {number} of {count} of {suite} is missing")),
        );
    }
    missing
}

/// An imported file may be any runner's, so it can stand for the suite of any chosen tests.
/// A folder may have another runner than the project's own command is named after.
fn only_chosen(executions: &[Execution]) -> Vec<String> {
    let (chosen, suites): (Vec<_>, Vec<_>) =
        executions.iter().partition(|execution| execution.about.is_of_chosen_tests());
    let mut without_suite = BTreeMap::<_, BTreeSet<String>>::new();
    for execution in chosen {
        let is_its_suite = |suite: &&Execution| {
            suite.about.source == execution.about.source
                || suite.about.is_imported()
                || execution.about.is_imported()
                || execution.about.is_of_subfolder
        };
        if !suites.iter().any(is_its_suite) {
            let names = without_suite.entry(&execution.about.source).or_default();
            names.extend(execution.keys().map(ToString::to_string));
        }
    }
    let describe = |(source, names): (&String, BTreeSet<String>)| {
        let names = first_few(&Vec::from_iter(names)).unwrap_or("none".into());
        format!("{source} ran only chosen tests ({names}), and never its whole suite")
    };
    without_suite.into_iter().map(describe).collect()
}

/// Describes the runs that skipped most of their tests.
/// A test that another run of the build has run does not count as skipped.
pub fn mostly_skipped(executions: &[Execution], tally: &Tally) -> Vec<String> {
    let suites = executions.iter().filter(|execution| !execution.about.is_partial);
    let mut mostly_skipped = BTreeSet::new();
    for execution in suites {
        let is_skipped =
            |key: &&_| tally.tests.get(*key).is_some_and(|test| test.status == Status::Skipped);
        let skipped = execution.keys().filter(is_skipped).count();
        mostly_skipped.extend(if_most(&execution.about.source, skipped, execution.tests.len()));
    }
    if mostly_skipped.is_empty() {
        let counts = tally.counts();
        mostly_skipped.extend(if_most("the build", counts.skipped, counts.total));
    }
    mostly_skipped.into_iter().collect()
}

fn if_most(source: &str, skipped: usize, total: usize) -> Option<String> {
    (2 * skipped > total).then(|| format!("{source} skipped {skipped} of {total} tests"))
}
