//! Output that was written for people: what can still be learnt of tests behind make or a script.

use crate::automated::results::read::tap;
use crate::automated::results::{Attempt, Counts, Status, TestResult};

#[derive(Default)]
pub struct Plain {
    pub tap: tap::Stream,
    /// From `go test -v`.
    pub go: Vec<TestResult>,
    /// The sum of the runners' closing lines.
    pub summary: Option<Counts>,
    /// Between pytest's opening and closing lines.
    pub is_in_pytest: bool,
    is_go_verbose: bool,
    /// How many tests unittest said that it ran, until it says how they went.
    unittest_ran: Option<usize>,
}

fn status(word: &str) -> Option<Status> {
    match word {
        "passed" | "passing" | "pass" => Some(Status::Passed),
        "failed" | "failing" | "fail" | "error" | "errors" | "failures" => Some(Status::Failed),
        "skipped" | "skip" | "pending" | "ignored" | "todo" | "xfailed" => Some(Status::Skipped),
        _ => None,
    }
}

/// `passed` and 3 from both `3 passed` and `passed=3`.
fn counted(line: &str, is_number_first: bool) -> Vec<(Status, usize)> {
    let words: Vec<_> =
        line.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let (number, word) = if is_number_first { (0, 1) } else { (1, 0) };
    words.windows(2).filter_map(|pair| status(pair[word]).zip(pair[number].parse().ok())).collect()
}

impl Plain {
    pub fn line(&mut self, line: &str) {
        // A program may print "ok" for any reason, so TAP must show its plan or count its tests.
        let number = line.strip_prefix("not ").unwrap_or(line).strip_prefix("ok ");
        let number = number.and_then(|rest| rest.split(' ').next()?.parse::<usize>().ok());
        let is_point = line.starts_with("ok") || line.starts_with("not ok");
        if !is_point
            || self.tap.has_header
            || self.tap.has_plan()
            || number == Some(self.tap.tests.len() + 1)
        {
            self.tap.line(line);
        }
        let trimmed = line.trim_start();
        self.is_go_verbose |= line.starts_with("=== RUN ");
        if let Some(rest) = trimmed.strip_prefix("--- ").filter(|_| self.is_go_verbose) {
            self.go.extend(go_result(rest));
        }
        let counts = self.closing_line(trimmed);
        counts
            .into_iter()
            .for_each(|(status, count)| self.summary.get_or_insert_default().add(status, count));
    }

    fn closing_line(&mut self, line: &str) -> Vec<(Status, usize)> {
        let is_mocha = || {
            let mut words = line.split(' ');
            line.starts_with(|c: char| c.is_ascii_digit())
                && words
                    .nth(1)
                    .is_some_and(|word| ["passing", "failing", "pending"].contains(&word))
        };
        let is_bun = || {
            line.split_once(' ').is_some_and(|(count, word)| {
                count.parse::<usize>().is_ok() && ["pass", "fail", "skip", "todo"].contains(&word)
            })
        };
        let is_pytest = line.starts_with("==") && line.contains(" in ") && line.ends_with("==");
        self.is_in_pytest |= line.starts_with("==") && line.contains(" test session starts ");
        self.is_in_pytest &= !is_pytest;
        if ["Tests: ", "Tests  ", "test result: "].iter().any(|label| line.starts_with(label))
            || is_pytest
            || is_mocha()
            || is_bun()
        {
            return counted(line, true);
        }
        if let Some(rest) = line.strip_prefix("Ran ") {
            self.unittest_ran = rest.split_once(" test").and_then(|(count, _)| count.parse().ok());
        } else if (line.starts_with("OK") || line.starts_with("FAILED (") || line == "NO TESTS RAN")
            && let Some(ran) = self.unittest_ran.take()
        {
            let mut counts = counted(&line.replace("expected failures", "skipped"), false);
            let others = counts.iter().fold(0, |sum, (_, count)| count.saturating_add(sum));
            counts.push((Status::Passed, ran.saturating_sub(others)));
            return counts;
        }
        Vec::new()
    }
}

/// `FAIL: TestPay (0.01s)`
fn go_result(line: &str) -> Option<TestResult> {
    let (word, rest) = line.split_once(": ")?;
    let (name, time) = rest.rsplit_once(" (")?;
    let status = if word == "SKIP" { Status::Skipped } else { status(&word.to_lowercase())? };
    let ms = time.strip_suffix("s)")?.parse::<f64>().ok()? * 1000.0;
    Some(TestResult::new("", name, Attempt::new(status, Some(ms))))
}
