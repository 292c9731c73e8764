//! Agentic QE's memory tools.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::error::{Code, Result, refuse};
use crate::knowledge::backups;
use crate::knowledge::memory::{self, DEFAULT_NAMESPACE, Permission, Query, Record, Sharing};
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::{Destroys, Reads};
use crate::mcp::tool::{Call, Tool};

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

pub fn window(
    offset: Option<u32>,
    limit: Option<u32>,
    (usual, most): (u32, u32),
) -> Result<std::ops::Range<usize>> {
    let (offset, limit) = (offset.unwrap_or(0) as usize, limit.unwrap_or(usual));
    if !(1..=most).contains(&limit) {
        refuse!(InvalidParams, "`limit` is from 1 to {most}");
    }
    Ok(offset..offset + limit as usize)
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
    /// Everything persists
    #[serde(rename = "persist")]
    _persist: Option<bool>,
    agent_id: Option<String>,
}

fn store(call: &Call, args: StoreArgs) -> Result<Value> {
    let namespace = args.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE);
    let mut record = Record::new(call.agent.actor(), namespace, &args.key, args.value, args.ttl);
    record.metadata = args.metadata.unwrap_or_default();
    let reply = json!({
        "success": true, "stored": true, "key": record.full_key(), "namespace": namespace,
        "ttl": record.ttl, "timestamp": record.stored_ms, "persistent": true,
    });
    memory::store(&call.ws, &acting_as(call, args.agent_id), record).map(|()| reply)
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

fn retrieve(call: &Call, args: RetrieveArgs) -> Result<Value> {
    let agent = acting_as(call, args.agent_id);
    let found = memory::retrieve(&call.ws, &agent, args.namespace.as_deref(), &args.key)?;
    let Some(record) = found.as_ref().filter(|record| !record.has_expired()) else {
        let namespace = args.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE);
        return Ok(json!({
            "success": true, "found": false, "key": format!("{namespace}:{}", args.key),
            "namespace": namespace, "value": null, "expired": found.is_some(),
        }));
    };
    let mut reply = json!({
        "success": true, "found": true, "key": record.full_key(), "namespace": record.namespace,
        "value": record.value,
    });
    if args.include_metadata == Some(true) {
        let own = [
            ("timestamp", json!(record.stored_ms)),
            ("ttl", json!(record.ttl)),
            ("persistent", json!(true)),
        ];
        let own = own.map(|(name, value)| (name.to_owned(), value));
        reply["metadata"] = Value::Object(own.into_iter().chain(record.metadata.clone()).collect());
    }
    Ok(reply)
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

fn query(call: &Call, args: QueryArgs) -> Result<Value> {
    let window = window(args.offset, args.limit, (100, 1000))?;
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
    let listed = records.into_iter().map(|record| {
        let (key, expired) = (record.full_key(), record.has_expired());
        let Record { value, namespace, stored_ms: timestamp, ttl, metadata, .. } = record;
        Listed { key, value, namespace, timestamp, ttl, expired, metadata }
    });
    let records = Page::of(listed, 0, None).items;
    let next_offset = Some(window.start + records.len()).filter(|&next| next < total);
    Ok(json!({"success": true, "records": records, "pagination": {
        "total": total, "limit": window.len(), "offset": window.start,
        "hasMore": next_offset.is_some(), "nextOffset": next_offset,
    }}))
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

fn share(call: &Call, args: ShareArgs) -> Result<Value> {
    let sharing = Sharing {
        namespace: args.target_namespace.unwrap_or("shared".into()),
        targets: args.target_agents,
        permissions: args.permissions.unwrap_or(vec![Permission::Read]),
        ttl: args.ttl,
    };
    let (source, agent) =
        ((&*args.source_namespace, &*args.source_key), acting_as(call, args.agent_id));
    let copies = memory::share(&call.ws, call.agent.actor(), &agent, source, &sharing)?;
    Ok(json!({
        "success": true, "shared": true, "sourceKey": format!("{}:{}", source.0, source.1),
        "targetKeys": Vec::from_iter(copies.iter().map(Record::full_key)),
        "targetAgents": sharing.targets, "permissions": sharing.permissions,
    }))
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

fn backup(call: &Call, args: BackupArgs) -> Result<Value> {
    let (ws, missing) =
        (&call.ws, |name| Code::InvalidParams.error(format!("that action needs `{name}`")));
    let id = || args.backup_id.as_deref().ok_or_else(|| missing("backupId"));
    Ok(match args.action {
        BackupAction::Create => {
            let namespace = args.namespace.as_deref().ok_or_else(|| missing("namespace"))?;
            let made = backups::create(ws, namespace, args.backup_id.clone())?;
            json!({
                "success": true, "created": true, "backupId": made.backup_id, "namespace": namespace,
                "recordCount": made.record_count, "createdAt": made.created_at,
            })
        }
        BackupAction::Restore => {
            let done = backups::restore(
                ws,
                &acting_as(call, args.agent_id),
                id()?,
                args.target_namespace,
            )?;
            json!({
                "success": true, "restored": true, "backupId": done.backup_id,
                "targetNamespace": done.namespace, "restoredCount": done.record_count,
            })
        }
        BackupAction::List => {
            json!({"success": true, "backups": backups::list(ws, args.namespace.as_deref())?})
        }
        BackupAction::Delete => {
            json!({"success": true, "deleted": true, "backupId": backups::delete(ws, id()?)?.backup_id})
        }
    })
}
