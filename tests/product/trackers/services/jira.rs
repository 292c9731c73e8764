//! A Jira site with the project SHOP, and Atlassian's OAuth endpoints. Its pages hold two items.

use serde_json::{Value, json};

use super::server::{Reply, Request, Server, Service, reply};
use super::{SECRET, basic};

const PAGE: usize = 2;
const TYPES: [&str; 5] = ["Story", "Task", "Epic", "Bug", "Test"];
/// What the account sees, whose language is German.
const TRANSLATED_TYPES: [&str; 5] = ["Story", "Aufgabe", "Epic", "Fehler", "Test"];
const EMAIL: &str = "tester@shop.test";

#[derive(Default)]
pub struct Jira {
    pub issues: Vec<Value>,
    /// The inward and the outward issue's key.
    pub links: Vec<[Value; 2]>,
    pub files: Vec<Vec<u8>>,
    pub comments: Vec<Value>,
    /// The search knows only so many issues, besides those that it is asked to reconcile.
    pub indexed: Option<usize>,
    /// Counts the grants. Only the tokens of the last one work.
    pub grants: usize,
    pub is_token_expired: bool,
}

impl Server<Jira> {
    pub fn variables(&self) -> String {
        let account = format!("JIRA_EMAIL={EMAIL}\nJIRA_API_TOKEN={SECRET}");
        format!("JIRA_BASE_URL={}\n{account}\nJIRA_PROJECT_KEY=SHOP\n", self.url)
    }
}

fn page(all: &[Value], start: usize) -> Vec<Value> {
    all.iter().skip(start).take(PAGE).cloned().collect()
}

fn names() -> Value {
    json!({"customfield_10016": "Story point estimate"})
}

impl Jira {
    /// SHOP-1 is an epic, and SHOP-2 its story.
    pub fn shop() -> Self {
        let text = |text: &str| json!([{"type": "text", "text": text}]);
        let item = |words| json!({"type": "listItem", "content": [{"type": "paragraph", "content": text(words)}]});
        let items = ["Visa is taken", "Amex is taken", "An expired card is refused"].map(item);
        let content = json!([
            {"type": "heading", "attrs": {"level": 2}, "content": text("Acceptance criteria")},
            {"type": "bulletList", "content": items},
        ]);
        let mut jira = Self::default();
        jira.add("Epic", json!({"summary": "Sell online"}));
        let story = json!({"summary": "Pay by card", "customfield_10016": 13.0,
            "parent": {"key": "SHOP-1"},
            "description": {"type": "doc", "version": 1, "content": content}});
        jira.add("Story", story);
        jira
    }

    pub fn add(&mut self, kind: &str, mut fields: Value) -> &mut Value {
        let number = self.issues.len() + 1;
        fields["issuetype"] = json!({"name": kind});
        fields["attachment"] = json!([]);
        let id = number.to_string();
        let key = format!("SHOP-{number}");
        self.issues.push(json!({"id": id, "key": key, "fields": fields}));
        &mut self.issues[number - 1]
    }

    pub fn of_kind(&self, kind: &str) -> Vec<Value> {
        self.issues
            .iter()
            .filter(|issue| issue["fields"]["issuetype"]["name"] == kind)
            .cloned()
            .collect()
    }

    fn grant(&mut self, asked: &Value) -> Reply {
        let is_owed = asked["code"] == "granted"
            || asked["refresh_token"] == format!("refresh-token-{}", self.grants);
        if !is_owed || asked["client_secret"] != SECRET {
            return reply(403, json!({"error": "invalid_grant"}));
        }
        self.grants += 1;
        self.is_token_expired = false;
        let [access, refresh] =
            ["access", "refresh"].map(|kind| format!("{kind}-token-{}", self.grants));
        reply(200, json!({"access_token": access, "refresh_token": refresh, "expires_in": 3600}))
    }

    fn search(&self, asked: &Value) -> Reply {
        let jql = asked["jql"].as_str().unwrap();
        let is_found = |(index, issue): &(usize, &Value)| {
            let is_known = self.indexed.is_none_or(|count| *index < count)
                || asked["reconcileIssues"].as_array().unwrap().contains(&json!(index + 1));
            let is_match = if let Some(ids) = jql.strip_prefix("id in (") {
                ids.split([',', ')']).any(|id| issue["id"] == id)
            } else if jql.starts_with("parent") {
                jql.contains(&issue["fields"]["parent"]["key"].to_string())
            } else {
                jql.starts_with("project = \"SHOP\"")
            };
            is_known && is_match
        };
        let found = self.issues.iter().enumerate().filter(is_found);
        let found = Vec::from_iter(found.map(|(_, issue)| issue.clone()));
        let start = asked["nextPageToken"].as_str().map_or(0, |token| token.parse().unwrap());
        let next = (start + PAGE < found.len()).then(|| (start + PAGE).to_string());
        let issues = page(&found, start);
        reply(200, json!({"issues": issues, "nextPageToken": next, "names": names()}))
    }

