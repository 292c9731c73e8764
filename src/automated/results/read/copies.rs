//! Many runners write JUnit XML beside their own format. The same results must count once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Parsed, junit, testng};
use crate::automated::results::{Status, TestResult};

/// A report's tests by their suite.
type Classes<'a> = HashMap<&'a str, Vec<&'a TestResult>>;

/// Removes from the JUnit files what a report in another format tells as well.
pub fn remove(reports: &mut Vec<(PathBuf, Parsed)>) {
    let (mut junit_files, originals): (Vec<_>, Vec<_>) =
        reports.drain(..).partition(|(_, report)| report.format == junit::FORMAT);

    for (path, original) in &originals {
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut classes = Classes::new();
        for test in &original.tests {
            classes.entry(&test.suite).or_default().push(test);
        }
        junit_files.retain_mut(|(junit_path, copy)| {
            // Only testdeck's own file says which part of the suite it is.
            if copy.tests.is_empty() || copy.part.is_some() {
                return true;
            }
            // TestNG and Surefire spread their copies over several files and subfolders.
            if original.format == testng::FORMAT && junit_path.starts_with(folder) {
                copy.tests.retain(|test| !is_told_by_testng(test, &classes, original));
            } else if junit_path.parent() == Some(folder) && has_same_tests(copy, original) {
                copy.tests.clear();
            }
            !copy.tests.is_empty() || !copy.problems.is_empty()
        });
    }
    reports.extend(originals.into_iter().chain(junit_files));
}

/// Copies list failed configuration methods as tests, and add the arguments to a method's name.
fn is_told_by_testng(copy: &TestResult, classes: &Classes<'_>, testng: &Parsed) -> bool {
    let Some(in_class) = classes.get(copy.suite.as_str()) else { return false };
    let is_same_method = |test: &TestResult| {
        let rest = copy.name.strip_prefix(&test.name);
        rest.is_some_and(|rest| !rest.starts_with(|next: char| next.is_alphanumeric()))
    };
    let mut namesakes = in_class.iter().filter(|test| is_same_method(test)).peekable();
    if namesakes.peek().is_none() {
        let is_failed_configuration = copy.has_failed() && !testng.problems.is_empty();
        return is_failed_configuration || copy.last.status == Status::Skipped;
    }
    // A failure of which TestNG knows nothing is from another run.
    !copy.has_failed()
        || namesakes.any(|test| test.is_flaky() || test.last.status != Status::Passed)
}

/// Formats differ in how much of the suite's name they put before a test's, and in their order.
fn has_same_tests(copy: &Parsed, original: &Parsed) -> bool {
    if copy.tests.len() != original.tests.len() {
        return false;
    }
    let mut unmatched: Vec<_> = original.tests.iter().rev().collect();
    copy.tests.iter().all(|test| {
        let twin = unmatched.iter().rposition(|other| {
            other.last.status == test.last.status
                && (other.name.ends_with(&test.name) || test.name.ends_with(&other.name))
        });
        twin.map(|index| unmatched.remove(index)).is_some()
    })
}
