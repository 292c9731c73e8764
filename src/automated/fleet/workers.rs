//! A worker is a slot with a type, capabilities and limits. It runs one command at a time.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::Fleet;
use crate::base::error::{Result, refuse};
use crate::base::names::named;
use crate::base::platform::processes::CAN_LIMIT_CORES;
use crate::base::store::{Durability, Json};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::jobs::{JobId, Limits, Usage};

/// Capabilities that say that a worker runs tests, alone or before `-tests` or `-testing`.
const TEST_KINDS: [&str; 6] = ["unit", "integration", "e2e", "test", "tests", "test-execution"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WorkerType {
    #[default]
    TestExecutor,
    TestGenerator,
    CoverageAnalyzer,
    QualityGate,
    PerformanceTester,
    SecurityScanner,
    ChaosEngineer,
    VisualTester,
}

named!(
    WorkerType: TestExecutor, TestGenerator, CoverageAnalyzer, QualityGate, PerformanceTester,
    SecurityScanner, ChaosEngineer, VisualTester
);

/// What is `None` has no limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Resources {
    pub memory_mb: Option<u64>,
    pub cores: Option<f64>,
    pub storage_mb: Option<u64>,
}

impl Resources {
    pub fn limits(&self) -> Limits {
        Limits { memory_mb: self.memory_mb, cores: self.cores.map(|cores| cores.ceil() as usize) }
    }

    /// The limits that were asked for and will not hold, with the reason.
    pub fn unenforced(&self) -> Vec<&'static str> {
        let reasons = [
            (self.cores.is_some() && !CAN_LIMIT_CORES, "cpu: not enforced on macOS"),
            (self.cores.is_some_and(|cores| cores.fract() > 0.0), "cpu: rounded up to whole cores"),
            (self.storage_mb.is_some(), "storage: not enforced, since tests may write anywhere"),
        ];
        reasons.into_iter().filter_map(|(applies, reason)| applies.then_some(reason)).collect()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Worker {
    pub id: String,
    pub name: String,
    pub kind: WorkerType,
    pub capabilities: Vec<String>,
    pub resources: Resources,
}

/// What a piece of work asks of its worker.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Need {
    pub kind: WorkerType,
    /// The step's id, or the runner's name.
    pub capability: String,
    pub runs_tests: bool,
}

impl Worker {
    /// The fleets share these, so that a new fleet does not double the load.
    fn general(number: usize) -> Self {
        let name = format!("worker-{number}");
        Self { id: name.clone(), name, capabilities: vec!["any".into()], ..Self::default() }
    }

    fn suits(&self, need: &Need) -> bool {
        let is_named = |capability: &String| {
            let subject = capability.trim_end_matches("-tests").trim_end_matches("-testing");
            subject == need.capability || (need.runs_tests && TEST_KINDS.contains(&subject))
        };
        self.kind == need.kind || self.capabilities.iter().any(is_named)
    }
}

pub struct Workforce {
    pub spawned: Vec<Worker>,
    /// These fill the fleet's other places, and take any work.
    pub general: Vec<Worker>,
}

impl Workforce {
    pub fn of(db: &Connection, fleet: &Fleet) -> Result<Self> {
        let mut query =
            db.prepare_cached("SELECT about FROM workers WHERE fleet = ? ORDER BY seq")?;
        let rows = query.query_map([&fleet.id], |row| Ok(row.get::<_, Json<Worker>>(0)?.0))?;
        let spawned: Vec<_> = rows.collect::<rusqlite::Result<_>>()?;
        let places = fleet.max_workers.saturating_sub(spawned.len());
        Ok(Self { spawned, general: (1..=places).map(Worker::general).collect() })
    }

    /// In order of preference. A command that has a specialist waits for it and for its limits.
    pub fn candidates(self, need: &Need) -> Result<Vec<Worker>> {
        let mut suited: Vec<_> =
            self.spawned.into_iter().filter(|worker| worker.suits(need)).collect();
        if suited.is_empty() || need.runs_tests {
            suited.extend(self.general);
        }
        if suited.is_empty() {
            refuse!(
                InsufficientAgents,
                "the fleet is full, and none of its workers takes `{}`; start a larger one with fleet_init",
                need.capability
            );
        }
        Ok(suited)
    }
}

/// Adds a worker to the fleet, in the place of a general one. Its id is made here.
pub fn spawn(ws: &Workspace, fleet: &Fleet, mut worker: Worker) -> Result<Worker> {
    worker.capabilities = worker.capabilities.iter().filter_map(text::non_blank).collect();
    if worker.capabilities.is_empty() {
        refuse!(MissingCapabilities, "name at least one capability, such as `unit-tests`");
    }
    let Resources { memory_mb, cores, .. } = worker.resources;
    let settings = ws.project().settings();
    if memory_mb == Some(0) || cores.is_some_and(|cores| cores <= 0.0) {
        refuse!(InvalidParams, "memory and cpu must be above 0; leave one out for no limit");
    }
    if let Some(most) = settings.fleet.max_worker_memory_mb.filter(|most| memory_mb > Some(*most)) {
        refuse!(ResourceLimit, "a worker may have at most {most} MB (max_worker_memory_mb)");
    }
    if let Some(most) = settings.fleet.max_worker_cores.filter(|most| cores > Some(*most as f64)) {
        refuse!(ResourceLimit, "a worker may have at most {most} cores (max_worker_cores)");
    }
    worker.id = format!("agent-{:08x}", uuid::Uuid::new_v4().as_fields().0);
    ws.store().write(Durability::Cache, |db| {
        let Workforce { spawned, general } = Workforce::of(db, fleet)?;
        if general.is_empty() {
            refuse!(
                AgentLimitExceeded,
                "the fleet has all its {} workers; start a larger one with fleet_init",
                fleet.max_workers
            );
        }
        let name =
            text::non_blank(text::one_line(&worker.name).chars().take(60).collect::<String>());
        worker.name = name
            .unwrap_or_else(|| format!("{}-{}", text::name_of(&worker.kind), spawned.len() + 1));
        db.execute("INSERT INTO workers VALUES (NULL, ?, ?)", params![fleet.id, Json(&worker)])?;
        Ok(worker)
    })
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    pub job: Option<JobId>,
    pub doing: String,
    /// Of the command that runs now.
    pub usage: Usage,
    pub commands: u64,
    /// Of all its commands.
    pub cpu: Option<Duration>,
    pub peak_memory: Option<u64>,
}

impl Activity {
    /// `None` for a worker that has never worked.
    pub fn of(db: &Connection, worker: &Worker) -> Result<Option<Self>> {
        let mut query =
            db.prepare_cached("SELECT activity FROM worker_activity WHERE worker = ?")?;
        Ok(query.query_row([&worker.id], |row| Ok(row.get::<_, Json<Self>>(0)?.0)).optional()?)
    }

    pub fn save(&self, db: &Connection, worker: &Worker) -> Result<()> {
        db.prepare_cached("REPLACE INTO worker_activity VALUES (?, ?)")?
            .execute(params![worker.id, Json(self)])?;
        Ok(())
    }
}
