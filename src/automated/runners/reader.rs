//! Follows one command, and gathers what it says of its tests.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::events::{Event, Reported, Tail};
use super::judge::first_lines;
use super::libtest::Harness;
use super::plain::Plain;
use super::plan::Dialect;
use super::{files, go};
use crate::automated::results::read;
use crate::automated::results::{Attempt, Counts, TestResult};
use crate::base::platform;
use crate::base::text;

const KEPT_BYTES: usize = 16 * 1024;

pub struct Reader<'a> {
    dialect: Dialect,
    dir: &'a Path,
    events: Tail,
    reported: Vec<TestResult>,
    go: read::go::Events,
    harness: Harness,
    plain: Plain,
    told: [usize; 5],
    running: BTreeSet<String>,
    /// How many runners have begun and not ended.
    unended: usize,
    /// How many tests each process has announced.
    announced: BTreeMap<u32, usize>,
    reporter_prints_tap: bool,
    pub heard: Heard,
}

#[derive(Default)]
pub struct Heard {
    pub dialect: Dialect,
    /// Whether our plugin or one of our reporters spoke.
    pub has_reporter: bool,
    pub has_threshold: bool,
    /// Why two of the runner must not run at once.
    pub undivided: Option<String>,
    /// Each report, with the folder from which its paths start.
    pub coverage_files: Vec<(PathBuf, PathBuf)>,
    pub tests: Vec<TestResult>,
    pub units: Vec<String>,
    pub expected: Option<usize>,
    /// Totals from a runner that named no test.
    pub summary: Option<Counts>,
    /// What does not compile or load.
    pub broken: Vec<String>,
    pub problems: Vec<String>,
    pub unfinished: Vec<String>,
    /// Whether the runner began more than it finished.
    pub is_cut_short: bool,
    /// The output from the first line that looks like a compiler's error.
    pub first_error: String,
    /// The end of the output.
    pub tail: String,
}

fn is_compile_error(line: &str) -> bool {
    line.starts_with("error[") || line.starts_with("error: ") || line.contains(": error: ")
}

impl<'a> Reader<'a> {
    pub fn new(dialect: Dialect, dir: &'a Path, scratch: &Path) -> Self {
        Self {
            dialect,
            dir,
            events: Tail::new(scratch.join("events")),
            reported: Vec::new(),
            go: read::go::Events::default(),
            harness: Harness::default(),
            plain: Plain::default(),
            told: [0; 5],
            running: BTreeSet::new(),
            unended: 0,
            announced: BTreeMap::new(),
            reporter_prints_tap: false,
            heard: Heard::default(),
        }
    }

