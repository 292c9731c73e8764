//! Agentic QE's memory tools.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::error::{Code, Result, refuse};
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::{Destroys, Reads};
use crate::mcp::tool::{Call, Tool};
use crate::services::knowledge::backups::{self, Backup};
use crate::services::knowledge::memory::{
    self, DEFAULT_NAMESPACE, Permission, Query, Record, Sharing,
};

const PAGE_SIZE: PageSize = PageSize { usual: 100, most: 1000 };

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "memory_store",
            Destroys,
            "Keep a JSON value under a key, for all agents and across restarts.",
            store,
        ),
        Tool::new("memory_retrieve", Reads, "Read one stored value.", retrieve),
        Tool::new("memory_query", Reads, "List stored values, newest first.", query),
        Tool::new(
            "memory_share",
            Destroys,
            "Give agents their own copies of a value, with permissions.",
            share,
        ),
        Tool::new(
            "memory_backup",
            Destroys,
            "Create, restore, list or delete a namespace's backup.",
            backup,
        ),
    ]
}

/// One client may play several agents. Without `agentId`, it is its own name.
pub fn acting_as(call: &Call, agent_id: Option<String>) -> String {
    agent_id.unwrap_or_else(|| call.agent.actor().name.clone())
}

/// The bounds of a tool's `limit` argument.
pub struct PageSize {
    pub usual: u32,
    pub most: u32,
}

