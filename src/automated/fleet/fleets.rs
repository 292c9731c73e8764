//! A fleet: how many workers it may have, and how it shares work out among them.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::base::error::{Result, refuse};
use crate::base::names::named;
use crate::base::store::{Durability, Json, journal};
use crate::base::workspace::Workspace;

const DEFAULT_ID: &str = "default";
const SIZES: RangeInclusive<usize> = 5..=50;
const LEAST_DEFAULT_SIZE: usize = 8;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Topology {
    #[default]
    Hierarchical,
    Mesh,
    Ring,
    Adaptive,
}

named!(Topology: Hierarchical, Mesh, Ring, Adaptive);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Fleet {
    pub id: String,
    pub topology: Topology,
    pub max_workers: usize,
    /// What it is for, as its maker said.
    pub capabilities: Vec<String>,
    /// The default fleet has always been there.
    pub created_at: Option<Timestamp>,
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl Fleet {
    /// It becomes the active one.
    pub fn create(
        ws: &Workspace,
        topology: Topology,
        max_workers: usize,
        capabilities: Vec<String>,
    ) -> Result<Self> {
        if !SIZES.contains(&max_workers) {
            refuse!(
                AgentLimitExceeded,
                "a fleet has between {} and {} workers",
                SIZES.start(),
                SIZES.end()
            );
        }
        let id = format!("fleet-{:08x}", uuid::Uuid::new_v4().as_fields().0);
        let fleet =
            Self { id, topology, max_workers, capabilities, created_at: Some(journal::now()) };
        ws.store().write(Durability::Cache, |db| {
            db.execute("INSERT INTO fleets VALUES (NULL, ?, ?)", params![fleet.id, Json(&fleet)])?;
            Ok(())
        })?;
        Ok(fleet)
    }

    /// Without an id, the active one.
    pub fn find(ws: &Workspace, id: Option<&str>) -> Result<Self> {
        let stored = ws.store().read(|db| {
            let mut query = db.prepare_cached(
                "SELECT about FROM fleets WHERE id = coalesce(?, id) ORDER BY seq DESC LIMIT 1",
            )?;
            Ok(query.query_map([id], |row| row.get::<_, Json<Self>>(0))?.next().transpose()?)
        })?;
        match (stored, id.unwrap_or(DEFAULT_ID)) {
            (Some(Json(fleet)), _) => Ok(fleet),
            (None, DEFAULT_ID) => {
                let configured = ws.project().settings().fleet.max_workers;
                let max_workers = configured.map_or(cores().max(LEAST_DEFAULT_SIZE), usize::from);
                Ok(Self { id: DEFAULT_ID.into(), max_workers, ..Self::default() })
            }
            (None, id) => {
                refuse!(FleetNotFound, "there is no fleet `{id}`; name none for the active one")
            }
        }
    }
}
