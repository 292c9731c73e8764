//! From changed files to the automated tests that they touch.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Gap;
use super::change::Change;
use super::imports::{Need, Route};
use super::measurements::{Measurement, Present};
use super::reason::{Basis, Reason};
use super::shape::Shape;
use super::sources::FileKind;
use super::suite::WHOLE_SUITE;
use super::survey::{Opacity, Survey};
use crate::base::error::Result;
use crate::services::syntax;

/// Each test file with its reason, for one changed file.
type Found<'a> = BTreeMap<&'a str, Reason>;

#[derive(Default)]
pub struct Touched {
    pub tests: BTreeMap<String, Vec<Reason>>,
    /// The changed files that no test is known to test.
    pub gaps: BTreeMap<String, Gap>,
    /// The tests that load a changed file, and were measured not to run what changed in it.
    pub spared: BTreeSet<String>,
    /// The tests whose measurement is too old to spare them.
    pub outdated: BTreeSet<String>,
}

impl Touched {
    pub fn add(&mut self, test: &str, reason: Reason) {
        if reason.basis != Basis::Unknown {
            self.gaps.remove(&reason.file);
        }
        reason.add_to(self.tests.entry(test.into()).or_default());
    }
}

struct Search<'a> {
    survey: &'a Survey<'a>,
    change: &'a Change,
    measurements: &'a HashMap<String, Measurement>,
    /// It is left out where there is no measurement to compare.
    present: Option<Present<'a>>,
    is_current: HashMap<&'a str, bool>,
    touched: Touched,
}

pub fn touched(
    survey: &Survey<'_>,
    change: &Change,
    measurements: &HashMap<String, Measurement>,
) -> Result<Touched> {
    let present = (!measurements.is_empty()).then(|| Present::of(survey)).transpose()?;
    let touched = Touched::default();
    let mut search =
        Search { survey, change, measurements, present, is_current: HashMap::new(), touched };
    for file in &change.files {
        search.follow(file);
    }
    Ok(search.touched)
}

fn serves_tests(file: &str, kind: FileKind) -> bool {
    kind == FileKind::Code && syntax::is_test_file(file)
}

impl<'a> Search<'a> {
    fn tests(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.survey.suite.tests.keys().map(String::as_str)
    }

    fn follow(&mut self, file: &str) {
        let sources = &self.survey.sources;
        let kind = sources.kind_of(file);
        let is_deleted = !sources.exists(file);
        let lacks_runner = self.survey.suite.without_runner.iter().any(|test| test == file);
        let mut found = self.by_imports(file, kind);
        let is_test = serves_tests(file, kind) && self.survey.suite.tests.contains_key(file);
        let for_all = self.for_every_test(file, kind, !found.is_empty() || lacks_runner);
        for test in self.tests() {
            let reason = match &for_all {
                Some(reason) => Some(reason.clone()),
                None if kind == FileKind::Prose || is_test => None,
                None => self.for_lack_of_knowledge(test, file),
            };
            if let Some(reason) = reason {
                found.entry(test).or_insert(reason);
            }
        }

        let is_loaded = found.values().any(|reason| reason.basis == Basis::Import);
        if kind == FileKind::Code {
            self.apply_measurements(file, &mut found);
        }
        let gap = match kind {
            FileKind::Prose => Gap::NotCode,
            _ if lacks_runner => Gap::NoTest,
            _ if is_loaded => Gap::NotRun,
            _ if !found.is_empty() => Gap::Uncertain,
            _ if is_deleted => Gap::Deleted,
            _ => Gap::NoTest,
        };
        self.touched.gaps.insert(file.into(), gap);
        for (test, reason) in found {
            self.touched.add(test, reason);
        }
    }

    /// Why the file chooses every test, if it does. `is_placed` says that its tests are known.
    fn for_every_test(&self, file: &str, kind: FileKind, is_placed: bool) -> Option<Reason> {
        let (basis, why) = match kind {
            FileKind::Configuration => (Basis::Configuration, "may change any test"),
            FileKind::OtherCode => (Basis::Unknown, "is in a language whose imports are not read"),
            // A runner finds mocks, steps and plugins by itself.
            _ if serves_tests(file, kind) && !is_placed && !self.is_gone_test(file) => {
                (Basis::Unknown, "serves tests, but none imports it")
            }
            _ => return None,
        };
        Some(Reason::new(basis, file, format!("{file} {why}")))
    }