impl PageSize {
    pub fn window(&self, offset: Option<u32>, limit: Option<u32>) -> Result<Range<usize>> {
        let offset = offset.unwrap_or(0) as usize;
        let limit = limit.unwrap_or(self.usual);
        if !(1..=self.most).contains(&limit) {
            refuse!(InvalidParams, "`limit` is from 1 to {}", self.most);
        }
        Ok(offset..offset + limit as usize)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct StoreArgs {
    key: String,
    /// Any JSON
    #[schemars(with = "Map<String, Value>")]
    value: Value,
    namespace: Option<String>,
    /// Seconds; 0 is never
    ttl: Option<u32>,
    metadata: Option<Map<String, Value>>,
    /// Ignored: nothing is kept only in memory
    #[serde(rename = "persist")]
    _persist: Option<bool>,
    agent_id: Option<String>,
}

#[derive(Serialize)]
struct Stored {
    success: bool,
    stored: bool,
    key: String,
    namespace: String,
    ttl: Option<u32>,
    timestamp: i64,
    persistent: bool,
}

fn store(call: &Call, args: StoreArgs) -> Result<Stored> {
    let namespace = args.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE);
    let mut record = Record::new(call.agent.actor(), namespace, &args.key, args.value, args.ttl);
    record.metadata = args.metadata.unwrap_or_default();

    let reply = Stored {
        success: true,
        stored: true,
        key: record.full_key(),
        namespace: namespace.to_owned(),
        ttl: record.ttl,
        timestamp: record.stored_ms,
        persistent: true,
    };
    memory::store(&call.ws, &acting_as(call, args.agent_id), record)?;
    Ok(reply)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct RetrieveArgs {
    key: String,
    namespace: Option<String>,
    include_metadata: Option<bool>,
    /// Needed for a copy that was shared with that agent
    agent_id: Option<String>,
}

#[derive(Serialize)]
struct Retrieved {
    success: bool,
    found: bool,
    key: String,
    namespace: String,
    value: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    expired: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Map<String, Value>>,
}

fn retrieve(call: &Call, args: RetrieveArgs) -> Result<Retrieved> {
    let agent = acting_as(call, args.agent_id);
    let found = memory::retrieve(&call.ws, &agent, args.namespace.as_deref(), &args.key)?;
    let Some(record) = found.as_ref().filter(|record| !record.has_expired()) else {
        let namespace = args.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE);
        return Ok(Retrieved {
            success: true,
            found: false,
            key: format!("{namespace}:{}", args.key),
            namespace: namespace.to_owned(),
            value: Value::Null,
            expired: Some(found.is_some()),
            metadata: None,
        });
    };
    Ok(Retrieved {
        success: true,
        found: true,
        key: record.full_key(),
        namespace: record.namespace.clone(),
        value: record.value.clone(),
        expired: None,
        metadata: (args.include_metadata == Some(true)).then(|| metadata_of(record)),
    })
}

/// The caller's own metadata wins where it has one of the same keys.
fn metadata_of(record: &Record) -> Map<String, Value> {
    let mut metadata = Map::new();
    metadata.insert("timestamp".into(), record.stored_ms.into());
    metadata.insert("ttl".into(), record.ttl.into());
    metadata.insert("persistent".into(), true.into());
    metadata.extend(record.metadata.clone());
    metadata
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct QueryArgs {
    namespace: Option<String>,
    /// A regular expression on namespace:key, in which * is any text
    pattern: Option<String>,
    /// Epoch milliseconds
    start_time: Option<i64>,
    end_time: Option<i64>,
    limit: Option<u32>,
    offset: Option<u32>,
    include_expired: Option<bool>,
    agent_id: Option<String>,
}

#[derive(Serialize)]
struct Listed {
    key: String,
    value: Value,
    namespace: String,
    timestamp: i64,
    ttl: Option<u32>,
    expired: bool,
    metadata: Map<String, Value>,
}

impl From<Record> for Listed {
    fn from(record: Record) -> Self {
        let key = record.full_key();
        let expired = record.has_expired();
        let Record { value, namespace, stored_ms: timestamp, ttl, metadata, .. } = record;
        Self { key, value, namespace, timestamp, ttl, expired, metadata }
    }
}

#[derive(Serialize)]
struct Queried {
    success: bool,
    records: Vec<Listed>,
    pagination: Pagination,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Pagination {
    total: usize,
    limit: usize,
    offset: usize,
    has_more: bool,
    next_offset: Option<usize>,
}

fn query(call: &Call, args: QueryArgs) -> Result<Queried> {
    let window = PAGE_SIZE.window(args.offset, args.limit)?;
    let QueryArgs { namespace, pattern, start_time: from_ms, end_time: to_ms, .. } = args;
    let query = Query {
        namespace,
        pattern,
        from_ms,
        to_ms,
        includes_expired: args.include_expired == Some(true),
    };
    let (records, total) =
        memory::query(&call.ws, &acting_as(call, args.agent_id), &query, window.clone())?;

    let records = Page::of(records.into_iter().map(Listed::from), 0, None).items;
    let next_offset = Some(window.start + records.len()).filter(|&next| next < total);
    let pagination = Pagination {
        total,
        limit: window.len(),
        offset: window.start,
        has_more: next_offset.is_some(),
        next_offset,
    };
    Ok(Queried { success: true, records, pagination })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ShareArgs {
    source_key: String,
    source_namespace: String,
    target_agents: Vec<String>,
    target_namespace: Option<String>,
    /// Default: read
    permissions: Option<Vec<Permission>>,
    ttl: Option<u32>,
    agent_id: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Shared {
    success: bool,
    shared: bool,
    source_key: String,
    target_keys: Vec<String>,
    target_agents: Vec<String>,
    permissions: Vec<Permission>,
}

fn share(call: &Call, args: ShareArgs) -> Result<Shared> {
    let sharing = Sharing {
        namespace: args.target_namespace.unwrap_or("shared".into()),
        targets: args.target_agents,
        permissions: args.permissions.unwrap_or(vec![Permission::Read]),
        ttl: args.ttl,
    };
    let source = (args.source_namespace.as_str(), args.source_key.as_str());
    let agent = acting_as(call, args.agent_id);

    let copies = memory::share(&call.ws, call.agent.actor(), &agent, source, &sharing)?;
    Ok(Shared {
        success: true,
        shared: true,
        source_key: format!("{}:{}", args.source_namespace, args.source_key),
        target_keys: copies.iter().map(Record::full_key).collect(),
        target_agents: sharing.targets,
        permissions: sharing.permissions,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum BackupAction {
    Create,
    Restore,
    List,
    Delete,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct BackupArgs {
    action: BackupAction,
    namespace: Option<String>,
    /// Or "latest"
    backup_id: Option<String>,
    target_namespace: Option<String>,
    agent_id: Option<String>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum BackupReply {
    Created {
        success: bool,
        created: bool,
        backup_id: String,
        namespace: String,
        record_count: usize,
        created_at: i64,
    },
    Restored {
        success: bool,
        restored: bool,
        backup_id: String,
        target_namespace: String,
        restored_count: usize,
    },
    Listed {
        success: bool,
        backups: Vec<Backup>,
    },
    Deleted {
        success: bool,
        deleted: bool,
        backup_id: String,
    },
}

fn backup(call: &Call, args: BackupArgs) -> Result<BackupReply> {
    let ws = &call.ws;
    let missing = |name| Code::InvalidParams.error(format!("that action needs `{name}`"));
    let id = || args.backup_id.as_deref().ok_or_else(|| missing("backupId"));
    Ok(match args.action {
        BackupAction::Create => {
            let namespace = args.namespace.as_deref().ok_or_else(|| missing("namespace"))?;
            let made = backups::create(ws, namespace, args.backup_id.clone())?;
            BackupReply::Created {
                success: true,
                created: true,
                backup_id: made.backup_id,
                namespace: namespace.to_owned(),
                record_count: made.record_count,
                created_at: made.created_at,
            }
        }
        BackupAction::Restore => {
            let agent = acting_as(call, args.agent_id);
            let restored = backups::restore(ws, &agent, id()?, args.target_namespace)?;
            BackupReply::Restored {
                success: true,
                restored: true,
                backup_id: restored.backup_id,
                target_namespace: restored.namespace,
                restored_count: restored.record_count,
            }
        }
        BackupAction::List => {
            let backups = backups::list(ws, args.namespace.as_deref())?;
            BackupReply::Listed { success: true, backups }
        }
        BackupAction::Delete => {
            let backup_id = backups::delete(ws, id()?)?.backup_id;
            BackupReply::Deleted { success: true, deleted: true, backup_id }
        }
    })
}
