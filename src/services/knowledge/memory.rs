//! Stores values under keys, in namespaces, which may expire and may be meant for one agent.

use rusqlite::{Connection, OptionalExtension, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{check_name, check_size};
use crate::base::actor::Actor;
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::project::secrets::Secrets;
use crate::base::store::{Durability, Json, journal};
use crate::base::workspace::Workspace;

pub const DEFAULT_NAMESPACE: &str = "default";
/// For this long, a query can still ask for what has expired.
const EXPIRED_KEPT_MS: i64 = 7 * 24 * 3600 * 1000;
const MAX_TARGETS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    Read,
    Write,
    Delete,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub to: String,
    pub permissions: Vec<Permission>,
}

/// This is part of the stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub namespace: String,
    pub key: String,
    pub value: Value,
    pub metadata: Map<String, Value>,
    pub stored_ms: i64,
    /// This is in seconds. Without one it never expires.
    pub ttl: Option<u32>,
    pub by: Actor,
    /// This is set on a shared copy, which is then for that agent alone.
    pub grant: Option<Grant>,
}

impl Record {
    pub fn new(by: &Actor, namespace: &str, key: &str, value: Value, ttl: Option<u32>) -> Self {
        Self {
            namespace: namespace.into(),
            key: key.into(),
            value,
            metadata: Map::new(),
            stored_ms: journal::now().as_millisecond(),
            ttl: ttl.filter(|&seconds| seconds > 0),
            by: by.clone(),
            grant: None,
        }
    }

    fn masked(mut self, secrets: &Secrets) -> Result<Self> {
        let mut metadata = Value::Object(self.metadata);
        secrets.hide_in_data(&mut metadata);
        secrets.hide_in_data(&mut self.value);
        self.metadata = serde_json::from_value(metadata).map_err(Error::internal)?;
        secrets.hide_in(self)
    }

    pub fn full_key(&self) -> String {
        format!("{}:{}", self.namespace, self.key)
    }

    fn expires_ms(&self) -> Option<i64> {
        self.ttl.map(|seconds| self.stored_ms + i64::from(seconds) * 1000)
    }

    pub fn has_expired(&self) -> bool {
        self.expires_ms().is_some_and(|at| at <= journal::now().as_millisecond())
    }

    fn allows(&self, agent: &str, wanted: Permission) -> bool {
        self.grant
            .as_ref()
            .is_none_or(|grant| grant.to == agent && grant.permissions.contains(&wanted))
    }

    fn require(&self, agent: &str, wanted: Permission) -> Result<()> {
        let verb = if wanted == Permission::Read { "read" } else { "change" };
        match &self.grant {
            _ if self.allows(agent, wanted) => Ok(()),
            Some(grant) if grant.to != agent => refuse!(
                NotAllowed,
                "{} was shared with {} alone, and you are {agent}; that agent must give its own id",
                self.full_key(),
                grant.to
            ),
            _ => refuse!(
                NotAllowed,
                "{agent} may not {verb} {}; ask for it to be shared again",
                self.full_key()
            ),
        }
    }
}

fn find(db: &Connection, namespace: &str, key: &str) -> Result<Option<Record>> {
    let mut query =
        db.prepare_cached("SELECT record FROM memories WHERE namespace = ? AND key = ?")?;
    Ok(query.query_row([namespace, key], |row| row.get(0).map(|Json(record)| record)).optional()?)
}

fn put(db: &Connection, record: &Record) -> Result<()> {
    check_name("a namespace", &record.namespace)?;
    check_name("a key", &record.key)?;
    check_size(record)?;
    db.prepare_cached("INSERT OR REPLACE INTO memories VALUES (NULL, ?, ?, ?, ?, ?)")?.execute(
        params![record.namespace, record.key, record.stored_ms, record.expires_ms(), Json(record)],
    )?;
    Ok(())
}

