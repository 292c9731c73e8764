//! What Rust's test harness and nextest print. On stable Rust, the harness has nothing better.

use crate::automated::results::{Attempt, Status, TestResult};

/// The unit that stands for all doc tests, whose names the harness cannot be given.
pub const DOC_TESTS: &str = "(doc tests)";
const MAX_OUTPUT_BYTES: usize = 32 * 1024;

#[derive(Default)]
pub struct Harness {
    pub tests: Vec<TestResult>,
    pub listed: Vec<String>,
    /// The sum of what each binary said that it would run.
    pub announced: Option<usize>,
    /// A test whose verdict will follow on a later line.
    pub pending: Option<String>,
    binary: String,
    /// Binaries that have announced their tests and not summed them up.
    unclosed: usize,
    is_in_failures: bool,
    /// The test whose output is being shown, and the end of that.
    shown: Option<(String, String)>,
}

fn unit(name: &str) -> String {
    if name.contains(" - ") && name.contains("(line ") { DOC_TESTS } else { name }.into()
}

/// The same for both runners: `shop::bin/check-out` and `check_out-1f2e` are `check_out`.
pub fn binary_name(nextest_id: &str) -> String {
    nextest_id.rsplit([':', '/']).next().unwrap_or_default().replace('-', "_")
}

/// The panic's own words, without the line that says where it happened.
pub fn explained(attempt: Attempt, output: &str) -> Attempt {
    let panic =
        output.rfind("' panicked at ").or(output.rfind(") panicked at ")).map(|at| &output[at..]);
    let is_end =
        |line: &&str| line.starts_with("stack backtrace") || line.starts_with("note: run with");
    let words =
        panic.iter().flat_map(|panic| panic.lines().skip(1)).take_while(|line| !is_end(line));
    let location = panic.and_then(crate::automated::results::Location::find);
    Attempt { location, ..attempt }.explained(&Vec::from_iter(words).join("\n"), output)
}

impl Harness {
    pub fn line(&mut self, line: &str) {
        if line.starts_with("test result: ") {
            self.unclosed = self.unclosed.saturating_sub(1);
            self.close_output();
            self.is_in_failures = false;
        } else if line == "failures:" || line == "successes:" {
            self.close_output();
            self.is_in_failures = true;
        } else if let Some(binary) =
            line.strip_prefix("     Running ").filter(|rest| rest.ends_with(')'))
        {
            let file = binary.rsplit('/').next().unwrap_or_default();
            self.begin(file.rsplit_once('-').map_or(file, |(name, _)| name).into());
        } else if let Some(library) = line.strip_prefix("   Doc-tests ") {
            self.begin(library.into());
        } else if self.is_in_failures {
            self.output(line);
        } else if let Some((name, verdict)) =
            line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... "))
        {
            let modes = [" - should panic", " - compile fail", " - compile"];
            self.pending =
                Some(modes.iter().fold(name, |name, mode| name.trim_end_matches(mode)).into());
            self.verdict(verdict);
        } else if let Some(name) = line.strip_suffix(": test") {
            self.listed.push(unit(name));
        } else if let Some(count) =
            line.strip_prefix("running ").and_then(|rest| rest.split_once(" test"))
        {
            let is_exact = count.0.parse::<usize>().is_ok() && ["", "s"].contains(&count.1);
            self.unclosed += usize::from(is_exact);
            self.announce(count.0);
        } else if self.pending.is_some() {
            self.verdict(line);
        }
    }

    /// Any program may print `running 3 tests`, so one that is not known must look like Cargo.
    pub fn is_cut_short(&self, is_cargo: bool) -> bool {
        self.unclosed > 0 && (is_cargo || !self.binary.is_empty())
    }

    fn begin(&mut self, binary: String) {
        self.close_output();
        self.binary = binary;
        self.is_in_failures = false;
    }

    fn announce(&mut self, count: &str) {
        self.announced =
            self.announced.into_iter().chain(count.parse().ok()).reduce(usize::saturating_add);
    }

    fn verdict(&mut self, words: &str) {
        let (word, reason) = words.split_once(", ").unwrap_or((words, ""));
        let status = match word {
            "ok" => Status::Passed,
            "FAILED" => Status::Failed,
            "ignored" => Status::Skipped,
            _ => return,
        };
        let Some(name) = self.pending.take() else { return };
        let attempt = Attempt::new(status, None).explained(reason, "");
        self.tests.push(TestResult {
            unit: Some(unit(&name)),
            ..TestResult::new(&self.binary, &name, attempt)
        });
    }

    fn output(&mut self, line: &str) {
        if let Some(name) =
            line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----"))
        {
            self.close_output();
            self.shown = Some((name.into(), String::new()));
        } else if let Some((_, output)) = &mut self.shown {
            output.extend([line, "\n"]);
            if output.len() > 2 * MAX_OUTPUT_BYTES {
                output.drain(..output.floor_char_boundary(output.len() - MAX_OUTPUT_BYTES));
            }
        }
    }

    pub fn close_output(&mut self) {
        let Some((name, output)) = self.shown.take() else { return };
        if let Some(test) =
            self.tests.iter_mut().rfind(|test| test.name == name && test.has_failed())
        {
            test.last = explained(std::mem::take(&mut test.last), &output);
            // A doc test panics in a file that is gone, and its name says where it is.
            if let Some((file, line)) = name.split_once(" - ").zip(name.rsplit_once("(line ")) {
                let line = line.1.trim_end_matches(')').parse().ok();
                test.last.location =
                    Some(crate::automated::results::Location { file: file.0.into(), line });
            }
        }
    }

    /// `PASS [   0.007s] (1/4) shop::pay by_card`. Its report has more, but comes only at the end.
    pub fn nextest_line(&mut self, line: &str) -> Option<()> {
        if let Some(count) = line.strip_prefix("    Starting ") {
            self.announce(count.split(' ').next()?);
        }
        let (word, rest) = line.trim_start().split_once(" [")?;
        let status = match word.rsplit(' ').next()? {
            "PASS" | "LEAK" => Status::Passed,
            "SKIP" => Status::Skipped,
            "FAIL" | "TIMEOUT" | "ABORT" | "SIGSEGV" | "SIGABRT" if !word.starts_with("TRY") => {
                Status::Failed
            }
            _ => return None,
        };
        let (time, rest) = rest.split_once("] ")?;
        let rest = if rest.starts_with('(') { rest.split_once(") ")?.1 } else { rest };
        let (binary, name) = rest.trim().split_once(' ')?;
        let ms =
            time.trim().trim_end_matches('s').parse::<f64>().ok().map(|seconds| seconds * 1000.0);
        let test = TestResult::new(&binary_name(binary), name, Attempt::new(status, ms));
        self.tests.push(TestResult { unit: Some(test.name.clone()), ..test });
        Some(())
    }
}
