//! GitHub's issues, for bugs. Its API takes no files, so short text evidence joins the body.

mod markup;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use super::bug_tracker::{Bug, BugTracker};
use super::once::{Mark, Outcome};
use super::rest_client::{Credential, RestClient, all_pages, encoded};
use super::{File, Link, Service, required};
use crate::base::error::{Result, refuse};
use crate::base::project::secrets::Secrets;
use crate::base::project::variables::{self, Source};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::formats::markdown_writer::inline;
use crate::services::http::Method;

pub const REPOSITORY: &str = "GITHUB_REPOSITORY";
const PAGE: usize = 100;
/// With the report, they stay under GitHub's 65,536 characters.
const MAX_QUOTED_BYTES: usize = 30_000;

pub struct Github {
    api: RestClient,
    home: String,
    /// `repos/OWNER/NAME`
    path: String,
    secrets: Secrets,
}

#[derive(Deserialize)]
struct Issue {
    number: u64,
    html_url: String,
    body: Option<String>,
}

impl From<Issue> for Link {
    fn from(issue: Issue) -> Self {
        Self { id: format!("#{}", issue.number), url: issue.html_url }
    }
}

impl Github {
    pub fn connect(ws: &Workspace) -> Result<Self> {
        let project = ws.project();
        let repository = required(project, REPOSITORY, "a repository like OWNER/NAME")?;
        let token = required(project, "GITHUB_TOKEN", "a token that may write issues")?;
        let host = variables::get(project, "GITHUB_API_URL");
        token.credential_for(host.as_ref().map_or(Source::User, |host| host.source))?;
        let bearer = format!("Bearer {}", token.credential_for(repository.source)?);

        let is_name = |part: &&str| {
            part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
                && part.contains(|c| c != '.')
        };
        let parts = Vec::from_iter(repository.value.split('/'));
        if parts.len() != 2 || !parts.iter().all(is_name) {
            refuse!(InvalidConfig, "write {REPOSITORY} as OWNER/NAME");
        }

        let base = host.as_ref().map_or("https://api.github.com", |host| host.value.trim());
        let base = base.trim_end_matches('/');
        let path = format!("repos/{}", repository.value);
        let credential = (Credential::Fixed(bearer), "check that GITHUB_TOKEN has not expired");
        let api = RestClient::new(project, Service::Github, base.into(), credential);
        Ok(Self { api, home: format!("{base}/{path}"), path, secrets: Secrets::of(project) })
    }

    pub fn whoami(&self) -> Result<String> {
        let repository: Value = self.api.get(&self.path)?;
        Ok(format!("a user of {}", repository["full_name"].as_str().unwrap_or(&self.path)))
    }

    fn quotation(&self, file: &File) -> Option<String> {
        let text = str::from_utf8(&file.bytes).ok().filter(|text| !text.contains('\0'))?;
        let text = self.secrets.hide(&text::without_escapes(text)).into_owned();
        let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        Some(format!("\n\n### {}\n\n{fence}\n{}\n{fence}", inline(&file.name), text.trim_end()))
    }

    fn quotations(&self, files: &[File]) -> Vec<Option<String>> {
        let mut room = MAX_QUOTED_BYTES;
        let quote = |file: &File| {
            if file.bytes.len() > room {
                return None;
            }
            let quoted = self.quotation(file)?;
            room = room.checked_sub(quoted.len())?;
            Some(quoted)
        };
        files.iter().map(quote).collect()
    }

    /// Adds to an issue's body the quotations that it lacks.
    fn extend(&self, filed: &Link, quotations: &[Option<String>]) -> Result<()> {
        if quotations.iter().all(Option::is_none) {
            return Ok(());
        }
        let path = format!("{}/issues/{}", self.path, filed.id.trim_start_matches('#'));
        // An edit in the browser changes the line endings.
        let body = self.api.get::<Issue>(&path)?.body.unwrap_or_default().replace("\r\n", "\n");
        let all =
            quotations.iter().flatten().map(|quoted| markup::body(&quoted.replace("\r\n", "\n")));
        let missing = String::from_iter(all.filter(|quoted| !body.contains(quoted.trim())));
        if !missing.is_empty() {
            let change = json!({"body": body + &missing});
            self.api.write::<Issue>(Method::PATCH, &path, |request| request.json(&change))?;
        }
        Ok(())
    }
}

impl BugTracker for Github {
    fn home(&self) -> String {
        self.home.clone()
    }

    /// The list, unlike the search, is never behind.
    fn find_bug(&self, mark: &Mark) -> Result<Option<Link>> {
        let since =
            encoded(&format!("{:.0}", Timestamp::now() - SignedDuration::from_hours(7 * 24)));
        let issues = all_pages(|seen| {
            let query = format!("state=all&since={since}&per_page={PAGE}&page={}", seen / PAGE + 1);
            let page: Vec<Issue> = self.api.get(&format!("{}/issues?{query}", self.path))?;
            let is_full = page.len() == PAGE;
            Ok((page, is_full))
        })?;
        let is_marked =
            |issue: &Issue| issue.body.as_ref().is_some_and(|body| body.contains(&mark.text));
        Ok(issues.into_iter().find(is_marked).map(Link::from))
    }

    fn create_bug(&self, bug: &Bug, mark: &Mark) -> Result<Link> {
        let quoted = String::from_iter(self.quotations(&bug.evidence).into_iter().flatten());
        let report = markup::body(&format!("{}{quoted}", bug.body));
        let body = format!("<!-- {} -->\n{report}", mark.text);
        let issue = json!({"title": markup::title(&bug.title), "body": body, "labels": ["bug"]});
        self.api.post::<Issue>(&format!("{}/issues", self.path), &issue).map(Link::from)
    }

    fn add_evidence(&self, filed: &Link, bug: &Bug, outcome: Outcome) -> Vec<Result<()>> {
        let quotations = self.quotations(&bug.evidence);
        let quoted = match outcome {
            Outcome::Created => Ok(()),
            Outcome::Existing => self.extend(filed, &quotations),
        };
        let result = |quotation: &Option<String>| match quotation {
            Some(_) => quoted.clone(),
            None => refuse!(NotAllowed, "GitHub's API takes no files; drop it on the issue's page"),
        };
        quotations.iter().map(result).collect()
    }
}