    fn is_gone_test(&self, file: &str) -> bool {
        let name = syntax::paths::name_of(file);
        !self.survey.sources.exists(file) && syntax::is_test_file(name)
    }

    /// Whether it is gone, or more than the insides of its functions has changed.
    fn may_fail_to_load(&self, file: &str) -> bool {
        let sources = &self.survey.sources;
        let Some(now) = sources.texts.get(file) else { return true };
        self.change.earlier_text(sources.project, file).is_some_and(|earlier| {
            let shapes = Shape::of(file, now).zip(Shape::of(file, &earlier));
            shapes.and_then(|(now, earlier)| now.functions_changed_since(&earlier)).is_none()
        })
    }

    fn by_imports(&self, file: &str, kind: FileKind) -> Found<'a> {
        let graph = &self.survey.graph;
        let mut found = Found::new();
        let mut add = |users: HashMap<&str, Route<'_>>, basis, verb: &str| {
            for (test, route) in self.tests().filter_map(|test| Some((test, users.get(test)?))) {
                let through = route.through.map(|through| format!(" through {through}"));
                let text = format!("{verb} {file}{}", through.unwrap_or_default());
                found.insert(
                    test,
                    Reason { distance: route.length, ..Reason::new(basis, file, text) },
                );
            }
        };
        if matches!(kind, FileKind::Data | FileKind::Prose) {
            let readers = self.survey.sources.readers_of(file).into_iter().map(Need::file);
            add(graph.users_of(readers), Basis::Data, "may read");
        }
        if kind == FileKind::Code && self.may_fail_to_load(file) {
            add(graph.loaders_of(file), Basis::Import, "loads");
        }
        add(graph.users_of([Need::file(file)]), Basis::Import, "imports");
        if let Some(test) = self.tests().find(|test| *test == file) {
            found.insert(test, Reason::new(Basis::Edited, file, "is new or edited"));
        }
        found
    }

    fn for_lack_of_knowledge(&self, test: &str, file: &str) -> Option<Reason> {
        let why = match self.survey.opacity_of(test)? {
            _ if test == WHOLE_SUITE => "its runner cannot pick files",
            Opacity::LoadsByName => "it loads code that no import names",
            Opacity::StartsPrograms => "it starts a program or a browser",
            Opacity::ImportsNothing => "it imports none of the project's code",
        };
        Some(Reason::new(Basis::Unknown, file, format!("may test {file}: {why}")))
    }

    /// Adds the tests that ran the file, and takes away those that cannot reach what changed in it.
    fn apply_measurements(&mut self, file: &str, found: &mut Found<'a>) {
        let tests = self.tests();
        let Some(present) = &mut self.present else { return };
        let earlier = self.change.earlier_text(self.survey.sources.project, file);
        let earlier = earlier.and_then(|text| Shape::of(file, &text));
        let changed =
            earlier.and_then(|earlier| present.shape_of(file)?.functions_changed_since(&earlier));

        for test in tests.filter(|test| *test != file) {
            let Some(measurement) = self.measurements.get(test) else { continue };
            let Some(ran) = measurement.ran.get(file) else { continue };
            let run_and_changed =
                changed.iter().flat_map(|changed| changed.intersection(ran)).next();
            if let Some(function) = run_and_changed {
                let text = format!("runs {function} in {file}");
                found.insert(test, Reason::new(Basis::Coverage, file, text));
                continue;
            }

            let coverage_shows_all =
                matches!(self.survey.opacity_of(test), None | Some(Opacity::LoadsByName));
            if changed.is_some() && coverage_shows_all {
                let known = self.is_current.entry(test);
                let is_current = *known.or_insert_with(|| present.is_current(test, measurement));
                if is_current {
                    self.touched.spared.extend(found.remove(test).map(|_| test.to_owned()));
                    continue;
                }
                self.touched.outdated.insert(test.into());
            }
            if found.get(test).is_none_or(|reason| reason.basis == Basis::Unknown) {
                found.insert(test, Reason::new(Basis::Import, file, format!("loads {file}")));
            }
        }
    }
}
