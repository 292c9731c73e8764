//! The repository acme/shop.

use serde_json::{Value, json};

use super::SECRET;
use super::server::{Reply, Request, Server, Service, reply};

#[derive(Default)]
pub struct Github {
    pub issues: Vec<Value>,
}

impl Server<Github> {
    pub fn variables(&self) -> String {
        format!("GITHUB_API_URL={}\nGITHUB_REPOSITORY=acme/shop\nGITHUB_TOKEN={SECRET}\n", self.url)
    }
}

impl Github {
    pub fn add(&mut self, mut issue: Value) -> Value {
        let number = self.issues.len() + 1;
        issue["number"] = json!(number);
        issue["html_url"] = json!(format!("https://github.test/acme/shop/issues/{number}"));
        self.issues.push(issue.clone());
        issue
    }
}

impl Service for Github {
    const NAME: &str = "github";
    const BASES: &[&str] = &["/"];

    fn answer(&mut self, request: &Request) -> Reply {
        if request.header("authorization") != format!("Bearer {SECRET}") {
            return reply(401, json!({"message": "Bad credentials"}));
        }
        match request.call.as_str() {
            _ if request.parts[..2] != ["acme", "shop"] => {
                reply(404, json!({"message": "Not Found"}))
            }
            "POST repos/{owner}/{name}/issues" => reply(201, self.add(request.json.clone())),
            "GET repos/{owner}/{name}/issues" => {
                let newest_first = Vec::from_iter(self.issues.iter().rev());
                let mut pages = newest_first.chunks(request.number("per_page"));
                reply(200, json!(pages.nth(request.number("page") - 1).unwrap_or_default()))
            }
            call if call.ends_with("{number}") => {
                let issue = &mut self.issues[request.parts[2].parse::<usize>().unwrap() - 1];
                if call.starts_with("PATCH") {
                    issue["body"] = request.json["body"].clone();
                }
                reply(200, issue.clone())
            }
            _ => reply(200, json!({"full_name": "acme/shop"})),
        }
    }
}
