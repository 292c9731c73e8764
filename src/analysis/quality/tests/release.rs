//! A project on its way to a release, with short ways to record in it.

use std::fs;

use crate::analysis::quality::gate::{self, Decision, Gate, Request};
use crate::analysis::quality::waivers;
use crate::automated::results::{self, Build, Origin};
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::metric::Metric;
use crate::base::store::Durability;
use crate::base::workspace::Workspace;
use crate::base::workspace::testing::workspace;
use crate::manual::runs::{self, Change, Outcome, Recording, RunId, Source, StartOptions};

pub struct Release {
    pub dir: tempfile::TempDir,
    pub ws: Workspace,
}

pub fn ann() -> Actor {
    Actor::human("ann")
}

pub fn bot() -> Actor {
    Actor::agent("bot", None)
}

pub fn case(id: usize, front: &str) -> String {
    format!("---\nid: TC-{id}\n{front}\n---\n# Case {id}\n## Steps\n1. Do {id}\n")
}

impl Release {
    /// The suite `shop` has TC-1 and on, and TC-1 is tagged `smoke`.
    pub fn with_cases(count: usize) -> Self {
        let (dir, ws) = workspace(&[]);
        let release = Self { dir, ws };
        for id in 1..=count {
            let front = if id == 1 { "tags: [smoke]" } else { "tags: []" };
            release.write(&format!("test-cases/shop/{id}.md"), &case(id, front));
        }
        release
    }

    pub fn needing_only_smoke(self) -> Self {
        self.write(
            "testdeck.toml",
            "[gate]\nscope = 'smoke'\n[selections.smoke]\ntags = ['smoke']",
        );
        self
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.dir.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.dir.path().join(from), self.dir.path().join(to)).unwrap();
    }

    pub fn start(&self, build: &str, ids: &[usize]) -> RunId {
        self.start_in(build, ids, &[])
    }

    /// Each run has an owner of its own, so that several can be active at once.
    pub fn start_in(&self, build: &str, ids: &[usize], configurations: &[&str]) -> RunId {
        let name = Some(format!("tester {}", fastrand::u64(..)));
        let user = crate::base::project::settings::UserSettings { name, ..Default::default() };
        let project = crate::base::project::Project::at(self.dir.path(), user).unwrap();
        let options = StartOptions {
            build: Some(build.into()),
            configurations: configurations.iter().map(|name| (*name).into()).collect(),
            ..StartOptions::default()
        };
        let source = Source::Ids(ids.iter().map(|id| format!("TC-{id}")).collect());
        runs::start(&Workspace::open(project).unwrap(), &ann(), source, options).unwrap().run.id
    }

    pub fn record(&self, run: RunId, actor: &Actor, address: &str, outcome: Outcome) {
        self.record_at(run, actor, address, outcome, 0).unwrap();
    }

    /// As a retest if the case has a verdict, and with the clock so many hours off.
    pub fn record_at(
        &self,
        run: RunId,
        actor: &Actor,
        address: &str,
        outcome: Outcome,
        hours: i64,
    ) -> Result<()> {
        let recorded = runs::transact(&self.ws, run, Durability::Cache, |tx| {
            let entry = tx.run().resolve_address(address)?;
            let mut target = tx.run().latest(entry);
            if !tx.run().state(entry).status().is_open() {
                target.attempt += 1;
                tx.apply(actor, Change::retest(target))?;
            }
            let verdict = Change::Verdict(Recording::new(outcome, vec![target]));
            let mut request = runs::Request::new(actor, verdict);
            request.at += jiff::SignedDuration::from_hours(hours);
            tx.submit(request)
        });
        recorded.map(drop)
    }

    /// One run in which ann gives these verdicts.
    pub fn run(&self, build: &str, verdicts: &[(usize, Outcome)]) -> RunId {
        let run = self.start(build, &Vec::from_iter(verdicts.iter().map(|(id, _)| *id)));
        for (id, outcome) in verdicts {
            self.record(run, &ann(), &format!("TC-{id}"), *outcome);
        }
        run
    }

    pub fn cancel(&self, run: RunId) {
        runs::record(&self.ws, run, &ann(), Change::Cancel { reason: None }).unwrap();
    }

    pub fn import(&self, build: &str, files: &[String]) {
        let mut paths = Vec::new();
        for (index, text) in files.iter().enumerate() {
            self.write(&format!("results-{index}"), text);
            paths.push(self.dir.path().join(format!("results-{index}")));
        }
        let origin = Origin { build: Some(build.into()), ..Origin::default() };
        results::import(&self.ws, &Actor::cli("ci"), &paths, origin).unwrap();
    }

    pub fn gate(&self, build: &str) -> Gate {
        gate::evaluate(&self.ws, Build::named(Some(build), None), &Request::default()).unwrap()
    }

    pub fn passes(&self, build: &str) -> bool {
        self.gate(build).decision == Decision::Pass
    }

    /// `rule: culprit` for everything that stops the gate.
    pub fn faults(&self, build: &str) -> Vec<String> {
        let mut faults = Vec::new();
        for check in self.gate(build).violations() {
            let rule = check.metric.name();
            let culprits = check.figure.culprits.iter();
            faults.extend(culprits.map(|culprit| format!("{rule}: {culprit}")));
            faults.extend(check.figure.culprits.is_empty().then_some(rule));
        }
        faults
    }

    pub fn waive(&self, build: &str, rule: Metric) {
        waivers::waive(&self.ws, &ann(), &self.gate(build), rule, "known").unwrap();
    }
}

/// A TAP file. A test's name begins with `!` if it failed, and with `-` if it was skipped.
pub fn tap(mark: Option<&str>, tests: &str) -> String {
    let mark = mark.map(|mark| format!("# testdeck ran {mark}\n")).unwrap_or_default();
    let lines = tests.split_whitespace().map(|test| match test.split_at(1) {
        ("!", name) => format!("not ok - {name}\n"),
        ("-", name) => format!("ok - {name} # SKIP\n"),
        _ => format!("ok - {test}\n"),
    });
    let count = tests.split_whitespace().count();
    format!("TAP version 13\n{mark}1..{count}\n{}", String::from_iter(lines))
}