/// Overwriting a shared copy needs the right to, and leaves it shared as it was.
pub(super) fn overwrite(db: &Connection, agent: &str, mut record: Record) -> Result<()> {
    if let Some(old) = find(db, &record.namespace, &record.key)?.filter(|old| !old.has_expired()) {
        if old == record {
            return Ok(());
        }
        old.require(agent, Permission::Write)?;
        record.grant = old.grant.or(record.grant);
    }
    put(db, &record)
}

pub fn store(ws: &Workspace, agent: &str, record: Record) -> Result<()> {
    let record = record.masked(&Secrets::of(ws.project()))?;
    ws.store().write(Durability::Local, |db| {
        db.prepare_cached("DELETE FROM memories WHERE expires_ms < ?")?
            .execute([record.stored_ms - EXPIRED_KEPT_MS])?;
        overwrite(db, agent, record)
    })
}

/// Replaces a value by what `change` makes of it, in one transaction, so that no other agent's
/// change is lost.
pub fn update<T: Serialize + DeserializeOwned>(
    ws: &Workspace,
    by: &Actor,
    (namespace, key): (&str, &str),
    change: impl FnOnce(Option<T>) -> Result<T>,
) -> Result<T> {
    let secrets = Secrets::of(ws.project());
    ws.store().write(Durability::Local, |db| {
        let old = find(db, namespace, key)?.filter(|old| !old.has_expired());
        let old = old.map(|old| serde_json::from_value(old.value)).transpose().map_err(|_| {
            Code::InvalidParams.error(format!("{namespace}:{key} holds something else"))
        })?;
        let new = change(old)?;
        let value = serde_json::to_value(&new).map_err(Error::internal)?;
        overwrite(db, &by.name, Record::new(by, namespace, key, value, None).masked(&secrets)?)?;
        Ok(new)
    })
}

/// The namespace's values that have this shape and are for all agents, newest first.
pub fn values<T: DeserializeOwned>(ws: &Workspace, namespace: &str) -> Result<Vec<T>> {
    let query = Query { namespace: Some(namespace.into()), ..Query::default() };
    let mut values = Vec::new();
    ws.store().read(|db| {
        scan(db, &query, |record| {
            if record.grant.is_none() {
                values.extend(serde_json::from_value(record.value).ok());
            }
        })
    })?;
    Ok(values)
}

pub fn delete(ws: &Workspace, namespace: &str, key: &str) -> Result<()> {
    ws.store().write(Durability::Local, |db| {
        db.execute("DELETE FROM memories WHERE namespace = ? AND key = ?", [namespace, key])?;
        Ok(())
    })
}

/// It may have expired. Without a namespace, `key` may also be a full key, as replies give them.
pub fn retrieve(
    ws: &Workspace,
    agent: &str,
    namespace: Option<&str>,
    key: &str,
) -> Result<Option<Record>> {
    let found = ws.store().read(|db| {
        match (find(db, namespace.unwrap_or(DEFAULT_NAMESPACE), key)?, key.split_once(':')) {
            (None, Some((own, key))) if namespace.is_none_or(|given| given == own) => {
                find(db, own, key)
            }
            (found, _) => Ok(found),
        }
    })?;
    if let Some(record) = &found {
        record.require(agent, Permission::Read)?;
    }
    Ok(found)
}

#[derive(Debug, Default)]
pub struct Query {
    pub namespace: Option<String>,
    /// This is a regular expression, found anywhere in the full key, in which a lone `*` is any
    /// text.
    pub pattern: Option<String>,
    pub from_ms: Option<i64>,
    pub to_ms: Option<i64>,
    pub includes_expired: bool,
}

fn expression(pattern: &str) -> Result<regex::Regex> {
    let mut expression = String::new();
    for c in pattern.chars() {
        let is_lone = c == '*' && !expression.ends_with(['.', ']', ')', '\\']);
        if is_lone {
            expression.push('.');
        }
        expression.push(c);
    }
    regex::Regex::new(&expression).map_err(|cause| {
        Code::InvalidParams.error(format!(
            "the pattern is no regular expression: {}",
            crate::base::text::one_line(&cause.to_string())
        ))
    })
}

