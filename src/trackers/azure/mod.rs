//! Azure DevOps, by version 7.1 of its REST API.

mod auth;
mod bugs;
mod items;
mod points;
mod results;
mod steps;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::rest_client::{RestClient, encoded};
use super::{Link, Service, required, rich_text};
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::http::Method;

pub const ORGANIZATION: &str = "ADO_ORGANIZATION_URL";
pub const PROJECT: &str = "ADO_PROJECT_NAME";
/// The most work items that one request may name.
const BATCH: usize = 200;

pub struct Azure {
    ws: Workspace,
    api: RestClient,
    /// The project's address in a browser.
    home: String,
}

/// Reads the number of `12`, `#12` or `AB#12`.
pub fn number(id: &str) -> Option<u32> {
    let id = id.trim().to_uppercase();
    let digits = id.strip_prefix("AB#").or(id.strip_prefix('#')).unwrap_or(&id);
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

pub fn name(number: u32) -> String {
    format!("AB#{number}")
}

fn versioned(path: &str) -> String {
    format!("{path}{}api-version=7.1", if path.contains('?') { '&' } else { '?' })
}

#[derive(Deserialize)]
struct List<T> {
    value: Vec<T>,
}

/// A work item as Azure sends it.
#[derive(Deserialize)]
struct Record {
    id: u32,
    #[serde(default)]
    fields: Map<String, Value>,
    #[serde(default)]
    relations: Vec<Relation>,
    #[serde(default, rename = "multilineFieldsFormat")]
    formats: Value,
}

#[derive(Deserialize)]
struct Relation {
    rel: String,
    url: String,
    #[serde(default)]
    attributes: Value,
}

impl Record {
    fn text(&self, field: &str) -> &str {
        self.fields.get(field).and_then(Value::as_str).unwrap_or_default()
    }

    fn prose(&self, field: &str) -> Option<String> {
        let format = self.formats[field].as_str().unwrap_or("html");
        if format.eq_ignore_ascii_case("markdown") {
            return text::non_blank(html_escape::decode_html_entities(self.text(field)));
        }
        text::non_blank(rich_text::from_html(self.text(field)))
    }

    fn related(&self, relation: &str) -> Vec<u32> {
        let links = self.relations.iter().filter(|link| link.rel == relation);
        links.filter_map(|link| link.url.rsplit('/').next()?.parse().ok()).collect()
    }
}

fn field(name: &str, value: impl Into<Value>) -> Value {
    json!({"op": "add", "path": format!("/fields/{name}"), "value": value.into()})
}

fn relation(value: Value) -> Value {
    json!({"op": "add", "path": "/relations/-", "value": value})
}

impl Azure {
    pub fn connect(ws: &Workspace) -> Result<Self> {
        let project = ws.project();
        let site = required(project, ORGANIZATION, "an address like https://dev.azure.com/NAME")?;
        let name = required(project, PROJECT, "the name of the project in Azure DevOps")?;
        let home = format!("{}/{}", site.value.trim_end_matches('/'), encoded(&name.value));
        let credential = auth::credential(project, site.source)?;
        let api = RestClient::new(project, Service::Azure, format!("{home}/_apis"), credential);
        Ok(Self { ws: ws.clone(), api, home })
    }

    /// No call in a project names its caller, so this proves access and names the project.
    pub fn whoami(&self) -> Result<String> {
        self.own_bugs(1).map(|_| format!("a member of {}", self.home))
    }

    fn link(&self, number: u32) -> Link {
        Link { id: name(number), url: format!("{}/_workitems/edit/{number}", self.home) }
    }

    fn record(&self, id: &str) -> Result<Record> {
        let path = format!("wit/workitems/{}?$expand=relations", number(id).unwrap_or_default());
        self.api.get(&versioned(&path))
    }

    /// Leaves out the items that are deleted or hidden.
    fn records(&self, numbers: &[u32]) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        for ids in numbers.chunks(BATCH) {
            let wanted = json!({"ids": ids, "$expand": "relations", "errorPolicy": "omit"});
            let batch: List<Option<Record>> =
                self.api.query(&versioned("wit/workitemsbatch"), &wanted)?;
            records.extend(batch.value.into_iter().flatten());
        }
        Ok(records)
    }

    fn patch(&self, method: Method, target: &str, changes: &[Value]) -> Result<Link> {
        let path = versioned(&format!("wit/workitems/{target}"));
        let body = json!(changes);
        let record: Record = self.api.write(method, &path, |request| {
            request.body("application/json-patch+json", body.to_string())
        })?;
        Ok(self.link(record.id))
    }
}
