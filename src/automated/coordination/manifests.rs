//! Lists of files with their hashes, so that an agent can tell whether what it was handed has changed.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::actor::Actor;
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::project::Project;
use crate::base::store::journal;
use crate::base::workspace::Workspace;
use crate::manual::evidence;
use crate::services::knowledge::memory;

const NAMESPACE: &str = "manifests";
const MAX_ARTIFACTS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileState {
    Unchanged,
    Changed,
    Gone,
    Unreadable,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Artifact {
    #[serde(rename = "type")]
    pub kind: String,
    pub path: String,
    pub size: usize,
    pub sha256: ContentHash,
    pub metadata: Map<String, Value>,
}

impl Artifact {
    pub fn of(project: &Project, kind: &str, path: &Path) -> Result<Self> {
        let (file, bytes) = evidence::without_credentials(project, path)?;
        Ok(Self {
            kind: kind.into(),
            path: project.relative(&file),
            size: bytes.len(),
            sha256: ContentHash::of(bytes),
            metadata: Map::new(),
        })
    }

    pub fn state(&self, project: &Project) -> FileState {
        let path = Path::new(&self.path);
        match Self::of(project, &self.kind, path) {
            Ok(now) if now.sha256 == self.sha256 => FileState::Unchanged,
            Ok(_) => FileState::Changed,
            Err(_) if project.confine(path).is_ok_and(|file| !file.exists()) => FileState::Gone,
            Err(_) => FileState::Unreadable,
        }
    }
}

/// This is part of the stored format.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub manifest_id: String,
    pub artifacts: Vec<Artifact>,
    pub status: String,
    pub metadata: Map<String, Value>,
    /// It is in milliseconds since 1970.
    pub created_at: i64,
}

/// What is `None` stays as it is. The metadata is added to what is there.
pub struct Changes {
    pub artifacts: Option<Vec<Artifact>>,
    pub status: Option<String>,
    pub metadata: Map<String, Value>,
}

pub fn check_count(artifacts: usize) -> Result<()> {
    if !(1..=MAX_ARTIFACTS).contains(&artifacts) {
        refuse!(InvalidParams, "a manifest lists from 1 to {MAX_ARTIFACTS} artifacts");
    }
    Ok(())
}

fn unknown(id: &str) -> Error {
    Code::MemoryNotFound.error(format!("there is no manifest `{id}`; list them to see their ids"))
}

pub fn create(ws: &Workspace, by: &Actor, id: &str, artifacts: Vec<Artifact>) -> Result<Manifest> {
    check_count(artifacts.len())?;
    memory::update(ws, by, (NAMESPACE, id), |known: Option<Manifest>| match known {
        Some(_) => refuse!(InvalidParams, "there is a manifest `{id}` already; update it"),
        None => Ok(Manifest {
            manifest_id: id.into(),
            artifacts,
            status: "active".into(),
            metadata: Map::new(),
            created_at: journal::now().as_millisecond(),
        }),
    })
}

pub fn update(ws: &Workspace, by: &Actor, id: &str, changes: Changes) -> Result<Manifest> {
    memory::update(ws, by, (NAMESPACE, id), |known: Option<Manifest>| {
        let mut manifest = known.ok_or_else(|| unknown(id))?;
        manifest.artifacts = changes.artifacts.unwrap_or(manifest.artifacts);
        manifest.status = changes.status.unwrap_or(manifest.status);
        manifest.metadata.extend(changes.metadata);
        Ok(manifest)
    })
}

/// The one that was changed last comes first.
pub fn list(ws: &Workspace) -> Result<Vec<Manifest>> {
    memory::values(ws, NAMESPACE)
}

pub fn get(ws: &Workspace, id: &str) -> Result<Manifest> {
    list(ws)?.into_iter().find(|manifest| manifest.manifest_id == id).ok_or_else(|| unknown(id))
}

/// The files themselves stay.
pub fn delete(ws: &Workspace, id: &str) -> Result<()> {
    get(ws, id)?;
    memory::delete(ws, NAMESPACE, id)
}
