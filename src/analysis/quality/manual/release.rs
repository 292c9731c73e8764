//! Several builds added up: each case's newest result, what is untested, and who has what left.
//!
//! It informs, and decides nothing. The gate judges one build, and counts no other build's passes.

use std::collections::{BTreeMap, BTreeSet};

use lazy_regex::regex_captures;
use serde::Serialize;

use super::scope::Scope;
use super::standings::{Slot, Standing, Standings};
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, CaseSummary};
use crate::manual::runs::history::RunSummary;
use crate::manual::runs::{self, Outcome};

/// The worst comes first, and stands for a group of results.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Failed,
    Blocked,
    Untested,
    /// An agent has passed it, and no person has confirmed that.
    Unconfirmed,
    Skipped,
    Passed,
}

impl State {
    pub const ALL: [Self; 6] = [
        Self::Failed,
        Self::Blocked,
        Self::Untested,
        Self::Unconfirmed,
        Self::Skipped,
        Self::Passed,
    ];

    fn of(standing: &Standing) -> Self {
        match standing.outcome() {
            None => Self::Untested,
            Some(Outcome::Failed) => Self::Failed,
            Some(Outcome::Blocked) => Self::Blocked,
            Some(Outcome::Skipped) => Self::Skipped,
            Some(Outcome::Passed) if standing.awaits_person() => Self::Unconfirmed,
            Some(Outcome::Passed) => Self::Passed,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Blocked => "blocked",
            Self::Untested => "untested",
            Self::Unconfirmed => "unconfirmed",
            Self::Skipped => "skipped",
            Self::Passed => "passed",
        }
    }

    /// A skip, or a case that was only planned, says nothing against an earlier result.
    fn is_a_result(self) -> bool {
        !matches!(self, Self::Untested | Self::Skipped)
    }
}

/// Says `2 failed, 7 passed`, without what is zero.
pub fn tally(states: impl Iterator<Item = State> + Clone) -> String {
    let count = |state: State| (states.clone().filter(|own| *own == state).count(), state.name());
    let counts = State::ALL.into_iter().map(count).filter(|(count, _)| *count > 0);
    Vec::from_iter(counts.map(|(count, name)| format!("{count} {name}"))).join(", ")
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CaseResult {
    pub address: String,
    pub title: String,
    /// It is the worst of the case's rows, configurations and environments.
    pub state: State,
    /// The build on which it got that result.
    pub build: Option<String>,
    pub bugs: Vec<String>,
}

/// One person's part of the release's runs.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Workload {
    /// Cases that are assigned to nobody have no person.
    pub person: Option<String>,
    pub done: usize,
    /// These wait in runs that are under way.
    pub left: usize,
}

/// The runs of one build. Runs that name no build count as one more.
struct BuildResults {
    name: Option<String>,
    runs: Vec<RunSummary>,
    standings: Standings,
}

/// The builds of a release, the newest first.
pub struct Builds(Vec<BuildResults>);

/// `4.2.0-rc1`, `v4.2.0` and `4.2.0 (17)` are builds of one version.
fn version_of(build: &str) -> Option<&str> {
    regex_captures!(r"^\D*(\d+(?:\.\d+){1,2})", build).map(|(_, version)| version)
}

impl Builds {
    /// Takes exactly these builds, given oldest first, or, if none is named, those of the newest run's version.
    pub fn named(ws: &Workspace, names: &[String]) -> Result<Self> {
        let all = super::runs(ws)?;
        if names.is_empty() {
            return Self::of_version(ws, all.first().and_then(|run| run.build.as_deref()));
        }
        let known = BTreeSet::from_iter(all.iter().filter_map(|run| run.build.as_deref()));
        if let Some(name) = names.iter().find(|name| !known.contains(name.as_str())) {
            let near = text::nearest(name, known).map(|near| format!("; did you mean `{near}`?"));
            refuse!(RunNotFound, "no run has the build `{name}`{}", near.unwrap_or_default());
        }
        let position =
            |build: Option<&str>| names.iter().position(|name| Some(name.as_str()) == build);
        let mut builds = Self::of(ws, |build| position(build).is_some())?;
        builds.0.sort_by_key(|build| std::cmp::Reverse(position(build.name.as_deref())));
        Ok(builds)
    }

    /// Takes this build, and the others of its version.
    pub fn of_version(ws: &Workspace, own: Option<&str>) -> Result<Self> {
        let version = own.and_then(version_of);
        Self::of(ws, |build| {
            build == own || (version.is_some() && build.and_then(version_of) == version)
        })
    }

