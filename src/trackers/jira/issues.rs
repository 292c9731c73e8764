//! Jira's issues: stories, test cases, bugs and attachments.

use serde_json::{Value, json};

use super::{Issue, Jira, PROJECT, PROPERTY, adf, is_project_key};
use crate::base::error::{Code, Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::project::variables;
use crate::base::text;
use crate::manual::cases::{Case, NewCase};
use crate::services::formats::markdown;
use crate::services::formats::markdown_writer::{document, paragraph};
use crate::services::http::Method;
use crate::trackers::bug_tracker::{Bug, BugTracker, REPORT_FILE};
use crate::trackers::once::{Mark, Outcome};
use crate::trackers::rest_client::{UPLOAD_TIMEOUT, encoded};
use crate::trackers::{
    File, ItemKind, Link, RemoteCase, Service, Tracker, WorkItem, required, section,
};

/// The most ids that a search reconciles.
const BATCH: usize = 50;
const CASE_TYPE: &str = "JIRA_TEST_ISSUE_TYPE";
const CASE_PARTS: [&str; 5] = ["Preconditions", "Test data", "Steps", "Expected result", "Tags"];
/// So much of a report fits a description, whatever its characters.
const OPENING_BYTES: usize = 12_000;

impl Issue {
    fn kind(&self) -> ItemKind {
        let kind = &self.fields["issuetype"];
        match ItemKind::of(kind["name"].as_str().unwrap_or_default()) {
            _ if self.properties[PROPERTY]["is_case"] == true => ItemKind::TestCase,
            ItemKind::Story if kind["hierarchyLevel"].as_i64() > Some(0) => ItemKind::Epic,
            kind => kind,
        }
    }

    /// Custom fields have another id on each site.
    fn named(&self, wanted: &[&str]) -> Option<&Value> {
        let is_wanted = |name: &str| wanted.iter().any(|known| known.eq_ignore_ascii_case(name));
        let ids =
            self.names.as_object()?.iter().filter(|(_, name)| name.as_str().is_some_and(is_wanted));
        ids.map(|(id, _)| &self.fields[id]).find(|value| !value.is_null())
    }

    fn title(&self) -> String {
        self.fields["summary"].as_str().unwrap_or_default().into()
    }
}

fn project_of(item: &WorkItem) -> &str {
    item.id.split('-').next().unwrap_or_default()
}

fn describe(case: &Case) -> String {
    let steps = case.steps.iter().zip(1..).map(|(step, number)| {
        let marker = format!("{number}. ");
        let expected = step.expected.iter().map(|expected| format!("Expected: {expected}"));
        let text = markdown::join([step.action.clone()].into_iter().chain(expected));
        format!("{marker}{}", paragraph(&text, marker.len()))
    });
    let prose = |text: &Option<String>| paragraph(text.as_deref().unwrap_or_default(), 0);
    let sections = [
        ("Preconditions", prose(&case.preconditions)),
        ("Test data", prose(&case.test_data)),
        ("Steps", markdown::join(steps)),
        ("Expected result", prose(&case.expected_result)),
        // Labels would need a place on the project's screen.
        ("Tags", paragraph(&case.tags.join(", "), 0)),
    ];
    let sections = sections.into_iter().filter(|(_, text)| !text.is_empty());
    let sections = sections.map(|(name, text)| format!("## {name}\n\n{text}"));
    document([prose(&case.description)].into_iter().chain(sections).collect())
}

impl Jira {
    fn work_item(&self, issue: &Issue) -> WorkItem {
        let Link { id, url } = self.link(&issue.key);
        let criteria = issue.named(&["Acceptance Criteria"]).map(adf::to_markdown);
        WorkItem {
            tracker: Service::Jira,
            id,
            url,
            kind: issue.kind(),
            title: issue.title(),
            state: issue.fields["status"]["name"].as_str().map(Into::into),
            description: adf::to_markdown(&issue.fields["description"]),
            criteria_field: criteria.and_then(text::non_blank),
            story_points: issue
                .named(&["Story Points", "Story point estimate"])
                .and_then(Value::as_f64),
            parent: issue.fields["parent"]["key"].as_str().map(Into::into),
        }
    }

    /// What replies may call the type that the user chose for cases.
    fn own_case_type_names(&self, item: &WorkItem) -> Result<Vec<String>> {
        let Some(own) = variables::get(self.ws.project(), CASE_TYPE) else { return Ok(Vec::new()) };
        let mut names = vec![own.value.trim().to_lowercase()];
        match self.issue_type(project_of(item), CASE_TYPE, &[]) {
            Ok(kind) => names.push(kind.name.to_lowercase()),
            // An account that may only read sees no types.
            Err(refusal) if refusal.code.is_callers_fault() => {}
            Err(fault) => return Err(fault),
        }
        Ok(names)
    }

    fn bug_project(&self) -> Result<String> {
        let key = required(self.ws.project(), PROJECT, "the key of the project for bugs")?.value;
        if !is_project_key(&key) {
            refuse!(InvalidConfig, "set {PROJECT} to a project's key, like SHOP");
        }
        Ok(key.to_uppercase())
    }
}

impl Tracker for Jira {
    fn item(&self, id: &str) -> Result<WorkItem> {
        Ok(self.work_item(&self.issue(id, "*navigable")?))
    }

    fn children(&self, item: &WorkItem) -> Result<Vec<WorkItem>> {
        let jql = format!("parent = \"{}\" ORDER BY key", item.id);
        let issues = self.search(&jql, &["*navigable"], &[])?;
        Ok(issues.iter().map(|issue| self.work_item(issue)).collect())
    }

    fn linked_cases(&self, item: &WorkItem) -> Result<Vec<RemoteCase>> {
        let story = self.issue(&item.id, "issuelinks")?;
        let links = story.fields["issuelinks"].as_array().into_iter().flatten();
        let ends = links.flat_map(|link| [&link["inwardIssue"], &link["outwardIssue"]]);
        let mut ids =
            Vec::from_iter(ends.filter_map(|end| end["id"].as_str()?.parse::<u64>().ok()));
        ids.sort_unstable();
        ids.dedup();

        let mut issues = Vec::new();
        for ids in ids.chunks(BATCH) {
            let jql =
                format!("id in ({})", Vec::from_iter(ids.iter().map(u64::to_string)).join(","));
            issues.extend(self.search(&jql, &["summary", "description", "issuetype"], ids)?);
        }

        let own_type = self.own_case_type_names(item)?;
        let is_of_own_type = |issue: &Issue| {
            let name = issue.fields["issuetype"]["name"].as_str().unwrap_or_default();
            own_type.contains(&name.to_lowercase())
        };
        issues.retain(|issue| issue.kind() == ItemKind::TestCase || is_of_own_type(issue));
        issues.sort_by_key(|issue| issue.id.parse::<u64>().ok());

        let case = |issue: &Issue| {
            let text = adf::unfitted(&issue.fields["description"]);
            let part = |name| section(&text, name, &CASE_PARTS);
            let steps = part("Steps").unwrap_or_else(|| text.clone());
            let tags = part("Tags").unwrap_or_default();
            let case = Case {
                tags: tags.split(',').filter_map(text::non_blank).collect(),
                title: issue.title(),
                preconditions: part("Preconditions"),
                steps: NewCase::from_text("", &format!("Title\n{steps}")).steps,
                expected_result: part("Expected result"),
                ..Case::default()
            };
            RemoteCase { link: self.link(&issue.key), case }
        };
        Ok(issues.iter().map(case).collect())
    }

    fn add_case(&self, item: &WorkItem, case: &Case) -> Result<Option<Link>> {
        self.api.renew_patience();
        let project = project_of(item);
        let kind = self.issue_type(project, CASE_TYPE, &["Test", "Test Case", "Task"])?.id;
        let link_type = self.link_type()?;
        let mark = Mark::missing(&[&item.url, &case.title]);
        let note = json!({"mark": mark.text, "is_case": true});
        let create = || self.create(project, &kind, &case.title, &describe(case), note);
        let (link, _) = mark.create_once(&self.ws, || self.find_marked(project, &mark), create)?;

        // The inward issue is the one that "tests". Jira ignores a link that it already has.
        let ends = json!({"type": {"id": link_type.id},
            "inwardIssue": {"key": link.id}, "outwardIssue": {"key": item.id}});
        match self.api.post::<Value>("issueLink", &ends) {
            Err(lost) if lost.code == Code::OutcomeUnknown => self.api.post("issueLink", &ends),
            linked => linked,
        }?;
        Ok(Some(link))
    }

    fn holds(&self, id: &str, file: &File) -> Result<bool> {
        let issue = self.issue(id, "attachment")?;
        let attached = issue.fields["attachment"].as_array().into_iter().flatten();
        for alike in attached
            .filter(|known| known["filename"] == file.name && known["size"] == file.bytes.len())
        {
            let id = encoded(alike["id"].as_str().unwrap_or_default());
            // Of a large file, name and size are proof enough.
            if file.bytes.len() > 1 << 20
                || self.api.download(&format!("attachment/content/{id}?redirect=false"))?
                    == file.bytes
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn upload(&self, id: &str, file: &File) -> Result<()> {
        let limits: Value = self.api.get("attachment/meta")?;
        let limit = limits["uploadLimit"].as_u64().unwrap_or(u64::MAX);
        if limits["enabled"] == false {
            refuse!(TrackerRefused, "this Jira site takes no attachments; ask its administrator");
        } else if file.bytes.len() as u64 > limit {
            refuse!(LimitExceeded, "this Jira site takes files of at most {limit} bytes");
        }

        // A boundary must not occur in the content, and no file holds its own hash.
        let boundary = ContentHash::of(&file.bytes).to_string();
        let head = format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{}\"\r\n\
             Content-Type: application/octet-stream\r\n\r\n",
            file.name.replace(['"', '\\', '\r', '\n'], "_")
        );
        let body =
            [head.as_bytes(), &file.bytes, format!("\r\n--{boundary}--\r\n").as_bytes()].concat();
        let path = format!("issue/{}/attachments", encoded(id));
        self.api.write::<Value>(Method::POST, &path, |request| {
            let request = request.header("x-atlassian-token", "no-check").timeout(UPLOAD_TIMEOUT);
            request.body(&format!("multipart/form-data; boundary={boundary}"), &body[..])
        })?;
        Ok(())
    }
}

impl BugTracker for Jira {
    fn home(&self) -> String {
        format!("{} {}", self.site, self.bug_project().unwrap_or_default())
    }

    fn find_bug(&self, mark: &Mark) -> Result<Option<Link>> {
        self.find_marked(&self.bug_project()?, mark)
    }

    fn create_bug(&self, bug: &Bug, mark: &Mark) -> Result<Link> {
        let project = self.bug_project()?;
        let kind = self.issue_type(&project, "JIRA_BUG_ISSUE_TYPE", &["Bug", "Defect", "Task"])?;
        let description = if self.has_room_for(&bug.body) {
            bug.body.clone()
        } else {
            let opening = &bug.body[..bug.body.floor_char_boundary(OPENING_BYTES)];
            format!("**The whole report is attached as {REPORT_FILE}. It begins:**\n\n{opening}")
        };
        self.create(&project, &kind.id, &bug.title, &description, json!({"mark": mark.text}))
    }

    fn has_room_for(&self, body: &str) -> bool {
        adf::fitted(body).is_some()
    }

    fn add_evidence(&self, filed: &Link, bug: &Bug, _: Outcome) -> Vec<Result<()>> {
        self.attach_all(&filed.id, &bug.evidence)
    }
}
