//! Jira Cloud, by version 3 of its REST API.

mod adf;
mod issues;
mod oauth;
mod types;

use serde::Deserialize;
use serde_json::{Value, json};

pub use self::oauth::{Login, log_out};
use super::once::{Mark, Sent};
use super::publication::Publication;
use super::rest_client::{Credential, RestClient, all_pages, encoded};
use super::{Link, Service, required};
use crate::base::error::{Code, Result};
use crate::base::project::Project;
use crate::base::project::variables::{self, Source};
use crate::base::workspace::Workspace;
use crate::services::http::Patience;

pub const SITE: &str = "JIRA_BASE_URL";
pub const PROJECT: &str = "JIRA_PROJECT_KEY";
pub const TOKEN: &str = "JIRA_API_TOKEN";
/// The issue property that holds a [`Mark`]. Unlike a label, it needs no place on a screen.
const PROPERTY: &str = "testdeck";
const PAGE: usize = 100;

pub struct Jira {
    ws: Workspace,
    api: RestClient,
    /// Its address in a browser.
    site: String,
}

#[derive(Deserialize)]
struct Issue {
    id: String,
    key: String,
    #[serde(default)]
    fields: Value,
    #[serde(default)]
    properties: Value,
    /// What each field's id is called.
    #[serde(default)]
    names: Value,
}

pub fn is_configured(project: &Project) -> bool {
    [SITE, oauth::CLIENT].into_iter().any(|name| variables::get(project, name).is_some())
}

fn is_project_key(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Returns the key in capitals. It is safe in a path and in JQL.
pub fn key(typed: &str) -> Option<String> {
    let (project, number) = typed.trim().split_once('-')?;
    let number: u64 = number.parse().ok()?;
    is_project_key(project).then(|| format!("{}-{number}", project.to_uppercase()))
}

impl Jira {
    pub fn connect(ws: &Workspace) -> Result<Self> {
        let project = ws.project();
        let Access { site, base, credential } = match variables::get(project, TOKEN) {
            Some(token) => with_token(project, &token)?,
            None => {
                let app = oauth::App::of(project)?;
                let site = app.site(project)?;
                let base = oauth::gateway(project, &site.id)?;
                let issue = move |refused: Option<&str>, patience: &Patience| {
                    app.access_token(refused, patience)
                };
                let credential = (Credential::Issued(Box::new(issue)), oauth::SIGN_IN);
                Access { site: site.url, base, credential }
            }
        };
        let api = RestClient::new(project, Service::Jira, format!("{base}/rest/api/3"), credential);
        let jira = Self { ws: ws.clone(), api, site };
        // Jira takes a caller with a bad token for a stranger, who finds nothing.
        jira.whoami()?;
        Ok(jira)
    }

    pub fn whoami(&self) -> Result<String> {
        let me: Value = self.api.get("myself").map_err(|error| match error.code {
            Code::WorkItemNotFound => {
                Code::InvalidConfig.error(format!("that is no Jira site; check {SITE}"))
            }
            _ => error,
        })?;
        Ok(format!("{} on {}", me["displayName"].as_str().unwrap_or("a user"), self.site))
    }

    fn link(&self, key: &str) -> Link {
        Link { id: key.into(), url: format!("{}/browse/{key}", self.site) }
    }

    fn issue(&self, key: &str, fields: &str) -> Result<Issue> {
        let key = encoded(key);
        self.api.get(&format!("issue/{key}?fields={fields}&expand=names&properties={PROPERTY}"))
    }

    /// `fresh` are ids that the search must know as they are now, however recent.
    fn search(&self, jql: &str, fields: &[&str], fresh: &[u64]) -> Result<Vec<Issue>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            issues: Vec<Issue>,
            next_page_token: Option<String>,
            #[serde(default)]
            names: Value,
        }
        let mut query = json!({"jql": jql, "fields": fields, "maxResults": PAGE,
            "expand": "names", "properties": [PROPERTY], "reconcileIssues": fresh});
        all_pages(|_| {
            let Page { issues, next_page_token, names } = self.api.query("search/jql", &query)?;
            query["nextPageToken"] = json!(next_page_token);
            let named = issues.into_iter().map(|issue| Issue { names: names.clone(), ..issue });
            Ok((named.collect(), next_page_token.is_some()))
        })
    }

    fn find_marked(&self, project: &str, mark: &Mark) -> Result<Option<Link>> {
        let jql = format!("project = \"{project}\" AND creator = currentUser() AND created >= -7d");
        let issues = self.search(&jql, &["summary"], &[])?;
        let found = issues.iter().find(|issue| issue.properties[PROPERTY]["mark"] == mark.text);
        Ok(found.map(|issue| self.link(&issue.key)))
    }

    fn create(
        &self,
        project: &str,
        kind: &str,
        title: &str,
        body: &str,
        note: Value,
    ) -> Result<Link> {
        let fields = json!({"project": {"key": project}, "issuetype": {"id": kind},
            "summary": title, "description": document(body)?});
        let issue = json!({"fields": fields, "properties": [{"key": PROPERTY, "value": note}]});
        Ok(self.link(&self.api.post::<Issue>("issue", &issue)?.key))
    }

    pub fn comment(&self, key: &str, publication: &Publication) -> Result<Sent> {
        #[derive(Deserialize)]
        struct Comment {
            id: String,
            #[serde(default)]
            body: Value,
        }
        #[derive(Deserialize)]
        struct Page {
            #[serde(default)]
            comments: Vec<Comment>,
            total: Option<usize>,
        }

        let path = format!("issue/{key}/comment");
        let issue = self.link(key).url;
        let mark = publication.mark(&issue);
        let link = |Comment { id, .. }| Link { url: format!("{issue}?focusedCommentId={id}"), id };
        let find = || {
            let all = all_pages(|start| {
                let Page { comments, total } =
                    self.api.get(&format!("{path}?startAt={start}&maxResults={PAGE}"))?;
                Ok(counted_page(start, comments, total))
            })?;
            Ok(all
                .into_iter()
                .find(|comment| adf::to_markdown(&comment.body).contains(&mark.text))
                .map(link))
        };

        let body = document(&format!("{}\n\n`{}`", publication.summary, mark.text))?;
        let create = || self.api.post(&path, &json!({"body": body})).map(link);
        let (link, outcome) = mark.create_once(&self.ws, find, create)?;
        Ok(Sent { link, outcome, warnings: Vec::new() })
    }
}

