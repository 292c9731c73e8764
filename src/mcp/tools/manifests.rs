//! The tool that keeps lists of files with their hashes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::automated::coordination::manifests::{self, Artifact, Changes, FileState, Manifest};
use crate::base::error::{Code, Result};
use crate::mcp::tool::Effect::Destroys;
use crate::mcp::tool::{Call, Tool};

pub fn tools() -> Vec<Tool> {
    vec![Tool::new(
        "artifact_manifest",
        Destroys,
        "Keep a list of the project's files with their hashes. `get` says which have changed or gone.",
        manage,
    )]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Create,
    Get,
    List,
    Update,
    Delete,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ManifestArgs {
    action: Action,
    manifest_id: Option<String>,
    /// To create; to update, they replace the list
    artifacts: Option<Vec<Listed>>,
    updates: Option<Updates>,
    filter_by: Option<Filter>,
}

#[derive(Deserialize, JsonSchema)]
struct Listed {
    #[serde(rename = "type")]
    kind: String,
    path: PathBuf,
    #[serde(default)]
    metadata: Map<String, Value>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Updates {
    artifacts: Option<Vec<Listed>>,
    status: Option<String>,
    metadata: Map<String, Value>,
}

#[derive(Default, Deserialize, JsonSchema)]
struct Filter {
    /// Of any of its artifacts
    #[serde(rename = "type")]
    kind: Option<String>,
    status: Option<String>,
}

impl Filter {
    fn takes(&self, manifest: &Manifest) -> bool {
        let has = |kind: &String| manifest.artifacts.iter().any(|artifact| artifact.kind == *kind);
        self.kind.as_ref().is_none_or(has)
            && self.status.as_ref().is_none_or(|status| *status == manifest.status)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    manifest_id: String,
    status: String,
    artifact_count: usize,
    created_at: i64,
}

impl From<Manifest> for Summary {
    fn from(Manifest { manifest_id, artifacts, status, created_at, .. }: Manifest) -> Self {
        Self { manifest_id, status, artifact_count: artifacts.len(), created_at }
    }
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Managed {
    Created {
        success: bool,
        created: bool,
        #[serde(flatten)]
        manifest: Summary,
    },
    Found {
        success: bool,
        intact: bool,
        files: BTreeMap<String, FileState>,
        manifest: Manifest,
    },
    Listed {
        success: bool,
        count: usize,
        manifests: Vec<Summary>,
    },
    Updated {
        success: bool,
        updated: bool,
        #[serde(flatten)]
        manifest: Summary,
    },
    Deleted {
        success: bool,
        deleted: bool,
    },
}

fn hashed(call: &Call, listed: Vec<Listed>) -> Result<Vec<Artifact>> {
    manifests::check_count(listed.len())?;
    let artifact = |Listed { kind, path, metadata }| {
        Ok(Artifact { metadata, ..Artifact::of(call.ws.project(), &kind, &path)? })
    };
    listed.into_iter().map(artifact).collect()
}

fn manage(call: &Call, args: ManifestArgs) -> Result<Managed> {
    let Call { ws, agent } = call;
    let missing = || Code::InvalidParams.error("that action needs `manifestId`");
    let id = || args.manifest_id.as_deref().ok_or_else(missing);
    Ok(match args.action {
        Action::Create => {
            let id = args.manifest_id.clone().unwrap_or_else(|| Uuid::new_v4().to_string());
            let artifacts = hashed(call, args.artifacts.unwrap_or_default())?;
            let manifest = manifests::create(ws, agent.actor(), &id, artifacts)?.into();
            Managed::Created { success: true, created: true, manifest }
        }
        Action::Get => {
            let manifest = manifests::get(ws, id()?)?;
            let state = |file: &Artifact| (file.path.clone(), file.state(ws.project()));
            let files = BTreeMap::from_iter(manifest.artifacts.iter().map(state));
            let intact = files.values().all(|state| *state == FileState::Unchanged);
            Managed::Found { success: true, intact, files, manifest }
        }
        Action::List => {
            let filter = args.filter_by.unwrap_or_default();
            let wanted = manifests::list(ws)?.into_iter().filter(|manifest| filter.takes(manifest));
            let manifests = Vec::from_iter(wanted.map(Summary::from));
            Managed::Listed { success: true, count: manifests.len(), manifests }
        }
        Action::Update => {
            let Updates { artifacts, status, metadata } = args.updates.unwrap_or_default();
            let artifacts = artifacts.or(args.artifacts).map(|listed| hashed(call, listed));
            let changes = Changes { artifacts: artifacts.transpose()?, status, metadata };
            let manifest = manifests::update(ws, agent.actor(), id()?, changes)?.into();
            Managed::Updated { success: true, updated: true, manifest }
        }
        Action::Delete => {
            manifests::delete(ws, id()?)?;
            Managed::Deleted { success: true, deleted: true }
        }
    })
}