    fn on_issue(&mut self, request: &Request) -> Reply {
        let Some(index) = self.issues.iter().position(|issue| issue["key"] == request.parts[0])
        else {
            return reply(404, json!({"errorMessages": ["Issue does not exist."], "errors": {}}));
        };
        match request.call.as_str() {
            "GET issue/{key}" => {
                let mut issue = self.issues[index].clone();
                let links = self.links.iter().filter(|[_, outward]| *outward == issue["key"]);
                let ends = links
                    .flat_map(|[key, _]| self.issues.iter().find(|issue| issue["key"] == *key));
                let links = ends.map(|end| json!({"inwardIssue": {"id": end["id"]}})).collect();
                issue["fields"]["issuelinks"] = links;
                issue["names"] = names();
                reply(200, issue)
            }
            "GET issue/{key}/comment" => {
                let comments = page(&self.comments, request.number("startAt"));
                reply(200, json!({"comments": comments, "total": self.comments.len()}))
            }
            "POST issue/{key}/comment" => {
                let id = self.comments.len().to_string();
                self.comments.push(json!({"id": id, "body": request.json["body"]}));
                reply(201, json!({"id": id}))
            }
            _ if request.header("x-atlassian-token") != "no-check" => reply(403, json!({})),
            _ => {
                let (name, bytes) = file_in(request);
                let id = self.files.len().to_string();
                let file = json!({"id": id, "filename": name, "size": bytes.len()});
                self.files.push(bytes);
                self.issues[index]["fields"]["attachment"].as_array_mut().unwrap().push(file);
                reply(200, json!([]))
            }
        }
    }
}

/// The one part, which must be called `file`.
fn file_in(request: &Request) -> (String, Vec<u8>) {
    let boundary = request.header("content-type").split_once("boundary=").unwrap().1;
    let part = request.body.strip_prefix(format!("--{boundary}\r\n").as_bytes()).unwrap();
    let part = part.strip_suffix(format!("\r\n--{boundary}--\r\n").as_bytes()).unwrap();
    let gap = part.windows(4).position(|window| window == b"\r\n\r\n").unwrap();
    let head = str::from_utf8(&part[..gap]).unwrap();
    let name = head.split_once("name=\"file\"; filename=\"").unwrap().1.split('"').next().unwrap();
    (name.into(), part[gap + 4..].into())
}

impl Service for Jira {
    const NAME: &str = "jira";
    const BASES: &[&str] = &["/rest/api/3/", "/ex/jira/cloud-1/rest/api/3/"];

    fn answer(&mut self, request: &Request) -> Reply {
        let sent = &request.json;
        let authorization = request.header("authorization");
        let is_fresh = !self.is_token_expired
            && authorization == format!("Bearer access-token-{}", self.grants);
        match request.call.as_str() {
            "POST /oauth/token" => self.grant(sent),
            _ if !is_fresh && authorization != basic(EMAIL, SECRET) => reply(401, json!({})),
            "GET /oauth/token/accessible-resources" => {
                reply(200, json!([{"id": "cloud-1", "url": "https://jira.test"}]))
            }
            "GET myself" => reply(200, json!({"displayName": "tester"})),
            "POST search/jql" => self.search(sent),
            "GET issue/createmeta/{project}/issuetypes" => {
                let is_english = request.header("accept-language") == "en"
                    && request.header("x-force-accept-language") == "true";
                let names = TYPES.iter().zip(if is_english { TYPES } else { TRANSLATED_TYPES });
                let types = Vec::from_iter(
                    names.map(|(id, name)| json!({"id": format!("id-{id}"), "name": name})),
                );
                let types = page(&types, request.number("startAt"));
                reply(200, json!({"issueTypes": types, "total": TYPES.len()}))
            }
            "POST issue" => {
                let kind = sent["fields"]["issuetype"]["id"].as_str().unwrap();
                let issue = self.add(kind.strip_prefix("id-").unwrap(), sent["fields"].clone());
                for property in sent["properties"].as_array().into_iter().flatten() {
                    let name = property["key"].as_str().unwrap();
                    issue["properties"][name] = property["value"].clone();
                }
                reply(201, json!({"id": issue["id"], "key": issue["key"]}))
            }
            "GET issueLinkType" => {
                reply(200, json!({"issueLinkTypes": [{"id": "1", "name": "Relates"}]}))
            }
            "POST issueLink" => {
                let link = ["inwardIssue", "outwardIssue"].map(|end| sent[end]["key"].clone());
                self.links.retain(|known| *known != link);
                self.links.push(link);
                Reply(201, Vec::new())
            }
            "GET attachment/meta" => reply(200, json!({"enabled": true, "uploadLimit": 100_000})),
            "GET attachment/content/{id}" => {
                Reply(200, self.files[request.parts[0].parse::<usize>().unwrap()].clone())
            }
            _ => self.on_issue(request),
        }
    }
}