    /// Returns the output as a person should see it.
    pub fn output<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        let may_be_go = self.dialect == Dialect::GoJson
            || (self.dialect == Dialect::Unknown && text.contains("\"Action\":"));
        let shown = if may_be_go {
            let lines = text.split_inclusive('\n');
            Cow::Owned(
                lines
                    .map(|line| self.go.line(line).map_or(Cow::Borrowed(line), Cow::Owned))
                    .collect(),
            )
        } else {
            Cow::Borrowed(text)
        };
        let bare = if shown.contains('\x1b') {
            text::without_escapes(&shown).into()
        } else {
            Cow::Borrowed(&*shown)
        };
        if self.dialect != Dialect::Events {
            bare.lines().for_each(|line| self.line(line));
        }
        let tail = &mut self.heard.tail;
        tail.push_str(&bare[bare.ceil_char_boundary(bare.len().saturating_sub(KEPT_BYTES))..]);
        tail.drain(..tail.floor_char_boundary(tail.len().saturating_sub(KEPT_BYTES)));
        shown
    }

    fn line(&mut self, line: &str) {
        let error = &mut self.heard.first_error;
        if error.len() < KEPT_BYTES && (!error.is_empty() || is_compile_error(line)) {
            error.extend([&line[..line.floor_char_boundary(KEPT_BYTES)], "\n"]);
        }
        match self.dialect {
            Dialect::GoJson
                if go::is_test_name(line)
                    && self.go.tests.is_empty()
                    && self.current().is_none() =>
            {
                self.heard.units.push(line.into());
            }
            Dialect::Libtest => self.harness.line(line),
            Dialect::Nextest => drop(self.harness.nextest_line(line)),
            // Floods of short lines are common, and say nothing.
            Dialect::Unknown | Dialect::Script if line.len() < 2 => {}
            Dialect::Unknown | Dialect::Script => {
                if !line.ends_with(": test") {
                    self.harness.line(line);
                }
                self.plain.line(line);
            }
            Dialect::Events | Dialect::GoJson | Dialect::Reports => {}
        }
    }

    /// The results that have come since the last call.
    pub fn news(&mut self) -> Vec<&TestResult> {
        while let Some(event) = self.events.next() {
            self.event(event);
        }
        self.drop_echoes();
        let announced = self.announced.values().copied().chain(self.harness.announced);
        self.heard.expected = announced.reduce(usize::saturating_add);
        let go_text = if self.go.tests.is_empty() { &self.plain.go[..] } else { &[] };
        let sources = [
            &self.reported[..],
            &self.go.tests,
            &self.harness.tests,
            &self.plain.tap.tests,
            go_text,
        ];
        let unseen = sources.into_iter().zip(&mut self.told);
        unseen
            .flat_map(|(tests, told)| tests.iter().skip(std::mem::replace(told, tests.len())))
            .collect()
    }

    /// What a runner with a reporter of ours has also printed must not count again.
    fn drop_echoes(&mut self) {
        if self.heard.has_reporter && self.dialect == Dialect::Script {
            self.dialect = Dialect::Events;
            self.plain = Plain::default();
            self.harness = Harness::default();
        }
        if self.reporter_prints_tap {
            self.plain.tap = read::tap::Stream::default();
        }
    }

    pub fn current(&self) -> Option<String> {
        self.running.first().cloned().or_else(|| self.go.unfinished().next())
    }

    fn relative(&self, file: &str) -> String {
        files::relative(self.dir, Path::new(platform::path_of_url(file).as_deref().unwrap_or(file)))
    }

    fn event(&mut self, event: Event) {
        self.heard.has_reporter = true;
        match event {
            Event::Joined { prints_tap } => self.reporter_prints_tap |= prints_tap,
            Event::Began => self.unended += 1,
            Event::Ended => self.unended = self.unended.saturating_sub(1),
            Event::Problem { message } => {
                self.heard.problems.push(first_lines(&text::without_escapes(&message)));
            }
            Event::Collected { total, process } => _ = self.announced.insert(process, total),
            Event::Listed { units } => {
                let units: Vec<_> = units.iter().map(|unit| self.relative(unit)).collect();
                self.heard.units.extend(units);
            }
            Event::Threshold => self.heard.has_threshold = true,
            Event::Undivided { reason } => self.heard.undivided = Some(reason),
            Event::Coverage { file, base } => self.heard.coverage_files.push((file, base)),
            Event::Started { file, name } => {
                let file = file.map(|file| self.relative(&file) + "::").unwrap_or_default();
                self.running.insert(file + name.trim());
            }
            Event::Broken { message } => self.heard.broken.push(text::without_escapes(&message)),
            Event::Result(result) => self.result(result),
        }
    }

    fn result(&mut self, result: Reported) {
        let attempt =
            Attempt { location: result.location, ..Attempt::new(result.status, result.ms) };
        let file = self.relative(&result.file);
        let test = TestResult::new(
            &file,
            &result.name,
            attempt.explained(&result.message, &result.detail),
        );
        self.running.remove(&test.full_name());

        let is_same =
            |known: &&mut TestResult| known.suite == test.suite && known.name == test.name;
        match result.retry.then(|| self.reported.iter_mut().rfind(is_same)).flatten() {
            Some(known) => known.add_attempt(test.last),
            None => {
                let file = text::non_blank(file);
                let unit = result.unit.or(file.clone()).filter(|_| !result.has_no_unit);
                self.reported.push(TestResult { unit, file, ..test });
            }
        }
    }

    pub fn finish(mut self) -> Heard {
        self.news();
        self.harness.close_output();
        self.events.remove();
        let mut heard = self.heard;
        heard.dialect =
            if self.dialect == Dialect::Script { Dialect::Unknown } else { self.dialect };

        let announced: usize = self.announced.values().sum();
        heard.is_cut_short = self.unended > 0
            || !self.running.is_empty()
            || (!self.reported.is_empty() && announced > self.reported.len())
            || self.harness.is_cut_short(self.dialect == Dialect::Libtest)
            || self.go.unfinished().next().is_some()
            || self.plain.is_in_pytest;
        heard.unfinished = self
            .running
            .into_iter()
            .chain(self.harness.pending)
            .chain(self.go.unfinished())
            .collect();

        if self.go.has_build_error {
            heard.broken.push(heard.tail.clone());
        }
        heard.units.extend(self.harness.listed);
        heard.summary = self.plain.summary.filter(|counts| counts.total > 0 || !heard.has_reporter);

        let go = self.go.finish();
        let go_text = if go.is_none() { self.plain.go } else { Vec::new() };
        heard.tests = [self.reported, self.harness.tests, go_text].concat();
        for parsed in [go, self.plain.tap.finish()].into_iter().flatten() {
            // An empty plan still says that there are no tests.
            heard.expected = heard
                .expected
                .or(Some(parsed.tests.len()).filter(|_| heard.dialect == Dialect::Unknown));
            heard.tests.extend(parsed.tests);
            heard.problems.extend(
                parsed.problems.into_iter().filter(|problem| !problem.ends_with("did not finish")),
            );
        }
        heard
    }
}
