//! The Test Anything Protocol, line by line. An indented subtest belongs to its parent.

use super::{MAX_PROBLEMS, Parsed};
use crate::automated::results::{Attempt, Status, TestResult};
use crate::base::text;

const MAX_NOTES_BYTES: usize = 64 * 1024;
const NO_PLAN: &str = "the TAP has no plan such as `1..5`; was it cut off?";

#[derive(Default)]
pub struct Stream {
    pub tests: Vec<TestResult>,
    pub has_header: bool,
    planned: Option<usize>,
    /// Whether a plan is still due.
    pub awaits_plan: bool,
    problems: Vec<String>,
    /// The indentation and line of a subtest that failed, until its parent comes.
    failed_below: Option<(usize, String)>,
    is_in_yaml: bool,
    /// What has followed the newest test.
    notes: String,
}

/// Splits at the first `#` that is not escaped and begins SKIP or TODO.
fn directive(description: &str) -> (&str, Option<&str>) {
    let found = description.match_indices('#').find(|&(at, _)| {
        let word = description[at + 1..].trim_start().get(..4).unwrap_or_default();
        let escapes = description[..at].bytes().rev().take_while(|&byte| byte == b'\\').count();
        escapes % 2 == 0 && ["skip", "todo"].iter().any(|known| word.eq_ignore_ascii_case(known))
    });
    found.map_or((description, None), |(at, _)| (&description[..at], Some(&description[at + 1..])))
}

/// TAP 14 allows it in any case, and indented in a subtest.
fn is_bail_out(line: &str) -> bool {
    let words = "Bail out!";
    line.trim_start().get(..words.len()).is_some_and(|start| start.eq_ignore_ascii_case(words))
}

impl Stream {
    pub fn line(&mut self, line: &str) {
        self.follow_subtests(line);
        let after = |word| {
            line.strip_prefix(word).filter(|rest| rest.is_empty() || rest.starts_with([' ', '\t']))
        };
        if let Some(rest) = after("ok") {
            self.point(Status::Passed, rest);
        } else if let Some(rest) = after("not ok") {
            self.point(Status::Failed, rest);
        } else if let Some(count) = line.strip_prefix("1..") {
            let count = count.split([' ', '\t', '#']).next().and_then(|count| count.parse().ok());
            self.awaits_plan &= count.is_none();
            // Several programs may write to one stream, each with its own plan.
            self.planned = self.planned.into_iter().chain(count).reduce(usize::saturating_add);
        } else if is_bail_out(line) && !self.is_in_yaml {
            self.problem(text::one_line(line));
        } else if line.starts_with("TAP version") {
            if self.has_header && self.awaits_plan {
                self.problem(NO_PLAN.into());
            }
            self.has_header = true;
            self.awaits_plan = true;
        } else if line.starts_with("# Subtest") {
            self.close_test();
        } else if line.starts_with([' ', '\t', '#']) && self.notes.len() < MAX_NOTES_BYTES {
            self.notes.extend([line.strip_prefix('#').unwrap_or(line), "\n"]);
        }
    }

    fn problem(&mut self, problem: String) {
        if self.problems.len() < MAX_PROBLEMS {
            self.problems.push(problem);
        }
    }

    /// A parent that says `ok` does not make up for a subtest that failed.
    fn follow_subtests(&mut self, line: &str) {
        let words = line.trim();
        let depth = line.len() - line.trim_start().len();
        self.is_in_yaml = depth > 0 && (words == "---" || (self.is_in_yaml && words != "..."));
        let is = |word: &str| {
            words.strip_prefix(word).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        };
        if line == "}" {
            self.failed_below = None;
        }
        if self.is_in_yaml || !(is("ok") || is("not ok")) {
            return;
        }
        let is_excused = directive(words).1.is_some();
        let below = self.failed_below.take_if(|(own, _)| *own > depth).filter(|_| !is_excused);
        let own = (is("not ok") && !is_excused).then(|| text::shortened(words, 200));
        match own.or(below.map(|(_, failure)| failure)) {
            Some(failure) if depth > 0 => drop(self.failed_below.get_or_insert((depth, failure))),
            Some(failure) if is("ok") => {
                self.problem(format!(
                    "`{failure}` is a subtest of `{}`",
                    text::shortened(words, 200)
                ));
            }
            _ => {}
        }
    }

    pub fn has_plan(&self) -> bool {
        self.planned.is_some()
    }

    fn point(&mut self, status: Status, rest: &str) {
        self.close_test();
        let rest = rest.trim_start();
        let digits = rest
            .split([' ', '\t'])
            .next()
            .filter(|number| number.bytes().all(|byte| byte.is_ascii_digit()));
        let rest = rest[digits.map_or(0, str::len)..].trim_start();
        let (name, directive) = directive(rest.strip_prefix('-').unwrap_or(rest));
        let name = text::non_blank(name.replace("\\#", "#").replace("\\\\", "\\"));
        let name = name.unwrap_or_else(|| format!("test {}", self.tests.len() + 1));
        let attempt = match directive {
            Some(reason) => Attempt::new(Status::Skipped, None).explained(reason, ""),
            None => Attempt::new(status, None),
        };
        self.tests.push(TestResult::new("", &name, attempt));
    }

    /// The notes are YAML only by custom, so just two keys are looked for in them.
    fn close_test(&mut self) {
        let notes = std::mem::take(&mut self.notes);
        let Some(TestResult { last, .. }) = self.tests.last_mut() else { return };
        let value = |key: &str| {
            let value = notes.lines().find_map(|line| line.trim_start().strip_prefix(key))?.trim();
            let bare = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
            Some(bare('\'').or(bare('"')).unwrap_or(value))
                .filter(|value| !value.starts_with(['|', '>']))
        };
        let measured =
            Attempt::new(last.status, value("duration_ms:").and_then(|ms| ms.parse().ok()));
        last.duration_ms = last.duration_ms.or(measured.duration_ms);
        if last.status == Status::Failed && last.message.is_none() {
            let lines = notes.lines().filter(|line| !["---", "..."].contains(&line.trim()));
            let message = value("message:").or(value("error:")).unwrap_or_default();
            *last = std::mem::take(last).explained(message, &Vec::from_iter(lines).join("\n"));
        }
    }

    /// `None` if nothing was TAP.
    pub fn finish(mut self) -> Option<Parsed> {
        self.close_test();
        let ran = self.tests.len();
        let unkept = self.planned.filter(|&planned| planned != ran);
        let unkept =
            unkept.map(|planned| format!("{planned} tests were planned, and {ran} reported"));
        let is_tap =
            ran > 0 || self.has_header || self.planned.is_some() || !self.problems.is_empty();
        let unplanned = self.awaits_plan.then(|| NO_PLAN.to_owned());
        let problems = self.problems.into_iter().chain(unplanned.or(unkept)).collect();
        is_tap.then(|| Parsed { tests: self.tests, problems, ..Parsed::new("TAP") })
    }
}
