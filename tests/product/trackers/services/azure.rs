//! The project `My Shop` of the organization `acme`, and its directory's token endpoint.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::server::{Reply, Request, Server, Service, reply};
use super::{SECRET, basic};

const HOME: &str = "https://azure.test/_apis/wit";

#[derive(Default)]
pub struct Azure {
    pub items: BTreeMap<u64, Value>,
    /// Name and content.
    pub files: Vec<(Value, Vec<u8>)>,
    pub runs: Vec<Value>,
    pub points: Vec<Value>,
    /// The work item types that the project's process lacks.
    pub missing_types: Vec<&'static str>,
    /// The bearer token that it accepts, and for how many more requests.
    pub token: (String, usize),
    /// How many requests a new token is good for.
    pub token_life: usize,
}

impl Server<Azure> {
    pub fn address(&self) -> String {
        format!("ADO_ORGANIZATION_URL={}/acme/\nADO_PROJECT_NAME=My Shop\n", self.url)
    }

    pub fn variables(&self) -> String {
        format!("{}ADO_PAT={SECRET}\n", self.address())
    }
}

fn list(value: Vec<Value>) -> Reply {
    reply(200, json!({"count": value.len(), "value": value}))
}

fn append(list: &mut Value, item: Value) {
    list.as_array_mut().unwrap().push(item);
}

fn page(all: impl Iterator<Item = Value>, request: &Request) -> Vec<Value> {
    all.skip(request.number("$skip")).take(request.number("$top")).collect()
}

impl Azure {
    /// AB#1 is an epic, AB#2 a feature, and AB#3 its story.
    pub fn shop() -> Self {
        let mut azure = Self::default();
        azure.add("Epic", "Sell online");
        let feature = azure.add("Feature", "Checkout");
        let story = azure.add("Product Backlog Item", "Pay by card");
        azure.relate(feature, "System.LinkTypes.Hierarchy", story);
        let fields = &mut azure.items.get_mut(&story).unwrap()["fields"];
        fields["System.AreaPath"] = json!("My Shop\\Web");
        fields["Microsoft.VSTS.Scheduling.Effort"] = json!(5.0);
        fields["Microsoft.VSTS.Common.AcceptanceCriteria"] =
            json!("<ul><li>Visa &amp; Amex are taken</li><li>An expired card is refused</li></ul>");
        azure
    }

    pub fn add(&mut self, kind: &str, title: &str) -> u64 {
        let id = self.items.len() as u64 + 1;
        let fields = json!({"System.WorkItemType": kind, "System.Title": title});
        self.items.insert(id, json!({"id": id, "fields": fields, "relations": []}));
        id
    }

    pub fn relate(&mut self, from: u64, kind: &str, to: u64) {
        for (here, way, there) in [(from, "Forward", to), (to, "Reverse", from)] {
            let link =
                json!({"rel": format!("{kind}-{way}"), "url": format!("{HOME}/workItems/{there}")});
            append(&mut self.items.get_mut(&here).unwrap()["relations"], link);
        }
    }

    /// In the form of Microsoft's samples: with nulls, and the plan only in the address.
    pub fn add_point(&mut self, id: u32, plan: u32, case: u32) {
        let url = format!("https://azure.test/_apis/test/Plans/{plan}/Suites/1/Points/{id}");
        let case = json!({"id": case.to_string(), "name": null, "url": null});
        let configuration = json!({"id": "1", "name": "Windows"});
        self.points
            .push(json!({"id": id, "url": url, "testCase": case, "configuration": configuration}));
    }

    pub fn of_kind(&self, kind: &str) -> Vec<Value> {
        let items = self.items.values();
        items.filter(|item| item["fields"]["System.WorkItemType"] == kind).cloned().collect()
    }

    /// The name and content of each file on an item.
    pub fn attached(&self, id: u64) -> Vec<(Value, Vec<u8>)> {
        let links = self.items[&id]["relations"].as_array().unwrap().iter();
        let links = links.filter(|link| link["rel"] == "AttachedFile");
        links.map(|link| self.files[last_number(link) as usize].clone()).collect()
    }

    fn change(&mut self, id: u64, changes: &Value) -> Reply {
        for change in changes.as_array().unwrap() {
            let mut value = change["value"].clone();
            if let Some(field) = change["path"].as_str().unwrap().strip_prefix("/fields/") {
                self.items.get_mut(&id).unwrap()["fields"][field] = value;
                continue;
            }
            assert_eq!(change["path"], "/relations/-");
            let other = last_number(&value);
            if let Some(kind) = value["rel"].as_str().unwrap().strip_suffix("-Reverse") {
                self.relate(other, kind, id);
            } else {
                value["attributes"]["name"] = self.files[other as usize].0.clone();
                append(&mut self.items.get_mut(&id).unwrap()["relations"], value);
            }
        }
        reply(200, self.items[&id].clone())
    }

    fn admits(&mut self, authorization: &str) -> bool {
        let (token, uses) = &mut self.token;
        let is_fresh = *uses > 0 && authorization == format!("Bearer {token}");
        *uses -= usize::from(is_fresh);
        is_fresh || authorization == basic("", SECRET)
    }

