//! Every figure from one place: the caller's if there is one, else the project's own.

use std::collections::BTreeMap;

use super::check::Figures;
use super::{
    Check, Figure, Given, Source, automated, changes, completeness, coverage, health, manual,
    measurements, security, unfinished,
};
use crate::automated::results::{Build, Record};
use crate::base::error::Result;
use crate::base::metric::Metric::{self, *};
use crate::base::platform::programs;
use crate::base::workspace::Workspace;
use crate::healing::{self, State};

pub struct Gauge<'a> {
    ws: &'a Workspace,
    /// Without one, each kind of figure is that of the last build to record it.
    build: Option<Build>,
    known: BTreeMap<Metric, Figure>,
}

impl<'a> Gauge<'a> {
    pub fn new(ws: &'a Workspace, build: Option<Build>, given: &Given) -> Self {
        let figure = |value| Figure {
            source: Source::Caller,
            ..Figure::new(Some(value), "given by the caller")
        };
        let known = given.values().map(|(metric, value)| (metric, figure(value))).collect();
        Self { ws, build, known }
    }

    pub fn check(&mut self, metric: Metric, limit: f64) -> Result<Check> {
        metric.check_limit(limit)?;
        Ok(Check { metric, figure: self.figure(metric)?, limit })
    }

    pub fn figure(&mut self, metric: Metric) -> Result<Figure> {
        let parts = [CriticalFindings, HighFindings];
        let is_given =
            |part| self.known.get(part).is_some_and(|figure| figure.source == Source::Caller);
        if metric == SecurityIssues && !is_given(&metric) && parts.iter().any(is_given) {
            let critical = self.figure(CriticalFindings)?;
            let high = self.figure(HighFindings)?;
            let value = critical.value.zip(high.value).map(|(critical, high)| critical + high);
            let detail = format!("critical: {}; high: {}", critical.detail, high.detail);
            return Ok(Figure { source: Source::Caller, ..Figure::new(value, detail) });
        }

        if !self.known.contains_key(&metric) {
            self.measure_family_of(metric)?;
        }
        let absent = || Figure::missing(self.absence(metric));
        Ok(self.known.get(&metric).cloned().unwrap_or_else(absent))
    }

    /// Names the figures that the same records give as this one, if there are such records.
    pub(super) fn measure_family_of(&mut self, metric: Metric) -> Result<Vec<Metric>> {
        let mut measured = Vec::new();
        for (member, figure) in self.measure(metric)? {
            self.known.entry(member).or_insert(figure);
            measured.push(member);
        }
        Ok(measured)
    }

    fn build_for(&self, record: Record) -> Result<Build> {
        let newest = self.ws.store().read(|db| record.newest_build(db))?;
        Ok(self.build.clone().or(newest.map(Build::of_newest_code)).unwrap_or_default())
    }

    /// Measures every figure that comes from the same records, or none if there are no records.
    fn measure(&self, metric: Metric) -> Result<Figures> {
        let ws = self.ws;
        match Family::of(metric) {
            Family::Manual => manual::figures(ws, self.build.as_ref()),
            Family::Automated => automated::figures(ws, &self.build_for(Record::Execution)?),
            Family::Provenance => automated::uncommitted(ws, &self.build_for(Record::Execution)?),
            Family::Coverage => coverage::figures(ws, self.build.as_ref()),
            Family::Security => security::figures(ws, &self.build_for(Record::SecurityScan)?),
            Family::Timing => measurements::figures(ws, self.build.as_ref()),
            Family::Unfinished => {
                let build = self.build_for(Record::Execution)?;
                Ok(vec![(UnfinishedMeasurements, unfinished::figure(ws, &build)?)])
            }
            Family::Code => Ok(health::figures(ws.project())),
            Family::Changes => changes::figures(ws),
            Family::Healing => {
                let all = healing::list(ws)?;
                let pending = all.iter().filter(|suggestion| suggestion.state == State::Pending);
                let mut pending = Vec::from_iter(pending.map(|suggestion| suggestion.title()));
                let build = self.build_for(Record::Execution)?;
                pending.extend(super::repairs::under_passed_tests(ws, &build, all)?);
                Ok(vec![(PendingHeals, Figure::counting(pending, "suggestions to review"))])
            }
            Family::History => {
                let losses = completeness::losses(ws);
                Ok(vec![(LostHistory, Figure::counting(losses, "losses of history"))])
            }
            Family::Team => {
                Ok(Vec::from_iter(completeness::of_team(ws).map(|figure| (TeamServer, figure))))
            }
            Family::Outside => Ok(Vec::new()),
        }
    }

    fn absence(&self, metric: Metric) -> String {
        let of = self.build.as_ref().map(|build| format!(" for {build}")).unwrap_or_default();
        let name = self.build.as_ref().and_then(|build| build.name.as_ref());
        let flag = name.map(|name| format!(" --build {}", programs::quote(name)));
        let flag = flag.unwrap_or_default();
        match Family::of(metric) {
            Family::Manual => format!("no manual run{of}; name the build when a run is started"),
            Family::Automated | Family::Provenance => {
                format!("no automated results{of}; run `testdeck test{flag}`")
            }
            Family::Coverage => format!("no coverage{of}; run `testdeck test --coverage{flag}`"),
            Family::Security => {
                format!("no security scan{of}; run `testdeck security import FILE{flag}`")
            }
            Family::Timing if metric == Regressions => {
                format!(
                    "no benchmark{of} with an earlier build to compare; use performance_benchmark_run"
                )
            }
            Family::Timing => format!("no timed answer{of}; use performance_monitor_realtime"),
            Family::Code => "the project has no source that testdeck can parse".into(),
            Family::Changes => "git knows no earlier build to compare with".into(),
            Family::Team => "the project is not shared with a team".into(),
            Family::Healing | Family::History | Family::Unfinished | Family::Outside => {
                "only a caller can give this figure".into()
            }
        }
    }
}

/// Whether only a caller can know it.
pub(super) fn is_outside(metric: Metric) -> bool {
    matches!(Family::of(metric), Family::Outside)
}

/// Whether a benchmark, a monitor or a scan gives it.
pub(super) fn is_from_measuring(metric: Metric) -> bool {
    matches!(Family::of(metric), Family::Timing | Family::Security)
}

enum Family {
    Manual,
    Automated,
    Provenance,
    Coverage,
    Security,
    Timing,
    Unfinished,
    Healing,
    History,
    Team,
    Code,
    Changes,
    Outside,
}

impl Family {
    fn of(metric: Metric) -> Self {
        match metric {
            ManualPassRate | UntestedCases | AgentVerdicts => Self::Manual,
            UncommittedCode => Self::Provenance,
            PassRate | FailureRate | SkippedRate | UnfinishedRuns | MissingTests | SkippedRuns
            | FlakyTests | TestQuality => Self::Automated,
            Coverage | BranchCoverage | FunctionCoverage | StatementCoverage => Self::Coverage,
            SecurityIssues | CriticalFindings | HighFindings | MediumFindings | Findings => {
                Self::Security
            }
            PendingHeals => Self::Healing,
            LostHistory => Self::History,
            TeamServer => Self::Team,
            Complexity | MaxComplexity | Maintainability | Duplication | CodeSmells => Self::Code,
            LinesChanged | FilesChanged => Self::Changes,
            ResponseTime | ErrorRate | Regressions => Self::Timing,
            UnfinishedMeasurements => Self::Unfinished,
            Throughput
            | PerformanceScore
            | TechnicalDebt
            | DeploymentSuccessRate
            | RollbackRate
            | Incidents => Self::Outside,
        }
    }
}