/// Calls `each` for every match, newest first.
pub(super) fn scan(db: &Connection, query: &Query, mut each: impl FnMut(Record)) -> Result<()> {
    let pattern = query.pattern.as_deref().map(expression).transpose()?;
    let mut select = db.prepare_cached(
        "SELECT namespace || ':' || key, record FROM memories
         WHERE (?1 IS NULL OR namespace = ?1) AND stored_ms BETWEEN ?2 AND ?3
         ORDER BY stored_ms DESC, id DESC",
    )?;
    let from_ms = query.from_ms.unwrap_or(i64::MIN);
    let to_ms = query.to_ms.unwrap_or(i64::MAX);
    let mut rows = select.query(params![query.namespace, from_ms, to_ms])?;

    while let Some(row) = rows.next()? {
        let key: String = row.get(0)?;
        if pattern.as_ref().is_none_or(|pattern| pattern.is_match(&key)) {
            let Json::<Record>(record) = row.get(1)?;
            if query.includes_expired || !record.has_expired() {
                each(record);
            }
        }
    }
    Ok(())
}

/// Returns one window of what the agent may read, and how much that is in all.
pub fn query(
    ws: &Workspace,
    agent: &str,
    query: &Query,
    window: std::ops::Range<usize>,
) -> Result<(Vec<Record>, usize)> {
    let mut records = Vec::new();
    let mut total = 0;
    ws.store().read(|db| {
        scan(db, query, |record| {
            if record.allows(agent, Permission::Read) {
                if window.contains(&total) {
                    records.push(record);
                }
                total += 1;
            }
        })
    })?;
    Ok((records, total))
}

pub struct Sharing {
    pub namespace: String,
    pub targets: Vec<String>,
    pub permissions: Vec<Permission>,
    /// Without this, a copy expires with its source.
    pub ttl: Option<u32>,
}

/// Gives each target its own copy, under `TARGET:KEY`.
pub fn share(
    ws: &Workspace,
    by: &Actor,
    agent: &str,
    (namespace, key): (&str, &str),
    sharing: &Sharing,
) -> Result<Vec<Record>> {
    if !(1..=MAX_TARGETS).contains(&sharing.targets.len()) {
        refuse!(InvalidParams, "name from 1 to {MAX_TARGETS} agents to share with");
    }
    let Some(source) =
        retrieve(ws, agent, Some(namespace), key)?.filter(|found| !found.has_expired())
    else {
        refuse!(MemoryNotFound, "there is nothing under {namespace}:{key}; store it first");
    };

    let copy = |db: &Connection, target: &String| -> Result<Record> {
        check_name("an agent", target)?;
        let mut copy = Record::new(
            by,
            &sharing.namespace,
            &format!("{target}:{}", source.key),
            source.value.clone(),
            sharing.ttl,
        );
        if sharing.ttl.is_none() {
            let left = source.expires_ms().map(|at| (at - copy.stored_ms).max(1).cast_unsigned());
            copy.ttl = left.and_then(|ms| ms.div_ceil(1000).try_into().ok());
        }
        copy.metadata.clone_from(&source.metadata);
        copy.grant = Some(Grant { to: target.clone(), permissions: sharing.permissions.clone() });
        // Only the client that shared a copy may share over it.
        if let Some(old) = find(db, &copy.namespace, &copy.key)?
            && old.by.name != by.name
            && !old.has_expired()
        {
            old.require(agent, Permission::Write)?;
        }
        put(db, &copy)?;
        Ok(copy)
    };
    ws.store().write(Durability::Local, |db| {
        sharing.targets.iter().map(|target| copy(db, target)).collect()
    })
}