fn document(markdown: &str) -> Result<Value> {
    adf::fitted(markdown).ok_or_else(|| {
        let limit = adf::MAX_BYTES;
        Code::LimitExceeded.error(format!("the text is over Jira's {limit} characters; shorten it"))
    })
}

/// A page's items, and whether more follow. Without a total, only an empty page ends the list.
fn counted_page<T>(start: usize, items: Vec<T>, total: Option<usize>) -> (Vec<T>, bool) {
    let has_more = !items.is_empty() && total.is_none_or(|total| start + items.len() < total);
    (items, has_more)
}

struct Access {
    /// The address in a browser.
    site: String,
    /// The address of the API.
    base: String,
    /// It comes with what to do if it is refused.
    credential: (Credential, &'static str),
}

fn with_token(project: &Project, token: &variables::Variable) -> Result<Access> {
    let site = required(project, SITE, "an address like https://NAME.atlassian.net")?;
    let email = required(project, "JIRA_EMAIL", "the address of the API token's account")?;
    let url = site.value.trim_end_matches('/').to_owned();
    // A token with scopes works only through Atlassian's gateway.
    let (base, source) = match variables::get(project, "JIRA_CLOUD_ID") {
        Some(id) => {
            let source = if id.source == Source::User { site.source } else { id.source };
            (oauth::gateway(project, id.value.trim())?, source)
        }
        None => (url.clone(), site.source),
    };
    let credential = Credential::basic(&email.value, token.credential_for(source)?.trim());
    let remedy = "check JIRA_EMAIL, and that JIRA_API_TOKEN has not expired";
    Ok(Access { site: url, base, credential: (credential, remedy) })
}