    fn of(ws: &Workspace, is_wanted: impl Fn(Option<&str>) -> bool) -> Result<Self> {
        cases::refresh(ws)?;
        let mut all = super::runs(ws)?;
        all.retain(|run| is_wanted(run.build.as_deref()));
        // A build's place is where its testing began, so a late run of an old one changes nothing.
        let mut builds: Vec<BuildResults> = Vec::new();
        for name in all.iter().rev().map(|run| &run.build) {
            if builds.iter().all(|build| build.name != *name) {
                let runs = Vec::from_iter(all.iter().filter(|run| run.build == *name).cloned());
                let standings = Standings::of(ws, &runs, None)?;
                builds.insert(0, BuildResults { name: name.clone(), runs, standings });
            }
        }
        Ok(Self(builds))
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|build| build.name.clone().unwrap_or("an unnamed build".into())).collect()
    }

    pub(super) fn result_of(&self, case: &CaseSummary, scope: &Scope) -> CaseResult {
        let mut parts: Vec<(&Slot, State, &BuildResults)> = Vec::new();
        let mut bugs = BTreeSet::new();
        for build in &self.0 {
            for (slot, standing) in build.standings.of_case(&case.key) {
                parts.push((slot, State::of(standing), build));
                bugs.extend(standing.bugs.iter().cloned());
            }
        }

        let counts = |(at, (slot, state, build)): &(usize, &(&Slot, State, &BuildResults))| {
            let mut others =
                parts.iter().enumerate().filter(|(_, (.., other))| other.name != build.name);
            !others.any(|(other_at, (other_slot, other_state, _))| match state.is_a_result() {
                // An agent's word does not answer a failure.
                true if *other_state == State::Unconfirmed && *state < State::Untested => false,
                true => other_at < *at && other_state.is_a_result() && other_slot.stands_for(slot),
                false => other_slot == slot && (other_state.is_a_result() || other_at < *at),
            })
        };
        let counting =
            Vec::from_iter(parts.iter().enumerate().filter(counts).map(|(_, part)| part));
        let planned = Vec::from_iter(parts.iter().map(|(slot, ..)| *slot));
        let lacking = (!scope.never_planned(&case.key, &planned).is_empty())
            .then_some((State::Untested, None));
        let states = counting.iter().map(|(_, state, build)| (*state, build.name.clone()));
        let (state, build) = states
            .chain(lacking)
            .min_by_key(|(state, _)| *state)
            .unwrap_or((State::Untested, None));
        CaseResult {
            address: case.key.to_string(),
            title: case.title.clone(),
            state,
            build: build.filter(|_| state != State::Untested),
            bugs: bugs.into_iter().collect(),
        }
    }

    /// A failure counts even if its case is out of scope, or its file is gone.
    fn failures_outside(&self, ws: &Workspace, scope: &Scope) -> Result<Vec<CaseResult>> {
        let tested = self.0.iter().flat_map(|build| build.standings.keys());
        let mut failures = Vec::new();
        for key in BTreeSet::from_iter(tested.filter(|key| !scope.has(key))) {
            let result =
                self.result_of(&CaseSummary { key: key.clone(), ..CaseSummary::default() }, scope);
            if result.state < State::Untested {
                let title = cases::load(ws, key)?.map_or("(its file is gone)".into(), |case| {
                    format!("(out of scope) {}", case.title)
                });
                failures.push(CaseResult { title, ..result });
            }
        }
        Ok(failures)
    }

    fn workloads(&self, ws: &Workspace) -> Result<Vec<Workload>> {
        let mut people = BTreeMap::new();
        for summary in self.0.iter().flat_map(|build| &build.runs) {
            let run = runs::load(ws, summary.id)?;
            for state in run.ids().map(|id| run.state(id)) {
                let tester = state.latest.verdict().map(|verdict| &verdict.actor.name);
                let person = state.assignee.as_ref().or(tester).cloned();
                let key = (person.is_none(), person.as_ref().map(|name| name.to_lowercase()));
                let work = people.entry(key).or_insert(Workload { person, ..Workload::default() });
                work.done += usize::from(tester.is_some());
                work.left += usize::from(state.status().is_open() && run.status.is_active());
            }
        }
        Ok(people.into_values().filter(|work| work.done + work.left > 0).collect())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Release {
    /// The newest comes first.
    pub builds: Vec<String>,
    /// Without a selection, every case counts.
    pub selection: Option<String>,
    pub totals: BTreeMap<State, usize>,
    pub people: Vec<Workload>,
    /// The worst come first.
    pub cases: Vec<CaseResult>,
    /// These are asked for, and are not there or cannot be read.
    pub missing: Vec<String>,
}

impl Release {
    /// Without a selection it covers the gate's scope. A failure outside of that counts too.
    pub fn of(ws: &Workspace, builds: &Builds, selection: Option<&str>) -> Result<Self> {
        let scope = match selection {
            Some(name) => Scope::of(ws, cases::selection(ws, name)?)?,
            None => Scope::of_gate(ws)?,
        };
        let mut results =
            Vec::from_iter(scope.cases.iter().map(|case| builds.result_of(case, &scope)));
        if selection.is_none() {
            results.extend(builds.failures_outside(ws, &scope)?);
        }
        results.sort_by_key(|result| result.state);

        let count = |state| (state, results.iter().filter(|result| result.state == state).count());
        let unread =
            cases::unread_files(ws)?.into_iter().map(|path| format!("{path} (cannot be read)"));
        Ok(Self {
            builds: builds.names(),
            totals: State::ALL.map(count).into(),
            people: builds.workloads(ws)?,
            cases: results,
            missing: scope.missing.into_iter().chain(unread).collect(),
            selection: scope.selection,
        })
    }

    /// Says `12 cases of smoke on 4.2-rc2, 4.2-rc1: 2 failed, 10 passed`.
    pub fn headline(&self) -> String {
        let cases = text::counted(self.cases.len(), "case");
        let of = self.selection.as_ref().map(|name| format!(" of {name}")).unwrap_or_default();
        let on = text::non_blank(self.builds.join(", ")).unwrap_or("no build yet".into());
        let states = text::non_blank(tally(self.cases.iter().map(|case| case.state)));
        let missing =
            (!self.missing.is_empty()).then(|| format!("; {} missing", self.missing.len()));
        format!(
            "{cases}{of} on {on}: {}{}",
            states.unwrap_or("nothing to test".into()),
            missing.unwrap_or_default()
        )
    }
}