    fn track_work(&mut self, request: &Request) -> Reply {
        let id = request.parts.first().and_then(|id| id.parse().ok()).unwrap_or(0);
        let kind =
            request.parts.first().map(|kind| kind.trim_start_matches('$').replace("%20", " "));
        let kind = kind.unwrap_or_default();
        match request.call.as_str() {
            _ if self.missing_types.contains(&kind.as_str()) => {
                reply(404, json!({"message": format!("VS402323: There is no type {kind}.")}))
            }
            "GET wit/workitemtypes/{type}" => {
                reply(200, json!({"fields": [{"referenceName": "Microsoft.VSTS.TCM.ReproSteps"}]}))
            }
            "GET wit/workitems/{id}" => match self.items.get(&id) {
                Some(item) => reply(200, item.clone()),
                None => reply(404, json!({"message": "TF401232: Work item does not exist."})),
            },
            "POST wit/workitemsbatch" => {
                let ids = request.json["ids"].as_array().unwrap().iter();
                list(ids.map(|id| json!(self.items.get(&id.as_u64().unwrap()))).collect())
            }
            "POST wit/workitems/{type}" => {
                assert!(request.parts[0].starts_with('$'));
                let id = self.add(&kind, "");
                self.change(id, &request.json)
            }
            "PATCH wit/workitems/{id}" => self.change(id, &request.json),
            "POST wit/attachments" => {
                self.files.push((request.query["fileName"].clone(), request.body.clone()));
                reply(201, json!({"url": format!("{HOME}/attachments/{}", self.files.len() - 1)}))
            }
            _ => {
                let query = request.json["query"].as_str().unwrap();
                let bugs = query.split('\'').flat_map(|kind| self.of_kind(kind));
                let bugs = bugs.map(|bug| json!({"id": bug["id"]}));
                reply(200, json!({"workItems": page(bugs.rev(), request)}))
            }
        }
    }

    fn track_tests(&mut self, request: &Request) -> Reply {
        let sent = &request.json;
        match request.call.as_str() {
            "GET test/runs" => list(self.runs.clone()),
            "POST test/runs" => {
                let ids = sent["pointIds"].as_array().into_iter().flatten();
                let points = ids.flat_map(|id| self.points.iter().find(|point| point["id"] == *id));
                // As in Microsoft's sample, a result does not name its point.
                let results = points.rev().zip(0..).map(|(point, id)| {
                    json!({"id": id, "state": "Pending", "testCase": point["testCase"],
                        "configuration": point["configuration"], "files": []})
                });
                let mut run = sent.clone();
                run["id"] = json!(self.runs.len());
                run["results"] = results.collect();
                self.runs.push(run.clone());
                reply(200, run)
            }
            "POST test/points" => {
                let wanted = sent["pointsFilter"]["testcaseIds"].as_array().unwrap();
                let wanted = Vec::from_iter(wanted.iter().map(|id| json!(id.to_string())));
                let found =
                    self.points.iter().filter(|point| wanted.contains(&point["testCase"]["id"]));
                reply(200, json!({"points": page(found.cloned(), request)}))
            }
            _ => in_run(&mut self.runs[request.parts[0].parse::<usize>().unwrap()], request),
        }
    }
}

fn in_run(run: &mut Value, request: &Request) -> Reply {
    let sent = &request.json;
    let results = &mut run["results"];
    let result = request.parts.get(1).map_or(0, |id| id.parse::<usize>().unwrap());
    match request.call.as_str() {
        "GET test/Runs/{run}/results" => {
            return list(page(results.as_array().unwrap().iter().cloned(), request));
        }
        "GET test/Runs/{run}/Results/{result}/attachments" => {
            return list(results[result]["files"].as_array().unwrap().clone());
        }
        "POST test/Runs/{run}/Results/{result}/attachments" => {
            append(&mut results[result]["files"], sent.clone());
        }
        "POST test/Runs/{run}/results" => {
            for mut new in sent.as_array().unwrap().clone() {
                new["id"] = json!(results.as_array().unwrap().len());
                new["files"] = json!([]);
                append(results, new);
            }
        }
        "PATCH test/Runs/{run}/results" => {
            for new in sent.as_array().unwrap() {
                let old = results[new["id"].as_u64().unwrap() as usize].as_object_mut().unwrap();
                old.extend(new.as_object().unwrap().clone());
            }
            if results.as_array().unwrap().iter().all(|result| result["state"] == "Completed") {
                run["state"] = json!("NeedsInvestigation");
            }
        }
        "PATCH test/runs/{run}" => run["state"] = sent["state"].clone(),
        _ => {}
    }
    reply(200, json!({"id": run["id"], "name": run["name"], "state": run["state"]}))
}

fn last_number(link: &Value) -> u64 {
    link["url"].as_str().unwrap().rsplit('/').next().unwrap().parse().unwrap()
}

impl Service for Azure {
    const NAME: &str = "azure";
    const BASES: &[&str] = &["/acme/My%20Shop/_apis/"];

    fn answer(&mut self, request: &Request) -> Reply {
        if request.call.ends_with("/token") {
            if request.json["client_secret"] != SECRET {
                return reply(401, json!({"error": "invalid_client"}));
            }
            self.token = (format!("bearer-{}", fastrand::u64(..)), self.token_life);
            reply(200, json!({"access_token": self.token.0, "expires_in": 3599}))
        } else if !self.admits(request.header("authorization")) {
            Reply(203, b"<html><title>Azure DevOps Services | Sign In</title></html>".into())
        } else if request.call.contains(" wit/") {
            self.track_work(request)
        } else {
            self.track_tests(request)
        }
    }
}
